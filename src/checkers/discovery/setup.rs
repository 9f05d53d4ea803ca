//! What one caller has configured, and which files that gives to which checker.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::Gitignore;

use super::router::Router;
use super::site::{Site, Toolchain};
use super::standing::standing;
use crate::checkers::catalog::Catalog;
use crate::checkers::spec::Spec;
use crate::config::{Config, ConfigError, StateDir};
use crate::disk;
use crate::model::escape::relative_name;

/// All that can differ between two callers of one workspace.
pub(crate) struct Setup {
    pub(crate) config: Config,
    pub(crate) catalog: Catalog,
    pub(crate) site: Site,
    exclusions: Gitignore,
}

/// Files that one checker has at one root.
pub(crate) struct Project {
    pub(crate) spec: Arc<Spec>,
    pub(crate) root: PathBuf,
    pub(crate) files: Vec<PathBuf>,
}

impl Setup {
    pub(crate) fn new(
        root: &Path,
        config: Config,
        toolchain: Toolchain,
    ) -> Result<Self, ConfigError> {
        Ok(Self {
            catalog: Catalog::new(&config)?,
            exclusions: config.exclusions(root)?,
            site: Site {
                workspace: root.to_owned(),
                state: StateDir::from(&config),
                toolchain,
                is_restricted: config.restricted,
                needs_trust: true,
            },
            config,
        })
    }

    pub(crate) fn root(&self) -> &Path {
        &self.site.workspace
    }

    /// The one name of a path that is absolute or relative to the root.
    pub(crate) fn resolve(&self, path: &Path) -> PathBuf {
        disk::real_path(&self.root().join(path))
    }

    /// A path as the model and the user know it.
    pub(crate) fn name(&self, path: &Path) -> String {
        relative_name(path, self.root())
    }

    /// Whether a file lies under the root and is not excluded.
    pub(crate) fn includes(&self, path: &Path) -> bool {
        let is_excluded = |it| self.exclusions.matched_path_or_any_parents(it, false).is_ignore();
        path.strip_prefix(self.root()).is_ok_and(|relative| !is_excluded(relative))
    }

    /// Whether any checker reads this file.
    pub(crate) fn is_source(&self, path: &Path) -> bool {
        self.catalog.reads(path)
    }

    /// Whether any checker checks this file.
    pub(crate) fn is_claimed(&self, path: &Path) -> bool {
        self.catalog.specs().iter().any(|spec| spec.claims(path))
    }

    /// Whether it is worth saying that this file cannot be checked, as it is not for a data file.
    pub(crate) fn is_essential(&self, path: &Path) -> bool {
        self.catalog.specs().iter().any(|spec| spec.claims(path) && !spec.optional)
    }

    pub(crate) fn router(&self) -> Router<'_> {
        Router::new(&self.catalog, &self.site)
    }

    /// Sorts files by the checkers that `want` them and by their roots, in the catalog's order.
    pub(crate) fn projects<'a>(
        &self,
        files: impl IntoIterator<Item = &'a PathBuf>,
        wants: impl Fn(&Spec, &Path) -> bool,
    ) -> Vec<Project> {
        let files = Vec::from_iter(files);
        let (mut router, mut projects) = (self.router(), Vec::new());
        for spec in self.catalog.specs() {
            let mut by_root: BTreeMap<_, Vec<_>> = BTreeMap::new();
            let is_wanted = |file: &Path| wants(spec, file) && !spec.only_imports(file);
            for &file in files.iter().filter(|file| is_wanted(file) && self.includes(file)) {
                if let Some(route) = router.route(spec, file) {
                    by_root.entry(route.root.folder.clone()).or_default().push(file.clone());
                }
            }
            let project = |(root, files)| Project { spec: Arc::clone(spec), root, files };
            projects.extend(by_root.into_iter().map(project));
        }
        projects
    }

    /// Those of `files` that `spec` checks at `root`.
    pub(crate) fn files_of<'a>(
        &self,
        spec: &Spec,
        root: &Path,
        files: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Vec<PathBuf> {
        let mut router = self.router();
        let is_its_own = |path: &&PathBuf| {
            spec.claims(path)
                && self.includes(path)
                && router.route(spec, path).is_some_and(|route| route.root.folder == root)
                && standing(&mut router, spec, path, "").is_asked()
        };
        files.into_iter().filter(is_its_own).cloned().collect()
    }
}
