//! The features and the target with which cargo compiles some lines.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::passage::{BuildConfiguration, Elsewhere, Passage};
use super::rust_modules::{FEATURE, Modules};
use crate::model::condition::Condition;
use crate::model::text::{identifiers, lines, mentions};

/// The flags, or their beginnings, that the target decides.
const OF_TARGETS: [&str; 4] = ["unix", "windows", "target_", "panic="];
/// Code that needs one of these is for one tool, and is left to it.
const OF_TOOLS: [&str; 6] = ["doc", "docsrs", "doctest", "miri", "fuzzing", "kani"];

/// What decides which lines of one package are compiled.
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) folder: PathBuf,
    /// The names of the packages that it depends on, for any purpose.
    pub(crate) dependencies: Vec<String>,
    /// Each feature with what it turns on.
    pub(crate) features: BTreeMap<String, Vec<String>>,
    /// Those that a check of the workspace turns on.
    pub(crate) active: BTreeSet<String>,
    /// Its build script and the compiler's flags, which may set any flag that they mention.
    pub(crate) scripts: String,
}

impl Package {
    /// The innermost one around a file.
    pub(crate) fn of<'a>(path: &Path, all: &'a [Self]) -> Option<&'a Self> {
        let around = all.iter().filter(|it| path.starts_with(&it.folder));
        around.max_by_key(|it| it.folder.as_os_str().len())
    }

    /// The standard library is one too.
    fn has_an_optional_crate_among(&self, names: &BTreeSet<&str>) -> bool {
        let optional = self.features.values().flatten().filter_map(|it| it.strip_prefix("dep:"));
        optional.chain(["std"]).any(|it| names.contains(&*it.replace('-', "_")))
    }

    /// Whether its code can use what a file declares.
    pub(crate) fn can_use(&self, file: &Path, all: &[Self]) -> bool {
        let Some(owner) = Self::of(file, all).filter(|it| it.name != self.name) else {
            return true;
        };
        if ["tests", "examples", "benches"].iter().any(|it| file.starts_with(owner.folder.join(it)))
        {
            return false;
        }
        let (mut reached, mut pending) = (BTreeSet::new(), vec![self]);
        while let Some(user) = pending.pop() {
            let used = all.iter().filter(|it| user.dependencies.contains(&it.name));
            pending.extend(used.filter(|it| reached.insert(&it.name)));
        }
        reached.contains(&owner.name)
    }
}

/// A target whose standard library is installed, with its flags. The host has no name.
pub(crate) type Target = (Option<String>, BTreeSet<String>);

/// The lines of a passage by the condition that they are under, and that of its whole file.
pub(crate) struct Conditions<'a> {
    pub(crate) passage: &'a Passage,
    modules: &'a Modules,
    of_file: Condition,
    of_lines: BTreeMap<Condition, Range<usize>>,
}

struct Build<'a> {
    /// The arguments that select the features.
    arguments: Vec<String>,
    features: BTreeSet<String>,
    target: &'a Target,
    scripts: &'a str,
}

impl<'a> Conditions<'a> {
    pub(crate) fn of(passage: &'a Passage, modules: &'a Modules) -> Self {
        let (regions, of_file) = (modules.regions(&passage.text), modules.condition(&passage.path));
        let of_lines = passage.by_condition(|line| Condition::at(&regions, line));
        Self { passage, modules, of_file, of_lines }
    }

    fn flags(&self) -> impl Iterator<Item = &str> {
        self.of_lines.keys().chain([&self.of_file]).flat_map(Condition::flags)
    }

    fn names(&self) -> BTreeSet<&str> {
        let all = lines(&self.passage.text);
        self.passage
            .lines
            .iter()
            .filter_map(|it| all.get(*it).copied())
            .flat_map(identifiers)
            .collect()
    }

    /// Whether a check of all targets compiles all its lines, whatever the features and the system.
    pub(crate) fn are_always_met(&self) -> bool {
        self.flags().all(|it| it == "test")
    }

    pub(crate) fn depend_on_the_target(&self) -> bool {
        self.flags().any(is_of_a_target)
    }

