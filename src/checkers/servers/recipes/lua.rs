//! lua-language-server: with `--preview`, a pull diagnoses the file, publishes any change and only
//! then answers. The answer itself is always empty.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::json;

use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::Answer;
use crate::checkers::servers::options::ServerOptions;
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;

#[derive(Default)]
pub(super) struct Lua {
    /// How many of our changes it has compiled.
    compiled: AtomicU64,
}

impl Recipe for Lua {
    fn requirements(&self, options: &ServerOptions) -> Requirements {
        let folder = options.build_folder();
        let diagnostics = json!({
            "workspaceDelay": -1,
            // A misspelt name is how Lua code breaks, and by default that is only a warning.
            "severity": {"undefined-global": "Error!"},
            // What common hosts and test runners define.
            "globals": ["vim", "love", "ngx", "describe", "it", "before_each", "after_each"],
        });
        Requirements {
            arguments: vec![
                "--preview".to_owned(),
                format!("--logpath={}", folder.join("log").display()),
                format!("--metapath={}", folder.join("meta").display()),
            ],
            is_useless_without_arguments: true,
            settings: json!({"Lua": {"diagnostics": diagnostics, "workspace": {"checkThirdParty": "Disable"}}}),
            required_settings: &["/Lua/diagnostics/workspaceDelay"],
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let client = query.client;
            for path in query.files {
                query.open(path)?;
            }
            // The globals of a changed file count only once that file has been pulled.
            let (changes, mut uncompiled): (_, Vec<_>) = {
                let (state, compiled) = (client.state(), self.compiled.load(Ordering::Relaxed));
                let changed =
                    state.documents.iter().filter(|(_, document)| document.changes_seen > compiled);
                (state.changes, changed.map(|(path, _)| path.clone()).collect())
            };
            // A user that is pulled before the edited file keeps its old result. Its own text has changed too
            // if a fix was tried in it.
            uncompiled.sort_by_key(|path| !query.files.contains(path));
            for path in uncompiled.iter().chain(query.files) {
                client.pull(path).await?;
            }
            self.compiled.store(changes, Ordering::Relaxed);
            let files =
                query.files.iter().map(|path| (path.clone(), client.state().last_published(path)));
            Ok(Answer { files: files.collect(), ..Answer::default() })
        })
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        error.source.as_deref().is_some_and(|source| source.contains("Syntax"))
    }

    /// For an unknown name it offers only suppressions, and commands that bring no edit.
    fn has_fixes_to_ask_for(&self, _: &Client) -> bool {
        false
    }

    /// It ignores our events, and its own watcher is a second late.
    fn needs_changed_text(&self, _: &Client) -> bool {
        true
    }

    fn keeps_deleted_files(&self) -> bool {
        true
    }

    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}
