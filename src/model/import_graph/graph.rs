//! The edges between files, and the dependents to which they lead.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::iter::repeat;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::import::{Edge, Globals, Import, Names, Node, Target, all};
use super::output;
use super::redirects::Redirects;
use super::walk::{ChangedFile, Followed, Taken, Walk};

pub(crate) struct ImportGraph {
    nodes: HashMap<PathBuf, Arc<Node>>,
    /// By the name that they import.
    importers: HashMap<PathBuf, Vec<Edge>>,
    /// The imports that name no file, by the folder to whose files they may lead, and then by the name
    /// that such a file must have. The empty name stands for any.
    unresolved: HashMap<PathBuf, HashMap<OsString, Vec<Edge>>>,
    /// The imports that lead to a built file as it is, whatever has become of its source.
    as_built: HashSet<Edge>,
}

pub(crate) struct Dependents<'a> {
    pub(crate) files: HashSet<&'a Path>,
    /// The changed files that others can use without an import.
    pub(crate) globals: Vec<Arc<Node>>,
}

impl ImportGraph {
    /// `reach` has no target for an installed package or an image.
    pub(crate) fn new(
        nodes: HashMap<PathBuf, Arc<Node>>,
        redirects: &Redirects,
        mut reach: impl FnMut(&Path, &Import) -> Vec<Target>,
    ) -> Self {
        let known: HashSet<_> = nodes.values().flat_map(|node| suffixes(node)).collect();
        let mut by_file_name = HashMap::<_, Vec<&Path>>::new();
        for name in nodes.values().flat_map(|node| &node.names) {
            by_file_name.entry(name.file_name().unwrap_or_default()).or_default().push(name);
        }
        let packages = top_level_packages(&nodes);
        let mut importers = HashMap::<_, Vec<_>>::new();
        let mut unresolved = HashMap::<_, HashMap<_, Vec<_>>>::new();
        let mut as_built = HashSet::new();
        for (path, node) in &nodes {
            for (index, (import, _)) in node.imports.iter().enumerate() {
                let mut names = import.names();
                if let Import::Source(name) = import {
                    let package = reach(path, import).pop().unwrap_or_default().folder;
                    names = by_file_name.get(name.as_os_str()).cloned().unwrap_or_default();
                    names.retain(|it| {
                        it.starts_with(&package) && !node.names.iter().any(|own| own == it)
                    });
                    output::keep_likely_sources(&mut names, path, &package);
                    let inner = output::imports_within(path, node, &names, &package);
                    as_built.extend(inner.map(|index| (path.clone(), index)));
                }
                for name in &names {
                    importers.entry(name.to_path_buf()).or_default().push((path.clone(), index));
                }
                let is_known = names.iter().any(|name| known.contains(name));
                let mut targets = match import {
                    Import::Package(_) => reach(path, import),
                    Import::Dotted(_) if !is_known => {
                        let folders = names[0].iter().next().and_then(|it| packages.get(it));
                        Vec::from_iter(folders.map(|folders| {
                            let [folder] = folders[..] else { return Target::default() };
                            let paths = names.iter().map(|it| folder.join(it)).collect();
                            let target =
                                reach(path, &Import::Local(paths)).pop().unwrap_or_default();
                            Target { modules: target.modules, ..Target::default() }
                        }))
                    }
                    Import::Local(_) if !is_known => reach(path, import),
                    _ => Vec::new(),
                };
                let is_installed = targets.is_empty() && matches!(import, Import::Package(_));
                targets.extend(redirects.targets(if is_installed { &[] } else { &names }));
                if matches!(&targets[..], [only] if only.is_as_built) {
                    as_built.insert((path.clone(), index));
                }
                for Target { folder, modules, .. } in targets {
                    let (any, edges) = (
                        modules.is_empty().then(OsString::new),
                        unresolved.entry(folder).or_default(),
                    );
                    for module in modules.into_iter().chain(any) {
                        edges.entry(module).or_default().push((path.clone(), index));
                    }
                }
            }
        }
        Self { nodes, importers, unresolved, as_built }
    }

