//! The steps by which a recipe fills in its answer.

use std::path::Path;

use crate::checkers::{Answer, Gap};
use crate::model::diagnostic::Diagnostic;

pub(super) trait AnswerExt {
    /// Records a pull, which is `None` when the server does not know the file.
    fn record(&mut self, path: &Path, pulled: Option<Vec<Diagnostic>>);

    /// Marks a file's list as incomplete.
    fn gap(&mut self, path: &Path, reason: impl Into<String>);

    /// Drops the errors of a file that may come only of the server's guessing, and says why.
    fn drop_doubtful(&mut self, path: &Path, why: Gap, is_doubtful: impl Fn(&Diagnostic) -> bool);

    fn has_errors_in(&self, path: &Path) -> bool;
}

impl AnswerExt for Answer {
    fn record(&mut self, path: &Path, pulled: Option<Vec<Diagnostic>>) {
        match pulled {
            Some(diagnostics) => drop(self.files.insert(path.to_owned(), diagnostics)),
            None => self.gap(path, "the server gave no result for it"),
        }
    }

    fn gap(&mut self, path: &Path, reason: impl Into<String>) {
        self.gaps.insert(path.to_owned(), Gap::new(reason));
    }

    fn drop_doubtful(&mut self, path: &Path, why: Gap, is_doubtful: impl Fn(&Diagnostic) -> bool) {
        let Some(found) = self.files.get_mut(path) else { return };
        if found.extract_if(.., |found| found.is_error() && is_doubtful(found)).count() > 0 {
            self.gaps.insert(path.to_owned(), why);
        }
    }

    fn has_errors_in(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|found| found.iter().any(Diagnostic::is_error))
    }
}
