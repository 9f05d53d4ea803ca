//! Where in a workspace an import can lead that names no file, as far as its `package.json` files say.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::aliases::Aliases;
use super::node::{BUILD_FOLDERS, offers_only_built_output, plug_and_play_loader};
use super::project_file;
use crate::lsp::decode::items;
use crate::model::uri::normalize;

#[rustfmt::skip]
const NODE_BUILT_INS: [&str; 24] = [
    "assert", "async_hooks", "buffer", "child_process", "crypto", "dns", "events", "fs", "http",
    "http2", "https", "module", "net", "os", "path", "perf_hooks", "process", "readline", "stream",
    "tls", "url", "util", "worker_threads", "zlib",
];

#[derive(Default)]
pub(super) struct Manifests {
    folders: HashSet<PathBuf>,
    by_name: HashMap<String, PathBuf>,
    /// The names of the packages on which any of them depends.
    used: HashSet<String>,
    /// Each `tsconfig` file with a project that it refers to.
    references: Vec<(PathBuf, PathBuf)>,
}

impl Manifests {
    pub(super) fn read(settings: &[PathBuf]) -> Self {
        let mut manifests = Self::default();
        for file in settings.iter().filter(|it| it.ends_with("package.json")) {
            let (folder, manifest) = (file.with_file_name(""), project_file::read(file));
            let tables = manifest.as_object().into_iter().flatten();
            let tables = tables.filter(|(key, _)| key.ends_with("ependencies"));
            manifests.used.extend(
                tables.filter_map(|(_, it)| it.as_object()).flat_map(|it| it.keys().cloned()),
            );
            if let Some(name) = manifest["name"].as_str() {
                // A name that two have may mean either.
                let known = manifests.by_name.entry(name.to_owned());
                known.and_modify(PathBuf::clear).or_insert(folder.clone());
                manifests.folders.insert(folder);
            }
        }
        for file in settings {
            let all = project_file::read(file)["references"].clone();
            let paths = items(&all).iter().filter_map(|it| it["path"].as_str());
            manifests
                .references
                .extend(paths.map(|it| (file.clone(), normalize(&file.with_file_name(it)))));
        }
        manifests
    }

    /// The folder of the workspace's package with which a specifier begins.
    pub(super) fn named(&self, specifier: &str) -> Option<&PathBuf> {
        Path::new(specifier).ancestors().find_map(|name| self.by_name.get(name.to_str()?))
    }

    /// The folder of the nearest one with a name. Without any it is the empty path, which holds every file.
    pub(super) fn package_of(&self, path: &Path) -> PathBuf {
        path.ancestors().find(|it| self.folders.contains(*it)).unwrap_or("".as_ref()).to_owned()
    }

    /// The same, if only its own settings compile its sources. That is so if no other package refers to them,
    /// and it offers others nothing but built output, or none depends on it.
    pub(super) fn self_contained_package_of(
        &self,
        path: &Path,
        aliases: &Aliases,
    ) -> Option<PathBuf> {
        let package = Some(self.package_of(path)).filter(|it| self.folders.contains(it))?;
        let manifest = project_file::read(&package.join("package.json"));
        let is_used = self.used.contains(manifest["name"].as_str()?);
        let is_referred_to = self
            .references
            .iter()
            .any(|(from, to)| to.starts_with(&package) && !from.starts_with(&package));
        let is_read = is_referred_to
            || aliases.lead_into(&package)
            || (is_used && !offers_only_built_output(&manifest));
        (!is_read).then_some(package)
    }

    /// The folder to any of whose files the import of a package in `folder` may lead. `None` if it is
    /// installed, other than by a link that leads out of `node_modules`, or is missing and `has_an_alias`.
    pub(super) fn reach(&self, folder: &Path, name: &str, has_an_alias: bool) -> Option<PathBuf> {
        if name.starts_with("node:") || NODE_BUILT_INS.contains(&name) {
            return None;
        }
        let mut places = folder.ancestors().flat_map(|above| {
            ["node_modules", "node_modules/@types"].map(|packages| above.join(packages).join(name))
        });
        let Some(package) = places.find_map(|place| dunce::canonicalize(place).ok()) else {
            let own = self.package_of(folder);
            let named = self.by_name.get(name).filter(|it| **it == own || needs_no_links(folder));
            return named.cloned().or((!has_an_alias).then_some(own));
        };
        // A link may lead to the built output, beside which the sources lie.
        let is_output = BUILD_FOLDERS.iter().any(|it| package.ends_with(it));
        let package = if is_output { package.with_file_name("") } else { package };
        (!package.iter().any(|part| part == "node_modules")).then_some(package)
    }
}

/// Whether the workspace's packages may be found by their names alone, as Yarn and Deno can.
fn needs_no_links(folder: &Path) -> bool {
    plug_and_play_loader(folder).is_some()
        || !folder.ancestors().any(|it| it.join("node_modules").is_dir())
}
