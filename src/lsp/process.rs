//! Child processes that end, with their own children, when their owner does.

mod pipes;
#[cfg_attr(unix, path = "process/unix.rs")]
#[cfg_attr(windows, path = "process/windows.rs")]
mod system;

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::io::BufReader;
use tokio::process::{ChildStderr, Command};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

pub(crate) use self::pipes::Pipes;
use super::framing::read_line;
use crate::model::escape::shorten;

/// How long a dying process gets to finish what it writes.
pub(super) const EXIT_OUTPUT_GRACE: Duration = Duration::from_millis(100);

/// A process in a group of its own, which is killed on drop.
pub(crate) struct ProcessGroup(system::Group);

pub(crate) struct Supervision {
    /// Owns the process, and says how it ended.
    pub(super) exit: BoxFuture<'static, String>,
    /// The last line of the process's standard error that says something.
    pub(super) last_line: Arc<Mutex<String>>,
}

impl ProcessGroup {
    pub(crate) fn spawn(mut command: Command) -> io::Result<(Self, Pipes)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut group = system::Group::spawn(command)?;
        let pipes = group.pipes().ok_or_else(|| io::Error::other("the process has no pipes"))?;
        Ok((Self(group), pipes))
    }

    pub(crate) fn id(&self) -> Option<u32> {
        self.0.id()
    }

    /// Waits for the first process only: a child that it leaves behind may never exit.
    pub(crate) async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.wait().await
    }

    /// Logs `stderr` until the process exits, and then kills its group.
    pub(super) fn supervise(mut self, name: String, stderr: ChildStderr) -> Supervision {
        let last_line = Arc::default();
        let drain =
            AbortOnDropHandle::new(tokio::spawn(log_lines(name, stderr, Arc::clone(&last_line))));
        let exit = async move {
            let status = self
                .wait()
                .await
                .map_or_else(|error| error.to_string(), |status| status.to_string());
            drop(self);
            let _ = timeout(EXIT_OUTPUT_GRACE, drain).await;
            format!("it exited ({status})")
        };
        Supervision { exit: Box::pin(exit), last_line }
    }
}

async fn log_lines(name: String, stream: ChildStderr, last: Arc<Mutex<String>>) {
    let mut stream = BufReader::new(stream);
    // Whether the lines since the last error have all been part of its report.
    let mut is_in_a_trace = false;
    while let Ok(Some(line)) = read_line(&mut stream).await {
        if line.trim().is_empty() {
            continue;
        }
        tracing::debug!("{name}: {}", line.trim_end());
        // Node.js follows an error with its stack, its fields in braces and its own version.
        is_in_a_trace &= line.starts_with([' ', '\t', '}', '-'])
            || line.starts_with("Node.js v")
            || line.starts_with("Require stack");
        if !is_in_a_trace {
            *last.lock() = shorten(line.trim(), 300);
            is_in_a_trace =
                line.split([':', ' ']).next().is_some_and(|it| it.trim_end().ends_with("Error"));
        }
    }
}

/// For each process, the resident bytes of its whole group. Empty where there is no `/proc`.
pub(crate) fn memory_of_groups() -> HashMap<u32, u64> {
    let (mut groups, mut memory) = (HashMap::new(), HashMap::<u64, u64>::new());
    for process in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let status = std::fs::read_to_string(process.path().join("status")).unwrap_or_default();
        let field = |name| {
            status
                .lines()
                .find_map(|line| line.strip_prefix(name))?
                .split_whitespace()
                .next()?
                .parse()
                .ok()
        };
        let id = process.file_name().to_str().and_then(|name| name.parse().ok());
        if let (Some(id), Some(group), Some(kilobytes)) = (id, field("NSpgid:"), field("VmRSS:")) {
            groups.insert(id, group);
            *memory.entry(group).or_default() += kilobytes << 10;
        }
    }
    groups.into_iter().map(|(id, group)| (id, memory[&group])).collect()
}

/// The processor time of a sleeping process group, in clock ticks. `None` if any member wants the
/// processor or the disk, and where there is no `/proc`.
pub(crate) fn ticks_at_rest(id: u32) -> Option<u64> {
    // The fields after the name are the state, the parent and the group, and later the two times.
    let read = |folder: PathBuf| {
        let stat = std::fs::read_to_string(folder.join("stat")).ok()?;
        let (_, fields) = stat.rsplit_once(") ")?;
        let numbers: Vec<_> = fields.split(' ').map(|it| it.parse().unwrap_or(0_u64)).collect();
        let ticks = numbers.get(11..13)?.iter().sum::<u64>();
        Some((*numbers.get(2)?, (!fields.starts_with(['R', 'D'])).then_some(ticks)))
    };
    let (group, _) = read(format!("/proc/{id}").into())?;
    let all = std::fs::read_dir("/proc").ok()?.flatten().filter_map(|it| read(it.path()));
    all.filter(|it| it.0 == group).map(|(_, ticks)| ticks).sum()
}
