//! Reads one configuration file, and names a mistake by its line.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::error::ConfigError;
use crate::disk;
use crate::model::escape::shorten;
use crate::model::nearest;

/// The typed form of a whole file, against which a [`Document`] is validated.
pub(super) trait Schema: DeserializeOwned {
    /// The first value that has the right type but cannot be used: its path below `[lsp]`, and why.
    fn first_bad_value(&self) -> Option<(Vec<&str>, String)>;

    /// Whether `key` is valid directly under `[lsp]`.
    fn is_lsp_key(key: &str) -> bool;
}

/// A valid file, kept untyped so that merging can tell which keys it sets.
#[derive(Default)]
pub(super) struct Document {
    /// The `[lsp]` table, with only the keys that it sets. Null if there is none.
    pub(super) table: Value,
    /// `file:line` for each key of `[lsp.servers]` and `[lsp.rules]`.
    pub(super) origins: BTreeMap<String, String>,
}

impl Document {
    /// A file that does not exist is an empty one.
    pub(super) fn read<S: Schema>(path: &Path) -> Result<Self, ConfigError> {
        let origin = path.display().to_string();
        match disk::read_text(path) {
            Ok(text) => Self::parse::<S>(&text, &origin),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            // Users name `/dev/null` to mean no configuration.
            Err(_) if path.starts_with("/dev") => Ok(Self::default()),
            Err(error) => Err(ConfigError::new(origin, format!("cannot be read: {error}"))),
        }
    }

    pub(super) fn parse<S: Schema>(text: &str, origin: &str) -> Result<Self, ConfigError> {
        let line_at = |offset: usize| text.get(..offset).unwrap_or_default().matches('\n').count();
        let place = |offset| format!("{origin}:{}", line_at(offset) + 1);
        let mistake = |offset, problem: &str| {
            let line = shorten(text.lines().nth(line_at(offset)).unwrap_or_default().trim(), 80);
            ConfigError::new(place(offset), format!("{problem} (in `{line}`)"))
        };
        let located = |error: toml::de::Error| {
            mistake(error.span().map_or(0, |span| span.start), &with_advice::<S>(error.message()))
        };
        let keys = DeValue::Table(DeTable::parse(text).map_err(located)?.into_inner());
        // The typed parse comes before any merging, since only the parser knows a mistake's line.
        let file: S = toml::from_str(text).map_err(located)?;
        if let Some((path, problem)) = file.first_bad_value() {
            return Err(mistake(offset_of(&keys, &path), &problem));
        }
        let table = toml::from_str::<Value>(text).map_err(located)?["lsp"].clone();
        let mut origins = BTreeMap::new();
        for part in ["servers", "rules"] {
            for (name, _) in table[part].as_object().into_iter().flatten() {
                origins.insert(name.clone(), place(offset_of(&keys, &[part, name])));
            }
        }
        Ok(Self { table, origins })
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

/// Replaces serde's list of all valid names with the one that was probably meant.
fn with_advice<S: Schema>(message: &str) -> String {
    let Some((complaint, expected)) =
        message.split_once(", expected ").filter(|_| message.starts_with("unknown "))
    else {
        return message.to_owned();
    };
    let wrong = complaint.split('`').nth(1).unwrap_or_default();
    let valid: Vec<_> = expected.split('`').skip(1).step_by(2).collect();
    let complaint = complaint.replace("unknown field", "unknown key");
    let is_misplaced = S::is_lsp_key(wrong);
    match nearest(wrong, valid.iter().copied()) {
        _ if is_misplaced => format!("{complaint}; it belongs directly under `[lsp]`"),
        Some(nearest) if complaint.contains("key") => {
            format!("{complaint}; the nearest valid key is `{nearest}`")
        }
        _ => message.to_owned(),
    }
}
