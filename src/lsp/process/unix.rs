//! A process group that cannot outlive this process.
//!
//! Its leader is a shell that waits for a pipe of ours to close, and then kills the group. The
//! system closes that pipe however we end, even by SIGKILL.

use std::io;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

const GUARD: &str = "trap '' HUP INT TERM; read _; kill -s KILL 0";

pub(super) struct Group {
    member: Child,
    /// Never waited for, so that the group's id cannot pass to another. `None` without a shell.
    _guard: Option<Child>,
    id: Option<Pid>,
}

impl Group {
    pub(super) fn spawn(mut command: Command) -> io::Result<Self> {
        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", GUARD, "aftercheck-guard"]).current_dir("/").process_group(0);
        let guard =
            guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        let id_of = |child: &Child| i32::try_from(child.id()?).ok();
        let leader = guard.as_ref().and_then(id_of);
        let member = command.process_group(leader.unwrap_or(0)).kill_on_drop(true).spawn()?;
        Ok(Self { id: leader.or(id_of(&member)).and_then(Pid::from_raw), member, _guard: guard })
    }

    pub(super) fn id(&self) -> Option<u32> {
        self.member.id()
    }

    pub(super) fn pipes(&mut self) -> Option<super::Pipes> {
        let Child { stdin, stdout, stderr, .. } = &mut self.member;
        Some(super::Pipes { stdin: stdin.take()?, stdout: stdout.take()?, stderr: stderr.take()? })
    }

    pub(super) async fn wait(&mut self) -> io::Result<std::process::ExitStatus> {
        self.member.wait().await
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Fails only when the group is gone already.
        let _ = self.id.map(|id| kill_process_group(id, Signal::KILL));
    }
}
