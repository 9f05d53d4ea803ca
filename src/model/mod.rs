//! Values and pure functions. Nothing here touches a file, a process or a clock.

pub(crate) mod abridge;
pub(crate) mod annotations;
pub(crate) mod certainty;
pub(crate) mod change_set;
pub(crate) mod citation;
pub(crate) mod comments;
pub(crate) mod condition;
pub(crate) mod conflict;
pub(crate) mod declaration;
pub(crate) mod details;
pub(crate) mod diagnostic;
pub(crate) mod edits;
pub(crate) mod embedded;
pub(crate) mod escape;
pub(crate) mod impact;
pub(crate) mod import_graph;
pub(crate) mod interface;
pub(crate) mod json;
pub(crate) mod kind;
pub(crate) mod ledger;
pub(crate) mod line_diff;
pub(crate) mod matching;
mod merge;
pub(crate) mod notebook;
pub(crate) mod patch;
pub(crate) mod position;
pub(crate) mod render;
pub(crate) mod report;
pub(crate) mod subject;
#[cfg(test)]
mod tests;
pub(crate) mod text;
pub(crate) mod tool_call;
pub(crate) mod unified_diff;
pub(crate) mod uri;
pub(crate) mod version;

/// `1 error`, `2 errors`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// A hash that is the same in every run of one build. Another Rust release may change it, so it
/// must not name a file: `config::name_hash` does that.
pub(crate) fn digest(value: &(impl std::hash::Hash + ?Sized)) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// The valid name that a mistaken one is most like.
pub(crate) fn nearest<'a>(wrong: &str, valid: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let likeness = |name: &str| {
        let is_part = wrong.len() > 3 && name.contains(&wrong);
        strsim::normalized_damerau_levenshtein(&wrong, name) + f64::from(is_part) / 2.0
    };
    valid.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
