//! The files advance through numbered revisions, one for each look that finds a change.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::content::{Change, Changes, Content, Fingerprint};
use super::git::{Git, HeadMove};
use super::scan::{Listing, Scanner, is_ignore_file};
use crate::disk::{self, ChangeKind, DiskChange, Stamp};
use crate::model::digest;

/// For copies of source files that git cannot give back.
const MAX_COPY_BYTES: usize = 32 << 20;
const MAX_LOGGED_CHANGES: usize = 20_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Revision(u64);

/// Says which files are worth reading. Of the others only the stamp is compared.
pub(crate) type IsSource<'a> = &'a dyn Fn(&Path) -> bool;

pub(crate) struct Timeline {
    root: PathBuf,
    /// `None` in a folder too broad to scan, where only named files are followed.
    scanner: Option<Scanner>,
    git: Option<Git>,
    files: BTreeMap<PathBuf, Entry>,
    folders: BTreeSet<PathBuf>,
    /// Files that a caller named though no scan lists them.
    unwatched: BTreeSet<PathBuf>,
    copy_bytes: usize,
    began: SystemTime,
    revision: Revision,
    fingerprint: Fingerprint,
    log: VecDeque<(Revision, DiskChange)>,
    /// The latest revision that the log has lost a part of.
    forgotten: Revision,
}

struct Entry {
    stamp: Stamp,
    /// Whether a write could follow without changing the stamp.
    is_racy: bool,
    kept: Kept,
}

enum Kept {
    Blob(Box<str>),
    Here(Content),
}

impl Timeline {
    pub(crate) fn open(root: &Path, state_dir: &Path, is_source: IsSource<'_>) -> Self {
        let began = SystemTime::now();
        let mut scanner = (!disk::is_too_broad(root)).then(|| Scanner::new(root, state_dir));
        let mut listing = Listing::default();
        if let Some(scanner) = &mut scanner {
            scanner.list(root, &mut listing);
        }
        let git = scanner.as_ref().and_then(|_| Git::open(root));
        let mut blobs = git.as_ref().map(Git::unmodified).unwrap_or_default();
        let mut timeline = Self {
            root: root.to_owned(),
            scanner,
            git,
            files: BTreeMap::new(),
            folders: listing.folders,
            unwatched: BTreeSet::new(),
            copy_bytes: 0,
            began,
            revision: Revision::default(),
            fingerprint: Fingerprint::default(),
            log: VecDeque::new(),
            forgotten: Revision::default(),
        };
        for (path, stamp) in listing.files {
            let kept = match blobs.remove(&path).filter(|_| is_source(&path)) {
                Some(blob) => Kept::Blob(blob),
                None => Kept::Here(read(
                    &path,
                    Some(stamp),
                    is_source(&path) && timeline.copy_bytes < MAX_COPY_BYTES,
                )),
            };
            timeline.keep(path, Some(stamp), kept);
        }
        timeline
    }

    /// Looks at the disk, and returns all that changed since the last look. `named` files are read
    /// whatever their stamp says.
    pub(crate) fn advance(&mut self, named: &[PathBuf], is_source: IsSource<'_>) -> Changes {
        let (suspects, mut logged) = self.suspects(named);
        let earlier = self.earlier_contents(&suspects);
        let has_new_rules =
            suspects.keys().any(|path| is_ignore_file(path) && self.stamp(path) != Stamp::of(path));
        let mut changes = Changes::new();
        for ((path, is_listed), before) in suspects.into_iter().zip(earlier) {
            let stamp = Stamp::of(&path).filter(|_| path.is_file());
            let after = read(&path, stamp, is_source(&path));
            // A file that was merely not followed until now has not changed.
            let is_discovered = match (self.stamp(&path), stamp) {
                (None, Some(stamp)) => !is_listed || (has_new_rules && stamp.touched < self.began),
                (known, stamp) => known == stamp && matches!(before, Content::Opaque(_)),
            };
            self.keep(path.clone(), stamp, Kept::Here(after.clone()));
            if before.id() != after.id() && !is_discovered {
                self.fingerprint = self.fingerprint.swapping(&path, &before, &after);
                let kind = match (&before, &after) {
                    (Content::Absent, _) => ChangeKind::Created,
                    (_, Content::Absent) => ChangeKind::Deleted,
                    _ => ChangeKind::Modified,
                };
                logged.push(DiskChange { path: path.clone(), kind });
                changes.insert(path, Change { before, after });
            }
        }
        self.record(logged);
        self.drop_surplus_copies();
        changes
    }

