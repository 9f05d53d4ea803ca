//! A crate's own macros that put the items which they are given under a `cfg`, as in `cfg_net! { … }`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::rust::{self, macro_bodies};
use super::{Condition, Region};
use crate::model::position::{Encoding, LineIndex};
use crate::model::text::Text;

/// How many such macros may be defined by way of each other.
const MAX_DEPTH: usize = 4;

/// The condition of each. A flag such as `$meta` in it stands for one that a call gives, as in `#![unix]`.
#[derive(Default, PartialEq)]
pub(crate) struct Macros(BTreeMap<String, Condition>);

impl Macros {
    pub(crate) fn defined_in(texts: impl Iterator<Item = Text>) -> Self {
        let texts: Vec<_> = texts.filter(|it| it.contains(":item")).collect();
        let mut known = Self::default();
        for _ in 0..MAX_DEPTH {
            let mut places = BTreeMap::<_, Vec<_>>::new();
            for (name, condition) in texts.iter().flat_map(|it| known.expansions(it)) {
                places.entry(name.to_owned()).or_default().push(condition);
            }
            let all = places.into_iter().map(|(name, any)| (name, Condition::Any(any)));
            let next = Self(all.filter(|(_, it)| !it.flags().is_empty()).collect());
            if std::mem::replace(&mut known, next) == known {
                break;
            }
        }
        known
    }

    /// Those of the `cfg` attributes in a text, and of its calls of these macros.
    pub(crate) fn regions(&self, text: &str) -> Vec<Region> {
        let bodies = if self.0.is_empty() { Vec::new() } else { macro_bodies(text) };
        let index = LineIndex::new(text, Encoding::Utf8);
        let calls = bodies.into_iter().filter(|it| !it.is_a_definition).filter_map(|call| {
            let mut condition = self.0.get(call.name)?.clone();
            if condition.flags().iter().any(|it| it.starts_with('$')) {
                let given = text[call.body.clone()].trim_start().strip_prefix("#![")?;
                condition = Condition::parse(given.split_once(']')?.0);
            }
            Some(Region { lines: index.lines_around(call.body), condition })
        });
        rust::regions(text).into_iter().chain(calls).collect()
    }

    /// For each place where a macro that takes one list of items writes those out: its name, and the condition there.
    fn expansions<'a>(&self, text: &'a str) -> Vec<(&'a str, Condition)> {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\$\w+)(:item)?").expect("the pattern is valid"));
        let (regions, index, mut found) =
            (self.regions(text), LineIndex::new(text, Encoding::Utf8), Vec::new());
        for definition in macro_bodies(text).into_iter().filter(|it| it.is_a_definition) {
            let (declared, used): (Vec<_>, Vec<_>) = VARIABLE
                .captures_iter(&text[definition.body.clone()])
                .partition(|it| it.get(2).is_some());
            let [items] = &declared[..] else { continue };
            for place in used.iter().filter(|it| it[1] == items[1]) {
                let offset = definition.body.start + place.get_match().start();
                let line = index.line_of(offset);
                found.push((definition.name, Condition::at(&regions, line)));
            }
        }
        found
    }
}
