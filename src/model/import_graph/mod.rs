//! Which files can depend on which, read from their import statements.
//!
//! A file that is left out is never checked, so every doubt adds an edge. No search path is needed:
//! an import stands for every file whose path ends that way.

pub(crate) mod c;
pub(crate) mod component;
mod graph;
mod import;
pub(crate) mod javascript;
mod output;
pub(crate) mod python;
mod redirects;
#[cfg(test)]
mod tests;
mod walk;

pub(crate) use self::graph::ImportGraph;
pub(crate) use self::import::{ALL, Globals, Import, Names, Node, Takes, Target, all};
pub(crate) use self::redirects::Redirects;
pub(crate) use self::walk::ChangedFile;
