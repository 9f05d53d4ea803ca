//! `cargo check`, run directly. Its exit status proves a result, which no language server's relay of
//! it does, and it needs nothing but the toolchain that builds the project.

mod affected;
mod bar;
mod build_scripts;
mod configurations;
mod ending;
mod implied_features;
mod links;
mod manifest_errors;
mod messages;
mod outcome;
mod private_build;
mod progress;
mod run;
mod seed;
mod selection;
mod selector;
mod targets;
mod test_profile;
mod units;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use self::affected::{affected, selection_for};
use self::messages::needs_nightly;
pub(in crate::checkers) use self::messages::stops_clippy;
use self::outcome::Outcome;
use self::private_build::{PrivateBuild, remove_shared_target};
use self::progress::Progress;
use self::run::Cargo;
use self::selection::Selection;
use super::process::unhealthy;
use crate::blocking::unblock_future;
use crate::checkers::configurations::{Elsewhere, Passage};
use crate::checkers::discovery::cargo::{LOCK_FILE, target_dir};
use crate::checkers::discovery::program::Program;
use crate::checkers::discovery::roots::is_aside;
use crate::checkers::discovery::site::Site;
use crate::checkers::spec::Spec;
use crate::checkers::{Affected, Answer, Checker, Milestone, Overlays};
use crate::disk::{ChangeKind, DiskChange};
use crate::lsp::ServerError;
use crate::lsp::process::ticks_at_rest;
use crate::model::change_set::ChangeSet;
use crate::model::count;
use crate::model::diagnostic::Diagnostic;

/// The compiler prints the errors of one pass within this time, and may go on with others for seconds.
const ERROR_BURST: Duration = Duration::from_millis(150);

/// A run that wants the processor may be silent for so many hang limits.
const BUSY_LIMITS: u32 = 5;

pub(crate) struct CargoCheck {
    cargo: Arc<Cargo>,
    /// A run on the saved files goes on when its caller stops waiting, since it may be building
    /// dependencies. It answers the next question if nothing has changed.
    saved_run: Mutex<Option<SavedRun>>,
    has_built_dependencies: AtomicBool,
    copy_is_proven: AtomicBool,
    /// Whether the saved files may have dependencies that the private build has not compiled.
    has_new_dependencies: AtomicBool,
    configurations: configurations::Known,
}

struct SavedRun {
    outcome: Shared<BoxFuture<'static, Result<Arc<Outcome>, ServerError>>>,
    /// `None` if it checks all.
    selection: Option<Selection>,
    is_outdated: bool,
}

impl CargoCheck {
    pub(crate) fn new(
        spec: &Arc<Spec>,
        mut program: Program,
        root: &Path,
        site: &Site,
        arguments: Vec<String>,
    ) -> Self {
        // The dependencies of a fuzz target can take minutes, and must not slow the project's own check.
        program.has_low_priority |= is_aside(root, &site.workspace);
        // In one target folder, a linter or another configuration would keep the compiler waiting for its lock.
        let is_secondary = spec.is_secondary();
        let own = is_secondary.then(|| site.state.checker_build(root, Some(&spec.name)));
        let compilers_target = target_dir(&site.state, root);
        remove_shared_target(&site.state, root, &compilers_target);
        let private = |build_folder| PrivateBuild::new(&site.state, build_folder, &site.workspace);
        let compilers_folder = site.state.build(root);
        let cargo = Cargo {
            spec: Arc::clone(spec),
            program,
            root: root.to_owned(),
            top: site.workspace.clone(),
            target: own.as_ref().map_or(compilers_target.clone(), |it| it.join("target")),
            private: private(own.as_ref().unwrap_or(&compilers_folder)),
            compilers_target,
            compilers_private_target: private(&compilers_folder).target(),
            has_a_new_lock_file: true.into(),
            is_secondary,
            must_not_write: false.into(),
            last_output: Mutex::new((Instant::now(), None)),
            arguments: if is_secondary && !spec.has_chosen_command() {
                arguments
            } else {
                Vec::new()
            },
            progress: tokio::sync::watch::Sender::default(),
            targets: Mutex::default(),
            implied_features: Mutex::default(),
        };
        Self {
            cargo: Arc::new(cargo),
            saved_run: Mutex::default(),
            has_built_dependencies: false.into(),
            copy_is_proven: false.into(),
            has_new_dependencies: false.into(),
            configurations: configurations::Known::default(),
        }
    }

