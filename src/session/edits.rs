//! Turns the end of a call into the work that it calls for. Runs under one look at the files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::call::{Effect, Outcome, ToolCall};
use super::job::Task;
use super::ledger::Telling;
use super::records::Records;
use crate::checkers::spec::Spec;
use crate::config::ReportMode;
use crate::disk;
use crate::files::content::{Change, Changes, Content};
use crate::model::count;
use crate::model::report::{Cause, Note, NoteKind};
use crate::workspace::Workspace;
use crate::workspace::authors::{AuthorId, CallId, Edit};
use crate::workspace::compare::moves;
use crate::workspace::pool::Slot;
use crate::workspace::routes::Assignment;
use crate::workspace::tree::Tree;

/// Past this, a change is a checkout or a generator's output, and is not followed file by file.
const MAX_CHANGED_FILES: usize = 5000;

pub(super) type Plan = Vec<(Arc<Slot>, Task)>;

pub(super) struct Planner<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) tree: &'a mut Tree,
    pub(super) records: &'a mut Records,
}

impl Planner<'_> {
    pub(super) fn open(&mut self, id: CallId, call: &ToolCall) {
        let names = (call.effect == Effect::Edits).then(|| call.paths.clone());
        self.records.open_calls.insert(id.call.clone());
        self.tree.authors.open(id, names, call.effect == Effect::Spans);
    }

    /// Books what the calls that never ended have changed.
    pub(super) fn book_abandoned(&mut self, session: &AuthorId) -> Plan {
        for call in std::mem::take(&mut self.records.open_calls) {
            if !self.tree.authors.is_open(&CallId { session: session.clone(), call }) {
                self.records.note_loss();
            }
        }
        let abandoned = self.tree.authors.close_abandoned(session);
        self.book(&abandoned, Cause::Unknown, &[])
    }

    /// What some finished calls changed between them, and what to call their doing.
    pub(super) fn close_all(&mut self, calls: &[((CallId, ToolCall), Outcome)]) -> (Edit, Cause) {
        let (mut all, mut cause) = (Edit::default(), Cause::Edit);
        for ((id, call), outcome) in calls {
            let was_opened = self.records.open_calls.remove(&id.call);
            if (call.effect, *outcome) == (Effect::Edits, Outcome::Failed) {
                self.tree.authors.close(id);
                continue;
            }
            let is_said_anyway = call.effect != Effect::Edits && self.records.last_look.is_none();
            if was_opened
                && !self.tree.authors.is_open(id)
                && call.original.is_none()
                && !is_said_anyway
            {
                self.records.note_loss();
            }
            let edit = self.close(id, call);
            if call.effect == Effect::Runs && !edit.changes.is_empty() {
                cause = Cause::Command;
            }
            all.append(edit);
        }
        (all, cause)
    }

    fn close(&mut self, id: &CallId, call: &ToolCall) -> Edit {
        let mut edit = match (self.tree.authors.close(id), call.effect) {
            (Some(edit), _) => edit,
            (None, Effect::Reads) => Edit::default(),
            (None, Effect::Edits) => self.reconstruct_edit(call),
            (None, Effect::Runs | Effect::Spans) => self.reconstruct_command(),
        };
        if call.effect == Effect::Spans && !call.paths.is_empty() {
            edit.changes.retain(|path, _| call.paths.contains(path));
        }
        // The agent's own word on the earlier text also covers a person's edit just before the
        // call.
        if let (Some(before), [path]) = (&call.original, call.paths.as_slice()) {
            let after = self.content(path);
            edit.changes.remove(path);
            edit.is_doubtful = false;
            if *before != after && path.starts_with(self.workspace.root()) {
                edit.changes.insert(path.clone(), Change { before: before.clone(), after });
            }
        }
        edit
    }

    /// For an edit of which we hear only afterwards.
    fn reconstruct_edit(&mut self, call: &ToolCall) -> Edit {
        let is_named = |path: &Path, _| call.paths.iter().any(|named| named == path);
        let mut edit = Edit { changes: self.tree.authors.claim(is_named), ..Edit::default() };
        for path in &call.paths {
            let after = self.content(path);
            if !edit.changes.contains_key(path)
                && let Some(before) = self
                    .tree
                    .timeline
                    .unseen_earlier_content(path)
                    .filter(|before| *before != after)
            {
                edit.changes.insert(path.clone(), Change { before, after });
                edit.is_doubtful = true;
            }
        }
        edit
    }

    /// For a command of which we hear only afterwards.
    fn reconstruct_command(&mut self) -> Edit {
        let since = self.records.last_look;
        if since.is_none() {
            let message = "the state of the files before this command is not known, so its changes were not checked";
            self.records.note(Note::new(NoteKind::Incomplete, message));
        }
        let changes =
            self.tree.authors.claim(|_, revision| since.is_some_and(|since| revision > since));
        Edit { changes, is_doubtful: true, head_move: None }
    }

    /// Books an edit, and plans a first look for each checker that it concerns. `named` files are
    /// those that the call was meant to edit.
    pub(super) fn book(&mut self, edit: &Edit, cause: Cause, named: &[PathBuf]) -> Plan {
        self.records.reroute(self.workspace);
        self.note_head_move(edit);
        let changed = edit
            .changes
            .keys()
            .filter(|it| self.workspace.is_source(it) && self.workspace.includes(it))
            .count();
        if changed > MAX_CHANGED_FILES {
            let message = format!(
                "{changed} source files changed at once and the limit is {MAX_CHANGED_FILES}, so they were not checked; \
                `aftercheck check` shows all current problems"
            );
            self.records.note(Note::new(NoteKind::Incomplete, message));
            return Plan::new();
        }
        self.note_unreadable(edit);
        self.note_outsiders(named);
        let wants_all = self.workspace.config().report == ReportMode::All;
        let untouched: Vec<_> =
            named.iter().filter(|path| wants_all && !edit.changes.contains_key(*path)).collect();
        let mut assigned = self.concerned(edit, &untouched);
        for remark in
            [self.workspace.remarks(&assigned), self.workspace.limits_of_reach(&assigned)].concat()
        {
            self.records.note_once(remark);
        }
        assigned.retain(|(slot, _)| !slot.spec.optional || slot.can_start());
        if assigned.is_empty() {
            return Plan::new();
        }
        let supplements = Workspace::take_supplements(&mut assigned);
        self.records.forget_previews();
        self.records.step += 1;
        let step = self.records.step;
        let unnamed = edit.changes.keys().filter(|path| !named.contains(path));
        let edited = named.iter().chain(unnamed).filter(|path| self.workspace.is_source(path));
        self.records.queue.edited.extend(edited.filter(|path| path.to_str().is_some()).cloned());
        let origins = moves(&edit.changes);
        let cause = if edit.is_doubtful { Cause::Unknown } else { cause };
        let unchanged = |path: &PathBuf| {
            (path.clone(), Change { before: self.content(path), after: self.content(path) })
        };
        let untouched: Changes = untouched.into_iter().map(unchanged).collect();
        let with_untouched = |edit: &Edit| {
            Arc::new(edit.changes.clone().into_iter().chain(untouched.clone()).collect())
        };
        let look = |(slot, _): Assignment| {
            let edit = &without_trifles(edit, &slot.spec);
            let account = self.records.account(&slot);
            let counts_old =
                account.backlog.as_ref().is_none_or(|backlog| backlog.unseen_edits == 0);
            for (to, from) in &origins {
                account.ledger.rename(from, to);
            }
            account.add_to_backlog(edit, step);
            (slot, Task::FirstLook { changes: with_untouched(edit), step, cause, counts_old })
        };
        let preview =
            |(slot, main)| (slot, Task::Preview { changes: with_untouched(edit), cause, main });
        assigned.into_iter().map(look).chain(supplements.into_iter().map(preview)).collect()
    }

    /// The checkers that read what changed, and those of the projects that use it. A project file
    /// alone concerns none that has no sources.
    fn concerned(&mut self, edit: &Edit, untouched: &[&PathBuf]) -> Vec<Assignment> {
        let minds = |spec: &Spec, path: &Path| {
            spec.reads(path) && !edit.changes.get(path).is_some_and(|it| is_trifle(spec, path, it))
        };
        let mut assigned =
            self.workspace.assign(edit.changes.keys().chain(untouched.iter().copied()), minds);
        self.workspace.add_users(self.tree, &mut assigned);
        assigned.retain(|(slot, files)| {
            files
                .iter()
                .chain(self.tree.timeline.files_under(&slot.root))
                .any(|file| slot.spec.claims(file))
        });
        assigned
    }

    /// Adds the checkers of files that were read: those that run, and with `start_on_read` all.
    pub(super) fn add_warm_ups(&self, plan: &mut Plan, read: &[PathBuf]) {
        let may_start = self.workspace.config().start_on_read;
        let mut assigned = self.workspace.assign(read.iter(), Spec::claims);
        assigned.retain(|(slot, _)| {
            let is_worth_it = if slot.is_warm() { !slot.spec.supplement } else { may_start };
            is_worth_it && !is_planned(plan, slot)
        });
        plan.extend(assigned.into_iter().map(|(slot, files)| (slot, Task::WarmUp(files))));
    }

    /// Adds the checkers whose known problems may have changed with no edit of ours.
    pub(super) fn add_rechecks(&mut self, plan: &mut Plan) {
        let timeline = &self.tree.timeline;
        let mut slots = self.records.slots(self.workspace, |account, spec| {
            account.unconfirmed(spec, timeline).any(|entry| entry.telling == Telling::Pending)
        });
        let troubled =
            self.records.slots(self.workspace, |account, _| account.ledger.own().next().is_some());
        slots.extend(troubled.into_iter().filter(|slot| slot.has_new_packages()));
        for slot in slots {
            if !is_planned(plan, &slot) {
                plan.push((slot, Task::Recheck));
            }
        }
        self.records.last_look = Some(timeline.revision());
    }

    /// What came with another commit is nobody's doing, and what the session did to those files is
    /// gone.
    fn note_head_move(&mut self, edit: &Edit) {
        let Some(head_move) = &edit.head_move else { return };
        for account in &mut self.records.accounts {
            for path in &head_move.followed {
                account.ledger.remove(path);
                account.backlog.as_mut().and_then(|backlog| backlog.changes.remove(path));
            }
        }
        let (what, files) = (&head_move.description, count(head_move.followed.len(), "file"));
        let message =
            format!("HEAD moved ({what}) and {files} followed; their problems count as old");
        self.records.note(Note::new(NoteKind::Info, message));
    }

    fn note_unreadable(&mut self, edit: &Edit) {
        let workspace = self.workspace;
        let unread =
            edit.changes.iter().filter(|(_, change)| matches!(change.after, Content::Opaque(_)));
        for (path, _) in
            unread.filter(|(path, _)| workspace.is_essential(path) && workspace.includes(path))
        {
            if let Err(error) = disk::read_text(path) {
                let message = format!("{} is not checked: {error}", workspace.name(path));
                self.records.note(Note::new(NoteKind::Incomplete, message));
            }
        }
    }

    fn note_outsiders(&mut self, named: &[PathBuf]) {
        let workspace = self.workspace;
        for path in named
            .iter()
            .filter(|it| !it.starts_with(workspace.root()) && workspace.is_essential(it))
        {
            let message =
                format!("{} is not checked: it is outside the workspace", workspace.name(path));
            self.records.note_once(Note::new(NoteKind::Incomplete, message));
        }
    }

    fn content(&self, path: &Path) -> Content {
        self.tree.timeline.content(path, &|path| self.workspace.is_source(path))
    }
}

fn is_planned(plan: &Plan, slot: &Arc<Slot>) -> bool {
    plan.iter().any(|(planned, _)| Arc::ptr_eq(planned, slot))
}

fn without_trifles(edit: &Edit, spec: &Spec) -> Edit {
    let mut edit = edit.clone();
    edit.changes.retain(|path, change| !is_trifle(spec, path, change));
    edit
}

/// A name that cannot be told, or a change to a project file that this checker does not mind.
fn is_trifle(spec: &Spec, path: &Path, change: &Change) -> bool {
    let texts = change.before.text().zip(change.after.text());
    path.to_str().is_none()
        || texts.is_some_and(|(before, after)| spec.is_indifferent(path, before, after))
}
