//! How far a run of cargo has come, read from what it prints.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cargo_metadata::Message;
use cargo_metadata::diagnostic::DiagnosticLevel;

use super::bar::Bar;
use super::messages::may_come_of_all_targets;
use crate::checkers::Milestone;

/// So many crates must have been compiled for their pace to mean something.
const FAIR_SAMPLE: usize = 8;
/// After so many in one run, their pace is taken as it is.
const GOOD_SAMPLE: usize = 24;

#[derive(Default)]
pub(super) struct Progress {
    pub(super) began: Option<Instant>,
    /// The file that the run was started for.
    pub(super) subject: Option<PathBuf>,
    /// The workspace, or the copy of it in which the run takes place.
    pub(super) tree: PathBuf,
    /// The lines with the compiler's findings so far.
    pub(super) findings: String,
    pub(super) has_failed: bool,
    /// Whether it has begun to compile a package from a registry.
    pub(super) has_begun_a_dependency: bool,
    pub(super) bar: Bar,
    /// At most so many of the bar's units are the workspace's own.
    own_units: u32,
    /// `None` until the run is over.
    has_succeeded: Option<bool>,
    /// The root files of the crates that are done, and of those that a whole run checks.
    done: HashSet<PathBuf>,
    expected: HashSet<PathBuf>,
    /// When each of the expected crates was compiled, rather than found fresh.
    compiled_at: Vec<Instant>,
    /// The time for one crate, in the last run that showed it.
    pace: Option<Duration>,
    /// Whether this run checks only some targets.
    is_narrow: bool,
    /// The first of the expected crates that was compiled.
    first_compiled: Option<PathBuf>,
    /// For how long a narrow run went on after it had compiled this crate first.
    narrow_times: HashMap<PathBuf, Duration>,
}

impl Progress {
    pub(super) fn begin(&mut self, subject: Option<PathBuf>, is_narrow: bool, now: Instant) {
        let Self { expected, pace, narrow_times, .. } = std::mem::take(self);
        *self = Self {
            began: Some(now),
            subject,
            expected,
            pace,
            is_narrow,
            narrow_times,
            ..Self::default()
        };
    }

    /// A run may start cargo more than once.
    pub(super) fn begin_a_command(&mut self, tree: &Path, own_units: u32) {
        (self.tree, self.bar, self.own_units) = (tree.to_owned(), Bar::default(), own_units);
    }

    /// A guess, until a whole run has shown which crates there are.
    pub(super) fn expect(&mut self, roots: impl Iterator<Item = PathBuf>) {
        if self.expected.is_empty() {
            self.expected.extend(roots);
        }
    }

    /// `saved` gives the path in the workspace of a file that belongs to it.
    pub(super) fn read(
        &mut self,
        line: &[u8],
        saved: impl Fn(&Path) -> Option<PathBuf>,
        now: Instant,
    ) {
        match serde_json::from_slice(line) {
            Ok(Message::CompilerMessage(found)) if !may_come_of_all_targets(&found) => {
                self.has_failed |= found.message.level == DiagnosticLevel::Error;
                self.findings += &String::from_utf8_lossy(line);
            }
            Ok(Message::CompilerArtifact(unit)) => {
                let Some(file) = saved(unit.target.src_path.as_ref()) else { return };
                if !unit.fresh {
                    self.compiled_at.push(now);
                    self.first_compiled.get_or_insert_with(|| file.clone());
                }
                self.done.insert(file);
                if let [first, .., last] = self.compiled_at[..]
                    && self.compiled_at.len() > FAIR_SAMPLE
                    && !self.is_narrow
                {
                    let steps = u32::try_from(self.compiled_at.len() - 1).unwrap_or(u32::MAX);
                    self.pace = Some((last - first) / steps);
                }
            }
            Ok(_) => {}
            Err(_) => {
                // Any other package has its place in brackets.
                let line = line.trim_ascii();
                self.has_begun_a_dependency |= !line.ends_with(b")")
                    && (line.starts_with(b"Compiling ") || line.starts_with(b"Checking "));
            }
        }
    }

    pub(super) fn end(&mut self, has_succeeded: bool, now: Instant) {
        self.has_succeeded = Some(has_succeeded);
        if !self.is_behind() {
            self.expected.clone_from(&self.done);
        } else if has_succeeded
            && let Some((root, at)) = self.first_compiled.clone().zip(self.compiled_at.first())
        {
            self.narrow_times.insert(root, now - *at);
        }
    }

    /// Whether crates may be unchecked, with which the next run would begin.
    pub(super) fn is_behind(&self) -> bool {
        self.is_narrow || self.has_succeeded != Some(true)
    }

