//! Answers the model's tools from one server.

use std::path::Path;

use super::LanguageServer;
use crate::checkers::Overlays;
use crate::lsp::ServerError;
use crate::model::text::Text;
use crate::questions::{Question, Response};
use crate::tools::backend::{Answering, Backend};
use crate::tools::{Tool, ToolError};

impl LanguageServer {
    /// The four tools that need no workspace, for one client: `lsp_diagnostics`, `lsp_hover`,
    /// `lsp_symbols` and `lsp_completion`. Each call leaves the documents as it found them.
    pub fn tools(&self) -> Vec<Tool> {
        let mut tools = Tool::all(Box::new(self.clone()));
        tools.truncate(4);
        tools
    }
}

impl Backend for LanguageServer {
    fn root(&self) -> &Path {
        self.root()
    }

    fn answer<'a>(&'a self, question: Question, drafts: &'a Overlays) -> Answering<'a> {
        let answer = async move {
            let (path, lookup) = match &question {
                Question::Check(paths) if paths.len() == 1 => (&paths[0], None),
                Question::LookUp(path, lookup) => (path, Some(lookup)),
                _ => return Err(ServerError::Unhealthy("that takes a workspace".to_owned())),
            };
            let guard = self.with_overlays(path, drafts).await?;
            // Before a lookup too, since a server that is still loading finds nothing.
            let mut response =
                Response { checked: self.diagnostics(path).await?, ..Response::default() };
            if let Some(lookup) = lookup {
                response.found = guard.look_up(path, lookup).await?;
            }
            Ok(response)
        };
        Box::pin(async {
            answer.await.map_err(|error| ToolError(format!("{}: {error}", self.name())))
        })
    }

    fn text(&self, path: &Path) -> Option<Text> {
        self.text(path)
    }
}
