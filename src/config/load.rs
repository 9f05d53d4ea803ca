//! Lays the project's file over the user's, as far as it is trusted.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::document::Document;
use super::trust::{Privileges, Trust};
use super::{Config, ConfigError, StateDir, merge_json};
use crate::disk::real_path;
use crate::model::text::Text;

pub(crate) const PROJECT_FILE: &str = ".aftercheck.toml";

/// What is known of a configuration only from reading its files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    /// What was left out, to be said once.
    pub(crate) notices: Vec<String>,
    /// `file:line` for each key of `[lsp.servers]`.
    pub(crate) origins: BTreeMap<String, String>,
    /// The project's keys in the short form, which must name a language even while not trusted.
    pub(crate) short_forms: Vec<String>,
}

impl Config {
    /// Parses a configuration file's text, with every key allowed.
    pub fn from_toml(text: &str) -> Result<Self, ConfigError> {
        Self::overlay(Document::parse(&Text::from(text), "configuration")?, Document::default())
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
        let user = user_file().map(|path| Document::read(&path)).transpose()?.unwrap_or_default();
        let mut project = Document::read(&root.join(PROJECT_FILE))?;
        let servers = project.table["servers"].as_object().into_iter().flatten();
        let short_forms =
            servers.filter(|(_, entry)| entry.is_array()).map(|(key, _)| key.clone()).collect();
        let notices = screen(&mut project.table, &user.table, root, is_trusted);
        let mut config = Self::overlay(user, project)?;
        config.provenance = Provenance { notices, short_forms, ..config.provenance };
        Ok(config)
    }

    fn overlay(mut user: Document, mut project: Document) -> Result<Self, ConfigError> {
        merge_json(&mut user.table, &project.table);
        user.origins.append(&mut project.origins);
        let config: Option<Self> = serde_json::from_value(user.table)
            .map_err(|error| ConfigError::new("configuration", error.to_string()))?;
        let provenance = Provenance { origins: user.origins, ..Provenance::default() };
        Ok(Self { provenance, ..config.unwrap_or_default() })
    }
}

pub(crate) fn user_file() -> Option<PathBuf> {
    let named = env::var_os("AFTERCHECK_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = || etcetera::choose_base_strategy().ok().map(|folders| folders.config_dir());
    named.or_else(|| Some(folder()?.join("aftercheck/config.toml")))
}

/// Takes out of the project's table what it may not set, and says so.
fn screen(
    project: &mut Value,
    user: &Value,
    root: &Path,
    is_trusted: impl FnOnce(&Privileges) -> bool,
) -> Vec<String> {
    let mut notices = Vec::new();
    if project.as_object_mut().and_then(|table| table.remove("restricted")).is_some() {
        notices.push(format!(
            "`restricted` in {PROJECT_FILE} has no effect; only the user's own file can set it"
        ));
    }
    let mut harmless = project.clone();
    let privileges = Privileges::take(&mut harmless, user, root);
    let is_restricted = user["restricted"] == true;
    if !privileges.is_empty() && !is_restricted && is_trusted(&privileges) {
        return notices;
    }
    *project = harmless;
    let why = match privileges {
        _ if privileges.is_empty() => return notices,
        _ if is_restricted => "`restricted` is set",
        _ => "it is new or has changed; ask the user to review it with `aftercheck trust`",
    };
    let keys: Vec<_> = privileges.keys.keys().map(|key| format!("`{key}`")).collect();
    notices.push(format!("{} in {PROJECT_FILE} is not trusted: {why}", keys.join(", ")));
    notices
}

#[cfg(test)]
mod tests {
    use super::*;

    const USER: &str = "[lsp]\nservers.mine = { command = ['mine'], extensions = ['a'] }";
    const PROJECT: &str = "[lsp]\nrestricted = false\n[lsp.servers]\npython = ['theirs']\n\
        mine = { command = ['theirs'], env = { A = 'b' }, extensions = ['b'] }\n\
        other = { command = ['theirs'], extensions = ['c'] }";

    fn load(user: &str, project: &str, is_trusted: bool) -> (Value, Vec<String>) {
        let [user, mut project] = [user, project].map(|text| Document::parse(text, "").unwrap());
        let notices = screen(&mut project.table, &user.table, Path::new("/p"), |_| is_trusted);
        (serde_json::json!(Config::overlay(user, project).unwrap()), notices)
    }

    #[test]
    fn the_project_overrides_only_the_keys_it_sets() {
        assert_eq!(
            load("lsp = { enabled = false, stop_wait_ms = 1 }", "lsp.stop_wait_ms = 2", false),
            load("lsp = { enabled = false, stop_wait_ms = 2 }", "", false),
        );
    }

    #[test]
    fn the_project_decides_what_runs_only_if_trusted_and_not_restricted() {
        let (config, notices) = load(USER, PROJECT, false);
        assert!(notices[1].contains("`servers.other.command`, `servers.python`"), "{notices:?}");
        assert_eq!(config, load(&USER.replace("'a'", "'b'"), "", false).0);
        assert_eq!(load(USER, PROJECT, true).0["servers"]["mine"]["command"][0], "theirs");

        let (config, _) = load(&format!("{USER}\nrestricted = true"), PROJECT, true);
        assert!(config["restricted"] == true && !config.to_string().contains("theirs"));
    }
}
