//! What git has done to the files: a checkout, a merge, a stash.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::repository::{Repository, is_a_commit};
use crate::disk;
use crate::model::change_set::{Change, ChangeSet, Content};
use crate::model::conflict::with_their_side;
use crate::model::text::{Text, lines};

/// What git had done when it was last asked.
pub(crate) struct Activity {
    pub(crate) repository: Repository,
    references: References,
    /// The files that a sparse checkout leaves out.
    left_out: BTreeSet<PathBuf>,
    /// Counts the times that commits were found to have been made.
    pub(super) commits_made: u64,
    has_head_changed: bool,
}

#[derive(Default)]
struct References {
    head: Option<String>,
    stash: Option<String>,
    /// The tree that the last merge, pick or stash wrote to the files, with any conflict markers.
    merged: Option<String>,
}

/// What git has done since it was last asked.
#[derive(Default)]
pub(crate) struct GitActivity {
    pub(crate) checkout: Option<Checkout>,
    pub(crate) has_stashed: bool,
    /// Changes that come out of a stash may be anyone's.
    pub(crate) has_unstashed: bool,
}

/// Files that git wrote from commits, as a checkout, pull, merge or rebase does.
#[derive(Clone, Debug, Default)]
pub(crate) struct Checkout {
    /// Git's own words for how HEAD moved, if it did.
    pub(crate) head_move: Option<String>,
    /// The files that changed with it, and in no other way.
    pub(crate) checked_out: BTreeSet<PathBuf>,
    /// What came with it, for the files that were then edited or that hold a conflict.
    pub(crate) edited_from: BTreeMap<PathBuf, Content>,
}

impl Activity {
    pub(crate) fn new(repository: Repository) -> Self {
        let (references, left_out) = (References::of(&repository), left_out(&repository));
        Self { repository, references, left_out, commits_made: 0, has_head_changed: false }
    }

    pub(super) fn head(&self) -> Option<&String> {
        self.references.head.as_ref()
    }

    /// Whether HEAD has changed since the last call, and with it perhaps which files are tracked.
    pub(crate) fn take_may_track_more(&mut self) -> bool {
        std::mem::take(&mut self.has_head_changed)
    }

    /// `changes` are those to the files since the last call.
    pub(crate) fn since_last_time(&mut self, changes: &ChangeSet) -> GitActivity {
        let earlier = std::mem::replace(&mut self.references, References::of(&self.repository));
        let mut checkout = Checkout::default();
        if let Some((from, to, what)) = self.head_move(earlier.head.as_ref()) {
            let files = self.repository.differing(&["diff-tree", &from, &to]);
            self.add(&mut checkout, &to, &files.unwrap_or_default());
            checkout.head_move = Some(what);
        }
        let sparse = self.sparse_changes(changes);
        self.add(&mut checkout, "HEAD", &sparse);

        let References { stash, merged, .. } = &self.references;
        let merged = merged.as_ref().filter(|_| *merged != earlier.merged);
        let is_a_merge =
            || self.is_merging() || (earlier.stash.is_none() && !self.has_just_stashed());
        let has_merged =
            merged.is_some_and(|tree| is_a_merge() && self.add_merge(&mut checkout, tree));
        let keeps = |id: &String| self.repository.reflog("refs/stash").iter().any(|it| it.0 == *id);
        let has_stashed = *stash != earlier.stash && earlier.stash.as_ref().is_none_or(keeps);
        // Applying a stash merges too.
        let has_unstashed = earlier.stash.is_some()
            && !has_stashed
            && (*stash != earlier.stash || (merged.is_some() && !has_merged));

        let is_any = checkout.head_move.is_some() || has_merged || !sparse.is_empty();
        GitActivity { checkout: is_any.then_some(checkout), has_stashed, has_unstashed }
    }

    /// From where and to where HEAD has moved, and how. A commit is no move: the files came first.
    fn head_move(&mut self, earlier: Option<&String>) -> Option<(String, String, String)> {
        if earlier == self.head() {
            return None;
        }
        self.has_head_changed = true;
        let log = self.repository.reflog("HEAD");
        let start = log.iter().position(|(id, _)| Some(id) == earlier);
        let steps = log[..start.map_or(0, |it| it + 1)].windows(2);
        let (commits, moves): (Vec<_>, Vec<_>) =
            steps.filter(|it| it[0].0 != it[1].0).partition(|it| is_a_commit(&it[0].1));
        self.commits_made += u64::from(start.is_none() || !commits.is_empty());
        let ((to, what), (from, _)) = (&moves.first()?[0], &moves.last()?[1]);
        Some((from.clone(), to.clone(), what.clone()))
    }

    /// The files that a sparse checkout has taken away or brought.
    fn sparse_changes(&mut self, changes: &ChangeSet) -> BTreeSet<PathBuf> {
        let may_be_one = |(path, it): (&PathBuf, &Change)| {
            it.after == Content::Absent || self.left_out.contains(path)
        };
        if !changes.iter().any(may_be_one) {
            return BTreeSet::new();
        }
        let earlier = std::mem::replace(&mut self.left_out, left_out(&self.repository));
        &earlier ^ &self.left_out
    }

    fn is_merging(&self) -> bool {
        let ids =
            self.repository.ids(&["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"]);
        ids.iter().any(Option::is_some)
    }

    /// A stash that has come and gone leaves only the reset with which it cleared the files.
    fn has_just_stashed(&self) -> bool {
        self.repository
            .reflog("HEAD")
            .first()
            .is_some_and(|(_, what)| what == "reset: moving to HEAD")
    }

    /// Adds what a merge has written that is not committed yet. Returns whether it went to the index.
    fn add_merge(&self, checkout: &mut Checkout, tree: &str) -> bool {
        let differing = |diff: &[&str]| self.repository.differing(diff).unwrap_or_default();
        let written = differing(&["diff-tree", "HEAD", tree]);
        let is_staged = written.is_subset(&differing(&["diff-index", "--cached", "HEAD"]));
        if is_staged {
            self.add(checkout, tree, &written);
        }
        is_staged && !written.is_empty()
    }

    /// Adds `files`, which git has written from `tree`.
    fn add(&self, checkout: &mut Checkout, tree: &str, files: &BTreeSet<PathBuf>) {
        if files.is_empty() {
            return;
        }
        let touched = self.repository.differing(&["diff-index", tree]).unwrap_or_default();
        let touched: Vec<_> = files.intersection(&touched).collect();
        let names: Vec<_> = touched.iter().map(|it| self.repository.name(tree, it)).collect();
        checkout.edited_from.retain(|path, _| !files.contains(path));
        checkout.checked_out.extend(files.iter().cloned());
        for (path, written) in touched.into_iter().zip(self.repository.texts(&names)) {
            // The markers are no commit's, so they are the doing of whoever leaves them there.
            let written = written.map(|it| with_their_side(&it).map_or(it, Text::from));
            if written.as_deref().map(lines) != disk::read_text(path).ok().as_deref().map(lines) {
                checkout.checked_out.remove(path);
                checkout.edited_from.insert(path.clone(), written.into());
            }
        }
    }
}

impl References {
    fn of(repository: &Repository) -> Self {
        let mut ids = repository.ids(&["HEAD", "refs/stash", "AUTO_MERGE"]).into_iter();
        let mut next = || ids.next().flatten();
        Self { head: next(), stash: next(), merged: next() }
    }
}

fn left_out(repository: &Repository) -> BTreeSet<PathBuf> {
    let mut files = BTreeSet::new();
    repository.each_in_the_index(|tag, _, path| files.extend((tag == "S").then_some(path)));
    files
}
