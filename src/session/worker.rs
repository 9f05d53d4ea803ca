//! Performs the actions of one job.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::backlog::{Backlog, Unchecked, Urgency};
use super::checker::Role;
use super::event::{Action, ActionResult};
use crate::blocking::{unblock, unblock_future};
use crate::checkers::Milestone;
use crate::checkers::discovery::likely::FEW;
use crate::checkers::discovery::roots::is_aside;
use crate::delta::{Baselines, Comparison, Reach, Scope, compare, interim, likely_dependents};
use crate::files::Snapshot;
use crate::model::annotations::has_an_unannotated_function;
use crate::model::change_set::{Change, ChangeSet};
use crate::model::report::Note;
use crate::pool::{Batch, Context, Demand, Lease, Priority, Slot};

pub(super) const BACKGROUND_DELAY: Duration = Duration::from_secs(1);

#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub(super) struct Worker {
    pub(super) cx: Context,
    pub(super) slot: Arc<Slot>,
    /// The checker that this one previews, or lets go first.
    pub(super) main: Option<Arc<Slot>>,
    pub(super) role: Role,
    /// Whether it is that of an example which only uses the edited project. It gives way to all others.
    pub(super) comes_last: bool,
    /// Whether it is a preview that has something to add even if `main` is in time: the edit's files have
    /// functions that `main` may skip.
    pub(super) fills_in: bool,
    /// Whether the checker was slow enough, when the job began, for a preview to be worth telling at once.
    pub(super) lags: bool,
    /// Whether waiting for the checker was then in vain.
    pub(super) is_slow: bool,
    /// How many answers the checker had given by then.
    pub(super) earlier_answers: usize,
    demand: Mutex<Option<Demand>>,
    began: std::time::Instant,
    /// Cancelled once no caller waits.
    pub(super) released: CancellationToken,
    /// Cancelled by then too, or sooner once an interim answer about the edited file has been taken in.
    pub(super) has_examined: CancellationToken,
}

impl Worker {
    /// If `is_required`, work in the background gives way to it.
    pub(super) fn new(
        cx: &Context,
        slot: Arc<Slot>,
        (role, main): (Role, Option<Arc<Slot>>),
        (is_required, first): (bool, &Action),
        began: std::time::Instant,
    ) -> Self {
        let is_a_preview = matches!(role, Role::Preview(_));
        let timed = main.as_ref().filter(|_| is_a_preview).unwrap_or(&slot);
        slot.set_is_a_preview(!Arc::ptr_eq(timed, &slot));
        let config = &cx.setup.config;
        // Interim errors may be only the first of several, so they are no substitute for a quick answer.
        let lags = if timed.spec.has_an_interim_answer() {
            timed.silence().max(timed.usual_answer_time()) > config.edit_limit() / 2
        } else {
            timed.last_edit_time().unwrap_or_default().max(timed.silence()) > config.preview_limit()
        };
        let comes_last = matches!(role, Role::User(_)) && is_aside(&slot.root, cx.setup.root());
        let may_be_skipped =
            |it: &Change| it.after.text().is_some_and(|it| has_an_unannotated_function(it));
        let fills_in = timed.spec.skips_unannotated
            && matches!(first, Action::Preview { changes, .. } if changes.values().any(may_be_skipped));
        let released = CancellationToken::new();
        Self {
            cx: cx.clone(),
            role,
            comes_last,
            fills_in,
            lags,
            is_slow: timed.is_slower_than(cx.setup.config.edit_limit()),
            earlier_answers: slot.answers(),
            demand: (is_required && !comes_last).then(|| slot.demand()).into(),
            began,
            has_examined: released.child_token(),
            released,
            slot,
            main,
        }
    }

