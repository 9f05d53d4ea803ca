//! Many tests and examples use an item behind a feature and have no `required-features`, since their
//! project never builds them without it. They are taken to require it, and are checked with it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{CompilerMessage, Message};

use super::targets::leaf;
use crate::checkers::discovery::cargo::COMMANDS;
use crate::checkers::discovery::tooling::UNKNOWN;
use crate::checkers::discovery::usage::runs_of;

const GATED: &str = "gated behind the `";
const TESTING: [&str; 3] = ["cargo test", "cargo nextest run", "cargo hack test"];

/// By the root file of a leaf.
pub(super) type Implied = BTreeMap<PathBuf, BTreeSet<String>>;

/// Takes out of cargo's output what it says of each leaf that misses an item behind a feature. `can_require` is
/// given the leaf's root file and that feature, and if the feature may be implied returns the file's saved path.
pub(super) fn take(
    output: &mut String,
    can_require: impl Fn(&Path, &str) -> Option<PathBuf>,
) -> Implied {
    let (mut implied, mut leaves) = (Implied::new(), BTreeSet::new());
    let gated = output.lines().filter(|it| it.contains(GATED)).filter_map(compiler_message);
    for CompilerMessage { target, message, .. } in gated.filter(|it| leaf(&it.target).is_some()) {
        let rendered = message.rendered.unwrap_or_default();
        for feature in rendered.split(GATED).skip(1).filter_map(|it| it.split('`').next()) {
            if let Some(saved) = can_require(target.src_path.as_ref(), feature) {
                implied.entry(saved).or_default().insert(feature.to_owned());
                leaves.insert(target.src_path.clone());
            }
        }
    }
    if !leaves.is_empty() {
        let is_kept = |line: &&str| {
            compiler_message(line).is_none_or(|it| !leaves.contains(&it.target.src_path))
        };
        *output = output.split_inclusive('\n').filter(is_kept).collect();
    }
    implied
}

fn compiler_message(line: &str) -> Option<CompilerMessage> {
    let Message::CompilerMessage(found) = serde_json::from_str(line).ok()? else { return None };
    Some(found)
}

/// Whether some command of the project names features, and none is seen to build the leaves without any.
pub(super) fn are_always_named(root: &Path, top: &Path) -> bool {
    let has = |words: &[String], options: &[&str]| {
        words.iter().any(|word| options.iter().any(|it| word.starts_with(it)))
    };
    let names_features = |words: &[String]| has(words, &["--features", "-F", "--all-features"]);
    let (all, mut tests) = (runs_of(&COMMANDS, root, top), runs_of(&TESTING, root, top));
    tests.retain(|it| !has(&it.words, &["--lib", "--doc", "--bin"]));
    let selectors = ["--all-targets", "--test", "--example", "--bench"];
    let mut of_leaves = all.iter().filter(|it| has(&it.words, &selectors)).chain(&tests);
    all.iter().any(|it| names_features(&it.words))
        && of_leaves.all(|it| names_features(&it.words) || it.words.concat().contains(UNKNOWN))
}
