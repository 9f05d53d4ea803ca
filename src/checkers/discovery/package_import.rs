//! The files of a workspace to which an import of a package, or of an alias, may lead.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::aliases::Aliases;
use super::built_output::built_folder;
use super::manifests::Manifests;
use super::node::{entry_points, split_specifier};
use super::project_file;
use crate::model::import_graph::Target;
use crate::model::import_graph::javascript::without_endings;

/// For the files in `folder`. An installed package has none.
pub(super) fn targets(
    aliases: &Aliases,
    manifests: &Manifests,
    folder: &Path,
    specifier: &str,
) -> Vec<Target> {
    let mut targets: Vec<_> = aliases.targets(folder, specifier).collect();
    let package = manifests.reach(folder, split_specifier(specifier).0, !targets.is_empty());
    let package = package.filter(|_| !aliases.settle(folder, specifier));
    targets.extend(package.map(|it| in_a_package((manifests, aliases), folder, it, specifier)));
    targets
}

fn in_a_package(
    settings: (&Manifests, &Aliases),
    folder: &Path,
    package: PathBuf,
    specifier: &str,
) -> Target {
    let (name, subpath) = split_specifier(specifier);
    let manifest = project_file::read(&package.join("package.json"));
    // These can send an import elsewhere than the entry points do.
    let has_an_inner_manifest =
        !subpath.is_empty() && package.join(format!(".{subpath}/package.json")).exists();
    if manifest["name"] != name || !manifest["typesVersions"].is_null() || has_an_inner_manifest {
        return package.into();
    }
    let modules = modules(&entry_points(&manifest, subpath), subpath);
    let built = built_folder(settings, folder, (&package, &manifest), specifier);
    Target { is_as_built: built.is_some(), folder: built.unwrap_or(package), modules }
}

/// The names of the entry points, which the source of a built one has too, and of what TypeScript falls back on.
fn modules(entry_points: &[&str], subpath: &str) -> Vec<OsString> {
    let fallbacks = ["index", subpath].into_iter().filter(|_| !entry_points.is_empty());
    let name = |path: &str| Some(without_endings(path.as_ref()).file_name()?.to_owned());
    let mut names: Vec<_> =
        entry_points.iter().copied().chain(fallbacks).filter_map(name).collect();
    names.sort();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_an_entry_point_any_module_may_be_meant() {
        assert_eq!(
            modules(&["./dist/main.d.mts", "./src/main.ts"], "/a/b"),
            ["b", "index", "main"]
        );
        assert_eq!(modules(&[], "/a/b"), Vec::<OsString>::new());
    }
}
