//! The accuracy benchmark. docs/benchmarks.md explains the method.

mod edits;
mod judge;
mod subject;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use aftercheck::{Config, Session, ToolCall, Workspace};
use anyhow::{Result, ensure};
use fastrand::Rng;
use indicatif::ProgressBar;

use self::edits::Edit;
use self::judge::{Coverage, Judge, Outcome};
use self::subject::{Error, Subject};
use crate::{install, server_home};

/// After this many edits, everything starts cold again. Every other run has planted errors.
const EDITS_IN_A_RUN: usize = 25;
const MOST_EDITS_IN_A_PILE: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// Only these languages
    languages: Vec<String>,
    /// How many edits to make in each language, not counting repairs and undos
    #[arg(long, default_value_t = 100)]
    edits: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(args: &Args) -> Result<()> {
    let mut subjects = Subject::all()?;
    subjects
        .retain(|subject| args.languages.is_empty() || args.languages.contains(&subject.language));
    ensure!(!subjects.is_empty(), "there is no project in that language");
    for subject in &subjects {
        ensure!(install(&subject.language)?, "the server for {} is needed", subject.language);
    }
    println!(
        "| Project | Edits | Answers | Breaking | Right | Late | Admitted | Silent misses | False alarms |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    let runtime = tokio::runtime::Runtime::new()?;
    let mut wrong = 0;
    for subject in &subjects {
        let progress = ProgressBar::new(args.edits as u64);
        let mut bench = Bench {
            subject,
            rng: Rng::with_seed(args.seed),
            progress,
            edits: 0,
            breaking: 0,
            outcomes: BTreeMap::new(),
        };
        for run in 0..args.edits.div_ceil(EDITS_IN_A_RUN) {
            runtime
                .block_on(bench.play(run % 2 == 1, args.edits.min((run + 1) * EDITS_IN_A_RUN)))?;
        }
        bench.progress.finish_and_clear();
        let [right, late, admitted, missed, alarms] = [
            Outcome::Right,
            Outcome::Late,
            Outcome::Admitted,
            Outcome::SilentMiss,
            Outcome::FalseAlarm,
        ]
        .map(|outcome| bench.outcomes.get(&outcome).copied().unwrap_or(0));
        let (Subject { name, language, .. }, answers) =
            (subject, bench.outcomes.values().sum::<usize>());
        println!(
            "| {name} ({language}) | {} | {answers} | {} | {right} | {late} | {admitted} | {missed} | {alarms} |",
            bench.edits, bench.breaking
        );
        wrong += missed + alarms;
    }
    ensure!(wrong == 0, "{wrong} answers were wrong");
    Ok(())
}

struct Bench<'a> {
    subject: &'a Subject,
    rng: Rng,
    progress: ProgressBar,
    edits: usize,
    breaking: usize,
    outcomes: BTreeMap<Outcome, usize>,
}

/// One checkout, with an agent at work in it.
struct Run {
    root: PathBuf,
    sources: Vec<PathBuf>,
    session: Session,
    /// The compiler's errors before any edit.
    original: Vec<Error>,
}

