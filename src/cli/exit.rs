//! The exit codes.

use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    Success,
    /// `check` found errors, `doctor` a problem, or `install` could not get a server.
    Failure,
    Usage,
    /// Nothing was found, but not everything was covered.
    Incomplete,
    Interrupted,
    /// `acp` exits with the code of the agent that it ran.
    AsTheAgent(u8),
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Success => 0,
            Exit::Failure => 1,
            Exit::Usage => 2,
            Exit::Incomplete => 3,
            Exit::Interrupted => 130,
            Exit::AsTheAgent(code) => code,
        })
    }
}
