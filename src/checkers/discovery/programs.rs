//! Which files TypeScript may compile together, and so let share global declarations.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::manifests::Manifests;
use super::project_file;
use super::tsconfig::{bases_in, is_a_configuration};
use crate::lsp::decode::items;
use crate::model::import_graph::{ChangedFile, ImportGraph, Node, all};
use crate::model::uri::normalize;

#[derive(Default)]
pub(super) struct Programs {
    /// The folders with a `tsconfig.json`, each with the other folders from which a configuration there may
    /// take files.
    homes: HashMap<PathBuf, Vec<PathBuf>>,
    /// The folders whose configurations all have other names.
    other_homes: Vec<PathBuf>,
}

impl Programs {
    pub(super) fn read(settings: &[PathBuf], manifests: &Manifests) -> Self {
        let main =
            settings.iter().filter(|it| it.ends_with("tsconfig.json")).filter_map(|it| it.parent());
        let mut homes: HashMap<_, _> = main.map(|it| (it.to_owned(), Vec::new())).collect();
        let mut other_homes = Vec::new();
        for file in settings.iter().filter(|it| !it.ends_with("package.json")) {
            match file.parent().and_then(|folder| homes.get_mut(folder)) {
                Some(others) => others.extend(other_folders(file, manifests)),
                None => {
                    other_homes.extend(is_a_configuration(file).then(|| file.with_file_name("")));
                }
            }
        }
        Self { homes, other_homes }
    }

    /// The files of each program that may hold one of `globals`, by its folder or by an import. `None`
    /// if that is every file.
    pub(super) fn files_that_see(
        &self,
        globals: &[Arc<Node>],
        graph: &ImportGraph,
    ) -> Option<HashSet<PathBuf>> {
        let own: Vec<_> =
            globals.iter().flat_map(|node| &node.names).map(PathBuf::as_path).collect();
        let homes: Vec<_> =
            own.iter().map(|path| Some(self.home(path)?.0)).collect::<Option<_>>()?;
        if homes.is_empty() {
            return None;
        }
        let start = |node: &Arc<Node>| ChangedFile {
            node: Arc::clone(node),
            names: all(),
            came_or_went: true,
        };
        let importers = graph.dependents(globals.iter().map(start).collect(), |_, _| all()).files;
        let folders: HashSet<_> =
            own.into_iter().chain(importers.iter().copied()).flat_map(Path::ancestors).collect();
        let sees = |(folder, others): &(&PathBuf, &Vec<PathBuf>)| {
            // An inner program may inherit the list of files of an outer one.
            others.iter().chain([*folder]).any(|it| folders.contains(&**it))
                || homes.iter().any(|it| folder.starts_with(it))
        };
        let listed = self.homes.iter().filter(sees).flat_map(|(_, others)| others);
        let listed: Vec<_> = listed.chain(&self.other_homes).collect();
        let (mut found, mut loose) = (HashSet::new(), Vec::new());
        for (path, node) in graph.nodes_under("".as_ref()) {
            match self.home(&path) {
                Some(home) => found.extend(sees(&home).then_some(path)),
                None if importers.contains(&*path)
                    || listed.iter().any(|it| path.starts_with(it)) =>
                {
                    found.insert(path);
                }
                None => loose.push((path, graph.importers_of(node))),
            }
        }
        // A file that no configuration lists is compiled with each that imports it.
        while let Some(index) =
            loose.iter().position(|(_, all)| all.iter().any(|it| found.contains(*it)))
        {
            found.insert(loose.swap_remove(index).0);
        }
        Some(found)
    }

    fn home(&self, path: &Path) -> Option<(&PathBuf, &Vec<PathBuf>)> {
        path.ancestors().find_map(|folder| self.homes.get_key_value(folder))
    }
}

fn other_folders(configuration: &Path, manifests: &Manifests) -> Vec<PathBuf> {
    let (settings, folder) = (project_file::read(configuration), configuration.with_file_name(""));
    let options = &settings["compilerOptions"];
    let lists =
        [&settings["include"], &settings["files"], &options["typeRoots"], &options["types"]];
    let patterns = lists.into_iter().flat_map(items).filter_map(Value::as_str);
    let listed = patterns.filter(|it| it.contains("..")).map(|pattern| {
        let fixed = normalize(&folder.join(pattern.split(['*', '?']).next().unwrap_or_default()));
        if fixed.is_dir() { fixed } else { fixed.with_file_name("") }
    });
    let named =
        items(&options["types"]).iter().filter_map(Value::as_str).chain(bases_in(&settings));
    let place = |name: &str| {
        let relative =
            name.starts_with('.').then(|| normalize(&folder.join(name)).with_file_name(""));
        relative.or_else(|| manifests.named(name).cloned())
    };
    named.filter_map(place).filter(|it| !folder.starts_with(it)).chain(listed).collect()
}
