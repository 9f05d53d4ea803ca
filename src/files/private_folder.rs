//! A copy of the workspace with some texts replaced, for checkers that read only the disk.
//!
//! Such checkers run the project's code, which may write beside its sources. So every file is a
//! real copy, and no link leads back into the project, except for a linter to its installed packages.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::scan::{Listing, Scanner, is_ignore_file};
use super::snapshot::Overlays;
use crate::config::create_private_dir;
use crate::disk::{self, Stamp};
use crate::model::text::Text;

/// Larger files are data, and are copied only if the checker is known to read them.
const MAX_FILE_BYTES: u64 = 64 << 20;
const PACKAGES: &str = "node_modules";
/// How much is copied of the files that git ignores, the smallest first.
const MAX_IGNORED_BYTES: u64 = 256 << 20;

pub(crate) struct PrivateFolder {
    workspace: PathBuf,
    state_dir: PathBuf,
    path: PathBuf,
    /// What each copy was made from, and its stamp then. Keyed by its path in the workspace.
    copies: HashMap<PathBuf, (Original, Stamp)>,
    /// Those of the copies that git ignores.
    ignored: BTreeSet<PathBuf>,
    /// Whether the overlays that it shows take a file away, which the next ones may not.
    lacks_a_file: bool,
    reader: Reader,
    /// The installed files and folders to which it has links.
    linked: Vec<PathBuf>,
    /// The folders of packages from which nothing is left out, whatever git ignores.
    whole: Vec<PathBuf>,
    /// The name of a file that the tool keeps up to date itself.
    lock_file: Option<&'static str>,
    /// The time that the files of the latest update were given.
    time: SystemTime,
}

/// The kind of tool that works in the folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reader {
    /// It runs build scripts, and compares the times of files with those of its output.
    Build,
    /// It needs the project's npm packages, and may compare times only to the second.
    Linter,
}

#[derive(Clone, PartialEq)]
enum Original {
    File(Stamp),
    Text(Text),
    /// Where the copy of a link must lead.
    Link(PathBuf),
}

impl PrivateFolder {
    pub(crate) fn new(workspace: &Path, state_dir: &Path, path: &Path, reader: Reader) -> Self {
        Self {
            workspace: workspace.to_owned(),
            state_dir: disk::real_path(state_dir),
            path: disk::real_path(path),
            copies: HashMap::new(),
            ignored: BTreeSet::new(),
            lacks_a_file: false,
            reader,
            linked: Vec::new(),
            whole: Vec::new(),
            lock_file: None,
            time: SystemTime::UNIX_EPOCH,
        }
    }

    /// Gives it a link to each of these parts of an installation in the workspace, where the system has links.
    pub(crate) fn linking_to(self, linked: Vec<PathBuf>) -> Self {
        if cfg!(unix) { Self { linked, ..self } } else { self }
    }

    /// For packages that find the project from their own place, so that a link would lead back to it.
    pub(crate) fn copying_all_of(self, whole: Vec<PathBuf>) -> Self {
        Self { whole, ..self }
    }

    /// A file of this name that the tool has written is put back like any other, but outdates nothing.
    pub(crate) fn with_lock_file(self, name: &'static str) -> Self {
        Self { lock_file: Some(name), ..self }
    }

