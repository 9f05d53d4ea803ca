//! The daemon on Windows: a named pipe. Any user may take a pipe's name, so ours is random, and is
//! kept in the file that would be the socket.

use std::hash::{BuildHasher, RandomState};
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use tokio::net::windows::named_pipe::{
    ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions,
};
use tokio::process::Command;
use tokio::signal::windows::ctrl_shutdown;
use windows_sys::Win32::Foundation::{ERROR_PIPE_BUSY, HANDLE_FLAG_INHERIT, SetHandleInformation};

use crate::config::{create_private_dir, write_atomically};

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
/// A hidden console, which its servers share instead of each opening a window.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;
const BUSY_PAUSE: Duration = Duration::from_millis(2);

pub(super) type Accepted = NamedPipeServer;
pub(super) type Connected = NamedPipeClient;

/// A user's profile is closed to other users already.
pub(super) fn socket_folder(usual: PathBuf) -> io::Result<PathBuf> {
    create_private_dir(&usual).map(|()| usual)
}

pub(super) struct Listener {
    name: String,
    /// One instance always waits, so that the name is never free.
    waiting: NamedPipeServer,
}

impl Listener {
    /// By default, remote clients are refused and other users may not write.
    pub(super) fn bind(socket: &Path) -> io::Result<Self> {
        let name = format!(r"\\.\pipe\aftercheck-{:016x}", RandomState::new().hash_one(socket));
        let waiting = ServerOptions::new().first_pipe_instance(true).create(&name)?;
        write_atomically(socket, name.as_bytes())?;
        Ok(Self { name, waiting })
    }

    pub(super) async fn accept(&mut self) -> io::Result<Accepted> {
        self.waiting.connect().await?;
        Ok(std::mem::replace(&mut self.waiting, ServerOptions::new().create(&self.name)?))
    }
}

pub(super) async fn connect(socket: &Path) -> io::Result<Connected> {
    let name = fs::read_to_string(socket)?;
    loop {
        match ClientOptions::new().open(&name) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY.cast_signed()) => {
                tokio::time::sleep(BUSY_PAUSE).await;
            }
            result => return result,
        }
    }
}

/// A child inherits every inheritable handle, not only the three that it is given, and the agent
/// would wait for the daemon to close the hook's pipes.
pub(super) fn detach(command: &mut Command) {
    for handle in
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
    {
        // SAFETY: the call takes no pointer, and fails harmlessly for a handle that is not valid.
        #[expect(unsafe_code, reason = "std has no stable way to do this")]
        let _ = unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

/// Nothing to do on Windows, where the client has detached the daemon in [`detach`].
pub(super) fn leave_process_group() {}

/// Listens from now on for the system's request to end.
pub(crate) fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut shutdown = ctrl_shutdown()?;
    Ok(async move {
        shutdown.recv().await;
    })
}
