//! Lists the files that matter, and watches their folders.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use ignore::{IncrementalIgnore, WalkBuilder};

use super::changes::{Changes, Extent};
use super::git::Repository;
use crate::disk::{self, Stamp};

/// Folders that hold no source of the project's own, whether or not an ignore file says so.
#[rustfmt::skip]
const FOREIGN_FOLDERS: [&str; 10] = [
    ".git", ".hg", ".jj", ".svn", ".cache", "node_modules", "__pycache__",
    // Yarn has projects commit its own program, which is megabytes of bundled JavaScript.
    ".yarn/releases", ".yarn/plugins", ".yarn/sdks",
];
/// Files that mark such a folder: a build cache and a Python environment.
const FOREIGN_MARKERS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

/// Ignored folders may hold generated code that the project uses, so a little of each is tracked.
const MAX_ENTRIES_OF_AN_IGNORED_FOLDER: usize = 2000;
const MAX_IGNORED_FOLDERS: usize = 200;

pub(super) struct Scanner {
    root: PathBuf,
    state_dir: PathBuf,
    ignores: Vec<IncrementalIgnore>,
    repository: Option<Repository>,
    /// The files that git tracks although a rule ignores them, and their folders. `None` until needed.
    tracked_anyway: Option<BTreeSet<PathBuf>>,
    /// `None` for a scanner that lists only once.
    pub(super) changes: Option<Changes>,
    ignored_folders: BTreeSet<PathBuf>,
}

/// What is on disk at and below some paths.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) files: BTreeMap<PathBuf, Stamp>,
    pub(super) ignored_files: BTreeMap<PathBuf, Stamp>,
    pub(super) folders: BTreeSet<PathBuf>,
    pub(super) links: Vec<PathBuf>,
}

impl Listing {
    /// Adds a folder and all below it, as if no rule or limit applied there.
    pub(super) fn add_all_of(&mut self, top: &Path) {
        let walk =
            (!top.is_symlink()).then(|| WalkBuilder::new(top).standard_filters(false).build());
        for path in walk.into_iter().flatten().flatten().map(ignore::DirEntry::into_path) {
            match fs::symlink_metadata(&path) {
                Ok(it) if it.is_symlink() => self.links.push(path),
                Ok(it) if it.is_dir() => self.folders.extend([path]),
                Ok(it) if it.is_file() => {
                    self.ignored_files.remove(&path);
                    self.files.insert(path, Stamp::from(&it));
                }
                _ => {}
            }
        }
    }
}

impl Scanner {
    pub(super) fn new(root: &Path, state_dir: &Path) -> Self {
        let this = Self::without_watcher(root, state_dir);
        Self { changes: Some(Changes::new(root, this.repository())), ..this }
    }

    pub(super) fn without_watcher(root: &Path, state_dir: &Path) -> Self {
        Self {
            root: root.to_owned(),
            state_dir: state_dir.to_owned(),
            ignores: ignores(root),
            repository: Repository::at(root),
            tracked_anyway: None,
            changes: None,
            ignored_folders: BTreeSet::new(),
        }
    }

    /// The paths that have had an event, or `None` if everything must be compared.
    pub(super) fn paths_with_events(&mut self, extent: Extent<'_>) -> Option<BTreeSet<PathBuf>> {
        let paths = self.changes.as_mut()?.take(extent);
        let paths = paths.filter(|paths| !paths.iter().any(|path| is_ignore_file(path)));
        if paths.is_none() {
            self.ignores = ignores(&self.root);
        }
        paths
    }

    pub(super) fn repository(&self) -> Option<&Repository> {
        self.repository.as_ref()
    }

    /// Asks git again which files it tracks, and returns those that are thereby no longer ignored.
    pub(super) fn newly_tracked(&mut self) -> BTreeSet<PathBuf> {
        let Some(earlier) = self.tracked_anyway.take() else { return BTreeSet::new() };
        self.tracked_anyway() - &earlier
    }

