//! A server with no recipe: pull if it offers that, else wait for a publish and then for quiet.
//! Neither proves anything, so the verdict is `Settled` at best.

use std::path::Path;

use futures_util::future::try_join_all;
use tokio::time::timeout;

use super::answer::AnswerExt;
use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::Answer;
use crate::checkers::servers::options::ServerOptions;
use crate::lsp::ServerError;
use crate::lsp::state::State;
use crate::model::diagnostic::Diagnostic;
use crate::model::report::Verdict;

pub(super) struct Fallback;

impl Recipe for Fallback {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        Requirements::default()
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let results =
                try_join_all(query.files.iter().map(|path| ask_about(query, path))).await?;
            let mut answer = Answer::default();
            for (path, result) in query.files.iter().zip(results) {
                answer.record(path, result);
            }
            Ok(answer)
        })
    }

    fn best_verdict(&self) -> Verdict {
        Verdict::Settled
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        let words = format!("{} {}", error.code.as_deref().unwrap_or_default(), error.message)
            .to_lowercase();
        words.contains("syntax") || words.contains("parse")
    }
}

async fn ask_about(query: Query<'_>, path: &Path) -> Result<Option<Vec<Diagnostic>>, ServerError> {
    let Query { client, options, .. } = query;
    let (opened, mut reopened) = (query.open(path)?, false);
    if opened {
        client.saved(path)?;
    }
    if options.publishes_only_changes {
        return once_at_rest(query, path).await.map(Some);
    }
    let mut may_pull = true;
    loop {
        if may_pull && client.state().offers_pull() {
            match pull_when_idle(query, path).await {
                Err(error) if error.is_unknown_method() => may_pull = false,
                // "Unchanged" defers to what it has pushed.
                Ok(None) => may_pull = false,
                pulled => return pulled,
            }
        }
        // What it said of this text may have been outdated by a change to another file.
        let document = client.document(path);
        match document.filter(|it| it.changes_seen < client.state().changes) {
            // While it was closed, other files would be checked against the text on disk.
            Some(it) if query.client.has_a_draft_of(path) => {
                client.open_as_saved(path, &it.language_id, &it.text)?;
            }
            Some(_) => reopen(query, path)?,
            None => {}
        }
        client.until(|state| state.working_on.is_empty()).await?;
        let spoke =
            |state: &State| has_answered(state, path, true) || (may_pull && state.offers_pull());
        timeout(options.first_wait, client.until(spoke)).await.unwrap_or(Ok(()))?;
        if may_pull && client.state().offers_pull() {
            continue;
        }
        if has_answered(&client.state(), path, false) {
            return settle(query, path).await.map(Some);
        }
        if client.state().working_on.is_empty() {
            // Some servers say nothing when a clean file stays clean, but do on opening one.
            if std::mem::replace(&mut reopened, true) {
                // A hung server is waited for, until the caller's time limit restarts it.
                return client.fence().await.map(|()| None);
            }
            reopen(query, path)?;
        }
    }
}

/// For a server whose last list stands until it publishes another: waits for its work on the last change.
async fn once_at_rest(
    Query { client, options, .. }: Query<'_>,
    path: &Path,
) -> Result<Vec<Diagnostic>, ServerError> {
    let has_begun = |state: &State| state.works_begun > state.works_before_the_change;
    // A change may need no work.
    timeout(options.first_wait, client.until(has_begun)).await.unwrap_or(Ok(()))?;
    client.modify(|state| state.works_before_the_change = 0);
    loop {
        client.until(|state| state.working_on.is_empty()).await?;
        client.fence().await?;
        let activity = |state: &State| (state.publishes, state.works_begun);
        let seen = activity(&client.state());
        match timeout(options.settle_wait, client.until(|state| activity(state) != seen)).await {
            Ok(disturbed) => disturbed?,
            Err(_) if client.state().working_on.is_empty() => {
                return last_list(&client.state(), path);
            }
            Err(_) => {}
        }
    }
}

/// Where Haskell's launcher finds no server for the project, it puts up an error and then stays silent.
fn last_list(state: &State, path: &Path) -> Result<Vec<Diagnostic>, ServerError> {
    let has_worked = state.publishes > 0 || state.works_begun > 0;
    match state.error_prompt.as_deref().filter(|_| !has_worked) {
        Some(error) => Err(ServerError::Unhealthy(error.to_owned())),
        None => Ok(state.last_published(path)),
    }
}

/// An answer given while the server is loading is partial, and does not say so.
async fn pull_when_idle(
    Query { client, options, .. }: Query<'_>,
    path: &Path,
) -> Result<Option<Vec<Diagnostic>>, ServerError> {
    loop {
        client.until(|state| state.working_on.is_empty()).await?;
        // ruby-lsp parses a text as soon as it reads a request, when a change may still be in its queue.
        if !client.state().ignores_fences {
            let fenced = timeout(options.first_wait, client.fence()).await;
            client.modify(|state| state.ignores_fences = fenced.is_err());
            fenced.unwrap_or(Ok(()))?;
        }
        let pulled = client.pull(path).await?;
        if client.state().working_on.is_empty() {
            return Ok(pulled);
        }
    }
}

/// Whether the latest publish is about the current text, as far as can be told. With `strictly`, a
/// server that has reported versions must do so now.
pub(super) fn has_answered(state: &State, path: &Path, strictly: bool) -> bool {
    let (Some(document), Some(publish)) = (state.documents.get(path), state.published.get(path))
    else {
        return false;
    };
    match publish.version {
        Some(version) => version == i64::from(document.version),
        None => publish.number > document.publishes_seen && !(strictly && state.reports_versions),
    }
}

async fn settle(query: Query<'_>, path: &Path) -> Result<Vec<Diagnostic>, ServerError> {
    let Query { client, options, .. } = query;
    let latest = |state: &State| {
        (state.published.get(path).map(|publish| publish.number), state.works_begun)
    };
    loop {
        client
            .until(|state| state.working_on.is_empty() && has_answered(state, path, false))
            .await?;
        let seen = latest(&client.state());
        // With fewer publishes than texts, the last may be a late one for an earlier text.
        let is_behind = client.document(path).is_some_and(|document| document.unanswered > 0);
        let quiet = if is_behind {
            options.first_wait.max(options.settle_wait)
        } else {
            options.settle_wait
        };
        let Ok(disturbed) = timeout(quiet, client.until(|state| latest(state) != seen)).await
        else {
            client.modify(|state| state.forget_unanswered(path));
            return Ok(client.state().last_published(path));
        };
        disturbed?;
    }
}

fn reopen(query: Query<'_>, path: &Path) -> Result<(), ServerError> {
    query.client.reopen(path)?;
    // On hearing of a save, some servers read the disk.
    if query.client.has_a_draft_of(path) { Ok(()) } else { query.client.saved(path) }
}
