//! The project files that a server shares with other tools, such as `package.json`. Most changes to one
//! leave the server's part as it was, and so need no reload.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::checkers::spec::Spec;
use crate::disk;
use crate::model::text::Text;

/// Their texts, as the server last had the chance to read them.
pub(super) struct SharedFiles(BTreeMap<PathBuf, Text>);

impl SharedFiles {
    pub(super) fn read(paths: &[PathBuf]) -> Self {
        let with_text = |path: &PathBuf| Some((path.clone(), disk::read_text(path).ok()?));
        Self(paths.iter().filter_map(with_text).collect())
    }

    /// Reads a project file that has changed, and returns whether the server's part of it may have.
    pub(super) fn update(&mut self, spec: &Spec, path: &Path) -> bool {
        let (before, Ok(after)) = (self.0.remove(path), disk::read_text(path)) else { return true };
        let is_the_same = before.is_some_and(|it| spec.has_same_settings(path, &it, &after));
        self.0.insert(path.to_owned(), after);
        !is_the_same
    }
}
