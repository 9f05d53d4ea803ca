//! Some checkers infer other types when they meet the files in another order. Two answers about different
//! files can then disagree on an error that no change has touched, so both snapshots get the same question.

use std::path::PathBuf;

use super::baseline::can_ask;
use super::classify::{FileDelta, Status};
use super::diff::{Diff, Evidence};
use crate::files::Snapshot;
use crate::model::diagnostic::Diagnostic;
use crate::model::kind::{Counts, Kind};
use crate::model::report::Note;
use crate::pool::{Batch, FileDiagnostics, Lease, Results};

/// So many of the changed files go first, as they did when the errors were found.
const MAX_CHANGED_FILES: usize = 4;

/// Gives [`Status::Uncertain`] to the doubtful errors that are not new when asked that way. `None` means: start over.
pub(super) async fn mark_due_to_order(
    lease: &mut Lease<'_>,
    (before, after): (&Snapshot, &Snapshot),
    (diff, batch): (&Diff, &Batch),
    files: &mut [FileDelta],
) -> Result<Option<()>, Note> {
    let had_the_same_question = matches!(&*files, [only] if diff.changes.contains_key(&only.path))
        && lease.was_last_asked_about(before);
    if !lease.slot.spec.depends_on_order || had_the_same_question {
        return Ok(Some(()));
    }
    let doubted: Vec<_> = files.iter_mut().filter(|it| it.classified().any(is_doubtful)).collect();
    // A checker that misses a deleted file in both snapshots would have the errors of its loss in both.
    if doubted.is_empty() || !can_ask(lease, diff) || !lease.sees_all_of(before) {
        return Ok(Some(()));
    }
    let mut paths: Vec<_> = diff.changes.keys().take(MAX_CHANGED_FILES).cloned().collect();
    paths.retain(|path| doubted.iter().all(|it| it.path != *path));
    paths.extend(doubted.iter().map(|it| it.path.clone()));
    let origins = paths.iter().map(|path| diff.origin(path).to_owned()).collect();
    let questions = [(before, origins), (after, paths)];
    let Some([earlier, later]) = ask_afresh(lease, questions, batch).await? else {
        return Ok(None);
    };
    for file in doubted.into_iter().filter(|it| later.is_final(&it.path)) {
        let old = earlier.files.get(diff.origin(&file.path));
        let Some((old, now)) = old.zip(later.files.get(&file.path)) else { continue };
        let new = new_ones(old, now);
        file.mark_uncertain(|classified @ (found, ..)| {
            // The wording may differ too, as in the order of a union's members.
            let is_the_same = |it: &&Diagnostic| {
                (it.line, it.column, &it.code) == (found.line, found.column, &found.code)
            };
            is_doubtful(classified) && !new.iter().any(is_the_same)
        });
    }
    Ok(Some(()))
}

/// Whether it is new by the baseline's word alone, and rests on an inferred type.
fn is_doubtful((found, status, evidence): (&Diagnostic, Status, Evidence)) -> bool {
    (status, evidence) == (Status::New, Evidence::None)
        && found.counts == Counts::Always
        && matches!(found.kind, None | Some(Kind::Type | Kind::Untyped | Kind::Attribute))
}

/// A checker forgets what it has inferred when a text changes. So the snapshot that it has just seen goes last.
async fn ask_afresh(
    lease: &mut Lease<'_>,
    mut questions: [(&Snapshot, Vec<PathBuf>); 2],
    batch: &Batch,
) -> Result<Option<[Results; 2]>, Note> {
    let shift = usize::from(lease.was_last_asked_about(questions[0].0));
    questions.rotate_left(shift);
    let mut answers = Vec::new();
    for (snapshot, files) in questions {
        let Some(answer) = lease.check(snapshot, &Batch { files, ..*batch }).await? else {
            return Ok(None);
        };
        answers.push(answer);
    }
    answers.rotate_right(shift);
    Ok(answers.try_into().ok())
}

fn new_ones<'a>(old: &FileDiagnostics, now: &'a FileDiagnostics) -> Vec<&'a Diagnostic> {
    let pairs = now.diagnostics.iter().zip(now.paired_with(old));
    pairs.filter(|(_, old)| old.is_none()).map(|(it, _)| it).collect()
}
