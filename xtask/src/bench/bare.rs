//! The two yardsticks. The floor asks the server about the edited file alone, in the quickest way
//! that it has. The usual method takes what has been published after 300 ms of quiet.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::judge::{Named, Said};
use super::play::Contestant;
use super::script::Step;
use super::wire::{PATIENCE, Wire};
use crate::hooks::Hooked;
use crate::server_home;

const QUIET: Duration = Duration::from_millis(300);
const FIRST_PUBLISH: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Server {
    Pyright,
    #[serde(rename = "typescript-language-server")]
    TypeScript,
    RustAnalyzer,
    Gopls,
    Clangd,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Floor,
    Quiet,
}

pub struct Bare<'a> {
    root: &'a Path,
    server: Server,
    method: Method,
    wire: Wire,
    /// How long the server took to start, until the first answer counts that.
    start: Duration,
    /// Of the open documents.
    versions: HashMap<PathBuf, u32>,
    /// Whether each file's latest publish had an error.
    published: HashMap<PathBuf, bool>,
}

impl Server {
    /// Its name for `aftercheck install`, its arguments and its language id.
    pub fn facts(self) -> (&'static str, &'static [&'static str], &'static str) {
        match self {
            Self::Pyright => ("pyright", &["--stdio"], "python"),
            Self::TypeScript => ("typescript-language-server", &["--stdio"], "typescript"),
            Self::RustAnalyzer => ("rust-analyzer", &[], "rust"),
            Self::Gopls => ("gopls", &[], "go"),
            Self::Clangd => (
                "clangd",
                &["--background-index=false", "--pch-storage=memory", "--clang-tidy=false"],
                "c",
            ),
        }
    }

    fn command(self, project: &Hooked) -> Result<Command> {
        #[derive(Deserialize)]
        struct Receipt {
            command: Vec<PathBuf>,
            tools: Option<PathBuf>,
            env: HashMap<String, String>,
        }
        let (name, arguments, _) = self.facts();
        let receipt: Receipt = serde_json::from_slice(&std::fs::read(
            server_home().join(format!("servers/{name}/receipt.json")),
        )?)?;
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut command = Command::new(&receipt.command[0]);
        command
            .args(&receipt.command[1..])
            .args(arguments)
            .envs(receipt.env)
            .current_dir(&project.root);
        command
            .env("PATH", std::env::join_paths(std::env::split_paths(&path).chain(receipt.tools))?);
        command.env("CARGO_TARGET_DIR", project.scratch.join("target")).env("GOPROXY", "off");
        Ok(command)
    }
}

impl<'a> Bare<'a> {
    pub fn start(
        project: &'a Hooked,
        server: Server,
        method: Method,
    ) -> Result<Box<dyn Contestant + 'a>> {
        let mut options = json!({"disableAutomaticTypingAcquisition": true});
        let (mut documents, mut settings) =
            (json!({"publishDiagnostics": {"versionSupport": true}}), Value::Null);
        if method == Method::Floor {
            documents = json!({"diagnostic": {"dynamicRegistration": true}});
            options["tsserver"] = json!({"useSyntaxServer": "never"});
            settings = json!({"gopls": {"staticcheck": false, "diagnosticsDelay": "1h"}, "rust-analyzer": {"checkOnSave": false}});
        }
        let began = Instant::now();
        let (mut wire, root) =
            (Wire::new(&mut server.command(project)?, settings)?, uri(&project.root));
        let capabilities = json!({"textDocument": documents, "workspace": {"configuration": true}});
        let params = json!({
            "processId": std::process::id(), "rootUri": root, "workspaceFolders": [{"uri": root, "name": "project"}],
            "capabilities": capabilities, "initializationOptions": (server == Server::TypeScript).then_some(options),
        });
        wire.request("initialize", &params)?;
        wire.notify("initialized", &json!({}))?;
        let (versions, published) = Default::default();
        Ok(Box::new(Self {
            root: &project.root,
            server,
            method,
            wire,
            start: began.elapsed(),
            versions,
            published,
        }))
    }

