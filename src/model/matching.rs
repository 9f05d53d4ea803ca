//! New or old: pairs the problems of an earlier text with those of a later one.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::noncontiguous::NFA;

use super::citation::{without_modules, without_places};
use super::diagnostic::{Diagnostic, Severity};
use super::line_diff::{LineDiff, LineMapping};
use super::position::{Encoding, LineIndex};

/// Only this much of a marked text is searched for, which bounds the work for each problem. If that
/// much is found, the problem is not called fixed.
const MAX_MARKED_CHARACTERS: usize = 80;

/// What an earlier and a later problem must share to be the same, besides their [`identity`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// The line in the later text, and the column.
    SamePlace(usize, u32),
    SameLine(usize),
    /// The number of the line's text without its spacing. The line may stand elsewhere, or the
    /// diff may have taken an equal line for it.
    Moved(usize),
    /// The first later line of the hunk that rewrote its line.
    Rewritten(usize),
}

/// A problem's keys, the most certain first.
type Keys = [Option<Key>; 4];

/// For each later problem, the index of the earlier one that it continues. Each earlier problem is
/// used once, so a second copy of it is new.
pub(crate) fn pair(
    earlier: &[&Diagnostic],
    later: &[&Diagnostic],
    diff: &LineDiff<'_>,
) -> Vec<Option<usize>> {
    let (mut identities, mut texts) = (HashMap::new(), HashMap::new());
    let mut describe = |problems: &[&Diagnostic],
                        lines: &[&str],
                        keys: fn(&Diagnostic, Key, &LineDiff<'_>) -> Keys| {
        let mut by_line = HashMap::new();
        let mut described = Vec::new();
        for found in problems {
            let line = line_of(found);
            let text = *by_line
                .entry(line)
                .or_insert_with(|| number(&mut texts, squeezed(lines.get(line))));
            described.push((
                number(&mut identities, identity(found)),
                keys(found, Key::Moved(text), diff),
            ));
        }
        described
    };
    let earlier = describe(earlier, &diff.before, earlier_keys);
    let later = describe(later, &diff.after, later_keys);
    let (mut pairs, mut is_used) = (vec![None; later.len()], vec![false; earlier.len()]);
    for round in 0..Keys::default().len() {
        let mut unused: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (index, (identity, keys)) in earlier.iter().enumerate() {
            if let Some(key) = keys[round].filter(|_| !is_used[index]) {
                unused.entry((*identity, key)).or_default().push_back(index);
            }
        }
        for (paired, (identity, keys)) in
            pairs.iter_mut().zip(&later).filter(|(it, _)| it.is_none())
        {
            let found = keys[round].and_then(|key| unused.get_mut(&(*identity, key))?.pop_front());
            *paired = found.inspect(|&index| is_used[index] = true);
        }
    }
    pairs
}

fn earlier_keys(old: &Diagnostic, moved: Key, diff: &LineDiff<'_>) -> Keys {
    match diff.map_line(line_of(old)) {
        LineMapping::Kept(line) => {
            [Some(Key::SamePlace(line, old.column)), Some(Key::SameLine(line)), Some(moved), None]
        }
        LineMapping::Replaced(lines) => [None, None, Some(moved), lines.min().map(Key::Rewritten)],
    }
}

fn later_keys(new: &Diagnostic, moved: Key, diff: &LineDiff<'_>) -> Keys {
    let line = line_of(new);
    let rewritten = diff.hunk_that_wrote(line).map(|hunk| Key::Rewritten(hunk.after.start));
    [Some(Key::SamePlace(line, new.column)), Some(Key::SameLine(line)), Some(moved), rewritten]
}

/// The same number for equal values, so that a long one is hashed only once.
fn number<T: Eq + Hash>(numbers: &mut HashMap<T, usize>, value: T) -> usize {
    let next = numbers.len();
    *numbers.entry(value).or_insert(next)
}

/// The 0-based line of a problem.
pub(crate) fn line_of(diagnostic: &Diagnostic) -> usize {
    diagnostic.line.saturating_sub(1) as usize
}

pub(crate) fn squeezed(line: Option<&&str>) -> String {
    line.copied().unwrap_or_default().split_whitespace().collect()
}

/// What must stay the same.
fn identity(diagnostic: &Diagnostic) -> (Severity, Option<String>, String) {
    let message = without_places(&without_modules(&diagnostic.message));
    (diagnostic.severity, diagnostic.code.clone(), message)
}

/// The text that a problem marks on its first line.
pub(crate) fn marked_in<'a>(found: &Diagnostic, text: &LineIndex<'a>) -> &'a str {
    text.slice(line_of(found), marked_columns(found))
}