    /// `named` has the arguments of the project's own cargo commands. The first of `targets` is the active one.
    /// `leaf` is the argument that selects the one test, example or benchmark that holds the file.
    pub(crate) fn place(
        &self,
        package: &Package,
        targets: &[Target],
        named: &[Vec<String>],
        leaf: Option<&str>,
    ) -> Vec<Elsewhere> {
        let Some(host) = targets.first() else { return Vec::new() };
        let path = &self.passage.path;
        let active = Build {
            arguments: Vec::new(),
            features: package.active.clone(),
            target: host,
            scripts: &package.scripts,
        };
        let named: Vec<_> =
            named.iter().filter_map(|it| Build::named(it, package, targets)).collect();
        let of_file = &self.of_file;
        let is_in_a_leaf = !path.starts_with(package.folder.join("src"));
        let mut found = Vec::new();
        for (own, lines) in &self.of_lines {
            let condition = Condition::All(vec![of_file.clone(), own.clone()]);
            let flags = condition.flags();
            if active.meets(&condition) {
                continue;
            }
            let derived =
                std::iter::once_with(|| Build::all_for(&condition, package, targets)).flatten();
            let crates =
                leaf.or((is_in_a_leaf || flags.contains("test")).then_some("--all-targets"));
            let of =
                |it: &Build<'_>| it.meets(&condition).then(|| it.configuration(package, crates));
            let configuration =
                named.iter().find_map(of).or_else(|| derived.into_iter().find_map(|it| of(&it)));
            if configuration.is_none() && is_for_a_tool(&condition) {
                continue;
            }
            let configuration =
                configuration.ok_or_else(|| active.unmet_part(&condition).to_string());
            let is_whole_file = !active.meets(of_file);
            found.push(Elsewhere {
                lines: lines.clone(),
                is_whole_file,
                ..self.passage.only_in(configuration)
            });
        }
        let is_compiled =
            |it: &&Build<'_>| it.meets(of_file) && self.of_lines.keys().any(|own| it.meets(own));
        let mut smaller = named
            .iter()
            .filter(|it| !it.features.is_superset(&active.features))
            .filter(is_compiled);
        let used = self.names();
        let needed = LazyCell::new(|| self.modules.conditions_on(&used));
        let lacking = smaller.find(|build| {
            self.passage.is_direct
                && !is_in_a_leaf
                && (package.has_an_optional_crate_among(&used)
                    || needed.iter().any(|it| !build.meets(it)))
        });
        found.extend(lacking.map(|it| self.passage.needs(Ok(it.configuration(package, None)))));
        found
    }
}

/// Whether it cannot hold without a tool's flag.
fn is_for_a_tool(condition: &Condition) -> bool {
    let mut choices = condition.choices(|it| !OF_TOOLS.contains(&it)).into_iter();
    condition.flags().iter().any(|it| OF_TOOLS.contains(it))
        && !choices.any(|chosen| condition.holds(&|it| chosen.contains(&it)))
}

fn is_of_a_target(flag: &str) -> bool {
    OF_TARGETS.iter().any(|it| flag.starts_with(it))
}

fn may_be_set_by(scripts: &str, flag: &str) -> bool {
    let name = flag.split('=').next().unwrap_or(flag);
    let sets_it = |line: &str| !line.contains("check-cfg") && mentions(line, name);
    !is_of_a_target(flag)
        && !["feature", "debug_assertions"].contains(&name)
        && scripts.lines().any(sets_it)
}

impl<'a> Build<'a> {
    /// `None` if the command is for another package, or for a target that is not installed.
    fn named(words: &[String], package: &'a Package, targets: &'a [Target]) -> Option<Self> {
        let words: Vec<_> =
            words.iter().take_while(|it| *it != "--").flat_map(|it| it.splitn(2, '=')).collect();
        let values = |names: &[&str]| {
            words.windows(2).filter(|it| names.contains(&it[0])).map(|it| it[1]).collect::<Vec<_>>()
        };
        let packages = values(&["-p", "--package"]);
        (packages.is_empty() || packages.contains(&&*package.name)).then_some(())?;
        let target = match values(&["--target"]).pop() {
            Some(name) => targets.iter().find(|it| it.0.as_deref() == Some(name))?,
            None => targets.first()?,
        };
        if words.contains(&"--all-features") {
            let features = package.features.keys().cloned().collect();
            return Some(Self {
                arguments: vec!["--all-features".to_owned()],
                features,
                target,
                scripts: &package.scripts,
            });
        }
        let chosen = values(&["--features", "-F"]).into_iter().flat_map(|it| it.split([',', ' ']));
        let chosen = chosen.map(|it| it.strip_prefix(&format!("{}/", package.name)).unwrap_or(it));
        let chosen: Vec<_> = chosen.filter(|it| package.features.contains_key(*it)).collect();
        Some(Self::with(&chosen, !words.contains(&"--no-default-features"), package, target))
    }

