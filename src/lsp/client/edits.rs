//! Asks for renames and quick fixes. Nothing is applied.

use std::path::Path;

use serde_json::{Value, json};

use super::{Client, identifier};
use crate::disk::real_path;
use crate::lsp::ServerError;
use crate::lsp::decode::{Positions, suggestions, text_edits, workspace_edit};
use crate::model::details::{Suggestion, TextEdit};
use crate::model::diagnostic::Diagnostic;
use crate::model::position::Position;
use crate::model::uri;

impl Client {
    /// `path` must be open.
    pub(super) async fn rename(
        &self,
        path: &Path,
        at: Position,
        name: &str,
    ) -> Result<Vec<TextEdit>, ServerError> {
        // intelephense offers it only with a licence key, and without one finds nothing to rename.
        if !self.state().offers("renameProvider", "textDocument/rename") {
            return Err(ServerError::Unhealthy("it offers no renames".to_owned()));
        }
        let mut params = self.place(path, at)?;
        params["newName"] = name.into();
        let edit = self.request("textDocument/rename", params).await?;
        workspace_edit(&edit, |uri, edits| self.edits_of(uri, edits)).ok_or_else(|| {
            ServerError::Unhealthy(
                "that rename would move a file, which a diff of texts cannot".to_owned(),
            )
        })
    }

    /// The error's file must be open.
    pub(crate) async fn quick_fixes(
        &self,
        error: &Diagnostic,
    ) -> Result<Vec<Suggestion>, ServerError> {
        let Diagnostic { path, message, source, code, .. } = error;
        let range = self.range_of(error)?;
        // A server knows its own diagnostic again only if a numeric code is a number.
        let code =
            code.as_ref().map(|it| it.parse::<i32>().map_or_else(|_| json!(it), Value::from));
        let mut diagnostic = json!({
            "range": range, "severity": 1, "message": message, "source": source, "code": code, "data": error.data(),
        });
        // Some servers refuse a null.
        diagnostic
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.retain(|_, value| !value.is_null()));
        let context = json!({"diagnostics": [diagnostic], "only": ["quickfix"]});
        let params = json!({"textDocument": identifier(path), "range": range, "context": context});
        Ok(self.suggestions_in(&self.request("textDocument/codeAction", params).await?))
    }

    /// The error's file must be open.
    pub(crate) fn range_of(&self, error: &Diagnostic) -> Result<Value, ServerError> {
        let position = |at| Ok::<_, ServerError>(self.place(&error.path, at)?["position"].take());
        Ok(json!({"start": position(error.start())?, "end": position(error.end())?}))
    }

    /// The edits that a list of code actions offers.
    pub(crate) fn suggestions_in(&self, actions: &Value) -> Vec<Suggestion> {
        suggestions(actions, |uri, edits| self.edits_of(uri, edits))
    }

    fn edits_of(&self, uri: &str, list: &[Value]) -> Option<Vec<TextEdit>> {
        let path = real_path(&uri::to_path(uri)?);
        let text = self.state().text(&path)?;
        Some(text_edits(&path, list, &Positions::new(Some(&text), self.state().encoding)))
    }
}
