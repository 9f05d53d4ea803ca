//! Packages of a workspace that others import from their built output, which an edit leaves as it was.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::aliases::Aliases;
use super::manifests::Manifests;
use super::marker::upward;
use super::node::{
    build_folder, entry_points, entry_points_under, is_in_node_modules, split_specifier,
};
use super::project_file;
use super::tsconfig::{CONFIGURATIONS, Settings};
use crate::checkers::glob::matching;
use crate::checkers::language;
use crate::disk::real_path;
use crate::lsp::decode::items;

/// The conditions of `exports` that a TypeScript server may apply without being told to.
const CONDITIONS: [&str; 7] = ["types", "import", "require", "node", "default", "svelte", "deno"];

/// The build folder of `package`, if the files in `folder` are certain to import `specifier` from there.
///
/// That is not known in a package whose sources may be compiled under its users' settings.
pub(super) fn built_folder(
    (manifests, aliases): (&Manifests, &Aliases),
    folder: &Path,
    (package, manifest): (&Path, &Value),
    specifier: &str,
) -> Option<PathBuf> {
    let own = manifests.self_contained_package_of(folder, aliases).filter(|it| it != package)?;
    let nearest = folder.ancestors().find(|it| it.join("tsconfig.json").is_file());
    let top = nearest.filter(|it| own.starts_with(it) && may_compile(it, folder)).unwrap_or(&own);
    let all = settings_above(folder, top);
    // Settings around both packages may include the sources, and with them their global declarations.
    if package.starts_with(top)
        || all.is_empty()
        || all.iter().any(|it| may_redirect(it, specifier))
    {
        return None;
    }
    let entry_points = entry_points_for(&all, manifest, split_specifier(specifier).1);
    common_build_folder(&entry_points).map(|it| package.join(it))
}

fn settings_above(folder: &Path, top: &Path) -> Vec<Settings> {
    let files = upward(folder, top).flat_map(|it| matching(it, CONFIGURATIONS));
    files.map(Settings::read).collect()
}

/// Those that an import of `subpath` can mean under any of these settings.
fn entry_points_for<'a>(all: &[Settings], manifest: &'a Value, subpath: &str) -> Vec<&'a str> {
    let custom = all.iter().filter_map(|it| it.options.get("customConditions")).flat_map(items);
    entry_points_under(manifest, subpath, &|condition| {
        CONDITIONS.contains(&condition)
            || condition.starts_with("types@")
            || custom.clone().any(|it| it == condition)
    })
}

fn common_build_folder<'a>(entry_points: &[&'a str]) -> Option<&'a str> {
    let first = build_folder(entry_points.first()?)?;
    entry_points.iter().all(|it| build_folder(it) == Some(first)).then_some(first)
}

/// Whether the `tsconfig.json` in `home` may take in the sources in `folder`.
fn may_compile(home: &Path, folder: &Path) -> bool {
    let settings = Settings::read(home.join("tsconfig.json"));
    !settings.references.is_empty() || settings.includes(&folder.join("any.ts"))
}

/// Whether they can lead a specifier elsewhere than its package's manifest does.
fn may_redirect(settings: &Settings, specifier: &str) -> bool {
    let option = |name| settings.options.get(name);
    let mut patterns =
        option("paths").and_then(|it| it.as_object()).into_iter().flat_map(|it| it.keys());
    let base = option("baseUrl").and_then(|it| it.as_str());
    // The settings beside these are looked at too, so a reference to one of them changes nothing.
    let is_beside = |file: &PathBuf| file.parent() == settings.file.parent() && file.is_file();
    settings.is_partial
        || !settings.references.iter().all(is_beside)
        || patterns.any(|it| specifier.starts_with(it.split('*').next().unwrap_or_default()))
        || base.is_some_and(|it| Path::new(it).join(split_specifier(specifier).0).exists())
}

/// What to say if other packages import this file's through its built output.
pub(crate) fn built_output_remark(file: &Path, workspace: &Path) -> Option<String> {
    let package = upward(file, workspace).find(|folder| folder.join("package.json").exists())?;
    let manifest = project_file::read(&package.join("package.json"));
    let name = manifest["name"].as_str()?;
    // This runs at each edit, and what follows reads the manifests of the whole workspace.
    entry_points(&manifest, "").into_iter().find_map(build_folder)?;
    let top =
        package.parent()?.parent().filter(|top| top.starts_with(workspace)).unwrap_or(workspace);
    let is_a_user = |other: &PathBuf| {
        let needs = project_file::read(other);
        ["dependencies", "devDependencies"].iter().any(|key| !needs[key][name].is_null())
    };
    let others =
        ["*/package.json", "*/*/package.json"].into_iter().flat_map(|it| matching(top, it));
    let mut users = others.filter(|it| !is_in_node_modules(it)).filter(is_a_user);
    let folder = users
        .find_map(|user| likely_built_folder(user.parent()?, (package, &manifest), workspace))
        .filter(|it| !file.starts_with(package.join(it)))?;
    Some(format!(
        "other packages import {name} from its built {folder}/, so what an edit breaks in them shows only after a rebuild"
    ))
}

/// The build folder from which `user` imports a package, unless its settings are seen to lead to the sources.
fn likely_built_folder<'a>(
    user: &Path,
    (package, manifest): (&Path, &'a Value),
    workspace: &Path,
) -> Option<&'a str> {
    let all = settings_above(user, workspace);
    let files: Vec<_> = all.iter().map(|it| it.file.clone()).collect();
    let (aliases, sources) = (Aliases::read(&files), real_path(package));
    let own = all.iter().filter(|it| it.file.starts_with(user));
    if own.flat_map(|it| &it.references).any(|it| it.starts_with(package))
        || aliases
            .targets(user, manifest["name"].as_str()?)
            .any(|it| it.folder.starts_with(&sources))
    {
        return None;
    }
    // TypeScript prefers its own files to JavaScript.
    let entry_points = entry_points_for(&all, manifest, "").into_iter();
    let (typed, others): (Vec<_>, Vec<_>) =
        entry_points.partition(|it| language::name(it.as_ref()) == "typescript");
    common_build_folder(if typed.is_empty() { &others } else { &typed })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_remark_is_left_out_only_for_settings_that_lead_to_the_sources() {
        let manifest = r#"{"name": "shapes", "main": "index.js",
            "exports": {"own": "./src/index.ts", "types": "./dist/index.d.ts"}}"#;
        for (settings, is_built) in [
            ("{}", true),
            (r#"{"compilerOptions": {"paths": {"*": ["./types/*"]}}}"#, true),
            (r#"{"extends": "@absent/base"}"#, true),
            (r#"{"references": [{"path": "../other"}]}"#, true),
            (r#"{"references": [{"path": "../shapes"}]}"#, false),
            (r#"{"compilerOptions": {"paths": {"shapes": ["../shapes/src"]}}}"#, false),
            (r#"{"compilerOptions": {"customConditions": ["own"]}}"#, false),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let at = |path| folder.path().join(path);
            for (path, text) in [
                ("shapes/package.json", manifest),
                ("shapes/src/index.ts", ""),
                ("app/package.json", r#"{"dependencies": {"shapes": "*"}}"#),
                ("app/tsconfig.json", settings),
            ] {
                std::fs::create_dir_all(at(path).with_file_name("")).unwrap();
                std::fs::write(at(path), text).unwrap();
            }
            let remark = built_output_remark(&at("shapes/src/index.ts"), folder.path());
            assert_eq!(remark.is_some(), is_built, "{settings}");
        }
    }
}
