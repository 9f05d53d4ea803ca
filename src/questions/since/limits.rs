//! Where two sides differ in something that cannot be compared.

use std::path::Path;

use crate::checkers::discovery::dependencies::need_other_packages;
use crate::config::load::PROJECT_FILE;
use crate::disk;
use crate::files::git::{Sides, Unshown};
use crate::model::change_set::{ChangeSet, Content};
use crate::model::report::{Note, NoteKind};
use crate::pool::Context;

pub(super) fn notes(
    cx: &Context,
    sides: &Sides,
    changes: &ChangeSet,
) -> impl Iterator<Item = Note> {
    let shared = [packages_note(cx, changes), settings_note(cx, sides)];
    unchecked_notes(cx, sides, changes).into_iter().chain(shared.into_iter().flatten())
}

/// The changes that no checker can be shown.
fn unchecked_notes(cx: &Context, sides: &Sides, changes: &ChangeSet) -> Vec<Note> {
    let setup = &cx.setup;
    let opaque = changes.iter().filter(|(_, it)| matches!(it.after, Content::Opaque(_)));
    let sources = opaque.filter(|(path, _)| setup.is_essential(path) && setup.includes(path));
    let files = sources.filter_map(|(path, _)| {
        Some(format!("{} is not checked: {}", setup.name(path), disk::read_text(path).err()?))
    });
    let unshown = sides.unshown.iter().filter_map(|(path, why)| {
        let may_be_code =
            setup.is_essential(path) || (*why == Unshown::Link && path.extension().is_none());
        let what = match why {
            Unshown::Submodule => "is a submodule that has changed and is not checked out",
            Unshown::Link if may_be_code => "is a link that has changed",
            Unshown::NotText if may_be_code => "is staged with a content that is not text",
            Unshown::Name if may_be_code => "has changed under a name that is not Unicode",
            _ => return None,
        };
        setup
            .includes(path)
            .then(|| format!("{} {what}, so what that breaks is not known", setup.name(path)))
    });
    // Roots are found on disk.
    let is_of_a_project =
        |path: &Path| setup.catalog.specs().iter().any(|it| it.is_project_file(path));
    let unsaved = changes.iter().filter(|(path, it)| {
        it.after != Content::Absent && !path.exists() && is_of_a_project(path)
    });
    let unsaved = unsaved.map(|(path, _)| {
        format!("{0} is staged and not on disk, so it cannot choose the checkers; run `git restore {0}`", setup.name(path))
    });
    files.chain(unshown).chain(unsaved).map(|why| Note::new(NoteKind::Incomplete, why)).collect()
}

fn packages_note(cx: &Context, changes: &ChangeSet) -> Option<Note> {
    let (path, _) = changes.iter().find(|(path, change)| need_other_packages(path, change))?;
    let message = format!(
        "by {}, the two sides need different packages; both were checked with those that are installed, \
         so an error that comes only of a changed package counts as old, and only a plain check shows it",
        cx.setup.name(path)
    );
    Some(Note::new(NoteKind::Info, message))
}

/// Its commands are trusted only as it is saved, and a rule must weigh the same on both sides for errors to pair.
fn settings_note(cx: &Context, sides: &Sides) -> Option<Note> {
    let path = cx.setup.root().join(PROJECT_FILE);
    let message =
        format!("{PROJECT_FILE} has changed, and both sides were judged by the saved one");
    [&sides.before, &sides.after]
        .iter()
        .any(|side| side.contains_key(&path))
        .then(|| Note::new(NoteKind::Info, message))
}
