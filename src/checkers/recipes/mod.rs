//! How to make each known server prove that its answer is current.

mod clangd;
mod fallback;
mod gopls;
mod lua;
mod pyright;
mod rust_analyzer;
mod typescript;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::Answer;
use super::options::ServerOptions;
use crate::config::merge_json;
use crate::disk;
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;

type Reply<'a, T> = BoxFuture<'a, Result<T, ServerError>>;

/// The recipe for an executable's name or a `serverInfo.name`.
pub(super) fn named(name: &str) -> Option<Arc<dyn Recipe>> {
    // Distributions add a version, as in `clangd-18`.
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('-');
    Some(match name.to_ascii_lowercase().as_str() {
        "clangd" => Arc::new(clangd::Clangd),
        "gopls" => Arc::new(gopls::Gopls),
        "lua-language-server" => Arc::new(lua::Lua::default()),
        "pyright" | "pyright-langserver" => Arc::new(pyright::Pyright),
        "rust-analyzer" => Arc::new(rust_analyzer::RustAnalyzer::default()),
        "typescript-language-server" => Arc::new(typescript::TypeScript::default()),
        _ => return None,
    })
}

pub(super) fn fallback() -> Arc<dyn Recipe> {
    Arc::new(fallback::Fallback)
}

pub(super) trait Recipe: Send + Sync {
    /// What the server must be started with.
    fn needs(&self, options: &ServerOptions) -> Needs;

    /// The current problems of the files asked about.
    fn ask<'a>(&'a self, asking: Asking<'a>) -> Reply<'a, Answer>;

    /// Whether the server stops early at this error.
    fn masks(&self, error: &Diagnostic) -> bool;

    /// The problems of a file that only a compiler run by the server finds, on the saved files.
    /// `None` if it runs none.
    fn ask_compiler<'a>(
        &'a self,
        _client: &'a Client,
        _path: &'a Path,
    ) -> Option<Reply<'a, Vec<Diagnostic>>> {
        None
    }

    /// Whether news of a change on disk is not enough, and the server must be sent the text.
    fn needs_changed_text(&self, _client: &Client) -> bool {
        false
    }

    /// Whether other files see a document's text only once it has been changed, not merely opened.
    fn takes_opened_text_as_saved(&self) -> bool {
        false
    }

    /// Whether the server must be sent [`nothing`](Self::nothing) to forget a deleted file.
    fn keeps_deleted_files(&self) -> bool {
        false
    }

    /// A text that stands for a file which does not exist.
    fn nothing(&self) -> &'static str {
        ""
    }

    /// Makes a change of the project's files or packages take effect. `None` if only a restart can.
    fn reload<'a>(&'a self, client: &'a Client) -> Option<Reply<'a, ()>> {
        Some(Box::pin(async { client.ensure_up() }))
    }
}

/// What a recipe adds to the way its server is started.
#[derive(Clone, Default)]
pub(super) struct Needs {
    arguments: Vec<String>,
    pub(super) is_useless_without_arguments: bool,
    pub(super) env: &'static [(&'static str, &'static str)],
    pub(super) settings: Value,
    pub(super) initialization_options: Value,
    /// JSON pointers into either of the two, whose values the proof rests on.
    proof: &'static [&'static str],
    /// The section of the settings that the server also takes as its initialization options.
    options_section: Option<&'static str>,
    pub(super) publishes: Publishes,
}

/// What a server's publishes are worth as events.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Publishes {
    #[default]
    Trusted,
    /// They are independent of what a pull returns, and go by this name.
    Channel(&'static str),
    Untrusted,
}

impl Needs {
    /// The arguments that `command` does not already set.
    pub(super) fn arguments_besides<'a>(
        &'a self,
        command: &'a [String],
    ) -> impl Iterator<Item = &'a String> {
        let flag = |argument: &'a String| argument.split('=').next();
        self.arguments
            .iter()
            .filter(move |ours| command.iter().all(|theirs| flag(theirs) != flag(ours)))
    }

    /// With the user's values laid over the recipe's.
    pub(super) fn merged(&self, user: &ServerOptions) -> Self {
        let mut merged = self.clone();
        merge_json(&mut merged.settings, &user.settings);
        merge_json(&mut merged.initialization_options, &user.initialization_options);
        if let Some(section) = self.options_section {
            merge_json(&mut merged.initialization_options, &user.settings[section]);
            merged.settings[section] = merged.initialization_options.clone();
        }
        merged
    }

    pub(super) fn proof_is_overridden(&self, user: &ServerOptions) -> bool {
        let merged = self.merged(user);
        let differs = |key: &str, ours: &Value, merged: &Value| {
            ours.pointer(key).is_some_and(|needed| merged.pointer(key) != Some(needed))
        };
        self.proof.iter().any(|key| {
            differs(key, &self.settings, &merged.settings)
                || differs(key, &self.initialization_options, &merged.initialization_options)
        })
    }
}

/// One question to one server.
#[derive(Clone, Copy)]
pub(super) struct Asking<'a> {
    pub(super) client: &'a Client,
    pub(super) options: &'a ServerOptions,
    pub(super) files: &'a [PathBuf],
    pub(super) language_ids: &'a BTreeMap<String, String>,
}

impl Asking<'_> {
    /// Opens a file with its saved text, and returns false if it was open already.
    fn open(&self, path: &Path) -> Result<bool, ServerError> {
        if self.client.document(path).is_some() {
            return Ok(false);
        }
        let language_id =
            path.extension().and_then(|extension| self.language_ids.get(extension.to_str()?));
        let (Some(language_id), Ok(text)) = (language_id, disk::read_text(path)) else {
            return Err(ServerError::NotOpen(path.to_owned()));
        };
        self.client.open_as_saved(path, language_id, &text).map(|_| true)
    }
}

impl Answer {
    /// Records a pull, which is `None` when the server does not know the file.
    fn record(&mut self, path: &Path, pulled: Option<Vec<Diagnostic>>) {
        match pulled {
            Some(diagnostics) => drop(self.files.insert(path.to_owned(), diagnostics)),
            None => self.gap(path, "the server gave no result for it"),
        }
    }

    fn gap(&mut self, path: &Path, reason: impl Into<String>) {
        self.gaps.insert(path.to_owned(), reason.into());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_overriding_what_the_proof_needs_weakens_it() {
        let analysis =
            |value| ServerOptions::new("/").settings(json!({"python": {"analysis": value}}));
        let (harmless, harmful) = (
            analysis(json!({"typeCheckingMode": "strict"})),
            analysis(json!({"diagnosticMode": "openFilesOnly"})),
        );
        let needs = named("pyright-langserver").unwrap().needs(&harmless);
        assert_eq!(
            needs.merged(&harmless).settings["python"]["analysis"],
            json!({"diagnosticMode": "workspace", "typeCheckingMode": "strict"}),
        );
        assert!(!needs.proof_is_overridden(&harmless));
        assert!(needs.proof_is_overridden(&harmful));
    }

    #[test]
    fn every_built_in_server_has_a_recipe() {
        for spec in
            crate::checkers::catalog::built_in().iter().filter(|spec| !spec.install.is_empty())
        {
            assert!(named(&spec.command[0]).is_some(), "{}", spec.name);
        }
        assert!(named("clangd-18").is_some());
    }
}
