//! The `[lsp]` configuration, and where state lives.

mod document;
pub(crate) mod housekeeping;
pub(crate) mod load;
#[cfg(feature = "cli")]
pub(crate) mod log_file;
#[cfg(test)]
pub(crate) mod reference;
mod state;
pub(crate) mod trust;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize, de};
use serde_json::Value;

use self::load::Provenance;
#[cfg(feature = "cli")]
pub(crate) use self::state::write_atomically;
pub(crate) use self::state::{StateDir, create_private_dir, private_file};
use crate::model::diagnostic::SeverityFilter;

/// A configuration that cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{origin}: {problem}")]
pub struct ConfigError {
    origin: String,
    problem: String,
}

impl ConfigError {
    pub(crate) fn new(origin: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { origin: origin.into(), problem: problem.into() }
    }
}

/// The `[lsp]` table. The default needs no file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[expect(clippy::struct_excessive_bools, reason = "mirrors the file")]
pub struct Config {
    /// When false, no server starts and hooks say nothing.
    pub enabled: bool,
    /// The longest that one after-tool call may wait. Not a delay.
    pub poll_after_edit_ms: u64,
    /// How many problems of one file the model is shown.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub max_diagnostics_per_file: usize,
    /// Whether warnings are reported besides errors. They never send the agent back.
    pub include_warnings: bool,
    /// `"new"` reports what an edit introduced. `"all"` adds the edited files' other problems.
    pub report: ReportMode,
    /// Globs of files that are never checked, with the syntax of `.gitignore`.
    pub exclude: Vec<String>,
    /// Whether an agent is sent back once if it leaves errors that it introduced.
    pub block_on_stop: bool,
    /// The longest that the end of a turn may wait.
    pub stop_wait_ms: u64,
    /// Whether reading a file starts its server, rather than only editing one.
    pub start_on_read: bool,
    /// How long a server, and the daemon, outlives its last use.
    pub idle_exit_secs: u64,
    /// The memory for all servers of a workspace, on Linux. Past it, the least recently used stop.
    pub memory_budget_mb: u64,
    /// The disk space for the build folders of all projects. Past it, the least recently used are
    /// removed.
    pub build_budget_mb: u64,
    /// How long a server may leave its questions unanswered before it is restarted. It doubles each
    /// time that it is reached, up to 16 times this.
    pub hang_limit_ms: u64,
    /// When true, none of the project's code is run, trusted or not. Only the user's file can set
    /// it.
    pub restricted: bool,
    /// Commands by language, and server definitions by name.
    pub servers: BTreeMap<String, ServerEntry>,
    /// Where installed servers and build folders live. Defaults to `$AFTERCHECK_HOME`, else the
    /// platform's folder. Not a key of the file.
    #[serde(skip)]
    pub state_dir: Option<PathBuf>,
    #[serde(skip)]
    pub(crate) provenance: Provenance,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            enabled: true,
            poll_after_edit_ms: 5000,
            max_diagnostics_per_file: 20,
            include_warnings: false,
            report: ReportMode::New,
            exclude: Vec::new(),
            block_on_stop: true,
            stop_wait_ms: 25_000,
            start_on_read: false,
            idle_exit_secs: 900,
            memory_budget_mb: 4096,
            build_budget_mb: 10_240,
            hang_limit_ms: 120_000,
            restricted: false,
            servers: BTreeMap::new(),
            state_dir: None,
            provenance: Provenance::default(),
        }
    }
}

impl Config {
    pub(crate) fn severity_filter(&self) -> SeverityFilter {
        if self.include_warnings { SeverityFilter::Warnings } else { SeverityFilter::Errors }
    }

    pub(crate) fn exclusions(&self, root: &Path) -> Result<Gitignore, ConfigError> {
        let invalid = |error: ignore::Error| ConfigError::new("lsp.exclude", error.to_string());
        let mut builder = GitignoreBuilder::new(root);
        // What `init` writes does not make a project one in JavaScript.
        builder.add_line(None, "**/plugins/aftercheck.js").map_err(invalid)?;
        for glob in &self.exclude {
            builder.add_line(None, glob.trim_start_matches("./")).map_err(invalid)?;
        }
        builder.build().map_err(invalid)
    }

    pub(crate) fn edit_limit(&self) -> Duration {
        bounded(Duration::from_millis(self.poll_after_edit_ms))
    }

    pub(crate) fn idle_limit(&self) -> Duration {
        bounded(Duration::from_secs(self.idle_exit_secs))
    }

    pub(crate) fn stop_limit(&self) -> Duration {
        bounded(Duration::from_millis(self.stop_wait_ms))
    }
}

/// Caps a wait at a year, so that adding it to a clock cannot overflow.
pub(crate) fn bounded(wait: Duration) -> Duration {
    wait.min(Duration::from_hours(8760))
}

/// Which problems of an edited file are reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ReportMode {
    /// Those that the edit introduced.
    New,
    /// All current ones.
    All,
}

/// One key of `[lsp.servers]`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
#[non_exhaustive]
pub enum ServerEntry {
    /// Under a language's name: the command that replaces its default servers.
    Command(Vec<String>),
    /// Under a server's name: defines it, or amends the built-in one.
    Server(Box<ServerConfig>),
}

// Not `untagged`, whose errors name neither the line nor the fault.
impl<'de> Deserialize<'de> for ServerEntry {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EitherForm)
    }
}

struct EitherForm;

impl<'de> de::Visitor<'de> for EitherForm {
    type Value = ServerEntry;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a command such as [\"server\", \"--stdio\"], or a table")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, words: A) -> Result<ServerEntry, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(words)).map(ServerEntry::Command)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, keys: A) -> Result<ServerEntry, A::Error> {
        Box::deserialize(de::value::MapAccessDeserializer::new(keys)).map(ServerEntry::Server)
    }
}

/// The long form of a server's entry. What is left out keeps its built-in value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The executable and its arguments. Required for a new server.
    pub command: Option<Vec<String>>,
    /// The file extensions that it checks. Required for a new server.
    pub extensions: Option<Vec<String>>,
    /// The language id under which its documents are opened. The default is the usual one for the
    /// extension, else the extension.
    pub language_id: Option<String>,
    /// File names or globs. The first that exists above a file marks its root. The default is the
    /// workspace's root.
    pub root_markers: Option<Vec<String>>,
    /// Variables added to its environment.
    pub env: Option<BTreeMap<String, String>>,
    /// Answers to `workspace/configuration`, merged deeply into the recipe's.
    pub settings: Option<Value>,
    /// Sent with `initialize`, merged deeply into the recipe's.
    pub initialization_options: Option<Value>,
    /// When false, it is never started. When true, it is used even where the project has configured
    /// another or none.
    pub enabled: Option<bool>,
    /// Without a recipe: how long to wait for a first publish. The default is 3000.
    pub first_wait_ms: Option<u64>,
    /// Without a recipe: how long it must then stay quiet. The default is 300.
    pub settle_wait_ms: Option<u64>,
}

/// Lays `over` onto `base`: objects merge key by key, and anything else but null replaces.
pub(crate) fn merge_json(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge_json(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (_, Value::Null) => {}
        (base, over) => *base = over.clone(),
    }
}
