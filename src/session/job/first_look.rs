//! The answer to one edit: the edited files, and then their likely dependents.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tokio::time::Instant;

use super::{BATCH, Job, add_missing, is_readable};
use crate::checkers::{Gap, Gaps};
use crate::config::ReportMode;
use crate::files::content::Changes;
use crate::model::diagnostic::Diagnostic;
use crate::model::report::{Cause, Finding, Note};
use crate::session::ledger::{Scope, Step};
use crate::workspace::compare::{Compared, Comparison};
use crate::workspace::rings::stays_in_bodies;

impl Job {
    pub(super) async fn first_look(
        &self,
        changes: &Arc<Changes>,
        step: Step,
        cause: Cause,
        counts_old: bool,
    ) -> Result<(), Note> {
        let scope = || {
            let cause = if self.is_overdue() { cause.belated() } else { cause };
            Scope { first: step, last: step, cause, is_first_look: true, counts_old }
        };
        let edited = self.edited(changes);
        let mut first = edited.clone();
        if self.slot.spec.whole_project {
            add_missing(&mut first, self.watched_files());
        }
        let mut stopwatch = Stopwatch::start(self);
        let mut is_covered = true;
        self.files_left.store(first.len(), Relaxed);
        for batch in self.slot.batches(&first, BATCH) {
            let comparison = self.compare(batch, changes).await?;
            stopwatch.stop();
            self.absorb(&comparison, scope(), batch);
            is_covered &= self.remark_on(&comparison, &edited);
        }
        if !self.slot.spec.whole_project {
            self.look_at_dependents(changes, &edited, scope).await?;
        } else if is_covered {
            self.close_backlog(step, step);
        }
        let mut records = self.records.lock();
        let backlog = records.account(&self.slot).backlog.as_mut();
        if let Some(backlog) =
            backlog.filter(|backlog| (backlog.first_step..=backlog.last_step).contains(&step))
        {
            backlog.unseen_edits = backlog.unseen_edits.saturating_sub(1);
            // Every file has been checked for these, and with them in it no sweep could be exact.
            backlog.changes.retain(|path, _| {
                !(self.slot.spec.is_project_file(path) && changes.contains_key(path))
            });
        }
        Ok(())
    }

    /// Puts on record the old errors that the edit hid, where its answer had no need to know.
    pub(super) async fn take_postponed_baselines(&self, changes: &Arc<Changes>, step: Step) {
        let files = self.workspace.postponed(&self.slot, self.edited(changes)).await;
        if !files.is_empty()
            && let Some(comparison) = self.compare_when_idle(&files, changes).await
        {
            let scope = Scope {
                first: step,
                last: step,
                cause: Cause::Unknown,
                is_first_look: false,
                counts_old: false,
            };
            self.absorb(&comparison, scope, &[]);
        }
    }

    async fn look_at_dependents(
        &self,
        changes: &Arc<Changes>,
        edited: &[PathBuf],
        scope: impl Fn() -> Scope,
    ) -> Result<(), Note> {
        let (dependents, watched) = if stays_in_bodies(&self.slot, changes) {
            (Vec::new(), self.records.lock().account(&self.slot).ledger.unsettled_files())
        } else {
            (self.workspace.outer_rings(&self.slot, changes).await.likely, self.watched_files())
        };
        let mut files = dependents.clone();
        add_missing(&mut files, watched);
        files.retain(|path| !edited.contains(path) && is_readable(path));
        self.files_left.store(files.len(), Relaxed);
        let mut gaps = BTreeMap::new();
        for batch in files.chunks(BATCH) {
            let comparison = self.compare(batch, changes).await?;
            gaps.extend(
                comparison.gaps().into_iter().filter(|(path, _)| dependents.contains(path)),
            );
            self.absorb(&comparison, scope(), batch);
        }
        self.note_gaps(&gaps);
        Ok(())
    }

    /// Says what was not covered, and returns whether all was. With `report = "all"`, queues the
    /// edited files' problems.
    fn remark_on(&self, comparison: &Comparison, edited: &[PathBuf]) -> bool {
        let mut records = self.records.lock();
        let ledger = &records.account(&self.slot).ledger;
        let own: Vec<_> = ledger.own().map(|entry| entry.diagnostic.clone()).collect();
        let (mut gaps, elsewhere): (Gaps, Gaps) =
            comparison.gaps().into_iter().partition(|(path, _)| edited.contains(path));
        let notes = self.workspace.gap_notes(&self.slot, &elsewhere).map(|(_, note)| note);
        records.queue.unless_in_error.extend(notes);
        for file in comparison.files.iter().filter(|file| edited.contains(&file.path)) {
            if let Some(old) = self.old_obstacle(file, &own) {
                let reason = format!("an old error on line {} may hide others", old.line);
                gaps.entry(file.path.clone()).or_insert(Gap::new(reason));
            }
            if self.workspace.config().report == ReportMode::All && !self.is_overdue() {
                let cause =
                    |found| if own.contains(found) { Cause::EarlierEdit } else { Cause::Unknown };
                let all = file
                    .now
                    .diagnostics
                    .iter()
                    .map(|found| Finding { cause: cause(found), diagnostic: found.clone() });
                records
                    .queue
                    .current
                    .insert((file.path.clone(), self.slot.spec.name.clone()), all.collect());
            }
        }
        drop(records);
        self.note_gaps(&gaps);
        gaps.is_empty() && (elsewhere.is_empty() || own.iter().any(Diagnostic::is_error))
    }

    /// An error that is not the session's, at which the checker gives up on this file. A compiler
    /// stops for any error in the end, but within a file only for bad syntax, which has no code.
    fn old_obstacle<'a>(&self, file: &'a Compared, own: &[Diagnostic]) -> Option<&'a Diagnostic> {
        let stops_here = |found: &&Diagnostic| {
            found.masks && (found.code.is_none() || !self.slot.spec.whole_project)
        };
        file.now.diagnostics.iter().filter(stops_here).find(|found| !own.contains(found))
    }
}

/// Times a warm checker's first answer. A run that is cut short counts if it was too slow already.
struct Stopwatch<'a> {
    job: &'a Job,
    began: Option<Instant>,
}

impl<'a> Stopwatch<'a> {
    fn start(job: &'a Job) -> Self {
        Self { job, began: job.slot.is_warm().then(Instant::now) }
    }

    fn stop(&mut self) {
        if let Some(began) = self.began.take() {
            self.job.slot.record_run(began.elapsed());
        }
    }
}

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        if self
            .began
            .is_some_and(|began| began.elapsed() > self.job.workspace.config().edit_limit())
        {
            self.stop();
        }
    }
}
