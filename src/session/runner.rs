//! Carries out a session's effects: one task for each job, which feeds its results back as events.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::checker::{CheckerId, Role};
use super::event::{Action, ActionResult, Effect, Event, JobId};
use super::route::checker_id;
use super::state::State;
use super::worker::{BACKGROUND_DELAY, Worker};
use crate::checkers::discovery::roots::is_aside;
use crate::model::report::{Note, NoteKind};
use crate::pool::{Context, Slot};

/// What the background has not reached by then waits for the next edit or the end of the turn.
const BACKGROUND_BUDGET: Duration = Duration::from_secs(30);

/// A session's state and its running jobs. Neither lock is ever held during I/O.
pub(super) struct Runner {
    pub(super) state: Mutex<State>,
    jobs: Mutex<HashMap<JobId, RunningJob>>,
}

type RunningJob = (Arc<Worker>, AbortOnDropHandle<()>);

/// A caller's interest in a job. The job goes on in the background when this is dropped.
pub(super) struct Waiter {
    pub(super) runner: Arc<Runner>,
    pub(super) job: JobId,
    pub(super) worker: Arc<Worker>,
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
        let began = std::time::Instant::now();
        let find = |slots: &[Arc<Slot>], id: &CheckerId| {
            slots.iter().find(|it| checker_id(it) == *id).cloned()
        };
        let find_anywhere =
            |id: &CheckerId| find(known, id).or_else(|| find(&cx.shared.slots.all(), id));
        let (effects, mut waiters) = (self.state.lock().handle(event), Vec::new());
        for effect in effects {
            let Effect::Start { job, checker, spec, action, is_required, role } = effect else {
                self.apply(effect);
                continue;
            };
            let slot = find(known, &checker).unwrap_or_else(|| cx.slot(&spec, &checker.root));
            let main = match &role {
                Role::Preview(main) => find(known, main),
                // Starting, or checking an example, would take the processor from the edited project.
                Role::User(used) => find_anywhere(used)
                    .filter(|_| !slot.is_warm() || is_aside(&slot.root, cx.setup.root())),
                Role::Owner => spec
                    .after
                    .clone()
                    .and_then(|name| find_anywhere(&CheckerId { name, ..checker })),
            };
            let worker =
                Arc::new(Worker::new(cx, slot, (role, main), (is_required, &action), began));
            // Locked first, since the task removes its own entry when it ends.
            let mut jobs = self.jobs.lock();
            let task = tokio::spawn(run(Arc::downgrade(self), job, Arc::clone(&worker), action));
            jobs.insert(job, (Arc::clone(&worker), AbortOnDropHandle::new(task)));
            waiters.push(Waiter { runner: Arc::clone(self), job, worker });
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
        let of_a_worker = |Worker { cx, slot, role, .. }: &Worker| match role {
            // The edited project's own checker may have answered, and goes by the same name.
            Role::User(_) if slot.root != cx.setup.root() => {
                format!("{} in {}", slot.activity(), cx.setup.name(&slot.root))
            }
            _ => slot.activity(),
        };
        self.jobs
            .lock()
            .get(&job)
            .map_or_else(|| "still starting".to_owned(), |it| of_a_worker(&it.0))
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

impl Drop for Waiter {
    fn drop(&mut self) {
        self.runner.send(Event::TimedOut(self.job));
        self.worker.release();
    }
}
