//! Which files a patch touches.

use std::path::PathBuf;

/// The paths named by a unified diff or a `*** Begin Patch` envelope, in order, each once.
pub(crate) fn paths(patch: &str) -> Vec<PathBuf> {
    let patch = patch.trim_start_matches('\u{feff}');
    let is_envelope = patch.lines().any(|line| line.trim().ends_with("*** Begin Patch"))
        && !patch.lines().any(|line| hunk_size(line).is_some() && patch.contains("\n+++ "));
    let mut paths = Vec::new();
    for name in if is_envelope { envelope_names(patch) } else { unified_names(patch) } {
        let file = PathBuf::from(&name);
        if !name.is_empty() && name != "/dev/null" && !paths.contains(&file) {
            paths.push(file);
        }
    }
    paths
}

fn envelope_names(patch: &str) -> Vec<String> {
    const HEADERS: [&str; 4] =
        ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
    let name = |line: &str| {
        let rest = HEADERS.iter().find_map(|header| line.trim_start().strip_prefix(header))?;
        Some(rest.trim().to_owned())
    };
    patch.lines().filter_map(name).collect()
}

fn unified_names(patch: &str) -> Vec<String> {
    const MOVES: [&str; 3] = ["rename from ", "rename to ", "copy to "];
    let lines: Vec<_> = patch.lines().collect();
    let mut names = Vec::new();
    let (mut old_left, mut new_left) = (0usize, 0usize);
    for (index, line) in lines.iter().enumerate() {
        let following = |offset: usize| lines.get(index + offset).copied().unwrap_or_default();
        // Inside a hunk `--- x` is a removed comment. But models miscount, so a header that a hunk
        // follows is believed anywhere.
        if let (Some(old), Some(new)) =
            (line.strip_prefix("--- "), following(1).strip_prefix("+++ "))
            && ((old_left, new_left) == (0, 0) || following(2).starts_with("@@"))
        {
            names.extend(without_git_prefixes(file_name(old), file_name(new)));
        } else if let Some(size) = hunk_size(line) {
            (old_left, new_left) = size;
        } else if let Some(name) = MOVES.iter().find_map(|header| line.strip_prefix(header)) {
            names.push(file_name(name));
        } else {
            old_left = old_left.saturating_sub(usize::from(!line.starts_with(['+', '\\'])));
            new_left = new_left.saturating_sub(usize::from(!line.starts_with(['-', '\\'])));
        }
    }
    names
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
