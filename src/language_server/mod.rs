//! One server, for use without a workspace.

mod overlay;
mod tools;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::blocking::unblock_future;
use crate::checkers::discovery::locate::Candidates;
use crate::checkers::servers::driver::{Driver, Strategy};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::spec::executable_name;
use crate::checkers::{MAX_OVERLAYS, catalog};
use crate::disk;
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::lsp::features::{Completions, Symbol};
use crate::model::diagnostic::{Diagnostic, merge, order_and_collapse};
use crate::model::position::Position;
use crate::model::report::{Checked, Note, NoteKind};
use crate::model::uri;
use crate::store::{DiagnosticEvent, Update};

/// A running language server and its in-memory documents.
///
/// Paths are absolute or relative to the root. A server that dies is not restarted: every call then
/// gives [`ServerError::Down`] at once. Dropping the last clone ends the process.
///
/// The methods that are not `async` resolve their path and may read that one file on the caller's
/// thread. The others leave the disk to tokio's blocking pool.
#[derive(Clone)]
pub struct LanguageServer {
    inner: Arc<Inner>,
    /// Questions asked on behalf of event listeners, since some servers never speak unasked.
    refreshes: Arc<Mutex<HashMap<PathBuf, AbortOnDropHandle<()>>>>,
}

struct Inner {
    driver: Driver,
    strategy: Strategy,
    /// A recipe's steps must not interleave with another question's.
    query_lock: tokio::sync::Mutex<()>,
    /// Held while a tool has put texts of its own in the documents.
    overlay_lock: tokio::sync::Mutex<()>,
}

impl LanguageServer {
    /// Starts and initializes a server. `command` is its executable and arguments; the executable
    /// is looked for on `PATH`, then among those that `aftercheck install` got.
    pub async fn start(
        command: impl IntoIterator<Item = impl Into<String>>,
        options: ServerOptions,
    ) -> Result<Self, ServerError> {
        let spec = catalog::spec_for(&command.into_iter().map(Into::into).collect::<Vec<_>>());
        let spawn = async move {
            let candidates = Candidates::find(&spec, &options.site, &options.root);
            let Some(program) = candidates.first_working(&spec, &options.root).await else {
                let name = executable_name(&spec.command);
                return Err(ServerError::CannotStart(format!(
                    "`{name}` is not installed; put it on PATH or give its path"
                )));
            };
            Driver::spawn(program, &spec.command, options)
        };
        Self::initialize(unblock_future(spawn).await?).await
    }

    /// Initializes a server that speaks LSP over `reader` and `writer`.
    pub async fn attach(
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
        options: ServerOptions,
    ) -> Result<Self, ServerError> {
        Self::initialize(Driver::attach(
            Client::connect(reader, writer, None, &options.root),
            options,
        ))
        .await
    }

    async fn initialize(driver: Driver) -> Result<Self, ServerError> {
        let limit = driver.options.timeout;
        let ready = unblock_future(async move { driver.ready().await.map(|it| (it, driver)) });
        let (strategy, driver) =
            timeout(limit, ready).await.map_err(|_| ServerError::TimedOut)??;
        Ok(Self {
            inner: Arc::new(Inner {
                driver,
                strategy,
                query_lock: tokio::sync::Mutex::default(),
                overlay_lock: tokio::sync::Mutex::default(),
            }),
            refreshes: Arc::default(),
        })
    }

    /// Asks the server to exit, and kills it if it does not.
    pub async fn shut_down(&self) {
        self.client().shut_down().await;
    }

    /// Its name in events and notes.
    pub fn name(&self) -> &str {
        &self.inner.strategy.name
    }

    /// Its workspace folder, with links resolved.
    pub fn root(&self) -> &Path {
        &self.inner.driver.options.root
    }

    /// The URI by which the server knows a path under its root.
    pub fn uri_for(&self, path: impl AsRef<Path>) -> Result<String, ServerError> {
        self.under_root(path.as_ref()).map(|path| uri::from_path(&path))
    }

    /// Opens a document, which need not exist on disk, and returns its version. Opening an open
    /// document replaces its text.
    pub fn open(
        &self,
        path: impl AsRef<Path>,
        language_id: &str,
        text: &str,
    ) -> Result<i32, ServerError> {
        self.set_text(self.resolve(path.as_ref())?, language_id, text)
    }

