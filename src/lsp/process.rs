//! Child processes that end, with their own children, when their owner does.

use std::collections::HashMap;
use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::io::{AsyncRead, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::framing::read_line;

/// How long a dying process gets to finish what it writes.
pub(super) const LAST_WORDS: Duration = Duration::from_millis(100);

/// A process in a group of its own, which is killed on drop.
pub(crate) struct ProcessGroup(Box<dyn ChildWrapper>);

pub(crate) struct Pipes {
    pub(crate) stdin: ChildStdin,
    pub(crate) stdout: ChildStdout,
    pub(crate) stderr: ChildStderr,
}

impl ProcessGroup {
    pub(crate) fn spawn(mut command: Command) -> io::Result<(Self, Pipes)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let mut group = Self(command.wrap(KillOnDrop).spawn()?);
        match (group.0.stdin().take(), group.0.stdout().take(), group.0.stderr().take()) {
            (Some(stdin), Some(stdout), Some(stderr)) => {
                Ok((group, Pipes { stdin, stdout, stderr }))
            }
            _ => Err(io::Error::other("the process has no pipes")),
        }
    }

    pub(crate) fn id(&self) -> Option<u32> {
        self.0.id()
    }

    /// Waits for the first process only: a child that it leaves behind may never exit.
    pub(crate) async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait().await
    }

    /// Logs `stderr` until the process exits, then kills its group and says how it ended.
    pub(super) async fn supervise(mut self, name: String, stderr: ChildStderr) -> String {
        let last_line = watch::Sender::new(String::new());
        let drain =
            AbortOnDropHandle::new(tokio::spawn(log_lines(name, stderr, last_line.clone())));
        let status =
            self.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string());
        drop(self);
        let _ = timeout(LAST_WORDS, drain).await;
        match last_line.borrow().as_str() {
            "" => format!("it exited ({status})"),
            line => format!("it exited ({status}) after saying: {line}"),
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // Fails only when the group is gone already.
        let _ = self.0.start_kill();
    }
}

async fn log_lines(name: String, stream: impl AsyncRead + Unpin, last: watch::Sender<String>) {
    let mut stream = BufReader::new(stream);
    while let Ok(Some(line)) = read_line(&mut stream).await {
        if !line.trim().is_empty() {
            tracing::debug!("{name}: {}", line.trim_end());
            last.send_replace(line.trim().to_owned());
        }
    }
}

/// Resident bytes by process group. Empty where there is no `/proc`.
pub(crate) fn memory_by_group() -> HashMap<u32, u64> {
    let mut memory = HashMap::new();
    for process in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let status = std::fs::read_to_string(process.path().join("status")).unwrap_or_default();
        let field = |name| {
            status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()
        };
        if let (Some(Ok(group)), Some(Ok(kilobytes))) =
            (field("NSpgid:").map(str::parse), field("VmRSS:").map(str::parse::<u64>))
        {
            *memory.entry(group).or_default() += kilobytes << 10;
        }
    }
    memory
}
