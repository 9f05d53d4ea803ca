//! The running checkers: one slot for each, used by one caller at a time.

pub(crate) mod assign;
pub(crate) mod cache;
pub(crate) mod context;
mod health;
pub(crate) mod lease;
pub(crate) mod results;
pub(crate) mod slot;
mod slots;
