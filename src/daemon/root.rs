//! Which workspace a command is about.

use std::path::{Path, PathBuf};

use crate::checkers::discovery::roots::{is_monorepo, is_project};
use crate::config::load::PROJECT_FILE;
use crate::disk::{is_too_broad, read_text, real_path};

/// The git worktree of `path`, else the working directory, else the project around `path`.
pub(crate) fn of(path: &Path, working_dir: &Path) -> PathBuf {
    let (path, working_dir) = (real_path(&working_dir.join(path)), real_path(working_dir));
    let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(&path);
    let start = if folder.starts_with(&working_dir) && !is_too_broad(&working_dir) {
        &working_dir
    } else {
        folder
    };
    let nearest = |from: &Path, is_root: fn(&Path) -> bool| {
        from.ancestors()
            .take_while(|folder| !is_too_broad(folder))
            .find(|folder| is_root(folder))
            .map(Path::to_owned)
    };
    // Climbing from a subfolder gives a project one daemon, wherever in it the agent stands.
    nearest(folder, |folder| folder.join(".git").exists() && !is_a_submodule(folder))
        .or_else(|| nearest(start, |folder| folder.join(PROJECT_FILE).exists()))
        .or_else(|| nearest(start, is_monorepo))
        .or_else(|| nearest(start, is_project))
        .unwrap_or_else(|| start.to_owned())
}

/// A submodule is built with its superproject, which it can break.
fn is_a_submodule(folder: &Path) -> bool {
    let lists_it = |above: &Path| {
        let Ok(modules) = read_text(&above.join(".gitmodules")) else { return false };
        let mut paths = modules
            .lines()
            .filter_map(|it| it.trim().strip_prefix("path")?.trim_start().strip_prefix('='));
        above.join(".git").exists()
            && paths.any(|it| above.join(it.trim().trim_matches('"')) == folder)
    };
    folder.ancestors().skip(1).take_while(|it| !is_too_broad(it)).any(lists_it)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_worktree_wins_over_the_working_directory_and_that_over_the_file() {
        let scratch = tempfile::tempdir().unwrap();
        let top = real_path(scratch.path());
        for folder in ["repo/.git", "repo/src", "bare/api/src", "other/src"] {
            fs::create_dir_all(top.join(folder)).unwrap();
        }
        for marker in ["bare/api/go.mod", "other/go.mod"] {
            fs::write(top.join(marker), "").unwrap();
        }
        let root = |path: &str, from: &str| of(Path::new(path), &top.join(from));
        assert_eq!(root("../repo/src/new/a.go", "bare"), top.join("repo"));
        assert_eq!(root("api/src/a.go", "bare"), top.join("bare"));
        assert_eq!(root("a.go", "bare/api/src"), top.join("bare/api"));
        assert_eq!(root("../other/src/a.go", "bare"), top.join("other"));
    }
}