    /// All files that take a changed name, directly or through others.
    ///
    /// `spread` says which of a file's exports change with some of its own names.
    pub(crate) fn dependents(
        &self,
        mut changed: Vec<ChangedFile>,
        mut spread: impl FnMut(&Path, &Names) -> Names,
    ) -> Dependents<'_> {
        changed.retain(|it| it.came_or_went || !it.names.is_empty());
        let global = changed.iter().filter(|it| it.node.globals.change_with(&it.names));
        let globals = global.map(|it| Arc::clone(&it.node)).collect();
        let mut walk = Walk { globals, pending: changed, ..Walk::default() };
        // A round takes all that is pending, so that an import or a file is looked at once for it.
        while !(walk.pending.is_empty() && walk.pending_output.is_empty()) {
            for (path, taken) in self.follow_imports(&mut walk) {
                walk.pass_on(path, &self.nodes[path], taken, &mut spread);
            }
        }
        let files = walk.reached.into_keys().chain(walk.reached_output.into_keys()).collect();
        Dependents { files, globals: walk.globals }
    }

    /// All files that import one of these, directly or through others, whatever they take.
    pub(crate) fn all_importers(&self, nodes: impl Iterator<Item = Arc<Node>>) -> Dependents<'_> {
        let start = |node| ChangedFile { node, names: all(), came_or_went: true };
        self.dependents(nodes.map(start).collect(), |_, _| all())
    }

    /// What each importer takes from the pending files.
    fn follow_imports<'a>(&'a self, walk: &mut Walk<'a>) -> HashMap<&'a Path, Taken> {
        let mut importers = HashMap::<_, Taken>::new();
        let (outputs, others) = (take(&mut walk.pending_output), take(&mut walk.pending));
        let mut edges = self.edges_to(&outputs, &mut walk.followed_output);
        edges.retain(|(edge, _)| !self.as_built.contains(edge));
        edges.extend(self.edges_to(&others, &mut walk.followed));
        for ((path, index), changed) in edges {
            let node = &self.nodes[path];
            let (import, takes) = &node.imports[*index];
            let names = takes.of(&changed);
            if matches!(import, Import::Source(_)) {
                walk.reach_output(path, node, names);
            } else if !names.is_empty() {
                walk.globals.extend((node.globals == Globals::All).then(|| Arc::clone(node)));
                importers.entry(&**path).or_default().add(takes, names);
            }
        }
        importers
    }

    /// The imports that may lead to these files, each with the names that have changed there, and that
    /// have not been `followed` along it.
    fn edges_to(&self, files: &[ChangedFile], followed: &mut Followed) -> Vec<(&Edge, Rc<Names>)> {
        let mut by_name = HashMap::<&Path, Names>::new();
        let mut by_folder = HashMap::<(&Path, &OsStr), Names>::new();
        for ChangedFile { node, names, came_or_went } in files {
            for name in suffixes(node).filter(|it| self.importers.contains_key(*it)) {
                by_name.entry(name).or_default().extend(if *came_or_went {
                    all()
                } else {
                    names.clone()
                });
            }
            let folders =
                node.names.iter().flat_map(|name| name.ancestors()).chain([Path::new("")]);
            let modules = node.names.iter().filter_map(|it| it.file_name()).chain([OsStr::new("")]);
            for folder in folders.filter(|_| !node.is_a_test()) {
                let Some(edges) = self.unresolved.get(folder) else { continue };
                for module in modules.clone().filter(|it| edges.contains_key(*it)) {
                    by_folder.entry((folder, module)).or_default().extend(names.iter().cloned());
                }
            }
        }
        let direct = by_name.into_iter().map(|(name, names)| (&self.importers[name], names));
        let possible = by_folder
            .into_iter()
            .map(|((folder, module), names)| (&self.unresolved[folder][module], names));
        let fresh = direct
            .chain(possible)
            .filter_map(|(edges, names)| Some((edges, followed.add(edges, names)?)));
        fresh.flat_map(|(edges, names)| edges.iter().zip(repeat(Rc::new(names)))).collect()
    }

    /// The files with an import that may lead to this one.
    pub(crate) fn importers_of(&self, node: Arc<Node>) -> HashSet<&Path> {
        let file = ChangedFile { node, names: all(), came_or_went: true };
        let edges = self.edges_to(&[file], &mut Followed::default());
        edges.into_iter().map(|((path, _), _)| &**path).collect()
    }

    pub(crate) fn is_imported(&self, node: &Node) -> bool {
        suffixes(node).any(|name| self.importers.contains_key(name))
    }

    pub(crate) fn node(&self, path: &Path) -> Option<&Node> {
        self.nodes.get(path).map(AsRef::as_ref)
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

/// The name of each, with the folders that hold one of that name.
fn top_level_packages(nodes: &HashMap<PathBuf, Arc<Node>>) -> HashMap<&OsStr, Vec<&Path>> {
    let is_package = |folder: &Path| nodes.contains_key(&folder.join("__init__.py"));
    let packages =
        nodes.keys().filter(|it| it.ends_with("__init__.py")).filter_map(|it| it.parent());
    let mut folders = HashMap::<_, Vec<_>>::new();
    for (name, folder) in packages.filter_map(|it| it.file_name().zip(it.parent())) {
        if !is_package(folder) {
            folders.entry(name).or_default().push(folder);
        }
    }
    folders
}
