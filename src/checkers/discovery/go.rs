//! Which Go modules belong together, and which release of Go they need.

use std::path::{Path, PathBuf};

use super::program::Program;
use crate::checkers::glob::matching;
use crate::disk;
use crate::model::uri::normalize;
use crate::model::version::Version;

pub(crate) const MANIFEST: &str = "go.mod";

/// The `go.work` that lists the module in this folder. Go looks only at the nearest.
pub(crate) fn work_file_of(module: &Path) -> Option<PathBuf> {
    let top = module.ancestors().find(|folder| folder.join("go.work").exists())?;
    let text = disk::read_text(&top.join("go.work")).ok()?;
    let lines =
        text.lines().filter_map(|line| line.split("//").next()).filter(|it| !it.contains("=>"));
    let mut paths = lines.map(|line| {
        line.trim().trim_start_matches("use").trim_matches([' ', '\t', '(', ')', '"', '`'])
    });
    paths
        .any(|path| !path.is_empty() && normalize(&top.join(path)) == module)
        .then(|| top.join("go.work"))
}

/// Whether a `go.work` above a root would make Go refuse the module there.
pub(crate) fn is_left_out(root: &Path) -> bool {
    !root.join("go.work").exists() && work_file_of(root).is_none()
}

/// The release of Go that the module or workspace at `root` asks for.
pub(crate) fn required_version(root: &Path) -> Option<Version> {
    let text = ["go.work", MANIFEST].iter().find_map(|it| disk::read_text(&root.join(it)).ok())?;
    text.lines().find_map(|line| Version::first_in(line.strip_prefix("go ")?))
}

/// Go may not download a toolchain for us. So if the first on `PATH` is too old for the module, this puts one
/// before it that is not: another on `PATH`, or one that Go has downloaded.
pub(crate) fn choose_toolchain(program: &mut Program, root: &Path) {
    let (Some(required), Some(path)) = (required_version(root), program.env.get("PATH")) else {
        return;
    };
    let is_too_old = |go: &PathBuf| {
        let stated =
            || disk::read_text(&disk::real_path(go).parent()?.with_file_name("VERSION")).ok();
        stated().and_then(|it| Version::first_in(&it)).is_some_and(|it| it < required)
    };
    let mut on_path = which::which_in_all("go", Some(path), root).into_iter().flatten();
    if !on_path.next().is_some_and(|it| is_too_old(&it)) {
        return;
    }
    let variable = |name| program.env.get(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let home = variable("GOPATH").or_else(|| Some(etcetera::home_dir().ok()?.join("go")));
    let cache = variable("GOMODCACHE").or_else(|| Some(home?.join("pkg/mod")));
    let downloaded =
        cache.iter().flat_map(|it| matching(it, "golang.org/toolchain@*/bin/{go,go.exe}"));
    let Some(go) = on_path.chain(downloaded).find(|it| !is_too_old(it)) else { return };
    let folders = go.parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(path));
    let path = std::env::join_paths(folders).unwrap_or_default().to_string_lossy().into_owned();
    program.env.insert("PATH".to_owned(), path);
    program.env.remove("GOROOT");
}
