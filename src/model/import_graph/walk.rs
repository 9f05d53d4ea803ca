//! How far a change has spread through the graph.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;

use super::import::{ALL, Edge, Globals, Names, Node, Takes};

/// A file that may now mean something else to those that import it.
pub(crate) struct ChangedFile {
    pub(crate) node: Arc<Node>,
    pub(crate) names: Names,
    /// Whether it was created or deleted, so that an import of it now leads elsewhere.
    pub(crate) came_or_went: bool,
}

/// The changed names that a file takes from others.
#[derive(Default)]
pub(super) struct Taken {
    used: Names,
    exported: Names,
}

/// The names that have been followed along each of a graph's lists of edges, by its address. One list may have
/// thousands, such as all the imports of a package.
#[derive(Default)]
pub(super) struct Followed(HashMap<*const Edge, Names>);

#[derive(Default)]
pub(super) struct Walk<'a> {
    /// The files whose importers have yet to be looked at.
    pub(super) pending: Vec<ChangedFile>,
    /// The same for built files that have changed only through their sources.
    pub(super) pending_output: Vec<ChangedFile>,
    pub(super) followed: Followed,
    pub(super) followed_output: Followed,
    pub(super) reached: HashMap<&'a Path, Taken>,
    pub(super) reached_output: HashMap<&'a Path, Names>,
    /// The changed files that others can use without an import.
    pub(super) globals: Vec<Arc<Node>>,
}

impl Followed {
    /// Returns those of `names` that are new for `edges`. `None` if those need not be followed again.
    pub(super) fn add(&mut self, edges: &[Edge], mut names: Names) -> Option<Names> {
        let known = match self.0.entry(edges.as_ptr()) {
            Entry::Vacant(first) => return Some(first.insert(names).clone()),
            Entry::Occupied(known) => Some(known.into_mut()).filter(|it| !it.contains(ALL))?,
        };
        names.retain(|name| known.insert(name.clone()));
        Some(names).filter(|it| !it.is_empty())
    }
}

impl Taken {
    pub(super) fn add(&mut self, takes: &Takes, names: Names) {
        if matches!(takes, Takes::Wildcard | Takes::Reexport) {
            self.exported.extend(names.iter().cloned());
        }
        if *takes != Takes::Reexport {
            self.used.extend(names);
        }
    }
}

impl<'a> Walk<'a> {
    /// Makes a file pending with those of its exports that are only now found to change.
    pub(super) fn pass_on(
        &mut self,
        path: &'a Path,
        node: &Arc<Node>,
        Taken { used, exported: mut names }: Taken,
        spread: impl FnOnce(&Path, &Names) -> Names,
    ) {
        let known = self.reached.entry(path).or_default();
        if !used.is_subset(&known.used) {
            known.used.extend(used);
            names.extend(spread(path, &known.used));
        }
        names.retain(|name| known.exported.insert(name.clone()));
        if !names.is_empty() {
            let is_global = node.globals != Globals::All && node.globals.change_with(&names);
            self.globals.extend(is_global.then(|| Arc::clone(node)));
            self.pending.push(ChangedFile { node: Arc::clone(node), names, came_or_went: false });
        }
    }

    /// A built file has no globals but those of its source.
    pub(super) fn reach_output(&mut self, path: &'a Path, node: &Arc<Node>, mut names: Names) {
        let known = self.reached_output.entry(path).or_default();
        names.retain(|name| known.insert(name.clone()));
        let file = ChangedFile { node: Arc::clone(node), names, came_or_went: false };
        self.pending_output.extend(Some(file).filter(|it| !it.names.is_empty()));
    }
}
