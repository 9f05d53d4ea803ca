//! What a session knows of one diagnostic: whose it is, and whether the agent has been told.

use serde::{Deserialize, Serialize, Serializer};

use super::backlog::Edits;
use crate::files::Revision;
use crate::model::details::SharedDetails;
use crate::model::diagnostic::Diagnostic;
use crate::model::report::Cause;

#[derive(Clone, Serialize, Deserialize)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts, in a stored format")]
pub(super) struct Entry {
    #[serde(serialize_with = "without_details")]
    pub(super) diagnostic: Diagnostic,
    /// `None` for a diagnostic that is not this session's.
    pub(super) cause: Option<Cause>,
    #[serde(rename = "telling")]
    pub(super) delivery: Delivery,
    /// Whether it was left at the end of a turn, at which an error sends the agent back.
    pub(super) has_blocked: bool,
    /// The revision at which it was last found. `None` once it has been saved and loaded.
    #[serde(skip)]
    pub(super) revision: Option<Revision>,
    /// It is no longer found, but a gap or a later error may be the reason.
    pub(super) is_hidden: bool,
    /// Git has swapped files since it was last found. If it is gone, git may bring it back.
    #[serde(default)]
    pub(super) may_return: bool,
    /// Whether it can hide others, as bad syntax does. [`Diagnostic::masks`] is not saved.
    pub(super) masks: bool,
    /// A stand-in's error is certain only while nothing defines this attribute.
    #[serde(default)]
    pub(super) missing_attribute: Option<String>,
    /// The edit with which it was first found. For an old one, the edit with which it last came back
    /// from being hidden, or 0.
    pub(super) since: u64,
    /// The edit with which it was last found.
    pub(super) last_seen: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Delivery {
    Pending,
    /// The next edit may well remove it, so it waits for the end of the turn.
    Deferred,
    /// The agent knows of it, or could, so its fix is worth telling.
    Told,
    /// Neither it nor its fix is mentioned.
    Silent,
}

/// Which edits a comparison took out, and what that makes of a new diagnostic.
#[derive(Clone)]
pub(super) struct Blame {
    pub(super) edits: Edits,
    pub(super) cause: Cause,
    /// Whether this is the first check for a single edit, rather than a later one for some.
    pub(super) is_first_check: bool,
    /// Whether all earlier edits have had their first check. If not, the agent may never have heard of
    /// what the baseline has, and its fix is not worth telling.
    pub(super) earlier_edits_were_checked: bool,
}

impl Blame {
    /// The blame for any check but an edit's first.
    pub(super) fn later(edits: Edits, cause: Cause) -> Self {
        Self { edits, cause, is_first_check: false, earlier_edits_were_checked: false }
    }
}

impl Entry {
    pub(super) fn old(diagnostic: &Diagnostic, blame: &Blame) -> Self {
        Self {
            diagnostic: diagnostic.clone(),
            cause: None,
            delivery: Delivery::Silent,
            has_blocked: false,
            revision: None,
            is_hidden: false,
            may_return: false,
            masks: diagnostic.masks,
            missing_attribute: None,
            since: 0,
            last_seen: blame.edits.start().saturating_sub(1),
        }
    }

    /// It is to be told again, as the result of an earlier edit.
    pub(super) fn requeue(&mut self) {
        (self.delivery, self.cause) = (Delivery::Pending, self.cause.map(Cause::belated));
    }

    pub(super) fn has_come_back(&self) -> bool {
        self.cause.is_none() && self.since > 0
    }

    pub(super) fn is_own(&self) -> bool {
        self.cause.is_some() && !self.is_hidden
    }

    /// Whether it may send the agent back.
    pub(super) fn is_blamed_error(&self) -> bool {
        self.diagnostic.is_error() && self.cause.is_some_and(|cause| cause != Cause::Unknown)
    }

    /// Whether it does so if the turn ends now.
    pub(super) fn would_block(&self) -> bool {
        self.is_blamed_error() && !self.has_blocked
    }
}

/// A loaded entry is found again before it is told, so its details need not be saved.
fn without_details<S: Serializer>(found: &Diagnostic, serializer: S) -> Result<S::Ok, S::Error> {
    Diagnostic { details: SharedDetails::default(), ..found.clone() }.serialize(serializer)
}
