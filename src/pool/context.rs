//! All that a question or a session works with.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::copies::Copies;
use super::slot::Slot;
use super::slots::Slots;
use crate::checkers::discovery::imports::Imports;
use crate::checkers::discovery::inputs::Inputs;
use crate::checkers::discovery::setup::Setup;
use crate::checkers::discovery::siblings::Siblings;
use crate::checkers::spec::Spec;
use crate::disk;
use crate::files::{Extent, Tracker};
use crate::store::{DiagnosticEvent, Store, Update};

/// One workspace, as one caller has set it up.
#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) setup: Arc<Setup>,
    pub(crate) shared: Arc<Shared>,
    /// With these, a checker sees each snapshot as if it were saved, at the price of a second process, and
    /// writes nothing in the project.
    pub(crate) copies: Option<Arc<Copies>>,
}

/// What all callers of a workspace have in common. Its locks are held during I/O, so they are never
/// taken on the runtime's thread.
#[derive(Default)]
pub(crate) struct Shared {
    /// `None` until the first refresh.
    tracker: Mutex<Option<Tracker>>,
    /// Whether the first refresh has ended. Unlike the tracker, it can be read while that is under way.
    has_listed_the_files: AtomicBool,
    pub(crate) slots: Slots,
    pub(crate) store: Store,
    pub(crate) siblings: Mutex<Siblings>,
    /// Locked after the tracker, if with it.
    pub(crate) inputs: Mutex<Inputs>,
    /// Each checker's import graph, by its name.
    imports: Mutex<HashMap<String, Imports>>,
}

impl Context {
    /// The tracker, caught up with the disk. `named` files are read again in any case.
    pub(crate) fn refresh(&self, named: &[PathBuf]) -> MappedMutexGuard<'_, Tracker> {
        self.refresh_in(Extent::All, named)
    }

    pub(crate) fn refresh_in(
        &self,
        extent: Extent<'_>,
        named: &[PathBuf],
    ) -> MappedMutexGuard<'_, Tracker> {
        let (mut tracker, store) = (self.tracker(), &self.shared.store);
        let named: Vec<_> =
            named.iter().filter(|path| path.starts_with(self.setup.root())).cloned().collect();
        for deleted in tracker.refresh(extent, &named, &|path| self.setup.is_source(path)) {
            for server in store.by_server(&deleted).into_keys() {
                self.forget(&server, &deleted);
            }
        }
        tracker
    }

    /// As [`Self::refresh`], for a later step of a call that began with one. Where there is no
    /// watcher, that call's sweep may be taken for current.
    pub(crate) fn refresh_again(&self) -> MappedMutexGuard<'_, Tracker> {
        Some(self.tracker())
            .filter(|it| it.has_a_fresh_sweep())
            .unwrap_or_else(|| self.refresh(&[]))
    }

    /// Brings what is known of [inputs](Inputs) up to date. `changed` files may be gone.
    pub(crate) fn find_inputs(&self, tracker: &mut Tracker, changed: &[PathBuf]) {
        self.shared.inputs.lock().update(tracker, self.setup.root(), changed);
    }

    /// Lends out a checker's import graph as of the last refresh. The caller must not hold the tracker.
    pub(crate) fn with_imports<T>(&self, spec: &Spec, ask: impl FnOnce(&mut Imports) -> T) -> T {
        let mut all = self.shared.imports.lock();
        let imports = all.entry(spec.name.clone()).or_default();
        imports.update(|| self.tracker(), spec, self.setup.root());
        ask(imports)
    }

    /// Whether `path` is an input of any of the checker's sources.
    pub(crate) fn is_an_input(&self, spec: &Spec, path: &Path) -> bool {
        self.is_read_by(path, |source| spec.claims(source) && !spec.per_file)
    }

    pub(crate) fn is_read_by(&self, path: &Path, is_wanted: impl Fn(&PathBuf) -> bool) -> bool {
        self.shared.inputs.lock().readers([path]).any(is_wanted)
    }

    /// The sources of which any of `paths` is an input.
    pub(crate) fn readers<'a>(
        &self,
        paths: impl Iterator<Item = &'a PathBuf>,
    ) -> BTreeSet<PathBuf> {
        self.shared.inputs.lock().readers(paths.map(PathBuf::as_path)).cloned().collect()
    }

    /// Whether a change to this file is one for the checker to look into.
    pub(crate) fn reads(&self, spec: &Spec, path: &Path) -> bool {
        spec.reads(path) || self.is_an_input(spec, path)
    }

    /// Takes what a checker found in a file out of the store.
    pub(crate) fn forget(&self, checker: &str, path: &Path) {
        self.shared.store.ingest(DiagnosticEvent::new(checker, path, Update::Full(Vec::new())));
    }

    /// The tracker as of its last refresh.
    pub(crate) fn tracker(&self) -> MappedMutexGuard<'_, Tracker> {
        let open = || {
            let Setup { config, site, .. } = &*self.setup;
            site.state.tidy_in_background(config.build_budget_mb);
            let state_dir = disk::real_path(site.state.path());
            let tracker =
                Tracker::open(self.setup.root(), &state_dir, &|path| self.setup.is_source(path));
            self.shared.has_listed_the_files.store(true, Ordering::Relaxed);
            tracker
        };
        MutexGuard::map(self.shared.tracker.lock(), |tracker| tracker.get_or_insert_with(open))
    }

    /// Whether the next refresh would have to wait for the files of a large project to be listed.
    #[cfg(feature = "cli")]
    pub(crate) fn has_a_long_listing_ahead(&self) -> bool {
        !self.shared.has_listed_the_files.load(Ordering::Relaxed)
            && crate::files::git::Repository::at(self.setup.root()).is_some_and(|it| it.is_large())
    }

    pub(crate) fn slot(&self, spec: &Arc<Spec>, root: &Path) -> Arc<Slot> {
        self.shared.slots.get(spec, root, &self.setup.site)
    }
}
