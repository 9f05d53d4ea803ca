//! A child's standard streams.

use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

pub(crate) struct Pipes {
    pub(crate) stdin: ChildStdin,
    pub(crate) stdout: ChildStdout,
    pub(crate) stderr: ChildStderr,
}
