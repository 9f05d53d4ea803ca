//! The version numbers of tools and languages.

use serde::Deserialize;

/// Its first three numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(crate) struct Version(u32, u32, u32);

impl Version {
    pub(crate) const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self(major, minor, patch)
    }

    /// The first numbers in a text that have a dot between them.
    pub(crate) fn first_in(text: &str) -> Option<Self> {
        text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|word| {
            let mut numbers = word.split('.').map(|it| it.parse().ok());
            Some(Self(numbers.next()??, numbers.next()??, numbers.next().flatten().unwrap_or(0)))
        })
    }

    /// Without its last number, which changes no language.
    pub(crate) fn minor(self) -> Self {
        Self(self.0, self.1, 0)
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.0, self.1)?;
        if self.2 > 0 { write!(f, ".{}", self.2) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_among_other_words() {
        for (text, expected) in [
            ("go1.26", "1.26"),
            ("Debian 12 clangd version 14.0.6-12", "14.0.6"),
            ("x/gopls (devel).", ""),
        ] {
            assert_eq!(
                Version::first_in(text).map(|it| it.to_string()).unwrap_or_default(),
                expected
            );
        }
    }
}