    fn with(chosen: &[&str], has_defaults: bool, package: &'a Package, target: &'a Target) -> Self {
        let (mut pending, mut features) = (chosen.to_vec(), BTreeSet::new());
        pending.extend(has_defaults.then_some("default"));
        while let Some(name) = pending.pop() {
            // `a/b` turns on the optional dependency `a`, and `a?/b` does not.
            let name = name.split('/').next().unwrap_or(name);
            if let Some(more) =
                package.features.get(name).filter(|_| features.insert(name.to_owned()))
            {
                pending.extend(more.iter().map(String::as_str));
            }
        }
        let mut arguments =
            Vec::from_iter((!has_defaults).then(|| "--no-default-features".to_owned()));
        arguments.extend((!chosen.is_empty()).then(|| format!("--features={}", chosen.join(","))));
        Self { arguments, features, target, scripts: &package.scripts }
    }

    /// Those that differ in what a condition mentions, the nearest to the active one first.
    fn all_for(condition: &Condition, package: &'a Package, targets: &'a [Target]) -> Vec<Self> {
        let choices = condition.choices(|it| {
            it.strip_prefix(FEATURE).is_some_and(|it| package.features.contains_key(it))
        });
        let (flags, any) = (condition.flags(), Target::default());
        let is_unrelated = |name: &&str| {
            let turned_on = Build::with(&[name], false, package, &any).features;
            turned_on.iter().all(|it| !flags.contains(&*format!("{FEATURE}{it}")))
        };
        let defaults = package.features.get("default").into_iter().flatten().map(String::as_str);
        let kept: Vec<_> =
            defaults.filter(|it| package.features.contains_key(*it)).filter(is_unrelated).collect();
        let mut all = Vec::new();
        for (target, has_defaults) in targets.iter().flat_map(|it| [(it, true), (it, false)]) {
            for choice in &choices {
                let chosen: Vec<_> = choice.iter().map(|it| &it[FEATURE.len()..]).collect();
                if !has_defaults {
                    // Many packages do not compile with none of their default features.
                    all.push(Self::with(&[&*kept, &chosen].concat(), false, package, target));
                }
                all.push(Self::with(&chosen, has_defaults, package, target));
            }
        }
        if flags.contains("debug_assertions") {
            all.extend(targets.first().map(|it| Self {
                arguments: vec!["--release".to_owned()],
                ..Self::with(&[], true, package, it)
            }));
        }
        all
    }

    /// With or without its tests, and whichever way the scripts decide.
    fn meets(&self, condition: &Condition) -> bool {
        condition.choices(|it| it == "test" || may_be_set_by(self.scripts, it)).iter().any(
            |chosen| {
                condition.holds(&|flag| match flag.strip_prefix(FEATURE) {
                    Some(feature) => self.features.contains(feature),
                    None if chosen.contains(&flag) => true,
                    None if flag == "debug_assertions" => {
                        !self.arguments.iter().any(|it| it == "--release")
                    }
                    None => self.target.1.contains(flag),
                })
            },
        )
    }

    /// All of it, if it can meet each part but not all at once.
    fn unmet_part(&self, condition: &Condition) -> Condition {
        let parts = condition.conjuncts().into_iter().filter(|it| !self.meets(it));
        let unmet: Vec<_> = parts.cloned().collect();
        if unmet.is_empty() { condition.clone() } else { Condition::All(unmet) }
    }

    fn configuration(&self, package: &Package, crates: Option<&str>) -> BuildConfiguration {
        let mut words =
            [vec!["-p".to_owned(), package.name.clone()], self.arguments.clone()].concat();
        words.extend(self.target.0.as_ref().map(|it| format!("--target={it}")));
        words.extend(crates.map(str::to_owned));
        BuildConfiguration(words)
    }
}