    async fn answer(
        &self,
        files: &[PathBuf],
        overlays: &Overlays,
        selection: Option<&Selection>,
    ) -> Result<Answer, ServerError> {
        let outcome = if overlays.is_empty() {
            self.check_saved(files.first(), selection).await?
        } else {
            self.check_unsaved(overlays, selection).await?
        };
        let mut answer = outcome.answer.clone();
        if self.cargo.spec.is_a_linter {
            if outcome.errors().any(stops_clippy) {
                return Ok(Answer { is_blocked: true, ..Answer::default() });
            }
            let only_needs_nightly =
                outcome.errors().next().is_some() && outcome.errors().all(needs_nightly);
            // The project need not lint every crate and target.
            if outcome.succeeded || only_needs_nightly || outcome.obstacle.is_some() {
                return Ok(answer);
            }
        }
        // Another configuration is for one package.
        if !self.cargo.spec.build.is_active() {
            return Ok(answer);
        }
        let is_left_out = |path: &&PathBuf| {
            !outcome.covered.contains(*path) && !outcome.answer.files.contains_key(*path)
        };
        let mut left_out: Vec<_> = files.iter().filter(is_left_out).collect();
        // Some file must carry the gap, or an answer about none would count as complete.
        if left_out.is_empty() {
            left_out.extend(outcome.rejected.as_ref().map(|it| &it.path));
        }
        // An edited file comes first. Its gap is said each time, as silence would mean that it is clean.
        left_out.retain(|path| files.first() == Some(path) || !answer.gaps.contains_key(*path));
        let gap = outcome.gap(&self.cargo.top);
        answer.gaps.extend(left_out.into_iter().map(|path| (path.clone(), gap.clone())));
        Ok(answer)
    }

    async fn check_saved(
        &self,
        subject: Option<&PathBuf>,
        selection: Option<&Selection>,
    ) -> Result<Arc<Outcome>, ServerError> {
        loop {
            let (outcome, is_outdated) = {
                let mut run = self.saved_run.lock();
                let run =
                    run.get_or_insert_with(|| self.start(subject.cloned(), selection.cloned()));
                run.is_outdated |= run.selection.as_ref() != selection;
                (run.outcome.clone(), run.is_outdated)
            };
            let mut progress = self.cargo.progress.subscribe();
            let outcome = tokio::select! {
                outcome = outcome => Some(outcome),
                // It was left to run only for the dependencies.
                true = progress.wait_for(Progress::has_news).map(|it| it.is_ok()), if is_outdated => None,
            };
            *self.saved_run.lock() = None;
            let has_built = outcome.as_ref().is_none_or(Result::is_ok);
            self.has_built_dependencies.store(has_built, Ordering::Relaxed);
            if let Some(outcome) = outcome.filter(|_| !is_outdated) {
                return outcome;
            }
        }
    }

    fn start(&self, subject: Option<PathBuf>, selection: Option<Selection>) -> SavedRun {
        let (cargo, selected) = (Arc::clone(&self.cargo), selection.clone());
        let run =
            unblock_future(async move { cargo.check_saved(subject, selected.as_ref()).await });
        let task = AbortOnDropHandle::new(tokio::spawn(run));
        let outcome = task.map(|joined| joined.map_err(unhealthy)?.map(Arc::new));
        SavedRun { outcome: outcome.boxed().shared(), selection, is_outdated: false }
    }

