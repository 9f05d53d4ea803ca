//! The explanations that go out with a session's next report.

use std::collections::HashMap;

use super::checker::{CheckerId, CheckerState};
use super::tracked::{Delivery, Entry};
use crate::explain::Changes;
use crate::model::diagnostic::{Diagnostic, merge};
use crate::model::report::Finding;

#[derive(Default)]
pub(super) struct Explanations {
    pub(super) changes: Changes,
    /// Each problem as it will be told, with its explanation. They hold until a file changes.
    known: HashMap<Diagnostic, Diagnostic>,
}

/// A problem, and its checker unless only a preview has found it.
pub(super) type Untold = (Diagnostic, Option<CheckerId>);

impl Explanations {
    /// What the next report will tell, or nothing if all of that is explained.
    pub(super) fn wanted(
        &self,
        checkers: &[CheckerState],
        previews: &[Finding],
        ends_the_turn: bool,
    ) -> Vec<Untold> {
        let (mut all, mut finders, mut is_news) = (Vec::new(), Vec::new(), false);
        for checker in checkers {
            let is_due = |it: &&Entry| {
                let is_wanted = if ends_the_turn {
                    it.is_blamed_error()
                } else {
                    it.delivery == Delivery::Pending
                };
                is_wanted && it.revision >= Some(checker.revision)
            };
            let due: Vec<_> = checker.tracked.own().filter(is_due).collect();
            is_news |= due.iter().any(|it| !it.has_blocked);
            merge(&mut all, due.into_iter().map(|it| it.diagnostic.clone()));
            finders.resize(all.len(), Some(checker.id.clone()));
        }
        merge(&mut all, previews.iter().filter(|_| !ends_the_turn).map(|it| it.diagnostic.clone()));
        finders.resize(all.len(), None);
        let all: Vec<_> = all.into_iter().zip(finders).collect();
        let is_known = all.iter().all(|it| self.known.contains_key(&as_told(it)));
        if is_known || (ends_the_turn && !is_news) { Vec::new() } else { all }
    }

    pub(super) fn keep(&mut self, explained: impl Iterator<Item = Untold>) {
        self.known = explained.map(|it| (as_told(&it), it.0)).collect();
    }

    pub(super) fn forget(&mut self) {
        self.known.clear();
    }

    pub(super) fn hand_to(&mut self, findings: &mut [Finding]) {
        for Finding { diagnostic, .. } in findings {
            if let Some(explained) = self.known.get(diagnostic) {
                diagnostic.details = explained.details.clone();
            }
        }
        self.forget();
        self.changes.end_call();
    }
}

fn as_told((found, finder): &Untold) -> Diagnostic {
    finder.as_ref().map_or_else(|| found.clone(), |it| it.build.labelled(found.clone()))
}
