//! yaml-language-server: it publishes once for each text, without a version. So a file is closed,
//! which cancels what is pending, and the first publish after opening it again is the answer.

use std::path::Path;

use futures_util::future::try_join_all;
use serde_json::json;

use super::answer::AnswerExt;
use super::json::{drop_if_a_template, is_download};
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::Answer;
use crate::checkers::servers::options::ServerOptions;
use crate::lsp::ServerError;
use crate::model::diagnostic::Diagnostic;

pub(super) struct Yaml;

impl Recipe for Yaml {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        let off = json!({"enable": false});
        Requirements {
            settings: json!({"yaml": {"schemaStore": off, "kubernetesCRDStore": off}}),
            // It then asks us for a schema that a file names by URL, and we decline.
            startup_notification: Some("yaml/registerContentRequest"),
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            query.client.until(|state| state.settings_asked > 0).await?;
            let results = try_join_all(query.files.iter().map(|path| check(query, path))).await?;
            let mut answer = Answer::default();
            for (path, mut found) in query.files.iter().zip(results) {
                // Which tags there are is for the file's reader to say.
                found.retain(|it| !is_download(it) && !it.message.starts_with("Unresolved tag"));
                answer.record(path, Some(found));
                drop_if_a_template(query, &mut answer, path, "YAML");
            }
            Ok(answer)
        })
    }

    fn masks(&self, _: &Diagnostic) -> bool {
        false
    }
}

async fn check(query: Query<'_>, path: &Path) -> Result<Vec<Diagnostic>, ServerError> {
    let client = query.client;
    query.open(path)?;
    client.reopen(path)?;
    // A check that had begun asks us one question, and so ends before the second fence does.
    client.fence().await?;
    client.fence().await?;
    let seen = client.state().publishes;
    let document = client.document(path).ok_or_else(|| ServerError::NotOpen(path.into()))?;
    client.open_as_saved(path, &document.language_id, &document.text)?;
    client.until(|state| state.published.get(path).is_some_and(|it| it.number > seen)).await?;
    Ok(client.state().last_published(path))
}
