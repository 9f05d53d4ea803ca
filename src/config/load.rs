//! Reads the user's file and lays the project's over it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use etcetera::BaseStrategy;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use serde_json::Value;

use super::{Config, ServerEntry, merge_json};
use crate::model::escape::shorten;
use crate::model::text::Text;

const PROJECT_FILE: &str = ".aftercheck.toml";

/// Keys that decide what runs. An agent can write the project's file, so it may not set them.
const PRIVILEGED_KEYS: [&str; 4] = ["command", "env", "settings", "initialization_options"];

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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    lsp: Config,
}

impl Config {
    /// Parses a configuration file's text, with every key allowed.
    pub fn from_toml(text: &str) -> Result<Self, ConfigError> {
        Self::from_table(parse(&Text::from(text), "configuration")?)
    }

    /// Reads the user's file (`$AFTERCHECK_CONFIG`, else the platform's), overlays the project's
    /// `.aftercheck.toml` in `root`, and obeys `AFTERCHECK_DISABLE`.
    pub fn load(root: impl AsRef<Path>) -> Result<Self, ConfigError> {
        if env::var_os("AFTERCHECK_DISABLE").is_some_and(|value| !value.is_empty() && value != "0")
        {
            return Ok(Self { enabled: false, ..Self::default() });
        }
        let user = user_file().map(|path| read(&path)).transpose()?;
        Self::overlay(user.unwrap_or_default(), read(&root.as_ref().join(PROJECT_FILE))?)
    }

    fn overlay(mut user: Value, mut project: Value) -> Result<Self, ConfigError> {
        let refused = remove_privileged(&mut project, &user);
        merge_json(&mut user, &project);
        let mut config = Self::from_table(user)?;
        if !refused.is_empty() {
            config.notices.push(format!(
                "{PROJECT_FILE} may not decide what runs, so its {} had no effect; \
                 ask the user to move that to their own aftercheck/config.toml",
                refused.join(", "),
            ));
        }
        Ok(config)
    }

    fn from_table(table: Value) -> Result<Self, ConfigError> {
        let config: Option<Self> = serde_json::from_value(table)
            .map_err(|error| ConfigError::new("configuration", error.to_string()))?;
        Ok(config.unwrap_or_default())
    }

    pub(crate) fn exclusions(&self, root: &Path) -> Result<Gitignore, ConfigError> {
        let invalid = |error: ignore::Error| ConfigError::new("lsp.exclude", error.to_string());
        let mut builder = GitignoreBuilder::new(root);
        for glob in &self.exclude {
            builder.add_line(None, glob.trim_start_matches("./")).map_err(invalid)?;
        }
        builder.build().map_err(invalid)
    }

    fn validate(&self) -> Result<(), String> {
        if self.max_diagnostics_per_file == 0 {
            return Err("max_diagnostics_per_file must be at least 1".into());
        }
        for (name, entry) in &self.servers {
            let command = match entry {
                ServerEntry::Command(command) => Some(command),
                ServerEntry::Server(server) => server.command.as_ref(),
            };
            if command.is_some_and(|command| command.first().is_none_or(String::is_empty)) {
                return Err(format!("the command of `{name}` is empty; name an executable first"));
            }
        }
        self.exclusions(Path::new("")).map(drop).map_err(|error| error.to_string())
    }
}

fn user_file() -> Option<PathBuf> {
    let named = env::var_os("AFTERCHECK_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = || etcetera::choose_base_strategy().ok().map(|folders| folders.config_dir());
    named.or_else(|| Some(folder()?.join("aftercheck/config.toml")))
}

/// The `[lsp]` table of a file, with only the keys that it sets. Null if there is no such file.
fn read(path: &Path) -> Result<Value, ConfigError> {
    let origin = path.display().to_string();
    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Value::Null),
        Err(error) => return Err(ConfigError::new(origin, format!("cannot be read: {error}"))),
    };
    let binary = || ConfigError::new(&origin, "is not text; save it as UTF-8");
    parse(&Text::decode(&bytes).ok_or_else(binary)?, &origin)
}

