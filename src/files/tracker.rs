//! Tracks the files on disk. Each refresh that finds a change makes a new revision.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::changes::{Changes, Extent};
use super::git::{Activity, GitActivity, History, Repository};
use super::ignored::Ignored;
use super::known::{Entry, Known, Stored};
use super::log::{Log, Revision};
use super::scan::{Listing, Scanner, is_ignore_file};
use super::snapshot::{Fingerprint, Snapshot, read};
use crate::disk::{self, ChangeKind, DiskChange, Stamp};
use crate::model::change_set::{self, Change, ChangeSet, Content};
use crate::model::digest;

/// A file of up to this size is read when it changes, as a source may turn out to include it.
const SMALL_FILE_BYTES: u64 = 256 << 10;
/// How much of those is read in one refresh.
const SMALL_FILES_BYTES: u64 = 8 << 20;
/// Each is compared at every refresh.
const MAX_FOLLOWED: usize = 1000;

/// How far the clock that stamps files can be behind the real one.
const CLOCK_LAG: Duration = Duration::from_millis(50);

/// Says which files are worth reading. Of the others only the stamp is compared.
pub(crate) type IsSource<'a> = &'a dyn Fn(&Path) -> bool;

pub(crate) struct Tracker {
    root: PathBuf,
    /// `None` in a folder too broad to scan, where only named files are tracked.
    scanner: Option<Scanner>,
    git: Option<Activity>,
    files: Known,
    folders: BTreeSet<PathBuf>,
    links: BTreeSet<PathBuf>,
    /// Files that a caller named though no scan lists them. Each refresh compares their stamps.
    polled: BTreeSet<PathBuf>,
    /// Those of the polled files that are only read on behalf of a source, and are not the project's own.
    followed: BTreeSet<PathBuf>,
    /// For each file whose last change was no edit tool's, the commits that it may have been taken from.
    histories: BTreeMap<PathBuf, History>,
    /// Ignored source files. Checkers hear of their changes, which are nobody's edit.
    ignored: Ignored,
    /// Counts the refreshes that may have met a change to a folder that is not tracked.
    untracked_folder_changes: u64,
    /// Counts the beginnings and ends of commands, which may change anything inside such a folder.
    commands: u64,
    began: SystemTime,
    fingerprint: Fingerprint,
    log: Log,
    /// All that has changed since [`Self::take_changes`].
    untaken: ChangeSet,
    may_reuse_the_sweep: bool,
}

impl Tracker {
    pub(crate) fn open(root: &Path, state_dir: &Path, is_source: IsSource<'_>) -> Self {
        let began = SystemTime::now();
        let mut scanner = (!disk::is_too_broad(root)).then(|| Scanner::new(root, state_dir));
        let repository = scanner.as_ref().and_then(|it| it.repository().cloned());
        let mut listing = Listing::default();
        let (git, mut blobs) = std::thread::scope(|scope| {
            let ask_git = |it: Repository| (it.unmodified(), Activity::new(it));
            let asking = repository.map(|it| scope.spawn(move || ask_git(it)));
            if let Some(scanner) = &mut scanner {
                scanner.list(root, &mut listing);
            }
            let (blobs, git) = asking.and_then(|it| it.join().ok()).unzip();
            (git, blobs.unwrap_or_default())
        });
        // Git may have looked at a file before it was changed and listed.
        let is_new = |it: &Stamp| it.touched + CLOCK_LAG >= began;
        if let Some(git) = git.as_ref().filter(|_| listing.files.values().any(is_new)) {
            blobs = git.repository.unmodified();
        }
        let with_blob = |(path, stamp): (PathBuf, Stamp)| {
            let blob = blobs.remove(&path).filter(|_| is_small(stamp) || is_source(&path));
            (path, stamp, blob)
        };
        let files = Known::new(listing.files.into_iter().map(with_blob), began, is_source);
        let mut ignored = Ignored::default();
        ignored.update(listing.ignored_files.into_keys().filter(|path| is_source(path)));
        Self {
            root: root.to_owned(),
            scanner,
            git,
            files,
            folders: listing.folders,
            links: listing.links.into_iter().collect(),
            polled: BTreeSet::new(),
            followed: BTreeSet::new(),
            histories: BTreeMap::new(),
            ignored,
            untracked_folder_changes: 0,
            commands: 0,
            began,
            fingerprint: Fingerprint::default(),
            log: Log::default(),
            untaken: ChangeSet::new(),
            may_reuse_the_sweep: false,
        }
    }

