//! The soak. docs/reliability.md explains the method.

mod language;
mod session;

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use fastrand::Rng;
use indicatif::ProgressBar;

use self::language::{FAKE, Language, REAL};
use self::session::Session;
use crate::hooks::Hooked;
use crate::{build, install, procfs};

const SESSIONS: usize = 8;
const EDIT_LIMIT: Duration = Duration::from_secs(2);
const STOP_LIMIT: Duration = Duration::from_secs(3);
const MOST_LATENESS: Duration = Duration::from_millis(250);
const SAMPLING: Duration = Duration::from_millis(100);
const EXIT_LIMIT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// Make 1,000 and 120 edits instead of 10,000 and 500, with an unoptimised build
    #[arg(long)]
    short: bool,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

struct Plan<'a> {
    name: &'a str,
    languages: &'a [Language],
    keys: String,
    edits: usize,
    /// The mean pause between a session's edits.
    thinking: Duration,
    edits_to_a_kill: usize,
}

#[derive(Default)]
struct Tally {
    edits: usize,
    breaking: usize,
    admitted: usize,
    false_cleans: usize,
    stale: usize,
    /// The most that any hook passed its limit by.
    lateness: Duration,
}

#[derive(Default)]
struct Havoc {
    servers_killed: usize,
    daemons_killed: usize,
    /// The daemon's kilobytes and file handles, in the third quarter of the edits and in the last.
    samples: [Vec<(u32, u32)>; 2],
}

pub fn run(args: &Args) -> Result<()> {
    let binaries = build(!args.short)?;
    for language in &REAL {
        ensure!(install(&binaries, language.server)?, "{} is needed", language.server);
    }
    let (fake_edits, real_edits) = if args.short { (1000, 120) } else { (10_000, 500) };
    let plans = [
        Plan {
            name: "fake",
            languages: &FAKE,
            keys: language::fake_servers(&binaries),
            edits: fake_edits,
            thinking: Duration::from_millis(if args.short { 300 } else { 150 }),
            edits_to_a_kill: 50,
        },
        Plan {
            name: "real",
            languages: &REAL,
            keys: String::new(),
            edits: real_edits,
            thinking: Duration::from_secs(2),
            edits_to_a_kill: 20,
        },
    ];
    println!(
        "| Servers | Edits | Breaking | Kills: servers, daemon | Incomplete | False cleans | Stale | Latest hook | Processes left | Daemon MB | Handles |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    plans.iter().try_for_each(|plan| soak(plan, &binaries, Rng::with_seed(args.seed)))
}

fn soak(plan: &Plan<'_>, binaries: &Path, mut rng: Rng) -> Result<()> {
    let (edit, stop) = (EDIT_LIMIT.as_millis(), STOP_LIMIT.as_millis());
    let project = Hooked::new(
        binaries,
        &format!("poll_after_edit_ms = {edit}\nstop_wait_ms = {stop}\n{}", plan.keys),
    )?;
    let session = |number| {
        Session::new(&project, &plan.languages[number % plan.languages.len()], number, rng.fork())
    };
    let sessions: Vec<_> = (0..SESSIONS).map(session).collect::<Result<_>>()?;
    let begun = AtomicUsize::new(0);
    let (tally, havoc) = scope(|scope| {
        let work = |mut session: Session<'_>| {
            while begun.fetch_add(1, Relaxed) < plan.edits {
                session.step().inspect_err(|_| begun.store(plan.edits, Relaxed))?;
                session.think(plan.thinking);
            }
            anyhow::Ok(session.tally)
        };
        let threads: Vec<_> =
            sessions.into_iter().map(|it| scope.spawn(move || work(it))).collect();
        let havoc = wreak_havoc(plan, &project, &begun, &mut rng);
        let mut tallies =
            threads.into_iter().map(|it| it.join().map_err(|_| anyhow!("a session panicked"))?);
        tallies
            .try_fold(Tally::default(), |all, one| one.map(|one| all.plus(&one)))
            .map(|all| (all, havoc))
    })?;
    project.daemon().into_iter().for_each(kill);
    let left = survivors(&project.scratch);
    let [(memory_then, handles_then), (memory_now, handles_now)] = havoc.samples.map(|samples| {
        (median(samples.iter().map(|it| it.0)), median(samples.iter().map(|it| it.1)))
    });
    let Tally { edits, breaking, admitted, false_cleans, stale, lateness } = tally;
    println!(
        "| {} | {edits} | {breaking} | {}, {} | {admitted} | {false_cleans} | {stale} | +{} ms | {} | {:.1}, then {:.1} | {handles_then}, then {handles_now} |",
        plan.name,
        havoc.servers_killed,
        havoc.daemons_killed,
        lateness.as_millis(),
        left.len(),
        f64::from(memory_then) / 1024.0,
        f64::from(memory_now) / 1024.0,
    );
    ensure!(havoc.servers_killed > 0 && havoc.daemons_killed > 0, "too little was killed");
    ensure!(false_cleans + stale == 0, "some answers were wrong");
    ensure!(admitted < edits * 3 / 4, "too few answers were complete to prove anything");
    ensure!(lateness <= MOST_LATENESS, "a hook was late");
    ensure!(left.is_empty(), "these were left behind: {left:?}");
    ensure!(
        memory_then > 0 && memory_now <= memory_then * 11 / 10 + 1024,
        "memory does not level off"
    );
    // One server more or less is running at any time.
    ensure!(handles_now <= handles_then + 8, "file handles do not level off");
    Ok(())
}

