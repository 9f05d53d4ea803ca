//! What an answer does not cover.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::spec::Spec;
use crate::model::count;
use crate::model::escape::relative_name;
use crate::model::report::Note;

const GAPS_NAMED: usize = 3;

/// Files whose list may be short.
pub(crate) type Gaps = BTreeMap<PathBuf, Gap>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub(crate) struct Gap {
    pub(crate) reason: String,
    /// Whether it comes of how the project is set up, and so is worth saying only once.
    pub(crate) is_lasting: bool,
    /// Whether the file is not meant to be checked, so that a check of its folder lacks nothing.
    pub(crate) is_deliberate: bool,
    /// Whether it comes of errors that another checker reports, and so goes without saying beside those.
    pub(crate) follows_errors: bool,
    /// Whether it lasts until somebody installs something, and so is worth saying once in a turn, and at its end.
    pub(crate) awaits_an_installation: bool,
    /// The first and the last line that it concerns, unless that is the whole file.
    pub(crate) lines: Option<(usize, usize)>,
}

impl Gap {
    pub(crate) fn new(reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            is_lasting: false,
            is_deliberate: false,
            follows_errors: false,
            awaits_an_installation: false,
            lines: None,
        }
    }

    pub(crate) fn lasting(reason: &str) -> Self {
        Self { is_lasting: true, ..Self::new(reason) }
    }

    pub(crate) fn until_installed(reason: String) -> Self {
        Self { awaits_an_installation: true, ..Self::new(reason) }
    }

    pub(crate) fn not_installed(package: &str) -> Self {
        Self::until_installed(format!(
            "{package} is declared but not installed, so its uses are not checked; install the project's dependencies"
        ))
    }

    /// The gap of every file, when errors that another checker reports have stopped this one.
    pub(crate) fn blocked(spec: &Spec) -> Self {
        if spec.is_a_linter {
            return Self {
                follows_errors: true,
                ..Self::new("it gave up, as the code does not compile")
            };
        }
        Self::new("errors in another project stopped it")
    }

    /// Whether its reason ends with the command that mends it. Recipes and our own servers all word that alike.
    #[cfg(feature = "cli")]
    pub(crate) fn has_a_remedy(&self) -> bool {
        self.reason.contains("run `")
    }

    pub(crate) fn deliberate(reason: &str) -> Self {
        Self { is_deliberate: true, ..Self::lasting(reason) }
    }
}

/// One note for each reason why files were not covered.
pub(crate) fn gap_notes<'a>(
    checker: &str,
    gaps: impl IntoIterator<Item = (&'a PathBuf, &'a Gap)>,
    root: &Path,
) -> Vec<(Gap, Note)> {
    let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, gap) in gaps {
        let lines = match gap.lines {
            Some((first, last)) if first < last => format!(":{first}-{last}"),
            Some((line, _)) => format!(":{line}"),
            None => String::new(),
        };
        by_reason
            .entry(Gap { lines: None, ..gap.clone() })
            .or_default()
            .push(relative_name(path, root) + &lines);
    }
    let note = |(gap, mut names): (Gap, Vec<String>)| {
        if names.len() > GAPS_NAMED {
            let rest = names.split_off(GAPS_NAMED).len();
            names.push(format!("and {}", count(rest, "more file")));
        }
        let note = Note::incomplete(checker, format!("{}: {}", names.join(", "), gap.reason));
        (gap, note)
    };
    by_reason.into_iter().map(note).collect()
}