    fn send(&mut self, name: &Path, text: Option<&String>) -> Result<()> {
        let (uri, version) = (uri(&self.root.join(name)), self.versions.remove(name));
        let document = json!({"uri": uri, "version": version.unwrap_or(0) + 1});
        let (method, params) = match (text, version) {
            (Some(text), None) => (
                "didOpen",
                json!({"textDocument": {"uri": uri, "version": 1, "languageId": self.server.facts().2, "text": text}}),
            ),
            (Some(text), Some(_)) => (
                "didChange",
                json!({"textDocument": document, "contentChanges": [{"text": text}], "wantDiagnostics": true}),
            ),
            (None, _) => ("didClose", json!({"textDocument": document})),
        };
        if text.is_some() || version.is_some() {
            self.wire.notify(&format!("textDocument/{method}"), &params)?;
        }
        if text.is_none() || (version.is_none() && self.published.remove(name).is_some()) {
            let change = json!({"uri": uri, "type": if text.is_some() { 1 } else { 3 }});
            self.wire.notify("workspace/didChangeWatchedFiles", &json!({"changes": [change]}))?;
        }
        match text {
            Some(_) => drop(self.versions.insert(name.to_owned(), version.unwrap_or(0) + 1)),
            None => drop(self.published.insert(name.to_owned(), false)),
        }
        if text.is_some() && self.method == Method::Quiet {
            self.wire.notify("textDocument/didSave", &json!({"textDocument": document}))?;
        }
        Ok(())
    }

    /// Whether an open file has an error.
    fn ask(&mut self, name: &Path) -> Result<bool> {
        let path = self.root.join(name);
        match self.server {
            Server::TypeScript => {
                let mut has_any = |kind| {
                    let params = json!({"command": "typescript.tsserverRequest", "arguments": [kind, {"file": path}]});
                    anyhow::Ok(
                        self.wire.request("workspace/executeCommand", &params)?["body"][0]
                            .is_object(),
                    )
                };
                Ok(has_any("syntacticDiagnosticsSync")? || has_any("semanticDiagnosticsSync")?)
            }
            Server::Clangd => loop {
                let params =
                    &self.wire.receive(PATIENCE)?.context("clangd publishes nothing")?["params"];
                if params["uri"] == uri(&path) && params["version"] == self.versions[name] {
                    break Ok(has_an_error(&params["diagnostics"]));
                }
            },
            _ => Ok(has_an_error(
                &self.wire.request(
                    "textDocument/diagnostic",
                    &json!({"textDocument": {"uri": uri(&path)}}),
                )?["items"],
            )),
        }
    }

    fn wait_for_quiet(&mut self) -> Result<()> {
        let mut until = Instant::now() + FIRST_PUBLISH;
        while let Some(message) =
            self.wire.receive(until.saturating_duration_since(Instant::now()))?
        {
            let (params, prefix) = (&message["params"], uri(self.root) + "/");
            if let Some(name) = params["uri"].as_str().and_then(|it| it.strip_prefix(&prefix)) {
                self.published.insert(name.into(), has_an_error(&params["diagnostics"]));
                until = Instant::now() + QUIET;
            }
        }
        Ok(())
    }
}

impl Contestant for Bare<'_> {
    fn answer(&mut self, step: &Step, _: bool) -> Result<(Said, Duration)> {
        step.edit.apply(self.root)?;
        let (began, mut broken) = (Instant::now(), Vec::new());
        for (name, text) in &step.edit.files {
            self.send(name, text.as_ref())?;
            if self.method == Method::Floor && text.is_some() && self.ask(name)? {
                broken.push(name.clone());
            }
        }
        if self.method == Method::Quiet {
            self.wait_for_quiet()?;
            broken.extend(
                self.published.iter().filter(|(_, has)| **has).map(|(name, _)| name.clone()),
            );
        }
        // An undo of several files is asked about half-way, and is never timed.
        broken.retain(|_| self.method == Method::Quiet || step.edit.files.len() == 1);
        let errors = broken.into_iter().map(Named::file).collect();
        Ok((Said { errors, ..Said::default() }, began.elapsed() + std::mem::take(&mut self.start)))
    }
}

/// The scratch folders have nothing that needs escaping.
fn uri(path: &Path) -> String {
    format!("file://{}", path.display())
}

fn has_an_error(diagnostics: &Value) -> bool {
    diagnostics.as_array().into_iter().flatten().any(|it| it["severity"] == 1)
}
