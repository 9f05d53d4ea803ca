//! Deals files out to the checkers' slots.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Workspace;
use super::pool::Slot;
use crate::checkers::discovery::locate::Candidates;
use crate::checkers::discovery::node::built_output_remark;
use crate::checkers::discovery::router::{Reason, Router};
use crate::checkers::spec::Spec;
use crate::model::report::{Note, NoteKind};

/// A checker, and files for it.
pub(crate) type Assignment = (Arc<Slot>, Vec<PathBuf>);

impl Workspace {
    pub(super) fn router(&self) -> Router<'_> {
        Router::new(self.catalog(), self.site())
    }

    /// The slots whose checker `wants` any of `files`, in the catalog's order.
    pub(crate) fn assign<'a>(
        &self,
        files: impl Iterator<Item = &'a PathBuf>,
        wants: impl Fn(&Spec, &Path) -> bool,
    ) -> Vec<Assignment> {
        let groups = self.group(files, wants).into_iter();
        groups.map(|(spec, root, files)| (self.slot(spec, &root), files)).collect()
    }

    pub(super) fn group<'a>(
        &self,
        files: impl Iterator<Item = &'a PathBuf>,
        wants: impl Fn(&Spec, &Path) -> bool,
    ) -> Vec<(&Arc<Spec>, PathBuf, Vec<PathBuf>)> {
        let files: Vec<_> = files.collect();
        let (mut router, mut groups) = (self.router(), Vec::new());
        for spec in self.catalog().specs() {
            let mut by_root: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for &file in files.iter().filter(|file| wants(spec, file) && self.includes(file)) {
                if let Some(route) = router.route(spec, file) {
                    by_root.entry(route.root.folder.clone()).or_default().push(file.clone());
                }
            }
            groups.extend(by_root.into_iter().map(|(root, files)| (spec, root, files)));
        }
        groups
    }

    /// Each file with the root at which `spec` checks it, if it does.
    pub(crate) fn roots_of(
        &self,
        spec: &Spec,
        files: Vec<PathBuf>,
    ) -> Vec<(PathBuf, Option<PathBuf>)> {
        let mut router = self.router();
        let with_root = |file: PathBuf| {
            let root = router.route(spec, &file).map(|route| route.root.folder.clone());
            (file, root)
        };
        files.into_iter().map(with_root).collect()
    }

    /// Those of `files` that one slot checks.
    pub(crate) fn owned_by<'a>(
        &self,
        slot: &Slot,
        files: impl Iterator<Item = &'a PathBuf>,
    ) -> Vec<PathBuf> {
        let mut router = self.router();
        let is_its_own = |path: &&PathBuf| {
            slot.spec.claims(path)
                && self.includes(path)
                && router.route(&slot.spec, path).is_some_and(|it| it.root.folder == slot.root)
        };
        files.filter(is_its_own).cloned().collect()
    }

    /// Takes out the checkers that only add to another one here, each with that other.
    pub(crate) fn take_supplements(assigned: &mut Vec<Assignment>) -> Vec<(Arc<Slot>, Arc<Slot>)> {
        let can_lead = |(slot, _): &&Assignment| slot.spec.whole_project && slot.can_start();
        let mains: Vec<_> = assigned.iter().filter(can_lead).cloned().collect();
        let mut taken = Vec::new();
        assigned.retain(|(slot, files)| {
            let main = mains.iter().find(|(_, covered)| {
                slot.spec.supplement && files.iter().any(|file| covered.contains(file))
            });
            taken.extend(main.map(|(main, _)| (Arc::clone(slot), Arc::clone(main))));
            main.is_none()
        });
        taken
    }

    /// Where an edit of these files cannot be followed into the projects that use them.
    pub(crate) fn limits_of_reach(&self, assigned: &[Assignment]) -> Vec<Note> {
        let of_packages =
            assigned.iter().filter(|(slot, _)| slot.spec.is_project_file("package.json".as_ref()));
        let sources = of_packages
            .filter_map(|(slot, files)| files.iter().find(|file| slot.spec.claims(file)));
        let remarks = sources.filter_map(|file| built_output_remark(file, self.root()));
        remarks.map(|remark| Note::new(NoteKind::Info, remark)).collect()
    }

    /// Where what runs is not what the project asks for, and why.
    pub(crate) fn remarks(&self, assigned: &[Assignment]) -> Vec<Note> {
        let mut remarks = self.config().provenance.notices.clone();
        let mut router = self.router();
        for (slot, files) in assigned {
            let Slot { spec, root, candidates, .. } = &**slot;
            let route = files.first().and_then(|file| router.route(spec, file));
            if let Some(Reason::InsteadOf(wanted, why)) = route.as_ref().map(|route| &route.reason)
            {
                let absent = Candidates::find(wanted, self.site(), root);
                // Nobody misses a default that they never installed.
                if absent.refusal.is_some() || !matches!(**why, Reason::Default) {
                    let instead = format!("{} checks instead", spec.name);
                    remarks.push(absent.explain_absence(wanted, self.site(), &instead));
                }
            }
            let consequence = match candidates.programs.first() {
                _ if candidates.refusal.is_none() || candidates.in_project.is_none() => continue,
                Some(other) => format!("{} runs instead", self.name(other.file())),
                None if spec.optional => format!("{} is not asked", spec.name),
                None => continue,
            };
            remarks.push(candidates.explain_absence(spec, self.site(), &consequence));
        }
        remarks.into_iter().map(|remark| Note::new(NoteKind::Info, remark)).collect()
    }
}
