//! Work whose failure is no gap in the answer: warming a checker up, and a supplement's preview.
//!
//! A supplement is quicker than the checker that it adds to, and sometimes wrong. So its word
//! counts only on the lines just written, only while that checker is late, and never enters the
//! ledger.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::time::{sleep, timeout};

use super::{IDLE_BEFORE_BACKGROUND, Job};
use crate::files::content::Changes;
use crate::model::line_diff::LineDiff;
use crate::model::matching::pair;
use crate::model::report::{Cause, Finding};
use crate::store::{DiagnosticEvent, Update};
use crate::workspace::compare::{Compared, Comparison, Tie};
use crate::workspace::pool::Slot;

impl Job {
    pub(super) async fn warm_up(&self, files: Vec<PathBuf>) {
        self.is_answered.send_replace(true);
        let files = self.workspace.without_baseline(&self.slot, files).await;
        if !files.is_empty() || !self.slot.is_warm() {
            self.compare_when_idle(&files, &Arc::default()).await;
        }
    }

    pub(super) async fn preview(&self, changes: &Arc<Changes>, cause: Cause, main: &Slot) {
        let edited = self.edited(changes);
        // It may be a while until they are asked about again.
        for path in &edited {
            self.workspace.store().ingest(DiagnosticEvent::new(
                &self.slot.spec.name,
                path,
                Update::Full(Vec::new()),
            ));
        }
        let limit = self.workspace.config().edit_limit();
        let main_is_done = || main.when_idle(async || ());
        let is_warm = self.slot.is_warm();
        let is_needed = is_warm
            && (main.is_slower_than(limit) || timeout(limit / 3, main_is_done()).await.is_err());
        if is_needed {
            tokio::select! {
                () = main_is_done() => {}
                comparison = self.compare_when_idle(&edited, changes) => {
                    let new = comparison.iter().flat_map(|comparison| &comparison.files).flat_map(|file| newly_written(file, cause));
                    self.records.lock().queue.previews.extend(new.filter(|_| !self.is_overdue()));
                }
            }
        }
        self.is_answered.send_replace(true);
        // Beside a quick `main`, keeping it current would only take the processor from the next run.
        if is_needed || !is_warm {
            main_is_done().await;
            sleep(IDLE_BEFORE_BACKGROUND).await;
            self.compare_when_idle(&edited, &Arc::default()).await;
        }
    }

    pub(super) async fn compare_when_idle(
        &self,
        files: &[PathBuf],
        changes: &Arc<Changes>,
    ) -> Option<Comparison> {
        let compared =
            self.slot.when_idle(|| self.workspace.compare(&self.slot, files, changes)).await;
        compared.inspect_err(|note| tracing::info!("{note}")).ok()
    }
}

fn newly_written(file: &Compared, cause: Cause) -> Vec<Finding> {
    let earlier = file.earlier.as_ref().map(|earlier| earlier.sighting.clone()).unwrap_or_default();
    let (old, now) = (Vec::from_iter(&earlier.diagnostics), Vec::from_iter(&file.now.diagnostics));
    let pairs = pair(&old, &now, &LineDiff::new(&earlier.text, &file.now.text));
    let new = now
        .into_iter()
        .zip(pairs)
        .zip(&file.ties)
        .filter(|((_, old), tie)| old.is_none() && **tie != Tie::None);
    new.map(|((found, _), _)| Finding { cause, diagnostic: found.clone() }).collect()
}