    fn tracked_anyway(&mut self) -> &BTreeSet<PathBuf> {
        let Self { root, ignores, repository, tracked_anyway, .. } = self;
        tracked_anyway.get_or_insert_with(|| {
            let mut all = BTreeSet::new();
            for repository in repository.iter() {
                repository.each_in_the_index(|_, _, path| {
                    if matches_a_rule(ignores, root, &path, false) {
                        all.extend(
                            path.ancestors().take_while(|it| it != root).map(Path::to_owned),
                        );
                    }
                });
            }
            all
        })
    }

    /// Adds `top`, and all below it. Links are not followed: a file has one name.
    pub(super) fn list(&mut self, top: &Path, listing: &mut Listing) {
        let mut pending = vec![top.to_owned()];
        while let Some(path) = pending.pop() {
            let Some(metadata) = self.metadata(&path) else { continue };
            if self.is_ignored(&path, metadata.is_dir()) {
                self.list_ignored(path, listing);
            } else if metadata.is_file() {
                listing.files.insert(path, Stamp::from(&metadata));
            } else if metadata.is_dir() {
                pending.extend(self.enter(path, usize::MAX, listing));
            } else if metadata.is_symlink() {
                listing.links.push(path);
            }
        }
    }

    fn list_ignored(&mut self, top: PathBuf, listing: &mut Listing) {
        let mut pending = VecDeque::from([top]);
        let mut room = MAX_ENTRIES_OF_AN_IGNORED_FOLDER;
        while let Some(path) = pending.pop_front() {
            let Some(metadata) = self.metadata(&path) else { continue };
            if metadata.is_file() {
                listing.ignored_files.insert(path, Stamp::from(&metadata));
            } else if metadata.is_symlink() {
                listing.links.push(path);
            } else if metadata.is_dir()
                && (self.ignored_folders.len() < MAX_IGNORED_FOLDERS
                    || self.ignored_folders.contains(&path))
            {
                self.ignored_folders.insert(path.clone());
                let entries: Vec<_> = self.enter(path, room, listing).collect();
                room -= entries.len();
                pending.extend(entries);
            }
        }
    }

    /// Forgets a folder that is gone, which makes room for another.
    pub(super) fn forget(&mut self, folder: &Path) {
        self.ignored_folders.remove(folder);
    }

    /// A folder's first entries, unless it is in the listing already.
    fn enter(
        &mut self,
        folder: PathBuf,
        max: usize,
        listing: &mut Listing,
    ) -> impl Iterator<Item = PathBuf> + use<> {
        // Watched before it is read, so that no file slips between the two. A second watch would hide
        // from the next sweep what has changed since the first.
        if let Some(changes) = self.changes.as_mut().filter(|_| !listing.folders.contains(&folder))
        {
            changes.watch(&folder, max);
        }
        let entries = fs::read_dir(&folder).ok().filter(|_| listing.folders.insert(folder));
        entries.into_iter().flatten().flatten().take(max).map(|entry| entry.path())
    }

    /// `None` for what is gone, or none of the project's own.
    fn metadata(&self, path: &Path) -> Option<fs::Metadata> {
        let metadata = fs::symlink_metadata(path).ok()?;
        let is_foreign = FOREIGN_FOLDERS.iter().any(|name| path.ends_with(name))
            || path == self.state_dir
            || (metadata.is_dir()
                && (FOREIGN_MARKERS.iter().any(|marker| path.join(marker).exists())
                    || is_worktree(path)));
        (!is_foreign || path == self.root).then_some(metadata)
    }

    fn is_ignored(&mut self, path: &Path, is_folder: bool) -> bool {
        matches_a_rule(&mut self.ignores, &self.root, path, is_folder)
            && !self.tracked_anyway().contains(path)
    }
}

fn matches_a_rule(
    ignores: &mut [IncrementalIgnore],
    root: &Path,
    path: &Path,
    is_folder: bool,
) -> bool {
    let Ok(relative) = path.strip_prefix(root) else { return true };
    path != root && ignores.iter_mut().any(|rules| rules.matched(relative, is_folder).is_ignore())
}

/// Another checkout of the repository, which is a workspace of its own.
fn is_worktree(folder: &Path) -> bool {
    let link = disk::read_text(&folder.join(".git")).unwrap_or_default();
    Path::new(link.trim()).parent().is_some_and(|above| above.ends_with("worktrees"))
}

pub(crate) fn is_ignore_file(path: &Path) -> bool {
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
