//! Deno's server: a pull of an open file is ordered after all that precedes it.

use serde_json::json;

use super::answer::AnswerExt;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements, typescript_codes};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Gap};
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;

const NOT_DOWNLOADED: &str =
    "a module is not downloaded, so its uses are not checked; run `deno install`";
const OF_DOWNLOADS: [&str; 3] = ["no-cache", "not-installed-jsr", "not-installed-npm"];

pub(super) struct Deno;

impl Recipe for Deno {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        let options = json!({"enable": true, "lint": false, "cacheOnSave": false, "suggest": {"imports": {"autoDiscover": false}}});
        Requirements {
            env: vec![("DENO_NO_UPDATE_CHECK", "1".to_owned())],
            settings: json!({"deno": options}),
            initialization_options: options,
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let mut answer = query.open_and_pull().await?;
            let is_a_download =
                |it: &Diagnostic| it.code.as_deref().is_some_and(|it| OF_DOWNLOADS.contains(&it));
            for path in query.files {
                answer.drop_doubtful(path, Gap::lasting(NOT_DOWNLOADED), is_a_download);
            }
            Ok(answer)
        })
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        typescript_codes::is_of_syntax(error)
    }

    fn needs_changed_text(&self, _: &Client) -> bool {
        true
    }

    fn keeps_deleted_files(&self) -> bool {
        true
    }

    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}
