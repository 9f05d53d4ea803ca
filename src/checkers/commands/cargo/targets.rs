//! The crates of a workspace, which cargo calls targets.
//!
//! A *leaf* is a test, benchmark or example. No other target depends on one.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, Metadata, Package, Target, TargetKind};

use super::links::SymbolicLinks;

/// With no more leaves and other targets than these, one run for all is about as quick as one for some.
const FEW: Counts = Counts { leaves: 16, others: 4 };
/// With more of either, a run for all takes longer than an edit may wait.
const MANY: Counts = Counts { leaves: 48, others: 16 };

struct Counts {
    leaves: usize,
    others: usize,
}

/// All targets of a workspace's packages.
#[derive(Default)]
pub(super) struct Targets {
    pub(super) all: Vec<Target>,
    /// Those of the other workspaces from which it takes a package by path.
    outside: Vec<Target>,
    /// The package of each root file.
    packages: HashMap<PathBuf, String>,
    /// The features of each package.
    features: HashMap<String, Vec<String>>,
    /// The root files of the targets whose code runs during a build.
    run_by_the_build: HashSet<PathBuf>,
    pub(super) links: SymbolicLinks,
    /// The folder in which the project's own builds keep their units.
    pub(super) build_folder: PathBuf,
    /// Whether any package takes another from a registry or a repository.
    pub(super) need_downloads: bool,
}

impl Targets {
    pub(super) fn new(metadata: &Metadata, outside: &[Package], links: SymbolicLinks) -> Self {
        let members = &metadata.packages;
        let targets = |all: &[Package]| all.iter().flat_map(|it| it.targets.clone()).collect();
        let packages = members.iter().flat_map(|package| {
            package.targets.iter().map(|it| (root(it), package.name.to_string()))
        });
        let build_folder = metadata.build_directory.as_ref().unwrap_or(&metadata.target_directory);
        Self {
            all: targets(members),
            outside: targets(outside),
            packages: packages.collect(),
            features: members
                .iter()
                .map(|it| (it.name.to_string(), it.features.keys().cloned().collect()))
                .collect(),
            run_by_the_build: run_by_the_build(members.iter().chain(outside).collect()),
            links,
            build_folder: build_folder.into(),
            need_downloads: members
                .iter()
                .chain(outside)
                .flat_map(|it| &it.dependencies)
                .any(|it| it.path.is_none()),
        }
    }

    /// Those that a run for all checks.
    pub(super) fn always_checked(&self) -> impl Iterator<Item = &Target> {
        self.all.iter().filter(|it| it.required_features.is_empty())
    }

    /// A library or a binary is compiled with and without its tests, and a build script is compiled and run.
    pub(super) fn most_units(&self) -> u32 {
        let units = self.all.iter().map(|it| if leaf(it).is_some() { 1 } else { 2 });
        units.sum()
    }

    /// The targets that a file can be part of, under any of its names.
    pub(super) fn holding(&self, file: &Path) -> Vec<&Target> {
        self.links.names_of(file).flat_map(|name| self.holding_the_path(&name)).collect()
    }

    /// By the usual layout: the one whose root it is, or else the libraries and binaries whose roots lie in
    /// a folder above it, and the leaves in the nearest such.
    fn holding_the_path(&self, file: &Path) -> Vec<&Target> {
        let known = self.all.iter().chain(&self.outside);
        let own: Vec<_> = known.clone().filter(|it| it.src_path == file).collect();
        if !own.is_empty() {
            return own;
        }
        let folder = |it: &Target| {
            it.src_path.parent().filter(|it| file.starts_with(it)).map(|it| it.as_str().len())
        };
        let above: Vec<_> =
            known.filter(|it| !it.is_custom_build() && folder(it).is_some()).collect();
        let nearest = above.iter().map(|it| folder(it)).max().flatten();
        above.into_iter().filter(|it| leaf(it).is_none() || folder(it) == nearest).collect()
    }

    pub(super) fn is_only_in_leaves(&self, file: &Path) -> bool {
        let holders = self.holding(file);
        !holders.is_empty() && holders.iter().all(|it| leaf(it).is_some())
    }

    /// `None` for a target of another workspace.
    pub(super) fn package_of(&self, target: &Target) -> Option<&str> {
        self.packages.get(target.src_path.as_std_path()).map(String::as_str)
    }

    pub(super) fn members(&self) -> impl Iterator<Item = &str> {
        self.features.keys().map(String::as_str)
    }

    /// Whether the package of the target with this root file has a feature.
    pub(super) fn has_feature(&self, root: &Path, feature: &str) -> bool {
        let features = self.packages.get(root).and_then(|name| self.features.get(name));
        features.is_some_and(|all| all.iter().any(|it| it == feature))
    }

    pub(super) fn is_run_by_the_build(&self, target: &Target) -> bool {
        self.run_by_the_build.contains(target.src_path.as_std_path())
    }

    /// Whether it is worth leaving some out.
    pub(super) fn can_be_narrowed(&self) -> bool {
        self.exceed(&FEW)
    }

    pub(super) fn are_many(&self) -> bool {
        self.exceed(&MANY)
    }

    pub(super) fn has_few_leaves(&self) -> bool {
        !self.exceed(&Counts { others: usize::MAX, ..FEW })
    }

    fn exceed(&self, most: &Counts) -> bool {
        let counted = self.always_checked().filter(|it| !it.is_custom_build());
        let (leaves, others): (Vec<_>, Vec<_>) = counted.partition(|it| leaf(it).is_some());
        leaves.len() > most.leaves || others.len() > most.others
    }
}

/// The root files of the build scripts and procedural macros, and of what they depend on.
fn run_by_the_build(mut packages: Vec<&Package>) -> HashSet<PathBuf> {
    let dependencies = |package: &Package, kind| {
        let all = package.dependencies.iter().filter(move |it| it.kind == kind);
        all.map(|it| it.name.clone()).collect::<Vec<_>>()
    };
    let scripts = packages.iter().flat_map(|it| &it.targets).filter(|it| it.is_custom_build());
    let mut roots: HashSet<_> = scripts.map(root).collect();
    let for_scripts = packages.iter().flat_map(|it| dependencies(it, DependencyKind::Build));
    let macros = packages.iter().filter(|it| it.targets.iter().any(Target::is_proc_macro));
    let mut names: Vec<_> = for_scripts.chain(macros.map(|it| it.name.to_string())).collect();
    while let Some(name) = names.pop() {
        for package in packages.extract_if(.., |it| *it.name == name) {
            names.extend(dependencies(package, DependencyKind::Normal));
            roots.extend(package.targets.iter().filter(|it| leaf(it).is_none()).map(root));
        }
    }
    roots
}

/// The folders of the packages that these take by path, and that are not among them.
pub(super) fn paths_beyond(packages: &[&Package]) -> Vec<PathBuf> {
    let known: HashSet<_> = packages.iter().filter_map(|it| it.manifest_path.parent()).collect();
    let paths = packages.iter().flat_map(|it| &it.dependencies).filter_map(|it| it.path.as_deref());
    paths.filter(|it| !known.contains(it)).map(PathBuf::from).collect()
}

/// The kind of a target, if that is a leaf.
pub(super) fn leaf(target: &Target) -> Option<&TargetKind> {
    let kinds = [TargetKind::Test, TargetKind::Bench, TargetKind::Example];
    target.kind.iter().find(|kind| kinds.contains(kind))
}

pub(super) fn root(target: &Target) -> PathBuf {
    target.src_path.clone().into()
}
