//! A change set, and what its texts alone say about the diagnostics that come after it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::checkers::discovery::likely::impact_of_texts;
use crate::checkers::language::{comment_marker, is_code};
use crate::model::change_set::{ChangeSet, Content, moves};
use crate::model::diagnostic::Diagnostic;
use crate::model::impact::Impact;
use crate::model::impact::imports::Module;
use crate::model::line_diff::LineDiff;
use crate::model::matching::line_of;
use crate::model::text::{identifiers, is_word_character, lines};
use crate::pool::FileDiagnostics;

pub(super) struct Diff {
    pub(super) changes: ChangeSet,
    /// Where each moved file came from.
    pub(super) origins: HashMap<PathBuf, PathBuf>,
    /// The names and modules that the changes took away.
    removed_names: HashSet<String>,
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
            // The names that a deleted file imported are still where it had them from.
            let imported = if is_deleted { imported_words(path, before) } else { HashSet::new() };
            let removed = impact.removed.into_iter().filter(|it| !is_deleted || it.owner.is_none());
            let removed = removed.filter(|it| !imported.contains(&*it.word));
            removed_names.extend(removed.map(|name| name.word));
            if is_deleted {
                removed_names.extend(Module::at(path).into_names());
            }
        }
        Self { origins: moves(&changes), changes, removed_names, touches_declarations }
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

    pub(super) fn mentions_a_removed_name(&self, diagnostic: &Diagnostic) -> bool {
        // A module's name may have more than word characters.
        ["", "-", "-."].into_iter().any(|marks| {
            let mut words =
                diagnostic.message.split(|c| !is_word_character(c) && !marks.contains(c));
            words.any(|word| self.removed_names.contains(word))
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

fn imported_words<'a>(path: &Path, text: &'a str) -> HashSet<&'a str> {
    let all = lines(text).into_iter().zip(Impact::import_lines(text, comment_marker(path)));
    let is_an_import = |line: &str| !line.starts_with("export") && !line.contains('=');
    all.filter(|&(line, it)| it && is_an_import(line)).flat_map(|it| identifiers(it.0)).collect()
}
