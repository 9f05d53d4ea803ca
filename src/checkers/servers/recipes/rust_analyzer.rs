//! rust-analyzer: a pull is right only while the server is quiescent, and covers only its own
//! analysis. What `cargo check` finds arrives apart, as publishes.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::{Value, json};

use super::answer::AnswerExt;
use super::recipe::{Recipe, Reply};
use super::{PublishTrust, Query, Requirements};
use crate::checkers::Answer;
use crate::checkers::discovery::cargo;
use crate::checkers::servers::options::ServerOptions;
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::lsp::state::{State, Work};
use crate::model::diagnostic::Diagnostic;

#[derive(Default)]
pub(super) struct RustAnalyzer {
    standard_library: OnceLock<Option<PathBuf>>,
}

impl Recipe for RustAnalyzer {
    fn requirements(&self, options: &ServerOptions) -> Requirements {
        let target = cargo::target_dir(&options.site.state, &options.root);
        let library = self.standard_library.get_or_init(|| standard_library(options));
        Requirements {
            initialization_options: json!({
                // A run that it starts by itself could be mistaken for ours.
                "checkOnSave": false,
                "workspace": {"symbol": {"search": {"kind": "all_symbols"}}},
                "cachePriming": {"enable": false},
                "cargo": {
                    "targetDir": target.to_string_lossy(),
                    "sysrootSrc": library.as_deref().map(Path::to_string_lossy),
                    "extraEnv": {"CARGO_NET_OFFLINE": "true"},
                },
            }),
            options_section: Some("rust-analyzer"),
            settings: json!({}),
            required_settings: &["/checkOnSave"],
            publishes: PublishTrust::Channel("cargo-check"),
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        let pull = move || async move {
            let mut answer = Answer::default();
            for path in query.files {
                let mut pulled = query.client.pull(path).await?;
                pulled.iter_mut().flatten().for_each(|found| found.anticipates = true);
                if pulled
                    .iter()
                    .flatten()
                    .any(|found| found.code.as_deref() == Some("unlinked-file"))
                {
                    answer.gap(path, cargo::NOT_IN_ANY_CRATE);
                }
                answer.record(path, pulled);
            }
            Ok(answer)
        };
        Box::pin(async move {
            for path in query.files {
                query.open(path)?;
            }
            while_quiescent(query.client, pull).await
        })
    }

    fn ask_compiler<'a>(
        &'a self,
        client: &'a Client,
        path: &'a Path,
    ) -> Option<Reply<'a, Vec<Diagnostic>>> {
        let run = move || async move {
            let before = client.state().works_begun;
            let is_check = |work: &Work| work.token.starts_with("rust-analyzer/flycheck/");
            client.notify("rust-analyzer/runFlycheck", json!({"textDocument": Value::Null}))?;
            // A cancelled run ends just as a finished one does, so ours must be seen to begin.
            let has_run = |state: &State| {
                state.finished.iter().any(|work| is_check(work) && work.number > before)
                    && !state.working_on.iter().any(is_check)
            };
            client.until(has_run).await?;
            // The last publishes may follow the end.
            client.fence().await?;
            Ok(client.state().last_published(path))
        };
        Some(Box::pin(while_quiescent(client, run)))
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        error.code.as_deref() == Some("syntax-error")
    }

    /// It reads a changed file only some time after it hears of it.
    fn needs_changed_text(&self, _: &Client) -> bool {
        true
    }
}

/// Repeats `ask` until it has run with no reload before or during it, which would empty its result.
async fn while_quiescent<T, F: Future<Output = Result<T, ServerError>>>(
    client: &Client,
    ask: impl Fn() -> F,
) -> Result<T, ServerError> {
    loop {
        client.fence().await?;
        client.until(|state| state.status.0["quiescent"] == true).await?;
        let (status, number) = client.state().status.clone();
        if status["health"] != "ok" {
            let reason = status["message"].as_str().unwrap_or("it is unhealthy");
            return Err(ServerError::Unhealthy(reason.to_owned()));
        }
        let answer = ask().await?;
        if client.state().status.1 == number {
            return Ok(answer);
        }
    }
}

/// Links to the standard library's crates, without the manifest above them. Given that manifest,
/// the server wants to download its dependencies, and failing that loses `Vec` and `String`.
#[cfg(unix)]
fn standard_library(options: &ServerOptions) -> Option<PathBuf> {
    let of_the_toolchain = || {
        let mut rustc = std::process::Command::new("rustc");
        rustc
            .args(["--print", "sysroot"])
            .current_dir(&options.root)
            .envs(&options.site.toolchain.0)
            .envs(&options.env);
        let sysroot =
            String::from_utf8(rustc.env("RUSTUP_AUTO_INSTALL", "0").output().ok()?.stdout).ok()?;
        Some(Path::new(sysroot.trim()).join("lib/rustlib/src/rust/library"))
            .filter(|library| library.is_dir())
    };
    let library = of_the_toolchain()
        .or_else(|| options.site.toolchain.path("RUST_SRC_PATH").map(PathBuf::from))?;
    let links = options.site.state.build(&library);
    crate::config::create_private_dir(&links).ok()?;
    for entry in std::fs::read_dir(&library).ok()?.flatten().filter(|entry| entry.path().is_dir()) {
        // It fails when the link is there from an earlier start.
        let _ = std::os::unix::fs::symlink(entry.path(), links.join(entry.file_name()));
    }
    Some(links)
}

#[cfg(not(unix))]
fn standard_library(_: &ServerOptions) -> Option<PathBuf> {
    None
}
