//! What a diagnostic is about, whichever checker found it, and how much its word counts.

use serde::Deserialize;

/// `checkers/kinds.toml` says which codes are of which kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    Syntax,
    /// A name that is not defined.
    Name,
    /// A module that is not found.
    Import,
    /// A name that a module lacks.
    Member,
    /// A field or method that a value lacks.
    Attribute,
    /// A call that lacks an argument.
    MissingArgument,
    /// An argument that has no parameter.
    SurplusArgument,
    /// A class that cannot be loaded: it does not fit what it extends or implements, or is in the wrong file.
    Unloadable,
    /// A value of the wrong type.
    Type,
    /// A value or module that has no type, or a suppression that is needless for want of one.
    Untyped,
    /// An import, variable or function that is not used yet.
    Unused,
    /// What a project that already has some of it evidently allows, such as a comment in JSON.
    Tolerated,
}

impl Kind {
    pub(crate) fn is_of_a_missing_name(self) -> bool {
        matches!(self, Self::Name | Self::Member | Self::Attribute)
    }
}

/// Whether a diagnostic can be blamed on a change. That depends on its checker's standing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Counts {
    #[default]
    Always,
    /// Only if the code is certain to fail there.
    IfCertain,
    Never,
}

impl Counts {
    /// How a stand-in's error of this kind counts.
    pub(crate) fn for_a_stand_in(kind: Option<Kind>) -> Self {
        match kind {
            Some(Kind::Syntax) => Self::Always,
            None | Some(Kind::Type | Kind::Untyped | Kind::Unused | Kind::Tolerated) => Self::Never,
            Some(_) => Self::IfCertain,
        }
    }
}
