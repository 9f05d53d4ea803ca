//! A session as a state machine: events go in, and effects come out. It has no I/O and no clock.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::checker::{BuildHealth, CheckerId, CheckerState, Role};
use super::entry::{Blame, Delivery, Entry};
use super::event::{
    Action, ActionResult, CheckerStatus, EditPart, Effect, Event, JobId, RoutedEdit, Stage,
};
use super::explanations::Explanations;
use super::job::{DueBuild, Job};
use super::outbox::{Outbox, SaidInATurn, take_remaining_errors};
use crate::checkers::configurations::BuildConfiguration;
use crate::checkers::discovery::roots::is_aside;
use crate::checkers::spec::Spec;
use crate::config::{RuleLevel, rules};
use crate::delta::Comparison;
use crate::files::Revision;
use crate::model::count;
use crate::model::diagnostic::{Diagnostic, merge};
use crate::model::report::{Cause, Note, Report, Verdict};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// The number of the latest edit.
    last_edit: u64,
    /// The number of the latest edit that the end of a turn has dealt with.
    #[serde(skip)]
    last_counted: u64,
    pub(super) checkers: Vec<CheckerState>,
    /// The ids of the calls that have begun and not ended. What they changed is not saved.
    pub(super) open_calls: Vec<String>,
    pub(super) outbox: Outbox,
    /// The revision of the last report, if there has been one since the workspace was opened.
    #[serde(skip)]
    pub(super) last_report: Option<Revision>,
    /// The checkers of other build configurations that a caller is yet to wait for.
    #[serde(skip)]
    other_builds: Vec<DueBuild>,
    #[serde(skip)]
    pub(super) explanations: Explanations,
    #[serde(skip)]
    jobs: BTreeMap<JobId, Job>,
    #[serde(skip)]
    last_job: JobId,
}

impl State {
    pub(super) fn handle(&mut self, event: Event) -> Vec<Effect> {
        match event {
            Event::Refreshed { statuses, root, reports_all, defers_unused, rules } => {
                let outbox = &mut self.outbox;
                (outbox.root, outbox.reports_all, outbox.defers_unused) =
                    (root, reports_all, defers_unused);
                for CheckerState { id, tracked, .. } in &mut self.checkers {
                    let level =
                        |it: &Diagnostic| rules::level(&rules, &id.name, it.code.as_deref());
                    let is_off =
                        |it: &Diagnostic| level(it).is_some_and(|it| it != RuleLevel::Error);
                    merge(&mut outbox.next.silenced, tracked.remove_errors(is_off));
                }
                self.update(statuses);
            }
            Event::CallOpened(id) => self.open_calls.push(id),
            Event::CallClosed(id) => {
                self.open_calls.extract_if(.., |open| *open == id).next();
            }
            Event::Rerouted { file, from, to } => {
                let checker = self.checker(&from, None);
                let (entries, spec) = (checker.tracked.split_off(&file), checker.spec.clone());
                if let Some(to) = to {
                    self.checker(&to, spec).tracked.append(entries);
                }
            }
            Event::GitSwappedFiles(replaced) => {
                for checker in &mut self.checkers {
                    checker.tracked.git_swapped_files(|path| replaced.contains(path));
                    // A job that is under way would go on with the changes that are forgotten here.
                    checker.must_recheck |= checker.backlog.edits().is_some();
                    checker.backlog.forget(&replaced);
                }
            }
            Event::Edited(edit) => return self.edited(edit),
            Event::Read(id, spec, scope) if !self.is_awaited(&id) => {
                let job = Job::warm_up(self.checker(&id, Some(spec)), scope);
                return self.start(job);
            }
            Event::Read(..) => {}
            Event::ReportDue(revision) => {
                self.last_report = Some(revision);
                let is_due = |it: &&CheckerState| it.needs_recheck() && !self.is_awaited(&it.id);
                return self
                    .replace_jobs(self.checkers.iter().filter(is_due).map(Job::recheck).collect());
            }
            Event::OtherBuildsDue(time_left) => {
                let due = std::mem::take(&mut self.other_builds).into_iter();
                let jobs = due
                    .map(|it| Job::other_build(self.checker(&it.checker, None), &it, time_left))
                    .collect();
                return self.replace_jobs(jobs);
            }
            Event::TurnBegun => {
                self.outbox.said_in_this_turn = SaidInATurn::default();
                for CheckerState { backlog, tracked, health, verdict, .. } in &mut self.checkers {
                    health.begin_a_turn();
                    // A checker that now fails cannot show its errors to be mended.
                    let has_errors =
                        tracked.own().any(Entry::is_blamed_error) && !verdict.has_gaps();
                    backlog.mark_left_over(self.last_counted, has_errors);
                }
            }
            Event::TurnEnding(time_left) => {
                self.last_counted = self.last_edit;
                let unfinished = self.checkers.iter().filter(|checker| checker.has_work());
                return self
                    .replace_jobs(unfinished.map(|it| Job::end_of_turn(it, time_left)).collect());
            }
            Event::Finished(id, result, time) => return self.finished(id, result, time),
            Event::TimedOut(id) => {
                if let Some(job) = self.jobs.get_mut(&id).filter(|job| job.stage == Stage::Awaited)
                {
                    job.stage = Stage::Overdue { is_told: false };
                }
            }
            Event::Forgot => self.outbox.retell(&mut self.checkers),
            Event::NotSentBack => {
                let entries = self.checkers.iter_mut().flat_map(|it| it.tracked.own_mut());
                entries.for_each(|entry| entry.has_blocked = false);
                self.outbox.retell(&mut self.checkers);
            }
            Event::Adopted(checkers) => checkers.into_iter().for_each(|theirs| self.adopt(theirs)),
            Event::Noted(note) => self.outbox.note(note),
            Event::NotedOnce(note) => self.outbox.note_once(&note.message.clone(), note),
        }
        Vec::new()
    }

