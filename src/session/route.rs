//! Splits an edit among the checkers that it concerns. It blocks.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::attribution::Edit;
use super::checker::{CheckerId, Role};
use super::event::{EditPart, Event, RoutedEdit};
use crate::checkers::discovery::built_output::built_output_remark;
use crate::checkers::discovery::roots::is_aside;
use crate::checkers::spec::Spec;
use crate::config::ReportMode;
use crate::delta::Scope;
use crate::disk;
use crate::files::Tracker;
use crate::model::change_set::{ChangeSet, Content, moves};
use crate::model::count;
use crate::model::report::{Cause, Note, NoteKind};
use crate::pool::{
    Assignment, Context, Slot, add_users, assign_with_readers, quicker_rival, stand_in_previews,
    substitution_notes, take_previews,
};

/// Past this, a change is a checkout or a generator's output, and is not checked file by file.
const MAX_CHANGED_FILES: usize = 5000;
const MAX_SIDE_PROJECTS: usize = 8;

pub(super) fn checker_id(slot: &Slot) -> CheckerId {
    CheckerId {
        name: slot.spec.name.clone(),
        root: slot.root.clone(),
        build: slot.spec.build.clone(),
    }
}

/// The events for an edit, and the slots that they name. `named` files are those that the call was
/// meant to edit.
pub(super) fn route(
    cx: &Context,
    tracker: &Tracker,
    edit: &Edit,
    cause: Cause,
    named: &[PathBuf],
) -> (Vec<Event>, Vec<Arc<Slot>>) {
    let (setup, mut changes, mut events) = (&cx.setup, edit.changes.clone(), git_events(edit));
    // Generated files and packages come and go with every clean build, which breaks nothing.
    changes.retain(|path, it| {
        !tracker.is_followed(path) || ![&it.before, &it.after].contains(&&Content::Absent)
    });
    let changes = &changes;
    let sources = changes.keys().filter(|path| setup.is_source(path) && !tracker.is_followed(path));
    let number = sources.clone().filter(|path| setup.includes(path)).count();
    if number > MAX_CHANGED_FILES {
        events.push(Event::Noted(incomplete(format!(
            "{number} source files changed at once and the limit is {MAX_CHANGED_FILES}, so they were not checked; \
            `aftercheck check` shows all current problems"
        ))));
        return (events, Vec::new());
    }
    events.extend(unreadable_notes(cx, changes).map(Event::Noted));
    let outside = named.iter().filter(|it| !it.starts_with(setup.root()) && setup.is_essential(it));
    let outside =
        outside.map(|it| format!("{} is not checked: it is outside the workspace", setup.name(it)));
    events.extend(outside.map(incomplete).map(Event::NotedOnce));

    let wants_all = setup.config.report == ReportMode::All;
    let untouched: Vec<_> =
        named.iter().filter(|it| wants_all && !changes.contains_key(*it)).collect();
    // A command may have installed the packages that it has written into a manifest.
    let concerns = |spec: &Spec, path: &Path| match cause {
        Cause::Edit if named.iter().any(|it| it == path) => {
            spec.is_concerned_by_the_text(path, changes.get(path))
        }
        _ => spec.is_concerned_by(path, changes.get(path)),
    };
    let edited =
        changes.keys().filter(|it| !tracker.is_followed(it)).chain(untouched.iter().copied());
    let mut assigned = assign_with_readers(cx, edited, changes.keys(), concerns);
    let users = add_users(cx, tracker, &mut assigned);
    events.extend(leave_out_examples(cx, tracker, &mut assigned, &users).map(Event::NotedOnce));
    // A project file alone concerns no checker that has no sources.
    assigned.retain(|Assignment { slot, files }| {
        files.iter().chain(tracker.files_under(&slot.root)).any(|file| slot.spec.claims(file))
    });
    let remarks =
        substitution_notes(cx, &assigned).into_iter().chain(built_output_notes(cx, &assigned));
    events.extend(remarks.map(Event::NotedOnce));
    assigned.retain(|it| it.slot.is_expected());
    let assigned = with_roles(cx, tracker, assigned, &users);

    let part = |(Assignment { slot, files }, role): &(Assignment, Role)| {
        // A project may take in the files of another that lies inside it.
        let inside =
            changes.range(slot.root.clone()..).take_while(|(it, _)| it.starts_with(&slot.root));
        let own = files.iter().filter_map(|path| changes.get_key_value(path)).chain(inside);
        let own = own.filter(|(path, _)| concerns(&slot.spec, path));
        let sources: HashSet<_> =
            files.iter().filter(|it| slot.spec.claims(it) && !slot.spec.per_file).collect();
        let inputs =
            changes.iter().filter(|(path, _)| cx.is_read_by(path, |it| sources.contains(it)));
        let changes: ChangeSet =
            own.chain(inputs).map(|(path, change)| (path.clone(), change.clone())).collect();
        for (path, change) in changes.iter().filter(|(path, _)| slot.spec.shares(path)) {
            slot.equivalent_texts.lock().record(path, change, concerns(&slot.spec, path));
        }
        let mut scope = Scope::of_edited(cx, tracker, slot, &changes);
        scope.first.extend(setup.files_of(&slot.spec, &slot.root, untouched.iter().copied()));
        if matches!(role, Role::Preview(_)) && slot.spec.previews.is_none() {
            scope.first = files.iter().filter(|it| slot.spec.claims(it)).cloned().collect();
        }
        let (id, spec) = (checker_id(slot), Arc::clone(&slot.spec));
        EditPart { id, spec, changes, scope, role: role.clone() }
    };
    let parts: Vec<_> = assigned.iter().map(part).collect();
    let first = BTreeSet::from_iter(named);
    let files = named
        .iter()
        .filter(|it| setup.is_source(it))
        .chain(sources.filter(|it| !first.contains(it)));
    let files = files.filter(|path| path.to_str().is_some()).cloned().collect();
    let cause = if edit.is_doubtful { Cause::Unknown } else { cause };
    if !parts.is_empty() {
        events.push(Event::Edited(RoutedEdit { cause, files, moves: moves(changes), parts }));
    }
    (events, assigned.into_iter().map(|(it, _)| it.slot).collect())
}