    fn is_a_lock_file(&self, path: &Path) -> bool {
        self.lock_file.is_some_and(|name| path.ends_with(name))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Makes the folder show the workspace under `overlays`, and writes only what differs. Packages
    /// and build output are left out, except for the files in `required`.
    ///
    /// A file that is written gets a later time, which is how build tools see that it changed.
    pub(crate) fn show(&mut self, overlays: &Overlays, required: &[PathBuf]) -> io::Result<()> {
        self.advance_time();
        self.lacks_a_file = overlays.values().any(Option::is_none);
        let (files, folders) = self.contents(overlays, required);
        let mut was_modified = self.remove_surplus(&files, &folders)?;
        folders.iter().try_for_each(|folder| create_private_dir(&self.copy_of(folder)))?;
        for (path, original) in files {
            let is_a_lock_file = self.is_a_lock_file(&path);
            was_modified |= self.update(path, original)? && !is_a_lock_file;
        }
        // Generated files were just put back or removed, so whatever made them must run again.
        if was_modified {
            for (path, (original, _)) in std::mem::take(&mut self.copies) {
                if !matches!(original, Original::Link(_)) {
                    disk::set_modified(&self.copy_of(&path), self.time)?;
                }
                self.record(path, original);
            }
        }
        Ok(())
    }

    /// Like [`show`](Self::show), for a tool that writes nothing, when only the `changed` files differ
    /// from last time. Returns false, having done nothing, if a file may have come or gone.
    pub(crate) fn show_again(
        &mut self,
        overlays: &Overlays,
        changed: &[PathBuf],
    ) -> io::Result<bool> {
        let replaced = self.copies.iter().filter(|(_, (it, _))| matches!(it, Original::Text(_)));
        let paths = changed.iter().chain(overlays.keys()).chain(replaced.map(|(path, _)| path));
        let original = |path: &PathBuf| {
            self.copies.get(path).filter(|(it, _)| !matches!(it, Original::Link(_)))?;
            let saved = || {
                Stamp::of(path).filter(|_| path.is_file() && !path.is_symlink()).map(Original::File)
            };
            let original =
                overlays.get(path).map_or_else(saved, |text| text.clone().map(Original::Text));
            Some((path.clone(), original?))
        };
        let files: Option<BTreeMap<_, _>> = paths.map(original).collect();
        let Some(files) =
            files.filter(|_| !self.lacks_a_file && !changed.iter().any(|it| is_ignore_file(it)))
        else {
            return Ok(false);
        };
        self.advance_time();
        files.into_iter().try_for_each(|(path, it)| self.update(path, it).map(drop)).map(|()| true)
    }

    /// The files that it shows and git does not ignore, by their paths in the workspace.
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.copies.keys().filter(|path| !self.ignored.contains(*path))
    }

    fn advance_time(&mut self) {
        let step = Duration::from_secs(u64::from(self.reader == Reader::Linter));
        self.time = SystemTime::now().max(self.time + step);
    }

    /// The files and folders to show, by their paths in the workspace.
    fn contents(
        &mut self,
        overlays: &Overlays,
        required: &[PathBuf],
    ) -> (BTreeMap<PathBuf, Original>, BTreeSet<PathBuf>) {
        let mut listing = Listing::default();
        Scanner::without_watcher(&self.workspace, &self.state_dir)
            .list(&self.workspace, &mut listing);
        self.ignored = listing.ignored_files.keys().cloned().collect();
        let with_packages =
            listing.folders.iter().filter(|_| self.reader == Reader::Linter && cfg!(unix));
        let packages: Vec<_> =
            with_packages.flat_map(|it| self.packages(&it.join(PACKAGES))).collect();
        self.whole.iter().for_each(|folder| listing.add_all_of(folder));
        let mut ignored = Vec::from_iter(listing.ignored_files);
        ignored.sort_by_key(|(_, stamp)| stamp.size);
        let mut ignored_bytes = 0;
        let ignored = ignored.into_iter().take_while(|(_, stamp)| {
            ignored_bytes += stamp.size;
            ignored_bytes <= MAX_IGNORED_BYTES
        });
        let listed = listing.files.into_iter().chain(ignored);
        let required = required.iter().map(|path| disk::real_path(path));
        let mut files: BTreeMap<_, _> = listed
            .filter(|(_, stamp)| stamp.size <= MAX_FILE_BYTES)
            .chain(required.filter_map(|path| Some((path.clone(), Stamp::of(&path)?))))
            .map(|(path, stamp)| (path, Original::File(stamp)))
            .chain(listing.links.into_iter().filter_map(|link| self.redirect(link)))
            .chain(packages)
            .chain(
                overlays
                    .iter()
                    .filter_map(|(path, text)| self.unsaved_package(path, text.as_ref()?)),
            )
            .chain(self.linked.iter().map(|it| (it.clone(), Original::Link(it.clone()))))
            .collect();
        for (path, text) in overlays {
            match text {
                Some(text) => files.insert(path.clone(), Original::Text(text.clone())),
                None => files.remove(path),
            };
        }
        files.retain(|path, _| path.starts_with(&self.workspace));
        let mut folders = listing.folders;
        // A pattern such as `crates/*` would still match a folder whose files are gone. Those that have any come back below.
        let deleted = overlays.iter().filter(|(_, text)| text.is_none());
        let emptied: BTreeSet<_> = deleted.flat_map(|(path, _)| path.ancestors()).collect();
        folders.retain(|it| {
            !files.contains_key(it) && (*it == self.workspace || !emptied.contains(it.as_path()))
        });
        let parents = files.keys().flat_map(|path| path.ancestors().skip(1));
        folders.extend(parents.filter(|it| it.starts_with(&self.workspace)).map(Path::to_owned));
        // An overlay can make a folder of a link, through which nothing may be written.
        files.retain(|path, _| !folders.contains(path));
        (files, folders)
    }

