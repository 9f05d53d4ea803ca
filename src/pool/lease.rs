//! The exclusive use of a checker: take a snapshot, ask about it, and confirm that the disk has not
//! changed meanwhile. If it has, or if the checker had to be restarted, the caller starts over.
//!
//! Nothing is restored when a lease ends, since every request states its overlays in full. So a
//! lease may be dropped at any point. Its methods block between their awaits.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::MutexGuard;

use super::cache::Cache;
use super::context::Context;
use super::hang;
use super::life_cycle::{never_ready, restart_idle_timer, start};
use super::results::{Batch, FileDiagnostics, Priority, Results};
use super::slot::{Running, Slot, SlotState};
use super::slots::StartPermit;
use crate::checkers::grade::Grader;
use crate::checkers::{Answer, Checker, Overlays};
use crate::disk::{self, ChangeKind};
use crate::files::{Revision, Snapshot};
use crate::lsp::ServerError;
use crate::model::report::Note;
use crate::store::{DiagnosticEvent, Update};

/// A build script may rewrite a source file on every run.
const MAX_SNAPSHOTS: u32 = 10;

pub(crate) struct Lease<'a> {
    pub(crate) cx: &'a Context,
    pub(crate) slot: &'a Slot,
    state: MutexGuard<'a, SlotState>,
    start_permit: Option<StartPermit>,
    /// A checker that had been working gets one new process if it dies.
    may_restart: bool,
    snapshots_taken: u32,
    /// What was said since the last snapshot was taken.
    unconfirmed: Vec<(Snapshot, Results)>,
    /// Whether the checker has since changed its mind about some of that.
    is_outdated: bool,
    /// A snapshot whose results hold for all that the first of those does not cover.
    carried_over: Option<Snapshot>,
}

impl<'a> Lease<'a> {
    pub(crate) async fn take(cx: &'a Context, slot: &'a Arc<Slot>) -> Self {
        let mut state = slot.state.lock().await;
        if state.rules != cx.setup.config.rules {
            (state.rules, state.cache) = (cx.setup.config.rules.clone(), Cache::default());
        }
        restart_idle_timer(cx, slot);
        let may_restart = slot.is_warm();
        let start_permit =
            if may_restart { None } else { Some(cx.shared.slots.start_permit(slot).await) };
        let (snapshots_taken, unconfirmed, is_outdated, carried_over) = Default::default();
        Self {
            cx,
            slot,
            state,
            start_permit,
            may_restart,
            snapshots_taken,
            unconfirmed,
            is_outdated,
            carried_over,
        }
    }

    pub(crate) fn cache(&mut self) -> &mut Cache {
        &mut self.state.cache
    }

    /// The disk as it is now, with the checker running and told of all changes. `files` are those
    /// that it is needed for.
    pub(crate) async fn snapshot(&mut self, files: &[PathBuf]) -> Result<Snapshot, Note> {
        self.unconfirmed.clear();
        (self.is_outdated, self.carried_over) = (false, None);
        self.snapshots_taken += 1;
        if self.snapshots_taken > MAX_SNAPSHOTS {
            return Err(self.incomplete("the files keep changing while it runs"));
        }
        let (changes, snapshot) = {
            let tracker = self.cx.refresh_again();
            (tracker.changes_since(self.state.revision), tracker.snapshot())
        };
        let running = self.slot.running().filter(|it| it.folder == disk::identity(&self.slot.root));
        let is_usable = running.zip(changes).is_some_and(|(Running { checker, .. }, changes)| {
            // Packages that come with a project file's change are part of what that change did.
            let is_explained = changes.iter().any(|it| self.slot.spec.is_project_file(&it.path));
            if !is_explained && checker.has_new_packages() {
                self.state.cache.forget_snapshots();
            }
            let spec = &self.slot.spec;
            let came_or_went = changes
                .iter()
                .filter(|it| it.kind != ChangeKind::Modified && !spec.claims(&it.path));
            let has_other_inputs = spec.lists_inputs_at_start
                && came_or_went.into_iter().any(|it| self.cx.is_an_input(spec, &it.path));
            if changes.iter().any(|it| self.reads(&it.path)) {
                self.slot.note_changed_files();
            }
            checker.notice(changes);
            !checker.needs_restart() && !has_other_inputs
        });
        if !is_usable {
            start(self.cx, self.slot, &mut self.state.health, files).await?;
        }
        if self.slot.spec.has_package_folders() {
            self.cx.find_inputs(&mut self.cx.tracker(), &[]);
        }
        self.state.revision = snapshot.revision;
        Ok(snapshot)
    }

