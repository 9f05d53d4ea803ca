//! Answers any question within its time limit.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::question::{Progress, Question, Response};
use super::{check, lookup, what_if};
use crate::checkers::{MAX_OVERLAYS, Overlays};
use crate::config::bounded;
use crate::model::report::{Note, NoteKind};
use crate::pool::Context;

/// `drafts` stand in for their files, for this question alone.
pub(crate) async fn answer(
    cx: &Context,
    question: Question,
    drafts: &Overlays,
    limit: Duration,
    progress: Progress<'_>,
) -> Response {
    if !cx.setup.config.enabled {
        let why = "aftercheck is turned off by `enabled = false` or AFTERCHECK_DISABLE";
        return Response::of_notes([Note::new(NoteKind::Unavailable, why)]);
    }
    let texts =
        drafts.len() + if let Question::WhatIf(texts) = &question { texts.len() } else { 0 };
    if texts > MAX_OVERLAYS {
        let why = format!(
            "{texts} files would be held in memory, and the limit is {MAX_OVERLAYS}; save some"
        );
        return Response::of_notes([Note::new(NoteKind::Incomplete, why)]);
    }
    let (drafts, deadline) = (Arc::new(drafts.clone()), Instant::now() + bounded(limit));
    let response = match question {
        Question::Check(paths) => check::check(cx, paths, drafts, deadline, progress).await,
        Question::WhatIf(texts) => what_if::what_if(cx, texts, drafts, deadline).await,
        Question::LookUp(path, lookup) => lookup::look_up(cx, path, lookup, drafts, deadline).await,
    };
    let late = || Note::new(NoteKind::Incomplete, "time ran out while listing the files");
    response.unwrap_or_else(|_| Response::of_notes([late()]))
}
