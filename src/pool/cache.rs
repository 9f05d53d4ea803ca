//! What one checker said of recent snapshots, so that baselines need not be asked for.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use super::results::{FileDiagnostics, Results};
use crate::checkers::Covered;
use crate::files::{Fingerprint, Revision, Snapshot};
use crate::model::diagnostic::Diagnostic;
use crate::model::text::Text;

const SNAPSHOTS_KEPT: usize = 8;

#[derive(Default)]
pub(crate) struct Cache {
    /// The most recently used first.
    snapshots: VecDeque<Cached>,
    /// These stay, however many others come.
    pinned: Vec<Fingerprint>,
    /// The last result for each saved file, whatever has changed since.
    latest: HashMap<PathBuf, (Revision, FileDiagnostics)>,
    /// Earlier texts that were not asked about, each kept until its file is seen without errors.
    pub(crate) deferred: HashMap<PathBuf, Text>,
    /// The latest first.
    declarations: VecDeque<(Fingerprint, Declarations)>,
    /// Results that were not asked for, and hold because no change since has reached their files.
    unaffected: HashMap<Fingerprint, HashMap<PathBuf, FileDiagnostics>>,
}

/// What a compiler has emitted for each of some files. `None` where it could not.
pub(crate) type Declarations = HashMap<PathBuf, Option<Text>>;

#[derive(Clone, Default)]
struct Cached {
    fingerprint: Fingerprint,
    files: HashMap<PathBuf, FileDiagnostics>,
    /// What the runs over the root covered. A covered file that is not in `files` is clean.
    covered: Option<Covered>,
    /// The files that those runs were for and could not reach, with what little they found in them.
    unreached: HashMap<PathBuf, FileDiagnostics>,
}

impl Cache {
    pub(crate) fn get(&self, snapshot: &Snapshot, path: &Path) -> Option<FileDiagnostics> {
        let cached = self.find(snapshot)?;
        let is_clean = || cached.covered.as_ref().is_some_and(|it| it.has(path));
        cached.files.get(path).cloned().or_else(|| is_clean().then(Default::default))
    }

    /// Like [`get`](Self::get), but it may rest on a scope, which leaves out what does not count. So no
    /// error is to be called new on its word.
    pub(crate) fn get_or_unaffected(
        &self,
        snapshot: &Snapshot,
        path: &Path,
    ) -> Option<FileDiagnostics> {
        self.get(snapshot, path)
            .or_else(|| self.unaffected.get(&snapshot.fingerprint)?.get(path).cloned())
    }

    /// What was found in a file, if a run over the root is known to stop short of it.
    pub(crate) fn unreached(&self, snapshot: &Snapshot, path: &Path) -> Option<FileDiagnostics> {
        self.find(snapshot)?.unreached.get(path).cloned()
    }

    fn find(&self, snapshot: &Snapshot) -> Option<&Cached> {
        self.snapshots.iter().find(|it| it.fingerprint == snapshot.fingerprint)
    }

    /// The files that have no errors in a snapshot, as far as that is known.
    pub(crate) fn without_errors(&self, snapshot: &Snapshot) -> HashMap<PathBuf, FileDiagnostics> {
        let cached = self.find(snapshot);
        let mut files = self.unaffected.get(&snapshot.fingerprint).cloned().unwrap_or_default();
        files.extend(cached.into_iter().flat_map(|it| it.files.clone()));
        files.retain(|_, file| !file.diagnostics.iter().any(Diagnostic::is_error));
        files
    }

    /// Records that the changes between two snapshots leave the results of `files` as they were.
    pub(crate) fn keep_unaffected(
        &mut self,
        [before, after]: [&Snapshot; 2],
        files: HashMap<PathBuf, FileDiagnostics>,
    ) {
        self.unaffected.retain(|it, _| *it == before.fingerprint);
        self.unaffected.insert(after.fingerprint, files);
    }

    pub(crate) fn has(&self, snapshot: &Snapshot) -> bool {
        self.find(snapshot).is_some()
    }

    /// The files that it has a result for.
    pub(crate) fn files(&self, snapshot: &Snapshot) -> impl Iterator<Item = &PathBuf> {
        self.find(snapshot).into_iter().flat_map(|it| it.files.keys())
    }

    /// A file's latest result, with the revision at which it was found.
    pub(crate) fn latest(&self, path: &Path) -> Option<&(Revision, FileDiagnostics)> {
        self.latest.get(path)
    }

