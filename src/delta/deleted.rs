//! Mends the baseline of a server that could not be shown a deleted file. Such a server misses the file in both
//! snapshots, so the errors that the deletion has caused would look old.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::diff::Diff;
use crate::checkers::language::{comment_marker, has_javascript};
use crate::model::change_set::Content;
use crate::model::comments::without_comments;
use crate::model::diagnostic::Diagnostic;
use crate::model::impact::Impact;
use crate::model::import_graph::{Globals, javascript};
use crate::model::kind::Kind;
use crate::model::matching::{line_of, marked_in};
use crate::model::position::{Encoding, LineIndex};
use crate::pool::FileDiagnostics;

pub(super) struct Deleted<'a> {
    diff: &'a Diff,
    /// What the deleted files declared for all of a TypeScript project.
    names: HashSet<String>,
    members: HashSet<String>,
    /// Each may have one `*`.
    modules: HashSet<String>,
}

impl<'a> Deleted<'a> {
    pub(super) fn by(diff: &'a Diff) -> Self {
        static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"(?x) \b module \s+ ['"] ([^'"]+) ['"]
                | \b (?: const | let | var | function | class | interface | type | enum | namespace ) \s+ ([\w$]+)
                | (?: ^ | [{;] ) \s* (?: readonly \s+ )? ([\w$]+) \?? \s* [:(<]"#;
            Regex::new(pattern).expect("the pattern is valid")
        });
        let deleted = diff.changes.iter().filter(|(_, it)| it.after == Content::Absent);
        let texts = deleted.filter_map(|(path, it)| Some((path, it.before.text()?)));
        let ambient = texts.filter(|(path, text)| {
            has_javascript(path) && javascript::globals(path, text) != Globals::None
        });
        let mut found: [HashSet<_>; 3] = Default::default();
        for line in ambient.flat_map(|(_, text)| without_comments(text, "//")) {
            for groups in DECLARATION.captures_iter(&line) {
                for (all, group) in found.iter_mut().zip(groups.iter().skip(1)) {
                    all.extend(group.map(|it| it.as_str().to_owned()));
                }
            }
        }
        let [modules, names, members] = found;
        Self { diff, names, members, modules }
    }

    /// Takes out of a file's baseline the errors that only the lack of the deleted files can explain.
    pub(super) fn drop_their_errors(&self, path: &Path, file: &mut FileDiagnostics) {
        if file.diagnostics.is_empty() {
            return;
        }
        let imports = Impact::import_lines(&file.text, comment_marker(path));
        let lines = LineIndex::new(&file.text, Encoding::Utf32);
        file.diagnostics.retain(|found| {
            let is_of_an_import =
                found.kind == Some(Kind::Import) || imports.get(line_of(found)) == Some(&true);
            !(is_of_an_import && self.diff.mentions_a_removed_name(found)
                || self.declared(marked_in(found, &lines), found))
        });
    }

    /// Whether they declared for the whole project what an error has `marked`.
    fn declared(&self, marked: &str, error: &Diagnostic) -> bool {
        let fits = |specifier: &str, module: &str| match module.split_once('*') {
            Some((start, end)) => specifier.starts_with(start) && specifier.ends_with(end),
            None => specifier == module,
        };
        let specifier =
            marked.strip_prefix(['"', '\'']).and_then(|it| it.strip_suffix(['"', '\'']));
        // TypeScript has many codes for a name that it cannot find, each with its own advice.
        let (is_of_a_name, is_of_a_member) =
            (error.message.starts_with("Cannot find"), error.kind == Some(Kind::Attribute));
        ((is_of_a_name || is_of_a_member) && self.names.contains(marked))
            || (is_of_a_member && self.members.contains(marked))
            || specifier.is_some_and(|it| self.modules.iter().any(|module| fits(it, module)))
    }
}
