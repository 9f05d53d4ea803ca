//! Vue's server leaves types to an editor's tsserver, and waits for ever unless that answers. Told
//! that there is none, it checks templates and styles. It answers a pull, though it does not offer to.

use serde_json::json;

use super::fallback::Fallback;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Gap};
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;

const NO_TYPES: &str =
    "templates and styles are checked, but scripts and types are not; `vue-tsc` does that";

pub(super) struct Vue;

impl Recipe for Vue {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        Requirements { collected_notification: Some("tsserver/request"), ..Requirements::default() }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let mut answer = tokio::select! {
                answer = query.open_and_pull() => answer?,
                Err(down) = decline_all(query.client) => return Err(down),
            };
            for path in query.files.iter().filter(|_| query.options.is_alone) {
                answer.gaps.entry(path.clone()).or_insert_with(|| Gap::lasting(NO_TYPES));
            }
            Ok(answer)
        })
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        Fallback.masks(error)
    }
}

async fn decline_all(client: &Client) -> Result<(), ServerError> {
    loop {
        client.until(|state| !state.collected.is_empty()).await?;
        let mut requests = Vec::new();
        client.modify(|state| requests = std::mem::take(&mut state.collected));
        for request in requests {
            client.notify("tsserver/response", json!([[request[0][0], null]]))?;
        }
    }
}
