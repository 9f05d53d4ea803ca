//! `cargo check`, run directly. Its exit status proves a result, which no language server's relay of
//! it does, and it needs nothing but the toolchain that builds the project.

mod messages;
#[cfg(unix)]
mod mirror;
mod units;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio_util::task::AbortOnDropHandle;

use self::messages::Messages;
use crate::checkers::discovery::cargo::{MANIFEST, NOT_IN_ANY_CRATE, target_dir};
use crate::checkers::discovery::program::Program;
use crate::checkers::discovery::site::Site;
use crate::checkers::spec::Spec;
use crate::checkers::{Answer, Checker, Gap, Overlays};
use crate::config::StateDir;
use crate::disk::{self, DiskChange};
use crate::lsp::ServerError;
use crate::lsp::process::{Pipes, ProcessGroup};

const NOT_REACHED: &str = "errors elsewhere stopped the compiler before it got there";

pub(crate) struct CargoCheck {
    project: Arc<Project>,
    /// A run on the saved files that its asker gave up on. It goes on, since it may be building
    /// dependencies, and serves the next question if nothing has changed.
    unclaimed: Mutex<Option<Unclaimed>>,
    has_built_dependencies: AtomicBool,
}

struct Unclaimed {
    run: Shared<BoxFuture<'static, Result<Arc<Outcome>, ServerError>>>,
    is_outdated: bool,
}

struct Project {
    spec: Arc<Spec>,
    program: Program,
    root: PathBuf,
    /// The workspace's root, below which its path dependencies may lie.
    top: PathBuf,
    state: StateDir,
}

struct Outcome {
    answer: Answer,
    /// The files that the compiler read.
    covered: HashSet<PathBuf>,
    succeeded: bool,
}

impl CargoCheck {
    pub(crate) fn new(spec: &Arc<Spec>, program: Program, root: &Path, site: &Site) -> Self {
        let project = Project {
            spec: Arc::clone(spec),
            program,
            root: root.to_owned(),
            top: site.workspace.clone(),
            state: site.state.clone(),
        };
        Self {
            project: Arc::new(project),
            unclaimed: Mutex::default(),
            has_built_dependencies: false.into(),
        }
    }

    async fn check_saved(&self) -> Result<Arc<Outcome>, ServerError> {
        loop {
            let (run, is_outdated) = {
                let mut unclaimed = self.unclaimed.lock();
                let unclaimed = unclaimed.get_or_insert_with(|| self.start());
                (unclaimed.run.clone(), unclaimed.is_outdated)
            };
            let outcome = run.await;
            *self.unclaimed.lock() = None;
            self.has_built_dependencies.store(outcome.is_ok(), Ordering::Relaxed);
            if !is_outdated {
                return outcome;
            }
        }
    }

    fn start(&self) -> Unclaimed {
        let project = Arc::clone(&self.project);
        let task =
            AbortOnDropHandle::new(tokio::spawn(async move { project.check(&project.top).await }));
        let run = task.map(|joined| joined.map_err(unhealthy)?.map(Arc::new));
        Unclaimed { run: run.boxed().shared(), is_outdated: false }
    }

    #[cfg(unix)]
    async fn check_with(&self, overlays: &Overlays) -> Result<Arc<Outcome>, ServerError> {
        let Project { root, top, state, .. } = &*self.project;
        let copy = state.build(root).join("mirror");
        // Cargo may write the lock file, which must not reach the project.
        let (mut overlays, lock) = (overlays.clone(), root.join("Cargo.lock"));
        overlays.insert(lock.clone(), disk::read_text(&lock).ok());
        mirror::update(top, &copy, &overlays).map_err(unhealthy)?;
        self.project.check(&disk::real_path(&copy)).await.map(Arc::new)
    }

    #[cfg(not(unix))]
    #[expect(clippy::unused_async, reason = "like its twin")]
    async fn check_with(&self, _: &Overlays) -> Result<Arc<Outcome>, ServerError> {
        Err(unhealthy("it reads only saved files"))
    }
}

impl Checker for CargoCheck {
    fn notice(&self, changes: Vec<DiskChange>) {
        // Cargo itself writes the lock file.
        if changes.iter().all(|change| change.path.ends_with("Cargo.lock")) {
            return;
        }
        let mut unclaimed = self.unclaimed.lock();
        if self.has_built_dependencies.load(Ordering::Relaxed) {
            *unclaimed = None;
        } else if let Some(unclaimed) = &mut *unclaimed {
            unclaimed.is_outdated = true;
        }
        if changes.iter().any(|change| self.project.spec.is_project_file(&change.path)) {
            self.has_built_dependencies.store(false, Ordering::Relaxed);
        }
    }

