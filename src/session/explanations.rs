//! The explanations that go out with a session's next report.

use std::collections::HashMap;

use super::checker::{CheckerId, CheckerState};
use super::entry::{Delivery, Entry};
use crate::explain::Changes;
use crate::model::details::{Location, SharedDetails};
use crate::model::diagnostic::{Diagnostic, merge};
use crate::model::report::Finding;

#[derive(Default)]
pub(super) struct Explanations {
    pub(super) changes: Changes,
    /// By each problem's place and its message as that will be told. They hold until a file changes.
    known: HashMap<(Location, String), SharedDetails>,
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
        self.known = explained.map(|it| (as_told(&it), it.0.details)).collect();
    }

    pub(super) fn forget(&mut self) {
        self.known.clear();
    }

    pub(super) fn hand_to(&mut self, findings: &mut [Finding]) {
        for Finding { diagnostic, .. } in findings {
            if let Some(explained) =
                self.known.remove(&(diagnostic.location(), diagnostic.message.clone()))
            {
                diagnostic.details = explained;
            }
        }
        self.forget();
        self.changes.end_call();
    }
}

fn as_told((found, finder): &Untold) -> (Location, String) {
    let label = finder.as_ref().map(|it| it.build.label()).unwrap_or_default();
    (found.location(), format!("{}{label}", found.message))
}
