//! Builds each checker's import graph from the files on disk, and finds a change's dependents in it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::aliases::Aliases;
use super::compile_commands;
use super::linkage::{changed_names, drops_a_package, interface, nodes, packages, saved_node};
use super::manifests::Manifests;
use super::package_import;
use super::package_settings::{Concerned, are_package_settings, concerned_by};
use super::path_import::PathImports;
use super::programs::Programs;
use super::tsconfig::is_a_configuration;
use crate::checkers::language::{self, Linking};
use crate::checkers::spec::Spec;
use crate::disk::{self, ChangeKind, DiskChange, Stamp};
use crate::files::{Revision, Tracker};
use crate::model::change_set::{Change, ChangeSet};
use crate::model::digest;
use crate::model::import_graph::{
    ChangedFile, Import, ImportGraph, Names, Node, Redirects, Target, all,
};
use crate::model::interface::Interface;

/// One checker's graph, and what it was made from.
#[derive(Default)]
pub(crate) struct Imports {
    graph: Option<ImportGraph>,
    /// The revision for which it holds, and the tracker's count of untracked changes when it was made.
    as_of: (Revision, u64),
    nodes: HashMap<PathBuf, (Stamp, Arc<Node>)>,
    /// Of the files that a change has reached, with and without what is inferred.
    interfaces: HashMap<(PathBuf, bool), (Stamp, Arc<Interface>)>,
    /// The project files that the graph was made with.
    settings: Vec<PathBuf>,
    programs: Programs,
    /// The answers from this graph, by a digest of their question. All of a checker's roots ask the same.
    answers: HashMap<u64, Option<Arc<HashSet<PathBuf>>>>,
    /// The files that may be headers, which may rely on whatever was included before them.
    headers: Vec<PathBuf>,
}

impl Imports {
    /// Brings the graph up to the revision of the tracker that `lock` gives. That is never held while a file is read.
    pub(crate) fn update<T: Deref<Target = Tracker>>(
        &mut self,
        lock: impl Fn() -> T,
        spec: &Spec,
        top: &Path,
    ) {
        let (revision, changes) = {
            let tracker = lock();
            if self.graph.is_some() && self.as_of.0 == tracker.revision() {
                return;
            }
            let are_all = tracker.untracked_changes() == self.as_of.1;
            (tracker.revision(), tracker.changes_since(self.as_of.0).filter(|_| are_all))
        };
        self.answers.clear();
        if changes.is_some_and(|all| all.iter().all(|it| self.outlasts(it, spec))) {
            self.as_of.0 = revision;
        } else {
            self.gather(lock(), spec, top);
        }
    }

    /// Whether the graph holds after a change, as it does after any edit that leaves a file's imports alone.
    fn outlasts(&self, DiskChange { path, kind }: &DiskChange, spec: &Spec) -> bool {
        let Some(graph) = self.graph.as_ref().filter(|_| *kind == ChangeKind::Modified) else {
            return false;
        };
        graph.node(path).map_or(!spec.reads(path), |known| *known == saved_node(path))
    }

    fn gather(&mut self, tracker: impl Deref<Target = Tracker>, spec: &Spec, top: &Path) {
        self.as_of = (tracker.revision(), tracker.untracked_changes());
        // A chain of imports can pass through other projects and through generated files.
        let (sources, others): (Vec<_>, Vec<_>) =
            tracker.files_under(top).partition(|it| spec.is_a_source(it));
        let read =
            others.iter().copied().chain(tracker.ignored_files()).filter(|it| spec.reads(it));
        let (generated, settings): (Vec<_>, Vec<_>) =
            read.cloned().partition(|it| spec.is_a_source(it));
        let sources = sources.into_iter().cloned().chain(generated).collect();
        let links: BTreeSet<_> = tracker.links().cloned().collect();
        let others = others.into_iter().filter(|it| !links.contains(*it));
        let names = others.filter_map(|it| Some((it.file_name()?.to_owned(), PathBuf::new())));
        let mut redirects = Redirects::default();
        redirects.extend(names);
        drop(tracker);
        for link in &links {
            let names = [link.file_name(), link.file_stem()].into_iter().flatten();
            redirects.extend(names.map(|it| (it.to_owned(), destination(link, &links))));
        }
        self.rebuild(sources, &settings, redirects);
        self.settings = settings;
    }

