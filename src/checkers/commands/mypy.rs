//! mypy, as a rule through its daemon. It reads only the disk, so it works in a private folder, for the
//! saved files too. One daemon then answers about every snapshot, and no change escapes it, although
//! it compares the times of files only to the second.

mod daemon;
mod django;
mod first_answer;
mod ignores;
mod plain;
mod rereads;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use self::daemon::Daemon;
use self::django::Models;
use self::first_answer::FirstAnswer;
use self::ignores::Ignores;
use self::plain::Plain;
use self::rereads::Rereads;
use super::output::{Finding, gnu};
use super::process::{Finished, unhealthy};
use super::tool::{Tool, hung};
use crate::checkers::discovery::packages::Packages;
use crate::checkers::discovery::python::Environment;
use crate::checkers::discovery::usage::Usage;
use crate::checkers::{Answer, Checker, Gap, Overlays};
use crate::disk::{self, DiskChange};
use crate::files::is_ignore_file;
use crate::files::private_folder::PrivateFolder;
use crate::files::snapshot::text_under;
use crate::lsp::ServerError;
use crate::model::certainty::is_in_a_function;
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::matching::line_of;
use crate::model::text::lines;

#[rustfmt::skip]
const OUTPUT_FLAGS: [&str; 7] = [
    "--show-column-numbers", "--show-error-end", "--show-error-codes", "--hide-error-context",
    "--no-pretty", "--no-color-output", "--no-error-summary",
];
/// After so many, the daemon is given up. A large change alone makes two: one for each snapshot.
const MAX_SLOW_ANSWERS: usize = 3;
const DUPLICATE: &str = "another file has its module name, so mypy cannot check both; \
    name the sources under `files` in its configuration";

pub(crate) struct Mypy {
    tool: Tool,
    copy: Mutex<PrivateCopy>,
    ignores: Mutex<Ignores>,
    rereads: Mutex<Rereads>,
    began: Instant,
    first_answer: OnceLock<FirstAnswer>,
    /// Set at the first run. `None` without Django's plugin.
    models: OnceLock<Option<Models>>,
    /// At least one of these two is there.
    daemon: Option<Daemon>,
    plain: Option<Plain>,
    /// How many answers in a row have taken the daemon longer than its first.
    slow_answers: AtomicUsize,
    /// Whether the plain command has answered, so that the daemon's word no longer counts.
    has_taken_over: AtomicBool,
    packages: Packages,
    is_outdated: AtomicBool,
    /// Whether the daemon shows the errors of files that are only imported, which the project hides.
    follows_silently: bool,
}

/// The private folder, and what in it is checked.
struct PrivateCopy {
    folder: PrivateFolder,
    /// The files that have changed on disk since it was last brought up to date.
    changed: Vec<PathBuf>,
    /// What mypy is told to check, by the paths in the workspace.
    sources: BTreeSet<PathBuf>,
    duplicates: BTreeSet<PathBuf>,
}

impl Mypy {
    pub(crate) fn start(tool: Tool) -> Result<Self, ServerError> {
        let (changed, sources, duplicates) = Default::default();
        let mut copy = PrivateCopy { folder: tool.private_folder(), changed, sources, duplicates };
        copy.show_all(&tool, &Overlays::new())?;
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
        let plain = Plain::new(&tool, copy.folder.path(), options.clone());
        let daemon = (plain.is_none() || !is_disregarded)
            .then(|| Daemon::start(&tool, copy.folder.path(), &options))
            .transpose()?;
        let (packages, is_outdated) = (tool.packages(), false.into());
        Ok(Self {
            tool,
            copy: copy.into(),
            ignores: Mutex::default(),
            rereads: Mutex::default(),
            began: Instant::now(),
            first_answer: OnceLock::new(),
            models: OnceLock::new(),
            daemon,
            plain,
            slow_answers: AtomicUsize::new(0),
            has_taken_over: false.into(),
            packages,
            is_outdated,
            follows_silently,
        })
    }

    async fn check(&self, files: &[PathBuf], overlays: &Overlays) -> Result<Answer, ServerError> {
        let mut overlays = overlays.clone();
        overlays.retain(|path, _| self.honours_overlay(path));
        if self.daemon().is_some() {
            let (first, began) = (self.first_answer.get(), Instant::now());
            let answer = self.ask_the_daemon(files, &overlays).await?;
            let is_slow = first.is_some_and(|it| began.elapsed() > it.time);
            let so_far = self.slow_answers.load(Ordering::Relaxed);
            self.slow_answers.store(if is_slow { so_far + 1 } else { 0 }, Ordering::Relaxed);
            return Ok(answer);
        }
        let mut answer = self.check_once(files, &overlays).await?;
        if let Some(daemon) = &self.daemon
            && !self.has_taken_over.swap(true, Ordering::Relaxed)
        {
            tracing::info!("mypy's daemon is slower than a new one, so `mypy` runs instead");
            daemon.stop();
            // What the daemon has overlooked would look new.
            answer.outdates_earlier_ones = true;
        }
        Ok(answer)
    }

