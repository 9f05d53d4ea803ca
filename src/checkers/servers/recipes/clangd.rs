//! clangd: after a change it first publishes against its old headers, under the new version. A
//! freshly opened document has no old headers, so its first publish is the truth.

mod preambles;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use serde_json::json;

use self::preambles::Preambles;
use super::answer::AnswerExt;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::discovery::compile_commands;
use crate::checkers::language::is_header;
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Gap};
use crate::disk::is_too_broad;
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::lsp::decode::items;
use crate::lsp::state::{Document, State};
use crate::model::diagnostic::Diagnostic;
use crate::model::impact::mentions;
use crate::model::uri;

const FILES_AT_ONCE: usize = 4;
const ERROR_CAP_CODE: &str = "fatal_too_many_errors";
const GUESSING: &str = "clangd has no compile commands and is guessing the flags, so its errors may be \
    false, and those behind a header that it cannot find are not reported; have the build write \
    compile_commands.json";
const INCLUDED: &str = "In included file: ";

#[derive(Default)]
pub(super) struct Clangd {
    /// `None` outside a workspace, where nothing tells the recipe of changed headers.
    preambles: Mutex<Option<Preambles>>,
}

/// What one build of a file found.
struct Build {
    problems: Vec<Diagnostic>,
    /// The first error behind each `#include`, at its own place.
    in_headers: Vec<Diagnostic>,
    is_capped: bool,
}

