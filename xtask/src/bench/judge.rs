//! Compares what a checker said of an edit with what the batch compiler found. It shares no logic
//! with aftercheck: errors are counted by file and message, wherever they stand.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::profile::Profile;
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

/// What a checker said of one edit.
#[derive(Debug, Default)]
pub struct Said {
    pub errors: Vec<Named>,
    pub is_incomplete: bool,
    pub profile: Profile,
    /// If a turn was ended just before, how long that took and whether it was complete.
    pub end_at_rest: Option<(std::time::Duration, bool)>,
}

#[derive(Debug)]
pub struct Named {
    /// Its file, and any header that its message blames.
    pub files: Vec<PathBuf>,
    pub line: Option<usize>,
    /// The `-D` flags with which it was found, if it is in code that the compiler otherwise skips.
    pub macros: Option<String>,
}

impl Named {
    /// A file that is said to be broken, with no line.
    pub fn file(name: impl Into<PathBuf>) -> Self {
        Self { files: vec![name.into()], line: None, macros: None }
    }
}

type Counts = BTreeMap<(PathBuf, String), usize>;

/// Follows one pile of edits, from a state to which it will return.
pub struct History {
    previous: Counts,
    /// The most that any state of the pile had. An error within this may have been hidden for a
    /// step.
    most: Counts,
}

/// What one edit did, by the compiler.
#[derive(Default)]
pub struct Truth {
    /// Files with an error that no earlier state had.
    pub must_name: BTreeSet<PathBuf>,
    /// Files with an error that the previous state did not have.
    may_name: BTreeSet<PathBuf>,
    broken: BTreeSet<PathBuf>,
    /// These had no errors before, old or not.
    pub created: Vec<PathBuf>,
    /// Whether the compiler's silence about a file means nothing.
    pub has_stopped_early: bool,
}

impl History {
    pub fn new(errors: &[Error]) -> Self {
        Self { previous: count(errors), most: count(errors) }
    }

    pub fn advance(&mut self, errors: &[Error]) -> Truth {
        let now = count(errors);
        let exceeding = |earlier: &Counts| {
            let more = now.iter().filter(|(key, number)| earlier.get(*key) < Some(number));
            more.map(|((file, _), _)| file.clone()).collect()
        };
        let truth = Truth {
            must_name: exceeding(&self.most),
            may_name: exceeding(&self.previous),
            broken: exceeding(&Counts::new()),
            ..Truth::default()
        };
        for (key, &number) in &now {
            let most = self.most.entry(key.clone()).or_default();
            *most = number.max(*most);
        }
        self.previous = now;
        truth
    }
}

impl Truth {
    /// Whether it names an error that this edit did not cause. A checker that cannot tell old
    /// from new is at fault only for a file that has no error at all.
    pub fn is_false_alarm(&self, said: &Said, root: &Path, tells_only_new: bool) -> bool {
        let is_planted = |Named { files, line, .. }: &Named| {
            let text = fs::read_to_string(root.join(&files[0])).unwrap_or_default();
            let line = line.and_then(|line| text.lines().nth(line - 1));
            line.is_some_and(|line| line.contains("planted")) && !self.created.contains(&files[0])
        };
        let allowed = if tells_only_new { &self.may_name } else { &self.broken };
        let is_false = |error: &Named| {
            !error.files.iter().any(|it| allowed.contains(it))
                || (tells_only_new && is_planted(error))
        };
        (!self.has_stopped_early || self.broken.is_empty()) && said.errors.iter().any(is_false)
    }
}

impl Said {
    pub fn files(&self) -> BTreeSet<PathBuf> {
        self.errors.iter().flat_map(|error| error.files.clone()).collect()
    }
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
