//! What git knows. It is asked through its commands, since its files differ between its formats.

mod activity;
mod base;
mod history;
mod repository;
mod sides;
mod stored;

pub(super) use self::activity::Activity;
pub(crate) use self::activity::{Checkout, GitActivity};
pub use self::base::GitError;
pub(crate) use self::history::{Commit, History};
pub(crate) use self::repository::HOOK_VARIABLES;
pub(crate) use self::repository::Repository;
pub(crate) use self::sides::{Sides, WorkingTree};
pub(crate) use self::stored::Unshown;
