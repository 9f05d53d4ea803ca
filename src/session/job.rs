//! One checker's work for one event of a session, as a list of tasks: those that the caller waits for,
//! then what goes on in the background.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::backlog::{Backlog, Edits, Unchecked, Urgency};
use super::check::{Check, Purpose};
use super::checker::{CheckerId, CheckerState, Role};
use super::entry::Blame;
use super::event::{Action, ActionResult, EditPart, Stage};
use super::outbox::Outbox;
use crate::checkers::Milestone;
use crate::delta::Scope;
use crate::model::escape::relative_name;
use crate::model::report::{Cause, Note, NoteKind};

/// If the edited files take longer, a full batch of dependents may outlast the limit, and so tell nothing.
const SLOW_ANSWER: Duration = Duration::from_millis(300);

pub(super) struct Job {
    pub(super) checker: CheckerId,
    pub(super) stage: Stage,
    /// Whether the report is incomplete without it.
    pub(super) is_required: bool,
    pub(super) is_a_linter: bool,
    /// Whether it is for an edit that has changed only project files, such as a manifest.
    pub(super) has_no_source: bool,
    pub(super) role: Role,
    /// Its own files among those of the edit that it is for.
    pub(super) edited: Vec<PathBuf>,
    tasks: VecDeque<Task>,
    /// That of the errors which it finds for the backlog.
    cause: Cause,
    /// At the end of a turn, how long the caller waits in all.
    limit: Option<Duration>,
    time_spent: Duration,
    longest_action: Duration,
    files_done: usize,
}

/// The checker of another build configuration, to which an edit has just been handed.
pub(super) struct DueBuild {
    pub(super) checker: CheckerId,
    pub(super) cause: Cause,
    /// Whether some of the edit is compiled only there.
    pub(super) has_the_edit: bool,
}

enum Task {
    Check(Check),
    Run(Action),
    /// Becomes a check of the tracked files.
    Recheck {
        only_if_outdated: bool,
    },
    /// Becomes checks of all that the backlog has left.
    FinishBacklog,
    CloseBacklog(Edits),
    /// Makes sure of the errors that would send the agent back.
    Confirm,
    ReleaseCaller,
}

impl Job {
    pub(super) fn edit(checker: &CheckerState, part: EditPart, blame: &Blame) -> Self {
        let (changes, scope) = (Arc::new(part.changes), part.scope);
        let check =
            |purpose, scope, blame| Task::Check(Check::new(purpose, scope, &changes, blame));
        let find = (!scope.covers_root).then(|| Action::FindLikelyDependents(Arc::clone(&changes)));
        if let Role::Preview(main) = &part.role {
            let preview = |milestone, scope| check(Purpose::Preview(milestone), scope, blame);
            let tasks = if *main == checker.id {
                let interim = [Milestone::EditedFile, Milestone::FirstError];
                interim.map(|it| preview(Some(it), scope.clone())).into()
            } else {
                let warm_up = Task::Run(Action::WarmUp(scope.clone().into_one_batch()));
                let looks_further = checker.spec.as_ref().is_some_and(|it| it.previews.is_none());
                let find = find.filter(|_| looks_further).map(Task::Run);
                let rest = [preview(None, Scope::default()), Task::ReleaseCaller, warm_up];
                [preview(None, scope)].into_iter().chain(find).chain(rest).collect::<Vec<_>>()
            };
            return Self { is_required: false, role: part.role, ..Self::new(checker, tasks) };
        }
        let edited = scope.first.clone();
        let purpose = Purpose::Edited(edited.iter().cloned().collect());
        let later = Blame::later(blame.edits.clone(), Cause::Unknown);
        // The empty scopes are filled in by the tasks before them.
        let rest = [
            check(Purpose::LikelyDependents, Scope::default(), blame),
            check(Purpose::Tracked, Scope::default(), blame),
            Task::ReleaseCaller,
            Task::Run(Action::Pause),
            check(Purpose::DeferredBaselines, Scope::default(), &later),
            Task::FinishBacklog,
        ];
        // A baseline has cost a server its analysis of the present, which the end of the turn will ask for.
        let last = [Task::Run(Action::StopUnlessWarm), Task::Recheck { only_if_outdated: false }];
        let last = (!scope.covers_root).then_some(last).into_iter().flatten();
        let has_no_source = changes.keys().all(|path| part.spec.is_project_file(path));
        let first = check(purpose, with_tracked(scope, checker), blame);
        let tasks = [first].into_iter().chain(find.map(Task::Run)).chain(rest).chain(last);
        // One that has only ever failed is tried again, but in the background.
        let is_required = !(checker.is_called_unchecked && checker.is_an_unproven_user());
        let stage = if is_required { Stage::Awaited } else { Stage::Background };
        Self {
            stage,
            is_required,
            has_no_source,
            role: part.role,
            edited,
            ..Self::new(checker, tasks)
        }
    }

