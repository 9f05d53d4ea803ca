//! JSON-RPC over a reader and a writer. Sending never waits, so a deaf server blocks nobody.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::error::METHOD_NOT_FOUND;
use super::process::{EXIT_OUTPUT_GRACE, Supervision};
use super::{ServerError, framing};

const MAX_UNSENT_BYTES: usize = 128 << 20;

/// Receives what the server sends unasked, in order.
pub(super) trait Handler: Send + 'static {
    /// The result, or `None` for a method that it does not know.
    fn request(&self, method: &str, params: &Value) -> Option<Value>;
    fn notification(&self, method: &str, params: Value);
    /// Whether it has been sent more than it can be expected to hold.
    fn is_flooded(&self) -> bool;
}

/// One connection. Dropping it closes the pipes and ends the process behind them.
pub(super) struct Connection {
    shared: Arc<Shared>,
    _task: AbortOnDropHandle<()>,
}

struct Shared {
    outbox: mpsc::UnboundedSender<Vec<u8>>,
    unsent_bytes: AtomicUsize,
    next_id: AtomicI64,
    pending: Mutex<HashMap<i64, oneshot::Sender<Value>>>,
    /// Why the connection closed, once it has.
    down: watch::Sender<Option<String>>,
    last_line: Arc<Mutex<String>>,
}

impl Connection {
    pub(super) fn new(
        mut reader: impl AsyncRead + Send + Unpin + 'static,
        mut writer: impl AsyncWrite + Send + Unpin + 'static,
        process: Option<Supervision>,
        handler: impl Handler,
    ) -> Self {
        let (outbox, unsent) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared {
            outbox,
            unsent_bytes: AtomicUsize::new(0),
            next_id: AtomicI64::new(1),
            pending: Mutex::default(),
            down: watch::Sender::new(None),
            last_line: process.as_ref().map(|it| Arc::clone(&it.last_line)).unwrap_or_default(),
        });
        let this = Arc::clone(&shared);
        let task = tokio::spawn(async move {
            let has_process = process.is_some();
            let mut exit =
                process.map_or_else(|| Box::pin(std::future::pending()) as _, |it| it.exit);
            // The pipes stay open to the end, or the server's last error would be about them.
            let (fault, may_have_exited) = tokio::select! {
                biased;
                _ = this.closed() => return,
                // Before the reader, which a flood would keep ready for ever.
                error = this.write_all(&mut writer, unsent) => (format!("it stopped reading ({error})"), has_process),
                read = this.read_all(&mut reader, handler) => match read {
                    Ok(()) => ("it closed the connection".to_owned(), has_process),
                    Err(error) => (error.to_string(), has_process && error.kind() == std::io::ErrorKind::UnexpectedEof),
                },
                epitaph = &mut exit => return this.fail(&epitaph),
            };
            // Its standard error may be a moment behind. And how it exited says more than the pipe
            // that broke just before.
            let epitaph = if may_have_exited {
                timeout(2 * EXIT_OUTPUT_GRACE, &mut exit).await.ok()
            } else {
                if has_process {
                    sleep(EXIT_OUTPUT_GRACE).await;
                }
                None
            };
            drop(exit);
            this.fail(&epitaph.unwrap_or(fault));
        });
        Self { shared, _task: AbortOnDropHandle::new(task) }
    }

    pub(super) fn notify(&self, method: &str, params: Value) -> Result<(), ServerError> {
        self.shared.send(call(None, method, params))
    }

    /// Dropping the future cancels the request.
    pub(super) async fn request(&self, method: &str, params: Value) -> Result<Value, ServerError> {
        let id = self.shared.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, response) = oneshot::channel();
        self.shared.pending.lock().insert(id, sender);
        let _cancel = CancelOnDrop { shared: &self.shared, id };
        self.shared.send(call(Some(id), method, params))?;
        let mut response = tokio::select! {
            biased;
            Ok(response) = response => response,
            down = self.closed() => return Err(down),
        };
        match &response["error"] {
            Value::Null => Ok(response["result"].take()),
            error => Err(ServerError::Refused {
                method: method.to_owned(),
                code: error["code"].as_i64().unwrap_or_default(),
                message: explanation(error),
            }),
        }
    }

    pub(super) fn ensure_up(&self) -> Result<(), ServerError> {
        self.shared.ensure_up()
    }

    pub(super) async fn closed(&self) -> ServerError {
        self.shared.closed().await
    }

    pub(super) fn close(&self, reason: String) {
        self.shared.close(reason);
    }

    pub(super) fn fail(&self, fault: &str) {
        self.shared.fail(fault);
    }
}

