//! The dependencies that a manifest declares.

use std::path::Path;

use serde_json::Value;

use crate::checkers::discovery::project_file;
use crate::checkers::discovery::python::required_name;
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

/// Those that the project needs in order to run, and those that tox, Hatch and pre-commit install by themselves.
pub(super) fn others(file: &Path) -> Vec<String> {
    let fields = || project_file::read(file);
    match file.file_name().and_then(|it| it.to_str()).unwrap_or_default() {
        "package.json" => ["dependencies", "peerDependencies", "optionalDependencies"]
            .iter()
            .flat_map(|list| keys(&fields()[list]))
            .collect(),
        "pyproject.toml" => {
            let manifest = fields();
            let lists = ["/project/dependencies", "/tool/hatch/envs", "/tool/tox"];
            let lists = lists.iter().filter_map(|key| manifest.pointer(key));
            let of_poetry = keys(&manifest["tool"]["poetry"]["dependencies"]);
            lists.flat_map(|it| requirements(it, false)).chain(of_poetry).collect()
        }
        "tox.ini" => {
            let config = fields();
            let sections = config.as_object().into_iter().flat_map(|it| it.values());
            let lines = sections.filter_map(|it| it["deps"].as_str()).flat_map(str::lines);
            // A line may begin with the environments that it is for.
            lines.map(|it| required_name(it.split_once(": ").map_or(it, |it| it.1))).collect()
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
    text.unwrap_or_default().lines().map(required_name).collect()
}

/// Poetry names packages by keys, and the other tools in lists.
fn requirements(value: &Value, is_keyed: bool) -> Vec<String> {
    match value {
        Value::Object(_) if is_keyed => keys(value),
        Value::Object(table) => {
            table.iter().flat_map(|(key, it)| requirements(it, key == "dependencies")).collect()
        }
        Value::Array(list) => list.iter().filter_map(Value::as_str).map(required_name).collect(),
        _ => Vec::new(),
    }
}

fn keys(table: &Value) -> Vec<String> {
    table.as_object().into_iter().flat_map(|it| it.keys().cloned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_task_runner_installs_is_declared() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("tox.ini", "[testenv:mypy]\ndeps =\n    mypy==2.1\n    pytest==9.1\n"),
            ("tox.ini", "[testenv]\ndeps =\n    py311,lint: pytest>=9\n"),
            ("pyproject.toml", "[tool.tox.env.typing]\ndeps = ['PyTest']\n"),
            ("pyproject.toml", "[tool.hatch.envs.types]\nextra-dependencies = ['pytest']\n"),
        ] {
            let file = folder.path().join(name);
            std::fs::write(&file, text).unwrap();
            assert!(others(&file).contains(&"pytest".to_owned()), "{text}");
        }
    }
}
