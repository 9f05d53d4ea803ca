//! mypy, as a rule through its daemon. It reads only the disk, so it works in a private folder, for the
//! saved files too. One daemon then answers about every snapshot, and no change escapes it, although
//! it compares the times of files only to the second.

mod corrections;
mod daemon;
mod django;
mod first_answer;
mod ignores;
mod plain;
mod private_copy;
mod rereads;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use self::corrections::{drop_partial_types, has_stopped};
use self::daemon::Daemon;
use self::django::Models;
use self::first_answer::FirstAnswer;
use self::plain::Plain;
use self::private_copy::PrivateCopy;
use super::output::{Finding, gnu};
use super::process::{Finished, unhealthy};
use super::tool::{Tool, hung};
use crate::checkers::discovery::packages::Packages;
use crate::checkers::discovery::python::Environment;
use crate::checkers::{Answer, Checker, Gap, Overlays};
use crate::disk::DiskChange;
use crate::files::is_ignore_file;
use crate::lsp::ServerError;
use crate::model::diagnostic::{Diagnostic, Severity};

#[rustfmt::skip]
const OUTPUT_FLAGS: [&str; 7] = [
    "--show-column-numbers", "--show-error-end", "--show-error-codes", "--hide-error-context",
    "--no-pretty", "--no-color-output", "--no-error-summary",
];
const DUPLICATE: &str = "another file has its module name, so mypy cannot check both; \
    name the sources under `files` in its configuration";

pub(crate) struct Mypy {
    tool: Tool,
    options: Vec<OsString>,
    copy: Mutex<PrivateCopy>,
    runner: Mutex<Runner>,
    /// The daemon's. It is kept until the plain command has answered in the daemon's place.
    first_answer: Mutex<Option<FirstAnswer>>,
    /// Set at the first run. `None` without Django's plugin.
    models: OnceLock<Option<Models>>,
    packages: Packages,
    is_outdated: AtomicBool,
    /// Whether the daemon shows the errors of files that are only imported, which the project hides.
    follows_silently: bool,
}

#[derive(Clone)]
enum Runner {
    Daemon(Arc<Daemon>),
    Plain(Arc<Plain>),
}

impl Mypy {
    pub(crate) fn start(tool: Tool) -> Result<Self, ServerError> {
        let copy = PrivateCopy::new(&tool)?;
        let options = tool.arguments.iter().map(String::as_str).chain(OUTPUT_FLAGS);
        let mut options: Vec<_> = options.map(OsString::from).collect();
        if let Some(environment) = Environment::of(&tool.root, &tool.site) {
            options.extend(["--python-executable".into(), environment.interpreter().into()]);
        }
        let is_silent = |line: &str| line.contains("follow_imports") && line.contains("silent");
        let is_disregarded = daemon::disregards_the_settings_of(&tool);
        let follows_silently = !is_disregarded
            && (tool.any_setting(is_silent) || tool.arguments.iter().any(|it| it == "silent"));
        // The daemon refuses to start with that.
        options.extend(follows_silently.then(|| "--follow-imports=normal".into()));
        let tree = copy.folder.path();
        let runner = match is_disregarded.then(|| Plain::new(&tool, tree, &options)).flatten() {
            Some(plain) => Runner::Plain(plain.into()),
            None => Runner::Daemon(Daemon::start(&tool, tree, &options)?.into()),
        };
        Ok(Self {
            packages: tool.packages(),
            tool,
            options,
            copy: copy.into(),
            runner: runner.into(),
            first_answer: Mutex::default(),
            models: OnceLock::new(),
            is_outdated: false.into(),
            follows_silently,
        })
    }

