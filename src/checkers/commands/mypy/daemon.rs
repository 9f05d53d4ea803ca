//! The process of mypy's daemon, and its client.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use tempfile::TempDir;
use tokio::process::Command;
use tokio::task::AbortHandle;

use super::corrections::Corrections;
use crate::checkers::commands::process::{self, Finished, unhealthy};
use crate::checkers::commands::tool::Tool;
use crate::checkers::discovery::project_file;
use crate::lsp::ServerError;
use crate::lsp::decode::items;

const START_POLL: Duration = Duration::from_millis(10);

pub(super) struct Daemon {
    pub(super) began: Instant,
    pub(super) corrections: Corrections,
    /// Holds its status file and its socket, for which the state folder's path may be too long.
    temporary: TempDir,
    process_id: Option<u32>,
    /// Says how it ended.
    exit: Shared<BoxFuture<'static, String>>,
    task: AbortHandle,
}

impl Daemon {
    /// It works in `tree`, under mypy's `options`.
    pub(super) fn start(
        tool: &Tool,
        tree: &Path,
        options: &[OsString],
    ) -> Result<Self, ServerError> {
        let temporary = TempDir::with_prefix("aftercheck-").map_err(unhealthy)?;
        let mut command = dmypy(tool, tree, &temporary);
        // It refuses to start without the last.
        command.args(["daemon", "--"]).args(options).arg("--local-partial-types");
        let spawned = process::spawn(command)?;
        let process_id = spawned.0.id();
        let running = tokio::spawn(process::finish(spawned));
        let task = running.abort_handle();
        let exit = running.map(|ended| match ended {
            Ok(Ok(finished)) => finished.describe(),
            _ => "it was stopped".to_owned(),
        });
        Ok(Self {
            began: Instant::now(),
            corrections: Corrections::default(),
            temporary,
            process_id,
            exit: exit.boxed().shared(),
            task,
        })
    }

    pub(super) async fn check(
        &self,
        tool: &Tool,
        tree: &Path,
        sources: Vec<PathBuf>,
    ) -> Result<Finished, ServerError> {
        let mut command = dmypy(tool, tree, &self.temporary);
        command.arg("check").args(sources);
        let asked = async {
            while std::fs::metadata(status_file(&self.temporary)).map_or(0, |it| it.len()) == 0 {
                tokio::time::sleep(START_POLL).await;
            }
            // The daemon crashes if its client goes away at the wrong moment, so that outlives a dropped question.
            tokio::spawn(process::run(command)).await.map_err(unhealthy)?
        };
        tokio::select! {
            finished = asked => finished,
            ending = self.exit.clone() => Err(ServerError::Down(ending)),
        }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.task.is_finished()
    }

    pub(super) fn process_id(&self) -> Option<u32> {
        self.process_id.filter(|_| !self.has_ended())
    }

    pub(super) fn stop(&self) {
        self.task.abort();
    }

    pub(super) async fn shut_down(&self) {
        self.stop();
        self.exit.clone().await;
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.stop();
    }
}

/// After its first answer, it reads the modules that an override tells it to skip, and so finds errors that
/// `mypy` does not. An INI file has a section for each override, and `pyproject.toml` a list.
pub(super) fn disregards_the_settings_of(tool: &Tool) -> bool {
    tool.settings().map(|it| project_file::read(&it)).any(|settings| {
        let sections = settings.as_object().into_iter().flatten();
        let sections = sections.filter(|(name, _)| name.starts_with("mypy-")).map(|(_, it)| it);
        let mut overrides = sections.chain(items(&settings["tool"]["mypy"]["overrides"]));
        overrides.any(|it| matches!(it["follow_imports"].as_str(), Some("skip" | "error")))
    })
}

fn dmypy(tool: &Tool, tree: &Path, temporary: &TempDir) -> Command {
    let mut command = tool.command(tree);
    command.env("TMPDIR", temporary.path()).arg("--status-file").arg(status_file(temporary));
    command
}

fn status_file(temporary: &TempDir) -> PathBuf {
    temporary.path().join("status.json")
}
