//! The saved texts of a server's open documents. Every request compares all of those with the disk, so a file
//! is read again only if it may have changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::disk::{self, Stamp};
use crate::model::text::Text;

#[derive(Default)]
pub(super) struct SavedTexts(HashMap<PathBuf, (Stamp, Text)>);

impl SavedTexts {
    /// `None` if the file is gone, or is no text.
    pub(super) fn read(&mut self, path: &Path) -> Option<Text> {
        let stamp = Stamp::of(path)?;
        if let Some((_, text)) = self.0.get(path).filter(|(known, _)| *known == stamp) {
            return Some(text.clone());
        }
        let is_settled = !stamp.is_recent();
        let text = disk::read_text(path).ok()?;
        self.0.extend(is_settled.then(|| (path.to_owned(), (stamp, text.clone()))));
        Some(text)
    }

    pub(super) fn retain(&mut self, is_wanted: impl Fn(&PathBuf) -> bool) {
        self.0.retain(|path, _| is_wanted(path));
    }
}