    pub(super) async fn perform(&self, action: Action) -> ActionResult {
        let (cx, slot) = (self.cx.clone(), Arc::clone(&self.slot));
        match action {
            Action::Compare { batch, changes, baselines, is_timed } => {
                let is_needed = !self.is_unconcerned_by(&changes).await;
                if let Some(main) = self.main.as_ref().filter(|_| is_needed) {
                    main.until_answered().await;
                }
                let mut timer =
                    EditTimer::start(self, is_timed && !slot.spec.has_an_interim_answer());
                let compare = || self.compare(&batch, &changes, baselines);
                let compared = if is_needed && (self.comes_last || batch.priority == Priority::Low)
                {
                    cx.shared.slots.when_at_rest(compare).await
                } else {
                    self.run_or_give_way(compare).await
                };
                timer.has_answer = compared.is_ok();
                let compared = compared.inspect_err(|note| tracing::info!("{note}"));
                compared.map_or_else(ActionResult::Failed, ActionResult::Compared)
            }
            Action::FindLikelyDependents(changes) => {
                let owner = self.main.clone().filter(|_| self.is_a_preview());
                let find = move || {
                    likely_dependents(&cx, &slot, owner.as_ref().unwrap_or(&slot), &changes)
                };
                ActionResult::LikelyDependents(unblock(find).await)
            }
            Action::FindUnchecked(backlog) => {
                let is_a_user = matches!(self.role, Role::User(_));
                ActionResult::Unchecked(
                    unblock_future(unchecked(cx, slot, backlog, is_a_user)).await,
                )
            }
            Action::StopUnlessWarm if slot.is_warm() => ActionResult::Done,
            Action::StopUnlessWarm => ActionResult::Stopped,
            Action::StopIfInDoubt(errors, time) => {
                let has_stopped = slot.stop_if_in_doubt(&errors, time).await;
                if has_stopped { ActionResult::MustAskAgain } else { ActionResult::Done }
            }
            Action::Pause => {
                sleep(BACKGROUND_DELAY).await;
                ActionResult::Done
            }
            Action::Interim { changes, milestone } => {
                let is_first = milestone == Milestone::EditedFile;
                if !is_first {
                    self.has_examined.cancel();
                }
                let mut timer = EditTimer::start(self, is_first);
                let found = interim(&cx, &slot, &changes, (self.began, milestone)).await;
                timer.has_answer = found.is_some();
                found.map_or(ActionResult::Stopped, ActionResult::Compared)
            }
            Action::Preview { batch, changes } => self.preview(&batch, &changes).await,
            Action::WarmUp(batch) => {
                if let Some(main) = &self.main {
                    main.callers.until_none().await;
                    sleep(BACKGROUND_DELAY).await;
                }
                let warm_up =
                    || unblock_future(warm_up(cx.clone(), Arc::clone(&slot), batch.clone()));
                slot.callers
                    .when_none(warm_up)
                    .await
                    .map_or_else(ActionResult::Failed, |()| ActionResult::Done)
            }
        }
    }

    /// Whether it is a mere user that the changes cannot break, and so has its answer at once.
    async fn is_unconcerned_by(&self, changes: &Arc<ChangeSet>) -> bool {
        let checker = self.slot.checker().filter(|_| matches!(self.role, Role::User(_)));
        let (Some(checker), changes) = (checker, Arc::clone(changes)) else { return false };
        let affected = unblock_future(async move { checker.affected_by(&changes).await }).await;
        affected.is_some_and(|it| it.are_all && it.files.is_empty())
    }

    /// Runs `work` at once while a caller waits for it. After that it steps aside for those who do
    /// wait, so that one stuck request holds up nobody.
    async fn run_or_give_way<F: Future>(&self, work: impl Fn() -> F) -> F::Output {
        let is_in_the_way = async {
            self.released.cancelled().await;
            self.slot.callers.until_any().await;
        };
        tokio::select! {
            biased;
            () = is_in_the_way => self.slot.callers.when_none(&work).await,
            done = work() => done,
        }
    }

    /// Taking out only these changes, and leaving everyone else's in, is what keeps a session from
    /// being blamed for another's edit.
    async fn compare(
        &self,
        batch: &Batch,
        changes: &Arc<ChangeSet>,
        baselines: Baselines,
    ) -> Result<Comparison, Note> {
        let (changes, severity) = (Arc::clone(changes), self.cx.setup.config.severity_filter());
        let snapshots = move |disk: Snapshot| (disk.without(&changes), disk);
        compare(&self.cx, &self.slot, batch.clone(), baselines, severity, snapshots).await
    }

