//! Answers requests about one workspace, in the daemon or in a command's own process.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::timeout_at;

use super::protocol::{Caller, Event, Reply, Request, ServerStatus, SessionId, Status};
use super::sessions::Sessions;
use crate::blocking::{unblock, unblock_future};
use crate::checkers::discovery::program::Program;
use crate::config::StateDir;
use crate::lsp::process::memory_of_groups;
use crate::questions::{Progress, answer};
use crate::session::Session;
use crate::workspace::{Workspace, WorkspaceError};

pub(super) struct Service {
    root: PathBuf,
    /// As its latest caller has set it up. `None` before the first.
    workspace: Mutex<Option<Workspace>>,
    pub(super) sessions: Sessions,
}

pub(super) fn log_file(state: &StateDir, root: &Path) -> PathBuf {
    state.workspace(root).join("daemon.log")
}

impl Service {
    pub(super) fn new(state: &StateDir, root: &Path) -> Self {
        let sessions = Sessions::new(state.workspace(root).join("sessions"));
        Self { root: root.to_owned(), workspace: Mutex::default(), sessions }
    }

    pub(super) async fn answer(
        self: &Arc<Self>,
        request: Request,
        progress: Progress<'_>,
    ) -> Reply {
        self.try_answer(request, progress)
            .await
            .unwrap_or_else(|error| Reply::Failed(error.to_string()))
    }

    async fn try_answer(
        self: &Arc<Self>,
        request: Request,
        progress: Progress<'_>,
    ) -> Result<Reply, WorkspaceError> {
        let this = Arc::clone(self);
        Ok(match request {
            Request::Hook { caller, session: id, event, is_heard, is_repeat } => {
                let hook = async move {
                    let (spent, workspace) = (caller.spent, this.view(caller)?);
                    let session = this.sessions.get(&id, &workspace, spent);
                    if is_repeat && !matches!(event, Event::BeforeTool(_)) {
                        session
                            .recover(event.may_change_files(), matches!(event, Event::Stop { .. }));
                    }
                    let reply = this.hook(&workspace, &id, &session, event, is_heard).await;
                    // Before the reply, so that whatever the agent has heard is on record. But a build can
                    // keep the disk so busy that the hook would give up, and the report would be lost.
                    let saved = unblock(move || this.sessions.save(&id));
                    let _ = timeout_at(session.latest_reply(), saved).await;
                    Ok::<_, WorkspaceError>(reply)
                };
                unblock_future(hook).await?
            }
            Request::Ask { caller, question, drafts, limit } => {
                let workspace = unblock(move || this.view(caller)).await?;
                Reply::Response(answer(&workspace.cx, question, &drafts, limit, progress).await)
            }
            Request::Status => Reply::Status(unblock(move || this.status()).await),
            Request::Stop => Reply::Done,
        })
    }

    async fn hook(
        &self,
        workspace: &Workspace,
        id: &SessionId,
        session: &Session,
        event: Event,
        is_heard: bool,
    ) -> Reply {
        match event {
            Event::Prompt if session.begin_turn_at_once() => return Reply::Done,
            Event::Prompt => session.begin_turn().await,
            Event::Compacted => session.context_compacted().await,
            Event::AfterTools(calls) => session.after_tools(&calls).await,
            Event::BeforeTool(call) => {
                session.before_tool(&call).await;
                return Reply::Done;
            }
            Event::ToolEnded(call) => {
                session.tool_ended(&call).await;
                return Reply::Done;
            }
            Event::Stop { may_block } => {
                let report = if may_block { Some(session.end_turn().await) } else { None };
                if id.subagent.is_some() && report.as_ref().is_none_or(|it| it.findings.is_empty())
                {
                    let parent = SessionId { subagent: None, ..id.clone() };
                    self.sessions.get(&parent, workspace, Duration::ZERO).adopt(session);
                    self.sessions.save(&parent);
                    self.sessions.close(id);
                }
                return report.map_or(Reply::Done, Reply::Report);
            }
            Event::End => {
                self.sessions.close(id);
                return Reply::Done;
            }
        }
        if is_heard { Reply::Report(session.take_report().await) } else { Reply::Done }
    }

    fn view(&self, caller: Caller) -> Result<Workspace, WorkspaceError> {
        let (config, toolchain) = caller.into_parts();
        let mut latest = self.workspace.lock();
        let view = match &*latest {
            Some(workspace) => workspace.for_caller(config, toolchain)?,
            None => Workspace::open_without_scan(&self.root, config, toolchain)?,
        };
        Ok(latest.insert(view).clone())
    }

    pub(super) fn workspace(&self) -> Option<Workspace> {
        self.workspace.lock().clone()
    }

    fn status(&self) -> Status {
        let memory = memory_of_groups();
        let slots =
            self.workspace().map(|workspace| workspace.cx.shared.slots.all()).unwrap_or_default();
        let servers = slots
            .iter()
            .filter(|slot| slot.checker().is_some() || !slot.answer_times.lock().is_empty())
            .map(|slot| {
                let checker = slot.checker();
                let process_id = checker.as_ref().and_then(|checker| checker.process_id());
                let state = match checker {
                    None => "not running",
                    Some(checker) if checker.needs_restart() => "down",
                    Some(_) if slot.is_warm() => "ready",
                    Some(_) => "starting",
                };
                let memory_bytes = process_id.and_then(|id| memory.get(&id).copied());
                ServerStatus {
                    name: slot.spec.name.clone(),
                    root: slot.root.clone(),
                    state: state.to_owned(),
                    process_id,
                    memory_bytes,
                    environment: slot.candidates.programs.first().and_then(Program::environment),
                    recent_answers: slot.answer_times.lock().clone(),
                }
            });
        let mut servers: Vec<_> = servers.collect();
        servers.sort_by(|a, b| (&a.name, &a.root).cmp(&(&b.name, &b.root)));
        Status { process_id: std::process::id(), sessions: self.sessions.len(), servers }
    }

    pub(super) async fn shut_down(&self) {
        // Before the servers go, or a session's background work would start them again.
        self.sessions.close_all();
        if let Some(workspace) = self.workspace() {
            workspace.shut_down().await;
        }
    }
}
