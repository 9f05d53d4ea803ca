//! Gives a script to one checker, and judges and times its answers.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::judge::{Named, Outcome, Said};
use super::profile::Profile;
use super::script::{Run, Step};
use super::subject::Subject;
use crate::hooks::Hooked;
use crate::procfs;

pub trait Contestant {
    /// Makes the step's edit, and returns what it then says and how long the agent waited.
    fn answer(&mut self, step: &Step, is_cold: bool) -> Result<(Said, Duration)>;

    /// What it says at the end of a turn, if it tells new errors from old.
    fn end_turn(&mut self) -> Result<Said> {
        Ok(Said::default())
    }

    fn tells_only_new(&self) -> bool {
        false
    }
}

pub type Start<'a> = &'a dyn for<'p> Fn(&'p Hooked) -> Result<Box<dyn Contestant + 'p>>;

pub struct Sample<'a> {
    pub step: &'a Step,
    pub is_cold: bool,
    pub has_old_errors: bool,
    pub end_at_rest: Option<(Duration, bool)>,
    pub outcome: Outcome,
    pub time: Duration,
    pub profile: Profile,
}

/// Plays all runs with one checker.
pub fn play<'a>(
    subject: &Subject,
    runs: &'a [Run],
    binaries: &Path,
    start: Start<'_>,
) -> Result<Vec<Sample<'a>>> {
    let mut samples = Vec::new();
    for run in runs {
        let project = set_up(subject, run, binaries)?;
        let mut contestant = start(&project)?;
        for number in 0..run.piles.len() {
            samples.extend(play_pile((subject, &project), &mut *contestant, run, number)?);
        }
    }
    Ok(samples)
}

/// A fresh checkout, as it is before a run's first edit.
pub fn set_up(subject: &Subject, run: &Run, binaries: &Path) -> Result<Hooked> {
    // With the time limit lifted, a slow answer shows in the times and not as an admission.
    let project = Hooked::new(binaries, "poll_after_edit_ms = 120000\nstop_wait_ms = 120000")?;
    subject.check_out(&project.root)?;
    run.planting.apply(&project.root)?;
    Ok(project)
}

pub fn play_pile<'a>(
    (subject, project): (&Subject, &Hooked),
    contestant: &mut dyn Contestant,
    run: &'a Run,
    number: usize,
) -> Result<Vec<Sample<'a>>> {
    let (pile, is_cold, mut samples) = (&run.piles[number], number == 0, Vec::new());
    // An error may be named before the compiler can see it.
    let mut named = BTreeSet::new();
    for step in pile {
        let (mut said, time) = contestant.answer(step, is_cold && step.batch_time.is_some())?;
        named.extend(said.files());
        said.errors.retain(|it| !is_true_with_its_macros(subject, &project.root, it));
        let unnamed = &step.truth.must_name - &named;
        let outcome = match &said {
            _ if step.truth.is_false_alarm(&said, &project.root, contestant.tells_only_new()) => {
                Outcome::FalseAlarm
            }
            _ if unnamed.is_empty() => Outcome::Right,
            _ if unnamed.is_subset(&contestant.end_turn()?.files()) => Outcome::Late,
            Said { is_incomplete: true, .. } => Outcome::Admitted,
            _ => Outcome::SilentMiss,
        };
        if outcome != Outcome::Right && contestant.tells_only_new() {
            eprintln!(
                "{outcome:?}: {} in {}; unnamed: {unnamed:?}; named: {:?}",
                step.edit.kind,
                step.edit.files[0].0.display(),
                said.files()
            );
        }
        samples.push(Sample {
            step,
            is_cold,
            has_old_errors: run.has_old_errors_in(step),
            end_at_rest: said.end_at_rest,
            outcome,
            time,
            profile: said.profile,
        });
    }
    if is_cold {
        procfs::wait_for_rest(&project.scratch);
    }
    Ok(samples)
}

/// A step's truth is that of the usual flags, so the compiler is asked again about an error that needs others.
fn is_true_with_its_macros(subject: &Subject, root: &Path, error: &Named) -> bool {
    let found = error.macros.iter().flat_map(|flags| subject.compile_with(root, flags)).flatten();
    found.into_iter().any(|it| it.file == error.files[0] && error.line == Some(it.line as usize))
}
