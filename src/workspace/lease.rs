//! One question at a time. A lease starts its checker if need be, brings it up to date and asks.
//!
//! Nothing is restored when a lease ends, since every question states its own overlays in full. So
//! a lease may be dropped at any point.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{MutexGuard, watch};

use super::Workspace;
use super::baselines::{Baselines, Sighting};
use super::health::Health;
use super::pool::{Running, Slot};
use super::tree::Tree;
use crate::checkers::{self, Answer, Checker, Gap, Gaps, Overlays};
use crate::disk;
use crate::files::content::Fingerprint;
use crate::files::timeline::Revision;
use crate::lsp::ServerError;
use crate::model::report::{Note, NoteKind};
use crate::store::{DiagnosticEvent, Update};

/// A build script may rewrite a source file on every run.
const MAX_OUTDATED_READINGS: u32 = 10;

/// What only the holder of a slot's lease may touch.
#[derive(Default)]
pub(super) struct Tenancy {
    /// How far the running checker has been told of changes.
    revision: Revision,
    health: Health,
    pub(super) baselines: Baselines,
}

pub(super) struct Lease<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) slot: &'a Slot,
    pub(super) tenancy: MutexGuard<'a, Tenancy>,
    outdated_readings: u32,
}

/// An answer about the saved files, and the state of them that it is about.
pub(super) struct Reading {
    /// What was asked about.
    files: Vec<PathBuf>,
    pub(super) answer: Answer,
    /// Whether an error in a sibling project stopped the checker.
    pub(super) is_blocked: bool,
    pub(super) checker: Arc<dyn Checker>,
    pub(super) revision: Revision,
    pub(super) fingerprint: Fingerprint,
}

/// While one exists, work in the background keeps off its slot.
pub(crate) struct Demand(watch::Sender<usize>);

impl Slot {
    pub(crate) fn demand(&self) -> Demand {
        self.demand.send_modify(|callers| *callers += 1);
        Demand(self.demand.clone())
    }

    /// Runs `work` when nobody else wants the checker, and starts it over whenever someone does.
    pub(crate) async fn when_idle<F: Future>(&self, work: impl Fn() -> F) -> F::Output {
        loop {
            let _ = self.demand.subscribe().wait_for(|&callers| callers == 0).await;
            tokio::select! {
                done = work() => return done,
                () = self.wanted() => {}
            }
        }
    }

    /// Returns once a caller holds or wants the lease.
    pub(crate) async fn wanted(&self) {
        let _ = self.demand.subscribe().wait_for(|&callers| callers > 0).await;
    }
}

impl Drop for Demand {
    fn drop(&mut self) {
        self.0.send_modify(|callers| *callers -= 1);
    }
}

impl<'a> Lease<'a> {
    pub(super) async fn take(workspace: &'a Workspace, slot: &'a Slot) -> Self {
        let tenancy = slot.tenancy.lock().await;
        workspace.restart_upkeep(slot);
        Self { workspace, slot, tenancy, outdated_readings: 0 }
    }

    /// Asks about the saved files. A checker that has died is started again, once. The error says
    /// why there is no answer.
    pub(super) async fn read(&mut self, files: &[PathBuf]) -> Result<Reading, Note> {
        self.read_under(files, &Overlays::new()).await
    }

