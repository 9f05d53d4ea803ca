//! Finds out which checker serves a file, at which root, and with which executable and environment.

pub(crate) mod absent;
mod aliases;
pub(crate) mod built_output;
pub(super) mod cargo;
pub(super) mod compile_commands;
pub(crate) mod dependencies;
#[cfg(feature = "cli")]
pub(crate) mod describe;
pub(super) mod go;
pub(crate) mod imports;
pub(crate) mod inputs;
pub(crate) mod likely;
pub(crate) mod linkage;
mod links;
pub(crate) mod locate;
mod manifests;
pub(crate) mod marker;
mod maven;
pub(crate) mod node;
mod package_import;
pub(crate) mod package_settings;
pub(super) mod packages;
mod path_import;
mod php_settings;
pub(crate) mod program;
mod programs;
pub(super) mod project_file;
pub(crate) mod python;
pub(crate) mod release;
pub(crate) mod roots;
pub(crate) mod router;
pub(crate) mod setup;
pub(crate) mod siblings;
pub(crate) mod site;
pub(crate) mod standing;
pub(crate) mod tooling;
pub(super) mod tsconfig;
#[cfg(feature = "cli")]
pub(crate) mod unsupported;
pub(crate) mod usage;
