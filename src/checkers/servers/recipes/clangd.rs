//! clangd: after a change it first publishes against its old headers, under the new version. A
//! freshly opened document has no old headers, so its first publish is the truth.

mod build;
mod preambles;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use serde_json::json;

use self::build::{Build, INACTIVE_REGIONS, Restore};
use self::preambles::Preambles;
use super::answer::AnswerExt;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::discovery::compile_commands;
use crate::checkers::language::{self, is_header};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Gap};
use crate::disk::{ChangeKind, DiskChange, is_too_broad};
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;
use crate::model::impact::mentions;

const FILES_AT_ONCE: usize = 4;
const NO_LIBRARY: &str =
    "its code behind a macro is not checked, since that needs a header which is not installed";
const GUESSING: &str = "clangd has no compile commands and is guessing the flags, so its errors may be \
    false, and those behind a header that it cannot find are not reported; have the build write \
    compile_commands.json";

#[derive(Default)]
pub(super) struct Clangd {
    /// `None` outside a workspace, where nothing tells the recipe of changed headers.
    preambles: Mutex<Option<Preambles>>,
    /// Whether it was told that a file without a command is C.
    guesses_c: AtomicBool,
}

impl Recipe for Clangd {
    fn requirements(&self, ServerOptions { root, .. }: &ServerOptions) -> Requirements {
        let arguments = [
            // The index would be written into the project, and headers on disk outlive a kill.
            "--background-index=false",
            "--pch-storage=memory",
            "--use-dirty-headers",
            "--clang-tidy=false",
            "--rename-file-limit=0",
            "--log=error",
        ];
        // By itself it looks only above each file, and in folders named `build`.
        let folder = compile_commands::of(root).and_then(|file| Some(file.parent()?.to_owned()));
        let folder = folder.filter(|folder| folder != root && *folder != root.join("build"));
        let database = folder.map(|folder| format!("--compile-commands-dir={}", folder.display()));
        let usual = Some(root.join("include")).filter(|folder| folder.is_dir());
        // Without a command, it takes a header for Objective-C++.
        let has_c = || files_under(root).any(|it| language::extension(&it) == "c");
        let has_cpp = || files_under(root).any(|it| language::name(&it) == "cpp");
        let is_all_c = !compile_commands::is_configured(root, root) && has_c() && !has_cpp();
        self.guesses_c.store(is_all_c, Ordering::Relaxed);
        let guesses = usual
            .map(|it| format!("-I{}", it.display()))
            .into_iter()
            .chain(is_all_c.then(|| "-xc".to_owned()));
        Requirements {
            arguments: arguments.map(str::to_owned).into_iter().chain(database).collect(),
            initialization_options: json!({"fallbackFlags": guesses.collect::<Vec<_>>()}),
            collected_notification: Some(INACTIVE_REGIONS),
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            // A build closes its file for a moment. Another that included it then would read the disk.
            let is_a_draft = |path: &&PathBuf| is_header(path) && query.client.has_a_draft_of(path);
            let (drafts, others): (Vec<_>, Vec<_>) = query.files.iter().partition(is_a_draft);
            let mut builds = Vec::new();
            for (files, at_once) in [(&drafts, 1), (&others, FILES_AT_ONCE)] {
                let all: Vec<_> = files.iter().map(|path| self.build(query, path)).collect();
                builds.extend(stream::iter(all).buffered(at_once).try_collect::<Vec<_>>().await?);
            }
            let mut answer = Answer::default();
            for (path, build) in drafts.into_iter().chain(others).zip(builds) {
                let mut build = in_context(query, path, build).await?;
                build.keep_what_is_new_in(&query.options.arguments);
                if let Some(why) = build.failure {
                    let why = format!("clang cannot build it with the project's flags: {why}");
                    answer.gaps.insert(path.clone(), Gap::lasting(&why));
                }
                answer.inactive.insert(path.clone(), build.inactive);
                if build.is_capped {
                    answer.gap(path, "clang stopped at its limit of errors");
                }
                let text = query.client.state().text(path).unwrap_or_default();
                let lacks_a_library = !query.options.arguments.is_empty()
                    && build.problems.iter().any(|it| {
                        is_a_missing_header(it) && text.contains(&format!("<{}>", header_of(it)))
                    });
                answer.record(path, Some(build.problems));
                answer.drop_doubtful(path, Gap::lasting(NO_LIBRARY), |_| lacks_a_library);
                if answer.has_errors_in(path)
                    && !compile_commands::is_configured(path, &query.options.root)
                {
                    drop_guesses(query, &mut answer, path);
                }
            }
            query.client.modify(|state| state.collected.clear());
            Ok(answer)
        })
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        error
            .code
            .as_deref()
            .is_some_and(|code| code.starts_with("expected") || code.starts_with("pp_"))
    }

    fn files_changed(&self, changed: &[PathBuf]) {
        let mut preambles = self.preambles.lock();
        let preambles = preambles.get_or_insert_default();
        for path in changed {
            preambles.outdate(path);
        }
    }

    fn has_fixes_to_ask_for(&self, _: &Client) -> bool {
        false
    }

    fn input_language(&self, _: &Path) -> Option<&'static str> {
        Some("c")
    }

    fn knows_only_checked_files(&self) -> bool {
        true
    }

    /// The guess at the language of headers no longer holds.
    fn is_outdated_by(&self, change: &DiskChange) -> bool {
        change.kind == ChangeKind::Created
            && language::name(&change.path) == "cpp"
            && self.guesses_c.load(Ordering::Relaxed)
    }

    /// It notices new compile commands only seconds later.
    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}

