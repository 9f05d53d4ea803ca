//! The edits whose effect on some files has yet to be checked.
//!
//! Each edit lists the files that have been checked for it. So a later edit brings back only the
//! files in its own scope.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::checkers::discovery::roots::is_aside;
use crate::delta::Scope;
use crate::model::change_set::{self, ChangeSet};

/// Past this, the oldest two are merged, and files that only one was checked for are checked again.
const MAX_SEGMENTS: usize = 32;

/// A session's edits are numbered from 1.
pub(super) type Edits = RangeInclusive<u64>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Backlog(Vec<Segment>);

/// One edit, or several in a row.
#[derive(Clone, Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts, in a stored format")]
struct Segment {
    edits: Edits,
    changes: ChangeSet,
    is_doubtful: bool,
    /// Whether the edited files and their likely dependents have been checked.
    had_first_check: bool,
    /// Whether errors kept the checker from some files. It then stays until they are mended,
    /// since the edit that mends them may not concern those files.
    #[serde(default)]
    is_cut_short: bool,
    /// Whether a turn has ended without it.
    #[serde(skip)]
    is_left_over: bool,
    /// Found once, by whichever copy of the backlog needs it first. A file that comes to depend on the
    /// changes later does so by an edit, for which it is checked.
    #[serde(skip)]
    scope: Arc<OnceLock<Scope>>,
    #[serde(default, skip_serializing_if = "is_too_long_to_save")]
    checked: BTreeSet<PathBuf>,
}

/// A session is saved at every event. Without this list, a new daemon only checks those files again.
fn is_too_long_to_save(checked: &BTreeSet<PathBuf>) -> bool {
    checked.len() > 1000
}

/// Files that have yet to be checked for the same edits.
pub(super) struct Unchecked {
    pub(super) scope: Scope,
    pub(super) edits: Edits,
    pub(super) changes: Arc<ChangeSet>,
    pub(super) is_doubtful: bool,
    pub(super) urgency: Urgency,
}

/// In the order in which files are checked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
    Likely,
    Unlikely,
    /// An example or the like.
    Aside,
    /// The end of an earlier turn has counted it as not reached, so no other waits for it.
    LeftOver,
}

impl Backlog {
    pub(super) fn push(&mut self, edit: u64, changes: ChangeSet, is_doubtful: bool) {
        self.compact();
        let segment = Segment {
            edits: edit..=edit,
            changes,
            is_doubtful,
            had_first_check: false,
            is_cut_short: false,
            is_left_over: false,
            scope: Arc::default(),
            checked: BTreeSet::new(),
        };
        self.0.extend(Some(segment).filter(|it| !it.changes.is_empty()));
    }

    /// Merges neighbours where that loses no work. Edits that cancel each other then vanish.
    pub(super) fn compact(&mut self) {
        let mut surplus = self.0.len().saturating_sub(MAX_SEGMENTS);
        self.0.dedup_by(|later, earlier| {
            let merges = later.is_doubtful == earlier.is_doubtful
                && ((later.checked == earlier.checked
                    && later.is_left_over == earlier.is_left_over)
                    || surplus > 0);
            if merges {
                surplus = surplus.saturating_sub(1);
                earlier.edits = *earlier.edits.start()..=*later.edits.end();
                earlier.had_first_check &= later.had_first_check;
                earlier.is_cut_short |= later.is_cut_short;
                earlier.is_left_over &= later.is_left_over;
                earlier.scope = Arc::default();
                earlier.checked.retain(|path| later.checked.contains(path));
                change_set::extend(&mut earlier.changes, &later.changes);
            }
            merges
        });
        self.0.retain(|segment| !segment.changes.is_empty());
    }

    /// `None` if it is empty.
    pub(super) fn edits(&self) -> Option<Edits> {
        Some(*self.0.first()?.edits.start()..=*self.0.last()?.edits.end())
    }

    pub(super) fn is_all_left_over(&self) -> bool {
        self.0.iter().all(|it| it.is_left_over)
    }

    pub(super) fn all_had_first_check(&self) -> bool {
        self.0.iter().all(|it| it.had_first_check && (!it.is_cut_short || it.is_left_over))
    }

    pub(super) fn mark_first_check_done(&mut self, edits: &Edits) {
        self.0.iter_mut().filter(|it| it.is_within(edits)).for_each(|it| it.had_first_check = true);
    }

