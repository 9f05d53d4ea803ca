//! Which files a change can affect, and in what order they are checked.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use crate::checkers::discovery::likely::{self, FEW, is_noticeable};
use crate::checkers::discovery::linkage::is_contained;
use crate::checkers::discovery::package_settings::are_package_settings;
use crate::checkers::discovery::roots::is_aside;
use crate::checkers::discovery::standing::{Standing, standing};
use crate::checkers::language::{self, is_imported_by_name};
use crate::checkers::spec::Spec;
use crate::disk;
use crate::files::Tracker;
use crate::model::change_set::{Change, ChangeSet, Content};
use crate::pool::{Batch, Context, Slot};

/// The files to check for a change. One that is not in it is never checked for that change.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    /// The edited files, or those that the caller named.
    pub(crate) first: Vec<PathBuf>,
    /// The dependents that mention a name whose declaration changed.
    pub(crate) likely: Vec<PathBuf>,
    /// All other files that can depend on the change.
    pub(crate) rest: Vec<PathBuf>,
    /// Whether one run covers the checker's root, so that no dependents need be listed.
    pub(crate) covers_root: bool,
}

impl Scope {
    /// Just these files. This is the only reader of `whole_project`.
    pub(crate) fn of_files(spec: &Spec, files: Vec<PathBuf>) -> Self {
        Self { first: files, covers_root: spec.whole_project, ..Self::default() }
    }

    /// The changed files that are this checker's, deleted ones included.
    pub(crate) fn of_edited(
        cx: &Context,
        tracker: &Tracker,
        slot: &Slot,
        changes: &ChangeSet,
    ) -> Self {
        let readable = changes.iter().filter(|(path, it)| {
            !matches!(it.after, Content::Opaque(_)) && !tracker.is_followed(path)
        });
        let edited = cx.setup.files_of(&slot.spec, &slot.root, readable.map(|(path, _)| path));
        Self::of_files(&slot.spec, edited)
    }

    /// The changed files and their dependents. It reads the project.
    pub(crate) fn of_changes(cx: &Context, slot: &Slot, changes: &ChangeSet) -> Self {
        let mut scope = Self::of_edited(cx, &cx.tracker(), slot, changes);
        if scope.covers_root {
            return scope;
        }
        (scope.likely, scope.rest) = sorted_dependents(cx, slot, slot, changes);
        if slot.checker().is_some_and(|it| it.sees_only_names()) {
            likely::keep_those_that_name(&mut scope.rest, changes);
        }
        scope
    }

    /// The likeliest files come first.
    pub(crate) fn into_batches(self) -> Batches {
        let files = [self.first, self.likely, self.rest].into_iter().flatten().collect();
        Batches { files, root_is_pending: self.covers_root }
    }

    pub(crate) fn into_one_batch(self) -> Batch {
        self.into_batches().next(usize::MAX).unwrap_or_default()
    }
}

/// `None`, and the project is not read, if the changes touch nothing that another file could name. The
/// files are those of `owner`, which is another slot if this one only previews it.
pub(crate) fn likely_dependents(
    cx: &Context,
    slot: &Slot,
    owner: &Slot,
    all: &ChangeSet,
) -> Option<Vec<PathBuf>> {
    let matters = |(path, it): (&PathBuf, _)| {
        slot.spec.affects_all(path) || is_noticeable(path, it) || cx.is_an_input(&slot.spec, path)
    };
    (all.len() > FEW || all.iter().any(matters)).then(|| sorted_dependents(cx, slot, owner, all).0)
}

/// The likely dependents, those nearest to the change first, and the rest.
fn sorted_dependents(
    cx: &Context,
    slot: &Slot,
    owner: &Slot,
    changes: &ChangeSet,
) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (in_sources, readers) = with_readers_for_inputs(cx, slot, changes);
    let reached: BTreeSet<_> =
        dependents(cx, slot, &in_sources).into_iter().chain(readers.clone()).collect();
    let mut all = cx.setup.files_of(&owner.spec, &owner.root, &reached);
    all.retain(|path| !changes.contains_key(path));
    let edited = changes.keys().next().cloned().unwrap_or_default();
    all.sort_by_cached_key(|path| {
        let shared = path.iter().zip(&edited).take_while(|(one, other)| one == other).count();
        (is_aside(path, cx.setup.root()), Reverse(shared))
    });
    if in_sources.keys().any(|path| slot.spec.affects_all(path)) {
        return (all, Vec::new());
    }
    let (mut first, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| readers.contains(it));
    let (likely, rest) = likely::partition(&others, changes, &slot.root);
    first.extend(likely);
    (first, rest)
}

