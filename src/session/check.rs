//! Some files to compare for some edits, batch by batch, and what a session makes of each result.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::backlog::{Edits, Urgency};
use super::checker::CheckerState;
use super::entry::{Blame, Delivery};
use super::event::{Action, Stage};
use super::outbox::Outbox;
use crate::checkers::{Gap, Gaps, Milestone};
use crate::delta::{Baselines, Batches, Comparison, Evidence, FileDelta, Scope, Status};
use crate::model::annotations::is_in_an_unannotated_function;
use crate::model::change_set::ChangeSet;
use crate::model::diagnostic::{Diagnostic, merge};
use crate::model::kind::Kind;
use crate::model::matching::line_of;
use crate::model::report::{Cause, Finding, Note, NoteKind};
use crate::model::text::lines;
use crate::pool::Priority;

/// Results are kept after each batch, so time running out loses at most one.
const BATCH: usize = 16;
/// Where the pace matters, batches begin this small and then double.
const SMALL_BATCH: usize = 2;
/// Each comparison goes through all the changes, so batches grow with them to keep the work linear.
const CHANGES_PER_BATCH_FILE: usize = 8;

pub(super) struct Check {
    pub(super) purpose: Purpose,
    pub(super) batches: Batches,
    pub(super) changes: Arc<ChangeSet>,
    blame: Blame,
    /// The files of the comparison that is under way, unless that covers the root.
    pub(super) under_way: Vec<PathBuf>,
    files_done: usize,
    first_batch: usize,
    /// For a checker that covers its root: what to ask again if its first answer is only partial.
    second_round: Option<Batches>,
    /// The gaps that the agent is to hear of.
    pub(super) gaps: Gaps,
}

#[derive(PartialEq, Eq)]
pub(super) enum Purpose {
    Edited(BTreeSet<PathBuf>),
    LikelyDependents,
    /// The files with tracked diagnostics.
    Tracked,
    /// Files that the backlog has left.
    Backlog(Urgency),
    /// Learns which old errors an edit has hidden, where its first check had no need to know.
    DeferredBaselines,
    /// A preview is quicker than the answer that it stands for, and sometimes wrong. So its word counts
    /// only while that is late or where it does not look, and is never tracked.
    /// A checker previews itself up to a milestone.
    Preview(Option<Milestone>),
}

impl Check {
    pub(super) fn new(
        purpose: Purpose,
        scope: Scope,
        changes: &Arc<ChangeSet>,
        blame: &Blame,
    ) -> Self {
        let (under_way, files_done, gaps) = Default::default();
        let (changes, blame) = (Arc::clone(changes), blame.clone());
        let is_urgent = matches!(purpose, Purpose::Edited(_) | Purpose::Backlog(Urgency::Likely));
        let second_round = (is_urgent && scope.covers_root).then(|| scope.clone().into_batches());
        let batches = scope.into_batches();
        let first_batch = if matches!(purpose, Purpose::Backlog(_)) { SMALL_BATCH } else { BATCH };
        Self {
            purpose,
            batches,
            changes,
            blame,
            under_way,
            files_done,
            first_batch,
            second_round,
            gaps,
        }
    }

    pub(super) fn begin_with_small_batches(&mut self) {
        self.first_batch = SMALL_BATCH;
    }

    /// How many files it has yet to begin on, once its small batches have covered the first.
    pub(super) fn files_after_a_sample(&self) -> Option<usize> {
        (self.first_batch == SMALL_BATCH && self.files_done > 0).then(|| self.batches.files_left())
    }

    pub(super) fn edits(&self) -> &Edits {
        &self.blame.edits
    }

    pub(super) fn cause(&self) -> Cause {
        self.blame.cause
    }

    pub(super) fn is_left_over(&self) -> bool {
        self.purpose == Purpose::Backlog(Urgency::LeftOver)
    }

