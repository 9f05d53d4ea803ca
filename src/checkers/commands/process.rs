//! Runs a command to its end.

use std::ops::ControlFlow;
use std::process::ExitStatus;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use crate::lsp::ServerError;
use crate::lsp::process::{Pipes, ProcessGroup};
use crate::model::escape::{one_line, shorten};

const MAX_OUTPUT_BYTES: u64 = 256 << 20;
/// A shell exits with a code from here on for a command that it could not run, or that a signal ended.
const FIRST_CODE_OF_A_CRASH: i32 = 126;
const LINES_QUOTED: usize = 3;

#[derive(Default)]
pub(super) struct Finished {
    pub(super) status: ExitStatus,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

/// Dropping the future kills the command and its children.
pub(super) async fn run(command: Command) -> Result<Finished, ServerError> {
    finish(spawn(command)?).await
}

pub(super) fn spawn(command: Command) -> Result<(ProcessGroup, Pipes), ServerError> {
    ProcessGroup::spawn(command).map_err(|error| ServerError::CannotStart(error.to_string()))
}

pub(super) async fn finish(process: (ProcessGroup, Pipes)) -> Result<Finished, ServerError> {
    follow(process, &|_| ControlFlow::Continue(())).await
}

/// Shows `watch` each line of both streams as it comes. If that breaks, the command is ended, as a success.
pub(super) async fn follow(
    (mut process, pipes): (ProcessGroup, Pipes),
    watch: &(dyn Fn(&[u8]) -> ControlFlow<()> + Sync),
) -> Result<Finished, ServerError> {
    drop(pipes.stdin);
    let enough = &CancellationToken::new();
    let watch = &|line: &[u8]| {
        if watch(line).is_break() {
            enough.cancel();
        }
    };
    // Killing the group closes the pipes that a child of the command may hold.
    let exit = async move {
        enough.run_until_cancelled(process.wait()).await.unwrap_or(Ok(ExitStatus::default()))
    };
    let (stdout, stderr) = (read(pipes.stdout, watch), read(pipes.stderr, watch));
    let (status, stdout, stderr) =
        tokio::try_join!(biased; exit, stdout, stderr).map_err(unhealthy)?;
    Ok(Finished { status, stdout, stderr })
}

async fn read(
    stream: impl AsyncRead + Unpin,
    watch: &(dyn Fn(&[u8]) + Sync),
) -> std::io::Result<String> {
    let (mut stream, mut bytes) = (BufReader::new(stream.take(MAX_OUTPUT_BYTES)), Vec::new());
    while let length @ 1.. = stream.read_until(b'\n', &mut bytes).await? {
        watch(&bytes[bytes.len() - length..]);
    }
    if bytes.len() as u64 == MAX_OUTPUT_BYTES {
        return Err(std::io::Error::other(format!(
            "it printed more than {} MB",
            MAX_OUTPUT_BYTES >> 20
        )));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

impl Finished {
    /// The two as one, which fails if either did.
    pub(super) fn followed_by(self, next: &Self) -> Self {
        let status = if self.status.success() { next.status } else { self.status };
        Self { status, stdout: self.stdout + &next.stdout, stderr: self.stderr + &next.stderr }
    }

    pub(super) fn has_crashed(&self) -> bool {
        self.status.code().is_none_or(|code| !(0..FIRST_CODE_OF_A_CRASH).contains(&code))
            || self.stderr.contains("Traceback (most recent call last)")
    }

    /// How it ended, with its last words.
    pub(super) fn describe(&self) -> String {
        let said = if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr };
        let mut lines: Vec<_> =
            said.lines().rev().filter(|it| !it.trim().is_empty()).take(LINES_QUOTED).collect();
        lines.reverse();
        let words = shorten(&one_line(&lines.join(" ")), 300);
        format!("it exited ({}){}{words}", self.status, if words.is_empty() { "" } else { ": " })
    }
}

pub(super) fn unhealthy(reason: impl std::fmt::Display) -> ServerError {
    ServerError::Unhealthy(reason.to_string())
}
