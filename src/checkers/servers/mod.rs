//! Checkers that speak LSP.

pub(crate) mod driver;
mod launcher;
pub(super) mod lsp_checker;
pub(crate) mod options;
pub(super) mod recipes;
