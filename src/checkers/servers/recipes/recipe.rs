//! What a recipe knows of its server.

use std::path::{Path, PathBuf};

use futures_util::future::BoxFuture;

use super::{Query, Requirements};
use crate::checkers::servers::options::ServerOptions;
use crate::checkers::{Answer, Overlays};
use crate::disk::DiskChange;
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::model::details::Suggestion;
use crate::model::diagnostic::Diagnostic;
use crate::model::report::Verdict;
use crate::model::text::Text;

pub(crate) type Reply<'a, T> = BoxFuture<'a, Result<T, ServerError>>;

pub(crate) trait Recipe: Send + Sync {
    /// What the server must be started with.
    fn requirements(&self, options: &ServerOptions) -> Requirements;

    /// The current problems of the files asked about.
    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer>;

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
    fn files_changed(&self, _changed: &[PathBuf]) {}

    /// The language id under which it takes the text of an input, such as imported JSON.
    fn input_language(&self, _path: &Path) -> Option<&'static str> {
        None
    }

    /// In a workspace, before each question: the unsaved texts in the other languages that it reads.
    /// A server that takes those as documents has an [`input_language`](Self::input_language) instead.
    fn show_imported(&self, _client: &Client, _drafts: Overlays) -> Result<(), ServerError> {
        Ok(())
    }

    /// Whether a request for code actions can bring fixes that did not come with the diagnostics.
    fn has_fixes_to_ask_for(&self, client: &Client) -> bool {
        client.state().offers("codeActionProvider", "textDocument/codeAction")
    }

    /// The server's fixes for an error in an open file.
    fn quick_fixes<'a>(
        &'a self,
        client: &'a Client,
        error: &'a Diagnostic,
    ) -> Reply<'a, Vec<Suggestion>> {
        Box::pin(client.quick_fixes(error))
    }

    /// See [`Checker::emits_declarations`](crate::checkers::Checker::emits_declarations).
    fn emits_declarations(&self) -> bool {
        false
    }

    fn declarations<'a>(&'a self, _client: &'a Client, _path: &'a Path) -> Reply<'a, Option<Text>> {
        Box::pin(async { Ok(None) })
    }

    /// Whether it reports progress only while it loads a project.
    fn reports_only_loading(&self) -> bool {
        false
    }

    /// Whether a watched-file event is not enough, and the server must be sent the text.
    fn needs_changed_text(&self, _client: &Client) -> bool {
        false
    }

    /// Whether other files see a document's text only once it has been changed, not merely opened.
    fn takes_opened_text_as_saved(&self) -> bool {
        false
    }

    /// Whether the server indexes only the texts that it has checked, never forgets them, and checks
    /// all open files again at every save.
    fn knows_only_checked_files(&self) -> bool {
        false
    }

    /// Whether the server rereads a file outside its root only after a [reload](Self::reload).
    fn caches_libraries(&self) -> bool {
        false
    }

    /// See [`Checker::sees_only_names`](crate::checkers::Checker::sees_only_names).
    fn sees_only_names(&self) -> bool {
        false
    }

    /// Whether this change to one of its source files takes effect only after a [reload](Self::reload).
    fn is_outdated_by(&self, _change: &DiskChange) -> bool {
        false
    }

    /// Whether other files find an open document that is not on disk.
    fn finds_unsaved_files(&self) -> bool {
        false
    }

    /// Whether imports go on leading to a document that is not on disk after it is closed, until the server starts anew.
    fn keeps_unsaved_files(&self) -> bool {
        false
    }

    /// Whether the server, having once missed an unsaved file, needs an event for its creation.
    fn remembers_missing_files(&self) -> bool {
        false
    }

    /// Whether the server must be sent [`empty_text`](Self::empty_text) to forget a deleted file.
    fn keeps_deleted_files(&self) -> bool {
        false
    }

    /// A text that stands for a file which does not exist.
    fn empty_text(&self) -> &'static str {
        ""
    }

    /// Makes a change of the project's files or packages take effect. `None` if only a restart can.
    fn reload<'a>(&'a self, client: &'a Client) -> Option<Reply<'a, ()>> {
        Some(Box::pin(async { client.ensure_up() }))
    }
}
