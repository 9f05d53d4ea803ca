//! biome: once it has loaded its configuration, it publishes once for each version. Before that it
//! calls every file clean, and of an ignored file it says nothing.

use std::io;
use std::sync::OnceLock;

use futures_util::future::try_join_all;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::recipe::{Recipe, Reply};
use super::{Query, Requirements};
use crate::checkers::Answer;
use crate::checkers::servers::options::ServerOptions;
use crate::lsp::client::Client;
use crate::model::diagnostic::Diagnostic;
use crate::model::report::Verdict;

#[derive(Default)]
pub(super) struct Biome {
    home: OnceLock<Option<TempDir>>,
}

impl Recipe for Biome {
    fn requirements(&self, _: &ServerOptions) -> Requirements {
        let home = self.home.get_or_init(|| private_home().ok());
        let variables = |home: &TempDir| {
            ["HOME", "XDG_CACHE_HOME"].map(|name| (name, home.path().display().to_string()))
        };
        Requirements { env: home.iter().flat_map(variables).collect(), ..Requirements::default() }
    }

    /// On Windows all its clients share one daemon, in which an editor's unsaved text may replace ours.
    fn best_verdict(&self) -> Verdict {
        if cfg!(windows) { Verdict::Settled } else { Verdict::Proven }
    }

    fn ask<'a>(&'a self, query: Query<'a>) -> Reply<'a, Answer> {
        Box::pin(async move {
            let Query { client, options, .. } = query;
            // biome registers its watchers last, which shows that its configuration has loaded.
            let watchers = "workspace/didChangeWatchedFiles";
            client.until(|state| state.registered(watchers).next().is_some()).await?;
            let root = json!({"path": options.root.to_string_lossy(), "openUninitialized": false});
            let project = client.request("biome/open_project", root).await.unwrap_or(Value::Null);
            let mut files = Vec::new();
            for path in query.files {
                let file = json!({
                    "projectKey": project["projectKey"], "path": path.to_string_lossy(),
                    "features": [], "ignoreKind": "ancestors",
                });
                let is_ignored = client.request("biome/is_path_ignored", file).await;
                files.extend((is_ignored != Ok(true.into())).then_some(path));
            }
            // With a broken configuration, biome warns once a file is opened and then publishes nothing.
            let results = tokio::select! {
                results = try_join_all(files.iter().map(|path| query.republished(path))) => results?,
                last_warning = client.until(|state| state.last_warning.is_some()) => last_warning.map(|()| Vec::new())?,
            };
            query.ensure_configuration_loaded("biome lint")?;
            Ok(Answer {
                files: files.into_iter().cloned().zip(results).collect(),
                ..Answer::default()
            })
        })
    }

    fn masks(&self, error: &Diagnostic) -> bool {
        error.code.as_deref() == Some("parse")
    }

    /// Nothing tells when it has read a changed configuration.
    fn reload<'a>(&'a self, _: &'a Client) -> Option<Reply<'a, ()>> {
        None
    }
}

/// Its daemon's socket is in its cache folder, which on macOS only `HOME` moves. With the usual one, an
/// editor would share our in-memory texts.
#[cfg(unix)]
fn private_home() -> io::Result<TempDir> {
    // The system's own temporary folder is too deep there for the path of a socket.
    let parent = if cfg!(target_os = "macos") { "/tmp".into() } else { std::env::temp_dir() };
    let home = TempDir::with_prefix_in("aftercheck-", parent)?;
    // Managers of Node.js versions look for their hidden folders.
    let entries = etcetera::home_dir().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    for entry in entries.filter(|it| it.file_name().as_encoded_bytes().starts_with(b".")) {
        std::os::unix::fs::symlink(entry.path(), home.path().join(entry.file_name()))?;
    }
    Ok(home)
}

#[cfg(not(unix))]
fn private_home() -> io::Result<TempDir> {
    Err(io::ErrorKind::Unsupported.into())
}
