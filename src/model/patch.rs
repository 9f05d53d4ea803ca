//! Reads a unified diff or a `*** Begin Patch` envelope, as loosely as models write them.

mod apply;
mod parse;
mod unified;

use std::path::{Path, PathBuf};

pub(crate) use self::parse::{parse, paths};

/// What a patch does to one file. `None` is no file.
#[derive(Debug, Default)]
pub(crate) struct FilePatch {
    pub(crate) from: Option<PathBuf>,
    pub(crate) to: Option<PathBuf>,
    pub(crate) relation: Relation,
    hunks: Vec<Hunk>,
}

/// What two different names mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Relation {
    /// They are what `diff` was given, and stand for one file.
    #[default]
    Versions,
    Move,
    Copy,
}

#[derive(Debug, Default)]
struct Hunk {
    /// How many lines it says come before it. Of several places, the nearest to that is meant.
    start: Option<usize>,
    /// Whether `start` is a line number, rather than one end of the file.
    is_numbered: bool,
    /// A line that it says comes before it.
    anchor: Option<String>,
    lines: Vec<Line>,
}

/// With its mark: a space, `-` or `+`.
type Line = (char, String);

impl FilePatch {
    /// The names that two [versions](Relation::Versions) may stand for, if they lie in two copies of a project: the
    /// endings that they share, the longest first.
    pub(crate) fn shared_endings(&self) -> Vec<PathBuf> {
        self.from
            .as_deref()
            .zip(self.to.as_deref())
            .map(|(old, new)| shared_endings(old, new))
            .unwrap_or_default()
    }

    /// A line without a mark has lost it. Dropping it could make a breaking patch look harmless.
    fn push(&mut self, line: &str) {
        let marked = match line.chars().next() {
            Some('+') => ('+', &line[1..]),
            _ if self.from.is_none() => ('+', line),
            Some(mark @ (' ' | '-')) => (mark, &line[1..]),
            _ if matches!(line.trim(), "..." | "…") => return self.hunks.push(Hunk::default()),
            _ => (' ', line),
        };
        // A file's text is read without its byte-order mark.
        self.hunk().lines.push((marked.0, marked.1.trim_start_matches('\u{feff}').to_owned()));
    }

    fn hunk(&mut self) -> &mut Hunk {
        self.hunks.extend(self.hunks.is_empty().then(Hunk::default));
        let last = self.hunks.len() - 1;
        &mut self.hunks[last]
    }
}

impl Hunk {
    /// From `@@ -3,2 +3,2 @@`, or from `@@ def f():`.
    fn headed(line: &str) -> Self {
        let first =
            line.strip_prefix("@@ -").and_then(|it| it.split([',', ' ']).next()?.parse().ok());
        let has_old_lines = hunk_size(line).is_none_or(|(old, _)| old > 0);
        // With no old lines, the number is that of the line before.
        let start = first.map(|first: usize| first.saturating_sub(has_old_lines.into()));
        let anchor = line.trim_matches(['@', ' ', '.']);
        Self {
            start,
            is_numbered: start.is_some(),
            anchor: (start.is_none() && !anchor.is_empty()).then(|| anchor.to_owned()),
            lines: Vec::new(),
        }
    }
}

fn shared_endings(old: &Path, new: &Path) -> Vec<PathBuf> {
    let endings = (1..old.iter().count()).map(|skipped| old.iter().skip(skipped).collect());
    endings.filter(|it: &PathBuf| old != new && new.ends_with(it)).collect()
}

fn file(name: &str) -> Option<PathBuf> {
    (!name.is_empty() && name != "/dev/null").then(|| name.into())
}

/// The two line counts of `@@ -1,4 +1,5 @@`.
fn hunk_size(line: &str) -> Option<(usize, usize)> {
    let mut ranges = line.strip_prefix("@@ -")?.split(' ');
    let mut size = || ranges.next()?.split_once(',').map_or(Some(1), |(_, size)| size.parse().ok());
    Some((size()?, size()?))
}