    async fn check(&self, files: &[PathBuf], overlays: &Overlays) -> Result<Answer, ServerError> {
        let mut overlays = overlays.clone();
        overlays.retain(|path, _| self.honours_overlay(path));
        let runner = self.runner.lock().clone();
        let Runner::Daemon(daemon) = &runner else {
            let mut answer = self.check_once(&runner, files, &overlays, &overlays).await?;
            // What the daemon has overlooked would look new.
            answer.outdates_earlier_ones = self.first_answer.lock().take().is_some();
            return Ok(answer);
        };
        let run = async |texts: Overlays| {
            let mut answer = self.check_once(&runner, files, &overlays, &texts).await?;
            drop_partial_types(&self.tool, &mut answer, &overlays).await;
            if !has_stopped(&answer) {
                let first = || FirstAnswer::new(&answer, daemon.began.elapsed());
                self.first_answer.lock().get_or_insert_with(first);
            }
            Ok(answer)
        };
        let (is_first, began) = (self.first_answer.lock().is_none(), Instant::now());
        let answer = daemon.corrections.apply(&overlays, run).await?;
        let mut first = self.first_answer.lock();
        if !is_first && first.as_mut().is_some_and(|it| it.is_quicker_again(began.elapsed())) {
            self.give_up_the_daemon(daemon);
        }
        Ok(answer)
    }

    fn give_up_the_daemon(&self, daemon: &Daemon) {
        if let Some(plain) = Plain::new(&self.tool, self.copy.lock().folder.path(), &self.options) {
            tracing::info!("mypy's daemon is slower than a new one, so `mypy` runs instead");
            *self.runner.lock() = Runner::Plain(plain.into());
            daemon.stop();
        }
    }

    fn has_djangos_plugin(&self) -> bool {
        self.tool.any_setting(|line| line.contains(django::PLUGIN))
    }

    /// `None` if the plain command runs instead.
    fn daemon(&self) -> Option<Arc<Daemon>> {
        match &*self.runner.lock() {
            Runner::Daemon(daemon) => Some(Arc::clone(daemon)),
            Runner::Plain(_) => None,
        }
    }

    /// mypy reads `texts`, which are the `overlays` and the files that the daemon is to read again.
    async fn check_once(
        &self,
        runner: &Runner,
        files: &[PathBuf],
        overlays: &Overlays,
        texts: &Overlays,
    ) -> Result<Answer, ServerError> {
        let tree = self.copy.lock().show(&self.tool, texts)?;
        self.models.get_or_init(|| {
            let models = self.has_djangos_plugin().then(|| {
                let copy = self.copy.lock();
                Models::among(copy.folder.files().filter(|it| self.tool.spec.claims(it)), overlays)
            })?;
            let are_drafts = overlays.keys().any(|path| models.differ_in(path));
            self.is_outdated.fetch_or(are_drafts, Ordering::Relaxed);
            Some(models)
        });
        let mut findings = loop {
            let Some(finished) = self.run(runner, &tree).await? else {
                return Ok(Answer::default());
            };
            let mut printed = gnu::read(&finished.stdout);
            printed.iter_mut().for_each(Finding::include_last_character);
            let findings = self.tool.locate(printed, &tree)?;
            // The daemon's client also fails on a mere note about the configuration.
            let has_only_notes = finished.status.code() == Some(1)
                && finished.stderr.is_empty()
                && finished.stdout.lines().map(|line| line.contains(": note: ")).min()
                    == Some(true);
            if finished.status.success() || !findings.is_empty() || has_only_notes {
                break findings;
            }
            if !self.copy.lock().leave_out_duplicate(&self.tool, &finished) {
                return Err(unhealthy(finished.describe()));
            }
        };
        let duplicates = {
            let copy = self.copy.lock();
            findings.retain(|path, _| !self.follows_silently || copy.sources.contains(path));
            copy.duplicates.clone()
        };
        let mut answer =
            self.tool.answer(findings, overlays, |label| label.unwrap_or(Severity::Error));
        // An error without a code is one at which mypy stops, as it does at bad syntax.
        let stops = |it: &Diagnostic| {
            it.is_error() && it.code.as_deref().is_none_or(|code| code == "syntax")
        };
        answer.files.values_mut().flatten().for_each(|it| it.masks = stops(it));
        let has_stopped = has_stopped(&answer);
        for path in files.iter().filter(|path| !answer.files.contains_key(*path)) {
            let stopped = has_stopped.then(|| Gap::new("an error elsewhere stopped it"));
            let gap = duplicates.contains(path).then(|| Gap::lasting(DUPLICATE)).or(stopped);
            answer.gaps.extend(gap.map(|gap| (path.clone(), gap)));
        }
        Ok(answer)
    }

