//! What a change did to the diagnostics. [`compare`](compare::compare) is the one way to find out.

mod baseline;
pub(crate) mod classify;
pub(crate) mod compare;
pub(crate) mod diff;
pub(crate) mod scope;
pub(crate) mod unsaved;
