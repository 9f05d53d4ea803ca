//! Reads a unified diff or a `*** Begin Patch` envelope, as loosely as models write them.

mod apply;

use std::path::PathBuf;

/// What a patch does to one file. `None` is no file.
#[derive(Debug, Default)]
pub(crate) struct FilePatch {
    pub(crate) from: Option<PathBuf>,
    pub(crate) to: Option<PathBuf>,
    pub(crate) is_copy: bool,
    hunks: Vec<Hunk>,
}

#[derive(Debug, Default)]
struct Hunk {
    /// How many lines it says come before it.
    start: Option<usize>,
    /// A line that it says comes before it.
    anchor: Option<String>,
    /// Each with its mark: a space, `-` or `+`.
    lines: Vec<(char, String)>,
}

/// The paths that a patch changes, in order, each once.
pub(crate) fn paths(patch: &str) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for FilePatch { from, to, is_copy, .. } in parse(patch) {
        for path in from.filter(|_| !is_copy).into_iter().chain(to) {
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
    }
    paths
}

pub(crate) fn parse(patch: &str) -> Vec<FilePatch> {
    let patch = patch.trim_start_matches('\u{feff}');
    let is_envelope = patch.lines().any(|line| line.trim().ends_with("*** Begin Patch"))
        && !patch.lines().any(|line| hunk_size(line).is_some() && patch.contains("\n+++ "));
    if is_envelope { parse_envelope(patch) } else { parse_unified(patch) }
}

fn parse_envelope(patch: &str) -> Vec<FilePatch> {
    let mut files: Vec<FilePatch> = Vec::new();
    for line in patch.lines().take_while(|line| line.trim_end() != "*** End Patch") {
        let named = |header| line.trim_start().strip_prefix(header).and_then(|it| file(it.trim()));
        let (added, deleted) = (named("*** Add File:"), named("*** Delete File:"));
        let updated = named("*** Update File:");
        let (from, to) = (deleted.or(updated.clone()), added.or(updated));
        if from.is_some() || to.is_some() {
            files.push(FilePatch { from, to, ..FilePatch::default() });
        } else if let Some(last) = files.last_mut() {
            match (named("*** Move to:"), line.strip_prefix("@@").map(str::trim)) {
                (Some(destination), _) => last.to = Some(destination),
                (_, Some(anchor)) => {
                    let is_text = !anchor.is_empty() && hunk_size(line).is_none();
                    last.hunks.push(Hunk {
                        anchor: is_text.then(|| anchor.to_owned()),
                        ..Hunk::default()
                    });
                }
                _ => last.push(line),
            }
        }
    }
    files
}

fn parse_unified(patch: &str) -> Vec<FilePatch> {
    let lines: Vec<_> = patch.lines().collect();
    let mut files: Vec<FilePatch> = Vec::new();
    let (mut old_left, mut new_left, mut is_in_hunk) = (0usize, 0usize, false);
    let mut numbered = lines.iter().enumerate();
    while let Some((index, line)) = numbered.next() {
        let following = |offset: usize| lines.get(index + offset).copied().unwrap_or_default();
        let pair = |old, new| line.strip_prefix(old).zip(following(1).strip_prefix(new));
        // Inside a hunk `--- x` is a removed comment. But models miscount, so a header that a hunk
        // follows is believed anywhere.
        let header = pair("--- ", "+++ ")
            .filter(|_| (old_left, new_left) == (0, 0) || following(2).starts_with("@@"))
            .map(|(old, new)| without_git_prefixes(file_name(old), file_name(new)));
        let moved = pair("rename from ", "rename to ").or(pair("copy from ", "copy to "));
        if let Some([old, new]) = header.or(moved.map(|(old, new)| [old, new].map(file_name))) {
            let (from, to, is_copy) = (file(&old), file(&new), line.starts_with("copy"));
            // Git names a moved file twice.
            if files.last().is_none_or(|it| (&it.from, &it.to) != (&from, &to)) {
                files.push(FilePatch { from, to, is_copy, hunks: Vec::new() });
            }
            numbered.next();
            is_in_hunk = false;
        } else if let (true, Some(last)) = (line.starts_with("@@"), files.last_mut()) {
            (old_left, new_left) = hunk_size(line).unwrap_or_default();
            let first =
                line.strip_prefix("@@ -").and_then(|it| it.split([',', ' ']).next()?.parse().ok());
            // With no old lines, the number is that of the line before.
            let start = first.map(|first: usize| first.saturating_sub(usize::from(old_left > 0)));
            last.hunks.push(Hunk { start, ..Hunk::default() });
            is_in_hunk = true;
        } else {
            // A mailed patch ends in a signature.
            let is_signature = *line == "-- " && old_left == 0;
            is_in_hunk &=
                !is_signature && (line.is_empty() || line.starts_with([' ', '+', '-', '\\']));
            files.last_mut().filter(|_| is_in_hunk).into_iter().for_each(|last| last.push(line));
            old_left = old_left.saturating_sub(usize::from(!line.starts_with(['+', '\\'])));
            new_left = new_left.saturating_sub(usize::from(!line.starts_with(['-', '\\'])));
        }
    }
    files
}

