//! Where cargo checks texts that are not saved: a private folder, and a target folder of its own.
//!
//! Cargo names a package's output by its path within the workspace. In a shared target folder, each
//! tree would be served the other's results and run the other's build scripts.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::seed;
use crate::checkers::Overlays;
use crate::config::{StateDir, private_file};
use crate::files::private_folder::{PrivateFolder, Reader};

const LOCK_RETRY: Duration = Duration::from_millis(50);

pub(super) struct PrivateBuild {
    home: PathBuf,
    folder: PrivateFolder,
}

impl PrivateBuild {
    pub(super) fn new(state: &StateDir, home: PathBuf, workspace: &Path) -> Self {
        Self {
            folder: PrivateFolder::new(
                workspace,
                state.path(),
                &home.join("sources"),
                Reader::Build,
            ),
            home,
        }
    }

    pub(super) fn sources(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn target(&self) -> PathBuf {
        self.home.join("target")
    }

    /// Other processes and toolchains use the same folders. They wait until the file is dropped.
    pub(super) async fn lock(&self) -> io::Result<File> {
        let file = private_file(&self.home.join("lock"))?;
        loop {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_RETRY).await,
                locked => return locked.map(|()| file).map_err(io::Error::from),
            }
        }
    }

    /// Makes its target folder as a copy of `saved_target`, if it has none or `starts_over`. That is quicker
    /// than compiling the same dependencies again.
    pub(super) fn seed(&self, saved_target: &Path, starts_over: bool) -> io::Result<()> {
        if starts_over {
            let _ = fs::remove_dir_all(self.target());
        }
        if !self.target().exists() {
            // Sources that are copied afterwards are newer, so cargo builds their packages anew.
            let _ = fs::remove_dir_all(self.sources());
            seed::from_own(saved_target, &self.target())?;
        }
        Ok(())
    }

    pub(super) fn show(&mut self, overlays: &Overlays, required: &[PathBuf]) -> io::Result<()> {
        self.folder.show(overlays, required)
    }
}

/// Version 0.1.0 checked a tree of links in the saved files' target folder, whose results therefore
/// cannot be trusted.
pub(super) fn remove_shared_target(state: &StateDir, root: &Path, target: &Path) {
    let links = state.build(root).join("mirror");
    if links.exists() {
        let _ = fs::remove_dir_all(target);
        let _ = fs::remove_dir_all(links);
    }
}
