//! Which Go modules belong together.

use std::path::{Path, PathBuf};

use crate::disk;
use crate::model::uri::normalize;

pub(crate) const MANIFEST: &str = "go.mod";

/// The `go.work` that lists the module in this folder. Go looks only at the nearest.
pub(crate) fn work_file_of(module: &Path) -> Option<PathBuf> {
    let top = module.ancestors().find(|folder| folder.join("go.work").exists())?;
    let text = disk::read_text(&top.join("go.work")).ok()?;
    let lines =
        text.lines().filter_map(|line| line.split("//").next()).filter(|it| !it.contains("=>"));
    let mut paths = lines.map(|line| {
        line.trim().trim_start_matches("use").trim_matches([' ', '\t', '(', ')', '"', '`'])
    });
    paths
        .any(|path| !path.is_empty() && normalize(&top.join(path)) == module)
        .then(|| top.join("go.work"))
}

/// Whether a `go.work` above a root would make Go refuse the module there.
pub(crate) fn is_left_out(root: &Path) -> bool {
    !root.join("go.work").exists() && work_file_of(root).is_none()
}
