//! The changes that might mend an error, and which of them may be offered at all.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::changes::{Declaration, Fate, Hunks};
use super::imports::{import_lines, other_lines};
use super::problem::Problem;
use crate::checkers::suppression;
use crate::model::details::{Fix, Suggestion, TextEdit};
use crate::model::edits::{apply, describe};
use crate::model::line_diff::LineDiff;
use crate::model::matching::line_of;
use crate::model::position::{Encoding, LineIndex, Position, one_based};
use crate::model::subject::Word;
use crate::model::text::{Text, identifiers, lines, mentions, places};

/// With more alternatives than this, none is plainly the one that is meant.
pub(super) const MAX_CANDIDATES: usize = 3;

/// Code that hides an error, or only stands in for what is missing.
#[rustfmt::skip]
const EVASIONS: [&str; 17] = [
    "any", "Any", "unknown", "never", "cast", "interface{}", "todo!", "unimplemented!", "panic", "NotImplementedError",
    "throw", "TODO", "undefined", "unsafe", "transmute", "/*", "_",
];
/// The titles of the suggestions that turn a check off, or make up what is missing.
#[rustfmt::skip]
const EVASIVE_TITLES: [&str; 16] = [
    "ignore", "disable", "suppress", "stub", "declare ", "create ", "implement ", "fill in", "missing function",
    "missing param", "optional param", "missing propert", "missing attribute", "enum member", "index signature", "underscore",
];

pub(super) struct Candidate {
    pub(super) edits: Vec<TextEdit>,
    /// The error's file with them.
    pub(super) text: Text,
    /// Empty for a guess of ours.
    title: String,
}

impl Candidate {
    /// Those of the suggestions that may be offered, each result once. One must keep to the error's file,
    /// may add no line but an import, so that it is no stub, and may remove no other code, which may have effects.
    pub(super) fn all(problem: &Problem, suggestions: &[Suggestion]) -> Vec<Self> {
        let (mut all, before) = (Vec::<Self>::new(), &problem.text);
        for Suggestion { title, edits, .. } in suggestions {
            let is_local = edits.iter().all(|it| it.path == problem.error.path);
            if let Some(text) = apply(before, edits).filter(|it| is_local && it != before)
                && !is_evasive(title, before, &text)
                && all.iter().all(|it| it.text != text)
            {
                all.push(Self { edits: edits.clone(), text, title: title.clone() });
            }
        }
        all
    }

    pub(super) fn is_the_checkers(&self) -> bool {
        !self.title.is_empty()
    }

    pub(super) fn fix(&self, before: &str, verified: bool) -> Fix {
        let steps = describe(before, &self.text);
        let steps = if steps.is_empty() {
            "change the spacing as the checker says".to_owned()
        } else {
            steps
        };
        let is_plain = verified || !self.is_the_checkers();
        let title = if is_plain { steps } else { format!("{}: {steps}", self.title) };
        Fix { title, edits: self.edits.clone(), verified }
    }
}

fn is_evasive(title: &str, before: &str, after: &str) -> bool {
    let (diff, title) = (LineDiff::new(before, after), title.to_lowercase());
    let old: Vec<_> =
        diff.hunks.iter().flat_map(|it| &diff.before[it.before.clone()]).copied().collect();
    let (was_import, is_import) = (import_lines(&diff.before), import_lines(&diff.after));
    let removed = diff.hunks.iter().flat_map(|it| it.before.clone()).filter(|it| !was_import[*it]);
    let names_removed: usize = removed.map(|it| identifiers(diff.before[it]).count()).sum();
    let written = diff.hunks.iter().flat_map(|it| it.after.clone());
    let code: Vec<_> =
        written.clone().filter(|it| !is_import[*it]).map(|it| diff.after[it]).collect();
    let new: Vec<_> = written.map(|it| diff.after[it]).collect();
    let count =
        |lines: &[&str], word| lines.iter().map(|it| places(it, word).count()).sum::<usize>();
    (!code.is_empty() && EVASIVE_TITLES.iter().any(|it| title.contains(it)))
        || EVASIONS.iter().any(|word| count(&code, word) > count(&old, word))
        || suppression::count_in(&new.join("\n")) > suppression::count_in(&old.join("\n"))
        || code.iter().map(|it| identifiers(it).count()).sum::<usize>() < names_removed
        || other_lines(after) > other_lines(before)
}

/// The checker's suggestions, for as long as they have not been tried.
pub(super) fn advice(problem: &Problem, suggestions: &[Suggestion]) -> Vec<Fix> {
    let all = Candidate::all(problem, suggestions);
    all.iter().take(MAX_CANDIDATES).map(|it| it.fix(&problem.text, false)).collect()
}