    /// Catches up with every change in `extent` made before this call, and returns the files that were deleted.
    /// `named` files are read whatever their stamp says.
    pub(crate) fn refresh(
        &mut self,
        extent: Extent<'_>,
        named: &[PathBuf],
        is_source: IsSource<'_>,
    ) -> Vec<PathBuf> {
        let (events, tops, listing) = self.scan(extent);
        self.untracked_folder_changes +=
            u64::from(tops.iter().any(|top| !listing.files.contains_key(top) && top.exists()));
        self.links.extend(listing.links.iter().cloned());
        let mut logged = self.compare_folders(&tops, &listing);
        let was_ignored: BTreeSet<_> =
            listing.files.keys().filter(|it| self.ignored.contains_key(*it)).cloned().collect();
        logged.extend(self.compare_ignored(&tops, &listing, is_source));
        let to_read = self.files_to_read(&events, &tops, listing, named);
        let git = self.git.as_ref().map(|it| &it.repository);
        let earlier = self.files.contents(&to_read.keys().collect::<Vec<_>>(), git);
        let has_new_rules =
            to_read.keys().any(|path| is_ignore_file(path) && self.stamp(path) != Stamp::of(path));
        let (mut changes, mut room) = (ChangeSet::new(), SMALL_FILES_BYTES);
        for ((path, is_listed), before) in to_read.into_iter().zip(earlier) {
            let stamp = Stamp::of(&path).filter(|_| path.is_file());
            let mut has_room = |it: Stamp| {
                is_small(it) && room.checked_sub(it.size).map(|left| room = left).is_some()
            };
            let as_text = is_source(&path)
                || self.followed.contains(&path)
                || stamp.is_some_and(&mut has_room);
            let after = read(&path, stamp, as_text);
            // A file that was merely not tracked until now has not changed.
            let is_discovered = match (self.stamp(&path), stamp) {
                (None, Some(stamp)) => {
                    !is_listed
                        || (has_new_rules && stamp.touched < self.began)
                        || was_ignored.contains(&path)
                }
                (known, stamp) => known == stamp && matches!(before, Content::Opaque(_)),
            };
            self.files.keep(path.clone(), stamp, after.clone());
            if before.id() != after.id() && !is_discovered {
                self.fingerprint = self.fingerprint.swapping(&path, &before, &after);
                logged.push(DiskChange { path: path.clone(), kind: kind(&before, &after) });
                changes.insert(path, Change { before, after });
            }
        }
        self.log.record(logged);
        self.files.drop_surplus_copies();
        change_set::extend(&mut self.untaken, &changes);
        changes.into_iter().filter(|(_, it)| it.after == Content::Absent).map(|it| it.0).collect()
    }

    /// A sweep may be reused only while it is known that no tool of an agent is running.
    pub(crate) fn allow_reuse(&mut self, is_allowed: bool) {
        self.may_reuse_the_sweep = is_allowed;
    }

    pub(crate) fn has_a_fresh_sweep(&self) -> bool {
        let changes = self.scanner.as_ref().and_then(|it| it.changes.as_ref());
        self.may_reuse_the_sweep && changes.is_some_and(Changes::has_a_fresh_sweep)
    }

    /// What the refreshes since the last call have found, and what git has done meanwhile. Git is not asked
    /// if edit tools have `named` all of that, unless a command is about to run or has just run.
    pub(crate) fn take_changes(
        &mut self,
        named: &[PathBuf],
        is_at_a_command: bool,
    ) -> (ChangeSet, GitActivity) {
        self.commands += u64::from(is_at_a_command);
        let changes = std::mem::take(&mut self.untaken);
        let (edited, others): (Vec<_>, Vec<_>) = changes.keys().partition(|it| named.contains(it));
        for path in edited {
            self.histories.remove(path);
        }
        let Some(git) = self.git.as_mut().filter(|_| is_at_a_command || !others.is_empty()) else {
            return (changes, GitActivity::default());
        };
        let history = History::so_far(git);
        self.histories
            .extend(others.into_iter().filter_map(|it| Some((it.clone(), history.clone()?))));
        let activity = git.since_last_time(&changes);
        self.histories.retain(|path, _| self.files.contains_key(path));
        (changes, activity)
    }

    /// The commits from which a file's last change may have taken its text.
    pub(crate) fn history_before(&self, path: &Path) -> Option<History> {
        Some(self.histories.get(path)?.seen_from(self.git.as_ref()?))
    }

