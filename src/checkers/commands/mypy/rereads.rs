//! Makes mypy's daemon read a file again, and says when that is needed.
//!
//! The daemon does not pass every change on to the files that it affects: `TypeGuard` to `TypeIs` is one that
//! it overlooks. It then keeps an error that `mypy` no longer has, until the error's own file changes. And where
//! it does pass one on, it analyses only parts of a file again, which can give errors that `mypy` never had.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::checkers::{Answer, Overlays};
use crate::files::snapshot::text_under;
use crate::model::citation::without_places;

/// For one question. Any others wait for the next.
const MAX_FILES: usize = 4;
/// The code of the errors that it makes up most often, as for an attribute that `__init__` assigns twice.
const REDEFINITION: &str = "no-redef";

#[derive(Default)]
pub(super) struct Rereads {
    /// The files whose copy has a line added.
    padded: BTreeSet<PathBuf>,
    /// The messages of the last answer's errors. `None` before the first, which is always right.
    last: Option<BTreeMap<PathBuf, BTreeSet<String>>>,
    /// The files with an error that has appeared since the first answer. Older ones block nobody.
    with_later_errors: BTreeSet<PathBuf>,
    /// Those of them that have not been read since another file changed.
    doubted: BTreeSet<PathBuf>,
    /// The redefinitions that it has found on reading their whole file, each as a file and a message.
    true_redefinitions: BTreeSet<(PathBuf, String)>,
}

impl Rereads {
    /// The texts that the daemon is to see for a question about `overlays`.
    pub(super) fn texts_for(&self, overlays: &Overlays) -> Overlays {
        let padded = self.padded.iter().filter_map(|path| {
            Some((path.clone(), Some(format!("{}\n#\n", &*text_under(overlays, path)?).into())))
        });
        overlays.clone().into_iter().chain(padded).collect()
    }

    /// Makes the daemon read the file at its next run.
    pub(super) fn reread(&mut self, path: &Path) {
        if !self.padded.remove(path) {
            self.padded.insert(path.to_owned());
        }
    }

    /// Takes in the answer that followed a change to `changed`. Returns the files to read again
    /// before it is believed.
    pub(super) fn doubted(&mut self, answer: &Answer, changed: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
        let (found, known) = (redefinitions(answer), &mut self.true_redefinitions);
        *known = found.filter(|it| self.last.is_none() || known.contains(it)).collect();
        let mut now = BTreeMap::<_, BTreeSet<_>>::new();
        for error in answer.files.values().flatten().filter(|it| it.is_error()) {
            now.entry(error.path.clone()).or_default().insert(without_places(&error.message));
        }
        let last = self.last.take().unwrap_or_else(|| now.clone());
        self.with_later_errors.retain(|path| now.contains_key(path));
        self.doubted.retain(|path| now.contains_key(path));
        for (path, messages) in &now {
            if !last.get(path).is_some_and(|it| it.is_superset(messages)) {
                self.with_later_errors.insert(path.clone());
            }
            if changed.iter().any(|it| it != path) && self.with_later_errors.contains(path) {
                self.doubted.insert(path.clone());
            }
        }
        self.last = Some(now);
        std::iter::from_fn(|| self.doubted.pop_first()).take(MAX_FILES).collect()
    }

    /// The files with a redefinition that may be made up. Each must be read again alone, since reading
    /// another file can bring that back.
    pub(super) fn with_doubtful_redefinitions(&self, answer: &Answer) -> Vec<PathBuf> {
        let doubtful = redefinitions(answer).filter(|it| !self.true_redefinitions.contains(it));
        doubtful.map(|(path, _)| path).collect()
    }

    /// Takes in the answer that followed the reading of `path` alone.
    pub(super) fn believe(&mut self, path: &Path, answer: &Answer) {
        self.true_redefinitions.extend(redefinitions(answer).filter(|it| it.0 == path));
    }
}

fn redefinitions(answer: &Answer) -> impl Iterator<Item = (PathBuf, String)> {
    let all = answer.files.values().flatten().filter(|it| it.code.as_deref() == Some(REDEFINITION));
    all.map(|it| (it.path.clone(), without_places(&it.message)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::diagnostic::{Diagnostic, Severity};
    use crate::model::position::Position;

    #[test]
    fn only_a_later_error_after_a_change_elsewhere_costs_a_run() {
        let mut rereads = Rereads::default();
        for (changed, with_errors, expected) in [
            ("", "old", false),
            ("a", "old", false),
            ("a", "old b", true),
            ("b", "old b", false),
            ("a", "old b", true),
            ("a", "old", false),
            ("a b", "old b", true),
        ] {
            let error = |it| Diagnostic::new(it, Position::new(1, 1), Severity::Error, "no");
            let files = with_errors.split(' ').map(|it| (it.into(), vec![error(it)])).collect();
            let paths = changed.split_whitespace().map(PathBuf::from).collect();
            let doubted = rereads.doubted(&Answer { files, ..Answer::default() }, &paths);
            assert_eq!(!doubted.is_empty(), expected, "{changed}: {with_errors}");
        }
    }
}
