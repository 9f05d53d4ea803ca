//! The ways in which a call to a server fails.

use std::path::PathBuf;

use crate::model::position::Position;

pub(super) const METHOD_NOT_FOUND: i64 = -32601;

/// Why a call to a language server failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ServerError {
    /// The process could not be started.
    #[error("cannot start: {0}")]
    CannotStart(String),
    /// The server has exited or its connection has closed. Every later call fails the same way.
    #[error("the server is down: {0}")]
    Down(String),
    /// The server answered with an error.
    #[error("the server refused {method}: {message}")]
    #[non_exhaustive]
    Refused {
        /// The request.
        method: String,
        /// The JSON-RPC error code.
        code: i64,
        /// The server's explanation.
        message: String,
    },
    /// The server answered, but is in no state to check anything.
    #[error("{0}")]
    Unhealthy(String),
    /// The server did not answer within the time limit.
    #[error("the server did not answer in time")]
    TimedOut,
    /// The call needs a document that is not open.
    #[error("{} is not open; open it first", .0.display())]
    NotOpen(PathBuf),
    /// The path does not lie under the server's root.
    #[error("{} is outside the server's root", .0.display())]
    OutsideRoot(PathBuf),
    /// The call goes past one of the limits, which are set above real use.
    #[error("{0}")]
    OverLimit(String),
    /// The document has no such position.
    #[error("the document has no line {} with a column {}; both start at 1", .0.line, .0.column)]
    NoSuchPosition(Position),
}

impl ServerError {
    /// For a server of ours, whose refusal says in full what is wrong.
    pub(crate) fn refusal_as_unhealthy(self) -> Self {
        match self {
            Self::Refused { message, .. } => Self::Unhealthy(message),
            error => error,
        }
    }

    pub(crate) fn is_unknown_method(&self) -> bool {
        matches!(self, Self::Refused { code: METHOD_NOT_FOUND, .. })
    }
}
