//! Explains the problems of a response.

use std::sync::Arc;

use tokio::time::Instant;

use super::question::Response;
use crate::checkers::Overlays;
use crate::explain::{Changes, Deadlines, Effort, Explainer};
use crate::model::change_set::ChangeSet;
use crate::pool::Context;

/// Whoever asks is ready to wait longer than an edit should, and may show more.
const ERRORS_ASKED_ABOUT: Effort = Effort::First(20);

/// `texts` are those in which the problems were found, and `changes` what the asker has proposed.
pub(super) async fn explained(
    cx: &Context,
    mut response: Response,
    (texts, changes): (Arc<Overlays>, &ChangeSet),
    deadline: Instant,
) -> Response {
    let deadline = deadline.min(Instant::now() + cx.setup.config.edit_limit());
    let mut explainer = explainer(cx, &mut response, texts, ERRORS_ASKED_ABOUT, deadline);
    explainer.changes.add(changes);
    response.checked.diagnostics =
        explainer.explain(response.checked.diagnostics).await.diagnostics;
    response
}

pub(super) fn explainer(
    cx: &Context,
    response: &mut Response,
    drafts: Arc<Overlays>,
    effort: Effort,
    deadline: Instant,
) -> Explainer {
    let finders = std::mem::take(&mut response.finders);
    let deadlines = Deadlines { fixes: deadline, declarations: deadline, unknown_names: deadline };
    Explainer { cx: cx.clone(), finders, drafts, changes: Changes::default(), effort, deadlines }
}
