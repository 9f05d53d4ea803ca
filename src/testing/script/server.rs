//! The fake server's side of the protocol.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use super::{Channel, Script};
use crate::lsp::framing;
use crate::model::position::Encoding;
use crate::model::text::Text;
use crate::model::uri;
use crate::testing::faults::Fault;
use crate::testing::language;

const POLL: Duration = Duration::from_millis(10);

struct Server {
    script: Script,
    root: PathBuf,
    open: HashMap<PathBuf, Text>,
    clean: HashSet<PathBuf>,
    /// The files of the last check of the whole project.
    published: Vec<PathBuf>,
    loaded_at: Instant,
    unanswered: watch::Sender<usize>,
    outbox: mpsc::UnboundedSender<Value>,
    delayed: JoinSet<()>,
}

impl Script {
    /// Runs the server as a task, and returns the client's ends for
    /// [`attach`](crate::LanguageServer::attach).
    pub fn connect(self) -> (impl AsyncRead + Send + Unpin, impl AsyncWrite + Send + Unpin) {
        let (client, server) = tokio::io::duplex(1 << 16);
        let (reader, writer) = tokio::io::split(server);
        tokio::spawn(self.serve(reader, writer));
        tokio::io::split(client)
    }

    /// Serves one client. An error means that the server crashed, as told to or otherwise.
    pub async fn serve(
        self,
        reader: impl AsyncRead + Unpin,
        writer: impl AsyncWrite + Unpin,
    ) -> io::Result<()> {
        serve(self, reader, writer).await
    }
}

async fn serve(
    script: Script,
    reader: impl AsyncRead + Unpin,
    mut writer: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let (outbox, mut unsent) = mpsc::unbounded_channel();
    let mut server = Server {
        script,
        root: PathBuf::new(),
        open: HashMap::new(),
        clean: HashSet::new(),
        published: Vec::new(),
        loaded_at: Instant::now(),
        unanswered: watch::Sender::new(0),
        outbox,
        delayed: JoinSet::new(),
    };
    let fault = watch::Sender::new(None);
    let read = async {
        let (mut reader, mut held) = (BufReader::new(reader), None);
        while let Some(message) = framing::read(&mut reader).await? {
            if message["method"] == "exit" && !server.script.refuses_to_exit {
                break;
            }
            if let Some(due) = server.fault_due(&message).filter(|_| fault.borrow().is_none()) {
                io::stderr().write_all(b"misbehaving, as told\n")?;
                fault.send_replace(Some(due));
                if !due.carries_on() {
                    std::future::pending::<()>().await;
                }
            }
            if server.script.lags && message["method"] == "textDocument/didChange" {
                held.replace(message).map_or(Ok(()), |earlier| server.receive(&earlier))?;
                continue;
            }
            server.receive(&message)?;
            held.take().map_or(Ok(()), |change| server.receive(&change))?;
            if message["method"] == "initialized" && server.script.channel == Channel::Deaf {
                std::future::pending::<()>().await;
            }
        }
        Ok(())
    };
    let write = async {
        let (mut faults, mut repeats) = (fault.subscribe(), 0);
        loop {
            repeats += 1;
            let repeated = faults.clone().borrow().and_then(|fault: Fault| fault.repeated(repeats));
            let (bytes, begun) = tokio::select! {
                biased;
                Ok(()) = faults.changed() => {
                    let begun = *faults.borrow();
                    (begun.map(Fault::bytes).unwrap_or_default().to_vec(), begun)
                }
                Some(mut message) = unsent.recv() => {
                    message["jsonrpc"] = "2.0".into();
                    (framing::frame(&message), None)
                }
                Some(bytes) = async { repeated } => (bytes, None),
            };
            writer.write_all(&bytes).await?;
            writer.flush().await?;
            if matches!(begun, Some(Fault::Exit | Fault::CutOff)) {
                return Err(io::Error::other("misbehaving, as told"));
            }
        }
    };
    tokio::select! {
        ended = read => ended,
        ended = write => ended,
    }
}

impl Server {
    fn fault_due(&self, message: &Value) -> Option<Fault> {
        let text = ["/params/textDocument/text", "/params/contentChanges/0/text"]
            .iter()
            .find_map(|it| message.pointer(it)?.as_str())?;
        language::arguments(text, "misbehave").next()?;
        let is_spent =
            self.script.only_once.as_ref().is_some_and(|it| std::fs::File::create_new(it).is_err());
        self.script.fault.filter(|_| !is_spent)
    }