    fn update(&mut self, statuses: Vec<CheckerStatus>) {
        let rank = |it: &CheckerState| statuses.iter().position(|status| status.id == it.id);
        self.checkers.sort_by_cached_key(rank);
        self.checkers.iter_mut().for_each(|checker| checker.spec = None);
        for status in statuses {
            let checker = self.checker(&status.id, Some(status.spec));
            let is_outdated = status.revision > checker.revision;
            checker.revision = checker.revision.max(status.revision);
            checker.must_recheck |= status.has_new_packages;
            if is_outdated {
                self.explanations.forget();
            }
        }
    }

    fn edited(&mut self, RoutedEdit { cause, files, moves, parts }: RoutedEdit) -> Vec<Effect> {
        self.last_edit += 1;
        self.explanations.forget();
        self.explanations
            .changes
            .add(parts.iter().flat_map(|it| &it.changes).collect::<BTreeMap<_, _>>());
        let (edit, outbox) = (self.last_edit, &mut self.outbox);
        (outbox.previewed, outbox.next.previews, outbox.next.stood_in_for) = Default::default();
        outbox.previewers.clear();
        outbox.next.examined.clear();
        outbox.next.edited.extend(files);
        let job = |part: EditPart| {
            let is_aside = is_aside(&part.id.root, &self.outbox.root);
            let checker = self.checker(&part.id, Some(Arc::clone(&part.spec)));
            let earlier_edits_were_checked = checker.backlog.all_had_first_check();
            if !matches!(part.role, Role::Preview(_)) {
                // An example that cannot be built here must not spoil each new version of what it uses.
                let is_its_own = |path: &&PathBuf| !is_aside || path.starts_with(&part.id.root);
                let is_only_a_user =
                    !part.changes.keys().filter(is_its_own).any(|path| part.spec.affects_all(path))
                        && (checker.role != Role::Owner || checker.backlog.is_all_left_over());
                checker.role = if is_only_a_user { part.role.clone() } else { Role::Owner };
                let moved = part.changes.keys().filter_map(|to| Some((moves.get(to)?, to)));
                moved.for_each(|(from, to)| checker.tracked.rename(from, to));
                checker.tracked.doubt_what_is_defined(&part.changes);
                checker.backlog.push(edit, part.changes.clone(), cause == Cause::Unknown);
            }
            let blame = Blame::later(edit..=edit, cause);
            Job::edit(
                checker,
                part,
                &Blame { is_first_check: true, earlier_edits_were_checked, ..blame },
            )
        };
        let jobs = parts.into_iter().map(job).collect();
        self.replace_jobs(jobs)
    }

