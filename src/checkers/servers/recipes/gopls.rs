//! gopls: `gopls.diagnose_files` diagnoses the whole module, and publishes before it answers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use parking_lot::Mutex;
use serde_json::json;
use tokio::process::Command;

use super::answer::AnswerExt;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::Answer;
use crate::checkers::discovery::go;
use crate::checkers::servers::options::ServerOptions;
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::lsp::state::{Document, State};
use crate::model::diagnostic::Diagnostic;
use crate::model::uri;

/// With more files than this, the question is about the project, and they stay unopened.
const MAX_OPENED: usize = 16;

const OFFLINE: &[(&str, &str)] = &[("GOPROXY", "off"), ("GOTOOLCHAIN", "local")];

#[derive(Default)]
pub(super) struct Gopls {
    /// The `//go:build` line of each open document, at the last question.
    constraints: Mutex<BTreeMap<PathBuf, String>>,
}

impl Recipe for Gopls {
    fn requirements(&self, options: &ServerOptions) -> Requirements {
        let is_alone =
            go::is_left_out(&options.root) && options.site.toolchain.path("GOWORK").is_none();
        let env = OFFLINE.iter().copied().chain(is_alone.then_some(("GOWORK", "off")));
        Requirements {
            env: env.map(|(name, value)| (name, value.to_owned())).collect(),
            // gopls's delayed second pass would only repeat the one that we request.
            settings: json!({"gopls": {"staticcheck": false, "diagnosticsDelay": "1h"}}),
            // After each save, gopls runs `go mod tidy` and waits for that.
            is_slowed_by_saves: true,
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let Query { client, files, options, .. } = query;
            for path in files.iter().filter(|_| files.len() <= MAX_OPENED) {
                query.open(path)?;
            }
            // The command does nothing unless given a Go file, which need not exist.
            let any_file = options.root.join("aftercheck.go");
            self.heed_constraints(client, &any_file)?;
            let uris: Vec<_> =
                files.iter().chain([&any_file]).map(|path| uri::from_path(path)).collect();
            let command =
                json!({"command": "gopls.diagnose_files", "arguments": [{"Files": uris}]});
            client.request("workspace/executeCommand", command).await?;

            let mut answer = published_answer(&client.state())?;
            if lacks_a_module(&answer, options).await {
                return Err(ServerError::Unhealthy(
                    "a module is not downloaded; run `go mod download`".to_owned(),
                ));
            }
            // The command is silent about a file that belongs to no package.
            let silent: Vec<_> = files.iter().filter(|path| !answer.has_errors_in(path)).collect();
            for path in silent {
                match client.pull(path).await {
                    Err(ServerError::Refused { .. }) => {
                        answer.gap(path, "it is in no package of the current build");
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

    fn empty_text(&self) -> &'static str {
        "//go:build ignore\n\npackage ignored\n"
    }
}

impl Gopls {
    /// A package that a constraint had emptied is looked for again only when a file is added.
    fn heed_constraints(&self, client: &Client, unused: &Path) -> Result<(), ServerError> {
        let constraint = |(path, document): (&PathBuf, &Document)| {
            let mut head = document.text.lines().take_while(|line| !line.starts_with("package "));
            Some((path.clone(), head.find(|line| line.starts_with("//go:build"))?.to_owned()))
        };
        let now: BTreeMap<_, _> = client.state().documents.iter().filter_map(constraint).collect();
        let before = std::mem::replace(&mut *self.constraints.lock(), now.clone());
        let is_lifted = before.iter().any(|(path, line)| now.get(path) != Some(line));
        if is_lifted && !unused.exists() && client.document(unused).is_none() {
            client.open_as_saved(unused, "go", &self.empty_text().into())?;
            client.close(unused)?;
        }
        Ok(())
    }
}

fn published_answer(state: &State) -> Result<Answer, ServerError> {
    let files = state.published.keys().map(|path| (path.clone(), state.last_published(path)));
    let answer = Answer {
        files: files.filter(|(_, found)| !found.is_empty()).collect(),
        ..Answer::default()
    };
    if state.working_on.iter().any(|work| work.title == "Error loading workspace") {
        return Err(ServerError::Unhealthy(
            "the module does not load; run `go list ./...` to see why".to_owned(),
        ));
    }
    Ok(answer)
}

/// gopls words a module that is not downloaded just like a misspelt import. `go list` can tell.
async fn lacks_a_module(answer: &Answer, options: &ServerOptions) -> bool {
    let problems = || answer.files.values().flatten().map(|problem| &problem.message);
    let imports = problems()
        .filter_map(|message| message.strip_prefix("could not import ")?.split(' ').next());
    let imports: BTreeSet<_> = imports
        .filter(|path| path.split('/').next().is_some_and(|host| host.contains('.')))
        .collect();
    let mut said = problems().cloned().collect::<String>().into_bytes();
    if !imports.is_empty() {
        let mut list = Command::new("go");
        list.args(["list", "-e", "-f", "{{.Error}}", "--"])
            .args(imports)
            .current_dir(&options.root);
        list.envs(&options.site.toolchain.0)
            .envs(Gopls::default().requirements(options).env)
            .envs(&options.env);
        let output = list.stdin(Stdio::null()).kill_on_drop(true).output().await;
        said.extend(output.into_iter().flat_map(|output| [output.stdout, output.stderr]).flatten());
    }
    String::from_utf8_lossy(&said).contains("module lookup disabled by GOPROXY=off")
}
