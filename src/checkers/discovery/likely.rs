//! Guesses from the texts which of a change's dependents it has most likely broken. The answer to an
//! edit waits for those, and the others are checked afterwards.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::linkage;
use crate::checkers::language::{self, Linking};
use crate::disk::{self, Memo};
use crate::model::change_set::{Change, ChangeSet, Content};
use crate::model::impact::imports::{Imports, Module};
use crate::model::impact::{Impact, Name, mentions};
use crate::model::import_graph::component::is_of_a_route;
use crate::model::text::{Text, places};

/// With no more files than this mentioning a name, all are likely, whatever they import.
pub(crate) const FEW: usize = 6;
/// With more files than this using a member of that name, most mean another type's.
const MAX_MEMBER_USERS: usize = 24;
/// With no more dependents than this, all are likely to notice a change to what a module passes on.
const MAX_IMPORTERS: usize = 32;
/// Each name or module is a search of every dependent. Past this many, all count as likely.
const MAX_SEARCHES: usize = 256;

type File<'a> = (&'a PathBuf, Text);

/// The likely dependents, and the rest.
pub(crate) fn partition(
    dependents: &[PathBuf],
    changes: &ChangeSet,
    root: &Path,
) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let read = |path| Some((path, disk::read_text(PathBuf::as_path(path)).ok()?));
    let files = LazyCell::new(|| dependents.iter().filter_map(read).collect::<Vec<File<'_>>>());
    let (mut likely, mut searches) = (HashSet::new(), 0);
    for (path, change) in changes.iter().filter(|_| !dependents.is_empty()) {
        let (Some(linking), mut impact) = (language::linking(path), impact(path, change)) else {
            continue;
        };
        if is_of_a_route(path) {
            let is_beside = |it: &&PathBuf| is_of_a_route(it) && it.parent() == path.parent();
            likely.extend(dependents.iter().filter(is_beside));
        }
        // What a new file declares, nobody can have used without importing it.
        if change.before == Content::Absent && linking == Linking::Imports {
            impact.names.clear();
        }
        searches += impact.names.len() + usize::from(impact.reaches_all_importers);
        // An alias or a package's name can stand for the module, so its importers are not known by their text.
        let reaches_these = impact.reaches_all_importers
            && linking == Linking::Imports
            && dependents.len() <= MAX_IMPORTERS;
        if searches > MAX_SEARCHES || reaches_these {
            return (dependents.to_vec(), Vec::new());
        }
        if impact != Impact::default() {
            likely.extend(users(&files, path, linking, impact, root));
        }
    }
    dependents.iter().cloned().partition(|path| likely.contains(path))
}

pub(crate) fn is_noticeable(path: &Path, change: &Change) -> bool {
    impact(path, change) != Impact::default() || is_of_a_route(path)
}

/// Keeps the files that can notice the changes without knowing any type: those that mention a changed name.
pub(crate) fn keep_those_that_name(files: &mut Vec<PathBuf>, changes: &ChangeSet) {
    let impacts: Vec<_> = changes.iter().map(|(path, change)| impact(path, change)).collect();
    let names: Vec<_> = impacts.iter().flat_map(|it| &it.names).collect();
    let mut each = changes.values().zip(&impacts);
    let reaches_all = each.any(|(change, it)| it.reaches_all_importers && alters_linkage(change));
    if names.len() <= MAX_SEARCHES && !reaches_all {
        let names_one = |text: Text| names.iter().any(|name| mentions(&text, &name.word));
        files.retain(|path| !names.is_empty() && disk::read_text(path).is_ok_and(names_one));
    }
}

/// Whether a file has come or gone, or any of its lines that import or export differs.
fn alters_linkage(change: &Change) -> bool {
    let links = |line: &&str| ["import", "export", "require"].iter().any(|it| line.contains(it));
    let [before, after] = [&change.before, &change.after]
        .map(|it| it.text().map(|text| text.lines().filter(links).collect::<Vec<_>>()));
    before.is_none() || before != after
}

/// The fields and methods whose declaration has changed.
pub(crate) fn changed_members(changes: &ChangeSet) -> BTreeSet<String> {
    let names = changes.iter().flat_map(|(path, change)| impact(path, change).names);
    let guessed = names.filter(|name| name.owner.is_some()).map(|name| name.word);
    guessed
        .chain(changes.iter().flat_map(|(path, it)| linkage::changed_members(path, it)))
        .collect()
}

pub(crate) fn uses_any(path: &Path, members: &BTreeSet<String>) -> bool {
    let uses_one = |text: Text| {
        let follows_a_dot =
            |at: usize| text[..at].trim_end_matches([' ', '\t', '\r', '\n', '\\']).ends_with('.');
        members.iter().any(|member| places(&text, member).any(follows_a_dot))
    };
    members.len() > MAX_SEARCHES
        || (!members.is_empty() && disk::read_text(path).is_ok_and(uses_one))
}

