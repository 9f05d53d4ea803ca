//! One agent's dealings with a workspace: whose edit, what was told, what is pending.

pub(crate) mod call;
mod edits;
mod job;
mod ledger;
pub(crate) mod records;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use self::call::{Effect, Outcome, ToolCall};
use self::edits::{Plan, Planner};
use self::job::{Job, Task};
use self::records::Records;
use crate::files::timeline::Timeline;
use crate::model::report::{Note, NoteKind, Report};
use crate::workspace::Workspace;
use crate::workspace::authors::{Author, CallId};
use crate::workspace::pool::Slot;

/// One agent's view of a [`Workspace`]. It checks the agent's tool calls and queues what to tell
/// it.
///
/// No call fails, and none waits past its configured limit: what went wrong is part of the report.
#[derive(Clone)]
pub struct Session {
    workspace: Workspace,
    shared: Arc<Shared>,
    spent: Duration,
}

struct Shared {
    author: Author,
    /// When the latest call had to end. Taking its report may use what it left.
    deadline: Mutex<Instant>,
    records: Arc<Mutex<Records>>,
    /// Work that nobody waits for. A newer task for the same slot ends it.
    background: Mutex<Vec<(Arc<Slot>, AbortOnDropHandle<()>)>>,
}

impl Workspace {
    /// A new session. Give each agent its own, and each is told of its own edits only.
    pub fn session(&self) -> Session {
        Session::resume(self, Records::default())
    }
}

impl Session {
    pub(crate) fn resume(workspace: &Workspace, records: Records) -> Self {
        let shared = Shared {
            author: Author::default(),
            deadline: Instant::now().into(),
            records: Arc::new(records.into()),
            background: Mutex::default(),
        };
        Self { workspace: workspace.clone(), shared: Arc::new(shared), spent: Duration::ZERO }
    }

    /// The same session, with the configuration and toolchain of another view of its workspace.
    #[cfg(feature = "cli")]
    pub(crate) fn in_view_of(&self, workspace: &Workspace) -> Self {
        Self { workspace: workspace.clone(), ..self.clone() }
    }

    /// For a caller who has used up a part of each limit.
    #[cfg(feature = "cli")]
    pub(crate) fn after(self, spent: Duration) -> Self {
        Self { spent, ..self }
    }

