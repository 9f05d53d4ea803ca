//! Where TypeScript's answer rests on a guess, whichever server gives it.

use std::path::Path;

use super::answer::AnswerExt;
use super::frameworks;
use super::typescript_codes::code;
use crate::checkers::discovery::{node, project_file};
use crate::checkers::language::is_a_component;
use crate::checkers::{Answer, Gap};
use crate::lsp::decode::items;
use crate::model::diagnostic::Diagnostic;

const GUESSING: &str = "TypeScript is guessing the options of files that no tsconfig.json includes, \
    so errors that depend on those are not reported";

const NO_LOADER: &str = "this TypeScript cannot find the packages of Yarn's Plug'n'Play, so only what is certain without them is reported";
/// The names that test runners and other runtimes give every file, and that `types` would declare.
#[rustfmt::skip]
const GLOBALS: [&str; 20] = [
    "expect", "jest", "vi", "assert", "before", "after", "beforeEach", "afterEach", "beforeAll", "afterAll", "context",
    "jasmine", "spyOn", "cy", "Cypress", "browser", "chrome", "global", "__dirname", "__filename",
];
const NOT_EXPORTED: [u32; 3] = [2305, 2614, 2724];
const MODULE_NOT_FOUND: [u32; 3] = [2307, 2792, 2882];
#[rustfmt::skip]
const OF_OPTIONS: &[u32] = &[
    // `types` and `lib`.
    2550, 2580, 2581, 2582, 2583, 2584, 2585, 2591, 2592, 2593, 2867, 2868,
    // `module`, `target` and their kin.
    1192, 1259, 1323, 1343, 1375, 1378, 1470, 1479, 2732, 2802, 2834, 2835, 5097,
    // `jsx` and decorators.
    2686, 2874, 2875, 6142, 7026, 17004, 1206, 1219, 1238, 1240, 1241,
    // `noImplicitAny` and `strictPropertyInitialization`.
    2564, 7005, 7006, 7008, 7016, 7019, 7031, 7034, 7053,
];

/// For a server that cannot read these kinds of components: drops what it says of importing them.
pub(super) fn without_components(
    answer: &mut Answer,
    path: &Path,
    is_unread: impl Fn(&Path) -> bool,
) {
    let names_one = |error: &Diagnostic| {
        let module = error.message.split('\'').nth(1).unwrap_or_default().trim_matches('"');
        code(error)
            .is_some_and(|code| MODULE_NOT_FOUND.contains(&code) || NOT_EXPORTED.contains(&code))
            && is_a_component(module.as_ref())
            && is_unread(module.as_ref())
            && (!module.starts_with('.') || path.with_file_name(module).exists())
    };
    if let Some(found) = answer.files.get_mut(path) {
        found.retain(|error| !names_one(error));
    }
}

/// Qualifies the result for `path`, given the configuration that includes it, if one does.
pub(super) fn qualify(answer: &mut Answer, path: &Path, configuration: Option<&Path>) {
    if frameworks::qualify(answer, path, configuration) {
        return;
    }
    match configuration.map(missing_base) {
        None => drop_guesses(answer, path, GUESSING),
        Some(Some(base)) => {
            answer.gap(path, format!("its tsconfig.json extends `{base}`, which is not there"));
        }
        Some(None) => {}
    }
}

/// For a server that does not say which configuration it has used.
pub(super) fn qualify_component(answer: &mut Answer, path: &Path) {
    let names = |folder: &Path| ["tsconfig.json", "jsconfig.json"].map(|it| folder.join(it));
    let configuration = path.ancestors().flat_map(names).find(|it| it.is_file());
    qualify(answer, path, configuration.as_deref());
}

/// The servers go on without it, and say nothing.
fn missing_base(configuration: &Path) -> Option<String> {
    let bases = project_file::read(configuration)["extends"].clone();
    let is_there = |base: &str| {
        let package = node::split_specifier(base).0;
        let beside = |suffix| configuration.with_file_name(format!("{base}{suffix}")).is_file();
        let is_installed = |folder: &Path| {
            folder.join("node_modules").join(package).exists() || folder.join(".pnp.cjs").exists()
        };
        beside("")
            || beside(".json")
            || (!base.starts_with('.') && configuration.ancestors().any(is_installed))
    };
    let mut names = items(&bases).iter().chain([&bases]).filter_map(|base| base.as_str());
    names.find(|base| !is_there(base)).map(str::to_owned)
}

/// Qualifies the result of a server that finds packages only in `node_modules`.
pub(super) fn without_the_loader(answer: &mut Answer, path: &Path) {
    if node::plug_and_play_loader(path).is_some() {
        drop_guesses(answer, path, NO_LOADER);
    }
}

fn drop_guesses(answer: &mut Answer, path: &Path, why: &str) {
    answer.unbuilt.insert(path.to_owned());
    answer.drop_doubtful(path, Gap::lasting(why), |error| {
        let is_relative = error.message.contains(" '.");
        code(error).is_some_and(|code| {
            let is_a_global = [2304, 2552].contains(&code)
                && error.message.split('\'').nth(1).is_some_and(|it| GLOBALS.contains(&it));
            OF_OPTIONS.contains(&code)
                || is_a_global
                || (MODULE_NOT_FOUND.contains(&code) && !is_relative)
        })
    });
}

pub(super) fn is_json(path: &Path) -> bool {
    path.extension() == Some("json".as_ref())
}
