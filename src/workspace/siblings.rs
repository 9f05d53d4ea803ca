//! The other projects of a workspace that a change in one may break.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Workspace;
use super::pool::Slot;
use super::routes::Assignment;
use super::tree::Tree;
use crate::checkers::discovery::links::{Links, offered_name};
use crate::checkers::spec::Spec;
use crate::disk::ChangeKind;
use crate::files::timeline::Revision;
use crate::model::digest;

/// By checker and root, each with the revision at which it was true.
#[derive(Default)]
pub(super) struct KnownLinks {
    links: HashMap<Key, (Revision, Arc<Links>)>,
    users: HashMap<Key, KnownUsers>,
}

type Key = (String, PathBuf);

struct KnownUsers {
    revision: Revision,
    /// A digest of what else decides the roots: the caller, and the folders that are not followed.
    setting: u64,
    users: Vec<Key>,
}

struct Project<'a> {
    spec: &'a Arc<Spec>,
    root: PathBuf,
    files: Vec<PathBuf>,
}

impl Workspace {
    /// Adds the slots of the projects that use those with these files.
    pub(crate) fn add_users(&self, tree: &mut Tree, assigned: &mut Vec<Assignment>) {
        for (slot, files) in assigned.clone() {
            if slot.spec.per_file || slot.spec.supplement || !slot.can_start() {
                continue;
            }
            for user in self.users_of(tree, &slot, &files) {
                if !assigned.iter().any(|(known, _)| Arc::ptr_eq(known, &user)) {
                    assigned.push((user, Vec::new()));
                }
            }
        }
    }

    /// The slots of the projects that use the one at `slot`, directly or through others. Finding
    /// them takes every file's root, but edits to its own sources do not change them.
    pub(super) fn users_of(
        &self,
        tree: &mut Tree,
        slot: &Slot,
        changed: &[PathBuf],
    ) -> Vec<Arc<Slot>> {
        let is_source = |path: &PathBuf| slot.spec.claims(path) && !slot.spec.is_project_file(path);
        if !changed.iter().all(is_source) {
            return self.find_users(tree, slot, changed);
        }
        let caller = (serde_json::json!(self.config()).to_string(), &self.site().toolchain);
        let (revision, setting) =
            (tree.timeline.revision(), digest(&(caller, tree.timeline.unfollowed_changes())));
        let still_holds = |known: &KnownUsers| {
            let Some(since) = tree.timeline.changes_since(known.revision) else { return false };
            let edited =
                since.iter().filter(|it| it.kind == ChangeKind::Modified && is_source(&it.path));
            known.setting == setting
                && self.owned_by(slot, edited.map(|it| &it.path)).len() == since.len()
        };
        let key = |slot: &Slot| (slot.spec.name.clone(), slot.root.clone());
        let known = tree.links.users.remove(&key(slot)).filter(still_holds);
        let users = known.map_or_else(
            || self.find_users(tree, slot, changed).iter().map(|it| key(it)).collect(),
            |it| it.users,
        );
        let slots = users
            .iter()
            .filter_map(|(name, root)| Some(self.slot(self.catalog().named(name)?, root)))
            .collect();
        tree.links.users.insert(key(slot), KnownUsers { revision, setting, users });
        slots
    }

    fn find_users(&self, tree: &mut Tree, slot: &Slot, changed: &[PathBuf]) -> Vec<Arc<Slot>> {
        let is_kin =
            |spec: &Spec, file: &Path| spec.shares_role_with(&slot.spec) && spec.reads(file);
        let groups = self.group(tree.timeline.files_under(self.root()), is_kin);
        let roots: Vec<_> = groups.iter().map(|(_, root, _)| root.clone()).collect();
        let projects = groups.into_iter().map(|(spec, root, files)| Project { spec, root, files });
        let (own, others): (Vec<_>, Vec<_>) = projects.partition(|it| it.root == slot.root);
        let mut unreached: Vec<_> = others
            .into_iter()
            .filter(|other| other.files.iter().any(|file| other.spec.claims(file)))
            .map(|other| (other.links(tree), other))
            .collect();
        if unreached.is_empty() {
            return Vec::new();
        }
        let files = own.iter().flat_map(|own| &own.files).chain(changed);
        let offers = files.filter_map(|file| offered_name(&slot.root, file)).collect();
        let mut reached = vec![(slot.root.clone(), Arc::new(Links { offers, ..Links::default() }))];
        let mut users = Vec::new();
        while let Some((root, used)) = reached.pop() {
            let is_in_used = |path: &Path| {
                path.starts_with(&root)
                    && !roots.iter().any(|it| path.starts_with(it) && !root.starts_with(it))
            };
            let uses_it = |(links, user): &mut (Arc<Links>, Project<'_>)| {
                // To extend a file at the top of a monorepo is not to use the sources there.
                let is_shared =
                    |path: &Path| user.root.starts_with(&root) && user.spec.is_project_file(path);
                let points_at_it = |path: &PathBuf| {
                    changed.contains(path) || (is_in_used(path) && !is_shared(path))
                };
                !links.takes.is_disjoint(&used.offers) || links.paths.iter().any(points_at_it)
            };
            for (links, user) in unreached.extract_if(.., uses_it) {
                users.push(self.slot(user.spec, &user.root));
                reached.push((user.root, links));
            }
        }
        users
    }
}

impl Project<'_> {
    fn links(&self, Tree { timeline, links: known, .. }: &mut Tree) -> Arc<Links> {
        let Self { spec, root, files } = self;
        let key = (spec.name.clone(), root.clone());
        let matters = |path: &Path| path.starts_with(root) && spec.reads(path);
        match known.links.get(&key) {
            Some((read_at, links)) if !timeline.has_changed_since(*read_at, matters) => {
                Arc::clone(links)
            }
            _ => {
                let links = Arc::new(Links::of(spec, root, files));
                known.links.insert(key, (timeline.revision(), Arc::clone(&links)));
                links
            }
        }
    }
}
