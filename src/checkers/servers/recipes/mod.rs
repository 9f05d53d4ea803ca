//! How to make each known server prove that its answer is current.

mod bash;
mod biome;
mod clangd;
mod fallback;
mod gopls;
mod json;
mod lua;
mod needs;
mod pyright;
mod ruff;
mod rust_analyzer;
mod tsconfig;
mod ty;
mod typescript;
mod typescript_native;
mod vue;
mod yaml;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;

pub(crate) use self::needs::{Needs, Publishes};
use super::options::ServerOptions;
use crate::checkers::{Answer, Gap};
use crate::disk;
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;
use crate::model::report::Verdict;

type Reply<'a, T> = BoxFuture<'a, Result<T, ServerError>>;

/// The recipe for an executable's name.
pub(crate) fn named(name: &str) -> Option<Arc<dyn Recipe>> {
    // Distributions add a version, as in `clangd-18`.
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('-');
    Some(match name.to_ascii_lowercase().as_str() {
        "bash-language-server" => Arc::new(bash::Bash),
        "biome" => Arc::new(biome::Biome::default()),
        "clangd" => Arc::new(clangd::Clangd::default()),
        "gopls" => Arc::new(gopls::Gopls::default()),
        "lua-language-server" => Arc::new(lua::Lua::default()),
        "pyright" | "pyright-langserver" => Arc::new(pyright::PYRIGHT),
        "basedpyright" | "basedpyright-langserver" => Arc::new(pyright::BASEDPYRIGHT),
        "ruff" => Arc::new(ruff::Ruff),
        "rust-analyzer" => Arc::new(rust_analyzer::RustAnalyzer::default()),
        "tsc" | "tsgo" => Arc::new(typescript_native::Native),
        "ty" => Arc::new(ty::Ty),
        "typescript-language-server" => Arc::new(typescript::TypeScript::default()),
        "vscode-json-language-server" | "vscode-json-languageserver" => Arc::new(json::Json),
        "vue-language-server" => Arc::new(vue::Vue),
        "yaml-language-server" => Arc::new(yaml::Yaml),
        _ => return None,
    })
}

/// The recipe for a `serverInfo.name`.
pub(crate) fn introduced_as(name: &str) -> Option<Arc<dyn Recipe>> {
    named(match name {
        "typescript" | "typescript-go" => "tsc",
        "biome_lsp" => "biome",
        "@vue/language-server" => "vue-language-server",
        name => name,
    })
}

pub(crate) fn fallback() -> Arc<dyn Recipe> {
    Arc::new(fallback::Fallback)
}

pub(crate) trait Recipe: Send + Sync {
    /// What the server must be started with.
    fn needs(&self, options: &ServerOptions) -> Needs;

    /// The current problems of the files asked about.
    fn ask<'a>(&'a self, asking: Asking<'a>) -> Reply<'a, Answer>;

    fn best_verdict(&self) -> Verdict {
        Verdict::Proven
    }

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

    /// In a workspace, before each question: the files that have changed, on disk or in memory.
    fn hear_of(&self, _changed: &[PathBuf]) {}

    /// Whether news of a change on disk is not enough, and the server must be sent the text.
    fn needs_changed_text(&self, _client: &Client) -> bool {
        false
    }

    /// Whether other files see a document's text only once it has been changed, not merely opened.
    fn takes_opened_text_as_saved(&self) -> bool {
        false
    }

    /// Whether it has no index but of the texts that it has checked, which it never forgets, and goes
    /// through all open files at every save.
    fn knows_only_checked_files(&self) -> bool {
        false
    }

    /// Whether it reads a changed file outside its root again only after a [reload](Self::reload).
    fn caches_libraries(&self) -> bool {
        false
    }

    /// Whether it finds an unsaved file that it has once missed only on hearing that it was created.
    fn remembers_missing_files(&self) -> bool {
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

/// One question to one server.
#[derive(Clone, Copy)]
pub(crate) struct Asking<'a> {
    pub(crate) client: &'a Client,
    pub(crate) options: &'a ServerOptions,
    pub(crate) files: &'a [PathBuf],
    pub(crate) language_ids: &'a BTreeMap<String, String>,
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

    /// For a server that complains only of a configuration which it cannot use, and then checks
    /// by its defaults or not at all. `command` shows a person the mistake.
    fn heed_complaint(&self, command: &str) -> Result<(), ServerError> {
        let fault = |_| {
            ServerError::Unhealthy(format!(
                "its configuration does not load; run `{command}` to see why"
            ))
        };
        self.client.state().complaint.as_ref().map(fault).map_or(Ok(()), Err)
    }

    /// For a server whose pull is ordered after all that precedes it, but only for an open file.
    async fn open_and_pull(&self) -> Result<Answer, ServerError> {
        let mut answer = Answer::default();
        for path in self.files {
            self.open(path)?;
            answer.record(path, self.client.pull(path).await?);
        }
        Ok(answer)
    }

    /// For a server that publishes once for each version: sends a new one, and waits for that.
    async fn republished(&self, path: &Path) -> Result<Vec<Diagnostic>, ServerError> {
        let Self { client, .. } = self;
        if let (false, Some(document)) = (self.open(path)?, client.document(path)) {
            client.open_as_saved(path, &document.language_id, &document.text)?;
        }
        client.published_for_its_version(path).await?;
        Ok(client.state().held(path))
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
        self.gaps.insert(path.to_owned(), Gap::new(reason));
    }

    /// Keeps back the errors of a file that may come only of the server's guessing, and says why.
    fn withhold(&mut self, path: &Path, why: Gap, is_doubtful: impl Fn(&Diagnostic) -> bool) {
        let Some(found) = self.files.get_mut(path) else { return };
        if found.extract_if(.., |found| found.is_error() && is_doubtful(found)).count() > 0 {
            self.gaps.insert(path.to_owned(), why);
        }
    }

    fn has_errors_in(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|found| found.iter().any(Diagnostic::is_error))
    }
}
