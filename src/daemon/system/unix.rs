//! The daemon on Unix: a socket in a private folder, and a session of its own.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::process::geteuid;
use tokio::net::{UnixListener, UnixStream};
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

use crate::config::create_private_dir;

/// A socket's whole path must fit in about 104 bytes.
const MAX_FOLDER_BYTES: usize = 60;

pub(super) type Accepted = UnixStream;
pub(super) type Connected = UnixStream;

/// Fails unless the folder is this user's alone.
pub(super) fn socket_folder(usual: PathBuf) -> io::Result<PathBuf> {
    let user = geteuid().as_raw();
    let fits = usual.as_os_str().len() <= MAX_FOLDER_BYTES;
    let folder = if fits { usual } else { format!("/tmp/aftercheck-{user}").into() };
    create_private_dir(&folder)?;
    let metadata = fs::symlink_metadata(&folder)?;
    if !metadata.is_dir() || metadata.uid() != user || metadata.mode() & 0o077 != 0 {
        return Err(io::Error::other(format!(
            "{} is open to other users; remove it",
            folder.display()
        )));
    }
    Ok(folder)
}

pub(super) struct Listener(UnixListener);

impl Listener {
    pub(super) fn bind(socket: &Path) -> io::Result<Self> {
        let listener = UnixListener::bind(socket)?;
        fs::set_permissions(socket, fs::Permissions::from_mode(0o600))?;
        Ok(Self(listener))
    }

    /// The next connection of this user.
    pub(super) async fn accept(&mut self) -> io::Result<Accepted> {
        loop {
            let (stream, _) = self.0.accept().await?;
            if stream.peer_cred().is_ok_and(|peer| peer.uid() == geteuid().as_raw()) {
                return Ok(stream);
            }
        }
    }
}

pub(super) async fn connect(socket: &Path) -> io::Result<Connected> {
    UnixStream::connect(socket).await
}

/// Nothing to do on Unix, where the daemon detaches itself in [`leave_process_group`].
pub(super) fn detach(_: &mut Command) {}

/// Starts a new session, since an agent may signal its whole process group. That fails only for a
/// daemon that was run in a shell's foreground.
pub(super) fn leave_process_group() {
    let _ = rustix::process::setsid();
}

/// Listens from now on for the system's request to end.
pub(crate) fn termination() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
