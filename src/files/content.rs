//! What a file held at one time, and how that changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::text::Text;
use crate::model::{digest, line_diff};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Content {
    Absent,
    Text(Text),
    /// Not source text, or not kept. The number tells one version from another.
    Opaque(u64),
}

impl Content {
    pub(crate) fn text(&self) -> Option<&Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(super) fn id(&self) -> u64 {
        match self {
            Self::Absent => 0,
            Self::Text(text) => digest(text),
            Self::Opaque(id) => *id,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Change {
    pub(crate) before: Content,
    pub(crate) after: Content,
}

impl Change {
    /// What the file would hold without this change, given that it now holds `current`.
    pub(crate) fn undone_from(&self, current: &Content) -> Content {
        match (&self.before, &self.after, current) {
            _ if *current == self.after => self.before.clone(),
            (Content::Text(before), Content::Text(after), Content::Text(current)) => {
                Content::Text(line_diff::undo(before, after, current).into())
            }
            (before, Content::Text(_), Content::Text(_)) => before.clone(),
            // Someone else has since created or deleted it.
            _ => current.clone(),
        }
    }
}

pub(crate) type Changes = BTreeMap<PathBuf, Change>;

/// Makes `changes` cover a later change by the same author too. One that it cancels is dropped.
pub(crate) fn extend(changes: &mut Changes, path: &Path, later: &Change) {
    let before = changes
        .remove(path)
        .map_or_else(|| later.before.clone(), |earlier| earlier.undone_from(&later.before));
    if before != later.after {
        changes.insert(path.to_owned(), Change { before, after: later.after.clone() });
    }
}

/// Names one state of all files: the same contents give the same value, however they were reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    /// The state in which one file holds the other of two contents.
    #[must_use]
    pub(crate) fn swapping(self, path: &Path, one: &Content, other: &Content) -> Self {
        Self(self.0 ^ digest(&(path, one.id())) ^ digest(&(path, other.id())))
    }
}