impl FilePatch {
    /// An empty line is one of context that has lost its space.
    fn push(&mut self, line: &str) {
        let mut characters = line.chars();
        if let mark @ (' ' | '-' | '+') = characters.next().unwrap_or(' ') {
            self.hunks.extend(self.hunks.is_empty().then(Hunk::default));
            self.hunks
                .last_mut()
                .into_iter()
                .for_each(|hunk| hunk.lines.push((mark, characters.as_str().to_owned())));
        }
    }
}

fn file(name: &str) -> Option<PathBuf> {
    (!name.is_empty() && name != "/dev/null").then(|| name.into())
}

/// The two line counts of `@@ -1,4 +1,5 @@`.
fn hunk_size(line: &str) -> Option<(usize, usize)> {
    let mut ranges = line.strip_prefix("@@ -")?.split(' ');
    let mut size = || ranges.next()?.split_once(',').map_or(Some(1), |(_, size)| size.parse().ok());
    Some((size()?, size()?))
}

/// Only a pair of `a/` and `b/` is git's doing; a project may well have a folder named `a`.
fn without_git_prefixes(old: String, new: String) -> [String; 2] {
    let strip = |name: &str, prefix| match name {
        "/dev/null" => Some(String::new()),
        _ => name.strip_prefix(prefix).map(str::to_owned),
    };
    match (strip(&old, "a/"), strip(&new, "b/")) {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn names(patch: &str) -> Vec<String> {
        let of =
            |patch: &str| paths(patch).iter().map(|p| p.display().to_string()).collect::<Vec<_>>();
        assert_eq!(of(patch), of(&patch.replace('\n', "\r\n")), "CRLF");
        of(patch)
    }

    #[test]
    fn an_envelope_adds_updates_moves_and_deletes() {
        let patch = "*** Begin Patch\n*** Add File: new file.py\n+*** Add File: text\n\
            *** Update File: a.py\n*** Move to: b.py\n@@\n--- x\n+++ y\n*** Delete File: c.py\n*** End Patch";
        assert_eq!(names(patch), ["new file.py", "a.py", "b.py", "c.py"]);
    }

    #[test]
    fn a_git_diff_creates_deletes_and_renames() {
        let patch = "diff --git a/n.rs b/n.rs\n--- /dev/null\n+++ b/n.rs\n@@ -0,0 +1 @@\n+x\n\
            --- \"a/caf\\303\\251.rs\"\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n\
            diff --git a/o.rs b/p.rs\nrename from o.rs\nrename to p.rs\n";
        assert_eq!(names(patch), ["n.rs", "café.rs", "o.rs", "p.rs"]);
    }

    #[test]
    fn a_plain_diff_keeps_its_folders_and_loses_its_timestamps() {
        let patch = "--- a/x y.c\t2026-01-01\n+++ a/x y.c\t2026-01-02\n@@ -1 +1 @@\n-a\n+b\n";
        assert_eq!(names(patch), ["a/x y.c"]);
    }

    #[test]
    fn hunk_lines_that_look_like_headers_are_content() {
        let patch =
            "--- a/m.lua\n+++ b/m.lua\n@@ -1,2 +1,3 @@\n--- note\n+++ i\n+*** Begin Patch\n end\n";
        assert_eq!(names(patch), ["m.lua"]);
    }

    #[test]
    fn a_miscounted_hunk_does_not_hide_the_next_file() {
        let patch =
            "--- a/x\n+++ b/x\n@@ -1,9 +1,9 @@\n-a\n+b\n--- a/y\n+++ b/y\n@@ -1 +1 @@\n-a\n+b\n";
        assert_eq!(names(patch), ["x", "y"]);
    }
}
