//! The text of a source file.

use std::ops::Deref;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use serde::{Deserialize, Serialize};

/// Source text, cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(crate) struct Text(Arc<str>);

impl Text {
    /// Reads a file's bytes as an editor would. `None` for a binary file.
    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let (text, _, is_malformed) = UTF_8.decode(bytes);
        // A source may hold a NUL in a string, and a stray one is for the checker to report.
        let mut start = text.bytes().take(8000).take_while(|byte| is_malformed || *byte != b'\n');
        (!start.any(|byte| byte == 0)).then(|| Self::from(&*text))
    }

    /// The bytes for a file that held `original`, in its encoding. `None` if that is not known, and
    /// this text does not keep its foreign characters just as they were.
    pub(crate) fn encode_like(&self, original: &[u8]) -> Option<Vec<u8>> {
        let (encoding, mark) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
        let mut bytes = original[..mark].to_vec();
        if encoding != UTF_8 {
            let unit = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            bytes.extend(self.encode_utf16().flat_map(unit));
            return (!encoding.decode(original).2).then_some(bytes);
        }
        if str::from_utf8(original).is_ok() {
            return Some([&bytes, self.as_bytes()].concat());
        }
        // Decoding put one replacement character for each run of bytes that is no UTF-8.
        let decoded = Self::decode(original)?;
        let foreign = |text: &str| text.replace(|c: char| c.is_ascii(), "");
        let mut replaced = original.utf8_chunks().flat_map(|chunk| {
            let genuine = chunk.valid().matches(char::REPLACEMENT_CHARACTER).map(str::as_bytes);
            genuine.chain([chunk.invalid()])
        });
        for part in self.split(char::REPLACEMENT_CHARACTER) {
            bytes.extend(part.bytes().chain(replaced.next().unwrap_or_default().iter().copied()));
        }
        (foreign(self) == foreign(&decoded)).then_some(bytes)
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

/// How many bytes of white space a line begins with.
pub(crate) fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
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
        assert_eq!(Text::decode(b"\x89PNG\r\n\x1a\n\0"), None);
        assert_eq!(&*Text::decode(b"x = `\n\0`").unwrap(), "x = `\n\0`");
    }

    #[test]
    fn a_changed_text_keeps_its_files_encoding() {
        let renamed = |bytes: &[u8], name: &str| {
            Text::from(Text::decode(bytes).unwrap().replace('x', name)).encode_like(bytes)
        };
        assert_eq!(renamed(b"\xef\xbb\xbfx\r\n", "\u{e9}").unwrap(), b"\xef\xbb\xbf\xc3\xa9\r\n");
        assert_eq!(renamed(b"\xff\xfex\0=\0", "y").unwrap(), b"\xff\xfey\0=\0");
        assert_eq!(renamed(b"\xfe\xff\0x", "y").unwrap(), b"\xfe\xff\0y");
        assert_eq!(renamed(b"\xe9 x \xe8\xfc x", "yy").unwrap(), b"\xe9 yy \xe8\xfc yy");
        assert_eq!(renamed(b"\xe9 x", "\u{e9}"), None);
    }

    #[test]
    fn every_line_ending_ends_a_line() {
        assert_eq!(lines("a\nb\r\nc\rd"), ["a", "b", "c", "d"]);
        assert_eq!(lines("a\n"), ["a", ""]);
    }
}
