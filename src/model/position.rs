//! Converts between our positions and a server's.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::text::{is_word_character, lines};

/// A place in a text. Both numbers are 1-based, and the column counts code points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

impl Position {
    /// The place at `line` and `column`.
    pub fn new(line: u32, column: u32) -> Self {
        Self { line, column }
    }
}

/// The unit in which a server counts columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name {
            "utf-8" => Some(Self::Utf8),
            "utf-16" => Some(Self::Utf16),
            "utf-32" => Some(Self::Utf32),
            _ => None,
        }
    }

    fn width(self, c: char) -> usize {
        match self {
            Self::Utf8 => c.len_utf8(),
            Self::Utf16 => c.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}

/// How many characters lie between two checkpoints of a long line.
const CHECKPOINT_STRIDE: usize = 128;

/// How far into a line a character lies, in each unit.
#[derive(Clone, Copy, Default)]
struct Offset {
    bytes: usize,
    units: usize,
    characters: usize,
}

/// A text's lines, as one server counts them.
pub(crate) struct LineIndex<'a> {
    lines: Cow<'a, [&'a str]>,
    encoding: Encoding,
    /// Made for a long line when it is first read, since a minified file has all its problems on one.
    checkpoints: RefCell<HashMap<usize, Vec<Offset>>>,
}

impl<'a> LineIndex<'a> {
    pub(crate) fn new(text: &'a str, encoding: Encoding) -> Self {
        Self { lines: lines(text).into(), encoding, checkpoints: RefCell::default() }
    }

    pub(crate) fn of_lines(lines: &'a [&'a str], encoding: Encoding) -> Self {
        Self { lines: lines.into(), encoding, checkpoints: RefCell::default() }
    }

    /// Our position for a server's 0-based one. Whatever lies past an end is moved to that end.
    pub(crate) fn decode(&self, line: usize, units: usize) -> Position {
        let last = self.lines.len() - 1;
        let (line, units) = if line > last { (last, usize::MAX) } else { (line, units) };
        let offset = self.last_offset(line, |offset| offset.units <= units);
        Position::new(one_based(line), one_based(offset.characters))
    }

    /// The text between two of our columns on a 0-based line, as far as it exists.
    pub(crate) fn slice(&self, line: usize, columns: Range<u32>) -> &'a str {
        let Some(text) = self.lines.get(line) else { return "" };
        let byte = |column: u32| self.last_offset(line, |it| it.characters < column as usize).bytes;
        text.get(byte(columns.start)..byte(columns.end)).unwrap_or_default()
    }

    /// How many bytes of the text come before a position. `None` for a line that it does not have.
    pub(crate) fn byte(&self, at: Position) -> Option<usize> {
        let line = at.line.checked_sub(1)? as usize;
        Some(self.start_of(self.lines.get(line)?) + self.slice(line, 1..at.column).len())
    }

    /// The inverse of [`byte`](Self::byte).
    pub(crate) fn position(&self, byte: usize) -> Position {
        let line = self.line_of(byte);
        let inside = byte - self.start_of(self.lines[line]);
        let offset = self.last_offset(line, |it| it.bytes <= inside);
        Position::new(one_based(line), one_based(offset.characters))
    }

    /// The 0-based line that has a byte of the text.
    pub(crate) fn line_of(&self, byte: usize) -> usize {
        self.lines.partition_point(|line| self.start_of(line) <= byte) - 1
    }

    /// The 0-based lines from that of the start to that of the end.
    pub(crate) fn lines_around(&self, bytes: Range<usize>) -> Range<usize> {
        self.line_of(bytes.start)..self.line_of(bytes.end) + 1
    }

    pub(crate) fn lines(&self) -> &[&'a str] {
        &self.lines
    }

    /// All lines are slices of one text.
    fn start_of(&self, line: &str) -> usize {
        line.as_ptr().addr() - self.lines[0].as_ptr().addr()
    }

    /// The last offset in a line for which `is_before` holds, or else the first.
    fn last_offset(&self, line: usize, is_before: impl Fn(&Offset) -> bool) -> Offset {
        let mut start = Offset::default();
        if self.lines[line].len() > CHECKPOINT_STRIDE {
            let mut checkpoints = self.checkpoints.borrow_mut();
            let make = || self.offsets(line, start).step_by(CHECKPOINT_STRIDE).collect();
            let checkpoints = checkpoints.entry(line).or_insert_with(make);
            start = checkpoints[checkpoints.partition_point(&is_before).saturating_sub(1)];
        }
        self.offsets(line, start).take_while(is_before).last().unwrap_or(start)
    }

    /// The offsets of a line's characters from `start` on, and that of its end.
    fn offsets(&self, line: usize, start: Offset) -> impl Iterator<Item = Offset> {
        let mut characters = self.lines[line][start.bytes..].chars();
        std::iter::successors(Some(start), move |offset| {
            characters.next().map(|c| Offset {
                bytes: offset.bytes + c.len_utf8(),
                units: offset.units + self.encoding.width(c),
                characters: offset.characters + 1,
            })
        })
    }

    /// A server's 0-based line and column, or `None` for a place that the text does not have.
    pub(crate) fn encode(&self, at: Position) -> Option<(usize, usize)> {
        let line = at.line.checked_sub(1)? as usize;
        let before = at.column.checked_sub(1)? as usize;
        let text = self.lines.get(line)?;
        let units = text.chars().take(before).map(|c| self.encoding.width(c)).sum();
        (before <= text.chars().count()).then_some((line, units))
    }
}

