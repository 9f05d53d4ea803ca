//! Takes an event to a workspace's daemon, and is back on time.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::time::{Instant, timeout_at};

use super::visits::Visits;
use crate::config::Config;
use crate::daemon::client;
use crate::daemon::protocol::{Caller, Event, Reply, Request, SessionId};

/// For the report to come back once the daemon has stopped waiting. It is taken out of the limit, as
/// far as a tenth of that goes, since a busy machine needs the margin to start and end this process.
const RETURN_TRIP: Duration = Duration::from_millis(200);
/// However short the limit, a daemon must be able to start and to book the call.
const LEAST_WAIT: Duration = Duration::from_millis(700);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manner {
    /// The reply reaches the model.
    Heard,
    /// What there is to tell stays queued.
    Unheard,
    /// Unheard, and waiting for no server.
    Hurried,
}

/// `None` if aftercheck is turned off, or the event was not worth starting a daemon for.
pub(crate) async fn tell_daemon(
    root: &Path,
    session: &SessionId,
    event: Event,
    manner: Manner,
) -> Result<Option<Reply>> {
    let (began, config) = (Instant::now(), Config::load(root)?);
    if !config.enabled {
        return Ok(None);
    }
    if event.may_change_files() {
        Visits::of(&session.session).add(root);
    }
    let limit =
        if matches!(event, Event::Stop { .. }) { config.stop_limit() } else { config.edit_limit() };
    let is_worth_a_daemon = match &event {
        Event::End | Event::ToolEnded(_) => false,
        Event::AfterTools(calls)
            if config.start_on_read && calls.iter().any(|(call, _)| !call.paths().is_empty()) =>
        {
            true
        }
        Event::BeforeTool(_) | Event::AfterTools(_) => event.may_change_files(),
        Event::Prompt | Event::Compacted | Event::Stop { .. } => true,
    };
    let head_start = RETURN_TRIP.min(limit / 10);
    let spent = if manner == Manner::Hurried { limit } else { head_start + began.elapsed() };
    let request = Request::Hook {
        caller: Caller::new(config).after(spent),
        session: session.clone(),
        event,
        is_heard: manner == Manner::Heard,
        is_repeat: false,
    };
    let reply = async {
        if is_worth_a_daemon {
            client::ask(root, request, &|_, _| ()).await.map(Some)
        } else {
            client::ask_if_running(root, &request).await
        }
    };
    let wait = LEAST_WAIT.max(limit.saturating_sub(head_start) + RETURN_TRIP);
    timeout_at(began + wait, reply).await.context("no answer came in time")?
}
