//! What of a session's records goes into the next report.

use std::sync::Weak;

use super::{Records, is_current};
use crate::checkers::spec::Spec;
use crate::files::timeline::Timeline;
use crate::model::diagnostic::merge;
use crate::model::report::{Cause, Finding, Note, Report};
use crate::session::job::Job;
use crate::session::ledger::{Entry, Telling};
use crate::workspace::Workspace;

impl Records {
    /// Empties the queue. A problem whose file may have changed since it was found stays pending.
    pub(in crate::session) fn take_report(
        &mut self,
        workspace: &Workspace,
        timeline: &Timeline,
    ) -> Report {
        let is_late = |job: &Weak<Job>| {
            job.upgrade()
                .is_some_and(|job| job.slot.spec.whole_project && job.unfinished().is_some())
        };
        let mut previews = std::mem::take(&mut self.queue.previews);
        previews.retain(|_| self.queue.overdue.iter().any(is_late));
        let previewed = self.previewed.clone();
        self.previewed.extend(previews.iter().map(|preview| preview.diagnostic.clone()));
        let mut report = Report { findings: previews, ..self.take_status(workspace) };
        let (answers_an_edit, step) = (!report.edited.is_empty(), self.step);
        for spec in workspace.catalog().specs() {
            // What another checker has said is not said again in other words.
            let others = self
                .accounts
                .iter()
                .filter(|account| account.checker != spec.name)
                .flat_map(|account| account.ledger.own());
            let others: Vec<_> = others
                .filter(|entry| entry.telling == Telling::Told)
                .map(|entry| entry.diagnostic.clone())
                .collect();
            for entry in self.entries_of(spec).filter(|entry| entry.telling == Telling::Pending) {
                let cause = entry.cause.unwrap_or(Cause::Unknown);
                if !is_current(entry, spec, timeline) {
                    if answers_an_edit && entry.last_seen == step {
                        report.note(Note::incomplete(
                            &spec.name,
                            "the files changed again; its result will follow",
                        ));
                    }
                    entry.cause = Some(cause.belated());
                } else if others.iter().any(|other| other.covers(&entry.diagnostic)) {
                    entry.telling = Telling::Silent;
                } else {
                    entry.telling = Telling::Told;
                    let is_news =
                        !previewed.iter().any(|preview| preview.covers(&entry.diagnostic));
                    report.findings.extend(
                        is_news.then(|| Finding { cause, diagnostic: entry.diagnostic.clone() }),
                    );
                }
            }
        }
        for current in std::mem::take(&mut self.queue.current).into_values().flatten() {
            if !report.findings.iter().any(|finding| finding.diagnostic.covers(&current.diagnostic))
            {
                report.findings.push(current);
            }
        }
        report
    }

    /// The errors that the session leaves behind, if any of them has not yet sent it back.
    pub(in crate::session) fn take_reminder(
        &mut self,
        workspace: &Workspace,
        timeline: &Timeline,
    ) -> Report {
        let mut report = self.take_status(workspace);
        (report.fixed_errors, report.fixed_warnings) = (0, 0);
        let (mut remaining, mut is_news) = (Vec::new(), false);
        for spec in workspace.catalog().specs() {
            let is_unconfirmed = |entry: &mut Entry| {
                entry.is_blamed_error() && !entry.has_blocked && !is_current(entry, spec, timeline)
            };
            if self.entries_of(spec).any(is_unconfirmed) && report.verdict.is_complete() {
                report.note(Note::incomplete(
                    &spec.name,
                    "the files keep changing, so known errors could not be confirmed",
                ));
            }
            let mut found = Vec::new();
            for entry in self
                .entries_of(spec)
                .filter(|entry| entry.is_blamed_error() && is_current(entry, spec, timeline))
            {
                is_news |= !std::mem::replace(&mut entry.has_blocked, true)
                    && entry.telling != Telling::Silent;
                if entry.telling == Telling::Pending {
                    entry.telling = Telling::Told;
                }
                found.push(entry.diagnostic.clone());
            }
            merge(&mut remaining, found);
        }
        let finding = |diagnostic| Finding { cause: Cause::EarlierEdit, diagnostic };
        report.findings = remaining.into_iter().filter(|_| is_news).map(finding).collect();
        report
    }

    pub(in crate::session) fn take_status(&mut self, workspace: &Workspace) -> Report {
        let Self { queue, accounts, .. } = self;
        let is_in_error = |note: &Note| {
            let accounts = accounts.iter().filter(|it| note.server.as_ref() == Some(&it.checker));
            accounts.flat_map(|it| it.ledger.own()).any(|entry| entry.diagnostic.is_error())
        };
        queue.notes.extend(queue.unless_in_error.drain(..).filter(|note| !is_in_error(note)));
        let mut report =
            Report::new(workspace.root().to_owned(), workspace.config().max_diagnostics_per_file);
        report.verdict = std::mem::take(&mut queue.verdict);
        report.edited = std::mem::take(&mut queue.edited);
        report.fixed_errors = queue.fixed.iter().filter(|fixed| fixed.is_error()).count();
        report.fixed_warnings = std::mem::take(&mut queue.fixed).len() - report.fixed_errors;
        let unfinished = queue.overdue.drain(..).filter_map(|job| job.upgrade()?.unfinished());
        queue.notes.drain(..).chain(unfinished).for_each(|note| report.note(note));
        report
    }

    fn entries_of(&mut self, spec: &Spec) -> impl Iterator<Item = &mut Entry> {
        let accounts = self.accounts.iter_mut().filter(|account| account.checker == spec.name);
        accounts.flat_map(|account| account.ledger.own_mut())
    }

    /// Makes the agent hear again of what it was told.
    pub(in crate::session) fn retell(&mut self) {
        self.said.clear();
        let entries = self.accounts.iter_mut().flat_map(|account| account.ledger.own_mut());
        for entry in
            entries.filter(|entry| entry.telling == Telling::Told && entry.is_blamed_error())
        {
            (entry.telling, entry.cause) = (Telling::Pending, Some(Cause::EarlierEdit));
        }
    }
}
