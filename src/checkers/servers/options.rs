//! How to run one server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::checkers::discovery::site::{Site, Toolchain};
use crate::config::{ServerConfig, StateDir, bounded};
use crate::disk::real_path;

/// How to run one [`LanguageServer`](crate::LanguageServer).
#[derive(Clone, Debug)]
#[must_use]
pub struct ServerOptions {
    pub(crate) root: PathBuf,
    pub(crate) name: Option<String>,
    pub(crate) settings: Value,
    pub(crate) initialization_options: Value,
    pub(crate) env: BTreeMap<String, String>,
    /// Its executable or script, once that is known.
    pub(crate) program: PathBuf,
    /// Those with which the project runs the checker's own command.
    pub(crate) arguments: Vec<String>,
    /// Whether it publishes only a list that has changed, and reports progress on each change.
    pub(crate) publishes_only_changes: bool,
    /// Whether no other checker is expected to have its files too.
    pub(crate) is_alone: bool,
    pub(crate) first_wait: Duration,
    pub(crate) settle_wait: Duration,
    pub(crate) timeout: Duration,
    pub(crate) site: Site,
}

impl ServerOptions {
    /// Options for a server whose workspace folder is `root`.
    pub fn new(root: impl AsRef<Path>) -> Self {
        let root = root.as_ref();
        let root = real_path(&std::path::absolute(root).unwrap_or_else(|_| root.to_owned()));
        let site = Site {
            workspace: root.clone(),
            state: StateDir::from_environment(),
            toolchain: Toolchain::of_this_process(),
            is_restricted: false,
            needs_trust: false,
        };
        Self {
            root,
            name: None,
            settings: Value::Null,
            initialization_options: Value::Null,
            env: BTreeMap::new(),
            program: PathBuf::new(),
            arguments: Vec::new(),
            publishes_only_changes: false,
            is_alone: true,
            first_wait: Duration::from_secs(3),
            settle_wait: Duration::from_millis(300),
            timeout: Duration::from_mins(2),
            site,
        }
    }

    /// Its name in events and notes, by default that of its executable. When attaching, the name of
    /// a known server also selects that server's recipe.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// The answers to `workspace/configuration`, by section. Merged into the recipe's.
    pub fn settings(self, settings: Value) -> Self {
        Self { settings, ..self }
    }

    /// Sent with `initialize`. Merged into the recipe's.
    pub fn initialization_options(self, initialization_options: Value) -> Self {
        Self { initialization_options, ..self }
    }

    /// Adds a variable to its environment.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    /// Without a recipe: how long to wait for a first publish. 3 s by default.
    pub fn first_wait(self, wait: Duration) -> Self {
        Self { first_wait: bounded(wait), ..self }
    }

    /// Without a recipe: how long it must then stay quiet. 300 ms by default.
    pub fn settle_wait(self, wait: Duration) -> Self {
        Self { settle_wait: bounded(wait), ..self }
    }

    /// The longest that any one call may take. Two minutes by default, which allows for a cold
    /// start.
    pub fn timeout(self, limit: Duration) -> Self {
        Self { timeout: bounded(limit), ..self }
    }

    /// Where installed servers and build folders live. See
    /// [`Config::state_dir`](crate::Config::state_dir).
    pub fn state_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.site.state = StateDir::at(folder.as_ref());
        self
    }

    /// A folder of ours for what the server writes.
    pub(crate) fn build_folder(&self) -> PathBuf {
        self.site.state.checker_build(&self.root, self.name.as_deref())
    }

    pub(crate) fn amended(self, config: &ServerConfig) -> Self {
        let wait =
            |ms: Option<u64>, default| ms.map_or(default, |ms| bounded(Duration::from_millis(ms)));
        Self {
            settings: config.settings.clone().unwrap_or_default(),
            initialization_options: config.initialization_options.clone().unwrap_or_default(),
            env: config.env.clone().unwrap_or_default(),
            first_wait: wait(config.first_wait_ms, self.first_wait),
            settle_wait: wait(config.settle_wait_ms, self.settle_wait),
            ..self
        }
    }
}
