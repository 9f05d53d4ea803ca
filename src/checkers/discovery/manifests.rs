//! Where in a workspace an import can lead that names no file, as far as its `package.json` files say.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::aliases::Aliases;
use super::node::{
    BUILD_FOLDERS, is_in_node_modules, offers_only_built_output, plug_and_play_loader,
};
use super::project_file;
use super::tsconfig::references_in;

#[rustfmt::skip]
const NODE_BUILT_INS: [&str; 34] = [
    "assert", "async_hooks", "buffer", "child_process", "cluster", "crypto", "dgram", "diagnostics_channel",
    "dns", "events", "fs", "http", "http2", "https", "inspector", "module", "net", "os", "path", "perf_hooks",
    "process", "querystring", "readline", "stream", "string_decoder", "timers", "tls", "tty", "url", "util",
    "v8", "vm", "worker_threads", "zlib",
];
/// How a dependency's version begins if it names a folder.
const LOCAL_VERSIONS: [&str; 6] = ["workspace:", "link:", "portal:", "file:", ".", "/"];

#[derive(Default)]
pub(super) struct Manifests {
    /// By folder: its name, and whether it offers nothing but built output.
    packages: HashMap<PathBuf, (String, bool)>,
    by_name: HashMap<String, PathBuf>,
    /// The names of the packages on which any of them depends.
    used: HashSet<String>,
    /// Those of them that any takes from a folder.
    local: HashSet<String>,
    /// Each `tsconfig` file with a project that it refers to.
    references: Vec<(PathBuf, PathBuf)>,
    /// By folder and name. Thousands of imports lead through the same few folders.
    installed: RefCell<HashMap<(PathBuf, String), Option<PathBuf>>>,
}

impl Manifests {
    pub(super) fn read(settings: &[PathBuf]) -> Self {
        let mut manifests = Self::default();
        for file in settings {
            let content = project_file::read(file);
            if file.ends_with("package.json") {
                manifests.add(file.with_file_name(""), &content);
            }
            let referred = references_in(file, &content).into_iter();
            manifests.references.extend(referred.map(|it| (file.clone(), it)));
        }
        manifests
    }

    fn add(&mut self, folder: PathBuf, manifest: &Value) {
        for (name, version) in dependencies(manifest) {
            let is_local = LOCAL_VERSIONS.iter().any(|it| version.starts_with(it));
            self.local.extend(is_local.then(|| name.to_owned()));
            self.used.insert(name.to_owned());
        }
        let name = manifest["name"].as_str();
        if let Some(name) = name {
            // A name that two have may mean either.
            let known = self.by_name.entry(name.to_owned());
            known.and_modify(PathBuf::clear).or_insert(folder.clone());
        }
        // One with neither only gives the `type` of a folder within a package.
        if name.is_some() || dependencies(manifest).next().is_some() {
            let name = name.unwrap_or_default().to_owned();
            self.packages.insert(folder, (name, offers_only_built_output(manifest)));
        }
    }

    /// The folder of the workspace's package with which a specifier begins.
    pub(super) fn named(&self, specifier: &str) -> Option<&PathBuf> {
        Path::new(specifier).ancestors().find_map(|name| self.by_name.get(name.to_str()?))
    }

    /// The folder of the nearest package. Without any it is the empty path, which holds every file.
    pub(super) fn package_of(&self, path: &Path) -> PathBuf {
        path.ancestors()
            .find(|it| self.packages.contains_key(*it))
            .unwrap_or("".as_ref())
            .to_owned()
    }

    /// The same, if only its own settings compile its sources. That is so if no other package refers to them,
    /// and it offers others nothing but built output, or none depends on it.
    pub(super) fn self_contained_package_of(
        &self,
        path: &Path,
        aliases: &Aliases,
    ) -> Option<PathBuf> {
        let package = self.package_of(path);
        let (name, is_only_built) = self.packages.get(&package)?;
        let is_referred_to = self
            .references
            .iter()
            .any(|(from, to)| to.starts_with(&package) && !from.starts_with(&package));
        let is_read = is_referred_to
            || aliases.lead_into(&package)
            || (self.used.contains(name) && !is_only_built);
        (!is_read).then_some(package)
    }

    /// The folder to any of whose files the import of a package in `folder` may lead. `None` if it is
    /// installed, other than by a link that leads out of `node_modules`. Also if it is missing, and either
    /// `has_an_alias` or is to come from a registry.
    pub(super) fn reach(&self, folder: &Path, name: &str, has_an_alias: bool) -> Option<PathBuf> {
        // A name such as `node:fs` or `virtual:routes` is no path.
        if name.contains(':') || NODE_BUILT_INS.contains(&name) {
            return None;
        }
        let Some(package) = self.installed(folder, name) else {
            let own = self.package_of(folder);
            let named = self.by_name.get(name).filter(|it| **it == own || needs_no_links(folder));
            let is_from_a_registry = self.used.contains(name) && !self.local.contains(name);
            return named.cloned().or((!has_an_alias && !is_from_a_registry).then_some(own));
        };
        // A link may lead to the built output, beside which the sources lie.
        let is_output = BUILD_FOLDERS.iter().any(|it| package.ends_with(it));
        let package = if is_output { package.with_file_name("") } else { package };
        (!is_in_node_modules(&package)).then_some(package)
    }

    /// The real folder of the package, or else of its types, that an import in `folder` finds.
    fn installed(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        let key = (folder.to_owned(), name.to_owned());
        if let Some(known) = self.installed.borrow().get(&key) {
            return known.clone();
        }
        let places = ["node_modules", "node_modules/@types"].map(|it| folder.join(it).join(name));
        let here =
            places.iter().filter(|it| it.exists()).find_map(|it| dunce::canonicalize(it).ok());
        let found = here.or_else(|| self.installed(folder.parent()?, name));
        self.installed.borrow_mut().insert(key, found.clone());
        found
    }
}

/// The name and the version of each, of whatever kind.
pub(super) fn dependencies(manifest: &Value) -> impl Iterator<Item = (&str, &str)> {
    let tables = manifest.as_object().into_iter().flatten();
    let tables = tables.filter(|(key, _)| key.ends_with("ependencies"));
    let entries = tables.filter_map(|(_, it)| it.as_object()).flatten();
    entries.map(|(name, version)| (&**name, version.as_str().unwrap_or_default()))
}

/// Whether the workspace's packages may be found by their names alone, as Yarn and Deno can.
fn needs_no_links(folder: &Path) -> bool {
    plug_and_play_loader(folder).is_some()
        || !folder.ancestors().any(|it| it.join("node_modules").is_dir())
}
