//! The files to which an import of a path may lead, if no known source has that path.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::manifests::Manifests;
use super::node::{BUILD_FOLDERS, is_installed};
use super::project_file;
use crate::checkers::language::is_imported_by_name;
use crate::model::import_graph::Target;
use crate::model::text::is_word_character;

pub(super) struct PathImports<'a> {
    manifests: &'a Manifests,
    /// Whether a `tsconfig` file lets a path be found below other folders too.
    has_root_dirs: bool,
    /// For each folder, the [stems](stem) of its entries that could be modules.
    modules: HashMap<PathBuf, Vec<String>>,
}

impl<'a> PathImports<'a> {
    pub(super) fn new(settings: &[PathBuf], manifests: &'a Manifests) -> Self {
        let has_them =
            |it: &PathBuf| project_file::read(it)["compilerOptions"]["rootDirs"].is_array();
        Self { manifests, has_root_dirs: settings.iter().any(has_them), modules: HashMap::new() }
    }

    /// `paths` are those that the import may mean, the module's own first. `None` if it leads to no source.
    pub(super) fn target(&mut self, paths: &[PathBuf]) -> Option<Target> {
        let module = paths.first()?;
        if paths.iter().any(|it| !is_imported_by_name(it) && it.is_file()) || is_installed(module) {
            return None;
        }
        let mut target = Target::from(self.manifests.package_of(module));
        // What is there but unknown, as generated code can be, may import any file.
        if self.is_absent(module) {
            // Its stubs may lie elsewhere.
            target.modules.extend(paths.iter().filter_map(|it| it.file_name()).map(Into::into));
        }
        Some(target)
    }

    /// Whether nothing can stand for the module, as for an extension written in C or a missing style sheet.
    fn is_absent(&mut self, module: &Path) -> bool {
        let missing = module.ancestors().take_while(|it| !it.is_dir()).last();
        let Some((folder, name)) = missing.and_then(|it| Some((it.parent()?, stem(it)))) else {
            return false;
        };
        let list = |folder: &PathBuf| {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
            entries
                .filter(|it| is_imported_by_name(it) || it.is_dir())
                .map(|it| stem(&it))
                .collect()
        };
        // Frameworks put types such as `$types` elsewhere, by settings that are generated too.
        name.starts_with(is_word_character)
            && !self.has_root_dirs
            // With project references, sources are read in place of what is not built yet.
            && !BUILD_FOLDERS.contains(&name.as_str())
            && !self.modules.entry(folder.to_owned()).or_insert_with_key(list).contains(&name)
    }
}

/// What is left of a name without any ending, and on a disk that ignores case.
fn stem(path: &Path) -> String {
    path.file_prefix().unwrap_or_default().to_string_lossy().to_lowercase()
}
