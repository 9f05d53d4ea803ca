//! The copy of the project in which mypy works.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::checkers::Overlays;
use crate::checkers::commands::process::{Finished, unhealthy};
use crate::checkers::commands::tool::Tool;
use crate::checkers::discovery::usage::Usage;
use crate::disk;
use crate::files::private_folder::PrivateFolder;
use crate::lsp::ServerError;

/// The private folder, and what in it is checked.
pub(super) struct PrivateCopy {
    pub(super) folder: PrivateFolder,
    /// The files that have changed on disk since it was last brought up to date.
    pub(super) changed: Vec<PathBuf>,
    /// What mypy is told to check, by the paths in the workspace.
    pub(super) sources: BTreeSet<PathBuf>,
    pub(super) duplicates: BTreeSet<PathBuf>,
}

impl PrivateCopy {
    pub(super) fn new(tool: &Tool) -> Result<Self, ServerError> {
        let (changed, sources, duplicates) = Default::default();
        let mut copy = Self { folder: tool.private_folder(), changed, sources, duplicates };
        copy.show_all(tool, &Overlays::new())?;
        Ok(copy)
    }

    /// Returns where it is.
    pub(super) fn show(
        &mut self,
        tool: &Tool,
        overlays: &Overlays,
    ) -> Result<PathBuf, ServerError> {
        if !self.folder.show_again(overlays, &self.changed).map_err(unhealthy)? {
            self.show_all(tool, overlays)?;
        }
        self.changed.clear();
        Ok(self.folder.path().to_owned())
    }

    fn show_all(&mut self, tool: &Tool, overlays: &Overlays) -> Result<(), ServerError> {
        self.folder.show(overlays, &[]).map_err(unhealthy)?;
        let coverage = Usage::of(&tool.spec, &tool.root, &tool.site.workspace).coverage;
        // As in mypy's own search of a folder, hidden files are skipped, and a stub replaces its module.
        let is_visible = |path: &Path| {
            path.strip_prefix(&tool.root)
                .is_ok_and(|it| it.iter().all(|part| !part.to_string_lossy().starts_with('.')))
        };
        let is_source =
            |path: &&PathBuf| tool.spec.claims(path) && is_visible(path) && coverage.has(path);
        let all: BTreeSet<_> = self.folder.files().filter(is_source).cloned().collect();
        let has_a_stub = |path: &PathBuf| {
            let stub = path.with_extension("pyi");
            stub != *path && all.contains(&stub)
        };
        self.duplicates.retain(|path| all.contains(path));
        self.sources =
            all.difference(&self.duplicates).filter(|path| !has_a_stub(path)).cloned().collect();
        Ok(())
    }

    /// Whether a project file differs from its copy only in other tools' parts.
    pub(super) fn has_the_settings_of(&self, path: &Path, tool: &Tool) -> bool {
        let texts =
            disk::read_text(&self.folder.copy_of(path)).ok().zip(disk::read_text(path).ok());
        texts.is_some_and(|(copied, saved)| tool.spec.is_indifferent(path, &copied, &saved))
    }

    /// Where nothing says which files the project checks, two may have one module name.
    pub(super) fn leave_out_duplicate(&mut self, tool: &Tool, finished: &Finished) -> bool {
        let mut lines = finished.stdout.lines().chain(finished.stderr.lines());
        let named = lines.find_map(|line| line.split_once(": error: Duplicate module named"));
        let duplicate = named.and_then(|(file, _)| self.sources.take(&tool.root.join(file)));
        duplicate.is_some_and(|path| self.duplicates.insert(path))
    }
}
