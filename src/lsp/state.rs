//! What we have told a server, and what it has told us.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};

use super::decode::{self, integer, items};
use super::{handshake, rpc};
use crate::disk;
use crate::model::diagnostic::Diagnostic;
use crate::model::json::weight;
use crate::model::position::Encoding;
use crate::model::text::Text;
use crate::model::uri;
use crate::store::{DiagnosticEvent, Update};

const FINISHED_KEPT: usize = 64;
/// The limit on registrations, work in progress and collected notifications together.
const MAX_ENTRIES: usize = 10_000;
const MAX_PUBLISHED_BYTES: usize = 256 << 20;

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub(crate) struct State {
    pub(crate) root: PathBuf,
    /// The answers to `workspace/configuration`.
    pub(crate) settings: Value,
    pub(crate) capabilities: Value,
    pub(crate) version: Option<String>,
    pub(crate) encoding: Encoding,
    /// Dynamic registrations, by id.
    pub(crate) registrations: BTreeMap<String, Value>,

    /// Whether texts are sent with one more space at their end, so that none equals its file.
    pub(crate) pads_texts: bool,
    /// Whether a new text is sent as a change to the whole range of the old one.
    pub(crate) sends_ranges: bool,
    /// Whether it has left an unknown request unanswered.
    pub(crate) ignores_fences: bool,
    pub(crate) documents: HashMap<PathBuf, Document>,
    /// Documents as they were when closed, less their text. A version is never used twice.
    pub(super) closed: HashMap<PathBuf, Document>,
    /// Counts the changes that we have announced, to any file.
    pub(crate) changes: u64,
    /// Counts the files and folders whose creation we have announced.
    pub(crate) creations: usize,

    /// The latest publish for each file, whichever text it was about.
    pub(crate) published: HashMap<PathBuf, Publish>,
    published_bytes: usize,
    pub(crate) publishes: u64,
    pub(crate) reports_versions: bool,
    pub(crate) working_on: Vec<Work>,
    /// The work that ended last, the latest first.
    pub(crate) finished: VecDeque<Work>,
    pub(crate) works_begun: u64,
    /// [`works_begun`](Self::works_begun) when the last change was announced.
    pub(crate) works_before_the_change: u64,
    /// The latest `experimental/serverStatus`, and how many there have been.
    pub(crate) status: (Value, u64),

    /// Whether a change to an open document brings no publish.
    pub(crate) publishes_only_on_opening: bool,
    /// The last error or warning of `window/showMessage`.
    pub(crate) last_warning: Option<String>,
    /// The last error about which it has asked the user what to do.
    pub(crate) error_prompt: Option<String>,
    /// How often the server has asked for its settings.
    pub(crate) settings_asked: u64,
    /// The method of a server-specific notification that the recipe must act on.
    pub(crate) collected_method: Option<&'static str>,
    /// The parameters of those notifications, until the recipe takes them.
    pub(crate) collected: Vec<Value>,

    /// The name under which publishes become events. `None` if they cannot be trusted.
    pub(crate) publishes_as: Option<String>,
    pub(crate) listeners: Vec<mpsc::UnboundedSender<DiagnosticEvent>>,
}

#[derive(Clone)]
pub(crate) struct Document {
    pub(crate) language_id: String,
    pub(crate) text: Text,
    pub(crate) version: i32,
    /// [`State::changes`] when this version was sent.
    pub(crate) changes_seen: u64,
    /// [`State::publishes`] when this version was sent.
    pub(crate) publishes_seen: u64,
    /// Texts and closes sent, less the publishes received since.
    pub(crate) unanswered: u32,
}

pub(crate) struct Publish {
    /// Its place in the order of all publishes, from 1.
    pub(crate) number: u64,
    pub(crate) version: Option<i64>,
    /// Undecoded, since a server may let them stand for a later text.
    pub(crate) items: Vec<Value>,
    bytes: usize,
}

/// Something on which the server reports progress.
pub(crate) struct Work {
    /// Its place in the order of all that began, from 1.
    pub(crate) number: u64,
    pub(crate) token: String,
    pub(crate) title: String,
}

