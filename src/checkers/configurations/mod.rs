//! A *build configuration* is one way to compile a project: with some features, for some system, by one
//! `tsconfig.json`. A checker runs in the active one. These modules find another for the lines that this leaves out.

pub(super) mod c;
pub(super) mod cargo;
pub(super) mod go;
mod passage;
pub(crate) mod rust_modules;
pub(crate) mod tsconfig;

pub(crate) use self::passage::{BuildConfiguration, Elsewhere, Passage};
