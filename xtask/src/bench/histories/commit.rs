//! A real commit, as the edits that an agent would make for it.

use std::path::PathBuf;

use anyhow::Result;
use regex::bytes::Regex;

use super::project::{Checkout, MEDIA, git_bytes};

/// A file with more hunks, such as a lock file, is written at once.
const MOST_HUNKS: usize = 20;

/// `None` is no file.
type Content = Option<Vec<u8>>;

pub struct Commit {
    pub id: String,
    pub parent: String,
    /// Its regular files, from the top of the checkout.
    pub files: Vec<PathBuf>,
}

impl Commit {
    /// The last `count` along first parents that change a source file, less the very last `skip`. Oldest first.
    pub fn latest(checkout: &Checkout, count: usize, skip: usize) -> Result<Vec<Self>> {
        let (count, skip) = (format!("--max-count={count}"), format!("--skip={skip}"));
        let sources: Vec<_> =
            checkout.language.extensions.iter().map(|it| format!("*.{it}")).collect();
        let mut log = vec!["rev-list", "--first-parent", "--min-parents=1", "--reverse", &count];
        log.extend([&skip, &checkout.last, "--"]);
        log.extend(sources.iter().map(String::as_str));
        let commit = |id: &str| {
            let parent = checkout.git(&["rev-parse", &format!("{id}^")])?.trim().to_owned();
            let raw = checkout.git(&["diff", "--raw", "-z", "--no-renames", &parent, id])?;
            let fields: Vec<_> = raw.split('\0').collect();
            let is_regular = |entry: &&[&str]| {
                entry[0][1..]
                    .split(' ')
                    .take(2)
                    .all(|mode| mode.starts_with("100") || mode == "000000")
            };
            let files = fields.chunks_exact(2).filter(is_regular).map(|it| PathBuf::from(it[1]));
            let is_media =
                |file: &PathBuf| MEDIA.iter().any(|it| file.extension() == Some(it.as_ref()));
            let files = files.filter(|file| !is_media(file)).collect();
            Ok(Self { id: id.to_owned(), parent, files })
        };
        checkout.git(&log)?.lines().map(commit).collect()
    }

    /// Each file's content after each of its hunks.
    pub fn edits(&self, checkout: &Checkout) -> Result<Vec<(&PathBuf, Content)>> {
        let mut edits = Vec::new();
        for file in &self.files {
            let name = file.to_string_lossy();
            let [old, new] = [&self.parent, &self.id].map(|commit| {
                git_bytes(checkout.root(), &["cat-file", "--filters", &format!("{commit}:{name}")])
                    .ok()
            });
            if let (Some(old), Some(new)) = (&old, &new) {
                let diff =
                    ["diff", "-U3", &self.parent, &self.id, "--", &format!(":(literal){name}")];
                let states = partial_states(old, new, &git_bytes(checkout.root(), &diff)?);
                edits.extend(states.into_iter().map(|state| (file, Some(state))));
            }
            edits.push((file, new));
        }
        Ok(edits)
    }
}

/// The content after each hunk but the last: the new lines up to its end, and the old ones from there.
fn partial_states(old: &[u8], new: &[u8], diff: &[u8]) -> Vec<Vec<u8>> {
    let header =
        Regex::new(r"(?m)^@@ -(\d+),(\d+) \+(\d+),(\d+) @@").expect("the pattern is valid");
    let state = |hunk: regex::bytes::Captures<'_>| {
        let number = |group| String::from_utf8_lossy(&hunk[group]).parse::<usize>().unwrap_or(1);
        let [old_end, new_end] = [1, 3].map(|it| (number(it) + number(it + 1)).saturating_sub(1));
        let done = new.split_inclusive(|byte| *byte == b'\n').take(new_end);
        let to_do = old.split_inclusive(|byte| *byte == b'\n').skip(old_end);
        done.chain(to_do).flatten().copied().collect()
    };
    let hunks: Vec<_> = header.captures_iter(diff).collect();
    let partial = if hunks.len() > MOST_HUNKS { 0 } else { hunks.len().saturating_sub(1) };
    hunks.into_iter().take(partial).map(state).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_has_the_earlier_hunks_and_not_the_later() {
        let diff = b"@@ -1,2 +1,3 @@\n a\n+x\n b\n@@ -3,2 +4,2 @@\n c\n-d\n+y\n";
        assert_eq!(partial_states(b"a\nb\nc\nd\n", b"a\nx\nb\nc\ny\n", diff), [b"a\nx\nb\nc\nd\n"]);
    }
}
