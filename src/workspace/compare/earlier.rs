//! What a checker found, or would find, without some changes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::undone::Undone;
use super::{Earlier, Sighting, Tie, sightings};
use crate::checkers::{Answer, Overlays, language};
use crate::disk;
use crate::files::content::Content;
use crate::model::diagnostic::Diagnostic;
use crate::model::impact::Impact;
use crate::model::line_diff::LineDiff;
use crate::model::matching::{is_plainly_fixed, line_of};
use crate::model::text::Text;
use crate::workspace::lease::{Lease, Reading};

#[derive(Default)]
pub(super) struct EarlierResults {
    pub(super) files: HashMap<PathBuf, Earlier>,
    /// What the checker was asked for, if it is worth remembering.
    pub(super) asked: Option<HashMap<PathBuf, Sighting>>,
    /// The earlier texts about which there was no need to ask yet.
    pub(super) postponed: Vec<(PathBuf, Text)>,
}

impl Lease<'_> {
    /// The earlier results that are remembered, and by asking those that matter.
    pub(super) async fn earlier(
        &mut self,
        reading: &Reading,
        undone: &Undone,
        now: &HashMap<PathBuf, Sighting>,
    ) -> EarlierResults {
        let baselines = &self.tenancy.baselines;
        let filter = self.workspace.config().severity_filter();
        let has_problems = |sighting: &Sighting| {
            sighting.diagnostics.iter().any(|found| filter.allows(found.severity))
        };
        let is_whole = self.slot.spec.whole_project;
        let is_unreached = |path| is_whole && reading.answer.gaps.contains_key(path);
        let mut results = EarlierResults::default();
        let mut unknown = Vec::new();
        let overlays = undone.overlays(reading, self.slot);
        for (path, current) in now {
            let subject = undone.subject(path);
            let is_new =
                undone.changes.get(subject).is_some_and(|change| change.before == Content::Absent);
            let known = match baselines.exact(undone.fingerprint, subject) {
                _ if undone.changes.is_empty() => Some(current.clone()),
                _ if is_new => Some(Sighting::default()),
                Some(old) if overlays.is_some() && is_surprising(path, &old, current, undone) => {
                    None
                }
                remembered => remembered,
            };
            if let Some(sighting) = known {
                results.files.insert(path.clone(), Earlier::new(sighting, true));
            } else if is_unreached(path) || baselines.latest(subject).is_some_and(has_problems) {
                unknown.push(path);
            } else if has_problems(current) {
                let problems =
                    current.diagnostics.iter().filter(|found| filter.allows(found.severity));
                match undone.text_before_new_names(path, &current.text, problems) {
                    Some(text) if !self.slot.spec.whole_project => {
                        results.postponed.push((path.clone(), text));
                    }
                    _ => unknown.push(path),
                }
            }
        }
        if unknown.is_empty() {
            return results;
        }
        let subjects: Vec<_> = unknown.iter().map(|path| undone.subject(path).to_owned()).collect();
        let answer = match overlays {
            Some(overlays) => self.ask_aside(reading, &subjects, &overlays).await,
            None => None,
        };
        let Some(mut answer) = answer else {
            let rough = |path: &PathBuf| {
                let latest =
                    self.tenancy.baselines.latest_before(undone.made_at, undone.subject(path));
                Some((path.clone(), Earlier::new(latest?.clone(), false)))
            };
            results.files.extend(unknown.into_iter().filter_map(rough));
            return results;
        };
        self.leave_out_siblings(&mut answer);
        let is_faithful = undone.changes.keys().all(|path| reading.checker.honours_overlay(path));
        let text_of = |path: &Path| {
            undone
                .changes
                .get(path)
                .map_or_else(|| disk::read_text(path).ok(), |change| change.before.text().cloned())
        };
        let mut asked = sightings(&answer, subjects.iter().chain(answer.files.keys()), text_of);
        for (path, subject) in unknown.into_iter().zip(&subjects) {
            let mut sighting = asked[subject].clone();
            // The checker may not have found a deleted file in memory, and so missed it then as
            // now.
            if !is_faithful && path == subject {
                let imports = Impact::import_lines(&sighting.text, language::comment_marker(path));
                sighting.diagnostics.retain(|found| {
                    imports.get(line_of(found)) != Some(&true) || !undone.names_a_loss(found)
                });
            }
            let is_exact = self.slot.spec.whole_project || !answer.gaps.contains_key(subject);
            results.files.insert(path.clone(), Earlier::new(sighting, is_exact));
        }
        asked.retain(|path, _| self.slot.spec.whole_project || !answer.gaps.contains_key(path));
        results.asked = is_faithful.then_some(asked);
        results
    }

    /// A misspelt name can hide old errors. If problems appear in a file that was not asked about
    /// before such a name came, it is time to ask.
    pub(super) async fn uncover(
        &mut self,
        reading: &Reading,
        undone: &Undone,
        now: &HashMap<PathBuf, Sighting>,
        results: &mut HashMap<PathBuf, Earlier>,
    ) {
        for (path, earlier) in results {
            let Sighting { text: later, diagnostics: known } = &earlier.sighting;
            let is_new = |found: &Diagnostic| known.iter().all(|old| old.message != found.message);
            let has_news = now[path].diagnostics.iter().any(is_new);
            let Some(text) =
                self.tenancy.baselines.postponed.get(path).filter(|_| has_news).cloned()
            else {
                continue;
            };
            if text == *later {
                continue;
            }
            let mut answer = None;
            if let Some(mut overlays) = undone.overlays(reading, self.slot) {
                overlays.insert(path.clone(), Some(text.clone()));
                answer = self.ask_aside(reading, std::slice::from_ref(path), &overlays).await;
            }
            let Some(mut answer) = answer.filter(|answer| !answer.gaps.contains_key(path)) else {
                earlier.is_exact = false;
                continue;
            };
            let (mut diagnostics, diff) =
                (answer.files.remove(path).unwrap_or_default(), LineDiff::new(&text, later));
            diagnostics.retain(|old| is_new(old) && !is_plainly_fixed(old, &diff, known));
            earlier.hidden = Sighting { text, diagnostics };
        }
    }

    /// About another state than the saved one.
    async fn ask_aside(
        &mut self,
        reading: &Reading,
        files: &[PathBuf],
        overlays: &Overlays,
    ) -> Option<Answer> {
        let began = Instant::now();
        let answer = self.watched(&*reading.checker, reading.checker.ask(files, overlays)).await;
        self.log_answer("an earlier state", began);
        answer.inspect_err(|error| tracing::info!("no baseline: {error}")).ok()
    }
}

/// Whether there is a new error that nothing in the changes accounts for. It may come from a file
/// that nobody watches, which a remembered result knows nothing of.
fn is_surprising(path: &Path, old: &Sighting, now: &Sighting, undone: &Undone) -> bool {
    let is_new = |message: &String| old.diagnostics.iter().all(|old| old.message != *message);
    let mut unexplained =
        now.diagnostics.iter().zip(undone.ties(path, now)).filter(|(_, tie)| *tie == Tie::None);
    !undone.reaches_others
        && unexplained.any(|(found, _)| found.is_error() && is_new(&found.message))
}