impl Recipe for Clangd {
    fn requirements(&self, ServerOptions { root, .. }: &ServerOptions) -> Requirements {
        let arguments = [
            // The index would be written into the project, and headers on disk outlive a kill.
            "--background-index=false",
            "--pch-storage=memory",
            "--use-dirty-headers",
            "--clang-tidy=false",
            "--log=error",
        ];
        // By itself it looks only above each file, and in folders named `build`.
        let folder = compile_commands::of(root).and_then(|file| Some(file.parent()?.to_owned()));
        let folder = folder.filter(|folder| folder != root && *folder != root.join("build"));
        let database = folder.map(|folder| format!("--compile-commands-dir={}", folder.display()));
        let usual = Some(root.join("include")).filter(|folder| folder.is_dir());
        let guess = |folder: PathBuf| json!({"fallbackFlags": [format!("-I{}", folder.display())]});
        Requirements {
            arguments: arguments.map(str::to_owned).into_iter().chain(database).collect(),
            initialization_options: usual.map(guess).unwrap_or_default(),
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let builds: Vec<_> = query.files.iter().map(|path| self.build(query, path)).collect();
            let builds: Vec<_> = stream::iter(builds).buffered(FILES_AT_ONCE).try_collect().await?;
            let mut answer = Answer::default();
            for (path, build) in query.files.iter().zip(builds) {
                let build = in_context(query, path, build).await?;
                if build.is_capped {
                    answer.gap(path, "clang stopped at its limit of errors");
                }
                answer.record(path, Some(build.problems));
                if answer.has_errors_in(path)
                    && !compile_commands::is_configured(path, &query.options.root)
                {
                    drop_guesses(query, &mut answer, path);
                }
            }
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

    fn knows_only_checked_files(&self) -> bool {
        true
    }

    /// It notices new compile commands only seconds later.
    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}

impl Clangd {
    async fn build(&self, query: Query<'_>, path: &Path) -> Result<Build, ServerError> {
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
        let build = read(&client.state(), path);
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

/// A header that is not found leaves a wall of errors. If it is a system header or lies somewhere
/// in the project, only a flag is missing; if not, that one error is true.
fn drop_guesses(query: Query<'_>, answer: &mut Answer, path: &Path) {
    answer.remarks.insert(GUESSING.to_owned());
    let missing: Vec<_> =
        answer.files[path].iter().filter(|it| is_a_missing_header(it)).cloned().collect();
    let text = query.client.state().text(path).unwrap_or_default();
    let is_true = |error: &Diagnostic| {
        let header = error.message.split('\'').nth(1).unwrap_or_default();
        missing.contains(error)
            && !text.contains(&format!("<{header}>"))
            && !project_files(query).any(|file| file.ends_with(header))
    };
    answer.drop_doubtful(path, Gap::lasting(GUESSING), |error| {
        !missing.is_empty() && !is_true(error)
    });
}

fn project_files(query: Query<'_>) -> impl Iterator<Item = PathBuf> {
    let mut walk = ignore::WalkBuilder::new(&query.options.root);
    walk.max_depth(is_too_broad(&query.options.root).then_some(1)).sort_by_file_path(Path::cmp);
    walk.build().flatten().map(ignore::DirEntry::into_path)
}

/// The errors that `includer` meets in headers, `header` among them if at all possible.
async fn errors_through(
    query: Query<'_>,
    includer: &Path,
    header: &Path,
) -> Result<Vec<Diagnostic>, ServerError> {
    let client = query.client;
    let text = |path: &Path| client.state().text(path).unwrap_or_default();
    // In the headers that open a file, clangd skips the bodies of functions. Hence the semicolon.
    let mut probe = format!(";\n{}\n", &*text(includer));
    // Its own `#include` may be conditional.
    if is_guarded(&text(header)) {
        probe.extend(["#include \"", &header.to_string_lossy(), "\"\n"]);
    }
    let _restore = Restore::new(client, includer);
    let _ = client.close(includer);
    client.open_as_saved(includer, "c", &probe.into())?;
    client.published_for_its_version(includer).await?;
    Ok(read(&client.state(), includer).in_headers)
}

fn read(state: &State, path: &Path) -> Build {
    let mut build = Build { problems: Vec::new(), in_headers: Vec::new(), is_capped: false };
    let published = state.published.get(path).into_iter().flat_map(|publish| &publish.items);
    for (item, mut problem) in
        published.filter(|item| item.is_object()).zip(state.last_published(path))
    {
        // Whether it has a fix to offer depends on what else is open.
        problem.message =
            problem.message.replace(" (fix available)", "").replace(" (fixes available)", "");
        if let Some(message) = problem.message.strip_prefix(INCLUDED)
            && let Some(place) =
                items(&item["relatedInformation"]).first().map(|related| &related["location"])
            && let Some(header) = place["uri"].as_str().and_then(uri::to_path)
            && let Some(at) = state.decode(&header, std::slice::from_ref(place)).pop()
        {
            let name = header.strip_prefix(&state.root).unwrap_or(&header).display();
            let (source, code) = (problem.source.clone(), problem.code.clone());
            let located = format!("In {name}:{}: {message}", at.line);
            build.in_headers.push(Diagnostic { message: capitalized(message), source, code, ..at });
            problem.message = located;
        }
        if problem.code.as_deref() == Some(ERROR_CAP_CODE) {
            build.is_capped = true;
        } else {
            build.problems.push(problem);
        }
    }
    build
}

/// A header may rely on what its includers declare first, and is then full of false errors when
/// built alone. Those errors are believed only if an includer meets the first of them too.
async fn in_context(query: Query<'_>, header: &Path, alone: Build) -> Result<Build, ServerError> {
    let errors = alone.problems.iter().filter(|problem| problem.is_error());
    let Some(first) = errors.map(|error| error.line).min().filter(|_| is_header(header)) else {
        return Ok(alone);
    };
    let Some(includer) = includer(query, header) else { return Ok(alone) };
    let mut met = errors_through(query, &includer, header).await?;
    met.retain(|error| error.path == header);
    if met.iter().any(|error| error.line == first) {
        return Ok(alone);
    }
    Ok(Build { problems: met, in_headers: Vec::new(), is_capped: false })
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
    let mut unreached: Vec<_> = project_files(query).filter_map(includes).collect();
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

/// As clangd words the same error in the file itself.
fn capitalized(message: &str) -> String {
    let mut characters = message.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// Leaves a document as it was found, since one that stays open costs memory.
struct Restore<'a> {
    client: &'a Client,
    path: &'a Path,
    found: Option<Document>,
    changes: u64,
}

impl<'a> Restore<'a> {
    fn new(client: &'a Client, path: &'a Path) -> Self {
        let changes = client.state().changes;
        Self { client, path, found: client.document(path), changes }
    }
}

impl Drop for Restore<'_> {
    fn drop(&mut self) {
        let Self { client, path, .. } = *self;
        // A text that its owner has set in the meantime stays.
        let ours = client.document(path).filter(|now| now.changes_seen <= self.changes);
        let _ = match (ours, &self.found) {
            (Some(_), None) => client.close(path),
            (Some(now), Some(found)) if now.text != found.text => {
                client.open_as_saved(path, &found.language_id, &found.text).map(drop)
            }
            _ => Ok(()),
        };
    }
}
