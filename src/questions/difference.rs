//! What one checker finds new and fixed between two states of the files, neither of which need be saved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::TryFutureExt;
use tokio::time::{Instant, timeout_at};

use super::check::{merge_from, unfinished};
use super::question::{Progress, Response};
use crate::blocking::{unblock, unblock_future};
use crate::checkers::configurations::BuildConfiguration;
use crate::checkers::discovery::likely::FEW;
use crate::checkers::discovery::roots::is_aside;
use crate::checkers::suppression::silences;
use crate::checkers::{Overlays, gap_notes};
use crate::delta::{
    Baselines, Batches, Comparison, FileDelta, Reach, Scope, Status, compare, limit_notes,
};
use crate::explain::found_by;
use crate::files::Snapshot;
use crate::files::snapshot::overlays_of;
use crate::model::change_set::ChangeSet;
use crate::model::diagnostic::{Diagnostic, SeverityFilter};
use crate::model::line_diff::LineDiff;
use crate::model::report::{Note, NoteKind};
use crate::pool::{Batch, Context, Copies, Slot};

/// Each batch switches the checker between the two snapshots, which costs it its analysis.
const BATCH: usize = 64;

pub(super) struct Difference {
    cx: Context,
    /// What each state has in place of the disk.
    before: Overlays,
    after: Overlays,
    pub(super) changes: ChangeSet,
    /// What both have in place of the disk. It bears on the scope, since it can add an import.
    shared: ChangeSet,
    /// These are in the scope, whatever their imports say.
    pub(super) further_files: Vec<PathBuf>,
    /// If the checker's project only uses the changed files: the checker of those.
    pub(super) owner: Option<Arc<Slot>>,
    origin: Origin,
}

/// Where the two states come from.
#[derive(Clone)]
pub(super) enum Origin {
    /// Somebody has proposed the changes, and wants to hear quickly what can be said of them.
    Proposal,
    /// The earlier is a commit, and the answer is exact whatever that costs. It covers only these
    /// files and folders.
    Commit(Vec<PathBuf>),
}

impl Difference {
    /// It reads the files that are replaced.
    pub(super) fn new(
        cx: &Context,
        disk: &Snapshot,
        (before, after): (Overlays, Overlays),
        origin: Origin,
    ) -> Self {
        let earlier = disk.with(&before);
        let (changes, mut shared) =
            (disk.with(&after).changes_since(&earlier), earlier.changes_since(disk));
        shared.retain(|path, _| !changes.contains_key(path));
        let (further_files, owner) = Default::default();
        Self { cx: cx.clone(), before, after, changes, shared, further_files, owner, origin }
    }

    /// `advance` is told how many more files are done, and how many more there are to do.
    pub(super) async fn ask(
        self: &Arc<Self>,
        slot: &Arc<Slot>,
        deadline: Instant,
        advance: Progress<'_>,
    ) -> Response {
        let mut builds = BTreeSet::new();
        let mut response = self.ask_one(slot, deadline, &mut builds, advance).await;
        response.finders = found_by(slot, &response.checked.diagnostics);
        for build in builds {
            let (cx, own) = (self.cx.clone(), Arc::clone(slot));
            let other = unblock(move || cx.slot(&own.spec.in_build(&build), &own.root)).await;
            let mut part = self.ask_one(&other, deadline, &mut BTreeSet::new(), advance).await;
            let found = std::mem::take(&mut part.checked.diagnostics);
            merge_from(&other.spec.build, &mut response.checked.diagnostics, found);
            response.add(part);
        }
        response
    }

