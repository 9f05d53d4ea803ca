//! ruff: a pull of an open file is ordered after every change. An unopened one always looks clean.

use serde_json::{Value, json};

use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::Answer;
use crate::checkers::discovery::marker::upward;
use crate::checkers::discovery::project_file;
use crate::checkers::servers::options::ServerOptions;
use crate::config::merge_json;
use crate::lsp::client::Client;
use crate::lsp::decode::items;
use crate::model::diagnostic::Diagnostic;
use crate::model::version::Version;

/// From this release on, seven times as many rules are on by default.
const NEW_DEFAULT_RULES: Version = Version::new(0, 16, 0);
const OLD_DEFAULT_RULES: [&str; 4] = ["E4", "E7", "E9", "F"];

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
        if settings == json!({}) && hook_version(options).is_some_and(|it| it < NEW_DEFAULT_RULES) {
            // The project's configuration then adds to these, or replaces them.
            let lint = json!({"select": OLD_DEFAULT_RULES});
            settings = json!({"lint": lint, "configurationPreference": "filesystemFirst"});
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

/// The release that the project's pre-commit hook runs. pre-commit keeps that to itself, so another runs here.
fn hook_version(options: &ServerOptions) -> Option<Version> {
    upward(&options.root, &options.site.workspace).find_map(|folder| {
        let config = project_file::read(&folder.join(".pre-commit-config.yaml"));
        let is_ruffs =
            |it: &&Value| it["repo"].as_str().is_some_and(|it| it.contains("/ruff-pre-commit"));
        Version::first_in(items(&config["repos"]).iter().find(is_ruffs)?["rev"].as_str()?)
    })
}
