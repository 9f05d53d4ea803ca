//! The `mypy` command with its cache, for the projects in which the daemon is wrong or slow.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;

use crate::checkers::commands::process::{self, Finished, unhealthy};
use crate::checkers::commands::tool::Tool;
use crate::checkers::discovery::program::Program;
use crate::lsp::ServerError;

pub(super) struct Plain {
    program: Program,
    options: Vec<OsString>,
    /// A run outlives a dropped question, or a series of edits would keep the cache from ever being filled.
    last_run: Mutex<Option<AbortOnDropHandle<Result<Finished, ServerError>>>>,
}

impl Plain {
    /// `None` if there is no such command beside the daemon's.
    pub(super) fn new(tool: &Tool, tree: &Path, options: &[OsString]) -> Option<Self> {
        let daemon = &tool.program.executable;
        let command = daemon.with_file_name(daemon.file_name()?.to_str()?.strip_prefix('d')?);
        let program = command.is_file().then(|| tool.program.running(command, Vec::new()))?;
        // The cache goes by the times of the files, which an earlier copy may have had with other texts.
        let _ = std::fs::remove_dir_all(tool.build(tree));
        Some(Self { program, options: options.to_vec(), last_run: Mutex::default() })
    }

    pub(super) async fn check(
        &self,
        tool: &Tool,
        tree: &Path,
        sources: Vec<PathBuf>,
    ) -> Result<Finished, ServerError> {
        let mut command = tool.command_of(self.program.clone(), tree);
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
