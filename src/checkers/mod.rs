//! Everything that can check a file. No other folder knows a server by name.

mod built_in;
pub(crate) mod catalog;
mod checker;
mod commands;
pub(crate) mod discovery;
mod gap;
mod glob;
#[cfg(feature = "cli")]
pub(crate) mod install;
pub(crate) mod language;
pub(crate) mod servers;
pub(crate) mod spec;
mod start;

pub(crate) use self::checker::{Answer, Checker, MAX_OVERLAYS};
pub(crate) use self::gap::{Gap, Gaps, gap_notes};
pub(crate) use self::start::start;
pub(crate) use crate::files::snapshot::Overlays;