    /// A link for each package in `folder`, so that a cache beside them is written in the copy. A
    /// package of the workspace leads to its copy.
    fn packages(&self, folder: &Path) -> Vec<(PathBuf, Original)> {
        let link = |entry: fs::DirEntry| {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if name.starts_with('@') {
                return self.packages(&path);
            }
            let target = disk::real_path(&path);
            let is_own = target
                .strip_prefix(&self.workspace)
                .is_ok_and(|it| it.iter().all(|part| part != PACKAGES));
            let target = if is_own { self.copy_of(&target) } else { target };
            Vec::from_iter(
                (!name.starts_with('.') || name == ".bin")
                    .then_some((path, Original::Link(target))),
            )
        };
        fs::read_dir(folder).into_iter().flatten().flatten().flat_map(link).collect()
    }

    /// The link that installing would make for a package of the workspace that is not on disk.
    fn unsaved_package(&self, manifest: &Path, text: &str) -> Option<(PathBuf, Original)> {
        let is_one = manifest.ends_with("package.json") && !manifest.exists();
        let fields: Value = (is_one && self.reader == Reader::Linter && cfg!(unix))
            .then(|| serde_json::from_str(text).ok())??;
        let name = Path::new(fields["name"].as_str()?);
        let is_plain = name.file_name().is_some()
            && name.components().all(|it| matches!(it, Component::Normal(_)));
        let link = is_plain.then(|| self.workspace.join(PACKAGES).join(name))?;
        Some((link, Original::Link(self.copy_of(manifest.parent()?))))
    }

    /// A link into the project leads into the copy instead. One to a folder above it is dropped.
    fn redirect(&self, link: PathBuf) -> Option<(PathBuf, Original)> {
        let target = disk::real_path(&link.parent()?.join(fs::read_link(&link).ok()?));
        if !cfg!(unix) {
            return Some((link, Original::File(Stamp::of(&target).filter(|_| target.is_file())?)));
        }
        if target.starts_with(&self.workspace) {
            return Some((link, Original::Link(self.copy_of(&target))));
        }
        let is_safe = target.exists() && !self.workspace.starts_with(&target);
        is_safe.then_some((link, Original::Link(target)))
    }

