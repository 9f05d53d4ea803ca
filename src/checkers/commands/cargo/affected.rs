//! Which [leaves](super::targets) of a workspace need checking. Everything here blocks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::targets::{self, Leaves, Targets, leaf};
use crate::checkers::language::extension;
use crate::disk;
use crate::model::change_set::{Change, ChangeSet, Content};
use crate::model::import_graph::Names;
use crate::model::interface::RustInterface;
use crate::model::text::mentions;

/// A file with one of these can take in another from anywhere.
const INCLUDING: [&str; 2] = ["#[path", "include!"];
/// Each name is a search of every file.
const MAX_NAMES: usize = 256;

/// The root files of the leaves that `changes` can break. `None` if that may be any.
pub(super) fn affected(
    targets: &Targets,
    root: &Path,
    changes: &ChangeSet,
) -> Option<Vec<PathBuf>> {
    let is_only_in_leaves = |file: &Path| targets.holding(file).iter().all(|it| leaf(it).is_some());
    let is_run =
        |file: &Path| targets.holding(file).iter().any(|it| targets.is_run_by_the_build(it));
    let mut names = Names::new();
    for (path, change) in changes {
        if extension(path) != "rs" || targets.holding(path).is_empty() || is_run(path) {
            return None;
        }
        if !is_only_in_leaves(path) {
            names.extend(changed_functions(change)?);
        }
    }
    if names.len() > MAX_NAMES {
        return None;
    }
    let mut files: Vec<_> = changes.keys().cloned().collect();
    for path in sources(root).take_while(|_| !names.is_empty()) {
        // The changed text may be in memory only.
        let unsaved = changes.get(&path).map(|it| it.after.text().cloned());
        let text = unsaved.unwrap_or_else(|| disk::read_text(&path).ok()).unwrap_or_default();
        if names.iter().any(|name| mentions(&text, name)) {
            if is_run(&path)
                || (!is_only_in_leaves(&path) && RustInterface::of(&text)?.passes_on(&names))
            {
                return None;
            }
            files.push(path);
        }
    }
    Some(leaf_roots(targets, &files))
}

/// The leaves in which the compiler can find fault with `files`. `None` if that may be any.
pub(super) fn leaves_for(targets: &Targets, root: &Path, files: &[PathBuf]) -> Option<Leaves> {
    if files.iter().any(|it| exports_a_macro(it)) {
        return None;
    }
    // A leaf's root, such as `tests/common.rs`, can be a module of others too.
    let roots = leaf_roots(targets, files);
    let modules = roots.iter().filter_map(|it| Some(format!("mod {};", it.file_stem()?.to_str()?)));
    let signs: Vec<_> = modules.chain(INCLUDING.map(str::to_owned)).collect();
    let has_a_sign = |path: &PathBuf| {
        disk::read_text(path).is_ok_and(|text| signs.iter().any(|it| text.contains(it)))
    };
    let including: Vec<_> = sources(root).filter(has_a_sign).collect();
    targets.leaves_of(&[files, &leaf_roots(targets, &including)].concat())
}

/// An error in such a file shows only in the crates that use the macro.
pub(super) fn exports_a_macro(path: &Path) -> bool {
    disk::read_text(path).is_ok_and(|text| text.contains("#[macro_export"))
}

fn leaf_roots(targets: &Targets, files: &[PathBuf]) -> Vec<PathBuf> {
    let leaves = files.iter().flat_map(|it| targets.holding(it)).filter(|it| leaf(it).is_some());
    Vec::from_iter(leaves.map(targets::root).collect::<BTreeSet<_>>())
}

fn sources(root: &Path) -> impl Iterator<Item = PathBuf> {
    ignore::Walk::new(root)
        .flatten()
        .map(ignore::DirEntry::into_path)
        .filter(|it| extension(it) == "rs")
}

fn changed_functions(Change { before, after }: &Change) -> Option<Names> {
    let interface = |content: &Content| match content {
        Content::Absent => Some(RustInterface::default()),
        _ => RustInterface::of(content.text()?),
    };
    interface(before)?.changes(&interface(after)?)
}
