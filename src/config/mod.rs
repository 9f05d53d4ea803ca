//! The `[lsp]` configuration, and where state lives.

mod document;
mod error;
pub(crate) mod housekeeping;
pub(crate) mod load;
#[cfg(feature = "cli")]
pub(crate) mod log_file;
mod memory;
mod merge;
pub(crate) mod name_hash;
mod private_files;
#[cfg(test)]
pub(crate) mod reference;
pub(crate) mod rules;
mod servers;
mod state;
mod table;
#[cfg(test)]
mod tests;
pub(crate) mod trust;

pub use self::error::ConfigError;
pub(crate) use self::merge::merge_json;
#[cfg(feature = "cli")]
pub(crate) use self::private_files::write_without_flushing;
pub(crate) use self::private_files::{
    claim_folder, create_private_dir, private_file, write_atomically, write_if_changed,
};
pub use self::rules::RuleLevel;
pub(crate) use self::servers::FILES;
pub use self::servers::{OutputFormat, ServerConfig, ServerEntry};
pub(crate) use self::state::StateDir;
pub(crate) use self::table::bounded;
pub use self::table::{Config, ReportMode};
