//! Stands between an editor and an agent that speak the Agent Client Protocol. It passes on every
//! line that does not concern it exactly as it came.

mod conversation;
mod outbox;
mod session;

use std::ffi::OsString;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::StreamExt;
use tokio::process::Command;
use tokio::time::{sleep, timeout};

use self::conversation::Conversation;
use self::outbox::outbox;
use crate::daemon::system::termination;
use crate::lines::lines_of;

/// How long an agent gets to exit once its editor has left.
const EXIT_LIMIT: Duration = Duration::from_secs(5);
/// How long to wait for more output after the agent has exited: its children may hold the pipe.
const DRAIN_LIMIT: Duration = Duration::from_millis(200);

/// Returns how the agent ended.
pub(crate) async fn run(program: &OsString, arguments: &[OsString]) -> Result<ExitStatus> {
    let missing = || format!("cannot start `{}`; name an agent that speaks ACP", program.display());
    let mut command = Command::new(which::which(program).ok().with_context(missing)?);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut agent = command.spawn().with_context(missing)?;
    let (stdin, stdout) = agent.stdin.take().zip(agent.stdout.take()).context("it has no pipes")?;
    let (mut from_editor, mut from_agent) = (lines_of(tokio::io::stdin()), lines_of(stdout));
    let ((to_editor, writing), (to_agent, _)) = (outbox(tokio::io::stdout()), outbox(stdin));
    let mut conversation = Conversation::new(to_editor, to_agent);
    let (mut termination, mut exit_deadline) =
        (Box::pin(termination()?), Box::pin(sleep(Duration::MAX)));
    let mut has_editor = true;
    let status = loop {
        tokio::select! {
            line = from_editor.recv(), if has_editor => if let Some(line) = line {
                conversation.on_editor_line(line).await;
            } else {
                has_editor = false;
                conversation.close_agent_input();
                exit_deadline = Box::pin(sleep(EXIT_LIMIT));
            },
            Some(line) = from_agent.recv() => conversation.on_agent_line(line).await,
            Some(finished) = conversation.work.next() => conversation.finish(finished),
            status = agent.wait() => break status?,
            () = &mut exit_deadline => break end(&mut agent).await?,
            () = &mut termination => break end(&mut agent).await?,
        }
    };
    while let Ok(Some(line)) = timeout(DRAIN_LIMIT, from_agent.recv()).await {
        conversation.on_agent_line(line).await;
    }
    conversation.release_all();
    let _ = timeout(EXIT_LIMIT, writing).await;
    Ok(status)
}

async fn end(agent: &mut tokio::process::Child) -> std::io::Result<ExitStatus> {
    // A launcher such as `npx` must get the chance to end its own child.
    #[cfg(unix)]
    if let Some(id) = agent.id().and_then(|id| rustix::process::Pid::from_raw(id.cast_signed()))
        && rustix::process::kill_process(id, rustix::process::Signal::TERM).is_ok()
        && let Ok(status) = timeout(EXIT_LIMIT, agent.wait()).await
    {
        return status;
    }
    agent.start_kill()?;
    agent.wait().await
}
