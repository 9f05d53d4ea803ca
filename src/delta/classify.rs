//! New or old: a pure function of a file's diagnostics before and after a change set.

use std::path::PathBuf;

use super::diff::{Diff, Evidence};
use crate::checkers::Gap;
use crate::model::diagnostic::Diagnostic;
use crate::pool::FileDiagnostics;

/// A file's diagnostics before the changes.
#[derive(Clone, Default)]
pub(crate) struct Baseline {
    pub(crate) file: FileDiagnostics,
    /// Whether only the changes differed. If not, what the baseline lacks need not be new.
    pub(crate) is_exact: bool,
    /// Whether it is a linter's, and empty because the code did not compile.
    pub(crate) is_blocked: bool,
    /// Whether it is empty because errors elsewhere stopped the checker.
    pub(crate) is_unreached: bool,
    /// Still older diagnostics, which an error in `file` may have been hiding.
    pub(crate) hidden: FileDiagnostics,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    New,
    /// It continues the baseline's diagnostic with this index.
    Unchanged(usize),
    /// The baseline is missing or inexact, and the texts do not tell.
    Unknown,
    /// It is not to be told: a stand-in found it, and the code is not certain to fail there; or a
    /// linter found it, and could not check the earlier snapshot; or git brought it; or it is tolerated; or
    /// it comes of the order in which files were checked, or of a package that is absent.
    Uncertain,
}

/// What the changes did to one file's diagnostics.
#[derive(Clone)]
pub(crate) struct FileDelta {
    pub(crate) path: PathBuf,
    /// `None` if there was no need to know, or no way.
    pub(crate) baseline: Option<Baseline>,
    pub(crate) after: FileDiagnostics,
    /// One status for each diagnostic of `after`.
    pub(crate) statuses: Vec<(Status, Evidence)>,
    /// Why `after` may be short.
    pub(crate) gap: Option<Gap>,
    pub(crate) is_deleted: bool,
}

pub(super) fn classify(
    path: PathBuf,
    baseline: Option<Baseline>,
    after: FileDiagnostics,
    diff: &Diff,
) -> FileDelta {
    let none = Baseline::default();
    let Baseline { file: before, is_exact, is_blocked, .. } = baseline.as_ref().unwrap_or(&none);
    let pairs = after.paired_with(before);
    let status = |(paired, evidence)| match paired {
        Some(index) => (Status::Unchanged(index), evidence),
        None if *is_exact || evidence != Evidence::None => (Status::New, evidence),
        // A later check will take out the edit that broke the code too.
        None if *is_blocked => (Status::Uncertain, evidence),
        None => (Status::Unknown, evidence),
    };
    let statuses = pairs.into_iter().zip(diff.evidence(&path, &after)).map(status).collect();
    FileDelta { path, baseline, after, statuses, gap: None, is_deleted: false }
}

impl FileDelta {
    pub(crate) fn classified(&self) -> impl Iterator<Item = (&Diagnostic, Status, Evidence)> {
        let all = self.after.diagnostics.iter().zip(&self.statuses);
        all.map(|(found, &(status, evidence))| (found, status, evidence))
    }

    /// The diagnostics that count, and that the baseline does not have.
    pub(crate) fn appeared(&self) -> impl Iterator<Item = (&Diagnostic, Evidence)> {
        let unpaired =
            self.classified().filter(|(_, it, _)| matches!(it, Status::New | Status::Unknown));
        unpaired.map(|(found, _, evidence)| (found, evidence))
    }

    /// Gives [`Status::Uncertain`] to those that the baseline does not have, where `applies` holds.
    pub(super) fn mark_uncertain(
        &mut self,
        applies: impl Fn((&Diagnostic, Status, Evidence)) -> bool,
    ) {
        for (found, (status, evidence)) in self.after.diagnostics.iter().zip(&mut self.statuses) {
            if !matches!(status, Status::Unchanged(_)) && applies((found, *status, *evidence)) {
                *status = Status::Uncertain;
            }
        }
    }

