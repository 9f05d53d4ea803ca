//! Which of a workspace's tests, benchmarks and examples a change can break. It blocks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::targets::{self, Targets, leaf};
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

/// The root files of those leaves. `None` if it can break any.
pub(super) fn affected(
    targets: &Targets,
    root: &Path,
    changes: &ChangeSet,
) -> Option<Vec<PathBuf>> {
    let is_only_in_leaves = |file: &Path| targets.holding(file).iter().all(|it| leaf(it).is_some());
    let mut names = Names::new();
    for (path, change) in changes {
        let holders = targets.holding(path);
        let is_run = holders.iter().any(|it| targets.is_run_by_the_build(it));
        if extension(path) != "rs" || holders.is_empty() || is_run {
            return None;
        }
        if !is_only_in_leaves(path) {
            names.extend(changed_functions(change)?);
        }
    }
    if changes.is_empty() || names.len() > MAX_NAMES {
        return changes.is_empty().then(Vec::new);
    }
    let mut files: Vec<_> = changes.keys().cloned().collect();
    let all = ignore::Walk::new(root).flatten().map(ignore::DirEntry::into_path);
    for path in all.filter(|it| extension(it) == "rs") {
        // The changed text may be in memory only.
        let unsaved = changes.get(&path).map(|it| it.after.text().cloned());
        let Some(text) = unsaved.unwrap_or_else(|| disk::read_text(&path).ok()) else { continue };
        let names_one = names.iter().any(|name| mentions(&text, name));
        if !(names_one || INCLUDING.iter().any(|it| text.contains(it))) {
            continue;
        }
        if names_one && !is_only_in_leaves(&path) && RustInterface::of(&text)?.passes_on(&names) {
            return None;
        }
        files.push(path);
    }
    let leaves = files.iter().flat_map(|it| targets.holding(it)).filter(|it| leaf(it).is_some());
    Some(Vec::from_iter(leaves.map(targets::root).collect::<BTreeSet<_>>()))
}

fn changed_functions(Change { before, after }: &Change) -> Option<Names> {
    let interface = |content: &Content| match content {
        Content::Absent => Some(RustInterface::default()),
        _ => RustInterface::of(content.text()?),
    };
    interface(before)?.changes(&interface(after)?)
}