    async fn check_unsaved(
        &self,
        overlays: &Overlays,
        selection: Option<&Selection>,
    ) -> Result<Arc<Outcome>, ServerError> {
        let cargo = &self.cargo;
        if !cargo.private.target().exists() && !self.has_built_dependencies.load(Ordering::Relaxed)
        {
            // Only for the dependencies that it builds. The unsaved texts may mend a failure.
            let _ = self.check_saved(None, selection).await;
        }
        let starts_over = self.has_built_dependencies.load(Ordering::Relaxed)
            && self.has_new_dependencies.swap(false, Ordering::Relaxed);
        let outcome = cargo.check_unsaved(overlays, selection, starts_over).await?;
        // A macro that misses something which the copy lacks gives an error without a code.
        if outcome.errors().any(|it| it.code.is_none())
            && !self.copy_is_proven.load(Ordering::Relaxed)
        {
            let unchanged = cargo.check_unsaved(&Overlays::new(), selection, false).await?;
            self.prove_copy(&unchanged, selection).await?;
        }
        Ok(Arc::new(outcome))
    }

    /// Fails if the copy, with no text replaced, has an error that the saved files do not.
    async fn prove_copy(
        &self,
        unchanged: &Outcome,
        selection: Option<&Selection>,
    ) -> Result<(), ServerError> {
        if unchanged.errors().next().is_some() {
            let saved = self.check_saved(None, selection).await?;
            let is_real = |found: &Diagnostic| saved.errors().any(|it| it.message == found.message);
            if let Some(Diagnostic { message, .. }) = unchanged.errors().find(|it| !is_real(it)) {
                return Err(unhealthy(format!(
                    "unsaved texts cannot be checked, since the project does not build in a copy: {message}"
                )));
            }
        }
        self.copy_is_proven.store(selection.is_none(), Ordering::Relaxed);
        Ok(())
    }
}

impl Checker for CargoCheck {
    fn notice(&self, changes: Vec<DiskChange>) {
        if changes.is_empty() {
            return;
        }
        // The run itself may have written the lock file.
        let may_be_its_own = changes.iter().all(|change| change.path.ends_with(LOCK_FILE));
        let lock_file = self.cargo.root.join(LOCK_FILE);
        for change in changes.iter().filter(|it| it.path == lock_file) {
            self.cargo.has_a_new_lock_file.store(true, Ordering::Relaxed);
            self.has_new_dependencies
                .fetch_or(change.kind == ChangeKind::Modified, Ordering::Relaxed);
        }
        let mut run = self.saved_run.lock();
        let has_news = run.is_some() && self.cargo.progress.borrow().has_news();
        let has_built = self.has_built_dependencies.fetch_or(has_news, Ordering::Relaxed)
            && !self.cargo.progress.borrow().has_begun_a_dependency;
        if (has_built || has_news) && !may_be_its_own {
            *run = None;
        } else if let Some(run) = &mut *run {
            run.is_outdated = true;
        }
        let affects_all = changes.iter().any(|change| self.cargo.spec.affects_all(&change.path));
        if affects_all || changes.iter().any(|change| change.kind != ChangeKind::Modified) {
            *self.cargo.targets.lock() = None;
        }
        if affects_all || changes.iter().any(|it| it.path.ends_with("build.rs")) {
            self.configurations.forget();
        }
        if affects_all {
            self.cargo.implied_features.lock().clear();
            self.has_built_dependencies.store(false, Ordering::Relaxed);
            self.copy_is_proven.store(false, Ordering::Relaxed);
        }
    }

    fn ask<'a>(
        &'a self,
        files: &'a [PathBuf],
        overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Answer, ServerError>> {
        Box::pin(self.answer(files, overlays, None))
    }

    fn affected_by<'a>(&'a self, changes: &'a ChangeSet) -> BoxFuture<'a, Option<Affected>> {
        Box::pin(async move {
            affected(&*self.cargo.selectable_targets().await?, &self.cargo.root, changes)
        })
    }

    fn ask_narrowly<'a>(
        &'a self,
        files: &'a [PathBuf],
        overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Answer, ServerError>> {
        Box::pin(async move {
            // The targets are known only for the saved files.
            let keeps_the_targets = overlays.iter().all(|(path, text)| {
                text.is_some() && path.exists() && self.cargo.spec.claims(path)
            });
            let targets = self.cargo.selectable_targets().await.filter(|_| keeps_the_targets);
            let selection = targets.and_then(|it| selection_for(&it, &self.cargo.root, files));
            self.answer(files, overlays, selection.as_ref()).await
        })
    }

