//! Accuracy and speed. docs/benchmarks.md explains the method.

mod against;
mod agent;
mod bare;
mod chart;
mod edits;
mod histories;
mod judge;
mod mending;
mod play;
mod profile;
mod scale;
mod script;
mod subject;
mod tables;
mod transcript;
mod wire;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, ensure};
use fastrand::Rng;
use indicatif::ProgressBar;

use self::agent::{Agent, Habit};
use self::bare::{Bare, Method};
use self::judge::Outcome;
use self::play::Sample;
use self::script::{Plan, Run};
use self::subject::Subject;
use self::tables::{Comparison, Results};
use self::transcript::Transcript;
use crate::{build, install};

/// After this many edits, everything starts cold again. Every other run has planted errors.
const EDITS_IN_A_RUN: usize = 20;
const QUICK_PARTS: [&str; 3] = ["python", "go", "c"];
const QUICK_EDITS: usize = 20;
const PASSES: u64 = 5;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    other: Option<Other>,
    /// Only these: languages, `large` for the large project, `scale` and `sweep` for the generated trees
    parts: Vec<String>,
    /// How many random edits to make in each project. The large one gets a third
    #[arg(long, default_value_t = 40)]
    edits: usize,
    /// How many renames that break other files to add, since chance gives few
    #[arg(long, default_value_t = 0)]
    renames: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// A folder with clones of the projects that come from git, each under its name. The others are downloaded
    #[arg(long, value_name = "FOLDER")]
    clones: Option<PathBuf>,
    /// Where to write the chart
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Compare the working tree with this commit, instead of with the yardsticks
    #[arg(long, value_name = "REV", conflicts_with = "chart")]
    against: Option<String>,
    /// With `--against`: only a few edits, in Python, Go and C
    #[arg(long, requires = "against", conflicts_with_all = ["parts", "edits"])]
    quick: bool,
    /// The folder of a build to measure in place of the working tree's
    #[arg(long, value_name = "FOLDER")]
    binaries: Option<PathBuf>,
    /// Write there, for each project, every answer with its wait and the daemon's log
    #[arg(long, value_name = "FOLDER", conflicts_with = "against")]
    transcripts: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Other {
    /// Replay real commits of public projects, seed breaks in them, and judge by their own commands
    Histories(Box<histories::Args>),
    /// Follow the fixes and renames that are offered for seeded breaks, and judge by the compiler
    Mending(mending::Args),
}

pub fn run(args: &Args) -> Result<()> {
    match &args.other {
        Some(Other::Histories(args)) => return histories::run(args),
        Some(Other::Mending(args)) => return mending::run(args),
        None => {}
    }
    let is_named = |part: &str| args.parts.is_empty() || args.parts.iter().any(|it| it == part);
    let is_wanted = |part: &str| is_named(part) && (!args.quick || QUICK_PARTS.contains(&part));
    let mut subjects = Subject::all()?;
    subjects.retain(|subject| {
        is_wanted(if subject.only.is_empty() { &subject.language } else { "large" })
    });
    ensure!(
        !subjects.is_empty() || is_wanted("scale") || is_wanted("sweep"),
        "there is no such part; see `--help`"
    );
    ensure!(
        args.against.is_none() || !args.parts.iter().any(|part| part == "scale" || part == "sweep"),
        "`scale` and `sweep` have no recorded edits to play `--against` a commit"
    );
    let other = args.binaries.as_ref().map(std::path::absolute).transpose()?;
    let binaries = other.map_or_else(|| build(true), Ok)?;
    for subject in &mut subjects {
        if let Some(folder) = &args.clones {
            subject.use_clones(&std::path::absolute(folder)?);
        }
        for checker in subject.checkers() {
            ensure!(install(&binaries, checker)?, "{checker} is needed for {}", subject.language);
        }
    }
    if let Some(revision) = &args.against {
        return compare(&subjects, args, &binaries, revision);
    }
    let progress = ProgressBar::new(subjects.len() as u64 * PASSES);
    let scripts = subjects.iter().map(|subject| record(subject, args).inspect(|_| progress.inc(1)));
    let scripts: Vec<_> = scripts.collect::<Result<_>>()?;
    let all = subjects
        .iter()
        .zip(&scripts)
        .map(|(subject, runs)| compete(subject, runs, (&binaries, args), &progress));
    let all: Vec<_> = all.collect::<Result<_>>()?;
    progress.finish_and_clear();
    if !all.is_empty() {
        tables::print(&all);
        args.chart.iter().try_for_each(|path| std::fs::write(path, chart::draw(&all)))?;
    }
    if is_wanted("scale") {
        scale::run(&binaries)?;
    }
    if is_wanted("sweep") {
        scale::without_a_watcher(&binaries)?;
    }
    let ours = all.iter().flat_map(|it| [&it.ours, &it.unhurried]).flatten();
    ensure_right(ours)
}

