//! The ways in which the fake server can go wrong.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::lsp::framing::frame;

/// One way to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Fault {
    /// Exits.
    Exit,
    /// Stops reading and writing.
    Hang,
    /// Prints lines that are no messages and a message with bad UTF-8, and carries on.
    Junk,
    /// Sends a message that is not JSON.
    Garbled,
    /// Announces a message of a terabyte.
    Huge,
    /// Exits in the middle of a message.
    CutOff,
    /// Carries on, and between its answers logs without a pause.
    Chatter,
    /// Publishes large errors for ever new files, and answers nothing.
    Flood,
}

impl Fault {
    /// What it writes at once.
    pub(super) fn bytes(self) -> &'static [u8] {
        match self {
            Self::Junk => b"starting\xff\n\nContent-Length: 14\r\n\r\n{\"method\":\"\xff\"}",
            Self::Garbled => b"Content-Length: 5\r\n\r\n{oops",
            Self::Huge => b"Content-Length: 1000000000000\r\n\r\n",
            Self::CutOff => b"Content-Length: 50\r\n\r\n{\"id\":",
            Self::Exit | Self::Hang | Self::Chatter | Self::Flood => b"",
        }
    }

    /// The next of the messages that it sends for ever.
    pub(super) fn repeated(self, number: u64) -> Option<Vec<u8>> {
        let message = match self {
            Self::Chatter => {
                json!({"method": "window/showMessage", "params": {"type": 1, "message": "x".repeat(500)}})
            }
            Self::Flood => {
                let params = json!({"uri": format!("file:///flood/{number}"), "diagnostics": vec![json!({"a": [[], []]}); 2000]});
                json!({"method": "textDocument/publishDiagnostics", "params": params})
            }
            _ => return None,
        };
        Some(frame(&message))
    }

    pub(super) fn carries_on(self) -> bool {
        matches!(self, Self::Junk | Self::Chatter)
    }
}
