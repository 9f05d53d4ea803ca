//! The running checkers: one slot for each, used by one caller at a time.

mod assign;
mod cache;
mod callers;
mod context;
mod copies;
mod equivalent_texts;
mod hang;
mod health;
mod lease;
mod life_cycle;
mod results;
mod slot;
mod slots;

#[cfg(feature = "cli")]
pub(crate) use self::assign::LARGE_PROJECT;
pub(crate) use self::assign::{
    Assignment, add_users, assign, assign_with_readers, quicker_rival, stand_in_previews,
    substitution_notes, take_previews,
};
pub(crate) use self::cache::{Cache, Declarations};
pub(crate) use self::callers::Demand;
pub(crate) use self::context::Context;
pub(crate) use self::copies::{Copies, start_in_a_copy};
pub(crate) use self::lease::Lease;
pub(crate) use self::results::{Batch, FileDiagnostics, Priority, Results};
pub(crate) use self::slot::Slot;