impl State {
    pub(super) fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), ..Self::default() }
    }

    pub(crate) fn offers_pull(&self) -> bool {
        self.offers("diagnosticProvider", "textDocument/diagnostic")
    }

    /// Whether it has declared this capability, or registered its method since.
    pub(crate) fn offers(&self, capability: &str, method: &str) -> bool {
        !matches!(self.capabilities[capability], Value::Null | Value::Bool(false))
            || self.registered(method).next().is_some()
    }

    /// The options of each registration for `method`.
    pub(crate) fn registered(&self, method: &str) -> impl Iterator<Item = &Value> {
        let matching = self.registrations.values().filter(move |entry| entry["method"] == method);
        matching.map(|entry| &entry["registerOptions"])
    }

    /// The folders at which the server's watchers are anchored.
    pub(crate) fn watched_folders(&self) -> Vec<PathBuf> {
        let registered = self.registered("workspace/didChangeWatchedFiles");
        let watchers = registered.flat_map(|options| items(&options["watchers"]));
        watchers.filter_map(|it| uri::to_path(it["globPattern"]["baseUri"].as_str()?)).collect()
    }

    /// The document's text, or the file's if it is not open.
    pub(crate) fn text(&self, path: &Path) -> Option<Text> {
        let open = self.documents.get(path).map(|document| document.text.clone());
        open.or_else(|| disk::read_text(path).ok())
    }

    pub(crate) fn decode(&self, path: &Path, list: &[Value]) -> Vec<Diagnostic> {
        if list.is_empty() {
            return Vec::new();
        }
        let read = |related: &Path| {
            let related = self.known_as(related);
            let text = self.text(&related);
            (related, text)
        };
        decode::diagnostics((path, self.text(path).as_deref()), list, self.encoding, read)
    }

    /// Our name for a file that the server names, perhaps through a link.
    fn known_as(&self, path: &Path) -> PathBuf {
        if self.documents.contains_key(path) { path.to_owned() } else { disk::real_path(path) }
    }

    /// What the server last published for a file. Only a recipe knows when that is current.
    pub(crate) fn last_published(&self, path: &Path) -> Vec<Diagnostic> {
        self.published
            .get(path)
            .map(|publish| self.decode(path, &publish.items))
            .unwrap_or_default()
    }

    pub(super) fn last_sent(&self, path: &Path) -> Option<&Document> {
        self.documents.get(path).or(self.closed.get(path))
    }

    /// Stops expecting publishes for a document's earlier texts.
    pub(crate) fn forget_unanswered(&mut self, path: &Path) {
        if let Some(document) = self.documents.get_mut(path).or(self.closed.get_mut(path)) {
            document.unanswered = 0;
        }
    }

    pub(crate) fn unanswered(&self, path: &Path) -> u32 {
        self.last_sent(path).map_or(0, |document| document.unanswered)
    }

    pub(crate) fn emit(&mut self, event: &DiagnosticEvent) {
        self.listeners.retain(|listener| listener.send(event.clone()).is_ok());
    }

    fn publish(&mut self, params: &Value) {
        let Some(path) = params["uri"].as_str().and_then(uri::to_path) else { return };
        let path = self.known_as(&path);
        let version = integer(&params["version"]).filter(|&version| version > 0);
        let list = items(&params["diagnostics"]);
        self.reports_versions |= version.is_some();
        if version.is_some_and(|version| {
            self.last_sent(&path).is_some_and(|now| version < now.version.into())
        }) {
            return self.hold_outdated(path, version, list);
        }
        if let Some(document) = self.documents.get_mut(&path).or(self.closed.get_mut(&path)) {
            document.unanswered =
                if version.is_some() { 0 } else { document.unanswered.saturating_sub(1) };
        }
        if let Some(name) = self.publishes_as.as_ref().filter(|_| !self.listeners.is_empty()) {
            self.emit(&DiagnosticEvent::new(name, &path, Update::Full(self.decode(&path, list))));
        }
        self.hold(path, version, list);
    }

    /// Some servers never repeat an unchanged list, so one about an earlier text is kept too, but
    /// never in place of a later one.
    fn hold_outdated(&mut self, path: PathBuf, version: Option<i64>, list: &[Value]) {
        if self.published.get(&path).is_none_or(|held| held.version <= version) {
            self.hold(path, version, list);
        }
    }

    fn hold(&mut self, path: PathBuf, version: Option<i64>, list: &[Value]) {
        self.publishes += 1;
        let bytes =
            size_of::<Publish>() + path.as_os_str().len() + list.iter().map(weight).sum::<usize>();
        let publish = Publish { number: self.publishes, version, items: list.to_vec(), bytes };
        self.published_bytes += bytes;
        self.published_bytes -= self.published.insert(path, publish).map_or(0, |old| old.bytes);
    }

    fn progress(&mut self, params: &Value) {
        let token =
            params["token"].as_str().map_or_else(|| params["token"].to_string(), str::to_owned);
        let running = self.working_on.iter().position(|work| work.token == token);
        match (params["value"]["kind"].as_str(), running) {
            (Some("begin"), _) => {
                self.works_begun += 1;
                let title = params["value"]["title"].as_str().unwrap_or_default().to_owned();
                self.working_on.retain(|work| work.token != token);
                self.working_on.push(Work { number: self.works_begun, token, title });
            }
            (Some("end"), Some(index)) => {
                self.finished.push_front(self.working_on.remove(index));
                self.finished.truncate(FINISHED_KEPT);
            }
            _ => {}
        }
    }

    fn setting(&self, section: &Value) -> Value {
        match section.as_str().filter(|section| !section.is_empty()) {
            None => self.settings.clone(),
            Some(section) if !self.settings[section].is_null() => self.settings[section].clone(),
            Some(section) => {
                section.split('.').fold(&self.settings, |value, key| &value[key]).clone()
            }
        }
    }
}

