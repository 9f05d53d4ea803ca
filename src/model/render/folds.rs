//! The problems that are told only as further places of another, which has the same cause.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::path::Path;

use super::parts::{append_within, name};
use crate::model::details::Location;
use crate::model::diagnostic::Diagnostic;

const MAX_BYTES: usize = 2400;

#[derive(Default)]
pub(super) struct Folds<'a> {
    folded: HashSet<&'a Diagnostic>,
    /// Those of them for whose place there was no room.
    unlisted: HashSet<&'a Diagnostic>,
    /// The `same as` line of each problem that stands for others.
    lines: HashMap<Location, String>,
}

impl<'a> Folds<'a> {
    /// A problem is folded only under one of its own section, and only while there is room to say so.
    pub(super) fn of(sections: &'a [(Option<&str>, Vec<Diagnostic>)], root: &Path) -> Self {
        const ENDING_BYTES: usize = 30;
        let mut folds = Self::default();
        for (_, all) in sections {
            let mut by_first = HashMap::<_, Vec<_>>::new();
            for found in all {
                if let Some(first) = &found.details.same_as {
                    by_first.entry(first.clone()).or_default().push(found);
                }
            }
            for first in all.iter().filter(|it| it.details.same_as.is_none()) {
                let Some(others) = by_first.remove(&first.location()) else { continue };
                let place = |it: &Diagnostic| format!("{}:{}", name(&it.path, root), it.line);
                let share_a_line =
                    |a: &&Diagnostic, b: &&Diagnostic| (&a.path, a.line) == (&b.path, b.line);
                let by_line = others.chunk_by(share_a_line);
                let by_line: Vec<_> = by_line.filter(|it| !share_a_line(&it[0], &first)).collect();
                if by_line.is_empty() {
                    folds.folded.extend(others);
                    continue;
                }
                let places: Vec<_> = by_line.iter().map(|it| place(it[0]) + ", ").collect();
                let (mut line, count) = (format!("  same as {} at: ", place(first)), places.len());
                let limit = MAX_BYTES.saturating_sub(folds.bytes() + ENDING_BYTES);
                match append_within(&mut line, places, limit) {
                    0 => continue,
                    shown if shown < count => {
                        let _ = write!(line, "… and {} more", count - shown);
                        folds.unlisted.extend(by_line[shown..].concat());
                    }
                    _ => line.truncate(line.len() - ", ".len()),
                }
                folds.lines.insert(first.location(), line + "\n");
                folds.folded.extend(others);
            }
        }
        folds
    }

    pub(super) fn has(&self, found: &Diagnostic) -> bool {
        self.folded.contains(found)
    }

    /// Whether a line for one of the `shown` problems has the place of `found`.
    pub(super) fn lists(&self, found: &Diagnostic, shown: &[Location]) -> bool {
        let first = found.details.same_as.as_ref();
        self.has(found)
            && !self.unlisted.contains(found)
            && first.is_some_and(|it| shown.contains(it))
    }

    pub(super) fn bytes(&self) -> usize {
        self.lines.values().map(String::len).sum()
    }

    /// The status lines for the problems that a text has shown.
    pub(super) fn lines_for(mut self, shown: &[Location]) -> String {
        shown.iter().filter_map(|it| self.lines.remove(it)).collect()
    }
}
