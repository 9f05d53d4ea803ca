//! Inputs at which quadratic work would never end.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::diagnostic::{Diagnostic, Severity};
use super::impact::imports::{Imports, Module};
use super::impact::{Impact, Name};
use super::line_diff::{LineDiff, undo};
use super::matching::{marked_in, pair, plainly_fixed};
use super::merge::merge;
use super::position::{Encoding, LineIndex, Position};
use super::render::{Page, Style};

const PROBLEMS: u32 = 50_000;
/// With this many characters to each problem, their line has 7 MB.
const STRIDE: u32 = 140;

fn repeated(count: u32, piece: impl Fn(u32) -> String) -> String {
    (0..count).map(piece).collect()
}

fn error(path: impl Into<PathBuf>, line: u32, column: u32) -> Diagnostic {
    let (start, end) = (Position::new(line, column), Position::new(line, column + 6));
    Diagnostic::new(path, start, Severity::Error, "wrong").ending_at(end)
}

/// A line on which each of [`errors_on_the_long_line`] marks a word such as `a00017`.
fn long_line(letter: char) -> String {
    let padding = " ".repeat(STRIDE as usize - 7);
    repeated(PROBLEMS, |index| format!("{letter}{index:05}é{padding}"))
}

fn errors_on_the_long_line() -> Vec<Diagnostic> {
    (0..PROBLEMS).map(|index| error("/a", 1, index * STRIDE + 1)).collect()
}

#[test]
fn the_impact_of_replacing_a_line_of_seven_megabytes() {
    let list = |letter| repeated(200_000, |index| format!("{letter}{index:032}, "));
    let text = |letter| format!("enum Kind {{ {} }};", list(letter));
    let impact = Impact::of(&text('a'), &text('b'), "//");
    assert!(impact.names.contains(&Name { word: format!("a{:032}", 7), owner: None }));
    assert_eq!(impact.names.len(), 200_001);
}

#[test]
fn the_outline_of_deep_nesting_a_huge_name_and_unclosed_openers() {
    let nested = repeated(2000, |depth| format!("{}a{depth}:\n", " ".repeat(depth as usize)));
    for start in [
        nested + &"\n".repeat(1_000_000),
        format!("class {} {{\n{}", "A".repeat(2 << 20), "  member;\n".repeat(100_000)),
        format!("f{}\n", "(/[".repeat(300_000) + &")]".repeat(300_000)),
        "a /* ".repeat(300_000) + "\n",
    ] {
        let lines = Impact::import_lines(&(start + "import last from 'it';"), "//");
        assert_eq!(lines.iter().position(|is_import| *is_import), Some(lines.len() - 1));
    }
}

#[test]
fn the_imports_of_a_file_with_many_and_long_statements() {
    let module = Module::at(Path::new("/p/shapes.py"));
    let mut text = "import shapes as s\n".repeat(50_000) + &"other.area\n".repeat(50_000);
    write!(text, "import ({}\n{})\n", "a, ".repeat(2_000_000), "b,\n".repeat(290)).unwrap();
    assert!(!Imports::of(&text).takes("area", &module));
    assert!(Imports::of(&(text + "s.area")).takes("area", &module));
}

#[test]
fn many_places_on_one_line_are_decoded_and_read() {
    let text = long_line('a');
    let index = LineIndex::new(&text, Encoding::Utf8);
    for (number, found) in errors_on_the_long_line().iter().enumerate() {
        assert_eq!(index.decode(0, number * (STRIDE as usize + 1)), found.start());
        assert_eq!(marked_in(found, &index), format!("a{number:05}"));
    }
}

#[test]
fn many_equal_problems_on_one_rewritten_line_are_paired_and_found_fixed() {
    let (before, after) = (long_line('a'), long_line('b') + "a00017");
    let (diff, errors) = (LineDiff::new(&before, &after), errors_on_the_long_line());
    let all = Vec::from_iter(&errors);
    assert!(pair(&all, &all, &diff).into_iter().eq((0..all.len()).map(Some)));
    let fixed = plainly_fixed(&all, &diff, &errors);
    assert_eq!((0..all.len()).filter(|&index| !fixed[index]).collect::<Vec<_>>(), [17]);
}

#[test]
fn many_hunks_are_diffed_paired_and_undone() {
    let text =
        |changed, rest| repeated(PROBLEMS, |n| format!("{changed} {n}\nx{n}\n{rest} {n}\ny{n}\n"));
    let (before, after) = (text("old", "kept"), text("new", "kept"));
    let diff = LineDiff::new(&before, &after);
    let errors: Vec<_> = (0..PROBLEMS).map(|index| error("/a", index * 4 + 1, 1)).collect();
    let (earlier, later) = (Vec::from_iter(&errors), errors.iter().rev().collect::<Vec<_>>());
    assert!(pair(&earlier, &later, &diff).into_iter().eq((0..errors.len()).rev().map(Some)));
    assert!(plainly_fixed(&earlier, &diff, &errors).into_iter().all(|is_fixed| is_fixed));
    assert!(undo(&before, &after, &text("new", "theirs")) == text("old", "theirs"));
}

#[test]
fn long_lists_are_merged_in_one_file_and_in_many() {
    for files in [1, PROBLEMS] {
        let list = |source: &'static str, lines: std::ops::Range<u32>| {
            lines.map(move |line| Diagnostic {
                source: Some(source.to_owned()),
                code: Some("E1".to_owned()),
                message: source.to_owned(),
                ..error(format!("/{}", line % files), line + 1, 1)
            })
        };
        let mut merged: Vec<_> = list("one", 0..PROBLEMS).collect();
        merge(&mut merged, list("other", PROBLEMS - 10..2 * PROBLEMS));
        assert_eq!(merged.len(), 2 * PROBLEMS as usize);
    }
}

#[test]
fn a_page_ranks_many_edited_files() {
    let first: Vec<PathBuf> = (0..PROBLEMS).rev().map(|index| format!("/{index}").into()).collect();
    let errors = first.iter().map(|path| error(path, 1, 1)).collect();
    let (root, style) = (Path::new("/"), Style::Tagged);
    let page =
        Page { root, first: &first, max_per_file: 5, notes: &[], tallies: String::new(), style };
    assert!(page.render(vec![(None, errors)]).starts_with("<diagnostics file=\"49999\">"));
}
