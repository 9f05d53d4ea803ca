//! Which files to check after a change, and in what order.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::pool::Slot;
use super::tree::Tree;
use super::{Workspace, unblock};
use crate::checkers::language::{self, Linking};
use crate::disk;
use crate::files::content::{Change, Changes, Content};
use crate::model::impact::imports::{Imports, Module};
use crate::model::impact::{Impact, Name, mentions};
use crate::model::text::Text;

/// With no more files than this mentioning a name, all are checked, whatever they import.
const FEW: usize = 6;
/// With more files than this using a member of that name, most mean another type's.
const MAX_MEMBER_USERS: usize = 24;

/// The files of one checker that some changes may have broken, besides the changed ones.
#[derive(Default)]
pub(crate) struct OuterRings {
    /// Ring 2, waited for.
    pub(crate) likely: Vec<PathBuf>,
    /// Ring 3, checked when there is time.
    pub(crate) rest: Vec<PathBuf>,
}

impl Workspace {
    pub(crate) async fn outer_rings(&self, slot: &Arc<Slot>, changes: &Arc<Changes>) -> OuterRings {
        let spec = &slot.spec;
        let can_be_used = |path: &PathBuf| {
            spec.is_project_file(path)
                || (spec.claims(path) && !spec.per_file && language::linking(path).is_some())
        };
        if spec.whole_project || !changes.keys().any(can_be_used) {
            return OuterRings::default();
        }
        let mut others = self.files_of(slot).await;
        others.retain(|path| !changes.contains_key(path));
        if changes.keys().any(|path| spec.is_project_file(path)) {
            return OuterRings { likely: others, rest: Vec::new() };
        }
        let (spec, root, changes) = (Arc::clone(spec), slot.root.clone(), Arc::clone(changes));
        unblock(move || {
            let mut project = Project { root: &root, paths: &others, texts: None };
            let sources = changes.iter().filter(|(path, _)| spec.claims(path));
            let likely: BTreeSet<_> =
                sources.flat_map(|(path, change)| project.dependents(path, change)).collect();
            let (likely, rest) = others.iter().cloned().partition(|path| likely.contains(path));
            OuterRings { likely, rest }
        })
        .await
    }

    /// Finding their roots takes a while in a large tree, and must not hold up the next look.
    async fn files_of(&self, slot: &Arc<Slot>) -> Vec<PathBuf> {
        let (this, slot, spec, root) =
            (self.clone(), Arc::clone(slot), Arc::clone(&slot.spec), slot.root.clone());
        let claimed = move |_: &_, tree: &mut Tree| -> Vec<_> {
            tree.timeline.files_under(&root).filter(|path| spec.claims(path)).cloned().collect()
        };
        let files = self.look(Vec::new(), claimed).await;
        unblock(move || this.owned_by(&slot, files.iter())).await
    }
}

/// Whether some changes touch nothing that another file could name.
pub(crate) fn stays_in_bodies(slot: &Slot, changes: &Changes) -> bool {
    let reaches_out = |(path, change): (&PathBuf, &Change)| {
        slot.spec.is_project_file(path)
            || (slot.spec.claims(path) && impact(path, change) != Impact::default())
    };
    changes.len() <= FEW && !changes.iter().any(reaches_out)
}

/// The other files, read only if a change reaches beyond its own.
struct Project<'a> {
    root: &'a Path,
    paths: &'a [PathBuf],
    texts: Option<Vec<(&'a PathBuf, Text)>>,
}

impl<'a> Project<'a> {
    fn dependents(&mut self, path: &Path, change: &Change) -> Vec<&'a PathBuf> {
        let Some(linking) = language::linking(path) else { return Vec::new() };
        let (comment, mut impact) = (language::comment_marker(path), impact(path, change));
        if impact == Impact::default() {
            return Vec::new();
        }
        let read = |path: &'a PathBuf| Some((path, disk::read_text(path).ok()?));
        let files = self.texts.get_or_insert_with(|| self.paths.iter().filter_map(read).collect());
        let module = Module::at(path);
        let mut found = Vec::new();
        if impact.reaches_all_importers {
            let imports_it = |text: &Text| {
                module.is_named_in(text)
                    && (linking != Linking::Imports || Imports::of(text).any_from(&module))
            };
            found.extend(files.iter().filter(|(_, text)| imports_it(text)).map(|(path, _)| *path));
        }
        // What a new file declares, nobody can have used without importing it.
        if change.before == Content::Absent && linking == Linking::Imports {
            return found;
        }
        if linking == Linking::Includes {
            let macros = macros_over(files, &impact.names, comment);
            impact.names.extend(macros.into_iter().map(|word| Name { word, owner: None }));
        }
        for name in &impact.names {
            let mut mentioning: Vec<_> =
                files.iter().filter(|(_, text)| mentions(text, &name.word)).collect();
            // How a sibling project passes its names on is not seen from here.
            if linking == Linking::Imports && path.starts_with(self.root) && mentioning.len() > FEW
            {
                found.extend(importers(files, &module, name));
                // A member can be used on a value whose type the file never imports.
                let access = format!(".{}", name.word);
                mentioning.retain(|(_, text)| name.owner.is_some() && text.contains(&access));
                if mentioning.len() > MAX_MEMBER_USERS {
                    continue;
                }
            }
            found.extend(mentioning.into_iter().map(|(path, _)| *path));
        }
        found
    }
}

fn impact(path: &Path, change: &Change) -> Impact {
    let text = |content: &Content| content.text().cloned().unwrap_or_default();
    let mut impact =
        Impact::of(&text(&change.before), &text(&change.after), language::comment_marker(path));
    impact.reaches_all_importers |= change.before.text().is_none() || change.after.text().is_none();
    impact
}

/// The files that get a common name from `module`, directly or through files that pass it on.
fn importers<'a>(files: &[(&'a PathBuf, Text)], module: &Module, name: &Name) -> Vec<&'a PathBuf> {
    let imported = name.owner.as_ref().unwrap_or(&name.word);
    let mut unreached: Vec<_> =
        files.iter().map(|(path, text)| (*path, text, Imports::of(text))).collect();
    let mut providers = vec![module.clone()];
    let mut found = Vec::new();
    while let Some(provider) = providers.pop() {
        // A member can be used on a value that a function of the module returns.
        let reaches = |imports: &Imports<'_>| {
            imports.takes(imported, &provider)
                || (name.owner.is_some() && provider == *module && imports.any_from(module))
        };
        for (path, text, _) in unreached.extract_if(.., |(_, _, imports)| reaches(imports)) {
            providers.push(Module::at(path));
            found.extend(mentions(text, &name.word).then_some(path));
        }
    }
    found
}

/// The macros, in any header, that expand to one of `names` in the end.
fn macros_over(
    files: &[(&PathBuf, Text)],
    names: &BTreeSet<Name>,
    comment: &str,
) -> BTreeSet<String> {
    let mut words: BTreeSet<_> = names.iter().map(|name| name.word.clone()).collect();
    loop {
        let known = words.len();
        for (_, header) in files.iter().filter(|(path, _)| language::linking(path).is_some()) {
            if words.iter().any(|word| mentions(header, word)) {
                words.extend(Impact::macros_using(header, comment, &words));
            }
        }
        if words.len() == known {
            return words;
        }
    }
}