impl Bench<'_> {
    async fn play(&mut self, with_old_errors: bool, until: usize) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let root = scratch.path().canonicalize()?.join("project");
        self.subject.check_out(&root)?;
        let sources = self.subject.sources(&root);
        if with_old_errors {
            edits::plant(self.subject, &sources, &mut self.rng)?;
        }
        let original = self.subject.compile(&root)?;
        ensure!(
            !with_old_errors || !original.is_empty(),
            "the compiler does not see the planted errors"
        );
        let workspace = open(&root, &scratch.path().join("state")).await?;
        let run = Run { session: workspace.session(), root, sources, original };
        while self.edits < until {
            self.pile_up(&run, until).await?;
        }
        drop(run);
        workspace.shut_down().await;
        Ok(())
    }

    /// Makes a few edits, one upon the other, and then undoes them all at once.
    async fn pile_up(&mut self, run: &Run, until: usize) -> Result<()> {
        let mut judge = Judge::new(&run.original);
        let mut originals = BTreeMap::new();
        let mut errors = run.original.clone();
        for _ in 0..self.rng.usize(1..=MOST_EDITS_IN_A_PILE).min(until - self.edits) {
            let edit = Edit::random(self.subject, &run.sources, &mut self.rng)?;
            self.edits += 1;
            self.progress.inc(1);
            let (replaced, after) = self.step(run, &mut judge, &edit, None).await?;
            if edit.kind == "syntax" {
                self.step(
                    run,
                    &mut judge,
                    &Edit { kind: "repair".to_owned(), files: replaced },
                    Some(&errors),
                )
                .await?;
                continue;
            }
            errors = after;
            for (path, text) in replaced {
                originals.entry(path).or_insert(text);
            }
        }
        let undo = Edit { kind: "undo".to_owned(), files: originals.into_iter().collect() };
        if !undo.files.is_empty() {
            self.step(run, &mut judge, &undo, Some(&run.original)).await?;
        }
        Ok(())
    }

    /// Makes one edit and judges the answer. `known` spares the compiler a state that it has seen.
    async fn step(
        &mut self,
        run: &Run,
        judge: &mut Judge,
        edit: &Edit,
        known: Option<&[Error]>,
    ) -> Result<(Vec<(PathBuf, Option<String>)>, Vec<Error>)> {
        let call = match edit.files.as_slice() {
            [(path, Some(_))] if self.rng.usize(..4) > 0 => ToolCall::command().with_paths([path]),
            _ => ToolCall::command(),
        };
        run.session.before_tool(&call).await;
        let replaced = edit.apply()?;
        run.session.after_tool(&call, aftercheck::Outcome::Succeeded).await;
        let report = run.session.take_report().await;

        let errors =
            known.map_or_else(|| self.subject.compile(&run.root), |known| Ok(known.to_vec()))?;
        let truth = judge.advance(&errors);
        let stops_early = self.subject.has_stopped_early(&errors)? || edit.kind == "syntax";
        let coverage = if stops_early { Coverage::UntilTheFirstError } else { Coverage::EveryFile };
        let created: Vec<_> = replaced
            .iter()
            .filter(|(_, text)| text.is_none())
            .map(|(path, _)| path.as_path())
            .collect();
        let unnamed = &truth.must_name - &judge::files(&report);
        let outcome = if judge.is_false_alarm(&truth, &report, coverage, &created) {
            Outcome::FalseAlarm
        } else if unnamed.is_empty() {
            Outcome::Right
        } else if unnamed.is_subset(&judge::files(&run.session.end_turn().await)) {
            Outcome::Late
        } else if report.verdict.is_complete() {
            Outcome::SilentMiss
        } else {
            Outcome::Admitted
        };
        self.breaking += usize::from(!truth.must_name.is_empty());
        *self.outcomes.entry(outcome).or_default() += 1;
        if outcome != Outcome::Right {
            let (number, kind, first) = (self.edits, &edit.kind, edit.files[0].0.display());
            let unnamed: Vec<_> = errors
                .iter()
                .filter(|error| unnamed.contains(&error.file) && !run.original.contains(error))
                .take(3)
                .collect();
            self.progress.suspend(|| eprintln!("{outcome:?} at edit {number}, {kind} in {first}; unnamed: {unnamed:?}\n{report}"));
        }
        Ok((replaced, errors))
    }
}

async fn open(root: &Path, state: &Path) -> Result<Workspace> {
    std::fs::create_dir(state)?;
    std::os::unix::fs::symlink(server_home().join("servers"), state.join("servers"))?;
    // This judges what is said, not how soon.
    let mut config =
        Config::from_toml("[lsp]\npoll_after_edit_ms = 120000\nstop_wait_ms = 120000")?;
    config.state_dir = Some(state.to_owned());
    Ok(Workspace::open(root, config).await?)
}
