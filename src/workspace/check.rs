//! The current problems of files, folders or the whole project, as saved or under overlays.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};

use super::Workspace;
use super::compare::sightings;
use super::lease::Lease;
use super::pool::Slot;
use super::question::Question;
use super::routes::Assignment;
use super::tree::Tree;
use crate::checkers::spec::Spec;
use crate::checkers::{Answer, Gap, Gaps, Overlays};
use crate::config::bounded;
use crate::disk;
use crate::model::count;
use crate::model::diagnostic::{Diagnostic, merge, order_and_collapse};
use crate::model::report::{Checked, Note, NoteKind, Verdict};

/// Others get their turn between two batches.
const BATCH: usize = 8;
const GAPS_NAMED: usize = 3;

/// Hears how many checks of a file are done, and of how many.
pub(crate) type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// What one checker has found so far.
#[derive(Default)]
pub(super) struct Part {
    pub(super) verdict: Verdict,
    pub(super) files: BTreeMap<PathBuf, Vec<Diagnostic>>,
    /// What it found in files that were not listed, such as ignored ones that the build includes.
    pub(super) unasked: BTreeMap<PathBuf, Vec<Diagnostic>>,
    pub(super) gaps: Gaps,
    remarks: BTreeSet<String>,
    pub(super) failure: Option<Note>,
}

impl Workspace {
    /// Checks files, and the source files in folders, within `limit`. Paths are absolute or
    /// relative to the root; `"."` is the whole project.
    pub async fn check(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        limit: Duration,
    ) -> Checked {
        let paths = paths.into_iter().map(|path| self.resolve(path.as_ref())).collect();
        self.answer(Question::Check(paths), &Overlays::new(), limit, &|_, _| ()).await.checked
    }

    pub(super) async fn check_under(
        &self,
        paths: Vec<PathBuf>,
        overlays: &Overlays,
        limit: Duration,
        progress: Progress<'_>,
    ) -> Checked {
        let deadline = Instant::now() + bounded(limit);
        let mut checked = Checked::default();
        let (folders, named): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.is_dir());
        let (wanted, asked_for) = (folders.clone(), named.clone());
        let unsaved = overlays.clone();
        let Ok((assigned, notes)) = timeout_at(
            deadline,
            self.look(named.clone(), move |this, tree| this.plan(tree, named, &folders, &unsaved)),
        )
        .await
        else {
            checked.note(Note::new(NoteKind::Incomplete, "time ran out while listing the files"));
            return checked;
        };
        for note in notes {
            checked.note(note);
        }

