//! Eclipse's server for Java. Its publishes have no version, and come up to 2.4 s after a change. Its
//! command `java.project.refreshDiagnostics` waits for all texts to be parsed, publishes one file's
//! list, and only then answers.

use serde_json::json;

use super::answer::AnswerExt;
use super::fallback::Fallback;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Gap};
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;
use crate::model::report::Verdict;
use crate::model::uri;

/// The codes of its warnings that a file is in no project, and on no class path.
const ONLY_PARSED: [&str; 2] = ["16", "32"];
const NOT_BUILT: &str = "it is in no source folder of the build, so only its syntax is checked";

pub(super) struct Jdtls;

impl Recipe for Jdtls {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        Requirements::default()
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let (client, mut answer) = (query.client, Answer::default());
            for path in query.files {
                query.open(path)?;
            }
            for path in query.files {
                let before = client.state().publishes;
                // With no scope, it leaves as it is how much of a file outside the build is checked.
                let arguments = json!([uri::from_path(path), "", false, true]);
                let command =
                    json!({"command": "java.project.refreshDiagnostics", "arguments": arguments});
                client.request("workspace/executeCommand", command).await?;
                let is_new =
                    client.state().published.get(path).is_some_and(|it| it.number > before);
                let found = is_new.then(|| client.state().last_published(path));
                if found.iter().flatten().any(says_only_parsed) {
                    answer.gaps.insert(path.clone(), Gap::lasting(NOT_BUILT));
                }
                answer.record(path, found);
            }
            Ok(answer)
        })
    }

    /// It takes in changes of the class path, and deletions, some time after their events.
    fn best_verdict(&self) -> Verdict {
        Verdict::Settled
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        Fallback.masks(error)
    }

    fn needs_changed_text(&self, _: &Client) -> bool {
        true
    }
}

fn says_only_parsed(found: &Diagnostic) -> bool {
    found.code.as_deref().is_some_and(|code| ONLY_PARSED.contains(&code))
}
