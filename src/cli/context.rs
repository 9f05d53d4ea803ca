//! What commands run in: the async runtime, the working directory and its workspace.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::checkers::discovery::site::Toolchain;
use crate::config::Config;
use crate::daemon::root;
use crate::disk::real_path;
use crate::workspace::Workspace;

pub(super) fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // Drops every task, and so kills every server, without waiting for a slow disk.
    runtime.shutdown_background();
    result
}

pub(super) fn working_dir() -> Result<PathBuf> {
    Ok(real_path(&std::env::current_dir().context("the working directory is gone")?))
}

pub(super) fn workspace_root() -> Result<PathBuf> {
    Ok(root::of(Path::new(""), &working_dir()?))
}

/// Opens the workspace in this process, with no daemon.
pub(super) fn open_workspace(root: &Path, config: Config) -> Result<Workspace> {
    Ok(Workspace::open_without_scan(root, config, Toolchain::of_this_process())?)
}
