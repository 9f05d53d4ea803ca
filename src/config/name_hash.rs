//! The hash that names files in the state folder. Later releases must find those files, so neither
//! the algorithm nor the bytes that it gets may ever change, and nothing here uses std's `Hash`.

use std::hash::Hasher;
use std::path::{Component, Path, Prefix};

use siphasher::sip::SipHasher13;

/// SipHash-1-3 with a key of zeros, over the parts in the order in which they are added. A number
/// is eight bytes, the least significant first.
#[derive(Default)]
#[must_use]
pub(crate) struct NameHash(SipHasher13);

impl NameHash {
    /// Adds the UTF-8 of `text`, and then the byte 0xff.
    pub(crate) fn text(self, text: &str) -> Self {
        self.bytes(text.as_bytes()).bytes(&[0xff])
    }

    /// Adds the number 0, or the number 1 and then the text.
    pub(crate) fn optional_text(self, text: Option<&str>) -> Self {
        text.into_iter().fold(self.number(text.is_some().into()), Self::text)
    }

    /// Adds how many paths there are, and then each.
    #[cfg(feature = "cli")]
    pub(crate) fn paths(self, paths: &[std::path::PathBuf]) -> Self {
        paths.iter().fold(self.number(paths.len() as u64), |hash, path| hash.path(path))
    }

    /// Adds the components without separators, and then a number made of their lengths, which tells
    /// `a/bc` from `ab/c`.
    pub(crate) fn path(mut self, path: &Path) -> Self {
        let mut lengths = 0_u64;
        for component in path.components() {
            match component {
                Component::Prefix(prefix) => self = self.windows_prefix(prefix.kind()),
                Component::RootDir => {}
                name => {
                    let name = name.as_os_str().as_encoded_bytes();
                    lengths = lengths.wrapping_add(name.len() as u64).rotate_right(2);
                    self = self.bytes(name);
                }
            }
        }
        self.number(lengths)
    }

    pub(crate) fn finish(self) -> u64 {
        self.0.finish()
    }

    /// The hash as 16 hexadecimal digits.
    pub(crate) fn hex(self) -> String {
        format!("{:016x}", self.finish())
    }

    /// Adds a number for the kind of prefix, and then its drive letter, or each name after its
    /// length.
    fn windows_prefix(self, prefix: Prefix<'_>) -> Self {
        let (kind, names) = match prefix {
            Prefix::Verbatim(name) => (0, vec![name]),
            Prefix::VerbatimUNC(server, share) => (1, vec![server, share]),
            Prefix::VerbatimDisk(letter) => return self.number(2).bytes(&[letter]),
            Prefix::DeviceNS(name) => (3, vec![name]),
            Prefix::UNC(server, share) => (4, vec![server, share]),
            Prefix::Disk(letter) => return self.number(5).bytes(&[letter]),
        };
        names.into_iter().fold(self.number(kind), |hash, name| {
            hash.number(name.len() as u64).bytes(name.as_encoded_bytes())
        })
    }

    fn number(self, number: u64) -> Self {
        self.bytes(&number.to_le_bytes())
    }

    fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.write(bytes);
        self
    }
}

#[cfg(all(test, feature = "cli"))]
mod tests {
    use super::*;

    /// The values are from the files that release 0.1.0 made for `tests/fixtures/formats/1`.
    #[test]
    fn names_are_those_of_the_first_release() {
        let (new, project) = (NameHash::default, Path::new("/tmp/formats/project"));
        // A socket's name begins with the hash of the state folder and the workspace.
        let state = || new().path(Path::new("/tmp/formats/state"));
        let edit = new().text("Edit").paths(&[project.join("limit.toy")]).optional_text(None);
        for (hash, released) in [
            (new().path(project), "0373d01e3fd9333e"),
            (new().path(Path::new("/tmp//formats/./project/")), "0373d01e3fd9333e"),
            (state().path(project), "7a78fd6f4445989b"),
            (state().path(Path::new("/tmp/formats/other")), "6caeabca5896dc02"),
            (new().text("main"), "c8c7a99bb88e156b"),
            (new().text("main").optional_text(None), "b594c3d7ee847925"),
            (new().text("main").optional_text(Some("helper")), "ac6b260a8b62ee1b"),
            (new().text("Bash").paths(&[]).optional_text(Some("make")), "f84672e701326662"),
            (edit, "fc2e4a6a4a9cc4a7"),
        ] {
            assert_eq!(hash.hex(), released);
        }
    }
}