    fn other_configurations<'a>(
        &'a self,
        passages: &'a [Passage],
    ) -> BoxFuture<'a, Vec<Elsewhere>> {
        let passages = if self.cargo.is_secondary { &[] } else { passages };
        Box::pin(self.configurations.place(&self.cargo, passages))
    }

    /// One crate may take any time, so only a run that also rests counts as hung by then.
    fn give_up(&self, limit: Duration) -> Option<BoxFuture<'_, ServerError>> {
        Some(Box::pin(async move {
            let silence = loop {
                let (at, process) = *self.cargo.last_output.lock();
                let is_at_rest = process.and_then(ticks_at_rest).is_some();
                if at.elapsed() > limit * if is_at_rest { 1 } else { BUSY_LIMITS } {
                    break at.elapsed();
                }
                tokio::time::sleep(limit.min(Duration::from_secs(1))).await;
            };
            *self.saved_run.lock() = None;
            ServerError::Down(format!(
                "cargo printed nothing for {} s; a build script or a macro may hang",
                silence.as_secs()
            ))
        }))
    }

    fn interim(&self, since: Instant, milestone: Milestone) -> Option<BoxFuture<'_, Answer>> {
        Some(Box::pin(async move {
            let (cargo, mut progress) = (&self.cargo, self.cargo.progress.subscribe());
            let had_failed = progress.borrow().has_failed && milestone == Milestone::FirstError;
            let news = progress.wait_for(|it| it.began >= Some(since) && it.has_reached(milestone));
            if news.map(|it| it.is_ok_and(|it| it.has_failed)).await && !had_failed {
                tokio::time::sleep(ERROR_BURST).await;
            }
            let (mut findings, tree) = {
                let progress = progress.borrow();
                (progress.findings.clone(), progress.tree.clone())
            };
            cargo.take_implied_features(&mut findings, &tree).await;
            let messages = cargo.messages(&findings, &tree).await;
            Answer { files: messages.files, ..Answer::default() }
        }))
    }

    fn has_loaded(&self) -> bool {
        self.has_built_dependencies.load(Ordering::Relaxed)
            || self.cargo.progress.borrow().has_reached_the_subject()
    }

    fn is_loading(&self) -> bool {
        self.saved_run.lock().is_some()
            && !self.cargo.progress.borrow().has_news()
            && !self.has_loaded()
    }

    fn abandon(&self) {
        if self.cargo.progress.borrow().has_news() {
            *self.saved_run.lock() = None;
        }
    }

    fn least_time_left(&self) -> Option<Duration> {
        if self.is_loading() {
            return self.cargo.progress.borrow().least_time_for_dependencies();
        }
        let is_current = self.saved_run.lock().as_ref().is_some_and(|run| !run.is_outdated);
        self.cargo.progress.borrow().least_time_left(Instant::now()).filter(|_| is_current)
    }

    fn leave_the_project_alone(&self) {
        self.cargo.must_not_write.store(true, Ordering::Relaxed);
    }

    fn honours_overlay(&self, path: &Path) -> bool {
        path.starts_with(&self.cargo.top)
    }

    /// Cargo sees them for itself.
    fn has_new_packages(&self) -> bool {
        false
    }

    fn activity(&self) -> String {
        let command = if self.cargo.spec.is_a_linter { "clippy" } else { "check" };
        let left = self.cargo.progress.borrow().crates_left().filter(|it| *it > 0);
        let left = left.map(|it| format!(", with {} to go", count(it, "crate")));
        format!("cargo {command} is still running{}", left.unwrap_or_default())
    }

    fn shut_down(&self) -> BoxFuture<'_, ()> {
        *self.saved_run.lock() = None;
        // Lets the aborted task drop its process.
        Box::pin(tokio::task::yield_now())
    }
}
