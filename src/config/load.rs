//! Lays the project's file over the user's, as far as it is trusted.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::document::{Document, Schema};
use super::error::ConfigError;
use super::merge::merge_json;
use super::trust::Privileges;

pub(crate) const PROJECT_FILE: &str = ".aftercheck.toml";

/// What is known of a configuration only from reading its files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    /// Which of the project's keys were ignored and why. A session is told each once.
    pub(crate) notices: Vec<String>,
    /// `file:line` for each key of `[lsp.servers]` and `[lsp.rules]`.
    pub(crate) origins: BTreeMap<String, String>,
    /// The project's keys in the short form, which must name a language even while not trusted.
    pub(crate) short_forms: Vec<String>,
    /// The rules that the project's file turns off or down, which an agent can have written.
    pub(crate) lowered_rules: Vec<String>,
}

/// The `[lsp]` table that results from the user's file and the project's.
pub(super) struct Merged {
    /// Null if neither file has one.
    pub(super) table: Value,
    pub(super) provenance: Provenance,
}

impl Merged {
    /// Reads both files. The project's privileged keys count only if `is_trusted` says so.
    pub(super) fn read<S: Schema>(
        root: &Path,
        is_trusted: impl FnOnce(&Privileges) -> bool,
    ) -> Result<Self, ConfigError> {
        let user = user_file().map(|path| Document::read::<S>(&path)).transpose()?;
        let project = Document::read::<S>(&root.join(PROJECT_FILE))?;
        Ok(Self::new(user.unwrap_or_default(), project, root, is_trusted))
    }

    pub(super) fn new(
        mut user: Document,
        mut project: Document,
        root: &Path,
        is_trusted: impl FnOnce(&Privileges) -> bool,
    ) -> Self {
        let servers = project.table["servers"].as_object().into_iter().flatten();
        let short_forms =
            servers.filter(|(_, entry)| entry.is_array()).map(|(key, _)| key.clone()).collect();
        let rules = project.table["rules"].as_object().into_iter().flatten();
        let lowered = rules.filter(|(_, level)| *level != "error");
        let lowered = lowered.map(|(key, level)| format!("\"{key}\" = {level}"));
        let servers = project.table["servers"].as_object().into_iter().flatten();
        let turned_off = servers.filter(|(_, entry)| entry["enabled"] == false);
        let lowered_rules =
            lowered.chain(turned_off.map(|(key, _)| format!("all of {key}"))).collect();
        let notices = remove_untrusted(&mut project.table, &user.table, root, is_trusted);
        merge_json(&mut user.table, &project.table);
        user.origins.append(&mut project.origins);
        let provenance = Provenance { notices, origins: user.origins, short_forms, lowered_rules };
        Self { table: user.table, provenance }
    }
}

pub(crate) fn user_file() -> Option<PathBuf> {
    let named = env::var_os("AFTERCHECK_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = || etcetera::choose_base_strategy().ok().map(|folders| folders.config_dir());
    named.or_else(|| Some(folder()?.join("aftercheck/config.toml")))
}

/// Takes out of the project's table what it may not set, and returns notices that say so.
fn remove_untrusted(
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
    let mut unprivileged = project.clone();
    let privileges = Privileges::take(&mut unprivileged, user, root);
    let is_restricted = user["restricted"] == true;
    if !privileges.is_empty() && !is_restricted && is_trusted(&privileges) {
        return notices;
    }
    *project = unprivileged;
    let why = match privileges {
        _ if privileges.is_empty() => return notices,
        _ if is_restricted => "`restricted` is set",
        _ => "it is new or has changed; ask the user to review it with `aftercheck trust`",
    };
    let keys: Vec<_> = privileges.keys.keys().map(|key| format!("`{key}`")).collect();
    notices.push(format!("{} in {PROJECT_FILE} is not trusted: {why}", keys.join(", ")));
    notices
}
