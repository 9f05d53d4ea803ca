//! What one checker said of recent snapshots, so that baselines need not be asked for.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use super::results::{FileDiagnostics, Results};
use crate::checkers::Covered;
use crate::files::{Fingerprint, Revision, Snapshot};
use crate::model::diagnostic::Diagnostic;
use crate::model::text::Text;

const SNAPSHOTS_KEPT: usize = 8;
/// For how many runs over its root a snapshot remembers what they covered.
const RUNS_KEPT: usize = 4;

#[derive(Default)]
pub(crate) struct Cache {
    /// The most recently used first.
    snapshots: VecDeque<Cached>,
    /// The last result for each saved file, whatever has changed since.
    latest: HashMap<PathBuf, (Revision, FileDiagnostics)>,
    /// Earlier texts that were not asked about, each kept until its file is seen without errors.
    pub(crate) deferred: HashMap<PathBuf, Text>,
}

struct Cached {
    fingerprint: Fingerprint,
    files: HashMap<PathBuf, FileDiagnostics>,
    /// What each recent run covered. A covered file that is not in `files` is clean.
    covered: Vec<Covered>,
}

impl Cache {
    pub(crate) fn get(&self, snapshot: &Snapshot, path: &Path) -> Option<FileDiagnostics> {
        let cached = self.snapshots.iter().find(|it| it.fingerprint == snapshot.fingerprint)?;
        let is_clean = || cached.covered.iter().any(|it| it.has(path));
        cached.files.get(path).cloned().or_else(|| is_clean().then(Default::default))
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
        let cached = self.snapshots.iter().filter(|it| it.fingerprint == snapshot.fingerprint);
        let latest = self.latest.iter().map(|(path, (_, file))| (path, file));
        let files = cached.flat_map(|cached| &cached.files).chain(latest);
        files.filter(|(_, file)| !file.diagnostics.is_empty()).map(|(path, _)| path)
    }

    pub(super) fn insert(&mut self, snapshot: &Snapshot, results: &Results) {
        if results.is_blocked {
            return;
        }
        let files = results.files.iter().filter(|(path, _)| results.is_final(path));
        // A clean file's text is of no use.
        let files = files.map(|(path, file)| {
            let kept =
                if file.diagnostics.is_empty() { FileDiagnostics::default() } else { file.clone() };
            (path.clone(), kept)
        });
        let files: HashMap<_, _> = files.collect();
        if snapshot.is_disk() {
            self.deferred.retain(|path, _| {
                files.get(path).is_none_or(|file| file.diagnostics.iter().any(Diagnostic::is_error))
            });
            if results.covers_root {
                self.latest.retain(|path, _| !results.covered.has(path));
            }
            let dated = |(path, file): (&PathBuf, &FileDiagnostics)| {
                (path.clone(), (snapshot.revision, file.clone()))
            };
            self.latest.extend(files.iter().map(dated));
        }
        let fingerprint = snapshot.fingerprint;
        let index = self.snapshots.iter().position(|it| it.fingerprint == fingerprint);
        let known = index.and_then(|index| self.snapshots.remove(index));
        let mut cached =
            known.unwrap_or(Cached { fingerprint, files: HashMap::new(), covered: Vec::new() });
        if results.covers_root {
            cached.files.retain(|path, _| !results.covered.has(path));
            cached.covered.insert(0, results.covered.clone());
            cached.covered.truncate(RUNS_KEPT);
        }
        cached.files.extend(files);
        self.snapshots.push_front(cached);
        self.snapshots.truncate(SNAPSHOTS_KEPT);
    }

    /// Call this when something has changed that no fingerprint covers.
    pub(super) fn forget_snapshots(&mut self) {
        self.snapshots.clear();
    }
}