    /// A reading under overlays must not be [confirmed](Self::confirm), which would store it.
    pub(super) async fn read_under(
        &mut self,
        files: &[PathBuf],
        overlays: &Overlays,
    ) -> Result<Reading, Note> {
        let mut may_restart = self.slot.is_warm();
        let (mut remaining, mut vanished) = (files.to_vec(), Gaps::new());
        loop {
            let files = &remaining;
            let (checker, revision, fingerprint) = self.catch_up(files).await?;
            let began = Instant::now();
            match self.watched(&*checker, checker.ask(files, overlays)).await {
                Ok(mut answer) => {
                    self.slot.record_answer(began.elapsed());
                    self.log_answer("the present", began);
                    answer.gaps.append(&mut vanished);
                    let is_blocked = self.leave_out_siblings(&mut answer);
                    let files = files.clone();
                    return Ok(Reading {
                        files,
                        answer,
                        is_blocked,
                        checker,
                        revision,
                        fingerprint,
                    });
                }
                Err(ServerError::NotOpen(path)) if files.contains(&path) && !path.exists() => {
                    remaining.retain(|file| *file != path);
                    vanished.insert(path, Gap::deliberate("it has been deleted"));
                }
                Err(ServerError::NotOpen(path)) => {
                    let why = disk::read_text(&path)
                        .err()
                        .map_or_else(String::new, |error| format!(": {error}"));
                    return Err(
                        self.incomplete(format!("cannot read {}{why}", self.workspace.name(&path)))
                    );
                }
                Err(ServerError::Down(_)) if std::mem::take(&mut may_restart) => {}
                Err(error) => return Err(self.incomplete(error.to_string())),
            }
        }
    }

    /// Every question goes through this, so that a hang or a crash is noticed.
    pub(super) async fn watched<T>(
        &mut self,
        checker: &dyn Checker,
        question: impl Future<Output = Result<T, ServerError>>,
    ) -> Result<T, ServerError> {
        let limit = Duration::from_millis(self.workspace.config().hang_limit_ms);
        self.tenancy.health.watch(self.slot, checker, limit, question).await
    }

    /// What a checker finds in a project that its own only uses is for that one's checker to tell.
    /// Returns whether that hides anything.
    pub(super) fn leave_out_siblings(&self, answer: &mut Answer) -> bool {
        let spec = &self.slot.spec;
        if !spec.whole_project {
            return false;
        }
        let own = self.workspace.owned_by(self.slot, answer.files.keys());
        let is_foreign = |path: &PathBuf| {
            spec.claims(path) && self.workspace.includes(path) && own.binary_search(path).is_err()
        };
        let foreign: Vec<_> = answer.files.extract_if(.., |path, _| is_foreign(path)).collect();
        foreign.iter().flat_map(|(_, found)| found).any(|found| found.masks)
    }

    /// Whether nothing that the checker reads has changed since `reading` began. If anything has,
    /// the reading is worthless.
    pub(super) async fn is_current(&mut self, reading: &Reading) -> Result<bool, Note> {
        let (spec, revision) = (Arc::clone(&self.slot.spec), reading.revision);
        let mut missed = reading.checker.open_files();
        missed.extend(reading.files.iter().cloned());
        let review = move |_: &_, tree: &mut Tree| {
            missed.retain(|path| tree.timeline.has_missed(path));
            (tree.timeline.has_changed_since(revision, |path| spec.reads(path)), missed)
        };
        let (has_changed, missed) = self.workspace.look(Vec::new(), review).await;
        if has_changed || !missed.is_empty() {
            self.workspace.look(missed, |_, _| ()).await;
            self.outdated_readings += 1;
            let is_hopeless = self.outdated_readings >= MAX_OUTDATED_READINGS;
            return if is_hopeless {
                Err(self.incomplete("the files keep changing while it runs".to_owned()))
            } else {
                Ok(false)
            };
        }
        Ok(true)
    }

    /// If a reading of the saved files [is current](Self::is_current), it enters the store.
    pub(super) async fn confirm(
        &mut self,
        reading: &Reading,
        files: &[PathBuf],
    ) -> Result<bool, Note> {
        if !self.is_current(reading).await? {
            return Ok(false);
        }
        let (store, Slot { spec, root, .. }) = (self.workspace.store(), self.slot);
        let mut paths: BTreeSet<_> =
            files.iter().chain(reading.answer.files.keys()).cloned().collect();
        if spec.whole_project {
            paths.extend(store.paths().into_iter().filter(|path| {
                self.tenancy.baselines.had_problems(path) && path.starts_with(root)
            }));
        }
        for path in paths.into_iter().filter(|path| self.workspace.includes(path)) {
            let found = reading.answer.files.get(&path).cloned().unwrap_or_default();
            let update = if reading.answer.gaps.contains_key(&path) {
                Update::Partial(found)
            } else {
                Update::Full(found)
            };
            store.ingest(DiagnosticEvent::new(&spec.name, path, update));
        }
        Ok(true)
    }

