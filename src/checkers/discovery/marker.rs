//! Marker files, which show that a folder is a project or uses a certain tool.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{compile_commands, project_file};
use crate::checkers::glob::{self, matching};
use crate::disk;

/// Alternatives with `|` between them. Each is a path or a glob, to which `#/json/pointer` adds
/// that the file must have that key, and `=glob` that its value must match. `unless NAME` names a
/// file beside which it does not count. `~text` adds that the file must hold that text, and `~/regex/` a match.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Marker(String);

/// Where a marker was found.
#[derive(Clone, Debug)]
pub(crate) struct MarkerMatch {
    pub(crate) folder: PathBuf,
    pub(crate) file: PathBuf,
    /// What the pointer led to, if there is one.
    pub(crate) value: Option<Value>,
}

impl From<String> for Marker {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl Marker {
    pub(crate) fn find_in(&self, folder: &Path) -> Option<MarkerMatch> {
        self.0.split('|').find_map(|alternative| {
            let alternative = alternative.trim();
            let (matched, veto) = alternative.split_once(" unless ").unwrap_or((alternative, ""));
            let (name, key) = matched.split_once('#').unwrap_or((matched, ""));
            let (name, text) = name.split_once('~').unwrap_or((name, ""));
            let holds_text = |file: &PathBuf| {
                let pattern = text.strip_prefix('/').and_then(|it| it.strip_suffix('/'));
                let is_in = |all: &str| {
                    pattern.map_or_else(|| all.contains(text), |it| glob::is_regex_match(it, all))
                };
                text.is_empty() || disk::read_text(file).is_ok_and(|it| is_in(&it))
            };
            let file = file_in(folder, name).filter(holds_text);
            let file = file.filter(|_| veto.is_empty() || !folder.join(veto).exists())?;
            let value = if key.is_empty() { None } else { Some(value_in(&file, key)?) };
            Some(MarkerMatch { folder: folder.to_owned(), file, value })
        })
    }
}

fn file_in(folder: &Path, name: &str) -> Option<PathBuf> {
    match name {
        compile_commands::NAME => compile_commands::of(folder),
        _ if name.contains('*') => matching(folder, name).next(),
        _ => Some(folder.join(name)).filter(|file| file.exists()),
    }
}

fn value_in(file: &Path, key: &str) -> Option<Value> {
    let (pointer, pattern) = key.split_once('=').unwrap_or((key, "**"));
    let value = project_file::read(file).pointer(pointer)?.clone();
    let is_match = pattern == "**" || glob::is_match(pattern, value.as_str().unwrap_or_default());
    is_match.then_some(value)
}

/// `folder` and those above it, up to `top`.
pub(crate) fn upward<'a>(folder: &'a Path, top: &'a Path) -> impl Iterator<Item = &'a Path> {
    folder.ancestors().take_while(move |folder| folder.starts_with(top))
}
