//! Where a workspace's daemon listens.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::config::name_hash::NameHash;
use crate::config::{StateDir, create_private_dir};
use crate::disk::{Stamp, real_path};
use crate::model::digest;

pub(super) struct Address {
    folder: PathBuf,
    /// The prefix of all the workspace's sockets.
    workspace: String,
    /// The longer prefix of those whose daemon runs from this executable's path.
    installation: String,
    /// The whole name. Each build has its own daemon, since their protocols may differ.
    build: String,
}

impl Address {
    /// Fails unless the folder of sockets is this user's alone.
    pub(super) fn new(state: &StateDir, root: &Path) -> io::Result<Self> {
        create_private_dir(state.path())?;
        let folder = super::system::socket_folder(state.path().join("run"))?;
        let executable = executable()?;
        let version =
            (env!("CARGO_PKG_VERSION"), Stamp::of(&executable).map(|stamp| stamp.modified));
        let workspace = NameHash::default().path(&real_path(state.path())).path(root).hex() + "-";
        let place = NameHash::default().path(&executable).finish();
        let installation = format!("{workspace}{:06x}", place >> 40);
        // Other builds find this socket by its prefixes, so the rest needs no stable hash.
        let build = format!("{installation}{:08x}", digest(&version) >> 32);
        Ok(Self { folder, workspace, installation, build })
    }

    pub(super) fn socket(&self) -> PathBuf {
        self.folder.join(format!("{}.sock", self.build))
    }

    /// Held by the daemon for its life.
    pub(super) fn lock_file(&self) -> PathBuf {
        self.socket().with_extension("lock")
    }

    /// The workspace's sockets, of any build.
    pub(super) fn all_sockets(&self) -> Vec<PathBuf> {
        self.sockets_of(&self.workspace).collect()
    }

    /// The sockets of the builds that this executable has replaced.
    pub(super) fn outdated_sockets(&self) -> Vec<PathBuf> {
        self.sockets_of(&self.installation).filter(|socket| *socket != self.socket()).collect()
    }

    fn sockets_of(&self, prefix: &str) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let ours =
            entries.filter(move |entry| entry.file_name().to_string_lossy().starts_with(prefix));
        ours.map(|entry| entry.path()).filter(|path| path.extension() == Some("sock".as_ref()))
    }
}

/// Where this program is installed, even if an upgrade has since replaced it.
pub(super) fn executable() -> io::Result<PathBuf> {
    let own = env::current_exe()?;
    Ok(own
        .to_str()
        .and_then(|path| path.strip_suffix(" (deleted)"))
        .map_or_else(|| own.clone(), PathBuf::from))
}
