//! One process for each workspace keeps its servers warm between commands.

mod address;
pub(crate) mod client;
pub(crate) mod protocol;
pub(crate) mod remote;
mod resources;
pub(crate) mod root;
pub(crate) mod server;
mod service;
pub(crate) mod session_file;
mod sessions;
#[cfg_attr(unix, path = "system/unix.rs")]
#[cfg_attr(windows, path = "system/windows.rs")]
pub(crate) mod system;
