//! The questions that a server can answer besides what is wrong.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::details::TextEdit;
use crate::model::position::Position;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Lookup {
    Hover(Position),
    Definition(Position),
    References(Position),
    Completion(Position, usize),
    Symbols,
    /// The whole project's declarations whose name holds this text.
    Declarations(String),
    /// The edits that would give a name this new one.
    Rename(Position, String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Found {
    pub(crate) hover: Option<String>,
    pub(crate) places: Vec<Place>,
    pub(crate) labels: Vec<String>,
    /// How many more labels there were.
    pub(crate) cut: usize,
    pub(crate) edits: Vec<TextEdit>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) path: PathBuf,
    #[serde(flatten)]
    pub(crate) at: Position,
    /// Its source line.
    pub(crate) text: String,
    #[serde(flatten)]
    pub(crate) declares: Option<Declared>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Declared {
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) container: Option<String>,
}

impl Found {
    /// Takes in a further answer to the same lookup.
    pub(crate) fn add(&mut self, mut later: Self) {
        later.places.append(&mut self.places);
        let known = BTreeSet::from_iter(&self.edits);
        later.edits.retain(|edit| !known.contains(edit));
        later.edits.append(&mut self.edits);
        *self = later;
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.hover.is_none() && self.places.is_empty() && self.labels.len() + self.cut == 0
    }
}
