//! Whose edit. A change belongs to the open call that names the file, else to the only session with
//! a command running, else to nobody.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use crate::files::content::{self, Change, Changes};
use crate::files::git::{GitNews, HeadMove};
use crate::files::timeline::Revision;

/// Changes that nobody made are kept for a call that tells us of itself only afterwards.
const MAX_UNOWNED: usize = 1000;
/// A call that is refused or fails may never be closed.
const MAX_OPEN_CALLS: usize = 256;
/// An edit takes a moment. One that is open for longer awaits permission, or was refused.
const PROMPT_EDIT: Duration = Duration::from_mins(1);

/// A session, as one who makes changes. Its open calls end when it is dropped.
#[derive(Default)]
pub(crate) struct Author(Arc<()>);

#[derive(Clone, Debug)]
pub(crate) struct AuthorId(Weak<()>);

impl Author {
    pub(crate) fn id(&self) -> AuthorId {
        AuthorId(Arc::downgrade(&self.0))
    }
}

impl PartialEq for AuthorId {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CallId {
    pub(crate) session: AuthorId,
    pub(crate) call: String,
}

/// What one call changed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Edit {
    pub(crate) changes: Changes,
    /// Whether someone else may have made some of the changes.
    pub(crate) is_doubtful: bool,
    /// The changes that came with this are not among `changes`.
    pub(crate) head_move: Option<HeadMove>,
}

impl Edit {
    /// Makes this cover a later edit too.
    pub(crate) fn append(&mut self, later: Self) {
        self.is_doubtful |= later.is_doubtful && !later.changes.is_empty();
        self.head_move = later.head_move.or(self.head_move.take());
        for (path, change) in &later.changes {
            content::extend(&mut self.changes, path, change);
        }
    }

    /// Leaves only what was changed on top of another commit.
    fn rebase(&mut self, head_move: &HeadMove) {
        self.changes.retain(|path, _| !head_move.followed.contains(path));
        for (path, change) in &mut self.changes {
            if let Some(content) = head_move.edited_from.get(path) {
                change.before = content.clone();
            }
        }
        if !head_move.followed.is_empty() {
            self.head_move = Some(head_move.clone());
        }
    }
}

#[derive(Default)]
pub(crate) struct Authors {
    /// The oldest first.
    open: Vec<OpenCall>,
    unowned: BTreeMap<PathBuf, (Revision, Change)>,
}

struct OpenCall {
    id: CallId,
    /// `None` for a command, which may change anything.
    names: Option<Vec<PathBuf>>,
    gives_way: bool,
    /// It has ended, and waits only to be closed.
    is_sealed: bool,
    opened: Instant,
    edit: Edit,
}

impl Authors {
    pub(crate) fn open(&mut self, id: CallId, names: Option<Vec<PathBuf>>, gives_way: bool) {
        self.open.retain(|call| call.id != id);
        self.open.push(OpenCall {
            id,
            names,
            gives_way,
            is_sealed: false,
            opened: Instant::now(),
            edit: Edit::default(),
        });
        self.open.drain(..self.open.len().saturating_sub(MAX_OPEN_CALLS));
    }

    pub(crate) fn is_open(&self, id: &CallId) -> bool {
        self.open.iter().any(|call| call.id == *id)
    }

    #[cfg(feature = "cli")]
    pub(crate) fn seal(&mut self, id: &CallId) {
        self.open.iter_mut().filter(|call| call.id == *id).for_each(|call| call.is_sealed = true);
    }

    /// `None` for a call that was never opened.
    pub(crate) fn close(&mut self, id: &CallId) -> Option<Edit> {
        let index = self.open.iter().position(|call| call.id == *id)?;
        let OpenCall { names, mut edit, .. } = self.open.remove(index);
        // A command that its session began meanwhile holds what either did, and may never end.
        let is_sibling = |call: &&mut OpenCall| {
            names.is_none() && call.names.is_none() && call.id.session == id.session
        };
        for call in self.open[index..].iter_mut().filter(is_sibling) {
            edit.append(std::mem::take(&mut call.edit));
        }
        Some(edit)
    }

    /// Closes the calls of a session that never ended. A person may have worked in the meantime.
    pub(crate) fn close_abandoned(&mut self, session: &AuthorId) -> Edit {
        let mut all = Edit { is_doubtful: true, ..Edit::default() };
        self.open
            .extract_if(.., |call| call.id.session == *session)
            .for_each(|call| all.append(call.edit));
        all
    }

    #[cfg(feature = "cli")]
    pub(crate) fn has_open_calls(&self) -> bool {
        !self.open.is_empty()
    }

    /// Takes the latest changes that nobody has claimed, of those that are `wanted`.
    pub(crate) fn claim(&mut self, wanted: impl Fn(&Path, Revision) -> bool) -> Changes {
        let claimed = self.unowned.extract_if(.., |path, (revision, _)| wanted(path, *revision));
        claimed.map(|(path, (_, change))| (path, change)).collect()
    }

    pub(super) fn attribute(&mut self, mut changes: Changes, revision: Revision, git: &GitNews) {
        self.open.retain(|call| call.id.session.0.strong_count() > 0);
        if let Some(head_move) = &git.head_move {
            changes.retain(|path, _| !head_move.followed.contains(path));
        }
        for (path, change) in changes {
            let owners = self.owners(&path);
            for &owner in &owners {
                let call = &mut self.open[owner];
                content::extend(&mut call.edit.changes, &path, &change);
                call.edit.is_doubtful |= owners.len() > 1 && call.names.is_none();
            }
            self.unowned.remove(&path);
            if owners.is_empty() {
                self.unowned.insert(path, (revision, change));
            }
        }
        if self.unowned.len() > MAX_UNOWNED {
            self.unowned.retain(|_, (at, _)| *at == revision);
        }
        // Git writes the files first, and we may have looked in between.
        for call in self.open.iter_mut().filter(|call| call.names.is_none() && !call.is_sealed) {
            call.edit.is_doubtful |= git.has_unstashed;
            if let Some(head_move) = &git.head_move {
                call.edit.rebase(head_move);
            }
        }
    }

    /// The calls that may have changed `path`, one for each session. Of a session's calls the
    /// latest counts, since an earlier one may have failed without a word.
    fn owners(&self, path: &Path) -> Vec<usize> {
        let mut latest = BTreeMap::new();
        for (index, call) in self.open.iter().enumerate().filter(|(_, call)| !call.is_sealed) {
            if call.names.as_ref().is_none_or(|names| names.iter().any(|name| name == path)) {
                latest.insert(call.id.session.0.as_ptr(), index);
            }
        }
        if latest.values().any(|&index| !self.open[index].gives_way) {
            latest.retain(|_, index| !self.open[*index].gives_way);
        }
        let is_editing = |&index: &usize| {
            self.open[index].names.is_some() && self.open[index].opened.elapsed() < PROMPT_EDIT
        };
        latest
            .values()
            .copied()
            .filter(is_editing)
            .max()
            .map_or_else(|| latest.into_values().collect(), |index| vec![index])
    }
}
