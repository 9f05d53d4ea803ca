//! What a checker has found so far, while its whole answer is still to come.

use std::sync::Arc;
use std::time::Instant;

use super::classify::classify;
use super::compare::Comparison;
use super::diff::Diff;
use crate::blocking::unblock;
use crate::checkers::Milestone;
use crate::checkers::grade::Grader;
use crate::disk;
use crate::model::change_set::ChangeSet;
use crate::pool::{Context, FileDiagnostics, Slot};

/// It has no baselines, so only the texts can show a finding to be new. `None` if the checker did not start.
pub(crate) async fn interim(
    cx: &Context,
    slot: &Arc<Slot>,
    changes: &Arc<ChangeSet>,
    (since, milestone): (Instant, Milestone),
) -> Option<Comparison> {
    let answer = slot.until_running().await?.interim(since, milestone)?.await;
    tracing::debug!("{} has an interim answer", slot.spec.name);
    let (setup, slot, changes) = (Arc::clone(&cx.setup), Arc::clone(slot), Arc::clone(changes));
    let classify_all = move || {
        let (diff, mut grader) = (Diff::new((*changes).clone()), Grader::new(&setup, &slot.spec));
        let included = answer.files.into_iter().filter(|(path, _)| setup.includes(path));
        let files = included.filter_map(|(path, mut diagnostics)| {
            let text = disk::read_text(&path).ok()?;
            grader.grade(&path, &text, false, &mut diagnostics);
            diagnostics.retain(|found| found.can_count(setup.config.severity_filter()));
            Some(classify(path, None, FileDiagnostics { text, diagnostics }, &diff))
        });
        Comparison { files: files.collect(), ..Comparison::default() }
    };
    Some(unblock(classify_all).await)
}