    pub(super) fn set_cut_short(&mut self, edits: &Edits, is_cut_short: bool) {
        self.0
            .iter_mut()
            .filter(|it| it.is_within(edits))
            .for_each(|it| it.is_cut_short = is_cut_short);
    }

    /// While the session `has_errors`, what they cut short has not been counted as unreached.
    pub(super) fn mark_left_over(&mut self, last_edit: u64, has_errors: bool) {
        let counted = self
            .0
            .iter_mut()
            .filter(|it| *it.edits.end() <= last_edit && !(it.is_cut_short && has_errors));
        counted.for_each(|it| it.is_left_over = true);
    }

    pub(super) fn mark_checked(&mut self, edits: &Edits, files: &[PathBuf]) {
        let segments = self.0.iter_mut().filter(|segment| segment.is_within(edits));
        segments.for_each(|segment| segment.checked.extend(files.iter().cloned()));
    }

    pub(super) fn close(&mut self, edits: &Edits) {
        self.0.retain(|segment| segment.is_cut_short || !segment.is_within(edits));
    }

    /// Forgets the changes to these files.
    pub(super) fn forget(&mut self, files: &BTreeSet<PathBuf>) {
        for segment in &mut self.0 {
            segment.changes.retain(|path, _| !files.contains(path));
            segment.scope = Arc::default();
        }
        self.compact();
    }

    /// Each edit's changes, and whether they are doubtful.
    pub(super) fn into_changes(self) -> impl Iterator<Item = (ChangeSet, bool)> {
        self.0.into_iter().map(|segment| (segment.changes, segment.is_doubtful))
    }

    /// What is left to check, the most urgent files first. Each file is checked once for every run of
    /// edits that it has not been checked for. Certain and doubtful edits never share a run, or no
    /// error would have a certain cause.
    pub(super) fn unchecked(
        &self,
        top: &Path,
        scope_of: impl Fn(&ChangeSet) -> Scope,
    ) -> Vec<Unchecked> {
        let mut files: HashMap<PathBuf, Vec<(Run, Urgency)>> = HashMap::new();
        let mut groups: BTreeMap<_, (Vec<PathBuf>, bool)> = BTreeMap::new();
        let key = |(first, last): Run, urgency| (urgency, self.0[first].is_doubtful, first, last);
        for (index, segment) in self.0.iter().enumerate() {
            let Scope { first: edited, likely, rest, covers_root } =
                segment.scope.get_or_init(|| scope_of(&segment.changes)).clone();
            let at_most = if segment.is_left_over { Urgency::LeftOver } else { Urgency::Likely };
            if covers_root {
                groups.insert(key((index, index), at_most), (edited, true));
                continue;
            }
            let with = |urgency| {
                move |path: PathBuf| {
                    let urgency = if is_aside(&path, top) { Urgency::Aside } else { urgency };
                    (path, urgency)
                }
            };
            let scope = edited.into_iter().map(|path| (path, Urgency::Likely));
            let scope = scope.chain(likely.into_iter().map(with(Urgency::Likely)));
            let scope = scope.chain(rest.into_iter().map(with(Urgency::Unlikely)));
            for (path, urgency) in scope.filter(|(path, _)| !segment.checked.contains(path)) {
                let (runs, urgency) =
                    (files.entry(path.clone()).or_default(), urgency.max(at_most));
                match runs.last_mut() {
                    Some(((_, last), known)) if *last >= index => *known = urgency.min(*known),
                    _ => runs.push((self.run_around(index, &path), urgency)),
                }
            }
        }
        for (path, runs) in files {
            for (run, urgency) in runs {
                groups.entry(key(run, urgency)).or_default().0.push(path.clone());
            }
        }
        let unchecked = groups.into_iter().map(
            |((urgency, is_doubtful, first, last), (mut files, covers_root))| {
                files.sort();
                Unchecked {
                    scope: Scope { first: files, covers_root, ..Scope::default() },
                    edits: *self.0[first].edits.start()..=*self.0[last].edits.end(),
                    changes: Arc::new(self.changes_of((first, last))),
                    is_doubtful,
                    urgency,
                }
            },
        );
        unchecked.filter(|it| !it.changes.is_empty()).collect()
    }

