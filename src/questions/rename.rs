//! Gives a name another, wherever a server or a failing check shows it to be used.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::time::Instant;
use tokio::time::error::Elapsed;

use super::lookup::look_up;
use super::proposal::Proposed;
use super::question::{Proposal, Response};
use crate::checkers::Overlays;
use crate::lsp::lookup::Lookup;
use crate::model::count;
use crate::model::details::TextEdit;
use crate::model::diagnostic::Diagnostic;
use crate::model::position::{Encoding, LineIndex, Position, word_at};
use crate::model::report::{Note, NoteKind};
use crate::model::subject::Subject;
use crate::model::text::{lines, mentions};
use crate::pool::Context;

/// One error can hide the next, so the uses that a server has missed may take several checks to find.
const MAX_TRIALS: usize = 5;
const PLACES_NAMED: usize = 10;

/// It blocks between its awaits.
pub(super) async fn rename(
    cx: Context,
    (path, at): (PathBuf, Position),
    new: String,
    drafts: Arc<Overlays>,
    deadline: Instant,
) -> Result<Response, Elapsed> {
    let (setup, mut proposed) = (&cx.setup, Proposed::new(Arc::clone(&drafts)));
    let (began, old) =
        (cx.refresh(&[]).revision(), word_at(&proposed.text(&path).unwrap_or_default(), at));
    let ask = |path, lookup| look_up(&cx, path, lookup, Arc::clone(&drafts), deadline);
    // At an imported name, some servers would only give the import an alias.
    let places = ask(path.clone(), Lookup::Definition(at)).await?.found.places;
    let mut places = places.into_iter().map(|it| (it.path, it.at));
    let is_it = |(path, at): &(PathBuf, Position)| {
        word_at(&proposed.text(path).unwrap_or_default(), *at) == old
    };
    let (path, at) = places.find(is_it).unwrap_or((path, at));
    if !is_the_projects(&cx, &path) {
        return Ok(refusal(format!(
            "`{old}` is declared in {}, which is not one of the project's sources",
            setup.name(&path)
        )));
    }
    let Response { checked, found, .. } = ask(path, Lookup::Rename(at, new.clone())).await?;
    if checked.verdict.has_gaps() {
        return Ok(Response { checked, ..Response::default() });
    }
    if let Some(edit) = found.edits.iter().find(|it| !is_the_projects(&cx, &it.path)) {
        return Ok(refusal(format!(
            "it would change {}, which is not one of the project's sources",
            setup.name(&edit.path)
        )));
    }
    let (mut edits, mut response) = (found.edits, Response::default());
    for _ in 0..MAX_TRIALS {
        if edits.is_empty() {
            break;
        }
        if let Err(path) = proposed.apply(&edits) {
            return Ok(refusal(format!(
                "the server's edits do not fit {}; try again",
                setup.name(path)
            )));
        }
        response = proposed.tried(&cx, deadline).await?;
        drop_reworded(&mut response, &old, &new);
        edits = response
            .checked
            .diagnostics
            .iter()
            .filter_map(|it| missed_use(it, &proposed, &old, &new))
            .collect();
        edits.dedup();
    }
    if proposed.changes.is_empty() {
        return Ok(refusal(
            "the server finds nothing to rename there; name the place of a declared name"
                .to_owned(),
        ));
    }
    if cx.refresh(&[]).last_change(|it| proposed.changes.contains_key(it)) > began {
        return Ok(refusal("the files changed meanwhile; try again".to_owned()));
    }
    for remark in remarks(&cx, &proposed, &old, &new) {
        response.checked.note(Note::new(NoteKind::Info, remark));
    }
    let is_sound =
        response.checked.diagnostics.is_empty() && response.checked.verdict.is_complete();
    response.proposal = Proposal { changes: proposed.changes, is_sound, left: Vec::new() };
    Ok(response)
}

fn refusal(why: String) -> Response {
    Response::of_notes([Note::new(NoteKind::Incomplete, why)])
}

fn is_the_projects(cx: &Context, path: &Path) -> bool {
    let tracker = cx.tracker();
    let is_listed = tracker.files_under(path).next().is_some() && !tracker.is_followed(path);
    cx.setup.includes(path) && (is_listed || !path.exists())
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

/// A server sees only one build configuration, and only the projects that it has loaded.
fn missed_use(error: &Diagnostic, proposed: &Proposed, old: &str, new: &str) -> Option<TextEdit> {
    let text = proposed.text(&error.path)?;
    let word = Subject::of(error, &text, &LineIndex::new(&text, Encoding::Utf32)).missing?;
    (word.text == old).then(|| TextEdit::new(&error.path, word.start, word.end(), new))
}

/// What no checker can judge: where the old name still stands, and where the new one already stood.
fn remarks(cx: &Context, proposed: &Proposed, old: &str, new: &str) -> Vec<String> {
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
    let unreached = (!left.is_empty()).then(|| {
        let (lines, named) = (count(left.len(), "line"), left[..left.len().min(PLACES_NAMED)].join(", "));
        format!("`{old}` still stands on {lines}, as text, as a use that no checker sees, or for something else: {named}{more}")
    });
    let mut changes = proposed.changes.iter();
    let taken = changes.find(|(_, it)| it.before.text().is_some_and(|text| mentions(text, new)));
    let taken = taken.map(|(path, _)| {
        format!("`{new}` already stands in {}; see that the two do not clash", setup.name(path))
    });
    unreached.into_iter().chain(taken).collect()
}
