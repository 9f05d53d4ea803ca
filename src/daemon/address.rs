//! Where a workspace's daemon listens.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::config::{StateDir, create_private_dir};
use crate::disk::Stamp;
use crate::model::digest;

pub(super) struct Address {
    folder: PathBuf,
    workspace: String,
    /// Two builds may speak differently, so each has its own daemon.
    build: String,
}

impl Address {
    /// Fails unless the folder of sockets is this user's alone.
    pub(super) fn new(state: &StateDir, root: &Path) -> io::Result<Self> {
        create_private_dir(state.path())?;
        let folder = super::system::socket_folder(state.path().join("run"))?;
        let executable = Stamp::of(&env::current_exe()?).map(|stamp| stamp.modified);
        Ok(Self {
            folder,
            workspace: format!("{:016x}-", digest(&(crate::disk::real_path(state.path()), root))),
            build: format!("{:08x}", digest(&(env!("CARGO_PKG_VERSION"), executable)) >> 32),
        })
    }

    pub(super) fn socket(&self) -> PathBuf {
        self.folder.join(format!("{}{}.sock", self.workspace, self.build))
    }

    /// Held by the daemon for its life, and never removed: two daemons could then lock two files.
    pub(super) fn lock_file(&self) -> PathBuf {
        self.socket().with_extension("lock")
    }

    /// The workspace's sockets, of any build.
    pub(super) fn all_sockets(&self) -> io::Result<Vec<PathBuf>> {
        let is_ours = |path: &PathBuf| {
            path.extension().is_some_and(|extension| extension == "sock")
                && path
                    .file_name()
                    .is_some_and(|name| name.to_string_lossy().starts_with(&self.workspace))
        };
        Ok(fs::read_dir(&self.folder)?
            .flatten()
            .map(|entry| entry.path())
            .filter(is_ours)
            .collect())
    }
}
