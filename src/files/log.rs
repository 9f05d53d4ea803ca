//! Which paths changed at which revision.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use crate::disk::{ChangeKind, DiskChange};

const MAX_CHANGES: usize = 20_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Revision(u64);

#[derive(Default)]
pub(super) struct Log {
    pub(super) revision: Revision,
    changes: VecDeque<(Revision, DiskChange)>,
    /// The latest revision that it has lost a part of.
    forgotten: Revision,
}

impl Log {
    /// Makes a new revision, unless nothing changed.
    pub(super) fn record(&mut self, changes: Vec<DiskChange>) {
        self.revision.0 += u64::from(!changes.is_empty());
        self.changes.extend(changes.into_iter().map(|change| (self.revision, change)));
        let surplus = self.changes.len().saturating_sub(MAX_CHANGES);
        if let Some((revision, _)) = self.changes.drain(..surplus).next_back() {
            self.forgotten = revision;
        }
    }

    /// The latest revision at which a path that `matters` has changed, or may have.
    pub(super) fn last_change(&self, matters: impl Fn(&Path) -> bool) -> Revision {
        let last = self.changes.iter().rfind(|(_, change)| matters(&change.path));
        last.map_or(self.forgotten, |(revision, _)| *revision)
    }

    pub(super) fn since(&self, revision: Revision) -> Option<Vec<DiskChange>> {
        let mut kinds = BTreeMap::new();
        for (_, change) in
            self.changes.range(self.changes.partition_point(|(at, _)| *at <= revision)..)
        {
            let kind = kinds.entry(&change.path).or_insert(change.kind);
            // Modifying a new file leaves it new.
            if change.kind != ChangeKind::Modified {
                *kind = change.kind;
            }
        }
        let changes = kinds.into_iter().map(|(path, kind)| DiskChange { path: path.clone(), kind });
        (revision >= self.forgotten).then(|| changes.collect())
    }
}