    /// Returns whether any of what it removed had been put there by someone else.
    fn remove_surplus(
        &mut self,
        files: &BTreeMap<PathBuf, Original>,
        folders: &BTreeSet<PathBuf>,
    ) -> io::Result<bool> {
        let (mut pending, mut was_modified) = (vec![self.workspace.clone()], false);
        while let Some(folder) = pending.pop() {
            for entry in fs::read_dir(self.copy_of(&folder)).into_iter().flatten().flatten() {
                let (path, is_folder) =
                    (folder.join(entry.file_name()), entry.file_type()?.is_dir());
                if is_folder && folders.contains(&path) {
                    pending.push(path);
                } else if is_folder {
                    was_modified = true;
                    fs::remove_dir_all(entry.path())?;
                } else if !files.contains_key(&path) {
                    was_modified |= !self.copies.contains_key(&path) && !self.is_a_lock_file(&path);
                    fs::remove_file(entry.path())?;
                }
            }
        }
        self.copies.retain(|path, _| files.contains_key(path));
        Ok(was_modified)
    }

    /// Brings one copy up to date, and returns whether someone else had changed it.
    fn update(&mut self, path: PathBuf, original: Original) -> io::Result<bool> {
        let copy = self.copy_of(&path);
        let (found, recorded) = (stamp_of(&copy), self.copies.remove(&path));
        let is_intact = found == recorded.as_ref().map(|(_, stamp)| *stamp);
        let is_settled = !matches!(original, Original::File(stamp) if stamp.is_recent());
        let is_known = is_intact && is_settled && recorded.is_some_and(|(it, _)| it == original);
        let is_current = is_known || (found.is_some() && holds(&copy, &path, &original));
        // Generated files come from the saved texts, so whatever reads an overlay must run again.
        if !is_current || (self.reader == Reader::Build && matches!(original, Original::Text(_))) {
            // Removed first, since writing to a link would write to its target.
            found.map_or(Ok(()), |_| fs::remove_file(&copy))?;
            match write(&copy, &path, &original, self.time) {
                Err(it)
                    if matches!(it.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {}
                written => written?,
            }
        }
        self.record(path, original);
        Ok(!is_current && !is_intact)
    }

    fn record(&mut self, path: PathBuf, original: Original) {
        if let Some(stamp) = stamp_of(&self.copy_of(&path)) {
            self.copies.insert(path, (original, stamp));
        }
    }

    pub(crate) fn copy_of(&self, path: &Path) -> PathBuf {
        self.path.join(path.strip_prefix(&self.workspace).unwrap_or(Path::new("")))
    }
}

fn stamp_of(copy: &Path) -> Option<Stamp> {
    fs::symlink_metadata(copy).ok().map(|metadata| Stamp::from(&metadata))
}

fn holds(copy: &Path, path: &Path, original: &Original) -> bool {
    let bytes = || fs::symlink_metadata(copy).ok()?.is_file().then(|| fs::read(copy).ok())?;
    match original {
        Original::File(_) => bytes().is_some_and(|it| fs::read(path).is_ok_and(|own| own == it)),
        Original::Text(text) => bytes().is_some_and(|it| it == text.as_bytes()),
        Original::Link(target) => fs::read_link(copy).is_ok_and(|it| it == *target),
    }
}

fn write(copy: &Path, path: &Path, original: &Original, time: SystemTime) -> io::Result<()> {
    match original {
        Original::File(_) => fs::copy(path, copy).map(drop),
        Original::Text(text) => fs::write(copy, text.as_bytes()),
        #[cfg(unix)]
        Original::Link(target) => return std::os::unix::fs::symlink(target, copy),
        #[cfg(not(unix))]
        Original::Link(_) => Err(ErrorKind::Unsupported.into()),
    }
    .and_then(|()| disk::set_modified(copy, time))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn sample() -> (tempfile::TempDir, PathBuf, PrivateFolder) {
        let scratch = tempfile::tempdir().unwrap();
        let (root, state) = (scratch.path().join("root"), scratch.path().join("state"));
        for name in ["src/a.rs", "src/b.rs", "node_modules/c.txt"] {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), "saved").unwrap();
        }
        let root = disk::real_path(&root);
        let folder = PrivateFolder::new(&root, &state, &state.join("copy"), Reader::Build);
        (scratch, root, folder)
    }

    fn overlays(root: &Path, texts: &[(&str, Option<&str>)]) -> Overlays {
        texts.iter().map(|(name, text)| (root.join(name), text.map(Into::into))).collect()
    }

    fn texts<const N: usize>(top: &Path, names: [&str; N]) -> [String; N] {
        names.map(|name| fs::read_to_string(top.join(name)).unwrap_or_default())
    }

    #[test]
    fn it_shows_each_snapshot_and_nothing_of_the_one_before() {
        let (_scratch, root, mut folder) = sample();
        let names = ["src/a.rs", "src/b.rs", "new/c.rs", "node_modules/c.txt"];
        let first = [("src/a.rs", Some("draft")), ("src/b.rs", None), ("new/c.rs", Some("new"))];
        folder.show(&overlays(&root, &first), &[]).unwrap();
        assert_eq!(texts(folder.path(), names), ["draft", "", "new", ""]);
        fs::write(root.join("src/b.rs"), "later").unwrap();
        folder.show(&Overlays::new(), &[root.join("node_modules/c.txt")]).unwrap();
        assert_eq!(texts(folder.path(), names), ["saved", "later", "", "saved"]);
        assert_eq!(texts(&root, names), ["saved", "later", "", "saved"]);
    }

    #[test]
    fn showing_only_what_changed_gives_the_same_files_after_any_snapshot() {
        let (_scratch, root, mut folder) = sample();
        let names = ["src/a.rs", "src/b.rs", "src/c.rs"];
        let snapshots = [
            (None, ["saved", "saved", ""]),
            (Some(("src/a.rs", Some("draft"))), ["draft", "saved", ""]),
            (Some(("src/b.rs", None)), ["saved", "", ""]),
            (Some(("src/c.rs", Some("new"))), ["saved", "saved", "new"]),
        ];
        for (first, _) in snapshots {
            for (second, expected) in snapshots {
                folder.show(&overlays(&root, first.as_slice()), &[]).unwrap();
                let later = overlays(&root, second.as_slice());
                if !folder.show_again(&later, &[]).unwrap() {
                    folder.show(&later, &[]).unwrap();
                }
                assert_eq!(texts(folder.path(), names), expected, "{first:?}, then {second:?}");
            }
        }
    }

    #[test]
    fn only_what_differs_is_written_even_after_a_restart() {
        let (scratch, root, mut folder) = sample();
        folder.show(&Overlays::new(), &[]).unwrap();
        let untouched = folder.path().join("src/b.rs");
        let stamp = stamp_of(&untouched);
        let draft = overlays(&root, &[("src/a.rs", Some("draft"))]);
        folder.show(&draft, &[]).unwrap();
        PrivateFolder::new(&root, scratch.path(), folder.path(), Reader::Build)
            .show(&draft, &[])
            .unwrap();
        assert_eq!(stamp_of(&untouched), stamp);
    }

    #[test]
    fn no_write_reaches_the_project_and_each_is_undone() {
        let (scratch, root, mut folder) = sample();
        symlink(root.join("src"), root.join("absolute")).unwrap();
        symlink("../root/src/b.rs", root.join("relative.rs")).unwrap();
        symlink(scratch.path(), root.join("above")).unwrap();
        folder.show(&Overlays::new(), &[]).unwrap();
        for name in ["src/a.rs", "absolute/new.rs", "relative.rs"] {
            fs::write(folder.path().join(name), "by the checker").unwrap();
        }
        assert!(!folder.path().join("above").exists());
        let names = ["src/a.rs", "src/b.rs", "src/new.rs"];
        assert_eq!(texts(&root, names), ["saved", "saved", ""]);
        folder.show(&overlays(&root, &[("absolute/a.rs", Some("draft"))]), &[]).unwrap();
        assert_eq!(texts(folder.path(), names), ["saved", "saved", ""]);
        assert_eq!(texts(&root, names), ["saved", "saved", ""]);
    }
}
