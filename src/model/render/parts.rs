//! What all parts of the model's text have in common.

use std::path::Path;

use crate::model::escape;

pub(super) const MAX_LINE_CHARACTERS: usize = 500;

pub(super) fn name(path: &Path, root: &Path) -> String {
    escape::path(path.strip_prefix(root).unwrap_or(path))
}

/// Appends parts for as long as `text` stays within `limit` bytes, and returns how many.
pub(super) fn append_within(
    text: &mut String,
    parts: impl IntoIterator<Item = String>,
    limit: usize,
) -> usize {
    let append = |part: String| (text.len() + part.len() <= limit).then(|| text.push_str(&part));
    parts.into_iter().map_while(append).count()
}
