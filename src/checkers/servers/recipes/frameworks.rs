//! Where the answer about a web framework's file rests on packages or generated types that are missing or stale.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::answer::AnswerExt;
use super::typescript_codes;
use crate::checkers::discovery::{node, project_file};
use crate::checkers::glob::{is_regex_match, matching};
use crate::checkers::language::{self, is_a_component};
use crate::checkers::{Answer, Gap};
use crate::disk;
use crate::model::diagnostic::Diagnostic;
use crate::model::text::mentions;

/// A framework that writes types for the project's files into a folder beside its configuration.
struct Generator {
    package: &'static str,
    folder: &'static str,
    command: &'static str,
    /// With one of these, a `tsconfig.json` means nothing without that folder.
    needed_by: &'static [&'static str],
    /// Whether an error may come only of that folder's being older than the sources.
    may_cause: fn(&Diagnostic, &Path) -> bool,
}

const GENERATORS: [Generator; 3] = [
    Generator {
        package: "@sveltejs/kit",
        folder: ".svelte-kit",
        command: "svelte-kit sync",
        needed_by: &[".svelte-kit/tsconfig", "$app/tsconfig"],
        may_cause: |error, _| quoted(error).is_some_and(|it| it.contains("./$types")),
    },
    Generator {
        package: "nuxt",
        folder: ".nuxt",
        command: "nuxt prepare",
        needed_by: &[".nuxt/tsconfig"],
        may_cause: |error, root| quoted(error).is_some_and(|it| nuxt_would_import(it, root)),
    },
    Generator {
        package: "astro",
        folder: ".astro",
        command: "astro sync",
        needed_by: &[],
        may_cause: |error, _| quoted(error).is_some_and(|it| it.contains("astro:")),
    },
];

/// Where Nuxt finds the names that need no import.
const NUXT_SOURCES: &str = "{composables,utils,stores,types}/*";

/// Returns whether it has dropped the file's errors, as they would mean nothing.
pub(super) fn qualify(answer: &mut Answer, path: &Path, configuration: Option<&Path>) -> bool {
    if let Some(why) = missing_framework(path) {
        return give_up(answer, path, &why);
    }
    let Some((root, manifest)) = manifest_above(path) else { return false };
    for Generator { package, folder, command, needed_by, may_cause } in &GENERATORS {
        let has_errors = answer.has_errors_in(path);
        if !declares(&manifest, package) || !(has_errors || is_a_component(path)) {
            continue;
        }
        // A library may have the framework as a dependency, and generate nothing.
        let settings = || disk::read_text(configuration.unwrap_or(&root.join("tsconfig.json")));
        if !root.join(folder).exists()
            && settings().is_ok_and(|text| needed_by.iter().any(|it| text.contains(it)))
        {
            let why = format!("the types in {folder}/ are not generated; run `npx {command}`");
            return give_up(answer, path, &why);
        }
        let why = format!("the types in {folder}/ are out of date; run `npx {command}`");
        let is_stale = answer
            .files
            .get(path)
            .into_iter()
            .flatten()
            .any(|it| it.is_error() && may_cause(it, &root));
        // What follows from a missing type is no error either.
        answer.drop_doubtful(path, Gap::new(why), |it| {
            is_stale && (may_cause(it, &root) || typescript_codes::is_of_implicit_any(it))
        });
    }
    false
}

/// What to say if a component's own framework is declared and not installed.
pub(super) fn missing_framework(path: &Path) -> Option<String> {
    let package = Some(language::name(path)).filter(|_| is_a_component(path))?;
    let (root, manifest) = manifest_above(path)?;
    let is_missing = declares(&manifest, package)
        && node::package_near(path, package).is_none()
        && node::plug_and_play_loader(path).is_none();
    is_missing.then(|| format!("`{package}` is not installed; run `{}`", install_command(&root)))
}

fn give_up(answer: &mut Answer, path: &Path, why: &str) -> bool {
    answer.drop_doubtful(path, Gap::lasting(why), |it| !typescript_codes::is_of_syntax(it));
    answer.gaps.insert(path.to_owned(), Gap::lasting(why));
    true
}

fn install_command(root: &Path) -> &'static str {
    let by_lock_file =
        [("pnpm-lock.yaml", "pnpm install"), ("yarn.lock", "yarn"), ("bun.lock", "bun install")];
    let is_there = |name| root.ancestors().any(|folder| folder.join(name).exists());
    by_lock_file.into_iter().find(|it| is_there(it.0)).map_or("npm install", |it| it.1)
}

fn manifest_above(path: &Path) -> Option<(PathBuf, Arc<serde_json::Value>)> {
    let root = path.ancestors().find(|folder| folder.join("package.json").is_file())?;
    Some((root.to_owned(), project_file::read(&root.join("package.json"))))
}

fn declares(manifest: &serde_json::Value, package: &str) -> bool {
    ["dependencies", "devDependencies"].iter().any(|key| !manifest[key][package].is_null())
}

/// The name or module of which TypeScript complains.
fn quoted(error: &Diagnostic) -> Option<&str> {
    error.message.split('\'').nth(1)
}

/// Whether the project exports a name for Nuxt to import, which the generated types do not have yet.
fn nuxt_would_import(name: &str, root: &Path) -> bool {
    let texts = |folder: PathBuf, glob| {
        let files: Vec<_> = matching(&folder, glob).collect();
        files.into_iter().filter_map(|path| Some((disk::read_text(&path).ok()?, path)))
    };
    let export = format!(r"\bexport\s+(\w+\s+){{1,2}}{}\b", regex::escape(name));
    let mut sources = ["", "app", "shared", "server"]
        .into_iter()
        .flat_map(|it| texts(root.join(it), NUXT_SOURCES));
    sources.any(|(text, path)| {
        is_regex_match(&export, &text) || path.file_stem() == Some(name.as_ref())
    }) && !texts(root.join(".nuxt/types"), "*imports.d.ts").any(|(text, _)| mentions(&text, name))
}
