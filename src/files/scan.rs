//! Lists the files that matter, and watches their folders.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use ignore::{IncrementalIgnore, WalkBuilder};

use super::watcher::Watcher;
use crate::disk::Stamp;

/// Folders that hold no source of the project's own, whether or not an ignore file says so.
const FOREIGN_FOLDERS: [&str; 7] =
    [".git", ".hg", ".jj", ".svn", ".cache", "node_modules", "__pycache__"];
/// Files that mark such a folder: a build cache and a virtual environment.
const FOREIGN_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

pub(super) struct Scanner {
    root: PathBuf,
    state_dir: PathBuf,
    ignores: Vec<IncrementalIgnore>,
    watcher: Option<Watcher>,
}

/// What is on disk at and below some paths.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) files: BTreeMap<PathBuf, Stamp>,
    pub(super) folders: BTreeSet<PathBuf>,
}

impl Scanner {
    pub(super) fn new(root: &Path, state_dir: &Path) -> Self {
        let (root, state_dir) = (root.to_owned(), state_dir.to_owned());
        Self { ignores: ignores(&root), watcher: Watcher::new(&root), root, state_dir }
    }

    /// The paths that have had an event, or `None` if everything must be compared.
    pub(super) fn suspects(&mut self) -> Option<BTreeSet<PathBuf>> {
        let suspects = self.watcher.as_mut().and_then(Watcher::drain);
        let suspects = suspects.filter(|paths| !paths.iter().any(|path| is_ignore_file(path)));
        if suspects.is_none() {
            self.ignores = ignores(&self.root);
        }
        suspects
    }

    /// Adds `top`, and all below it, unless ignored. Links are not followed: a file has one name.
    pub(super) fn list(&mut self, top: &Path, listing: &mut Listing) {
        let mut pending = vec![top.to_owned()];
        while let Some(path) = pending.pop() {
            let Ok(metadata) = fs::symlink_metadata(&path) else { continue };
            if self.is_ignored(&path, metadata.is_dir()) {
                continue;
            }
            if metadata.is_file() {
                listing.files.insert(path, Stamp::from(&metadata));
            } else if metadata.is_dir() && listing.folders.insert(path.clone()) {
                // Watched before it is read, so that no file slips between the two.
                if let Some(watcher) = &mut self.watcher {
                    watcher.watch(&path);
                }
                pending.extend(
                    fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()),
                );
            }
        }
    }

    #[cfg(test)]
    pub(super) fn stop_watching(&mut self) {
        self.watcher = None;
    }

    fn is_ignored(&mut self, path: &Path, is_folder: bool) -> bool {
        let Ok(relative) = path.strip_prefix(&self.root) else { return true };
        let Some(name) = relative.file_name() else { return false };
        FOREIGN_FOLDERS.iter().any(|foreign| name == *foreign)
            || path == self.state_dir
            || self.ignores.iter_mut().any(|rules| rules.matched(relative, is_folder).is_ignore())
            || (is_folder && FOREIGN_MARKERS.iter().any(|marker| path.join(marker).exists()))
    }
}

pub(super) fn is_ignore_file(path: &Path) -> bool {
    path.ends_with(".gitignore") || path.ends_with(".ignore")
}

fn ignores(root: &Path) -> Vec<IncrementalIgnore> {
    // Outside a repository, a `.gitignore` above the root is about something else.
    let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
    WalkBuilder::new(root)
        .hidden(false)
        .require_git(in_repository)
        .parents(in_repository)
        .build_matchers()
}
