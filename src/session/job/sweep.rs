//! What is left after the first look: the rest of the project, and the session's known problems.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::time::timeout;

use super::{BATCH, Job, add_missing, is_readable};
use crate::files::content::Changes;
use crate::model::report::{Cause, Note};
use crate::session::ledger::Scope;
use crate::session::records::{Backlog, Mended};
use crate::workspace::tree::Tree;

/// What the sweep has not reached by then waits for the next edit or the end of the turn.
const SWEEP_BUDGET: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pace {
    Urgent,
    /// One file to a lease, and only while nobody else wants the checker.
    Background,
}

impl Job {
    pub(super) async fn sweep_in_background(&self) {
        if let Ok(Err(note)) = timeout(SWEEP_BUDGET, self.sweep(Pace::Background)).await {
            // The backlog stands, and the end of the turn will try again and tell.
            tracing::info!("the sweep stopped: {note}");
        }
    }

    pub(super) async fn recheck(&self) -> Result<(), Note> {
        let step = self.records.lock().step;
        let scope = Scope {
            first: step + 1,
            last: step,
            cause: Cause::Unknown,
            is_first_look: false,
            counts_old: false,
        };
        let files = self.watched_files();
        self.files_left.store(files.len(), Relaxed);
        for batch in self.slot.batches(&files, BATCH).filter(|batch| !batch.is_empty()) {
            self.absorb(&self.compare(batch, &Arc::default()).await?, scope, batch);
        }
        Ok(())
    }

    pub(super) async fn finish(&self) -> Result<(), Note> {
        // The known errors first: they are what sends the agent back if time runs out.
        self.recheck().await?;
        self.sweep(Pace::Urgent).await?;
        let (slot, records) = (Arc::clone(&self.slot), Arc::clone(&self.records));
        let is_outdated = move |_: &_, tree: &mut Tree| {
            records.lock().account(&slot).unconfirmed(&slot.spec, &tree.timeline).next().is_some()
        };
        if self.workspace.look(Vec::new(), is_outdated).await {
            self.recheck().await?;
        }
        Ok(())
    }

    /// Checks the files that the backlog may have broken, the likeliest first.
    async fn sweep(&self, pace: Pace) -> Result<(), Note> {
        let Some(backlog) = self.records.lock().account(&self.slot).backlog.clone() else {
            return Ok(());
        };
        let (first, last) = (backlog.first_step, backlog.last_step);
        let cause = if backlog.is_doubtful { Cause::Unknown } else { Cause::EarlierEdit };
        let scope = Scope { first, last, cause, is_first_look: false, counts_old: false };
        let mut gaps = BTreeMap::new();
        for (batch, changes) in
            self.plan_sweep(backlog, if pace == Pace::Urgent { BATCH } else { 1 }).await
        {
            let readable: Vec<_> = batch.iter().filter(|path| is_readable(path)).cloned().collect();
            let compare = || self.workspace.compare(&self.slot, &readable, &changes);
            let comparison = match pace {
                Pace::Urgent => self.compare(&readable, &changes).await?,
                Pace::Background => self.slot.when_idle(compare).await?,
            };
            gaps.extend(comparison.gaps());
            self.absorb(&comparison, scope, &batch);
        }
        // In the background there is nobody to tell of gaps, so they are left for the end of the
        // turn.
        if pace == Pace::Urgent || gaps.is_empty() {
            self.close_backlog(first, last);
            self.note_gaps(&gaps);
        }
        Ok(())
    }

    /// Batches of files, each with the changes whose effect on it is not yet known.
    async fn plan_sweep(&self, backlog: Backlog, size: usize) -> Vec<(Vec<PathBuf>, Arc<Changes>)> {
        let changes = Arc::new(backlog.changes);
        let rings = self.workspace.outer_rings(&self.slot, &changes).await;
        let (mut edited, mut others) = (self.edited(&changes), [rings.likely, rings.rest].concat());
        if self.slot.spec.whole_project || backlog.unseen_edits > 0 {
            others.splice(..0, edited.drain(..));
        }
        if self.slot.spec.whole_project {
            add_missing(&mut others, self.watched_files());
        }
        for files in [&mut edited, &mut others] {
            files.retain(|path| !backlog.checked.contains(path));
        }
        let others =
            self.slot.batches(&others, size).map(|batch| (batch.to_vec(), Arc::clone(&changes)));
        let edited = edited.iter().map(|path| without_its_own(path, &changes));
        let mended = backlog.mended.iter().flat_map(|Mended { files, later_changes }| {
            files.iter().map(|path| without_its_own(path, later_changes))
        });
        let mended = mended.filter(|(_, later_changes)| !later_changes.is_empty());
        let plan: Vec<_> = mended.chain(edited).chain(others).collect();
        self.files_left.store(plan.iter().map(|(batch, _)| batch.len()).sum(), Relaxed);
        plan
    }
}

/// An edit's effect on its own file was seen at the time. To take it out again would blame it for
/// what others have since done to the names that it uses.
fn without_its_own(path: &Path, changes: &Changes) -> (Vec<PathBuf>, Arc<Changes>) {
    let mut rest = changes.clone();
    rest.remove(path);
    (vec![path.to_owned()], Arc::new(rest))
}
