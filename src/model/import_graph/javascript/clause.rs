//! Which names an import takes from its module.

use std::collections::BTreeSet;

use crate::model::import_graph::import::{ALL, Takes};
use crate::model::text::{identifiers, is_word_character};

const MAX_BLOCKS: usize = 16;
/// How far before its specifier the beginning of an import is looked for.
const MAX_CLAUSE_BYTES: usize = 8000;

/// What an import or export takes, by the text before its `from`.
pub(super) fn imported(before: &str) -> Takes {
    match clause_before(before) {
        clause if is_generated(before, clause) => Takes::nothing(),
        clause => clause.map_or(Takes::Unknown, takes),
    }
}

/// Whether the text before a `from` shows it to be in a template string, as where code is generated.
fn is_generated(before: &str, clause: Option<&str>) -> bool {
    let near = end_of(before);
    let line = near.rsplit('\n').next().unwrap_or(near);
    // Minified code has whole templates before its imports, and a comment may have one backtick.
    let is_open = line.matches('`').count() == 1 && !line.contains("*/") && near.contains('\n');
    is_open || clause.is_some_and(|it| it.contains("${") && !it.contains([';', '\'', '"']))
}

/// What a call of `require` takes, by the text before it and that from its argument on.
pub(super) fn required(before: &str, rest: &str, is_typescript: bool) -> Takes {
    let is_whole =
        rest.split_once(')').is_some_and(|it| !it.1.trim_start().starts_with(['.', '(', '[', '?']));
    let is_an_import = |clause: &str| {
        let name =
            clause.trim_end().strip_suffix('=').map(|it| it.split_whitespace().collect::<Vec<_>>());
        matches!(name.as_deref(), Some([_] | ["type", _]))
    };
    match is_typescript {
        // There it is a function like any other, except in `import a = require("a")`.
        true if !clause_before(before).is_some_and(is_an_import) => Takes::nothing(),
        false if is_whole && before.ends_with("module.exports = ") => Takes::Reexport,
        false if is_whole => unpacked(before).unwrap_or(Takes::Unknown),
        _ => Takes::Unknown,
    }
}

/// What `import("a")` takes, by the text after its specifier. In a type, as the declarations that a compiler
/// writes have many, one name follows.
pub(super) fn selected(after: &str) -> Takes {
    let member = after.strip_prefix(").").and_then(|it| {
        it.split_once(|c| !is_word_character(c) && c != '$').map(|(name, _)| name.to_owned())
    });
    match member.filter(|it| !["", "then", "catch", "finally"].contains(&&**it)) {
        Some(name) => Takes::Names(vec![(name.clone(), name)]),
        None => Takes::Unknown,
    }
}

/// What `const { a, b: c } =` takes, if `before` ends so.
fn unpacked(before: &str) -> Option<Takes> {
    let pattern = before.trim_end().strip_suffix('=')?.trim_end().strip_suffix('}')?;
    let near = end_of(pattern);
    let (_, names) = near.rsplit_once('{')?;
    (!names.contains('}')).then(|| takes(&format!("{{{}}}", names.replace(':', " as "))))
}

/// The modules to which `declare module` blocks add. Each takes every word up to the end of the file, since
/// it may merge with a declaration of that name.
pub(super) fn augmented(text: &str) -> impl Iterator<Item = (&str, Takes)> {
    const OPENING: &str = "declare module ";
    text.match_indices(OPENING).take(MAX_BLOCKS).filter_map(|(at, _)| {
        let (specifier, rest) =
            text[at + OPENING.len()..].strip_prefix(['"', '\''])?.split_once(['"', '\''])?;
        let words: BTreeSet<_> = identifiers(rest).collect();
        let names = words.into_iter().map(|it| (it.to_owned(), it.to_owned())).collect();
        (!specifier.contains('*')).then_some((specifier, Takes::Names(names)))
    })
}

/// What follows the last `import` or `export` in `text`.
fn clause_before(text: &str) -> Option<&str> {
    let text = end_of(text);
    let (at, _) = text.rmatch_indices("port").find(|&(at, word)| {
        let before = text[..at].strip_suffix("im").or(text[..at].strip_suffix("ex"));
        before.is_some_and(|it| !it.ends_with(is_word_character))
            && !text[at + word.len()..].starts_with(is_word_character)
    })?;
    Some(&text[at + "port".len()..])
}

/// What a clause such as `a, { b as c }` or `* as d` takes.
pub(crate) fn takes(clause: &str) -> Takes {
    if !clause.chars().all(|c| is_word_character(c) || c.is_whitespace() || "{},*$".contains(c)) {
        return Takes::Unknown;
    }
    let (outside, inside) = clause.split_once('{').unwrap_or((clause, ""));
    let outside = outside.split(',').map(|item| (item, Some("default")));
    let mut names = Vec::new();
    for (item, default) in outside.chain(inside.split([',', '}']).map(|item| (item, None))) {
        let item = item.replace('*', " * ");
        let (name, own) = match item.split_whitespace().collect::<Vec<_>>()[..] {
            [] => continue,
            ["type"] if default.is_some() && !inside.is_empty() => continue,
            [ALL] | ["type", ALL] => return Takes::Reexport,
            [own] | ["type", own] => (default.unwrap_or(own), own),
            [name, "as", own] | ["type", name, "as", own] => (name, own),
            _ => return Takes::Unknown,
        };
        names.push((name.to_owned(), own.to_owned()));
    }
    match (names.is_empty(), clause.contains('{')) {
        (false, _) => Takes::Names(names),
        (true, true) => Takes::nothing(),
        (true, false) => Takes::Unknown,
    }
}

fn end_of(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_CLAUSE_BYTES))..]
}
