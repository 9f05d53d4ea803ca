//! Starts a call's work, and is back by its limit.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::Session;
use super::edits::{Plan, Planner};
use super::job::{Job, Task};
use super::records::Records;
use crate::files::timeline::Timeline;
use crate::model::report::{Note, NoteKind, Report};
use crate::workspace::Workspace;
use crate::workspace::pool::Slot;

/// What taking a report may add to the limit.
const LOOK_ALLOWANCE: Duration = Duration::from_millis(100);
/// The least time that a look at the files is given, however short the limit.
const LEAST_LIMIT: Duration = Duration::from_millis(400);
const STILL_LOOKING: &str = "still looking through the project's files";

impl Session {
    /// Plans under one look at the files, starts the work, and waits for it until `limit` is up.
    pub(super) async fn plan_and_wait(
        &self,
        named: Vec<PathBuf>,
        limit: Duration,
        plan: impl FnOnce(&mut Planner<'_>) -> Plan + Send + 'static,
    ) {
        if !self.workspace.config().enabled {
            return;
        }
        let deadline = Instant::now() + limit.saturating_sub(self.spent);
        *self.shared.deadline.lock() = deadline.max(Instant::now() + LEAST_LIMIT);
        let records = Arc::clone(&self.shared.records);
        let look = self.workspace.look(named, move |workspace, tree| {
            plan(&mut Planner { workspace, tree, records: &mut records.lock() })
        });
        let Ok(plan) = timeout_at(deadline.max(Instant::now() + LEAST_LIMIT), look).await else {
            self.shared.records.lock().note(Note::new(NoteKind::Incomplete, STILL_LOOKING));
            return;
        };
        let is_final = plan.iter().any(|(_, task)| matches!(task, Task::Finish));
        let waiting = Waiting {
            session: self,
            jobs: plan.into_iter().map(|(slot, task)| self.start(slot, task)).collect(),
        };
        let worth_waiting =
            waiting.jobs.iter().filter(|(job, _)| is_final || !job.slot.is_slower_than(limit));
        let _ = timeout_at(deadline, join_all(worth_waiting.map(|(job, _)| job.answered()))).await;
    }

    /// A task ends those before it on its slot, whose unfinished part is in the backlog. Warming up
    /// takes turns with them instead.
    fn start(&self, slot: Arc<Slot>, task: Task) -> (Arc<Job>, AbortOnDropHandle<()>) {
        let takes_over =
            |busy: &Arc<Slot>| Arc::ptr_eq(busy, &slot) && !matches!(task, Task::WarmUp(_));
        self.shared
            .background
            .lock()
            .retain(|(busy, task)| !task.is_finished() && !takes_over(busy));
        let job = Job::new(&self.workspace, slot, &self.shared.records);
        (Arc::clone(&job), AbortOnDropHandle::new(tokio::spawn(job.run(task))))
    }

    pub(super) async fn take(
        &self,
        take: fn(&mut Records, &Workspace, &Timeline) -> Report,
    ) -> Report {
        if !self.workspace.config().enabled {
            return self.empty_report();
        }
        let (sender, mut receiver) = oneshot::channel();
        let records = Arc::clone(&self.shared.records);
        let look = self.workspace.look(Vec::new(), move |workspace, tree| {
            // What is taken for a caller who has left would never be told.
            if !sender.is_closed() {
                let _ = sender.send(take(&mut records.lock(), workspace, &tree.timeline));
            }
        });
        let deadline = self.shared.deadline.lock().max(Instant::now() + LOOK_ALLOWANCE);
        let _ = timeout_at(deadline, look).await;
        receiver.close();
        receiver.try_recv().unwrap_or_else(|_| {
            let mut records = self.shared.records.lock();
            records.note(Note::new(NoteKind::Incomplete, STILL_LOOKING));
            records.take_status(&self.workspace)
        })
    }
}

/// The jobs that a caller waits for. They go on in the background when it leaves, in whatever way.
struct Waiting<'a> {
    session: &'a Session,
    jobs: Vec<(Arc<Job>, AbortOnDropHandle<()>)>,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let shared = &self.session.shared;
        for (job, task) in self.jobs.drain(..) {
            job.give_up_waiting();
            shared.background.lock().push((Arc::clone(&job.slot), task));
            shared.records.lock().queue.overdue.push(Arc::downgrade(&job));
        }
    }
}
