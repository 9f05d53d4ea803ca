//! Which [targets](super::targets) of a workspace need checking. Everything here blocks.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::selection::Selection;
use super::targets::{self, Targets, leaf};
use crate::checkers::Affected;
use crate::checkers::discovery::likely::impact;
use crate::checkers::language::extension;
use crate::disk;
use crate::model::change_set::{Change, ChangeSet, Content};
use crate::model::impact::Name;
use crate::model::import_graph::Names;
use crate::model::interface::RustInterface;
use crate::model::text::{Text, mentions};

/// A file with one of these can take in another from anywhere.
const INCLUDING: [&str; 2] = ["#[path", "include!"];
/// Each name is a search of every file.
const MAX_NAMES: usize = 256;
/// About as many targets as can be checked while an edit waits.
const MAX_LIKELY: usize = 8;

/// A file of each target that `changes` can break, or else of those that they likely do.
pub(super) fn affected(targets: &Targets, root: &Path, changes: &ChangeSet) -> Option<Affected> {
    let is_worth_it = |files: &Vec<_>| files.is_empty() || targets.can_be_narrowed();
    if let Some(files) = at_most(targets, root, changes).filter(is_worth_it) {
        return Some(Affected { files, are_all: true });
    }
    let can_guess = targets.are_many() && changes.keys().all(|it| is_own(targets, it));
    can_guess.then(|| Affected { files: likely(targets, root, changes), are_all: false })
}

/// Whether a file is a source of this workspace, rather than of one that it uses.
fn is_own(targets: &Targets, file: &Path) -> bool {
    extension(file) == "rs"
        && targets.holding(file).iter().all(|it| targets.package_of(it).is_some())
}

/// `None` if any target may break.
fn at_most(targets: &Targets, root: &Path, changes: &ChangeSet) -> Option<Vec<PathBuf>> {
    let (own, others): (Vec<_>, Vec<_>) =
        changes.keys().cloned().partition(|it| is_own(targets, it));
    if changes.is_empty() || !own.is_empty() {
        targets.can_be_narrowed().then_some(())?;
    }
    let is_run =
        |file: &Path| targets.holding(file).iter().any(|it| targets.is_run_by_the_build(it));
    let mut names = Names::new();
    for (path, change) in changes {
        if extension(path) != "rs" || targets.holding(path).is_empty() || is_run(path) {
            return None;
        }
        if !targets.is_only_in_leaves(path) {
            // Whether another workspace passes a name on is not seen from here.
            names.extend(changed_names(change).filter(|it| it.is_empty() || own.contains(path))?);
        }
    }
    if names.len() > MAX_NAMES {
        return None;
    }
    let wanted = !names.is_empty() || !others.is_empty();
    let sources: Vec<_> = wanted.then(|| sources(root)).into_iter().flatten().collect();
    let mut concerned = others;
    for (path, saved) in &sources {
        // The changed text may be in memory only.
        let text = changes.get(path).map_or(Some(saved), |it| it.after.text());
        if let Some(text) = text.filter(|text| names.iter().any(|name| mentions(text, name))) {
            if is_run(path)
                || (!targets.is_only_in_leaves(path) && RustInterface::of(text)?.passes_on(&names))
            {
                return None;
            }
            concerned.push(path.clone());
        }
    }
    let including = sources.iter().filter(|(_, text)| takes_in(text, root, &concerned));
    let holders = including.map(|(path, _)| path).chain(&concerned);
    let mut files: Vec<_> = holders.flat_map(|it| roots_of(targets, it)).chain(own).collect();
    files.sort();
    files.dedup();
    Some(files)
}

