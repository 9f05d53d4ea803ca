//! The latest diagnostics, by file and server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep};

use crate::model::diagnostic::{Diagnostic, order_and_collapse};
use crate::model::uri;

const QUIET_WINDOW: Duration = Duration::from_millis(300);

/// What one server said about one file, whether it was pushed or pulled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DiagnosticEvent {
    /// The server. One with two independent channels uses a name for each.
    pub server: String,
    /// The file, as an absolute path.
    pub path: PathBuf,
    /// What it said.
    pub update: Update,
}

/// How an event changes a server's entry for a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update {
    /// A publish or a full pull: replaces the entry, or clears it if empty.
    Full(Vec<Diagnostic>),
    /// Part of a pull's result: adds to the entry and clears nothing.
    Partial(Vec<Diagnostic>),
    /// A pull with nothing new to say.
    Unchanged,
}

impl DiagnosticEvent {
    /// An event for the file at an absolute path.
    pub fn new(server: impl Into<String>, path: impl AsRef<Path>, update: Update) -> Self {
        Self { server: server.into(), path: uri::normalize(path.as_ref()), update }
    }

    /// An event for a file however its URI is spelled, or `None` if that names no local file.
    pub fn for_uri(server: impl Into<String>, uri: &str, update: Update) -> Option<Self> {
        Some(Self::new(server, uri::to_path(uri)?, update))
    }
}

/// Path → server → diagnostics. Clones share their contents.
#[derive(Clone, Debug, Default)]
pub struct Store {
    files: Arc<Mutex<BTreeMap<PathBuf, ByServer>>>,
    version: watch::Sender<u64>,
}

type ByServer = BTreeMap<String, Vec<Diagnostic>>;

impl Store {
    /// An empty store, at version 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies an event, and returns whether it changed anything.
    pub fn ingest(&self, event: DiagnosticEvent) -> bool {
        let DiagnosticEvent { server, path, update } = event;
        let mut files = self.files.lock();
        let held = files.get(&path).and_then(|servers| servers.get(&server));
        let held = held.map(Vec::as_slice).unwrap_or_default();
        let mut diagnostics = match update {
            Update::Full(diagnostics) => diagnostics,
            Update::Partial(more) => [&more, held].concat(),
            Update::Unchanged => return false,
        };
        for diagnostic in &mut diagnostics {
            diagnostic.path.clone_from(&path);
        }
        // Servers vary the order of one and the same result.
        diagnostics.sort();
        diagnostics.dedup();
        // An equal list is stored too, since its related places and data may be newer.
        let has_changed = diagnostics != held;
        let servers = files.entry(path.clone()).or_default();
        if diagnostics.is_empty() {
            servers.remove(&server);
        } else {
            servers.insert(server, diagnostics);
        }
        if servers.is_empty() {
            files.remove(&path);
        }
        if has_changed {
            self.version.send_modify(|version| *version += 1);
        }
        has_changed
    }

    /// Ingests events until the stream ends. Spawn it to keep the store current.
    pub async fn follow(self, mut events: mpsc::UnboundedReceiver<DiagnosticEvent>) {
        while let Some(event) = events.recv().await {
            self.ingest(event);
        }
    }

    /// A number that rises with every real change.
    pub fn version(&self) -> u64 {
        *self.version.borrow()
    }

    /// A channel that mirrors [`version`](Self::version).
    pub fn watch(&self) -> watch::Receiver<u64> {
        self.version.subscribe()
    }

    /// True after one 300 ms window with no change, false if `cap` passes first. A window that has
    /// begun is always completed. Quiet proves nothing: prefer an answer with a verdict.
    pub async fn wait_for_settle(&self, cap: Duration) -> bool {
        let began = Instant::now();
        loop {
            let version = self.version();
            sleep(QUIET_WINDOW).await;
            if self.version() == version {
                return true;
            }
            if began.elapsed() >= cap {
                return false;
            }
        }
    }

    /// The files that have diagnostics.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.files.lock().keys().cloned().collect()
    }

    /// One file's diagnostics, for each server that has any.
    pub fn by_server(&self, path: impl AsRef<Path>) -> BTreeMap<String, Vec<Diagnostic>> {
        self.files.lock().get(&uri::normalize(path.as_ref())).cloned().unwrap_or_default()
    }

    /// One file's diagnostics from all servers, ordered, with duplicates collapsed.
    pub fn snapshot_for(&self, path: impl AsRef<Path>) -> Vec<Diagnostic> {
        let mut diagnostics = self.by_server(path).into_values().flatten().collect();
        order_and_collapse(&mut diagnostics);
        diagnostics
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::details::{Details, SharedDetails};
    use crate::model::diagnostic::Severity;
    use crate::model::position::Position;

    #[test]
    fn new_data_is_kept_and_is_no_change() {
        let (store, path) = (Store::new(), std::env::temp_dir().join("a"));
        let with_data = |data: u8| {
            let details = Details { data: Some(data.into()), ..Details::default() };
            let error = Diagnostic::new(&path, Position::new(1, 1), Severity::Error, "wrong");
            vec![Diagnostic { details: SharedDetails::bounded(details), ..error }]
        };
        let updates =
            [Update::Full(with_data(0)), Update::Full(with_data(1)), Update::Partial(with_data(2))];
        for (round, update) in (0..).zip(updates) {
            assert_eq!(store.ingest(DiagnosticEvent::new("toy", &path, update)), round == 0);
            let held = store.snapshot_for(&path);
            assert_eq!((held.len(), held[0].data(), store.version()), (1, Some(&round.into()), 1));
        }
    }
}