    pub(super) fn recheck(checker: &CheckerState) -> Self {
        let recheck = Task::Recheck { only_if_outdated: false };
        Self::new(
            checker,
            [recheck, Task::ReleaseCaller, Task::Run(Action::Pause), Task::FinishBacklog],
        )
    }

    /// The known errors come first, since they are what sends the agent back if time runs out.
    pub(super) fn end_of_turn(checker: &CheckerState, time_left: Duration) -> Self {
        let [first, again] =
            [false, true].map(|only_if_outdated| Task::Recheck { only_if_outdated });
        let tasks = [first, Task::FinishBacklog, again, Task::Confirm, Task::ReleaseCaller];
        Self { limit: Some(time_left), role: checker.role.clone(), ..Self::new(checker, tasks) }
    }

    /// Checks what has been handed to the checker of another build configuration.
    pub(super) fn other_build(checker: &CheckerState, due: &DueBuild, time_left: Duration) -> Self {
        let tasks =
            [Task::FinishBacklog, Task::Recheck { only_if_outdated: true }, Task::ReleaseCaller];
        // Where the active configuration has looked at all of the edit, this is as extra as a linter.
        let (cause, is_a_linter) = (due.cause, !due.has_the_edit);
        Self { limit: Some(time_left), cause, is_a_linter, ..Self::new(checker, tasks) }
    }

    /// The check under way, if its result is a checker's own word on some edits.
    pub(super) fn check_of_edits(&self) -> Option<&Check> {
        let Task::Check(check) = self.tasks.front()? else { return None };
        let is_of_edits = matches!(
            check.purpose,
            Purpose::Edited(_) | Purpose::LikelyDependents | Purpose::Backlog(_)
        );
        (is_of_edits && !check.is_left_over()).then_some(check)
    }

    /// Takes the baselines of files that were read, while the model thinks.
    pub(super) fn warm_up(checker: &CheckerState, scope: Scope) -> Self {
        let tasks = [Task::ReleaseCaller, Task::Run(Action::WarmUp(scope.into_one_batch()))];
        Self { is_required: false, ..Self::new(checker, tasks) }
    }

    fn new(checker: &CheckerState, tasks: impl IntoIterator<Item = Task>) -> Self {
        let is_a_linter = checker.is_a_linter();
        let (checker, tasks) = (checker.id.clone(), tasks.into_iter().collect());
        let (role, limit, time_spent, longest_action, files_done) = Default::default();
        Self {
            checker,
            stage: Stage::Awaited,
            is_required: true,
            is_a_linter,
            has_no_source: false,
            role,
            edited: Vec::new(),
            tasks,
            cause: Cause::EarlierEdit,
            limit,
            time_spent,
            longest_action,
            files_done,
        }
    }

