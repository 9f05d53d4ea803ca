//! ty: a pull is ordered after every change and watched-file event that precedes it.

use serde_json::json;

use super::{Answer, Asking, Client, Diagnostic, Needs, Recipe, Reply, ServerOptions};
use crate::checkers::python;

pub(super) struct Ty;

impl Recipe for Ty {
    fn needs(&self, options: &ServerOptions) -> Needs {
        Needs {
            env: python::variables(&options.root, &options.site),
            // In its default mode, a pull calls any unopened file clean.
            initialization_options: json!({"diagnosticMode": python::diagnostic_mode(&options.root)}),
            options_section: Some("ty"),
            settings: json!({}),
            proof: &["/diagnosticMode"],
            ..Needs::default()
        }
    }

    fn ask<'a>(&'a self, asking: Asking<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            if asking.client.state().settings["ty"]["diagnosticMode"] != "workspace" {
                return asking.open_and_pull().await;
            }
            let mut answer = Answer::default();
            for path in asking.files {
                answer.record(path, asking.client.pull(path).await?);
            }
            Ok(answer)
        })
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        error.code.as_deref() == Some("invalid-syntax")
    }

    /// Its environment is fixed when it starts.
    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}
