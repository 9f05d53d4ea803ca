//! A job object, which the system ends when its last handle closes.

use std::io;

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::Command;

pub(super) struct Group(Box<dyn ChildWrapper>);

impl Group {
    pub(super) fn spawn(command: Command) -> io::Result<Self> {
        CommandWrap::from(command).wrap(JobObject).wrap(KillOnDrop).spawn().map(Self)
    }

    pub(super) fn id(&self) -> Option<u32> {
        self.0.id()
    }

    pub(super) fn pipes(&mut self) -> Option<super::Pipes> {
        let (stdin, stdout) = (self.0.stdin().take()?, self.0.stdout().take()?);
        Some(super::Pipes { stdin, stdout, stderr: self.0.stderr().take()? })
    }

    pub(super) async fn wait(&mut self) -> io::Result<std::process::ExitStatus> {
        self.0.inner_mut().wait().await
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Fails only when the job is gone already.
        let _ = self.0.start_kill();
    }
}
