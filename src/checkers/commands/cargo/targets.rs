//! The crates of a workspace, which cargo calls targets, and the arguments that check only some.
//!
//! A *leaf* is a test, benchmark or example. No other target depends on one, so it can be left out.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, Metadata, Package, Target, TargetKind};

pub(super) const ALL_TARGETS: &str = "--all-targets";
/// With no more leaves than this, one run for all is about as quick as two for some.
const FEW_LEAVES: usize = 16;
/// With more than this, a run for all takes longer than an edit may wait.
const MANY_LEAVES: usize = 48;

/// All targets of a workspace's packages.
#[derive(Default)]
pub(super) struct Targets {
    all: Vec<Target>,
    /// The root files of the targets whose code runs during a build.
    run_by_the_build: HashSet<PathBuf>,
    /// The folder in which the project's own builds keep their units.
    pub(super) build_folder: PathBuf,
}

/// What a run checks besides the libraries and binaries.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Leaves {
    /// The arguments that select them.
    arguments: BTreeSet<String>,
    pub(super) with_unit_tests: bool,
}

impl Targets {
    pub(super) fn new(metadata: &Metadata) -> Self {
        let packages = &metadata.packages;
        let is_a_macro = |it: &&Package| it.targets.iter().any(Target::is_proc_macro);
        let dependencies = |package: &Package, kind| {
            let all = package.dependencies.iter().filter(move |it| it.kind == kind);
            all.map(|it| it.name.clone()).collect::<Vec<_>>()
        };
        let for_scripts = packages.iter().flat_map(|it| dependencies(it, DependencyKind::Build));
        let macros = packages.iter().filter(is_a_macro).map(|it| it.name.to_string());
        let mut names: Vec<_> = for_scripts.chain(macros).collect();
        let (mut others, mut run_by_the_build) = (Vec::from_iter(packages), HashSet::new());
        while let Some(name) = names.pop() {
            for package in others.extract_if(.., |it| *it.name == name) {
                names.extend(dependencies(package, DependencyKind::Normal));
                run_by_the_build
                    .extend(package.targets.iter().filter(|it| leaf(it).is_none()).map(root));
            }
        }
        let all = packages.iter().flat_map(|it| &it.targets);
        run_by_the_build.extend(all.clone().filter(|it| it.is_custom_build()).map(root));
        let build_folder = metadata.build_directory.as_ref().unwrap_or(&metadata.target_directory);
        Self { all: all.cloned().collect(), run_by_the_build, build_folder: build_folder.into() }
    }

    /// The root files of the targets that a clean run checks, with these leaves or with all.
    pub(super) fn roots(&self, leaves: Option<&Leaves>) -> impl Iterator<Item = PathBuf> {
        let is_selected = move |it: &&Target| {
            leaves.zip(leaf(it)).is_none_or(|(all, it)| all.arguments.contains(&it))
        };
        self.always_checked().filter(is_selected).map(root)
    }

    fn always_checked(&self) -> impl Iterator<Item = &Target> {
        self.all.iter().filter(|it| it.required_features.is_empty())
    }

    /// The targets that a file can be part of, by the usual layout: the one whose root it is, or else those
    /// whose roots lie in the nearest folder above it.
    pub(super) fn holding(&self, file: &Path) -> Vec<&Target> {
        let modules = self.all.iter().filter(|it| !it.is_custom_build());
        let beside = |folder: &Path| {
            modules
                .clone()
                .filter(|it| it.src_path.as_std_path().parent() == Some(folder))
                .collect()
        };
        let own = self.all.iter().filter(|it| it.src_path == file).collect();
        let mut nearest_first = [own].into_iter().chain(file.ancestors().map(beside));
        nearest_first.find(|it: &Vec<_>| !it.is_empty()).unwrap_or_default()
    }

    pub(super) fn is_only_in_leaves(&self, file: &Path) -> bool {
        let holders = self.holding(file);
        !holders.is_empty() && holders.iter().all(|it| leaf(it).is_some())
    }

    pub(super) fn has_many_leaves(&self) -> bool {
        self.always_checked().filter_map(leaf).count() > MANY_LEAVES
    }

