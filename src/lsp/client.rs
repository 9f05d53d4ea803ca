//! One running server, spoken to in LSP. It has no opinion on when an answer is current.

mod documents;
mod edits;
mod features;
mod lookup;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::process::Command;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::decode::items;
use super::process::{ProcessGroup, Supervision};
use super::rpc::Connection;
use super::state::State;
use super::{ServerError, handshake};
use crate::model::diagnostic::Diagnostic;
use crate::model::position::Encoding;
use crate::model::uri;
use crate::store::Update;

/// Request cancelled, content modified, server cancelled: all mean "ask again".
const RETRY_CODES: std::ops::RangeInclusive<i64> = -32802..=-32800;
const RETRY_PAUSE: Duration = Duration::from_millis(10);
const SHUTDOWN_GRACE: Duration = Duration::from_millis(500);

pub(crate) struct Client {
    connection: Connection,
    state: watch::Sender<State>,
    process_id: Option<u32>,
}

impl Client {
    pub(crate) fn spawn(name: &str, command: Command, root: &Path) -> std::io::Result<Self> {
        let (group, pipes) = ProcessGroup::spawn(command)?;
        let process_id = group.id();
        let process = group.supervise(name.to_owned(), pipes.stderr);
        Ok(Self { process_id, ..Self::connect(pipes.stdout, pipes.stdin, Some(process), root) })
    }

    pub(crate) fn connect(
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
        process: Option<Supervision>,
        root: &Path,
    ) -> Self {
        let state = watch::Sender::new(State::new(root));
        Self {
            connection: Connection::new(reader, writer, process, state.clone()),
            state,
            process_id: None,
        }
    }

    /// The first half of the handshake. Returns the server's own name, if it gives one.
    pub(crate) async fn initialize(
        &self,
        options: &Value,
        wants_publishes: bool,
    ) -> Result<Option<String>, ServerError> {
        let params = handshake::initialize_params(&self.state().root, options, wants_publishes);
        let result = self.connection.request("initialize", params).await;
        let result = result.inspect_err(|error| self.connection.fail(&error.to_string()))?;
        let encoding = result["capabilities"]["positionEncoding"]
            .as_str()
            .or(result["offsetEncoding"].as_str());
        self.modify(|state| {
            state.encoding = encoding.and_then(Encoding::named).unwrap_or_default();
            state.version = result["serverInfo"]["version"].as_str().map(str::to_owned);
            state.capabilities = result["capabilities"].clone();
        });
        Ok(result["serverInfo"]["name"].as_str().map(str::to_owned))
    }

    /// Asks politely, then kills.
    pub(crate) async fn shut_down(&self) {
        let politely = async {
            self.connection.request("shutdown", Value::Null).await?;
            self.notify("exit", Value::Null)?;
            Err::<(), _>(self.connection.closed().await)
        };
        let _ = timeout(SHUTDOWN_GRACE, politely).await;
        self.connection.close("it was shut down".to_owned());
    }

    /// Kills it, and returns what every call now fails with.
    pub(crate) async fn give_up(&self, reason: String) -> ServerError {
        self.connection.fail(&reason);
        self.connection.closed().await
    }

    pub(crate) fn process_id(&self) -> Option<u32> {
        self.process_id
    }

    pub(crate) fn ensure_up(&self) -> Result<(), ServerError> {
        self.connection.ensure_up()
    }

    /// Holds a lock: keep it for one expression.
    pub(crate) fn state(&self) -> watch::Ref<'_, State> {
        self.state.borrow()
    }

    pub(crate) fn modify(&self, change: impl FnOnce(&mut State)) {
        self.state.send_modify(change);
    }

    pub(crate) async fn until(&self, holds: impl FnMut(&State) -> bool) -> Result<(), ServerError> {
        let mut state = self.state.subscribe();
        tokio::select! {
            biased;
            down = self.connection.closed() => Err(down),
            () = async { drop(state.wait_for(holds).await) } => Ok(()),
        }
    }

    pub(crate) fn notify(&self, method: &str, params: Value) -> Result<(), ServerError> {
        self.connection.notify(method, params)
    }

    /// Asks until the server stops saying that it was interrupted.
    pub(crate) async fn request(&self, method: &str, params: Value) -> Result<Value, ServerError> {
        loop {
            match self.connection.request(method, params.clone()).await {
                Err(ServerError::Refused { code, .. }) if RETRY_CODES.contains(&code) => {
                    sleep(RETRY_PAUSE).await;
                }
                result => return result,
            }
        }
    }

    /// Returns once the server has read all that we sent, since it must refuse an unknown request.
    pub(crate) async fn fence(&self) -> Result<(), ServerError> {
        match self.connection.request("$/fence", json!({})).await {
            Ok(_) | Err(ServerError::Refused { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// `textDocument/diagnostic`: the file's own result first, then those of related files.
    pub(crate) async fn pull_with_related(
        &self,
        path: &Path,
    ) -> Result<Vec<(PathBuf, Update)>, ServerError> {
        let result = self
            .request("textDocument/diagnostic", json!({"textDocument": identifier(path)}))
            .await?;
        let related = result["relatedDocuments"].as_object().into_iter().flatten();
        let related = related.filter_map(|(uri, report)| Some((uri::to_path(uri)?, report)));
        let read = |(path, report): (PathBuf, &Value)| {
            // Not by `kind == "full"`, which some servers leave empty.
            let is_full = report["kind"] != "unchanged" && report.get("items").is_some();
            let list = || Update::Full(self.state().decode(&path, items(&report["items"])));
            let update = if is_full { list() } else { Update::Unchanged };
            (path, update)
        };
        Ok(std::iter::once((path.to_owned(), &result)).chain(related).map(read).collect())
    }

    /// A file's pulled diagnostics. We name no earlier result, so `None` means that the server
    /// does not know, never that the file is clean.
    pub(crate) async fn pull(&self, path: &Path) -> Result<Option<Vec<Diagnostic>>, ServerError> {
        Ok(match self.pull_with_related(path).await?.swap_remove(0) {
            (_, Update::Full(diagnostics)) => Some(diagnostics),
            _ => None,
        })
    }

    /// Returns once there is a publish that names an open document's current version.
    pub(crate) async fn published_for_its_version(&self, path: &Path) -> Result<(), ServerError> {
        let version = self.document(path).map(|document| i64::from(document.version));
        self.until(|state| state.published.get(path).is_some_and(|held| held.version >= version))
            .await
    }
}

pub(crate) fn identifier(path: &Path) -> Value {
    json!({"uri": uri::from_path(path)})
}
