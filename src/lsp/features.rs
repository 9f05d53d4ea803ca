//! The public results of a request for symbols or completions.

use crate::model::position::Position;

/// One entry of a document's outline.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// Its name.
    pub name: String,
    /// What it is, such as `function` or `enum member`.
    pub kind: &'static str,
    /// The name of the symbol that holds it.
    pub container: Option<String>,
    /// Where its name stands, or its declaration if the server does not say.
    pub position: Position,
}

/// What could be typed at a position.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completions {
    /// The labels, the server's best first.
    pub labels: Vec<String>,
    /// How many more the limit cut off.
    pub cut: usize,
}
