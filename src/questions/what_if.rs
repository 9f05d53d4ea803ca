//! What some changes would break and fix, with the disk untouched.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use tokio::time::error::Elapsed;
use tokio::time::{Instant, timeout_at};

use super::check::{merge_from, unfinished};
use super::question::Response;
use crate::blocking::unblock;
use crate::checkers::configurations::BuildConfiguration;
use crate::checkers::spec::Spec;
use crate::checkers::{Overlays, gap_notes, language};
use crate::delta::{Baselines, Comparison, FileDelta, Scope, Status, compare, limit_notes};
use crate::explain::found_by;
use crate::files::Snapshot;
use crate::model::change_set::ChangeSet;
use crate::model::diagnostic::{Diagnostic, SeverityFilter};
use crate::model::report::{Note, NoteKind};
use crate::pool::{Batch, Context, Slot, add_users, assign_with_readers, take_previews};

/// Each batch switches the checker between the two snapshots, which costs it its analysis.
const BATCH: usize = 64;

struct WhatIf {
    cx: Context,
    drafts: Arc<Overlays>,
    /// The proposed texts that differ from what the files hold under the drafts.
    texts: Overlays,
    /// The proposal's changes and the drafts' own, since a draft can add an import.
    changes: ChangeSet,
}

/// Also returns the changes that `texts` make.
pub(super) async fn what_if(
    cx: &Context,
    texts: Overlays,
    drafts: Arc<Overlays>,
    deadline: Instant,
) -> Result<(Response, ChangeSet), Elapsed> {
    let cx = cx.clone();
    let (what_if, slots, mut response) =
        timeout_at(deadline, unblock(move || plan(cx, texts, drafts))).await?;
    for part in join_all(slots.iter().map(|slot| what_if.ask(slot, deadline))).await {
        response.add(part);
    }
    let mut changes = what_if.changes.clone();
    changes.retain(|path, _| what_if.texts.contains_key(path));
    Ok((response, changes))
}

/// The checkers concerned, and notes on the files that have none.
fn plan(
    cx: Context,
    texts: Overlays,
    drafts: Arc<Overlays>,
) -> (Arc<WhatIf>, Vec<Arc<Slot>>, Response) {
    let mut texts: Overlays =
        texts.into_iter().map(|(it, text)| (cx.setup.resolve(&it), text)).collect();
    let paths: Vec<_> = texts.keys().cloned().collect();
    let mut tracker = cx.refresh(&paths);
    if !paths.iter().all(|it| language::is_code(it)) {
        cx.find_inputs(&mut tracker, &paths);
    }
    let (disk, before) = (tracker.snapshot(), tracker.snapshot().with(&drafts));
    let own = before.with(&texts).changes_since(&before);
    texts.retain(|path, _| own.contains_key(path));
    let changes = before.changes_since(&disk).into_iter().chain(own).collect();

    let mut assigned = assign_with_readers(&cx, texts.keys(), texts.keys(), Spec::reads);
    assigned.retain(|it| it.slot.is_expected());
    take_previews(&mut assigned);
    add_users(&cx, &tracker, &mut assigned);
    drop(tracker);
    let read: BTreeSet<_> = assigned.iter().flat_map(|it| &it.files).collect();
    let is_unread = |path: &&PathBuf| {
        !read.contains(path) && assigned.iter().all(|it| !cx.is_an_input(&it.slot.spec, path))
    };
    let response = Response::of_notes(texts.keys().filter(is_unread).map(|path| {
        let is_missed = assigned.is_empty() || cx.setup.is_essential(path);
        let kind = if is_missed { NoteKind::Unavailable } else { NoteKind::Info };
        Note::new(kind, format!("no server checks {}", cx.setup.name(path)))
    }));
    let slots = assigned.into_iter().map(|it| it.slot).collect();
    (Arc::new(WhatIf { cx, drafts, texts, changes }), slots, response)
}

