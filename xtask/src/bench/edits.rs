//! Seeded edits.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use fastrand::Rng;
use regex::Regex;

use super::subject::Subject;

const ATTEMPTS: usize = 1000;

pub struct Edit {
    pub kind: String,
    /// Each file's new text. `None` deletes it.
    pub files: Vec<(PathBuf, Option<String>)>,
}

impl Edit {
    pub fn random(subject: &Subject, sources: &[PathBuf], rng: &mut Rng) -> Result<Self> {
        let kinds: Vec<_> = subject.edits.keys().map(String::as_str).chain(["delete"]).collect();
        let kind = kinds[rng.usize(..kinds.len())];
        let rule = subject
            .edits
            .get(kind)
            .map(|(pattern, replacement)| Regex::new(pattern).map(|pattern| (pattern, replacement)))
            .transpose()?;
        let attempt = |_| {
            let path = &sources[rng.usize(..sources.len())];
            let text = fs::read_to_string(path).ok()?;
            let Some((pattern, replacement)) = &rule else {
                // Without its root a crate has no place for an error to be.
                return (!path.ends_with("lib.rs")).then(|| (path.clone(), None));
            };
            let found = rng.choice(pattern.captures_iter(&text).collect::<Vec<_>>())?;
            if kind == "rename" {
                let name = Regex::new(&format!(r"\b{}\b", &found[1])).ok()?;
                return Some((path.clone(), Some(name.replace_all(&text, "${0}Zq").into_owned())));
            }
            let range = found.get(0)?.range();
            let mut edited = text[..range.start].to_owned();
            found.expand(replacement, &mut edited);
            Some((path.clone(), Some(edited + &text[range.end..])))
        };
        let file = (0..ATTEMPTS)
            .find_map(attempt)
            .with_context(|| format!("no place for a `{kind}` edit"))?;
        Ok(Self { kind: kind.to_owned(), files: vec![file] })
    }

    /// Makes the edit, and returns the texts that it replaced.
    pub fn apply(&self) -> Result<Vec<(PathBuf, Option<String>)>> {
        let replace = |(path, text): &(PathBuf, Option<String>)| {
            let replaced = fs::read_to_string(path).ok();
            text.as_ref().map_or_else(|| fs::remove_file(path), |text| fs::write(path, text))?;
            Ok((path.clone(), replaced))
        };
        self.files.iter().map(replace).collect()
    }
}

/// Puts an error at the end of every third file.
pub fn plant(subject: &Subject, sources: &[PathBuf], rng: &mut Rng) -> Result<()> {
    // In a header it would be an error of each includer too.
    for (number, path) in sources
        .iter()
        .enumerate()
        .filter(|(_, path)| path.extension().is_some_and(|extension| extension != "h"))
    {
        if rng.usize(..3) == 0 {
            let line = subject.planted.replace("_N", &format!("_{number}"));
            fs::write(path, format!("{}\n{line}\n", fs::read_to_string(path)?))?;
        }
    }
    Ok(())
}