    /// The files to read, each with whether a file new to us there is new on disk, and the folders
    /// that came or went.
    fn suspects(&mut self, named: &[PathBuf]) -> (BTreeMap<PathBuf, bool>, Vec<DiskChange>) {
        let events = self.scanner.as_mut().and_then(Scanner::suspects);
        let mut tops = events
            .clone()
            .unwrap_or_else(|| self.scanner.iter().map(|_| self.root.clone()).collect());
        tops.retain(|top| {
            *top == self.root || top.parent().is_some_and(|parent| self.folders.contains(parent))
        });
        let mut listing = Listing::default();
        let (mut suspects, mut folder_changes) = (BTreeMap::new(), Vec::new());
        for top in &tops {
            self.scanner.iter_mut().for_each(|scanner| scanner.list(top, &mut listing));
            let unlisted = below(self.files.range::<Path, _>(from(top)).map(|(path, _)| path), top);
            suspects.extend(
                unlisted
                    .filter(|path| !listing.files.contains_key(*path))
                    .map(|path| (path.clone(), true)),
            );
            let gone = below(self.folders.range::<Path, _>(from(top)), top)
                .filter(|folder| !listing.folders.contains(*folder));
            for path in gone.cloned().collect::<Vec<_>>() {
                self.folders.remove(&path);
                folder_changes.extend(
                    (!path.exists()).then_some(DiskChange { path, kind: ChangeKind::Deleted }),
                );
            }
        }
        for path in listing.folders {
            if self.folders.insert(path.clone()) {
                folder_changes.push(DiskChange { path, kind: ChangeKind::Created });
            }
        }
        for (path, stamp) in listing.files {
            self.unwatched.remove(&path);
            let had_event = events.as_ref().is_some_and(|events| events.contains(&path));
            if had_event
                || self.files.get(&path).is_none_or(|entry| entry.stamp != stamp || entry.is_racy)
            {
                suspects.insert(path, true);
            }
        }
        let is_stale = |path: &&PathBuf| {
            self.stamp(path) != Stamp::of(path)
                || self.files.get(*path).is_some_and(|entry| entry.is_racy)
        };
        suspects.extend(self.unwatched.iter().filter(is_stale).map(|path| (path.clone(), true)));
        for path in named {
            let is_known = self.files.contains_key(path) || self.unwatched.contains(path);
            if !is_known && !suspects.contains_key(path) {
                self.unwatched.insert(path.clone());
            }
            suspects.entry(path.clone()).or_insert(is_known);
        }
        (suspects, folder_changes)
    }

    fn earlier_contents(&self, suspects: &BTreeMap<PathBuf, bool>) -> Vec<Content> {
        let entries = || suspects.keys().map(|path| self.files.get(path));
        let blobs = entries()
            .flatten()
            .filter_map(|entry| if let Kept::Blob(id) = &entry.kept { Some(&**id) } else { None });
        let mut texts = self
            .git
            .as_ref()
            .map(|git| git.texts(&blobs.collect::<Vec<_>>()))
            .unwrap_or_default()
            .into_iter();
        let content = |entry: Option<&Entry>| match entry.map(|entry| (&entry.kept, entry.stamp)) {
            None => Content::Absent,
            Some((Kept::Here(content), _)) => content.clone(),
            Some((Kept::Blob(_), stamp)) => {
                texts.next().flatten().map_or(Content::Opaque(digest(&stamp)), Content::Text)
            }
        };
        entries().map(content).collect()
    }

    fn keep(&mut self, path: PathBuf, stamp: Option<Stamp>, kept: Kept) {
        self.copy_bytes += kept.bytes();
        let replaced = match stamp {
            Some(stamp) => {
                self.files.insert(path, Entry { stamp, is_racy: stamp.is_recent(), kept })
            }
            None => self.files.remove(&path),
        };
        self.copy_bytes -= replaced.map_or(0, |entry| entry.kept.bytes());
    }

