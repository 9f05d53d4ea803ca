//! What a session knows of one checker at one root.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::backlog::Backlog;
use super::entry::{Delivery, Entry};
use super::tracked::Tracked;
use crate::checkers::configurations::BuildConfiguration;
use crate::checkers::spec::Spec;
use crate::files::Revision;
use crate::model::diagnostic::Diagnostic;
use crate::model::report::Verdict;

/// The pace of fewer files than this may be twice as slow as that of the rest.
const FEW_FILES: u32 = 12;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct CheckerId {
    pub(super) name: String,
    pub(super) root: PathBuf,
    #[serde(default, skip_serializing_if = "BuildConfiguration::is_active")]
    pub(super) build: BuildConfiguration,
}

/// Why a checker is asked about an edit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    /// Some of its own files were edited.
    #[default]
    Owner,
    /// Its project uses that of this checker.
    User(CheckerId),
    /// It is only a quick preview of this one, which may be itself.
    Preview(CheckerId),
}

/// Whether another build configuration compiles without the session's edits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum BuildHealth {
    #[default]
    Sound,
    Broken,
    /// A turn has ended with it broken, so it is only tried in the background.
    LongBroken,
}

impl BuildHealth {
    pub(super) fn begin_a_turn(&mut self) {
        if *self == Self::Broken {
            *self = Self::LongBroken;
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct CheckerState {
    pub(super) id: CheckerId,
    pub(super) tracked: Tracked,
    pub(super) backlog: Backlog,
    /// The verdict of its latest answer.
    pub(super) verdict: Verdict,
    /// For another build configuration: the edits that have been handed to it.
    #[serde(skip)]
    pub(super) handed: BTreeSet<u64>,
    #[serde(skip)]
    pub(super) health: BuildHealth,
    /// `None` while the caller's configuration has no such checker.
    #[serde(skip)]
    pub(super) spec: Option<Arc<Spec>>,
    /// The revision of the last known change to anything that the checker reads.
    #[serde(skip)]
    pub(super) revision: Revision,
    /// Whether its results may have changed in a way that the revision does not show.
    #[serde(skip)]
    pub(super) must_recheck: bool,
    #[serde(skip)]
    pub(super) has_answered: bool,
    /// Whether the agent has heard that its project, which only uses the edited files, is not checked.
    #[serde(skip)]
    pub(super) is_called_unchecked: bool,
    /// That of a user while all that it has left to check are edits to the sources of other projects.
    #[serde(skip)]
    pub(super) role: Role,
    /// How long the last batches of dependents took, and how many files each had.
    #[serde(skip)]
    batch_times: Vec<(Duration, u32)>,
}

impl CheckerState {
    /// The name under which rules know it.
    pub(super) fn tool_name(&self) -> &str {
        self.spec.as_ref().map_or(&self.id.name, |it| it.tool_name())
    }

    pub(super) fn is_a_linter(&self) -> bool {
        self.spec.as_ref().is_some_and(|it| it.is_a_linter)
    }

    pub(super) fn new(id: CheckerId) -> Self {
        Self { id, ..Self::default() }
    }

    /// The session's diagnostics that must be found again before they can be told.
    pub(super) fn unconfirmed(&self) -> impl Iterator<Item = &Entry> {
        self.tracked.own().filter(|entry| entry.revision < Some(self.revision))
    }

    /// The errors that are known to send the agent back, if the turn ends now.
    pub(super) fn blocking_errors(&self) -> impl Iterator<Item = &Diagnostic> {
        let current = self.tracked.own().filter(|it| it.revision >= Some(self.revision));
        current.filter(|it| it.would_block()).map(|it| &it.diagnostic)
    }

    /// Whether it lets `other` go first, as clippy does `cargo check`.
    pub(super) fn goes_after(&self, other: &CheckerId) -> bool {
        self.spec.as_ref().and_then(|it| it.after.as_ref()) == Some(&other.name)
            && (&self.id.root, &self.id.build) == (&other.root, &other.build)
    }

    /// Whether its project only uses the edited files, and has never been checked. Its failure is then
    /// not the edit's doing.
    pub(super) fn is_an_unproven_user(&self) -> bool {
        self.role != Role::Owner && !self.has_answered
    }

    pub(super) fn needs_recheck(&self) -> bool {
        self.must_recheck
            || self.unconfirmed().any(|it| it.delivery == Delivery::Pending || it.may_return)
    }

    pub(super) fn has_work(&self) -> bool {
        self.backlog.edits().is_some() || !self.tracked.files().is_empty()
    }

    pub(super) fn record_time(&mut self, time: Duration, files: usize) {
        self.batch_times
            .extend(u32::try_from(files).ok().filter(|files| *files > 0).map(|it| (time, it)));
        while is_a_fair_sample(self.batch_times.get(1..).unwrap_or_default()) {
            self.batch_times.remove(0);
        }
    }

    /// How long some files would take at its best recent pace. A server speeds up as it warms, and
    /// giving up too early would leave errors untold. `None` until enough batches have been timed.
    pub(super) fn least_time_for(&self, files: usize) -> Option<Duration> {
        let best = self.batch_times.iter().map(|(time, files)| *time / *files).min()?;
        let files = files.try_into().unwrap_or(u32::MAX);
        // The likeliest files come first, and tend to be the largest.
        let are_few = self.batch_times.iter().map(|(_, files)| files).sum::<u32>() < FEW_FILES;
        let time = best.saturating_mul(files) / if are_few { 2 } else { 1 };
        is_a_fair_sample(&self.batch_times).then_some(time)
    }
}

fn is_a_fair_sample(batches: &[(Duration, u32)]) -> bool {
    batches.len() >= 3
        && batches.iter().map(|(time, _)| time).sum::<Duration>() >= Duration::from_millis(500)
}
