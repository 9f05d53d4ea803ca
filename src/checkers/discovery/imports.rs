//! Builds each checker's import graph from the files on disk, and finds a change's dependents in it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::aliases::Aliases;
use super::compile_commands;
use super::manifests::Manifests;
use super::node::split_specifier;
use super::package_import;
use super::package_settings::{Concerned, are_package_settings, concerned_by};
use super::path_import::PathImports;
use super::programs::Programs;
use crate::checkers::language::{self, Linking};
use crate::checkers::spec::Spec;
use crate::disk::{self, Stamp};
use crate::files::{Revision, Tracker};
use crate::model::change_set::{Change, Content};
use crate::model::digest;
use crate::model::import_graph::{
    ChangedFile, Globals, Import, ImportGraph, Names, Node, Takes, Target, all, c, component,
    javascript, python,
};
use crate::model::interface::Interface;
use crate::model::notebook::{self, Script};

/// One checker's graph, and what it was made from.
#[derive(Default)]
pub(crate) struct Imports {
    graph: Option<(Revision, ImportGraph)>,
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
    /// Brings the graph up to the tracker's revision. The tracker is released before any file is read.
    pub(crate) fn update(
        &mut self,
        tracker: impl Deref<Target = Tracker>,
        spec: &Spec,
        top: &Path,
    ) {
        let revision = tracker.revision();
        if self.graph.as_ref().is_some_and(|(built_at, _)| *built_at == revision) {
            return;
        }
        // A chain of imports can pass through other projects and through generated files.
        let (sources, others): (Vec<_>, Vec<_>) =
            tracker.files_under(top).partition(|it| spec.is_a_source(it));
        let read =
            others.iter().copied().chain(tracker.ignored_files()).filter(|it| spec.reads(it));
        let (generated, settings): (Vec<_>, Vec<_>) =
            read.cloned().partition(|it| spec.is_a_source(it));
        let sources = sources.into_iter().cloned().chain(generated).collect();
        let links = tracker.links().flat_map(|link| [link.file_name(), link.file_stem()]);
        let names = others.iter().map(|path| path.file_name()).chain(links).flatten();
        let redirected = names.map(OsStr::to_owned).collect();
        drop(tracker);
        self.rebuild(revision, sources, &settings, redirected);
        self.settings = settings;
    }

    /// Reads those of `sources` that have changed since the last time. `redirected` has the names of
    /// the project's links and other files, through which an import may reach any source.
    fn rebuild(
        &mut self,
        revision: Revision,
        sources: Vec<PathBuf>,
        settings: &[PathBuf],
        mut redirected: HashSet<OsString>,
    ) {
        let mut earlier = std::mem::take(&mut self.nodes);
        let mut nodes = HashMap::new();
        for path in sources {
            let Some(stamp) = Stamp::of(&path) else { continue };
            let known = earlier.remove(&path).filter(|(known, _)| *known == stamp);
            let read = || Arc::new(node(&path, disk::read_text(&path).ok().as_deref()));
            let node = known.map_or_else(read, |(_, node)| node);
            self.nodes.extend((!stamp.is_recent()).then(|| (path.clone(), (stamp, node.clone()))));
            nodes.insert(path, node);
        }
        let is_header = |path: &&PathBuf| language::linking(path) == Some(Linking::Includes);
        self.headers = nodes.keys().filter(is_header).cloned().collect();
        let (aliases, mut reaches) = (Aliases::read(settings), HashMap::new());
        redirected.extend(aliases.exceptions_to_convention());
        let manifests = Manifests::read(settings);
        let mut path_imports = PathImports::new(settings, &manifests);
        let reach = |importer: &Path, import: &Import| match import {
            Import::Package(specifier) => {
                let find = |(folder, specifier): &(PathBuf, String)| {
                    package_import::target(&aliases, &manifests, folder, specifier)
                };
                let key = (importer.with_file_name(""), specifier.clone());
                reaches.entry(key).or_insert_with_key(find).clone()
            }
            Import::Local(names) if names.first().is_some_and(|it| it.is_absolute()) => {
                path_imports.target(names)
            }
            Import::Source(_) => Some(manifests.package_of(importer).into()),
            _ => Some(Target::default()),
        };
        self.programs = Programs::read(settings, &manifests);
        self.answers.clear();
        self.interfaces.retain(|(path, _), _| nodes.contains_key(path));
        self.graph = Some((revision, ImportGraph::new(nodes, &redirected, reach)));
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
        let texts: Vec<_> =
            changes.iter().map(|(path, it)| (path, it.before.text(), it.after.text())).collect();
        let key = digest(&(texts, infers));
        if !self.answers.contains_key(&key) {
            let answer = self.find_dependents(changes, infers).map(Arc::new);
            self.answers.insert(key, answer);
        }
        self.answers[&key].clone()
    }