fn parse(text: &str, origin: &str) -> Result<Value, ConfigError> {
    let located = |error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let number = before.matches('\n').count();
        let line = shorten(text.lines().nth(number).unwrap_or_default().trim(), 80);
        ConfigError::new(
            format!("{origin}:{}", number + 1),
            format!("{}, in `{line}`", error.message()),
        )
    };
    // Typed first, since only the parser knows the line of a mistake.
    let file: File = toml::from_str(text).map_err(located)?;
    file.lsp.validate().map_err(|problem| ConfigError::new(origin, problem))?;
    let table: Value = toml::from_str(text).map_err(located)?;
    Ok(table["lsp"].clone())
}

/// Takes out what only the user may set, and returns the names of those keys.
fn remove_privileged(project: &mut Value, user: &Value) -> Vec<String> {
    let mut refused = Vec::new();
    let Some(table) = project.as_object_mut() else { return refused };
    if table.remove("restricted").is_some() {
        refused.push("`restricted`".to_owned());
    }
    let Some(Value::Object(servers)) = table.get_mut("servers") else { return refused };
    servers.retain(|name, entry| {
        let Some(server) = entry.as_object_mut() else {
            refused.push(format!("`servers.{name}`"));
            return false;
        };
        let defined_a_command = server.contains_key("command");
        let removed = PRIVILEGED_KEYS.iter().filter(|key| server.remove(**key).is_some());
        refused.extend(removed.map(|key| format!("`servers.{name}.{key}`")));
        // What is left would describe a command that does not run, or replace the user's own.
        let users = &user["servers"][name];
        users.is_object() || (users.is_null() && !defined_a_command)
    });
    refused
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overlay(user: &str, project: &str) -> Config {
        Config::overlay(parse(user, "user").unwrap(), parse(project, "project").unwrap()).unwrap()
    }

    #[test]
    fn the_project_overrides_only_the_keys_it_sets() {
        let config =
            overlay("lsp = { include_warnings = true, stop_wait_ms = 1 }", "lsp.stop_wait_ms = 2");
        assert_eq!(config, Config { include_warnings: true, stop_wait_ms: 2, ..Config::default() });
        assert_eq!(overlay("", ""), Config::default());
    }

    #[test]
    fn the_project_cannot_decide_what_runs() {
        let user =
            "[lsp]\nrestricted = true\nservers.mine = { command = ['mine'], extensions = ['a'] }";
        let project = "[lsp]\nrestricted = false\n[lsp.servers]\npython = ['evil']\n\
            mine = { command = ['evil'], env = { A = 'b' }, extensions = ['b'] }\n\
            other = { command = ['evil'], extensions = ['c'] }";
        let mut config = overlay(user, project);
        assert!(
            config.notices.pop().unwrap().contains("`servers.other.command`, `servers.python`")
        );
        assert_eq!(config, Config::from_toml(&user.replace("'a'", "'b'")).unwrap());
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let error = |text| Config::from_toml(text).unwrap_err().to_string();
        assert!(
            error("[lsp]\n\nenabeld = true")
                .starts_with("configuration:3: unknown field `enabeld`")
        );
        assert!(error("[lsp.servers.x]\ncomand = []").contains("unknown field `comand`"));
        assert!(error("[lsp.servers]\ngo = 'x y'").contains("expected a command such as"));
        assert!(error("[lsp.servers]\ngo = []").contains("the command of `go` is empty"));
        assert!(error("lsp.exclude = ['a{']").contains("lsp.exclude"));
    }

    #[test]
    fn a_byte_order_mark_and_crlf_change_nothing() {
        assert!(!Config::from_toml("\u{feff}[lsp]\r\nenabled = false\r\n").unwrap().enabled);
    }
}
