//! ESLint: `hosts/eslint.cjs` keeps it loaded, and answers each message before it takes up the next.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::answer::AnswerExt;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::Answer;
use crate::checkers::servers::options::ServerOptions;
use crate::disk::{ChangeKind, DiskChange};
use crate::lsp::ServerError;
use crate::lsp::client::{Client, identifier};
use crate::lsp::decode::{integer, items};
use crate::model::diagnostic::Diagnostic;
use crate::model::uri;

#[derive(Default)]
pub(super) struct Eslint {
    /// Whether it has loaded types with a TypeScript that is too old to be told of a new file.
    misses_new_files: AtomicBool,
    /// Whether no part of its configuration asks for types.
    never_uses_types: AtomicBool,
}

impl Recipe for Eslint {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        // Where `CI` is set, typescript-eslint would take the first texts to be final.
        Requirements {
            env: vec![("TSESTREE_SINGLE_RUN", "false".to_owned())],
            ..Requirements::default()
        }
    }

    fn ask<'a>(&'a self, Query { client, files, .. }: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let mut answer = Answer::default();
            for path in files {
                let linted = client.request("eslint/lint", identifier(path)).await;
                let linted = linted.map_err(ServerError::refusal_as_unhealthy)?;
                self.misses_new_files.store(linted["missesNewFiles"] == true, Ordering::Relaxed);
                self.never_uses_types.store(linted["neverUsesTypes"] == true, Ordering::Relaxed);
                let messages: Vec<_> =
                    items(&linted["messages"]).iter().map(|it| as_lsp(it, path)).collect();
                let found = client.state().decode(path, &messages);
                let is_unlisted =
                    |it: &Diagnostic| it.code.is_none() && it.message.contains("tsconfig");
                if !path.exists() && found.iter().any(is_unlisted) {
                    answer.gap(path, "rules that need types can check it only once it is saved");
                } else {
                    answer.record(path, Some(found));
                }
            }
            Ok(answer)
        })
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        error.code.is_none()
    }

    fn sees_only_names(&self) -> bool {
        self.never_uses_types.load(Ordering::Relaxed)
    }

    fn is_outdated_by(&self, change: &DiskChange) -> bool {
        change.kind != ChangeKind::Modified && self.misses_new_files.load(Ordering::Relaxed)
    }

    /// Node.js cannot unload a configuration or a plugin.
    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}

fn as_lsp(message: &Value, path: &Path) -> Value {
    let zero_based = |key: &str, default: &str| {
        integer(&message[key]).or(integer(&message[default])).unwrap_or(1).saturating_sub(1)
    };
    let start = json!({"line": zero_based("line", ""), "character": zero_based("column", "")});
    let end = json!({"line": zero_based("endLine", "line"), "character": zero_based("endColumn", "column")});
    // Besides a syntax error, only a remark on a directive belongs to no rule.
    let no_rule = (message["fatal"] != true).then_some("directive");
    let fix = |edit| json!({"title": "ESLint's fix", "edit": {"changes": {uri::from_path(path): [edit]}}});
    json!({
        "codeActions": message["edit"].as_object().map(fix).into_iter().collect::<Value>(),
        "range": {"start": start, "end": end},
        "severity": if message["severity"] == 2 { 1 } else { 2 },
        "message": message["message"],
        "source": "eslint",
        "code": message["ruleId"].as_str().or(no_rule),
    })
}
