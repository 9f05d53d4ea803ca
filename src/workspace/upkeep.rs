//! Stops the servers that are idle, and the least recently used while they take too much memory.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::pool::{Pool, Running, Slot};
use super::{Workspace, unblock};
use crate::lsp::process::memory_of_groups;

/// One piece of work takes several leases, with no such pause between them.
const PAUSE: Duration = Duration::from_secs(1);

impl Workspace {
    /// For whoever has just taken the lease. The task keeps neither the workspace nor the slot alive.
    pub(super) fn restart_upkeep(&self, slot: &Slot) {
        let (shared, this) = (Arc::downgrade(&self.shared), slot.this.clone());
        let (idle, budget_mb) = (self.config().idle_limit(), self.config().memory_budget_mb);
        let upkeep = async move {
            drop(this.upgrade()?.tenancy.lock().await);
            sleep(PAUSE).await;
            let running = shared.upgrade()?.pool.by_last_use();
            keep_to_budget(running, budget_mb).await;
            sleep(idle.saturating_sub(PAUSE)).await;
            this.upgrade()?.stop_unless_in_use("it is idle").await;
            Some(())
        };
        *slot.upkeep.lock() = Some(AbortOnDropHandle::new(tokio::spawn(async {
            upkeep.await;
        })));
    }
}

impl Pool {
    fn by_last_use(&self) -> Vec<(Running, Arc<Slot>)> {
        let mut running: Vec<_> =
            self.all().into_iter().filter_map(|slot| Some((slot.running()?, slot))).collect();
        running.retain(|(running, _)| running.checker.process_id().is_some());
        running.sort_by_key(|(running, _)| running.last_answer);
        running
    }
}

async fn keep_to_budget(mut running: Vec<(Running, Arc<Slot>)>, budget_mb: u64) {
    if running.len() < 2 {
        return;
    }
    let memory = unblock(memory_of_groups).await;
    let bytes = |running: &Running| {
        running.checker.process_id().and_then(|id| memory.get(&id)).map_or(0, |it| *it)
    };
    let mut total: u64 = running.iter().map(|(running, _)| bytes(running)).sum();
    // The latest is as good as in use.
    running.pop();
    for (running, slot) in running {
        let freed = bytes(&running);
        if total >> 20 > budget_mb && slot.stop_unless_in_use("of the memory budget").await {
            total -= freed.min(total);
        }
    }
}

impl Slot {
    async fn stop_unless_in_use(&self, because: &str) -> bool {
        let Ok(_lease) = self.tenancy.try_lock() else { return false };
        tracing::info!("stopping {} because {because}", self.spec.name);
        self.stop().await;
        true
    }
}
