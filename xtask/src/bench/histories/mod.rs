//! Real commits and seeded breaks in public projects, judged by those projects' own commands.

mod breaks;
mod commit;
mod judge;
mod project;
mod replay;
mod session;
mod since;
mod tables;
mod timing;
mod warm;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use indicatif::ProgressBar;

use self::commit::Commit;
use self::judge::Judge;
use self::project::{Checkout, Language, Project};
use self::session::Session;
use super::transcript::Transcript;
use crate::build;
use crate::hooks::Hooked;

const NO_LIMITS: &str = "poll_after_edit_ms = 600000\nstop_wait_ms = 600000\n";

#[derive(clap::Args)]
pub struct Args {
    /// Only these of the pinned projects
    names: Vec<String>,
    /// A folder with clones of the pinned projects, each under its name. The others are downloaded
    #[arg(long, value_name = "FOLDER")]
    clones: Option<PathBuf>,
    /// Replay this git checkout, which is only read, instead of the pinned projects
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["names", "clones"])]
    checkout: Option<PathBuf>,
    /// The checkout has adopted no type checker: seed only breaks that are certain to fail
    #[arg(long, requires = "checkout")]
    stand_in: bool,
    /// A script that installs the checkout's dependencies, in place of the usual one for its language
    #[arg(long, value_name = "SCRIPT", requires = "checkout")]
    prepare: Option<String>,
    /// A script that prints the checkout's errors as `FILE:LINE: MESSAGE`, in place of the commands found in it
    #[arg(long, value_name = "SCRIPT", requires = "checkout")]
    judge: Vec<String>,
    /// How many commits to take from each project
    #[arg(long)]
    commits: Option<usize>,
    /// How many of the latest commits to pass over
    #[arg(long, default_value_t = 0)]
    skip: usize,
    /// How many breaks to seed in each project
    #[arg(long)]
    breaks: Option<usize>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Keep aftercheck's time limits, and measure its waits after a first minute. Commits are then not judged
    #[arg(long)]
    limits: bool,
    /// How many seconds the agent takes before each edit and each end of a turn, as a model does to write them
    #[arg(long, value_name = "SECONDS", default_value_t = 0, requires = "limits")]
    pause: u64,
    /// Measure `check --since` in place of the hooks, beside a run of the judges on both sides
    #[arg(long, conflicts_with = "limits")]
    since: bool,
    /// The folder of another build to measure
    #[arg(long, value_name = "FOLDER")]
    binaries: Option<PathBuf>,
    /// A line for `[lsp]`, such as `servers.ty.enabled = false`
    #[arg(long, value_name = "LINE")]
    set: Vec<String>,
    /// Write there, for each project, every answer with its wait and the daemon's log
    #[arg(long, value_name = "FOLDER")]
    transcripts: Option<PathBuf>,
}

struct Results<'a> {
    project: &'a Project,
    judges: Vec<String>,
    commits: Vec<replay::Replayed>,
    breaks: Vec<breaks::Caught>,
    warm: Option<warm::Warm>,
    /// The processor time that follows the answer to a harmless edit.
    background: Option<Duration>,
    /// How long the language's quickest command takes to reject each typo or wrong call.
    references: Vec<Duration>,
}

