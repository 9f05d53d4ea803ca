//! The `[lsp]` table, typed.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::document::{Document, Schema};
use super::error::ConfigError;
use super::load::{Merged, Provenance};
use super::memory;
use super::rules::RuleLevel;
use super::servers::{FILES, ServerEntry};
use super::state::StateDir;
use super::trust::{Privileges, Trust};
use crate::disk::real_path;
use crate::model::diagnostic::SeverityFilter;
use crate::model::text::Text;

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
    /// How long after an edit a linter is waited for, if a compiler or type checker has answered.
    pub lint_wait_ms: u64,
    /// How many problems of one file the model is shown.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub max_diagnostics_per_file: usize,
    /// Whether a problem comes with its source line, the declaration that explains it and a fix, and
    /// problems with one cause are told as one.
    pub explain: bool,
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
    /// The memory for all servers of a workspace, on Linux. Past it, the least recently used stop. Unless
    /// it is set, it grows to a third of the machine's memory.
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
    /// Levels for findings, by `"CHECKER/CODE"`.
    pub rules: BTreeMap<String, RuleLevel>,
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
            lint_wait_ms: 1000,
            max_diagnostics_per_file: 20,
            explain: true,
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
            rules: BTreeMap::new(),
            servers: BTreeMap::new(),
            state_dir: None,
            provenance: Provenance::default(),
        }
    }
}

impl Config {
    /// Parses a configuration file's text, with every key allowed.
    pub fn from_toml(text: &str) -> Result<Self, ConfigError> {
        let Document { table, origins } =
            Document::parse::<File>(&Text::from(text), "configuration")?;
        Self::from_merged(Merged {
            table,
            provenance: Provenance { origins, ..Provenance::default() },
        })
    }

    /// Reads the user's file (`$AFTERCHECK_CONFIG`, else the platform's), overlays the project's
    /// `.aftercheck.toml` in `root`, and obeys `AFTERCHECK_DISABLE`. What the project's file says
    /// of commands, `env` and server settings counts only if `aftercheck trust` has pinned it.
    pub fn load(root: impl AsRef<Path>) -> Result<Self, ConfigError> {
        if env::var_os("AFTERCHECK_DISABLE").is_some_and(|value| !value.is_empty() && value != "0")
        {
            return Ok(Self { enabled: false, ..Self::default() });
        }
        let root = real_path(&std::path::absolute(&root).unwrap_or_else(|_| root.as_ref().into()));
        let trust = || Trust::read(&StateDir::from_environment(), &root);
        Self::load_if(&root, |privileges| trust().covers(privileges))
    }

    /// As if the project's file were trusted whenever `is_trusted` says so.
    pub(crate) fn load_if(
        root: &Path,
        is_trusted: impl FnOnce(&Privileges) -> bool,
    ) -> Result<Self, ConfigError> {
        let merged = Merged::read::<File>(root, is_trusted)?;
        let share = merged.table["memory_budget_mb"].is_null().then(memory::share_mb).flatten();
        let config = Self::from_merged(merged)?;
        Ok(Self { memory_budget_mb: config.memory_budget_mb.max(share.unwrap_or(0)), ..config })
    }

    pub(super) fn from_merged(Merged { table, provenance }: Merged) -> Result<Self, ConfigError> {
        let config: Option<Self> = serde_json::from_value(table)
            .map_err(|error| ConfigError::new("configuration", error.to_string()))?;
        Ok(Self { provenance, ..config.unwrap_or_default() })
    }

    pub(crate) fn severity_filter(&self) -> SeverityFilter {
        if self.include_warnings { SeverityFilter::Warnings } else { SeverityFilter::Errors }
    }

    pub(crate) fn exclusions(&self, root: &Path) -> Result<Gitignore, ConfigError> {
        let invalid = |error: ignore::Error| ConfigError::new("lsp.exclude", error.to_string());
        let mut builder = GitignoreBuilder::new(root);
        // The plugin that `init` writes must not start a JavaScript server in the project.
        builder.add_line(None, "**/{plugins,extensions}/aftercheck.js").map_err(invalid)?;
        for glob in &self.exclude {
            builder.add_line(None, glob.trim_start_matches("./")).map_err(invalid)?;
        }
        builder.build().map_err(invalid)
    }

    pub(crate) fn edit_limit(&self) -> Duration {
        bounded(Duration::from_millis(self.poll_after_edit_ms))
    }

    /// Past this, an error that a preview has found is told without waiting for the checker itself.
    pub(crate) fn preview_limit(&self) -> Duration {
        self.edit_limit() / 5
    }

    /// For how long checkers are asked about errors for which an agent has `waited`: about most fixes, about
    /// declarations, and about the fix for an unknown name.
    pub(crate) fn explain_limits(&self, waited: Duration) -> [Duration; 3] {
        let longest = self.edit_limit() / 5;
        [longest / 200, longest / 40, longest].map(|least| (waited / 5).clamp(least, longest))
    }

    pub(crate) fn lint_limit(&self) -> Duration {
        bounded(Duration::from_millis(self.lint_wait_ms))
    }

    pub(crate) fn idle_limit(&self) -> Duration {
        bounded(Duration::from_secs(self.idle_exit_secs))
    }

    pub(crate) fn stop_limit(&self) -> Duration {
        bounded(Duration::from_millis(self.stop_wait_ms))
    }
}

impl From<&Config> for StateDir {
    fn from(config: &Config) -> Self {
        config.state_dir.as_deref().map_or_else(Self::from_environment, Self::at)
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

/// An aftercheck configuration file.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "aftercheck"))]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    #[serde(default)]
    lsp: Config,
}

impl Schema for File {
    fn first_bad_value(&self) -> Option<(Vec<&str>, String)> {
        let config = &self.lsp;
        if config.max_diagnostics_per_file == 0 {
            return Some((vec!["max_diagnostics_per_file"], "this must be at least 1".to_owned()));
        }
        for (name, entry) in &config.servers {
            let command = match entry {
                ServerEntry::Command(command) => Some(command),
                ServerEntry::Server(server) => server.command.as_ref(),
            };
            if command.is_some_and(|command| command.first().is_none_or(String::is_empty)) {
                let problem = format!("the command of `{name}` is empty; name an executable first");
                return Some((vec!["servers", name, "command"], problem));
            }
            let mut words = command.into_iter().flatten();
            if words.any(|word| word.contains(FILES) && word != FILES) {
                let problem = format!(
                    "`{FILES}` must be an argument of its own, so that no shell reads the files' names"
                );
                return Some((vec!["servers", name, "command"], problem));
            }
        }
        let lacks_a_part = |key: &&String| {
            key.split_once('/').is_none_or(|(name, code)| name.is_empty() || code.is_empty())
        };
        if let Some(key) = config.rules.keys().find(lacks_a_part) {
            let problem = format!("`{key}` is not of the form CHECKER/CODE, as `ruff/E5*` is");
            return Some((vec!["rules", key], problem));
        }
        // Every hook comes here, and compiling a glob takes longer than all the rest.
        let exclusions = (!config.exclude.is_empty()).then(|| config.exclusions(Path::new("")));
        Some((vec!["exclude"], exclusions?.err()?.to_string()))
    }

    fn is_lsp_key(key: &str) -> bool {
        json!(Config::default()).get(key).is_some()
    }
}
