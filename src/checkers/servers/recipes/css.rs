//! The CSS server of VS Code: a pull of an open file is ordered after every change.

use serde_json::json;

use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::Answer;
use crate::checkers::servers::options::ServerOptions;
use crate::model::diagnostic::Diagnostic;

pub(super) struct Css;

impl Recipe for Css {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        // Without this section of the settings it finds nothing.
        Requirements { settings: json!({"css": {"validate": true}}), ..Requirements::default() }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move { query.open_and_pull().await })
    }

    fn masks(&self, _: &Diagnostic) -> bool {
        false
    }
}
