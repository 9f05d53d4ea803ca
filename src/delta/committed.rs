//! An error is old if git brought it: the changes took a file from a commit, and that commit has the error too.

use std::path::PathBuf;

use super::classify::{FileDelta, Status};
use super::diff::Diff;
use crate::checkers::MAX_OVERLAYS;
use crate::files::Snapshot;
use crate::files::git::Commit;
use crate::model::report::Note;
use crate::pool::{Batch, Lease};

/// Each is looked for in the history, and each commit that is found costs a check.
const MAX_FILES: usize = 4;

/// Gives those errors [`Status::Uncertain`]. `None` means: start over.
pub(super) async fn mark_committed(
    lease: &mut Lease<'_>,
    (after, diff): (&Snapshot, &Diff),
    batch: &Batch,
    files: &mut [FileDelta],
) -> Result<Option<()>, Note> {
    let mut broken: Vec<_> = files.iter_mut().filter(|it| it.appeared().next().is_some()).collect();
    if broken.is_empty() || !after.is_disk() {
        return Ok(Some(()));
    }
    for commit in commits(lease, diff, &broken) {
        let mut differing = commit.differing();
        differing.retain(|path| lease.reads(path));
        if differing.len() > MAX_OVERLAYS {
            let taken = broken.iter_mut().filter(|it| !differing.contains(&it.path));
            let statuses = taken.flat_map(|it| &mut it.statuses).map(|(status, _)| status);
            statuses.filter(|it| **it == Status::New).for_each(|it| *it = Status::Unknown);
            continue;
        }
        let snapshot = after.with(&commit.texts(differing).collect());
        let batch = Batch { files: broken.iter().map(|it| it.path.clone()).collect(), ..*batch };
        let Some(results) = lease.check(&snapshot, &batch).await? else { return Ok(None) };
        for FileDelta { path, after, statuses, .. } in broken.iter_mut().map(|it| &mut **it) {
            let Some(theirs) = results.files.get(path) else { continue };
            for ((status, _), paired) in statuses.iter_mut().zip(after.paired_with(theirs)) {
                if paired.is_some() && !matches!(status, Status::Unchanged(_)) {
                    *status = Status::Uncertain;
                }
            }
        }
    }
    Ok(Some(()))
}

/// Those from which changed files were taken, best the `broken` ones.
fn commits(lease: &Lease<'_>, diff: &Diff, broken: &[&mut FileDelta]) -> Vec<Commit> {
    let own = broken.iter().map(|it| &it.path).filter(|it| diff.changes.contains_key(*it));
    let others = diff.changes.keys().filter(|path| broken.iter().all(|it| it.path != **path));
    let histories: Vec<_> = {
        let tracker = lease.cx.tracker();
        let with_history = |path| Some((path, tracker.history_before(PathBuf::as_path(path))?));
        own.chain(others).filter_map(with_history).take(MAX_FILES).collect()
    };
    let mut commits: Vec<_> =
        histories.iter().filter_map(|(path, history)| history.commit_with(path)).collect();
    commits.dedup_by(|one, other| one.id == other.id);
    commits
}
