//! The dependencies that a manifest declares.

use std::path::Path;

use serde_json::Value;

use crate::checkers::discovery::project_file;
use crate::checkers::discovery::python::package_name;
use crate::disk;
use crate::lsp::decode::items;

#[rustfmt::skip]
const IN_PYPROJECT: [&str; 7] = [
    "/dependency-groups", "/project/optional-dependencies", "/tool/poetry/group", "/tool/poetry/dev-dependencies",
    "/tool/uv/dev-dependencies", "/tool/pdm/dev-dependencies", "/tool/rye/dev-dependencies",
];
/// A requirements file is for development if its name has one of these.
const FOR_DEVELOPMENT: [&str; 7] = ["dev", "test", "lint", "typ", "check", "mypy", "ci"];

pub(super) fn for_development(file: &Path) -> Vec<String> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    match &*name {
        "package.json" => keys(&project_file::read(file)["devDependencies"]),
        "pyproject.toml" => {
            let manifest = project_file::read(file);
            let tables = IN_PYPROJECT.iter().filter_map(|key| Some((*key, manifest.pointer(key)?)));
            tables
                .flat_map(|(key, table)| requirements(table, key.starts_with("/tool/poetry/dev")))
                .collect()
        }
        _ if FOR_DEVELOPMENT.iter().any(|word| name.contains(word)) => listed_in(file),
        _ => Vec::new(),
    }
}

/// Those that the project needs in order to run, and those that pre-commit installs for its hooks.
pub(super) fn others(file: &Path) -> Vec<String> {
    let fields = || project_file::read(file);
    match file.file_name().and_then(|it| it.to_str()).unwrap_or_default() {
        "package.json" => ["dependencies", "peerDependencies", "optionalDependencies"]
            .iter()
            .flat_map(|list| keys(&fields()[list]))
            .collect(),
        "pyproject.toml" => {
            let of_poetry = keys(&fields()["tool"]["poetry"]["dependencies"]);
            [requirements(&fields()["project"]["dependencies"], false), of_poetry].concat()
        }
        ".pre-commit-config.yaml" => {
            let config = fields();
            let hooks = items(&config["repos"]).iter().flat_map(|repo| items(&repo["hooks"]));
            hooks.flat_map(|hook| requirements(&hook["additional_dependencies"], false)).collect()
        }
        _ => listed_in(file),
    }
}

/// Nothing, unless it is a requirements file.
fn listed_in(file: &Path) -> Vec<String> {
    let is_a_list = file.extension().is_some_and(|it| it == "txt" || it == "in");
    let text = is_a_list.then(|| disk::read_text(file).ok()).flatten();
    text.unwrap_or_default().lines().map(package_name).collect()
}

/// Poetry names packages by keys, and the other tools in lists.
fn requirements(value: &Value, is_keyed: bool) -> Vec<String> {
    match value {
        Value::Object(_) if is_keyed => keys(value),
        Value::Object(table) => {
            table.iter().flat_map(|(key, it)| requirements(it, key == "dependencies")).collect()
        }
        Value::Array(list) => list.iter().filter_map(Value::as_str).map(package_name).collect(),
        _ => Vec::new(),
    }
}

fn keys(table: &Value) -> Vec<String> {
    table.as_object().into_iter().flat_map(|it| it.keys().cloned()).collect()
}
