//! What each tracked file held when it was last read. That is its text before the next edit.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::git::Repository;
use super::snapshot::read;
use crate::disk::Stamp;
use crate::model::change_set::Content;
use crate::model::digest;

/// The memory for copies of source files that git cannot give back.
const MAX_COPY_BYTES: usize = 32 << 20;

pub(super) struct Known {
    files: BTreeMap<PathBuf, Entry>,
    copy_bytes: usize,
}

pub(super) struct Entry {
    pub(super) stamp: Stamp,
    /// Whether a write could follow without changing the stamp.
    pub(super) is_racy: bool,
    pub(super) stored: Stored,
}

pub(super) enum Stored {
    /// The id under which git has it.
    Blob(Box<str>),
    Here(Content),
}

impl Known {
    /// Each listed file comes with its stamp, and with its id in git if that has the same content.
    pub(super) fn new(
        listed: impl Iterator<Item = (PathBuf, Stamp, Option<Box<str>>)>,
        began: SystemTime,
        is_source: &dyn Fn(&Path) -> bool,
    ) -> Self {
        let mut copy_bytes = 0;
        let entry = |(mut path, stamp, blob): (PathBuf, Stamp, Option<_>)| {
            let as_text = || is_source(&path) && copy_bytes < MAX_COPY_BYTES;
            let stored = blob
                .map_or_else(|| Stored::Here(read(&path, Some(stamp), as_text())), Stored::Blob);
            copy_bytes += stored.bytes();
            path.shrink_to_fit();
            (path, Entry { stamp, is_racy: stamp.was_recent_at(began), stored })
        };
        Self { files: listed.map(entry).collect(), copy_bytes }
    }

    /// What the files held when they were last read.
    pub(super) fn contents(&self, paths: &[&PathBuf], git: Option<&Repository>) -> Vec<Content> {
        let entries = || paths.iter().map(|path| self.files.get(*path));
        let blobs = entries().flatten().filter_map(|entry| {
            if let Stored::Blob(id) = &entry.stored { Some(&**id) } else { None }
        });
        let texts = git.map(|git| git.texts(&blobs.collect::<Vec<_>>()));
        let mut texts = texts.unwrap_or_default().into_iter();
        let content = |entry: Option<&Entry>| match entry.map(|entry| (&entry.stored, entry.stamp))
        {
            None => Content::Absent,
            Some((Stored::Here(content), _)) => content.clone(),
            Some((Stored::Blob(_), stamp)) => {
                texts.next().flatten().map_or(Content::Opaque(digest(&stamp)), Content::Text)
            }
        };
        entries().map(content).collect()
    }

    /// With no stamp, the file is gone.
    pub(super) fn keep(&mut self, mut path: PathBuf, stamp: Option<Stamp>, content: Content) {
        let stored = Stored::Here(content);
        self.copy_bytes += stored.bytes();
        path.shrink_to_fit();
        let replaced = match stamp {
            Some(stamp) => {
                self.files.insert(path, Entry { stamp, is_racy: stamp.is_recent(), stored })
            }
            None => self.files.remove(&path),
        };
        self.copy_bytes -= replaced.map_or(0, |entry| entry.stored.bytes());
    }

    pub(super) fn drop_surplus_copies(&mut self) {
        if self.copy_bytes <= 2 * MAX_COPY_BYTES {
            return;
        }
        let mut copies: Vec<_> =
            self.files.values_mut().filter(|entry| entry.stored.bytes() > 0).collect();
        copies.sort_by_key(|entry| entry.stamp.touched);
        for entry in copies {
            if let (Stored::Here(content), true) = (&entry.stored, self.copy_bytes > MAX_COPY_BYTES)
            {
                self.copy_bytes -= entry.stored.bytes();
                entry.stored = Stored::Here(Content::Opaque(content.id()));
            }
        }
    }
}

impl Deref for Known {
    type Target = BTreeMap<PathBuf, Entry>;

    fn deref(&self) -> &Self::Target {
        &self.files
    }
}

impl Stored {
    fn bytes(&self) -> usize {
        if let Self::Here(Content::Text(text)) = self { text.len() } else { 0 }
    }
}
