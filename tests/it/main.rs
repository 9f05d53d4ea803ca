//! Tests through the public API and the binary. Those in `real` need the real servers, and are run
//! by `cargo xtask test`.

mod acp;
mod architecture;
mod blame;
mod cargo_copy;
mod cargo_crates;
mod cargo_leaves;
mod cargo_without_a_lock_file;
mod details;
mod embedded_cargo;
mod explanations;
mod faults;
mod git;
mod large;
mod limits;
mod manual;
mod odd_files;
mod one_server;
mod real;
mod session;
#[cfg(feature = "cli")]
mod sessions_property;
mod store;
mod support;
mod tools;
mod turns;
mod what_if;

#[cfg(feature = "cli")]
mod agent_protocols;
#[cfg(feature = "cli")]
mod check;
#[cfg(feature = "cli")]
mod commands;
#[cfg(all(feature = "cli", unix))]
mod daemon;
#[cfg(feature = "cli")]
mod formats;
#[cfg(feature = "cli")]
mod hook;
#[cfg(feature = "cli")]
mod hook_faults;
#[cfg(feature = "cli")]
mod init;
#[cfg(feature = "cli")]
mod mcp;
#[cfg(feature = "cli")]
mod mending;
#[cfg(feature = "cli")]
mod plain;
#[cfg(feature = "cli")]
mod processes;
#[cfg(all(feature = "cli", unix))]
mod proxy;
#[cfg(feature = "cli")]
mod since;
#[cfg(feature = "cli")]
mod summary;
#[cfg(feature = "cli")]
mod trust;
#[cfg(feature = "cli")]
mod upkeep;
