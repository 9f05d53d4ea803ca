//! Checkers that run as a command for each question, and read only the disk.

pub(super) mod cargo;
pub(super) mod command;
pub(super) mod mypy;
mod output;
mod process;
pub(super) mod tool;
