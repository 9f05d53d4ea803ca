//! Carries out a session's effects: one task for each job, which feeds its results back as events.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::checker::CheckerId;
use super::event::{Action, ActionResult, Effect, Event, JobId};
use super::state::State;
use crate::blocking::{unblock, unblock_future};
use crate::delta::{Baselines, Comparison, Scope, compare, likely_dependents};
use crate::files::Snapshot;
use crate::model::change_set::ChangeSet;
use crate::model::report::{Note, NoteKind};
use crate::pool::{Batch, Context, Demand, Lease, Slot};

const BACKGROUND_DELAY: Duration = Duration::from_secs(1);
/// What the background has not reached by then waits for the next edit or the end of the turn.
const BACKGROUND_BUDGET: Duration = Duration::from_secs(30);

/// A session's state and its running jobs. Neither lock is ever held during I/O.
pub(super) struct Runner {
    pub(super) state: Mutex<State>,
    jobs: Mutex<HashMap<JobId, RunningJob>>,
}

type RunningJob = (Arc<Worker>, AbortOnDropHandle<()>);

/// Performs the actions of one job.
struct Worker {
    cx: Context,
    slot: Arc<Slot>,
    /// The checker that this one previews, or the compiler that it runs after.
    main: Option<Arc<Slot>>,
    demand: Mutex<Option<Demand>>,
    /// Cancelled once no caller waits.
    released: CancellationToken,
}

/// A caller's interest in a job. The job goes on in the background when this is dropped.
pub(super) struct Waiter {
    runner: Arc<Runner>,
    job: JobId,
    worker: Arc<Worker>,
    /// Whether the checker has lately been slower than an edit's limit.
    pub(super) is_slow: bool,
    /// Whether it is a linter that was slower than a linter's limit at the last edit.
    pub(super) is_a_slow_linter: bool,
}

impl Runner {
    pub(super) fn new(state: State) -> Arc<Self> {
        Arc::new(Self { state: state.into(), jobs: Mutex::default() })
    }

    /// Handles an event that starts no job.
    pub(super) fn send(&self, event: Event) {
        self.state.lock().handle(event);
    }

    /// Says why the next report is incomplete.
    pub(super) fn note(&self, message: &str) {
        self.send(Event::Noted(Note::new(NoteKind::Incomplete, message)));
    }

    /// Handles an event, and starts the jobs that it calls for. `known` slots need not be looked up.
    pub(super) fn handle(
        self: &Arc<Self>,
        event: Event,
        cx: &Context,
        known: &[Arc<Slot>],
    ) -> Vec<Waiter> {
        let (config, all) = (&cx.setup.config, known);
        let known = |id: &CheckerId| {
            known.iter().find(|it| it.root == id.root && it.spec.name == id.name).cloned()
        };
        let (effects, mut waiters) = (self.state.lock().handle(event), Vec::new());
        for effect in effects {
            let Effect::Start { job, checker, spec, action, is_required } = effect else {
                self.apply(effect);
                continue;
            };
            let slot = known(&checker).unwrap_or_else(|| cx.slot(&spec, &checker.root));
            let compiler = all
                .iter()
                .find(|it| it.root == slot.root && spec.after.as_ref() == Some(&it.spec.name));
            let main = if let Action::Preview { main, .. } = &action {
                known(main)
            } else {
                compiler.cloned()
            };
            let is_slow = slot.is_slower_than(config.edit_limit());
            let is_a_slow_linter =
                spec.is_a_linter && slot.last_edit_time() > Some(config.lint_limit());
            let demand = is_required.then(|| slot.demand()).into();
            let (cx, released) = (cx.clone(), CancellationToken::new());
            let worker = Arc::new(Worker { cx, slot, main, demand, released });
            // Locked first, since the task removes its own entry when it ends.
            let mut jobs = self.jobs.lock();
            let task = tokio::spawn(run(Arc::downgrade(self), job, Arc::clone(&worker), action));
            jobs.insert(job, (Arc::clone(&worker), AbortOnDropHandle::new(task)));
            waiters.push(Waiter {
                runner: Arc::clone(self),
                job,
                worker,
                is_slow,
                is_a_slow_linter,
            });
        }
        waiters
    }

    /// Returns the job's next action, if the effect is that.
    fn apply(&self, effect: Effect) -> Option<Action> {
        let mut jobs = self.jobs.lock();
        match effect {
            Effect::Start { action, .. } | Effect::Continue(action) => return Some(action),
            Effect::Release(job) => jobs.get(&job)?.0.release(),
            Effect::Cancel(job) => jobs.remove(&job)?.0.release(),
        }
        None
    }

    pub(super) fn cancel_all(&self) {
        self.jobs.lock().drain().for_each(|(_, (worker, _))| worker.release());
    }

    pub(super) fn activity(&self, job: JobId) -> String {
        self.jobs
            .lock()
            .get(&job)
            .map_or_else(|| "still starting".to_owned(), |(it, _)| it.slot.activity())
    }
}

