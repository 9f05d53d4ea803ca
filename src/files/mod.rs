//! The workspace's files: snapshots of them, and what notices their changes. Everything here blocks.

mod changes;
pub(crate) mod git;
mod ignored;
mod known;
mod log;
pub(crate) mod private_folder;
mod scan;
pub(crate) mod snapshot;
mod tracker;

pub(crate) use self::changes::Extent;
pub(crate) use self::log::Revision;
pub(crate) use self::scan::is_ignore_file;
pub(crate) use self::snapshot::{Fingerprint, Snapshot};
pub(crate) use self::tracker::Tracker;
