//! Checkers that speak LSP.

pub(crate) mod driver;
mod hosts;
pub(super) mod launcher;
pub(super) mod lsp_checker;
mod notebooks;
pub(crate) mod options;
pub(super) mod recipes;
mod saved_texts;
mod shared_files;
