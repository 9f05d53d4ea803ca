//! The JSON server of VS Code: a pull of an open file is ordered after every change.

use std::path::Path;

use serde_json::json;

use super::answer::AnswerExt;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Gap};
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;

/// A comment, and a trailing comma.
const LAXITY_CODES: [&str; 2] = ["521", "519"];
/// Files and folders whose readers allow both, though the extension does not say so.
#[rustfmt::skip]
const LAX_NAMES: [&str; 17] = [
    "tsconfig", "jsconfig", ".vscode", ".zed", ".devcontainer", "devcontainer", ".eslintrc", ".babelrc",
    ".luarc", "pyrightconfig", "deno", "turbo", "tslint", "typedoc", "api-extractor", "appsettings",
    "launchSettings",
];

pub(super) struct Json;

impl Recipe for Json {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        // It asks us for any other schema, and we decline.
        let initialization_options = json!({"handledSchemaProtocols": ["file"]});
        Requirements { initialization_options, ..Requirements::default() }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let mut answer = query.open_and_pull().await?;
            for (path, found) in &mut answer.files {
                let is_laxity = |found: &Diagnostic| {
                    found.code.as_deref().is_some_and(|code| LAXITY_CODES.contains(&code))
                };
                found.retain(|found| !(is_download(found) || is_lax(path) && is_laxity(found)));
            }
            for path in query.files {
                drop_if_a_template(query, &mut answer, path, "JSON");
            }
            Ok(answer)
        })
    }

    fn masks(&self, _: &Diagnostic) -> bool {
        false
    }

    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}

/// Whether it only complains of a schema that we would not let it fetch.
pub(super) fn is_download(found: &Diagnostic) -> bool {
    found.message.starts_with("Unable to load schema from 'http")
}

pub(super) fn drop_if_a_template(query: Query<'_>, answer: &mut Answer, path: &Path, format: &str) {
    let text = query.client.state().text(path).unwrap_or_default();
    let is_action = |(at, _)| {
        !text[..at].ends_with(['$', '"', '\''])
            && !text[at..].trim_start_matches(['{', ' ', '\r', '\n']).starts_with('"')
    };
    let is_template = text.contains("{%") || text.match_indices("{{").any(is_action);
    let why =
        format!("a template is not {format} until it is filled in, so its errors are not reported");
    answer.drop_doubtful(path, Gap::deliberate(&why), |_| is_template);
}

fn is_lax(path: &Path) -> bool {
    let names = path.iter().rev().take(3).filter_map(|name| name.to_str());
    let is_listed = |name: &str| {
        let mut rests = LAX_NAMES.iter().filter_map(|lax| name.strip_prefix(lax));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '-']))
    };
    path.extension() == Some("jsonc".as_ref()) || names.into_iter().any(is_listed)
}