fn compare(subjects: &[Subject], args: &Args, binaries: &Path, revision: &str) -> Result<()> {
    let theirs = against::build(revision)?;
    let progress = ProgressBar::new(subjects.len() as u64 * 2);
    let scripts = subjects.iter().map(|subject| record(subject, args).inspect(|_| progress.inc(1)));
    let scripts: Vec<_> = scripts.collect::<Result<_>>()?;
    let mut all = Vec::new();
    for (subject, runs) in subjects.iter().zip(&scripts) {
        let [ours, theirs] = against::play(subject, runs, [binaries, &theirs])?;
        all.push(Comparison { subject, ours, theirs });
        progress.inc(1);
    }
    progress.finish_and_clear();
    tables::print_comparison(&all, revision);
    ensure_right(all.iter().flat_map(|it| &it.ours))
}

fn ensure_right<'a>(ours: impl Iterator<Item = &'a Sample<'a>>) -> Result<()> {
    let wrong = ours.filter(|sample| sample.outcome >= Outcome::SilentMiss).count();
    ensure!(wrong == 0, "{wrong} of aftercheck's answers were wrong");
    Ok(())
}

fn record(subject: &Subject, args: &Args) -> Result<Vec<Run>> {
    let (mut rng, edits) =
        (Rng::with_seed(args.seed), if args.quick { QUICK_EDITS } else { args.edits });
    let edits = if subject.only.is_empty() { edits } else { edits.div_ceil(3) };
    let random = (0..edits.div_ceil(EDITS_IN_A_RUN)).map(|number| Plan {
        random_edits: EDITS_IN_A_RUN.min(edits - number * EDITS_IN_A_RUN),
        with_old_errors: number % 2 == 1,
        ..Plan::default()
    });
    // With no old errors, at which `go build` would stop before it saw what a rename broke.
    let renames = (args.renames > 0 && subject.only.is_empty())
        .then(|| Plan { breaking_renames: args.renames, ..Plan::default() });
    random.chain(renames).map(|plan| Run::record(subject, plan, &mut rng)).collect()
}

/// One at a time, so that none takes the processor from another.
fn compete<'a>(
    subject: &'a Subject,
    runs: &'a [Run],
    (binaries, args): (&Path, &Args),
    progress: &ProgressBar,
) -> Result<Results<'a>> {
    let transcript = Rc::new(Transcript::new(args.transcripts.as_deref(), &subject.name)?);
    let pass = |start: play::Start<'_>| {
        play::play(subject, runs, binaries, start).inspect(|_| progress.inc(1))
    };
    let ours = pass(&|project| Agent::start(project, Habit::Hurries, Rc::clone(&transcript)))?;
    let Some(server) = subject.server else {
        let (floor, quiet, unhurried) = Default::default();
        return Ok(Results { subject, ours, unhurried, floor, quiet });
    };
    Ok(Results {
        subject,
        ours,
        floor: pass(&|project| Bare::start(project, server, Method::Floor))?,
        quiet: pass(&|project| Bare::start(project, server, Method::Quiet))?,
        unhurried: pass(&|project| {
            Agent::start(project, Habit::TakesItsTime, Rc::clone(&transcript))
        })?,
    })
}
