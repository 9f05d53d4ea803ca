//! `aftercheck status` and `aftercheck stop`.

use std::time::Duration;

use anyhow::{Context, Result};

use super::context::workspace_root;
use super::exit::Exit;
use super::terminal::say;
use crate::daemon::client;
use crate::daemon::protocol::{Reply, Request};
use crate::model::count;
use crate::model::escape::visible_path;

const STATUS_LIMIT: Duration = Duration::from_secs(10);

pub(super) async fn status() -> Result<Exit> {
    let root = workspace_root()?;
    say(format!("workspace: {}", visible_path(&root)))?;
    say(format!("log: {}", visible_path(&client::log_file(&root))))?;
    let reply =
        tokio::time::timeout(STATUS_LIMIT, client::ask_if_running(&root, &Request::Status)).await;
    let Some(Reply::Status(status)) = reply.context("the daemon does not answer")?? else {
        return say("daemon: not running").map(|()| Exit::Success);
    };
    say(format!(
        "daemon: running (pid {}), {}",
        status.process_id,
        count(status.sessions, "session")
    ))?;
    for server in status.servers {
        let process = server.process_id.map(|id| format!(" (pid {id})")).unwrap_or_default();
        let memory =
            server.memory_bytes.map(|bytes| format!(", {} MB", bytes >> 20)).unwrap_or_default();
        let environment =
            server.environment.map(|it| format!(", for {}", visible_path(&it))).unwrap_or_default();
        let times: Vec<_> =
            server.recent_answers.iter().map(|it| it.as_millis().to_string()).collect();
        let times = if times.is_empty() {
            String::new()
        } else {
            format!("; last answers took {} ms", times.join(", "))
        };
        say(format!(
            "{}: {}{process}{memory}, in {}{environment}{times}",
            server.name,
            server.state,
            visible_path(&server.root)
        ))?;
    }
    Ok(Exit::Success)
}

pub(super) async fn stop() -> Result<Exit> {
    let stopped = client::stop(&workspace_root()?).await?;
    say(if stopped > 0 { "Stopped." } else { "No daemon is running for this workspace." })?;
    Ok(Exit::Success)
}
