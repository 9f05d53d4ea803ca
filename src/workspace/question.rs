//! All that can be asked of a workspace, as values, so that it can also be asked through a daemon.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Workspace;
use super::check::Progress;
use super::lease::Reading;
use super::pool::Slot;
use crate::checkers::language::comment_marker;
use crate::checkers::{Gap, MAX_OVERLAYS, Overlays};
use crate::disk;
use crate::lsp::lookup::{Found, Lookup};
use crate::model::diagnostic::{Diagnostic, merge, order_and_collapse};
use crate::model::impact::imports::Module;
use crate::model::impact::{Impact, mentions};
use crate::model::matching::line_of;
use crate::model::report::{Checked, Note, NoteKind};
use crate::model::text::Text;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Question {
    /// The problems of files and folders.
    Check(Vec<PathBuf>),
    /// The problems that these changes would add and remove.
    WhatIf(Overlays),
    /// About a file, or the workspace's root.
    LookUp(PathBuf, Lookup),
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Response {
    pub(crate) checked: Checked,
    pub(crate) fixed: Vec<Diagnostic>,
    pub(crate) found: Found,
}

impl Response {
    /// Takes in the problems and notes of another, whose wording gives way.
    pub(crate) fn add(&mut self, other: Self) {
        self.checked.verdict = self.checked.verdict.max(other.checked.verdict);
        merge(&mut self.checked.diagnostics, other.checked.diagnostics);
        merge(&mut self.fixed, other.fixed);
        order_and_collapse(&mut self.checked.diagnostics);
        order_and_collapse(&mut self.fixed);
        for note in other.checked.notes {
            self.checked.note(note);
        }
    }
}

impl Workspace {
    /// `drafts` stand in for their files, for this question alone.
    pub(crate) async fn answer(
        &self,
        question: Question,
        drafts: &Overlays,
        limit: Duration,
        progress: Progress<'_>,
    ) -> Response {
        let mut response = Response::default();
        let texts = drafts.len()
            + if let Question::WhatIf(changes) = &question { changes.len() } else { 0 };
        let too_many = || {
            let why = format!(
                "{texts} files would be held in memory, and the limit is {MAX_OVERLAYS}; save some"
            );
            (texts > MAX_OVERLAYS).then(|| Note::new(NoteKind::Incomplete, why))
        };
        match (self.note_if_off().or_else(too_many), question) {
            (Some(note), _) => response.checked.note(note),
            (None, Question::Check(paths)) => {
                response.checked = self.check_under(paths, drafts, limit, progress).await;
            }
            (None, Question::WhatIf(changes)) => {
                response = self.what_if(drafts, &changes, limit).await;
            }
            (None, Question::LookUp(path, lookup)) => {
                response = self.look_up(path, lookup, drafts, limit).await;
            }
        }
        response
    }

    fn note_if_off(&self) -> Option<Note> {
        let why = "aftercheck is turned off by `enabled = false` or AFTERCHECK_DISABLE";
        (!self.config().enabled).then(|| Note::new(NoteKind::Unavailable, why))
    }

    /// Keeps back the errors that may come only of a server's not finding an unsaved file.
    pub(super) fn withhold_unresolved(
        &self,
        Reading { answer, checker, .. }: &mut Reading,
        overlays: &Overlays,
    ) {
        let unseen = overlays.iter().filter(|(path, text)| {
            text.is_some() && !path.exists() && !checker.honours_overlay(path)
        });
        for (unsaved, _) in unseen {
            let names: Vec<_> = Module::at(unsaved).into_names().into_iter().collect();
            for (path, found) in answer.files.iter_mut().filter(|(path, _)| *path != unsaved) {
                let imports = Impact::import_lines(
                    &text_under(overlays, path).unwrap_or_default(),
                    comment_marker(path),
                );
                let is_doubtful = |found: &mut Diagnostic| {
                    imports.get(line_of(found)) == Some(&true)
                        && names.iter().any(|name| mentions(&found.message, name))
                };
                if found.extract_if(.., is_doubtful).count() > 0 {
                    let reason = format!(
                        "its import of {} cannot be checked until that is saved",
                        self.name(unsaved)
                    );
                    answer.gaps.insert(path.clone(), Gap::new(reason));
                }
            }
        }
    }

    /// Where a checker sees less of some overlays than it would of the same texts on disk.
    pub(super) fn limits_of_memory(&self, slot: &Slot, overlays: &Overlays) -> Vec<Note> {
        let Some(checker) = slot.running().map(|running| running.checker) else {
            return Vec::new();
        };
        let limit = |(path, text): (PathBuf, Option<Text>)| {
            let (name, server) = (self.name(&path), &slot.spec.name);
            let is_lsp = slot.spec.can_look_up();
            Some(match text {
                _ if slot.spec.per_file && slot.spec.claims(&path) => return None,
                None if is_lsp => Note::incomplete(
                    server,
                    format!(
                        "{name} is still on disk, so it counts as empty, and a bare import of it is not reported"
                    ),
                ),
                _ if checker.honours_overlay(&path) => return None,
                Some(_) if is_lsp && slot.spec.claims(&path) => Note::new(
                    NoteKind::Info,
                    format!("{name} is not on disk, so {server} may not find it from other files"),
                ),
                _ => Note::incomplete(
                    server,
                    format!("it reads {name} only from disk, so the new text was not checked"),
                ),
            })
        };
        slot.share_of(overlays).into_iter().filter_map(limit).collect()
    }
}

impl Slot {
    /// The overlays that it reads.
    pub(super) fn share_of(&self, overlays: &Overlays) -> Overlays {
        let mut share = overlays.clone();
        share.retain(|path, _| self.spec.reads(path));
        share
    }
}

/// A file's text under overlays. `None` if there is no such file.
pub(crate) fn text_under(overlays: &Overlays, path: &Path) -> Option<Text> {
    overlays.get(path).cloned().unwrap_or_else(|| disk::read_text(path).ok())
}
