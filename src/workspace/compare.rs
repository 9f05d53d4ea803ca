//! What some changes did: the files as they are, beside the files as they would be without them.
//!
//! Taking out only the changes in question, and leaving everyone else's in, is what keeps an author
//! from being blamed for another's edit.

mod earlier;
mod undone;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::undone::Undone;
pub(crate) use self::undone::moves;
use super::Workspace;
pub(crate) use super::baselines::Sighting;
use super::lease::Lease;
use super::pool::Slot;
use crate::checkers::{Answer, Gap, Gaps};
use crate::disk;
use crate::files::content::Changes;
use crate::files::timeline::Revision;
use crate::model::report::{Note, Verdict};
use crate::model::text::Text;

pub(crate) struct Comparison {
    pub(crate) revision: Revision,
    pub(crate) verdict: Verdict,
    pub(crate) files: Vec<Compared>,
    pub(crate) remarks: BTreeSet<String>,
}

impl Comparison {
    /// The files whose list may be short, and why.
    pub(crate) fn gaps(&self) -> Gaps {
        self.files.iter().filter_map(|file| Some((file.path.clone(), file.gap.clone()?))).collect()
    }
}

/// One file, with the problems that pass the configured severity.
pub(crate) struct Compared {
    pub(crate) path: PathBuf,
    pub(crate) now: Sighting,
    /// Why `now` may be short.
    pub(crate) gap: Option<Gap>,
    /// Without the changes. `None` if there was no need to know, or no way.
    pub(crate) earlier: Option<Earlier>,
    /// One for each current problem.
    pub(crate) ties: Vec<Tie>,
}

/// What shows, from the texts alone, that a problem comes of the changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tie {
    None,
    IsOnAWrittenLine,
    NamesALoss,
}

pub(crate) struct Earlier {
    pub(crate) sighting: Sighting,
    /// If not, other things may have differed too, and what it lacks need not be new.
    pub(crate) is_exact: bool,
    /// Older problems, which an error that `sighting` has may have been hiding.
    pub(crate) hidden: Sighting,
}

impl Earlier {
    fn new(sighting: Sighting, is_exact: bool) -> Self {
        Self { sighting, is_exact, hidden: Sighting::default() }
    }
}

impl Workspace {
    /// Those of `files` whose earlier problems an answer could do without.
    pub(crate) async fn postponed(&self, slot: &Slot, mut files: Vec<PathBuf>) -> Vec<PathBuf> {
        let baselines = &slot.tenancy.lock().await.baselines;
        files.retain(|path| baselines.postponed.contains_key(path));
        files
    }

    /// Those of `files` that a checker has not seen in the present state.
    pub(crate) async fn without_baseline(
        &self,
        slot: &Slot,
        mut files: Vec<PathBuf>,
    ) -> Vec<PathBuf> {
        let fingerprint = self.look(Vec::new(), |_, tree| tree.timeline.fingerprint()).await;
        let baselines = &slot.tenancy.lock().await.baselines;
        files.retain(|path| baselines.exact(fingerprint, path).is_none());
        files
    }

    /// Compares `files`, or all that have problems if the checker covers the whole project.
    pub(crate) async fn compare(
        &self,
        slot: &Slot,
        files: &[PathBuf],
        changes: &Arc<Changes>,
    ) -> Result<Comparison, Note> {
        let mut lease = Lease::take(self, slot).await;
        loop {
            let files = &files.iter().filter(|path| path.exists()).cloned().collect::<Vec<_>>();
            let reading = lease.read(files).await?;
            let undone = Undone::new(self, slot, changes).await;
            let mut paths: BTreeSet<_> = files.iter().cloned().collect();
            if slot.spec.whole_project {
                let troubled = lease.tenancy.baselines.troubled_files(undone.fingerprint);
                let Answer { files, gaps, .. } = &reading.answer;
                let unasked = files.keys().chain(gaps.keys()).chain(troubled);
                let (sources, others): (Vec<_>, Vec<_>) =
                    unasked.partition(|path| slot.spec.claims(path));
                paths.extend(self.owned_by(slot, sources.into_iter()));
                paths.extend(others.into_iter().filter(|path| self.includes(path)).cloned());
            }
            // A checker may find fault with a project file, though it cannot be asked about one.
            paths.extend(
                undone
                    .changes
                    .keys()
                    .filter(|path| {
                        !slot.spec.claims(path) && reading.answer.files.contains_key(*path)
                    })
                    .cloned(),
            );
            paths.retain(|path| undone.origins.values().all(|origin| origin != path));
            let mut now =
                sightings(&reading.answer, paths.iter(), |path| disk::read_text(path).ok());
            let mut earlier = lease.earlier(&reading, &undone, &now).await;
            lease.uncover(&reading, &undone, &now, &mut earlier.files).await;
            if !lease.confirm(&reading, files).await? {
                continue;
            }
            lease.remember(&reading, &now);
            let postponed = &mut lease.tenancy.baselines.postponed;
            postponed.retain(|path, text| {
                earlier
                    .files
                    .get(path)
                    .is_none_or(|it| it.hidden.text != *text && it.sighting.text != *text)
            });
            postponed.extend(earlier.postponed.drain(..));
            if let Some(asked) = earlier.asked.take() {
                // Old errors that the changes have put out of sight must be known when they return.
                for (path, sighting) in asked.iter().filter(|_| slot.spec.whole_project) {
                    let is_unseen = !now.contains_key(path) && !undone.changes.contains_key(path);
                    if is_unseen && self.includes(path) {
                        now.insert(
                            path.clone(),
                            Sighting { diagnostics: Vec::new(), ..sighting.clone() },
                        );
                        earlier.files.insert(path.clone(), Earlier::new(sighting.clone(), true));
                    }
                }
                lease.tenancy.baselines.record(undone.fingerprint, &asked, slot.spec.whole_project);
            }
            let compared = now.into_iter().map(|(path, mut now)| {
                let mut earlier = earlier.files.remove(&path);
                for sighting in earlier
                    .iter_mut()
                    .flat_map(|it| [&mut it.sighting, &mut it.hidden])
                    .chain([&mut now])
                {
                    sighting
                        .diagnostics
                        .retain(|found| self.config().severity_filter().allows(found.severity));
                }
                let blockage =
                    reading.is_blocked.then(|| Gap::new("errors in another project stopped it"));
                let gap = reading.answer.gaps.get(&path).cloned().or(blockage);
                Compared { ties: undone.ties(&path, &now), path, now, gap, earlier }
            });
            return Ok(Comparison {
                revision: reading.revision,
                verdict: reading.answer.verdict,
                files: compared.collect(),
                remarks: reading.answer.remarks,
            });
        }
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
