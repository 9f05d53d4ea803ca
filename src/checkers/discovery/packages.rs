//! Packages are installed in folders that nobody watches, so their stamps are compared instead.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::compile_commands;
use super::marker::upward;
use super::python::Environment;
use super::site::Site;
use crate::checkers::glob::matching;
use crate::checkers::spec::Spec;
use crate::disk::Stamp;

#[derive(Default, PartialEq, Eq)]
pub(crate) struct Packages {
    /// The package folders found from the project's layout.
    own: Stamps,
    /// The package folders that a server named, such as its interpreter's.
    named: Stamps,
}

type Stamps = BTreeMap<PathBuf, Option<Stamp>>;

impl Packages {
    pub(crate) fn new(spec: &Spec, root: &Path, site: &Site) -> Self {
        let below = |folder| spec.package_dirs.iter().flat_map(move |glob| matching(folder, glob));
        let mut places: BTreeSet<_> = upward(root, &site.workspace).flat_map(below).collect();
        if spec.checks_python() && !spec.per_file {
            places.extend(Environment::of(root, site).iter().flat_map(Environment::site_packages));
        }
        // The compilation database is usually ignored by git, and so not watched.
        if spec.is_project_file(compile_commands::NAME.as_ref()) {
            places.extend(compile_commands::of(root));
        }
        Self { own: stamps(places), named: Stamps::new() }
    }

    /// The same places and any new ones, as they are now.
    pub(crate) fn renewed(&self, spec: &Spec, root: &Path, site: &Site) -> Self {
        Self { named: stamps(self.named.keys().cloned()), ..Self::new(spec, root, site) }
    }

    /// Starts to compare a folder that a server has just read.
    pub(crate) fn adopt(&mut self, folder: PathBuf) {
        self.named.entry(folder).or_insert_with_key(|folder| Stamp::of(folder));
    }
}

fn stamps(places: impl IntoIterator<Item = PathBuf>) -> Stamps {
    places.into_iter().map(|place| (place.clone(), Stamp::of(&place))).collect()
}
