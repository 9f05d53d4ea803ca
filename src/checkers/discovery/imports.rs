//! Builds each checker's import graph from the files on disk, and finds a change's dependents in it.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{compile_commands, project_file};
use crate::checkers::language::{self, Linking};
use crate::checkers::spec::Spec;
use crate::disk::{self, Stamp};
use crate::files::{Revision, Tracker};
use crate::model::change_set::{Change, Content};
use crate::model::import_graph::{Import, ImportGraph, Node, c, javascript, python};

#[rustfmt::skip]
const NODE_BUILT_INS: [&str; 24] = [
    "assert", "async_hooks", "buffer", "child_process", "crypto", "dns", "events", "fs", "http",
    "http2", "https", "module", "net", "os", "path", "perf_hooks", "process", "readline", "stream",
    "tls", "url", "util", "worker_threads", "zlib",
];

/// One checker's graph, and what it was made from.
#[derive(Default)]
pub(crate) struct Imports {
    graph: Option<(Revision, ImportGraph)>,
    nodes: HashMap<PathBuf, (Stamp, Arc<Node>)>,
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
            tracker.files_under(top).partition(|it| spec.claims(it));
        let read =
            others.iter().copied().chain(tracker.ignored_files()).filter(|it| spec.reads(it));
        let (generated, settings): (Vec<_>, Vec<_>) = read.cloned().partition(|it| spec.claims(it));
        let sources = sources.into_iter().cloned().chain(generated).collect();
        let links = tracker.links().flat_map(|link| [link.file_name(), link.file_stem()]);
        let names = others.iter().map(|path| path.file_name()).chain(links).flatten();
        let redirected = names.map(OsStr::to_owned).collect();
        drop(tracker);
        self.rebuild(revision, sources, &settings, redirected);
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
        let (aliases, mut installed) = (aliases(settings), HashMap::new());
        redirected.extend(aliases.iter().filter_map(|alias| exception_to_convention(alias)));
        let is_external = |importer: &Path, import: &Import| match import {
            Import::Package(specifier) if !aliases.iter().any(|it| specifier.starts_with(it)) => {
                let key = (importer.with_file_name(""), package_name(specifier).to_owned());
                *installed
                    .entry(key)
                    .or_insert_with_key(|(folder, name)| is_installed(folder, name))
            }
            // A file that is there and no source, such as an image.
            Import::Local(names) => names
                .iter()
                .any(|name| name.is_absolute() && !is_imported_by_name(name) && name.is_file()),
            _ => false,
        };
        self.graph = Some((revision, ImportGraph::new(nodes, &redirected, is_external)));
    }

    /// All files that can depend on `changes`, for a checker at `root`. `None` if any can.
    pub(crate) fn dependents(
        &self,
        root: &Path,
        changes: &[(&PathBuf, &Change)],
    ) -> Option<HashSet<PathBuf>> {
        let (_, graph) = self.graph.as_ref()?;
        let (mut starts, mut found) = (Vec::new(), HashSet::new());
        let mut has_a_header = false;
        for &(path, change) in changes {
            let [before, after] = [&change.before, &change.after].map(|content| match content {
                Content::Absent => None,
                content => Some(Arc::new(node(path, content.text().map(|text| &**text)))),
            });
            // A package may bring global declarations, which go with its last import.
            let kept = after.iter().flat_map(|node| packages(node)).collect::<HashSet<_>>();
            if before.iter().flat_map(|node| packages(node)).any(|it| !kept.contains(it)) {
                return None;
            }
            // Whether a folder is a package decides what the imports in it mean.
            if path.file_stem()? == "__init__" && (before.is_none() || after.is_none()) {
                let (paths, nodes): (Vec<_>, Vec<_>) = graph.nodes_under(path.parent()?).unzip();
                found.extend(paths);
                starts.extend(nodes);
            }
            let nodes: Vec<_> = before.into_iter().chain(after).collect();
            if language::linking(path) == Some(Linking::Includes) {
                has_a_header = true;
                // A library's own header may include it, as its configuration.
                nodes.iter().any(|node| graph.is_imported(node)).then_some(())?;
            }
            starts.extend(nodes);
        }
        if has_a_header && has_forced_includes(root) {
            return None;
        }
        found.extend(self.headers.iter().filter(|_| has_a_header).cloned());
        found.extend(graph.dependents(&starts)?.into_iter().map(Path::to_owned));
        Some(found)
    }
}

/// Whether files come to depend on this one by naming it.
pub(crate) fn is_imported_by_name(path: &Path) -> bool {
    language::linking(path) != Some(Linking::Names)
}

/// Of a file whose text is not known, or of another language, nothing can be ruled out.
fn node(path: &Path, text: Option<&str>) -> Node {
    match (language::linking(path), text) {
        (Some(Linking::Names), _) | (_, None) => {
            Node { is_global: true, imports: vec![Import::Local(Vec::new())], ..Node::default() }
        }
        (Some(Linking::Imports), Some(text)) if language::name(path) == "python" => {
            python::node(path, text)
        }
        (Some(Linking::Imports), Some(text)) => javascript::node(path, text),
        (Some(Linking::Includes) | None, Some(text)) => c::node(path, text),
    }
}

fn packages(node: &Node) -> impl Iterator<Item = &str> {
    node.imports.iter().filter_map(|import| match import {
        Import::Package(specifier) => Some(package_name(specifier)),
        _ => None,
    })
}

/// The beginnings of the specifiers that a `tsconfig.json` maps to files of its choice.
fn aliases(settings: &[PathBuf]) -> Vec<String> {
    let paths =
        settings.iter().map(|file| project_file::read(file)["compilerOptions"]["paths"].clone());
    let patterns = paths.filter_map(|paths| Some(paths.as_object()?.clone())).flatten();
    patterns.map(|(pattern, _)| pattern.split('*').next().unwrap_or_default().to_owned()).collect()
}

/// `config` for `@/config`, which then need not mean the file of that name.
fn exception_to_convention(alias: &str) -> Option<OsString> {
    let rest = javascript::ALIASES.iter().find_map(|prefix| alias.strip_prefix(prefix))?;
    Path::new(rest).iter().next().map(OsStr::to_owned)
}

fn package_name(specifier: &str) -> &str {
    let slash = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    slash.map_or(specifier, |(at, _)| &specifier[..at])
}

/// A link in `node_modules` that leads out of it is a package of the workspace, and does not count.
fn is_installed(folder: &Path, name: &str) -> bool {
    let places = folder.ancestors().flat_map(|above| {
        ["node_modules", "node_modules/@types"].map(|packages| above.join(packages).join(name))
    });
    let found = || places.into_iter().find_map(|place| dunce::canonicalize(place).ok());
    name.starts_with("node:")
        || NODE_BUILT_INS.contains(&name)
        || found().is_some_and(|package| package.iter().any(|part| part == "node_modules"))
}

/// Whether the compiler is told to include a header that no file names.
fn has_forced_includes(root: &Path) -> bool {
    let flags = [root.join("compile_flags.txt"), root.join(".clangd")];
    flags.into_iter().chain(compile_commands::of(root)).any(|file| {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        ["-include", "-imacros", "/FI", "-FI"].iter().any(|flag| text.contains(flag))
    })
}