    /// Replaces an open document's text, and returns its new version.
    pub fn update(&self, path: impl AsRef<Path>, text: &str) -> Result<i32, ServerError> {
        let path = self.resolve(path.as_ref())?;
        let document =
            self.client().document(&path).ok_or_else(|| ServerError::NotOpen(path.clone()))?;
        self.set_text(path, &document.language_id, text)
    }

    /// Closes a document, so that the server sees the disk again.
    pub fn close(&self, path: impl AsRef<Path>) -> Result<(), ServerError> {
        let path = self.resolve(path.as_ref())?;
        self.refreshes.lock().remove(&path);
        self.inner.driver.close(&path)?;
        self.client().modify(|state| state.changes += 1);
        self.inner.emit(&path, Update::Full(Vec::new()));
        Ok(())
    }

    /// Waits for the diagnostics of an open document's current text. An empty list means clean only
    /// if the verdict [is complete](crate::Verdict::is_complete).
    pub async fn diagnostics(&self, path: impl AsRef<Path>) -> Result<Checked, ServerError> {
        let asked = self.ask(path.as_ref(), async |this, path| {
            this.refreshes.lock().remove(&path);
            this.inner.diagnostics(&path).await
        });
        let reason = match asked.await {
            Err(ServerError::TimedOut) => self.inner.driver.activity(),
            Err(error @ (ServerError::Refused { .. } | ServerError::Unhealthy(_))) => {
                error.to_string()
            }
            other => return other,
        };
        let mut checked = Checked::default();
        checked.note(Note::incomplete(self.name(), reason));
        Ok(checked)
    }

    /// Sends one `textDocument/diagnostic`, whose result also becomes an event. `None` means that
    /// the server has nothing new to say, not that the file is clean. A pull proves nothing by
    /// itself.
    pub async fn pull(
        &self,
        path: impl AsRef<Path>,
    ) -> Result<Option<Vec<Diagnostic>>, ServerError> {
        let pull = self.ask(path.as_ref(), async |this, path| {
            loop {
                let changes = this.client().state().changes;
                let results = this.client().pull_with_related(&path).await?;
                if this.client().state().changes == changes {
                    return Ok((path, results));
                }
            }
        });
        let (path, results) = pull.await?;
        let mut own = None;
        for (file, update) in results {
            if let (true, Update::Full(diagnostics)) = (file == path, &update) {
                own = Some(diagnostics.clone());
            }
            self.inner.emit(&file, update);
        }
        Ok(own)
    }

    /// Every publish and pull from now on, for [`Store::follow`](crate::Store::follow). While
    /// anyone listens, each opened or updated document is asked about without further ado.
    pub fn events(&self) -> mpsc::UnboundedReceiver<DiagnosticEvent> {
        let (listener, events) = mpsc::unbounded_channel();
        self.client().modify(|state| state.listeners.push(listener));
        events
    }

    /// The type and documentation at a position of an open document, as markdown.
    pub async fn hover(
        &self,
        path: impl AsRef<Path>,
        at: Position,
    ) -> Result<Option<String>, ServerError> {
        self.ask(path.as_ref(), async move |this, path| this.client().hover(&path, at).await).await
    }

    /// An open document's outline, flattened, in the order of the text.
    pub async fn symbols(&self, path: impl AsRef<Path>) -> Result<Vec<Symbol>, ServerError> {
        self.ask(path.as_ref(), async |this, path| this.client().symbols(&path).await).await
    }

    /// At most `limit` completions at a position of an open document.
    pub async fn completion(
        &self,
        path: impl AsRef<Path>,
        at: Position,
        limit: usize,
    ) -> Result<Completions, ServerError> {
        self.ask(path.as_ref(), async move |this, path| {
            this.client().completion(&path, at, limit).await
        })
        .await
    }

