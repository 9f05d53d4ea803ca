//! One checker's work for one session: what a caller waits for, and what goes on afterwards.

mod first_look;
mod preview;
mod sweep;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use tokio::sync::watch;

use super::ledger::{Scope, Step, Telling};
use super::records::Records;
use crate::checkers::Gaps;
use crate::disk;
use crate::files::content::Changes;
use crate::model::count;
use crate::model::report::{Cause, Note, NoteKind};
use crate::workspace::Workspace;
use crate::workspace::compare::Comparison;
use crate::workspace::lease::Demand;
use crate::workspace::pool::Slot;

/// Results are kept after each batch, so time running out loses at most one.
const BATCH: usize = 16;
/// An agent in mid-stride would only outdate work in the background, and wait for it.
const IDLE_BEFORE_BACKGROUND: std::time::Duration = std::time::Duration::from_secs(1);

pub(super) struct Job {
    workspace: Workspace,
    pub(super) slot: Arc<Slot>,
    records: Arc<Mutex<Records>>,
    /// Whether its caller has stopped waiting.
    is_overdue: watch::Sender<bool>,
    demand: Mutex<Option<Demand>>,
    /// Whether the answer is complete without it.
    is_dispensable: AtomicBool,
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
    /// Takes the baselines of these files while the model thinks. Nobody waits.
    WarmUp(Vec<PathBuf>),
    /// A supplement's look at the edited files, which counts only while `main` is late.
    Preview { changes: Arc<Changes>, cause: Cause, main: Arc<Slot> },
}

impl Task {
    /// Whether it waits for the checker to be idle.
    fn gives_way(&self) -> bool {
        matches!(self, Self::WarmUp(_) | Self::Preview { .. })
    }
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
            is_overdue: watch::Sender::new(false),
            demand: Mutex::default(),
            is_dispensable: false.into(),
            files_left: 0.into(),
            is_answered: watch::Sender::new(false),
        })
    }

    /// Does `task`, and then sweeps the backlog in the background.
    pub(super) fn run(self: Arc<Self>, task: Task) -> impl Future<Output = ()> {
        // Before it is first polled, so that a preview cannot find the checker idle.
        *self.demand.lock() = (!task.gives_way()).then(|| self.slot.demand());
        self.is_dispensable.store(task.gives_way(), Relaxed);
        async move {
            let edit = if let Task::FirstLook { changes, step, .. } = &task {
                Some((Arc::clone(changes), *step))
            } else {
                None
            };
            let result = match task {
                Task::FirstLook { changes, step, cause, counts_old } => {
                    self.first_look(&changes, step, cause, counts_old).await
                }
                Task::Recheck => self.recheck().await,
                Task::Finish => self.finish().await,
                Task::WarmUp(files) => return self.warm_up(files).await,
                Task::Preview { changes, cause, main } => {
                    return self.preview(&changes, cause, &main).await;
                }
            };
            self.demand.lock().take();
            let may_go_on = self.settle(result);
            self.is_answered.send_replace(true);
            if may_go_on {
                tokio::time::sleep(IDLE_BEFORE_BACKGROUND).await;
                if let Some((changes, step)) = edit {
                    self.take_postponed_baselines(&changes, step).await;
                }
                self.sweep_in_background().await;
            }
        }
    }

    pub(super) async fn answered(&self) {
        let _ = self.is_answered.subscribe().wait_for(|&answered| answered).await;
    }

    /// From now on it gives way to callers who do wait.
    pub(super) fn give_up_waiting(&self) {
        self.demand.lock().take();
        self.is_overdue.send_replace(true);
    }

    fn is_overdue(&self) -> bool {
        *self.is_overdue.borrow()
    }

    /// Compares at once. If overdue, it steps aside for others, so that one stuck request holds up
    /// nobody.
    async fn compare(&self, files: &[PathBuf], changes: &Arc<Changes>) -> Result<Comparison, Note> {
        let compare = || self.workspace.compare(&self.slot, files, changes);
        let is_in_the_way = async {
            let _ = self.is_overdue.subscribe().wait_for(|&overdue| overdue).await;
            self.slot.wanted().await;
        };
        tokio::select! {
            compared = compare() => return compared,
            () = is_in_the_way => {}
        }
        self.slot.when_idle(compare).await
    }

    fn note_gaps(&self, gaps: &Gaps) {
        let mut records = self.records.lock();
        for (gap, note) in self.workspace.gap_notes(&self.slot, gaps) {
            if gap.is_lasting {
                records.note_once_as(&gap.reason, note);
            } else {
                records.note(note);
            }
        }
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
        (!*self.is_answered.borrow() && !self.is_dispensable.load(Relaxed)).then(note)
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
        account.backlog.iter_mut().for_each(|backlog| backlog.note_fixes(&fixed));
        let told = fixed.into_iter().filter(|entry| entry.telling == Telling::Told);
        records.count_as_fixed(told.map(|entry| entry.diagnostic).collect());
        let mut gaps = comparison.files.iter().filter_map(|file| file.gap.as_ref());
        if !gaps.any(|gap| gap.is_lasting) {
            comparison
                .remarks
                .iter()
                .for_each(|it| records.note_once(Note::new(NoteKind::Info, it)));
        }
        records.queue.verdict = records.queue.verdict.max(comparison.verdict);
        self.files_left.fetch_sub(batch.len().min(self.files_left.load(Relaxed)), Relaxed);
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
}

fn add_missing(files: &mut Vec<PathBuf>, more: Vec<PathBuf>) {
    let known: std::collections::HashSet<_> = files.iter().cloned().collect();
    files.extend(more.into_iter().filter(|path| !known.contains(path)));
}

fn is_readable(path: &std::path::Path) -> bool {
    disk::read_text(path).is_ok()
}
