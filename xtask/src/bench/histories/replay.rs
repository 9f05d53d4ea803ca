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
    /// For each edit of a source file, whether a compiler or type checker examined it before the answer.
    pub examined: Vec<bool>,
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
    let (mut edits, mut examined) = (Vec::new(), Vec::new());
    for (file, content) in commit.edits(checkout)? {
        let earlier = checkout.hooked.log();
        edits.push(session.write(file, content.as_deref())?);
        let log = checkout.hooked.log();
        let is_a_source = content.is_some() && checkout.language.has(file);
        examined
            .extend(is_a_source.then(|| has_examined(log.strip_prefix(&earlier).unwrap_or(&log))));
    }
    let end = session.end_turn()?;
    // As `git commit` would, this moves HEAD and leaves the files.
    session.reset(&commit.id)?;
    let is_correct = rejected.by_any.is_empty();
    let remark = match (is_correct, end.sends_back) {
        (true, true) => Some("was sent back, though no judge has rejected it".to_owned()),
        (false, false) => Some(format!("was not sent back, though {:?} fail", rejected.by_any)),
        _ => read(&end.text).is_incomplete.then(|| "was not checked in full".to_owned()),
    };
    if let Some(remark) = remark {
        progress.suspend(|| eprintln!("{} {remark}\n{}\n", commit.id, end.text));
    }
    Ok(Replayed { is_correct, edits, examined, end })
}

/// Reads a part of the daemon's log.
fn has_examined(log: &str) -> bool {
    const LINTERS: [&str; 7] =
        ["ruff", "eslint", "oxlint", "biome", "clippy", "go-vet", "golangci-lint"];
    let mut answers = log.lines().filter_map(|line| {
        line.split_once(" answered about the present").or(line.split_once(" has an interim answer"))
    });
    answers.any(|(start, _)| !LINTERS.iter().any(|name| start.ends_with(name)))
}
