//! An editor answers `diagnostics/read` from the results of its own language servers. aftercheck
//! starts none, so the agent sees just what the editor sees.

use std::error::Error;

use aftercheck::acp::{self, Capability, ReadRequest};
use aftercheck::{Diagnostic, DiagnosticEvent, Position, Severity, Store, Update};
use serde_json::{Value, json};

const SESSION: &str = "session-1";

/// The editor's handler for [`acp::METHOD`] and [`acp::EXTENSION_METHOD`].
async fn answer(store: &Store, params: Value) -> Result<Value, acp::Error> {
    let request: ReadRequest = serde_json::from_value(params)
        .map_err(|error| acp::Error::invalid_params(error.to_string()))?;
    if request.session_id != SESSION {
        return Err(acp::Error::invalid_params("there is no such session"));
    }
    Ok(json!(acp::read(store, &request).await?))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let (store, file) = (Store::new(), std::path::absolute("src/main.py")?);
    println!("clientCapabilities: {}", json!({"diagnostics": Capability::readable()}));

    // The editor does this whenever one of its servers reports.
    let found =
        Diagnostic::new(&file, Position::new(3, 7), Severity::Error, "`oops` is not defined");
    store.ingest(DiagnosticEvent::new("the editor's server", &file, Update::Full(vec![found])));

    for (params, message) in [
        (json!({"sessionId": SESSION}), "1 error"),
        (json!({"sessionId": SESSION, "path": file}), "`oops` is not defined"),
    ] {
        let response = answer(&store, params.clone()).await?;
        println!("--> {params}\n<-- {response}");
        assert_eq!(response["diagnostics"][0]["message"], message);
    }
    Ok(())
}
