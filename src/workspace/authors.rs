//! Whose edit. A change belongs to the open call that names the file, else to the only session with
//! a command running, else to nobody.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::files::content::{self, Change, Changes};
use crate::files::git::HeadMove;
use crate::files::timeline::Revision;

/// Changes that nobody made are kept for a call that tells us of itself only afterwards.
const MAX_UNOWNED: usize = 1000;
/// A call that is refused or fails may never be closed.
const MAX_OPEN_CALLS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CallId {
    pub(crate) session: u64,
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
    edit: Edit,
}

impl Authors {
    pub(crate) fn open(&mut self, id: CallId, names: Option<Vec<PathBuf>>) {
        self.open.retain(|call| call.id != id);
        self.open.push(OpenCall { id, names, edit: Edit::default() });
        self.open.drain(..self.open.len().saturating_sub(MAX_OPEN_CALLS));
    }

    /// `None` for a call that was never opened.
    pub(crate) fn close(&mut self, id: &CallId) -> Option<Edit> {
        let index = self.open.iter().position(|call| call.id == *id)?;
        Some(self.open.remove(index).edit)
    }

    /// Closes the calls of a session that never ended. A person may have worked in the meantime.
    pub(crate) fn close_abandoned(&mut self, session: u64) -> Edit {
        let mut all = Edit { is_doubtful: true, ..Edit::default() };
        for call in self.open.extract_if(.., |call| call.id.session == session) {
            call.edit
                .changes
                .iter()
                .for_each(|(path, change)| content::extend(&mut all.changes, path, change));
        }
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

    pub(super) fn attribute(
        &mut self,
        mut changes: Changes,
        revision: Revision,
        head_move: Option<&HeadMove>,
    ) {
        if let Some(head_move) = head_move.filter(|head_move| !head_move.followed.is_empty()) {
            changes.retain(|path, _| !head_move.followed.contains(path));
            for call in self.open.iter_mut().filter(|call| call.names.is_none()) {
                // Git writes the files first, and we may have looked in between.
                call.edit.changes.retain(|path, _| !head_move.followed.contains(path));
                call.edit.head_move = Some(head_move.clone());
            }
        }
        for (path, change) in changes {
            let owners = self.owners(&path);
            for &owner in &owners {
                let edit = &mut self.open[owner].edit;
                content::extend(&mut edit.changes, &path, &change);
                edit.is_doubtful |= owners.len() > 1;
            }
            self.unowned.remove(&path);
            if owners.is_empty() {
                self.unowned.insert(path, (revision, change));
            }
        }
        if self.unowned.len() > MAX_UNOWNED {
            self.unowned.retain(|_, (at, _)| *at == revision);
        }
    }

    /// The calls that may have changed `path`, one for each session. Of a session's calls the latest
    /// counts, since an earlier one may have failed without a word.
    fn owners(&self, path: &Path) -> Vec<usize> {
        let mut latest = BTreeMap::new();
        for (index, call) in self.open.iter().enumerate() {
            if call.names.as_ref().is_none_or(|names| names.iter().any(|name| name == path)) {
                latest.insert(call.id.session, index);
            }
        }
        let naming =
            latest.values().copied().filter(|&index| self.open[index].names.is_some()).max();
        naming.map_or_else(|| latest.into_values().collect(), |index| vec![index])
    }
}
