//! One slot for each checker, root and toolchain.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::Workspace;
use super::lease::Tenancy;
use crate::checkers::Checker;
use crate::checkers::discovery::locate::Candidates;
use crate::checkers::discovery::site::Toolchain;
use crate::checkers::spec::Spec;
use crate::config::housekeeping::Claim;
use crate::model::digest;

const RUNS_REMEMBERED: usize = 3;
const ANSWERS_REMEMBERED: usize = 5;

#[derive(Default)]
pub(super) struct Pool {
    slots: Mutex<HashMap<(String, PathBuf, Toolchain), Arc<Slot>>>,
}

/// The place of one checker, which outlives its processes.
pub(crate) struct Slot {
    pub(crate) spec: Arc<Spec>,
    pub(crate) root: PathBuf,
    pub(crate) candidates: Candidates,
    /// Differs whenever the process would.
    identity: u64,
    /// Locking this is taking the lease.
    pub(super) tenancy: tokio::sync::Mutex<Tenancy>,
    /// How many callers hold or want the lease, not counting work in the background.
    pub(super) demand: watch::Sender<usize>,
    pub(super) running: Mutex<Option<Running>>,
    /// Stops it when idle. Each lease starts it anew.
    pub(super) upkeep: Mutex<Option<AbortOnDropHandle<()>>>,
    pub(super) this: Weak<Self>,
    /// How long the edited files took in the last warm runs.
    recent_runs: Mutex<Vec<Duration>>,
    /// How long its last answers took, of any kind, the latest first.
    pub(crate) recent_answers: Mutex<Vec<Duration>>,
}

#[derive(Clone)]
pub(super) struct Running {
    pub(super) checker: Arc<dyn Checker>,
    /// Of its root, which may be deleted and made again under it.
    pub(super) folder: Option<(u64, Option<SystemTime>)>,
    pub(super) _build: Option<Arc<Claim>>,
    /// `None` until its first answer, and while it is unhealthy.
    pub(super) last_answer: Option<Instant>,
    /// How long it has been waited for since its last result.
    pub(super) silence: Duration,
}

impl Workspace {
    /// The slot of `spec` at `root`, for this caller's toolchain. One that another configuration or
    /// executable has outdated is dropped, and its process ends with its last job.
    pub(crate) fn slot(&self, spec: &Arc<Spec>, root: &Path) -> Arc<Slot> {
        let site = self.site();
        let candidates = Candidates::find(spec, site, root);
        let identity = digest(&(spec.identity(), &candidates, site.is_restricted));
        let key = (spec.name.clone(), root.to_owned(), site.toolchain.clone());
        let mut slots = self.shared.pool.slots.lock();
        if let Some(slot) = slots.get(&key).filter(|slot| slot.identity == identity) {
            return Arc::clone(slot);
        }
        let slot = Arc::new_cyclic(|this| Slot {
            upkeep: Mutex::default(),
            this: Weak::clone(this),
            spec: Arc::clone(spec),
            root: root.to_owned(),
            candidates,
            identity,
            tenancy: tokio::sync::Mutex::default(),
            demand: watch::Sender::new(0),
            running: Mutex::default(),
            recent_runs: Mutex::default(),
            recent_answers: Mutex::default(),
        });
        slots.insert(key, Arc::clone(&slot));
        slot
    }

    #[cfg(feature = "cli")]
    pub(crate) fn slots(&self) -> Vec<Arc<Slot>> {
        self.shared.pool.all()
    }
}

impl Pool {
    pub(super) fn all(&self) -> Vec<Arc<Slot>> {
        self.slots.lock().values().cloned().collect()
    }

    pub(super) async fn shut_down(&self) {
        join_all(self.all().iter().map(|slot| slot.stop())).await;
    }
}

impl Slot {
    pub(super) fn running(&self) -> Option<Running> {
        self.running.lock().clone()
    }

    pub(crate) async fn stop(&self) {
        let running = self.running.lock().take();
        if let Some(running) = running {
            running.checker.shut_down().await;
        }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn checker(&self) -> Option<Arc<dyn Checker>> {
        self.running().map(|running| running.checker)
    }

    /// A checker that covers the whole project is asked once, even about no file at all.
    pub(crate) fn batches<'a>(
        &self,
        files: &'a [PathBuf],
        size: usize,
    ) -> impl Iterator<Item = &'a [PathBuf]> + use<'a> {
        let is_whole = self.spec.whole_project;
        is_whole.then_some(files).into_iter().chain(files.chunks(size).filter(move |_| !is_whole))
    }

    pub(crate) fn can_start(&self) -> bool {
        !self.candidates.programs.is_empty()
    }

    pub(crate) fn is_warm(&self) -> bool {
        self.running().is_some_and(|running| running.last_answer.is_some())
    }

    pub(crate) fn has_new_packages(&self) -> bool {
        self.running().is_some_and(|running| running.checker.has_new_packages())
    }

    /// Why there is no answer yet.
    pub(crate) fn activity(&self) -> String {
        self.running()
            .map_or_else(|| "still starting".to_owned(), |running| running.checker.activity())
    }

    pub(crate) fn record_run(&self, time: Duration) {
        let mut runs = self.recent_runs.lock();
        runs.insert(0, time);
        runs.truncate(RUNS_REMEMBERED);
    }

    pub(super) fn record_answer(&self, time: Duration) {
        let mut answers = self.recent_answers.lock();
        answers.insert(0, time);
        answers.truncate(ANSWERS_REMEMBERED);
    }

    /// Whether its recent runs, or a silence as long as they, show that waiting `limit` for it is
    /// in vain.
    pub(crate) fn is_slower_than(&self, limit: Duration) -> bool {
        let runs = self.recent_runs.lock();
        let is_silent = |running: Running| running.silence > 3 * limit.max(Duration::from_secs(1));
        (runs.len() == RUNS_REMEMBERED && runs.iter().all(|&run| run > limit))
            || self.running().is_some_and(is_silent)
    }
}
