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
use crate::checkers::discovery::go;
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Gap};
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::lsp::state::{Document, State};
use crate::model::diagnostic::Diagnostic;
use crate::model::uri;
use crate::model::version::Version;

/// With more files than this, the question is about the project, and they stay unopened.
const MAX_OPENED: usize = 16;

/// `GONOPROXY` defaults to `GOPRIVATE`, whose modules would be fetched directly.
const OFFLINE: &[(&str, &str)] =
    &[("GOPROXY", "off"), ("GONOPROXY", "none"), ("GOTOOLCHAIN", "local")];

#[derive(Default)]
pub(super) struct Gopls {
    /// The `//go:build` line of each open document, at the last question.
    constraints: Mutex<BTreeMap<PathBuf, String>>,
    /// The version of each open document whose package it has been made to load.
    loaded: Mutex<BTreeMap<PathBuf, i32>>,
}

impl Recipe for Gopls {
    fn requirements(&self, options: &ServerOptions) -> Requirements {
        let is_alone =
            go::is_left_out(&options.root) && options.site.toolchain.path("GOWORK").is_none();
        let env = OFFLINE.iter().copied().chain(is_alone.then_some(("GOWORK", "off")));
        let of_the_build = ["GOOS", "GOARCH"].into_iter().filter_map(|name| {
            Some((
                name,
                options.arguments.iter().find_map(|it| it.strip_prefix(name)?.strip_prefix('='))?,
            ))
        });
        let env = env.chain(of_the_build);
        Requirements {
            env: env.map(|(name, value)| (name, value.to_owned())).collect(),
            // gopls's delayed second pass would only repeat the one that we request.
            settings: json!({"gopls": {"staticcheck": false, "diagnosticsDelay": "1h", "buildFlags": tags(options)}}),
            // After each save, gopls runs `go mod tidy` and waits for that.
            is_slowed_by_saves: true,
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let Query { client, files, options, .. } = query;
            // For an open file that its build leaves out, it would load another build.
            let is_active = options.arguments.is_empty();
            for path in files.iter().filter(|_| files.len() <= MAX_OPENED && is_active) {
                query.open(path)?;
            }
            // The command does nothing unless given a Go file, which need not exist.
            let any_file = options.root.join("aftercheck.go");
            self.heed_constraints(client, &any_file)?;
            self.load_packages(client).await?;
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
            if let Some(remark) = language_lag(query) {
                keep_what_the_compiler_confirms(query, &mut answer).await;
                answer.remarks.insert(remark);
            }
            // The command is silent about a file that belongs to no package.
            let silent: Vec<_> =
                files.iter().filter(|path| is_active && !answer.has_errors_in(path)).collect();
            for path in silent {
                match client.pull(path).await {
                    Err(ServerError::Refused { .. }) => {
                        answer.gap(path, "it is in no package of the current build");
                    }
                    // It also skips a file whose folder is not on disk, or that is in no package. A pull does not.
                    pulled if !path.exists() || is_a_lone_program(client, path) => {
                        answer.record(path, pulled?);
                    }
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
    /// The command skips a package that is not loaded, and a new one is loaded only by a request
    /// about one of its files. This is the cheapest such request.
    async fn load_packages(&self, client: &Client) -> Result<(), ServerError> {
        let version = |(path, it): (&PathBuf, &Document)| (path.clone(), it.version);
        let open: BTreeMap<_, _> = client.state().documents.iter().map(version).collect();
        let mut changed = open.clone();
        changed.retain(|path, version| self.loaded.lock().get(path) != Some(version));
        for path in changed.keys() {
            let arguments = json!([{"URI": uri::from_path(path)}]);
            let command = json!({"command": "gopls.list_imports", "arguments": arguments});
            match client.request("workspace/executeCommand", command).await {
                // It refuses a file that is in no package.
                Ok(_) | Err(ServerError::Refused { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        *self.loaded.lock() = open;
        Ok(())
    }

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
    let mut said = problems().cloned().collect::<String>();
    if !imports.is_empty() {
        said +=
            &go(options, ["list", "-e", "-f", "{{.Error}}", "--"].into_iter().chain(imports)).await;
    }
    said.contains("module lookup disabled by GOPROXY=off")
}

fn is_a_lone_program(client: &Client, path: &Path) -> bool {
    let has = |line| {
        client.document(path).is_some_and(|it| it.text.lines().any(|it| it.trim_end() == line))
    };
    has("//go:build ignore") && has("package main")
}

fn tags(options: &ServerOptions) -> Vec<&str> {
    options.arguments.iter().map(String::as_str).filter(|it| it.starts_with("-tags=")).collect()
}

/// What to say if gopls knows only an older Go than the module asks for. It has that of the Go that built it.
fn language_lag(Query { client, options, .. }: Query<'_>) -> Option<String> {
    let described: serde_json::Value =
        serde_json::from_str(client.state().version.as_ref()?).ok()?;
    let known = Version::first_in(described["GoVersion"].as_str()?)?.minor();
    let required = go::required_version(&options.root)?.minor();
    (known < required).then(|| {
        format!("gopls was built with Go {known} and the module needs {required}, so its errors count only once the compiler confirms them")
    })
}

async fn keep_what_the_compiler_confirms(
    Query { client, options, .. }: Query<'_>,
    answer: &mut Answer,
) {
    if !answer.files.values().flatten().any(Diagnostic::is_error) {
        return;
    }
    let Ok(scratch) = tempfile::tempdir() else { return };
    let mut replaced = BTreeMap::new();
    for (number, (path, document)) in client.state().documents.iter().enumerate() {
        let copy = scratch.path().join(format!("{number}.go"));
        replaced.extend(std::fs::write(&copy, &*document.text).ok().map(|()| (path.clone(), copy)));
    }
    let overlay = scratch.path().join("overlay.json");
    let Ok(()) = std::fs::write(&overlay, json!({"Replace": replaced}).to_string()) else { return };
    let overlay = format!("-overlay={}", overlay.display());
    // With `-export` it compiles each package, and writes only to its cache.
    let list = ["list", "-e", "-export", "-test", "-gcflags=-e", &overlay, "-f", "{{.Error}}"];
    let packages = if options.root.join("go.work").exists() { "all" } else { "./..." };
    let said = go(options, list.into_iter().chain(tags(options)).chain([packages])).await;
    let has_failed = said.contains(".go:");
    for (path, found) in &mut answer.files {
        let names =
            [Some(path), replaced.get(path)].map(|it| Some(it?.file_name()?.to_string_lossy()));
        let is_confirmed =
            |line| names.iter().flatten().any(|name| said.contains(&format!("{name}:{line}:")));
        let (kept, dropped): (Vec<_>, Vec<_>) =
            found.drain(..).partition(|it| !it.is_error() || is_confirmed(it.line));
        // The compiler does not reach the packages that use a broken one.
        if has_failed && !dropped.is_empty() && !kept.iter().any(Diagnostic::is_error) {
            answer.gaps.insert(
                path.clone(),
                Gap::new("errors elsewhere may have stopped the compiler before it got there"),
            );
        }
        *found = kept;
    }
}

/// All that a command of Go's prints, in the server's environment.
async fn go<'a>(options: &ServerOptions, arguments: impl IntoIterator<Item = &'a str>) -> String {
    let mut command = Command::new("go");
    command.args(arguments).current_dir(&options.root).env_remove("GOROOT");
    command
        .envs(&options.site.toolchain.0)
        .envs(Gopls::default().requirements(options).env)
        .envs(&options.env);
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await;
    let said = output.map(|it| [it.stdout, it.stderr].concat()).unwrap_or_default();
    String::from_utf8_lossy(&said).into_owned()
}
