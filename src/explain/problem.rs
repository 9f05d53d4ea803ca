//! A diagnostic, with what its file and the recent changes say about it.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use super::changes::{Declaration, Hunks};
use crate::checkers::Overlays;
use crate::files::snapshot::text_under;
use crate::model::details::Suggestion;
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::matching::line_of;
use crate::model::position::{Encoding, LineIndex};
use crate::model::subject::{Subject, Word};
use crate::model::text::Text;

/// Any further ones are told plainly.
const MAX_PROBLEMS: usize = 2000;

pub(super) struct Problem {
    /// Its place in the caller's list.
    pub(super) index: usize,
    pub(super) error: Diagnostic,
    /// That of its file.
    pub(super) text: Text,
    /// Whether the latest call wrote its line.
    pub(super) is_written: bool,
    /// Whether that call wrote only other lines of its file.
    pub(super) is_beside_the_edit: bool,
    pub(super) subject: Subject,
    /// Each place at which its file has an error about the same unknown name.
    pub(super) same_name: Arc<[Word]>,
    /// What the changes did to the declaration that it is about.
    pub(super) declaration: Option<Declaration>,
    /// The fixes that the changes suggest.
    pub(super) from_changes: Vec<Suggestion>,
}

impl Problem {
    /// The errors and warnings in the order in which a model reads them.
    pub(super) fn all(
        diagnostics: &[Diagnostic],
        drafts: &Overlays,
        hunks: &Hunks<'_>,
    ) -> Vec<Self> {
        let mut wanted: Vec<_> = diagnostics
            .iter()
            .enumerate()
            .filter(|it| it.1.severity <= Severity::Warning)
            .collect();
        let is_edited = |path: &PathBuf| hunks.has_written_to(path);
        wanted.sort_by_key(|(_, it)| (it.severity, !is_edited(&it.path), &it.path, it.start()));
        wanted.truncate(MAX_PROBLEMS);
        let mut problems = Vec::new();
        for file in wanted.chunk_by(|one, other| one.1.path == other.1.path) {
            let Some(text) = text_under(drafts, &file[0].1.path) else { continue };
            let lines = LineIndex::new(&text, Encoding::Utf32);
            let subjects: Vec<_> = file.iter().map(|it| Subject::of(it.1, &text, &lines)).collect();
            let key = |subject: &Subject, error: &Diagnostic| {
                Some((
                    subject.missing.clone()?.text,
                    subject.is_a_member.then(|| error.message.clone()),
                ))
            };
            let mut by_name = HashMap::<_, BTreeSet<_>>::new();
            for (subject, (_, error)) in subjects.iter().zip(file) {
                by_name.entry(key(subject, error)).or_default().extend(subject.missing.clone());
            }
            let by_name: HashMap<_, Arc<[Word]>> =
                by_name.into_iter().map(|(key, all)| (key, all.into_iter().collect())).collect();
            problems.extend(file.iter().zip(subjects).map(|(&(index, error), subject)| {
                let (same_name, is_written) =
                    (by_name.get(&key(&subject, error)), hunks.wrote(&error.path, line_of(error)));
                // A member in new code never referred to the declaration that is gone.
                let declaration =
                    hunks.declaration_of(&subject).filter(|_| !(is_written && subject.is_a_member));
                let is_indirect =
                    !is_written && subject.missing.is_none() && !subject.is_bad_syntax;
                let declaration =
                    declaration.or_else(|| hunks.quoted_in(&error.message).filter(|_| is_indirect));
                Self {
                    index,
                    error: error.clone(),
                    text: text.clone(),
                    is_written,
                    is_beside_the_edit: !is_written && is_edited(&error.path),
                    declaration,
                    same_name: same_name.cloned().unwrap_or_default(),
                    subject,
                    from_changes: Vec::new(),
                }
            }));
        }
        problems
    }
}
