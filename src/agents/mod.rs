//! Each agent's hook protocol, as data over one event model. No other folder knows an agent by name.

mod batches;
pub(crate) mod courier;
pub(crate) mod hook;
pub(crate) mod journal;
mod payload;
pub(crate) mod register;
mod reply;
mod routes;
mod visits;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::Deserialize;

/// `agents.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "mirrors the file")]
pub(crate) struct Agent {
    pub(crate) name: String,
    pub(crate) title: String,
    executables: Vec<String>,
    signs: Vec<String>,
    project_file: PathBuf,
    user_folder: PathBuf,
    user_variable: Option<String>,
    user_file: PathBuf,
    layout: register::Layout,
    #[serde(default)]
    milliseconds: bool,
    events: std::collections::BTreeMap<String, Moment>,
    #[serde(default)]
    batched: Vec<String>,
    #[serde(default)]
    may_skip_batches: bool,
    windows_shell: Option<register::Shell>,
    #[serde(default)]
    strict_json: bool,
    off_switch: Option<(String, bool)>,
    #[serde(default)]
    mute: Vec<Moment>,
    #[serde(default)]
    edits: Vec<String>,
    #[serde(default)]
    patches: Vec<String>,
    harmless: Vec<String>,
    reply: reply::Shape,
    escapes: Option<reply::Channel>,
    #[serde(default)]
    guests: Vec<String>,
    #[serde(default)]
    marks: Vec<String>,
    mark_variable: Option<String>,
    pub(crate) approval: Option<String>,
    #[serde(default)]
    lacks_tool_events_under_acp: bool,
    mcp: register::Mcp,
}

/// What an agent's event means, in the order of a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Moment {
    Start,
    Prompt,
    Before,
    After,
    Failed,
    Batch,
    Compacted,
    Stop,
    End,
}

impl Moment {
    fn follows_a_tool(self) -> bool {
        matches!(self, Self::After | Self::Failed | Self::Batch)
    }
}

impl Agent {
    pub(crate) fn all() -> &'static [Self] {
        #[derive(Deserialize)]
        struct File {
            agents: Vec<Agent>,
        }
        static FILE: LazyLock<File> =
            LazyLock::new(|| toml::from_str(include_str!("agents.toml")).expect("it is tested"));
        &FILE.agents
    }

    pub(crate) fn named(name: &str) -> Result<&'static Self> {
        let is_it = |agent: &&Self| {
            [&agent.name, &agent.title].iter().any(|known| known.eq_ignore_ascii_case(name))
        };
        let unknown =
            || format!("there is no hook for `{name}`; the agents are: {}", Self::names());
        Self::all().iter().find(is_it).with_context(unknown)
    }

    pub(crate) fn names() -> String {
        Self::all().iter().map(|agent| agent.name.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// Whether this machine, or the project at `root`, shows any sign of it.
    pub(crate) fn is_in_use(&self, root: Option<&Path>) -> bool {
        self.executables.iter().any(|name| which::which(name).is_ok())
            || self.user_folder().is_ok_and(|folder| folder.is_dir())
            || root.is_some_and(|root| self.signs.iter().any(|sign| root.join(sign).exists()))
    }

    fn user_folder(&self) -> Result<PathBuf> {
        let folder_in = |variable: &str| {
            std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
        };
        let below_config = || {
            Some(folder_in("XDG_CONFIG_HOME")?.join(self.user_folder.strip_prefix(".config").ok()?))
        };
        match self.user_variable.as_deref().and_then(folder_in).or_else(below_config) {
            Some(folder) => Ok(folder),
            None => Ok(etcetera::home_dir()
                .context("there is no home folder; set HOME")?
                .join(&self.user_folder)),
        }
    }
}
