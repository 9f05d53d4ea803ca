//! One agent's dealings with a workspace: whose edit, what was told, what is pending.
//!
//! The [observer] makes events of calls and of changes on disk, the [state] decides, and the
//! [runner] does what was decided.

pub(crate) mod attribution;
mod backlog;
mod check;
mod checker;
mod entry;
mod event;
mod explanations;
mod job;
mod observer;
mod outbox;
mod route;
mod runner;
pub(crate) mod state;
mod tracked;
mod wait;
mod worker;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use self::attribution::{Attribution, SessionKey};
use self::event::Event;
use self::explanations::Untold;
use self::observer::Observer;
use self::route::checker_id;
use self::runner::{Runner, Waiter};
use self::state::{ReportKind, State};
use self::wait::Wait;
use crate::blocking::unblock;
use crate::checkers::language;
use crate::explain::{Deadlines, Effort, Explained, Explainer};
use crate::files::Extent;
use crate::model::report::Report;
use crate::model::tool_call::{Kind, Outcome, ToolCall};
use crate::pool::Context;

/// The least time that refreshing the files is given, however short the limit.
const LEAST_LIMIT: Duration = Duration::from_millis(400);
/// What taking a report may add to the limit.
const REPORT_ALLOWANCE: Duration = Duration::from_millis(100);
const ERRORS_ASKED_ABOUT: Effort = Effort::First(3);
const STILL_REFRESHING: &str = "still looking through the project's files";

/// One agent's view of a [`Workspace`](crate::Workspace). It checks the agent's tool calls and queues
/// what to tell it.
///
/// No call fails, and none waits past its configured limit: what went wrong is part of the report.
#[derive(Clone)]
pub struct Session {
    cx: Context,
    shared: Arc<Shared>,
    /// The part of each limit that the caller has used up.
    elapsed: Duration,
}

struct Shared {
    key: SessionKey,
    attribution: Arc<Mutex<Attribution>>,
    runner: Arc<Runner>,
    /// When the latest call had to end. Taking its report may use what it left.
    deadline: Mutex<Instant>,
    /// See [`Explained::unfinished`].
    trial: Mutex<Option<AbortOnDropHandle<()>>>,
}

impl Session {
    pub(crate) fn new(cx: &Context, attribution: &Arc<Mutex<Attribution>>) -> Self {
        static SESSIONS: AtomicU64 = AtomicU64::new(0);
        let shared = Shared {
            key: SESSIONS.fetch_add(1, Ordering::Relaxed),
            attribution: Arc::clone(attribution),
            runner: Runner::new(State::default()),
            deadline: Instant::now().into(),
            trial: Mutex::default(),
        };
        Self { cx: cx.clone(), shared: Arc::new(shared), elapsed: Duration::ZERO }
    }

    /// Marks the state of the files before a call. It waits for no server. Edits of named files are
    /// checked without it too, but only this keeps a person's changes apart from the call's.
    pub async fn before_tool(&self, call: &ToolCall) {
        if call.kind != Kind::Read {
            let calls = vec![(call.clone(), Outcome::Succeeded)];
            let step = if call.kind == Kind::Edit { Step::BeforeAnEdit } else { Step::First };
            self.observe(calls, step, |observer, mut calls| observer.open(calls.remove(0).0)).await;
        }
    }

    /// Checks what a call changed, and queues what to tell. At the time limit it returns with what
    /// is known, and the rest is queued when it comes.
    pub async fn after_tool(&self, call: &ToolCall, outcome: Outcome) {
        self.after_tools(&[(call.clone(), outcome)]).await;
    }

    /// [`after_tool`](Self::after_tool) for calls that ran in one step, with one check for all.
    pub async fn after_tools(&self, calls: &[(ToolCall, Outcome)]) {
        let began = Instant::now();
        self.observe(calls.to_vec(), Step::First, |observer, calls| observer.close(&calls)).await;
        self.explain(began, false).await;
    }