/// The changes with each input replaced by the sources that read it, as if those were new. Also returns those.
fn with_readers_for_inputs(
    cx: &Context,
    slot: &Slot,
    changes: &ChangeSet,
) -> (ChangeSet, BTreeSet<PathBuf>) {
    let spec = &slot.spec;
    let (mut in_sources, mut readers) = (changes.clone(), cx.readers(changes.keys()));
    readers.retain(|it| spec.claims(it) && !spec.per_file);
    in_sources.retain(|path, change| {
        if spec.affects_all(path) {
            !leaves_the_settings(slot, path, change)
        } else {
            !cx.is_an_input(spec, path)
        }
    });
    for path in &readers {
        let after = disk::read_text(path).ok().into();
        in_sources.insert(path.clone(), Change { before: Content::Absent, after });
    }
    (in_sources, readers)
}

/// Whether a change to a project file can matter only to the sources that read it as data, as many do
/// `package.json` for its version.
fn leaves_the_settings(slot: &Slot, path: &Path, change: &Change) -> bool {
    change.texts().is_some_and(|(before, after)| {
        slot.spec.is_indifferent(path, before, after)
            || (slot.equivalent_texts.lock().include(path, change)
                && slot.spec.has_same_settings(path, before, after))
    })
}

/// An error that follows from an inferred type does not count in a file for which the checker stands in.
fn dependents(cx: &Context, slot: &Slot, changes: &ChangeSet) -> Vec<PathBuf> {
    let (spec, mut router) = (&*slot.spec, cx.setup.router());
    if !spec.stands_in || !cx.setup.config.rules.is_empty() {
        return reached(cx, slot, changes, true);
    }
    if !router.adopts(spec, &slot.root) {
        return reached(cx, slot, changes, false);
    }
    let without_inference =
        LazyCell::new(|| HashSet::<_>::from_iter(reached(cx, slot, changes, false)));
    let mut files = reached(cx, slot, changes, true);
    files.retain(|path| {
        matches!(standing(&mut router, spec, path, ""), Standing::Adopted)
            || without_inference.contains(path)
    });
    files
}

/// Whether no other file can notice the changes, as none can an edit inside a function with a declared type.
pub(super) fn are_contained(cx: &Context, spec: &Spec, changes: &ChangeSet) -> bool {
    changes
        .iter()
        .all(|(path, it)| !cx.is_an_input(spec, path) && !can_be_used(spec, path, it, true))
}

fn can_be_used(spec: &Spec, path: &Path, change: &Change, infers: bool) -> bool {
    spec.affects_all(path)
        || (!spec.per_file
            && language::linking(path).is_some()
            && !is_contained(path, change, infers))
}

/// The files that can notice the changes, through inferred types too if the checker `infers`.
fn reached(
    cx: &Context,
    Slot { spec, root, .. }: &Slot,
    changes: &ChangeSet,
    infers: bool,
) -> Vec<PathBuf> {
    let used: Vec<_> =
        changes.iter().filter(|(path, it)| can_be_used(spec, path, it, infers)).collect();
    if used.is_empty() {
        return Vec::new();
    }
    let can_narrow = used.iter().all(|(path, _)| {
        if spec.affects_all(path) { are_package_settings(path) } else { is_imported_by_name(path) }
    });
    let by_imports = || cx.with_imports(spec, |imports| imports.dependents(root, &used, infers));
    let reached = can_narrow.then(by_imports).flatten();
    let mut files: Vec<_> =
        cx.tracker().files_under(root).filter(|it| spec.claims(it)).cloned().collect();
    if let Some(reached) = reached {
        // A member that is gone is certain to fail, even on a value whose type is only inferred.
        let members = if infers { BTreeSet::new() } else { likely::changed_members(changes) };
        files.retain(|path| reached.contains(path) || likely::uses_any(path, &members));
    }
    files
}

/// Files that have yet to be asked about.
#[derive(Clone, Default)]
pub(crate) struct Batches {
    files: VecDeque<PathBuf>,
    /// A checker that covers its root runs once, even if no file is listed.
    root_is_pending: bool,
}

impl Batches {
    pub(crate) fn next(&mut self, size: usize) -> Option<Batch> {
        let covers_root = std::mem::take(&mut self.root_is_pending);
        let size = if covers_root { self.files.len() } else { size.min(self.files.len()) };
        (covers_root || size > 0).then(|| Batch {
            files: self.files.drain(..size).collect(),
            covers_root,
            ..Batch::default()
        })
    }

    pub(crate) fn extend(&mut self, files: Vec<PathBuf>) {
        self.files.extend(files);
    }

    pub(crate) fn retain(&mut self, is_wanted: impl Fn(&PathBuf) -> bool) {
        self.files.retain(is_wanted);
    }

    pub(crate) fn files_left(&self) -> usize {
        self.files.len()
    }
}
