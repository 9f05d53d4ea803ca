//! What one build of a file found, and how to build a file whole.

use std::ops::Range;
use std::path::Path;

use serde_json::{Value, json};

use crate::checkers::configurations::BuildConfiguration;
use crate::checkers::servers::recipes::Query;
use crate::lsp::ServerError;
use crate::lsp::client::{Client, identifier};
use crate::lsp::decode::{integer, items};
use crate::lsp::state::{Document, State};
use crate::model::diagnostic::Diagnostic;
use crate::model::uri;

pub(super) const INACTIVE_REGIONS: &str = "textDocument/inactiveRegions";
const ERROR_CAP_CODE: &str = "fatal_too_many_errors";
/// The beginnings of messages about another file, which clangd puts on the line that led there.
const INCLUDED: &str = "In included file: ";
const IN_A_TEMPLATE: &str = "In template: ";
/// The beginnings of the codes of complaints about the command, which is often meant for another compiler.
#[rustfmt::skip]
const OF_THE_COMMAND: [&str; 7] = [
    "drv_", "fe_", "target_", "-Wunknown-warning-option", "-Wunused-command-line-argument",
    "-Wignored-optimization-argument", "-Winvalid-command-line-argument",
];

#[derive(Default)]
pub(super) struct Build {
    pub(super) problems: Vec<Diagnostic>,
    /// The first error behind each `#include`, at its own place.
    pub(super) in_headers: Vec<Diagnostic>,
    pub(super) is_capped: bool,
    /// Why the command kept the file from being built at all.
    pub(super) failure: Option<String>,
    /// The 0-based lines that the preprocessor skipped.
    pub(super) inactive: Vec<Range<usize>>,
}

/// What clangd has said of one text.
struct Said {
    items: Vec<Value>,
    inactive: Vec<Value>,
    is_built: bool,
}

impl Build {
    /// Of an open file, for whose text clangd has published.
    pub(super) async fn published(client: &Client, path: &Path) -> Self {
        let said = Said::of(client, path).await;
        Self::read(&client.state(), path, &said)
    }

    /// In the headers that open a file, clangd skips the bodies of functions and templates. So this builds the file
    /// with a declaration before those, after the macros of the configuration. `ending` is appended.
    pub(super) async fn whole(
        query: Query<'_>,
        path: &Path,
        ending: &str,
    ) -> Result<Self, ServerError> {
        let client = query.client;
        let directive = |it: &String| match it.split_at_checked(2)? {
            ("-D", name) => Some(format!("#define {name} 1\n")),
            ("-U", name) => Some(format!("#undef {name}\n")),
            _ => None,
        };
        let beginning =
            query.options.arguments.iter().filter_map(directive).collect::<String>() + ";\n";
        let text =
            client.state().text(path).ok_or_else(|| ServerError::NotOpen(path.to_owned()))?;
        let restore = Restore::new(client, path);
        let _ = client.close(path);
        client.open_as_saved(path, "c", &format!("{beginning}{}\n{ending}", &*text).into())?;
        client.published_for_its_version(path).await?;
        let mut said = Said::of(client, path).await;
        drop(restore);
        said.move_up(path, beginning.lines().count());
        Ok(Self::read(&client.state(), path, &said))
    }

    /// The active configuration has found all else.
    pub(super) fn keep_what_is_new_in(&mut self, arguments: &[String]) {
        if arguments == [BuildConfiguration::TEMPLATES] {
            self.problems.retain(|it| it.message.starts_with(IN_A_TEMPLATE));
        }
    }

    fn read(state: &State, path: &Path, said: &Said) -> Self {
        let line = |at: &Value| usize::try_from(integer(&at["line"]).unwrap_or(0)).unwrap_or(0);
        let inactive =
            said.inactive.iter().map(|it| line(&it["start"])..line(&it["end"]) + 1).collect();
        let mut build = Self { inactive, ..Self::default() };
        for (item, mut problem) in said.items.iter().zip(state.decode(path, &said.items)) {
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
                build.in_headers.push(Diagnostic {
                    message: capitalized(message),
                    source,
                    code,
                    ..at
                });
                problem.message = located;
            }
            if problem.code.as_deref() == Some(ERROR_CAP_CODE) {
                build.is_capped = true;
            } else if is_of_the_command(item) {
                build.failure =
                    build.failure.take().or((!said.is_built).then_some(problem.message));
            } else {
                build.problems.push(problem);
            }
        }
        build
    }
}

impl Said {
    async fn of(client: &Client, path: &Path) -> Self {
        let published = client.state().published.get(path).map(|it| it.items.clone());
        let items: Vec<_> = published.into_iter().flatten().filter(Value::is_object).collect();
        let has_conditions = client
            .document(path)
            .is_some_and(|it| it.text.contains("#if") || it.text.contains("# if"));
        // The skipped lines follow the publish. This request waits for them, and fails if nothing was built.
        let is_built = !(has_conditions || items.iter().any(is_of_the_command))
            || client
                .request("textDocument/documentLink", json!({"textDocument": identifier(path)}))
                .await
                .is_ok();
        let mut last = None;
        client.modify(|state| {
            let is_about_it = |it: &mut Value| {
                it["textDocument"]["uri"]
                    .as_str()
                    .and_then(uri::to_path)
                    .is_some_and(|it| it == path)
            };
            last = state.collected.extract_if(.., is_about_it).last();
        });
        let inactive =
            last.filter(|_| has_conditions).and_then(|it| it["regions"].as_array().cloned());
        Self { items, inactive: inactive.unwrap_or_default(), is_built }
    }

    /// Makes the positions those of a text without its first `lines`.
    fn move_up(&mut self, path: &Path, lines: usize) {
        let lines = i64::try_from(lines).unwrap_or(0);
        let shift = |range: &mut Value| {
            for line in ["/start/line", "/end/line"] {
                if let Some(line) = range.pointer_mut(line) {
                    *line = (integer(line).unwrap_or(0) - lines).max(0).into();
                }
            }
        };
        self.items.retain(|it| {
            is_of_the_command(it) || integer(&it["range"]["start"]["line"]) >= Some(lines)
        });
        self.inactive.iter_mut().for_each(shift);
        for item in &mut self.items {
            item.get_mut("range").into_iter().for_each(shift);
            let actions =
                item.get_mut("codeActions").and_then(Value::as_array_mut).into_iter().flatten();
            let files = actions.filter_map(|it| it.pointer_mut("/edit/changes")?.as_object_mut());
            let edits =
                files.flat_map(|it| it.values_mut()).filter_map(Value::as_array_mut).flatten();
            edits.filter_map(|it| it.get_mut("range")).for_each(shift);
            let related = item
                .get_mut("relatedInformation")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten();
            let own = related.filter(|it| {
                it["location"]["uri"].as_str().and_then(uri::to_path).is_some_and(|it| it == path)
            });
            own.filter_map(|it| it.pointer_mut("/location/range")).for_each(shift);
        }
    }
}

fn is_of_the_command(item: &Value) -> bool {
    item["code"].as_str().is_some_and(|code| OF_THE_COMMAND.iter().any(|it| code.starts_with(it)))
        && item["range"]["start"] == item["range"]["end"]
}

/// As clangd words the same error in the file itself.
fn capitalized(message: &str) -> String {
    let mut characters = message.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// Leaves a document as it was found, since one that stays open costs memory.
pub(super) struct Restore<'a> {
    client: &'a Client,
    path: &'a Path,
    found: Option<Document>,
    changes: u64,
}

impl<'a> Restore<'a> {
    pub(super) fn new(client: &'a Client, path: &'a Path) -> Self {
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
