//! Tells the two formats apart, and reads the envelope.

use std::path::PathBuf;

use super::{FilePatch, Hunk, Relation, file, hunk_size, unified};
use crate::model::escape::without_colours;
use crate::model::text::lines;

/// The paths that a patch changes, in order, each once.
pub(crate) fn paths(patch: &str) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for FilePatch { from, to, relation, .. } in parse(patch) {
        for path in from.filter(|_| relation != Relation::Copy).into_iter().chain(to) {
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
    }
    paths
}

pub(crate) fn parse(patch: &str) -> Vec<FilePatch> {
    let is_coloured = patch.lines().any(|line| line.starts_with('\x1b'));
    let patch = if is_coloured { without_colours(patch) } else { patch.into() };
    let patch = &lines(patch.trim_start_matches('\u{feff}')).join("\n");
    let is_envelope = patch.lines().any(|line| line.trim().ends_with("*** Begin Patch"))
        && !patch.lines().any(|line| hunk_size(line).is_some() && patch.contains("\n+++ "));
    if is_envelope { parse_envelope(patch) } else { unified::parse(patch) }
}

fn parse_envelope(patch: &str) -> Vec<FilePatch> {
    let mut files: Vec<FilePatch> = Vec::new();
    // In an envelope, the first place that fits is the one.
    let first_fit = || Hunk { start: Some(0), ..Hunk::default() };
    for line in patch.lines().take_while(|line| line.trim_end() != "*** End Patch") {
        let named = |header| line.trim_start().strip_prefix(header).and_then(|it| file(it.trim()));
        let (added, deleted) = (named("*** Add File:"), named("*** Delete File:"));
        let updated = named("*** Update File:");
        let (from, to) = (deleted.or(updated.clone()), added.or(updated));
        if from.is_some() || to.is_some() {
            files.push(FilePatch { from, to, relation: Relation::Move, hunks: vec![first_fit()] });
        } else if let Some(last) = files.last_mut() {
            match (named("*** Move to:"), line.trim_end()) {
                (Some(destination), _) => last.to = Some(destination),
                (_, "*** End of File") => last.hunk().start = Some(usize::MAX),
                (_, "@@") => last.hunks.push(first_fit()),
                _ if line.starts_with("@@") => last.hunks.push(Hunk::headed(line)),
                _ => last.push(line),
            }
        }
    }
    files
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
    fn git_may_name_an_empty_file_once_and_use_other_prefixes() {
        let patch = "diff --git a/e f b/e f\ndeleted file mode 100644\nindex 1..0\ndiff --git i/g w/g\n--- i/g\n+++ w/g\n";
        assert_eq!(names(patch), ["e f", "g"]);
        assert_eq!(parse(patch)[0].to, None);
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
