//! Puts questions about an error to the checkers that are running, and tries fixes in memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::checkers::spec::Spec;
use crate::checkers::{Checker, Overlays};
use crate::delta::{Baselines, Comparison, FileDelta, Scope, Status, compare, likely_dependents};
use crate::files::Snapshot;
use crate::files::snapshot::overlays_of;
use crate::lsp::ServerError;
use crate::lsp::lookup::{Found, Lookup};
use crate::model::change_set::{Change, ChangeSet};
use crate::model::details::Suggestion;
use crate::model::diagnostic::{Diagnostic, SeverityFilter};
use crate::model::text::Text;
use crate::pool::{Context, Lease, Slot, assign};

/// A fix that concerns more other files is not tried.
const MAX_DEPENDENTS: usize = 32;

pub(super) struct Inquiry {
    pub(super) cx: Context,
    pub(super) drafts: Arc<Overlays>,
    /// Cancelled when the caller leaves, and to make it leave.
    pub(super) caller_left: CancellationToken,
    /// When the caller leaves at the latest.
    pub(super) deadline: Instant,
}

/// What one new text of a file did.
pub(super) enum Trial {
    AddedAnError,
    /// The file has none left, so there was no need to ask what it had before.
    RemovedAllOf(PathBuf),
    Removed(Vec<Diagnostic>),
}

impl Trial {
    pub(super) fn mends(&self, error: &Diagnostic) -> bool {
        match self {
            Self::AddedAnError => false,
            Self::RemovedAllOf(path) => *path == error.path,
            Self::Removed(errors) => errors.contains(error),
        }
    }
}

impl Inquiry {
    /// From any running server that has the file, since a command cannot say.
    pub(super) async fn look_up(&self, path: &Path, lookup: Lookup) -> Option<Found> {
        let knows = |spec: &Spec, file: &Path| spec.can_look_up() && spec.claims(file);
        let files = [path.to_owned()];
        let slot = assign(&self.cx, &files, knows).into_iter().find(|it| it.slot.is_warm())?.slot;
        let (mut lease, checker, overlays) =
            self.giving_way(&slot, self.lease(&slot, path)).await??;
        let ask = lease.with_hang_limit(&*checker, checker.look_up(&files, &lookup, &overlays));
        self.giving_way(&slot, ask).await?.ok()
    }

    pub(super) async fn suggestions(
        &self,
        slot: &Arc<Slot>,
        error: &Diagnostic,
    ) -> Option<Vec<Suggestion>> {
        let (mut lease, checker, overlays) =
            self.giving_way(slot, self.lease(slot, &error.path)).await??;
        // A refusal to suggest says nothing of the checker's health.
        let suggest = async {
            Ok::<_, ServerError>(checker.suggest(error, &overlays).await.unwrap_or_default())
        };
        self.giving_way(slot, lease.with_hang_limit(&*checker, suggest)).await?.ok()
    }

    async fn lease<'a>(
        &'a self,
        slot: &'a Arc<Slot>,
        path: &Path,
    ) -> Option<(Lease<'a>, Arc<dyn Checker>, Overlays)> {
        let mut lease = Lease::take(&self.cx, slot).await;
        let snapshot = lease.snapshot(&[path.to_owned()]).await.ok()?.with(&self.drafts);
        let overlays = lease.overlays(&snapshot);
        Some((lease, slot.checker()?, overlays))
    }

    /// Compares a file's two texts in the checker that found its error, and then in its other quick ones.
    /// `None` if one of them could not say.
    pub(super) async fn try_text(
        &self,
        finder: &Arc<Slot>,
        path: &PathBuf,
        before: &Text,
        after: &Text,
    ) -> Option<Trial> {
        let change =
            Change { before: Some(before.clone()).into(), after: Some(after.clone()).into() };
        let changes = ChangeSet::from([(path.clone(), change)]);
        let own = self.compare(finder, &changes).await?;
        if adds_an_error(&own) {
            return Some(Trial::AddedAnError);
        }
        let file = own.files.iter().find(|it| it.path == *path && it.gap.is_none())?;
        for other in assign(&self.cx, [path], Spec::claims).into_iter().map(|it| it.slot) {
            let is_quick = other.usual_answer_time() < self.cx.setup.config.lint_limit() / 2
                && !Scope::of_files(&other.spec, Vec::new()).covers_root;
            let is_another = other.spec.name != finder.spec.name && other.spec.previews.is_none();
            if is_another
                && is_quick
                && other.is_warm()
                && adds_an_error(&self.compare(&other, &changes).await?)
            {
                return Some(Trial::AddedAnError);
            }
        }
        Some(match file.baseline {
            None => Trial::RemovedAllOf(path.clone()),
            Some(_) => Trial::Removed(file.vanished().cloned().collect()),
        })
    }

    async fn compare(&self, slot: &Arc<Slot>, changes: &ChangeSet) -> Option<Comparison> {
        let mut scope = Scope::of_files(&slot.spec, changes.keys().cloned().collect());
        if !scope.covers_root {
            scope.likely = likely_dependents(&self.cx, slot, slot, changes).unwrap_or_default();
        }
        (scope.likely.len() <= MAX_DEPENDENTS).then_some(())?;
        let texts = overlays_of(changes);
        let drafts = Arc::clone(&self.drafts);
        let snapshots = move |disk: Snapshot| {
            let before = disk.with(&drafts);
            (before.clone(), before.with(&texts))
        };
        let (batch, errors) = (scope.into_one_batch(), SeverityFilter::Errors);
        let compared = compare(&self.cx, slot, batch, Baselines::WhereNeeded, errors, snapshots);
        let timed = async {
            let mut timer = TrialTimer::start(slot, self.deadline);
            // It still goes on, since only that can make the next one quicker.
            if slot.usual_trial_time() > self.deadline - Instant::now() {
                self.caller_left.cancel();
            }
            let comparison = compared.await;
            timer.has_ended = true;
            comparison
        };
        self.giving_way(slot, timed).await?.ok()
    }

    /// Work in the background gives way to `work` while the caller waits. After that, `work` gives way.
    async fn giving_way<T>(&self, slot: &Slot, work: impl Future<Output = T>) -> Option<T> {
        let demand = (!self.caller_left.is_cancelled()).then(|| slot.demand())?;
        let is_in_the_way = async {
            self.caller_left.cancelled().await;
            drop(demand);
            slot.callers.until_any().await;
        };
        tokio::select! {
            done = work => Some(done),
            () = is_in_the_way => None,
        }
    }
}

/// Records how long a trial took. One that is cut short counts only if it was late by then, and is taken
/// to have come halfway.
struct TrialTimer<'a> {
    slot: &'a Slot,
    began: Instant,
    deadline: Instant,
    has_ended: bool,
}

impl<'a> TrialTimer<'a> {
    fn start(slot: &'a Slot, deadline: Instant) -> Self {
        Self { slot, began: Instant::now(), deadline, has_ended: false }
    }
}

impl Drop for TrialTimer<'_> {
    fn drop(&mut self) {
        if self.has_ended {
            self.slot.record_trial_time(self.began.elapsed());
        } else if Instant::now() >= self.deadline {
            self.slot.record_trial_time(self.began.elapsed() * 2);
        }
    }
}

/// Also one that a stand-in is not certain of.
fn adds_an_error(comparison: &Comparison) -> bool {
    let mut all = comparison.files.iter().flat_map(FileDelta::classified);
    all.any(|(found, status, _)| found.is_error() && !matches!(status, Status::Unchanged(_)))
}
