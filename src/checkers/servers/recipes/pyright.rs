//! pyright and basedpyright: a pull is ordered after every change and watched-file event that precedes it.
//!
//! A pull that has begun runs to its end. `--cancellationReceive` would change that, but also moves the analysis to
//! another thread, with a second copy of the program.

use serde_json::{Value, json};

use super::answer::AnswerExt;
use super::fallback::Fallback;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::discovery::python::{self, Environment};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Gap};
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;
use crate::model::report::Verdict;

const NO_INTERPRETER: &str = "with `restricted`, no Python is run to find the installed packages, \
    so imports that cannot be found are not reported";

pub(super) const PYRIGHT: Pyright =
    Pyright { section: "python", required_settings: &["/python/analysis/diagnosticMode"] };
pub(super) const BASEDPYRIGHT: Pyright = Pyright {
    section: "basedpyright",
    required_settings: &["/basedpyright/analysis/diagnosticMode"],
};

pub(super) struct Pyright {
    /// Where its `analysis` settings are.
    section: &'static str,
    required_settings: &'static [&'static str],
}

impl Pyright {
    async fn pull(&self, query: Query<'_>) -> Result<Answer, ServerError> {
        let client = query.client;
        let pulls_unopened =
            client.state().settings[self.section]["analysis"]["diagnosticMode"] == "workspace";
        let mut answer = Answer::default();
        for path in query.files {
            // Opening is slow, but only a pull of an open file waits for the settings to load.
            if !pulls_unopened || client.state().documents.is_empty() {
                query.open(path)?;
            }
            let mut pulled = client.pull(path).await?;
            // It has not come across this file yet.
            if pulled.is_none() && query.open(path)? {
                pulled = client.pull(path).await?;
            }
            answer.record(path, pulled);
        }
        Ok(answer)
    }
}

impl Recipe for Pyright {
    fn requirements(&self, ServerOptions { root, site, .. }: &ServerOptions) -> Requirements {
        // In its default mode, a pull calls any unopened file clean.
        let mut analysis =
            json!({"diagnosticMode": python::diagnostic_mode(root), "autoSearchPaths": true});
        // It does not look for an environment by itself.
        let environment = Environment::of(root, site);
        let mut interpreter = environment.as_ref().map(Environment::interpreter);
        if site.is_restricted {
            // It runs the interpreter, and with that the `.pth` files of the environment.
            interpreter = Some(site.state.path().join("no-interpreter/python"));
            let packages = environment
                .iter()
                .flat_map(Environment::site_packages)
                .chain(python::source_folders(root, site));
            analysis["extraPaths"] = packages.map(|path| path.display().to_string()).collect();
        }
        // basedpyright also installs itself under pyright's name, and then reads its own section.
        let mut settings = json!({"python": {}, "basedpyright": {"analysis": analysis}});
        settings[self.section]["analysis"] = analysis;
        if let Some(interpreter) = interpreter {
            settings["python"]["pythonPath"] = interpreter.to_string_lossy().into();
        }
        Requirements {
            settings,
            env: python::variables(root, site),
            required_settings: self.required_settings,
            // Older releases, such as 1.1.408, answer nothing until they hear of settings.
            startup_notification: Some("workspace/didChangeConfiguration"),
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let mut answer = match self.pull(query).await {
                // Older releases, such as 1.1.391, only publish.
                Err(error) if error.is_unknown_method() => {
                    Answer { verdict: Verdict::Settled, ..Fallback.ask(query).await? }
                }
                pulled => pulled?,
            };
            for path in query.files.iter().filter(|_| query.options.site.is_restricted) {
                let is_import =
                    |error: &Diagnostic| error.code.as_deref() == Some("reportMissingImports");
                answer.drop_doubtful(path, Gap::lasting(NO_INTERPRETER), is_import);
            }
            Ok(answer)
        })
    }

    /// Only syntax errors belong to no rule.
    fn masks(&self, error: &Diagnostic) -> bool {
        error.code.is_none()
    }

    /// Its one quick fix is to write stubs for a package.
    fn has_fixes_to_ask_for(&self, _: &Client) -> bool {
        false
    }

    fn takes_opened_text_as_saved(&self) -> bool {
        true
    }

    fn caches_libraries(&self) -> bool {
        true
    }

    /// Left to itself, it reloads on a timer of up to several seconds.
    fn reload<'a>(&'a self, client: &'a Client) -> Option<Reply<'a, ()>> {
        Some(Box::pin(async {
            client.notify("workspace/didChangeConfiguration", json!({"settings": Value::Null}))
        }))
    }
}
