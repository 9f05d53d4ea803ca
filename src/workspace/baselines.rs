//! What one checker found in recent states of the files, so that it need not be asked again.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use crate::files::content::Fingerprint;
use crate::files::timeline::Revision;
use crate::model::diagnostic::Diagnostic;
use crate::model::text::Text;

const STATES_KEPT: usize = 8;

/// A file's problems, with the text that their positions refer to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sighting {
    pub(crate) text: Text,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

#[derive(Default)]
pub(super) struct Baselines {
    /// The most recently used first.
    states: VecDeque<State>,
    /// The last result for each saved file, whatever has changed since.
    latest: HashMap<PathBuf, (Revision, Sighting)>,
    /// Texts from before a misspelt name, kept until their file is seen without errors.
    pub(super) postponed: HashMap<PathBuf, Text>,
}

struct State {
    fingerprint: Fingerprint,
    files: HashMap<PathBuf, Sighting>,
    /// Whether the files not listed were clean, rather than not asked about.
    is_whole: bool,
}

impl Baselines {
    /// A file's result in exactly this state.
    pub(super) fn exact(&self, fingerprint: Fingerprint, path: &Path) -> Option<Sighting> {
        let state = self.states.iter().find(|state| state.fingerprint == fingerprint)?;
        state.files.get(path).cloned().or_else(|| state.is_whole.then(Sighting::default))
    }

    pub(super) fn latest(&self, path: &Path) -> Option<&Sighting> {
        self.latest.get(path).map(|(_, sighting)| sighting)
    }

    /// A result from after some changes would make their errors look old.
    pub(super) fn latest_before(&self, revision: Revision, path: &Path) -> Option<&Sighting> {
        self.latest.get(path).filter(|(at, _)| *at < revision).map(|(_, sighting)| sighting)
    }

    pub(super) fn had_problems(&self, path: &Path) -> bool {
        self.latest(path).is_some_and(|sighting| !sighting.diagnostics.is_empty())
    }

    /// The files that had problems when last seen, or in this state.
    pub(super) fn troubled_files(
        &self,
        fingerprint: Fingerprint,
    ) -> impl Iterator<Item = &PathBuf> {
        let state = self.states.iter().filter(move |state| state.fingerprint == fingerprint);
        let latest = self.latest.iter().map(|(path, (_, sighting))| (path, sighting));
        let sightings = state.flat_map(|state| &state.files).chain(latest);
        sightings.filter(|(_, sighting)| !sighting.diagnostics.is_empty()).map(|(path, _)| path)
    }

    /// Remembers results for the saved files.
    pub(super) fn record_current(
        &mut self,
        revision: Revision,
        fingerprint: Fingerprint,
        files: &HashMap<PathBuf, Sighting>,
        is_whole: bool,
    ) {
        self.postponed.retain(|path, _| {
            files.get(path).is_none_or(|now| now.diagnostics.iter().any(Diagnostic::is_error))
        });
        if is_whole {
            self.latest.clear();
        }
        self.latest
            .extend(files.iter().map(|(path, it)| (path.clone(), (revision, it.compacted()))));
        self.record(fingerprint, files, is_whole);
    }

    pub(super) fn record(
        &mut self,
        fingerprint: Fingerprint,
        files: &HashMap<PathBuf, Sighting>,
        is_whole: bool,
    ) {
        let known = self.states.iter().position(|state| state.fingerprint == fingerprint);
        let known = known.and_then(|index| self.states.remove(index)).filter(|_| !is_whole);
        let mut state =
            known.unwrap_or_else(|| State { fingerprint, files: HashMap::new(), is_whole });
        state
            .files
            .extend(files.iter().map(|(path, sighting)| (path.clone(), sighting.compacted())));
        self.states.push_front(state);
        self.states.truncate(STATES_KEPT);
    }

    /// For when something has changed that no fingerprint covers.
    pub(super) fn distrust(&mut self) {
        self.states.clear();
    }
}

impl Sighting {
    /// A clean file's text is of no use.
    fn compacted(&self) -> Self {
        if self.diagnostics.is_empty() { Self::default() } else { self.clone() }
    }
}
