//! Writes a diff that `git apply` takes. It works on bytes, so that it fits a file in any encoding.

use std::fmt::Write;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

const CONTEXT_LINES: u32 = 3;

/// `name` is the file's path from the top of the repository, with slashes.
pub(crate) fn unified_diff(name: &str, before: &[u8], after: &[u8]) -> Vec<u8> {
    let [old, new] = [before, after]
        .map(|bytes| bytes.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let hunks: Vec<_> = Diff::compute(Algorithm::Myers, &input).hunks().collect();
    let [a, b] = ["a", "b"].map(|side| quoted(&format!("{side}/{name}")));
    let mut diff = format!("diff --git {a} {b}\n--- {a}\n+++ {b}\n").into_bytes();
    let length = u32::try_from(old.len()).unwrap_or(u32::MAX);
    for group in hunks.chunk_by(|one, next| next.before.start - one.before.end <= 2 * CONTEXT_LINES)
    {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let above = CONTEXT_LINES.min(first.before.start);
        let below = CONTEXT_LINES.min(length - last.before.end);
        let span = |side: fn(&Hunk) -> &Range<u32>| {
            let lines = side(first).start - above..side(last).end + below;
            format!("{},{}", lines.start + u32::from(!lines.is_empty()), lines.len())
        };
        diff.extend(
            format!("@@ -{} +{} @@\n", span(|it| &it.before), span(|it| &it.after)).bytes(),
        );
        let mut done = first.before.start - above;
        for Hunk { before, after } in group {
            append(&mut diff, b' ', &old, done..before.start);
            append(&mut diff, b'-', &old, before.clone());
            append(&mut diff, b'+', &new, after.clone());
            done = before.end;
        }
        append(&mut diff, b' ', &old, done..done + below);
    }
    diff
}

fn append(diff: &mut Vec<u8>, sign: u8, lines: &[&[u8]], range: Range<u32>) {
    for line in &lines[range.start as usize..range.end as usize] {
        diff.push(sign);
        diff.extend(*line);
        if !line.ends_with(b"\n") {
            diff.extend(b"\n\\ No newline at end of file\n");
        }
    }
}

/// As git writes a name with unusual characters.
fn quoted(name: &str) -> String {
    let is_unusual = |c: char| c.is_ascii_control() || "\"\\".contains(c);
    if !name.contains(is_unusual) && !name.contains(' ') {
        return name.to_owned();
    }
    let mut quoted = String::new();
    for c in name.chars() {
        let _ =
            if is_unusual(c) { write!(quoted, "\\{:03o}", c as u32) } else { quoted.write_char(c) };
    }
    format!("\"{quoted}\"")
}
