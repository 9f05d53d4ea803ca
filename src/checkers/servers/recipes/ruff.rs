//! ruff: a pull of an open file is ordered after every change. An unopened one always looks clean.

use serde_json::{Value, json};

use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::Answer;
use crate::checkers::servers::options::ServerOptions;
use crate::config::merge_json;
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;

pub(super) struct Ruff;

impl Recipe for Ruff {
    /// The server takes as settings what the project's command passes as options.
    fn requirements(&self, options: &ServerOptions) -> Requirements {
        let mut settings = json!({});
        for (option, value) in options.arguments.chunks_exact(2).map(|pair| (&pair[0], &pair[1])) {
            let list: Vec<_> = value.split(',').map(str::trim).collect();
            let setting = match option.as_str() {
                "--select" => json!({"lint": {"select": list}}),
                "--extend-select" => json!({"lint": {"extendSelect": list}}),
                "--ignore" | "--extend-ignore" => json!({"lint": {"ignore": list}}),
                "--line-length" => json!({"lineLength": value.parse::<u16>().ok()}),
                "--config" if !value.contains('=') => {
                    json!({"configuration": options.root.join(value).to_str()})
                }
                _ => continue,
            };
            merge_json(&mut settings, &setting);
        }
        let initialization_options =
            if settings == json!({}) { Value::Null } else { json!({"settings": settings}) };
        Requirements { initialization_options, ..Requirements::default() }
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
