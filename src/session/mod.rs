//! One agent's dealings with a workspace: whose edit, what was told, what is pending.

pub(crate) mod call;
mod edits;
mod job;
mod ledger;
pub(crate) mod records;
mod waiting;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use self::call::{Effect, Outcome, ToolCall};
use self::edits::Plan;
use self::job::Task;
use self::records::Records;
use crate::model::report::Report;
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

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session").field("workspace", &self.workspace).finish_non_exhaustive()
    }
}