/// Those that mention a changed name, best together with the type that it is a member of.
fn likely(targets: &Targets, root: &Path, changes: &ChangeSet) -> Vec<PathBuf> {
    let names = changes.iter().flat_map(|(path, change)| impact(path, change).names);
    let names: Vec<_> = names.take(MAX_NAMES).collect();
    let score = |text: &str, Name { word, owner }: &Name| {
        let owner = owner.as_ref().filter(|it| it.starts_with(char::is_uppercase));
        2 * u8::from(mentions(text, word)) + u8::from(owner.is_some_and(|it| mentions(text, it)))
    };
    let scored = |(path, text): (PathBuf, Text)| {
        let best = names.iter().map(|name| score(&text, name)).max().filter(|it| *it > 0)?;
        Some((Reverse(best), path))
    };
    let ranked: BTreeSet<_> = sources(root).filter_map(scored).collect();
    let roots = ranked.into_iter().flat_map(|(_, path)| roots_of(targets, &path));
    let edited: Vec<_> = changes.keys().flat_map(|it| roots_of(targets, it)).collect();
    let mut seen = BTreeSet::from_iter(edited.clone());
    edited.into_iter().chain(roots.filter(|it| seen.insert(it.clone())).take(MAX_LIKELY)).collect()
}

/// The targets in which the compiler can find fault with `files`. `None` if that may be any.
pub(super) fn selection_for(
    targets: &Targets,
    root: &Path,
    files: &[PathBuf],
) -> Option<Selection> {
    if files.is_empty() || !targets.can_be_narrowed() || files.iter().any(|it| exports_a_macro(it))
    {
        return None;
    }
    // A leaf's root, such as `tests/common.rs`, can be a module of others too.
    let leaves = files.iter().flat_map(|it| targets.holding(it)).filter(|it| leaf(it).is_some());
    let modules = leaves.filter_map(|it| Some(format!("mod {};", it.src_path.file_stem()?)));
    let modules: BTreeSet<_> = modules.collect();
    let may_hold_one = |(path, text): &(PathBuf, Text)| {
        takes_in(text, root, files)
            || (modules.iter().any(|it| text.contains(it)) && targets.is_only_in_leaves(path))
    };
    let holders = sources(root).filter(may_hold_one).flat_map(|(path, _)| roots_of(targets, &path));
    Selection::of(targets, &files.iter().cloned().chain(holders).collect::<Vec<_>>())
}

/// Whether a text may include one of `files`. Through a module, it may reach any file of that module's folder.
fn takes_in(text: &str, root: &Path, files: &[PathBuf]) -> bool {
    let names = files.iter().flat_map(|it| it.strip_prefix(root).unwrap_or(it));
    let names = names.filter_map(|it| it.to_str());
    let mut lines = text.lines().filter(|line| INCLUDING.iter().any(|it| line.contains(it)));
    !files.is_empty()
        && lines.any(|line| !line.contains('"') || names.clone().any(|name| line.contains(name)))
}

/// An error in such a file shows only in the crates that use the macro.
pub(super) fn exports_a_macro(path: &Path) -> bool {
    disk::read_text(path).is_ok_and(|text| text.contains("#[macro_export"))
}

/// The root files of the workspace's own targets that can hold a file.
fn roots_of(targets: &Targets, file: &Path) -> Vec<PathBuf> {
    let own = targets.holding(file).into_iter().filter(|it| targets.package_of(it).is_some());
    own.map(targets::root).collect()
}

fn sources(root: &Path) -> impl Iterator<Item = (PathBuf, Text)> {
    let paths = ignore::Walk::new(root).flatten().map(ignore::DirEntry::into_path);
    let with_text = |path: PathBuf| disk::read_text(&path).ok().map(|text| (path, text));
    paths.filter(|it| extension(it) == "rs").filter_map(with_text)
}

fn changed_names(Change { before, after }: &Change) -> Option<Names> {
    // A file that is gone is not asked about, so nothing would select the unit tests that miss it.
    let after = RustInterface::of(after.text()?)?;
    match before {
        Content::Absent => RustInterface::default().changes(&after),
        _ => RustInterface::of(before.text()?)?.changes(&after),
    }
}
