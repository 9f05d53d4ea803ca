//! The workspace's files in one state.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::log::Revision;
use crate::disk::{self, Stamp};
use crate::model::change_set::{Change, ChangeSet, Content};
use crate::model::digest;
use crate::model::text::Text;

/// Texts that stand in for what is on disk. `None` stands for a file that does not exist.
pub(crate) type Overlays = BTreeMap<PathBuf, Option<Text>>;

/// The texts that changes lead to.
pub(crate) fn overlays_of(changes: &ChangeSet) -> Overlays {
    changes.iter().map(|(path, it)| (path.clone(), it.after.text().cloned())).collect()
}

/// `drafts`, with the later texts of `changes` in their place.
pub(crate) fn changed_drafts(drafts: &Overlays, changes: &ChangeSet) -> Overlays {
    drafts.clone().into_iter().chain(overlays_of(changes)).collect()
}

/// The disk at one revision, with some contents replaced. Cheap to clone.
///
/// It holds only what is replaced, and reads the rest from disk. So whatever is learnt from it
/// counts only if the disk is afterwards found to be still at its revision.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) revision: Revision,
    pub(crate) fingerprint: Fingerprint,
    /// The changes that lead from the disk to this snapshot.
    replaced: Arc<ChangeSet>,
}

impl Snapshot {
    pub(super) fn of_disk(revision: Revision, fingerprint: Fingerprint) -> Self {
        Self { revision, fingerprint, replaced: Arc::default() }
    }

    /// This snapshot with some files written or deleted.
    pub(crate) fn with(&self, overlays: &Overlays) -> Self {
        self.replacing(overlays.iter().map(|(path, text)| {
            (path, Change { before: self.content(path, true), after: text.clone().into() })
        }))
    }

    /// This snapshot with `changes` taken out, and whatever was done to those files since left in.
    pub(crate) fn without(&self, changes: &ChangeSet) -> Self {
        self.replacing(changes.iter().map(|(path, change)| {
            let is_text = change.before.text().or(change.after.text()).is_some();
            let current = self.content(path, is_text);
            (path, Change { after: change.undone_from(&current), before: current })
        }))
    }

    fn replacing<'a>(&self, changes: impl Iterator<Item = (&'a PathBuf, Change)>) -> Self {
        let (mut replaced, mut fingerprint) = ((*self.replaced).clone(), self.fingerprint);
        for (path, Change { before, after }) in changes {
            fingerprint = fingerprint.swapping(path, &before, &after);
            let saved = replaced.remove(path).map_or(before, |earlier| earlier.before);
            if saved != after {
                replaced.insert(path.clone(), Change { before: saved, after });
            }
        }
        Self { revision: self.revision, fingerprint, replaced: Arc::new(replaced) }
    }

    /// What differs from an earlier snapshot of the same revision.
    pub(crate) fn changes_since(&self, earlier: &Self) -> ChangeSet {
        let change = |(path, saved): (&PathBuf, &Change)| {
            let [before, after] = [earlier, self]
                .map(|it| it.replaced.get(path).map_or(&saved.before, |it| &it.after).clone());
            (before != after).then(|| (path.clone(), Change { before, after }))
        };
        earlier.replaced.iter().chain(&*self.replaced).filter_map(change).collect()
    }

    /// What stands in for the disk, by path.
    pub(crate) fn replaced(&self) -> impl Iterator<Item = (&PathBuf, &Content)> {
        self.replaced.iter().map(|(path, change)| (path, &change.after))
    }

    pub(crate) fn is_disk(&self) -> bool {
        self.replaced.is_empty()
    }

    /// `None` for what is absent, or no source text.
    pub(crate) fn text(&self, path: &Path) -> Option<Text> {
        self.content(path, true).text().cloned()
    }

    pub(crate) fn exists(&self, path: &Path) -> bool {
        self.content(path, false) != Content::Absent
    }

    fn content(&self, path: &Path, as_text: bool) -> Content {
        let saved = || read(path, Stamp::of(path).filter(|_| !path.is_dir()), as_text);
        self.replaced.get(path).map_or_else(saved, |change| change.after.clone())
    }
}

/// Names one state of all files: the same contents give the same value, however they were reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    /// The state in which one file holds the other of two contents.
    #[must_use]
    pub(super) fn swapping(self, path: &Path, one: &Content, other: &Content) -> Self {
        Self(self.0 ^ digest(&(path, one.id())) ^ digest(&(path, other.id())))
    }
}

pub(super) fn read(path: &Path, stamp: Option<Stamp>, as_text: bool) -> Content {
    let Some(stamp) = stamp else { return Content::Absent };
    let text = as_text.then(|| disk::read_text(path).ok()).flatten();
    text.map_or_else(|| Content::Opaque(digest(&stamp)), Content::Text)
}

/// A file's text under overlays. `None` if there is no such file.
pub(crate) fn text_under(overlays: &Overlays, path: &Path) -> Option<Text> {
    overlays.get(path).cloned().unwrap_or_else(|| disk::read_text(path).ok())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::change_set::change_set;

    #[test]
    fn equal_states_have_one_fingerprint_and_differ_in_nothing() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("a");
        let name = path.to_str().unwrap();
        std::fs::write(&path, "ours\ntheirs").unwrap();
        let disk = Snapshot::of_disk(Revision::default(), Fingerprint::default());
        let text = |text: &str| Overlays::from([(path.clone(), Some(text.into()))]);

        let undone = disk.without(&change_set(&[(name, "old", "ours")]));
        assert_eq!(
            disk.changes_since(&undone),
            change_set(&[(name, "old\ntheirs", "ours\ntheirs")])
        );
        let drafted = disk.with(&text("draft")).with(&text("old\ntheirs"));
        assert_eq!(drafted.fingerprint, undone.fingerprint);
        assert_eq!(drafted.changes_since(&undone), ChangeSet::new());
        assert_ne!(drafted.fingerprint, disk.fingerprint);
        assert!(drafted.with(&text("ours\ntheirs")).is_disk());
        assert!(!disk.with(&[(path.clone(), None)].into()).exists(&path));
    }
}
