//! Packages of a workspace that others import from their built output, which an edit leaves as it was.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::aliases::Aliases;
use super::manifests::Manifests;
use super::marker::upward;
use super::node::{build_folder, entry_points_under, split_specifier};
use super::project_file;
use super::tsconfig::Settings;
use crate::checkers::glob::matching;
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
    let files = upward(folder, top).flat_map(|it| matching(it, "[tj]sconfig*.json"));
    let all: Vec<_> = files.map(Settings::read).collect();
    // Settings around both packages may include the sources, and with them their global declarations.
    if package.starts_with(top)
        || all.is_empty()
        || all.iter().any(|it| may_redirect(it, specifier))
    {
        return None;
    }
    let custom = all.iter().filter_map(|it| it.options.get("customConditions")).flat_map(items);
    let applies = |condition: &str| {
        CONDITIONS.contains(&condition)
            || condition.starts_with("types@")
            || custom.clone().any(|it| it == condition)
    };
    let mut folders = entry_points_under(manifest, split_specifier(specifier).1, &applies)
        .into_iter()
        .map(build_folder);
    let first = folders.next()??;
    folders.all(|it| it == Some(first)).then(|| package.join(first))
}

/// Whether the `tsconfig.json` in `home` may take in the sources in `folder`.
fn may_compile(home: &Path, folder: &Path) -> bool {
    let file = home.join("tsconfig.json");
    !project_file::read(&file)["references"].is_null()
        || Settings::read(file).includes(&folder.join("any.ts"))
}

/// Whether they can lead a specifier elsewhere than its package's manifest does.
fn may_redirect(settings: &Settings, specifier: &str) -> bool {
    let option = |name| settings.options.get(name);
    let references = project_file::read(&settings.file)["references"].clone();
    let mut referred = items(&references).iter().map(|it| it["path"].as_str().unwrap_or(".."));
    let mut patterns =
        option("paths").and_then(|it| it.as_object()).into_iter().flat_map(|it| it.keys());
    let base = option("baseUrl").and_then(|it| it.as_str());
    // The settings beside these are looked at too, so a reference to one of them changes nothing.
    let is_beside = |path: &str| {
        !path.trim_start_matches("./").contains('/') && settings.file.with_file_name(path).is_file()
    };
    settings.is_partial
        || referred.any(|it| !is_beside(it))
        || patterns.any(|it| specifier.starts_with(it.split('*').next().unwrap_or_default()))
        || base.is_some_and(|it| Path::new(it).join(split_specifier(specifier).0).exists())
}

/// What to say if other packages import this file's through its built output.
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
    let uses_it_as_built = |other: PathBuf| {
        let (needs, options) = (project_file::read(&other), other.with_file_name("tsconfig.json"));
        ["dependencies", "devDependencies"].iter().any(|key| !needs[key][name].is_null())
            && !may_redirect(&Settings::read(options), name)
    };
    let top =
        package.parent()?.parent().filter(|top| top.starts_with(workspace)).unwrap_or(workspace);
    let others =
        ["*/package.json", "*/*/package.json"].into_iter().flat_map(|it| matching(top, it));
    let mut others = others.filter(|other| !other.iter().any(|part| part == "node_modules"));
    others.any(uses_it_as_built).then(|| {
        format!("other packages import {name} from its built {folder}/, so what an edit breaks in them shows only after a rebuild")
    })
}
