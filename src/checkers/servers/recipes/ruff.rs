//! ruff: a pull of an open file is ordered after every change. An unopened one always looks clean.

use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::Answer;
use crate::checkers::servers::options::ServerOptions;
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;

pub(super) struct Ruff;

impl Recipe for Ruff {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        Requirements::default()
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let answer = query.open_and_pull().await?;
            query.ensure_configuration_loaded("ruff check").map(|()| answer)
        })
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        error.code.as_deref().is_none_or(|code| code == "invalid-syntax")
    }

    /// It starts in a tenth of a second, and does not watch the files that its settings extend.
    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}