    /// `None` when it is done.
    pub(super) fn next_action(&mut self, stage: Stage) -> Option<Action> {
        let size = match self.purpose {
            Purpose::Preview(_) if stage != Stage::Awaited => return None,
            // A caller who interrupts the background then undoes little.
            _ if stage == Stage::Background => 1,
            _ => self.files_done.clamp(self.first_batch, BATCH),
        };
        let mut batch = self.batches.next(size.max(self.changes.len() / CHANGES_PER_BATCH_FILE))?;
        batch.priority = match self.second_round {
            Some(_) => Priority::High,
            None if self.is_left_over() => Priority::Low,
            None => Priority::Normal,
        };
        self.under_way = if batch.covers_root { Vec::new() } else { batch.files.clone() };
        let changes = Arc::clone(&self.changes);
        let is_timed = matches!(self.purpose, Purpose::Edited(_)) && self.files_done == 0;
        let baselines = match &self.purpose {
            &Purpose::Preview(Some(milestone)) => {
                return Some(Action::Interim { changes, milestone });
            }
            Purpose::Preview(None) => return Some(Action::Preview { batch, changes }),
            Purpose::DeferredBaselines => Baselines::All,
            _ => Baselines::WhereNeeded,
        };
        Some(Action::Compare { batch, changes, baselines, is_timed })
    }

    pub(super) fn compared(
        &mut self,
        comparison: &Comparison,
        stage: Stage,
        checker: &mut CheckerState,
        outbox: &mut Outbox,
    ) {
        let (is_awaited, mut blame) = (stage == Stage::Awaited, self.blame.clone());
        if matches!(self.purpose, Purpose::Preview(_)) {
            let found = comparison.files.iter().flat_map(FileDelta::classified);
            let told =
                found.filter(|&it| is_awaited && is_worth_a_preview(it, comparison, checker));
            let findings = told.map(|(found, ..)| Finding::new(blame.cause, found));
            outbox.next.skipped.extend(in_skipped_functions(comparison).cloned());
            return outbox.preview(checker.tool_name(), findings);
        }
        blame.cause = if is_awaited { blame.cause } else { blame.cause.belated() };
        if self.purpose != Purpose::Tracked && !self.is_left_over() {
            outbox.note_unchecked(&checker.id.name, &comparison.other_builds.unchecked);
        }
        checker.verdict = comparison.verdict;
        checker.has_answered |= !comparison.was_needless && !comparison.could_not_begin();
        checker.revision = checker.revision.max(comparison.revision);
        let (gone, mut gaps) = (checker.tracked.update(comparison, &blame), comparison.gaps());
        if !gone.fixed.is_empty()
            || !gone.silenced.is_empty()
            || ((blame.is_first_check || !checker.id.build.is_active()) && is_awaited)
        {
            outbox.next.verdict.join(comparison.verdict);
        }
        merge(&mut outbox.next.fixed, gone.fixed);
        merge(&mut outbox.next.silenced, gone.silenced);
        defer_unused(checker, outbox.defers_unused, !gaps.is_empty());
        for remark in comparison.remarks.iter().filter(|_| !gaps.values().any(|gap| gap.is_lasting))
        {
            outbox.note_once(remark, Note::new(NoteKind::Info, remark));
        }
        if matches!(self.purpose, Purpose::Edited(_) | Purpose::Backlog(_)) {
            checker.backlog.set_cut_short(&blame.edits, comparison.is_cut_short);
        }
        self.files_done += self.under_way.len();
        let covered: Vec<_> =
            self.under_way.drain(..).filter(|it| !gaps.contains_key(it)).collect();
        checker.backlog.mark_checked(&blame.edits, &covered);
        // An edit's answer does not wait for the second round, which the backlog brings.
        if let Some(batches) = self.second_round.take()
            && comparison.is_partial
            && matches!(self.purpose, Purpose::Backlog(_))
        {
            self.batches = batches;
            return;
        }
        match &self.purpose {
            Purpose::Edited(files) => {
                let edit = &blame.edits;
                let own = finish_edited_files(files, comparison, edit, is_awaited, checker, outbox);
                self.gaps.extend(own);
            }
            // The end of an earlier turn has told of these gaps.
            Purpose::Backlog(Urgency::LeftOver) if comparison.is_cut_short => {}
            Purpose::Backlog(_) if comparison.covers_root && stage != Stage::Background => {
                outbox.note_gaps_unless_in_error(&checker.id.name, &gaps);
            }
            Purpose::LikelyDependents | Purpose::Backlog(_) => self.gaps.append(&mut gaps),
            // Someone else's error can stop the checker before it reaches the session's own.
            Purpose::Tracked if stage != Stage::Background => {
                gaps.retain(|path, gap| !gap.is_lasting && checker.tracked.has_hidden_error(path));
                outbox.note_gaps_unless_in_error(&checker.id.name, &gaps);
            }
            _ => {}
        }
    }
}

