//! Checkers that speak LSP.

pub(crate) mod driver;
pub(super) mod launcher;
mod hosts;
pub(super) mod lsp_checker;
pub(crate) mod options;
pub(super) mod recipes;