    /// Works through the tasks up to the next action. `None` when the job is over.
    pub(super) fn next_action(
        &mut self,
        checker: &mut CheckerState,
        outbox: &mut Outbox,
        last_edit: u64,
    ) -> Option<Action> {
        loop {
            if self.stage == Stage::Awaited && self.cannot_finish(checker) {
                self.stage = Stage::Overdue { is_told: false };
            }
            if let Task::Check(check) = self.tasks.front_mut()?
                && let Some(action) = check.next_action(self.stage)
            {
                return Some(action);
            }
            match self.tasks.pop_front()? {
                Task::Run(action) => return Some(action),
                // In the background there is nobody to tell of gaps, so they wait for the end of the turn.
                Task::Check(check)
                    if self.stage == Stage::Background
                        && !check.gaps.is_empty()
                        && !check.is_left_over() =>
                {
                    self.tasks.retain(|task| !matches!(task, Task::CloseBacklog(_)));
                }
                Task::Check(check) => {
                    outbox.note_gaps(&checker.id.name, &check.gaps);
                    if check.purpose == Purpose::Tracked {
                        checker.backlog.mark_first_check_done(check.edits());
                    }
                }
                Task::Recheck { only_if_outdated } => {
                    let (files, spec) = (checker.tracked.files(), checker.spec.clone()?);
                    checker.must_recheck = false;
                    if !files.is_empty()
                        && (!only_if_outdated || checker.unconfirmed().next().is_some())
                    {
                        // No edit is taken out, so the range of edits is empty.
                        let blame = Blame::later(last_edit + 1..=last_edit, Cause::Unknown);
                        let scope = Scope::of_files(&spec, files);
                        let check = Check::new(Purpose::Tracked, scope, &Arc::default(), &blame);
                        self.tasks.push_front(Task::Check(check));
                    }
                }
                Task::FinishBacklog => {
                    checker.backlog.compact();
                    if let Some(edits) = checker.backlog.edits() {
                        self.tasks.push_front(Task::CloseBacklog(edits));
                        return Some(Action::FindUnchecked(checker.backlog.clone()));
                    }
                }
                Task::CloseBacklog(edits) => checker.backlog.close(&edits),
                Task::Confirm => {
                    let blocking = checker.tracked.own().filter(|it| it.would_block());
                    let errors: Vec<_> = blocking.map(|it| it.diagnostic.clone()).collect();
                    if !errors.is_empty() {
                        return Some(Action::StopIfInDoubt(errors, self.time_left()?));
                    }
                }
                Task::ReleaseCaller => self.stage = Stage::Background,
            }
        }
    }