fn marked_columns(found: &Diagnostic) -> std::ops::Range<u32> {
    found.column..if found.end_line > found.line { u32::MAX } else { found.end_column }
}

/// For each earlier problem, whether its line was rewritten, and what it marked does not still
/// stand in that hunk on a line with an error of `now`, which could hide it.
pub(crate) fn plainly_fixed(
    earlier: &[&Diagnostic],
    diff: &LineDiff<'_>,
    now: &[Diagnostic],
) -> Vec<bool> {
    let before = LineIndex::of_lines(&diff.before, Encoding::Utf32);
    let mut by_hunk: HashMap<_, Vec<_>> = HashMap::new();
    for (index, old) in earlier.iter().enumerate() {
        if let LineMapping::Replaced(lines) = diff.map_line(line_of(old)) {
            let marked = marked_in(old, &before);
            let end =
                marked.char_indices().nth(MAX_MARKED_CHARACTERS).map_or(marked.len(), |(at, _)| at);
            by_hunk.entry(lines).or_default().push((index, &marked[..end]));
        }
    }
    let with_errors: HashSet<_> =
        now.iter().filter(|found| found.is_error()).map(line_of).collect();
    let mut fixed = vec![false; earlier.len()];
    for (lines, problems) in by_hunk {
        let lines: Vec<_> =
            lines.filter(|it| with_errors.contains(it)).map(|it| diff.after[it]).collect();
        let absent = absent_from(&lines, problems.iter().map(|(_, marked)| *marked).collect());
        for (index, marked) in problems {
            fixed[index] = absent.contains(marked);
        }
    }
    fixed
}

/// Those of `texts` that are empty or in none of `lines`, found in one pass over the lines.
fn absent_from<'a>(lines: &[&str], mut texts: HashSet<&'a str>) -> HashSet<&'a str> {
    let sought: Vec<_> =
        texts.iter().copied().filter(|it| !it.is_empty() && !lines.is_empty()).collect();
    // Building fails only past 2^31 states. Then nothing is known to be absent.
    let Ok(searcher) = NFA::new(&sought) else { return HashSet::new() };
    let matches =
        lines.iter().flat_map(|line| searcher.try_find_overlapping_iter((*line).into())).flatten();
    let mut is_found = vec![false; sought.len()];
    for index in matches.map(|found| found.pattern().as_usize()) {
        if !std::mem::replace(&mut is_found[index], true) {
            texts.remove(sought[index]);
        }
    }
    texts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::position::{Position, one_based};

    /// The lines of `after` with a new problem, where each `bad` is one.
    fn new_lines(before: &str, after: &str) -> Vec<u32> {
        let problems = |text: &str| -> Vec<Diagnostic> {
            let places = text.lines().enumerate().flat_map(|(line, text)| {
                let at = move |(column, _)| Position::new(one_based(line), one_based(column));
                text.match_indices("bad").map(at)
            });
            let problem = |at: Position| {
                Diagnostic::new("/a", at, Severity::Error, format!("see a.go:{}:1", at.line))
            };
            places.map(problem).collect()
        };
        let (earlier, later) = (problems(before), problems(after));
        let (earlier, later) = (Vec::from_iter(&earlier), Vec::from_iter(&later));
        let pairs = pair(&earlier, &later, &LineDiff::new(before, after));
        later.iter().zip(pairs).filter(|(_, old)| old.is_none()).map(|(new, _)| new.line).collect()
    }

    #[test]
    fn an_old_problem_stays_old_when_shifted_moved_or_reformatted() {
        assert_eq!(new_lines("a\nf(bad)", "x\ny\na\nf(bad)"), [0; 0]);
        assert_eq!(new_lines("f(bad)\na\nb\nc", "a\nb\nc\n  f( bad )"), [0; 0]);
        assert_eq!(new_lines("a\nf(1, bad)\nb", "a\nf(\n  1,\n  bad,\n)\nb"), [0; 0]);
    }

    #[test]
    fn a_second_copy_is_new_at_the_added_line() {
        assert_eq!(new_lines("a\nb\nf(bad)", "f(bad)\na\nb\nf(bad)"), [1]);
        assert_eq!(new_lines("f(bad)", "f(bad, bad)"), [1]);
    }

    #[test]
    fn the_same_fault_made_elsewhere_is_new() {
        assert_eq!(new_lines("f(bad)\na\nb\ng(ok)", "f(ok)\na\nb\ng(bad)"), [4]);
    }
}
