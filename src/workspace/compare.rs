//! What some changes did: the files as they are, beside the files as they would be without them.
//!
//! Taking out only the changes in question, and leaving everyone else's in, is what keeps an author
//! from being blamed for another's edit.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Workspace;
pub(crate) use super::baselines::Sighting;
use super::lease::{Lease, Reading};
use super::pool::Slot;
use crate::checkers::{Answer, Overlays, catalog};
use crate::disk;
use crate::files::content::{Change, Changes, Content, Fingerprint};
use crate::files::timeline::Revision;
use crate::model::diagnostic::Diagnostic;
use crate::model::impact::{Impact, mentions};
use crate::model::line_diff::LineDiff;
use crate::model::matching::line_of;
use crate::model::report::{Note, Verdict};
use crate::model::text::Text;

pub(crate) struct Comparison {
    pub(crate) revision: Revision,
    pub(crate) verdict: Verdict,
    pub(crate) files: Vec<Compared>,
}

impl Comparison {
    /// The files whose list may be short, and why.
    pub(crate) fn gaps(&self) -> BTreeMap<PathBuf, String> {
        self.files.iter().filter_map(|file| Some((file.path.clone(), file.gap.clone()?))).collect()
    }
}

/// One file, with the problems that pass the configured severity.
pub(crate) struct Compared {
    pub(crate) path: PathBuf,
    pub(crate) now: Sighting,
    /// Why `now` may be short.
    pub(crate) gap: Option<String>,
    /// Without the changes. `None` if there was no need to know, or no way.
    pub(crate) earlier: Option<Earlier>,
    /// For each current problem, whether it is on a changed line or names something removed.
    pub(crate) is_explained: Vec<bool>,
}

pub(crate) struct Earlier {
    pub(crate) sighting: Sighting,
    /// If not, other things may have differed too, and what it lacks need not be new.
    pub(crate) is_exact: bool,
}

/// The state of the files without some changes.
struct Undone {
    /// From that state to the current one, for the files that the checker reads.
    changes: Changes,
    fingerprint: Fingerprint,
    /// Where each moved file came from.
    origins: HashMap<PathBuf, PathBuf>,
    /// The names and modules that the changes took away.
    lost_words: BTreeSet<String>,
}

impl Workspace {
    /// Compares `files`, or all that have problems if the checker covers the whole project.
    pub(crate) async fn compare(
        &self,
        slot: &Slot,
        files: &[PathBuf],
        changes: &Arc<Changes>,
    ) -> Result<Comparison, Note> {
        let mut lease = Lease::take(self, slot).await;
        loop {
            let reading = lease.read(files).await?;
            let undone = Undone::new(self, slot, changes).await;
            let mut paths: BTreeSet<_> = files.iter().cloned().collect();
            if slot.spec.whole_project {
                let troubled = lease.tenancy.baselines.troubled_files(undone.fingerprint);
                paths.extend(
                    reading
                        .answer
                        .files
                        .keys()
                        .chain(troubled)
                        .filter(|path| self.includes(path))
                        .cloned(),
                );
            }
            paths.retain(|path| undone.origins.values().all(|origin| origin != path));
            let now = sightings(&reading.answer, paths.iter(), |path| disk::read_text(path).ok());
            let mut earlier = lease.earlier(&reading, &undone, &now).await;
            if !lease.confirm(&reading, files).await {
                continue;
            }
            lease.remember(&reading, &now);
            if let Some(asked) = earlier.asked.take() {
                lease.tenancy.baselines.record(undone.fingerprint, &asked, slot.spec.whole_project);
            }
            let compared = now.into_iter().map(|(path, mut now)| {
                let mut earlier = earlier.files.remove(&path);
                for sighting in
                    earlier.iter_mut().map(|earlier| &mut earlier.sighting).chain([&mut now])
                {
                    sighting
                        .diagnostics
                        .retain(|found| self.config().severity_filter().allows(found.severity));
                }
                let gap = reading.answer.gaps.get(&path).cloned();
                Compared { is_explained: undone.explains(&path, &now), path, now, gap, earlier }
            });
            return Ok(Comparison {
                revision: reading.revision,
                verdict: reading.answer.verdict,
                files: compared.collect(),
            });
        }
    }
}

#[derive(Default)]
struct EarlierResults {
    files: HashMap<PathBuf, Earlier>,
    /// What the checker was asked for, if it is worth remembering.
    asked: Option<HashMap<PathBuf, Sighting>>,
}

