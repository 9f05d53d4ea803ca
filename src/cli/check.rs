//! `aftercheck check`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::args::CheckArgs;
use super::format::Output;
use super::{Exit, say};
use crate::config::{Config, bounded};
use crate::daemon::protocol::{Caller, Reply, Request};
use crate::daemon::{client, root};
use crate::disk::real_path;
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::report::{Checked, Note, NoteKind};

/// How long past its limit a daemon may take before it counts as stuck.
const GRACE: Duration = Duration::from_secs(5);

pub(super) async fn run(args: CheckArgs) -> Result<Exit> {
    let working_dir = real_path(&std::env::current_dir().context("the working directory is gone")?);
    let here = root::of(Path::new(""), &working_dir);
    let mut by_root: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for path in &args.paths {
        ensure!(path.exists(), "{} does not exist", path.display());
        by_root
            .entry(root::of(path, &working_dir))
            .or_default()
            .push(real_path(&working_dir.join(path)));
    }
    if by_root.is_empty() {
        by_root.insert(here.clone(), vec![here.clone()]);
    }
    let named: Vec<_> = by_root.values().flatten().cloned().collect();
    let root = by_root.keys().next().filter(|_| by_root.len() == 1).unwrap_or(&here).clone();
    let config = Config::load(&root)?;

    let mut checked = tokio::select! {
        checked = check_all(by_root, &args) => checked?,
        _ = tokio::signal::ctrl_c() => return Ok(Exit::Interrupted),
    };
    let usual = if config.include_warnings { Severity::Warning } else { Severity::Error };
    checked
        .diagnostics
        .retain(|found| found.severity <= args.severity.map_or(usual, Severity::from));
    let output = Output {
        checked: &checked,
        root: &root,
        working_dir: &working_dir,
        named: &named,
        max_per_file: config.max_diagnostics_per_file,
    };
    let text = output.render(args.format, args.summary);
    if !text.is_empty() {
        say(text)?;
    }
    Ok(match checked {
        _ if checked.diagnostics.iter().any(Diagnostic::is_error) => Exit::Failure,
        _ if checked.verdict.is_complete() => Exit::Success,
        _ => Exit::Incomplete,
    })
}

async fn check_all(by_root: BTreeMap<PathBuf, Vec<PathBuf>>, args: &CheckArgs) -> Result<Checked> {
    // Draws only on a terminal.
    let style = ProgressStyle::with_template("{spinner} checking {bar:30} {pos}/{len} {elapsed}")?;
    let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    let progress = |done: usize, total: usize| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let began = Instant::now();
    let mut all = Checked::default();
    for (root, paths) in by_root {
        let (config, limit) =
            (Config::load(&root)?, bounded(args.timeout).saturating_sub(began.elapsed()));
        let is_alone = args.no_daemon || !config.enabled;
        let request = Request::Check { caller: Caller::new(config), paths, limit };
        let reply = async {
            if is_alone {
                client::ask_in_process(&root, request, &progress).await
            } else {
                client::ask(&root, request, &progress).await
            }
        };
        let Ok(reply) = tokio::time::timeout(limit + GRACE, reply).await else {
            all.note(Note::new(
                NoteKind::Incomplete,
                "the daemon did not answer; try `--no-daemon`",
            ));
            continue;
        };
        let Reply::Checked(checked) = reply? else { bail!("the daemon answered another question") };
        all.verdict = all.verdict.max(checked.verdict);
        all.diagnostics.extend(checked.diagnostics);
        checked.notes.into_iter().for_each(|note| all.note(note));
    }
    Ok(all)
}
