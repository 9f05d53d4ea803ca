//! What every checker offers, and what it answers.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;

use super::configurations::{Elsewhere, Passage};
use super::gap::Gaps;
use crate::disk::DiskChange;
use crate::files::snapshot::Overlays;
use crate::lsp::ServerError;
use crate::lsp::lookup::{Found, Lookup};
use crate::model::change_set::ChangeSet;
use crate::model::details::Suggestion;
use crate::model::diagnostic::Diagnostic;
use crate::model::report::Verdict;
use crate::model::text::Text;

/// Each is an open document, which costs a server memory and time.
pub(crate) const MAX_OVERLAYS: usize = 1000;

/// A running checker. Its caller asks one question at a time, and may drop one half-way.
pub(crate) trait Checker: Send + Sync {
    /// Hears of changes on disk. They take effect before the next answer.
    fn notice(&self, changes: Vec<DiskChange>);

    /// The problems of `files`, given the disk and `overlays`. The overlays of an earlier question
    /// never count, however that question ended.
    fn ask<'a>(
        &'a self,
        files: &'a [PathBuf],
        overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Answer, ServerError>>;

    /// For one that covers its root in one run, but can leave parts out: those that `changes` concern.
    /// `None` if it should check all.
    fn affected_by<'a>(&'a self, _changes: &'a ChangeSet) -> BoxFuture<'a, Option<Affected>> {
        Box::pin(async { None })
    }

    /// Whether it reads no source but those that the project gives it, and those that they import.
    fn reads_only_what_is_imported(&self) -> bool {
        false
    }

    /// Like [`ask`](Self::ask), but it may leave out the parts of its root that hold none of `files`.
    fn ask_narrowly<'a>(
        &'a self,
        files: &'a [PathBuf],
        overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Answer, ServerError>> {
        self.ask(files, overlays)
    }

    /// Those of the lines that its build configuration leaves out or that others compile too, with those others.
    fn other_configurations<'a>(
        &'a self,
        _passages: &'a [Passage],
    ) -> BoxFuture<'a, Vec<Elsewhere>> {
        Box::pin(async { Vec::new() })
    }

    /// What it has found by a milestone, in an answer that it began after `since` and that may take much
    /// longer. It needs no lease.
    fn interim(&self, _since: Instant, _milestone: Milestone) -> Option<BoxFuture<'_, Answer>> {
        None
    }

    /// Whether it has loaded the project, although it may have given no answer yet.
    fn has_loaded(&self) -> bool {
        false
    }

    /// Whether it is loading a project, which goes on while nobody asks it and whatever the texts have become.
    fn is_loading(&self) -> bool {
        false
    }

    /// From now on it is not to write even what the project's own build would, such as a lock file.
    fn leave_the_project_alone(&self) {}

    /// Ends the work for a question that was dropped, which it would otherwise finish for the next caller.
    fn abandon(&self) {}

    /// How long the answer that is under way will take at the least, if it can tell.
    fn least_time_left(&self) -> Option<Duration> {
        None
    }

    /// Answers about the first of `files`, which it has just been [asked](Self::ask) about, so that
    /// it is loaded and current. The others are those in which it may find something.
    fn look_up<'a>(
        &'a self,
        _files: &'a [PathBuf],
        _lookup: &'a Lookup,
        _overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Found, ServerError>> {
        Box::pin(async { Err(ServerError::Unhealthy("it only finds problems".to_owned())) })
    }

    /// What it proposes for an error that it has just found, besides what came with that.
    fn suggest<'a>(
        &'a self,
        _error: &'a Diagnostic,
        _overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Vec<Suggestion>, ServerError>> {
        Box::pin(async { Ok(Vec::new()) })
    }

    /// Whether it is worth asking for [declarations](Self::declarations).
    fn emits_declarations(&self) -> bool {
        false
    }

    /// All that other files can see of one, with its inferred types written out. `None` if it cannot say.
    fn declarations<'a>(
        &'a self,
        _path: &'a Path,
        _overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Option<Text>, ServerError>> {
        Box::pin(async { Ok(None) })
    }

    /// Whether a lookup could find something in a text that is no longer there.
    fn has_a_stale_index(&self) -> bool {
        false
    }

    /// The files that are read from disk for each question.
    fn open_files(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether an overlay for this path counts just as the same text on disk would.
    fn honours_overlay(&self, path: &Path) -> bool;

    /// Whether it has shown that it knows of other files at most which names they export.
    fn sees_only_names(&self) -> bool {
        false
    }

    /// Whether packages were installed or removed since it last heard of changes.
    fn has_new_packages(&self) -> bool;

    /// Whether only a new process could give a right answer.
    fn needs_restart(&self) -> bool {
        false
    }

    /// If it may have made up one of these errors of its own, as a new process would not: how long one
    /// takes to load the project.
    fn time_to_confirm(&self, _errors: &[Diagnostic]) -> Option<Duration> {
        None
    }

    /// What it is doing instead of answering, such as "still starting".
    fn activity(&self) -> String;

    /// What it says its version is.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    fn version(&self) -> Option<String> {
        None
    }

    /// Ends one that has left questions unanswered for `limit`, and says what it then fails with.
    /// `None` for one that cannot be ended.
    fn give_up(&self, _limit: Duration) -> Option<BoxFuture<'_, ServerError>> {
        None
    }

    /// `None` for one that has no process between questions.
    fn process_id(&self) -> Option<u32> {
        None
    }

    fn shut_down(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}

