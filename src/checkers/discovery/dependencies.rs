//! What manifests and lock files say of packages.
//!
//! cargo, Go, Maven and .NET are not listed: they keep all versions side by side, and pick by the manifest.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::project_file;
use crate::model::change_set::Change;

#[rustfmt::skip]
const LOCK_FILES: [&str; 16] = [
    "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "deno.lock",
    "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pixi.lock", "environment.yml",
    "composer.lock", "Gemfile.lock", "pubspec.lock", "mix.lock",
];
const NPM_LISTS: &[&str] = &["/dependencies", "/devDependencies", "/optionalDependencies"];
/// Each with the JSON pointers at which it lists packages.
#[rustfmt::skip]
const MANIFESTS: [(&str, &[&str]); 3] = [
    ("package.json", NPM_LISTS),
    ("composer.json", &["/require", "/require-dev"]),
    ("pyproject.toml", &[
        "/project/dependencies", "/project/optional-dependencies", "/dependency-groups",
        "/tool/poetry/dependencies", "/tool/poetry/group",
    ]),
];

/// Whether a change calls for other packages to be installed.
pub(crate) fn need_other_packages(path: &Path, change: &Change) -> bool {
    let Some((before, after)) = change.texts() else { return false };
    let lists_requirements = path.extension() == Some("txt".as_ref())
        && path.iter().rev().take(2).any(|it| it.to_string_lossy().contains("requirements"));
    match MANIFESTS.iter().find(|(name, _)| path.ends_with(name)) {
        Some((_, keys)) => {
            let [before, after] =
                [before, after].map(|text| project_file::parse(path, text).unwrap_or_default());
            keys.iter().any(|key| before.pointer(key) != after.pointer(key))
        }
        None => {
            (lists_requirements || LOCK_FILES.iter().any(|name| path.ends_with(name)))
                && !before.lines().eq(after.lines())
        }
    }
}

/// Drops the lists of packages from a `package.json`, or only their versions if it `keeps_names`. `parts`
/// are its values, by JSON pointer.
///
/// Other manifests keep their lists, since Composer's also give the version of PHP.
pub(crate) fn without_packages<'a>(
    path: &Path,
    mut parts: BTreeMap<&'a str, Value>,
    keeps_names: bool,
) -> BTreeMap<&'a str, Value> {
    let is_a_list = |key: &str| path.ends_with("package.json") && NPM_LISTS.contains(&key);
    parts.retain(|key, _| keeps_names || !is_a_list(key));
    let lists = parts.iter_mut().filter(|(key, _)| is_a_list(key));
    for packages in lists.filter_map(|(_, list)| list.as_object_mut()) {
        packages.values_mut().for_each(|version| *version = Value::Null);
    }
    parts
}

/// The name by which others import the package of a manifest.
pub(crate) fn package_name(manifest: &Path, text: &str) -> Option<String> {
    let fields = project_file::parse(manifest, text).ok()?;
    let name = fields["name"].as_str().map(str::to_owned);
    name.or_else(|| Some(fields["project"]["name"].as_str()?.replace('-', "_")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::change_set::change_set;

    #[test]
    fn only_what_lists_packages_counts() {
        for (path, before, after, expected) in [
            ("a/package.json", r#"{"version": "1"}"#, r#"{"version": "2"}"#, false),
            ("a/package.json", "{}", r#"{"dependencies": {"b": "1"}}"#, true),
            ("pyproject.toml", "", "project.dependencies = ['b']", true),
            ("requirements/dev.txt", "b==1", "b==2", true),
            ("uv.lock", "a\n", "a\r\n", false),
            ("uv.lock", "-", "a", false),
            ("Cargo.lock", "a", "b", false),
        ] {
            let changes = change_set(&[(path, before, after)]);
            let (path, change) = changes.first_key_value().unwrap();
            assert_eq!(need_other_packages(path, change), expected, "{path:?}: {after}");
        }
    }
}
