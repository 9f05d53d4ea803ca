//! What a tool returns.

/// What a model is told after it has called a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolResult {
    /// The answer, or why there is none.
    pub text: String,
    /// Whether the tool had no answer. One that lists errors in the code is an answer.
    pub is_error: bool,
}

/// Why a tool has no answer, in words that tell a model what to send instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ToolError(pub(crate) String);