pub fn run(args: &Args) -> Result<()> {
    let other = args.binaries.as_ref().map(std::path::absolute).transpose()?;
    let (projects, binaries) = (projects(args)?, other.map_or_else(|| build(true), Ok)?);
    let steps = projects.iter().map(|it| (it.commits + it.breaks) as u64).sum();
    let progress = ProgressBar::new(steps);
    let (mut all, mut compared, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    for project in &projects {
        progress.suspend(|| eprintln!("{}", project.name()));
        // One project that cannot be set up must not cost the figures of the others.
        let measured = check_out(project, args, &binaries).and_then(|checkout| {
            if args.since {
                let transcript = transcript(project, args)?;
                compared.push(since::measure(
                    project,
                    &checkout,
                    (args.seed, args.skip),
                    &transcript,
                    &progress,
                )?);
            } else {
                all.push(measure(project, &checkout, args, &progress)?);
            }
            Ok(())
        });
        failed.extend(measured.err().map(|error| format!("{}: {error:#}", project.name())));
    }
    progress.finish_and_clear();
    if args.since {
        since::print(&compared);
        failed.extend(compared.iter().filter_map(since::Results::fault));
    } else if args.limits {
        timing::print(&all);
    } else {
        tables::print(&all);
    }
    ensure!(failed.is_empty(), "{}", failed.join("\n"));
    let commits =
        all.iter().filter(|it| !it.project.stand_in && !args.limits).flat_map(|it| &it.commits);
    let wrong = commits.filter(|it| it.is_correct && it.end.sends_back).count();
    ensure!(wrong == 0, "{wrong} correct commits were sent back under an adopted checker");
    Ok(())
}

fn projects(args: &Args) -> Result<Vec<Project>> {
    let mut projects = Project::pinned()?;
    for name in &args.names {
        ensure!(projects.iter().any(|it| it.name() == name), "no pinned project is called {name}");
    }
    projects.retain(|it| args.names.is_empty() || args.names.iter().any(|name| name == it.name()));
    if let Some(folder) = &args.checkout {
        let folder = std::path::absolute(folder)?;
        projects = vec![Project {
            url: folder.display().to_string(),
            commit: "HEAD".to_owned(),
            language: Language::of(&folder)?,
            commits: 20,
            breaks: 20,
            stand_in: args.stand_in,
            warm: None,
            affected: None,
        }];
    }
    for project in &mut projects {
        project.commits = args.commits.unwrap_or(project.commits);
        project.breaks = args.breaks.unwrap_or(project.breaks);
        let clone = args.clones.as_ref().map(|it| std::path::absolute(it.join(project.name())));
        if let Some(clone) = clone.transpose()?.filter(|it| it.exists()) {
            project.url = clone.display().to_string();
        }
    }
    Ok(projects)
}

fn check_out(project: &Project, args: &Args, binaries: &Path) -> Result<Checkout> {
    let mut language = Language::all()?.remove(&project.language).context("unknown language")?;
    language.prepare = args.prepare.clone().unwrap_or(language.prepare);
    if !args.judge.is_empty() {
        language.judges = args.judge.iter().map(|it| Judge::custom(it)).collect();
    }
    let keys = if args.limits { "" } else { NO_LIMITS }.to_owned() + &args.set.join("\n");
    let hooked = Hooked::new(binaries, &keys)?;
    let checkout = Checkout::new(&project.url, &project.commit, language, hooked)?;
    checkout.hooked.run(&["trust", "--yes"], "")?;
    checkout.hooked.run(&["install"], "")?;
    Ok(checkout)
}

fn transcript(project: &Project, args: &Args) -> Result<Transcript> {
    Transcript::new(args.transcripts.as_deref(), project.name())
}

fn measure<'a>(
    project: &'a Project,
    checkout: &Checkout,
    args: &Args,
    progress: &ProgressBar,
) -> Result<Results<'a>> {
    let (judges, mut rng) = (Judge::of(checkout)?, Rng::with_seed(args.seed));
    let commits = Commit::latest(checkout, project.commits, args.skip)?;
    if checkout.language.prepares_each_commit {
        for commit in &commits {
            checkout.prepare(&commit.parent)?;
        }
        checkout.reset(&checkout.last)?;
    }
    let verdicts = replay::judge(checkout, if args.limits { &[] } else { &judges }, &commits)?;
    let kinds = args.limits.then_some(&timing::KINDS[..]);
    let seeded = breaks::seed(project, checkout, &judges, kinds, &mut rng)?;

    let references = seeded.iter().filter(|it| args.limits && it.edit.kind != "rename");
    let references = references.map(|it| timing::reference(checkout, &it.edit));
    let references = references.filter_map(Result::transpose).collect::<Result<_>>()?;

    checkout.reset(commits.first().map_or(&checkout.last, |it| &it.parent))?;
    let session = Session::start(checkout, transcript(project, args)?)?
        .pausing(Duration::from_secs(args.pause));
    if args.limits {
        timing::first_minute(project, checkout, &session, &mut rng)?;
    }
    let commits = progress.wrap_iter(commits.iter().zip(&verdicts));
    let commits = commits.map(|it| replay::play(checkout, &session, it, progress));
    let commits = commits.collect::<Result<_>>()?;
    session.reset(&checkout.last)?;
    let breaks = progress.wrap_iter(seeded.iter());
    let breaks = breaks.map(|it| breaks::play(checkout, &session, it, progress));
    let breaks = breaks.collect::<Result<_>>()?;
    let background = args
        .limits
        .then(|| timing::background(project, checkout, &session, &mut rng))
        .transpose()?;
    let warm = project
        .warm
        .filter(|_| !args.limits)
        .map(|it| warm::measure((project, it), checkout, &judges, &mut rng));
    let names = judges.iter().map(|it| format!("{} {}", it.name, it.arguments).trim().to_owned());
    Ok(Results {
        project,
        judges: names.collect(),
        commits,
        breaks,
        warm: warm.transpose()?,
        background,
        references,
    })
}
