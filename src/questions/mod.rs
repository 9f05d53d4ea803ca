//! What can be asked of a workspace outside a session: checks, what-ifs, lookups, renames and fixes.

mod answer;
mod check;
mod explained;
mod fix;
mod lookup;
mod proposal;
mod question;
mod rename;
mod what_if;

pub(crate) use self::answer::answer;
#[cfg(feature = "cli")]
pub(crate) use self::question::Progress;
pub(crate) use self::question::{Question, Response};
