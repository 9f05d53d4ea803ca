//! The parts of a Rust text that a `cfg` attribute or a `cfg_attr` that derives applies to, or a macro.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Match, Regex};

use super::{Condition, Region};
use crate::model::position::{Encoding, LineIndex};
use crate::model::text::identifiers;

/// A comma in one of these is in its generics, and does not end it.
const ITEMS: [&str; 9] =
    ["fn", "impl", "struct", "enum", "trait", "type", "const", "static", "let"];
/// Finding where a region ends may take the rest of the file.
const MAX_REGIONS: usize = 2000;

/// The braces after `name!` or `macro_rules! name`.
pub(super) struct MacroBody<'a> {
    pub(super) name: &'a str,
    pub(super) is_a_definition: bool,
    /// The offsets of what is between them.
    pub(super) body: Range<usize>,
}

fn tokens(text: &str) -> Vec<Match<'_>> {
    // Comments and literals are matched only to be passed over.
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?xs) //[^\n]* | /\*.*?\*/ | r\#+".*?"\#+ | "(\\.|[^"\\])*" | '(\\.[^']*|[^'\\])'
            | \#!?\[cfg(_attr)?\( | [(){}\[\];,]"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    TOKEN.find_iter(text).collect()
}

pub(super) fn macro_bodies(text: &str) -> Vec<MacroBody<'_>> {
    let tokens = tokens(text);
    let body = |(index, brace): (usize, &Match<'_>)| {
        let head = text[..brace.start()].trim_end();
        let call = head.strip_suffix('!');
        let up_to_the_name = call.unwrap_or(head);
        let before = up_to_the_name.trim_end_matches(|it: char| it.is_alphanumeric() || it == '_');
        let is_a_definition = before.trim_end().ends_with("macro_rules!");
        let rest = (is_a_definition || call.is_some()).then(|| &tokens[index + 1..])?;
        let body = brace.end()..rest[end(rest, |_| false)?].start();
        Some(MacroBody { name: &up_to_the_name[before.len()..], is_a_definition, body })
    };
    let braces = tokens.iter().enumerate().filter(|(_, it)| it.as_str() == "{");
    braces.filter_map(body).take(MAX_REGIONS).collect()
}

pub(super) fn regions(text: &str) -> Vec<Region> {
    if !text.contains("[cfg") {
        return Vec::new();
    }
    let (tokens, index) = (tokens(text), LineIndex::new(text, Encoding::Utf8));
    let lines = |start, end| index.lines_around(start..end);
    let mut regions = Vec::new();
    let attributes = tokens.iter().enumerate().filter(|(_, it)| it.as_str().starts_with('#'));
    for (index, attribute) in attributes.take(MAX_REGIONS) {
        let rest = &tokens[index + 1..];
        let Some(closer) = end(rest, |_| false).filter(|it| it + 1 < rest.len()) else { continue };
        let mut inside = &text[attribute.end()..rest[closer].start()];
        // What is derived is compiled from all of the item.
        if attribute.as_str().ends_with("_attr(") {
            let comma = end(rest, |it| it.as_str() == ",").filter(|_| inside.contains("derive("));
            let Some(comma) = comma else { continue };
            inside = &text[attribute.end()..rest[comma].start()];
        }
        let condition = Condition::parse(inside);
        let (start, rest) = (rest[closer + 1].end(), &rest[closer + 2..]);
        let ends_an_item = |token: &Match<'_>| match token.as_str() {
            "," => !identifiers(&text[start..token.start()]).any(|it| ITEMS.contains(&it)),
            other => other == ";" || other == "}",
        };
        let offset = |found: Option<usize>| found.map_or(text.len(), |it| rest[it].end());
        let (is_inner, enclosing) =
            (attribute.as_str().contains('!'), || offset(end(rest, |_| false)));
        let last = if is_inner { enclosing() } else { offset(end(rest, ends_an_item)) };
        // The other branches of `cfg_if!`.
        if text[..attribute.start()].ends_with("if ")
            && text[last..].trim_start().starts_with("else")
        {
            let others = lines(last, enclosing());
            regions.push(Region {
                lines: others.start + 1..others.end,
                condition: condition.clone().negated(),
            });
        }
        let first = if is_inner && end(rest, |_| false).is_none() { 0 } else { attribute.start() };
        regions.push(Region { lines: lines(first, last), condition });
    }
    regions
}

/// The index of the first token outside all brackets that `is_last`, or that closes a bracket from before.
fn end(tokens: &[Match<'_>], is_last: impl Fn(&Match<'_>) -> bool) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += match token.as_str() {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            attribute if attribute.starts_with('#') => 2,
            _ => 0,
        };
        depth < 0 || (depth == 0 && is_last(token))
    })
}
