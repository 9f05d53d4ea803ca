//! Finds the declaration files of npm packages, which no scan lists. A client generator rewrites them in place.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::checkers::discovery::node::{entry_points, split_specifier};
use crate::checkers::discovery::project_file;
use crate::disk::{Stamp, real_path};
use crate::model::import_graph::javascript::without_endings;
use crate::model::uri::normalize;

const ENDINGS: [&str; 4] = [".d.ts", ".d.mts", ".d.cts", "/index.d.ts"];

#[derive(Default)]
pub(super) struct Declarations {
    /// The `node_modules` of each folder that was looked in, as it was then.
    folders: HashMap<PathBuf, Option<Stamp>>,
    /// By such a folder and a specifier. `None` if the package is not there.
    found: HashMap<(PathBuf, String), Option<Vec<PathBuf>>>,
}

impl Declarations {
    /// Whether a package has come or gone.
    pub(super) fn are_outdated(&self) -> bool {
        let beside_a_package = self
            .folders
            .iter()
            .filter(|(it, stamp)| stamp.is_some() || it.with_file_name("package.json").exists());
        beside_a_package.into_iter().any(|(folder, stamp)| Stamp::of(folder) != *stamp)
    }

    pub(super) fn of_package(&mut self, importer: &Path, specifier: &str) -> Vec<PathBuf> {
        let mut folders = importer.ancestors().skip(1).map(|it| it.join("node_modules"));
        let found = folders.find_map(|folder| {
            self.folders.entry(folder.clone()).or_insert_with_key(|it| Stamp::of(it)).as_ref()?;
            let known = self.found.entry((folder, specifier.to_owned()));
            known.or_insert_with_key(|(folder, specifier)| entries(folder, specifier)).clone()
        });
        found.unwrap_or_default()
    }

    /// The file that one of `names` leads to, if that lies where the tracker does not look.
    pub(super) fn unlisted(
        &mut self,
        importer: &Path,
        names: &[PathBuf],
        is_in_a_package: bool,
    ) -> Vec<PathBuf> {
        let Some(name) = names.first().filter(|it| it.is_absolute()) else { return Vec::new() };
        if !is_in_a_package {
            return Vec::from_iter(
                (name.extension().is_some() && name.is_file()).then(|| name.clone()),
            );
        }
        // A generated package such as `.prisma` looks like a relative path.
        let hidden = importer.parent().and_then(|it| name.strip_prefix(it).ok()?.to_str());
        match (declaration_of(name), hidden.filter(|it| it.starts_with('.'))) {
            (None, Some(specifier)) => self.of_package(importer, specifier),
            (found, _) => Vec::from_iter(found),
        }
    }
}

/// The files with which a package begins, under any condition.
fn entries(packages: &Path, specifier: &str) -> Option<Vec<PathBuf>> {
    let (name, rest) = split_specifier(specifier);
    let package = Some(packages.join(name)).filter(|it| it.is_dir()).map(|it| real_path(&it))?;
    let manifest = project_file::read(&package.join("package.json"));
    let by_its_path = format!(".{rest}");
    let named = entry_points(&manifest, rest).into_iter().chain([&*by_its_path]);
    let mut files: Vec<_> =
        named.filter_map(|it| declaration_of(&normalize(&package.join(it)))).collect();
    files.sort();
    files.dedup();
    Some(files)
}

fn declaration_of(module: &Path) -> Option<PathBuf> {
    let with = |ending| {
        let mut name = without_endings(module).into_os_string();
        name.push(ending);
        PathBuf::from(name)
    };
    ENDINGS.into_iter().map(with).find(|it| it.is_file())
}
