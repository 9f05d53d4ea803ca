//! Which Python environment a project uses. Nothing is run to find out.

mod requirement;
mod siblings;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

pub(super) use self::requirement::required_name;
use super::marker::upward;
use super::program::{Program, Source};
use super::project_file;
use super::site::Site;
use crate::checkers::glob::matching;
use crate::disk::{self, Stamp, real_path};
use crate::lsp::decode::items;
use crate::model::uri::normalize;

const USUAL_FOLDERS: [&str; 6] = [".venv", "venv", "env", ".env", ".conda", ".pixi/envs/default"];

pub(crate) struct Environment {
    pub(crate) prefix: PathBuf,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    pub(crate) reason: &'static str,
}

impl Environment {
    /// `None` leaves the choice to `PATH`.
    pub(crate) fn of(root: &Path, site: &Site) -> Option<Self> {
        let active = Self::active(site);
        // A terminal often keeps the environment of the project that it was in before.
        let is_anothers = |active: &Self| {
            USUAL_FOLDERS.iter().any(|name| active.prefix.ends_with(name))
                && !active.prefix.parent().is_some_and(|home| root.starts_with(real_path(home)))
        };
        match active {
            Some(active) if !is_anothers(&active) => Some(active),
            active => upward(root, &site.workspace)
                .find_map(|folder| Self::of_project(folder, site))
                .or(active),
        }
    }

    fn at(prefix: PathBuf, reason: &'static str) -> Option<Self> {
        let is_one = ["pyvenv.cfg", "conda-meta"].iter().any(|name| prefix.join(name).exists());
        Some(Self { prefix, reason }).filter(|found| is_one && found.interpreter().exists())
    }

    fn active(site: &Site) -> Option<Self> {
        let named = |variable, reason| Self::at(site.toolchain.path(variable)?.to_owned(), reason);
        // Conda activates its base environment in every terminal.
        let is_base = site.toolchain.path("CONDA_DEFAULT_ENV") == Some("base".as_ref());
        named("VIRTUAL_ENV", "it is active (VIRTUAL_ENV)")
            .or_else(|| named("CONDA_PREFIX", "it is active (CONDA_PREFIX)").filter(|_| !is_base))
    }

    fn of_project(folder: &Path, site: &Site) -> Option<Self> {
        let of_uv = || {
            let name = site.toolchain.path("UV_PROJECT_ENVIRONMENT")?;
            Self::at(folder.join(name), "UV_PROJECT_ENVIRONMENT names it")
        };
        let usual = |name: &&str| Self::at(folder.join(name), "it is the project's own");
        of_uv()
            .or_else(|| USUAL_FOLDERS.iter().find_map(usual))
            .or_else(|| Self::at(of_poetry(folder, site)?, "Poetry made it for this project"))
            .or_else(|| Self::at(of_conda(folder)?, "environment.yml names it"))
    }

    pub(crate) fn scripts(&self) -> PathBuf {
        self.prefix.join(if cfg!(windows) { "Scripts" } else { "bin" })
    }

    pub(crate) fn interpreter(&self) -> PathBuf {
        let name = if cfg!(windows) { "python.exe" } else { "python" };
        // On Windows, conda keeps it at the top.
        Some(self.prefix.join(name))
            .filter(|top| top.is_file())
            .unwrap_or(self.scripts().join(name))
    }

    /// The fewest files and folders that make it up without its `.pth` files, and those. They name the folders
    /// of the packages that are installed in editable mode.
    pub(crate) fn parts(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let packages: Vec<_> = self.site_packages().collect();
        let folders = packages.iter().flat_map(|it| it.ancestors());
        let folders: BTreeSet<_> = folders.filter(|it| it.starts_with(&self.prefix)).collect();
        let entries =
            folders.iter().flat_map(|it| fs::read_dir(it).into_iter().flatten().flatten());
        let parts = entries.map(|it| it.path()).filter(|it| !folders.contains(it.as_path()));
        parts.partition(|it| it.extension() != Some("pth".as_ref()))
    }

    pub(crate) fn site_packages(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let pattern = if cfg!(windows) { "Lib/site-packages" } else { "lib/*/site-packages" };
        matching(&self.prefix, pattern)
    }
}

/// Whether the project has an environment of its own, or a lock file from which to make one.
pub(crate) fn has_an_environment(root: &Path, site: &Site) -> bool {
    Environment::of(root, site).is_some()
        || matching(root, "{uv,poetry,pdm,Pipfile,pixi}.lock").next().is_some()
}