/// How far an answer has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Milestone {
    /// It has had its first say on the edited file, or found an error.
    EditedFile,
    /// It has found an error, or is done.
    FirstError,
}

/// Some parts of a checker's root, each named by a file in it.
pub(crate) struct Affected {
    pub(crate) files: Vec<PathBuf>,
    /// Whether no other part can break. If not, these are the likeliest.
    pub(crate) are_all: bool,
}

/// A checker's answer to one question.
#[derive(Clone, Debug)]
pub(crate) struct Answer {
    /// `Proven` or `Settled`. It holds for the files that have no gap.
    pub(crate) verdict: Verdict,
    /// The problems found. A file that was asked about and is not listed has none.
    pub(crate) files: BTreeMap<PathBuf, Vec<Diagnostic>>,
    pub(crate) gaps: Gaps,
    /// What is worth saying once about how the checker sees the project.
    pub(crate) remarks: BTreeSet<String>,
    /// The files for which the project has no build settings, so that the checker had to guess them.
    pub(crate) unbuilt: BTreeSet<PathBuf>,
    /// The 0-based lines that a preprocessor has skipped.
    pub(crate) inactive: BTreeMap<PathBuf, Vec<Range<usize>>>,
    pub(crate) covered: Covered,
    /// Whether it was stopped by errors that are another checker's to report.
    pub(crate) is_blocked: bool,
    /// Whether its earlier answers would now be given with other severities.
    pub(crate) outdates_earlier_ones: bool,
    /// The files other than sources that it has read, each with a source for which it did.
    pub(crate) inputs: Vec<(PathBuf, PathBuf)>,
}

/// The files that a run over a whole root has checked.
#[derive(Clone, Debug, Default)]
pub(crate) enum Covered {
    #[default]
    All,
    /// Only from a checker that can [leave parts out](Checker::ask_narrowly).
    Only(Arc<HashSet<PathBuf>>),
}

impl Covered {
    pub(crate) fn has(&self, path: &Path) -> bool {
        match self {
            Self::All => true,
            Self::Only(files) => files.contains(path),
        }
    }

    pub(crate) fn is_all(&self) -> bool {
        matches!(self, Self::All)
    }

    pub(crate) fn union(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Only(one), Self::Only(other)) if other.is_subset(one) => self.clone(),
            (Self::Only(one), Self::Only(other)) => Self::Only(Arc::new(&**one | &**other)),
            _ => Self::All,
        }
    }
}

impl Default for Answer {
    /// A checker's word that it found nothing.
    fn default() -> Self {
        Self {
            verdict: Verdict::Proven,
            files: BTreeMap::new(),
            gaps: Gaps::new(),
            remarks: BTreeSet::new(),
            unbuilt: BTreeSet::new(),
            inactive: BTreeMap::new(),
            covered: Covered::All,
            is_blocked: false,
            outdates_earlier_ones: false,
            inputs: Vec::new(),
        }
    }
}