    /// Keeps a confirmed reading, as a baseline for later edits.
    pub(super) fn remember(&mut self, reading: &Reading, sightings: &HashMap<PathBuf, Sighting>) {
        let is_whole = self.slot.spec.whole_project;
        let mut complete = sightings.clone();
        complete.retain(|path, _| is_whole || !reading.answer.gaps.contains_key(path));
        self.tenancy.baselines.record_current(
            reading.revision,
            reading.fingerprint,
            &complete,
            is_whole,
        );
    }

    async fn catch_up(
        &mut self,
        files: &[PathBuf],
    ) -> Result<(Arc<dyn Checker>, Revision, Fingerprint), Note> {
        let told = self.tenancy.revision;
        let since = move |_: &_, tree: &mut Tree| {
            (
                tree.timeline.changes_since(told),
                tree.timeline.revision(),
                tree.timeline.fingerprint(),
            )
        };
        let (changes, revision, fingerprint) = self.workspace.look(Vec::new(), since).await;
        let running = self.slot.running().filter(|it| it.folder == disk::identity(&self.slot.root));
        let running = running.map(|running| running.checker);
        let is_current = running.as_ref().zip(changes).is_some_and(|(checker, changes)| {
            // Packages that come with a project file's change are part of what that change did.
            if checker.has_new_packages()
                && !changes.iter().any(|change| self.slot.spec.is_project_file(&change.path))
            {
                self.tenancy.baselines.distrust();
            }
            checker.notice(changes);
            !checker.is_spent()
        });
        let checker = match running.filter(|_| is_current) {
            Some(checker) => checker,
            None => self.start(files).await?,
        };
        self.tenancy.revision = revision;
        Ok((checker, revision, fingerprint))
    }

    async fn start(&mut self, files: &[PathBuf]) -> Result<Arc<dyn Checker>, Note> {
        let Slot { spec, root, candidates, .. } = self.slot;
        self.slot.stop().await;
        if !root.is_dir() {
            return Err(self.incomplete(format!("its folder {} is gone", root.display())));
        }
        if let Some(objection) = self.tenancy.health.objection() {
            return Err(self.incomplete(objection));
        }
        let unavailable =
            |message: String| Note::new(NoteKind::Unavailable, message).about(&spec.name);
        let Some(program) = candidates.first_working(spec, root).await else {
            let kind = files.first().filter(|file| spec.claims(file)).and_then(|it| it.extension());
            let kind = kind.map_or_else(|| "its".to_owned(), |it| format!(".{}", it.display()));
            let consequence = format!("{kind} files are not checked");
            let message = candidates.explain_absence(spec, self.workspace.site(), &consequence);
            tracing::warn!("{message}");
            return Err(unavailable(message));
        };
        tracing::info!(
            "starting {} ({}) in {}",
            spec.name,
            program.executable.display(),
            root.display()
        );
        let build = self.workspace.site().state.claim_build(root).map(Arc::new);
        let checker = checkers::start(spec, program.clone(), root, self.workspace.site())
            .map_err(|error| unavailable(format!("{}: {error}", spec.name)))?;
        *self.slot.running.lock() = Some(Running {
            checker: Arc::clone(&checker),
            folder: disk::identity(root),
            _build: build,
            last_answer: None,
            silence: Duration::ZERO,
        });
        Ok(checker)
    }

    pub(super) fn log_answer(&self, state: &str, began: Instant) {
        let (name, time) = (&self.slot.spec.name, began.elapsed().as_secs_f64() * 1000.0);
        tracing::debug!("{name} answered about {state} in {time:.1} ms");
    }

    pub(super) fn incomplete(&self, message: String) -> Note {
        Note::incomplete(&self.slot.spec.name, message)
    }
}