    /// Whether the compiler has had its first say on the subject.
    pub(super) fn has_reached_the_subject(&self) -> bool {
        self.has_failed || self.has_passed_the_subject()
    }

    pub(super) fn has_news(&self) -> bool {
        self.has_reached_the_subject() || self.has_succeeded.is_some()
    }

    pub(super) fn has_reached(&self, milestone: Milestone) -> bool {
        match milestone {
            Milestone::EditedFile => self.has_news(),
            Milestone::FirstError => self.has_failed || self.has_succeeded.is_some(),
        }
    }

    /// A guess by the usual layout, in which a crate's modules lie beside its root.
    fn has_passed_the_subject(&self) -> bool {
        let Some(file) = &self.subject else { return !self.done.is_empty() };
        let holds_it = |root: &PathBuf| {
            ["lib.rs", "main.rs"].iter().any(|name| root.ends_with(name))
                && root.parent().is_some_and(|folder| file.starts_with(folder))
        };
        self.done.contains(file)
            || (!self.expected.contains(file) && self.done.iter().any(holds_it))
    }

    /// `None` unless it is compiling dependencies, at a known pace.
    pub(super) fn least_time_for_dependencies(&self) -> Option<Duration> {
        self.bar.time_left(self.own_units).filter(|_| self.has_begun_a_dependency).map(at_least)
    }

    /// `None` while a failure could still end the run early, and until its pace is known.
    pub(super) fn least_time_left(&self, now: Instant) -> Option<Duration> {
        if self.has_failed || self.has_succeeded.is_some() || !self.has_passed_the_subject() {
            return None;
        }
        if self.is_narrow {
            let usual = self.narrow_times.get(self.first_compiled.as_ref()?)?;
            return at_least(*usual).checked_sub(now - *self.compiled_at.first()?);
        }
        let time = self.pace?.saturating_mul(u32::try_from(self.crates_left()?).ok()?);
        Some(if self.compiled_at.len() > GOOD_SAMPLE { time } else { at_least(time) })
    }

    /// Known while it compiles dependencies, and once a whole run has passed the subject.
    pub(super) fn crates_left(&self) -> Option<usize> {
        if self.has_succeeded.is_some() {
            None
        } else if self.has_passed_the_subject() {
            (!self.is_narrow).then(|| self.expected.difference(&self.done).count())
        } else {
            self.bar.units_left(0).filter(|_| self.has_begun_a_dependency)?.try_into().ok()
        }
    }
}

/// Crates differ, and giving up too early would leave errors untold.
fn at_least(time: Duration) -> Duration {
    time * 2 / 3
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn saved(path: &Path) -> Option<PathBuf> {
        path.starts_with("/p").then(|| path.to_owned())
    }

    fn compiled(progress: &mut Progress, root: &str, at: Instant) {
        let line = json!({
            "reason": "compiler-artifact", "package_id": "a", "manifest_path": "", "features": [],
            "target": {"name": "a", "kind": [], "src_path": root},
            "profile": {"opt_level": "0", "debug_assertions": true, "overflow_checks": true, "test": false},
            "filenames": [], "executable": null, "fresh": false,
        });
        progress.read(line.to_string().as_bytes(), saved, at);
    }

    #[test]
    fn the_time_left_is_known_once_the_edited_crate_has_passed() {
        let (now, test) = (Instant::now(), |n| format!("/p/tests/{n}.rs"));
        let expected = (0..39).map(|n| test(n).into()).collect();
        let mut progress = Progress { expected, ..Progress::default() };
        for round in 0..2 {
            progress.begin(Some("/p/src/a/b.rs".into()), false, now);
            compiled(&mut progress, "/registry/src/lib.rs", now);
            assert_eq!((progress.has_news(), progress.least_time_left(now)), (false, None));
            compiled(&mut progress, "/p/src/lib.rs", now);
            let known = (round == 1).then_some(Duration::from_secs(26));
            assert_eq!((progress.has_news(), progress.least_time_left(now)), (true, known));
            (0..9)
                .for_each(|n| compiled(&mut progress, &test(n), now + Duration::from_secs(n + 1)));
            assert_eq!(progress.least_time_left(now), Some(Duration::from_secs(20)));
        }
        (9..29).for_each(|n| compiled(&mut progress, &test(n), now + Duration::from_secs(n + 1)));
        assert_eq!(progress.least_time_left(now), Some(Duration::from_secs(10)));
        let error = json!({
            "reason": "compiler-message", "package_id": "a", "target": {"name": "a", "kind": [], "src_path": ""},
            "message": {"message": "", "level": "error", "spans": [], "children": []},
        });
        progress.read(error.to_string().as_bytes(), saved, now);
        assert_eq!(progress.least_time_left(now), None);
    }
}