    /// The changed files and their likely dependents come first, so that time runs out on the others. Adds to
    /// `builds` the other build configurations that the changes concern.
    async fn ask_one(
        self: &Arc<Self>,
        slot: &Arc<Slot>,
        deadline: Instant,
        builds: &mut BTreeSet<BuildConfiguration>,
        advance: Progress<'_>,
    ) -> Response {
        let (_demand, mut response) = (slot.demand(), Response::default());
        let (this, own) = (Arc::clone(self), Arc::clone(slot));
        let Ok(scope) = timeout_at(deadline, unblock(move || this.scope(&own))).await else {
            return Response::of_notes([unfinished(slot, self.changes.len())]);
        };
        let copies = matches!(self.origin, Origin::Commit(_))
            .then(|| Arc::new(Copies::for_scope(scope.clone().into_one_batch().files)));
        let cx = Context { copies, ..self.cx.clone() };
        let is_by_file = !scope.covers_root;
        let (mut size, mut batches) =
            ((scope.first.len() + scope.likely.len()).max(1), scope.into_batches());
        let mut may_narrow = cx.copies.is_some();
        // A project that only uses the changed one need not even be loaded, if it cannot notice the changes.
        if let Some(owner) = self.owner.as_ref().filter(|_| is_by_file && batches.files_left() > 0)
        {
            let _ = timeout_at(deadline, owner.until_answered()).await;
            batches = self.narrowed(slot, batches, deadline).await;
            may_narrow = false;
        }
        advance(0, batches.files_left());
        while let Some(batch) = batches.next(size) {
            let (asked, left) = (batch.files.len(), batches.files_left());
            let compared = self.compare_surely(&cx, slot, batch, deadline);
            let compared = compared.map_err(|note| self.failure(slot, note));
            let compared = timeout_at(deadline, compared).await;
            match compared.unwrap_or_else(|_| Err(unfinished(slot, asked + left))) {
                Ok((part, others)) => {
                    response.add(part);
                    builds.extend(others);
                }
                Err(note) => {
                    response.checked.note(note);
                    break;
                }
            }
            // A compiler is warm by now.
            if std::mem::take(&mut may_narrow) && left > FEW {
                batches = self.narrowed(slot, batches, deadline).await;
            }
            advance(asked + left - batches.files_left(), 0);
            // Time is unlikely to run out on a commit, so its batches grow.
            let grown = if matches!(self.origin, Origin::Commit(_)) { 2 * size } else { 0 };
            size = BATCH.max(self.changes.len()).max(grown);
        }
        response
    }

    fn failure(&self, slot: &Slot, note: Note) -> Note {
        if self.owner.is_some()
            && is_aside(&slot.root, self.cx.setup.root())
            && note.kind != NoteKind::Unavailable
        {
            return note.for_a_mere_user(&self.cx.setup.name(&slot.root));
        }
        note
    }

    /// Without the files that a compiler shows to be out of reach of the changes. It can only if they are saved.
    async fn narrowed(
        self: &Arc<Self>,
        slot: &Arc<Slot>,
        all: Batches,
        deadline: Instant,
    ) -> Batches {
        let (this, slot, mut batches) = (Arc::clone(self), Arc::clone(slot), all.clone());
        let narrow = async move {
            let is_read = |path: &PathBuf| this.cx.reads(&slot.spec, path);
            let mut changes = this.changes.clone();
            changes.retain(|path, _| is_read(path));
            if !this.after.keys().any(is_read)
                && let Some(reach) = Reach::of(&this.cx, &slot, &changes).await
            {
                batches.retain(|path| reach.has(path) || this.further_files.contains(path));
            }
            batches
        };
        timeout_at(deadline, unblock_future(narrow)).await.unwrap_or(all)
    }

    /// The next comparison will likely start where this one ends. It then need not ask about the earlier
    /// state of a file that these changes cannot affect.
    pub(super) fn keep_unaffected(&self, slot: &Slot, disk: &Snapshot) {
        let (before, after) = (disk.with(&self.before), disk.with(&self.after));
        let mut files = slot.with_cache(|it| it.without_errors(&before)).unwrap_or_default();
        if files.is_empty() {
            return;
        }
        let Scope { first, likely, rest, covers_root } = self.whole_scope(slot);
        for path in [first, likely, rest].iter().flatten().chain(self.changes.keys()) {
            files.remove(path);
        }
        if !covers_root {
            slot.with_cache(|it| it.keep_unaffected([&before, &after], files));
        }
    }

    /// Of the files that the answer covers.
    fn scope(&self, slot: &Slot) -> Scope {
        let mut scope = self.whole_scope(slot);
        for files in [&mut scope.first, &mut scope.likely, &mut scope.rest] {
            files.retain(|path| scope.covers_root || self.covers(path));
        }
        scope
    }

    fn whole_scope(&self, slot: &Slot) -> Scope {
        let mut changes = self.shared.clone();
        changes.extend(self.changes.clone());
        changes.retain(|path, _| self.cx.reads(&slot.spec, path));
        let mut scope = Scope::of_changes(&self.cx, slot, &changes);
        let known: BTreeSet<_> = scope.clone().into_one_batch().files.into_iter().collect();
        scope.likely.extend(self.further_files.iter().filter(|it| !known.contains(*it)).cloned());
        scope
    }

    fn covers(&self, path: &Path) -> bool {
        match &self.origin {
            Origin::Proposal => true,
            Origin::Commit(paths) => paths.iter().any(|it| path.starts_with(it)),
        }
    }

