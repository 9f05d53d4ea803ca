//! The kinds of `kinds.toml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::model::diagnostic::Diagnostic;
use crate::model::kind::Kind;

/// For each code, the kinds that it can be, each with a text that the message must then hold.
static BY_CODE: LazyLock<HashMap<String, Vec<(String, Kind)>>> = LazyLock::new(|| {
    let table: HashMap<Kind, Vec<String>> =
        toml::from_str(include_str!("kinds.toml")).expect("kinds.toml is tested");
    let mut by_code = HashMap::<_, Vec<_>>::new();
    for (kind, entries) in table {
        for entry in entries {
            let (code, text) = entry.split_once(": ").unwrap_or((&entry, ""));
            by_code.entry(code.to_owned()).or_default().push((text.to_owned(), kind));
        }
    }
    // The entry with the longest text is the most specific.
    for kinds in by_code.values_mut() {
        kinds.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
    }
    by_code
});

pub(super) fn kind_of(found: &Diagnostic) -> Option<Kind> {
    let listed = found.code.as_ref().and_then(|code| BY_CODE.get(code)).into_iter().flatten();
    let mut fitting = listed.filter(|(text, _)| found.message.contains(text));
    let kind = fitting.next().map(|(_, kind)| *kind);
    // rustc stops at any error, and the other checkers only at bad syntax.
    let is_syntax =
        found.masks && (found.code.is_none() || found.source.as_deref() != Some("rustc"));
    kind.or(is_syntax.then_some(Kind::Syntax))
}