    /// Keeps the texts of files that a source has its compiler read, and from now on notices their changes.
    pub(crate) fn follow<'a>(&mut self, inputs: impl Iterator<Item = &'a PathBuf>) {
        for path in inputs {
            let stamp = match self.files.get(path) {
                Some(Entry { stored: Stored::Here(Content::Opaque(id)), stamp, .. })
                    if *id == digest(stamp)
                        && is_small(*stamp)
                        && Stamp::of(path) == Some(*stamp) =>
                {
                    *stamp
                }
                None if !self.polled.contains(path) && self.followed.len() < MAX_FOLLOWED => {
                    let Some(stamp) = Stamp::of(path) else { continue };
                    self.polled.insert(path.clone());
                    self.followed.insert(path.clone());
                    stamp
                }
                _ => continue,
            };
            self.files.keep(path.clone(), Some(stamp), read(path, Some(stamp), true));
        }
    }

    /// Whether a file is tracked only since a source has its compiler read it.
    pub(crate) fn is_followed(&self, path: &Path) -> bool {
        self.followed.contains(path)
    }

    /// The paths that had an event, those at and below which anything may have changed, and what is
    /// there.
    fn scan(&mut self, extent: Extent<'_>) -> (BTreeSet<PathBuf>, BTreeSet<PathBuf>, Listing) {
        let mut listing = Listing::default();
        let Some(scanner) = &mut self.scanner else {
            return (BTreeSet::new(), BTreeSet::new(), listing);
        };
        let events = scanner.paths_with_events(extent);
        let mut tops = events.clone().unwrap_or_else(|| [self.root.clone()].into());
        // A commit or a checkout can make an ignored file one of the project's.
        if self.git.as_mut().is_some_and(Activity::take_may_track_more) {
            tops.extend(scanner.newly_tracked());
        }
        tops.retain(|top| {
            *top == self.root || top.parent().is_some_and(|parent| self.folders.contains(parent))
        });
        // A path below a changed folder is listed with it. On its own, it may lead through a new link.
        let all = tops.clone();
        tops.retain(|top| !top.ancestors().skip(1).any(|above| all.contains(above)));
        for top in &tops {
            scanner.list(top, &mut listing);
        }
        (events.unwrap_or_default(), tops, listing)
    }

    fn compare_folders(&mut self, tops: &BTreeSet<PathBuf>, listing: &Listing) -> Vec<DiskChange> {
        let known = tops.iter().flat_map(|top| self.folders.range(at_or_below(top)));
        let unlisted: BTreeSet<_> =
            known.filter(|folder| !listing.folders.contains(*folder)).cloned().collect();
        let mut changes = Vec::new();
        for path in unlisted {
            self.folders.remove(&path);
            self.scanner.iter_mut().for_each(|scanner| scanner.forget(&path));
            changes
                .extend((!path.exists()).then_some(DiskChange { path, kind: ChangeKind::Deleted }));
        }
        let created = listing.folders.iter().filter(|path| self.folders.insert((*path).clone()));
        changes.extend(
            created.map(|path| DiskChange { path: path.clone(), kind: ChangeKind::Created }),
        );
        changes
    }

    fn compare_ignored(
        &mut self,
        tops: &BTreeSet<PathBuf>,
        listing: &Listing,
        is_source: IsSource<'_>,
    ) -> Vec<DiskChange> {
        let known = tops.iter().flat_map(|top| self.ignored.range(at_or_below(top)));
        let known = known.map(|(path, _)| path);
        let paths: BTreeSet<_> = known
            .chain(listing.ignored_files.keys().filter(|path| is_source(path)))
            .cloned()
            .collect();
        let mut changes = Vec::new();
        for (path, before, now) in self.ignored.update(paths) {
            // One that has been named is tracked like any other.
            if !self.files.contains_key(&path) && !self.polled.contains(&path) {
                self.fingerprint = self.fingerprint.swapping(&path, &before, &now);
                changes.push(DiskChange { path, kind: kind(&before, &now) });
            }
        }
        changes
    }

    /// The files that may have changed. With `false`, one that is not yet tracked was only named, and
    /// may have been there all along.
    fn files_to_read(
        &mut self,
        events: &BTreeSet<PathBuf>,
        tops: &BTreeSet<PathBuf>,
        listing: Listing,
        named: &[PathBuf],
    ) -> BTreeMap<PathBuf, bool> {
        let unlisted = tops
            .iter()
            .flat_map(|top| self.files_under(top))
            .filter(|path| !listing.files.contains_key(*path));
        let mut to_read: BTreeMap<_, _> = unlisted.map(|path| (path.clone(), true)).collect();
        for (path, stamp) in listing.files {
            self.polled.remove(&path);
            self.followed.remove(&path);
            if events.contains(&path)
                || self.files.get(&path).is_none_or(|entry| entry.stamp != stamp || entry.is_racy)
            {
                to_read.insert(path, true);
            }
        }
        let is_stale = |path: &&PathBuf| {
            self.stamp(path) != Stamp::of(path)
                || self.files.get(*path).is_some_and(|entry| entry.is_racy)
        };
        to_read.extend(self.polled.iter().filter(is_stale).map(|path| (path.clone(), true)));
        for path in named {
            self.followed.remove(path);
            let is_known = self.files.contains_key(path) || self.polled.contains(path);
            if !is_known && !to_read.contains_key(path) {
                self.polled.insert(path.clone());
            }
            to_read.entry(path.clone()).or_insert(is_known);
        }
        to_read
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        self.files.get(path).map(|entry| entry.stamp)
    }

    pub(crate) fn revision(&self) -> Revision {
        self.log.revision
    }

    pub(crate) fn untracked_folder_changes(&self) -> u64 {
        self.untracked_folder_changes
    }

    /// Grows whenever files that are not tracked, such as installed packages, are likely to have changed.
    pub(crate) fn untracked_changes(&self) -> u64 {
        self.untracked_folder_changes + self.commands
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        Snapshot::of_disk(self.log.revision, self.fingerprint)
    }

    /// What changed after `revision`, each path once. `None` if that is too long ago to tell.
    pub(crate) fn changes_since(&self, revision: Revision) -> Option<Vec<DiskChange>> {
        self.log.since(revision)
    }

    /// The latest revision at which a path that `matters` has changed, or may have.
    pub(crate) fn last_change(&self, matters: impl Fn(&Path) -> bool) -> Revision {
        self.log.last_change(matters)
    }

    /// Whether a known file has changed on disk without an event. A write can be read before its
    /// event is queued, and one through a hard link has none.
    pub(crate) fn has_missed(&self, path: &Path) -> bool {
        self.stamp(path).is_some_and(|known| Some(known) != Stamp::of(path))
    }

    /// The files at or below `top`.
    pub(crate) fn files_under(&self, top: &Path) -> impl Iterator<Item = &PathBuf> {
        // Both are in order, which spares a search for each file.
        let mut followed = self.followed.range(at_or_below(top)).peekable();
        self.files.range(at_or_below(top)).map(|(path, _)| path).filter(move |path| {
            while followed.next_if(|it| it < path).is_some() {}
            followed.next_if_eq(path).is_none()
        })
    }

    /// The source files that git ignores, as far as they are tracked.
    pub(crate) fn ignored_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.ignored.keys()
    }

    /// The symbolic links that have been seen, some of which may be gone.
    pub(crate) fn links(&self) -> impl Iterator<Item = &PathBuf> {
        self.links.iter()
    }

    /// What a file that was named or has changed holds now.
    pub(crate) fn content(&self, path: &Path, is_source: IsSource<'_>) -> Content {
        match self.files.get(path) {
            None => Content::Absent,
            Some(Entry { stored: Stored::Here(content @ Content::Text(_)), .. }) => content.clone(),
            Some(entry) => read(path, Some(entry.stamp), is_source(path) || is_small(entry.stamp)),
        }
    }

    /// For a file that may have been edited before we could see it, git's version, or else an opaque one.
    pub(crate) fn unseen_earlier_content(&self, path: &Path) -> Option<Content> {
        let was_unseen = self.polled.contains(path) || self.stamp(path)?.touched <= self.began;
        let git = self.git.as_ref().map(|it| &it.repository);
        let from_git = || git.and_then(|git| git.texts(&[git.name("", path)]).pop()?);
        was_unseen.then(|| from_git().map_or(Content::Opaque(1), Content::Text))
    }
}

fn is_small(stamp: Stamp) -> bool {
    stamp.size <= SMALL_FILE_BYTES
}

fn kind(before: &Content, after: &Content) -> ChangeKind {
    match (before, after) {
        (Content::Absent, _) => ChangeKind::Created,
        (_, Content::Absent) => ChangeKind::Deleted,
        _ => ChangeKind::Modified,
    }
}

/// Paths sort by component, so all that lie below `top` follow it directly, before any longer name.
fn at_or_below(top: &Path) -> (Bound<PathBuf>, Bound<PathBuf>) {
    let next_name = top.file_name().map(|name| OsString::from_iter([name, "\0".as_ref()]));
    let end = next_name.map_or(Bound::Unbounded, |it| Bound::Excluded(top.with_file_name(it)));
    (Bound::Included(top.to_owned()), end)
}

#[cfg(test)]
mod tests;
