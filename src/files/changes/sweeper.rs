//! Which paths may have changed, from comparing each folder's entries with what they were. That is a
//! *sweep*. A watcher narrows it to the folders that have had an event.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsStr;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::Mutex;

use crate::disk::Stamp;
use crate::model::digest;

/// With fewer folders than this for each, a thread costs more than it saves.
const FOLDERS_PER_THREAD: usize = 32;
const MAX_THREADS: usize = 8;

/// What tells a [`Sweeper`] where to look.
pub(super) trait Watcher: Send {
    /// Begins to watch the first entries of a folder, or renews that. Returns false if it can watch no more.
    fn watch(&mut self, _folder: &Path, _max_entries: usize) -> bool {
        true
    }

    fn forget(&mut self, _folder: &Path) {}

    /// All that has happened since the last call, or `None` if some of it may be missing.
    fn drain(&mut self) -> Option<Vec<Event>>;
}

pub(super) enum Event {
    /// An entry of this folder has come, gone or changed.
    In(PathBuf),
    /// This file has changed, or this file or folder has come or gone.
    At(PathBuf),
}

/// Which changes must be found now. The others may be left for the next time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent<'a> {
    All,
    /// Those in the folders that lead to these files.
    Around(&'a [PathBuf]),
}

pub(super) struct Sweeper {
    folders: BTreeMap<PathBuf, Folder>,
    /// The first is in use, and the others take over in turn. Their first answer is `None`.
    watchers: VecDeque<Box<dyn Watcher>>,
    /// Whether a sweep has left out folders that no watcher spoke for.
    is_behind: bool,
}

pub(super) struct Sweep {
    /// A folder among them is no longer watched, nor is any below it.
    pub(super) changed: BTreeSet<PathBuf>,
    /// Whether every folder was read.
    pub(super) is_of_all: bool,
}

struct Folder {
    entries: Vec<Entry>,
    max_entries: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    name: Box<OsStr>,
    stamp: u64,
    /// Whether a write could follow without changing the stamp.
    is_racy: bool,
}

impl Sweeper {
    pub(super) fn new(watchers: VecDeque<Box<dyn Watcher>>) -> Self {
        Self { folders: BTreeMap::new(), watchers, is_behind: false }
    }

    /// Watches the first entries of one folder, and none below it.
    pub(super) fn watch(&mut self, folder: &Path, max_entries: usize) {
        self.renew_watch(folder, max_entries);
        let entries = entries(folder, max_entries);
        self.folders.insert(folder.to_owned(), Folder { entries, max_entries });
    }

    /// Comes before the folder is read, so that no change slips between the two.
    fn renew_watch(&mut self, folder: &Path, max_entries: usize) {
        if self.watchers.front_mut().is_some_and(|it| !it.watch(folder, max_entries)) {
            tracing::info!("the project has too many files to be watched");
            self.watchers.pop_front();
        }
    }

    /// `None` if no folder is watched.
    pub(super) fn sweep(&mut self, extent: Extent<'_>) -> Option<Sweep> {
        if self.folders.is_empty() {
            return None;
        }
        let events = self.watchers.front_mut().and_then(|it| it.drain());
        let events = events.filter(|_| !self.is_behind);
        self.is_behind = events.is_none() && extent != Extent::All;
        let is_of_all = events.is_none() && extent == Extent::All;
        let changed = match (events, extent) {
            (Some(events), _) => self.sweep_after(events),
            (None, Extent::All) => self.sweep_all(),
            (None, Extent::Around(files)) => {
                let folders = files.iter().flat_map(|file| file.ancestors().skip(1));
                self.sweep_after(folders.map(|it| Event::In(it.to_owned())).collect())
            }
        };
        for top in &changed {
            for folder in self.folders_below(top) {
                self.watchers.iter_mut().for_each(|it| it.forget(&folder));
                self.folders.remove(&folder);
            }
        }
        Some(Sweep { changed, is_of_all })
    }

    fn sweep_after(&mut self, events: Vec<Event>) -> BTreeSet<PathBuf> {
        let (mut concerned, mut changed) = (BTreeSet::new(), BTreeSet::new());
        for event in events {
            match event {
                Event::In(folder) => concerned.extend([folder]),
                Event::At(path) => {
                    let parent = path.parent().filter(|it| self.folders.contains_key(*it));
                    concerned.extend(
                        self.folders_below(&path).into_iter().chain(parent.map(Path::to_owned)),
                    );
                    // On Windows a file's stamp can stay the same when it is replaced.
                    changed.extend((parent.is_some() && path.is_file()).then_some(path));
                }
            }
        }
        for path in concerned {
            if let Some(mut folder) = self.folders.remove(&path) {
                self.renew_watch(&path, folder.max_entries);
                changed.extend(folder.compare(&path));
                self.folders.insert(path, folder);
            }
        }
        changed
    }