impl rpc::Handler for watch::Sender<State> {
    fn is_flooded(&self) -> bool {
        let State { published_bytes, registrations, working_on, collected, .. } = &*self.borrow();
        *published_bytes > MAX_PUBLISHED_BYTES
            || registrations.len() + working_on.len() + collected.len() > MAX_ENTRIES
    }

    fn request(&self, method: &str, params: &Value) -> Option<Value> {
        let id = |entry: &Value| entry["id"].to_string();
        match method {
            "workspace/configuration" => {
                self.send_modify(|state| state.settings_asked += 1);
                let state = self.borrow();
                return Some(
                    items(&params["items"])
                        .iter()
                        .map(|item| state.setting(&item["section"]))
                        .collect(),
                );
            }
            "workspace/workspaceFolders" => {
                return Some(handshake::workspace_folders(&self.borrow().root));
            }
            "workspace/applyEdit" => return Some(json!({"applied": false})),
            "window/showDocument" => return Some(json!({"success": false})),
            "client/registerCapability" => self.send_modify(|state| {
                let entries = items(&params["registrations"]).iter();
                state.registrations.extend(entries.map(|entry| (id(entry), entry.clone())));
            }),
            "client/unregisterCapability" => self.send_modify(|state| {
                // The misspelling is the specification's.
                for entry in ["unregisterations", "unregistrations"]
                    .iter()
                    .flat_map(|key| items(&params[key]))
                {
                    state.registrations.remove(&id(entry));
                }
            }),
            // Null declines a prompt, so a server never gets our consent to run anything.
            "window/showMessageRequest" if integer(&params["type"]) == Some(1) => {
                let message = params["message"].as_str().map(str::to_owned);
                self.send_modify(|state| state.error_prompt = message);
            }
            "window/showMessageRequest" | "window/workDoneProgress/create" => {}
            _ if method.ends_with("/refresh") => {}
            _ => return None,
        }
        Some(Value::Null)
    }

    fn notification(&self, method: &str, params: Value) {
        match method {
            "textDocument/publishDiagnostics" => self.send_modify(|state| state.publish(&params)),
            "$/progress" => self.send_modify(|state| state.progress(&params)),
            "experimental/serverStatus" => {
                self.send_modify(|state| state.status = (params, state.status.1 + 1));
            }
            "window/showMessage" if matches!(integer(&params["type"]), Some(1 | 2)) => {
                tracing::info!("{}", params["message"]);
                self.send_modify(|state| {
                    state.last_warning = params["message"].as_str().map(str::to_owned);
                });
            }
            "window/showMessage" | "window/logMessage" => tracing::debug!("{}", params["message"]),
            _ if self.borrow().collected_method == Some(method) => {
                self.send_modify(|state| state.collected.push(params));
            }
            _ => {}
        }
    }
}