    fn receive(&mut self, message: &Value) -> io::Result<()> {
        let (id, params) = (&message["id"], &message["params"]);
        let Some(method) = message["method"].as_str() else {
            self.unanswered.send_modify(|unanswered| *unanswered = unanswered.saturating_sub(1));
            return Ok(());
        };
        if let Some(log) = &self.script.log {
            std::fs::File::options()
                .create(true)
                .append(true)
                .open(log)?
                .write_all(format!("{method}\n").as_bytes())?;
        }
        let document = &params["textDocument"];
        let path = document["uri"].as_str().and_then(uri::to_path).unwrap_or_default();
        let checks_all = self.script.channel == Channel::WholeProject;
        let pulls =
            checks_all || matches!(self.script.channel, Channel::Pull | Channel::RegisteredPull);
        match method {
            "initialize" => self.initialize(id, params),
            "initialized" => self.initialized(),
            "textDocument/didOpen" => {
                self.clean.remove(&path);
                self.changed(&path, &document["version"], &document["text"])?;
            }
            "textDocument/didChange"
                if self.script.needs_ranges
                    && !self.is_whole(&path, &params["contentChanges"][0]["range"]) => {}
            "textDocument/didChange" => {
                self.changed(&path, &document["version"], &params["contentChanges"][0]["text"])?;
            }
            "textDocument/didClose" => {
                self.open.remove(&path);
                if self.script.clears_on_close {
                    self.send(publish(&path, &Value::Null, &[]));
                }
            }
            "textDocument/diagnostic" if pulls => {
                let (text, found) = self.check(&path)?;
                let found = if Instant::now() < self.loaded_at { Vec::new() } else { found };
                self.send_when_done(
                    &text,
                    Instant::now(),
                    json!({"id": id, "result": {"kind": "full", "items": found}}),
                );
            }
            "textDocument/diagnostic" if self.script.channel == Channel::Refusing => {
                self.refuse(id, -32603, "not today");
            }
            "workspace/executeCommand" if checks_all => self.check_all(id)?,
            "textDocument/codeAction" if self.script.ignores_code_actions => {}
            "shutdown" if self.script.refuses_to_exit => {}
            "shutdown" => self.send(json!({"id": id, "result": null})),
            _ if id.is_null() || self.script.ignores_unknown_requests => {}
            _ => self.refuse(id, -32601, "unknown method"),
        }
        Ok(())
    }

    fn is_whole(&self, path: &Path, range: &Value) -> bool {
        let text = self.open.get(path).map_or("", |it| it.as_ref());
        let (line, last) = text.split('\n').enumerate().last().unwrap_or_default();
        *range
            == json!({"start": {"line": 0, "character": 0}, "end": {"line": line, "character": last.encode_utf16().count()}})
    }

    fn initialize(&mut self, id: &Value, params: &Value) {
        self.root = params["workspaceFolders"][0]["uri"]
            .as_str()
            .and_then(uri::to_path)
            .unwrap_or_default();
        let capabilities = json!({
            "textDocumentSync": 1 + u8::from(self.script.needs_ranges),
            "positionEncoding": self.script.encoding,
            "codeActionProvider": self.script.ignores_code_actions,
            "diagnosticProvider": matches!(self.script.channel, Channel::Pull | Channel::Refusing).then(|| json!({})),
        });
        let result = json!({"id": id, "result": {"capabilities": capabilities, "serverInfo": {"name": "toy"}}});
        self.send_at(Instant::now() + Duration::from_millis(self.script.initialize_ms), result);
    }

    fn initialized(&mut self) {
        let register = |method| json!({"registrations": [{"id": method, "method": method}]});
        let mut requests = Vec::new();
        if self.script.channel == Channel::RegisteredPull {
            requests.push(("client/registerCapability", register("textDocument/diagnostic")));
        }
        if self.script.asks_first {
            requests.extend([
                ("workspace/configuration", json!({"items": [{"section": "toy"}]})),
                ("client/registerCapability", register("workspace/didChangeWatchedFiles")),
                ("window/workDoneProgress/create", json!({"token": "spare"})),
                ("toy/unheardOf", json!({})),
            ]);
        }
        let prompt = |it| ("window/showMessageRequest", json!({"type": 1, "message": it}));
        requests.extend(self.script.error_prompt.as_ref().map(prompt));
        self.unanswered.send_replace(requests.len());
        for (id, (method, params)) in requests.into_iter().enumerate() {
            self.send(json!({"id": format!("toy-{id}"), "method": method, "params": params}));
        }
        self.loaded_at = Instant::now() + Duration::from_millis(self.script.loading_ms);
        if self.script.loading_ms > 0 {
            let progress = |kind| json!({"method": "$/progress", "params": {"token": 1, "value": {"kind": kind, "title": "Indexing"}}});
            self.send(progress("begin"));
            self.send_at(self.loaded_at, progress("end"));
        }
    }

