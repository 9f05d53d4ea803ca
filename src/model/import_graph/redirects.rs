//! The names that can send an import elsewhere than it says, such as that of a symbolic link.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::import::Target;

/// Each name with the paths that it may stand for. The empty path is anywhere.
#[derive(Default)]
pub(crate) struct Redirects(HashMap<OsString, BTreeSet<PathBuf>>);

impl Redirects {
    /// Where an import of these names may lead, if any begins with one.
    pub(super) fn targets(&self, names: &[&Path]) -> Vec<Target> {
        let mut targets = Vec::new();
        for name in names {
            let mut parts = name.iter();
            for path in parts.next().and_then(|it| self.0.get(it)).into_iter().flatten() {
                targets.push(target(path, parts.as_path()));
            }
        }
        targets
    }
}

/// The files that `rest` may name below `path`. With no `rest`, that is `path` itself, less any ending.
fn target(path: &Path, rest: &Path) -> Target {
    let Some(folder) = path.parent() else { return Target::default() };
    let (folder, name) = if rest.file_name().is_some() { (path, rest) } else { (folder, path) };
    let modules = [name.file_name(), name.file_stem(), name.file_prefix()];
    Target {
        modules: modules.into_iter().flatten().map(Into::into).collect(),
        ..folder.to_owned().into()
    }
}

impl Extend<(OsString, PathBuf)> for Redirects {
    fn extend<I: IntoIterator<Item = (OsString, PathBuf)>>(&mut self, all: I) {
        for (name, path) in all {
            self.0.entry(name).or_default().insert(path);
        }
    }
}
