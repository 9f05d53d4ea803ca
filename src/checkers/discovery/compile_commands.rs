//! Finds a C or C++ project's compilation database, which build tools leave in a build folder.

use std::fs;
use std::path::{Path, PathBuf};

use crate::disk::Stamp;

pub(crate) const NAME: &str = "compile_commands.json";

/// How far below a build folder the database may lie, as in `build/linux/x64/debug`.
const MAX_DEPTH: usize = 3;
const OF_SOURCES: [&str; 3] = ["CMakeLists.txt", "meson.build", ".git"];
const OF_A_BUILD: [&str; 2] = ["CMakeCache.txt", "meson-info"];

/// The database of the project whose sources are in `folder`: its own, else the latest.
pub(crate) fn of(folder: &Path) -> Option<PathBuf> {
    let own = folder.join(NAME);
    if own.exists() {
        let mut above =
            folder.ancestors().take(MAX_DEPTH + 1).take_while(|it| !has_any(it, &OF_SOURCES));
        return (!above.any(is_build_folder)).then_some(own);
    }
    let databases =
        subfolders(folder).filter(|it| is_build_folder(it)).flat_map(|it| below(&it, MAX_DEPTH));
    databases.max_by_key(|file| Stamp::of(file).map(|stamp| stamp.modified))
}

fn below(folder: &Path, depth: usize) -> Vec<PathBuf> {
    match folder.join(NAME) {
        _ if has_any(folder, &OF_SOURCES) => Vec::new(),
        own if own.exists() => vec![own],
        _ if depth == 0 || has_any(folder, &OF_A_BUILD) => Vec::new(),
        _ => subfolders(folder).flat_map(|it| below(&it, depth - 1)).collect(),
    }
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file())).map(|it| it.path())
}

fn is_build_folder(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name == "out"
        || name.split(['-', '_', '.']).any(|word| matches!(word, "build" | "builds" | "builddir"))
        || has_any(folder, &OF_A_BUILD)
}

fn has_any(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).exists())
}

/// Whether anything tells the flags with which `file` is compiled.
pub(crate) fn is_configured(file: &Path, root: &Path) -> bool {
    let found_by_clangd = [NAME, "build/compile_commands.json", "compile_flags.txt", ".clangd"];
    file.ancestors().any(|folder| has_any(folder, &found_by_clangd)) || of(root).is_some()
}
