//! Gives files to the slots of their checkers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::context::Context;
use super::slot::Slot;
use crate::checkers::discovery::locate::Candidates;
use crate::checkers::discovery::router::Reason;
use crate::checkers::discovery::setup::Project;
use crate::checkers::spec::Spec;
use crate::files::Tracker;
use crate::model::report::{Note, NoteKind};

/// A checker, and files for it.
#[derive(Clone)]
pub(crate) struct Assignment {
    pub(crate) slot: Arc<Slot>,
    pub(crate) files: Vec<PathBuf>,
}

/// The slots whose checker `wants` any of `files`, in the catalog's order.
pub(crate) fn assign<'a>(
    cx: &Context,
    files: impl IntoIterator<Item = &'a PathBuf>,
    wants: impl Fn(&Spec, &Path) -> bool,
) -> Vec<Assignment> {
    let assignment =
        |it: Project| Assignment { slot: cx.slot(&it.spec, &it.root), files: it.files };
    cx.setup.projects(files, wants).into_iter().map(assignment).collect()
}

/// Gives each project's files to the projects that use it, too.
pub(crate) fn add_users(cx: &Context, tracker: &Tracker, assigned: &mut Vec<Assignment>) {
    for Assignment { slot, files } in assigned.clone() {
        if slot.spec.per_file || slot.spec.previews.is_some() || !slot.can_start() {
            continue;
        }
        let used = Project { spec: Arc::clone(&slot.spec), root: slot.root.clone(), files };
        let users = cx.shared.siblings.lock().users_of(&cx.setup, tracker, &used);
        for Project { spec, root, files } in users {
            match assigned
                .iter_mut()
                .find(|it| it.slot.root == root && it.slot.spec.name == spec.name)
            {
                Some(known) => known.files.extend(files),
                None => assigned.push(Assignment { slot: cx.slot(&spec, &root), files }),
            }
        }
    }
}

/// Takes out the checkers that only preview another one here, each with that other's slot.
pub(crate) fn take_previews(assigned: &mut Vec<Assignment>) -> Vec<(Assignment, Arc<Slot>)> {
    let (all, mut previews) = (assigned.clone(), Vec::new());
    assigned.retain(|preview| {
        let is_its_main = |main: &&Assignment| {
            preview.slot.spec.is_a_preview_of(&main.slot.spec)
                && main.slot.can_start()
                && !BTreeSet::from_iter(&main.files).is_disjoint(&preview.files.iter().collect())
        };
        let main = all.iter().find(is_its_main);
        previews.extend(main.map(|main| (preview.clone(), Arc::clone(&main.slot))));
        main.is_none()
    });
    previews
}

/// Where what runs is not what the project asks for, and why.
pub(crate) fn substitution_notes(cx: &Context, assigned: &[Assignment]) -> Vec<Note> {
    let (site, mut router) = (&cx.setup.site, cx.setup.router());
    let mut notes = cx.setup.config.provenance.notices.clone();
    for Assignment { slot, files } in assigned {
        let Slot { spec, root, candidates, .. } = &**slot;
        let route = files.first().and_then(|file| router.route(spec, file));
        if let Some(Reason::InsteadOf(wanted, why)) = route.as_ref().map(|route| &route.reason) {
            let absent = Candidates::find(wanted, site, root);
            // Nobody misses a default that they never installed.
            if absent.refusal.is_some() || !matches!(**why, Reason::Default) {
                let instead = format!("{} checks instead", spec.name);
                notes.push(absent.explain_absence(wanted, site, &instead));
            }
        }
        let consequence = match candidates.programs.first() {
            _ if candidates.refusal.is_none() || candidates.in_project.is_none() => continue,
            Some(other) => format!("{} runs instead", cx.setup.name(other.file())),
            None if spec.optional => format!("{} is not asked", spec.name),
            None => continue,
        };
        notes.push(candidates.explain_absence(spec, site, &consequence));
    }
    notes.into_iter().map(|note| Note::new(NoteKind::Info, note)).collect()
}
