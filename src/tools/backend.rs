//! What answers a tool's question.

use std::path::Path;

use futures_util::future::BoxFuture;

use super::ToolError;
use crate::checkers::Overlays;
use crate::checkers::language_server::LanguageServer;
use crate::disk;
use crate::lsp::ServerError;
use crate::model::text::Text;
use crate::workspace::Workspace;
use crate::workspace::question::{Question, Response};

pub(crate) type Answering<'a> = BoxFuture<'a, Result<Response, ToolError>>;

pub(crate) trait Backend: Send + Sync {
    fn root(&self) -> &Path;

    fn answer<'a>(&'a self, question: Question, drafts: &'a Overlays) -> Answering<'a>;

    /// A file's text for a client with no draft of it.
    fn text(&self, path: &Path) -> Option<Text> {
        disk::read_text(path).ok()
    }
}

impl Backend for Workspace {
    fn root(&self) -> &Path {
        self.root()
    }

    fn answer<'a>(&'a self, question: Question, drafts: &'a Overlays) -> Answering<'a> {
        let limit = self.config().stop_limit();
        Box::pin(async move { Ok(self.answer(question, drafts, limit, &|_, _| ()).await) })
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
            let loan = self.lend(path, drafts).await?;
            // Before a lookup too, since a server that is still loading finds nothing.
            let mut response =
                Response { checked: self.diagnostics(path).await?, ..Response::default() };
            if let Some(lookup) = lookup {
                response.found = loan.look_up(path, lookup).await?;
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
