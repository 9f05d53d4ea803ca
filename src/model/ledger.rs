//! What became of each error that an agent was told of.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::citation::without_places;
use super::diagnostic::Diagnostic;
use super::digest;

/// The errors that a session has been told of, and has still.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Ledger {
    open: Vec<Open>,
    /// How many have been caught in all, and so the number of the last.
    caught: u64,
}

#[derive(Serialize, Deserialize)]
struct Open {
    number: u64,
    rule: String,
    path: PathBuf,
    message: u64,
    is_a_preview: bool,
}

/// An error that the session has now.
pub(crate) struct Present<'a> {
    pub(crate) checker: &'a str,
    pub(crate) error: &'a Diagnostic,
    pub(crate) is_told: bool,
    pub(crate) is_a_preview: bool,
}

/// The same has happened to some errors of one rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Posting {
    pub(crate) fate: Fate,
    /// `CHECKER/CODE`, as in the configuration.
    pub(crate) rule: String,
    /// Each names one error of the session.
    pub(crate) numbers: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Fate {
    Caught,
    /// A preview caught it, and now its own checker has found it under this rule.
    Confirmed,
    Fixed,
    Silenced,
}

impl Ledger {
    /// Returns what has happened since the last call. Those of the errors that are gone were fixed, unless they
    /// are among the `silenced`.
    pub(crate) fn update(
        &mut self,
        present: &[Present<'_>],
        silenced: &[Diagnostic],
    ) -> Vec<Posting> {
        let mut unmatched: Vec<_> = present.iter().map(|it| (Open::new(it), it.is_told)).collect();
        let (mut missing, mut postings) = (std::mem::take(&mut self.open), Vec::new());
        let rounds: [fn(&Open, &Open) -> bool; 3] = [
            |old, new| old.says_the_same(new) && old.path == new.path,
            Open::says_the_same,
            // A preview has other words than the checker that it stands for.
            |old, new| old.is_a_preview && old.path == new.path,
        ];
        for is_the_same in rounds {
            missing.retain(|old| {
                let Some(index) = unmatched.iter().position(|(new, _)| is_the_same(old, new))
                else {
                    return true;
                };
                let new = Open { number: old.number, ..unmatched.remove(index).0 };
                if new.rule != old.rule {
                    post(&mut postings, Fate::Confirmed, &new);
                }
                self.open.push(new);
                false
            });
        }
        let mut silenced: Vec<_> = silenced.iter().map(message).collect();
        for old in &missing {
            let index = silenced.iter().position(|it| *it == old.message);
            let fate = index.map(|it| silenced.remove(it)).map_or(Fate::Fixed, |_| Fate::Silenced);
            post(&mut postings, fate, old);
        }
        for (new, _) in unmatched.into_iter().filter(|(_, is_told)| *is_told) {
            self.caught += 1;
            let new = Open { number: self.caught, ..new };
            post(&mut postings, Fate::Caught, &new);
            self.open.push(new);
        }
        postings
    }
}

impl Open {
    fn new(&Present { checker, error, is_a_preview, .. }: &Present<'_>) -> Self {
        let rule = format!("{checker}/{}", error.code.as_deref().unwrap_or_default());
        Self { number: 0, rule, path: error.path.clone(), message: message(error), is_a_preview }
    }

    fn says_the_same(&self, other: &Self) -> bool {
        self.message == other.message && self.rule == other.rule
    }
}

fn message(error: &Diagnostic) -> u64 {
    digest(&without_places(&error.message))
}

fn post(postings: &mut Vec<Posting>, fate: Fate, Open { number, rule, .. }: &Open) {
    match postings.iter_mut().find(|it| it.fate == fate && it.rule == *rule) {
        Some(known) => known.numbers.push(*number),
        None => postings.push(Posting { fate, rule: rule.clone(), numbers: vec![*number] }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::diagnostic::Severity;
    use crate::model::position::Position;

    /// Each error is `CHECKER FILE MESSAGE`. The checker `quick` previews, and `untold` has not been told.
    fn update(ledger: &mut Ledger, present: &[&str], silenced: &[&str]) -> String {
        let parse = |it: &&str| {
            let [checker, file, message] = it.split(' ').collect::<Vec<_>>().try_into().unwrap();
            (
                checker.to_owned(),
                Diagnostic::new(file, Position::new(1, 1), Severity::Error, message),
            )
        };
        let errors: Vec<_> = present.iter().map(parse).collect();
        let present = errors.iter().map(|(checker, error)| Present {
            checker,
            error,
            is_told: checker != "untold",
            is_a_preview: checker == "quick",
        });
        let silenced: Vec<_> = silenced.iter().map(|it| parse(it).1).collect();
        let postings = ledger.update(&present.collect::<Vec<_>>(), &silenced);
        let words = postings.iter().map(|it| format!("{:?} {} {:?}", it.fate, it.rule, it.numbers));
        words.collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn an_error_is_caught_once_and_ends_once() {
        let ledger = &mut Ledger::default();
        assert_eq!(
            update(ledger, &["c a x", "c a x", "c a y", "untold a z"], &[]),
            "Caught c/ [1, 2, 3]"
        );
        assert_eq!(update(ledger, &["c moved x", "c moved x", "c moved y"], &[]), "");
        assert_eq!(update(ledger, &["c moved x"], &["c moved y"]), "Fixed c/ [2], Silenced c/ [3]");
        assert_eq!(update(ledger, &["c moved y"], &[]), "Fixed c/ [1], Caught c/ [4]");
    }

    #[test]
    fn a_previewed_error_is_not_caught_again_in_other_words() {
        let ledger = &mut Ledger::default();
        assert_eq!(update(ledger, &["quick a x", "quick b x"], &[]), "Caught quick/ [1, 2]");
        assert_eq!(update(ledger, &["c a y"], &[]), "Confirmed c/ [1], Fixed quick/ [2]");
    }
}
