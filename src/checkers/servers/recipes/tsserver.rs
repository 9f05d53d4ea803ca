//! A request to the tsserver behind typescript-language-server.

use serde_json::{Value, json};

use crate::lsp::ServerError;
use crate::lsp::client::Client;

pub(super) async fn tsserver(
    client: &Client,
    command: &str,
    arguments: Value,
) -> Result<Value, ServerError> {
    let params =
        json!({"command": "typescript.tsserverRequest", "arguments": [command, arguments]});
    client.request("workspace/executeCommand", params).await
}
