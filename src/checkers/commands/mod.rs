//! Checkers that run as a command for each question, and read only the disk.

pub(super) mod cargo;
