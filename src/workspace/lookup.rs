//! What a name means and where it is used, from the servers that know.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, timeout_at};

use super::lease::Lease;
use super::pool::Slot;
use super::question::{Response, text_under};
use super::routes::Assignment;
use super::tree::Tree;
use super::{Workspace, unblock};
use crate::checkers::Overlays;
use crate::checkers::spec::Spec;
use crate::config::bounded;
use crate::lsp::ServerError;
use crate::lsp::lookup::{Found, Lookup};
use crate::model::impact::mentions;
use crate::model::position::Position;
use crate::model::report::{Note, NoteKind};
use crate::model::text::{is_word_character, lines};

/// Fewer than a checker keeps open.
const MAX_FILES_OPENED: usize = 48;

impl Workspace {
    pub(super) async fn look_up(
        &self,
        path: PathBuf,
        lookup: Lookup,
        drafts: &Overlays,
        limit: Duration,
    ) -> Response {
        let (deadline, mut response) = (Instant::now() + bounded(limit), Response::default());
        let Ok(assigned) = timeout_at(deadline, self.whom_to_ask(&path, &lookup, drafts)).await
        else {
            response
                .checked
                .note(Note::new(NoteKind::Incomplete, "time ran out while reading the files"));
            return response;
        };
        if assigned.is_empty() && !matches!(lookup, Lookup::Declarations(_)) {
            response.checked.note(Note::new(
                NoteKind::Unavailable,
                format!("no server claims {}", self.name(&path)),
            ));
        }
        let ask = async |(slot, files): &Assignment| {
            let files = &files[..files.len().min(MAX_FILES_OPENED)];
            let asked = timeout_at(deadline, self.ask_slot(slot, files, &lookup, drafts)).await;
            asked.unwrap_or_else(|_| Err(Note::incomplete(&slot.spec.name, slot.activity())))
        };
        for ((slot, files), asked) in assigned.iter().zip(join_all(assigned.iter().map(ask)).await)
        {
            match asked {
                Ok(mut found) => {
                    found.places.append(&mut response.found.places);
                    response.found = found;
                }
                Err(note) => response.checked.note(note),
            }
            if files.len() > MAX_FILES_OPENED
                && !slot.spec.whole_project
                && !matches!(lookup, Lookup::Definition(_))
            {
                let message = format!(
                    "{} files hold that text, and {} may not have read them all",
                    files.len(),
                    slot.spec.name
                );
                response.checked.note(Note::new(NoteKind::Info, message));
            }
        }
        let places = &mut response.found.places;
        places.retain(|place| place.declares.is_none() || self.includes(&place.path));
        places.sort();
        places.dedup();
        response
    }

    /// Each server with the file asked about, if any, and then those that hold the name.
    async fn whom_to_ask(
        &self,
        path: &Path,
        lookup: &Lookup,
        drafts: &Overlays,
    ) -> Vec<Assignment> {
        let (subject, question, unsaved) = (path.to_owned(), lookup.clone(), drafts.clone());
        let survey = move |this: &Self, tree: &mut Tree| {
            this.candidates(tree, &subject, &question, &unsaved)
        };
        let mut assigned = self.look(Vec::new(), survey).await;
        let (path, lookup, drafts) = (path.to_owned(), lookup.clone(), drafts.clone());
        unblock(move || {
            let text = |path: &Path| text_under(&drafts, path).unwrap_or_default();
            for (_, files) in &mut assigned {
                match &lookup {
                    Lookup::Declarations(query) => files
                        .retain(|file| text(file).to_lowercase().contains(&query.to_lowercase())),
                    Lookup::Definition(at) | Lookup::References(at) => {
                        let word = word_at(&text(&path), *at);
                        files.retain(|file| {
                            *file != path && !word.is_empty() && mentions(&text(file), &word)
                        });
                        files.insert(0, path.clone());
                    }
                    _ => {}
                }
            }
            // A sibling project matters only if a file of its own holds the name.
            let mut index = 0..;
            let is_search = matches!(lookup, Lookup::Declarations(_));
            assigned.retain(|(_, files)| {
                files.len() > usize::from(index.next() > Some(0) && !is_search)
            });
            assigned
        })
        .await
    }

    fn candidates(
        &self,
        tree: &mut Tree,
        path: &Path,
        lookup: &Lookup,
        drafts: &Overlays,
    ) -> Vec<Assignment> {
        let knows = |spec: &Spec, file: &Path| spec.can_look_up() && spec.claims(file);
        let unsaved = || drafts.keys().filter(|path| !path.exists());
        if let Lookup::Declarations(_) = lookup {
            let files = tree.timeline.files_under(self.root()).chain(unsaved());
            return self.assign(files, |spec, file| knows(spec, file) && !spec.per_file);
        }
        let mut assigned = self.assign([path.to_owned()].iter(), knows);
        assigned.sort_by_key(|(slot, _)| !slot.can_start());
        assigned.truncate(1);
        if let (Lookup::References(_), Some((slot, files))) = (lookup, assigned.first().cloned()) {
            assigned.extend(
                self.users_of(tree, &slot, &files).into_iter().map(|user| (user, Vec::new())),
            );
        }
        if let Lookup::Definition(_) | Lookup::References(_) = lookup {
            for (slot, files) in &mut assigned {
                *files =
                    self.owned_by(slot, tree.timeline.files_under(&slot.root).chain(unsaved()));
            }
        }
        assigned
    }

    async fn ask_slot(
        &self,
        slot: &Arc<Slot>,
        files: &[PathBuf],
        lookup: &Lookup,
        drafts: &Overlays,
    ) -> Result<Found, Note> {
        let (_demand, overlays) = (slot.demand(), slot.share_of(drafts));
        let mut lease = Lease::take(self, slot).await;
        let mut is_fresh = slot.running().is_none();
        loop {
            // This starts the checker, or starts it again.
            let reading = lease.read_under(&files[..1], &overlays).await?;
            if !std::mem::replace(&mut is_fresh, true) && reading.checker.has_a_stale_index() {
                slot.stop().await;
                continue;
            }
            let found = match lease
                .watched(&*reading.checker, reading.checker.look_up(files, lookup, &overlays))
                .await
            {
                Err(error) if error.is_unknown_method() => Err("it cannot answer that".to_owned()),
                found => found.map_err(|error: ServerError| error.to_string()),
            };
            if lease.is_current(&reading).await? {
                return found.map_err(|why| lease.incomplete(why));
            }
        }
    }
}

/// The name that a position is in, or just after.
fn word_at(text: &str, at: Position) -> String {
    let line = lines(text).get(at.line.saturating_sub(1) as usize).copied().unwrap_or_default();
    let offset = line.char_indices().nth(at.column.saturating_sub(1) as usize);
    let before = &line[..offset.map_or(line.len(), |(offset, _)| offset)];
    let start = before.trim_end_matches(is_word_character).len();
    line[start..].chars().take_while(|&c| is_word_character(c)).collect()
}