    fn sweep_all(&mut self) -> BTreeSet<PathBuf> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads = (self.folders.len() / FOLDERS_PER_THREAD).min(cores).min(MAX_THREADS);
        let (pending, changed) = (Mutex::new(self.folders.iter_mut()), Mutex::new(BTreeSet::new()));
        let next = || pending.lock().next();
        let work = || {
            while let Some((path, folder)) = next() {
                let paths = folder.compare(path);
                changed.lock().extend(paths);
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // If no thread can be had, this one does all the work.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        changed.into_inner()
    }

    /// With `top` itself, if that is one.
    fn folders_below(&self, top: &Path) -> Vec<PathBuf> {
        let from_there = self.folders.range(top.to_owned()..).map(|(folder, _)| folder);
        from_there.take_while(|it| it.starts_with(top)).cloned().collect()
    }
}

impl Folder {
    /// Reads the entries again, and returns those that may have changed.
    fn compare(&mut self, path: &Path) -> Vec<PathBuf> {
        let before = std::mem::replace(&mut self.entries, entries(path, self.max_entries));
        differences(&before, &self.entries).into_iter().map(|name| path.join(name)).collect()
    }
}

/// The names that may not stand for the same content in the two lists.
fn differences<'a>(before: &'a [Entry], now: &'a [Entry]) -> Vec<&'a OsStr> {
    let mut different: Vec<_> = before.iter().filter(|it| it.is_racy).collect();
    if before != now {
        let [before, now] = [before, now].map(BTreeSet::from_iter);
        different.extend(before.symmetric_difference(&now));
    }
    different.into_iter().map(|entry| &*entry.name).collect()
}

fn entries(folder: &Path, max: usize) -> Vec<Entry> {
    let began = SystemTime::now();
    let entry = |found: fs::DirEntry| {
        // On Windows, what a folder says of a file lags behind while that file is open.
        let metadata =
            if cfg!(windows) { fs::symlink_metadata(found.path()) } else { found.metadata() }
                .ok()?;
        let name = found.file_name().into_boxed_os_str();
        let stamp = Stamp::from(&metadata);
        // A folder's entries are compared on their own, so only a new folder of that name counts.
        if let (true, Ok(created)) = (metadata.is_dir(), metadata.created()) {
            return Some(Entry { name, stamp: digest(&(stamp.inode, created)), is_racy: false });
        }
        Some(Entry {
            name,
            stamp: digest(&stamp),
            is_racy: !metadata.is_dir() && stamp.was_recent_at(began),
        })
    };
    fs::read_dir(folder).into_iter().flatten().flatten().take(max).filter_map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Watcher for Vec<Option<Vec<Event>>> {
        fn drain(&mut self) -> Option<Vec<Event>> {
            self.remove(0)
        }
    }

    #[test]
    fn lost_events_are_made_up_for_after_a_sweep_around_other_files() {
        let scratch = tempfile::tempdir().unwrap();
        let [near, far] = ["near", "far"].map(|name| scratch.path().join(name));
        let watcher: Box<dyn Watcher> = Box::new(vec![None, Some(Vec::new())]);
        let mut sweeper = Sweeper::new([watcher].into());
        for folder in [&near, &far] {
            fs::create_dir(folder).unwrap();
            sweeper.watch(folder, usize::MAX);
            fs::write(folder.join("new"), "").unwrap();
        }
        let named = [near.join("new")];
        assert_eq!(sweeper.sweep(Extent::Around(&named)).unwrap().changed, named.into());
        assert!(sweeper.sweep(Extent::All).unwrap().changed.contains(&far.join("new")));
    }

    #[test]
    fn an_entry_differs_if_it_came_went_changed_or_was_racy() {
        let list = |entries: [(&str, u64, bool); 4]| {
            entries.map(|(name, stamp, is_racy)| Entry {
                name: OsStr::new(name).into(),
                stamp,
                is_racy,
            })
        };
        let before = list([
            ("same", 1, false),
            ("racy", 1, true),
            ("went", 1, false),
            ("changed", 1, false),
        ]);
        let now = list([
            ("changed", 2, false),
            ("came", 1, false),
            ("racy", 1, true),
            ("same", 1, false),
        ]);
        let names = BTreeSet::from_iter(differences(&before, &now));
        assert_eq!(names, ["came", "changed", "racy", "went"].map(OsStr::new).into());
    }
}
