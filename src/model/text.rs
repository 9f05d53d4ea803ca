//! The text of a source file.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Source text, cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) struct Text(Arc<str>);

impl Text {
    /// Reads a file's bytes as an editor would. `None` for a binary file.
    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
        // A stray NUL further on is a fault for the checker to report, as it is for git.
        let is_binary = text.bytes().take(8000).any(|byte| byte == 0);
        (!is_binary).then(|| Self::from(&*text))
    }
}

impl From<&str> for Text {
    /// Drops a byte-order mark, which would shift every column of the first line.
    fn from(text: &str) -> Self {
        Self(text.strip_prefix('\u{feff}').unwrap_or(text).into())
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        (*text).to_owned()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// Splits at `\n`, `\r\n` and `\r`, as LSP does. What follows the last break is a line, even if
/// empty.
pub(crate) fn lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut rest = text;
    while let Some(end) = rest.find(['\n', '\r']) {
        lines.push(&rest[..end]);
        let width = if rest[end..].starts_with("\r\n") { 2 } else { 1 };
        rest = &rest[end + width..];
    }
    lines.push(rest);
    lines
}

/// The runs of letters, digits and underscores that do not start with a digit.
pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_character(c))
        .filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}

pub(crate) fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether `word` stands in `text` as a whole word.
pub(crate) fn mentions(text: &str, word: &str) -> bool {
    places(text, word).next().is_some()
}

/// The offsets at which `word` stands as a whole word.
pub(crate) fn places<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_whole = move |&at: &usize| {
        !text[..at].ends_with(is_word_character)
            && !text[at + word.len()..].starts_with(is_word_character)
    };
    text.match_indices(word).map(|(at, _)| at).filter(is_whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_as_people_save_them_decode_alike() {
        assert_eq!(&*Text::decode(b"\xef\xbb\xbfx = 1").unwrap(), "x = 1");
        assert_eq!(&*Text::decode(b"\xff\xfex\0=\x001\0").unwrap(), "x=1");
        assert_eq!(Text::decode(b"caf\xe9 = 1").unwrap().chars().count(), 8);
        assert_eq!(Text::decode(b"\x7fELF\0\0"), None);
    }

    #[test]
    fn every_line_ending_ends_a_line() {
        assert_eq!(lines("a\nb\r\nc\rd"), ["a", "b", "c", "d"]);
        assert_eq!(lines("a\n"), ["a", ""]);
    }
}