    fn run_around(&self, index: usize, path: &PathBuf) -> Run {
        let belongs = |it: &&Segment| {
            it.is_doubtful == self.0[index].is_doubtful && !it.checked.contains(path)
        };
        let earlier = self.0[..index].iter().rev().take_while(belongs).count();
        (index - earlier, index + self.0[index + 1..].iter().take_while(belongs).count())
    }

    /// Includes the later edits of the same files. A file with only an earlier edit taken out may
    /// be one that never existed.
    fn changes_of(&self, (first, last): Run) -> ChangeSet {
        let mut changes = ChangeSet::new();
        self.0[first..=last].iter().for_each(|it| change_set::extend(&mut changes, &it.changes));
        let touched: BTreeSet<_> = changes.keys().cloned().collect();
        let later =
            self.0[last + 1..].iter().filter(|it| it.is_doubtful == self.0[first].is_doubtful);
        let later = later.flat_map(|it| &it.changes).filter(|(path, _)| touched.contains(*path));
        change_set::extend(&mut changes, later);
        changes
    }
}

/// The indices of a first and a last segment.
type Run = (usize, usize);

impl Segment {
    fn is_within(&self, edits: &Edits) -> bool {
        edits.contains(self.edits.start()) && edits.contains(self.edits.end())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::change_set::change_set;

    /// `x` depends on `a`, and `y` on both `a` and `b`. A capital is a doubtful edit.
    fn left_after(script: &str) -> String {
        let (mut backlog, mut number) = (Backlog::default(), 0);
        for word in script.split(' ') {
            if let Some(files) = word.strip_prefix('+') {
                backlog.mark_checked(
                    &(number..=number),
                    &files.chars().map(|it| it.to_string().into()).collect::<Vec<_>>(),
                );
                continue;
            }
            number += 1;
            let changes = change_set(&[(&word[..1].to_lowercase(), &word[1..2], &word[2..])]);
            backlog.push(number, changes, word.starts_with(char::is_uppercase));
        }
        let scope_of = |changes: &ChangeSet| {
            let edited: Vec<_> = changes.keys().cloned().collect();
            let rest =
                edited.contains(&"a".into()).then(|| "x".into()).into_iter().chain(["y".into()]);
            Scope { rest: rest.collect(), first: edited, ..Scope::default() }
        };
        let describe = |it: Unchecked| {
            let files = it.scope.first;
            let names = |paths: Vec<&PathBuf>| {
                paths.iter().map(|it| it.to_str().unwrap()).collect::<String>()
            };
            format!("{} for {}", names(files.iter().collect()), names(it.changes.keys().collect()))
        };
        backlog
            .unchecked("".as_ref(), scope_of)
            .into_iter()
            .map(describe)
            .collect::<Vec<_>>()
            .join(", ")
    }

    #[test]
    fn a_long_list_of_checked_files_is_not_saved_but_its_edit_is() {
        for (count, left) in [(1000, 0), (1001, 1001)] {
            let files: Vec<PathBuf> = (0..count).map(|n| n.to_string().into()).collect();
            let mut backlog = Backlog::default();
            backlog.push(1, change_set(&[("a", "0", "1")]), false);
            backlog.mark_checked(&(1..=1), &files);
            let loaded: Backlog = serde_json::from_value(serde_json::json!(backlog)).unwrap();
            let unchecked = loaded
                .unchecked("".as_ref(), |_| Scope { rest: files.clone(), ..Scope::default() });
            assert_eq!(unchecked.iter().map(|it| it.scope.first.len()).sum::<usize>(), left);
        }
    }

    #[test]
    fn finished_work_survives_an_edit_that_cannot_affect_it() {
        for (script, expected) in [
            ("a01", "a for a, xy for a"),
            ("a01 +a", "xy for a"),
            ("a01 +axy b01 +b", "y for b"),
            ("a01 +ax b01 +b", "y for ab"),
            ("a01 +axy a12 +a", "xy for a"),
            ("a01 +a a10 +a", ""),
            ("a01 +a b01 +by a12 +a", "y for a, x for ab, y for a"),
            ("A01 +a b01 +b", "y for b, xy for a"),
            ("A01 b01 +b", "a for a, y for b, xy for a"),
        ] {
            assert_eq!(left_after(script), expected, "{script}");
        }
    }
}