    fn find_dependents(
        &mut self,
        changes: &[(&PathBuf, &Change)],
        infers: bool,
    ) -> Option<HashSet<PathBuf>> {
        let (_, graph) = self.graph.as_ref()?;
        let (mut starts, mut globals, mut found) = (Vec::new(), Vec::new(), HashSet::new());
        let mut has_a_header = false;
        for &(path, change) in changes {
            if are_package_settings(path) {
                let Concerned { folders, packages: names } =
                    concerned_by(path, change, &self.settings)?;
                for (path, node) in graph.nodes_under("".as_ref()) {
                    if folders.iter().any(|it| path.starts_with(it))
                        || packages(&node).any(|it| names.contains(it))
                    {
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
            found.extend(self.programs.files_that_see(&globals, graph)?);
        }
        Some(found)
    }
}

/// Whether a change is sure to make no difference to any other file. It reads no other.
pub(crate) fn is_contained(path: &Path, change: &Change, infers: bool) -> bool {
    let [Some(before), Some(after)] = nodes(path, change) else { return false };
    let Some([old, new]) = interfaces(path, change, infers) else { return false };
    old.changes(&new).is_empty()
        && old.changed_members(&new).is_empty()
        && !drops_a_package(&before, &[after])
}

/// The changed members whose users [`Imports::dependents`] leaves out where it does not infer.
pub(crate) fn changed_members(path: &Path, change: &Change) -> Names {
    interfaces(path, change, false).map(|[old, new]| old.changed_members(&new)).unwrap_or_default()
}

/// Whether the declarations that a compiler emits could show a change to reach fewer files than its texts do.
pub(crate) fn may_be_narrowed(path: &Path, change: &Change) -> bool {
    let [Some(before), Some(after)] = nodes(path, change) else { return false };
    language::name(path) == "typescript"
        && !javascript::is_declaration(path)
        && [&before, &after].iter().all(|it| it.globals != Globals::All)
        && !drops_a_package(&before, &[after])
        && !changed_names(path, change, true).is_empty()
}

fn nodes(path: &Path, change: &Change) -> [Option<Arc<Node>>; 2] {
    [&change.before, &change.after].map(|content| match content {
        Content::Absent => None,
        content => Some(Arc::new(node(path, content.text().map(|text| &**text)))),
    })
}

fn changed_names(path: &Path, change: &Change, infers: bool) -> Names {
    interfaces(path, change, infers).map_or_else(all, |[old, new]| old.changes(&new))
}

/// Before and after the change. `None` if either has no text.
fn interfaces(path: &Path, change: &Change, infers: bool) -> Option<[Interface; 2]> {
    let read = |content: &Content| match content {
        Content::Absent => Some(Interface::default()),
        content => Some(interface(path, content.text()?, infers)),
    };
    Some([read(&change.before)?, read(&change.after)?])
}

fn interface(path: &Path, text: &str, infers: bool) -> Interface {
    match language::name(path) {
        "python" => Interface::of_python(text, infers),
        // What a script declares is seen without being exported.
        "typescript" if javascript::globals(path, text) == Globals::All => Interface::opaque(text),
        "typescript" if javascript::is_declaration(path) => {
            Interface::of_typescript_declarations(text)
        }
        "typescript" => Interface::of_typescript(text),
        // Nothing can import it.
        "notebook" => Interface::default(),
        "java" | "csharp" => Interface::of_classes(text),
        "php" if !infers => Interface::of_classes(text),
        _ => Interface::opaque(text),
    }
}

/// A package may bring global declarations, which go with its last import.
fn drops_a_package(before: &Node, others: &[Arc<Node>]) -> bool {
    let kept: HashSet<_> = others.iter().flat_map(|node| packages(node)).collect();
    packages(before).any(|it| !kept.contains(it))
}

/// Of a file whose text is not known, or of another language, nothing can be ruled out.
pub(super) fn node(path: &Path, text: Option<&str>) -> Node {
    match (language::linking(path), text) {
        (Some(Linking::Names), _) | (_, None) => {
            let imports = vec![(Import::Local(Vec::new()), Takes::Unknown)];
            Node { globals: Globals::All, imports, ..Node::default() }
        }
        (Some(Linking::Imports), Some(text)) if language::name(path) == "python" => {
            python::node(path, text)
        }
        (Some(Linking::Imports), Some(text)) if notebook::is_one(path) => {
            python::node(path, &Script::of(text).unwrap_or_default().text)
        }
        (Some(Linking::Imports), Some(text)) if language::is_a_component(path) => {
            component::node(path, text)
        }
        (Some(Linking::Imports), Some(text)) => javascript::node(path, text),
        (Some(Linking::Includes) | None, Some(text)) => c::node(path, text),
    }
}

fn packages(node: &Node) -> impl Iterator<Item = &str> {
    node.imports.iter().filter_map(|(import, _)| match import {
        Import::Package(specifier) => Some(split_specifier(specifier).0),
        _ => None,
    })
}

/// Whether the compiler is told to include a header that no file names.
fn has_forced_includes(root: &Path) -> bool {
    let flags = [root.join("compile_flags.txt"), root.join(".clangd")];
    flags.into_iter().chain(compile_commands::of(root)).any(|file| {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        ["-include", "-imacros", "/FI", "-FI"].iter().any(|flag| text.contains(flag))
    })
}
