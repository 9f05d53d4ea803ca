//! What the endings of a file's name mean.

use std::path::{Path, PathBuf};

/// What an import may leave out or spell otherwise, in the order in which it ends a file's name.
const ENDINGS: [&[&str]; 3] = [
    &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"],
    &["d"],
    &["ios", "android", "native", "web"],
];

pub(crate) fn is_declaration(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().contains(".d."))
}

pub(crate) fn without_endings(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for endings in ENDINGS {
        if path.extension().is_some_and(|it| endings.iter().any(|ending| it == *ending)) {
            path.set_extension("");
        }
    }
    path
}
