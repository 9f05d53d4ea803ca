//! The conditions under which a package has a file or a name. It reads the package's sources.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::checkers::glob::matching;
use crate::disk;
use crate::model::condition::rust_macros::Macros;
use crate::model::condition::{Condition, Region};
use crate::model::text::{Text, identifiers, lines};

/// How the flag of a feature begins.
pub(super) const FEATURE: &str = "feature=";

pub(crate) struct Modules {
    sources: Vec<Text>,
    macros: Macros,
    /// The root file of each target, with the features that it requires.
    roots: BTreeMap<PathBuf, Vec<String>>,
}

impl Modules {
    pub(crate) fn read(package: &Path, roots: BTreeMap<PathBuf, Vec<String>>) -> Self {
        let files = matching(package, "src/**/*.rs");
        let sources: Vec<_> = files.filter_map(|it| disk::read_text(&it).ok()).collect();
        Self { macros: Macros::defined_in(sources.iter().cloned()), sources, roots }
    }

    pub(super) fn regions(&self, text: &str) -> Vec<Region> {
        self.macros.regions(text)
    }

    /// The conditions under which the package declares any of these names.
    pub(super) fn conditions_on(&self, names: &BTreeSet<&str>) -> BTreeSet<Condition> {
        let is_one = |name: Option<&str>| name.is_some_and(|it| names.contains(it));
        // Finding the regions of every file would take longer than a check.
        let may_declare_one = |text: &&Text| {
            text.match_indices("[cfg").any(|(at, _)| is_one(first_name(text[at..].lines().skip(1))))
        };
        let mut found = BTreeSet::new();
        for text in self.sources.iter().filter(may_declare_one) {
            let all = lines(text);
            let declares_one = |it: &Region| {
                is_one(all.get(it.lines.clone()).and_then(|it| first_name(it.iter().copied())))
            };
            found
                .extend(self.regions(text).into_iter().filter(declares_one).map(|it| it.condition));
        }
        found
    }

    /// Those on the `mod` lines that lead to a file, and on the targets at which they begin.
    pub(super) fn condition(&self, path: &Path) -> Condition {
        self.condition_from(&mut vec![path.to_owned()], path)
    }

    /// Two files can each declare the other as a module, so `chain` has those that led here.
    fn condition_from(&self, chain: &mut Vec<PathBuf>, path: &Path) -> Condition {
        if let Some(required) = self.roots.get(path) {
            let flag = |name| Condition::Flag(format!("{FEATURE}{name}"));
            return Condition::All(required.iter().map(flag).collect());
        }
        let module = if path.ends_with("mod.rs") {
            path.with_file_name("")
        } else {
            path.with_extension("")
        };
        let (folder, name) =
            (module.parent().unwrap_or(&module), module.file_name().unwrap_or_default());
        let declaration = format!("mod {};", name.display());
        // Each test is a root of its own, and several may share a module.
        let roots = self.roots.keys().filter(|it| it.parent() == Some(folder)).cloned();
        let mut ways = Vec::new();
        for parent in [folder.join("mod.rs"), folder.with_extension("rs")].into_iter().chain(roots)
        {
            let text = disk::read_text(&parent).ok().filter(|it| it.contains(&declaration));
            let Some(text) = text.filter(|_| !chain.contains(&parent)) else { continue };
            let regions = self.regions(&text);
            let lines = text.lines().enumerate().filter(|it| it.1.contains(&declaration));
            let any = Condition::Any(lines.map(|it| Condition::at(&regions, it.0)).collect());
            chain.push(parent.clone());
            ways.push(Condition::All(vec![self.condition_from(chain, &parent), any]));
            chain.pop();
        }
        ways.sort();
        ways.dedup();
        if !ways.is_empty() {
            return Condition::Any(ways);
        }
        // A `#[path]` may lead to it. A target with a folder of its own is then the likely owner.
        let mut roots = folder.ancestors().map(|it| it.join("main.rs"));
        let root = roots.find(|it| self.roots.contains_key(it) && !it.ends_with("src/main.rs"));
        root.map_or(Condition::All(Vec::new()), |it| self.condition_from(chain, &it))
    }
}

/// The name that the first of these lines declares, past any attributes and comments.
fn first_name<'a>(mut lines: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let head = lines.find(|it| !it.trim_start().starts_with(['#', '/']))?;
    identifiers(head.split(['(', '<', '=']).next()?).last()
}
