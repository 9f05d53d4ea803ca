//! npm packages on disk.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::program::Program;
use super::project_file;
use crate::disk::real_path;

pub(super) const BUILD_FOLDERS: [&str; 4] = ["dist", "lib", "build", "out"];

/// The folder of the package `name` that an executable or script belongs to, or lies beside.
pub(crate) fn package_near(executable: &Path, name: &str) -> Option<PathBuf> {
    let executable = real_path(executable);
    let mut folders = executable.ancestors().skip(1).map(|folder| folder.join("node_modules"));
    folders.find_map(|folder| Some(folder.join(name)).filter(|package| package.is_dir()))
}

pub(crate) fn is_in_node_modules(path: &Path) -> bool {
    path.iter().any(|part| part == "node_modules")
}

/// Whether a path, which need not exist, leads into `node_modules` and not by a link out of it again.
pub(super) fn is_installed(path: &Path) -> bool {
    let real = || path.ancestors().find_map(|it| dunce::canonicalize(it).ok());
    is_in_node_modules(path) && real().is_some_and(|it| is_in_node_modules(&it))
}

/// Yarn's, with which packages are found without `node_modules`.
pub(crate) fn plug_and_play_loader(path: &Path) -> Option<PathBuf> {
    path.ancestors().map(|it| it.join(".pnp.cjs")).find(|it| it.is_file())
}

/// The `tsc` of the TypeScript that `server` uses at `root`: the project's, or else its own.
pub(crate) fn compiler(root: &Path, server: &Program) -> Option<Program> {
    let places = [&root.join("package.json"), server.file()];
    let package = places.into_iter().find_map(|it| package_near(it, "typescript"))?;
    server.under_node(vec![package.join("bin/tsc")])
}

pub(crate) fn version(package: &Path) -> Option<String> {
    project_file::read(&package.join("package.json"))["version"].as_str().map(str::to_owned)
}

/// The package that an import names, and the rest of it, which is empty or starts with a slash.
pub(crate) fn split_specifier(specifier: &str) -> (&str, &str) {
    let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    specifier.split_at(end.map_or(specifier.len(), |(at, _)| at))
}

/// The files to which a package's manifest leads an import of `subpath`, under any condition.
pub(super) fn entry_points<'a>(manifest: &'a Value, subpath: &str) -> Vec<&'a str> {
    entry_points_under(manifest, subpath, &|_| true)
}

/// The same, under only the conditions that `apply`.
pub(super) fn entry_points_under<'a>(
    manifest: &'a Value,
    subpath: &str,
    apply: &dyn Fn(&str) -> bool,
) -> Vec<&'a str> {
    let exports = &manifest["exports"];
    let mut entries = vec![&exports[format!(".{subpath}")]];
    if subpath.is_empty() {
        entries.extend(["types", "typings", "main"].map(|key| &manifest[key]));
        entries.extend(exports.get(".").is_none().then_some(exports));
    }
    entries.into_iter().flat_map(|it| paths_in(it, apply)).collect()
}

/// Whether all that a manifest exports lies in a build folder. Without `exports`, any file can be imported.
pub(super) fn offers_only_built_output(manifest: &Value) -> bool {
    let mut paths = paths_in(&manifest["exports"], &|_| true);
    let has_exports = !paths.is_empty();
    paths.extend(entry_points(manifest, ""));
    has_exports && paths.iter().all(|it| build_folder(it).is_some() || it.ends_with("package.json"))
}

/// An export can nest its paths under conditions, to any depth.
fn paths_in<'a>(entry: &'a Value, apply: &dyn Fn(&str) -> bool) -> Vec<&'a str> {
    match entry {
        Value::Object(conditions) => conditions
            .iter()
            .filter(|(name, _)| apply(name))
            .flat_map(|(_, it)| paths_in(it, apply))
            .collect(),
        Value::Array(fallbacks) => fallbacks.iter().flat_map(|it| paths_in(it, apply)).collect(),
        _ => Vec::from_iter(entry.as_str()),
    }
}

/// The folder of build output in which an entry point lies.
pub(super) fn build_folder(entry_point: &str) -> Option<&str> {
    let folder = entry_point.trim_start_matches("./").split('/').next()?;
    BUILD_FOLDERS.contains(&folder).then_some(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_exported_source_or_no_list_of_exports_offers_more_than_built_output() {
        for (manifest, expected) in [
            (
                r#"{"exports": {".": {"types": "./dist/a.d.ts"}, "./package.json": "./package.json"}}"#,
                true,
            ),
            (r#"{"exports": {".": "./dist/a.js", "./b": {"own": "./src/b.ts"}}}"#, false),
            (r#"{"exports": "./dist/a.js", "types": "src/a.ts"}"#, false),
            (r#"{"types": "dist/a.d.ts"}"#, false),
        ] {
            assert_eq!(
                offers_only_built_output(&manifest.parse().unwrap()),
                expected,
                "{manifest}"
            );
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_linked_package_of_the_workspace_is_not_an_installed_one() {
        let folder = tempfile::tempdir().unwrap();
        let at = |path| folder.path().join(path);
        for package in ["node_modules/theirs", "packages/ours"] {
            std::fs::create_dir_all(at(package)).unwrap();
        }
        std::os::unix::fs::symlink(at("packages/ours"), at("node_modules/ours")).unwrap();
        let paths = ["node_modules/theirs/a", "node_modules/ours/a", "packages/ours/a"];
        assert_eq!(paths.map(|it| is_installed(&at(it))), [true, false, false]);
    }

    #[test]
    fn an_entry_point_may_be_the_build_folder_itself() {
        let found = ["./dist/a.js", "lib", "src/a.ts", "library/a.js"].map(build_folder);
        assert_eq!(found, [Some("dist"), Some("lib"), None, None]);
    }
}
