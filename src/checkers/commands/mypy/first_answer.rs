//! The daemon's first answer is that of `mypy` itself. For later ones it analyses only parts of the project
//! again, and can then infer types, and so find errors, that `mypy` would not.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use crate::checkers::Answer;
use crate::model::diagnostic::Diagnostic;

/// The codes of the errors that rest on no inferred type.
const CERTAIN: [&str; 5] =
    ["syntax", "name-defined", "call-arg", "import-not-found", "import-untyped"];

/// After so many, the daemon is given up. A large change alone makes two: one for each snapshot.
const MAX_SLOW_ANSWERS: usize = 3;

pub(super) struct FirstAnswer {
    /// From the start of the daemon.
    pub(super) time: Duration,
    errors: BTreeSet<(PathBuf, u32, String)>,
    /// How many answers in a row have taken longer.
    slow_answers: usize,
}

impl FirstAnswer {
    pub(super) fn new(answer: &Answer, time: Duration) -> Self {
        Self { time, errors: answer.files.values().flatten().map(key).collect(), slow_answers: 0 }
    }

    /// Records how long a later answer took. Returns whether too many have now been slower.
    pub(super) fn is_quicker_again(&mut self, later: Duration) -> bool {
        self.slow_answers = if later > self.time { self.slow_answers + 1 } else { 0 };
        self.slow_answers >= MAX_SLOW_ANSWERS
    }

    /// Whether `mypy` may not have an error that the daemon has found.
    pub(super) fn leaves_in_doubt(&self, error: &Diagnostic) -> bool {
        error.code.as_deref().is_some_and(|code| !CERTAIN.contains(&code))
            && !self.errors.contains(&key(error))
    }
}

fn key(error: &Diagnostic) -> (PathBuf, u32, String) {
    (error.path.clone(), error.line, error.message.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::diagnostic::Severity;
    use crate::model::position::Position;

    #[test]
    fn only_a_later_error_about_types_is_in_doubt() {
        let error = |line, code: &str| Diagnostic {
            code: Some(code.to_owned()),
            ..Diagnostic::new("a.py", Position::new(line, 1), Severity::Error, "no")
        };
        let files = [("a.py".into(), vec![error(1, "misc")])].into();
        let first = FirstAnswer::new(&Answer { files, ..Answer::default() }, Duration::ZERO);
        let errors = [error(1, "misc"), error(2, "misc"), error(2, "name-defined")];
        assert_eq!(errors.map(|it| first.leaves_in_doubt(&it)), [false, true, false]);
    }
}