/// What a preview has found where the checker that it stands for may not look.
fn in_skipped_functions(comparison: &Comparison) -> impl Iterator<Item = &Diagnostic> {
    comparison.files.iter().filter(|_| comparison.fills_in).flat_map(|file| {
        let (all, found) = (lines(&file.after.text), file.appeared().map(|(it, _)| it));
        found.filter(move |it| is_in_an_unannotated_function(&all, line_of(it)))
    })
}

fn is_worth_a_preview(
    (found, status, evidence): (&Diagnostic, Status, Evidence),
    comparison: &Comparison,
    checker: &CheckerState,
) -> bool {
    // One that does nothing but preview has false errors, so the texts must back it.
    let needs_evidence = checker.spec.as_ref().is_some_and(|it| it.previews.is_some());
    // Without the project's settings, an import may lead to another module, or to none.
    let needs_no_settings = evidence == Evidence::MentionsARemovedName
        || matches!(
            found.kind,
            Some(Kind::Syntax | Kind::Name | Kind::MissingArgument | Kind::SurplusArgument)
        );
    status == Status::New
        && found.kind != Some(Kind::Unused)
        && !(needs_evidence && evidence == Evidence::None)
        && (needs_no_settings || !comparison.rejects_settings)
}

/// What is not used yet waits for the end of the turn, unless it keeps the checker from other files.
fn defer_unused(checker: &mut CheckerState, may_defer: bool, has_gaps: bool) {
    for entry in checker.tracked.own_mut().filter(|it| it.diagnostic.kind == Some(Kind::Unused)) {
        let is_in_the_way = entry.diagnostic.masks && has_gaps;
        // One that has outlasted a turn is not put off again.
        let is_fresh = entry.delivery == Delivery::Pending && !entry.has_blocked;
        if is_fresh || entry.delivery == Delivery::Deferred {
            entry.delivery =
                if may_defer && !is_in_the_way { Delivery::Deferred } else { Delivery::Pending };
        }
    }
}

/// Takes the steps that only an edit's first check needs, and returns its gaps in the edited `files`.
fn finish_edited_files(
    files: &BTreeSet<PathBuf>,
    comparison: &Comparison,
    edit: &Edits,
    is_awaited: bool,
    checker: &mut CheckerState,
    outbox: &mut Outbox,
) -> Gaps {
    let own: HashSet<_> = checker.tracked.own().map(|entry| &entry.diagnostic).collect();
    let (mut gaps, elsewhere): (Gaps, Gaps) =
        comparison.gaps().into_iter().partition(|(path, _)| files.contains(path));
    outbox.note_gaps_unless_in_error(&checker.id.name, &elsewhere);
    for FileDelta { path, after, .. } in
        comparison.files.iter().filter(|it| files.contains(&it.path))
    {
        // A compiler stops for any error in the end, but within a file only for bad syntax, which
        // has no code.
        let stops_here =
            |it: &&Diagnostic| it.masks && (it.code.is_none() || !comparison.covers_root);
        if let Some(old) = after.diagnostics.iter().filter(stops_here).find(|it| !own.contains(it))
        {
            let reason = format!("an old error on line {} may hide others", old.line);
            gaps.entry(path.clone()).or_insert(Gap::new(reason));
        }
        let is_a_compiler = checker.spec.as_ref().is_some_and(|it| !it.is_a_linter && !it.per_file);
        if is_a_compiler && is_awaited && !gaps.contains_key(path) {
            outbox.next.examined.entry(path.clone()).or_default().push(checker.id.name.clone());
        }
        if outbox.reports_all && is_awaited {
            let cause =
                |found| if own.contains(found) { Cause::EarlierEdit } else { Cause::Unknown };
            let all = after.diagnostics.iter().map(|it| Finding::new(cause(it), it));
            outbox.next.all_problems.insert((path.clone(), checker.id.name.clone()), all.collect());
        }
    }
    let is_covered =
        gaps.is_empty() && (elsewhere.is_empty() || own.iter().any(|it| it.is_error()));
    // While an earlier edit is in the backlog, this one is needed to find the state before that.
    if comparison.covers_root
        && !comparison.is_partial
        && is_covered
        && checker.backlog.edits().as_ref() == Some(edit)
    {
        checker.backlog.close(edit);
    }
    gaps
}
