//! Renames a macro of C or C++ by its spelling, which servers refuse to do.

use std::path::Path;

use crate::checkers::language;
use crate::model::details::TextEdit;
use crate::model::position::{Encoding, LineIndex, Position};
use crate::model::text::{identifiers, lines, places};

pub(super) fn is_defined_at(text: &str, at: Position, name: &str) -> bool {
    let line = lines(text).get((at.line as usize).saturating_sub(1)).copied().unwrap_or_default();
    line.trim_start().starts_with('#') && identifiers(line).take(2).eq(["define", name])
}

/// Whether a macro that `home` defines can be used in `file`.
pub(super) fn reaches(home: &Path, file: &Path) -> bool {
    file == home
        || (language::is_header(home)
            && language::is_code(file)
            && language::are_related(home, file))
}

/// A macro stands for its word wherever that is outside a string.
pub(super) fn edits(path: &Path, text: &str, old: &str, new: &str) -> Vec<TextEdit> {
    let index = LineIndex::new(text, Encoding::Utf32);
    let is_code = |at: &usize| {
        text[..*at].rsplit('\n').next().is_some_and(|it| it.matches('"').count() % 2 == 0)
    };
    let edit = |at| TextEdit::new(path, index.position(at), index.position(at + old.len()), new);
    places(text, old).filter(is_code).map(edit).collect()
}
