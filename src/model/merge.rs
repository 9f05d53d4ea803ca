//! Joins the lists of several checkers, leaving out what an earlier one has already said.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::diagnostic::{Diagnostic, Severity};
use super::kind::Kind;
use super::position::Position;

/// Adds those of `more` that nothing in `into` [covers](Diagnostic::covers), so that the wording of
/// the earlier checker wins.
pub(crate) fn merge(into: &mut Vec<Diagnostic>, more: impl IntoIterator<Item = Diagnostic>) {
    let mut more: Vec<_> = more.into_iter().collect();
    if !into.is_empty() && !more.is_empty() {
        let paths: HashSet<_> = more.iter().map(|found| &found.path).collect();
        let known = into.iter().filter(|known| paths.contains(&known.path)).collect::<Vec<_>>();
        let index = Index::new(&known);
        more.retain(|candidate| !index.covers(candidate));
    }
    into.append(&mut more);
}

/// Answers `covers` for a whole list in logarithmic time.
struct Index<'a> {
    words: HashSet<(&'a Path, Position, &'a str, Severity)>,
    ranges: HashMap<(&'a Path, Rule<'a>), Ranges<'a>>,
}

/// The ways in which a problem covers one of another tool, if their ranges overlap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Rule<'a> {
    SameCode(&'a str),
    SameKind(Kind, Severity),
    /// The earlier problem anticipates the compiler. The ranges are whole lines.
    EarlierAnticipates(Severity),
    /// The later one does. The ranges are the whole file.
    LaterAnticipates(Severity),
}

/// The rules that apply to a problem as the earlier or the later one, each with its range.
fn rules(
    found: &Diagnostic,
    is_earlier: bool,
) -> impl Iterator<Item = (Rule<'_>, Position, Position)> {
    let line = |line| Position::new(line, 0);
    let by_lines =
        (Rule::EarlierAnticipates(found.severity), line(found.line), line(found.end_line));
    let by_file = (Rule::LaterAnticipates(found.severity), line(0), line(0));
    let (if_anticipating, always) =
        if is_earlier { (by_lines, by_file) } else { (by_file, by_lines) };
    let by_code =
        found.code.as_deref().map(|code| (Rule::SameCode(code), found.start(), found.end()));
    let by_kind = |(kind, at)| (Rule::SameKind(kind, found.severity), line(at), line(at));
    let by_kind = found.kind_and_line().map(by_kind);
    [Some(always), found.anticipates.then_some(if_anticipating), by_code, by_kind]
        .into_iter()
        .flatten()
}

impl<'a> Index<'a> {
    fn new(known: &[&'a Diagnostic]) -> Self {
        let mut lists: HashMap<_, Vec<_>> = HashMap::new();
        for found in known {
            for (rule, start, end) in rules(found, true) {
                let list = lists.entry((&*found.path, rule)).or_default();
                list.push((start, (end, found.source.as_deref())));
            }
        }
        Self {
            words: known
                .iter()
                .map(|it| (&*it.path, it.start(), &*it.message, it.severity))
                .collect(),
            ranges: lists.into_iter().map(|(key, list)| (key, Ranges::new(list))).collect(),
        }
    }

    fn covers(&self, later: &Diagnostic) -> bool {
        let mut as_grave = Severity::ALL.into_iter().filter(|it| *it <= later.severity);
        as_grave.any(|it| self.words.contains(&(&*later.path, later.start(), &*later.message, it)))
            || rules(later, false).any(|(rule, start, end)| {
                let ranges = self.ranges.get(&(&*later.path, rule));
                ranges.is_some_and(|ranges| ranges.overlap(start, end, later.source.as_deref()))
            })
    }
}

/// Where a range ends, and the tool that it comes from.
type End<'a> = (Position, Option<&'a str>);

/// Ranges in the order of their starts. With each start go the furthest end so far, and the furthest
/// of another tool than that one's.
struct Ranges<'a>(Vec<(Position, [Option<End<'a>>; 2])>);

impl<'a> Ranges<'a> {
    fn new(mut list: Vec<(Position, End<'a>)>) -> Self {
        list.sort_unstable();
        let mut furthest = [None; 2];
        let with_furthest = |(start, end)| {
            let ends = [furthest[0], furthest[1], Some(end)].into_iter().flatten();
            let first: Option<End<'a>> = ends.clone().max();
            furthest =
                [first, ends.filter(|end| first.is_some_and(|first| first.1 != end.1)).max()];
            (start, furthest)
        };
        Self(list.into_iter().map(with_furthest).collect())
    }

    /// Whether a range of another tool than `source` touches this one.
    fn overlap(&self, start: Position, end: Position, source: Option<&str>) -> bool {
        let begun = &self.0[..self.0.partition_point(|(other_start, _)| *other_start <= end)];
        let mut furthest = begun.last().into_iter().flat_map(|(_, ends)| ends).flatten();
        furthest.any(|&(other_end, other_source)| other_source != source && start <= other_end)
    }
}

#[cfg(test)]
mod tests {
    use proptest::option;
    use proptest::prelude::*;

    use super::*;

    fn problems() -> impl Strategy<Value = Vec<Diagnostic>> {
        let at = || (1..6u32, 1..4u32).prop_map(|(line, column)| Position::new(line, column));
        let words = ("[ab]", "[ab]", option::of("[ab]"), option::of("[ab]"));
        let kind = option::of(proptest::sample::select(vec![Kind::Syntax, Kind::Name]));
        let problem = (words, at(), at(), 0..2usize, proptest::bool::weighted(0.2), kind).prop_map(
            |((path, message, source, code), start, end, severity, anticipates, kind)| Diagnostic {
                source,
                code,
                anticipates,
                kind,
                ..Diagnostic::new(path, start, Severity::ALL[severity], message).ending_at(end)
            },
        );
        proptest::collection::vec(problem, 0..16)
    }

    proptest! {
        #[test]
        fn the_index_agrees_with_covers(known in problems(), more in problems()) {
            let fresh = more.iter().filter(|later| !known.iter().any(|it| it.covers(later)));
            let expected: Vec<_> = known.iter().chain(fresh).cloned().collect();
            let mut merged = known;
            merge(&mut merged, more);
            prop_assert_eq!(merged, expected);
        }
    }
}
