//! What the graph needs to know of one file.

use std::path::{Path, PathBuf};

#[derive(Default)]
pub(crate) struct Node {
    /// The absolute paths by which it can be imported. Any suffix of one names it too.
    pub(crate) names: Vec<PathBuf>,
    pub(crate) imports: Vec<Import>,
    /// Whether files can use what it declares without importing it.
    pub(crate) is_global: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Import {
    /// Something outside the project, unless a file has this name.
    MaybeExternal(PathBuf),
    /// Of the project. If no file has any of these names, it may lead to any file.
    Local(Vec<PathBuf>),
    /// Like `Local` if its first component is one of the project's packages, else like `MaybeExternal`.
    Dotted(Vec<PathBuf>),
    /// An installed package, or else an alias for any file.
    Package(String),
}

impl Import {
    pub(super) fn names(&self) -> Vec<&Path> {
        match self {
            Self::MaybeExternal(name) => vec![name],
            Self::Local(names) | Self::Dotted(names) => names.iter().map(AsRef::as_ref).collect(),
            Self::Package(specifier) => vec![specifier.as_ref()],
        }
    }
}
