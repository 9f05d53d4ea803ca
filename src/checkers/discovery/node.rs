//! npm packages on disk.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::aliases::Aliases;
use super::marker::upward;
use super::program::Program;
use super::project_file;
use crate::checkers::glob::matching;
use crate::disk::real_path;

pub(super) const BUILD_FOLDERS: [&str; 4] = ["dist", "lib", "build", "out"];

/// The folder of the package `name` that an executable or script belongs to, or lies beside.
pub(crate) fn package_near(executable: &Path, name: &str) -> Option<PathBuf> {
    let executable = real_path(executable);
    let mut folders = executable.ancestors().skip(1).map(|folder| folder.join("node_modules"));
    folders.find_map(|folder| Some(folder.join(name)).filter(|package| package.is_dir()))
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
    let exports = &manifest["exports"];
    let mut entries = vec![&exports[format!(".{subpath}")]];
    if subpath.is_empty() {
        entries.extend(["types", "typings", "main"].map(|key| &manifest[key]));
        entries.extend(exports.get(".").is_none().then_some(exports));
    }
    entries.into_iter().flat_map(paths_in).collect()
}

/// An export can nest its paths under conditions, to any depth.
fn paths_in(entry: &Value) -> Vec<&str> {
    match entry {
        Value::Object(conditions) => conditions.values().flat_map(paths_in).collect(),
        Value::Array(fallbacks) => fallbacks.iter().flat_map(paths_in).collect(),
        _ => Vec::from_iter(entry.as_str()),
    }
}

/// The folder of build output in which an entry point lies.
pub(super) fn build_folder(entry_point: &str) -> Option<&str> {
    let folder = entry_point.trim_start_matches("./").split('/').next()?;
    BUILD_FOLDERS.contains(&folder).then_some(folder)
}

/// What to say if other packages import this file's through its built output, which an edit leaves
/// as it was.
pub(crate) fn built_output_remark(file: &Path, workspace: &Path) -> Option<String> {
    let package = upward(file, workspace).find(|folder| folder.join("package.json").exists())?;
    let manifest = project_file::read(&package.join("package.json"));
    let entries = ["/types", "/typings", "/exports/./types", "/exports/./import/types", "/main"];
    let entry = entries.iter().find_map(|key| manifest.pointer(key)?.as_str())?;
    let folder = build_folder(entry).filter(|it| !file.starts_with(package.join(it)))?;
    // An export under a condition of the project's own may lead to the sources.
    let conditions = manifest["exports"]["."].as_object().or(manifest["exports"].as_object());
    let settings = upward(file, workspace).flat_map(|folder| matching(folder, "tsconfig*.json"));
    let settings: Vec<_> = settings.collect();
    let chosen = settings.iter().flat_map(|file| {
        let chosen = project_file::read(file)["compilerOptions"]["customConditions"].clone();
        serde_json::from_value::<Vec<String>>(chosen).unwrap_or_default()
    });
    if chosen.into_iter().any(|name| conditions.is_some_and(|it| it.contains_key(&name))) {
        return None;
    }
    let name = manifest["name"].as_str()?;
    // So may `paths` in the settings that the packages share.
    let sources = real_path(package);
    if Aliases::read(&settings).targets(package.parent()?, name).any(|it| it.starts_with(&sources))
    {
        return None;
    }
    let uses_it_unreferenced = |other: PathBuf| {
        let (needs, options) = (project_file::read(&other), other.with_file_name("tsconfig.json"));
        ["dependencies", "devDependencies"].iter().any(|key| !needs[key][name].is_null())
            && project_file::read(&options)["references"].is_null()
    };
    let top =
        package.parent()?.parent().filter(|top| top.starts_with(workspace)).unwrap_or(workspace);
    let others =
        ["*/package.json", "*/*/package.json"].into_iter().flat_map(|it| matching(top, it));
    let mut others = others.filter(|other| !other.iter().any(|part| part == "node_modules"));
    others.any(uses_it_unreferenced).then(|| {
        format!("other packages import {name} from its built {folder}/, so what an edit breaks in them shows only after a rebuild")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_point_may_be_the_build_folder_itself() {
        let found = ["./dist/a.js", "lib", "src/a.ts", "library/a.js"].map(build_folder);
        assert_eq!(found, [Some("dist"), Some("lib"), None, None]);
    }
}
