//! Which files TypeScript may compile together, and so let share global declarations.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::manifests::Manifests;
use super::project_file;
use crate::lsp::decode::items;
use crate::model::import_graph::{ChangedFile, ImportGraph, Node, all};
use crate::model::uri::normalize;

/// The folders with a `tsconfig.json`, each with the other folders from which a configuration there may
/// take files.
#[derive(Default)]
pub(super) struct Programs(HashMap<PathBuf, Vec<PathBuf>>);

impl Programs {
    pub(super) fn read(settings: &[PathBuf], manifests: &Manifests) -> Self {
        let main =
            settings.iter().filter(|it| it.ends_with("tsconfig.json")).filter_map(|it| it.parent());
        let mut programs: HashMap<_, _> = main.map(|it| (it.to_owned(), Vec::new())).collect();
        for file in settings.iter().filter(|it| !it.ends_with("package.json")) {
            if let Some(others) = file.parent().and_then(|folder| programs.get_mut(folder)) {
                others.extend(other_folders(file, manifests));
            }
        }
        Self(programs)
    }

    /// The files of each program that may hold one of `globals`, by its folder or by an import. `None`
    /// if that is every file.
    pub(super) fn files_that_see(
        &self,
        globals: &[Arc<Node>],
        graph: &ImportGraph,
    ) -> Option<Vec<PathBuf>> {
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
            own.into_iter().chain(importers).flat_map(Path::ancestors).collect();
        let sees = |path: &PathBuf| {
            self.home(path).is_none_or(|(folder, others)| {
                // An inner program may inherit the list of files of an outer one.
                others.iter().any(|it| folders.contains(&**it) || it.as_os_str().is_empty())
                    || folders.contains(&**folder)
                    || homes.iter().any(|it| folder.starts_with(it))
            })
        };
        Some(graph.nodes_under("".as_ref()).map(|(path, _)| path).filter(sees).collect())
    }

    fn home(&self, path: &Path) -> Option<(&PathBuf, &Vec<PathBuf>)> {
        path.ancestors().find_map(|folder| self.0.get_key_value(folder))
    }
}

/// The empty path stands for any.
fn other_folders(configuration: &Path, manifests: &Manifests) -> Vec<PathBuf> {
    let (settings, folder) = (project_file::read(configuration), configuration.with_file_name(""));
    let (options, bases) = (&settings["compilerOptions"], &settings["extends"]);
    let lists =
        [&settings["include"], &settings["files"], &options["typeRoots"], &options["types"]];
    if lists.iter().any(|it| it.to_string().contains("..")) {
        return vec![PathBuf::new()];
    }
    let named = items(&options["types"]).iter().chain(items(bases)).chain([bases]);
    let place = |name: &str| {
        let relative =
            name.starts_with('.').then(|| normalize(&folder.join(name)).with_file_name(""));
        relative.or_else(|| manifests.named(name).cloned())
    };
    named.filter_map(|it| place(it.as_str()?)).filter(|it| !folder.starts_with(it)).collect()
}
