//! The packages of a workspace that another one declares as dependencies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::requirement::required_name;
use crate::checkers::discovery::project_file;
use crate::disk::is_too_broad;
use crate::lsp::decode::items;

const MANIFEST: &str = "pyproject.toml";
const MAX_DEPTH: usize = 5;

/// The source folders of the packages that a project depends on, directly or through others.
pub(super) fn declared(root: &Path, workspace: &Path) -> Vec<PathBuf> {
    let mut wanted = dependencies(root);
    if wanted.is_empty() || is_too_broad(workspace) {
        return Vec::new();
    }
    let mut packages = packages(workspace);
    let mut folders = Vec::new();
    while let Some(name) = wanted.pop() {
        if let Some(package) = packages.remove(&name).filter(|package| package != root) {
            wanted.extend(dependencies(&package));
            folders.push(Some(package.join("src")).filter(|src| src.is_dir()).unwrap_or(package));
        }
    }
    folders
}

fn packages(workspace: &Path) -> BTreeMap<String, PathBuf> {
    let mut walk = ignore::WalkBuilder::new(workspace);
    walk.max_depth(Some(MAX_DEPTH)).filter_entry(|entry| entry.file_name() != "node_modules");
    let package = |entry: ignore::DirEntry| {
        let manifest = project_file::read(entry.path());
        let name = manifest["project"]["name"].as_str();
        let name = name.or(manifest["tool"]["poetry"]["name"].as_str())?;
        Some((required_name(name), entry.path().parent()?.to_owned()))
    };
    walk.build()
        .flatten()
        .filter(|entry| entry.file_name() == MANIFEST)
        .filter_map(package)
        .collect()
}

fn dependencies(package: &Path) -> Vec<String> {
    let manifest = project_file::read(&package.join(MANIFEST));
    let groups = [&manifest["project"]["optional-dependencies"], &manifest["dependency-groups"]];
    let lists = groups.into_iter().filter_map(|groups| groups.as_object()).flat_map(|g| g.values());
    let listed = lists.chain([&manifest["project"]["dependencies"]]).flat_map(items);
    let of_poetry = manifest["tool"]["poetry"]["dependencies"].as_object().into_iter().flatten();
    let requirements = listed.filter_map(|requirement| requirement.as_str());
    requirements.chain(of_poetry.map(|(name, _)| name.as_str())).map(required_name).collect()
}