/// The name that a position is in, or just after.
pub(crate) fn word_at(text: &str, at: Position) -> String {
    let line = lines(text).get(at.line.saturating_sub(1) as usize).copied().unwrap_or_default();
    let offset = line.char_indices().nth(at.column.saturating_sub(1) as usize);
    let before = &line[..offset.map_or(line.len(), |(offset, _)| offset)];
    let start = before.trim_end_matches(is_word_character).len();
    line[start..].chars().take_while(|&c| is_word_character(c)).collect()
}

pub(crate) fn one_based(index: usize) -> u32 {
    u32::try_from(index).map_or(u32::MAX, |index| index.saturating_add(1))
}

#[cfg(test)]
mod tests {
    use line_index::{TextSize, WideEncoding};
    use proptest::prelude::*;

    use super::*;

    const ENCODINGS: [Encoding; 3] = [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32];

    #[test]
    fn a_column_inside_a_character_means_that_character() {
        let index = LineIndex::new("a😀b", Encoding::Utf16);
        assert_eq!(index.decode(0, 2), Position::new(1, 2));
        assert_eq!(index.decode(0, 3), Position::new(1, 3));
    }

    proptest! {
        #[test]
        fn agrees_with_rust_analyzers_index(text in "[aé€😀\n]{0,30}|[aé€😀]{120,270}") {
            let oracle = line_index::LineIndex::new(&text);
            for (offset, _) in text.char_indices() {
                let bytes = oracle.line_col(TextSize::try_from(offset).unwrap());
                let utf16 = oracle.to_wide(WideEncoding::Utf16, bytes).unwrap().col;
                let utf32 = oracle.to_wide(WideEncoding::Utf32, bytes).unwrap().col;
                let ours = Position::new(bytes.line + 1, utf32 + 1);
                let index = LineIndex::new(&text, Encoding::Utf32);
                prop_assert_eq!((index.byte(ours), index.position(offset)), (Some(offset), ours));
                for (encoding, units) in ENCODINGS.into_iter().zip([bytes.col, utf16, utf32]) {
                    let index = LineIndex::new(&text, encoding);
                    let theirs = (bytes.line as usize, units as usize);
                    prop_assert_eq!(index.decode(theirs.0, theirs.1), ours);
                    prop_assert_eq!(index.encode(ours), Some(theirs));
                }
            }
        }

        #[test]
        fn any_position_lands_inside_the_text(
            text in "[aé😀\r\n]{0,20}",
            line in prop_oneof![0..8usize, Just(usize::MAX)],
            units in prop_oneof![0..30usize, Just(usize::MAX)],
        ) {
            for encoding in ENCODINGS {
                let index = LineIndex::new(&text, encoding);
                prop_assert!(index.encode(index.decode(line, units)).is_some());
            }
        }
    }
}
