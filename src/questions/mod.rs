//! What can be asked of a workspace outside a session: checks, what-ifs and lookups.

mod answer;
mod check;
mod lookup;
mod question;
mod what_if;

pub(crate) use self::answer::answer;
#[cfg(feature = "cli")]
pub(crate) use self::question::Progress;
pub(crate) use self::question::{Question, Response};
