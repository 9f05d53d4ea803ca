//! What we declare to a server.

use std::path::Path;

use serde_json::{Value, json};

use crate::disk::is_too_broad;
use crate::model::uri;

pub(super) fn initialize_params(root: &Path, options: &Value, wants_publishes: bool) -> Value {
    let mut params = json!({
        "processId": std::process::id(),
        "clientInfo": {"name": "aftercheck", "version": env!("CARGO_PKG_VERSION")},
        "rootUri": workspace_folders(root)[0]["uri"],
        "workspaceFolders": workspace_folders(root),
        "capabilities": {
            // UTF-16 first: servers that echo our first choice do not all honour it.
            "general": {"positionEncodings": ["utf-16", "utf-8", "utf-32"]},
            "window": {"workDoneProgress": true},
            "workspace": {
                "configuration": true,
                "workspaceFolders": true,
                "symbol": {"symbolKind": {"valueSet": (1..=26).collect::<Vec<_>>()}},
                "didChangeWatchedFiles": {"dynamicRegistration": true, "relativePatternSupport": true},
            },
            "textDocument": {
                "synchronization": {"didSave": true},
                "diagnostic": {
                    "dynamicRegistration": true,
                    "relatedDocumentSupport": true,
                    "relatedInformation": true,
                    "dataSupport": true,
                },
                "hover": {"contentFormat": ["markdown", "plaintext"]},
                "documentSymbol": {
                    "hierarchicalDocumentSymbolSupport": true,
                    "symbolKind": {"valueSet": (1..=26).collect::<Vec<_>>()},
                },
                "inactiveRegionsCapabilities": {"inactiveRegions": true},
                "completion": {},
                "definition": {},
                "references": {},
                "rename": {},
                "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
            },
            "experimental": {"serverStatusNotification": true},
        },
    });
    if wants_publishes {
        // Without `relatedInformation`, servers fold places in other files into the message.
        params["capabilities"]["textDocument"]["publishDiagnostics"] = json!({"versionSupport": true, "relatedInformation": true, "dataSupport": true, "codeActionsInline": true});
    }
    if !options.is_null() {
        params["initializationOptions"] = options.clone();
    }
    params
}

/// None for a lone file in the home folder, or the server would read all of that.
pub(super) fn workspace_folders(root: &Path) -> Value {
    if is_too_broad(root) {
        return Value::Null;
    }
    let name = root.file_name().unwrap_or(root.as_os_str()).to_string_lossy();
    json!([{"uri": uri::from_path(root), "name": name}])
}