    fn finished(&mut self, id: JobId, mut result: ActionResult, time: Duration) -> Vec<Effect> {
        let Some(mut job) = self.jobs.remove(&id) else { return Vec::new() };
        let index = self.index(&job.checker);
        self.hand_to_other_builds(&job, &result);
        if let ActionResult::Compared(comparison) = &mut result {
            self.excuse_a_broken_build(index, comparison);
        }
        job.finished(result, time, &mut self.checkers[index], &mut self.outbox);
        let mut effects = self.cancel_stopped_linters(index);
        effects.extend(self.advance(id, job, Effect::Continue));
        effects
    }

    /// Ends the jobs of the linters that could only run into a compiler's errors. Their backlogs wait
    /// until those are mended, or no longer send the agent back.
    fn cancel_stopped_linters(&mut self, index: usize) -> Vec<Effect> {
        let compiler = &self.checkers[index];
        let is_stopped = |linter: &&CheckerState| {
            let is_stopped_by =
                |it| linter.spec.as_ref().is_some_and(|spec| spec.is_stopped_by(it));
            // Only its answer shows what has become of its own findings.
            linter.goes_after(&compiler.id)
                && linter.tracked.own().next().is_none()
                && compiler.blocking_errors().any(is_stopped_by)
        };
        let stopped: Vec<_> = self.checkers.iter().filter(is_stopped).map(|it| &it.id).collect();
        let jobs = self.jobs.extract_if(.., |_, job| stopped.contains(&&job.checker));
        jobs.map(|(id, _)| Effect::Cancel(id)).collect()
    }

    /// Puts an edit in the backlog of each other build configuration that a comparison has found for it.
    fn hand_to_other_builds(&mut self, job: &Job, result: &ActionResult) {
        let (ActionResult::Compared(comparison), Some(check)) = (result, job.check_of_edits())
        else {
            return;
        };
        let (edit, cause) = (*check.edits().end(), check.cause());
        let spec = self.checker(&job.checker, None).spec.clone();
        // An edit anywhere may mend what one of them has found.
        let is_in_error = |it: &&CheckerState| {
            (&it.id.name, &it.id.root) == (&job.checker.name, &job.checker.root)
                && it.tracked.own().next().is_some()
        };
        let in_error = self.checkers.iter().filter(is_in_error).map(|it| it.id.build.clone());
        let in_error: Vec<_> =
            in_error.filter(|it| !it.is_active() && job.checker.build.is_active()).collect();
        for build in comparison.other_builds.configurations.iter().chain(&in_error) {
            let id = CheckerId { build: build.clone(), ..job.checker.clone() };
            let other = self.checker(&id, spec.as_ref().map(|it| it.in_build(build)));
            if check.edits().clone().any(|it| !other.handed.contains(&it)) {
                other.handed.extend(check.edits().clone());
                other.must_recheck = true;
                other.backlog.push(edit, (*check.changes).clone(), cause == Cause::Unknown);
                if other.health == BuildHealth::LongBroken {
                    other.backlog.mark_left_over(edit, false);
                    self.outbox.note_never_compiled(&id);
                } else if job.stage == Stage::Awaited
                    && self.other_builds.iter().all(|it| it.checker != id)
                {
                    let has_the_edit = comparison.other_builds.have_the_edit;
                    self.other_builds.push(DueBuild { checker: id, cause, has_the_edit });
                }
            }
        }
    }

    /// Blames nothing on the edits if another build configuration has errors without them too.
    fn excuse_a_broken_build(&mut self, index: usize, comparison: &mut Comparison) {
        let CheckerState { id, tracked, health, .. } = &self.checkers[index];
        let is_broken = id.build.is_another_build()
            && comparison.fails_either_way()
            && tracked.own().next().is_none();
        let active = CheckerId { build: BuildConfiguration::default(), ..id.clone() };
        let is_in_error =
            |it: &CheckerState| it.id == active && it.tracked.own().any(Entry::is_blamed_error);
        self.checkers[index].health = if !is_broken {
            BuildHealth::Sound
        } else if *health != BuildHealth::LongBroken && self.checkers.iter().any(is_in_error) {
            // The session's errors in the active configuration may be the cause.
            self.outbox.next.verdict.join(Verdict::Incomplete);
            BuildHealth::Sound
        } else {
            self.outbox.note_never_compiled(id);
            (*health).max(BuildHealth::Broken)
        };
        if is_broken {
            // Its errors may be mended by the end of the turn.
            *comparison = Comparison { is_cut_short: true, ..comparison.without_blame() };
        }
    }

