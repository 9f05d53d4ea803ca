//! Gives a name another, wherever a server or a failing check shows it to be used.

mod macros;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::time::Instant;
use tokio::time::error::Elapsed;

use super::lookup::look_up;
use super::proposal::Proposed;
use super::question::{Proposal, Response};
use crate::checkers::Overlays;
use crate::lsp::lookup::{self, Found, Lookup};
use crate::model::count;
use crate::model::details::TextEdit;
use crate::model::diagnostic::Diagnostic;
use crate::model::position::{Encoding, LineIndex, Position, word_at};
use crate::model::report::{Note, NoteKind};
use crate::model::subject::Subject;
use crate::model::text::{lines, mentions, places};
use crate::pool::Context;

/// One error can hide the next, so the uses that a server has missed may take several checks to find.
const MAX_TRIALS: usize = 5;
const MAX_ALIASES: usize = 50;
const PLACES_NAMED: usize = 10;

type Place = (PathBuf, Position);

struct Rename {
    cx: Context,
    old: String,
    new: String,
    proposed: Proposed,
    deadline: Instant,
}

/// Why there is no diff.
struct Refusal(Vec<Note>);

/// It blocks between its awaits.
pub(super) async fn rename(
    cx: Context,
    place: Place,
    new: String,
    drafts: Arc<Overlays>,
    deadline: Instant,
) -> Response {
    let proposed = Proposed::new(drafts);
    let old = word_at(&proposed.text(&place.0).unwrap_or_default(), place.1);
    let renamed = Rename { cx, old, new, proposed, deadline }.run(place).await;
    renamed.unwrap_or_else(|Refusal(notes)| Response::of_notes(notes))
}

impl Rename {
    async fn run(mut self, place: Place) -> Result<Response, Refusal> {
        let began = self.cx.refresh(&[]).revision();
        let (declaration, original) = (self.declaration(place).await?, self.proposed.clone());
        let home = original.text(&declaration.0).unwrap_or_default();
        if macros::is_defined_at(&home, declaration.1, &self.old) {
            self.rename_macro(&declaration.0)?;
        } else {
            self.rename_at(&declaration).await?;
            self.rename_aliases().await?;
            self.ensure_no_capture(&declaration, &original).await?;
        }
        let mut response = self.with_missed_uses().await?;
        let Self { cx, old, proposed, .. } = self;
        if cx.refresh(&[]).last_change(|it| proposed.changes.contains_key(it)) > began {
            return Err(Refusal::new("the files changed meanwhile; try again"));
        }
        if let Some(remark) = unreached(&cx, &proposed, &old) {
            response.checked.note(Note::new(NoteKind::Info, remark));
        }
        let is_sound =
            response.checked.diagnostics.is_empty() && response.checked.verdict.is_complete();
        response.proposal = Proposal { changes: proposed.changes, is_sound, left: Vec::new() };
        Ok(response)
    }

    async fn ask(&self, texts: &Proposed, path: &Path, lookup: Lookup) -> Result<Found, Refusal> {
        let Response { checked, found, .. } =
            look_up(&self.cx, path.to_owned(), lookup, texts.overlays(), self.deadline).await?;
        if checked.verdict.has_gaps() { Err(Refusal(checked.notes)) } else { Ok(found) }
    }

    /// At an imported name, some servers would only give the import an alias.
    async fn declaration(&self, (path, at): Place) -> Result<Place, Refusal> {
        let places = self.ask(&self.proposed, &path, Lookup::Definition(at)).await?.places;
        let is_it = |(path, at): &Place| {
            word_at(&self.proposed.text(path).unwrap_or_default(), *at) == self.old
        };
        let place = places.into_iter().map(|it| (it.path, it.at)).find(is_it).unwrap_or((path, at));
        self.ensure_is_the_projects(&place.0).map(|()| place)
    }

    async fn rename_at(&mut self, (path, at): &Place) -> Result<(), Refusal> {
        let edits =
            self.ask(&self.proposed, path, Lookup::Rename(*at, self.new.clone())).await?.edits;
        if edits.is_empty() {
            return Err(Refusal::new(
                "the server finds nothing to rename there; give the place of a declared name",
            ));
        }
        edits.iter().try_for_each(|it| self.ensure_is_the_projects(&it.path))?;
        self.apply(&edits)
    }

    fn rename_macro(&mut self, home: &Path) -> Result<(), Refusal> {
        let (setup, tracker) = (&self.cx.setup, self.cx.tracker());
        let files = tracker.files_under(setup.root()).filter(|it| macros::reaches(home, it));
        let files: Vec<_> = files.cloned().collect();
        drop(tracker);
        let mut edits = Vec::new();
        for path in files.into_iter().filter(|it| setup.includes(it)) {
            let Some(text) = self.proposed.text(&path).filter(|it| mentions(it, &self.old)) else {
                continue;
            };
            if mentions(&text, &self.new) {
                return Err(self.clash(&path));
            }
            edits.extend(macros::edits(&path, &text, &self.old, &self.new));
        }
        self.apply(&edits)
    }

    /// Where the name is exported again, a server may keep it as an alias, and leave the users of that alone.
    async fn rename_aliases(&mut self) -> Result<(), Refusal> {
        let (old, new) = (self.old.clone(), self.new.clone());
        for _ in 0..MAX_ALIASES {
            let Some(alias) = self.added(&format!("{new} as {old}")) else { break };
            self.rename_at(&(alias.path, Position::new(alias.end.line, alias.end.column - 1)))
                .await?;
            while let Some(needless) = self
                .added(&format!("{new} as {new}"))
                .filter(|it| !self.had(&it.path, &format!("{old} as {old}")))
            {
                self.apply(&[TextEdit { new_text: new.clone(), ..needless }])?;
            }
        }
        Ok(())
    }