    /// The files that had diagnostics in this snapshot, or when last seen.
    pub(crate) fn files_with_diagnostics(
        &self,
        snapshot: &Snapshot,
    ) -> impl Iterator<Item = &PathBuf> {
        let cached = self.find(snapshot).into_iter();
        let latest = self.latest.iter().map(|(path, (_, file))| (path, file));
        let files = cached.flat_map(|cached| &cached.files).chain(latest);
        files.filter(|(_, file)| !file.diagnostics.is_empty()).map(|(path, _)| path)
    }

    /// Starts the results of `after` as a copy of those of `before`. A run over the root replaces those of
    /// the changed files, and otherwise they are left out.
    pub(crate) fn carry_over(&mut self, before: &Snapshot, after: &Snapshot) {
        if let (Some(cached), None) = (self.find(before), self.find(after)) {
            let mut copy = Cached { fingerprint: after.fingerprint, ..cached.clone() };
            copy.unreached.clear();
            if copy.covered.is_none() {
                after.changes_since(before).keys().for_each(|it| _ = copy.files.remove(it));
            }
            self.keep(copy);
        }
    }

    pub(super) fn insert(&mut self, snapshot: &Snapshot, results: &Results) {
        if results.is_blocked {
            return;
        }
        let fingerprint = snapshot.fingerprint;
        let index = self.snapshots.iter().position(|it| it.fingerprint == fingerprint);
        let known = index.and_then(|index| self.snapshots.remove(index));
        let mut cached = known.unwrap_or(Cached { fingerprint, ..Cached::default() });
        if results.covers_root {
            cached.files.retain(|path, _| !results.covered.has(path));
            let known = cached.covered.as_ref().unwrap_or(&results.covered);
            let covered = cached.covered.insert(known.union(&results.covered));
            // What awaits an installation may be reached with no change to any file.
            let gaps = results.gaps.iter().filter(|(_, gap)| !gap.awaits_an_installation);
            let found =
                |it: &PathBuf| (it.clone(), results.files.get(it).cloned().unwrap_or_default());
            cached.unreached.extend(gaps.map(|(path, _)| found(path)));
            cached.unreached.retain(|path, _| !covered.has(path));
        }
        cached.files.extend(final_files(results));
        self.keep(cached);
    }

    fn keep(&mut self, cached: Cached) {
        self.snapshots.push_front(cached);
        let mut places = 0..SNAPSHOTS_KEPT;
        self.snapshots
            .retain(|it| places.next().is_some() || self.pinned.contains(&it.fingerprint));
    }

    /// The next comparison with a commit will likely start from either side of this one, many edits later.
    pub(crate) fn pin(&mut self, sides: [&Snapshot; 2]) {
        self.pinned = sides.map(|it| it.fingerprint).into();
    }

    pub(super) fn set_latest(&mut self, disk: &Snapshot, results: &Results) {
        if results.is_blocked {
            return;
        }
        let files: HashMap<_, _> = final_files(results).collect();
        self.deferred.retain(|path, _| {
            files.get(path).is_none_or(|file| file.diagnostics.iter().any(Diagnostic::is_error))
        });
        if results.covers_root {
            self.latest.retain(|path, _| !results.covered.has(path));
        }
        self.latest.extend(files.into_iter().map(|(path, file)| (path, (disk.revision, file))));
    }

    pub(crate) fn declarations(&self, snapshot: &Snapshot, path: &Path) -> Option<&Option<Text>> {
        let mut own = self.declarations.iter().filter(|it| it.0 == snapshot.fingerprint);
        own.find_map(|(_, files)| files.get(path))
    }

    pub(crate) fn keep_declarations(&mut self, snapshot: &Snapshot, files: Declarations) {
        self.declarations.push_front((snapshot.fingerprint, files));
        self.declarations.truncate(SNAPSHOTS_KEPT);
    }

    /// Call this when something has changed that no fingerprint covers.
    pub(super) fn forget_snapshots(&mut self) {
        self.snapshots.clear();
        self.declarations.clear();
        self.unaffected.clear();
    }
}

fn final_files(results: &Results) -> impl Iterator<Item = (PathBuf, FileDiagnostics)> {
    let files = results.files.iter().filter(|(path, _)| results.is_final(path));
    // A clean file's text is of no use.
    let kept = |file: &FileDiagnostics| {
        if file.diagnostics.is_empty() { FileDiagnostics::default() } else { file.clone() }
    };
    files.map(move |(path, file)| (path.clone(), kept(file)))
}
