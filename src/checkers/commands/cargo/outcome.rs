//! What a run of cargo found, and for which files that holds.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::affected::exports_a_macro;
use super::selection::Selection;
use crate::checkers::{Answer, Covered, Gap, Gaps};
use crate::model::diagnostic::Diagnostic;

pub(super) const NOT_REACHED: &str = "errors elsewhere stopped the compiler before it got there";

pub(super) struct Outcome {
    pub(super) answer: Answer,
    /// The files that the compiler read for the targets that were asked about.
    pub(super) covered: HashSet<PathBuf>,
    pub(super) succeeded: bool,
}

impl Outcome {
    pub(super) fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.answer.files.values().flatten().filter(|found| found.is_error())
    }

    /// Other targets may have been checked in part. Their errors are kept only where they may be what
    /// held up a selected one.
    pub(super) fn keep_to(&mut self, selection: &Selection) {
        let unreached: Vec<_> = selection.unreached().filter(|_| !self.succeeded).collect();
        if unreached.is_empty() {
            self.answer.files.retain(|path, _| self.covered.contains(path));
        }
        let has_findings = |it: &Path| self.answer.files.contains_key(it);
        let in_full = self.covered.iter().filter(|it| has_findings(it) || !exports_a_macro(it));
        self.answer.covered = Covered::Only(Arc::new(in_full.cloned().collect()));
        self.answer.gaps = gaps(unreached.into_iter());
    }

    /// Gives a gap to each of these root files that the compiler did not read.
    pub(super) fn mark_unreached(&mut self, roots: impl Iterator<Item = PathBuf>) {
        let is_read =
            |it: &PathBuf| self.covered.contains(it) || self.answer.files.contains_key(it);
        self.answer.gaps = gaps(roots.filter(|it| !is_read(it)));
    }

    /// Makes the answer say nothing of the files that the compiler did not read.
    pub(super) fn claim_only_what_was_read(&mut self) {
        let files = self.covered.iter().chain(self.answer.files.keys());
        self.answer.covered = Covered::Only(Arc::new(files.cloned().collect()));
    }
}

fn gaps(files: impl Iterator<Item = PathBuf>) -> Gaps {
    files.map(|path| (path, Gap::new(NOT_REACHED))).collect()
}
