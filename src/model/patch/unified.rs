//! The unified format, with git's extensions.

use super::{FilePatch, Hunk, Relation, file, hunk_size, shared_endings};

pub(super) fn parse(patch: &str) -> Vec<FilePatch> {
    let lines: Vec<_> = patch.lines().collect();
    let mut files: Vec<FilePatch> = Vec::new();
    let (mut old_left, mut new_left, mut is_in_file) = (0usize, 0usize, false);
    // Lines without a mark: context if a change follows them, else the prose after a patch.
    let mut doubtful = Vec::new();
    let mut numbered = lines.iter().copied().enumerate();
    while let Some((index, line)) = numbered.next() {
        let is_counted_out = (old_left, new_left) == (0, 0);
        if let Some((header, length)) = header(&lines, index, is_counted_out) {
            // Git names a moved, new or deleted file twice.
            let is_repeat = |last: &FilePatch| {
                (&last.from, &last.to) == (&header.from, &header.to) && last.hunks.is_empty()
            };
            if !files.last().is_some_and(is_repeat) {
                files.push(header);
            }
            numbered.by_ref().take(length - 1).for_each(drop);
            (old_left, new_left, is_in_file) = (0, 0, true);
            doubtful.clear();
        } else if line.starts_with("diff ") || (line == "-- " && old_left == 0) {
            // The latter is the signature of a mailed patch.
            (old_left, new_left, is_in_file) = (0, 0, false);
        } else if let Some(last) =
            files.last_mut().filter(|_| is_in_file && !line.starts_with('\\'))
        {
            if line.starts_with("@@") {
                (old_left, new_left) = hunk_size(line).unwrap_or_default();
                last.hunks.push(Hunk::headed(line));
                doubtful.clear();
                continue;
            }
            let is_context = doubtful.is_empty() && (line.is_empty() || line.starts_with(' '));
            doubtful.push(line);
            if is_context || line.starts_with(['+', '-']) || (last.from.is_none() && new_left > 0) {
                for line in doubtful.drain(..) {
                    last.push(line);
                }
            }
            old_left = old_left.saturating_sub((!line.starts_with('+')).into());
            new_left = new_left.saturating_sub((!line.starts_with('-')).into());
        }
    }
    files
}

/// The header that begins at a line, and how many lines it has.
fn header(lines: &[&str], index: usize, is_counted_out: bool) -> Option<(FilePatch, usize)> {
    let line = |offset: usize| lines.get(index + offset).copied().unwrap_or_default();
    let pair =
        |old, new| Some([line(0).strip_prefix(old)?, line(1).strip_prefix(new)?].map(file_name));
    let of = |[old, new]: [String; 2], relation| {
        (FilePatch { from: file(&old), to: file(&new), relation, hunks: Vec::new() }, 2)
    };
    // Inside a hunk `--- x` is a removed comment. But models miscount, so a header that a hunk
    // follows is believed anywhere.
    if let Some([old, new]) =
        pair("--- ", "+++ ").filter(|_| is_counted_out || line(2).starts_with("@@"))
    {
        let is_gits =
            lines[..index].iter().rev().take(7).any(|line| line.starts_with("diff --git "));
        // `diff --new-file` dates a file that is not there to the start of time.
        let is_there = |offset| {
            !line(offset).split_once('\t').is_some_and(|it| {
                ["1970-01-01", "1969-12-31"].iter().any(|day| it.1.starts_with(day))
            })
        };
        if is_there(0) != is_there(1) {
            let name = shared_endings(old.as_ref(), new.as_ref())
                .first()
                .map_or(new, |it| it.display().to_string());
            return Some(of(
                [0, 1].map(|it| if is_there(it) { name.clone() } else { String::new() }),
                Relation::Versions,
            ));
        }
        return Some(of(without_git_prefixes(old, new, is_gits), Relation::Versions));
    }
    // Of an empty file, git says no more than this.
    if let Some(names) = line(0).strip_prefix("diff --git ") {
        let (old, new) = names.split_at_checked(names.len() / 2)?;
        let [name, _] = without_git_prefixes(file_name(old), file_name(new.trim_start()), true);
        let mut names = [name, String::new()];
        return match line(1).split_once(" file mode ")?.0 {
            "deleted" => Some(of(names, Relation::Versions)),
            "new" => {
                names.reverse();
                Some(of(names, Relation::Versions))
            }
            _ => None,
        };
    }
    let moved = pair("rename from ", "rename to ").map(|names| of(names, Relation::Move));
    moved.or_else(|| pair("copy from ", "copy to ").map(|names| of(names, Relation::Copy)))
}

/// Only a pair of prefixes is git's doing; a project may well have a folder named `a`.
fn without_git_prefixes(old: String, new: String, is_gits: bool) -> [String; 2] {
    let strip = |name: &str, usual: &str| match name.split_once('/') {
        _ if name == "/dev/null" => Some(String::new()),
        // `diff.mnemonicPrefix` has others.
        Some((prefix, rest))
            if prefix == usual || (is_gits && ["c", "i", "o", "w"].contains(&prefix)) =>
        {
            Some(rest.to_owned())
        }
        _ => None,
    };
    match (strip(&old, "a"), strip(&new, "b")) {
        (Some(old), Some(new)) => [old, new],
        _ => [old, new],
    }
}

/// A header's name, without its timestamp and git's C-style quoting.
fn file_name(field: &str) -> String {
    let field = field.split('\t').next().unwrap_or_default().trim_end();
    let Some(mut rest) = field.as_bytes().strip_prefix(b"\"").and_then(|f| f.strip_suffix(b"\""))
    else {
        return field.to_owned();
    };
    let mut bytes = Vec::new();
    loop {
        let (byte, width) = match rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                (((a - b'0') << 6) | ((b - b'0') << 3) | (c - b'0'), 4)
            }
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', escaped, ..] => (*escaped, 2),
            [plain, ..] => (*plain, 1),
        };
        bytes.push(byte);
        rest = &rest[width..];
    }
}
