//! What goes with a problem besides its place and message.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RelatedPlace {
    /// The file, as an absolute path. It may lie outside the project.
    pub path: PathBuf,
    /// The 1-based line.
    pub line: u32,
    /// The 1-based column, in code points.
    pub column: u32,
    /// What this place has to do with the problem.
    pub message: String,
    /// Its source line or whole signature, on one line. Only the places that a model is shown have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// Replaces a range of a file. An empty range inserts, and an empty text deletes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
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

/// A change of the problem's own file that is meant to mend it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fix {
    /// What it does, in words.
    pub title: String,
    /// To be applied together.
    pub edits: Vec<TextEdit>,
    /// Whether it was tried in memory, and alone among those tried removed the error without adding one.
    pub verified: bool,
}

/// Where a problem starts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Location {
    pub(crate) path: PathBuf,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

/// A line of a notebook's cell. Both count from 1, and cells of every kind count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub(crate) number: u32,
    pub(crate) line: u32,
}

impl RelatedPlace {
    pub(crate) fn new(path: PathBuf, at: Position, message: &str) -> Self {
        let message = shorten(message, MAX_TEXT_CHARACTERS);
        Self { path, line: at.line, column: at.column, message, text: None }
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

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Details {
    pub(crate) related: Vec<RelatedPlace>,
    #[serde(skip)]
    pub(crate) notes: Vec<String>,
    #[serde(skip)]
    pub(crate) suggestions: Vec<Suggestion>,
    #[serde(skip)]
    pub(crate) data: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cell: Option<Cell>,

    // The rest is not the checker's. It is added just before a problem is told.
    pub(crate) fixes: Vec<Fix>,
    /// Unless the reader has just written it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) source_line: Option<String>,
    /// Those of the notes that are worth a model's reading.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) help: Vec<String>,
    /// The problem that has the same cause, and is told in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) same_as: Option<Location>,
}

static NO_DETAILS: LazyLock<Details> = LazyLock::new(Details::default);

/// One problem's details, cheap to clone. All values compare as equal, so that a problem stays the
/// same problem when a server renumbers its `data` or a related place moves.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedDetails(Option<Arc<Details>>);

impl SharedDetails {
    /// Words and lists are shortened. Edits and data that are too large are dropped whole, since a
    /// part of them would be wrong.
    pub(crate) fn bounded(mut details: Details) -> Self {
        let Details { related, notes, suggestions, data, .. } = &mut details;
        let size = |edit: &TextEdit| size_of::<TextEdit>() + edit.new_text.len();
        suggestions.retain(|it| it.edits.iter().map(size).sum::<usize>() <= MAX_PAYLOAD_BYTES);
        data.take_if(|data| weight(data) > MAX_PAYLOAD_BYTES);
        // JSON has no way to hold any other.
        related.retain(|place| place.path.to_str().is_some());
        related.truncate(MAX_ITEMS);
        notes.truncate(MAX_ITEMS);
        suggestions.truncate(MAX_ITEMS);
        for text in notes.iter_mut().chain(suggestions.iter_mut().map(|it| &mut it.title)) {
            *text = shorten(text, MAX_TEXT_CHARACTERS);
        }
        Self((details != Details::default()).then(|| Arc::new(details)))
    }

    pub(crate) fn get_mut(&mut self) -> &mut Details {
        Arc::make_mut(self.0.get_or_insert_default())
    }

    /// Makes the paths that lie below `root` relative to it.
    pub(crate) fn strip_root(&mut self, root: &Path) {
        let Some(details) = self.0.as_mut().map(Arc::make_mut) else { return };
        let Details { related, suggestions, fixes, same_as, .. } = details;
        let edits = suggestions.iter_mut().flat_map(|it| &mut it.edits);
        let edits = edits.chain(fixes.iter_mut().flat_map(|it| &mut it.edits));
        let places = related.iter_mut().map(|it| &mut it.path);
        let places = places.chain(same_as.as_mut().map(|it| &mut it.path));
        for path in places.chain(edits.map(|edit| &mut edit.path)) {
            if let Ok(relative) = path.strip_prefix(root) {
                *path = relative.to_owned();
            }
        }
    }
}

impl Deref for SharedDetails {
    type Target = Details;

    fn deref(&self) -> &Details {
        self.0.as_deref().unwrap_or(&NO_DETAILS)
    }
}

impl Serialize for SharedDetails {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SharedDetails {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Details::deserialize(deserializer).map(Self::bounded)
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
            ..Details::default()
        });
        let Details { related, notes, suggestions, data, .. } = &*bounded;
        assert_eq!((related.len(), notes.len(), suggestions.len()), (MAX_ITEMS, MAX_ITEMS, 1));
        assert_eq!((&*suggestions[0].edits[0].new_text, data), ("small", &None));
        for text in [&related[0].message, &notes[0], &suggestions[0].title] {
            assert_eq!(text.chars().count(), MAX_TEXT_CHARACTERS);
        }
    }
}
