//! Converts between our positions and a server's.

use serde::{Deserialize, Serialize};

use super::text::lines;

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

/// A text's lines, as one server counts them.
pub(crate) struct LineIndex<'a> {
    lines: Vec<&'a str>,
    encoding: Encoding,
}

impl<'a> LineIndex<'a> {
    pub(crate) fn new(text: &'a str, encoding: Encoding) -> Self {
        Self { lines: lines(text), encoding }
    }

    /// Our position for a server's 0-based one. Whatever lies past an end is moved to that end.
    pub(crate) fn decode(&self, line: usize, units: usize) -> Position {
        let last = self.lines.len() - 1;
        let (line, units) = if line > last { (last, usize::MAX) } else { (line, units) };
        let mut used = 0;
        let before = self.lines[line].chars().take_while(|&c| {
            used += self.encoding.width(c);
            used <= units
        });
        Position::new(one_based(line), one_based(before.count()))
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
        fn agrees_with_rust_analyzers_index(text in "[aé€😀\n]{0,30}") {
            let oracle = line_index::LineIndex::new(&text);
            for (offset, _) in text.char_indices() {
                let bytes = oracle.line_col(TextSize::try_from(offset).unwrap());
                let utf16 = oracle.to_wide(WideEncoding::Utf16, bytes).unwrap().col;
                let utf32 = oracle.to_wide(WideEncoding::Utf32, bytes).unwrap().col;
                let ours = Position::new(bytes.line + 1, utf32 + 1);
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
