//! What the graph needs to know of one file.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// As a changed name it stands for all of a file's names. As an imported one it is the module itself.
pub(crate) const ALL: &str = "*";

/// The names of one file whose meaning may have changed.
pub(crate) type Names = BTreeSet<String>;

/// A file, and the index of one of its imports.
pub(super) type Edge = (PathBuf, usize);

#[derive(Default, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    /// The absolute paths by which it can be imported. Any suffix of one names it too.
    pub(crate) names: Vec<PathBuf>,
    pub(crate) imports: Vec<(Import, Takes)>,
    pub(crate) globals: Globals,
}

/// What of a file others can use without importing it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Globals {
    #[default]
    None,
    /// Its `declare global` and `declare module` blocks, each of which counts as [all](ALL) its names.
    Blocks,
    /// The same, and the names that the compiler imports from it into every file with JSX.
    Jsx,
    All,
}

impl Globals {
    pub(super) fn change_with(self, names: &Names) -> bool {
        match self {
            Self::None => false,
            Self::Blocks => names.contains(ALL),
            Self::Jsx => [ALL, "JSX", "jsx", "jsxs", "jsxDEV", "Fragment"]
                .iter()
                .any(|it| names.contains(*it)),
            Self::All => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Import {
    /// Something outside the project, unless a file has this name.
    MaybeExternal(PathBuf),
    /// Of the project. If no file has any of these names, it may lead to any file.
    Local(Vec<PathBuf>),
    /// Like `Local` if its first component is one of the project's packages, else like `MaybeExternal`.
    Dotted(Vec<PathBuf>),
    /// An installed package, one of the workspace, or else an alias for any file.
    Package(String),
    /// No import: the file may have been built from any of this name in its package.
    Source(PathBuf),
}

/// Where an import may lead that names no source file. By default, anywhere.
#[derive(Clone, Default)]
pub(crate) struct Target {
    pub(crate) folder: PathBuf,
    /// Unless this is empty, it leads only to a file with one of these names, at any depth.
    pub(crate) modules: Vec<OsString>,
    /// Whether the importer is known to read built files there, and never their sources in their place.
    pub(crate) is_as_built: bool,
}

impl From<PathBuf> for Target {
    fn from(folder: PathBuf) -> Self {
        Self { folder, ..Self::default() }
    }
}

/// What an import takes from a module.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Takes {
    /// Each name, with what the importer calls it.
    Names(Vec<(String, String)>),
    /// Every name, which the importer also passes on.
    Wildcard,
    /// Every name, which the importer only passes on.
    Reexport,
    Unknown,
}

impl Node {
    /// Such a file is no package's export and no alias's target.
    pub(crate) fn is_a_test(&self) -> bool {
        let mut endings = self.names.iter().filter_map(|name| name.extension());
        endings.any(|it| ["test", "test-d", "spec"].iter().any(|ending| it == *ending))
    }
}

impl Import {
    pub(crate) fn names(&self) -> Vec<&Path> {
        match self {
            Self::MaybeExternal(name) | Self::Source(name) => vec![name],
            Self::Local(names) | Self::Dotted(names) => names.iter().map(AsRef::as_ref).collect(),
            Self::Package(specifier) => vec![specifier.as_ref()],
        }
    }
}

impl Takes {
    pub(super) fn module(name: &str) -> Self {
        Self::Names(vec![(ALL.to_owned(), name.to_owned())])
    }

    /// For an import that needs only that the module exists.
    pub(super) fn nothing() -> Self {
        Self::Names(vec![Default::default()])
    }

    /// The importer's names for what has `changed` in the module.
    pub(super) fn of(&self, changed: &Names) -> Names {
        let has_all = changed.contains(ALL);
        let is_changed = |name: &String| {
            has_all || changed.contains(name) || (name == ALL && !changed.is_empty())
        };
        match self {
            Self::Names(names) => {
                names.iter().filter(|it| is_changed(&it.0)).map(|it| it.1.clone()).collect()
            }
            Self::Wildcard | Self::Reexport if !has_all => changed.clone(),
            Self::Wildcard | Self::Reexport | Self::Unknown => all(),
        }
    }
}

pub(crate) fn all() -> Names {
    [ALL.to_owned()].into()
}
