//! How far a change to one package's `package.json` or `tsconfig.json` reaches in a workspace of many.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::manifests::dependencies;
use super::node::split_specifier;
use super::project_file;
use super::tsconfig::{bases_in, is_a_configuration};
use crate::model::change_set::Change;
use crate::model::uri::normalize;

/// The sources that such a change concerns directly.
pub(super) struct Concerned {
    /// All that lie in these.
    pub(super) folders: Vec<PathBuf>,
    /// All that import one of these.
    pub(super) packages: BTreeSet<String>,
}

pub(crate) fn are_package_settings(path: &Path) -> bool {
    path.ends_with("package.json") || is_a_configuration(path)
}

/// `settings` are all of the workspace's. `None` if any source may be concerned.
pub(super) fn concerned_by(
    path: &Path,
    change: &Change,
    settings: &[PathBuf],
) -> Option<Concerned> {
    let sides = [&change.before, &change.after]
        .map(|it| it.text().and_then(|it| project_file::parse(path, it).ok()).unwrap_or_default());
    let others = settings.iter().filter(|it| *it != path && are_package_settings(it));
    concerned(
        path,
        &sides,
        &others.map(|it| (&**it, Value::clone(&project_file::read(it)))).collect::<Vec<_>>(),
    )
}

fn concerned(path: &Path, sides: &[Value; 2], others: &[(&Path, Value)]) -> Option<Concerned> {
    let folder = path.parent()?;
    let name = |manifest: &Value| manifest["name"].as_str().map(str::to_owned);
    let own_names: BTreeSet<_> = sides.iter().filter_map(name).collect();
    let around = others.iter().filter(|(it, _)| folder.starts_with(it.with_file_name("")));
    let names_around: Vec<_> =
        around.filter_map(|(_, it)| name(it)).chain(own_names.clone()).collect();
    let is_a_base_of = |(other, content): &(&Path, Value)| {
        !other.starts_with(folder)
            && bases_in(content).any(|base| {
                normalize(&other.with_file_name(base)).starts_with(folder)
                    || names_around.iter().any(|it| it == split_specifier(base).0)
            })
    };
    let lists_outer_files = |it: &Value| {
        is_a_configuration(path)
            && ["include", "files"].iter().any(|key| it[key].to_string().contains(".."))
    };
    // An installation may put these where all packages find them, or take them from there.
    let [before, after] = sides.each_ref().map(|it| dependencies(it).collect::<BTreeSet<_>>());
    let is_declared = |name: &str, manifest| dependencies(manifest).any(|(it, _)| it == name);
    let changed = before.symmetric_difference(&after).map(|(name, _)| *name);
    let only_here: Vec<_> =
        changed.filter(|name| !others.iter().any(|(_, it)| is_declared(name, it))).collect();
    if others.iter().any(is_a_base_of)
        || sides.iter().any(lists_outer_files)
        || only_here.iter().any(|it| it.starts_with("@types/"))
    {
        return None;
    }
    let users = others.iter().filter(|(_, it)| own_names.iter().any(|name| is_declared(name, it)));
    let folders =
        users.filter_map(|(it, _)| it.parent()).chain([folder]).map(Path::to_owned).collect();
    let packages = only_here.into_iter().map(str::to_owned).chain(own_names).collect();
    Some(Concerned { folders, packages })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn reach(file: &str, sides: &[Value; 2]) -> String {
        let others = [
            ("/app/package.json", json!({"dependencies": {"lib": "*", "@types/node": "1"}})),
            ("/app/tsconfig.json", json!({"extends": ["../tools/tsconfig.json", "bases/strict"]})),
            ("/bases/package.json", json!({"name": "bases"})),
        ];
        let others = others.map(|(path, content)| (Path::new(path), content));
        let Some(Concerned { folders, packages }) = concerned(file.as_ref(), sides, &others) else {
            return "all".to_owned();
        };
        let folders = folders.iter().map(|it| it.display().to_string());
        folders.chain(packages).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_manifest_concerns_its_package_and_those_that_use_it_under_either_name() {
        let sides = [json!({"name": "lib"}), json!({"name": "core"})];
        assert_eq!(reach("/lib/package.json", &sides), "/app /lib core lib");
    }

    #[test]
    fn a_dependency_that_no_other_package_declares_may_be_found_by_all() {
        for (name, expected) in [("@types/node", "/demo"), ("ms", "/demo ms"), ("@types/ms", "all")]
        {
            let sides = [json!({}), json!({"devDependencies": {name: "2"}})];
            assert_eq!(reach("/demo/package.json", &sides), expected, "{name}");
        }
    }

    #[test]
    fn a_configuration_concerns_its_folder_unless_it_holds_for_files_outside() {
        for (file, before, expected) in [
            ("/lib/tsconfig.json", json!({"include": ["src"]}), "/lib"),
            ("/lib/tsconfig.json", json!({"include": ["../shared"]}), "all"),
            ("/tools/tsconfig.json", json!({}), "all"),
            ("/bases/tsconfig.strict.json", json!({}), "all"),
        ] {
            assert_eq!(reach(file, &[before, json!({})]), expected, "{file}");
        }
    }
}