    /// `None` unless a caller should go on to wait for other build configurations, as errors are better told first. Else
    /// whether only those compile some of the edit.
    pub(super) fn other_builds_due(&mut self) -> Option<bool> {
        if self.has_errors_to_tell() {
            self.other_builds.clear();
        }
        self.other_builds.iter().map(|it| it.has_the_edit).max()
    }

    fn adopt(&mut self, theirs: CheckerState) {
        let index = self.index(&theirs.id);
        let ours = &mut self.checkers[index];
        ours.tracked.inherit(theirs.tracked);
        ours.verdict.join(theirs.verdict);
        for (changes, is_doubtful) in theirs.backlog.into_changes() {
            self.last_edit += 1;
            ours.backlog.push(self.last_edit, changes, is_doubtful);
        }
    }

    /// Ends all jobs, and gives up all checkers for another session to adopt.
    pub(super) fn hand_over(&mut self) -> Vec<CheckerState> {
        self.jobs.clear();
        std::mem::take(&mut self.checkers)
    }

    /// The jobs that nobody waits for give way. What they leave undone is in the backlog.
    fn replace_jobs(&mut self, jobs: Vec<Job>) -> Vec<Effect> {
        let is_replaced = |old: &Job| {
            old.stage != Stage::Awaited && jobs.iter().any(|new| new.checker == old.checker)
        };
        let replaced = self.jobs.extract_if(.., |_, old| is_replaced(old));
        let cancelled: Vec<_> = replaced.map(|(id, _)| Effect::Cancel(id)).collect();
        jobs.into_iter().flat_map(|job| self.start(job)).chain(cancelled).collect()
    }

    fn start(&mut self, job: Job) -> Vec<Effect> {
        let Some(spec) = self.checker(&job.checker, None).spec.clone() else { return Vec::new() };
        self.last_job += 1;
        let (id, checker, is_required) = (self.last_job, job.checker.clone(), job.is_required);
        let role = job.role.clone();
        let start = |action| Effect::Start { job: id, checker, spec, action, is_required, role };
        self.advance(id, job, start)
    }

    fn advance(
        &mut self,
        id: JobId,
        mut job: Job,
        run: impl FnOnce(Action) -> Effect,
    ) -> Vec<Effect> {
        let index = self.index(&job.checker);
        let Some(action) =
            job.next_action(&mut self.checkers[index], &mut self.outbox, self.last_edit)
        else {
            return vec![Effect::Cancel(id)];
        };
        let release = (job.stage != Stage::Awaited).then_some(Effect::Release(id));
        self.jobs.insert(id, job);
        [run(action)].into_iter().chain(release).collect()
    }

    fn is_awaited(&self, checker: &CheckerId) -> bool {
        self.jobs.values().any(|job| job.checker == *checker && job.stage == Stage::Awaited)
    }

    /// Whether a preview has found an error that has not been told yet.
    pub(super) fn has_previews(&self) -> bool {
        self.outbox.next.previews.iter().any(|it| it.diagnostic.is_error())
    }

    /// Whether other checkers have examined a job's edited files, and there is an error to tell.
    pub(super) fn is_overtaken(&self, job: JobId) -> bool {
        let by_others = |job: &Job| self.outbox.next.are_examined(&job.edited, &job.checker.name);
        self.jobs.get(&job).is_some_and(by_others) && self.has_errors_to_tell()
    }

    /// How long a job will take at least for likely dependents that seem to be unharmed.
    pub(super) fn least_time_left(&self, job: JobId) -> Option<Duration> {
        let job = self.jobs.get(&job).filter(|_| !self.has_errors_to_tell())?;
        job.least_time_for_dependents(self.checkers.iter().find(|it| it.id == job.checker)?)
    }

    fn has_errors_to_tell(&self) -> bool {
        let mut own = self.checkers.iter().flat_map(|it| it.tracked.own());
        own.any(|it| it.delivery == Delivery::Pending && it.would_block())
    }

    /// Whether a checker is likely to find an error that sends the agent back.
    pub(super) fn expects_errors(&self) -> bool {
        let mut own = self.checkers.iter().flat_map(|it| it.tracked.own());
        !self.outbox.previewed.is_empty() || own.any(Entry::would_block)
    }

    /// Whether the end of a turn would hardly gain from the rest of the job of a linter, an example or
    /// another build configuration. Either the turn goes on, and its next end waits again, or it ends
    /// incomplete in any case.
    pub(super) fn can_do_without(&self, job: JobId) -> bool {
        let is_incomplete = self.jobs.values().any(|it| it.is_newly_late() && !it.is_a_linter);
        self.will_send_back()
            || (is_incomplete && self.jobs.get(&job).is_none_or(Job::has_only_unlikely_work))
    }

