//! Names by which a code host knows a problem again in a later commit.

use std::collections::HashMap;

use crate::config::name_hash::NameHash;
use crate::model::citation::without_places;
use crate::model::diagnostic::Diagnostic;
use crate::model::matching::{line_of, squeezed};
use crate::model::text::lines;

/// One for each of a file's problems. None depends on a line's number or spacing, and no two are equal.
pub(super) fn fingerprints(name: &str, text: &str, problems: &[Diagnostic]) -> Vec<String> {
    let (lines, mut seen) = (lines(text), HashMap::<_, usize>::new());
    let fingerprint = |found: &Diagnostic| {
        let parts =
            [rule(found), without_places(&found.message), squeezed(lines.get(line_of(found)))];
        let earlier = seen.entry(parts.clone()).and_modify(|it| *it += 1).or_default().to_string();
        parts
            .iter()
            .chain([&earlier])
            .fold(NameHash::default().text(name), |all, it| all.text(it))
            .hex()
    };
    problems.iter().map(fingerprint).collect()
}

/// `SOURCE/CODE`.
pub(super) fn rule(found: &Diagnostic) -> String {
    let source = found.source.as_deref().unwrap_or("aftercheck");
    found.code.as_ref().map_or_else(|| source.to_owned(), |code| format!("{source}/{code}"))
}
