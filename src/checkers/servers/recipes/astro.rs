//! Astro's server. It offers no pull, and publishes each file's list in parts, from 250 ms after a change.
//! But it answers a pull, after all that precedes it.

use std::path::Path;

use serde_json::json;

use super::recipe::{Recipe, Reply};
use super::{PublishTrust, Query, Requirements, tsconfig, typescript_codes};
use crate::checkers::Answer;
use crate::checkers::discovery::node;
use crate::checkers::language::{extension, is_a_component};
use crate::checkers::servers::options::ServerOptions;
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;

pub(super) struct Astro;

impl Recipe for Astro {
    fn requirements(&self, options: &ServerOptions) -> Requirements {
        // TypeScript 7 has no library that it could load.
        let places = [&options.root.join("package.json"), &options.program];
        let packages = places.into_iter().filter_map(|it| node::package_near(it, "typescript"));
        let library =
            packages.map(|it| it.join("lib")).find(|it| it.join("typescript.js").exists());
        Requirements {
            refusal: library.is_none().then_some("it needs the package `typescript`, before 7"),
            initialization_options: json!({"typescript": {"tsdk": library}}),
            publishes: PublishTrust::Untrusted,
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let mut answer = query.open_and_pull().await?;
            for path in query.files {
                tsconfig::qualify_component(&mut answer, path);
            }
            Ok(answer)
        })
    }

    /// While its own parser fails, it does not ask TypeScript.
    fn masks(&self, error: &Diagnostic) -> bool {
        error.source.as_deref() == Some("astro") || typescript_codes::is_of_syntax(error)
    }

    fn input_language(&self, path: &Path) -> Option<&'static str> {
        Some(match extension(path) {
            "ts" | "mts" | "cts" => "typescript",
            "tsx" => "typescriptreact",
            "js" | "mjs" | "cjs" => "javascript",
            "jsx" => "javascriptreact",
            "json" => "json",
            "vue" => "vue",
            _ => is_a_component(path).then_some("svelte")?,
        })
    }

    fn keeps_unsaved_files(&self) -> bool {
        true
    }

    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}
