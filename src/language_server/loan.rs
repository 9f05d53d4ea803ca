//! Lends a server to one caller's texts, and gives it back as it was.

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

pub(crate) struct Loan<'a> {
    server: &'a LanguageServer,
    /// The documents that it changed, as they were.
    found: Vec<(PathBuf, Option<Document>)>,
    /// They must not hear of results for the borrower's texts.
    listeners: Vec<mpsc::UnboundedSender<DiagnosticEvent>>,
    _turn: MutexGuard<'a, ()>,
}

impl LanguageServer {
    /// With `overlays` in place, and `subject` open.
    pub(crate) async fn lend(
        &self,
        subject: &Path,
        overlays: &Overlays,
    ) -> Result<Loan<'_>, ServerError> {
        let turn = self.inner.loan.lock().await;
        let mut loan = Loan { server: self, found: Vec::new(), listeners: Vec::new(), _turn: turn };
        self.client().modify(|state| loan.listeners = std::mem::take(&mut state.listeners));
        let saved =
            disk::read_text(subject).ok().filter(|_| self.client().document(subject).is_none());
        let texts =
            overlays.iter().filter_map(|(path, text)| Some((path.as_path(), text.as_ref()?)));
        for (path, text) in saved.iter().map(|text| (subject, text)).chain(texts) {
            let found = self.client().document(path);
            let usual = || language::usual_id(language::extension(path));
            let id = found.as_ref().map_or_else(usual, |found| found.language_id.clone());
            loan.found.push((path.to_owned(), found));
            self.open(path, &id, text)?;
        }
        Ok(loan)
    }

    /// The text that its owner has given it, else the saved one.
    pub(crate) fn text(&self, path: &Path) -> Option<Text> {
        self.client().state().text(path)
    }
}

impl Loan<'_> {
    pub(crate) async fn look_up(&self, path: &Path, lookup: &Lookup) -> Result<Found, ServerError> {
        self.server.limited(self.server.client().look_up(path, lookup)).await
    }
}

impl Drop for Loan<'_> {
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