async fn run(runner: Weak<Runner>, job: JobId, worker: Arc<Worker>, mut action: Action) {
    let (_release_on_panic, mut deadline) = (worker.released.clone().drop_guard(), None);
    loop {
        let began = Instant::now();
        if matches!(action, Action::Pause) {
            deadline = Some(began + BACKGROUND_DELAY + BACKGROUND_BUDGET);
        }
        let result = match deadline {
            Some(deadline) => {
                timeout_at(deadline, worker.perform(action)).await.unwrap_or(ActionResult::Stopped)
            }
            None => worker.perform(action).await,
        };
        let Some(runner) = runner.upgrade() else { return };
        let effects = runner.state.lock().handle(Event::Finished(job, result, began.elapsed()));
        let Some(next) = effects.into_iter().fold(None, |next, it| runner.apply(it).or(next))
        else {
            return;
        };
        action = next;
    }
}

impl Worker {
    async fn perform(&self, action: Action) -> ActionResult {
        let (cx, slot) = (self.cx.clone(), Arc::clone(&self.slot));
        match action {
            Action::Compare { batch, changes, baselines, is_timed } => {
                if let Some(compiler) = self.main.as_ref().filter(|_| is_timed) {
                    compiler.until_answered().await;
                }
                let began = (is_timed && slot.is_warm()).then(Instant::now);
                let mut timer = EditTimer { worker: self, began, has_answer: false };
                let compared =
                    self.run_or_give_way(|| self.compare(&batch, &changes, baselines)).await;
                timer.has_answer = compared.is_ok();
                let compared = compared.inspect_err(|note| tracing::info!("{note}"));
                compared.map_or_else(ActionResult::Failed, ActionResult::Compared)
            }
            Action::FindLikelyDependents(changes) => {
                let find = move || likely_dependents(&cx, &slot, &changes);
                ActionResult::LikelyDependents(unblock(find).await)
            }
            Action::FindUnchecked(backlog) => {
                let find = move || backlog.unchecked(|it| Scope::of_changes(&cx, &slot, it));
                ActionResult::Unchecked(unblock(find).await)
            }
            Action::Pause => {
                sleep(BACKGROUND_DELAY).await;
                ActionResult::Done
            }
            Action::Preview { batch, changes, .. } => self.preview(&batch, &changes).await,
            Action::WarmUp(batch) => {
                if let Some(main) = &self.main {
                    main.until_idle().await;
                    sleep(BACKGROUND_DELAY).await;
                }
                let warm_up =
                    || unblock_future(warm_up(cx.clone(), Arc::clone(&slot), batch.clone()));
                slot.when_idle(warm_up)
                    .await
                    .map_or_else(ActionResult::Failed, |()| ActionResult::Done)
            }
        }
    }

    /// Runs `work` at once while a caller waits for it. After that it steps aside for those who do
    /// wait, so that one stuck request holds up nobody.
    async fn run_or_give_way<F: Future>(&self, work: impl Fn() -> F) -> F::Output {
        let is_in_the_way = async {
            self.released.cancelled().await;
            self.slot.until_in_demand().await;
        };
        tokio::select! {
            biased;
            () = is_in_the_way => self.slot.when_idle(&work).await,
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
        // Starting a stand-in takes little from the checker that it previews.
        let is_ready = self.slot.is_warm() || self.slot.spec.stands_in;
        let Some(main) = self.main.as_ref().filter(|_| is_ready) else {
            return ActionResult::Done;
        };
        let limit = self.cx.setup.config.edit_limit();
        // If `main` is quick, a preview would only take the processor from it.
        if !main.is_slower_than(limit) && timeout(limit / 3, main.until_idle()).await.is_ok() {
            return ActionResult::Stopped;
        }
        tokio::select! {
            () = main.until_idle() => ActionResult::Done,
            compared = self.slot.when_idle(|| self.compare(batch, changes, Baselines::WhereNeeded)) => {
                compared.map_or(ActionResult::Done, ActionResult::Compared)
            }
        }
    }

    fn release(&self) {
        self.demand.lock().take();
        self.released.cancel();
    }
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

/// Records how long an edit's check took. One that ends without an answer counts only if it was
/// already too slow.
struct EditTimer<'a> {
    worker: &'a Worker,
    began: Option<Instant>,
    has_answer: bool,
}

impl Drop for EditTimer<'_> {
    fn drop(&mut self) {
        let Worker { cx, slot, .. } = self.worker;
        let config = &cx.setup.config;
        let limit = if slot.spec.is_a_linter { config.lint_limit() } else { config.edit_limit() };
        if let Some(time) = self.began.map(|began| began.elapsed())
            && (self.has_answer || time > limit)
        {
            slot.record_edit_time(time);
        }
    }
}

impl Waiter {
    pub(super) fn is_a_linter(&self) -> bool {
        self.worker.slot.spec.is_a_linter
    }

    pub(super) async fn released(&self) {
        self.worker.released.cancelled().await;
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        self.runner.send(Event::TimedOut(self.job));
        self.worker.release();
    }
}
