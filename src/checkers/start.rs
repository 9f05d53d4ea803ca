//! Starts the kind of checker that a spec names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Checker;
use super::commands::cargo::CargoCheck;
use super::commands::command::CommandChecker;
use super::commands::mypy::Mypy;
use super::commands::tool::Tool;
use super::discovery::program::Program;
use super::discovery::site::Site;
use super::discovery::usage::Usage;
use super::discovery::{go, node};
use super::servers::lsp_checker::LspChecker;
use super::spec::{Output, Protocol, Spec};
use crate::lsp::ServerError;

/// Starts a checker without waiting for it. A change to one of the workspace's [`shared_files`](Spec::shares)
/// may then spare it a reload.
pub(crate) fn start(
    spec: &Arc<Spec>,
    mut program: Program,
    root: &Path,
    site: &Site,
    shared_files: &[PathBuf],
) -> Result<Arc<dyn Checker>, ServerError> {
    let own = Some(spec.build.0.clone()).filter(|it| !it.is_empty());
    let arguments = own.unwrap_or_else(|| Usage::of(spec, root, &site.workspace).arguments);
    if spec.output == Some(Output::Tsc) {
        program = node::compiler(root, &program).ok_or_else(|| {
            ServerError::CannotStart("TypeScript's compiler is not found".to_owned())
        })?;
    }
    if spec.extensions.contains_key("go") {
        go::choose_toolchain(&mut program, root);
    }
    program.has_low_priority = spec.is_secondary();
    Ok(match spec.protocol {
        Protocol::Cargo => Arc::new(CargoCheck::new(spec, program, root, site, arguments)),
        Protocol::Lsp => {
            Arc::new(LspChecker::start(spec, &program, root, site, arguments, shared_files)?)
        }
        Protocol::Command => {
            Arc::new(CommandChecker::new(Tool::new(spec, program, root, site, arguments)?))
        }
        Protocol::Mypy => Arc::new(Mypy::start(Tool::new(spec, program, root, site, arguments)?)?),
    })
}
