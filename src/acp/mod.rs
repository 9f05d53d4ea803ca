//! `diagnostics/read`, a proposed client method of the Agent Client Protocol. It has not been
//! adopted, and is also spoken as the extension `_diagnostics/read`.
//!
//! An editor answers it with [`read`], from any [`Source`]. An agent calls [`read_or_check`].

mod types;

use std::path::Path;

use serde_json::{Value, json};

pub use self::types::{
    Capability, EXTENSION_METHOD, Entry, Error, METHOD, ReadRequest, ReadResponse,
};
use crate::model::count;
use crate::model::diagnostic::{Diagnostic, Severity, counts, order_and_collapse};
use crate::model::report::{Checked, Verdict};
use crate::store::Store;

/// The JSON schema of the capability, the request and the response.
pub const SCHEMA: &str = include_str!("schema.json");

/// Whatever knows of problems.
pub trait Source {
    /// Those of one file, or with `None` of the whole project, of every severity.
    fn diagnostics(&self, path: Option<&Path>) -> impl Future<Output = Checked> + Send;
}

/// What it holds, which is only as current as what it was fed. So the verdict is `Settled`.
impl Source for Store {
    async fn diagnostics(&self, path: Option<&Path>) -> Checked {
        let paths = path.map_or_else(|| self.paths(), |path| vec![path.to_owned()]);
        let diagnostics = paths.iter().flat_map(|path| self.snapshot_for(path)).collect();
        Checked { verdict: Verdict::Settled, diagnostics, notes: Vec::new() }
    }
}

/// Answers a request. Whether its session exists is for the caller to check first.
pub async fn read(source: &impl Source, request: &ReadRequest) -> Result<ReadResponse, Error> {
    let path = request.path.as_deref();
    if let Some(path) = path.filter(|path| !path.is_absolute()) {
        return Err(Error::invalid_params(format!(
            "`path` must be absolute, and `{}` is not",
            path.display()
        )));
    }
    let Checked { verdict, mut diagnostics, notes } = source.diagnostics(path).await;
    diagnostics.retain(|found| found.severity <= request.severity.unwrap_or(Severity::Warning));
    order_and_collapse(&mut diagnostics);
    let files = || diagnostics.chunk_by(|a, b| a.path == b.path);
    let details = json!({"verdict": verdict, "counts": files().map(counts).collect::<Value>(), "notes": notes});
    let meta = json!({"aftercheck": details});
    // An empty list would read as clean.
    if diagnostics.is_empty() && verdict.has_gaps() {
        let notes: Vec<_> = notes.iter().map(ToString::to_string).collect();
        let message =
            format!("nothing was found, but the check is not complete. {}", notes.join("; "));
        return Err(Error { data: Some(meta), ..Error::internal(message.trim_end()) });
    }
    let entries = match path {
        Some(_) => diagnostics.iter().map(Entry::from).collect(),
        None => files()
            .flat_map(|file| file.chunk_by(|a, b| a.severity == b.severity))
            .map(summary)
            .collect(),
    };
    Ok(ReadResponse { diagnostics: entries, meta: meta.as_object().cloned() })
}

fn summary(alike: &[Diagnostic]) -> Entry {
    let Diagnostic { path, severity, .. } = &alike[0];
    Entry::new(path, *severity, count(alike.len(), severity.noun()))
}

/// For an agent: asks the client if its `clientCapabilities` say that it can answer, and otherwise
/// `own`. `send` makes a JSON-RPC request of the client, given a method and its parameters.
pub async fn read_or_check<F: Future<Output = Result<Value, Error>>>(
    client_capabilities: &Value,
    request: &ReadRequest,
    send: impl FnOnce(&'static str, Value) -> F,
    own: &impl Source,
) -> Result<ReadResponse, Error> {
    let Some(method) = Capability::method(client_capabilities) else {
        return read(own, request).await;
    };
    let params =
        serde_json::to_value(request).map_err(|error| Error::invalid_params(error.to_string()))?;
    serde_json::from_value(send(method, params).await?)
        .map_err(|error| Error::internal(format!("the client's response is malformed: {error}")))
}