        let total = assigned.iter().map(|(_, files)| files.len()).sum();
        let done = Mutex::new(0);
        let advance = |by| {
            let mut done = done.lock();
            *done += by;
            progress(*done, total);
        };
        advance(0);
        let parts = join_all(
            assigned
                .iter()
                .map(|(slot, files)| self.check_part(slot, files, overlays, deadline, &advance)),
        )
        .await;
        let answered: BTreeSet<_> =
            parts.iter().flat_map(|part| part.files.keys().cloned()).collect();
        let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for ((slot, files), mut part) in assigned.iter().zip(parts) {
            part.gaps.retain(|path, gap| !gap.is_deliberate || asked_for.contains(path));
            checked.verdict = checked.verdict.max(part.verdict);
            let is_dispensable = |note: &Note| {
                note.kind == NoteKind::Unavailable
                    && slot.spec.optional
                    && files.iter().all(|file| answered.contains(file) || !asked_for.contains(file))
            };
            let failure = part.failure.filter(|note| !is_dispensable(note));
            let gaps = self.gap_notes(slot, &part.gaps).map(|(_, note)| note);
            let remarks =
                part.remarks.iter().filter(|&it| part.gaps.values().all(|gap| gap.reason != *it));
            let remarks = remarks.map(|it| Note::new(NoteKind::Info, it).about(&slot.spec.name));
            let limits = self.limits_of_memory(slot, overlays);
            gaps.chain(failure).chain(remarks).chain(limits).for_each(|note| checked.note(note));
            let is_wanted = |path: &PathBuf| {
                self.includes(path) && wanted.iter().any(|folder| path.starts_with(folder))
            };
            for (path, found) in
                part.unasked.into_iter().filter(|(path, _)| is_wanted(path)).chain(part.files)
            {
                merge(by_file.entry(path).or_default(), found);
            }
        }
        checked.diagnostics = by_file.into_values().flatten().collect();
        order_and_collapse(&mut checked.diagnostics);
        checked
    }

    /// Which checker gets which files, and notes on those that none does.
    fn plan(
        &self,
        tree: &Tree,
        mut named: Vec<PathBuf>,
        folders: &[PathBuf],
        overlays: &Overlays,
    ) -> (Vec<Assignment>, Vec<Note>) {
        let unavailable = |path: &Path, why| {
            Note::new(NoteKind::Unavailable, format!("{} is not checked: {why}", self.name(path)))
        };
        let mut notes = Vec::new();
        named.retain(|path| {
            let why = match path {
                _ if !path.starts_with(self.root()) => {
                    Some("it is outside the workspace".to_owned())
                }
                _ if !self.includes(path) => Some("`exclude` matches it".to_owned()),
                _ if !self.is_claimed(path) => Some(
                    "no server claims this type of file; add one under [lsp.servers]".to_owned(),
                ),
                _ if overlays.contains_key(path) => None,
                _ => disk::read_text(path).err().map(|error| error.to_string()),
            };
            notes.extend(why.as_ref().map(|why| unavailable(path, why.clone())));
            why.is_none()
        });
        let mut files: BTreeSet<_> = named.iter().cloned().collect();
        for folder in folders {
            let unsaved = overlays.keys().filter(|path| path.starts_with(folder));
            let inside = self.sources_in(tree.timeline.files_under(folder).chain(unsaved));
            if inside.is_empty() {
                let why = if disk::is_too_broad(self.root()) {
                    "it is too broad; name a project"
                } else {
                    "it holds no source file that a server claims and that is not ignored"
                };
                notes.push(Note::new(
                    NoteKind::Unavailable,
                    format!("{} is not checked: {why}", folder.display()),
                ));
            }
            for path in inside {
                match disk::read_text(&path) {
                    Ok(_) => drop(files.insert(path)),
                    Err(_) if overlays.contains_key(&path) => drop(files.insert(path)),
                    Err(_) if !self.is_essential(&path) => {}
                    Err(error) => notes.push(unavailable(&path, error.to_string())),
                }
            }
        }
        let mut assigned = self.assign(files.iter(), Spec::claims);
        let is_assigned = |path: &&PathBuf| assigned.iter().any(|(_, files)| files.contains(path));
        let unassigned = named.iter().filter(|path| !is_assigned(path));
        notes.extend(
            unassigned.map(|path| unavailable(path, "its server is turned off".to_owned())),
        );
        Self::take_supplements(&mut assigned);
        notes.extend(self.remarks(&assigned));
        (assigned, notes)
    }

    /// These files, but for those that only an absent optional checker claims.
    fn sources_in<'a>(&self, files: impl Iterator<Item = &'a PathBuf>) -> BTreeSet<PathBuf> {
        let assigned = self.assign(files, Spec::claims).into_iter();
        let checked = assigned.filter(|(slot, _)| !slot.spec.optional || slot.can_start());
        checked.flat_map(|(_, files)| files).collect()
    }

    /// `files` are in order.
    pub(super) async fn check_part(
        &self,
        slot: &Slot,
        files: &[PathBuf],
        overlays: &Overlays,
        deadline: Instant,
        advance: &(dyn Fn(usize) + Sync),
    ) -> Part {
        let _demand = slot.demand();
        let mut part = Part::default();
        let overlays = &slot.share_of(overlays);
        for batch in slot.batches(files, BATCH) {
            let Ok(checked) =
                timeout_at(deadline, self.check_batch(slot, batch, overlays, &mut part)).await
            else {
                let left = count(files.len() - part.files.len(), "file");
                part.failure = Some(Note::incomplete(
                    &slot.spec.name,
                    format!("{}, with {left} unchecked", slot.activity()),
                ));
                break;
            };
            part.failure = checked.err();
            if part.failure.is_some() {
                break;
            }
            advance(batch.len());
        }
        part
    }

    async fn check_batch(
        &self,
        slot: &Slot,
        files: &[PathBuf],
        overlays: &Overlays,
        part: &mut Part,
    ) -> Result<(), Note> {
        let mut lease = Lease::take(self, slot).await;
        loop {
            let mut reading = lease.read_under(files, overlays).await?;
            self.withhold_unresolved(&mut reading, overlays);
            let is_current = if overlays.is_empty() {
                let paths = files.iter().chain(reading.answer.files.keys());
                let seen = sightings(&reading.answer, paths, |path| disk::read_text(path).ok());
                let is_current = lease.confirm(&reading, files).await?;
                if is_current {
                    lease.remember(&reading, &seen);
                }
                is_current
            } else {
                lease.is_current(&reading).await?
            };
            if is_current {
                let Answer { verdict, files: mut found, mut gaps, mut remarks } = reading.answer;
                part.remarks.append(&mut remarks);
                gaps.retain(|path, _| files.binary_search(path).is_ok());
                part.verdict = part.verdict.max(verdict);
                part.gaps.append(&mut gaps);
                part.files.extend(
                    files.iter().map(|path| (path.clone(), found.remove(path).unwrap_or_default())),
                );
                part.unasked.append(&mut found);
                return Ok(());
            }
        }
    }

    /// One note for each reason why files are not covered.
    pub(crate) fn gap_notes<'a>(
        &self,
        slot: &Slot,
        gaps: &'a Gaps,
    ) -> impl Iterator<Item = (&'a Gap, Note)> {
        let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (path, gap) in gaps {
            by_reason.entry(gap).or_default().push(self.name(path));
        }
        by_reason.into_iter().map(|(gap, mut names)| {
            if names.len() > GAPS_NAMED {
                let rest = names.split_off(GAPS_NAMED).len();
                names.push(format!("and {}", count(rest, "more file")));
            }
            (
                gap,
                Note::incomplete(&slot.spec.name, format!("{}: {}", names.join(", "), gap.reason)),
            )
        })
    }
}
