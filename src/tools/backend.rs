//! What answers a tool's question.

use std::path::Path;

use futures_util::future::BoxFuture;

use super::ToolError;
use crate::checkers::Overlays;
use crate::disk;
use crate::model::text::Text;
use crate::pool::Context;
use crate::questions::{Question, Response, answer};

pub(crate) type Answering<'a> = BoxFuture<'a, Result<Response, ToolError>>;

pub(crate) trait Backend: Send + Sync {
    fn root(&self) -> &Path;

    fn answer<'a>(&'a self, question: Question, drafts: &'a Overlays) -> Answering<'a>;

    /// A file's text for a client with no draft of it.
    fn text(&self, path: &Path) -> Option<Text> {
        disk::read_text(path).ok()
    }
}

impl Backend for Context {
    fn root(&self) -> &Path {
        self.setup.root()
    }

    fn answer<'a>(&'a self, question: Question, drafts: &'a Overlays) -> Answering<'a> {
        let limit = self.setup.config.stop_limit();
        Box::pin(async move { Ok(answer(self, question, drafts, limit, &|_, _| ()).await) })
    }
}
