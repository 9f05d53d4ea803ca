//! Starts the kind of checker that a spec names.

use std::path::Path;
use std::sync::Arc;

use super::Checker;
use super::commands::cargo::CargoCheck;
use super::discovery::program::Program;
use super::discovery::site::Site;
use super::servers::lsp_checker::LspChecker;
use super::spec::{Protocol, Spec};
use crate::lsp::ServerError;

/// Starts a checker without waiting for it.
pub(crate) fn start(
    spec: &Arc<Spec>,
    program: Program,
    root: &Path,
    site: &Site,
) -> Result<Arc<dyn Checker>, ServerError> {
    Ok(match spec.protocol {
        Protocol::Cargo => Arc::new(CargoCheck::new(spec, program, root, site)),
        Protocol::Lsp => Arc::new(LspChecker::start(spec, &program, root, site)?),
    })
}