    /// Takes in the result of its action.
    pub(super) fn finished(
        &mut self,
        result: ActionResult,
        time: Duration,
        checker: &mut CheckerState,
        outbox: &mut Outbox,
    ) {
        self.time_spent += time;
        self.longest_action = self.longest_action.max(time);
        match result {
            ActionResult::Compared(comparison) => {
                if let (Role::User(_), Some(gap)) = (&self.role, comparison.old_obstacle()) {
                    let note = Note::incomplete(&checker.id.name, &gap.reason);
                    return self.failed(note, checker, outbox);
                }
                let Some(Task::Check(check)) = self.tasks.front_mut() else { return };
                self.files_done += check.under_way.len();
                let is_sound = checker.spec.as_ref().is_some_and(|it| it.previews.is_none());
                if let Role::Preview(main) = &self.role
                    && is_sound
                    && self.stage == Stage::Awaited
                {
                    outbox.next.stood_in_for.insert(main.name.clone());
                }
                // The background's single files say little of the pace of a full batch.
                if matches!(check.purpose, Purpose::LikelyDependents | Purpose::Backlog(_))
                    && self.stage != Stage::Background
                {
                    checker.record_time(time, check.under_way.len());
                }
                check.compared(&comparison, self.stage, checker, outbox);
                // The users of a removed name are all broken, and each batch of them costs a baseline.
                if matches!(check.purpose, Purpose::Edited(_))
                    && time > SLOW_ANSWER
                    && !comparison.removes_a_name
                    && let Some(likely) = self.check_for(&Purpose::LikelyDependents)
                {
                    likely.begin_with_small_batches();
                }
                if self.stage != Stage::Background {
                    self.add_files(&Purpose::DeferredBaselines, comparison.deferred);
                }
            }
            ActionResult::LikelyDependents(likely) => {
                let Some(Task::Check(next)) = self.tasks.front() else { return };
                if next.purpose == Purpose::Preview(None) {
                    return self.add_files(&Purpose::Preview(None), likely.unwrap_or_default());
                }
                let mut tracked = if likely.is_some() {
                    checker.tracked.files()
                } else {
                    checker.tracked.files_after_a_body_edit()
                };
                let asked: HashSet<_> =
                    likely.iter().flatten().chain(next.changes.keys()).collect();
                tracked.retain(|path| !asked.contains(path));
                self.add_files(&Purpose::LikelyDependents, likely.unwrap_or_default());
                self.add_files(&Purpose::Tracked, tracked);
            }
            ActionResult::Unchecked(all) => {
                let cause =
                    if self.cause == Cause::Unknown { Cause::EarlierEdit } else { self.cause };
                let check = |it: Unchecked| {
                    let cause = if it.is_doubtful { Cause::Unknown } else { cause };
                    let (scope, blame) =
                        (with_tracked(it.scope, checker), Blame::later(it.edits, cause));
                    Task::Check(Check::new(
                        Purpose::Backlog(it.urgency),
                        scope,
                        &it.changes,
                        &blame,
                    ))
                };
                let (old, new): (Vec<_>, Vec<_>) =
                    all.into_iter().partition(|it| it.urgency == Urgency::LeftOver);
                if !old.is_empty() {
                    let close = self.tasks.pop_front();
                    self.tasks.extend(old.into_iter().map(check).chain(close));
                }
                new.into_iter().rev().for_each(|it| self.tasks.push_front(check(it)));
            }
            ActionResult::Done => {}
            ActionResult::MustAskAgain => {
                self.tasks.push_front(Task::Recheck { only_if_outdated: false });
            }
            ActionResult::Stopped => self.tasks.clear(),
            ActionResult::Failed(note) => self.failed(note, checker, outbox),
        }
    }

    /// Ends the job. A failure in the background is not told: the end of the turn tries again.
    fn failed(&mut self, note: Note, checker: &mut CheckerState, outbox: &mut Outbox) {
        let failed = std::mem::take(&mut self.tasks).pop_front();
        // No end of a turn waits for this any more.
        if matches!(failed, Some(Task::Check(check)) if check.is_left_over()) {
            return outbox.note_once(&note.message.clone(), note);
        }
        let (must_tell, is_unavailable) =
            (self.stage != Stage::Background, note.kind == NoteKind::Unavailable);
        if (must_tell || checker.is_called_unchecked)
            && !is_unavailable
            && checker.is_an_unproven_user()
        {
            (checker.backlog, checker.tracked, checker.verdict) = Default::default();
            checker.is_called_unchecked = true;
            let root = relative_name(&checker.id.root, &outbox.root);
            return outbox.note_once(&root, note.for_a_mere_user(&root));
        }
        // It fails the same way for each edit, as when the dependencies of a feature are not downloaded.
        if must_tell && !checker.id.build.is_active() {
            checker.backlog = Backlog::default();
            let said = format!("with `{}`: {}", checker.id.build, note.message);
            return outbox.note_for_the_turn(&said, Note::incomplete(&checker.id.name, &said));
        }
        if must_tell && is_unavailable {
            checker.backlog = Backlog::default();
        }
        if must_tell && !(is_unavailable && checker.spec.as_ref().is_some_and(|spec| spec.optional))
        {
            checker.verdict = note.verdict();
            if self.is_a_linter && outbox.has_queued(&note) {
                return;
            }
            // A built-in linter runs beside a compiler, and a user beside the edited project. So silence
            // does not mean that nothing has looked.
            let is_extra = checker.spec.as_ref().is_some_and(|it| !it.has_chosen_command());
            if ((self.is_a_linter && is_extra) || self.role != Role::Owner) && self.limit.is_none()
            {
                outbox.note_once_in_a_turn(note);
            } else {
                outbox.note(note);
            }
        }
    }

