//! Stands between an editor and an agent that speak the Agent Client Protocol. It passes on every
//! line that it has no business with exactly as it came.

mod conversation;
mod session;

use std::ffi::OsString;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::StreamExt;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::process::Command;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use self::conversation::Conversation;
use crate::daemon::system::termination;
use crate::lines::lines_of;

/// How long an agent gets to exit once its editor has left.
const FAREWELL: Duration = Duration::from_secs(5);
/// For the last lines of an agent whose children still hold its pipe.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// Lines on their way to one side. Sending never waits, so a side that does not read blocks nobody.
type Outbox = mpsc::UnboundedSender<Vec<u8>>;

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
    let (mut termination, mut farewell) =
        (Box::pin(termination()?), Box::pin(sleep(Duration::MAX)));
    let mut has_editor = true;
    let status = loop {
        tokio::select! {
            line = from_editor.recv(), if has_editor => if let Some(line) = line {
                conversation.hear_editor(line).await;
            } else {
                has_editor = false;
                conversation.hang_up();
                farewell = Box::pin(sleep(FAREWELL));
            },
            Some(line) = from_agent.recv() => conversation.hear_agent(line).await,
            Some(finished) = conversation.work.next() => conversation.finish(finished),
            status = agent.wait() => break status?,
            () = &mut farewell => break end(&mut agent).await?,
            () = &mut termination => break end(&mut agent).await?,
        }
    };
    while let Ok(Some(line)) = timeout(LAST_WORDS, from_agent.recv()).await {
        conversation.hear_agent(line).await;
    }
    conversation.release_all();
    let _ = timeout(FAREWELL, writing).await;
    Ok(status)
}

async fn end(agent: &mut tokio::process::Child) -> std::io::Result<ExitStatus> {
    // A launcher such as `npx` must get the chance to end its own child.
    #[cfg(unix)]
    if let Some(id) = agent.id().and_then(|id| rustix::process::Pid::from_raw(id.cast_signed()))
        && rustix::process::kill_process(id, rustix::process::Signal::TERM).is_ok()
        && let Ok(status) = timeout(FAREWELL, agent.wait()).await
    {
        return status;
    }
    agent.start_kill()?;
    agent.wait().await
}

/// The stream is closed when the outbox is dropped and empty.
fn outbox(mut stream: impl AsyncWrite + Send + Unpin + 'static) -> (Outbox, JoinHandle<()>) {
    let (outbox, mut lines) = mpsc::unbounded_channel::<Vec<u8>>();
    let write = async move {
        while let Some(line) = lines.recv().await
            && stream.write_all(&line).await.is_ok()
            && stream.flush().await.is_ok()
        {}
    };
    (outbox, tokio::spawn(write))
}