    async fn ask_the_daemon(
        &self,
        files: &[PathBuf],
        overlays: &Overlays,
    ) -> Result<Answer, ServerError> {
        self.ignores.lock().notice_overlays(overlays);
        let mut answer = self.check_once(files, overlays).await?;
        if answer.files.values().flatten().any(|it| it.masks) {
            return Ok(answer);
        }
        self.first_answer.get_or_init(|| FirstAnswer::new(&answer, self.began.elapsed()));
        let doubted = self.rereads.lock().doubted(&answer, self.ignores.lock().changed());
        if !doubted.is_empty() {
            self.ignores.lock().remember(&answer);
            for path in &doubted {
                self.reread(path);
            }
            answer = self.check_once(files, overlays).await?;
        }
        answer = self.without_made_up_redefinitions(answer, files, overlays).await?;
        let in_doubt = self.ignores.lock().in_doubt(&answer);
        for path in in_doubt {
            self.rereads.lock().reread(&path);
            let again = self.check_once(files, overlays).await?;
            self.ignores.lock().record(&path, &again);
        }
        self.ignores.lock().complete(&mut answer);
        Ok(answer)
    }

    /// `None` if the plain command runs instead.
    fn daemon(&self) -> Option<&Daemon> {
        let is_slow = self.slow_answers.load(Ordering::Relaxed) >= MAX_SLOW_ANSWERS;
        self.daemon.as_ref().filter(|_| !is_slow || self.plain.is_none())
    }

    /// Makes the daemon read a file that has not changed. That can show a needless `type: ignore` in it.
    fn reread(&self, path: &Path) {
        self.rereads.lock().reread(path);
        self.ignores.lock().watch(path);
    }

    async fn without_made_up_redefinitions(
        &self,
        mut answer: Answer,
        files: &[PathBuf],
        overlays: &Overlays,
    ) -> Result<Answer, ServerError> {
        let mut believed = BTreeMap::new();
        loop {
            let doubtful = self.rereads.lock().with_doubtful_redefinitions(&answer);
            let Some(path) = doubtful.into_iter().find(|it| !believed.contains_key(it)) else {
                break;
            };
            self.ignores.lock().remember(&answer);
            self.reread(&path);
            answer = self.check_once(files, overlays).await?;
            self.rereads.lock().believe(&path, &answer);
            believed.insert(path.clone(), answer.files.remove(&path).unwrap_or_default());
        }
        answer.files.extend(believed);
        Ok(answer)
    }