/// Takes out the examples and the like that are projects of their own and use the edited files, if there
/// are so many that starting their checkers would take minutes.
fn leave_out_examples(
    cx: &Context,
    tracker: &Tracker,
    assigned: &mut Vec<Assignment>,
    users: &[(Arc<Slot>, Arc<Slot>)],
) -> Option<Note> {
    let aside: Vec<_> =
        users.iter().map(|it| &it.0).filter(|it| is_aside(&it.root, cx.setup.root())).collect();
    aside.get(MAX_SIDE_PROJECTS)?;
    assigned.retain(|it| !aside.iter().any(|slot| Arc::ptr_eq(slot, &it.slot)));
    let files = aside
        .iter()
        .flat_map(|it| tracker.files_under(&it.root).filter(|file| it.spec.claims(file)));
    let (files, example) = (count(files.count(), "file"), cx.setup.name(&aside[0].root));
    let why = format!(
        "{files} in {} projects such as {example} are not checked for edits outside them; `aftercheck check` checks them",
        aside.len()
    );
    Some(Note::new(NoteKind::Info, why))
}

/// Says why each checker is asked, and adds the previews. `users` has each mere user with the slot that it uses.
fn with_roles(
    cx: &Context,
    tracker: &Tracker,
    mut assigned: Vec<Assignment>,
    users: &[(Arc<Slot>, Arc<Slot>)],
) -> Vec<(Assignment, Role)> {
    let used_by = |slot: &Arc<Slot>| users.iter().find(|(user, _)| Arc::ptr_eq(user, slot));
    let mut previews = take_previews(&mut assigned);
    previews.extend(stand_in_previews(cx, &assigned));
    for Assignment { slot: main, files } in assigned.iter().filter(|it| used_by(&it.slot).is_none())
    {
        let own = main.spec.has_an_interim_answer().then(|| Arc::clone(main));
        let slot = own.or_else(|| quicker_rival(cx, tracker, main)).filter(|it| it.can_start());
        previews
            .extend(slot.map(|slot| (Assignment { slot, files: files.clone() }, Arc::clone(main))));
    }
    let previews = previews.into_iter().map(|(it, main)| (it, Role::Preview(checker_id(&main))));
    let with_role = |it: Assignment| {
        let role = used_by(&it.slot).map_or(Role::Owner, |(_, used)| Role::User(checker_id(used)));
        (it, role)
    };
    assigned.into_iter().map(with_role).chain(previews).collect()
}

/// What came with another commit is nobody's doing.
fn git_events(edit: &Edit) -> Vec<Event> {
    let checked_out = edit.checkout.as_ref().map(|it| it.checked_out.clone()).unwrap_or_default();
    let note = edit.checkout.as_ref().map(|checkout| {
        let files = count(checked_out.len(), "file");
        let what = match &checkout.head_move {
            Some(what) => format!("HEAD moved ({what}) and {files} followed"),
            None => format!("git changed {files}"),
        };
        Note::new(NoteKind::Info, format!("{what}; their problems count as old"))
    });
    let swapped = edit.git_swapped_files.then_some(Event::GitSwappedFiles(checked_out));
    swapped.into_iter().chain(note.map(Event::Noted)).collect()
}

fn unreadable_notes(cx: &Context, changes: &ChangeSet) -> impl Iterator<Item = Note> {
    let opaque = changes.iter().filter(|(_, change)| matches!(change.after, Content::Opaque(_)));
    let essential =
        opaque.filter(|(path, _)| cx.setup.is_essential(path) && cx.setup.includes(path));
    essential.filter_map(|(path, _)| {
        let error = disk::read_text(path).err()?;
        Some(incomplete(format!("{} is not checked: {error}", cx.setup.name(path))))
    })
}

/// Where an edit cannot be traced into the packages that use its files.
fn built_output_notes(cx: &Context, assigned: &[Assignment]) -> impl Iterator<Item = Note> {
    let packages =
        assigned.iter().filter(|it| it.slot.spec.is_project_file("package.json".as_ref()));
    let sources = packages.filter_map(|it| it.files.iter().find(|file| it.slot.spec.claims(file)));
    // Each project that uses a package has the same files.
    let sources = sources.collect::<BTreeSet<_>>().into_iter();
    let remarks = sources.filter_map(|file| built_output_remark(file, cx.setup.root()));
    remarks.map(|remark| Note::new(NoteKind::Info, remark))
}

fn incomplete(message: String) -> Note {
    Note::new(NoteKind::Incomplete, message)
}
