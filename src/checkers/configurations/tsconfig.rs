//! The other `tsconfig` files by which a project compiles a file. A server uses only one for each.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::passage::{BuildConfiguration, Elsewhere, Passage};
use crate::checkers::discovery::marker::upward;
use crate::checkers::discovery::tooling::Invocation;
use crate::checkers::discovery::tsconfig::{Settings, project_at};
use crate::checkers::discovery::usage::runs_of;
use crate::checkers::spec::{Builds, Spec};
use crate::model::declaration::declares;
use crate::model::text::{lines, mentions};
use crate::model::uri::normalize;

const COMPILERS: [&str; 2] = ["tsc", "tsgo"];
/// The beginnings of the names of the options that turn a check on.
#[rustfmt::skip]
const CHECKS: [&str; 10] = [
    "strict", "noImplicit", "noUnused", "noUnchecked", "noFallthrough", "noProperty",
    "exactOptional", "isolatedDeclarations", "checkJs", "verbatimModule",
];
/// The options that describe where the code runs, with the words that are valid only in some such places.
/// Most projects have two files that differ in these, and `tsc` takes too long to run for every edit.
const ENVIRONMENT: [(&[&str], &str); 4] = [
    (
        &["lib", "target"],
        "window document navigator location history localStorage sessionStorage alert self importScripts \
         postMessage requestAnimationFrame fetch console setTimeout Element HTMLElement Event \
         at replaceAll findLast findLastIndex toSorted toReversed toSpliced hasOwn groupBy withResolvers \
         flat flatMap fromEntries allSettled matchAll BigInt WeakRef structuredClone",
    ),
    (
        &["types"],
        "process Buffer require __dirname __filename global NodeJS 'node: \"node: 'fs' \"fs\" Bun Deno \
         import.meta describe expect jest vi",
    ),
    (&["module"], "import.meta require"),
    (&["moduleResolution"], "from"),
];

pub(crate) fn place(passages: &[Passage], root: &Path, top: &Path) -> Vec<Elsewhere> {
    let (mut by_folder, mut found) = (HashMap::new(), Vec::new());
    for passage in passages {
        let home = upward(&passage.path, top)
            .skip(1)
            .find(|it| ["tsconfig.json", "package.json"].iter().any(|name| it.join(name).exists()));
        let (by_the_server, named) = by_folder.entry(home).or_insert_with(|| {
            let commands = home.into_iter().flat_map(|it| runs_of(&COMPILERS, it, top));
            let named = commands.flat_map(|run| named_by(&run));
            (with_references(nearest(&passage.path, top)), with_references(named))
        });
        let active = by_the_server.iter().find(|it| it.includes(&passage.path));
        let others = by_the_server.iter().chain(&*named).filter(|other| {
            other.includes(&passage.path) && active.is_none_or(|it| may_reject(other, passage, it))
        });
        found.extend(others.map(|other| {
            let name = other.file.strip_prefix(root).unwrap_or(&other.file).to_string_lossy();
            let configuration = BuildConfiguration(vec!["-p".to_owned(), name.into_owned()]);
            Elsewhere {
                is_left_out: active.is_none(),
                is_whole_file: active.is_none(),
                ..passage.needs(Ok(configuration))
            }
        }));
    }
    found
}

/// Whether the project has commands that run TypeScript's compiler, and none of them takes in this file.
pub(crate) fn is_only_for_editors(spec: &Spec, path: &Path, top: &Path) -> bool {
    if spec.builds != Some(Builds::Tsconfig) || spec.is_imposed() {
        return false;
    }
    let runs = runs_of(&COMPILERS, &path.with_file_name(""), top);
    let of_a_run = |run: &Invocation| {
        let named = Some(named_by(run)).filter(|it| !it.is_empty());
        named.unwrap_or_else(|| vec![run.folder.join("tsconfig.json")])
    };
    let settings = with_references(runs.iter().flat_map(of_a_run));
    !settings.is_empty() && !settings.iter().any(|it| it.includes(path))
}

/// The `tsconfig` files among a command's arguments.
fn named_by(run: &Invocation) -> Vec<PathBuf> {
    let projects = run.words.iter().map(|it| project_at(normalize(&run.folder.join(it))));
    projects.filter(|it| it.extension() == Some("json".as_ref()) && it.is_file()).collect()
}

/// The one that a server takes for a file that is open.
pub(crate) fn active_for(path: &Path, top: &Path) -> Option<PathBuf> {
    with_references(nearest(path, top)).into_iter().find(|it| it.includes(path)).map(|it| it.file)
}

fn nearest(path: &Path, top: &Path) -> Option<PathBuf> {
    upward(path, top).skip(1).map(|it| it.join("tsconfig.json")).find(|it| it.is_file())
}

fn with_references(files: impl IntoIterator<Item = PathBuf>) -> Vec<Settings> {
    let all = files.into_iter().map(Settings::read).flat_map(|own| {
        let referred = own.references.clone().into_iter().map(Settings::read);
        [own].into_iter().chain(referred)
    });
    all.collect()
}

/// Whether `other` may find an error in a passage that `active` accepts.
fn may_reject(other: &Settings, passage: &Passage, active: &Settings) -> bool {
    // An option that is not set is on or off, depending on `strict` and on TypeScript's version.
    let level = |of: &Settings, name: &str| {
        of.options.get(name).and_then(Value::as_bool).map_or(1, |on| 2 * u8::from(on))
    };
    let names = other.options.keys().chain(active.options.keys());
    let mut checks = names.filter(|name| CHECKS.iter().any(|it| name.starts_with(it)));
    let all = lines(&passage.text);
    let is_used = |word: &str| {
        let is_in = |line: &&str| {
            if word.ends_with(':') { line.contains(word) } else { mentions(line, word) }
        };
        passage.lines.iter().filter_map(|it| all.get(*it)).any(is_in)
            && all.iter().all(|line| declares(line, word).is_none())
    };
    checks.any(|name| level(other, name) > level(active, name))
        || ENVIRONMENT.iter().any(|(names, words)| {
            names.iter().any(|it| other.options.get(*it) != active.options.get(*it))
                && words.split(' ').any(is_used)
        })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn another_file_matters_if_it_is_stricter_or_may_lack_a_name_that_is_used() {
        let settings = |options: Value| Settings {
            options: serde_json::from_value(options).unwrap(),
            ..Settings::default()
        };
        let active = settings(json!({"types": ["node"], "noUnusedLocals": true}));
        for (options, line, matters) in [
            (json!({"types": ["vitest"]}), "a + 1", false),
            (json!({"types": ["vitest"]}), "process.exit()", true),
            (json!({"types": ["vitest"]}), "import 'node:os'", true),
            (json!({"types": ["vitest"]}), "node.next", false),
            (json!({"types": ["vitest"]}), "process(1)\nfunction process(a) {}", false),
            (json!({"types": ["node"], "lib": ["es2020"]}), "process.exit()", false),
            (json!({"types": ["node"], "lib": ["es2020"]}), "a.at(-1)", true),
            (json!({"types": ["node"], "strict": true}), "a + 1", true),
        ] {
            let passage = Passage {
                path: PathBuf::new(),
                text: line.into(),
                lines: vec![0],
                is_direct: true,
                uses: Vec::new(),
                inactive: Vec::new(),
            };
            assert_eq!(may_reject(&settings(options), &passage, &active), matters, "{line}");
        }
    }
}
