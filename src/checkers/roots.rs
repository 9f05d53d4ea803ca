//! Which project a file belongs to.

use std::collections::HashMap;
use std::path::Path;

use super::cargo;
use super::catalog::Spec;

/// Finds the root at which one checker runs for a file. It never lies above the workspace's.
pub(crate) struct Finder<'a> {
    spec: &'a Spec,
    workspace: &'a Path,
    by_folder: HashMap<&'a Path, &'a Path>,
}

impl<'a> Finder<'a> {
    pub(crate) fn new(spec: &'a Spec, workspace: &'a Path) -> Self {
        Self { spec, workspace, by_folder: HashMap::new() }
    }

    pub(crate) fn of(&mut self, file: &'a Path) -> &'a Path {
        let Self { spec, workspace, .. } = *self;
        let parent = file.parent().unwrap_or(workspace);
        let marked = |marker: &String| {
            let mut folders = parent.ancestors().take_while(|folder| folder.starts_with(workspace));
            let folder = folders.find(|folder| folder.join(marker).exists())?;
            Some(if marker == cargo::MANIFEST {
                cargo::workspace_of(folder, workspace)
            } else {
                folder
            })
        };
        self.by_folder
            .entry(parent)
            .or_insert_with(|| spec.root_markers.iter().find_map(marked).unwrap_or(workspace))
    }
}

/// Whether a folder is the root of a project in any built-in language.
#[cfg(feature = "cli")]
pub(crate) fn is_project(folder: &Path) -> bool {
    let mut markers = super::catalog::built_in().iter().flat_map(|spec| &spec.root_markers);
    markers.any(|marker| folder.join(marker).exists())
}