    fn add_files(&mut self, purpose: &Purpose, files: Vec<PathBuf>) {
        if let Some(check) = self.check_for(purpose) {
            check.batches.extend(files);
        }
    }

    fn check_for(&mut self, purpose: &Purpose) -> Option<&mut Check> {
        self.tasks.iter_mut().find_map(|task| match task {
            Task::Check(check) if check.purpose == *purpose => Some(check),
            _ => None,
        })
    }

    /// How long the rest of the likely dependents will take at least, once the nearest have been checked.
    pub(super) fn least_time_for_dependents(&self, checker: &CheckerState) -> Option<Duration> {
        let check = self.check_of_edits().filter(|it| it.purpose == Purpose::LikelyDependents)?;
        checker.least_time_for(check.files_after_a_sample()?)
    }

    /// Whether the most urgent of the files that are left would take too long.
    fn cannot_finish(&self, checker: &CheckerState) -> bool {
        let mut checks = self.awaited_checks().filter(|it| it.batches.files_left() > 0).peekable();
        let (Some(limit), Some(first @ Purpose::Backlog(_))) =
            (self.limit, checks.peek().map(|it| &it.purpose))
        else {
            return false;
        };
        let files =
            checks.filter(|it| it.purpose == *first).map(|it| it.batches.files_left()).sum();
        // The best pace leaves out the loading of each further package. Over a longer time, that is part of it.
        let after_starting = self.time_spent.saturating_sub(self.longest_action);
        let at_this_pace = (after_starting > limit / 5).then(|| {
            let [left, done] =
                [files, self.files_done.max(1)].map(|it| u32::try_from(it).unwrap_or(u32::MAX));
            (after_starting / done).saturating_mul(left) / 2
        });
        checker.least_time_for(files).max(at_this_pace) > self.time_left()
    }

    fn time_left(&self) -> Option<Duration> {
        Some(self.limit?.saturating_sub(self.time_spent))
    }

    /// Whether the edited files and their likely dependents are not among what it is still waited for.
    pub(super) fn has_only_unlikely_work(&self) -> bool {
        let next = self.awaited_checks().next().map(|it| &it.purpose);
        self.role != Role::Owner
            || matches!(next, Some(Purpose::Backlog(urgency)) if *urgency > Urgency::Likely)
    }

    /// Whether its caller has stopped waiting, and has yet to hear of that.
    pub(super) fn is_newly_late(&self) -> bool {
        self.is_required && self.stage == (Stage::Overdue { is_told: false })
    }

    /// How many files it must still check before it releases its caller.
    pub(super) fn files_left(&self) -> usize {
        self.awaited_checks().map(|check| check.under_way.len() + check.batches.files_left()).sum()
    }

    fn awaited_checks(&self) -> impl Iterator<Item = &Check> {
        let tasks = self.tasks.iter().take_while(|task| !matches!(task, Task::ReleaseCaller));
        tasks.filter_map(|task| if let Task::Check(check) = task { Some(check) } else { None })
    }
}

/// A run over the whole root must name the tracked files, to learn which of them it did not reach.
fn with_tracked(mut scope: Scope, checker: &CheckerState) -> Scope {
    if scope.covers_root {
        let edited: HashSet<_> = scope.first.iter().collect();
        scope.rest =
            checker.tracked.files().into_iter().filter(|it| !edited.contains(it)).collect();
    }
    scope
}
