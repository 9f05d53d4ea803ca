//! The layout of a Cargo project, for both `cargo check` and rust-analyzer.

use std::path::{Path, PathBuf};

use crate::config::StateDir;
use crate::disk;

pub(crate) const MANIFEST: &str = "Cargo.toml";
pub(crate) const LOCK_FILE: &str = "Cargo.lock";
/// Those by which a project compiles its code.
pub(crate) const COMMANDS: [&str; 5] =
    ["cargo check", "cargo build", "cargo test", "cargo clippy", "cargo nextest run"];
pub(crate) const NOT_IN_ANY_CRATE: &str =
    "no crate includes it; add its `mod` line, or enable its feature";

/// A target folder apart from the user's, so that neither's builds wait for the other's lock.
pub(crate) fn target_dir(state: &StateDir, root: &Path) -> PathBuf {
    state.build(root).join("target")
}

/// The root of the Cargo workspace that `package` belongs to, looking no higher than `top`.
pub(crate) fn workspace_of<'a>(package: &'a Path, top: &Path) -> &'a Path {
    let owns = |folder: &&Path| {
        let manifest = disk::read_text(&folder.join(MANIFEST))
            .ok()
            .and_then(|text| text.parse::<toml::Table>().ok());
        manifest.as_ref().and_then(|manifest| manifest.get("workspace")).is_some_and(|workspace| {
            let excluded =
                workspace.get("exclude").and_then(toml::Value::as_array).into_iter().flatten();
            !excluded
                .filter_map(toml::Value::as_str)
                .any(|path| package.starts_with(folder.join(path)))
        })
    };
    package.ancestors().take_while(|folder| folder.starts_with(top)).find(owns).unwrap_or(package)
}