    /// What the checker says of a snapshot. Files that it lacks, or that are no text, are left out.
    /// `None` means: start over.
    pub(crate) async fn check(
        &mut self,
        snapshot: &Snapshot,
        batch: &Batch,
    ) -> Result<Option<Results>, Note> {
        let Some(checker) = self.checker_for(snapshot)? else { return Ok(None) };
        let with_text = |path: &PathBuf| Some((path.clone(), snapshot.text(path)?));
        let claimed = batch.files.iter().filter(|path| self.slot.spec.claims(path));
        let (files, texts): (Vec<_>, Vec<_>) = claimed.filter_map(with_text).unzip();
        let (overlays, began) = (self.overlays(snapshot), Instant::now());
        let ask = if batch.is_narrow { Checker::ask_narrowly } else { Checker::ask };
        let _abandon = (batch.priority == Priority::Low).then(|| Abandon(&*checker));
        let mut answer = match self
            .with_hang_limit(&*checker, ask(&*checker, &files, &overlays))
            .await
        {
            Ok(answer) => answer,
            Err(ServerError::NotOpen(path)) if files.contains(&path) => return Ok(None),
            Err(ServerError::Down(_)) if std::mem::take(&mut self.may_restart) => return Ok(None),
            Err(error) => return Err(self.incomplete(error.to_string())),
        };
        self.slot.record_answer_time(began.elapsed());
        let state = if snapshot.is_disk() { "the present" } else { "an earlier state" };
        let milliseconds = began.elapsed().as_secs_f64() * 1000.0;
        let (name, root) = (&self.slot.spec.name, self.slot.root.display());
        let build = self.slot.spec.build.label();
        tracing::debug!("{name} answered about {state} in {milliseconds:.1} ms, in {root}{build}");

        answer.remarks.extend(
            never_ready(self.cx, &self.state.health)
                .map(|cause| format!("{cause}, so another version runs instead")),
        );
        answer.is_blocked |= batch.covers_root && self.remove_siblings(&mut answer);
        let Answer {
            verdict,
            files: found,
            gaps,
            remarks,
            unbuilt,
            inactive,
            covered,
            is_blocked,
            outdates_earlier_ones,
            inputs,
        } = answer;
        self.cx.shared.inputs.lock().add(inputs);
        if outdates_earlier_ones {
            self.state.cache = Cache::default();
            self.is_outdated = !self.unconfirmed.is_empty();
        }
        let clean = texts.into_iter().map(|text| FileDiagnostics { text, diagnostics: Vec::new() });
        let files = files.into_iter().zip(clean).collect();
        let mut results = Results {
            verdict,
            files,
            gaps,
            remarks,
            inactive,
            covers_root: batch.covers_root,
            covered,
            is_blocked,
        };
        for (path, diagnostics) in found {
            let text = |path: &PathBuf| snapshot.text(path).unwrap_or_default();
            let unasked =
                |path: &PathBuf| FileDiagnostics { text: text(path), diagnostics: Vec::new() };
            results.files.entry(path).or_insert_with_key(unasked).diagnostics = diagnostics;
        }
        let mut grader = Grader::new(&self.cx.setup, &self.slot.spec);
        for (path, FileDiagnostics { text, diagnostics }) in &mut results.files {
            let gap = grader.grade(path, text, unbuilt.contains(path), diagnostics);
            results.gaps.extend(gap.map(|gap| (path.clone(), gap)));
        }
        self.unconfirmed.push((snapshot.clone(), results.clone()));
        Ok(Some(results))
    }

    /// What it has said of a snapshot's whole root since the disk was last looked at, if it was asked that.
    pub(crate) fn said_of_the_root(&self, snapshot: &Snapshot) -> Option<Results> {
        let mut said =
            self.unconfirmed.iter().filter(|(it, _)| it.fingerprint == snapshot.fingerprint);
        said.find(|(_, it)| it.covers_root && it.covered.is_all()).map(|(_, it)| it.clone())
    }

    pub(crate) fn was_last_asked_about(&self, snapshot: &Snapshot) -> bool {
        self.unconfirmed.last().is_some_and(|(it, _)| it.fingerprint == snapshot.fingerprint)
    }

    /// The slot's own checker, unless the caller has asked for [copies](Context::copies) and needs one for
    /// this snapshot. `None` means: start over.
    pub(crate) fn checker_for(
        &self,
        snapshot: &Snapshot,
    ) -> Result<Option<Arc<dyn Checker>>, Note> {
        let Some(own) = self.slot.checker() else { return Ok(None) };
        let Some(copies) = &self.cx.copies else { return Ok(Some(own)) };
        own.leave_the_project_alone();
        let place = (self.slot, &self.cx.setup.site);
        let copy = copies.for_snapshot(place, snapshot, &self.overlays(snapshot));
        Ok(copy.map_err(|error| self.incomplete(error.to_string()))?.or(Some(own)))
    }

    /// If nothing that the checker reads has changed since `snapshot`, keeps what it has said and
    /// returns the revision of the last such change. `None` means: start over.
    pub(crate) fn confirm(&mut self, snapshot: &Snapshot) -> Option<Revision> {
        let last_change = self.last_change_if_current(snapshot)?;
        for (snapshot, results) in std::mem::take(&mut self.unconfirmed) {
            if snapshot.is_disk() {
                // The store has one list for each checker.
                if self.slot.spec.build.is_active() {
                    self.publish(&snapshot, &results);
                }
                self.state.cache.set_latest(&snapshot, &results);
            }
            self.remember(&snapshot, &results);
        }
        Some(last_change)
    }

