//! The texts of project files between which a checker's settings and packages have stayed the same.
//!
//! The texts alone cannot show that: a new dependency in `package.json` matters only if the call that
//! wrote it has also installed it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::model::change_set::Change;

#[derive(Default)]
pub(crate) struct EquivalentTexts(HashMap<PathBuf, HashSet<u64>>);

impl EquivalentTexts {
    pub(crate) fn record(&mut self, path: &Path, change: &Change, concerns_the_checker: bool) {
        if concerns_the_checker {
            self.0.remove(path);
        } else {
            self.0.entry(path.to_owned()).or_default().extend(ids(change));
        }
    }

    /// Whether both sides of a change are among them. It may span several edits.
    pub(crate) fn include(&self, path: &Path, change: &Change) -> bool {
        self.0.get(path).is_some_and(|known| ids(change).iter().all(|it| known.contains(it)))
    }
}

fn ids(change: &Change) -> [u64; 2] {
    [change.before.id(), change.after.id()]
}