    /// Reads those of `sources` that have changed since the last time.
    fn rebuild(&mut self, sources: Vec<PathBuf>, settings: &[PathBuf], mut redirects: Redirects) {
        let mut earlier = std::mem::take(&mut self.nodes);
        let mut nodes = HashMap::new();
        for path in sources {
            let Some(stamp) = Stamp::of(&path) else { continue };
            let known = earlier.remove(&path).filter(|(known, _)| *known == stamp);
            let node = known.map_or_else(|| Arc::new(saved_node(&path)), |(_, node)| node);
            self.nodes.extend((!stamp.is_recent()).then(|| (path.clone(), (stamp, node.clone()))));
            nodes.insert(path, node);
        }
        let is_header = |path: &&PathBuf| language::linking(path) == Some(Linking::Includes);
        self.headers = nodes.keys().filter(is_header).cloned().collect();
        let (aliases, mut reaches) = (Aliases::read(settings), HashMap::new());
        redirects.extend(aliases.exceptions_to_convention().map(|it| (it, PathBuf::new())));
        let manifests = Manifests::read(settings);
        let mut path_imports = PathImports::new(settings, &manifests);
        let reach = |importer: &Path, import: &Import| match import {
            Import::Package(specifier) => {
                let find = |(folder, specifier): &(PathBuf, String)| {
                    package_import::targets(&aliases, &manifests, folder, specifier)
                };
                let key = (importer.with_file_name(""), specifier.clone());
                reaches.entry(key).or_insert_with_key(find).clone()
            }
            Import::Local(names) if names.first().is_some_and(|it| it.is_absolute()) => {
                Vec::from_iter(path_imports.target(names))
            }
            Import::Source(_) => vec![manifests.package_of(importer).into()],
            _ => vec![Target::default()],
        };
        self.programs = Programs::read(settings, &manifests);
        self.interfaces.retain(|(path, _), _| nodes.contains_key(path));
        self.graph = Some(ImportGraph::new(nodes, &redirects, reach));
    }

    /// All files that can depend on `changes`, for a checker at `root`. `None` if any can. Unless it
    /// `infers`, only declared types are followed.
    pub(crate) fn dependents(
        &mut self,
        root: &Path,
        changes: &[(&PathBuf, &Change)],
        infers: bool,
    ) -> Option<Arc<HashSet<PathBuf>>> {
        let has_a_header =
            changes.iter().any(|(path, _)| language::linking(path) == Some(Linking::Includes));
        if has_a_header && has_forced_includes(root) {
            return None;
        }
        // Changes to other texts, such as a compiler's declarations, often come to the same question.
        let question = |&(path, change): &(&PathBuf, &Change)| {
            let texts = are_package_settings(path).then(|| [change.before.id(), change.after.id()]);
            digest(&(path, texts, nodes(path, change), changed_names(path, change, infers)))
        };
        let key = digest(&(changes.iter().map(question).collect::<Vec<_>>(), infers));
        if !self.answers.contains_key(&key) {
            let answer = self.find_dependents(changes, infers).map(Arc::new);
            self.answers.insert(key, answer);
        }
        self.answers[&key].clone()
    }

    /// The files that import a changed one, directly or through others. `None` if one needs no import.
    pub(crate) fn importers(&self, changes: &ChangeSet) -> Option<HashSet<&Path>> {
        let edited = changes.iter().flat_map(|(path, it)| nodes(path, it)).flatten();
        let found = self.graph.as_ref()?.all_importers(edited);
        found.globals.is_empty().then_some(found.files)
    }