    /// Call this when the user speaks. It closes calls that never ended, and confirms late results
    /// so that they can be taken.
    pub async fn begin_turn(&self) {
        let began = Instant::now();
        self.observe(Vec::new(), Step::First, |observer, _| {
            observer.send(Event::TurnBegun, &[]);
            observer.close_abandoned();
            observer.send(Event::ReportDue(observer.tracker.revision()), &[]);
        })
        .await;
        self.explain(began, false).await;
    }

    /// Call this when the agent wants to stop. It finishes the checks that can end within
    /// `stop_wait_ms`, and says how many files the others have left. If the report has findings,
    /// send the agent back with it; the same errors never do so twice.
    pub async fn end_turn(&self) -> Report {
        let config = &self.cx.setup.config;
        if !config.block_on_stop {
            return self.empty_report();
        }
        let (began, limit) = (Instant::now(), config.stop_limit().saturating_sub(self.elapsed));
        self.observe(Vec::new(), Step::EndOfTurn, move |observer, _| {
            observer.close_abandoned();
            // The jobs for those calls give way to the ones that finish everything.
            observer.waiters.clear();
            observer.send(Event::TurnEnding(limit.saturating_sub(began.elapsed())), &[]);
        })
        .await;
        self.explain(began, true).await;
        self.take(ReportKind::EndOfTurn).await
    }

    /// Takes what is queued, as one report about the files as they are now.
    pub async fn take_report(&self) -> Report {
        self.take(ReportKind::Untold).await
    }

    /// [`take_report`](Self::take_report) as text, for a synthetic user message in the next request
    /// or for the end of the tool's result. `None` when there is nothing to tell.
    pub async fn take_message(&self) -> Option<String> {
        Some(self.take_report().await).filter(|it| !it.is_empty()).map(|it| it.to_string())
    }

    /// Call this after the agent's context was compacted: its remaining errors are queued once
    /// more.
    pub async fn context_compacted(&self) {
        self.shared.runner.send(Event::Forgot);
        self.begin_turn().await;
    }

    /// Takes over the errors and the unchecked changes of a subagent that has finished.
    pub fn adopt(&self, subagent: &Self) {
        if !Arc::ptr_eq(&self.shared, &subagent.shared) {
            let checkers = subagent.shared.runner.state.lock().hand_over();
            subagent.shared.runner.cancel_all();
            self.shared.runner.send(Event::Adopted(checkers));
        }
    }

