//! One request for diagnostics, and the steps that several recipes share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::answer::AnswerExt;
use crate::checkers::Answer;
use crate::checkers::servers::options::ServerOptions;
use crate::disk;
use crate::lsp::ServerError;
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;

/// One question to one server.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    pub(crate) client: &'a Client,
    pub(crate) options: &'a ServerOptions,
    pub(crate) files: &'a [PathBuf],
    pub(crate) language_ids: &'a BTreeMap<String, String>,
}

impl Query<'_> {
    /// Opens a file with its saved text, and returns false if it was open already.
    pub(super) fn open(&self, path: &Path) -> Result<bool, ServerError> {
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

    /// Sends a new version of a file, with the text that the server has or else the saved one.
    pub(super) fn open_again(&self, path: &Path) -> Result<(), ServerError> {
        if let (false, Some(document)) = (self.open(path)?, self.client.document(path)) {
            self.client.open_as_saved(path, &document.language_id, &document.text)?;
        }
        Ok(())
    }

    /// For a server that complains only of a configuration which it cannot use, and then checks
    /// by its defaults or not at all. `command` shows a person the mistake.
    pub(super) fn ensure_configuration_loaded(&self, command: &str) -> Result<(), ServerError> {
        let config_error = |_| {
            ServerError::Unhealthy(format!(
                "its configuration does not load; run `{command}` to see why"
            ))
        };
        self.client.state().last_warning.as_ref().map(config_error).map_or(Ok(()), Err)
    }

    /// For a server whose pull is ordered after all that precedes it, but only for an open file.
    pub(super) async fn open_and_pull(&self) -> Result<Answer, ServerError> {
        let mut answer = Answer::default();
        for path in self.files {
            self.open(path)?;
            answer.record(path, self.client.pull(path).await?);
        }
        Ok(answer)
    }

    /// For a server that publishes once for each version: sends a new one, and waits for that.
    pub(super) async fn republished(&self, path: &Path) -> Result<Vec<Diagnostic>, ServerError> {
        let Self { client, .. } = self;
        self.open_again(path)?;
        client.published_for_its_version(path).await?;
        Ok(client.state().last_published(path))
    }
}
