//! All that a session remembers.

mod telling;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use serde::{Deserialize, Serialize};

use super::job::Job;
use super::ledger::{Entry, Ledger, Step};
use crate::checkers::spec::Spec;
use crate::files::content::{self, Changes};
use crate::files::timeline::{Revision, Timeline};
use crate::model::diagnostic::{Diagnostic, merge};
use crate::model::report::{Finding, Note, NoteKind, Verdict};
use crate::workspace::Workspace;
use crate::workspace::authors::Edit;
use crate::workspace::pool::Slot;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Records {
    pub(super) step: Step,
    pub(super) accounts: Vec<Account>,
    /// The calls that have begun and not ended. What they changed is not saved.
    #[serde(default)]
    pub(super) open_calls: BTreeSet<String>,
    /// Notes that are said only once.
    said: BTreeSet<Note>,
    #[serde(skip)]
    pub(super) queue: Queue,
    /// The previews that were told since the last edit.
    #[serde(skip)]
    previewed: Vec<Diagnostic>,
    /// The revision at the session's last event, if it had one since the workspace was opened.
    #[serde(skip)]
    pub(super) last_look: Option<Revision>,
}

/// The session's dealings with one checker at one root.
#[derive(Serialize, Deserialize)]
pub(super) struct Account {
    pub(super) checker: String,
    pub(super) root: PathBuf,
    pub(super) ledger: Ledger,
    pub(super) backlog: Option<Backlog>,
}

/// Changes whose effect on some files has yet to be checked.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Backlog {
    pub(super) changes: Changes,
    pub(super) first_step: Step,
    pub(super) last_step: Step,
    pub(super) is_doubtful: bool,
    /// How many of its edits have not had their whole first look.
    pub(super) unseen_edits: u64,
    /// The files that have been checked since the last of the changes.
    pub(super) checked: BTreeSet<PathBuf>,
    #[serde(default)]
    pub(super) mended: Vec<Mended>,
}

/// Files that lost errors which the session had made before its backlog began. Beside the state
/// before the backlog, such an error would look old if it came back.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Mended {
    pub(super) files: BTreeSet<PathBuf>,
    pub(super) later_changes: Changes,
}

/// What goes into the next report, besides the ledgers' pending entries.
#[derive(Default)]
pub(super) struct Queue {
    pub(super) verdict: Verdict,
    pub(super) notes: Vec<Note>,
    /// Gaps outside the edited files. An agent with errors of its own to mend, in any project of
    /// that checker, will hear of the rest when it has.
    pub(super) unless_in_error: Vec<Note>,
    pub(super) edited: Vec<PathBuf>,
    pub(super) fixed: Vec<Diagnostic>,
    /// With `report = "all"`: the latest problems of the edited files, by checker.
    pub(super) current: BTreeMap<(PathBuf, String), Vec<Finding>>,
    /// A supplement's findings, for as long as the checker that it adds to has not answered.
    pub(super) previews: Vec<Finding>,
    /// The jobs that a call stopped waiting for.
    pub(super) overdue: Vec<Weak<Job>>,
}

impl Records {
    pub(super) fn account(&mut self, slot: &Slot) -> &mut Account {
        self.account_at(&slot.spec.name, slot.root.clone())
    }

    fn account_at(&mut self, checker: &str, root: PathBuf) -> &mut Account {
        let known = self
            .accounts
            .iter()
            .position(|account| account.checker == checker && account.root == root);
        let index = known.unwrap_or_else(|| {
            self.accounts.push(Account {
                checker: checker.to_owned(),
                root,
                ledger: Ledger::default(),
                backlog: None,
            });
            self.accounts.len() - 1
        });
        &mut self.accounts[index]
    }

    /// The slots with which the session has business that `is_wanted`.
    pub(super) fn slots(
        &self,
        workspace: &Workspace,
        is_wanted: impl Fn(&Account, &Spec) -> bool,
    ) -> Vec<Arc<Slot>> {
        let slot = |account: &Account| {
            let spec = workspace.catalog().named(&account.checker)?;
            is_wanted(account, spec).then(|| workspace.slot(spec, &account.root))
        };
        self.accounts.iter().filter_map(slot).collect()
    }

    /// A new environment or configuration may give a file another root, which its problems follow,
    /// or another checker, which has other words for them.
    pub(super) fn reroute(&mut self, workspace: &Workspace) {
        let mut moved = Vec::new();
        for account in &mut self.accounts {
            let mut files = account.ledger.watched_files();
            let Some(spec) = workspace.catalog().named(&account.checker) else { continue };
            files.retain(|file| spec.claims(file) && file.exists());
            for (file, root) in workspace.roots_of(spec, files) {
                if root.as_ref() != Some(&account.root) {
                    let ledger = account.ledger.hand_over(&file);
                    moved.extend(root.map(|root| (&spec.name, root, ledger)));
                }
            }
        }
        for (checker, root, ledger) in moved {
            self.account_at(checker, root).ledger.receive(ledger);
        }
    }

