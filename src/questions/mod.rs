//! What can be asked of a workspace outside a session: checks, what-ifs, comparisons with a commit, lookups, renames and fixes.

mod answer;
mod bounded;
mod check;
mod difference;
mod explained;
mod fix;
mod lookup;
mod proposal;
mod question;
mod rename;
mod since;
mod what_if;

pub(crate) use self::answer::answer;
#[cfg(feature = "cli")]
pub(crate) use self::question::Progress;
pub(crate) use self::question::{Question, Response};
