//! What a change did to the diagnostics. [`compare()`] is the one way to find out.

mod absent;
mod baseline;
mod certainty;
mod classify;
mod committed;
mod compare;
mod configurations;
mod declarations;
mod deleted;
mod diff;
mod interim;
mod moved;
mod order;
mod scope;
mod tolerated;
mod unimported;
mod unsaved;

#[cfg(test)]
pub(crate) use self::classify::tests::delta;
pub(crate) use self::classify::{FileDelta, Status};
pub(crate) use self::compare::{Baselines, Comparison, compare};
pub(crate) use self::configurations::{OtherBuilds, for_files};
pub(crate) use self::declarations::Reach;
pub(crate) use self::diff::Evidence;
pub(crate) use self::interim::interim;
pub(crate) use self::scope::{Batches, Scope, likely_dependents};
pub(crate) use self::unsaved::{limit_notes, withhold_unresolved};
