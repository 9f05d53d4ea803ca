//! Finds a C or C++ project's compilation database, which build tools leave in a build folder.

use std::path::{Path, PathBuf};

use super::marker::{matching, upward};
use crate::disk::Stamp;

pub(super) const NAME: &str = "compile_commands.json";

const BUILD_FOLDERS: [&str; 5] = ["*build*", "*build*/*", "out", "out/*", "out/*/*"];
const BUILD_DESCRIPTIONS: [&str; 4] = ["CMakeLists.txt", "meson.build", "Makefile", ".git"];

/// The database of the project whose sources are in `folder`: its own, else the latest.
pub(super) fn of(folder: &Path) -> Option<PathBuf> {
    let own = folder.join(NAME);
    if own.exists() && !is_build_folder(folder) {
        return Some(own);
    }
    // A build folder may have any name, but then CMake or Meson has left its mark there.
    let is_described = BUILD_DESCRIPTIONS.iter().any(|name| folder.join(name).exists());
    let below = BUILD_FOLDERS.into_iter().chain(is_described.then_some("*"));
    let found = below.flat_map(|below| matching(folder, &format!("{below}/{NAME}")));
    found
        .filter(|file| file.parent().is_some_and(is_build_folder))
        .max_by_key(|file| Stamp::of(file).map(|stamp| stamp.modified))
}

fn is_build_folder(folder: &Path) -> bool {
    let names = folder.iter().rev().take(3).map(|name| name.to_string_lossy());
    let is_named_so = names.enumerate().any(|(height, name)| {
        name == "out"
            || (height < 2 && name.split(['-', '_', '.']).any(|word| word.starts_with("build")))
    });
    let has = |name: &&str| folder.join(name).exists();
    !["CMakeLists.txt", "meson.build", ".git"].iter().any(has)
        && (is_named_so || ["CMakeCache.txt", "meson-info"].iter().any(has))
}

/// Whether anything tells the flags with which `file` is compiled.
pub(super) fn is_configured(file: &Path, root: &Path) -> bool {
    let has_flags = |folder: &Path| {
        [NAME, "build/compile_commands.json", "compile_flags.txt", ".clangd"]
            .iter()
            .any(|name| folder.join(name).exists())
    };
    upward(file, Path::new("")).any(has_flags) || of(root).is_some()
}
