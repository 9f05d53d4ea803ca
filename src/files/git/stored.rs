//! A commit or the index, as the texts that would make the working tree show it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::base::{GitError, commit, empty_tree, quoted};
use super::repository::Repository;
use crate::disk;
use crate::files::snapshot::Overlays;
use crate::model::escape::visible_path;

const ABSENT: &str = "000000";
const FILE: &str = "100644";
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

/// Files as git has stored them.
#[derive(Clone, Copy)]
pub(super) enum Stored<'a> {
    /// By its id, or that of a commit.
    Tree(&'a str),
    Index,
}

#[derive(Default)]
pub(super) struct Differences {
    pub(super) overlays: Overlays,
    /// What no text can stand for, each with git's id for it.
    pub(super) unshown: BTreeSet<(PathBuf, Unshown, String)>,
}

/// Why a checker cannot be shown a path as git has stored it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Unshown {
    /// It is not checked out.
    Submodule,
    /// It leads elsewhere on disk, or is no link there.
    Link,
    NotText,
    /// Its name is not Unicode, so it is given with replacement characters.
    Name,
}

/// What git has stored for a path that may differ on disk.
struct Entry<'a> {
    mode: &'a str,
    id: &'a str,
    mode_on_disk: &'a str,
    is_unmerged: bool,
    name: &'a str,
}

impl Differences {
    pub(super) fn of(repository: &Repository, stored: Stored<'_>) -> Result<Self, GitError> {
        let mut all = Self::default();
        all.add(repository, stored).map(|()| all)
    }

    fn add(&mut self, repository: &Repository, stored: Stored<'_>) -> Result<(), GitError> {
        let untracked = repository.paths(&["ls-files", "--others", "--exclude-standard", "-z"]);
        for path in untracked.into_iter().flatten() {
            if is_a_plain_file(&path) {
                self.overlays.insert(path, None);
            } else if is_misnamed(&path) {
                self.unshown.insert((path, Unshown::Name, String::new()));
            }
        }

        let (listing, unwatched) = (list(repository, stored)?, unwatched(repository));
        let listing = String::from_utf8_lossy(&listing);
        let mut entries = entries(&listing);
        // What git does not list is stored as the index has it.
        let listed: BTreeSet<_> = entries.iter().map(|it| it.name).collect();
        let unlisted = unwatched.iter().filter(|(name, _)| !listed.contains(name.as_str()));
        let unlisted = unlisted.filter(|(name, _)| is_a_plain_file(&repository.folder.join(name)));
        entries.extend(unlisted.map(|(name, id)| Entry {
            mode: FILE,
            id,
            mode_on_disk: FILE,
            is_unmerged: false,
            name,
        }));
        let mut files = Vec::new();
        for entry in entries {
            let path = repository.folder.join(entry.name);
            if entry.is_unmerged && matches!(stored, Stored::Index) {
                let name = quoted(entry.name);
                return Err(GitError(format!(
                    "{name} has a merge conflict; resolve it, and run `git add {name}`"
                )));
            } else if unwatched.contains_key(entry.name) && !path.exists() {
                // A sparse checkout has left it out, so it has not been deleted.
            } else if is_misnamed(&path) {
                self.unshown.insert((path, Unshown::Name, entry.id.to_owned()));
            } else if entry.mode == LINK {
                let target = repository.texts(&[entry.id]).pop().flatten();
                if target.map(|it| PathBuf::from(&*it)) != path.read_link().ok() {
                    self.unshown.insert((path, Unshown::Link, entry.id.to_owned()));
                }
            } else if entry.mode.starts_with("100") {
                files.push(entry);
            } else if [entry.mode, entry.mode_on_disk].contains(&SUBMODULE) {
                self.add_submodule(&path, (entry.mode == SUBMODULE).then_some(entry.id))?;
            } else if entry.mode == ABSENT && is_a_plain_file(&path) {
                self.overlays.insert(path, None);
            }
        }
        self.add_files(repository, &files, stored)
    }

    /// `id` is `None` if the submodule was not there.
    fn add_submodule(&mut self, folder: &Path, id: Option<&str>) -> Result<(), GitError> {
        if !folder.join(".git").exists() {
            self.unshown.insert((
                folder.to_owned(),
                Unshown::Submodule,
                id.unwrap_or_default().to_owned(),
            ));
            return Ok(());
        }
        let submodule = Repository::in_folder(folder);
        let present = |id| {
            commit(&submodule, id).ok_or_else(|| {
                let folder = quoted(&visible_path(folder));
                GitError(format!(
                    "a submodule lacks its commit {id}; run `git -C {folder} fetch origin {id}`"
                ))
            })
        };
        let tree = id.map_or_else(|| empty_tree(&submodule), present)?;
        self.add(&submodule, Stored::Tree(&tree))
    }

