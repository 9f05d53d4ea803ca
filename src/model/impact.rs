//! What of a change other files could notice, read from the text alone.
//!
//! It decides which files are checked before the answer and which after it, where a wrong guess costs
//! only time. The removed names are also evidence of what caused an error, where no baseline says.

pub(crate) mod imports;
mod outline;

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};

pub(crate) use self::outline::Name;
use self::outline::{Outline, Role};
use super::line_diff::LineDiff;
pub(crate) use super::text::mentions;
use super::text::{identifiers, is_word_character};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Impact {
    /// What was declared, dropped or declared differently.
    pub(crate) names: BTreeSet<Name>,
    /// The names that are gone from the text, or at least no longer declared in it.
    pub(crate) removed: BTreeSet<Name>,
    /// Whether any file that imports this one could notice, whatever it takes from it.
    pub(crate) reaches_all_importers: bool,
}

impl Impact {
    /// `comment` starts a line comment in this language.
    pub(crate) fn of(before: &str, after: &str, comment: &str) -> Self {
        let (old, new) = (Outline::new(before, comment), Outline::new(after, comment));
        let mut names: BTreeSet<_> =
            old.declared.symmetric_difference(&new.declared).cloned().collect();
        // The members of a renamed class are reached through its name.
        let owners: HashSet<_> = names
            .iter()
            .filter(|name| name.owner.is_none())
            .map(|name| name.word.clone())
            .collect();
        names.retain(|name| name.owner.as_ref().is_none_or(|owner| !owners.contains(owner)));
        let renamed: HashSet<_> = names.iter().map(|name| name.word.clone()).collect();
        let mut impact = Self { names, ..Self::default() };
        let words_after = LazyCell::new(|| identifiers(after).collect::<HashSet<_>>());
        for hunk in LineDiff::new(before, after).hunks {
            let sides = [&old.lines[hunk.before], &new.lines[hunk.after]];
            let shapes = sides.map(|side| {
                side.iter().map(|line| shape(&line.code, &renamed)).collect::<HashSet<_>>()
            });
            let words = sides.map(|side| {
                side.iter().flat_map(|line| identifiers(&line.code)).collect::<HashSet<_>>()
            });
            for (side, other) in [(0, 1), (1, 0)] {
                // A line that only follows a rename, or only moved, declares what it did before.
                for line in sides[side]
                    .iter()
                    .filter(|line| !shapes[other].contains(&shape(&line.code, &renamed)))
                {
                    match &line.role {
                        Role::Invisible => {}
                        Role::Declares(names) => {
                            impact.names.extend(names.iter().cloned());
                            // One line may declare several, as in `enum { A, B };`.
                            let is_list = side == 0 && is_list(&line.code);
                            let lost = identifiers(&line.code).filter(|word| {
                                is_list
                                    && !outline::is_keyword(word)
                                    && !words_after.contains(word)
                                    && !renamed.contains(*word)
                            });
                            impact.names.extend(lost.map(Name::top_level));
                        }
                        Role::ReachesAllImporters => impact.reaches_all_importers = true,
                        // A name that is no longer imported is no longer passed on.
                        Role::Imports => {
                            let lost = identifiers(&line.code)
                                .filter(|word| side == 0 && !words[other].contains(word));
                            impact.names.extend(
                                lost.filter(|word| !outline::is_keyword(word)).map(Name::top_level),
                            );
                        }
                    }
                }
            }
        }
        let declared: HashSet<_> = new.declared.iter().map(|name| &name.word).collect();
        let is_removed = |name: &&Name| {
            !words_after.contains(&*name.word)
                || (old.declared.contains(name) && !declared.contains(&name.word))
        };
        impact.removed = impact.names.iter().filter(is_removed).cloned().collect();
        impact
    }

    /// For each line, whether it is part of an import or a re-export.
    pub(crate) fn import_lines(text: &str, comment: &str) -> Vec<bool> {
        Outline::new(text, comment)
            .lines
            .iter()
            .map(|line| {
                matches!(line.role, Role::Imports | Role::ReachesAllImporters)
                    || imports::starts_statement(line.code.trim_start())
            })
            .collect()
    }

    /// The macros of a header that expand to any of `words`.
    pub(crate) fn macros_using(
        header: &str,
        comment: &str,
        words: &BTreeSet<String>,
    ) -> Vec<String> {
        let lines = Outline::new(header, comment).lines.into_iter().filter(|line| line.is_macro);
        let using = lines.filter(|line| identifiers(&line.code).any(|word| words.contains(word)));
        using
            .flat_map(|line| if let Role::Declares(names) = line.role { names } else { Vec::new() })
            .map(|name| name.word)
            .collect()
    }
}

fn is_list(code: &str) -> bool {
    !code.contains(['(', '"', '\'']) && code.trim_end().trim_end_matches(',').contains([',', '{'])
}

/// A line without its spacing and its renamed words.
fn shape(code: &str, renamed: &HashSet<String>) -> String {
    let pieces = code.split_inclusive(|c| !is_word_character(c));
    let kept = pieces.map(|piece| {
        let word = piece.trim_end_matches(|c| !is_word_character(c));
        if renamed.contains(word) { &piece[word.len()..] } else { piece }
    });
    kept.flat_map(str::chars).filter(|c| !c.is_whitespace()).collect()
}

#[cfg(test)]
mod tests;