    async fn check_once(
        &self,
        files: &[PathBuf],
        overlays: &Overlays,
    ) -> Result<Answer, ServerError> {
        let texts = self.rereads.lock().texts_for(overlays);
        let tree = self.copy.lock().show(&self.tool, &texts)?;
        self.models.get_or_init(|| {
            let has_the_plugin = self.tool.any_setting(|line| line.contains(django::PLUGIN));
            let models = has_the_plugin.then(|| {
                let copy = self.copy.lock();
                Models::among(copy.folder.files().filter(|it| self.tool.spec.claims(it)), overlays)
            })?;
            let are_drafts = overlays.keys().any(|path| models.differ_in(path));
            self.is_outdated.fetch_or(are_drafts, Ordering::Relaxed);
            Some(models)
        });
        let mut findings = loop {
            let Some(finished) = self.run(&tree).await? else { return Ok(Answer::default()) };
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
        self.drop_what_only_the_daemon_finds(&mut answer, overlays).await;
        // An error without a code is one at which mypy stops, as it does at bad syntax.
        let stops = |it: &Diagnostic| {
            it.is_error() && it.code.as_deref().is_none_or(|code| code == "syntax")
        };
        answer.files.values_mut().flatten().for_each(|it| it.masks = stops(it));
        let has_stopped = answer.files.values().flatten().any(|it| it.masks);
        for path in files.iter().filter(|path| !answer.files.contains_key(*path)) {
            let stopped = has_stopped.then(|| Gap::new("an error elsewhere stopped it"));
            let gap = duplicates.contains(path).then(|| Gap::lasting(DUPLICATE)).or(stopped);
            answer.gaps.extend(gap.map(|gap| (path.clone(), gap)));
        }
        Ok(answer)
    }

    /// `None` if there is nothing to check.
    async fn run(&self, tree: &Path) -> Result<Option<Finished>, ServerError> {
        let sources: Vec<_> =
            self.copy.lock().sources.iter().map(|it| self.tool.argument_for(it)).collect();
        if sources.is_empty() {
            return Ok(None);
        }
        let finished = match (self.daemon(), &self.plain) {
            (Some(daemon), _) => daemon.check(&self.tool, tree, sources).await?,
            (None, Some(plain)) => plain.check(&self.tool, tree, sources).await?,
            (None, None) => return Err(unhealthy("neither its daemon nor its command is there")),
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

    /// The daemon never infers a variable's type from another scope, as `mypy` did before version 2.
    async fn drop_what_only_the_daemon_finds(&self, answer: &mut Answer, overlays: &Overlays) {
        let is_in_doubt = |found: &Diagnostic| {
            found.code.as_deref() == Some("var-annotated")
                && !is_in_a_function(
                    &lines(&text_under(overlays, &found.path).unwrap_or_default()),
                    line_of(found),
                )
        };
        if self.daemon().is_none() || !answer.files.values().flatten().any(is_in_doubt) {
            return;
        }
        let Tool { program, root, arguments, .. } = &self.tool;
        let is_set_to = |value: &str| {
            self.tool.any_setting(|line| {
                line.contains("local_partial_types") && line.to_lowercase().contains(value)
            })
        };
        let version = program.output(&["--version".to_owned()], root).await.unwrap_or_default();
        let is_the_default =
            !version.contains(" 0.") && !version.contains(" 1.") && !is_set_to("false");
        if !is_the_default
            && !is_set_to("true")
            && !arguments.iter().any(|it| it == "--local-partial-types")
        {
            answer.files.values_mut().for_each(|found| found.retain(|it| !is_in_doubt(it)));
        }
    }
}

impl PrivateCopy {
    /// Returns where it is.
    fn show(&mut self, tool: &Tool, overlays: &Overlays) -> Result<PathBuf, ServerError> {
        if !self.folder.show_again(overlays, &self.changed).map_err(unhealthy)? {
            self.show_all(tool, overlays)?;
        }
        self.changed.clear();
        Ok(self.folder.path().to_owned())
    }

    fn show_all(&mut self, tool: &Tool, overlays: &Overlays) -> Result<(), ServerError> {
        self.folder.show(overlays, &[]).map_err(unhealthy)?;
        let coverage = Usage::of(&tool.spec, &tool.root, &tool.site.workspace).coverage;
        // As in mypy's own search of a folder, hidden files are skipped, and a stub replaces its module.
        let is_visible = |path: &Path| {
            path.strip_prefix(&tool.root)
                .is_ok_and(|it| it.iter().all(|part| !part.to_string_lossy().starts_with('.')))
        };
        let is_source =
            |path: &&PathBuf| tool.spec.claims(path) && is_visible(path) && coverage.has(path);
        let all: BTreeSet<_> = self.folder.files().filter(is_source).cloned().collect();
        let has_a_stub = |path: &PathBuf| {
            let stub = path.with_extension("pyi");
            stub != *path && all.contains(&stub)
        };
        self.duplicates.retain(|path| all.contains(path));
        self.sources =
            all.difference(&self.duplicates).filter(|path| !has_a_stub(path)).cloned().collect();
        Ok(())
    }

    /// Whether a project file differs from its copy only in other tools' parts.
    fn has_the_settings_of(&self, path: &Path, tool: &Tool) -> bool {
        let texts =
            disk::read_text(&self.folder.copy_of(path)).ok().zip(disk::read_text(path).ok());
        texts.is_some_and(|(copied, saved)| tool.spec.is_indifferent(path, &copied, &saved))
    }

    /// Where nothing says which files the project checks, two may have one module name.
    fn leave_out_duplicate(&mut self, tool: &Tool, finished: &Finished) -> bool {
        let mut lines = finished.stdout.lines().chain(finished.stderr.lines());
        let named = lines.find_map(|line| line.split_once(": error: Duplicate module named"));
        let duplicate = named.and_then(|(file, _)| self.sources.take(&tool.root.join(file)));
        duplicate.is_some_and(|path| self.duplicates.insert(path))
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
        for path in read {
            self.ignores.lock().notice(path.clone());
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

    /// The daemon reads its configuration only when it starts.
    fn honours_overlay(&self, path: &Path) -> bool {
        self.tool.spec.claims(path) && self.tool.honours_overlay(path)
    }

    fn has_new_packages(&self) -> bool {
        self.tool.packages() != self.packages
    }

    fn needs_restart(&self) -> bool {
        self.is_outdated.load(Ordering::Relaxed) || self.daemon().is_some_and(Daemon::has_ended)
    }

    fn time_to_confirm(&self, errors: &[Diagnostic]) -> Option<Duration> {
        let first =
            self.first_answer.get().filter(|_| !self.has_taken_over.load(Ordering::Relaxed))?;
        errors.iter().any(|it| first.leaves_in_doubt(it)).then_some(first.time)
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
        Box::pin(async {
            self.plain.iter().for_each(Plain::shut_down);
            if let Some(daemon) = &self.daemon {
                daemon.shut_down().await;
            }
        })
    }
}
