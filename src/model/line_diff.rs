//! Where the lines of one text went in another.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::text::lines;

/// The histogram algorithm gives the more natural diff, but its work grows with the product of lines
/// and hunks. Above this product, the result of Myers's algorithm is used.
const MAX_HISTOGRAM_WORK: usize = 20_000_000;

/// Lines that were replaced, 0-based.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hunk {
    pub(crate) before: Range<usize>,
    pub(crate) after: Range<usize>,
}

/// What became of an earlier line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum LineMapping {
    Kept(usize),
    /// It was changed or removed, and these lines stand in its hunk's place.
    Replaced(Range<usize>),
}

/// A line diff that ignores line endings.
pub(crate) struct LineDiff<'a> {
    pub(crate) before: Vec<&'a str>,
    pub(crate) after: Vec<&'a str>,
    pub(crate) hunks: Vec<Hunk>,
}

impl<'a> LineDiff<'a> {
    pub(crate) fn new(before: &'a str, after: &'a str) -> Self {
        let (before, after) = (lines(before), lines(after));
        let mut input = InternedInput::default();
        input.update_before(before.iter().copied());
        input.update_after(after.iter().copied());
        let size = before.len().max(after.len());
        let myers = (size.saturating_mul(size) > MAX_HISTOGRAM_WORK)
            .then(|| Diff::compute(Algorithm::Myers, &input))
            .filter(|myers| size.saturating_mul(myers.hunks().count()) > MAX_HISTOGRAM_WORK);
        let mut diff = myers.unwrap_or_else(|| Diff::compute(Algorithm::Histogram, &input));
        diff.postprocess_lines(&input);
        let widen = |range: Range<u32>| range.start as usize..range.end as usize;
        let hunks =
            diff.hunks().map(|hunk| Hunk { before: widen(hunk.before), after: widen(hunk.after) });
        Self { hunks: hunks.collect(), before, after }
    }

    pub(crate) fn map_line(&self, line: usize) -> LineMapping {
        let started = self.hunks.partition_point(|hunk| hunk.before.start <= line);
        match self.hunks[..started].last() {
            None => LineMapping::Kept(line),
            Some(hunk) if hunk.before.contains(&line) => LineMapping::Replaced(hunk.after.clone()),
            Some(hunk) => LineMapping::Kept(line - hunk.before.end + hunk.after.end),
        }
    }

    /// Whether a line of the later text is new or changed.
    pub(crate) fn wrote(&self, line: usize) -> bool {
        self.hunk_that_wrote(line).is_some()
    }

    pub(crate) fn hunk_that_wrote(&self, line: usize) -> Option<&Hunk> {
        let started = self.hunks.partition_point(|hunk| hunk.after.start <= line);
        self.hunks[..started].last().filter(|hunk| hunk.after.contains(&line))
    }
}

/// Takes the change from `before` to `after` out of `current`, keeping what others did since.
/// A part that they rewrote is theirs now, and stays.
pub(crate) fn undo(before: &str, after: &str, current: &str) -> String {
    if after == current {
        return before.to_owned();
    }
    let (ours, theirs) = (LineDiff::new(before, after), LineDiff::new(after, current));
    let (mut result, mut copied) = (Vec::new(), 0);
    for hunk in &ours.hunks {
        let (start, end) = (hunk.after.start, hunk.after.end);
        let next = theirs.hunks.partition_point(|other| other.before.end <= start);
        if theirs.hunks.get(next).is_some_and(|other| other.before.start < end) {
            continue;
        }
        let at = match theirs.map_line(start) {
            LineMapping::Kept(line) => line,
            LineMapping::Replaced(lines) => lines.start,
        };
        result.extend_from_slice(&theirs.after[copied..at.max(copied)]);
        result.extend_from_slice(&ours.before[hunk.before.clone()]);
        copied = at.max(copied) + hunk.after.len();
    }
    result.extend_from_slice(&theirs.after[copied..]);
    result.join("\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn undo_keeps_a_later_change_by_someone_else() {
        assert_eq!(undo("a\nb\nc\nd", "a\nB\nc\nd", "new\na\nB\nc\nD"), "new\na\nb\nc\nD");
        assert_eq!(undo("a\nb\nc", "a\nc", "x\na\nc"), "x\na\nb\nc");
        assert_eq!(undo("a\nb", "a\nB", "a\ntheirs"), "a\ntheirs");
    }

    proptest! {
        #[test]
        fn kept_lines_keep_their_text_and_order(before in "[abc\n]{0,40}", after in "[abc\n]{0,40}") {
            let diff = LineDiff::new(&before, &after);
            let mut kept = Vec::new();
            for (line, text) in diff.before.iter().enumerate() {
                if let LineMapping::Kept(now) = diff.map_line(line) {
                    prop_assert_eq!(diff.after[now], *text);
                    kept.push(now);
                }
            }
            let unwritten: Vec<_> = (0..diff.after.len()).filter(|&line| !diff.wrote(line)).collect();
            prop_assert_eq!(kept, unwritten);
        }

        #[test]
        fn inserted_lines_shift_what_follows(length in 1..30usize, at in 0..30usize, added in 1..9usize) {
            let at = at.min(length);
            let before: Vec<_> = (0..length).map(|line| format!("line {line}")).collect();
            let mut after = before.clone();
            after.splice(at..at, vec!["// note".to_owned(); added]);
            let (before, after) = (before.join("\n"), after.join("\r\n"));
            let diff = LineDiff::new(&before, &after);
            for line in 0..length {
                prop_assert_eq!(diff.map_line(line), LineMapping::Kept(if line < at { line } else { line + added }));
            }
        }

        #[test]
        fn undo_only_rearranges_known_lines(texts in ["[abc\n]{0,24}"; 3]) {
            let undone = undo(&texts[0], &texts[1], &texts[2]);
            let known = [lines(&texts[0]), lines(&texts[2]), vec![""]].concat();
            prop_assert!(lines(&undone).iter().all(|line| known.contains(line)));
        }
    }
}
