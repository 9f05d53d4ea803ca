//! Seeded edits.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fastrand::Rng;
use regex::Regex;

use super::subject::Subject;

/// The kinds that stay inside a function.
pub const IN_A_BODY: [&str; 3] = ["harmless", "typo", "argument"];
const ATTEMPTS: usize = 1000;

/// Each file's text, by its path from the root. `None` is no file.
pub type Texts = Vec<(PathBuf, Option<String>)>;

/// For each kind of edit, a pattern and its replacement.
pub type Rules = BTreeMap<String, (String, String)>;

pub struct Edit {
    pub kind: String,
    pub files: Texts,
}

impl Edit {
    /// Half are inside a function, and in the large project all.
    pub fn random(subject: &Subject, root: &Path, rng: &mut Rng) -> Result<Self> {
        let deletion = subject.only.is_empty().then_some("delete");
        let mut kinds: Vec<_> = subject.edits.keys().map(String::as_str).chain(deletion).collect();
        let is_in_a_body = deletion.is_none() || rng.bool();
        kinds.retain(|kind| IN_A_BODY.contains(kind) == is_in_a_body);
        Self::of_kind(kinds[rng.usize(..kinds.len())], subject, root, rng)
    }

    pub fn of_kind(kind: &str, subject: &Subject, root: &Path, rng: &mut Rng) -> Result<Self> {
        Self::by_rule(kind, &subject.edits, &subject.sources(root), root, rng)
    }

    /// A kind that has no rule deletes a file.
    pub fn by_rule(
        kind: &str,
        rules: &Rules,
        sources: &[PathBuf],
        root: &Path,
        rng: &mut Rng,
    ) -> Result<Self> {
        let rule = rules
            .get(kind)
            .map(|(pattern, replacement)| Regex::new(pattern).map(|pattern| (pattern, replacement)))
            .transpose()?;
        let attempt = |_| {
            let path = rng.choice(sources)?;
            let text = fs::read_to_string(path).ok()?;
            let Some((pattern, replacement)) = &rule else {
                // Without its root a crate has no place for an error to be.
                return (!path.ends_with("lib.rs")).then(|| (path.clone(), None));
            };
            let places = pattern.captures_iter(&text).filter(|found| {
                found.name("called").is_none_or(|name| is_called(name.as_str(), &text))
            });
            let found = rng.choice(places.collect::<Vec<_>>())?;
            if kind == "rename" && replacement.is_empty() {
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
        Ok(Self {
            kind: kind.to_owned(),
            files: vec![(file.0.strip_prefix(root)?.to_owned(), file.1)],
        })
    }

    /// Makes the edit, and returns the texts that it replaced.
    pub fn apply(&self, root: &Path) -> Result<Texts> {
        let replace = |(name, text): &(PathBuf, Option<String>)| {
            let path = root.join(name);
            let replaced = fs::read_to_string(&path).ok();
            text.as_ref().map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text))?;
            Ok((name.clone(), replaced))
        };
        self.files.iter().map(replace).collect()
    }
}

/// Puts an error at the end of every third file.
pub fn planting(subject: &Subject, root: &Path, rng: &mut Rng) -> Result<Edit> {
    let mut files = Texts::new();
    for (number, path) in subject.sources(root).iter().enumerate() {
        if subject.can_have_a_planted_error(path) && rng.usize(..3) == 0 {
            let line = subject.planted.replace("_N", &format!("_{number}"));
            files.push((
                path.strip_prefix(root)?.to_owned(),
                Some(format!("{}\n{line}\n", fs::read_to_string(path)?)),
            ));
        }
    }
    Ok(Edit { kind: "planting".to_owned(), files })
}

fn is_called(name: &str, text: &str) -> bool {
    let call = Regex::new(&format!(r"(?m)^ *(return |raise |\w+ = )?{name}\("));
    call.is_ok_and(|call| call.is_match(text))
}
