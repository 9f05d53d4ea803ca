//! What a checker gives with a problem besides its place and message.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::escape::shorten;
use super::json::weight;
use super::position::Position;

/// Results are kept, saved and sent on, so their size is bounded when they are read.
pub(crate) const MAX_TEXT_CHARACTERS: usize = 4000;
/// Of one problem's related places, of its notes and of its suggestions.
pub(crate) const MAX_ITEMS: usize = 32;
/// Of one suggestion's edits, and of one problem's data.
const MAX_PAYLOAD_BYTES: usize = 64 << 10;

/// Another place that explains a problem, such as the declaration that a call does not fit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RelatedPlace {
    /// The file, as an absolute path. It may lie outside the project.
    pub path: PathBuf,
    /// The 1-based line.
    pub line: u32,
    /// The 1-based column, in code points.
    pub column: u32,
    /// What the checker says of this place.
    pub message: String,
}

/// Replaces a range of a file. An empty range inserts, and an empty text deletes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextEdit {
    /// The file, as an absolute path.
    pub path: PathBuf,
    /// Where the range starts.
    pub start: Position,
    /// Just past the range's end.
    pub end: Position,
    /// What takes its place.
    pub new_text: String,
}

/// A change that the checker proposes for a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Suggestion {
    /// The checker's words for it.
    pub title: String,
    /// To be applied together. Their ranges refer to the texts that were checked.
    pub edits: Vec<TextEdit>,
    /// Whether the checker says that it can be applied without review.
    pub is_safe: bool,
}

impl RelatedPlace {
    pub(crate) fn new(path: PathBuf, at: Position, message: &str) -> Self {
        let message = shorten(message, MAX_TEXT_CHARACTERS);
        Self { path, line: at.line, column: at.column, message }
    }
}

impl TextEdit {
    /// An edit that replaces the range from `start` up to `end`.
    pub fn new(
        path: impl Into<PathBuf>,
        start: Position,
        end: Position,
        new_text: impl Into<String>,
    ) -> Self {
        Self { path: path.into(), start, end: end.max(start), new_text: new_text.into() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Details {
    pub(crate) related: Vec<RelatedPlace>,
    pub(crate) notes: Vec<String>,
    pub(crate) suggestions: Vec<Suggestion>,
    pub(crate) data: Option<Value>,
}

/// One problem's details, cheap to clone. All values compare as equal, so that a problem stays the
/// same problem when a server renumbers its `data` or a related place moves.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedDetails(Option<Arc<Details>>);

impl SharedDetails {
    /// Words and lists are shortened. Edits and data that are too large are dropped whole, since a
    /// part of them would be wrong.
    pub(crate) fn bounded(mut details: Details) -> Self {
        let Details { related, notes, suggestions, data } = &mut details;
        let size = |edit: &TextEdit| size_of::<TextEdit>() + edit.new_text.len();
        suggestions.retain(|it| it.edits.iter().map(size).sum::<usize>() <= MAX_PAYLOAD_BYTES);
        data.take_if(|data| weight(data) > MAX_PAYLOAD_BYTES);
        related.truncate(MAX_ITEMS);
        notes.truncate(MAX_ITEMS);
        suggestions.truncate(MAX_ITEMS);
        for text in notes.iter_mut().chain(suggestions.iter_mut().map(|it| &mut it.title)) {
            *text = shorten(text, MAX_TEXT_CHARACTERS);
        }
        Self((details != Details::default()).then(|| Arc::new(details)))
    }

    pub(crate) fn get(&self) -> Option<&Details> {
        self.0.as_deref()
    }

    /// Makes the paths that lie below `root` relative to it.
    pub(crate) fn strip_root(&mut self, root: &Path) {
        let Some(Details { related, suggestions, .. }) = self.0.as_mut().map(Arc::make_mut) else {
            return;
        };
        let edited = suggestions.iter_mut().flat_map(|it| &mut it.edits).map(|edit| &mut edit.path);
        for path in related.iter_mut().map(|place| &mut place.path).chain(edited) {
            if let Ok(relative) = path.strip_prefix(root) {
                *path = relative.to_owned();
            }
        }
    }
}

impl PartialEq for SharedDetails {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for SharedDetails {}

impl PartialOrd for SharedDetails {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for SharedDetails {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl Hash for SharedDetails {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_words_are_cut_and_large_edits_and_data_are_dropped_whole() {
        let (huge, at) = ("x".repeat(1 << 17), Position::new(1, 1));
        let suggestion = |text: &str| Suggestion {
            title: huge.clone(),
            edits: vec![TextEdit::new("/a", at, at, text)],
            is_safe: true,
        };
        let bounded = SharedDetails::bounded(Details {
            related: vec![RelatedPlace::new("/a".into(), at, &huge); 100],
            notes: vec![huge.clone(); 100],
            suggestions: vec![suggestion(&huge), suggestion("small")],
            data: Some(huge.clone().into()),
        });
        let Details { related, notes, suggestions, data } = bounded.get().unwrap();
        assert_eq!((related.len(), notes.len(), suggestions.len()), (MAX_ITEMS, MAX_ITEMS, 1));
        assert_eq!((&*suggestions[0].edits[0].new_text, data), ("small", &None));
        for text in [&related[0].message, &notes[0], &suggestions[0].title] {
            assert_eq!(text.chars().count(), MAX_TEXT_CHARACTERS);
        }
    }
}
