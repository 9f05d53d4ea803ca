//! One hook call: the agent's JSON in, its reply out, on time and without ever failing the agent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::join_all;
use serde_json::Value;
use tokio::time::timeout;

use super::visits::Visits;
use super::{Hook, named};
use crate::config::Config;
use crate::daemon::protocol::{Caller, Event, Reply, Request, SessionId};
use crate::daemon::{client, root};
use crate::model::report::{Note, NoteKind, Report};
use crate::session::call::ToolCall;

/// For starting the daemon and taking the report, on top of the configured limit.
const GRACE: Duration = Duration::from_millis(500);

/// What to print for a payload, if anything.
pub(crate) async fn answer(
    agent: &str,
    event_name: Option<&str>,
    payload: &[u8],
) -> Result<Option<Value>> {
    let agent = named(agent)?;
    let payload =
        crate::lsp::framing::parse_leniently(payload).context("the hook's input is not JSON")?;
    let Some(hook) = agent.read(&payload, event_name) else { return Ok(None) };
    let routes = routes(&hook);
    let reports =
        join_all(routes.into_iter().map(|(root, event)| tell(root, &hook.session, event))).await;
    let report =
        reports.into_iter().flatten().filter(|report| !report.is_empty()).reduce(Report::joined);
    Ok(report.map(|report| agent.reply(&hook, &report)))
}

/// The workspaces that an event concerns, each with its part of it.
fn routes(hook: &Hook) -> BTreeMap<PathBuf, Event> {
    let here = root::of(Path::new(""), &hook.working_dir);
    let visits = Visits::of(&hook.session.session);
    let root_of = |call: &ToolCall| {
        let named = call.paths().first().map(|path| root::of(path, &hook.working_dir));
        // A command may end in another workspace than it began in.
        let is_over = matches!(hook.event, Event::AfterTools(_));
        named
            .or_else(|| visits.take_start(call.id()).filter(|_| is_over))
            .unwrap_or_else(|| here.clone())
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
                visits.roots().chain([here.clone()]).map(|root| (root, event.clone())).collect();
            if *event == Event::End {
                visits.forget();
            }
            routes
        }
    }
}

async fn tell(root: PathBuf, session: &SessionId, event: Event) -> Option<Report> {
    let is_owed_a_check =
        event == Event::Stop || (matches!(event, Event::AfterTools(_)) && event.may_change_files());
    match ask(&root, session, event).await {
        Ok(Some(Reply::Report(report))) => Some(report),
        Ok(_) => None,
        Err(error) => is_owed_a_check.then(|| {
            let mut report = Report::new(root, 1);
            report.note(Note::new(
                NoteKind::Incomplete,
                format!("the changes were not checked: {error:#}"),
            ));
            report
        }),
    }
}

async fn ask(root: &Path, session: &SessionId, event: Event) -> Result<Option<Reply>> {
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
    let limit = if event == Event::Stop { config.stop_limit() } else { config.edit_limit() };
    let is_worth_a_daemon = match &event {
        Event::End => false,
        Event::AfterTools(calls)
            if config.start_on_read && calls.iter().any(|(call, _)| !call.paths().is_empty()) =>
        {
            true
        }
        Event::BeforeTool(_) | Event::AfterTools(_) => event.may_change_files(),
        Event::Prompt | Event::Compacted | Event::Stop => true,
    };
    let request = Request::Hook { caller: Caller::new(config), session: session.clone(), event };
    let reply = async {
        if is_worth_a_daemon {
            client::ask(root, request, &|_, _| ()).await.map(Some)
        } else {
            client::ask_if_running(root, &request).await
        }
    };
    timeout(limit + GRACE, reply).await.context("no answer came in time")?
}