    fn drop_surplus_copies(&mut self) {
        if self.copy_bytes <= 2 * MAX_COPY_BYTES {
            return;
        }
        let mut copies: Vec<_> =
            self.files.values_mut().filter(|entry| entry.kept.bytes() > 0).collect();
        copies.sort_by_key(|entry| entry.stamp.touched);
        for entry in copies {
            if let (Kept::Here(content), true) = (&entry.kept, self.copy_bytes > MAX_COPY_BYTES) {
                self.copy_bytes -= entry.kept.bytes();
                entry.kept = Kept::Here(Content::Opaque(content.id()));
            }
        }
    }

    fn record(&mut self, changes: Vec<DiskChange>) {
        self.revision.0 += u64::from(!changes.is_empty());
        self.log.extend(changes.into_iter().map(|change| (self.revision, change)));
        let surplus = self.log.len().saturating_sub(MAX_LOGGED_CHANGES);
        if let Some((revision, _)) = self.log.drain(..surplus).next_back() {
            self.forgotten = revision;
        }
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        self.files.get(path).map(|entry| entry.stamp)
    }

    pub(crate) fn revision(&self) -> Revision {
        self.revision
    }

    pub(crate) fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// What changed after `revision`, each path once. `None` if that is too long ago to tell.
    pub(crate) fn changes_since(&self, revision: Revision) -> Option<Vec<DiskChange>> {
        let mut kinds = BTreeMap::new();
        for (_, change) in self.log.range(self.log.partition_point(|(at, _)| *at <= revision)..) {
            let kind = kinds.entry(&change.path).or_insert(change.kind);
            // Modifying a new file leaves it new.
            if change.kind != ChangeKind::Modified {
                *kind = change.kind;
            }
        }
        let changes = kinds.into_iter().map(|(path, kind)| DiskChange { path: path.clone(), kind });
        (revision >= self.forgotten).then(|| changes.collect())
    }

    /// Whether a file that `matters` has changed after `revision`, or may have.
    pub(crate) fn has_changed_since(
        &self,
        revision: Revision,
        matters: impl Fn(&Path) -> bool,
    ) -> bool {
        self.changes_since(revision)
            .is_none_or(|changes| changes.iter().any(|change| matters(&change.path)))
    }

    /// The files at or below `top`.
    pub(crate) fn files_under<'a>(&'a self, top: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        below(self.files.range::<Path, _>(from(top)).map(|(path, _)| path), top)
    }

    /// What a file that was named or has changed holds now.
    pub(crate) fn content(&self, path: &Path, is_source: IsSource<'_>) -> Content {
        match self.files.get(path) {
            None => Content::Absent,
            Some(Entry { kept: Kept::Here(content @ Content::Text(_)), .. }) => content.clone(),
            Some(entry) => read(path, Some(entry.stamp), is_source(path)),
        }
    }

    /// For a file that may have been edited before we could see it, git's version or a stand-in.
    pub(crate) fn unseen_earlier_content(&self, path: &Path) -> Option<Content> {
        let was_unseen = self.unwatched.contains(path) || self.stamp(path)?.touched <= self.began;
        let name =
            format!(":./{}", path.strip_prefix(&self.root).ok()?.to_str()?.replace('\n', ""));
        let from_git = || self.git.as_ref()?.texts(&[&name]).pop()?;
        was_unseen.then(|| from_git().map_or(Content::Opaque(1), Content::Text))
    }

    pub(crate) fn head_move(&mut self) -> Option<HeadMove> {
        self.git.as_mut()?.head_move()
    }
}

impl Kept {
    fn bytes(&self) -> usize {
        if let Self::Here(Content::Text(text)) = self { text.len() } else { 0 }
    }
}

fn read(path: &Path, stamp: Option<Stamp>, as_text: bool) -> Content {
    let Some(stamp) = stamp else { return Content::Absent };
    let text = as_text.then(|| disk::read_text(path).ok()).flatten();
    text.map_or_else(|| Content::Opaque(digest(&stamp)), Content::Text)
}

fn from(top: &Path) -> (Bound<&Path>, Bound<&Path>) {
    (Bound::Included(top), Bound::Unbounded)
}

/// Paths sort by component, so all that lie below `top` follow it directly.
fn below<'a>(
    sorted: impl Iterator<Item = &'a PathBuf>,
    top: &'a Path,
) -> impl Iterator<Item = &'a PathBuf> {
    sorted.take_while(move |path| path.starts_with(top))
}

#[cfg(test)]
mod tests;
