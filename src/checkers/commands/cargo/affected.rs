//! Which [leaves](super::targets) of a workspace need checking. Everything here blocks.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::targets::{self, Leaves, Targets, leaf};
use crate::checkers::Affected;
use crate::checkers::language::extension;
use crate::disk;
use crate::model::change_set::{Change, ChangeSet, Content};
use crate::model::impact::{Impact, Name};
use crate::model::import_graph::Names;
use crate::model::interface::RustInterface;
use crate::model::text::mentions;

/// A file with one of these can take in another from anywhere.
const INCLUDING: [&str; 2] = ["#[path", "include!"];
/// Each name is a search of every file.
const MAX_NAMES: usize = 256;
/// About as many leaves as can be checked while an edit waits.
const MAX_LIKELY: usize = 8;

/// The root files of the leaves that `changes` can break, or else of those that they likely do.
pub(super) fn affected(targets: &Targets, root: &Path, changes: &ChangeSet) -> Option<Affected> {
    if let Some(files) = at_most(targets, root, changes) {
        return Some(Affected { files, are_all: true });
    }
    let can_guess = targets.has_many_leaves() && changes.keys().all(|it| extension(it) == "rs");
    can_guess.then(|| Affected { files: likely(targets, root, changes), are_all: false })
}

/// `None` if any leaf may break.
fn at_most(targets: &Targets, root: &Path, changes: &ChangeSet) -> Option<Vec<PathBuf>> {
    let is_only_in_leaves = |file: &Path| targets.is_only_in_leaves(file);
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

/// Those that mention a changed name, best together with the type that it is a member of.
fn likely(targets: &Targets, root: &Path, changes: &ChangeSet) -> Vec<PathBuf> {
    let changed_names = |Change { before, after }: &Change| {
        let [before, after] = [before, after].map(|it| it.text().map_or("", |text| &**text));
        Impact::of(before, after, "//").names
    };
    let names: Vec<_> = changes.values().flat_map(changed_names).take(MAX_NAMES).collect();
    let score = |text: &str, Name { word, owner }: &Name| {
        let owner = owner.as_ref().filter(|it| it.starts_with(char::is_uppercase));
        2 * u8::from(mentions(text, word)) + u8::from(owner.is_some_and(|it| mentions(text, it)))
    };
    let scored = |path: PathBuf| {
        let text = disk::read_text(&path).ok()?;
        let best = names.iter().map(|name| score(&text, name)).max().filter(|it| *it > 0)?;
        Some((Reverse(best), path))
    };
    let in_leaves = sources(root).filter(|it| targets.is_only_in_leaves(it));
    let ranked: BTreeSet<_> = in_leaves.filter_map(scored).collect();
    let roots = ranked.into_iter().flat_map(|(_, path)| leaf_roots(targets, &[path]));
    let mut seen = BTreeSet::new();
    roots.filter(|it| seen.insert(it.clone())).take(MAX_LIKELY).collect()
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
    // Through a module that it takes in, it may reach any file of that module's folder.
    let names = files
        .iter()
        .flat_map(|it| it.strip_prefix(root).unwrap_or(it))
        .filter_map(|it| it.to_str());
    let takes_one_in = |path: &PathBuf| {
        let text = disk::read_text(path).unwrap_or_default();
        let mut lines = text.lines().filter(|line| INCLUDING.iter().any(|it| line.contains(it)));
        lines.any(|line| !line.contains('"') || names.clone().any(|name| line.contains(name)))
    };
    let mut holders = files.iter().chain(including.iter().filter(|it| takes_one_in(it)));
    let with_unit_tests = files.is_empty() || holders.any(|it| !targets.is_only_in_leaves(it));
    targets.leaves_of(&[files, &leaf_roots(targets, &including)].concat(), with_unit_tests)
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
    // A file that is gone is not asked about, so nothing would select the unit tests that miss it.
    let after = RustInterface::of(after.text()?)?;
    match before {
        Content::Absent => RustInterface::default().changes(&after),
        _ => RustInterface::of(before.text()?)?.changes(&after),
    }
}
