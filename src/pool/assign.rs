//! Gives files to the slots of their checkers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::context::Context;
use super::slot::Slot;
use crate::checkers::discovery::locate::Candidates;
use crate::checkers::discovery::program::{Program, Source};
use crate::checkers::discovery::python;
use crate::checkers::discovery::router::Reason;
use crate::checkers::discovery::setup::Project;
use crate::checkers::discovery::site::Site;
use crate::checkers::discovery::standing::{Standing, standing};
use crate::checkers::spec::Spec;
use crate::files::Tracker;
use crate::model::report::{Note, NoteKind};

/// With more files than this, loading a project takes about as long as an edit may wait.
pub(crate) const LARGE_PROJECT: usize = 400;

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

/// Like [`assign`], and also the slots of the sources that read any of the `changed` files.
pub(crate) fn assign_with_readers<'a>(
    cx: &Context,
    files: impl Iterator<Item = &'a PathBuf>,
    changed: impl Iterator<Item = &'a PathBuf>,
    wants: impl Fn(&Spec, &Path) -> bool,
) -> Vec<Assignment> {
    let files: BTreeSet<_> = files.cloned().collect();
    let readers = cx.readers(changed);
    assign(cx, files.union(&readers), |spec, path| {
        (files.contains(path) && wants(spec, path))
            || (readers.contains(path) && spec.claims(path) && !spec.per_file)
    })
}

/// Gives each project's files to the projects that use it, too. Returns those that have no files but
/// such, each with the one that it uses.
///
/// Their linters are left out: they would seldom find what their compilers do not, and each is slow to start.
pub(crate) fn add_users(
    cx: &Context,
    tracker: &Tracker,
    assigned: &mut Vec<Assignment>,
) -> Vec<(Arc<Slot>, Arc<Slot>)> {
    let mut added = Vec::new();
    for Assignment { slot, files } in assigned.clone() {
        let Spec { per_file, is_a_linter, previews, .. } = &*slot.spec;
        if *per_file || *is_a_linter || previews.is_some() || !slot.can_start() {
            continue;
        }
        let used = Project { spec: Arc::clone(&slot.spec), root: slot.root.clone(), files };
        let mut siblings = cx.shared.siblings.lock();
        let mut users = siblings.users_of(&cx.setup, tracker, &used);
        let projects: Vec<_> = users.iter().chain([&used]).collect();
        let importers = siblings.importers_of(&cx.setup, tracker, &projects, &used.files);
        drop(siblings);
        users.extend(importers);
        for Project { spec, root, files } in users {
            let is_it =
                |it: &&mut Assignment| it.slot.root == root && it.slot.spec.name == spec.name;
            if let Some(known) = assigned.iter_mut().find(is_it) {
                known.files.extend(files);
            } else {
                let other = cx.slot(&spec, &root);
                // One that imports from another language in its own folder is no mere user.
                if spec.shares_role_with(&slot.spec)
                    || !files.iter().any(|it| it.starts_with(&root))
                {
                    added.push((Arc::clone(&other), Arc::clone(&slot)));
                }
                assigned.push(Assignment { slot: other, files });
            }
        }
    }
    added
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

/// The stand-ins among `assigned` that have files of an adopted checker, each with those files and
/// that checker's slot.
pub(crate) fn stand_in_previews(
    cx: &Context,
    assigned: &[Assignment],
) -> Vec<(Assignment, Arc<Slot>)> {
    let (mut router, mut previews) = (cx.setup.router(), Vec::new());
    for Assignment { slot, files } in
        assigned.iter().filter(|it| it.slot.spec.stands_in && it.slot.can_start())
    {
        for main in assigned {
            let is_mains = |file: &&PathBuf| matches!(standing(&mut router, &slot.spec, file, ""), Standing::Preview(it) if it.name == main.slot.spec.name);
            let files: Vec<_> = files
                .iter()
                .filter(|it| slot.spec.claims(it) && main.files.contains(it))
                .filter(is_mains)
                .cloned()
                .collect();
            if !files.is_empty() {
                previews
                    .push((Assignment { slot: Arc::clone(slot), files }, Arc::clone(&main.slot)));
            }
        }
    }
    previews
}

/// The quicker checker that previews this one, if its project is large enough to need that.
pub(crate) fn quicker_rival(cx: &Context, tracker: &Tracker, main: &Slot) -> Option<Arc<Slot>> {
    let spec = cx.setup.catalog.named(main.spec.previewed_by.as_ref()?)?;
    let mut files = tracker.files_under(&main.root).filter(|file| spec.claims(file));
    files.nth(LARGE_PROJECT).map(|_| cx.slot(spec, &main.root))
}

/// Where what runs is not what the project asks for, and why.
pub(crate) fn substitution_notes(cx: &Context, assigned: &[Assignment]) -> Vec<Note> {
    let (site, mut router) = (&cx.setup.site, cx.setup.router());
    let mut notes = cx.setup.config.provenance.notices.clone();
    for Assignment { slot, files } in assigned {
        let Slot { spec, root, candidates, .. } = &**slot;
        let effects = spec.side_effects_at(root).filter(|_| slot.can_start() && !spec.is_imposed());
        notes.extend(effects.map(|it| {
            format!(
                "{0}: {it} To turn it off, the user can set `lsp.servers.{0}.enabled = false`",
                spec.name
            )
        }));
        let route = files.first().and_then(|file| router.route(spec, file));
        if let Some(Reason::InsteadOf(wanted, why)) = route.as_ref().map(|route| &route.reason) {
            let absent = Candidates::find(wanted, site, root);
            // Nobody misses a default that they never installed.
            if absent.refusal.is_some() || !matches!(**why, Reason::Default) {
                let instead = format!("{} checks instead", spec.name);
                notes.push(absent.explain_absence(wanted, site, &instead));
            }
        }
        let is_adopted =
            route.as_ref().is_some_and(|it| matches!(it.reason, Reason::Configured(_)));
        let declared_by = route.as_ref().and_then(|it| it.usage.declared_by.as_ref());
        let consequence = match candidates.programs.first() {
            None if spec.optional && (is_adopted || candidates.in_project.is_some()) => {
                "it is not asked".to_owned()
            }
            Some(other) if candidates.refusal.is_some() && candidates.in_project.is_some() => {
                format!("{} runs instead", cx.setup.name(other.file()))
            }
            Some(other) => {
                let file = declared_by.filter(|_| is_a_substitute(other, slot, site));
                notes.extend(file.map(|file| format!(
                    "the {} that {} declares is not installed, so {} runs instead; ask the user to install the project's dependencies",
                    spec.name, cx.setup.name(file), cx.setup.name(other.file())
                )));
                continue;
            }
            None => continue,
        };
        notes.push(candidates.explain_absence(spec, site, &consequence));
    }
    notes.into_iter().map(|note| Note::new(NoteKind::Info, note)).collect()
}

/// Whether a program is another than the one that the project declares. Without an environment or a
/// lock file, a Python project's own tools are those on `PATH`.
fn is_a_substitute(program: &Program, Slot { spec, root, .. }: &Slot, site: &Site) -> bool {
    match program.source {
        _ if spec.has_chosen_command() || site.is_restricted => false,
        Source::Project => false,
        Source::Path if spec.checks_python() => python::has_an_environment(root, site),
        Source::Path | Source::Installed => true,
    }
}
