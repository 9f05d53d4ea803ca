//! SARIF 2.1.0.

use serde_json::{Value, json};

use super::Output;
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::report::{Checked, Note, NoteKind};
use crate::model::uri;

impl Output<'_> {
    pub(super) fn sarif(&self) -> Value {
        let Checked { verdict, diagnostics, notes } = self.checked;
        let base = format!("{}/", uri::from_path(self.root).trim_end_matches('/'));
        let run = json!({
            "tool": {"driver": {"name": "aftercheck", "version": env!("CARGO_PKG_VERSION")}},
            "columnKind": "unicodeCodePoints",
            "originalUriBaseIds": {"ROOT": {"uri": base}},
            "invocations": [{
                "executionSuccessful": !verdict.has_gaps(),
                "toolExecutionNotifications": notes.iter().map(notification).collect::<Value>(),
            }],
            "results": diagnostics.iter().map(|found| result(found, &base)).collect::<Value>(),
            "properties": {"verdict": verdict},
        });
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    }
}

fn result(found: &Diagnostic, base: &str) -> Value {
    let level = match found.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Information | Severity::Hint => "note",
    };
    let uri = uri::from_path(&found.path);
    let file = match uri.strip_prefix(base) {
        Some(relative) => json!({"uri": relative, "uriBaseId": "ROOT"}),
        None => json!({"uri": uri}),
    };
    let region = json!({
        "startLine": found.line, "startColumn": found.column, "endLine": found.end_line, "endColumn": found.end_column,
    });
    let rule: Vec<_> = [found.source.as_deref().or(Some("aftercheck")), found.code.as_deref()]
        .into_iter()
        .flatten()
        .collect();
    json!({
        "ruleId": rule.join("/"),
        "level": level,
        "message": {"text": found.message},
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
    })
}

fn notification(note: &Note) -> Value {
    let level = if note.kind == NoteKind::Info { "note" } else { "warning" };
    json!({"level": level, "message": {"text": note.to_string()}})
}
