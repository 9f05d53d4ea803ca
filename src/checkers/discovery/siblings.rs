//! The other projects of a workspace that a change in one may break.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::links::{Links, offered_name};
use super::setup::{Project, Setup};
use crate::checkers::spec::Spec;
use crate::disk::{ChangeKind, DiskChange};
use crate::files::{Revision, Tracker};
use crate::model::digest;

/// Each checker's projects. Finding them takes every file's root, so they are kept between edits.
#[derive(Default)]
pub(crate) struct Siblings(HashMap<String, Known>);

struct Known {
    revision: Revision,
    /// A digest of what else decides the roots: the caller, and the folders that are not followed.
    setting: u64,
    projects: Vec<Sibling>,
}

struct Sibling {
    project: Project,
    /// Read when first needed.
    links: OnceCell<Links>,
}

impl Siblings {
    /// The projects that use `used`, directly or through others. Its `files` are the changed ones,
    /// and so are those of each result.
    pub(crate) fn users_of(
        &mut self,
        setup: &Setup,
        tracker: &Tracker,
        used: &Project,
    ) -> Vec<Project> {
        let all = self.projects(setup, tracker, &used.spec);
        let (own, mut unreached): (Vec<_>, Vec<_>) =
            all.iter().partition(|sibling| sibling.project.root == used.root);
        unreached.retain(|Sibling { project, .. }| {
            project.files.iter().any(|it| project.spec.claims(it))
        });
        if unreached.is_empty() {
            return Vec::new();
        }
        let files = own.iter().flat_map(|own| &own.project.files).chain(&used.files);
        let offers: HashSet<_> = files.filter_map(|file| offered_name(&used.root, file)).collect();
        let changed: HashSet<_> = used.files.iter().collect();
        let (mut reached, mut users) = (vec![(&used.root, &offers)], Vec::new());
        while let Some((root, offers)) = reached.pop() {
            let mut nested: Vec<_> = all.iter().map(|it| &it.project.root).collect();
            nested.retain(|other| other.starts_with(root) && *other != root);
            let is_inside = |path: &Path| {
                path.starts_with(root) && !nested.iter().any(|it| path.starts_with(it))
            };
            let uses_it = |user: &mut &Sibling| {
                // To extend a file at the top of a monorepo is not to use the sources there.
                let is_shared = |path: &Path| {
                    user.project.root.starts_with(root) && user.project.spec.is_project_file(path)
                };
                let points_at_it = |path: &PathBuf| {
                    changed.contains(path) || (is_inside(path) && !is_shared(path))
                };
                !user.links().takes.is_disjoint(offers)
                    || user.links().paths.iter().any(points_at_it)
            };
            for user in unreached.extract_if(.., uses_it) {
                let Project { spec, root, .. } = &user.project;
                users.push(Project {
                    spec: Arc::clone(spec),
                    root: root.clone(),
                    files: used.files.clone(),
                });
                reached.push((root, &user.links().offers));
            }
        }
        users
    }

    /// The projects of other checkers, inside one of `used` or around it, whose files can import the `changed`
    /// ones across languages.
    pub(crate) fn importers_of(
        &mut self,
        setup: &Setup,
        tracker: &Tracker,
        used: &[&Project],
        changed: &[PathBuf],
    ) -> Vec<Project> {
        let mut importers = Vec::new();
        for spec in setup.catalog.specs().iter().filter(|it| it.reads_other_languages()) {
            let files: Vec<_> = changed.iter().filter(|it| spec.is_a_source(it)).cloned().collect();
            let is_only_its =
                |file: &PathBuf, used: &Project| spec.claims(file) && !used.spec.claims(file);
            let is_wanted = |file| used.iter().any(|it| is_only_its(file, it));
            let mut own = tracker.files_under(setup.root()).filter(|it| spec.claims(it));
            if files.is_empty() || !own.any(is_wanted) {
                continue;
            }
            for Sibling { project, .. } in self.projects(setup, tracker, spec) {
                let Project { root, .. } = project;
                let imports = |used: &&Project| {
                    (root.starts_with(&used.root) || used.root.starts_with(root))
                        && project.files.iter().any(|it| is_only_its(it, used))
                };
                if project.spec.name == spec.name && used.iter().any(imports) {
                    let (spec, root, files) = (Arc::clone(spec), root.clone(), files.clone());
                    importers.push(Project { spec, root, files });
                }
            }
        }
        importers
    }

    /// Those of `spec` and of the checkers that share its role.
    fn projects(&mut self, setup: &Setup, tracker: &Tracker, spec: &Spec) -> &[Sibling] {
        let caller = (serde_json::json!(setup.config).to_string(), &setup.site.toolchain);
        let setting = digest(&(caller, tracker.untracked_folder_changes()));
        let known = self.0.remove(&spec.name).filter(|known| known.setting == setting);
        let (mut projects, changes) = known
            .and_then(|known| Some((known.projects, Some(tracker.changes_since(known.revision)?))))
            .unwrap_or_default();
        for Sibling { project, links } in &mut projects {
            let is_read =
                |it: &DiskChange| it.path.starts_with(&project.root) && spec.reads(&it.path);
            if changes.iter().flatten().any(is_read) {
                links.take();
            }
        }
        let keeps_the_roots = |DiskChange { path, kind }: &DiskChange| {
            *kind == ChangeKind::Modified && spec.is_a_source(path) && !spec.is_project_file(path)
        };
        if !changes.is_some_and(|changes| changes.iter().all(keeps_the_roots)) {
            let is_kin =
                |other: &Spec, file: &Path| other.shares_role_with(spec) && other.reads(file);
            let mut links: HashMap<_, _> =
                projects.into_iter().map(|it| (it.project.root, it.links)).collect();
            let found = setup.projects(tracker.files_under(setup.root()), is_kin).into_iter();
            projects = found
                .map(|project| Sibling {
                    links: links.remove(&project.root).unwrap_or_default(),
                    project,
                })
                .collect();
        }
        let known = Known { revision: tracker.revision(), setting, projects };
        &self.0.entry(spec.name.clone()).insert_entry(known).into_mut().projects
    }
}

impl Sibling {
    fn links(&self) -> &Links {
        let Project { spec, root, files } = &self.project;
        self.links.get_or_init(|| Links::of(spec, root, files))
    }
}