    /// Lets `observe` send events, and waits for the jobs that they start until the limit is up.
    async fn observe(
        &self,
        calls: Vec<(ToolCall, Outcome)>,
        step: Step,
        observe: impl FnOnce(&mut Observer<'_>, Vec<(ToolCall, Outcome)>) + Send + 'static,
    ) {
        let config = &self.cx.setup.config;
        if !config.enabled {
            return;
        }
        let ends_the_turn = step == Step::EndOfTurn;
        let limit = if ends_the_turn { config.stop_limit() } else { config.edit_limit() };
        let began = Instant::now();
        let deadline = began + limit.saturating_sub(self.elapsed);
        let mut latest = deadline.max(Instant::now() + LEAST_LIMIT);
        *self.shared.deadline.lock() = latest;
        let this = self.clone();
        let mut observed = unblock(move || this.with_observer(step, calls, observe)).boxed();
        let mut patience = limit;
        loop {
            let Ok(waiters) = timeout_at(latest, observed).await else {
                return self.shared.runner.note(STILL_REFRESHING);
            };
            let wait = Wait { waiters: &waiters, began, deadline };
            if ends_the_turn {
                let _ = timeout_at(deadline, wait.at_the_end_of_a_turn()).await;
            } else if patience == limit || !wait.is_slower_than(patience) {
                let _ =
                    timeout_at(deadline.min(Instant::now() + patience), wait.after_a_call()).await;
            }
            drop(waiters);
            let Some(have_the_edit) = self.shared.runner.state.lock().other_builds_due() else {
                return;
            };
            patience = if have_the_edit { limit } else { config.lint_limit() };
            let (this, due) = (self.clone(), Event::OtherBuildsDue(deadline - Instant::now()));
            // Even with no time left they are started, so that the report can say what is running.
            latest = latest.max(Instant::now() + REPORT_ALLOWANCE / 2);
            observed = unblock(move || this.shared.runner.handle(due, &this.cx, &[])).boxed();
        }
    }

    /// Explains what the next report will tell, with what the call has left of its limit.
    async fn explain(&self, began: Instant, ends_the_turn: bool) {
        let (cx, Shared { runner, deadline, trial, .. }) = (&self.cx, &*self.shared);
        let (wanted, changes) = {
            let State { explanations, checkers, outbox, .. } = &*runner.state.lock();
            let wanted = explanations.wanted(checkers, &outbox.next.previews, ends_the_turn);
            if wanted.is_empty() || !cx.setup.config.explain {
                return;
            }
            (wanted, explanations.changes.clone())
        };
        let slots: HashMap<_, _> =
            cx.shared.slots.all().into_iter().map(|it| (checker_id(&it), it)).collect();
        let finder =
            |(found, id): &Untold| Some((found.clone(), Arc::clone(slots.get(id.as_ref()?)?)));
        let limits = cx.setup.config.explain_limits(began.elapsed());
        let [fixes, declarations, deadline] =
            limits.map(|it| (*deadline.lock()).min(Instant::now() + it));
        let explainer = Explainer {
            cx: cx.clone(),
            finders: wanted.iter().filter_map(finder).collect(),
            drafts: Arc::default(),
            changes,
            effort: ERRORS_ASKED_ABOUT,
            deadlines: Deadlines { fixes, declarations, unknown_names: deadline },
        };
        let (found, ids): (_, Vec<_>) = wanted.into_iter().unzip();
        let latest = deadline.max(Instant::now()) + REPORT_ALLOWANCE / 2;
        if let Ok(Explained { diagnostics, unfinished }) =
            timeout_at(latest, explainer.explain(found)).await
        {
            runner.state.lock().explanations.keep(diagnostics.into_iter().zip(ids));
            *trial.lock() = unfinished;
        }
    }

    /// Refreshes the files, gives their changes to the open calls, and runs `observe`. It blocks.
    fn with_observer(
        &self,
        step: Step,
        mut calls: Vec<(ToolCall, Outcome)>,
        observe: impl FnOnce(&mut Observer<'_>, Vec<(ToolCall, Outcome)>),
    ) -> Vec<Waiter> {
        let (cx, Shared { key, attribution, runner, .. }) = (&self.cx, &*self.shared);
        let paths = calls.iter_mut().flat_map(|(call, _)| &mut call.paths);
        paths.for_each(|path| *path = cx.setup.resolve(path));
        let edits = calls.iter().filter(|(call, _)| call.kind == Kind::Edit);
        let named: Vec<_> = edits.flat_map(|(call, _)| call.paths.clone()).collect();
        let is_at_a_command =
            calls.iter().any(|(call, _)| ![Kind::Edit, Kind::Read].contains(&call.kind));
        let mut tracker = match step {
            // An edit can own no change but to its files. An open command could own any.
            Step::BeforeAnEdit if !attribution.lock().has_open_calls() => {
                cx.refresh_in(Extent::Around(&named), &named)
            }
            Step::BeforeAnEdit | Step::EndOfTurn | Step::First => cx.refresh(&named),
            Step::Later => cx.refresh_again(),
        };
        let (changes, git) = tracker.take_changes(&named, is_at_a_command);
        let data: Vec<_> =
            changes.keys().chain(&named).filter(|it| !language::is_code(it)).cloned().collect();
        if is_at_a_command || !data.is_empty() {
            cx.find_inputs(&mut tracker, &data);
        }
        attribution.lock().record(changes, tracker.revision(), &git, std::time::Instant::now());
        let mut observer = Observer {
            cx,
            tracker: &tracker,
            attribution,
            session: *key,
            runner,
            waiters: Vec::new(),
        };
        observe(&mut observer, calls);
        let waiters = observer.waiters;
        tracker.allow_reuse(!attribution.lock().has_open_calls());
        waiters
    }

    async fn take(&self, kind: ReportKind) -> Report {
        if !self.cx.setup.config.enabled {
            return self.empty_report();
        }
        let (this, (sender, mut receiver)) = (self.clone(), oneshot::channel());
        let taken = unblock(move || {
            this.with_observer(Step::Later, Vec::new(), |observer, _| {
                observer.update_checkers();
                // What is taken for a caller who has left would never be told.
                if !sender.is_closed() {
                    let _ = sender.send(this.report(kind));
                }
            })
        });
        let deadline = self.shared.deadline.lock().max(Instant::now() + REPORT_ALLOWANCE);
        let _ = timeout_at(deadline, taken).await;
        receiver.close();
        receiver.try_recv().unwrap_or_else(|_| {
            self.shared.runner.note(STILL_REFRESHING);
            self.report(ReportKind::StatusOnly)
        })
    }

    fn report(&self, kind: ReportKind) -> Report {
        let (mut report, runner) = (self.empty_report(), &self.shared.runner);
        runner.state.lock().take_report(kind, &mut report, |job| runner.activity(job));
        report
    }

    fn empty_report(&self) -> Report {
        Report::new(self.cx.setup.root().to_owned(), self.cx.setup.config.max_diagnostics_per_file)
    }
}

/// The occasion for a refresh of the files.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    BeforeAnEdit,
    EndOfTurn,
    /// The first that any other event of the agent causes.
    First,
    Later,
}

/// For the daemon, whose sessions outlive it and have a new caller with each request.
#[cfg(feature = "cli")]
impl Session {
    pub(crate) fn for_caller(&self, cx: &Context, elapsed: Duration) -> Self {
        Self { cx: cx.clone(), shared: Arc::clone(&self.shared), elapsed }
    }

