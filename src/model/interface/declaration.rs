//! One statement at the top of a file, and the lines that it is read from.

use crate::model::comments::without_comments;
use crate::model::digest;
use crate::model::import_graph::Names;
use crate::model::text::{is_word_character, lines};

pub(super) struct Declaration {
    pub(super) names: Names,
    pub(super) is_exported: bool,
    /// Of the text that decides what its names mean.
    pub(super) digest: u64,
    /// The digests of the words in that text.
    pub(super) words: Vec<u64>,
    /// Whether it changes with any name of its file.
    pub(super) is_opaque: bool,
    /// Those of a class's members that do not count towards `digest`, each with a digest of its own.
    pub(super) members: Vec<(String, u64)>,
}

pub(super) struct Line<'a> {
    pub(super) text: &'a str,
    /// Without comments and multi-line strings.
    pub(super) code: String,
    /// How many brackets are open at its start.
    pub(super) depth: usize,
    /// The code outside all brackets, and the outermost brackets themselves.
    pub(super) outer_code: String,
}

impl Declaration {
    pub(super) fn new<'a>(names: Names, texts: impl IntoIterator<Item = &'a str>) -> Self {
        let texts = Vec::from_iter(texts);
        let mut words: Vec<_> = texts.iter().flat_map(|text| words(text)).map(digest).collect();
        words.sort_unstable();
        words.dedup();
        let members = Vec::new();
        Self { names, is_exported: true, digest: digest(&texts), words, is_opaque: false, members }
    }

    /// A name whose meaning is given by another file, or by nothing but `origin`.
    pub(super) fn of_name(name: &str, origin: &impl std::hash::Hash) -> Self {
        Self { digest: digest(origin), ..Self::new([name.to_owned()].into(), []) }
    }
}

impl<'a> Line<'a> {
    /// `None` if a bracket stays open, so that statements cannot be told apart.
    pub(super) fn all(text: &'a str, comment: &str) -> Option<Vec<Self>> {
        let mut open = 0_usize;
        let line = |(text, code): (&'a str, String)| {
            let (depth, mut outer_code) = (open, String::new());
            for c in code.chars() {
                open = open.saturating_sub(")]}".contains(c).into());
                outer_code.extend((open == 0).then_some(c));
                open += usize::from("([{".contains(c));
            }
            Self { text: text.trim_end(), code, depth, outer_code }
        };
        let all = lines(text).into_iter().zip(without_comments(text, comment)).map(line).collect();
        (open == 0).then_some(all)
    }
}

/// JavaScript's names may hold a `$`.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_character(c) && c != '$').filter(|word| !word.is_empty())
}

pub(super) fn names_in(text: &str) -> Names {
    words(text).map(str::to_owned).collect()
}
