//! The `[lsp]` configuration, and where state lives.

mod load;
mod state;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::load::ConfigError;
pub(crate) use self::state::{StateDir, create_private_dir};
#[cfg(feature = "cli")]
pub(crate) use self::state::{remove_expired, write_atomically};
use crate::model::diagnostic::SeverityFilter;

/// The `[lsp]` table. The default needs no file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[expect(clippy::struct_excessive_bools, reason = "mirrors the file")]
pub struct Config {
    /// When false, no server starts and nothing is said.
    pub enabled: bool,
    /// The longest that one after-tool call may wait. Not a delay.
    pub poll_after_edit_ms: u64,
    /// How many problems of one file the model is shown.
    pub max_diagnostics_per_file: usize,
    /// Whether warnings are reported besides errors.
    pub include_warnings: bool,
    /// Which problems of an edited file are reported.
    pub report: ReportMode,
    /// Globs of files that are never checked, with the syntax of `.gitignore`.
    pub exclude: Vec<String>,
    /// Whether an agent is sent back once if it leaves errors that it introduced.
    pub block_on_stop: bool,
    /// The longest that the end of a turn may wait.
    pub stop_wait_ms: u64,
    /// Whether reading a file starts its server, rather than only editing one.
    pub start_on_read: bool,
    /// How long the daemon outlives its last use.
    pub idle_exit_secs: u64,
    /// The memory for all servers of a workspace. One in use is never stopped.
    pub memory_budget_mb: u64,
    /// When true, no checker that runs the project's own code is started.
    pub restricted: bool,
    /// Commands by language, and server definitions by name.
    pub servers: BTreeMap<String, ServerEntry>,
    /// Where installed servers and build folders live. Defaults to `$AFTERCHECK_HOME`, else the
    /// platform's folder. Not a key of the file.
    #[serde(skip)]
    pub state_dir: Option<PathBuf>,
    /// What loading left out, to be said once.
    #[serde(skip)]
    pub(crate) notices: Vec<String>,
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
            restricted: false,
            servers: BTreeMap::new(),
            state_dir: None,
            notices: Vec::new(),
        }
    }
}

impl Config {
    pub(crate) fn severity_filter(&self) -> SeverityFilter {
        if self.include_warnings { SeverityFilter::Warnings } else { SeverityFilter::Errors }
    }

    pub(crate) fn edit_limit(&self) -> Duration {
        bounded(Duration::from_millis(self.poll_after_edit_ms))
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
#[serde(untagged)]
#[non_exhaustive]
pub enum ServerEntry {
    /// Under a language's name: the command that replaces its default servers.
    Command(Vec<String>),
    /// Under a server's name: defines it, or amends the built-in one.
    Server(Box<ServerConfig>),
}

// Not `untagged`, whose errors name neither the key nor the fault.
impl<'de> Deserialize<'de> for ServerEntry {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_untagged::UntaggedEnumVisitor::new()
            .expecting("a command such as [\"server\", \"--stdio\"], or a table")
            .seq(|command| command.deserialize().map(Self::Command))
            .map(|table| table.deserialize().map(Self::Server))
            .deserialize(deserializer)
    }
}

/// The long form of a server's entry. What is left out keeps its built-in value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ServerConfig {
    /// The executable and its arguments.
    pub command: Option<Vec<String>>,
    /// The file extensions that it checks.
    pub extensions: Option<Vec<String>>,
    /// The language id under which its documents are opened.
    pub language_id: Option<String>,
    /// File names that mark a project's root.
    pub root_markers: Option<Vec<String>>,
    /// Variables added to its environment.
    pub env: Option<BTreeMap<String, String>>,
    /// Answers to `workspace/configuration`, merged into the recipe's.
    pub settings: Option<Value>,
    /// Sent with `initialize`, merged into the recipe's.
    pub initialization_options: Option<Value>,
    /// When false, it is never started.
    pub enabled: Option<bool>,
    /// Without a recipe: how long to wait for a first publish.
    pub first_wait_ms: Option<u64>,
    /// Without a recipe: how long it must then stay quiet.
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
