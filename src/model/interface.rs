//! What other files can see of a file, name by name, read from its text.
//!
//! A file that takes no changed name is never checked, so every doubt counts as a change. What is not
//! understood is one declaration of [all](ALL) names.

mod classes;
mod declaration;
mod python;
mod rust;
#[cfg(test)]
mod tests;
mod typescript;

use std::collections::{BTreeMap, HashSet};

use self::declaration::{Declaration, Line, words};
pub(crate) use self::rust::RustInterface;
use super::digest;
use super::import_graph::{ALL, Names, all};

/// Each round goes through all declarations. A longer chain of them counts as a change of all.
const MAX_ROUNDS: usize = 64;

#[derive(Default)]
pub(crate) struct Interface(Vec<Declaration>);

impl Interface {
    /// Unless `infers`, the body of a function does not count even where it has no return type, and a
    /// class does not change with its methods and attributes: see [`Self::changed_members`].
    pub(crate) fn of_python(text: &str, infers: bool) -> Self {
        Line::all(text, "#")
            .map_or_else(|| Self::opaque(text), |it| Self(python::declarations(&it, infers)))
    }

    pub(crate) fn of_typescript(text: &str) -> Self {
        Line::all(text, "//")
            .map_or_else(|| Self::opaque(text), |it| Self(typescript::declarations(it)))
    }

    /// Of a `.d.ts` file, which may export a declaration without saying so. Any edit of it changes all names.
    pub(crate) fn of_typescript_declarations(text: &str) -> Self {
        let Self(mut all) = Self::of_typescript(text);
        for declaration in &mut all {
            declaration.is_exported = true;
        }
        all.push(Declaration::of_name(ALL, &text));
        Self(all)
    }

    /// For languages in which every member's type is written out, or where no other type counts.
    pub(crate) fn of_classes(text: &str) -> Self {
        Self::opaque(classes::without_bodies(text).as_deref().unwrap_or(text))
    }

    /// For a text of which anything may matter.
    pub(crate) fn opaque(text: &str) -> Self {
        Self(vec![Declaration { is_opaque: true, ..Declaration::new(all(), [text]) }])
    }

    /// The exports that differ in `later`, or that are made from something which does.
    pub(crate) fn changes(&self, later: &Self) -> Names {
        let (old, new) = (self.digests(), later.digests());
        let differing = old.keys().chain(new.keys()).filter(|it| old.get(*it) != new.get(*it));
        let differing = differing.map(|&name| name.clone()).collect();
        &self.spread(&differing) | &later.spread(&differing)
    }

    /// The members that differ in classes which are otherwise the same in `later`. Only a file that has
    /// such a name after a dot can fail by it.
    pub(crate) fn changed_members(&self, later: &Self) -> Names {
        let (old, new) = (self.members_beside(later), later.members_beside(self));
        let differing = old.keys().chain(new.keys()).filter(|it| old.get(*it) != new.get(*it));
        differing.map(|&(_, name)| name.clone()).collect()
    }

    /// The members of the classes that `other` has too, by the digest of their class and their name.
    fn members_beside(&self, other: &Self) -> BTreeMap<(u64, &String), Vec<u64>> {
        let shared: HashSet<_> = other.0.iter().map(|it| it.digest).collect();
        let mut members = BTreeMap::<_, Vec<_>>::new();
        for class in self.0.iter().filter(|it| shared.contains(&it.digest)) {
            for (name, digest) in &class.members {
                members.entry((class.digest, name)).or_default().push(*digest);
            }
        }
        members
    }

    /// The exports that change with some of the file's own names.
    pub(crate) fn spread(&self, changed: &Names) -> Names {
        let (mut changed, mut rest) = (changed.clone(), Vec::from_iter(&self.0));
        let mut fresh: Vec<_> = changed.iter().cloned().collect();
        for _ in 0..MAX_ROUNDS {
            if fresh.is_empty() {
                break;
            }
            let fresh_words: HashSet<_> =
                fresh.iter().flat_map(|it| words(it)).map(digest).collect();
            let reached = rest.extract_if(.., |it| {
                it.is_opaque || it.words.iter().any(|word| fresh_words.contains(word))
            });
            let names = reached.flat_map(|it| &it.names);
            fresh = names.filter(|name| changed.insert((*name).clone())).cloned().collect();
        }
        if changed.contains(ALL) || !fresh.is_empty() {
            return all();
        }
        let exports = self.0.iter().filter(|it| it.is_exported).flat_map(|it| &it.names);
        exports.filter(|name| changed.contains(*name)).cloned().collect()
    }

    /// In order, since that decides among overloads.
    fn digests(&self) -> BTreeMap<&String, Vec<u64>> {
        let mut digests = BTreeMap::<_, Vec<_>>::new();
        for declaration in &self.0 {
            for name in &declaration.names {
                digests.entry(name).or_default().push(declaration.digest);
            }
        }
        digests
    }
}
