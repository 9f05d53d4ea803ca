//! How to check only some targets of a workspace.
//!
//! `--package` would change the features of what is compiled. So a run is for the whole workspace, leaves
//! out leaves by name where there are many, and is ended once the selected targets are through.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::{Message, Target};

use super::selector::Selector;
use super::targets::{Targets, leaf, root};
use super::test_profile::TEST_PROFILE;

const FAILED: &str = "error: could not compile ";

/// The units of the selected targets, each with how far it has come.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Selection(Vec<(Unit, State)>);

/// One run of the compiler.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Unit {
    root: PathBuf,
    kind: Kind,
    /// What cargo calls it when it fails.
    label: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// A library or a binary, as its users get it.
    Plain,
    UnitTests,
    /// With the argument that selects it.
    Leaf(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Awaited,
    Passed,
    Failed,
}

impl Selection {
    /// The targets that can hold `files`. `None` if that is not known, or they are most of many leaves.
    pub(super) fn of(targets: &Targets, files: &[PathBuf]) -> Option<Self> {
        let mut units = BTreeSet::new();
        for file in files {
            for target in Some(targets.holding(file)).filter(|all| !all.is_empty())? {
                let package = targets.package_of(target).filter(|_| can_select(targets, target));
                units.extend(units_of(target, package?));
            }
        }
        let leaves = units.iter().filter(|it| matches!(it.kind, Kind::Leaf(_))).count();
        (targets.has_few_leaves() || leaves * 2 <= targets.all.iter().filter_map(leaf).count())
            .then(|| Self(units.into_iter().map(|it| (it, State::Awaited)).collect()))
    }

    pub(super) fn all(targets: &Targets) -> Self {
        let units = |it| units_of(it, targets.package_of(it).unwrap_or_default());
        Self(targets.always_checked().flat_map(units).map(|it| (it, State::Awaited)).collect())
    }

    /// Takes in a line that cargo printed in `tree`, which is the workspace at `top` or a copy of it.
    pub(super) fn read(&mut self, line: &[u8], tree: &Path, top: &Path) {
        if let Some(rest) = line.strip_prefix(FAILED.as_bytes()) {
            self.set(State::Failed, |unit| rest.starts_with(unit.label.as_bytes()));
        } else if let Ok(Message::CompilerArtifact(done)) = serde_json::from_slice(line)
            && let Ok(inside) = done.target.src_path.strip_prefix(tree)
        {
            let other = if done.profile.test { Kind::Plain } else { Kind::UnitTests };
            self.set(State::Passed, |unit| unit.root == top.join(inside) && unit.kind != other);
        }
    }

    fn set(&mut self, state: State, is_it: impl Fn(&Unit) -> bool) {
        self.0.iter_mut().filter(|(unit, _)| is_it(unit)).for_each(|it| it.1 = state);
    }

    fn units(&self, state: State) -> impl Iterator<Item = &Unit> {
        self.0.iter().filter(move |it| it.1 == state).map(|(unit, _)| unit)
    }

    pub(super) fn has(&self, root: &Path) -> bool {
        self.0.iter().any(|(unit, _)| unit.root == root)
    }

    pub(super) fn is_through(&self) -> bool {
        self.units(State::Awaited).next().is_none()
    }

    pub(super) fn has_failed(&self) -> bool {
        self.units(State::Failed).next().is_some()
    }

    /// The root files of the targets that have not passed in full.
    pub(super) fn not_passed(&self) -> impl Iterator<Item = PathBuf> {
        self.0.iter().filter(|it| it.1 != State::Passed).map(|(unit, _)| unit.root.clone())
    }

    /// Whether leaving out the other leaves by name is worth it, and checks no unit tests that are turned off.
    pub(super) fn names_its_leaves(&self, targets: &Targets) -> bool {
        let count = |kind| self.0.iter().filter(|(unit, _)| unit.kind == kind).count();
        let plain = count(Kind::Plain);
        plain == 0
            || (plain == count(Kind::UnitTests)
                && !targets.has_few_leaves()
                && any_test(targets).is_some())
    }

    /// What selects the targets in a run for the unit tests, if that is needed. It checks a library as a
    /// dependency too, and so is often the only run.
    pub(super) fn first_arguments(&self, targets: &Targets) -> Option<Vec<String>> {
        self.units(State::Awaited).find(|it| it.kind == Kind::UnitTests)?;
        let tests = self.leaves().filter(|it| it.starts_with("--test="));
        Some(tests.chain(main_targets(targets)).chain([TEST_PROFILE.to_owned()]).collect())
    }

    /// The same for a run for what is left. Some leaf is always selected, since features would differ
    /// without the development dependencies, and all would be compiled twice.
    pub(super) fn last_arguments(
        &self,
        targets: &Targets,
        selector: &Selector<'_>,
    ) -> Option<Vec<String>> {
        // Cargo would only compile it again, to fail again.
        if self.is_through() || self.units(State::Failed).any(|it| it.label.ends_with("(lib)")) {
            return None;
        }
        let mut arguments: Vec<_> = self.leaves().filter(|it| selector.covers(it)).collect();
        if arguments.is_empty() {
            arguments.extend(any_test(targets));
        }
        if self.units(State::Awaited).any(|it| it.kind == Kind::Plain) {
            arguments.extend(main_targets(targets).filter(|it| selector.covers(it)));
        }
        Some(arguments)
    }

    fn leaves(&self) -> impl Iterator<Item = String> {
        self.units(State::Awaited).filter_map(|unit| match &unit.kind {
            Kind::Leaf(argument) => Some(argument.clone()),
            _ => None,
        })
    }
}

fn units_of(target: &Target, package: &str) -> Vec<Unit> {
    let unit = |kind, what: &str| Unit {
        root: root(target),
        kind,
        label: format!("`{package}` ({what})"),
    };
    if let Some((kind, argument)) = leaf(target).zip(argument(target)) {
        return vec![unit(Kind::Leaf(argument), &format!("{kind} \"{}\"", target.name))];
    }
    let what = if target.is_bin() { format!("bin \"{}\"", target.name) } else { "lib".to_owned() };
    let tests = target.test.then(|| unit(Kind::UnitTests, &format!("{what} test")));
    [unit(Kind::Plain, &what)].into_iter().chain(tests).collect()
}

/// Whether its argument, which selects its namesakes in all packages, checks them as a run for all does.
fn can_select(targets: &Targets, target: &Target) -> bool {
    let mut namesakes =
        targets.all.iter().filter(|it| it.name == target.name && leaf(it) == leaf(target));
    leaf(target).is_none()
        || namesakes.all(|it| it.required_features.is_empty() && it.test == it.is_test())
}

fn any_test(targets: &Targets) -> Option<String> {
    let mut tests = targets.all.iter().filter(|it| it.is_test());
    tests.find(|it| can_select(targets, it)).and_then(argument)
}

fn main_targets(targets: &Targets) -> impl Iterator<Item = String> {
    let is_a_library = |it: &Target| leaf(it).is_none() && !it.is_bin() && !it.is_custom_build();
    let library = targets.all.iter().any(is_a_library).then_some("--lib");
    library.into_iter().chain(["--bins"]).map(str::to_owned)
}

/// The argument that selects a target, if that is a leaf.
pub(super) fn argument(target: &Target) -> Option<String> {
    Some(format!("--{}={}", leaf(target)?, target.name))
}
