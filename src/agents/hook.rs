//! One hook call: the agent's JSON in, its reply out, on time and without ever failing the agent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use futures_util::future::join_all;
use serde_json::Value;
use tokio::time::timeout;

use super::journal::Entry;
use super::payload::{self, Hook, Parties};
use super::visits::Visits;
use super::{Agent, Moment};
use crate::config::Config;
use crate::daemon::protocol::{Caller, Event, Reply, Request};
use crate::daemon::{client, root};
use crate::lsp::framing::parse_leniently;
use crate::model::report::{Note, NoteKind, Report};
use crate::session::call::ToolCall;

/// For starting the daemon and taking the report, on top of the configured limit.
const GRACE: Duration = Duration::from_millis(500);
const MAX_FILES_LOGGED: usize = 20;

/// Marks an entry that its file's own agent does not need, as that has an event for whole batches.
pub(crate) const FOR_GUESTS: &str = "--for-guests";

/// One call of `aftercheck hook`.
pub(crate) struct Invocation {
    parties: Parties,
    event_name: String,
    moment: Moment,
    payload: serde_json::Result<Value>,
    began: Instant,
}

impl Invocation {
    /// `None` for an event of no interest. Flags that it does not know are no reason to fail.
    pub(crate) fn new(arguments: &[String], input: &[u8]) -> Result<Option<Self>> {
        let mut words = arguments.iter().filter(|word| !word.starts_with('-'));
        let host = Agent::named(words.next().map_or("", String::as_str))?;
        let payload = parse_leniently(input);
        let fields = payload.as_ref().unwrap_or(&Value::Null);
        let parties = Parties::of(host, fields);
        let own_name = match &payload {
            Ok(payload) => payload["hook_event_name"].as_str().map(str::to_owned),
            Err(_) => payload::event_name(input),
        };
        let event_name = own_name.or(words.next().cloned()).unwrap_or_default();
        let is_spare = !parties.has_a_guest() && arguments.iter().any(|word| word == FOR_GUESTS);
        let moment = parties.moment(&event_name).filter(|_| !is_spare);
        let began = Instant::now();
        Ok(moment.map(|moment| Self { parties, event_name, moment, payload, began }))
    }

    /// What to print, if anything.
    pub(crate) async fn answer(&self) -> Result<Option<Value>> {
        let payload =
            self.payload.as_ref().map_err(ToString::to_string).map_err(anyhow::Error::msg);
        let payload = payload.context("the hook's input is not JSON")?;
        ensure!(payload.is_object(), "the hook's input is not a JSON object");
        let hook = self.parties.read(self.moment, payload);
        let here = root::of(Path::new(""), &hook.working_dir);
        if self.parties.has_a_guest() && self.parties.caller.is_registered(&here) {
            return Ok(None);
        }
        let routes = routes(&hook, &here).into_iter();
        let reports = join_all(routes.map(|(root, event)| self.tell(root, &hook, event))).await;
        let told = reports.into_iter().flatten().filter(|report| !report.is_empty());
        let Some(mut report) = told.reduce(Report::joined) else { return Ok(None) };
        // From outside a nested worktree, its own paths would name other files.
        if report.root.starts_with(&here) && here.join(".git").exists() {
            report.root = here;
        }
        Ok(self.reply(&report))
    }

    /// The line that says why an edit went unchecked.
    pub(crate) fn apology(&self, error: &anyhow::Error) -> Option<Value> {
        let here = root::of(Path::new(""), &std::env::current_dir().unwrap_or_default());
        let is_off = Config::load(&here).is_ok_and(|config| !config.enabled);
        let is_owed = self.moment.follows_a_tool() && self.parties.is_heard(self.moment) && !is_off;
        self.reply(&unchecked(here, error)).filter(|_| is_owed)
    }

    fn reply(&self, report: &Report) -> Option<Value> {
        self.parties.caller.reply(&self.event_name, self.moment, report)
    }

