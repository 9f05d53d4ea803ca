//! What a tool returns in place of an answer.

/// Why a tool has no answer, in words that tell a model what to send instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ToolError(pub(crate) String);
