//! The framing of MCP and ACP: one message on each line.

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::sync::mpsc;

const MAX_MESSAGE_BYTES: u64 = 64 << 20;

/// The lines of a stream, each with its ending. They are read ahead, since a channel can be waited
/// on beside other things and a half-read line cannot.
pub(crate) fn lines_of(stream: impl AsyncRead + Send + Unpin + 'static) -> mpsc::Receiver<Vec<u8>> {
    let (sender, lines) = mpsc::channel(16);
    tokio::spawn(async move {
        let (mut stream, mut line) = (BufReader::new(stream), Vec::new());
        // A longer line comes in pieces.
        while let Ok(1..) = (&mut stream).take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line).await
            && sender.send(std::mem::take(&mut line)).await.is_ok()
        {}
    });
    lines
}
