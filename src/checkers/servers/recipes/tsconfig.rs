//! Where TypeScript's answer rests on a guess, whichever server gives it.

use std::path::Path;

use super::answer::AnswerExt;
use super::frameworks;
use super::typescript_codes::code;
use crate::checkers::discovery::absent::absent_npm_package;
use crate::checkers::discovery::tsconfig::bases_in;
use crate::checkers::discovery::{node, project_file};
use crate::checkers::language::is_a_component;
use crate::checkers::{Answer, Gap};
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
const NAME_NOT_FOUND: [u32; 2] = [2304, 2552];
/// A name is not found, and TypeScript knows which `@types` package has it.
const OF_TYPES: [u32; 8] = [2580, 2581, 2582, 2591, 2592, 2593, 2867, 2868];
/// What a configuration extends, or lists under `types`, is not found.
const OF_PACKAGES: [u32; 2] = [2688, 6053];
#[rustfmt::skip]
const OF_OPTIONS: &[u32] = &[
    // `lib`.
    2550, 2583, 2584, 2585,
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
        let module = quoted(error);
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
    without_absent_packages(answer, path);
    match configuration.map(missing_base) {
        None => drop_guesses(answer, path, Gap::lasting(GUESSING)),
        Some(Some(base)) => without_the_base(answer, path, &base),
        Some(None) => {}
    }
}

/// A base in a package that is yet to be installed has options that the project's CI goes by.
fn without_the_base(answer: &mut Answer, path: &Path, base: &str) {
    if let Some(package) = absent_npm_package(path, |it| it == node::split_specifier(base).0) {
        let gap = Gap::not_installed(&package);
        answer.gaps.insert(path.to_owned(), gap.clone());
        drop_guesses(answer, path, gap);
    } else {
        answer.gap(path, format!("its tsconfig.json extends `{base}`, which is not there"));
    }
}

/// Drops the errors of a source or a configuration that packages would remove, if any is yet to be installed.
pub(super) fn without_absent_packages(answer: &mut Answer, path: &Path) {
    let lacks_a_package = |error: &Diagnostic| {
        // A bundler's types declare the modules that are style sheets or images.
        let is_an_asset =
            || quoted(error).starts_with('.') && path.with_file_name(quoted(error)).is_file();
        let fits = |code| {
            OF_PACKAGES.contains(&code) || (MODULE_NOT_FOUND.contains(&code) && is_an_asset())
        };
        lacks_types(error) || code(error).is_some_and(fits)
    };
    if answer.files.get(path).is_some_and(|found| found.iter().any(lacks_a_package))
        && let Some(package) = absent_npm_package(path, |_| true)
    {
        answer.drop_doubtful(path, Gap::not_installed(&package), lacks_a_package);
    }
}

/// The name or module that an error is about.
fn quoted(error: &Diagnostic) -> &str {
    error.message.split('\'').nth(1).unwrap_or_default().trim_matches('"')
}

fn lacks_types(error: &Diagnostic) -> bool {
    let is_of_a_global = |code| NAME_NOT_FOUND.contains(&code) && GLOBALS.contains(&quoted(error));
    code(error).is_some_and(|code| OF_TYPES.contains(&code) || is_of_a_global(code))
}

/// For a server that does not say which configuration it has used.
pub(super) fn qualify_component(answer: &mut Answer, path: &Path) {
    let names = |folder: &Path| ["tsconfig.json", "jsconfig.json"].map(|it| folder.join(it));
    let configuration = path.ancestors().flat_map(names).find(|it| it.is_file());
    qualify(answer, path, configuration.as_deref());
}

/// The servers go on without it, and say nothing.
fn missing_base(configuration: &Path) -> Option<String> {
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
    bases_in(&project_file::read(configuration)).find(|base| !is_there(base)).map(str::to_owned)
}

/// Qualifies the result of a server that finds packages only in `node_modules`.
pub(super) fn without_the_loader(answer: &mut Answer, path: &Path) {
    if node::plug_and_play_loader(path).is_some() {
        drop_guesses(answer, path, Gap::lasting(NO_LOADER));
    }
}

fn drop_guesses(answer: &mut Answer, path: &Path, why: Gap) {
    answer.unbuilt.insert(path.to_owned());
    answer.drop_doubtful(path, why, |error| {
        let is_relative = error.message.contains(" '.");
        let is_of_options =
            |code| OF_OPTIONS.contains(&code) || (MODULE_NOT_FOUND.contains(&code) && !is_relative);
        lacks_types(error) || code(error).is_some_and(is_of_options)
    });
}

pub(super) fn is_json(path: &Path) -> bool {
    path.extension() == Some("json".as_ref())
}
