//! Where cargo checks texts that are not saved: a private folder, and a target folder of its own.
//!
//! Cargo names a package's output by its path within the workspace. In a shared target folder, each
//! tree would be served the other's results and run the other's build scripts.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, OwnedMutexGuard};

use super::seed;
use crate::blocking::unblock;
use crate::checkers::discovery::cargo::LOCK_FILE;
use crate::config::{StateDir, private_file};
use crate::files::private_folder::{PrivateFolder, Reader};

const LOCK_RETRY: Duration = Duration::from_millis(50);

pub(super) struct PrivateBuild {
    home: PathBuf,
    folder: Arc<Mutex<PrivateFolder>>,
}

/// The private build, while nobody else may use it.
pub(super) struct OpenBuild {
    pub(super) folder: OwnedMutexGuard<PrivateFolder>,
    pub(super) target: PathBuf,
    _lock: File,
}

impl PrivateBuild {
    /// That of the checker whose other files lie in `build_folder`.
    pub(super) fn new(state: &StateDir, build_folder: &Path, workspace: &Path) -> Self {
        let home = build_folder.join("private");
        let folder =
            PrivateFolder::new(workspace, state.path(), &home.join("sources"), Reader::Build);
        Self { folder: Arc::new(folder.with_lock_file(LOCK_FILE).into()), home }
    }

    pub(super) fn target(&self) -> PathBuf {
        self.home.join("target")
    }

    /// If it has no target folder, that starts as a copy of the fullest of `seeds`, which is quicker than
    /// compiling the same dependencies again. With `starts_over`, so does one that has less than they.
    pub(super) async fn open(
        &self,
        seeds: Vec<PathBuf>,
        starts_over: bool,
    ) -> io::Result<OpenBuild> {
        let folder = Arc::clone(&self.folder).lock_owned().await;
        let open = OpenBuild { folder, target: self.target(), _lock: self.lock().await? };
        // The copy can take seconds. If this question is dropped, it goes on, and holds up no other.
        unblock(move || open.seed(&seeds, starts_over).map(|()| open)).await
    }

    /// Other processes and toolchains use the same folders. They wait until the file is dropped.
    async fn lock(&self) -> io::Result<File> {
        let file = private_file(&self.home.join("lock"))?;
        loop {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_RETRY).await,
                locked => return locked.map(|()| file).map_err(io::Error::from),
            }
        }
    }
}

impl OpenBuild {
    fn seed(&self, seeds: &[PathBuf], starts_over: bool) -> io::Result<()> {
        if self.target.exists() && !starts_over {
            return Ok(());
        }
        let own = Some(&self.target).filter(|it| it.exists());
        let fullest = seeds.iter().chain(own).max_by_key(|it| seed::units(it).len());
        let Some(seed) = fullest.filter(|it| **it != self.target) else { return Ok(()) };
        // Sources that are copied afterwards are newer, so cargo builds their packages anew.
        let _ = fs::remove_dir_all(self.folder.path());
        seed::from_own(seed, &self.target)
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
