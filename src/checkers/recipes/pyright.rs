//! pyright: a pull is ordered after every change and watched-file event that precedes it.

use serde_json::{Value, json};

use super::{Answer, Asking, Client, Diagnostic, Needs, Recipe, Reply, ServerOptions};

pub(super) struct Pyright;

impl Recipe for Pyright {
    fn needs(&self, options: &ServerOptions) -> Needs {
        // In its default mode, a pull calls any unopened file clean.
        let mut python = json!({"analysis": {"diagnosticMode": "workspace"}});
        // It does not look for a virtual environment by itself.
        let interpreters = [".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe"];
        if let Some(found) =
            interpreters.iter().map(|path| options.root.join(path)).find(|path| path.exists())
        {
            python["pythonPath"] = found.to_string_lossy().into();
        }
        Needs {
            settings: json!({"python": python}),
            proof: &["/python/analysis/diagnosticMode"],
            ..Needs::default()
        }
    }

    fn ask<'a>(&'a self, asking: Asking<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let client = asking.client;
            let pulls_unopened =
                client.state().settings["python"]["analysis"]["diagnosticMode"] == "workspace";
            let mut answer = Answer::default();
            for path in asking.files {
                // Opening is slow, but only a pull of an open file waits for the settings to load.
                if !pulls_unopened || client.state().documents.is_empty() {
                    asking.open(path)?;
                }
                let mut pulled = client.pull(path).await?;
                // It has not come across this file yet.
                if pulled.is_none() && asking.open(path)? {
                    pulled = client.pull(path).await?;
                }
                answer.record(path, pulled);
            }
            Ok(answer)
        })
    }

    /// Only syntax errors belong to no rule.
    fn masks(&self, error: &Diagnostic) -> bool {
        error.code.is_none()
    }

    fn takes_opened_text_as_saved(&self) -> bool {
        true
    }

    /// Left to itself, it reloads on a timer of up to several seconds.
    fn reload<'a>(&'a self, client: &'a Client) -> Option<Reply<'a, ()>> {
        Some(Box::pin(async {
            client.notify("workspace/didChangeConfiguration", json!({"settings": Value::Null}))
        }))
    }
}
