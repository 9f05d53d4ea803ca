//! The conditions under which lines are compiled: Rust's `cfg`, Go's build constraints, C's `#if`.

pub(crate) mod c;
mod parse;
mod rust;
pub(crate) mod rust_macros;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;

/// All choices of more flags than this are too many to try.
const MAX_FLAGS: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Condition {
    /// A name, `key=value`, or an expression that is not understood.
    Flag(String),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

/// 0-based lines that are compiled only under a condition.
#[derive(Debug)]
pub(crate) struct Region {
    pub(crate) lines: Range<usize>,
    pub(crate) condition: Condition,
}

impl Condition {
    /// That of all regions around a line.
    pub(crate) fn at<'a>(regions: impl IntoIterator<Item = &'a Region>, line: usize) -> Self {
        let around = regions.into_iter().filter(|it| it.lines.contains(&line));
        Self::All(around.map(|it| it.condition.clone()).collect())
    }

    #[must_use]
    pub(crate) fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub(crate) fn holds(&self, is_set: &dyn Fn(&str) -> bool) -> bool {
        match self {
            Self::Flag(flag) => is_set(flag),
            Self::Not(inner) => !inner.holds(is_set),
            Self::All(all) => all.iter().all(|it| it.holds(is_set)),
            Self::Any(all) => all.iter().any(|it| it.holds(is_set)),
        }
    }

    pub(crate) fn flags(&self) -> BTreeSet<&str> {
        match self {
            Self::Flag(flag) => [flag.as_str()].into(),
            Self::Not(inner) => inner.flags(),
            Self::All(all) | Self::Any(all) => all.iter().flat_map(Self::flags).collect(),
        }
    }

    /// The conditions that must all hold for it to, each once.
    pub(crate) fn conjuncts(&self) -> BTreeSet<&Self> {
        match self {
            Self::All(all) => all.iter().flat_map(Self::conjuncts).collect(),
            Self::Any(any) if any.len() == 1 => any[0].conjuncts(),
            other => [other].into(),
        }
    }

    /// Every choice among those of its flags that `can_choose`, the smallest first.
    pub(crate) fn choices(&self, can_choose: impl Fn(&str) -> bool) -> Vec<Vec<&str>> {
        let flags: Vec<_> =
            self.flags().into_iter().filter(|it| can_choose(it)).take(MAX_FLAGS).collect();
        let choice = |bits: usize| {
            flags.iter().enumerate().filter(|it| bits >> it.0 & 1 == 1).map(|it| *it.1).collect()
        };
        let mut all: Vec<Vec<_>> = (0..1 << flags.len()).map(choice).collect();
        all.sort_by_key(Vec::len);
        all
    }
}

/// With the operators of C and Go, which any reader knows.
impl std::fmt::Display for Condition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        fn parts(all: &[Condition]) -> Vec<String> {
            all.iter().map(ToString::to_string).filter(|it| !it.is_empty()).collect()
        }
        match self {
            Self::Flag(flag) => f.write_str(flag),
            Self::Not(inner) => match inner.to_string() {
                words if words.contains(' ') => write!(f, "!({words})"),
                word => write!(f, "!{word}"),
            },
            Self::All(all) => f.write_str(&parts(all).join(" && ")),
            // A part without words always holds.
            Self::Any(all) if parts(all).len() < all.len() => Ok(()),
            Self::Any(all) if all.len() > 1 => write!(f, "({})", parts(all).join(" || ")),
            Self::Any(all) => f.write_str(&parts(all).concat()),
        }
    }
}
