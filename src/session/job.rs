//! One checker's work for one session: the first look at an edit, and the sweep of what is left.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::watch;

use super::ledger::{Scope, Step};
use super::records::{Backlog, Records};
use crate::config::ReportMode;
use crate::disk;
use crate::files::content::Changes;
use crate::model::count;
use crate::model::report::{Cause, Note, NoteKind};
use crate::workspace::Workspace;
use crate::workspace::compare::Comparison;
use crate::workspace::pool::Slot;

/// Results are kept after each batch, so time running out loses at most one.
const BATCH: usize = 16;
/// An agent in mid-stride would only outdate the sweep, and wait for it.
const IDLE_BEFORE_SWEEP: Duration = Duration::from_secs(1);
/// What the sweep has not reached by then waits for the next edit or the end of the turn.
const SWEEP_BUDGET: Duration = Duration::from_secs(30);

pub(super) struct Job {
    workspace: Workspace,
    pub(super) slot: Arc<Slot>,
    records: Arc<Mutex<Records>>,
    /// Whether its caller has stopped waiting.
    is_overdue: AtomicBool,
    files_left: AtomicUsize,
    /// Whether the part that a caller waits for is over.
    is_answered: watch::Sender<bool>,
}

/// The part of a job that a caller waits for.
pub(super) enum Task {
    /// Rings 1 and 2 of one edit.
    FirstLook { changes: Arc<Changes>, step: Step, cause: Cause, counts_old: bool },
    /// The files that hold the session's problems.
    Recheck,
    /// The whole backlog, and those files.
    Finish,
    /// Starts the checker by asking about these files, which also gives a baseline. Nobody waits.
    WarmUp(Vec<PathBuf>),
}

