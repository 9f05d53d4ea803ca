//! A `tsconfig.json`, together with the files that it extends.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::project_file;
use crate::checkers::glob::is_match;
use crate::checkers::language;
use crate::disk::real_path;
use crate::lsp::decode::items;
use crate::model::uri::normalize;

/// The names of TypeScript's configuration files.
pub(super) const CONFIGURATIONS: &str = "[tj]sconfig*.json";
const MAX_BASES: usize = 8;
/// At the start of a path in a base, it stands for the folder of the configuration that extends it.
const OWN_FOLDER: &str = "${configDir}";

#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) file: PathBuf,
    /// `baseUrl` is absolute here.
    pub(crate) options: serde_json::Map<String, Value>,
    /// The file that gives `paths`. Without a `baseUrl`, they are meant from its folder.
    pub(crate) origin_of_paths: Option<PathBuf>,
    /// `files`, `include` and `exclude`, each with the folder of the file that gives it.
    pub(crate) lists: HashMap<&'static str, (PathBuf, Value)>,
    /// The `tsconfig` files of the projects that it refers to. These are not inherited.
    pub(crate) references: Vec<PathBuf>,
    /// Whether options that TypeScript would find may be missing, as when a package has a base under another name.
    pub(crate) is_partial: bool,
}

impl Settings {
    pub(crate) fn read(file: PathBuf) -> Self {
        let mut pending = vec![file.clone()];
        let mut all = Self { file, ..Self::default() };
        for _ in 0..MAX_BASES {
            let Some(next) = pending.pop() else { break };
            let (mut own, folder) =
                (Value::clone(&project_file::read(&next)), next.with_file_name(""));
            fill_in(&mut own, &all.file.with_file_name(""));
            if own["compilerOptions"]["paths"].is_object() {
                all.origin_of_paths.get_or_insert_with(|| next.clone());
            }
            if next == all.file {
                all.references = references_in(&next, &own);
            }
            for (name, value) in own["compilerOptions"].as_object().into_iter().flatten() {
                let base = value.as_str().filter(|_| name == "baseUrl").map(|it| folder.join(it));
                let value = base.map_or(value.clone(), |it| it.to_string_lossy().into());
                all.options.entry(name).or_insert(value);
            }
            for key in ["files", "include", "exclude"].into_iter().filter(|it| own[it].is_array()) {
                all.lists.entry(key).or_insert((folder.clone(), own[key].clone()));
            }
            for base in bases_in(&own).map(|it| base_file(&folder, it)) {
                all.is_partial |= base.is_none();
                pending.extend(base);
            }
        }
        all.is_partial |= !pending.is_empty();
        all
    }

    /// Whether the compiler takes in a file by its path, and checks it.
    pub(crate) fn includes(&self, path: &Path) -> bool {
        let is_checked = language::name(path) == "typescript"
            || self.options.get("checkJs") == Some(&true.into());
        is_checked && self.lists(path)
    }

    /// Whether `files`, `include` and `exclude` select a file, of whatever language.
    pub(super) fn lists(&self, path: &Path) -> bool {
        let is_in = |key| {
            let (folder, list) = self.lists.get(key)?;
            let mut patterns = items(list).iter().filter_map(Value::as_str);
            Some(patterns.any(|pattern| {
                let whole = normalize(&folder.join(pattern));
                let is_plain = |it: &&Path| {
                    !it.strip_prefix(folder).unwrap_or(it).to_string_lossy().contains(['*', '?'])
                };
                let base = whole.ancestors().find(is_plain).unwrap_or(&whole);
                let glob = whole.strip_prefix(base).unwrap_or(&whole).to_string_lossy();
                path.strip_prefix(base).is_ok_and(|inside| {
                    glob.is_empty() || inside.ancestors().any(|it| is_match(&glob, it))
                })
            }))
        };
        let by_default =
            || !self.lists.contains_key("files") && path.starts_with(self.file.with_file_name(""));
        is_in("files") == Some(true)
            || (is_in("include").unwrap_or_else(by_default) && is_in("exclude") != Some(true))
    }

    /// The options that map specifiers to files.
    pub(super) fn mapping(&self) -> [Option<&Value>; 2] {
        ["paths", "baseUrl"].map(|it| self.options.get(it))
    }
}

/// Puts `folder` in place of each [`OWN_FOLDER`].
fn fill_in(value: &mut Value, folder: &Path) {
    match value {
        Value::String(text) => {
            if let Some(rest) = text.strip_prefix(OWN_FOLDER) {
                *text = folder.join(rest.trim_start_matches('/')).to_string_lossy().into_owned();
            }
        }
        Value::Array(all) => all.iter_mut().for_each(|it| fill_in(it, folder)),
        Value::Object(all) => all.values_mut().for_each(|it| fill_in(it, folder)),
        _ => {}
    }
}

pub(super) fn is_a_configuration(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_match(CONFIGURATIONS, Path::new(name)))
}

/// What a configuration extends, as it is written there.
pub(crate) fn bases_in(content: &Value) -> impl Iterator<Item = &str> {
    items(&content["extends"]).iter().chain([&content["extends"]]).filter_map(Value::as_str)
}

pub(super) fn references_in(file: &Path, content: &Value) -> Vec<PathBuf> {
    let paths = items(&content["references"]).iter().filter_map(|it| it["path"].as_str());
    paths.map(|it| project_at(normalize(&file.with_file_name(it)))).collect()
}

/// A project is named by its `tsconfig` file, or by the folder of that.
pub(crate) fn project_at(path: PathBuf) -> PathBuf {
    if path.is_dir() { path.join("tsconfig.json") } else { path }
}

/// The file that `extends` names, by a relative path or in a package.
fn base_file(folder: &Path, name: &str) -> Option<PathBuf> {
    let file = format!("{}.json", name.trim_end_matches(".json"));
    if name.starts_with('.') {
        return Some(normalize(&folder.join(file)));
    }
    let packages = folder.ancestors().map(|it| it.join("node_modules"));
    let mut places = packages.flat_map(|it| [it.join(&file), it.join(name).join("tsconfig.json")]);
    places.find(|it| it.is_file()).map(|it| real_path(&it))
}