impl WhatIf {
    /// The changed files and their likely dependents first, so that time runs out on the others.
    async fn ask(self: &Arc<Self>, slot: &Arc<Slot>, deadline: Instant) -> Response {
        let mut builds = BTreeSet::new();
        let mut response = self.ask_one(slot, deadline, &mut builds).await;
        response.finders = found_by(slot, &response.checked.diagnostics);
        for build in builds {
            let (cx, own) = (self.cx.clone(), Arc::clone(slot));
            let other = unblock(move || cx.slot(&own.spec.in_build(&build), &own.root)).await;
            let mut part = self.ask_one(&other, deadline, &mut BTreeSet::new()).await;
            let found = std::mem::take(&mut part.checked.diagnostics);
            merge_from(&other.spec.build, &mut response.checked.diagnostics, found);
            response.add(part);
        }
        response
    }

    /// Adds to `builds` the other build configurations that the changes concern.
    async fn ask_one(
        self: &Arc<Self>,
        slot: &Arc<Slot>,
        deadline: Instant,
        builds: &mut BTreeSet<BuildConfiguration>,
    ) -> Response {
        let (_demand, mut response) = (slot.demand(), Response::default());
        let (this, own) = (Arc::clone(self), Arc::clone(slot));
        let scope = unblock(move || {
            let mut changes = this.changes.clone();
            changes.retain(|path, _| this.cx.reads(&own.spec, path));
            Scope::of_changes(&this.cx, &own, &changes)
        });
        let Ok(scope) = timeout_at(deadline, scope).await else {
            return Response::of_notes([unfinished(slot, self.texts.len())]);
        };
        let (mut size, mut batches) =
            ((scope.first.len() + scope.likely.len()).max(1), scope.into_batches());
        while let Some(batch) = batches.next(size) {
            let left = batch.files.len() + batches.files_left();
            let compared = timeout_at(deadline, self.compare(slot, batch)).await;
            match compared.unwrap_or_else(|_| Err(unfinished(slot, left))) {
                Ok((part, others)) => {
                    response.add(part);
                    builds.extend(others);
                }
                Err(note) => {
                    response.checked.note(note);
                    break;
                }
            }
            size = BATCH.max(self.texts.len());
        }
        response
    }

    async fn compare(
        self: &Arc<Self>,
        slot: &Arc<Slot>,
        batch: Batch,
    ) -> Result<(Response, Vec<BuildConfiguration>), Note> {
        let this = Arc::clone(self);
        let snapshots = move |disk: Snapshot| {
            let before = disk.with(&this.drafts);
            (before.clone(), before.with(&this.texts))
        };
        let comparison =
            compare(&self.cx, slot, batch, Baselines::All, SeverityFilter::All, snapshots).await?;
        let (this, slot) = (Arc::clone(self), Arc::clone(slot));
        Ok(unblock(move || {
            (this.response(&slot, &comparison), comparison.other_builds.configurations)
        })
        .await)
    }

    fn response(&self, slot: &Slot, comparison: &Comparison) -> Response {
        let (setup, name) = (&self.cx.setup, &slot.spec.name);
        if slot.spec.build.is_another_build() && comparison.fails_either_way() {
            return Response::of_notes([Note::incomplete(name, slot.spec.build.never_compiled())]);
        }
        let place = |found: &Diagnostic| format!("{}:{}", setup.name(&found.path), found.line);
        let files = comparison.files.iter();
        let relevant =
            files.filter(|file| comparison.covers_root || self.texts.contains_key(&file.path));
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
        gaps.retain(|path, gap| !gap.is_lasting || self.texts.contains_key(path));
        let unchecked = comparison.other_builds.unchecked.iter().map(|(path, gap)| (path, gap));
        let gaps = gap_notes(name, gaps.iter().chain(unchecked), setup.root())
            .into_iter()
            .map(|(_, note)| note);
        let notes =
            obstacle.map(|why| Note::incomplete(name, why)).into_iter().chain(unmasked).chain(gaps);
        let mut response =
            Response::of_notes(notes.chain(limit_notes(&self.cx, slot, &self.texts)));
        response.checked.verdict.join(comparison.verdict);
        response.checked.diagnostics = comparison.introduced().cloned().collect();
        response.fixed = comparison.fixed().cloned().collect();
        response
    }
}