/// Kills servers throughout, and the daemon in the first half, so that the last one gets old.
fn wreak_havoc(plan: &Plan<'_>, project: &Hooked, begun: &AtomicUsize, rng: &mut Rng) -> Havoc {
    let (mut havoc, mut next_kill, progress) =
        (Havoc::default(), plan.edits_to_a_kill, ProgressBar::new(plan.edits as u64));
    while let Some(edits) = Some(begun.load(Relaxed)).filter(|&edits| edits < plan.edits) {
        sleep(SAMPLING);
        progress.set_position(edits as u64);
        let Some(daemon) = project.daemon() else { continue };
        let quarter = (edits * 4 / plan.edits).checked_sub(2);
        if let Some(quarter) = quarter {
            havoc.samples[quarter]
                .extend(procfs::resident_kilobytes(daemon).zip(procfs::open_handles(daemon)));
        }
        if edits < next_kill {
            continue;
        }
        next_kill = edits + rng.usize(1..=2 * plan.edits_to_a_kill);
        if quarter.is_none() && (havoc.daemons_killed == 0 || rng.usize(..3) == 0) {
            kill(daemon);
            havoc.daemons_killed += 1;
        } else if let Some(server) = rng.choice(servers(project)) {
            kill(server);
            havoc.servers_killed += 1;
        }
    }
    progress.finish_and_clear();
    havoc
}

/// From the lines of `status`, which say `(pid N)`.
fn servers(project: &Hooked) -> Vec<u32> {
    let status = project.run(&["status"], "").unwrap_or_default();
    let lines = status.lines().filter(|line| !line.starts_with("daemon"));
    lines.filter_map(|line| line.split_once("(pid ")?.1.split_once(')')?.0.parse().ok()).collect()
}

fn kill(id: u32) {
    // It may have gone by itself.
    let _ = Command::new("sh").args(["-c", &format!("kill -9 {id} 2>/dev/null")]).status();
}

fn survivors(scratch: &Path) -> Vec<(u32, String)> {
    let began = Instant::now();
    while !procfs::started_in(scratch).is_empty() && began.elapsed() < EXIT_LIMIT {
        sleep(SAMPLING);
    }
    procfs::started_in(scratch)
}

fn median(values: impl Iterator<Item = u32>) -> u32 {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.get(values.len() / 2).copied().unwrap_or(0)
}

impl Tally {
    fn plus(self, other: &Self) -> Self {
        Self {
            edits: self.edits + other.edits,
            breaking: self.breaking + other.breaking,
            admitted: self.admitted + other.admitted,
            false_cleans: self.false_cleans + other.false_cleans,
            stale: self.stale + other.stale,
            lateness: self.lateness.max(other.lateness),
        }
    }
}