    fn ask<'a>(
        &'a self,
        files: &'a [PathBuf],
        overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Answer, ServerError>> {
        Box::pin(async move {
            let outcome = if overlays.is_empty() {
                self.check_saved().await
            } else {
                self.check_with(overlays).await
            }?;
            let mut answer = outcome.answer.clone();
            let reason = if outcome.succeeded { NOT_IN_ANY_CRATE } else { NOT_REACHED };
            for path in files.iter().filter(|path| {
                !outcome.covered.contains(*path) && !outcome.answer.files.contains_key(*path)
            }) {
                answer.gaps.insert(path.clone(), Gap::new(reason));
            }
            Ok(answer)
        })
    }

    fn honours_overlay(&self, path: &Path) -> bool {
        cfg!(unix) && path.starts_with(&self.project.top)
    }

    /// Cargo sees them for itself.
    fn has_new_packages(&self) -> bool {
        false
    }

    fn is_spent(&self) -> bool {
        false
    }

    fn activity(&self) -> String {
        "cargo check is still running".to_owned()
    }

    fn process_id(&self) -> Option<u32> {
        None
    }

    fn shut_down(&self) -> BoxFuture<'_, ()> {
        *self.unclaimed.lock() = None;
        // Lets the aborted task drop its process.
        Box::pin(tokio::task::yield_now())
    }
}

impl Project {
    /// Checks the sources in `tree`, which is the workspace or a mirror of it.
    async fn check(&self, tree: &Path) -> Result<Outcome, ServerError> {
        let root = tree.join(self.root.strip_prefix(&self.top).unwrap_or(&self.root));
        if !root.join(MANIFEST).exists() {
            return Err(unhealthy("the file belongs to no crate; add a Cargo.toml"));
        }
        let target = target_dir(&self.state, &self.root);
        let began = units::forget_backdated(&target, &self.root, &self.top).map_err(unhealthy)?;
        let mut command = self.program.command(&self.root);
        command.args(self.spec.command.iter().skip(1)).args([
            "--message-format=json",
            "--keep-going",
            "--offline",
        ]);
        command.arg("--color=never").arg("--manifest-path").arg(root.join(MANIFEST));
        command.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target);
        command.envs(self.spec.amendments.env.iter().flatten());
        if tree != self.top {
            // A wrapper gives the members other hashes, so the two trees share only dependencies.
            command.env("RUSTC_WORKSPACE_WRAPPER", "/usr/bin/env");
        }
        let (mut process, Pipes { mut stdout, mut stderr, .. }) = ProcessGroup::spawn(command)
            .map_err(|error| ServerError::CannotStart(error.to_string()))?;
        let (mut output, mut log) = (Vec::new(), Vec::new());
        // Killing the group closes the pipes that a build script's child may hold.
        let exit = async move { process.wait().await };
        let (status, ..) =
            tokio::try_join!(exit, stdout.read_to_end(&mut output), stderr.read_to_end(&mut log))
                .map_err(unhealthy)?;

        let messages = Messages::read(&output, &root, tree, &self.top);
        if !status.success() && !messages.has_errors() {
            let log = String::from_utf8_lossy(&log)
                .replace(&*tree.to_string_lossy(), &self.top.to_string_lossy());
            return Err(unhealthy(messages::explain_failure(&log)));
        }
        let covered = units::sources_read(&target, &self.root, &messages.artifacts, began);
        let mut answer = Answer { files: messages.files, ..Answer::default() };
        if !status.success() && tree == self.top {
            let skipped =
                self.targets().await.into_iter().filter(|target| {
                    !covered.contains(target) && !answer.files.contains_key(target)
                });
            answer.gaps = skipped.map(|target| (target, Gap::new(NOT_REACHED))).collect();
        }
        Ok(Outcome { answer, covered, succeeded: status.success() })
    }

    /// The root files of the crates that a clean run would check.
    async fn targets(&self) -> Vec<PathBuf> {
        let mut command = self.program.command(&self.root);
        command
            .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
            .stdin(Stdio::null())
            .kill_on_drop(true);
        let output = command.output().await.ok();
        let metadata = output.and_then(|output| {
            serde_json::from_slice::<cargo_metadata::Metadata>(&output.stdout).ok()
        });
        let targets = metadata
            .into_iter()
            .flat_map(|metadata| metadata.packages)
            .flat_map(|package| package.targets);
        targets
            .filter(|target| target.required_features.is_empty())
            .map(|target| target.src_path.into())
            .collect()
    }
}

fn unhealthy(reason: impl std::fmt::Display) -> ServerError {
    ServerError::Unhealthy(reason.to_string())
}
