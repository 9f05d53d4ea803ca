//! A change set, and what its texts alone say about the diagnostics that come after it.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::checkers::discovery::likely::impact_of_texts;
use crate::checkers::language::{comment_marker, has_javascript, is_code};
use crate::model::change_set::{ChangeSet, Content, moves};
use crate::model::diagnostic::Diagnostic;
use crate::model::impact::Impact;
use crate::model::impact::imports::Module;
use crate::model::kind::Kind;
use crate::model::line_diff::LineDiff;
use crate::model::matching::line_of;
use crate::model::text::{identifiers, is_word_character, lines};
use crate::pool::FileDiagnostics;

/// Among more removed names than this, some message is bound to quote one by chance. Only an error that says
/// the name is missing is then put down to them.
const MANY_NAMES: usize = 64;

pub(super) struct Diff {
    pub(super) changes: ChangeSet,
    /// Where each moved file came from.
    pub(super) origins: HashMap<PathBuf, PathBuf>,
    /// The names and modules that the changes took away.
    removed_names: HashSet<String>,
    /// The names that a file no longer imports, and that no other could have had from it.
    dropped_imports: HashMap<PathBuf, HashSet<String>>,
    pub(super) touches_declarations: bool,
}

/// What shows, without a baseline, that a diagnostic comes of the changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    None,
    OnAWrittenLine,
    MentionsARemovedName,
}

impl Diff {
    pub(super) fn new(changes: ChangeSet) -> Self {
        let (mut removed_names, mut touches_declarations) = (HashSet::new(), false);
        let mut dropped_imports = HashMap::new();
        for (path, change) in &changes {
            // An error names a missing input by its name, its folder or a pattern for its extension.
            if change.after == Content::Absent && !is_code(path) {
                let names =
                    [path.file_name(), path.parent().and_then(Path::file_name), path.extension()];
                removed_names.extend(
                    names.into_iter().flatten().map(|it| it.to_string_lossy().into_owned()),
                );
            }
            let Some(before) = change.before.text() else { continue };
            let after = change.after.text().map_or("", |text| text);
            let impact = impact_of_texts(path, before, after);
            touches_declarations |= impact != Impact::default();
            let is_deleted = change.after == Content::Absent;
            // The names that a file imported are still where it had them from. JavaScript passes none on.
            let concerns_only_itself = is_deleted || has_javascript(path);
            let imported = LazyCell::new(|| imported_words(path, before));
            let removed = impact.removed.into_iter().filter(|it| !is_deleted || it.owner.is_none());
            let (own, others): (HashSet<_>, _) = removed
                .map(|name| name.word)
                .partition(|it| concerns_only_itself && imported.contains(&**it));
            dropped_imports.insert(path.clone(), own);
            removed_names.extend(others);
            if is_deleted {
                removed_names.extend(Module::at(path).into_names());
            }
        }
        Self {
            origins: moves(&changes),
            changes,
            removed_names,
            dropped_imports,
            touches_declarations,
        }
    }

    /// Where a file was before the changes.
    pub(super) fn origin<'a>(&'a self, path: &'a Path) -> &'a Path {
        self.origins.get(path).map_or(path, PathBuf::as_path)
    }

    /// What a file held before the changes, if they touched it.
    pub(super) fn earlier_content(&self, path: &Path) -> Option<&Content> {
        self.changes.get(self.origin(path)).map(|change| &change.before)
    }

    pub(super) fn removes(&self, name: &str) -> bool {
        self.removed_names.contains(name)
    }

    pub(super) fn removes_a_name(&self) -> bool {
        !self.removed_names.is_empty()
    }

    pub(super) fn mentions_a_removed_name(&self, diagnostic: &Diagnostic) -> bool {
        let lacks_something =
            diagnostic.kind.is_some_and(|it| it.is_of_a_missing_name() || it == Kind::Import);
        if self.removed_names.len() > MANY_NAMES && !lacks_something {
            return false;
        }
        let own = self.dropped_imports.get(&diagnostic.path);
        let parts = naming_parts(&diagnostic.message);
        // A module's name may have more than word characters.
        ["", "-", "-."].into_iter().any(|marks| {
            let mut words = parts
                .iter()
                .flat_map(|it| it.split(|c| !is_word_character(c) && !marks.contains(c)));
            words.any(|word| self.removes(word) || own.is_some_and(|it| it.contains(word)))
        })
    }