    /// The first range that holds some words which its file did not have before.
    fn added(&self, words: &str) -> Option<TextEdit> {
        self.proposed.changes.iter().filter(|it| !self.had(it.0, words)).find_map(
            |(path, change)| {
                let text = change.after.text()?;
                let (at, index) =
                    (places(text, words).next()?, LineIndex::new(text, Encoding::Utf32));
                Some(TextEdit::new(path, index.position(at), index.position(at + words.len()), ""))
            },
        )
    }

    fn had(&self, path: &Path, words: &str) -> bool {
        self.proposed
            .changes
            .get(path)
            .and_then(|it| it.before.text())
            .is_some_and(|it| mentions(it, words))
    }

    /// If the new name is taken, its other uses may now mean the renamed declaration, or the other way round.
    /// That need be no error.
    async fn ensure_no_capture(
        &self,
        (path, at): &Place,
        original: &Proposed,
    ) -> Result<(), Refusal> {
        let Some(taken) = self.proposed.changes.keys().find(|it| self.had(it, &self.new)) else {
            return Ok(());
        };
        let before = self.ask(original, path, Lookup::References(*at)).await?.places;
        let after = self.ask(&self.proposed, path, Lookup::References(*at)).await?.places;
        let lines = |all: Vec<lookup::Place>| {
            all.into_iter().map(|it| (it.path, it.at.line)).collect::<Vec<_>>()
        };
        if lines(before) == lines(after) { Ok(()) } else { Err(self.clash(taken)) }
    }

    fn clash(&self, file: &Path) -> Refusal {
        let (new, name) = (&self.new, self.cx.setup.name(file));
        Refusal::new(format!(
            "`{new}` already means something else in {name}, and the two would clash; choose another name"
        ))
    }

    /// A server sees only one build configuration, and only the projects that it has loaded.
    async fn with_missed_uses(&mut self) -> Result<Response, Refusal> {
        let mut trials = 1..MAX_TRIALS;
        loop {
            let mut response = self.proposed.tried(&self.cx, self.deadline).await?;
            drop_reworded(&mut response, &self.old, &self.new);
            let mut edits: Vec<_> =
                response.checked.diagnostics.iter().filter_map(|it| self.missed_use(it)).collect();
            edits.dedup();
            if edits.is_empty() || trials.next().is_none() {
                return Ok(response);
            }
            self.apply(&edits)?;
        }
    }

    fn missed_use(&self, error: &Diagnostic) -> Option<TextEdit> {
        let text = self.proposed.text(&error.path)?;
        let word = Subject::of(error, &text, &LineIndex::new(&text, Encoding::Utf32)).missing?;
        (word.text == self.old)
            .then(|| TextEdit::new(&error.path, word.start, word.end(), &self.new))
    }

    fn apply(&mut self, edits: &[TextEdit]) -> Result<(), Refusal> {
        let misfit = |path| {
            Refusal::new(format!(
                "the server's edits do not fit {}; try again",
                self.cx.setup.name(path)
            ))
        };
        self.proposed.apply(edits).map_err(misfit)
    }

    fn ensure_is_the_projects(&self, path: &Path) -> Result<(), Refusal> {
        let (setup, is_listed) =
            (&self.cx.setup, self.cx.tracker().files_under(path).next().is_some());
        if setup.includes(path) && (is_listed || !path.exists()) {
            return Ok(());
        }
        Err(Refusal::new(format!(
            "that would change {}, which is not one of the project's sources",
            setup.name(path)
        )))
    }
}

impl Refusal {
    fn new(why: impl Into<String>) -> Self {
        Self(vec![Note::new(NoteKind::Incomplete, why)])
    }
}

impl From<Elapsed> for Refusal {
    fn from(_: Elapsed) -> Self {
        Self::new("time ran out while listing the files")
    }
}

/// An old error that names the name reads differently afterwards, and is still old.
fn drop_reworded(Response { checked, fixed, .. }: &mut Response, old: &str, new: &str) {
    checked.diagnostics.retain(|found| {
        let is_it = |it: &Diagnostic| {
            (&it.path, it.line) == (&found.path, found.line)
                && it.message.replace(old, new) == found.message
        };
        fixed.iter().position(is_it).map(|at| fixed.remove(at)).is_none()
    });
}

/// Where the old name still stands, which no checker can judge.
fn unreached(cx: &Context, proposed: &Proposed, old: &str) -> Option<String> {
    let setup = &cx.setup;
    let sources: Vec<_> =
        cx.tracker().files_under(setup.root()).filter(|it| setup.is_source(it)).cloned().collect();
    let mut left = Vec::new();
    for path in sources {
        let Some(text) = proposed.text(&path).filter(|it| mentions(it, old)) else { continue };
        let numbers = (1..).zip(lines(&text)).filter(|it| mentions(it.1, old));
        left.extend(numbers.map(|(number, _)| format!("{}:{number}", setup.name(&path))));
    }
    let more = if left.len() > PLACES_NAMED { ", …" } else { "" };
    (!left.is_empty()).then(|| {
        let (lines, named) = (count(left.len(), "line"), left[..left.len().min(PLACES_NAMED)].join(", "));
        format!("`{old}` still stands on {lines}, as text, as a use that no checker sees, or for something else: {named}{more}")
    })
}