    fn changed(&mut self, path: &Path, version: &Value, text: &Value) -> io::Result<()> {
        self.open.insert(path.to_owned(), text.as_str().unwrap_or_default().into());
        if self.script.channel != Channel::Push {
            return Ok(());
        }
        let (text, found) = self.check(path)?;
        let stays_clean = self.clean.remove(path) && found.is_empty();
        self.clean.extend(found.is_empty().then(|| path.to_owned()));
        let version = if self.script.unversioned { &Value::Null } else { version };
        if Instant::now() < self.loaded_at {
            self.send(publish(path, version, &[]));
        }
        if !(stays_clean && self.script.skips_clean) {
            self.send_when_done(&text, self.loaded_at, publish(path, version, &found));
        }
        Ok(())
    }

    fn check_all(&mut self, id: &Value) -> io::Result<()> {
        let files = language::project(&self.root, "any.toy".as_ref(), &self.open);
        let earlier = std::mem::replace(&mut self.published, files.keys().cloned().collect());
        for gone in earlier.iter().filter(|path| !files.contains_key(*path)) {
            self.send(publish(gone, &Value::Null, &[]));
        }
        for path in files.keys() {
            self.send(publish(path, &Value::Null, &self.check(path)?.1));
        }
        let all: Vec<_> = files.values().map(|text| &**text).collect();
        self.send_when_done(&all.join("\n"), Instant::now(), json!({"id": id, "result": null}));
        Ok(())
    }

    fn check(&self, path: &Path) -> io::Result<(Text, Vec<Value>)> {
        let text = self
            .open
            .get(path)
            .cloned()
            .or_else(|| crate::disk::read_text(path).ok())
            .unwrap_or_default();
        let needs_others =
            ["use", "max"].iter().any(|it| language::arguments(&text, it).next().is_some());
        let project = if needs_others {
            language::project(&self.root, path, &self.open)
        } else {
            HashMap::new()
        };
        if language::arguments(&text, "crash").next().is_some() {
            return Err(io::Error::other("crashing, as told"));
        }
        let encoding =
            self.script.encoding.as_deref().and_then(Encoding::named).unwrap_or_default();
        let mut found = language::check(&text, &project, encoding);
        let wanted = self.script.only.as_deref().unwrap_or_default();
        found.retain(|problem| {
            problem["message"].as_str().is_some_and(|message| message.contains(wanted))
        });
        Ok((text, found))
    }

    /// Sends a result once nothing holds it back.
    fn send_when_done(&mut self, text: &str, not_before: Instant, message: Value) {
        let awaited: Vec<_> = language::arguments(text, "wait").map(PathBuf::from).collect();
        let done_at = not_before.max(Instant::now() + Duration::from_millis(self.script.delay_ms));
        if awaited.is_empty() && *self.unanswered.borrow() == 0 {
            return self.send_at(done_at, message);
        }
        let (mut unanswered, outbox) = (self.unanswered.subscribe(), self.outbox.clone());
        self.delayed.spawn(async move {
            drop(unanswered.wait_for(|&unanswered| unanswered == 0).await);
            while !awaited.iter().all(|path| path.exists()) {
                sleep(POLL).await;
            }
            sleep_until(done_at).await;
            drop(outbox.send(message));
        });
    }

    fn send_at(&mut self, time: Instant, message: Value) {
        if time <= Instant::now() {
            return self.send(message);
        }
        let outbox = self.outbox.clone();
        self.delayed.spawn(async move {
            sleep_until(time).await;
            drop(outbox.send(message));
        });
    }

    fn send(&self, message: Value) {
        drop(self.outbox.send(message));
    }

    fn refuse(&self, id: &Value, code: i64, message: &str) {
        self.send(json!({"id": id, "error": {"code": code, "message": message}}));
    }
}

fn publish(path: &Path, version: &Value, found: &[Value]) -> Value {
    let params = json!({"uri": uri::from_path(path), "version": version, "diagnostics": found});
    json!({"method": "textDocument/publishDiagnostics", "params": params})
}