    async fn preview(&self, batch: &Batch, changes: &Arc<ChangeSet>) -> ActionResult {
        // It may be a while until these files are asked about again.
        for path in &batch.files {
            self.cx.forget(&self.slot.spec.name, path);
        }
        let compare = || self.compare(batch, changes, Baselines::WhereNeeded);
        if self.fills_in {
            let compared = tokio::select! {
                compared = self.slot.callers.when_none(compare) => compared.ok(),
                () = self.released.cancelled() => None,
            };
            let filling_in = |it| ActionResult::Compared(Comparison { fills_in: true, ..it });
            return compared.map_or(ActionResult::Done, filling_in);
        }
        // One that does nothing but preview is slow to start, and would take the processor from `main`.
        let is_heavy = self.slot.spec.previews.is_some();
        let Some(main) = self.main.as_ref().filter(|_| self.slot.is_warm() || !is_heavy) else {
            return ActionResult::Done;
        };
        let config = &self.cx.setup.config;
        let head_start = match is_heavy {
            true if !self.is_slow => config.edit_limit() / 3,
            false if !self.lags => config.preview_limit() / 2,
            _ => Duration::ZERO,
        };
        let left = head_start.saturating_sub(self.began.elapsed());
        if !left.is_zero() && timeout(left, main.callers.until_none()).await.is_ok() {
            return ActionResult::Stopped;
        }
        let has_spoken = async {
            main.until_running().await?.interim(self.began, Milestone::EditedFile)?.await;
            Some(())
        };
        tokio::select! {
            biased;
            () = main.callers.until_none() => ActionResult::Done,
            Some(()) = has_spoken => ActionResult::Stopped,
            compared = self.slot.callers.when_none(compare) => {
                compared.map_or(ActionResult::Done, ActionResult::Compared)
            }
        }
    }

    pub(super) fn is_a_preview(&self) -> bool {
        matches!(self.role, Role::Preview(_))
    }

    pub(super) fn previews_itself(&self) -> bool {
        self.main.as_ref().is_some_and(|main| Arc::ptr_eq(main, &self.slot))
    }

    pub(super) fn release(&self) {
        self.demand.lock().take();
        self.released.cancel();
    }
}

/// What the backlog has left, less the files that a compiler shows to be out of its reach. A mere user
/// may have to be started for even one file, so for that it is always worth asking.
async fn unchecked(
    cx: Context,
    slot: Arc<Slot>,
    backlog: Backlog,
    is_a_user: bool,
) -> Vec<Unchecked> {
    let mut all = backlog.unchecked(cx.setup.root(), |it| Scope::of_changes(&cx, &slot, it));
    let mut runs = HashMap::<_, Vec<_>>::new();
    for group in
        all.iter_mut().filter(|it| !it.scope.covers_root && it.urgency != Urgency::LeftOver)
    {
        runs.entry(group.edits.clone()).or_default().push(group);
    }
    for mut groups in runs.into_values() {
        let files: usize = groups.iter().map(|it| it.scope.first.len()).sum();
        if (files > FEW || is_a_user)
            && let Some(reach) = Reach::of(&cx, &slot, &groups[0].changes).await
        {
            for group in &mut groups {
                group.scope.first.retain(|path| reach.has(path));
            }
            let left: usize = groups.iter().map(|it| it.scope.first.len()).sum();
            tracing::debug!("by the declarations, {left} of {files} files can notice the changes");
        }
    }
    all.retain(|it| it.scope.covers_root || !it.scope.first.is_empty());
    all
}

/// Checks those files of the batch that have no result for the present state.
async fn warm_up(cx: Context, slot: Arc<Slot>, mut batch: Batch) -> Result<(), Note> {
    let mut lease = Lease::take(&cx, &slot).await;
    loop {
        let disk = lease.snapshot(&batch.files).await?;
        batch.files.retain(|path| lease.cache().get(&disk, path).is_none());
        if (batch.files.is_empty() && slot.is_warm())
            || (lease.check(&disk, &batch).await?.is_some() && lease.confirm(&disk).is_some())
        {
            return Ok(());
        }
    }
}

/// Records how long an edit's check took. One that ends without an answer counts only if the edit had
/// already waited too long.
struct EditTimer<'a> {
    worker: &'a Worker,
    began: Option<Instant>,
    /// How long after the edit it began.
    delay: Duration,
    has_answer: bool,
}

impl<'a> EditTimer<'a> {
    fn start(worker: &'a Worker, is_timed: bool) -> Self {
        let began = (is_timed && worker.slot.is_warm()).then(Instant::now);
        Self { worker, began, delay: worker.began.elapsed(), has_answer: false }
    }
}

impl Drop for EditTimer<'_> {
    fn drop(&mut self) {
        let Worker { cx, slot, .. } = self.worker;
        let config = &cx.setup.config;
        let limit = if slot.spec.is_a_linter { config.lint_limit() } else { config.edit_limit() };
        match self.began.map(|began| began.elapsed()) {
            Some(time) if self.has_answer => slot.record_edit_time(time),
            Some(time) if self.delay + time > limit => slot.record_edit_time(self.delay + time),
            _ => {}
        }
    }
}
