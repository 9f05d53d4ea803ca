//! Reads one configuration file, and names a mistake by its line.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use toml::de::{DeTable, DeValue};

use super::{Config, ConfigError, ServerEntry};
use crate::disk;
use crate::model::escape::shorten;
use crate::model::nearest;

/// An aftercheck configuration file.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "aftercheck"))]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    #[serde(default)]
    lsp: Config,
}

#[derive(Default)]
pub(super) struct Document {
    /// The `[lsp]` table, with only the keys that it sets. Null if there is none.
    pub(super) table: Value,
    /// `file:line` for each key of `[lsp.servers]`.
    pub(super) origins: BTreeMap<String, String>,
}

impl Document {
    /// A file that does not exist is an empty one.
    pub(super) fn read(path: &Path) -> Result<Self, ConfigError> {
        let origin = path.display().to_string();
        match disk::read_text(path) {
            Ok(text) => Self::parse(&text, &origin),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            // Such as `/dev/null`, named to mean no configuration.
            Err(_) if path.starts_with("/dev") => Ok(Self::default()),
            Err(error) => Err(ConfigError::new(origin, format!("cannot be read: {error}"))),
        }
    }

    pub(super) fn parse(text: &str, origin: &str) -> Result<Self, ConfigError> {
        let line_at = |offset: usize| text.get(..offset).unwrap_or_default().matches('\n').count();
        let place = |offset| format!("{origin}:{}", line_at(offset) + 1);
        let mistake = |offset, problem: &str| {
            let line = shorten(text.lines().nth(line_at(offset)).unwrap_or_default().trim(), 80);
            ConfigError::new(place(offset), format!("{problem} (in `{line}`)"))
        };
        let located = |error: toml::de::Error| {
            mistake(error.span().map_or(0, |span| span.start), &with_advice(error.message()))
        };
        let keys = DeValue::Table(DeTable::parse(text).map_err(located)?.into_inner());
        // Typed first, since only the parser knows the line of a mistake.
        let File { lsp: config } = toml::from_str(text).map_err(located)?;
        if let Some((path, problem)) = first_bad_value(&config) {
            return Err(mistake(offset_of(&keys, &path), &problem));
        }
        let origin_of = |name: &String| (name.clone(), place(offset_of(&keys, &["servers", name])));
        Ok(Self {
            table: toml::from_str::<Value>(text).map_err(located)?["lsp"].clone(),
            origins: config.servers.keys().map(origin_of).collect(),
        })
    }
}

/// Where a key below `[lsp]` stands, or else its nearest parent.
fn offset_of(mut table: &DeValue<'_>, path: &[&str]) -> usize {
    let mut offset = 0;
    for name in ["lsp"].iter().chain(path) {
        let mut entries = table.as_table().into_iter().flatten();
        let Some((key, value)) = entries.find(|(key, _)| key.get_ref() == name) else { break };
        (offset, table) = (key.span().start, value.get_ref());
    }
    offset
}

fn first_bad_value(config: &Config) -> Option<(Vec<&str>, String)> {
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
    }
    Some((vec!["exclude"], config.exclusions(Path::new("")).err()?.to_string()))
}

/// Replaces serde's list of all valid names with the one that was probably meant.
fn with_advice(message: &str) -> String {
    let Some((complaint, expected)) =
        message.split_once(", expected ").filter(|_| message.starts_with("unknown "))
    else {
        return message.to_owned();
    };
    let wrong = complaint.split('`').nth(1).unwrap_or_default();
    let valid: Vec<_> = expected.split('`').skip(1).step_by(2).collect();
    let complaint = complaint.replace("unknown field", "unknown key");
    let is_misplaced = json!(Config::default()).get(wrong).is_some();
    match nearest(wrong, valid.iter().copied()) {
        _ if is_misplaced => format!("{complaint}; it belongs directly under `[lsp]`"),
        Some(nearest) if complaint.contains("key") => {
            format!("{complaint}; the nearest valid key is `{nearest}`")
        }
        _ => message.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_named_with_its_line_and_the_nearest_key() {
        for (text, line, advice) in [
            (
                "[lsp]\n\nenabeld = true",
                3,
                "unknown key `enabeld`; the nearest valid key is `enabled`",
            ),
            ("[lsp]\ninclude-warnings = true", 2, "is `include_warnings`"),
            ("[lsp]\nwarnings = true", 2, "is `include_warnings`"),
            ("[lsp.servers.x]\nextensions = []\ncomand = []", 3, "is `command`"),
            ("\n[lps]\nenabled = true", 2, "is `lsp`"),
            ("\nenabled = true", 2, "belongs directly under `[lsp]`"),
            ("[lsp.servers.x]\nexclude = []", 2, "belongs directly under `[lsp]`"),
            ("[lsp]\nreport = 'nwe'", 2, "expected `new` or `all`"),
            ("[lsp]\nenabled = 'no'", 2, "expected a boolean"),
            ("[lsp.servers.x]\n\nfirst_wait_ms = -1", 3, "expected u64"),
            ("[lsp.servers]\ngo = 'x y'", 2, "expected a command such as"),
            ("[lsp.servers]\n\ngo = []", 3, "the command of `go` is empty"),
            ("[lsp]\n\nexclude = ['a{']", 3, "lsp.exclude"),
            ("[lsp]\r\n\r\nmax_diagnostics_per_file = 0", 3, "at least 1"),
            ("[lsp]\nenabled", 2, "expected `=`"),
        ] {
            let error = Config::from_toml(text).unwrap_err().to_string();
            let is_placed = error.starts_with(&format!("configuration:{line}: "));
            assert!(is_placed && error.contains(advice), "{text}: {error}");
        }
    }

    #[test]
    fn a_byte_order_mark_and_crlf_change_nothing() {
        assert!(!Config::from_toml("\u{feff}[lsp]\r\nenabled = false\r\n").unwrap().enabled);
    }
}
