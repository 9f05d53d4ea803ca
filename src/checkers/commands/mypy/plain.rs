//! The `mypy` command with its cache, for settings that the daemon gets wrong.
//!
//! After its first answer, the daemon reads the modules for which an override has `follow_imports = "skip"`.
//! It then finds errors that `mypy` does not, and takes seconds for every answer.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;

use crate::checkers::commands::process::{self, Finished, unhealthy};
use crate::checkers::commands::tool::Tool;
use crate::checkers::discovery::program::Program;
use crate::checkers::discovery::project_file;
use crate::lsp::ServerError;
use crate::lsp::decode::items;

pub(super) struct Plain {
    options: Vec<OsString>,
    /// A run outlives a dropped question, or a series of edits would keep the cache from ever being filled.
    last_run: Mutex<Option<AbortOnDropHandle<Result<Finished, ServerError>>>>,
}

impl Plain {
    /// The command beside the daemon's, if the project's settings need that.
    pub(super) fn program_for(tool: &Tool) -> Option<Program> {
        let daemon = &tool.program.executable;
        let command = daemon.with_file_name(daemon.file_name()?.to_str()?.strip_prefix('d')?);
        let is_needed = tool.settings().any(|it| skips_some_modules(&project_file::read(&it)));
        (is_needed && command.is_file()).then(|| tool.program.running(command, Vec::new()))
    }

    /// The cache goes by the times of the files in `tree`, which an earlier copy may have had with other texts.
    pub(super) fn new(tool: &Tool, tree: &Path, options: Vec<OsString>) -> Self {
        let _ = std::fs::remove_dir_all(tool.build(tree));
        Self { options, last_run: Mutex::default() }
    }

    pub(super) async fn check(
        &self,
        tool: &Tool,
        tree: &Path,
        sources: Vec<PathBuf>,
    ) -> Result<Finished, ServerError> {
        let mut command = tool.command(tree);
        command.args(&self.options).arg("--cache-dir").arg(tool.build(tree));
        // The project's settings could have it run pip.
        command.args(["--no-install-types", "--interactive"]).args(sources);
        let mut last_run = self.last_run.lock().await;
        if let Some(earlier) = last_run.as_mut() {
            let _ = earlier.await;
        }
        let run = AbortOnDropHandle::new(tokio::spawn(process::run(command)));
        let finished = last_run.insert(run).await;
        *last_run = None;
        finished.map_err(unhealthy)?
    }

    /// A run that a question still waits for ends when this is dropped.
    pub(super) fn shut_down(&self) {
        drop(self.last_run.try_lock().map(|mut it| it.take()));
    }
}

/// An INI file has a section for each override, and `pyproject.toml` a list.
fn skips_some_modules(settings: &Value) -> bool {
    let sections = settings.as_object().into_iter().flatten();
    let sections = sections.filter(|(name, _)| name.starts_with("mypy-")).map(|(_, it)| it);
    let mut overrides = sections.chain(items(&settings["tool"]["mypy"]["overrides"]));
    overrides.any(|it| matches!(it["follow_imports"].as_str(), Some("skip" | "error")))
}
