//! Turns what has happened on disk into a session's events. It runs with the tracker locked, and blocks.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::attribution::{Attribution, Edit, SessionKey};
use super::checker::{CheckerId, CheckerState};
use super::event::{CheckerStatus, Event};
use super::route::{self, checker_id};
use super::runner::{Runner, Waiter};
use crate::checkers::spec::Spec;
use crate::config::ReportMode;
use crate::delta::Scope;
use crate::files::{Revision, Tracker};
use crate::model::change_set::{Change, Content};
use crate::model::report::Cause;
use crate::model::tool_call::{Kind, Outcome, ToolCall};
use crate::pool::{Context, Slot, assign};

pub(super) const LOST_A_CALL: &str = "aftercheck was restarted during a call and lost the files' earlier state, \
    so what the call broke may be missing; `aftercheck check` shows all current problems";

pub(super) struct Observer<'a> {
    pub(super) cx: &'a Context,
    pub(super) tracker: &'a Tracker,
    pub(super) attribution: &'a Mutex<Attribution>,
    pub(super) session: SessionKey,
    pub(super) runner: &'a Arc<Runner>,
    /// One waiter for each job that has been started.
    pub(super) waiters: Vec<Waiter>,
}

impl Observer<'_> {
    pub(super) fn send(&mut self, event: Event, known: &[Arc<Slot>]) {
        self.waiters.extend(self.runner.handle(event, self.cx, known));
    }

    pub(super) fn open(&mut self, call: ToolCall) {
        let id = call.id.clone();
        if self.attribution.lock().open(self.session, call, Instant::now()) {
            self.runner.send(Event::CallOpened(id));
        }
    }

    /// Closes calls that ran in one step, and has what they changed between them checked.
    pub(super) fn close(&mut self, calls: &[(ToolCall, Outcome)]) {
        let (mut all, mut cause) = (Edit::default(), Cause::Edit);
        // A change from an earlier text that the agent gave runs up to now, over the later calls' too.
        let mut covered = Vec::new();
        for (call, outcome) in calls.iter().filter(|(call, _)| call.kind != Kind::Read) {
            let mut edit = self.close_one(call, *outcome == Outcome::Failed);
            edit.changes.retain(|path, _| !covered.contains(&path));
            if call.original.is_some() && *outcome == Outcome::Succeeded {
                covered.extend(&call.paths);
            }
            let is_an_applied_edit = call.kind == Kind::Turn
                || (call.kind, *outcome) == (Kind::Edit, Outcome::Succeeded);
            if !is_an_applied_edit && !edit.changes.is_empty() {
                cause = Cause::Command;
            }
            all.append(edit);
        }
        self.edited(&all, cause, &paths_of(calls, Kind::Edit));
        self.send(Event::ReportDue(self.tracker.revision()), &[]);
        let may_start = self.cx.setup.config.start_on_read;
        for it in assign(self.cx, &paths_of(calls, Kind::Read), Spec::claims) {
            let is_worth_it =
                if it.slot.is_warm() { it.slot.spec.previews.is_none() } else { may_start };
            if is_worth_it {
                let (spec, scope) =
                    (Arc::clone(&it.slot.spec), Scope::of_files(&it.slot.spec, it.files));
                self.send(Event::Read(checker_id(&it.slot), spec, scope), &[it.slot]);
            }
        }
    }

    fn close_one(&mut self, call: &ToolCall, has_failed: bool) -> Edit {
        let was_opened = self.runner.state.lock().open_calls.contains(&call.id);
        self.runner.send(Event::CallClosed(call.id.clone()));
        let closed = self.attribution.lock().close(self.session, call, has_failed, Instant::now());
        let since = self.runner.state.lock().last_report;
        let mut edit = closed.unwrap_or_else(|| {
            if call.kind != Kind::Edit && since.is_none() {
                self.runner.note("the state of the files before this command is not known, so its changes were not checked");
            } else if was_opened && call.original.is_none() {
                self.runner.note(LOST_A_CALL);
            }
            if call.kind == Kind::Edit {
                return self.reconstruct(call, has_failed);
            }
            let changes = self.attribution.lock().claim(|_, at| since.is_some_and(|since| at > since));
            Edit { changes, is_doubtful: true, ..Edit::default() }
        });
        if call.kind == Kind::Turn && !call.paths.is_empty() {
            edit.changes.retain(|path, _| call.paths.contains(path));
        }
        // The agent's own word on the earlier text also covers a person's edit just before the call.
        if let (Some(before), [path], false) = (&call.original, call.paths.as_slice(), has_failed) {
            let change = Change { before: before.clone(), after: self.content(path) };
            let is_a_change =
                change.before != change.after && path.starts_with(self.cx.setup.root());
            edit.changes.remove(path);
            edit.changes.extend(is_a_change.then(|| (path.clone(), change)));
            edit.is_doubtful = false;
        }
        edit
    }

    /// Works out what an edit changed, when its call was never opened.
    fn reconstruct(&self, call: &ToolCall, has_failed: bool) -> Edit {
        let changes =
            self.attribution.lock().claim(|path, _| call.paths.iter().any(|it| it == path));
        let mut edit = Edit { changes, is_doubtful: has_failed, ..Edit::default() };
        for path in call.paths.iter().filter(|_| !has_failed) {
            let after = self.content(path);
            if !edit.changes.contains_key(path)
                && let Some(before) =
                    self.tracker.unseen_earlier_content(path).filter(|it| *it != after)
            {
                edit.changes.insert(path.clone(), Change { before, after });
                edit.is_doubtful = true;
            }
        }
        edit
    }

    /// Closes the calls that never ended, and has what they changed checked.
    pub(super) fn close_abandoned(&mut self) {
        let (edit, count) = self.attribution.lock().close_all(self.session);
        let opened = self.runner.state.lock().open_calls.clone();
        if opened.len() > count {
            self.runner.note(LOST_A_CALL);
        }
        for id in opened {
            self.runner.send(Event::CallClosed(id));
        }
        self.edited(&edit, Cause::Unknown, &[]);
    }

    fn edited(&mut self, edit: &Edit, cause: Cause, named: &[PathBuf]) {
        self.update_checkers();
        self.reroute();
        let (events, slots) = route::route(self.cx, self.tracker, edit, cause, named);
        for event in events {
            self.send(event, &slots);
        }
    }

    /// Tells the state which of its checkers there are, and how far their results still hold.
    pub(super) fn update_checkers(&self) {
        let has_own = |it: &CheckerState| (it.id.clone(), it.tracked.own().next().is_some());
        let mut checkers: Vec<_> = self.runner.state.lock().checkers.iter().map(has_own).collect();
        // A project that has been deleted has nothing left to check, unless it comes back.
        checkers.retain(|(id, _)| id.root == self.cx.setup.root() || id.root.is_dir());
        let mut statuses = Vec::new();
        for spec in self.cx.setup.catalog.specs() {
            let revision =
                LazyCell::new(|| self.tracker.last_change(|path| self.cx.reads(spec, path)));
            for (id, has_own) in checkers.iter().filter(|(id, _)| id.name == spec.name) {
                let spec = spec.in_build(&id.build);
                let checker = has_own.then(|| self.cx.slot(&spec, &id.root).checker()).flatten();
                statuses.push(CheckerStatus {
                    id: id.clone(),
                    spec,
                    revision: if *has_own { *revision } else { Revision::default() },
                    has_new_packages: checker.is_some_and(|checker| checker.has_new_packages()),
                });
            }
        }
        let config = &self.cx.setup.config;
        self.runner.send(Event::Refreshed {
            statuses,
            root: self.cx.setup.root().to_owned(),
            reports_all: config.report == ReportMode::All,
            defers_unused: config.block_on_stop,
            rules: config.rules.clone(),
        });
    }

    /// A new environment or configuration may give a file another root, which its diagnostics follow,
    /// or another checker, which has other words for them.
    fn reroute(&self) {
        let files = |it: &CheckerState| (it.id.clone(), it.tracked.files());
        let tracked: Vec<_> = self.runner.state.lock().checkers.iter().map(files).collect();
        let mut router = self.cx.setup.router();
        for (from, files) in tracked {
            let Some(spec) = self.cx.setup.catalog.named(&from.name) else { continue };
            for file in files.into_iter().filter(|file| spec.claims(file) && file.exists()) {
                let root = router.route(spec, &file).map(|route| route.root.folder.clone());
                if root.as_ref() != Some(&from.root) {
                    let to = root.map(|root| CheckerId { root, ..from.clone() });
                    self.runner.send(Event::Rerouted { file, from: from.clone(), to });
                }
            }
        }
    }

    fn content(&self, path: &Path) -> Content {
        self.tracker.content(path, &|path| self.cx.setup.is_source(path))
    }
}

fn paths_of(calls: &[(ToolCall, Outcome)], kind: Kind) -> Vec<PathBuf> {
    let matching = calls.iter().filter(|(call, it)| call.kind == kind && *it == Outcome::Succeeded);
    matching.flat_map(|(call, _)| call.paths.clone()).collect()
}