    /// Queues a note. One that is no news of this very check is said once in a session.
    pub(super) fn note(&mut self, note: Note) {
        self.queue.verdict = self.queue.verdict.max(note.verdict());
        if note.kind != NoteKind::Unavailable
            || self.said.insert(Note { message: String::new(), ..note.clone() })
        {
            self.queue.notes.push(note);
        }
    }

    pub(super) fn note_loss(&mut self) {
        let message = "aftercheck was restarted during a call and lost the files' earlier state, so what \
            the call broke may be missing; `aftercheck check` shows all current problems";
        self.note(Note::new(NoteKind::Incomplete, message));
    }

    pub(super) fn note_once(&mut self, note: Note) {
        self.note_once_as(&note.message.clone(), note);
    }

    /// Queues a note unless another with the same `gist` has been. Its verdict counts either way.
    pub(super) fn note_once_as(&mut self, gist: &str, note: Note) {
        self.queue.verdict = self.queue.verdict.max(note.verdict());
        if self.said.insert(Note::new(NoteKind::Info, gist)) {
            self.queue.notes.push(note);
        }
    }

    pub(super) fn count_as_fixed(&mut self, fixed: Vec<Diagnostic>) {
        merge(&mut self.queue.fixed, fixed);
    }

    pub(super) fn forget_previews(&mut self) {
        self.queue.previews.clear();
        self.previewed.clear();
    }

    /// Takes over the problems and the unchecked changes of another session.
    pub(super) fn inherit(&mut self, accounts: Vec<Account>) {
        self.step += 1;
        let step = self.step;
        for theirs in accounts {
            let ours = self.account_at(&theirs.checker, theirs.root);
            ours.ledger.inherit(theirs.ledger);
            if let Some(Backlog { changes, is_doubtful, .. }) = theirs.backlog {
                ours.add_to_backlog(&Edit { changes, is_doubtful, head_move: None }, step);
            }
        }
    }
}

impl Account {
    /// Certain and doubtful changes are never swept together, or no error would have a certain
    /// cause. The doubtful ones then get only their first look.
    pub(super) fn add_to_backlog(&mut self, edit: &Edit, step: Step) {
        self.backlog.take_if(|backlog| backlog.is_doubtful && !edit.is_doubtful);
        if edit.is_doubtful && self.backlog.as_ref().is_some_and(|backlog| !backlog.is_doubtful) {
            return;
        }
        let empty = || Backlog {
            changes: Changes::new(),
            first_step: step,
            last_step: step,
            is_doubtful: edit.is_doubtful,
            unseen_edits: 0,
            checked: BTreeSet::new(),
            mended: Vec::new(),
        };
        let mut backlog = self.backlog.take().unwrap_or_else(empty);
        let later = backlog.mended.iter_mut().map(|mended| &mut mended.later_changes);
        let mut has_changes = false;
        for changes in later.chain([&mut backlog.changes]) {
            edit.changes.iter().for_each(|(path, change)| content::extend(changes, path, change));
            has_changes |= !changes.is_empty();
        }
        backlog.last_step = step;
        backlog.unseen_edits += 1;
        backlog.checked.clear();
        self.backlog = has_changes.then_some(backlog);
    }

    /// The session's problems that must be found again before they can be told.
    pub(super) fn unconfirmed(
        &self,
        spec: &Spec,
        timeline: &Timeline,
    ) -> impl Iterator<Item = &Entry> {
        self.ledger.own().filter(|entry| !is_current(entry, spec, timeline))
    }
}

impl Backlog {
    pub(super) fn spans(&self, first: Step, last: Step) -> bool {
        (self.first_step, self.last_step) == (first, last)
    }

    pub(super) fn note_fixes(&mut self, fixed: &[Entry]) {
        let predates = |entry: &&Entry| entry.cause.is_some() && entry.since < self.first_step;
        let files = fixed.iter().filter(predates).map(|entry| entry.diagnostic.path.clone());
        let files: BTreeSet<_> = files.collect();
        if !files.is_empty() {
            self.mended.push(Mended { files, later_changes: Changes::new() });
        }
    }
}

fn is_current(entry: &Entry, spec: &Spec, timeline: &Timeline) -> bool {
    entry
        .revision
        .is_some_and(|revision| !timeline.has_changed_since(revision, |path| spec.reads(path)))
}
