//! One request to a checker, and what it said.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::checkers::{Covered, Gaps};
use crate::model::diagnostic::Diagnostic;
use crate::model::line_diff::LineDiff;
use crate::model::matching::pair;
use crate::model::report::Verdict;
use crate::model::text::Text;

/// The files of one request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Batch {
    pub(crate) files: Vec<PathBuf>,
    /// Whether the answer is about all other files of the checker's root too.
    pub(crate) covers_root: bool,
    /// Whether the checker may still leave out the parts of its root that hold none of `files`.
    pub(crate) is_narrow: bool,
    pub(crate) priority: Priority,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Priority {
    /// An answer about the likeliest parts of a root will do for now.
    High,
    #[default]
    Normal,
    /// Nobody will wait for it, so it must not take the processor from anything else.
    Low,
}

/// A file's diagnostics, with the text that their positions refer to.
#[derive(Clone, Debug, Default)]
pub(crate) struct FileDiagnostics {
    pub(crate) text: Text,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl FileDiagnostics {
    /// For each diagnostic, the index of the same one in an `earlier` state of the file.
    pub(crate) fn paired_with(&self, earlier: &Self) -> Vec<Option<usize>> {
        if self.diagnostics.is_empty() || earlier.diagnostics.is_empty() {
            return vec![None; self.diagnostics.len()];
        }
        let [old, now] = [earlier, self].map(|file| Vec::from_iter(&file.diagnostics));
        pair(&old, &now, &LineDiff::new(&earlier.text, &self.text))
    }
}

/// What a checker said of one snapshot.
#[derive(Clone, Default)]
pub(crate) struct Results {
    pub(crate) verdict: Verdict,
    /// The files that were asked about and could be read, and any others with a diagnostic.
    pub(crate) files: BTreeMap<PathBuf, FileDiagnostics>,
    pub(crate) gaps: Gaps,
    pub(crate) remarks: BTreeSet<String>,
    /// The 0-based lines that a preprocessor has skipped.
    pub(crate) inactive: BTreeMap<PathBuf, Vec<Range<usize>>>,
    /// Whether the `covered` files that are not listed are clean, rather than not asked about.
    pub(crate) covers_root: bool,
    pub(crate) covered: Covered,
    /// Whether it was stopped by an error that a sibling project's checker, or the compiler, reports.
    pub(crate) is_blocked: bool,
}

impl Results {
    /// Whether asking again in the same state would find no more in this file. A run over the whole
    /// root would stop at the same errors, unless those are a sibling's and so are not in the result.
    pub(crate) fn is_final(&self, path: &Path) -> bool {
        let is_whole = self.covers_root && self.covered.is_all();
        let is_incidental = !self.covered.has(path)
            && self.files.get(path).is_some_and(|it| !it.diagnostics.is_empty());
        !self.is_blocked && (is_whole || !(self.gaps.contains_key(path) || is_incidental))
    }
}