    /// The records, for [`resume`](Self::resume). Empty if they name a path that is not Unicode.
    #[cfg(feature = "cli")]
    pub(crate) fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(&*self.shared.records.lock()).unwrap_or_default()
    }

    /// Marks the state of the files before a call. It waits for no server. Edits of named files are
    /// checked without it too, but only this keeps a person's changes apart from the call's.
    pub async fn before_tool(&self, call: &ToolCall) {
        if call.effect == Effect::Reads {
            return;
        }
        let (id, call) = self.identify(call);
        self.plan_and_wait(
            call.paths.clone(),
            self.workspace.config().edit_limit(),
            move |planner| {
                planner.open(id, &call);
                Plan::new()
            },
        )
        .await;
    }

    /// For an event with which an earlier process went away. What that took to be told may not have
    /// arrived, and it may have taken a call's changes with it.
    #[cfg(feature = "cli")]
    pub(crate) fn recover(&self, ends_a_call: bool) {
        let mut records = self.shared.records.lock();
        records.retell();
        if ends_a_call {
            records.note_loss();
        }
    }

    /// What changes from now on is not this call's doing, although its check is still to come.
    #[cfg(feature = "cli")]
    pub(crate) async fn tool_ended(&self, call: &ToolCall) {
        let (id, call) = self.identify(call);
        self.plan_and_wait(call.paths, self.workspace.config().edit_limit(), move |planner| {
            planner.tree.authors.seal(&id);
            Plan::new()
        })
        .await;
    }

    /// Checks what a call changed, and queues what to tell. At the time limit it returns with what
    /// is known, and the rest is queued when it comes.
    pub async fn after_tool(&self, call: &ToolCall, outcome: Outcome) {
        self.after_tools(&[(call.clone(), outcome)]).await;
    }

    /// [`after_tool`](Self::after_tool) for calls that ran in one step, with one check for all.
    pub async fn after_tools(&self, calls: &[(ToolCall, Outcome)]) {
        let calls: Vec<_> =
            calls.iter().map(|(call, outcome)| (self.identify(call), *outcome)).collect();
        let paths_of = |effect| {
            let matching = calls.iter().filter(|((_, call), outcome)| {
                call.effect == effect && *outcome == Outcome::Succeeded
            });
            matching.flat_map(|((_, call), _)| call.paths.clone()).collect::<Vec<_>>()
        };
        let (edited, read) = (paths_of(Effect::Edits), paths_of(Effect::Reads));
        self.plan_and_wait(edited.clone(), self.workspace.config().edit_limit(), move |planner| {
            let (edit, cause) = planner.close_all(&calls);
            let mut plan = planner.book(&edit, cause, &edited);
            planner.add_rechecks(&mut plan);
            planner.add_warm_ups(&mut plan, &read);
            plan
        })
        .await;
    }

    /// Call this when the user speaks. It closes calls that never ended, and confirms late results
    /// so that they can be taken.
    pub async fn begin_turn(&self) {
        let session = self.shared.author.id();
        self.plan_and_wait(Vec::new(), self.workspace.config().edit_limit(), move |planner| {
            let mut plan = planner.book_abandoned(&session);
            planner.add_rechecks(&mut plan);
            plan
        })
        .await;
    }

    /// Call this when the agent wants to stop. It finishes all checks, for at most `stop_wait_ms`.
    /// If the report has findings, send the agent back with it; the same errors never do so twice.
    pub async fn end_turn(&self) -> Report {
        let config = self.workspace.config();
        if !config.enabled || !config.block_on_stop {
            return self.empty_report();
        }
        let session = self.shared.author.id();
        self.plan_and_wait(Vec::new(), config.stop_limit(), move |planner| {
            planner.book_abandoned(&session);
            let unsettled = planner.records.slots(planner.workspace, |account, _| {
                account.backlog.is_some() || !account.ledger.is_empty()
            });
            unsettled.into_iter().map(|slot| (slot, Task::Finish)).collect()
        })
        .await;
        self.take(Records::take_reminder).await
    }

    /// Takes what is queued, as one report about the files as they are now.
    pub async fn take_report(&self) -> Report {
        self.take(Records::take_report).await
    }

    /// [`take_report`](Self::take_report) as text, for a synthetic user message in the next request
    /// or for the end of the tool's result. `None` when there is nothing to tell.
    pub async fn take_message(&self) -> Option<String> {
        Some(self.take_report().await)
            .filter(|report| !report.is_empty())
            .map(|report| report.to_string())
    }

    /// Call this after the agent's context was compacted: its remaining errors are queued once
    /// more.
    pub async fn context_compacted(&self) {
        self.shared.records.lock().retell();
        self.begin_turn().await;
    }

    /// Takes over the errors and the unchecked changes of a subagent that has finished.
    pub fn adopt(&self, subagent: &Self) {
        if !Arc::ptr_eq(&self.shared, &subagent.shared) {
            subagent.shared.background.lock().clear();
            let accounts = std::mem::take(&mut subagent.shared.records.lock().accounts);
            self.shared.records.lock().inherit(accounts);
        }
    }

    /// Plans under one look at the files, starts the work, and waits for it until `limit` is up.
    async fn plan_and_wait(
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

    async fn take(&self, take: fn(&mut Records, &Workspace, &Timeline) -> Report) -> Report {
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

    fn identify(&self, call: &ToolCall) -> (CallId, ToolCall) {
        let paths = call.paths.iter().map(|path| self.workspace.resolve(path)).collect();
        (
            CallId { session: self.shared.author.id(), call: call.id.clone() },
            ToolCall { paths, ..call.clone() },
        )
    }

    fn empty_report(&self) -> Report {
        Report::new(
            self.workspace.root().to_owned(),
            self.workspace.config().max_diagnostics_per_file,
        )
    }
}

/// What taking a report may add to the limit.
const LOOK_ALLOWANCE: Duration = Duration::from_millis(100);
/// The least time that a look at the files is given, however short the limit.
const LEAST_LIMIT: Duration = Duration::from_millis(400);
const STILL_LOOKING: &str = "still looking through the project's files";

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

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session").field("workspace", &self.workspace).finish_non_exhaustive()
    }
}
