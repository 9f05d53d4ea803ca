//! Which files TypeScript may compile together, and so let share global declarations.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::manifests::Manifests;
use super::project_file;
use super::tsconfig::{Settings, bases_in, is_a_configuration};
use crate::lsp::decode::items;
use crate::model::import_graph::{ImportGraph, Node};
use crate::model::uri::normalize;

#[derive(Default)]
pub(super) struct Programs {
    /// By the folders with a `tsconfig.json`.
    homes: HashMap<PathBuf, Home>,
    /// The folders whose configurations all have other names.
    other_homes: Vec<PathBuf>,
}

#[derive(Default)]
struct Home {
    configurations: Vec<Settings>,
    /// The other folders from which those may take files.
    others: Vec<PathBuf>,
}

impl Programs {
    pub(super) fn read(settings: &[PathBuf], manifests: &Manifests) -> Self {
        let main =
            settings.iter().filter(|it| it.ends_with("tsconfig.json")).filter_map(|it| it.parent());
        let mut homes: HashMap<_, _> = main.map(|it| (it.to_owned(), Home::default())).collect();
        let mut other_homes = Vec::new();
        for file in settings.iter().filter(|it| !it.ends_with("package.json")) {
            let configuration = is_a_configuration(file).then(|| Settings::read(file.clone()));
            match file.parent().and_then(|folder| homes.get_mut(folder)) {
                Some(home) => {
                    home.others.extend(other_folders(file, manifests));
                    home.configurations.extend(configuration);
                }
                None => other_homes.extend(configuration.map(|_| file.with_file_name(""))),
            }
        }
        Self { homes, other_homes }
    }

    /// The files of each program that may hold one of `globals`, by its settings or by an import. `None`
    /// if that is every file. Those that are not in the graph are among the `changed` files.
    pub(super) fn files_that_see(
        &self,
        globals: &[Arc<Node>],
        changed: &[&Path],
        graph: &ImportGraph,
    ) -> Option<HashSet<PathBuf>> {
        let own: HashSet<_> =
            globals.iter().flat_map(|node| &node.names).map(PathBuf::as_path).collect();
        let homes: Vec<_> =
            own.iter().map(|path| Some(self.home(path)?.0)).collect::<Option<_>>()?;
        if homes.is_empty() {
            return None;
        }
        let importers = graph.all_importers(globals.iter().cloned()).files;
        let nodes: Vec<_> = graph.nodes_under("".as_ref()).collect();
        let saved =
            nodes.iter().filter(|(_, node)| node.names.iter().any(|it| own.contains(&**it)));
        let holders: Vec<_> = saved
            .map(|(path, _)| &**path)
            .chain(changed.iter().chain(&importers).copied())
            .collect();
        let folders: HashSet<_> =
            own.iter().chain(&importers).flat_map(|it| it.ancestors()).collect();
        let nearest: HashSet<_> =
            importers.iter().filter_map(|it| Some(self.home(it)?.0)).collect();
        let sees = |(folder, home): &(&PathBuf, &Home)| {
            // An inner program may inherit the list of files of an outer one.
            nearest.contains(folder)
                || homes.iter().any(|it| folder.starts_with(it))
                || home.others.iter().any(|it| folders.contains(&**it))
                || (folders.contains(&***folder) && home.may_take_any(&holders))
        };
        let seeing: HashMap<_, _> = self.homes.iter().filter(sees).collect();
        let listed = seeing.values().flat_map(|it| &it.others);
        let listed: Vec<_> = listed.chain(&self.other_homes).collect();
        let (mut found, mut loose) = (HashSet::new(), Vec::new());
        for (path, node) in nodes {
            match self.home(&path) {
                Some((folder, _)) => found.extend(seeing.contains_key(folder).then_some(path)),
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

    fn home(&self, path: &Path) -> Option<(&PathBuf, &Home)> {
        path.ancestors().find_map(|folder| self.homes.get_key_value(folder))
    }
}

impl Home {
    fn may_take_any(&self, files: &[&Path]) -> bool {
        self.configurations.iter().any(|settings| {
            let option = |name| settings.options.get(name).into_iter().flat_map(items);
            // An entry of `types` may lack the file's ending.
            let types = option("types").filter_map(Value::as_str).filter(|it| it.contains("./"));
            let types = types.map(|it| normalize(&settings.file.with_file_name(it)));
            let types: Vec<_> = types.map(|it| it.with_file_name("")).collect();
            let takes =
                |file: &&Path| settings.lists(file) || types.iter().any(|it| file.starts_with(it));
            let are_installed = |root: &Value| root.to_string().contains("node_modules");
            settings.is_partial
                || !option("typeRoots").all(are_installed)
                || files.iter().any(takes)
        })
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
