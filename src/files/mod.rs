//! The workspace's files through time. Everything here blocks.

pub(crate) mod content;
pub(crate) mod git;
mod log;
pub(crate) mod private_folder;
mod scan;
pub(crate) mod snapshot;
pub(crate) mod timeline;
#[cfg_attr(not(target_os = "linux"), path = "no_watcher.rs")]
mod watcher;
