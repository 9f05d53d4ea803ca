//! Applies every verified fix in memory, in rounds, since one error can hide the next.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::time::Instant;
use tokio::time::error::Elapsed;

use super::check::check;
use super::explained::explainer;
use super::proposal::Proposed;
use super::question::{Proposal, Response};
use crate::checkers::Overlays;
use crate::explain::Effort;
use crate::model::details::TextEdit;
use crate::model::diagnostic::Diagnostic;
use crate::model::edits::touch;
use crate::model::report::{Checked, Note, NoteKind};
use crate::pool::Context;

const MAX_ROUNDS: usize = 20;

/// It blocks between its awaits.
pub(super) async fn fix(
    cx: Context,
    paths: Vec<PathBuf>,
    drafts: Arc<Overlays>,
    deadline: Instant,
) -> Result<Response, Elapsed> {
    // The rest of the time is for the trial of all fixes together.
    let last_start = deadline - (deadline - Instant::now()) / 3;
    let (mut proposed, mut rounds) = (Proposed::new(drafts), 0..MAX_ROUNDS);
    let Checked { verdict, diagnostics: left, notes } = loop {
        let texts = proposed.overlays();
        let mut response =
            check(&cx, paths.clone(), Arc::clone(&texts), deadline, &|_, _| ()).await?;
        response.checked.diagnostics.retain(Diagnostic::is_error);
        let explainer = explainer(&cx, &mut response, texts, Effort::FixAll, last_start);
        let edits =
            compatible(&explainer.explain(response.checked.diagnostics.clone()).await.diagnostics);
        if edits.is_empty() || rounds.next().is_none() || proposed.apply(&edits).is_err() {
            break response.checked;
        }
    };
    let mut response = if proposed.changes.is_empty() {
        Response {
            checked: Checked { verdict, diagnostics: Vec::new(), notes },
            ..Response::default()
        }
    } else {
        let mut tried = proposed.tried(&cx, deadline).await?;
        for note in notes {
            tried.checked.note(Note::new(NoteKind::Info, note.message));
        }
        tried
    };
    if let Some(path) = proposed.outdated_file() {
        let why = format!("{} changed meanwhile; try again", cx.setup.name(path));
        return Ok(Response::of_notes([Note::new(NoteKind::Incomplete, why)]));
    }
    // Errors that are left may keep a compiler from some files, with the fixes as without them.
    let is_covered =
        response.checked.verdict.is_complete() || (!left.is_empty() && Instant::now() < deadline);
    let is_sound = response.checked.diagnostics.is_empty() && is_covered;
    if !left.is_empty() && Instant::now() >= last_start {
        response.checked.note(Note::new(
            NoteKind::Incomplete,
            "time ran out, so some of the errors left may have a fix",
        ));
    }
    response.proposal = Proposal { changes: proposed.changes, is_sound, left };
    Ok(response)
}

/// The edits of the verified fixes, but for those that touch an earlier one and so wait for the next round.
fn compatible(errors: &[Diagnostic]) -> Vec<TextEdit> {
    let mut all = Vec::<TextEdit>::new();
    for fix in errors.iter().flat_map(Diagnostic::fixes).filter(|it| it.verified) {
        let is_free =
            |edit: &TextEdit| all.iter().all(|it| it.path != edit.path || !touch(it, edit));
        if fix.edits.iter().all(is_free) {
            all.extend_from_slice(&fix.edits);
        }
    }
    all
}
