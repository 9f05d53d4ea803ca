//! A queue of lines for the editor or the agent.

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

/// Lines on their way to one side. Sending never waits, so a side that does not read blocks nobody.
pub(super) type Outbox = mpsc::UnboundedSender<Vec<u8>>;

/// The stream is closed when the outbox is dropped and empty.
pub(super) fn outbox(
    mut stream: impl AsyncWrite + Send + Unpin + 'static,
) -> (Outbox, JoinHandle<()>) {
    let (outbox, mut lines) = mpsc::unbounded_channel::<Vec<u8>>();
    let write = async move {
        while let Some(line) = lines.recv().await
            && stream.write_all(&line).await.is_ok()
            && stream.flush().await.is_ok()
        {}
    };
    (outbox, tokio::spawn(write))
}
