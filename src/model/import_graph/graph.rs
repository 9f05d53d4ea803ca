//! The edges between files, and the walk along them.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::import::{Import, Node};

pub(crate) struct ImportGraph {
    nodes: HashMap<PathBuf, Arc<Node>>,
    /// By the name that they import.
    importers: HashMap<PathBuf, Vec<PathBuf>>,
    /// The files with an import that cannot be resolved, which may therefore lead to any file.
    unresolved: Vec<PathBuf>,
}

impl ImportGraph {
    /// `is_external` says of an import that names no source file whether it is known to lead
    /// elsewhere, as to an installed package or an image. One that begins with a name in
    /// `redirected`, such as that of a link, may lead to any file.
    pub(crate) fn new(
        nodes: HashMap<PathBuf, Arc<Node>>,
        redirected: &HashSet<OsString>,
        mut is_external: impl FnMut(&Path, &Import) -> bool,
    ) -> Self {
        let known: HashSet<_> = nodes.values().flat_map(|node| suffixes(node)).collect();
        let packages = top_level_packages(&nodes);
        let (mut importers, mut unresolved) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (path, node) in &nodes {
            for name in node.imports.iter().flat_map(Import::names) {
                importers.entry(name.to_owned()).or_default().push(path.clone());
            }
            let is_resolved = |import: &Import| {
                let names = import.names();
                let is_known = names.iter().any(|name| known.contains(name));
                let mut beginnings = names.iter().filter_map(|name| name.iter().next());
                match import {
                    _ if beginnings.any(|first| redirected.contains(first)) => false,
                    Import::MaybeExternal(_) => true,
                    Import::Local(_) => is_known || is_external(path, import),
                    Import::Dotted(_) => {
                        is_known || names[0].iter().next().is_none_or(|it| !packages.contains(it))
                    }
                    Import::Package(_) => is_external(path, import),
                }
            };
            if !node.imports.iter().all(is_resolved) {
                unresolved.push(path.clone());
            }
        }
        Self { nodes, importers, unresolved }
    }

    /// All files that can depend on the `changed` ones, directly or through others. `None` if that
    /// is every file.
    pub(crate) fn dependents(&self, changed: &[Arc<Node>]) -> Option<HashSet<&Path>> {
        let (mut reached, mut followed) = (HashSet::new(), HashSet::new());
        let mut pending: Vec<_> = changed.iter().collect();
        let mut importers: Vec<_> = self.unresolved.iter().collect();
        while let Some(node) = pending.pop() {
            if node.is_global {
                return None;
            }
            let names = suffixes(node).filter(|name| followed.insert(*name));
            importers.extend(names.filter_map(|name| self.importers.get(name)).flatten());
            let new = importers.drain(..).filter(|path| reached.insert(path.as_path()));
            pending.extend(new.map(|path| &self.nodes[path]));
        }
        Some(reached)
    }

    pub(crate) fn is_imported(&self, node: &Node) -> bool {
        suffixes(node).any(|name| self.importers.contains_key(name))
    }

    pub(crate) fn nodes_under(&self, folder: &Path) -> impl Iterator<Item = (PathBuf, Arc<Node>)> {
        let under = self.nodes.iter().filter(move |(path, _)| path.starts_with(folder));
        under.map(|(path, node)| (path.clone(), Arc::clone(node)))
    }
}

/// `/a/b`, `a/b` and `b`, for each of a file's names.
fn suffixes(node: &Node) -> impl Iterator<Item = &Path> {
    fn shorter<'a>(name: &&'a Path) -> Option<&'a Path> {
        let mut components = name.components();
        components.next();
        Some(components.as_path()).filter(|rest| !rest.as_os_str().is_empty())
    }
    node.names.iter().flat_map(move |name| std::iter::successors(Some(name.as_path()), shorter))
}

fn top_level_packages(nodes: &HashMap<PathBuf, Arc<Node>>) -> HashSet<&OsStr> {
    let is_package = |folder: &Path| nodes.contains_key(&folder.join("__init__.py"));
    let packages =
        nodes.keys().filter(|it| it.ends_with("__init__.py")).filter_map(|it| it.parent());
    packages.filter(|it| !it.parent().is_some_and(is_package)).filter_map(Path::file_name).collect()
}