    pub(super) fn is_run_by_the_build(&self, target: &Target) -> bool {
        self.run_by_the_build.contains(target.src_path.as_std_path())
    }

    /// Whether leaving out leaves is worth it, and [`Self::runs_for`] checks nothing that a whole run would not.
    pub(super) fn can_be_narrowed(&self) -> bool {
        let (leaves, others): (Vec<_>, Vec<_>) =
            self.always_checked().partition(|it| leaf(it).is_some());
        leaves.len() > FEW_LEAVES
            && self.any_test().is_some()
            && others.iter().all(|it| it.test || it.is_custom_build())
    }

    /// The leaves that can hold `files`. `None` if that is not known, or they are most of all.
    pub(super) fn leaves_of(&self, files: &[PathBuf], with_unit_tests: bool) -> Option<Leaves> {
        let are_known =
            |all: &Vec<&Target>| !all.is_empty() && all.iter().all(|it| self.can_select(it));
        let holders = files.iter().map(|file| Some(self.holding(file)).filter(are_known));
        let holders: Vec<_> = holders.collect::<Option<_>>()?;
        let arguments: BTreeSet<_> = holders.into_iter().flatten().filter_map(leaf).collect();
        let are_few = arguments.len() * 2 <= self.all.iter().filter_map(leaf).count();
        are_few.then_some(Leaves { arguments, with_unit_tests })
    }

    /// Whether its argument, which selects its namesakes in all packages, checks them as a whole run does.
    fn can_select(&self, target: &Target) -> bool {
        let mut namesakes =
            self.all.iter().filter(|it| it.name == target.name && leaf(it) == leaf(target));
        leaf(target).is_none()
            || namesakes.all(|it| it.required_features.is_empty() && it.test == it.is_test())
    }

    fn any_test(&self) -> Option<String> {
        self.all.iter().filter(|it| it.is_test()).find(|it| self.can_select(it)).and_then(leaf)
    }

    /// What stands for `selector` in two runs: one for these leaves and the libraries and binaries, and one
    /// for the unit tests. Some leaf is always selected, since features would differ without the development
    /// dependencies, and all would be compiled twice.
    pub(super) fn runs_for(&self, leaves: &Leaves, selector: &str) -> [Vec<String>; 2] {
        let is_a_library =
            |it: &Target| leaf(it).is_none() && !it.is_bin() && !it.is_custom_build();
        let library = self.all.iter().any(is_a_library).then_some("--lib");
        let main: Vec<_> = library.into_iter().chain(["--bins"]).map(str::to_owned).collect();
        let selects_all = selector == ALL_TARGETS;
        let mut first: Vec<_> = leaves
            .arguments
            .iter()
            .filter(|it| selects_all || it.starts_with("--test="))
            .cloned()
            .collect();
        if first.is_empty() {
            first.extend(self.any_test());
        }
        first.extend(main.iter().filter(|_| selects_all).cloned());
        [first, [main, vec!["--profile=test".to_owned()]].concat()]
    }
}

/// The argument that selects a target, if that is a leaf.
pub(super) fn leaf(target: &Target) -> Option<String> {
    let kinds = [TargetKind::Test, TargetKind::Bench, TargetKind::Example];
    let kind = target.kind.iter().find(|kind| kinds.contains(kind))?;
    Some(format!("--{kind}={}", target.name))
}

pub(super) fn root(target: &Target) -> PathBuf {
    target.src_path.clone().into()
}

/// The argument by which a command selects the targets of all packages, if nothing else narrows them down.
pub(super) fn selector<'a>(words: &[&'a str]) -> Option<&'a str> {
    const NARROWING: [&str; 7] =
        ["--lib", "--bin", "--bench", "--example", "-p", "--package", "--exclude"];
    let has = |all: &[&str]| words.iter().any(|word| all.iter().any(|it| word.starts_with(it)));
    let selectors: Vec<_> =
        words.iter().filter(|it| [ALL_TARGETS, "--tests"].contains(it)).collect();
    let is_for_all =
        words.iter().any(|it| ["--workspace", "--all"].contains(it)) && !has(&NARROWING);
    if let [only] = selectors[..] { is_for_all.then_some(*only) } else { None }
}
