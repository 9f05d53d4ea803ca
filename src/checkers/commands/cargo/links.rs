//! The symbolic links by which crates share a source. rustc names a file as it has reached it, while an edit
//! is known by the file's real path.

use std::path::{Path, PathBuf};

use crate::disk;

/// Each link to a file or folder, with its real path.
#[derive(Default)]
pub(super) struct SymbolicLinks(Vec<(PathBuf, PathBuf)>);

impl SymbolicLinks {
    /// Those in `root` that stay within `top`. It blocks.
    pub(super) fn find(root: &Path, top: &Path) -> Self {
        let links = ignore::Walk::new(root).flatten().filter(ignore::DirEntry::path_is_symlink);
        let links = links.map(|it| (it.path().to_owned(), disk::real_path(it.path())));
        Self(links.filter(|(link, real)| real != link && real.starts_with(top)).collect())
    }

    pub(super) fn resolve(&self, path: PathBuf) -> PathBuf {
        self.0.iter().find_map(|(link, real)| rebased(&path, link, real)).unwrap_or(path)
    }

    /// The paths that lead to a file, its own first.
    pub(super) fn names_of<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
        let others = self.0.iter().filter_map(|(link, real)| rebased(file, real, link));
        [file.to_owned()].into_iter().chain(others)
    }
}

fn rebased(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    // Joining an empty path would add a separator.
    Some(to.components().chain(path.strip_prefix(from).ok()?.components()).collect())
}