    /// A commit is not failed on an error that the checker may have made up.
    async fn compare_surely(
        self: &Arc<Self>,
        cx: &Context,
        slot: &Arc<Slot>,
        batch: Batch,
        deadline: Instant,
    ) -> Result<(Response, Vec<BuildConfiguration>), Note> {
        let first = self.compare(cx, slot, batch.clone()).await?;
        let mut errors = first.0.checked.diagnostics.clone();
        errors.retain(|it| it.is_error() && matches!(self.origin, Origin::Commit(_)));
        if slot.stop_if_in_doubt(&errors, deadline - Instant::now()).await {
            return self.compare(cx, slot, batch).await;
        }
        Ok(first)
    }

    async fn compare(
        self: &Arc<Self>,
        cx: &Context,
        slot: &Arc<Slot>,
        batch: Batch,
    ) -> Result<(Response, Vec<BuildConfiguration>), Note> {
        let this = Arc::clone(self);
        let snapshots = move |disk: Snapshot| (disk.with(&this.before), disk.with(&this.after));
        let baselines = match self.origin {
            Origin::Proposal => Baselines::All,
            Origin::Commit(_) => Baselines::OfACommit,
        };
        let comparison =
            compare(cx, slot, batch, baselines, SeverityFilter::All, snapshots).await?;
        let (this, slot) = (Arc::clone(self), Arc::clone(slot));
        Ok(unblock(move || {
            (this.response(&slot, &comparison), comparison.other_builds.configurations)
        })
        .await)
    }

    fn response(&self, slot: &Slot, comparison: &Comparison) -> Response {
        if slot.spec.build.is_another_build() && comparison.fails_either_way() {
            let why = slot.spec.build.never_compiled();
            return Response::of_notes([Note::incomplete(&slot.spec.name, why)]);
        }
        let mut response = Response::of_notes(self.notes(slot, comparison));
        response.checked.verdict.join(comparison.verdict);
        response.checked.diagnostics = comparison.introduced().cloned().collect();
        response.fixed = comparison.fixed().cloned().collect();
        if matches!(self.origin, Origin::Commit(_)) {
            response.checked.diagnostics.retain(|it| self.covers(&it.path));
            response.fixed.retain(|it| self.covers(&it.path) && it.is_known_to_count());
            response.fixed.retain(|it| !is_silenced(it, comparison));
        }
        response
    }

    fn notes(&self, slot: &Slot, comparison: &Comparison) -> Vec<Note> {
        let (setup, name) = (&self.cx.setup, &slot.spec.name);
        let place = |found: &Diagnostic| format!("{}:{}", setup.name(&found.path), found.line);
        let files = comparison.files.iter();
        let relevant =
            files.filter(|file| comparison.covers_root || self.changes.contains_key(&file.path));
        let mut old = relevant.flat_map(FileDelta::classified);
        let obstacle = old
            .find(|(found, status, _)| found.masks && matches!(status, Status::Unchanged(_)))
            .filter(|_| !comparison.introduced().any(Diagnostic::is_error))
            .map(|(old, ..)| format!("an old error at {} may hide others", place(old)));
        let unmasked = comparison.unmasking_fix().map(|old| {
            let why = "which this fixes, may have been hiding some of these";
            Note::new(NoteKind::Info, format!("the error at {}, {why}", place(old)))
        });
        let mut gaps = comparison.gaps();
        gaps.retain(|path, gap| !gap.is_lasting || self.changes.contains_key(path));
        let unchecked = comparison.other_builds.unchecked.iter().map(|(path, gap)| (path, gap));
        let gaps = gaps.iter().chain(unchecked).filter(|(path, _)| self.covers(path));
        let gaps = gap_notes(name, gaps, setup.root()).into_iter().map(|(_, note)| note);
        let limits = match self.origin {
            Origin::Proposal => limit_notes(&self.cx, slot, &overlays_of(&self.changes)),
            Origin::Commit(_) => Vec::new(),
        };
        let obstacle = obstacle.map(|why| Note::incomplete(name, why));
        obstacle.into_iter().chain(unmasked).chain(gaps).chain(limits).collect()
    }
}

/// Whether an error that is gone was only suppressed.
fn is_silenced(old: &Diagnostic, comparison: &Comparison) -> bool {
    let mut files = comparison.files.iter().filter(|it| !it.is_deleted);
    let file = files.find(|file| file.vanished().any(|it| it == old));
    file.and_then(|it| Some((&it.baseline.as_ref()?.file.text, &it.after.text))).is_some_and(
        |(before, after)| {
            silences(&LineDiff::new(before, after), &comparison.changed_settings, old)
        },
    )
}