    /// Declares that what the last answer left out cannot have changed since `before`.
    pub(crate) fn carry_over(&mut self, before: &Snapshot) {
        self.carried_over = Some(before.clone());
    }

    /// Keeps a first answer for the whole root now, ahead of a question that the next edit may cut
    /// short. It is then that edit's baseline. `None` means: start over.
    pub(crate) fn keep_early(&mut self) -> Option<()> {
        let first = self.unconfirmed.first().filter(|(_, results)| results.covers_root).cloned();
        if let Some((snapshot, results)) = first {
            self.last_change_if_current(&snapshot)?;
            self.remember(&snapshot, &results);
        }
        Some(())
    }

    fn remember(&mut self, snapshot: &Snapshot, results: &Results) {
        let before = self.carried_over.take();
        if self.sees_all_of(snapshot) {
            before.inspect(|before| self.state.cache.carry_over(before, snapshot));
            self.state.cache.insert(snapshot, results);
        }
    }

    fn last_change_if_current(&self, snapshot: &Snapshot) -> Option<Revision> {
        let mut missed = self.slot.checker()?.open_files();
        missed
            .extend(self.unconfirmed.iter().flat_map(|(_, results)| results.files.keys().cloned()));
        let tracker = self.cx.refresh_again();
        missed.retain(|path| tracker.has_missed(path));
        let last_change = tracker.last_change(|path| self.reads(path));
        drop(tracker);
        if last_change > snapshot.revision || !missed.is_empty() || self.is_outdated {
            drop(self.cx.refresh(&missed));
            return None;
        }
        Some(last_change)
    }

    pub(crate) fn reads(&self, path: &Path) -> bool {
        self.cx.reads(&self.slot.spec, path)
    }

    /// What the checker must be shown in place of the disk.
    pub(crate) fn overlays(&self, snapshot: &Snapshot) -> Overlays {
        let read = snapshot.replaced().filter(|(path, _)| self.reads(path));
        read.map(|(path, content)| (path.clone(), content.text().cloned())).collect()
    }

    /// Whether a text in memory counts for the checker just as it would on disk.
    pub(crate) fn honours_overlay(&self, path: &Path) -> bool {
        self.cx.copies.is_some()
            || self.slot.checker().is_some_and(|checker| checker.honours_overlay(path))
    }

    /// Whether the checker says the same of a snapshot as it would if that were on disk.
    pub(crate) fn sees_all_of(&self, snapshot: &Snapshot) -> bool {
        self.overlays(snapshot).keys().all(|path| self.honours_overlay(path))
    }

    /// Waits for an answer. A checker whose silence, over all its requests, reaches the hang limit
    /// is ended.
    pub(crate) async fn with_hang_limit<T>(
        &mut self,
        checker: &dyn Checker,
        request: impl Future<Output = Result<T, ServerError>>,
    ) -> Result<T, ServerError> {
        let (health, config) = (&mut self.state.health, &self.cx.setup.config);
        let never_ready = health.never_ready.len();
        let limit = health.hang_limit(hang::limit(self.slot, config));
        let result = hang::watch((self.slot, health), checker, limit, request).await;
        self.start_permit = None;
        self.may_restart |= health.never_ready.len() > never_ready;
        result
    }

    pub(crate) fn incomplete(&self, message: impl Into<String>) -> Note {
        Note::incomplete(&self.slot.spec.name, message)
    }

    /// Drops the diagnostics in projects that this one depends on, which their own checkers report.
    /// Returns whether that may hide anything here.
    fn remove_siblings(&self, answer: &mut Answer) -> bool {
        let (setup, Slot { spec, root, .. }) = (&self.cx.setup, self.slot);
        let own = BTreeSet::from_iter(setup.files_of(spec, root, answer.files.keys()));
        let is_foreign =
            |path: &PathBuf| spec.claims(path) && setup.includes(path) && !own.contains(path);
        let foreign: Vec<_> = answer.files.extract_if(.., |path, _| is_foreign(path)).collect();
        foreign.iter().flat_map(|(_, found)| found).any(|found| found.masks)
    }

    /// Puts results for the saved files in the store.
    fn publish(&self, disk: &Snapshot, results: &Results) {
        let earlier = results.covers_root.then(|| self.state.cache.files_with_diagnostics(disk));
        let earlier = earlier.into_iter().flatten().filter(|it| results.covered.has(it));
        let paths: BTreeSet<_> = results.files.keys().chain(earlier).collect();
        for path in paths.into_iter().filter(|path| self.cx.setup.includes(path)) {
            let found =
                results.files.get(path).map(|it| it.diagnostics.clone()).unwrap_or_default();
            let update =
                if results.gaps.contains_key(path) { Update::Partial } else { Update::Full };
            let event = DiagnosticEvent::new(&self.slot.spec.name, path, update(found));
            self.cx.shared.store.ingest(event);
        }
    }
}

/// Ends the work on a question when dropped, so also if its caller leaves.
struct Abandon<'a>(&'a dyn Checker);

impl Drop for Abandon<'_> {
    fn drop(&mut self) {
        self.0.abandon();
    }
}