    fn find_dependents(
        &mut self,
        changes: &[(&PathBuf, &Change)],
        infers: bool,
    ) -> Option<HashSet<PathBuf>> {
        let graph = self.graph.as_ref()?;
        let (mut starts, mut globals, mut found) = (Vec::new(), Vec::new(), HashSet::new());
        let mut has_a_header = false;
        for &(path, change) in changes {
            if are_package_settings(path) {
                let Concerned { folders, packages: names } =
                    concerned_by(path, change, &self.settings)?;
                let has_options = is_a_configuration(path);
                for (path, node) in graph.nodes_under("".as_ref()) {
                    if folders.iter().any(|it| path.starts_with(it))
                        || packages(&node).any(|it| names.contains(it))
                    {
                        // Its options also hold for the files outside all projects that these import.
                        globals.extend(has_options.then(|| Arc::clone(&node)));
                        found.insert(path);
                        starts.push(ChangedFile { node, names: all(), came_or_went: false });
                    }
                }
                continue;
            }
            let [before, after] = nodes(path, change);
            if let Some(node) = before.as_ref().filter(|it| drops_a_package(it, after.as_slice())) {
                // A file of the same kind beside it is compiled with it.
                let beside = graph.nodes_under(path.parent()?).filter(|(other, it)| {
                    other.parent() == path.parent()
                        && other != path
                        && it.is_a_test() == node.is_a_test()
                });
                let kept: Vec<_> = beside.map(|(_, it)| it).chain(after.clone()).collect();
                globals.extend(drops_a_package(node, &kept).then(|| Arc::clone(node)));
            }
            let came_or_went = before.is_none() || after.is_none();
            // Whether a folder is a package decides what the imports in it mean.
            if path.file_stem()? == "__init__" && came_or_went {
                for (path, node) in graph.nodes_under(path.parent()?) {
                    found.insert(path);
                    starts.push(ChangedFile { node, names: all(), came_or_went });
                }
            }
            let nodes: Vec<_> = before.into_iter().chain(after).collect();
            if language::linking(path) == Some(Linking::Includes) {
                has_a_header = true;
                // A library's own header may include it, as its configuration.
                nodes.iter().any(|node| graph.is_imported(node)).then_some(())?;
            }
            let names = changed_names(path, change, infers);
            let start = |node| ChangedFile { node, names: names.clone(), came_or_went };
            starts.extend(nodes.into_iter().map(start));
        }
        found.extend(self.headers.iter().filter(|_| has_a_header).cloned());
        let spread = |path: &Path, names: &Names| {
            let (key, stamp) = ((path.to_owned(), infers), Stamp::of(path));
            let known =
                self.interfaces.get(&key).filter(|(known, _)| Some(known) == stamp.as_ref());
            let read = || Some(Arc::new(interface(path, &disk::read_text(path).ok()?, infers)));
            let Some(interface) = known.map(|(_, it)| Arc::clone(it)).or_else(read) else {
                return all();
            };
            let stamp = stamp.filter(|it| !it.is_recent());
            self.interfaces.extend(stamp.map(|stamp| (key, (stamp, Arc::clone(&interface)))));
            interface.spread(names)
        };
        let dependents = graph.dependents(starts, spread);
        found.extend(dependents.files.into_iter().map(Path::to_owned));
        globals.extend(dependents.globals);
        let sources: BTreeSet<_> = globals.iter().filter_map(|it| it.names.first()).collect();
        tracing::debug!("{} files take a changed name; changed globals: {sources:?}", found.len());
        if !globals.is_empty() {
            let edited: Vec<_> = changes.iter().map(|(path, _)| path.as_path()).collect();
            found.extend(self.programs.files_that_see(&globals, &edited, graph)?);
        }
        Some(found)
    }
}

/// The real path of a link. It is empty, for anywhere, if other `links` may lead on from there.
fn destination(link: &Path, links: &BTreeSet<PathBuf>) -> PathBuf {
    let real = disk::real_path(link);
    if links.iter().any(|it| it.starts_with(&real)) { PathBuf::new() } else { real }
}

/// Whether the compiler is told to include a header that no file names.
fn has_forced_includes(root: &Path) -> bool {
    let flags = [root.join("compile_flags.txt"), root.join(".clangd")];
    flags.into_iter().chain(compile_commands::of(root)).any(|file| {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        ["-include", "-imacros", "/FI", "-FI"].iter().any(|flag| text.contains(flag))
    })
}
