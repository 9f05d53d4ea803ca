//! javac and Roslyn in our own servers, which answer each message before they read the next.

use serde_json::json;

use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Gap};
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::lsp::decode::items;
use crate::model::diagnostic::Diagnostic;
use crate::model::uri;

pub(super) struct Compiler;

impl Recipe for Compiler {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        Requirements::default()
    }

    fn ask<'a>(&'a self, Query { client, files, .. }: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let uris: Vec<_> = files.iter().map(|path| uri::from_path(path)).collect();
            let checked = client.request("aftercheck/check", json!({"uris": uris})).await;
            let checked = checked.map_err(ServerError::refusal_as_unhealthy)?;
            let outdates_earlier_ones = checked["isRenewed"] == true;
            let mut answer = Answer { outdates_earlier_ones, ..Answer::default() };
            for file in items(&checked["files"]) {
                let Some(path) = file["uri"].as_str().and_then(uri::to_path) else { continue };
                let mut found = client.state().decode(&path, items(&file["items"]));
                for error in found.iter_mut().filter(|it| it.is_error()) {
                    error.masks = file["masks"] == true;
                }
                answer
                    .gaps
                    .extend(file["gap"].as_str().map(|why| (path.clone(), Gap::lasting(why))));
                answer.files.insert(path, found);
            }
            Ok(answer)
        })
    }

    /// Marked by the server, which knows which errors are the parser's.
    fn masks(&self, _: &Diagnostic) -> bool {
        false
    }

    fn finds_unsaved_files(&self) -> bool {
        true
    }

    /// They read the build's description once.
    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}
