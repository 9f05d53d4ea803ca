//! What git knows. It is asked through its commands, since its files differ between its formats.

mod activity;
mod history;
mod repository;

pub(super) use self::activity::Activity;
pub(crate) use self::activity::{Checkout, GitActivity};
pub(crate) use self::history::{Commit, History};
pub(super) use self::repository::Repository;
