//! Where cargo checks texts that are not saved: a private folder, and a target folder of its own.
//!
//! Cargo names a package's output by its path within the workspace. In a shared target folder, each
//! tree would be served the other's results and run the other's build scripts.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::checkers::Overlays;
use crate::config::{StateDir, create_private_dir, private_file};
use crate::disk;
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

    /// The first call starts from a copy of `saved_target`.
    pub(super) fn prepare(
        &mut self,
        overlays: &Overlays,
        saved_target: &Path,
        required: &[PathBuf],
    ) -> io::Result<()> {
        if !self.target().exists() {
            // Sources that are copied afterwards are newer, so cargo builds their packages anew.
            let _ = fs::remove_dir_all(self.sources());
            seed_target(saved_target, &self.target())?;
        }
        self.folder.show(overlays, required)
    }
}

/// Makes a new target folder as a copy of another, so that dependencies are built once.
pub(super) fn seed_target(from: &Path, to: &Path) -> io::Result<()> {
    let partial = to.with_file_name("partial");
    let _ = fs::remove_dir_all(&partial);
    copy_target(from, &partial)?;
    fs::rename(partial, to)
}

/// Keeps the files' times, by which cargo knows what is fresh. Links may lead into the project.
fn copy_target(from: &Path, to: &Path) -> io::Result<()> {
    create_private_dir(to)?;
    for entry in fs::read_dir(from).into_iter().flatten().flatten() {
        let (Ok(metadata), copy) = (entry.metadata(), to.join(entry.file_name())) else { continue };
        if metadata.is_dir() && entry.file_name() != "incremental" {
            copy_target(&entry.path(), &copy)?;
        } else if metadata.is_file() && fs::copy(entry.path(), &copy).is_ok() {
            disk::set_modified(&copy, metadata.modified()?)?;
        }
    }
    Ok(())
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
