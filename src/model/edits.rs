//! Applies edits to a text, and says in words what they did.

use super::details::TextEdit;
use super::line_diff::{Hunk, LineDiff};
use super::position::{Encoding, LineIndex};
use super::text::{Text, is_word_character, lines};

/// The text after one file's edits, whose new lines get its line ending. `None` if any lies outside
/// it or overlaps another. Insertions at one place keep their order, as in LSP.
pub(crate) fn apply<'a>(text: &str, edits: impl IntoIterator<Item = &'a TextEdit>) -> Option<Text> {
    let index = LineIndex::new(text, Encoding::Utf32);
    let range = |edit: &'a TextEdit| Some((index.byte(edit.start)?, index.byte(edit.end)?, edit));
    let mut ranges: Vec<_> = edits.into_iter().map(range).collect::<Option<_>>()?;
    ranges.sort_by_key(|&(start, end, _)| (start, end));
    let first_break = &text[index.lines()[0].len()..];
    let ending = ["\r\n", "\r"].into_iter().find(|it| first_break.starts_with(it)).unwrap_or("\n");
    let (mut edited, mut done) = (String::new(), 0);
    for (start, end, edit) in ranges {
        edited.extend([text.get(done..start)?, &lines(&edit.new_text).join(ending)]);
        done = end;
    }
    Some((edited + &text[done..]).into())
}

/// Whether two edits of one file touch, so that their order would matter.
pub(crate) fn touch(one: &TextEdit, other: &TextEdit) -> bool {
    one.start <= other.end && other.start <= one.end
}

/// Instructions that turn `before` into `after`, but for blank lines. Line numbers are those of `before`.
pub(crate) fn describe(before: &str, after: &str) -> String {
    let diff = LineDiff::new(before, after);
    let (mut steps, mut replacements) = (Vec::new(), Vec::<(_, Vec<_>)>::new());
    for Hunk { before, after } in &diff.hunks {
        let (old, line) = (without_blanks(&diff.before[before.clone()]), before.start + 1);
        let new = without_blanks(&diff.after[after.clone()]);
        if old.len() == before.len() && old.len() == new.len() {
            for (line, (old, new)) in
                (line..).zip(old.into_iter().zip(new)).filter(|it| it.1.0 != it.1.1)
            {
                let parts = difference(old, new);
                match replacements.iter_mut().find(|it| it.0 == parts) {
                    Some((_, lines)) => lines.push(line.to_string()),
                    None => replacements.push((parts, vec![line.to_string()])),
                }
            }
            continue;
        }
        let quoted = new.iter().map(|it| format!("`{it}`")).collect::<Vec<_>>().join(" and ");
        let lines = if before.len() > 1 {
            format!("lines {line} to {}", before.end)
        } else {
            format!("line {line}")
        };
        match (old.is_empty(), new.is_empty()) {
            (true, true) => {}
            (true, false) => steps.push(format!("at line {line} add {quoted}")),
            (false, true) => steps.push(format!("delete {lines}")),
            (false, false) => steps.push(format!("replace {lines} with {quoted}")),
        }
    }
    steps.extend(replacements.into_iter().map(|((old, new), lines)| {
        let plural = if lines.len() > 1 { "s" } else { "" };
        format!("at line{plural} {} replace `{old}` with `{new}`", lines.join(", "))
    }));
    steps.join("; ")
}

fn without_blanks<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    lines.iter().map(|it| it.trim()).filter(|it| !it.is_empty()).collect()
}

/// The parts in which two lines differ, as whole words, and wide enough to name one place in `old`.
fn difference<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    let same = |(one, other): (char, char)| (one == other).then(|| one.len_utf8());
    let mut head: usize = old.chars().zip(new.chars()).map_while(same).sum();
    let ends = old[head..].chars().rev().zip(new[head..].chars().rev());
    let mut tail: usize = ends.map_while(same).sum();
    for _ in 0..20 {
        head = old[..head].trim_end_matches(is_word_character).len();
        tail = old[old.len() - tail..].trim_start_matches(is_word_character).len();
        let parts = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
        let is_plain = |part: &str| !part.is_empty() && part == part.trim();
        if is_plain(parts.0) && is_plain(parts.1) && old.find(parts.0) == old.rfind(parts.0) {
            return parts;
        }
        head -= old[..head].chars().next_back().map_or(0, char::len_utf8);
        tail -= old[old.len() - tail..].chars().next().map_or(0, char::len_utf8);
    }
    (old, new)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::position::Position;

    fn edit((line, column): (u32, u32), length: u32, text: &str) -> TextEdit {
        let [start, end] = [column, column + length].map(|it| Position::new(line, it));
        TextEdit::new("", start, end, text)
    }

    #[test]
    fn edits_apply_in_any_order_and_take_the_files_line_ending() {
        let edits = [edit((2, 3), 1, "y"), edit((1, 1), 0, "a\n"), edit((1, 1), 0, "b\n")];
        assert_eq!(&*apply("1\r\né😀x", &edits).unwrap(), "a\r\nb\r\n1\r\né😀y");
        assert_eq!(apply("abc", &[edit((1, 1), 2, ""), edit((1, 2), 1, "")]), None);
        assert_eq!(apply("abc", &[edit((2, 1), 0, "x")]), None);
    }

    #[test]
    fn a_description_can_be_followed_without_the_edits() {
        for (before, after, expected) in [
            ("a\nb", "a\nuse x;\n\nb", "at line 2 add `use x;`"),
            ("f(sidf)", "f(side)", "at line 1 replace `sidf` with `side`"),
            ("f(a)\nb\ng(a)\na", "f(z)\nb\ng(z)\nz", "at lines 1, 3, 4 replace `a` with `z`"),
            ("sidf * sidf", "sidf * side", "at line 1 replace `* sidf` with `* side`"),
            (
                "import { a } from 'x'",
                "import { a, b } from 'x'",
                "at line 1 replace `a` with `a, b`",
            ),
            ("let x = 1;", "let mut x = 1;", "at line 1 replace `x` with `mut x`"),
            ("a\nb\nc\nd", "b\nx", "delete line 1; replace lines 3 to 4 with `x`"),
            ("a\nb", "a\nx\ny", "replace line 2 with `x` and `y`"),
        ] {
            assert_eq!(describe(before, after), expected);
        }
    }

    proptest! {
        #[test]
        fn the_difference_names_one_place(old in "[aé (]{0,9}b", new in "[aé (]{0,9}b") {
            let (from, to) = difference(&old, &new);
            prop_assert_eq!(old.replace(from, to), new);
        }
    }
}
