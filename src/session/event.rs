//! What goes into a session's [state](super::state), and what comes out.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::backlog::{Backlog, Unchecked};
use super::checker::{CheckerId, CheckerState, Role};
use crate::checkers::Milestone;
use crate::checkers::spec::Spec;
use crate::config::rules::Rules;
use crate::delta::{Baselines, Comparison, Scope};
use crate::files::Revision;
use crate::model::change_set::ChangeSet;
use crate::model::diagnostic::Diagnostic;
use crate::model::report::{Cause, Note};
use crate::pool::Batch;

pub(super) type JobId = u64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// A caller waits for the job.
    Awaited,
    /// The caller has stopped waiting, and has or has not yet been told why.
    Overdue { is_told: bool },
    /// What is left of the job goes on in the background.
    Background,
}

pub(super) enum Event {
    /// The files have been refreshed. Lists the session's checkers in the catalog's order.
    Refreshed {
        statuses: Vec<CheckerStatus>,
        root: PathBuf,
        reports_all: bool,
        defers_unused: bool,
        rules: Rules,
    },
    CallOpened(String),
    CallClosed(String),
    /// A file now has another root, or with `None` another checker.
    Rerouted {
        file: PathBuf,
        from: CheckerId,
        to: Option<CheckerId>,
    },
    /// Git has taken files away or brought some back. These came with another commit.
    GitSwappedFiles(BTreeSet<PathBuf>),
    Edited(RoutedEdit),
    Read(CheckerId, Arc<Spec>, Scope),
    /// A report is about to be taken, at this revision.
    ReportDue(Revision),
    /// The jobs that a caller waited for have found other build configurations, for which it has this long.
    OtherBuildsDue(Duration),
    /// The user has spoken.
    TurnBegun,
    /// The agent wants to stop, and can be kept waiting for this long.
    TurnEnding(Duration),
    /// A job's action has ended, after this long.
    Finished(JobId, ActionResult, Duration),
    /// The caller no longer waits for this job.
    TimedOut(JobId),
    /// The agent no longer knows what it was told.
    Forgot,
    /// The report that was to send the agent back never reached it.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    NotSentBack,
    /// A subagent has finished, and these were its checkers.
    Adopted(Vec<CheckerState>),
    Noted(Note),
    NotedOnce(Note),
}

pub(super) struct CheckerStatus {
    pub(super) id: CheckerId,
    pub(super) spec: Arc<Spec>,
    /// The revision of the last change to anything that the checker reads.
    pub(super) revision: Revision,
    pub(super) has_new_packages: bool,
}

/// An edit, split among the checkers that it concerns.
pub(super) struct RoutedEdit {
    pub(super) cause: Cause,
    /// The source files that it changed, those that the call named first.
    pub(super) files: Vec<PathBuf>,
    /// Where each moved file came from.
    pub(super) moves: HashMap<PathBuf, PathBuf>,
    pub(super) parts: Vec<EditPart>,
}

pub(super) struct EditPart {
    pub(super) id: CheckerId,
    pub(super) spec: Arc<Spec>,
    pub(super) changes: ChangeSet,
    /// The edited files alone.
    pub(super) scope: Scope,
    pub(super) role: Role,
}

pub(super) enum Effect {
    /// Starts a job with its first action. If `is_required`, work in the background gives way to it.
    Start {
        job: JobId,
        checker: CheckerId,
        spec: Arc<Spec>,
        action: Action,
        is_required: bool,
        role: Role,
    },
    Continue(Action),
    /// The job's caller can stop waiting.
    Release(JobId),
    Cancel(JobId),
}

/// A piece of a job that needs I/O or time.
pub(super) enum Action {
    /// Compares the disk with the disk as it would be without the changes.
    Compare {
        batch: Batch,
        changes: Arc<ChangeSet>,
        baselines: Baselines,
        is_timed: bool,
    },
    FindLikelyDependents(Arc<ChangeSet>),
    FindUnchecked(Backlog),
    /// Lets an agent in mid-stride make its next edit, before work in the background begins.
    Pause,
    /// Ends the job if the checker has been stopped, since what is left is not worth starting it for.
    StopUnlessWarm,
    /// Stops the checker if it may have made up one of these errors, and a new one can answer in this time.
    StopIfInDoubt(Vec<Diagnostic>, Duration),
    /// Like `Compare`, but only if the checker that it previews turns out to be late.
    Preview {
        batch: Batch,
        changes: Arc<ChangeSet>,
    },
    /// Asks a checker what it has found so far.
    Interim {
        changes: Arc<ChangeSet>,
        milestone: Milestone,
    },
    /// Starts the checker and takes baselines, when it and any that it previews are idle.
    WarmUp(Batch),
}

pub(super) enum ActionResult {
    Compared(Comparison),
    /// `None` if the changes touch no declaration.
    LikelyDependents(Option<Vec<PathBuf>>),
    Unchecked(Vec<Unchecked>),
    Done,
    /// What the checker has said no longer counts.
    MustAskAgain,
    /// Nothing more is to be done in this job, and nothing is lost by that.
    Stopped,
    Failed(Note),
}
