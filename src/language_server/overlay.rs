//! Puts one tool call's unsaved texts in a server's documents, and restores them afterwards.

use std::path::{Path, PathBuf};

use tokio::sync::{MutexGuard, mpsc};

use super::LanguageServer;
use crate::checkers::{Overlays, language};
use crate::disk;
use crate::lsp::ServerError;
use crate::lsp::lookup::{Found, Lookup};
use crate::lsp::state::Document;
use crate::model::text::Text;
use crate::store::DiagnosticEvent;

/// Restores the documents and the event listeners when dropped.
pub(crate) struct OverlayGuard<'a> {
    server: &'a LanguageServer,
    /// The documents that were overlaid, as they were before.
    found: Vec<(PathBuf, Option<Document>)>,
    /// The event listeners, set aside so that they get no results for the overlaid texts.
    listeners: Vec<mpsc::UnboundedSender<DiagnosticEvent>>,
    _lock: MutexGuard<'a, ()>,
}

impl LanguageServer {
    /// Puts `overlays` in place and opens `subject`, until the guard is dropped.
    pub(crate) async fn with_overlays(
        &self,
        subject: &Path,
        overlays: &Overlays,
    ) -> Result<OverlayGuard<'_>, ServerError> {
        let lock = self.inner.overlay_lock.lock().await;
        let mut guard =
            OverlayGuard { server: self, found: Vec::new(), listeners: Vec::new(), _lock: lock };
        self.client().modify(|state| guard.listeners = std::mem::take(&mut state.listeners));
        let saved =
            disk::read_text(subject).ok().filter(|_| self.client().document(subject).is_none());
        let texts =
            overlays.iter().filter_map(|(path, text)| Some((path.as_path(), text.as_ref()?)));
        for (path, text) in saved.iter().map(|text| (subject, text)).chain(texts) {
            let found = self.client().document(path);
            let usual = || language::usual_id(language::extension(path));
            let id = found.as_ref().map_or_else(usual, |found| found.language_id.clone());
            guard.found.push((path.to_owned(), found));
            self.open(path, &id, text)?;
        }
        Ok(guard)
    }

    /// The text of the open document, else that of the file.
    pub(crate) fn text(&self, path: &Path) -> Option<Text> {
        self.client().state().text(path)
    }
}

impl OverlayGuard<'_> {
    pub(crate) async fn look_up(&self, path: &Path, lookup: &Lookup) -> Result<Found, ServerError> {
        let lookup = lookup.clone();
        self.server
            .ask(path, async move |this, path| this.client().look_up(&path, &lookup).await)
            .await
    }
}

impl Drop for OverlayGuard<'_> {
    fn drop(&mut self) {
        for (path, found) in self.found.drain(..).rev() {
            // It fails only if the server is down.
            let _ = match found {
                Some(found) => self.server.open(&path, &found.language_id, &found.text).map(drop),
                None => self.server.close(&path),
            };
        }
        self.server.client().modify(|state| state.listeners.append(&mut self.listeners));
    }
}
