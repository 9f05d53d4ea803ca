//! Takes an event to a workspace's daemon, and is back on time.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::time::timeout;

use super::visits::Visits;
use crate::config::Config;
use crate::daemon::client;
use crate::daemon::protocol::{Caller, Event, Reply, Request, SessionId};

/// For taking the report, on top of the configured limit.
const GRACE: Duration = Duration::from_millis(100);
/// The daemon stops waiting this much early, or a twentieth of the limit, to have the report back in time.
const MOST_HEAD_START: Duration = Duration::from_millis(100);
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
    let config = Config::load(root)?;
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
    let request = Request::Hook {
        caller: Caller::new(config).after(if manner == Manner::Hurried {
            limit
        } else {
            MOST_HEAD_START.min(limit / 20)
        }),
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
    timeout(LEAST_WAIT.max(limit + GRACE), reply).await.context("no answer came in time")?
}