pub(crate) fn impact(path: &Path, change: &Change) -> Impact {
    let [before, after] = [&change.before, &change.after].map(|it| it.text().map(|text| &**text));
    let mut impact = impact_of_texts(path, before.unwrap_or_default(), after.unwrap_or_default());
    if [before, after].iter().flatten().any(|text| text.contains("import lombok")) {
        impact.names.extend(impact.names.clone().iter().flat_map(accessors));
    }
    // What a component takes and gives is not exported by name.
    impact.reaches_all_importers |=
        before.is_none() || after.is_none() || language::is_a_component(path);
    impact
}

/// It is kept, since each batch of files that is checked for a change needs it again.
pub(crate) fn impact_of_texts(path: &Path, before: &str, after: &str) -> Impact {
    static KNOWN: Memo<Impact> = Memo::new();
    let comment = language::comment_marker(path);
    KNOWN.of(&(before, after, comment), || Impact::of(before, after, comment))
}

/// The methods that Lombok may write for a field.
fn accessors(Name { word, owner }: &Name) -> [Name; 4] {
    let (first, rest) = word.split_at(word.ceil_char_boundary(1));
    ["get", "set", "is", "with"].map(|it| Name {
        word: format!("{it}{}{rest}", first.to_uppercase()),
        owner: owner.clone(),
    })
}

fn users<'a>(
    files: &[File<'a>],
    path: &Path,
    linking: Linking,
    mut impact: Impact,
    root: &Path,
) -> Vec<&'a PathBuf> {
    let (module, mut found) = (Module::at(path), Vec::new());
    if impact.reaches_all_importers {
        let imports_it = |text: &Text| {
            module.is_named_in(text)
                && (linking != Linking::Imports || Imports::of(text).any_from(&module))
        };
        found.extend(files.iter().filter(|(_, text)| imports_it(text)).map(|(path, _)| *path));
    }
    if linking == Linking::Includes {
        let macros = macros_over(files, &impact.names, language::comment_marker(path));
        impact.names.extend(macros.into_iter().map(|word| Name { word, owner: None }));
    }
    for name in &impact.names {
        let mut mentioning: Vec<_> =
            files.iter().filter(|(_, text)| mentions(text, &name.word)).collect();
        // How a sibling project passes its names on is not seen from here.
        if linking == Linking::Imports && path.starts_with(root) && mentioning.len() > FEW {
            found.extend(importers(files, &module, name));
            // A member can be used on a value whose type the file never imports.
            let access = format!(".{}", name.word);
            mentioning.retain(|(_, text)| name.owner.is_some() && text.contains(&access));
            if mentioning.len() > MAX_MEMBER_USERS {
                continue;
            }
        }
        found.extend(mentioning.into_iter().map(|(path, _)| *path));
    }
    found
}

/// The files that get a common name from `module`, directly or through files that pass it on.
fn importers<'a>(files: &[File<'a>], module: &Module, name: &Name) -> Vec<&'a PathBuf> {
    let imported = name.owner.as_ref().unwrap_or(&name.word);
    let mut unreached: Vec<_> =
        files.iter().map(|(path, text)| (*path, text, Imports::of(text))).collect();
    let (mut providers, mut found) = (vec![module.clone()], Vec::new());
    while let Some(provider) = providers.pop() {
        // A member can be used on a value that a function of the module returns.
        let reaches = |imports: &Imports<'_>| {
            imports.takes(imported, &provider)
                || (name.owner.is_some() && provider == *module && imports.any_from(module))
        };
        for (path, text, _) in unreached.extract_if(.., |(_, _, imports)| reaches(imports)) {
            providers.push(Module::at(path));
            found.extend(mentions(text, &name.word).then_some(path));
        }
    }
    found
}

/// The macros, in any header, that expand to one of `names` in the end.
fn macros_over(files: &[File<'_>], names: &BTreeSet<Name>, comment: &str) -> BTreeSet<String> {
    let mut words: BTreeSet<_> = names.iter().map(|name| name.word.clone()).collect();
    loop {
        let known = words.len();
        for (_, header) in files.iter().filter(|(path, _)| language::linking(path).is_some()) {
            if words.iter().any(|word| mentions(header, word)) {
                words.extend(Impact::macros_using(header, comment, &words));
            }
        }
        if words.len() == known {
            return words;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::change_set::change_set;

    #[test]
    fn only_imports_and_exports_link_a_file() {
        for (before, after, expected) in [
            ("export type A = {\n  [a]: 1\n}", "export type A = {\n  [b]: 1\n}", false),
            ("export * from './a'", "export * from './b'", true),
            ("module.exports = a", "module.exports = b", true),
            ("a", "-", true),
            ("-", "a", true),
        ] {
            let changes = change_set(&[("a.ts", before, after)]);
            assert_eq!(changes.values().any(alters_linkage), expected, "{after}");
        }
    }
}
