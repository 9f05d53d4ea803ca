//! clangd: after a change it first publishes against its old headers, under the new version. A
//! freshly opened document has no old headers, so its first publish is the truth.

use std::path::Path;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{Answer, Asking, Client, Diagnostic, Needs, Recipe, Reply, ServerError, ServerOptions};

const FILES_AT_ONCE: usize = 4;
const ERROR_CAP_CODE: &str = "fatal_too_many_errors";

pub(super) struct Clangd;

impl Recipe for Clangd {
    fn needs(&self, _: &ServerOptions) -> Needs {
        let arguments = [
            // The index would be written into the project, and headers on disk outlive a kill.
            "--background-index=false",
            "--pch-storage=memory",
            "--use-dirty-headers",
            "--clang-tidy=false",
            "--log=error",
        ];
        Needs { arguments: arguments.map(str::to_owned).into(), ..Needs::default() }
    }

    fn ask<'a>(&'a self, asking: Asking<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let builds: Vec<_> = asking.files.iter().map(|path| build(asking, path)).collect();
            let built: Vec<_> = stream::iter(builds).buffered(FILES_AT_ONCE).try_collect().await?;
            let mut answer = Answer::default();
            for (path, mut found) in asking.files.iter().zip(built) {
                if let Some(cap) =
                    found.iter().position(|error| error.code.as_deref() == Some(ERROR_CAP_CODE))
                {
                    found.remove(cap);
                    answer.gap(path, "clang stopped at its limit of errors");
                }
                answer.record(path, Some(found));
            }
            Ok(answer)
        })
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        error
            .code
            .as_deref()
            .is_some_and(|code| code.starts_with("expected") || code.starts_with("pp_"))
    }

    /// It notices new compile commands only seconds later.
    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}

async fn build(asking: Asking<'_>, path: &Path) -> Result<Vec<Diagnostic>, ServerError> {
    let client = asking.client;
    let opened = asking.open(path)?;
    // An open document costs memory and is rebuilt at every change, to no purpose.
    let _close = opened.then(|| CloseOnDrop(client, path));
    let version = if opened {
        client.document(path).map(|document| document.version)
    } else {
        Some(client.reopen(path)?)
    };
    let is_ours = |found: Option<i64>| found >= version.map(i64::from);
    client
        .until(|state| state.published.get(path).is_some_and(|publish| is_ours(publish.version)))
        .await?;
    Ok(client.state().held(path))
}

struct CloseOnDrop<'a>(&'a Client, &'a Path);

impl Drop for CloseOnDrop<'_> {
    fn drop(&mut self) {
        let _ = self.0.close(self.1);
    }
}
