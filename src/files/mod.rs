//! The workspace's files through time. Everything here blocks.

pub(crate) mod content;
pub(crate) mod git;
mod log;
mod scan;
pub(crate) mod timeline;
#[cfg_attr(not(target_os = "linux"), path = "no_watcher.rs")]
mod watcher;
