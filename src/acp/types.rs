//! The messages of `diagnostics/read`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::model::diagnostic::{Diagnostic, Severity};

/// The method's name in the proposal.
pub const METHOD: &str = "diagnostics/read";
/// Its name as an extension.
pub const EXTENSION_METHOD: &str = "_diagnostics/read";

/// The value of `clientCapabilities.diagnostics`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "DiagnosticsCapability"))]
#[non_exhaustive]
pub struct Capability {
    /// Whether the client answers `diagnostics/read`.
    #[serde(default)]
    pub read: bool,
    /// Reserved for extensions.
    #[serde(rename = "_meta", default, skip_serializing_if = "Option::is_none")]
    pub meta: Option<Map<String, Value>>,
}

impl Capability {
    /// That of a client which answers.
    pub fn readable() -> Self {
        Self { read: true, meta: None }
    }

    /// The name by which a client with these capabilities takes the method, if it does.
    pub fn method(client_capabilities: &Value) -> Option<&'static str> {
        let places = [("/diagnostics/read", METHOD), ("/_meta/diagnostics/read", EXTENSION_METHOD)];
        let is_set = |place| client_capabilities.pointer(place) == Some(&Value::Bool(true));
        places.into_iter().find_map(|(place, method)| is_set(place).then_some(method))
    }
}

/// Asks for the problems of one file, or for a summary of the project's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "ReadDiagnosticsRequest", extend("x-method" = METHOD, "x-side" = "client")))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ReadRequest {
    /// The session that asks.
    pub session_id: String,
    /// An absolute path. Without one, the response is a summary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// The least severity to return. The default is `warning`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// Reserved for extensions.
    #[serde(rename = "_meta", default, skip_serializing_if = "Option::is_none")]
    pub meta: Option<Map<String, Value>>,
}

impl ReadRequest {
    /// For a summary of the project.
    pub fn summary(session_id: impl Into<String>) -> Self {
        Self { session_id: session_id.into(), path: None, severity: None, meta: None }
    }

    /// For the file at an absolute path.
    pub fn file(session_id: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..Self::summary(session_id) }
    }
}

/// The problems, or in a summary one entry for each file and severity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(rename = "ReadDiagnosticsResponse", extend("x-method" = METHOD, "x-side" = "client")))]
#[non_exhaustive]
pub struct ReadResponse {
    /// By file, severity and line.
    pub diagnostics: Vec<Entry>,
    /// Under `aftercheck`: the `verdict`, the `counts` of each file, and `notes`.
    #[serde(rename = "_meta", default, skip_serializing_if = "Option::is_none")]
    pub meta: Option<Map<String, Value>>,
}

/// One problem, or one line of a summary.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Diagnostic"))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Entry {
    /// The file, as an absolute path.
    pub path: PathBuf,
    /// Where it starts, from 1. A summary has no lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub line: Option<u32>,
    /// Where it ends, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub end_line: Option<u32>,
    /// How serious it is.
    pub severity: Severity,
    /// The checker's words, or in a summary a count such as `3 errors`.
    pub message: String,
    /// The tool that found it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// That tool's name for this kind of problem.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
}

impl Entry {
    /// With no lines, source or code.
    pub fn new(path: impl Into<PathBuf>, severity: Severity, message: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            line: None,
            end_line: None,
            severity,
            message: message.into(),
            source: None,
            code: None,
        }
    }
}

impl From<&Diagnostic> for Entry {
    fn from(found: &Diagnostic) -> Self {
        Self {
            line: Some(found.line.max(1)),
            end_line: Some(found.end_line.max(1)),
            source: found.source.clone(),
            code: found.code.clone(),
            ..Self::new(&found.path, found.severity, &found.message)
        }
    }
}

/// A JSON-RPC error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// Its JSON-RPC code.
    pub code: i64,
    /// The cause.
    pub message: String,
    /// For a check that was not complete: what the response's `_meta` would have held.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

impl Error {
    /// For a request that is at fault, as with an unknown session.
    pub fn invalid_params(message: impl Into<String>) -> Self {
        Self { code: -32602, message: message.into(), data: None }
    }

    /// For any other failure.
    pub fn internal(message: impl Into<String>) -> Self {
        Self { code: -32603, message: message.into(), data: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_schema_is_current() {
        let mut generator = schemars::SchemaGenerator::default();
        let messages = [
            generator.subschema_for::<Capability>(),
            generator.subschema_for::<ReadRequest>(),
            generator.subschema_for::<ReadResponse>(),
        ];
        let schema = serde_json::json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": METHOD,
            "anyOf": messages,
            "$defs": generator.definitions(),
        });
        crate::config::reference::assert_file("src/acp/schema.json", |_| format!("{schema:#}\n"));
    }
}