    /// Has git write the files to a temporary folder, from an index of their own. Only so does it apply line
    /// endings, encodings and filters to many files in one run.
    fn add_files(
        &mut self,
        repository: &Repository,
        files: &[Entry<'_>],
        stored: Stored<'_>,
    ) -> Result<(), GitError> {
        if files.is_empty() {
            return Ok(());
        }
        let scratch = tempfile::TempDir::with_prefix("aftercheck-")
            .map_err(|error| GitError(format!("no temporary folder can be made: {error}")))?;
        let (mut own, written) = (repository.clone(), scratch.path().join("files"));
        own.variables.push(("GIT_INDEX_FILE", scratch.path().join("index").into()));
        let no_hooks = format!("core.hooksPath={}", scratch.path().display());
        let settings = ["-c", "core.splitIndex=false", "-c", "index.sparse=false", "-c", &no_hooks];
        let run = |arguments: &[&str], input: &str| {
            own.output(&[&settings, arguments].concat(), input.as_bytes())
        };
        let records = files.iter().fold(String::new(), |mut all, Entry { mode, id, name, .. }| {
            let _ = write!(all, "{mode} {id}\t{name}\0");
            all
        });
        run(&["update-index", "-z", "--index-info"], &records)
            .and_then(|_| {
                run(&["checkout-index", "--all", &format!("--prefix={}/", written.display())], "")
            })
            .map_err(|why| unreadable(repository, stored, &why))?;
        for Entry { name, id, .. } in files {
            let path = repository.folder.join(name);
            self.overlays.remove(&path);
            let [stored, saved] = [&written.join(name), &path].map(|it| disk::read_text(it).ok());
            if stored != saved || !path.exists() {
                self.unshown.extend(
                    stored.is_none().then(|| (path.clone(), Unshown::NotText, (*id).to_owned())),
                );
                // Of an image or other data, only its presence matters to a checker.
                self.overlays.insert(path, Some(stored.unwrap_or_default()));
            }
        }
        Ok(())
    }
}

/// Unlike `git diff`, these commands never write the index, and so also list a file that was merely touched.
fn list(repository: &Repository, stored: Stored<'_>) -> Result<Vec<u8>, GitError> {
    let command: &[_] = match stored {
        Stored::Tree(id) => &["diff-index", id],
        Stored::Index => &["diff-files", "--ita-invisible-in-index"],
    };
    let options = ["--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none", "--"];
    repository
        .output(&[command, &options].concat(), b"")
        .map_err(|why| unreadable(repository, stored, &why))
}

/// Each record is `:mode mode id id status`, and then a name.
fn entries(listing: &str) -> Vec<Entry<'_>> {
    let fields: Vec<_> = listing.split('\0').collect();
    let entries = fields.chunks_exact(2).map(|it| (it[0], it[1])).filter_map(|(facts, name)| {
        let [mode, mode_on_disk, id, _, status] =
            facts.strip_prefix(':')?.split(' ').collect::<Vec<_>>().try_into().ok()?;
        Some(Entry { mode, id, mode_on_disk, is_unmerged: status == "U", name })
    });
    entries.collect()
}

/// The files that git has been told not to compare with the disk, each with its id in the index.
fn unwatched(repository: &Repository) -> BTreeMap<String, String> {
    let mut all = BTreeMap::new();
    repository.each_in_the_index(|tag, id, path| {
        if ["S", "s", "h"].contains(&tag) {
            let name = path.strip_prefix(&repository.folder).unwrap_or(&path).to_string_lossy();
            all.insert(name.replace(std::path::MAIN_SEPARATOR, "/"), id.to_owned());
        }
    });
    all
}

/// Whether decoding has replaced some bytes of a name that git listed.
fn is_misnamed(path: &Path) -> bool {
    path.to_string_lossy().contains(char::REPLACEMENT_CHARACTER) && !path.exists()
}

fn is_a_plain_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.is_file())
}

fn unreadable(repository: &Repository, stored: Stored<'_>, why: &str) -> GitError {
    let is_partial = !repository.lines(&["config", "--get-regexp", r"\.promisor$"]).is_empty();
    GitError(match stored {
        Stored::Tree(id) if is_partial => format!(
            "this partial clone lacks files of the earlier commit; run `git diff --stat {id}`, which fetches them"
        ),
        _ => format!("git cannot give the earlier files: {why}"),
    })
}
