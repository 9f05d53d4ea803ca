//! One slot for each checker, root, executable and toolchain.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::Workspace;
use super::lease::Tenancy;
use crate::checkers::catalog::Spec;
use crate::checkers::locate::Candidates;
use crate::checkers::{Checker, roots};
use crate::disk;
use crate::lsp::process::memory_by_group;

const RUNS_REMEMBERED: usize = 3;

/// A checker, and files for it.
pub(crate) type Assignment = (Arc<Slot>, Vec<PathBuf>);

#[derive(Default)]
pub(super) struct Pool {
    slots: Mutex<HashMap<(u64, PathBuf, Candidates), Arc<Slot>>>,
}

/// The place of one checker, which outlives its processes.
pub(crate) struct Slot {
    pub(crate) spec: Arc<Spec>,
    pub(crate) root: PathBuf,
    pub(super) candidates: Candidates,
    /// Locking this is taking the lease.
    pub(super) tenancy: tokio::sync::Mutex<Tenancy>,
    /// How many callers hold or want the lease, not counting work in the background.
    pub(super) demand: watch::Sender<usize>,
    pub(super) running: Mutex<Option<Running>>,
    /// How long the edited files took in the last warm runs.
    recent_runs: Mutex<Vec<Duration>>,
}

#[derive(Clone)]
pub(super) struct Running {
    pub(super) checker: Arc<dyn Checker>,
    /// `None` until its first answer, and while it is unhealthy.
    pub(super) last_answer: Option<Instant>,
}

impl Workspace {
    /// The slot of `spec` at `root`, for this caller's toolchain.
    pub(crate) fn slot(&self, spec: &Arc<Spec>, root: &Path) -> Arc<Slot> {
        let project = Some(self.root()).filter(|root| !disk::is_too_broad(root));
        let candidates =
            Candidates::find(spec, &self.caller.toolchain, &self.shared.state, root, project);
        let key = (spec.identity(), root.to_owned(), candidates.clone());
        let mut slots = self.shared.pool.slots.lock();
        let slot = slots.entry(key).or_insert_with(|| {
            Arc::new(Slot {
                spec: Arc::clone(spec),
                root: root.to_owned(),
                candidates,
                tenancy: tokio::sync::Mutex::default(),
                demand: watch::Sender::new(0),
                running: Mutex::default(),
                recent_runs: Mutex::default(),
            })
        });
        Arc::clone(slot)
    }

    /// Deals files out to the slots whose checker `wants` them, in the catalog's order.
    pub(crate) fn assign<'a>(
        &self,
        files: impl Iterator<Item = &'a PathBuf>,
        wants: impl Fn(&Spec, &Path) -> bool,
    ) -> Vec<Assignment> {
        let files: Vec<_> = files.filter(|file| self.includes(file)).collect();
        let mut assigned = Vec::new();
        for spec in self.catalog().specs() {
            let mut roots = roots::Finder::new(spec, self.root());
            let mut by_root: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for &file in files.iter().filter(|file| wants(spec, file)) {
                by_root.entry(roots.of(file).to_owned()).or_default().push(file.clone());
            }
            assigned
                .extend(by_root.into_iter().map(|(root, files)| (self.slot(spec, &root), files)));
        }
        assigned
    }

    /// Takes out the checkers that only add to another one here, each with that other.
    pub(crate) fn take_supplements(assigned: &mut Vec<Assignment>) -> Vec<(Arc<Slot>, Arc<Slot>)> {
        let can_lead = |(slot, _): &&Assignment| {
            slot.spec.whole_project && !slot.candidates.programs.is_empty()
        };
        let mains: Vec<_> = assigned.iter().filter(can_lead).cloned().collect();
        let mut taken = Vec::new();
        assigned.retain(|(slot, files)| {
            let main = mains.iter().find(|(_, covered)| {
                slot.spec.supplement && files.iter().any(|file| covered.contains(file))
            });
            taken.extend(main.map(|(main, _)| (Arc::clone(slot), Arc::clone(main))));
            main.is_none()
        });
        taken
    }

    #[cfg(feature = "cli")]
    pub(crate) fn slots(&self) -> Vec<Arc<Slot>> {
        self.shared.pool.all()
    }

    /// Stops the least recently used servers while they take more memory than the budget allows.
    pub(crate) async fn keep_to_memory_budget(&self) {
        let running = |slot: Arc<Slot>| Some((slot.running()?, slot));
        let mut running: Vec<_> = self.shared.pool.all().into_iter().filter_map(running).collect();
        if running.len() < 2 {
            return;
        }
        running.sort_by_key(|(running, _)| running.last_answer);
        let memory = super::unblock(memory_by_group).await;
        let bytes = |running: &Running| {
            running.checker.process_id().and_then(|id| memory.get(&id)).copied().unwrap_or(0)
        };
        let mut total: u64 = running.iter().map(|(running, _)| bytes(running)).sum();
        // The latest is as good as in use.
        running.pop();
        for (running, slot) in running {
            if total >> 20 > self.config().memory_budget_mb
                && let Ok(_lease) = slot.tenancy.try_lock()
            {
                tracing::info!("stopping {} to stay within the memory budget", slot.spec.name);
                total -= bytes(&running).min(total);
                slot.stop().await;
            }
        }
    }
}

impl Pool {
    fn all(&self) -> Vec<Arc<Slot>> {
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

    pub(super) async fn stop(&self) {
        let running = self.running.lock().take();
        if let Some(running) = running {
            running.checker.shut_down().await;
        }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn checker(&self) -> Option<Arc<dyn Checker>> {
        self.running().map(|running| running.checker)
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

    /// Whether its recent runs show that waiting `limit` for it is in vain.
    pub(crate) fn is_slower_than(&self, limit: Duration) -> bool {
        let runs = self.recent_runs.lock();
        runs.len() == RUNS_REMEMBERED && runs.iter().all(|&run| run > limit)
    }
}