    fn will_send_back(&self) -> bool {
        self.checkers.iter().any(|it| it.spec.is_some() && it.blocking_errors().next().is_some())
    }

    fn checker(&mut self, id: &CheckerId, spec: Option<Arc<Spec>>) -> &mut CheckerState {
        let index = self.index(id);
        let checker = &mut self.checkers[index];
        checker.spec = spec.or(checker.spec.take());
        checker
    }

    /// Adds the checker if it is new.
    fn index(&mut self, id: &CheckerId) -> usize {
        self.checkers.iter().position(|checker| checker.id == *id).unwrap_or_else(|| {
            self.checkers.push(CheckerState::new(id.clone()));
            self.checkers.len() - 1
        })
    }

    /// Fills a report with all that there is to tell. `activity` says what a job's checker is doing.
    pub(super) fn take_report(
        &mut self,
        kind: ReportKind,
        report: &mut Report,
        activity: impl Fn(JobId) -> String,
    ) {
        let (silenced, is_the_end) =
            (self.outbox.next.silenced.clone(), matches!(kind, ReportKind::EndOfTurn));
        self.outbox.word_gaps(is_the_end);
        let stopped = self.outbox.take_status(&self.checkers, report);
        let has_a_late_compiler =
            self.jobs.values().any(|job| job.is_newly_late() && !job.is_a_linter);
        let late = self.take_late_notes(activity);
        let skipped = std::mem::take(&mut self.outbox.next.skipped);
        let previews = &mut self.outbox.next.previews;
        previews.retain(|it| has_a_late_compiler || skipped.contains(&it.diagnostic));
        // The model can do nothing about a delay, so it hears of one in a turn. But silence must not
        // stand for an edit that nothing has examined.
        for (note, is_examined) in late.into_iter().chain(stopped.into_iter().map(|it| (it, true)))
        {
            report.verdict.join(note.verdict());
            if !std::mem::replace(&mut self.outbox.said_in_this_turn.delay, true)
                || !is_examined
                || is_the_end
            {
                report.note(note);
            }
        }
        if is_the_end {
            report.verdict.join(self.outbox.said_in_this_turn.verdict);
            self.outbox.said_in_this_turn = SaidInATurn::default();
        }
        match kind {
            ReportKind::Untold => {
                self.outbox.take_findings(&mut self.checkers, self.last_edit, report);
            }
            ReportKind::EndOfTurn => take_remaining_errors(&mut self.checkers, report),
            ReportKind::StatusOnly => {}
        }
        report.postings = self.outbox.postings(&self.checkers, &silenced);
        self.explanations.hand_to(&mut report.findings);
    }

    /// One for each checker that a caller has stopped waiting for, with whether it is a linter, has no source
    /// to examine, or a preview or another checker has done that. Those come last.
    fn take_late_notes(&mut self, activity: impl Fn(JobId) -> String) -> Vec<(Note, bool)> {
        let mut overdue = BTreeMap::<_, (JobId, usize)>::new();
        for (id, job) in self.jobs.iter_mut().filter(|(_, job)| job.is_newly_late()) {
            job.stage = Stage::Overdue { is_told: true };
            let name = job.checker.name.clone();
            let is_examined = job.is_a_linter
                || job.has_no_source
                || self.outbox.next.stood_in_for.contains(&name)
                || self.outbox.next.are_examined(&job.edited, &name);
            overdue.entry((is_examined, job.is_a_linter, name)).or_insert((*id, 0)).1 +=
                job.files_left();
        }
        let notes = overdue.into_iter().map(|((is_examined, _, name), (id, files))| {
            let left = (files > 0).then(|| format!(", with {} to go", count(files, "file")));
            let why = activity(id) + &left.unwrap_or_default() + "; its result will follow";
            (Note::incomplete(&name, why), is_examined)
        });
        notes.collect()
    }
}

#[derive(Clone, Copy)]
pub(super) enum ReportKind {
    /// What has not been told yet.
    Untold,
    /// The errors that the session leaves behind.
    EndOfTurn,
    /// For when the files could not be refreshed in time, so that no finding is known to be current.
    StatusOnly,
}

#[cfg(test)]
mod tests;
