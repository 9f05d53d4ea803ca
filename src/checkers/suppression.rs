//! Whether an error went away because it was suppressed, rather than fixed.

use crate::model::change_set::Change;
use crate::model::diagnostic::Diagnostic;
use crate::model::line_diff::{Hunk, LineDiff, LineMapping};
use crate::model::matching::line_of;

/// These apply to their own line or the next. They are compared without spaces, in lower case.
#[rustfmt::skip]
const FOR_A_LINE: &[&str] = &[
    "type:ignore", "pyright:ignore", "ty:ignore", "pyrefly:ignore", "noqa", "@ts-ignore",
    "@ts-expect-error", "lint-disable-line", "lint-disable-next-line", "biome-ignore", "@phpstan-ignore",
];
/// These apply to all of an item, a block or a file.
#[rustfmt::skip]
const FOR_WHAT_FOLLOWS: &[&str] = &[
    "[allow(", "[expect(", "nolint", "lint:ignore", "lint-disable", "/*eslint", "@ts-nocheck", "#mypy:",
    "#pyright:", "ruff:noqa", "flake8:noqa", "ignore-errors", "biome-ignore-all", "@no_type_check",
    "disable=", "@diagnosticdisable", "diagnosticignored", "@suppress", "warningdisable", "@psalm-suppress",
    "@mago-expect", "@mago-ignore",
];
/// A changed line of a checker's settings that holds one of these is taken to relax them.
const RELAXING: &[&str] =
    &["ignore", "disable", "exclude", "allow", "strict", "false", "\"off\"", "'off'", "select"];

/// Whether `diff` leaves the code of an error as it was and adds a suppression for it, or
/// `changed_settings` turn its rule off.
pub(crate) fn silences(diff: &LineDiff<'_>, changed_settings: &str, error: &Diagnostic) -> bool {
    let line = line_of(error);
    let code = diff.before.get(line).map_or("", |it| it.trim());
    let adds = |hunk: &Hunk, is_marker: fn(&str) -> bool| {
        let count = |lines: &[&str]| lines.iter().filter(|it| is_marker(&squeezed(it))).count();
        count(&diff.after[hunk.after.clone()]) > count(&diff.before[hunk.before.clone()])
    };
    let mut nearby =
        diff.hunks.iter().filter(|it| (it.before.start..=it.before.end).contains(&line));
    let mut above = diff.hunks.iter().take_while(|it| it.before.start <= line);
    let is_unchanged = match diff.map_line(line) {
        LineMapping::Kept(_) => true,
        LineMapping::Replaced(lines) => diff.after[lines].iter().any(|it| it.contains(code)),
    };
    is_unchanged
        && (nearby.any(|hunk| adds(hunk, is_for_a_line))
            || above.any(|hunk| adds(hunk, is_for_what_follows))
            || turns_off(changed_settings, error))
}

/// The lines of a change that can turn a rule off in other files. In a file of settings, that is
/// every line that it removes or adds.
pub(crate) fn changed_settings(change: &Change, is_settings: bool) -> String {
    let [before, after] = [&change.before, &change.after].map(|it| it.text().map_or("", |it| it));
    let is_for_a_crate = |line: &str| line.contains("#![allow(");
    if !is_settings && !is_for_a_crate(after) {
        return String::new();
    }
    let diff = LineDiff::new(before, after);
    let sides = |it: &Hunk| [&diff.before[it.before.clone()], &diff.after[it.after.clone()]];
    let lines = diff.hunks.iter().flat_map(sides).flatten();
    lines.filter(|line| is_settings || is_for_a_crate(line)).flat_map(|it| [*it, "\n"]).collect()
}

fn turns_off(changed_settings: &str, error: &Diagnostic) -> bool {
    let settings = changed_settings.to_lowercase();
    // A rule's name may have a prefix, as in `clippy::` or `eslint(…)`, that settings leave out.
    let rule = error.code.iter().flat_map(|it| it.rsplit([':', '(', ')'])).find(|it| it.len() > 1);
    rule.is_some_and(|rule| settings.contains(&rule.to_lowercase()))
        || RELAXING.iter().any(|word| settings.contains(word))
}

/// How many lines of a text hold a suppression.
pub(crate) fn count_in(text: &str) -> usize {
    text.lines().map(squeezed).filter(|it| is_for_a_line(it) || is_for_what_follows(it)).count()
}

fn is_for_a_line(line: &str) -> bool {
    FOR_A_LINE.iter().any(|marker| line.contains(marker))
}

fn is_for_what_follows(line: &str) -> bool {
    let wider = ["ruff:noqa", "flake8:noqa", "ignore-errors", "ignore-all"];
    FOR_WHAT_FOLLOWS.iter().any(|marker| line.contains(marker))
        && (!is_for_a_line(line) || wider.iter().any(|marker| line.contains(marker)))
        || line == "#type:ignore"
}

fn squeezed(line: &str) -> String {
    line.split_whitespace().collect::<String>().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::diagnostic::Severity;
    use crate::model::position::Position;

    #[test]
    fn only_a_suppression_that_reaches_the_unchanged_line_silences_it() {
        let error = Diagnostic {
            code: Some("clippy::needless_return".to_owned()),
            ..Diagnostic::new("a", Position::new(4, 1), Severity::Error, "bad")
        };
        for (after, settings, expected) in [
            ("a\nb\nc\nbad()  # type: ignore[x]\nd", "", true),
            ("a\nb\nc\nbad() //nolint:errcheck\nd", "", true),
            ("a\nb\nc\n// @ts-ignore\nbad()\nd", "", true),
            ("a\nb\nc\n// eslint-disable-next-line x\nbad()\nd", "", true),
            ("/* eslint-disable */\na\nb\nc\nbad()\nd", "", true),
            ("a\n#[allow(clippy::all)]\nb\nc\nbad()\nd", "", true),
            ("# ruff: noqa\na\nb\nc\nbad()\nd", "", true),
            ("a\nb\nc\nbad()\nd", "needless_return = { level = 1 }", true),
            ("a\nb\nc\nbad()\nd", "\"strict\": false", true),
            ("a\nb\nc\nbad()\nd", "requests = \"2\"", false),
            ("a  # type: ignore\nb\nc\nbad()\nd", "", false),
            ("// eslint-disable-next-line\na\nb\nc\nbad()\nd", "", false),
            ("a\nb\nc\nbad()\nd\n#[allow(unused)]", "", false),
            ("a\nb\nc\ngood()  # noqa\nd", "\"strict\": false", false),
            ("def bad(): ...\nb\nc\nbad()\nd", "", false),
        ] {
            let diff = LineDiff::new("a\nb\nc\nbad()\nd", after);
            assert_eq!(silences(&diff, settings, &error), expected, "{after:?} with {settings:?}");
        }
    }
}
