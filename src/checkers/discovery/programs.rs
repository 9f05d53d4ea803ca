//! Which files TypeScript may compile together, and so let share global declarations.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::project_file;
use crate::model::import_graph::{ChangedFile, ImportGraph, Node, all};

/// The folders with a `tsconfig.json`, each with whether a configuration there names files above it.
#[derive(Default)]
pub(super) struct Programs(HashMap<PathBuf, bool>);

impl Programs {
    pub(super) fn read(settings: &[PathBuf]) -> Self {
        let looks_above = |file: &&PathBuf| {
            let settings = project_file::read(file);
            let lists =
                ["/include", "/files", "/compilerOptions/typeRoots", "/compilerOptions/types"];
            lists
                .iter()
                .filter_map(|key| settings.pointer(key))
                .any(|it| it.to_string().contains(".."))
        };
        let configurations: Vec<_> =
            settings.iter().filter(|it| !it.ends_with("package.json")).collect();
        let open: HashSet<_> =
            configurations.iter().copied().filter(looks_above).map(|it| it.parent()).collect();
        let main = configurations.iter().filter(|it| it.ends_with("tsconfig.json"));
        let folders = main
            .filter_map(|file| Some((file.parent()?.to_owned(), open.contains(&file.parent()))));
        Self(folders.collect())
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
            self.home(path).is_none_or(|(folder, looks_above)| {
                // An inner program may inherit the list of files of an outer one.
                *looks_above
                    || folders.contains(&**folder)
                    || homes.iter().any(|it| folder.starts_with(it))
            })
        };
        Some(graph.nodes_under("".as_ref()).map(|(path, _)| path).filter(sees).collect())
    }

    fn home(&self, path: &Path) -> Option<(&PathBuf, &bool)> {
        path.ancestors().find_map(|folder| self.0.get_key_value(folder))
    }
}
