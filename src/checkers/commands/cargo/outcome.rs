//! What a run of cargo found, and for which files that holds.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::affected::exports_a_macro;
use super::messages::Messages;
use super::selection::Selection;
use super::targets::{Targets, root};
use crate::checkers::discovery::cargo::NOT_IN_ANY_CRATE;
use crate::checkers::{Answer, Covered, Gap, Gaps};
use crate::model::diagnostic::Diagnostic;
use crate::model::escape::relative_name;

const NOT_REACHED: &str = "errors elsewhere stopped the compiler before it got there";

/// The root file of a unit that was tried, and all its sources, as far as they are in the workspace.
pub(super) type Read = (Option<PathBuf>, Vec<PathBuf>);

pub(super) struct Outcome {
    pub(super) answer: Answer,
    /// The files that the compiler read for the targets that were asked about.
    pub(super) covered: HashSet<PathBuf>,
    pub(super) succeeded: bool,
    /// The error in a manifest for which cargo compiled nothing.
    pub(super) rejected: Option<Diagnostic>,
    /// What has kept it from some targets, if that is no error in the code.
    pub(super) obstacle: Option<String>,
}

impl Outcome {
    pub(super) fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.answer.files.values().flatten().filter(|found| found.is_error())
    }

    /// That of a file which it does not cover.
    pub(super) fn gap(&self, top: &Path) -> Gap {
        match &self.rejected {
            Some(Diagnostic { path, message, .. }) => {
                Gap::new(format!("cargo rejects {}: {message}", relative_name(path, top)))
            }
            None if self.succeeded => Gap::new(NOT_IN_ANY_CRATE),
            None => Gap::new(self.obstacle.as_deref().unwrap_or(NOT_REACHED)),
        }
    }

    pub(super) fn put_gaps_down_to(&mut self, cause: String) {
        let gap = Gap::until_installed(cause.clone());
        self.answer.gaps.values_mut().for_each(|it| it.clone_from(&gap));
        self.obstacle = Some(cause);
    }

    pub(super) fn of_a_rejected_manifest(error: Diagnostic) -> Self {
        let answer = Answer {
            files: [(error.path.clone(), vec![error.clone()])].into(),
            covered: Covered::Only(Arc::default()),
            ..Answer::default()
        };
        Self {
            answer,
            covered: HashSet::new(),
            succeeded: false,
            rejected: Some(error),
            obstacle: None,
        }
    }

    pub(super) fn of_all(
        targets: &Targets,
        messages: Messages,
        read: Vec<Read>,
        succeeded: bool,
    ) -> Self {
        let covered: HashSet<_> = read.into_iter().flat_map(|(_, sources)| sources).collect();
        let is_skipped = |it: &PathBuf| !covered.contains(it) && !messages.files.contains_key(it);
        let roots = targets.always_checked().map(root).filter(|_| !succeeded);
        let gaps = gaps(roots.filter(is_skipped));
        Self {
            answer: Answer { files: messages.files, gaps, ..Answer::default() },
            covered,
            succeeded,
            rejected: None,
            obstacle: None,
        }
    }

    /// It holds only for the selected targets that were reached. If `is_narrow`, there are others, which
    /// may have been checked in part.
    pub(super) fn of_some(
        selection: &Selection,
        is_narrow: bool,
        Messages { mut files, failures, .. }: Messages,
        read: Vec<Read>,
        succeeded: bool,
    ) -> Self {
        let is_unreached = |it: &PathBuf| !succeeded && failures.iter().all(|(root, _)| root != it);
        let unreached: HashSet<_> = selection.not_passed().filter(is_unreached).collect();
        let counts =
            |root: &PathBuf| !unreached.contains(root) && (!is_narrow || selection.has(root));
        let read = read.into_iter().filter(|(root, _)| root.as_ref().is_some_and(counts));
        let mut covered: HashSet<_> = read.flat_map(|(_, sources)| sources).collect();
        // An error in another crate's macro, or one that ends the parsing, is in a file that is not listed.
        covered
            .extend(failures.iter().filter(|(root, _)| counts(root)).map(|(_, file)| file.clone()));
        // Errors in the other targets matter only as what may have held up a selected one.
        files.retain(|path, _| covered.contains(path) || !unreached.is_empty());
        let in_full = |it: &&PathBuf| !is_narrow || files.contains_key(*it) || !exports_a_macro(it);
        let only = Covered::Only(Arc::new(covered.iter().filter(in_full).cloned().collect()));
        let gaps = gaps(unreached.into_iter());
        Self {
            answer: Answer { files, gaps, covered: only, ..Answer::default() },
            covered,
            succeeded,
            rejected: None,
            obstacle: None,
        }
    }
}

fn gaps(files: impl Iterator<Item = PathBuf>) -> Gaps {
    files.map(|path| (path, Gap::new(NOT_REACHED))).collect()
}