    /// The diagnostics that only the baseline has. They are fixed, unless something hides them.
    pub(crate) fn vanished(&self) -> impl Iterator<Item = &Diagnostic> {
        let before = self.baseline.iter().flat_map(|baseline| &baseline.file.diagnostics);
        let mut before: Vec<_> = before.map(Some).collect();
        for (status, _) in &self.statuses {
            if let Status::Unchanged(index) = status {
                before[*index] = None;
            }
        }
        before.into_iter().flatten()
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::model::change_set::{ChangeSet, change_set};
    use crate::model::diagnostic::Severity;
    use crate::model::position::{Position, one_based};

    /// What a checker says for which `bad WORDS` is an error, and `syntax` one that hides the others.
    pub(crate) fn checked(path: &str, text: &str) -> FileDiagnostics {
        let masks = text.contains("syntax");
        let errors = text.lines().enumerate().filter_map(|(index, line)| {
            let message = &line[line.find(if masks { "syntax" } else { "bad" })?..];
            let at = Position::new(one_based(index), 1);
            Some(Diagnostic { masks, ..Diagnostic::new(path, at, Severity::Error, message) })
        });
        FileDiagnostics { text: text.into(), diagnostics: errors.collect() }
    }

    /// `before` is the text of the baseline, and whether that is exact.
    pub(crate) fn delta(
        path: &str,
        before: Option<(&str, bool)>,
        after: &str,
        changes: &ChangeSet,
    ) -> FileDelta {
        let baseline = |(text, is_exact)| Baseline {
            file: checked(path, text),
            is_exact,
            ..Baseline::default()
        };
        classify(
            path.into(),
            before.map(baseline),
            checked(path, after),
            &Diff::new(changes.clone()),
        )
    }

    /// A letter for each diagnostic's status, and then a `-` for each that vanished.
    fn letters(delta: &FileDelta) -> String {
        let letter = |(_, status, _)| match status {
            Status::New => 'N',
            Status::Unchanged(_) => '=',
            Status::Unknown | Status::Uncertain => '?',
        };
        delta.classified().map(letter).chain(delta.vanished().map(|_| '-')).collect()
    }

    #[test]
    fn in_an_edited_file() {
        // With an exact baseline, an inexact one, and none.
        for (before, after, expected) in [
            ("ok", "ok\nbad a", ["N", "N", "N"]),
            ("bad a", "ok\nbad a", ["=", "=", "?"]),
            ("bad a\nx\ny", "x\ny\n  bad a", ["=", "=", "N"]),
            ("x\nbad a", "bad a\nx\nbad a", ["N=", "N=", "N?"]),
            ("bad a\nx", "bad b\nx", ["N-", "N-", "N"]),
            ("bad a\nx", "x", ["-", "-", ""]),
            ("syntax\nbad a", "ok\nbad a", ["N-", "?-", "?"]),
        ] {
            let changes = change_set(&[("f", before, after)]);
            let baselines = [Some((before, true)), Some((before, false)), None];
            let found = baselines.map(|baseline| letters(&delta("f", baseline, after, &changes)));
            assert_eq!(found, expected, "{before:?} to {after:?}");
        }
    }

    #[test]
    fn without_a_baseline_the_change_set_decides() {
        for (rows, after, expected) in [
            (&[("g.py", "def area():", "def size():")][..], "bad area\nbad areas", "N?"),
            (&[("g.py", "def area():\ndef f():\n  area()", "def f():\n  area()")], "bad area", "N"),
            (&[("g.py", "def area():", "def area(x):")], "bad area", "?"),
            (&[("my-lib.ts", "x", "-")], "bad './my-lib'\nbad my", "N?"),
            (&[("f", "-", "bad a")], "bad a", "N"),
            (&[("g", "// bad a", "-"), ("f", "-", "// bad a\nbad b")], "// bad a\nbad b", "?N"),
        ] {
            assert_eq!(letters(&delta("f", None, after, &change_set(rows))), expected, "{rows:?}");
        }
    }
}
