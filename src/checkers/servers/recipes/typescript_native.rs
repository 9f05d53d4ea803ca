//! TypeScript 7's own server: a pull, of any file, is ordered after all that precedes it.

use std::path::{Path, PathBuf};

use serde_json::json;
use tokio::time::timeout;

use super::answer::AnswerExt;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements, tsconfig, typescript_codes};
use crate::checkers::Answer;
use crate::checkers::servers::options::ServerOptions;
use crate::lsp::client::Client;
use crate::lsp::client::identifier;
use crate::lsp::state::State;
use crate::model::diagnostic::Diagnostic;

pub(super) struct Native;

impl Recipe for Native {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        let options = json!({
            // Or else it calls an unused name a warning, although the compiler fails on it.
            "reportStyleChecksAsWarnings": false,
            "disableAutomaticTypeAcquisition": true,
            "tsserver": {"automaticTypeAcquisition": {"enabled": false}},
        });
        Requirements {
            settings: json!({"js/ts": options, "typescript": options, "javascript": options}),
            initialization_options: json!({"userPreferences": options}),
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let client = query.client;
            let mut answer = Answer::default();
            for path in query.files.iter().filter(|path| !tsconfig::is_json(path)) {
                answer.record(path, client.pull(path).await?);
                tsconfig::without_the_loader(&mut answer, path);
                tsconfig::without_components(&mut answer, path, |_| true);
                let file = json!({"textDocument": identifier(path)});
                let project = client.request("custom/projectInfo", file).await.unwrap_or_default();
                match project["configFilePath"].as_str().map(PathBuf::from) {
                    Some(none) if none.as_os_str().is_empty() => {
                        tsconfig::qualify(&mut answer, path, None);
                    }
                    Some(file) => {
                        tsconfig::qualify(&mut answer, path, Some(&file));
                        // It publishes a configuration's own errors, a moment after a file of it opens.
                        let has_published = |state: &State| state.published.contains_key(&file);
                        if !has_published(&client.state()) && query.open(path)? {
                            let _ = timeout(query.options.first_wait, client.until(has_published))
                                .await;
                        }
                        answer.record(&file, Some(client.state().last_published(&file)));
                        tsconfig::without_absent_packages(&mut answer, &file);
                    }
                    None => {}
                }
            }
            Ok(answer)
        })
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        typescript_codes::is_of_syntax(error)
    }

    fn input_language(&self, path: &Path) -> Option<&'static str> {
        tsconfig::is_json(path).then_some("json")
    }

    /// A reload would take an event for every file of a new package, so the server is restarted.
    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}