impl Job {
    pub(super) fn new(
        workspace: &Workspace,
        slot: Arc<Slot>,
        records: &Arc<Mutex<Records>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            workspace: workspace.clone(),
            slot,
            records: Arc::clone(records),
            is_overdue: false.into(),
            files_left: 0.into(),
            is_answered: watch::Sender::new(false),
        })
    }

    /// Does `task`, and then sweeps the backlog in the background.
    pub(super) async fn run(self: Arc<Self>, task: Task) {
        let demand = self.slot.demand();
        let result = match task {
            Task::FirstLook { changes, step, cause, counts_old } => {
                self.first_look(&changes, step, cause, counts_old).await
            }
            Task::Recheck => self.recheck().await,
            Task::Finish => self.finish().await,
            Task::WarmUp(files) => {
                drop(demand);
                return self.warm_up(&files).await;
            }
        };
        drop(demand);
        let may_go_on = self.settle(result);
        self.is_answered.send_replace(true);
        if may_go_on {
            tokio::time::sleep(IDLE_BEFORE_SWEEP).await;
            self.workspace.keep_to_memory_budget().await;
            if let Ok(Err(note)) =
                tokio::time::timeout(SWEEP_BUDGET, self.sweep(Pace::Background)).await
            {
                // The backlog stands, and the end of the turn will try again and tell.
                tracing::info!("the sweep stopped: {note}");
            }
        }
    }

    pub(super) async fn answered(&self) {
        let _ = self.is_answered.subscribe().wait_for(|&answered| answered).await;
    }

    pub(super) fn give_up_waiting(&self) {
        self.is_overdue.store(true, Relaxed);
    }

    /// What to say if it has not answered yet.
    pub(super) fn unfinished(&self) -> Option<Note> {
        let left = match self.files_left.load(Relaxed) {
            0 => String::new(),
            _ if self.slot.spec.whole_project => String::new(),
            files => format!(", with {} to go", count(files, "file")),
        };
        let note = || {
            Note::incomplete(
                &self.slot.spec.name,
                format!("{}{left}; its result will follow", self.slot.activity()),
            )
        };
        (!*self.is_answered.borrow()).then(note)
    }

    /// Tells the session of a failure, and returns whether there was none.
    fn settle(&self, result: Result<(), Note>) -> bool {
        let Err(note) = result else { return true };
        let mut records = self.records.lock();
        if note.kind == NoteKind::Unavailable {
            records.account(&self.slot).backlog = None;
        }
        if note.kind != NoteKind::Unavailable || !self.slot.spec.optional {
            records.note(note);
        }
        false
    }

    async fn first_look(
        &self,
        changes: &Arc<Changes>,
        step: Step,
        cause: Cause,
        counts_old: bool,
    ) -> Result<(), Note> {
        let edited = self.edited(changes);
        let whole_project = self.slot.spec.whole_project;
        let scope = || {
            let cause = if self.is_overdue.load(Relaxed) { cause.belated() } else { cause };
            Scope { first: step, last: step, cause, is_first_look: true, counts_old }
        };
        let mut first = edited.clone();
        if whole_project {
            add_missing(&mut first, self.watched_files());
        }
        let mut stopwatch = Stopwatch::start(self);
        self.files_left.store(first.len(), Relaxed);
        for batch in self.batches(&first, BATCH) {
            let comparison = self.workspace.compare(&self.slot, batch, changes).await?;
            stopwatch.stop();
            self.note_on_edited(&comparison, &edited);
            self.absorb(&comparison, scope(), batch);
        }
        if whole_project {
            self.close_backlog(step, step);
        }
        let dependents = self.workspace.outer_rings(&self.slot, changes).await.likely;
        let mut likely = self.watched_files();
        add_missing(&mut likely, dependents.clone());
        likely.retain(|path| !whole_project && !edited.contains(path) && is_readable(path));
        self.files_left.store(likely.len(), Relaxed);
        let mut gaps = BTreeMap::new();
        for batch in likely.chunks(BATCH) {
            let comparison = self.workspace.compare(&self.slot, batch, changes).await?;
            gaps.extend(
                comparison.gaps().into_iter().filter(|(path, _)| dependents.contains(path)),
            );
            self.absorb(&comparison, scope(), batch);
        }
        self.workspace.gap_notes(&self.slot, &gaps).for_each(|note| self.records.lock().note(note));
        let mut records = self.records.lock();
        if let Some(backlog) = records
            .account(&self.slot)
            .backlog
            .as_mut()
            .filter(|backlog| backlog.first_step <= step)
        {
            backlog.unseen_edits = backlog.unseen_edits.saturating_sub(1);
        }
        Ok(())
    }

    async fn warm_up(&self, files: &[PathBuf]) {
        self.is_answered.send_replace(true);
        let no_changes = Arc::default();
        if let Err(note) =
            self.slot.when_idle(|| self.workspace.compare(&self.slot, files, &no_changes)).await
        {
            tracing::info!("while warming up: {note}");
        }
    }

    async fn recheck(&self) -> Result<(), Note> {
        let step = self.records.lock().step;
        let scope = Scope {
            first: step + 1,
            last: step,
            cause: Cause::Unknown,
            is_first_look: false,
            counts_old: false,
        };
        let files = self.watched_files();
        self.files_left.store(files.len(), Relaxed);
        for batch in self.batches(&files, BATCH).filter(|batch| !batch.is_empty()) {
            self.absorb(
                &self.workspace.compare(&self.slot, batch, &Arc::default()).await?,
                scope,
                batch,
            );
        }
        Ok(())
    }

    async fn finish(&self) -> Result<(), Note> {
        // The known errors first: they are what sends the agent back if time runs out.
        self.recheck().await?;
        self.sweep(Pace::Urgent).await
    }

    /// Checks the files that the backlog may have broken, the likeliest first.
    async fn sweep(&self, pace: Pace) -> Result<(), Note> {
        let Some(backlog) = self.records.lock().account(&self.slot).backlog.clone() else {
            return Ok(());
        };
        let (first, last) = (backlog.first_step, backlog.last_step);
        let cause = if backlog.is_doubtful { Cause::Unknown } else { Cause::EarlierEdit };
        let scope = Scope { first, last, cause, is_first_look: false, counts_old: false };
        let mut gaps = BTreeMap::new();
        for (batch, changes) in
            self.plan_sweep(backlog, if pace == Pace::Urgent { BATCH } else { 1 }).await
        {
            let readable: Vec<_> = batch.iter().filter(|path| is_readable(path)).cloned().collect();
            let compare = || self.workspace.compare(&self.slot, &readable, &changes);
            let comparison = match pace {
                Pace::Urgent => compare().await?,
                Pace::Background => self.slot.when_idle(compare).await?,
            };
            gaps.extend(comparison.gaps());
            self.absorb(&comparison, scope, &batch);
        }
        // In the background there is nobody to tell of gaps, so they are left for the end of the turn.
        if pace == Pace::Urgent || gaps.is_empty() {
            self.close_backlog(first, last);
            self.workspace
                .gap_notes(&self.slot, &gaps)
                .for_each(|note| self.records.lock().note(note));
        }
        Ok(())
    }

    /// Batches of files, each with the changes whose effect on it is not yet known.
    async fn plan_sweep(&self, backlog: Backlog, size: usize) -> Vec<(Vec<PathBuf>, Arc<Changes>)> {
        let changes = Arc::new(backlog.changes);
        let rings = self.workspace.outer_rings(&self.slot, &changes).await;
        let (mut edited, mut others) = (self.edited(&changes), [rings.likely, rings.rest].concat());
        if self.slot.spec.whole_project || backlog.unseen_edits > 0 {
            others.splice(..0, edited.drain(..));
        }
        if self.slot.spec.whole_project {
            add_missing(&mut others, self.watched_files());
        }
        for files in [&mut edited, &mut others] {
            files.retain(|path| !backlog.checked.contains(path));
        }
        self.files_left.store(edited.len() + others.len(), Relaxed);
        // An edit's effect on its own file was seen at the time. To take it out again would blame it
        // for what others have since done to the names that it uses.
        let without_its_own = |path: PathBuf| {
            let rest = changes
                .iter()
                .filter(|(other, _)| **other != path)
                .map(|(path, change)| (path.clone(), change.clone()));
            let rest = Arc::new(rest.collect());
            (vec![path], rest)
        };
        let others =
            self.batches(&others, size).map(|batch| (batch.to_vec(), Arc::clone(&changes)));
        edited.into_iter().map(without_its_own).chain(others).collect()
    }

    fn absorb(&self, comparison: &Comparison, scope: Scope, batch: &[PathBuf]) {
        let mut records = self.records.lock();
        let account = records.account(&self.slot);
        let fixed = account.ledger.absorb(comparison, scope);
        if let Some(backlog) =
            account.backlog.as_mut().filter(|backlog| backlog.spans(scope.first, scope.last))
        {
            let gaps = comparison.gaps();
            backlog.checked.extend(batch.iter().filter(|path| !gaps.contains_key(*path)).cloned());
        }
        records.count_as_fixed(fixed);
        records.queue.verdict = records.queue.verdict.max(comparison.verdict);
        self.files_left.fetch_sub(batch.len().min(self.files_left.load(Relaxed)), Relaxed);
    }

    /// Says which edited files were not covered, and queues all their problems if that is wanted.
    fn note_on_edited(&self, comparison: &Comparison, edited: &[PathBuf]) {
        let mut records = self.records.lock();
        let mut gaps = comparison.gaps();
        gaps.retain(|path, _| edited.contains(path));
        for file in comparison.files.iter().filter(|file| edited.contains(&file.path)) {
            if self.workspace.config().report == ReportMode::All && !self.is_overdue.load(Relaxed) {
                records.queue.current.insert(
                    (file.path.clone(), self.slot.spec.name.clone()),
                    file.now.diagnostics.clone(),
                );
            }
        }
        self.workspace.gap_notes(&self.slot, &gaps).for_each(|note| records.note(note));
    }

    fn close_backlog(&self, first: Step, last: Step) {
        self.records
            .lock()
            .account(&self.slot)
            .backlog
            .take_if(|backlog| backlog.spans(first, last));
    }

    /// Ring 1: the changed files that are this checker's and still exist.
    fn edited(&self, changes: &Changes) -> Vec<PathBuf> {
        let existing = changes
            .iter()
            .filter(|(_, change)| change.after.text().is_some())
            .map(|(path, _)| path);
        self.workspace.owned_by(&self.slot, existing.filter(|path| is_readable(path)))
    }

    /// The files that hold the session's problems. One that has gone takes its problems along.
    fn watched_files(&self) -> Vec<PathBuf> {
        let mut records = self.records.lock();
        let ledger = &mut records.account(&self.slot).ledger;
        let (present, gone): (Vec<_>, Vec<_>) =
            ledger.watched_files().into_iter().partition(|path| path.exists());
        let fixed = gone.iter().flat_map(|path| ledger.remove(path)).collect();
        records.count_as_fixed(fixed);
        present
    }

    /// A checker that covers the whole project is asked once, even about no file at all.
    fn batches<'a>(
        &self,
        files: &'a [PathBuf],
        size: usize,
    ) -> impl Iterator<Item = &'a [PathBuf]> + use<'a> {
        let is_whole = self.slot.spec.whole_project;
        is_whole.then_some(files).into_iter().chain(files.chunks(size).filter(move |_| !is_whole))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pace {
    Urgent,
    /// One file to a lease, and only while nobody else wants the checker.
    Background,
}

impl Backlog {
    fn spans(&self, first: Step, last: Step) -> bool {
        (self.first_step, self.last_step) == (first, last)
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

fn add_missing(files: &mut Vec<PathBuf>, more: Vec<PathBuf>) {
    let known: std::collections::HashSet<_> = files.iter().cloned().collect();
    files.extend(more.into_iter().filter(|path| !known.contains(path)));
}

fn is_readable(path: &std::path::Path) -> bool {
    disk::read_text(path).is_ok()
}