    /// `None` if there is nothing to check.
    async fn run(&self, runner: &Runner, tree: &Path) -> Result<Option<Finished>, ServerError> {
        let sources: Vec<_> =
            self.copy.lock().sources.iter().map(|it| self.tool.argument_for(it)).collect();
        if sources.is_empty() {
            return Ok(None);
        }
        let finished = match runner {
            Runner::Daemon(daemon) => daemon.check(&self.tool, tree, sources).await?,
            Runner::Plain(plain) => plain.check(&self.tool, tree, sources).await?,
        };
        if finished.has_crashed()
            || finished.stderr.contains("Daemon ")
            || finished.stdout.contains("Daemon crashed")
        {
            self.is_outdated.store(true, Ordering::Relaxed);
            return Err(ServerError::Down(finished.describe()));
        }
        Ok(Some(finished))
    }
}

impl Checker for Mypy {
    fn notice(&self, changes: Vec<DiskChange>) {
        let spec = &self.tool.spec;
        let models = self.models.get().into_iter().flatten();
        let outdates = |DiskChange { path, .. }: &DiskChange| {
            (spec.is_project_file(path) && !self.copy.lock().has_the_settings_of(path, &self.tool))
                || (spec.claims(path) && models.clone().any(|it| it.differ_in(path)))
        };
        if self.has_new_packages() || changes.iter().any(outdates) {
            self.is_outdated.store(true, Ordering::Relaxed);
        }
        let read = changes
            .into_iter()
            .map(|it| it.path)
            .filter(|path| spec.reads(path) || is_ignore_file(path));
        let daemon = self.daemon();
        for path in read {
            if let Some(daemon) = &daemon {
                daemon.corrections.notice(path.clone());
            }
            self.copy.lock().changed.push(path);
        }
    }

    fn ask<'a>(
        &'a self,
        files: &'a [PathBuf],
        overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Answer, ServerError>> {
        Box::pin(self.check(files, overlays))
    }

    /// Django's plugin also loads the settings, and the models of the apps that those name.
    fn reads_only_what_is_imported(&self) -> bool {
        !self.has_djangos_plugin()
    }

    /// The daemon reads its configuration only when it starts.
    fn honours_overlay(&self, path: &Path) -> bool {
        self.tool.spec.claims(path) && self.tool.honours_overlay(path)
    }

    fn has_new_packages(&self) -> bool {
        self.tool.packages() != self.packages
    }

    fn needs_restart(&self) -> bool {
        self.is_outdated.load(Ordering::Relaxed) || self.daemon().is_some_and(|it| it.has_ended())
    }

    fn time_to_confirm(&self, errors: &[Diagnostic]) -> Option<Duration> {
        let first = self.first_answer.lock();
        first
            .as_ref()
            .filter(|first| errors.iter().any(|it| first.leaves_in_doubt(it)))
            .map(|it| it.time)
    }

    fn activity(&self) -> String {
        "still checking".to_owned()
    }

    fn give_up(&self, limit: Duration) -> Option<BoxFuture<'_, ServerError>> {
        self.is_outdated.store(true, Ordering::Relaxed);
        Some(hung(limit))
    }

    fn process_id(&self) -> Option<u32> {
        self.daemon()?.process_id()
    }

    fn shut_down(&self) -> BoxFuture<'_, ()> {
        let runner = self.runner.lock().clone();
        Box::pin(async move {
            match runner {
                Runner::Daemon(daemon) => daemon.shut_down().await,
                Runner::Plain(plain) => plain.shut_down(),
            }
        })
    }
}
