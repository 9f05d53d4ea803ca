//! New or old: pairs the problems of an earlier text with those of a later one.

use std::collections::HashMap;

use super::diagnostic::Diagnostic;
use super::line_diff::{Fate, LineDiff};

/// Ways in which a problem can be an earlier one, the most certain first.
#[derive(Clone, Copy)]
enum Likeness {
    SamePlace,
    SameLine,
    /// Its line stands elsewhere, or with other spacing.
    Moved,
    /// Its line was rewritten where it stood.
    Rewritten,
}

/// For each later problem, the index of the earlier one that it continues. Each earlier problem is
/// used once, so a second copy of it is new.
pub(crate) fn pair(
    earlier: &[&Diagnostic],
    later: &[&Diagnostic],
    diff: &LineDiff<'_>,
) -> Vec<Option<usize>> {
    let mut unpaired: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, old) in earlier.iter().enumerate() {
        unpaired.entry(identity(old)).or_default().push(index);
    }
    let identities: Vec<_> = later.iter().map(|new| identity(new)).collect();
    let mut pairs = vec![None; later.len()];
    for likeness in [Likeness::SamePlace, Likeness::SameLine, Likeness::Moved, Likeness::Rewritten]
    {
        for (index, new) in later.iter().enumerate() {
            if pairs[index].is_none()
                && let Some(candidates) = unpaired.get_mut(&identities[index])
                && let Some(found) =
                    candidates.iter().position(|&old| likeness.holds(earlier[old], new, diff))
            {
                pairs[index] = Some(candidates.remove(found));
            }
        }
    }
    pairs
}

impl Likeness {
    fn holds(self, old: &Diagnostic, new: &Diagnostic, diff: &LineDiff<'_>) -> bool {
        let (from, to) = (line_of(old), line_of(new));
        match (self, diff.fate(from)) {
            (Self::SamePlace, Fate::Kept(line)) => line == to && old.column == new.column,
            (Self::SameLine, Fate::Kept(line)) => line == to,
            // Among equal lines, the diff may have taken another one for this.
            (Self::Moved, _) => squeezed(diff.before.get(from)).eq(squeezed(diff.after.get(to))),
            (Self::Rewritten, Fate::Replaced(lines)) => lines.contains(&to),
            _ => false,
        }
    }
}

/// The 0-based line of a problem.
pub(crate) fn line_of(diagnostic: &Diagnostic) -> usize {
    diagnostic.line.saturating_sub(1) as usize
}

fn squeezed<'a>(line: Option<&&'a str>) -> impl Iterator<Item = char> + 'a {
    line.copied().unwrap_or_default().chars().filter(|c| !c.is_whitespace())
}

/// What must stay the same. A message may cite a place, as in `a.go:12:3` or `line 12`, and that
/// moves.
fn identity(diagnostic: &Diagnostic) -> impl Eq + std::hash::Hash {
    let mut message = String::new();
    for c in diagnostic.message.chars() {
        let cites_place = message.ends_with(':') || message.ends_with("line ");
        if !(c.is_ascii_digit() && cites_place) {
            message.push(c);
        }
    }
    (diagnostic.severity, diagnostic.code.as_deref(), message)
}

/// The text that a problem marks on its first line.
pub(crate) fn marked(found: &Diagnostic, lines: &[&str]) -> String {
    let end = if found.end_line > found.line { u32::MAX } else { found.end_column };
    let characters = (1..).zip(lines.get(line_of(found)).copied().unwrap_or_default().chars());
    characters.filter(|(at, _)| (found.column..end).contains(at)).map(|(_, it)| it).collect()
}

/// Whether a problem's line was rewritten, and what it marked does not still stand there beside an
/// error of `now`, which could hide it.
pub(crate) fn is_plainly_fixed(old: &Diagnostic, diff: &LineDiff<'_>, now: &[Diagnostic]) -> bool {
    let Fate::Replaced(lines) = diff.fate(line_of(old)) else { return false };
    let marked = marked(old, &diff.before);
    let mut troubled =
        now.iter().filter(|found| found.is_error()).map(line_of).filter(|it| lines.contains(it));
    marked.is_empty() || !troubled.any(|line| diff.after[line].contains(&marked))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::diagnostic::Severity;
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