impl Shared {
    fn send(&self, mut message: Value) -> Result<(), ServerError> {
        self.ensure_up()?;
        message["jsonrpc"] = "2.0".into();
        let frame = framing::frame(&message);
        if self.unsent_bytes.fetch_add(frame.len(), Ordering::Relaxed) > MAX_UNSENT_BYTES {
            self.fail("it stopped reading");
        }
        // With the writer gone, the connection is about to close and say why.
        let _ = self.outbox.send(frame);
        self.ensure_up()
    }

    fn ensure_up(&self) -> Result<(), ServerError> {
        self.down.borrow().clone().map_or(Ok(()), |reason| Err(ServerError::Down(reason)))
    }

    async fn closed(&self) -> ServerError {
        let _ = self.down.subscribe().wait_for(Option::is_some).await;
        ServerError::Down(self.down.borrow().clone().unwrap_or_default())
    }

    /// Of several reasons for closing, the first is kept.
    fn close(&self, reason: String) {
        self.down.send_modify(|down| *down = down.take().or(Some(reason)));
    }

    fn fail(&self, fault: &str) {
        let last_line = self.last_line.lock().clone();
        let last_words = if last_line.is_empty() { "" } else { " after saying: " };
        self.close(format!("{fault}{last_words}{last_line}"));
    }

    async fn read_all(
        &self,
        reader: impl AsyncRead + Unpin,
        handler: impl Handler,
    ) -> std::io::Result<()> {
        let mut reader = BufReader::new(reader);
        while let Some(message) = framing::read(&mut reader).await? {
            tracing::trace!("received {message}");
            if message.is_object() {
                self.dispatch(message, &handler);
            }
            if handler.is_flooded() {
                return Err(std::io::Error::other("it sent more than can be held"));
            }
            // A server that writes without a pause must not starve other tasks.
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }

    fn dispatch(&self, mut message: Value, handler: &impl Handler) {
        let (id, params) = (message["id"].take(), message["params"].take());
        match message["method"].as_str() {
            Some(method) if id.is_null() => handler.notification(method, params),
            Some(method) => {
                let _ = self.send(match handler.request(method, &params) {
                    Some(result) => json!({"id": id, "result": result}),
                    None => json!({"id": id, "error": {"code": METHOD_NOT_FOUND, "message": "unknown method"}}),
                });
            }
            None => {
                let waiting =
                    super::decode::integer(&id).and_then(|id| self.pending.lock().remove(&id));
                if let Some(waiting) = waiting {
                    let _ = waiting.send(message);
                }
            }
        }
    }

    async fn write_all(
        &self,
        mut writer: impl AsyncWrite + Unpin,
        mut unsent: mpsc::UnboundedReceiver<Vec<u8>>,
    ) -> std::io::Error {
        while let Some(frame) = unsent.recv().await {
            if let Err(error) = writer.write_all(&frame).await.and(writer.flush().await) {
                return error;
            }
            self.unsent_bytes.fetch_sub(frame.len(), Ordering::Relaxed);
        }
        std::io::ErrorKind::BrokenPipe.into()
    }
}

/// Servers on the JVM only say "Internal error.", and put a stack trace in `data`. Its first line has the cause.
fn explanation(error: &Value) -> String {
    let cause = error["data"].as_str().and_then(|data| data.lines().next());
    match (error["message"].as_str(), cause) {
        (Some(message), Some(cause)) => format!("{message} {cause}"),
        (Some(message), None) => message.to_owned(),
        (None, _) => error.to_string(),
    }
}

fn call(id: Option<i64>, method: &str, params: Value) -> Value {
    let mut message = json!({"method": method});
    if let Some(id) = id {
        message["id"] = id.into();
    }
    // JSON-RPC allows no `"params": null`, and strict servers enforce that.
    if !params.is_null() {
        message["params"] = params;
    }
    message
}

struct CancelOnDrop<'a> {
    shared: &'a Shared,
    id: i64,
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let unanswered = self.shared.pending.lock().remove(&self.id).is_some();
        if unanswered {
            let _ = self.shared.send(call(None, "$/cancelRequest", json!({"id": self.id})));
        }
    }
}