    fn set_text(&self, path: PathBuf, language_id: &str, text: &str) -> Result<i32, ServerError> {
        if text.len() as u64 > disk::MAX_SOURCE_BYTES {
            return Err(ServerError::OverLimit(format!(
                "a text of more than {} MB is not checked",
                disk::MAX_SOURCE_BYTES >> 20
            )));
        }
        if self.client().document(&path).is_none()
            && self.client().state().documents.len() >= MAX_OVERLAYS
        {
            return Err(ServerError::OverLimit(format!(
                "{MAX_OVERLAYS} documents are open; close one first"
            )));
        }
        let version = self.inner.driver.set_text(&path, language_id, &text.into())?;
        if is_saved(self.client(), &path) {
            self.client().saved(&path)?;
        }
        let has_listener =
            self.client().state().listeners.iter().any(|listener| !listener.is_closed());
        if has_listener && let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let (inner, file) = (Arc::clone(&self.inner), path.clone());
            let limit = inner.driver.options.timeout;
            let asked = unblock_future(async move { inner.diagnostics(&file).await });
            let refresh = async move { drop(timeout(limit, asked).await) };
            self.refreshes.lock().insert(path, AbortOnDropHandle::new(runtime.spawn(refresh)));
        }
        Ok(version)
    }

    fn client(&self) -> &Client {
        &self.inner.driver.client
    }

    fn resolve(&self, path: &Path) -> Result<PathBuf, ServerError> {
        self.client().ensure_up()?;
        self.under_root(path)
    }

    fn under_root(&self, path: &Path) -> Result<PathBuf, ServerError> {
        let path = disk::real_path(&self.root().join(path));
        if path.starts_with(self.root()) { Ok(path) } else { Err(ServerError::OutsideRoot(path)) }
    }

    /// Runs `request` on the resolved path, within the time limit and off the runtime's thread.
    async fn ask<T: Send + 'static, F: Future<Output = Result<T, ServerError>> + Send>(
        &self,
        path: &Path,
        request: impl FnOnce(Self, PathBuf) -> F + Send + 'static,
    ) -> Result<T, ServerError> {
        let (this, path) = (self.clone(), path.to_owned());
        let asked = unblock_future(async move {
            let path = this.resolve(&path)?;
            request(this, path).await
        });
        timeout(self.inner.driver.options.timeout, asked)
            .await
            .unwrap_or(Err(ServerError::TimedOut))
    }
}

impl std::fmt::Debug for LanguageServer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LanguageServer")
            .field("name", &self.name())
            .field("root", &self.root())
            .finish_non_exhaustive()
    }
}

impl Inner {
    /// Asks until no document has changed in the meantime.
    async fn diagnostics(&self, path: &Path) -> Result<Checked, ServerError> {
        let _query = self.query_lock.lock().await;
        let client = &self.driver.client;
        loop {
            let changes = client.state().changes;
            let mut answer = self.driver.ask(&[path.to_owned()], &BTreeMap::new()).await?;
            let own = answer.files.remove(path).unwrap_or_default();
            let mut checked = Checked { verdict: answer.verdict, ..Checked::default() };
            self.add_compiler(path, &mut checked).await?;
            if client.state().changes != changes {
                continue;
            }
            let gap = answer.gaps.remove(path);
            self.emit(
                path,
                if gap.is_some() {
                    Update::Partial(own.clone())
                } else {
                    Update::Full(own.clone())
                },
            );
            if let Some(gap) = gap {
                checked.note(Note::incomplete(&self.strategy.name, gap.reason));
            }
            merge(&mut checked.diagnostics, own);
            order_and_collapse(&mut checked.diagnostics);
            return Ok(checked);
        }
    }

    async fn add_compiler(&self, path: &Path, checked: &mut Checked) -> Result<(), ServerError> {
        let client = &self.driver.client;
        let Some(run) = self.strategy.recipe.ask_compiler(client, path) else { return Ok(()) };
        let open: Vec<_> = client.state().documents.keys().cloned().collect();
        if open.iter().all(|path| is_saved(client, path)) {
            checked.diagnostics = run.await?;
        } else {
            let message = "the compiler reads only saved files, so what it alone finds is left out";
            checked.note(Note::new(NoteKind::Info, message).about(&self.strategy.name));
        }
        Ok(())
    }

    fn emit(&self, path: &Path, update: Update) {
        let event = DiagnosticEvent::new(&self.strategy.name, path, update);
        self.driver.client.modify(|state| state.emit(&event));
    }
}

fn is_saved(client: &Client, path: &Path) -> bool {
    client
        .document(path)
        .is_some_and(|document| disk::read_text(path).is_ok_and(|saved| saved == document.text))
}