    /// The evidence for each diagnostic that a file has after the changes.
    pub(super) fn evidence(&self, path: &Path, file: &FileDiagnostics) -> Vec<Evidence> {
        let before = self.earlier_content(path).filter(|_| !file.diagnostics.is_empty());
        let lines = before.and_then(Content::text).map(|before| LineDiff::new(before, &file.text));
        let is_written = |found| {
            before == Some(&Content::Absent)
                || lines.as_ref().is_some_and(|it| it.wrote(line_of(found)))
        };
        let evidence = |found| match found {
            _ if self.mentions_a_removed_name(found) => Evidence::MentionsARemovedName,
            _ if is_written(found) => Evidence::OnAWrittenLine,
            _ => Evidence::None,
        };
        file.diagnostics.iter().map(evidence).collect()
    }
}

/// What a message quotes, or all of one that quotes nothing. Its own words, and those of a type that it spells
/// out, are too likely to be some removed name by chance.
fn naming_parts(message: &str) -> Vec<&str> {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\B(?:'[^']*'|"[^"]*"|`[^`]*`)"#).expect("a valid pattern"));
    if !QUOTED.is_match(message) {
        return vec![message];
    }
    let quoted = QUOTED.find_iter(message).map(|it| it.as_str());
    quoted.filter(|it| !it.contains("{ ") && !it.contains("=>")).collect()
}

/// The words of its imports, but for those that an `export` lists.
fn imported_words<'a>(path: &Path, text: &'a str) -> HashSet<&'a str> {
    let all = lines(text).into_iter().zip(Impact::import_lines(text, comment_marker(path)));
    let (mut imported, mut exported, mut is_an_export) = (HashSet::new(), HashSet::new(), false);
    for (line, _) in all.filter(|&(line, it)| it && !line.contains('=')) {
        is_an_export = line.starts_with("export") || (is_an_export && !line.starts_with("import"));
        if is_an_export { &mut exported } else { &mut imported }.extend(identifiers(line));
    }
    &imported - &exported
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::change_set::change_set;
    use crate::model::diagnostic::Severity;
    use crate::model::position::Position;

    #[test]
    fn a_removed_name_counts_where_a_message_names_it() {
        let diff = Diff::new(change_set(&[("a.ts", "export const state = 1;\n", "")]));
        for (message, expected) in [
            (r#"Module '"./a"' has no exported member 'state'."#, true),
            ("couldn't find `state`, and it isn't imported", true),
            ("undefined: a.state", true),
            ("Type '(state: A) => void' is not assignable to type '{ state: 1; }'.", false),
            ("'x' is in a bad state", false),
        ] {
            let error = Diagnostic::new("b.ts", Position::new(1, 1), Severity::Error, message);
            assert_eq!(diff.mentions_a_removed_name(&error), expected, "{message}");
        }
    }

    #[test]
    fn among_many_removed_names_one_counts_only_if_it_is_said_to_be_missing() {
        let lines: Vec<_> = (0..=MANY_NAMES).map(|n| format!("export const a{n} = 1;")).collect();
        let diff = Diff::new(change_set(&[("a.ts", &lines.join("\n"), "")]));
        let error = Diagnostic::new("b.ts", Position::new(1, 1), Severity::Error, "'a1'");
        let counts = |kind| diff.mentions_a_removed_name(&Diagnostic { kind, ..error.clone() });
        assert_eq!(
            [Some(Kind::Member), Some(Kind::Untyped), None].map(counts),
            [true, false, false]
        );
    }

    #[test]
    fn a_dropped_import_explains_another_files_error_only_if_it_was_passed_on() {
        for (file, before, expected) in [
            ("a.ts", "import { Shape } from 'shapes';\n", [true, false]),
            ("a.ts", "import { Shape } from 'shapes';\nexport { Shape };\n", [true, true]),
            ("a.ts", "export {\n  Shape,\n} from 'shapes';\n", [true, true]),
            ("a.py", "from shapes import Shape\n", [true, true]),
        ] {
            let diff = Diff::new(change_set(&[(file, before, "")]));
            let error =
                |path| Diagnostic::new(path, Position::new(1, 1), Severity::Error, "no Shape");
            assert_eq!(
                [file, "b"].map(|it| diff.mentions_a_removed_name(&error(it))),
                expected,
                "{before}"
            );
        }
    }
}