impl Clangd {
    async fn build(&self, query: Query<'_>, path: &Path) -> Result<Build, ServerError> {
        if !query.options.arguments.is_empty() {
            return Build::whole(query, path, "").await;
        }
        let client = query.client;
        // A source file that is asked about alone has just been read or edited.
        let is_worth_keeping = query.files.len() == 1 && !is_header(path);
        let has_preamble = self
            .preambles
            .lock()
            .as_mut()
            .filter(|_| is_worth_keeping)
            .map(|it| it.claim(client, path));
        let _restore = has_preamble.is_none().then(|| Restore::new(client, path));
        if has_preamble != Some(true) || preambles::rebuild(client, path).await.is_err() {
            if !query.open(path)? {
                client.reopen(path)?;
            }
            client.published_for_its_version(path).await?;
        }
        let build = Build::published(client, path).await;
        if let Some(preambles) = &mut *self.preambles.lock()
            && !build.problems.iter().any(is_a_missing_header)
        {
            preambles.record(client, path);
        }
        Ok(build)
    }
}

fn is_a_missing_header(error: &Diagnostic) -> bool {
    error.code.as_deref().is_some_and(|code| code.starts_with("pp_file_not_found"))
}

fn header_of(missing: &Diagnostic) -> &str {
    missing.message.split('\'').nth(1).unwrap_or_default()
}

/// A header that is not found leaves a wall of errors. If it is a system header or lies somewhere
/// in the project, only a flag is missing; if not, that one error is true.
fn drop_guesses(query: Query<'_>, answer: &mut Answer, path: &Path) {
    answer.remarks.insert(GUESSING.to_owned());
    let missing: Vec<_> =
        answer.files[path].iter().filter(|it| is_a_missing_header(it)).cloned().collect();
    let text = query.client.state().text(path).unwrap_or_default();
    let is_true = |error: &Diagnostic| {
        let header = header_of(error);
        missing.contains(error)
            && !text.contains(&format!("<{header}>"))
            && !files_under(&query.options.root).any(|file| file.ends_with(header))
    };
    answer.drop_doubtful(path, Gap::lasting(GUESSING), |error| {
        !missing.is_empty() && !is_true(error)
    });
}

fn files_under(root: &Path) -> impl Iterator<Item = PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.max_depth(is_too_broad(root).then_some(1)).sort_by_file_path(Path::cmp);
    walk.build().flatten().map(ignore::DirEntry::into_path)
}

/// A header may rely on what its includers declare first, or be taken for another language, and is then full of
/// false errors when built alone. Those errors are believed only if an includer meets the first of them too.
async fn in_context(query: Query<'_>, header: &Path, alone: Build) -> Result<Build, ServerError> {
    let first = alone.problems.iter().filter(|it| it.is_error()).map(|error| error.line).min();
    let is_in_doubt = is_header(header) && (first.is_some() || alone.failure.is_some());
    let Some(includer) = is_in_doubt.then(|| includer(query, header)).flatten() else {
        return Ok(alone);
    };
    // The includer's own `#include` may be conditional.
    let is_guarded = query.client.state().text(header).is_some_and(|it| is_guarded(&it));
    let ending =
        if is_guarded { format!("#include \"{}\"\n", header.display()) } else { String::new() };
    let Build { in_headers: mut met, failure, .. } =
        Build::whole(query, &includer, &ending).await?;
    met.retain(|error| error.path == header);
    if met.iter().any(|error| Some(error.line) == first) {
        return Ok(alone);
    }
    Ok(Build { problems: met, failure, inactive: alone.inactive, ..Build::default() })
}

/// A source file that includes `header`, by the shortest way.
fn includer(query: Query<'_>, header: &Path) -> Option<PathBuf> {
    let includes = |path: PathBuf| {
        query.language_ids.get(path.extension()?.to_str()?)?;
        let text = query.client.state().text(&path)?;
        let lines: String = text
            .split_inclusive('\n')
            .filter(|line| line.contains('#') && line.contains("include"))
            .collect();
        Some((path, lines))
    };
    let mut unreached: Vec<_> = files_under(&query.options.root).filter_map(includes).collect();
    // The header's own implementation is the likeliest to include it unconditionally.
    unreached.sort_by_key(|(path, _)| path.file_stem() != header.file_stem());
    let mut reached = VecDeque::from([header.to_owned()]);
    while let Some(file) = reached.pop_front() {
        if !is_header(&file) {
            return Some(file);
        }
        let name = file.file_name()?.to_string_lossy();
        reached.extend(
            unreached.extract_if(.., |(_, lines)| mentions(lines, &name)).map(|(path, _)| path),
        );
    }
    None
}

/// Whether including a header a second time does nothing.
fn is_guarded(header: &str) -> bool {
    let directives = header.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
    let first: Vec<Vec<_>> = directives
        .take(2)
        .map(|directive| directive.split_whitespace().take(2).collect())
        .collect();
    match first.iter().map(Vec::as_slice).collect::<Vec<_>>()[..] {
        [["pragma", "once"], ..] => true,
        [["ifndef", tested], ["define", defined]] => tested == defined,
        _ => false,
    }
}
