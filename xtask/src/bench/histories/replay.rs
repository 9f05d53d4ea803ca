//! Real commits, hunk by hunk, with an end of turn after each.

use anyhow::Result;
use indicatif::ProgressBar;

use super::commit::Commit;
use super::judge::{Errors, Judge, Rejected};
use super::project::Checkout;
use super::session::Session;
use crate::bench::agent::read;
use crate::hooks::Told;

pub struct Replayed {
    /// Whether the project's own commands find no new error in it.
    pub is_correct: bool,
    pub edits: Vec<Told>,
    pub end: Told,
}

/// What the project's commands say of each commit. This moves the checkout, so no session may be open.
pub fn judge(checkout: &Checkout, judges: &[Judge], commits: &[Commit]) -> Result<Vec<Rejected>> {
    let judge = |commit: &Commit| {
        let errors_at = |state| {
            checkout.reset(state)?;
            Errors::find(judges, checkout, &commit.files)
        };
        let after = errors_at(&commit.id)?;
        let before = if after.is_empty() { Errors::default() } else { errors_at(&commit.parent)? };
        Ok(after.since(&before))
    };
    commits.iter().map(judge).collect()
}

pub fn play(
    checkout: &Checkout,
    session: &Session<'_>,
    (commit, rejected): (&Commit, &Rejected),
    progress: &ProgressBar,
) -> Result<Replayed> {
    session.reset(&commit.parent)?;
    let edits = commit.edits(checkout)?;
    let edits = edits.iter().map(|(file, content)| session.write(file, content.as_deref()));
    let (edits, end) = (edits.collect::<Result<_>>()?, session.end_turn()?);
    // As `git commit` would, this moves HEAD and leaves the files.
    session.reset(&commit.id)?;
    let is_correct = rejected.by_any.is_empty();
    let remark = match (is_correct, end.sends_back) {
        (true, true) => Some("is correct, and was sent back".to_owned()),
        (false, false) => Some(format!("was not sent back, though {:?} fail", rejected.by_any)),
        _ => read(&end.text).is_incomplete.then(|| "was not checked in full".to_owned()),
    };
    if let Some(remark) = remark {
        progress.suspend(|| eprintln!("{} {remark}\n{}\n", commit.id, end.text));
    }
    Ok(Replayed { is_correct, edits, end })
}
