//! Compares what aftercheck said of an edit with what the batch compiler found. It shares no logic
//! with aftercheck: errors are counted by file and message, wherever they stand.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use aftercheck::{Diagnostic, Report};
use regex::Regex;

use super::subject::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Right,
    /// Some broken file was named only at the end of the turn.
    Late,
    /// Some broken file went unnamed, but the answer said that it was incomplete.
    Admitted,
    SilentMiss,
    FalseAlarm,
}

type Counts = BTreeMap<(PathBuf, String), usize>;

/// Follows one pile of edits, from a state to which it will return.
pub struct Judge {
    previous: Counts,
    /// The most that any state of the pile had. An error within this may have been hidden for a
    /// step.
    most: Counts,
    /// Files that were named earlier, perhaps before the compiler could see their errors.
    named: BTreeSet<PathBuf>,
}

/// What one edit did, by the compiler.
pub struct Truth {
    /// Files with an error that no earlier state had.
    pub must_name: BTreeSet<PathBuf>,
    /// Files with an error that the previous state did not have.
    may_name: BTreeSet<PathBuf>,
    has_errors: bool,
}

/// How far the compiler's silence about a file can be believed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    EveryFile,
    /// It stops early, and the server does not.
    UntilTheFirstError,
}

impl Judge {
    pub fn new(errors: &[Error]) -> Self {
        Self { previous: count(errors), most: count(errors), named: BTreeSet::new() }
    }

    pub fn advance(&mut self, errors: &[Error]) -> Truth {
        let now = count(errors);
        let exceeding = |earlier: &Counts| -> BTreeSet<_> {
            now.iter()
                .filter(|(key, number)| earlier.get(*key) < Some(number))
                .map(|((file, _), _)| file.clone())
                .collect()
        };
        let truth = Truth {
            must_name: &exceeding(&self.most) - &self.named,
            may_name: exceeding(&self.previous),
            has_errors: !now.is_empty(),
        };
        for (key, &number) in &now {
            let most = self.most.entry(key.clone()).or_default();
            *most = number.max(*most);
        }
        self.previous = now;
        truth
    }

    /// Whether the report names an error that this edit did not cause. `created` files had none
    /// before.
    pub fn is_false_alarm(
        &mut self,
        truth: &Truth,
        report: &Report,
        coverage: Coverage,
        created: &[&Path],
    ) -> bool {
        self.named.extend(files(report));
        report.findings.iter().map(|finding| &finding.diagnostic).any(|found| {
            let text = fs::read_to_string(&found.path).unwrap_or_default();
            let is_planted = text
                .lines()
                .nth(found.line as usize - 1)
                .is_some_and(|line| line.contains("planted"));
            let is_confirmed = places(found).any(|file| truth.may_name.contains(&file))
                || (coverage == Coverage::UntilTheFirstError && truth.has_errors);
            !is_confirmed
                || (is_planted
                    && !created.contains(&&*found.path)
                    && coverage == Coverage::EveryFile)
        })
    }
}

pub fn files(report: &Report) -> BTreeSet<PathBuf> {
    report.findings.iter().flat_map(|finding| places(&finding.diagnostic)).collect()
}

/// The file of a problem, and the header beside it that its message blames, as in `In a.h:3: …`.
fn places(found: &Diagnostic) -> impl Iterator<Item = PathBuf> {
    let header = found.message.strip_prefix("In ").and_then(|rest| rest.split_once(':'));
    [Some(found.path.clone()), header.map(|(name, _)| found.path.with_file_name(name))]
        .into_iter()
        .flatten()
}

fn count(errors: &[Error]) -> Counts {
    let places = Regex::new(r":\d+(:\d+)?").expect("the pattern is valid");
    let mut counts = Counts::new();
    for error in errors {
        *counts
            .entry((error.file.clone(), places.replace_all(&error.message, "").into_owned()))
            .or_default() += 1;
    }
    counts
}