    /// Begins a turn without waiting, if it is a large project's first and so has nothing to tell. The files
    /// are then listed while the model thinks.
    pub(crate) fn begin_turn_at_once(&self) -> bool {
        let is_blank = {
            let state = self.state().lock();
            state.checkers.is_empty() && state.open_calls.is_empty()
        };
        if !is_blank || !self.cx.has_a_long_listing_ahead() {
            return false;
        }
        self.shared.runner.send(Event::TurnBegun);
        self.shared.runner.send(Event::ReportDue(crate::files::Revision::default()));
        let cx = self.cx.clone();
        tokio::task::spawn_blocking(move || cx.find_inputs(&mut cx.tracker(), &[]));
        true
    }

    /// When the reply to the latest call must leave.
    pub(crate) fn latest_reply(&self) -> Instant {
        *self.shared.deadline.lock() + REPORT_ALLOWANCE
    }

    pub(crate) fn state(&self) -> &Mutex<State> {
        &self.shared.runner.state
    }

    /// For an event that is sent again because its reply was lost, as when the daemon is killed. A
    /// report may be on record that never reached the agent, and a call's changes may be lost.
    pub(crate) fn recover(&self, ends_a_call: bool, ends_the_turn: bool) {
        self.shared.runner.send(if ends_the_turn { Event::NotSentBack } else { Event::Forgot });
        if ends_a_call {
            self.shared.runner.note(observer::LOST_A_CALL);
        }
    }

    /// What changes from now on is not this call's doing, although its check is still to come.
    pub(crate) async fn tool_ended(&self, call: &ToolCall) {
        self.observe(vec![(call.clone(), Outcome::Succeeded)], Step::First, |observer, calls| {
            observer.attribution.lock().end(observer.session, &calls[0].0);
        })
        .await;
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.attribution.lock().close_all(self.key);
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session").field("root", &self.cx.setup.root()).finish_non_exhaustive()
    }
}