    async fn tell(&self, root: PathBuf, hook: &Hook, event: Event) -> Option<Report> {
        let is_owed_a_check = matches!(event, Event::Stop { may_block: true })
            || (self.moment.follows_a_tool() && event.may_change_files());
        let report = match ask(&root, hook, event).await {
            Ok(Some(Reply::Report(report))) => report,
            Err(error) if is_owed_a_check && hook.is_heard => unchecked(root.clone(), &error),
            _ => return None,
        };
        if is_owed_a_check || !report.is_empty() {
            // Without a state folder there is nowhere to say so either.
            let _ = self.entry(hook, &report).append(&root);
        }
        Some(report)
    }

    fn entry(&self, hook: &Hook, report: &Report) -> Entry {
        let edited: std::collections::BTreeSet<_> = report.edited.iter().cloned().collect();
        Entry {
            time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            agent: self.parties.caller.name.clone(),
            session: hook.session.session.clone(),
            subagent: hook.session.subagent.clone(),
            event: self.event_name.clone(),
            edited: edited.into_iter().take(MAX_FILES_LOGGED).collect(),
            waited_ms: self.began.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
            verdict: report.verdict,
            told: self.parties.caller.text(self.moment, report),
        }
    }
}

fn unchecked(root: PathBuf, error: &anyhow::Error) -> Report {
    let mut report = Report::new(root, 1);
    let message = format!("the changes were not checked: {error:#}");
    report.note(Note::new(NoteKind::Incomplete, message));
    report
}

/// The workspaces that an event concerns, each with its part of it.
fn routes(hook: &Hook, here: &Path) -> BTreeMap<PathBuf, Event> {
    let visits = Visits::of(&hook.session.session);
    let root_of = |call: &ToolCall| {
        let named = call.paths().first().map(|path| root::of(path, &hook.working_dir));
        // A command may end in another workspace than it began in.
        let is_over = matches!(hook.event, Event::AfterTools(_));
        named
            .or_else(|| visits.take_start(call.id()).filter(|_| is_over))
            .unwrap_or_else(|| here.to_owned())
    };
    match &hook.event {
        Event::BeforeTool(call) => [(root_of(call), hook.event.clone())].into(),
        Event::AfterTools(calls) => {
            let mut by_root: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for finished in calls {
                by_root.entry(root_of(&finished.0)).or_default().push(finished.clone());
            }
            by_root.into_iter().map(|(root, calls)| (root, Event::AfterTools(calls))).collect()
        }
        event => {
            let routes =
                visits.roots().chain([here.to_owned()]).map(|root| (root, event.clone())).collect();
            if *event == Event::End {
                visits.forget();
            }
            routes
        }
    }
}

async fn ask(root: &Path, hook: &Hook, event: Event) -> Result<Option<Reply>> {
    let Hook { session, is_heard, .. } = hook;
    let config = Config::load(root)?;
    if !config.enabled {
        return Ok(None);
    }
    if event.may_change_files() {
        let visits = Visits::of(&session.session);
        visits.add(root);
        if let Event::BeforeTool(call) = &event
            && call.paths().is_empty()
        {
            visits.note_start(call.id(), root);
        }
    }
    let limit =
        if matches!(event, Event::Stop { .. }) { config.stop_limit() } else { config.edit_limit() };
    let is_worth_a_daemon = match &event {
        Event::End => false,
        Event::AfterTools(calls)
            if config.start_on_read && calls.iter().any(|(call, _)| !call.paths().is_empty()) =>
        {
            true
        }
        Event::BeforeTool(_) | Event::AfterTools(_) => event.may_change_files(),
        Event::Prompt | Event::Compacted | Event::Stop { .. } => true,
    };
    let request = Request::Hook {
        caller: Caller::new(config),
        session: session.clone(),
        event,
        is_heard: *is_heard,
    };
    let reply = async {
        if is_worth_a_daemon {
            client::ask(root, request, &|_, _| ()).await.map(Some)
        } else {
            client::ask_if_running(root, &request).await
        }
    };
    timeout(limit + GRACE, reply).await.context("no answer came in time")?
}