/// The new name that the changes gave to what an error misses, or an import that they removed.
pub(super) fn from_changes(problem: &Problem, hunks: &Hunks<'_>) -> Vec<Suggestion> {
    let missing = problem.subject.missing.as_ref();
    match &problem.declaration {
        Some(Declaration { fate: Fate::Renamed(name), .. }) => return vec![respelt(problem, name)],
        None if missing.is_some() || !problem.is_written => {}
        _ => return Vec::new(),
    }
    let diff = hunks.latest_of(&problem.error.path).filter(|it| it.after == lines(&problem.text));
    let Some(diff) = diff else { return Vec::new() };
    let is_import = import_lines(&diff.before);
    let mut removed = Vec::new();
    for hunk in &diff.hunks {
        for old in hunk.before.clone().filter(|it| is_import[*it]).map(|it| diff.before[it]) {
            let is_shortened = |line: &usize| {
                let mut words = identifiers(diff.after[*line]).peekable();
                words.peek().is_some() && words.all(|word| mentions(old, word))
            };
            let (start, end) =
                hunk.after.clone().find(is_shortened).map_or((hunk.after.start, 0), |it| (it, 1));
            let [start, end] = [start, start + end].map(|line| Position::new(one_based(line), 1));
            let edit = TextEdit::new(&problem.error.path, start, end, format!("{old}\n"));
            removed.push((missing.is_some_and(|it| mentions(old, &it.text)), guess(vec![edit])));
        }
    }
    // A header, a wildcard or a trait brings names that its line does not spell.
    let is_spelt = removed.iter().any(|it| it.0);
    removed
        .into_iter()
        .filter(|it| it.0 == is_spelt)
        .take(MAX_CANDIDATES + 1)
        .map(|it| it.1)
        .collect()
}

/// Replaces an unknown name by each of the nearest `names`, if those are near enough to be what was meant.
pub(super) fn near_names<'a>(
    problem: &Problem,
    names: impl Iterator<Item = &'a str>,
) -> Vec<Suggestion> {
    let Some(word) = &problem.subject.missing else { return Vec::new() };
    nearest(&word.text, names).into_iter().map(|name| respelt(problem, name)).collect()
}

fn nearest<'a>(wrong: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let length = wrong.chars().count();
    // Letters that are merely added or left out may be a larger part of it than letters that are exchanged.
    let most = |is_exchanged| if is_exchanged { length / 3 } else { length * 2 / 5 }.min(3);
    if length > 100 {
        return Vec::new();
    }
    let names: BTreeSet<_> =
        names.filter(|it| *it != wrong && it.len().abs_diff(wrong.len()) <= most(false)).collect();
    // Of two names equally far, that is nearer for which fewer letters must be exchanged.
    let score =
        |name: &str| (strsim::osa_distance(wrong, name), Reverse(name.len().abs_diff(wrong.len())));
    let scored: Vec<_> = names.into_iter().map(|it| (score(it), it)).collect();
    let least = scored
        .iter()
        .map(|it| it.0)
        .min()
        .filter(|(distance, Reverse(added))| *distance <= most(distance > added));
    scored.into_iter().filter(|it| Some(it.0) == least).map(|it| it.1).collect()
}

/// Replaces the unknown name wherever its file has that error. In an import, that is wherever the file has the name.
fn respelt(Problem { error, text, same_name, .. }: &Problem, name: &str) -> Suggestion {
    let index = LineIndex::new(text, Encoding::Utf32);
    let mut words = same_name.to_vec();
    if let Some(first) = same_name.first()
        && import_lines(index.lines()).get(line_of(error)) == Some(&true)
    {
        let is_free = |at: &usize| {
            !text[..*at].ends_with(['.', '/', '"', '\''])
                && !text[at + first.text.len()..].starts_with("::")
        };
        let others = places(text, &first.text).filter(is_free).map(|at| index.position(at));
        let others = others.filter(|at| same_name.iter().all(|it| it.start != *at));
        words.extend(others.map(|start| Word { start, ..first.clone() }));
    }
    guess(words.iter().map(|it| TextEdit::new(&error.path, it.start, it.end(), name)).collect())
}

pub(super) fn guess(edits: Vec<TextEdit>) -> Suggestion {
    Suggestion { title: String::new(), edits, is_safe: false }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_suppression_cast_stub_or_deletion_is_offered() {
        for (title, after, expected) in [
            ("Change spelling", "x = g(a)", false),
            ("import typing.Any", "from typing import Any\n\nx = f(a)", false),
            ("Add import from './create '", "import (\n  \"ignore\"\n)\nx = f(a)", false),
            ("", "x = f(a)  # type: ignore", true),
            ("", "// @ts-expect-error\nx = f(a)", true),
            ("", "x = f(a as any)", true),
            ("provide the argument", "x = f(a, /* u32 */)", true),
            ("", "x = f(a)\nfunction f(a) {}", true),
            ("Remove variable x", "f(a)", true),
            ("Remove variable x", "_ = f(a)", true),
            ("Fill in return values", "x = f(a), nil", true),
        ] {
            assert_eq!(is_evasive(title, "x = f(a)", after), expected, "{after}");
        }
    }

    #[test]
    fn only_the_nearest_names_count_and_only_if_they_are_near() {
        let near =
            |wrong| nearest(wrong, ["width", "widths", "height", "at", "side", "site"].into_iter());
        assert_eq!(near("widht"), ["width"]);
        assert_eq!(near("widthx"), ["width"]);
        assert_eq!(near("sideZq"), ["side"]);
        assert_eq!(near("sixe"), ["side", "site"]);
        assert!(near("as").is_empty() && near("depth").is_empty());
    }
}