impl Lease<'_> {
    /// Keeps a confirmed reading, as a baseline for later edits.
    pub(super) fn remember(&mut self, reading: &Reading, sightings: &HashMap<PathBuf, Sighting>) {
        let is_whole = self.slot.spec.whole_project;
        let mut complete = sightings.clone();
        complete.retain(|path, _| is_whole || !reading.answer.gaps.contains_key(path));
        self.tenancy.baselines.record_current(reading.fingerprint, &complete, is_whole);
    }

    /// The earlier results that are remembered, and by asking those that matter.
    async fn earlier(
        &self,
        reading: &Reading,
        undone: &Undone,
        now: &HashMap<PathBuf, Sighting>,
    ) -> EarlierResults {
        let baselines = &self.tenancy.baselines;
        let filter = self.workspace.config().severity_filter();
        let has_problems = |sighting: &Sighting| {
            sighting.diagnostics.iter().any(|found| filter.allows(found.severity))
        };
        let mut results = EarlierResults::default();
        let mut unknown = Vec::new();
        for (path, current) in now {
            let subject = undone.subject(path);
            let is_new =
                undone.changes.get(subject).is_some_and(|change| change.before == Content::Absent);
            let known = match baselines.exact(undone.fingerprint, subject) {
                _ if undone.changes.is_empty() => Some(current.clone()),
                _ if is_new => Some(Sighting::default()),
                remembered => remembered,
            };
            if let Some(sighting) = known {
                results.files.insert(path.clone(), Earlier { sighting, is_exact: true });
            } else if has_problems(current) || baselines.latest(subject).is_some_and(has_problems) {
                unknown.push(path);
            }
        }
        if unknown.is_empty() {
            return results;
        }
        let subjects: Vec<_> = unknown.iter().map(|path| undone.subject(path).to_owned()).collect();
        let answer = match undone.overlays(reading, self.slot) {
            Some(overlays) => reading
                .checker
                .ask(&subjects, &overlays)
                .await
                .inspect_err(|error| tracing::info!("no baseline: {error}"))
                .ok(),
            None => None,
        };
        let Some(answer) = answer else {
            let rough = |path: &PathBuf| {
                Some((
                    path.clone(),
                    Earlier {
                        sighting: baselines.latest(undone.subject(path))?.clone(),
                        is_exact: false,
                    },
                ))
            };
            results.files.extend(unknown.into_iter().filter_map(rough));
            return results;
        };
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
            // The checker may not have found a deleted file in memory, and so missed it then as now.
            if !is_faithful && path == subject {
                sighting.diagnostics.retain(|found| !undone.names_a_loss(found));
            }
            let is_exact = self.slot.spec.whole_project || !answer.gaps.contains_key(subject);
            results.files.insert(path.clone(), Earlier { sighting, is_exact });
        }
        asked.retain(|path, _| self.slot.spec.whole_project || !answer.gaps.contains_key(path));
        results.asked = is_faithful.then_some(asked);
        results
    }
}

/// The results for `paths`, each with the text that it is about.
pub(super) fn sightings<'a>(
    answer: &Answer,
    paths: impl Iterator<Item = &'a PathBuf>,
    text_of: impl Fn(&Path) -> Option<Text>,
) -> HashMap<PathBuf, Sighting> {
    let sighting = |path: &PathBuf| {
        let diagnostics = answer.files.get(path).cloned().unwrap_or_default();
        (path.clone(), Sighting { text: text_of(path).unwrap_or_default(), diagnostics })
    };
    paths.map(sighting).collect()
}

impl Undone {
    async fn new(workspace: &Workspace, slot: &Slot, changes: &Arc<Changes>) -> Self {
        let (spec, made) = (Arc::clone(&slot.spec), Arc::clone(changes));
        let undo = move |workspace: &Workspace, tree: &mut super::tree::Tree| {
            let (mut changes, mut fingerprint) = (Changes::new(), tree.timeline.fingerprint());
            for (path, change) in made.iter() {
                let after = tree.timeline.content(path, &|path| workspace.is_source(path));
                let before = change.undone_from(&after);
                fingerprint = fingerprint.swapping(path, &before, &after);
                if before != after && spec.reads(path) {
                    changes.insert(path.clone(), Change { before, after });
                }
            }
            Self {
                origins: moves(&changes),
                lost_words: lost_words(&changes),
                changes,
                fingerprint,
            }
        };
        workspace.look(Vec::new(), undo).await
    }

    /// The file whose earlier problems are this one's.
    fn subject<'a>(&'a self, path: &'a Path) -> &'a Path {
        self.origins.get(path).map_or(path, PathBuf::as_path)
    }

    /// `None` if the checker cannot be shown this state.
    fn overlays(&self, reading: &Reading, slot: &Slot) -> Option<Overlays> {
        let overlay = |(path, change): (&PathBuf, &Change)| match &change.before {
            Content::Opaque(_) => None,
            _ if !slot.spec.claims(path) && !reading.checker.honours_overlay(path) => None,
            before => Some((path.clone(), before.text().cloned())),
        };
        self.changes.iter().map(overlay).collect()
    }

    fn names_a_loss(&self, problem: &Diagnostic) -> bool {
        self.lost_words.iter().any(|word| mentions(&problem.message, word))
    }

    fn explains(&self, path: &Path, now: &Sighting) -> Vec<bool> {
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
        now.diagnostics.iter().map(|found| is_written(found) || self.names_a_loss(found)).collect()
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

fn lost_words(changes: &Changes) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    for (path, change) in changes {
        let Some(before) = change.before.text() else { continue };
        let after = change.after.text().map_or("", |text| text);
        let names = Impact::of(before, after, catalog::comment_marker(path)).names.into_iter();
        let is_deleted = change.after == Content::Absent;
        words.extend(
            names
                .filter(|name| {
                    if is_deleted { name.owner.is_none() } else { !mentions(after, &name.word) }
                })
                .map(|name| name.word),
        );
        if is_deleted {
            words.extend(crate::model::impact::imports::Module::at(path).into_names());
        }
    }
    words
}
