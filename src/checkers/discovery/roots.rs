//! Which project a file belongs to.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::marker::{Marker, MarkerMatch};
use super::{cargo, go, maven};
use crate::checkers::spec::Spec;

const SIDE_FOLDERS: [&str; 7] =
    ["example", "examples", "samples", "demo", "benches", "benchmarks", "fuzz"];

/// Whether a path below `top` is of an example, a benchmark or a fuzz target, which are checked last.
pub(crate) fn is_aside(path: &Path, top: &Path) -> bool {
    let mut parts = path.strip_prefix(top).into_iter().flatten();
    parts.any(|part| SIDE_FOLDERS.iter().any(|name| part == *name))
}

/// Finds markers and roots, never above the workspace's. Results are cached, so make a new one
/// after files may have changed.
pub(crate) struct MarkerCache<'a> {
    workspace: &'a Path,
    seen: HashMap<&'a Marker, HashMap<PathBuf, Option<Rc<MarkerMatch>>>>,
}

/// The folder at which a checker runs, and the file that makes it so.
#[derive(Clone)]
pub(crate) struct Root {
    pub(crate) folder: PathBuf,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) marked_by: Option<PathBuf>,
}

impl<'a> MarkerCache<'a> {
    pub(crate) fn new(workspace: &'a Path) -> Self {
        Self { workspace, seen: HashMap::new() }
    }

    /// In `folder`, or the closest above it.
    pub(crate) fn nearest(&mut self, marker: &'a Marker, folder: &Path) -> Option<Rc<MarkerMatch>> {
        if !folder.starts_with(self.workspace) {
            return None;
        }
        if let Some(known) = self.seen.get(marker).and_then(|folders| folders.get(folder)) {
            return known.clone();
        }
        let matched =
            marker.find_in(folder).map(Rc::new).or_else(|| self.nearest(marker, folder.parent()?));
        self.seen.entry(marker).or_default().insert(folder.to_owned(), matched.clone());
        matched
    }

    pub(crate) fn root(&mut self, spec: &'a Spec, folder: &Path) -> Root {
        let matched = spec.root_markers.iter().find_map(|marker| self.nearest(marker, folder));
        let marked = matched.as_ref().map_or(self.workspace, |matched| &matched.folder);
        let Some(matched) = self.split(spec, folder, marked).or(matched.clone()) else {
            return Root { folder: self.workspace.to_owned(), marked_by: None };
        };
        // A package is checked with the others of the workspace that lists it.
        let file = match matched.file.file_name().and_then(|name| name.to_str()) {
            Some(cargo::MANIFEST) => {
                cargo::workspace_of(&matched.folder, self.workspace).join(cargo::MANIFEST)
            }
            Some(maven::MANIFEST) => {
                maven::aggregator_of(&matched.folder, self.workspace).join(maven::MANIFEST)
            }
            Some(go::MANIFEST) => go::work_file_of(&matched.folder)
                .filter(|file| file.starts_with(self.workspace))
                .unwrap_or(matched.file.clone()),
            _ => {
                return Root {
                    folder: matched.folder.clone(),
                    marked_by: Some(matched.file.clone()),
                };
            }
        };
        Root { folder: file.parent().unwrap_or(self.workspace).to_owned(), marked_by: Some(file) }
    }

    /// A part of the project at `root` that has tools of its own.
    fn split(&mut self, spec: &'a Spec, folder: &Path, root: &Path) -> Option<Rc<MarkerMatch>> {
        let marker = spec.split_marker.as_ref()?;
        let own = self.nearest(marker, folder).filter(|own| !root.starts_with(&own.folder))?;
        // Files that are built with settings from above it are built by the tools from there.
        let settings = spec.built_with.as_ref().and_then(|it| self.nearest(it, folder));
        if settings.is_some_and(|it| !it.folder.starts_with(&own.folder)) {
            return None;
        }
        let shared = self.nearest(marker, root);
        (own.value.is_none() || shared.is_none_or(|shared| shared.value != own.value))
            .then_some(own)
    }
}

/// Whether a folder is the root of a project in any built-in language.
#[cfg(feature = "cli")]
pub(crate) fn is_project(folder: &Path) -> bool {
    let mut markers =
        crate::checkers::built_in::BUILT_IN.servers.iter().flat_map(|spec| &spec.root_markers);
    markers.any(|marker| marker.find_in(folder).is_some())
}

/// Whether a folder says that the projects below it belong together.
#[cfg(feature = "cli")]
pub(crate) fn is_monorepo(folder: &Path) -> bool {
    const MARKER: &str = "Cargo.toml#/workspace | go.work | pnpm-workspace.yaml | \
        package.json#/workspaces | tsconfig.json#/references | pyproject.toml#/tool/uv/workspace";
    Marker::from(MARKER.to_owned()).find_in(folder).is_some()
}
