//! rust-analyzer: a pull is right only while the server is quiescent, and covers only its own
//! analysis. What `cargo check` finds arrives apart, as publishes.

use std::path::Path;

use serde_json::{Value, json};

use super::{
    Answer, Asking, Client, Diagnostic, Needs, Publishes, Recipe, Reply, ServerError, ServerOptions,
};
use crate::checkers::cargo;
use crate::lsp::state::{State, Work};

pub(super) struct RustAnalyzer;

impl Recipe for RustAnalyzer {
    fn needs(&self, options: &ServerOptions) -> Needs {
        let target = cargo::target_dir(&options.state, &options.root);
        Needs {
            initialization_options: json!({
                // A run that it starts by itself could be mistaken for ours.
                "checkOnSave": false,
                "cachePriming": {"enable": false},
                "cargo": {"targetDir": target.to_string_lossy(), "extraEnv": {"CARGO_NET_OFFLINE": "true"}},
            }),
            options_section: Some("rust-analyzer"),
            settings: json!({}),
            proof: &["/checkOnSave"],
            publishes: Publishes::Channel("cargo-check"),
            ..Needs::default()
        }
    }

    fn ask<'a>(&'a self, asking: Asking<'a>) -> Reply<'a, Answer> {
        let pull = move || async move {
            let mut answer = Answer::default();
            for path in asking.files {
                let mut pulled = asking.client.pull(path).await?;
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
            for path in asking.files {
                asking.open(path)?;
            }
            while_quiescent(asking.client, pull).await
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
            Ok(client.state().held(path))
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
        if let Some(ailment) = ailment(&status) {
            return Err(ServerError::Unhealthy(ailment.to_owned()));
        }
        let answer = ask().await?;
        if client.state().status.1 == number {
            return Ok(answer);
        }
    }
}

/// What is wrong with the server, if that could cost a result.
fn ailment(status: &Value) -> Option<&str> {
    // Offline, it cannot resolve the standard library's own dependencies, and does well without.
    const HARMLESS: &str = "Failed to read Cargo metadata with dependencies for sysroot";
    let message = status["message"].as_str().unwrap_or("it is unhealthy");
    // Anything graver is listed before it.
    let is_harmless = status["health"] == "warning"
        && message.starts_with(HARMLESS)
        && !message.contains("has sysroot errors");
    (status["health"] != "ok" && !is_harmless).then_some(message)
}
