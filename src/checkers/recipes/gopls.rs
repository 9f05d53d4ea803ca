//! gopls: `gopls.diagnose_files` diagnoses the whole module, and publishes before it answers.

use serde_json::json;

use super::{Answer, Asking, Client, Diagnostic, Needs, Recipe, Reply, ServerError, ServerOptions};
use crate::lsp::state::State;
use crate::model::uri;

/// With more files than this, the question is about the project, and they stay unopened.
const MAX_OPENED: usize = 16;

pub(super) struct Gopls;

impl Recipe for Gopls {
    fn needs(&self, _: &ServerOptions) -> Needs {
        Needs {
            env: &[("GOPROXY", "off"), ("GOTOOLCHAIN", "local")],
            // Its own second pass would only repeat ours.
            settings: json!({"gopls": {"staticcheck": false, "diagnosticsDelay": "1h"}}),
            ..Needs::default()
        }
    }

    fn ask<'a>(&'a self, asking: Asking<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let Asking { client, files, options, .. } = asking;
            for path in files.iter().filter(|_| files.len() <= MAX_OPENED) {
                asking.open(path)?;
            }
            // It does nothing unless given a Go file, which need not exist.
            let any_file = options.root.join("aftercheck.go");
            let uris: Vec<_> =
                files.iter().chain([&any_file]).map(|path| uri::from_path(path)).collect();
            let command =
                json!({"command": "gopls.diagnose_files", "arguments": [{"Files": uris}]});
            client.request("workspace/executeCommand", command).await?;

            let mut answer = held(&client.state())?;
            // The command is silent about a file that belongs to no package.
            let silent: Vec<_> = files
                .iter()
                .filter(|path| {
                    !answer
                        .files
                        .get(*path)
                        .is_some_and(|found| found.iter().any(Diagnostic::is_error))
                })
                .collect();
            for path in silent {
                match client.pull(path).await {
                    Err(ServerError::Refused { .. }) => {
                        answer.gap(path, "it is in no package of the current build")
                    }
                    // It also skips a file whose folder is not on disk, which a pull does not.
                    pulled if !path.exists() => answer.record(path, pulled?),
                    pulled => drop(pulled?),
                }
            }
            Ok(answer)
        })
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        matches!(error.source.as_deref(), Some("syntax" | "go list"))
            || error.code.as_deref() == Some("BrokenImport")
    }

    /// It trusts its cache of a file whose inode and modification time are unchanged.
    fn needs_changed_text(&self, _: &Client) -> bool {
        true
    }

    fn nothing(&self) -> &'static str {
        "//go:build ignore\n\npackage ignored\n"
    }
}

fn held(state: &State) -> Result<Answer, ServerError> {
    let files = state.published.keys().map(|path| (path.clone(), state.held(path)));
    let answer = Answer {
        files: files.filter(|(_, found)| !found.is_empty()).collect(),
        ..Answer::default()
    };
    let mut problems = answer.files.values().flatten();
    if problems.any(|problem| problem.message.contains("GOPROXY=off")) {
        return Err(ServerError::Unhealthy(
            "a module is not downloaded; run `go mod download`".to_owned(),
        ));
    }
    if state.working_on.iter().any(|work| work.title == "Error loading workspace") {
        return Err(ServerError::Unhealthy(
            "the module does not load; run `go list ./...` to see why".to_owned(),
        ));
    }
    Ok(answer)
}