/// The variables with which a checker finds the project's environment and its sibling packages.
pub(crate) fn variables(root: &Path, site: &Site) -> Vec<(&'static str, String)> {
    let mut variables = Vec::new();
    if let Some(Environment { prefix, .. }) = Environment::of(root, site) {
        let is_virtual = prefix.join("pyvenv.cfg").exists();
        let prefix = prefix.to_string_lossy().into_owned();
        variables.push(("VIRTUAL_ENV", if is_virtual { prefix.clone() } else { String::new() }));
        variables.push(("CONDA_PREFIX", if is_virtual { String::new() } else { prefix }));
    }
    // A launcher written in Python would import a `sitecustomize` from there.
    if !site.is_restricted {
        let own = site.toolchain.path("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
        let path = std::env::join_paths(own.chain(source_folders(root, site)));
        variables.extend(path.map(|path| ("PYTHONPATH", path.to_string_lossy().into_owned())));
    }
    variables
}

/// Where a checker written in Python looks for modules first. The folders that are installed in
/// editable mode are named, so that they can be replaced by their copies.
pub(crate) fn import_path(root: &Path, site: &Site, program: &Program) -> Vec<PathBuf> {
    let packages: Vec<_> =
        Environment::of(root, site).iter().flat_map(Environment::site_packages).collect();
    let lists = packages
        .iter()
        .flat_map(|it| matching(it, "*.pth"))
        .filter_map(|it| disk::read_text(&it).ok());
    let editable =
        lists.flat_map(|text| text.lines().map(|it| real_path(it.as_ref())).collect::<Vec<_>>());
    let editable = editable.filter(|it| it.starts_with(&site.workspace) && it.is_dir());
    let own = program.env.get("PYTHONPATH").into_iter().flat_map(std::env::split_paths);
    let mut path: Vec<_> = editable.chain(own).collect();
    // One that `install` got finds the project's plugins only there.
    path.extend(packages.into_iter().filter(|_| program.source == Source::Installed));
    path
}

/// Folders of the workspace from which the project imports, though nothing installs them.
pub(crate) fn source_folders(root: &Path, site: &Site) -> Vec<PathBuf> {
    let pytest = project_file::read(&root.join("pyproject.toml"))["tool"]["pytest"].clone();
    let of_tests = [&pytest["pythonpath"], &pytest["ini_options"]["pythonpath"]].into_iter();
    let of_tests =
        of_tests.flat_map(|it| items(it).iter().chain([it])).filter_map(|it| it.as_str());
    let mut folders: Vec<_> = of_tests.map(|folder| normalize(&root.join(folder))).collect();
    // In an environment of the project's own, what is not installed is truly missing.
    if Environment::of(root, site).is_none_or(|found| !found.prefix.starts_with(&site.workspace)) {
        folders.extend(siblings::declared(root, &site.workspace));
    }
    folders
}

/// Poetry names an environment after the hash of its project's path.
fn of_poetry(project: &Path, site: &Site) -> Option<PathBuf> {
    if !project.join("pyproject.toml").exists() {
        return None;
    }
    let folders = etcetera::base_strategy::choose_native_strategy().ok()?;
    let settings = [project.join("poetry.toml"), folders.config_dir().join("pypoetry/config.toml")]
        .map(|file| project_file::read(&file));
    let setting = |variable, pointer| {
        let written = || settings.iter().find_map(|file| file.pointer(pointer)?.as_str());
        site.toolchain.path(variable).or_else(|| written().map(Path::new)).map(Path::to_owned)
    };
    let cache = setting("POETRY_CACHE_DIR", "/cache-dir")
        .unwrap_or_else(|| folders.cache_dir().join("pypoetry"));
    let home = setting("POETRY_VIRTUALENVS_PATH", "/virtualenvs/path")
        .unwrap_or_else(|| cache.join("virtualenvs"));
    let path = project.to_string_lossy();
    let path = if cfg!(windows) { path.to_lowercase() } else { path.into_owned() };
    let hash = &URL_SAFE.encode(Sha256::digest(path))[..8];
    // `poetry env use` records which of several Pythons is meant.
    let chosen = project_file::read(&home.join("envs.toml"));
    let chosen = chosen.as_object().into_iter().flatten().find(|(name, _)| name.ends_with(hash));
    let version = chosen.and_then(|(_, python)| python["minor"].as_str()).unwrap_or("*");
    matching(&home, &format!("*-{hash}-py{version}"))
        .max_by_key(|prefix| Stamp::of(prefix).map(|stamp| stamp.modified))
}

fn of_conda(project: &Path) -> Option<PathBuf> {
    let read = |name: &&str| disk::read_text(&project.join(name)).ok();
    let description = ["environment.yml", "environment.yaml"].iter().find_map(read)?;
    let name = description.lines().find_map(|line| line.strip_prefix("name:"))?;
    let name = name.split('#').next()?.trim().trim_matches(['"', '\'']);
    let known =
        fs::read_to_string(etcetera::home_dir().ok()?.join(".conda/environments.txt")).ok()?;
    let mut prefixes = known.lines().map(|line| PathBuf::from(line.trim()));
    prefixes.rfind(|prefix| prefix.file_name() == Some(name.as_ref()) && prefix.exists())
}

/// With a lone file, the rest of its folder is none of a checker's business.
pub(crate) fn diagnostic_mode(root: &Path) -> &'static str {
    if disk::is_too_broad(root) { "openFilesOnly" } else { "workspace" }
}
