//! How far a run of cargo has come, read from what it prints.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cargo_metadata::Message;
use cargo_metadata::diagnostic::DiagnosticLevel;

/// So many crates must have been compiled for their pace to mean something.
const FAIR_SAMPLE: usize = 8;

#[derive(Default)]
pub(super) struct Progress {
    pub(super) began: Option<Instant>,
    /// The file that the run was started for.
    subject: Option<PathBuf>,
    /// The lines with the compiler's findings so far.
    pub(super) findings: String,
    pub(super) has_failed: bool,
    is_over: bool,
    /// The root files of the crates that are done, and of those that a whole run checks.
    done: HashSet<PathBuf>,
    pub(super) expected: HashSet<PathBuf>,
    /// When each of the expected crates was compiled, rather than found fresh.
    compiled_at: Vec<Instant>,
    /// The time for one crate, in the last run that showed it.
    pace: Option<Duration>,
}

impl Progress {
    pub(super) fn begin(&mut self, subject: Option<PathBuf>, now: Instant) {
        let (expected, pace) = (std::mem::take(&mut self.expected), self.pace);
        *self = Self { began: Some(now), subject, expected, pace, ..Self::default() };
    }

    pub(super) fn read(&mut self, line: &[u8], top: &Path, now: Instant) {
        match serde_json::from_slice(line) {
            Ok(Message::CompilerMessage(found)) => {
                self.has_failed |= found.message.level == DiagnosticLevel::Error;
                self.findings += &String::from_utf8_lossy(line);
            }
            Ok(Message::CompilerArtifact(unit)) if unit.target.src_path.starts_with(top) => {
                self.done.insert(unit.target.src_path.into());
                self.compiled_at.extend((!unit.fresh).then_some(now));
                if let [first, .., last] = self.compiled_at[..]
                    && self.compiled_at.len() > FAIR_SAMPLE
                {
                    let steps = u32::try_from(self.compiled_at.len() - 1).unwrap_or(u32::MAX);
                    self.pace = Some((last - first) / steps);
                }
            }
            _ => {}
        }
    }

    pub(super) fn end(&mut self, has_succeeded: bool) {
        self.is_over = true;
        if has_succeeded {
            self.expected.clone_from(&self.done);
        }
    }

    /// Whether the last run left crates unchecked, with which the next might begin.
    pub(super) fn was_cut_short(&self) -> bool {
        self.began.is_some() && (!self.is_over || self.has_failed)
    }

    /// Whether the compiler has had its first say on the subject.
    pub(super) fn has_news(&self) -> bool {
        self.has_failed || self.is_over || self.has_passed_the_subject()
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

    /// `None` while a failure could still end the run early, and until its pace is known.
    pub(super) fn least_time_left(&self) -> Option<Duration> {
        let left = u32::try_from(self.expected.difference(&self.done).count()).ok()?;
        let goes_on = !self.has_failed && !self.is_over && self.has_passed_the_subject();
        // Crates differ, and giving up too early would leave errors untold.
        self.pace.filter(|_| goes_on).map(|pace| pace.saturating_mul(left) * 2 / 3)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn compiled(progress: &mut Progress, root: &str, at: Instant) {
        let line = json!({
            "reason": "compiler-artifact", "package_id": "a", "manifest_path": "", "features": [],
            "target": {"name": "a", "kind": [], "src_path": root},
            "profile": {"opt_level": "0", "debug_assertions": true, "overflow_checks": true, "test": false},
            "filenames": [], "executable": null, "fresh": false,
        });
        progress.read(line.to_string().as_bytes(), "/p".as_ref(), at);
    }

    #[test]
    fn the_time_left_is_known_once_the_edited_crate_has_passed() {
        let (now, test) = (Instant::now(), |n| format!("/p/tests/{n}.rs"));
        let expected = (0..39).map(|n| test(n).into()).collect();
        let mut progress = Progress { expected, ..Progress::default() };
        for round in 0..2 {
            progress.begin(Some("/p/src/a/b.rs".into()), now);
            compiled(&mut progress, "/registry/src/lib.rs", now);
            assert_eq!((progress.has_news(), progress.least_time_left()), (false, None));
            compiled(&mut progress, "/p/src/lib.rs", now);
            let known = (round == 1).then_some(Duration::from_secs(26));
            assert_eq!((progress.has_news(), progress.least_time_left()), (true, known));
            (0..9)
                .for_each(|n| compiled(&mut progress, &test(n), now + Duration::from_secs(n + 1)));
            assert_eq!(progress.least_time_left(), Some(Duration::from_secs(20)));
        }
        let error = json!({
            "reason": "compiler-message", "package_id": "a", "target": {"name": "a", "kind": [], "src_path": ""},
            "message": {"message": "", "level": "error", "spans": [], "children": []},
        });
        progress.read(error.to_string().as_bytes(), "/p".as_ref(), now);
        assert_eq!(progress.least_time_left(), None);
    }
}
