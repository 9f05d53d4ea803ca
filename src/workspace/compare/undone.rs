//! The files as they would be without some changes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Sighting, Tie};
use crate::checkers::{MAX_OVERLAYS, Overlays, language};
use crate::files::content::{Change, Changes, Content, Fingerprint};
use crate::files::timeline::Revision;
use crate::model::diagnostic::Diagnostic;
use crate::model::impact::imports::Module;
use crate::model::impact::{Impact, mentions};
use crate::model::line_diff::LineDiff;
use crate::model::matching::{line_of, marked};
use crate::model::text::{Text, identifiers, lines};
use crate::workspace::Workspace;
use crate::workspace::lease::Reading;
use crate::workspace::pool::Slot;
use crate::workspace::tree::Tree;

/// The state of the files without some changes.
pub(super) struct Undone {
    /// From that state to the current one, for the files that the checker reads.
    pub(super) changes: Changes,
    pub(super) fingerprint: Fingerprint,
    /// The first revision that has all of the changes.
    pub(super) made_at: Revision,
    /// Where each moved file came from.
    pub(super) origins: HashMap<PathBuf, PathBuf>,
    /// The names and modules that the changes took away.
    lost_words: BTreeSet<String>,
    /// Whether the changes touch any declaration.
    pub(super) reaches_others: bool,
}

impl Undone {
    pub(super) async fn new(workspace: &Workspace, slot: &Slot, changes: &Arc<Changes>) -> Self {
        let (spec, made) = (Arc::clone(&slot.spec), Arc::clone(changes));
        let undo = move |workspace: &Workspace, tree: &mut Tree| {
            let (mut changes, mut fingerprint) = (Changes::new(), tree.timeline.fingerprint());
            for (path, change) in made.iter() {
                let after = tree.timeline.content(path, &|path| workspace.is_source(path));
                let before = change.undone_from(&after);
                fingerprint = fingerprint.swapping(path, &before, &after);
                if before != after && spec.reads(path) {
                    changes.insert(path.clone(), Change { before, after });
                }
            }
            let (lost_words, reaches_others) = losses(&changes);
            let made_at = tree.timeline.last_change(|path| changes.contains_key(path));
            Self {
                origins: moves(&changes),
                made_at,
                lost_words,
                reaches_others,
                changes,
                fingerprint,
            }
        };
        workspace.look(Vec::new(), undo).await
    }

    /// The file whose earlier problems are this one's.
    pub(super) fn subject<'a>(&'a self, path: &'a Path) -> &'a Path {
        self.origins.get(path).map_or(path, PathBuf::as_path)
    }

    /// `None` if the checker cannot be shown this state.
    pub(super) fn overlays(&self, reading: &Reading, slot: &Slot) -> Option<Overlays> {
        let overlay = |(path, change): (&PathBuf, &Change)| match &change.before {
            Content::Opaque(_) => None,
            _ if !slot.spec.claims(path) && !reading.checker.honours_overlay(path) => None,
            before => Some((path.clone(), before.text().cloned())),
        };
        self.changes
            .iter()
            .map(overlay)
            .collect::<Option<Overlays>>()
            .filter(|all| all.len() <= MAX_OVERLAYS)
    }

    pub(super) fn names_a_loss(&self, problem: &Diagnostic) -> bool {
        self.lost_words.iter().any(|word| mentions(&problem.message, word))
    }

    pub(super) fn ties(&self, path: &Path, now: &Sighting) -> Vec<Tie> {
        let before = self
            .changes
            .get(self.subject(path))
            .filter(|_| !now.diagnostics.is_empty())
            .map(|change| &change.before);
        let diff = before.and_then(Content::text).map(|before| LineDiff::new(before, &now.text));
        let is_written = |found| {
            before == Some(&Content::Absent)
                || diff.as_ref().is_some_and(|diff| diff.wrote(line_of(found)))
        };
        let tie = |found| match found {
            _ if self.names_a_loss(found) => Tie::NamesALoss,
            _ if is_written(found) => Tie::IsOnAWrittenLine,
            _ => Tie::None,
        };
        now.diagnostics.iter().map(tie).collect()
    }

    /// A file's earlier text, if each of `problems` is about a name that it did not hold. Those
    /// cannot be old, whatever a checker would say of it.
    pub(super) fn text_before_new_names<'a>(
        &self,
        path: &Path,
        text: &str,
        mut problems: impl Iterator<Item = &'a Diagnostic>,
    ) -> Option<Text> {
        let (before, lines) = (self.changes.get(path)?.before.text()?, lines(text));
        let is_about_a_new_name = |found: &Diagnostic| {
            let name = marked(found, &lines);
            identifiers(&name).eq([name.as_str()])
                && mentions(&found.message, &name)
                && !mentions(before, &name)
        };
        problems.all(is_about_a_new_name).then(|| before.clone())
    }
}

/// Pairs each created file with the deleted one that it has most lines of, if that is half or more.
pub(crate) fn moves(changes: &Changes) -> HashMap<PathBuf, PathBuf> {
    fn lines(text: &Text) -> HashSet<&str> {
        text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
    }
    let deleted = changes.iter().filter(|(_, change)| change.after == Content::Absent);
    let mut deleted: Vec<_> =
        deleted.filter_map(|(path, change)| Some((path, lines(change.before.text()?)))).collect();
    let created = changes.iter().filter(|(_, change)| change.before == Content::Absent);
    let origin = |(path, change): (&PathBuf, &Change)| {
        let new = lines(change.after.text()?);
        let likeness = deleted.iter().map(|(old_path, old)| {
            (old.intersection(&new).count(), old_path.file_name() == path.file_name())
        });
        let (index, (shared, _)) = likeness.enumerate().max_by_key(|&(_, likeness)| likeness)?;
        (shared > 0 && shared * 2 >= new.len())
            .then(|| (path.clone(), deleted.swap_remove(index).0.clone()))
    };
    created.filter_map(origin).collect()
}

/// The names and modules that some changes took away, and whether they touch any declaration.
fn losses(changes: &Changes) -> (BTreeSet<String>, bool) {
    let (mut words, mut reaches_others) = (BTreeSet::new(), false);
    for (path, change) in changes {
        let Some(before) = change.before.text() else { continue };
        let after = change.after.text().map_or("", |text| text);
        let impact = Impact::of(before, after, language::comment_marker(path));
        reaches_others |= impact != Impact::default();
        let names = impact.names.into_iter();
        if change.after == Content::Absent {
            words.extend(names.filter(|name| name.owner.is_none()).map(|name| name.word));
            words.extend(Module::at(path).into_names());
        } else {
            words.extend(names.map(|name| name.word).filter(|word| !mentions(after, word)));
        }
    }
    (words, reaches_others)
}
