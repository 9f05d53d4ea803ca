//! Tells a server of texts and of changes on disk.

use std::path::Path;

use serde_json::{Value, json};

use super::{Client, identifier};
use crate::disk::{self, ChangeKind, DiskChange};
use crate::lsp::ServerError;
use crate::lsp::state::{Document, State};
use crate::model::position::Encoding;
use crate::model::text::{Text, lines};
use crate::model::uri;

impl Client {
    pub(crate) fn document(&self, path: &Path) -> Option<Document> {
        self.state().documents.get(path).cloned()
    }

    /// Whether the file is open with another text than it has on disk.
    pub(crate) fn has_a_draft_of(&self, path: &Path) -> bool {
        self.document(path).is_some_and(|it| disk::read_text(path).ok() != Some(it.text))
    }

    /// Opens a document or replaces its text, and returns its version.
    pub(crate) fn set_text(
        &self,
        path: &Path,
        language_id: &str,
        text: &Text,
    ) -> Result<i32, ServerError> {
        let mut sent = Ok(0);
        // Under one lock, so that versions reach the wire in order.
        self.modify(|state| {
            state.changes += 1;
            state.works_before_the_change = state.works_begun;
            sent = self.send_text(state, path, language_id, text);
        });
        sent
    }

    /// Opens a document with the text that it has on disk, which changes nothing for other files.
    pub(crate) fn open_as_saved(
        &self,
        path: &Path,
        language_id: &str,
        text: &Text,
    ) -> Result<i32, ServerError> {
        let mut sent = Ok(0);
        self.modify(|state| sent = self.send_text(state, path, language_id, text));
        sent
    }

    /// Sends an open document's text again, with another number of spaces at its end than in its
    /// recent versions. That outdates what a server keeps for as long as the text is the same.
    pub(crate) fn resend_with_spaces(&self, path: &Path) -> Result<(), ServerError> {
        let mut sent = Err(ServerError::NotOpen(path.to_owned()));
        self.modify(|state| {
            if let Some(it) = state.documents.get(path).cloned() {
                let spaces = 1 + it.version.unsigned_abs() as usize % 256;
                sent = self.send_padded(state, path, &it.language_id, &it.text, spaces).map(drop);
            }
        });
        sent
    }

    fn send_text(
        &self,
        state: &mut State,
        path: &Path,
        language_id: &str,
        text: &Text,
    ) -> Result<i32, ServerError> {
        self.send_padded(state, path, language_id, text, state.pads_texts.into())
    }

    fn send_padded(
        &self,
        state: &mut State,
        path: &Path,
        language_id: &str,
        text: &Text,
        spaces: usize,
    ) -> Result<i32, ServerError> {
        let version = state.last_sent(path).map_or(1, |earlier| earlier.version.saturating_add(1));
        let uri = uri::from_path(path);
        let mut sent = (**text).to_owned();
        sent.insert_str(text.trim_end_matches(['\r', '\n']).len(), &" ".repeat(spaces));
        if let Some(earlier) = state.documents.get(path) {
            let mut changes = [json!({"text": sent})];
            if state.sends_ranges {
                changes[0]["range"] = whole_range(&earlier.text, state.encoding);
            }
            let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": changes});
            self.notify("textDocument/didChange", params)?;
        } else {
            let item =
                json!({"uri": uri, "languageId": language_id, "version": version, "text": sent});
            self.notify("textDocument/didOpen", json!({"textDocument": item}))?;
        }
        let brings_a_publish =
            !(state.publishes_only_on_opening && state.documents.contains_key(path));
        let document = Document {
            language_id: language_id.to_owned(),
            text: text.clone(),
            version,
            changes_seen: state.changes,
            publishes_seen: state.publishes,
            unanswered: state.unanswered(path).saturating_add(brings_a_publish.into()),
        };
        state.closed.remove(path);
        state.documents.insert(path.to_owned(), document);
        Ok(version)
    }

    pub(crate) fn close(&self, path: &Path) -> Result<(), ServerError> {
        let mut sent = Err(ServerError::NotOpen(path.to_owned()));
        self.modify(|state| sent = self.send_close(state, path).map(drop));
        sent
    }

    fn send_close(&self, state: &mut State, path: &Path) -> Result<Document, ServerError> {
        self.ensure_up()?;
        let document =
            state.documents.remove(path).ok_or_else(|| ServerError::NotOpen(path.to_owned()))?;
        self.notify("textDocument/didClose", json!({"textDocument": identifier(path)}))?;
        // Many servers answer a close with an empty publish, which says nothing of a later open.
        let unanswered = document.unanswered.saturating_add(1);
        state.closed.insert(
            path.to_owned(),
            Document { text: Text::default(), unanswered, ..document.clone() },
        );
        Ok(document)
    }

    /// Closes and opens a document in one step, and returns its new version.
    pub(crate) fn reopen(&self, path: &Path) -> Result<i32, ServerError> {
        let mut sent = Ok(0);
        self.modify(|state| {
            let closed = self.send_close(state, path);
            sent = closed.and_then(|old| self.send_text(state, path, &old.language_id, &old.text));
        });
        sent
    }

    /// Says that an open document's text is on disk, if the server asked to hear of saves.
    pub(crate) fn saved(&self, path: &Path) -> Result<(), ServerError> {
        if self.state().pads_texts {
            return Ok(());
        }
        let save = self.state().capabilities["textDocumentSync"]["save"].clone();
        let Some(document) = self.document(path).filter(|_| save.is_object() || save == true)
        else {
            return Ok(());
        };
        let mut params = json!({"textDocument": identifier(path)});
        if save["includeText"] == true {
            params["text"] = (*document.text).into();
        }
        self.notify("textDocument/didSave", params)
    }

    pub(crate) fn changed_on_disk(&self, changes: &[DiskChange]) -> Result<(), ServerError> {
        if changes.is_empty() {
            return Ok(());
        }
        let event = |change: &DiskChange| {
            let kind = match change.kind {
                ChangeKind::Created => 1,
                ChangeKind::Modified => 2,
                ChangeKind::Deleted => 3,
            };
            json!({"uri": uri::from_path(&change.path), "type": kind})
        };
        self.modify(|state| {
            state.changes += 1;
            state.works_before_the_change = state.works_begun;
            state.creations +=
                changes.iter().filter(|change| change.kind == ChangeKind::Created).count();
        });
        self.notify(
            "workspace/didChangeWatchedFiles",
            json!({"changes": changes.iter().map(event).collect::<Value>()}),
        )
    }
}

fn whole_range(text: &str, encoding: Encoding) -> Value {
    let lines = lines(text);
    let last = lines.last().copied().unwrap_or_default();
    let character = match encoding {
        Encoding::Utf8 => last.len(),
        Encoding::Utf16 => last.encode_utf16().count(),
        Encoding::Utf32 => last.chars().count(),
    };
    json!({"start": {"line": 0, "character": 0}, "end": {"line": lines.len() - 1, "character": character}})
}
