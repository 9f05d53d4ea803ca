//! One run of cargo, on the saved files or on a private copy of them.

use std::collections::HashSet;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tokio::process::Command;
use tokio::sync::watch;

use super::affected::exports_a_macro;
use super::messages::{self, Messages};
use super::progress::Progress;
use super::targets::{self, ALL_TARGETS, Leaves, Targets, leaf};
use super::{seed, units};
use crate::checkers::commands::process::{self, Finished, unhealthy};
use crate::checkers::discovery::cargo::MANIFEST;
use crate::checkers::discovery::program::Program;
use crate::checkers::spec::Spec;
use crate::checkers::{Answer, Covered, Gap};
use crate::lsp::ServerError;
use crate::model::diagnostic::Diagnostic;

pub(super) const NOT_REACHED: &str = "errors elsewhere stopped the compiler before it got there";
const BUILD_SCRIPT_FAILED: &str = "error: failed to run custom build command";

pub(super) struct Cargo {
    pub(super) spec: Arc<Spec>,
    pub(super) program: Program,
    pub(super) root: PathBuf,
    /// The workspace's root, below which its path dependencies may lie.
    pub(super) top: PathBuf,
    /// The target folder for the saved files.
    pub(super) target: PathBuf,
    /// The target folder of `cargo check`. A linter's starts as a copy of it.
    pub(super) compilers_target: PathBuf,
    /// Those with which the project runs it.
    pub(super) arguments: Vec<String>,
    /// Of the latest run on the saved files.
    pub(super) progress: watch::Sender<Progress>,
    /// `None` once they may have changed.
    pub(super) targets: Mutex<Option<Arc<Targets>>>,
}

/// An argument that selects targets, and those that stand in its place.
type Replacement<'a> = (&'a str, &'a [String]);

pub(super) struct Outcome {
    pub(super) answer: Answer,
    /// The files that the compiler read.
    pub(super) covered: HashSet<PathBuf>,
    pub(super) succeeded: bool,
}

impl Outcome {
    pub(super) fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.answer.files.values().flatten().filter(|found| found.is_error())
    }
}

impl Cargo {
    /// Checks the saved files, with these `leaves` or with all. A leaf that holds the `subject` goes before
    /// whatever the last run left undone.
    pub(super) async fn check_saved(
        &self,
        subject: Option<PathBuf>,
        leaves: Option<&Leaves>,
    ) -> Result<Outcome, ServerError> {
        let is_behind = self.progress.borrow().is_behind() && !self.spec.is_a_linter;
        self.progress.send_modify(|it| it.begin(subject.clone(), leaves.is_some(), Instant::now()));
        let targets = self.targets().await;
        if !self.target.exists() {
            // Without it, the run only takes longer.
            let _ = if self.spec.is_a_linter {
                seed::from_own(&self.compilers_target, &self.target)
            } else {
                let lock_file = self.root.join("Cargo.lock");
                seed::from_the_projects(&targets.build_folder, &lock_file, &self.target)
            };
        }
        if !self.spec.is_a_linter {
            self.progress.send_modify(|it| it.expect(targets.roots(None)));
        }
        let own = subject.filter(|_| is_behind && leaves.is_none()).map(|it| targets.holding(&it));
        if let Some([own]) = own.as_deref()
            && let Some(only) = leaf(own).filter(|_| self.words().contains(&ALL_TARGETS))
        {
            self.run(&self.top, &self.target, Some((ALL_TARGETS, &[only]))).await?;
        }
        let outcome = self.check(&self.top, &self.target, leaves).await;
        let has_succeeded = outcome.as_ref().is_ok_and(|it| it.succeeded);
        self.progress.send_modify(|it| it.end(has_succeeded, Instant::now()));
        outcome
    }

    /// The workspace's targets, if a run can leave some of them out.
    pub(super) async fn narrowable_targets(&self) -> Option<Arc<Targets>> {
        self.selector()?;
        Some(self.targets().await).filter(|it| it.can_be_narrowed())
    }

    fn selector(&self) -> Option<&str> {
        targets::selector(&self.words()).filter(|_| !self.spec.has_chosen_command())
    }

    fn words(&self) -> Vec<&str> {
        self.spec.command.iter().skip(1).chain(&self.arguments).map(String::as_str).collect()
    }

    /// Checks the sources in `tree`, which is the workspace or a copy of it. The outcome names files
    /// by their paths in the workspace.
    pub(super) async fn check(
        &self,
        tree: &Path,
        target: &Path,
        leaves: Option<&Leaves>,
    ) -> Result<Outcome, ServerError> {
        let root = self.root_in(tree);
        if !root.join(MANIFEST).exists() {
            return Err(unhealthy("the file belongs to no crate; add a Cargo.toml"));
        }
        let began = units::forget_backdated(target, &root, tree).map_err(unhealthy)?;
        let (Finished { status, stdout: output, stderr: log }, has_unit_tests) =
            self.run_for(leaves, tree, target).await?;

        // An error must read the same in both trees, or it would count as new.
        let as_saved = |text: &str| {
            text.replace(&*tree.to_string_lossy(), &self.top.to_string_lossy())
                .replace(&*target.to_string_lossy(), &self.target.to_string_lossy())
        };
        let mut messages = Messages::read(&output, &root, tree, &self.top);
        messages.files.values_mut().flatten().for_each(|it| it.message = as_saved(&it.message));
        let log = as_saved(&log);
        // A build script may fail only in the copy, and its package would then look clean there.
        let lacks_a_package = tree != self.top && log.contains(BUILD_SCRIPT_FAILED);
        if !status.success() && (lacks_a_package || !messages.has_errors()) {
            return Err(unhealthy(messages::explain_failure(&log)));
        }
        let covered = units::sources_read(target, &root, &messages.artifacts, began).into_iter();
        let covered = covered.filter_map(|path| Some(self.top.join(path.strip_prefix(tree).ok()?)));
        let mut covered: HashSet<_> = covered.collect();
        if !has_unit_tests {
            // The other files have not been checked in full.
            let targets = self.targets().await;
            covered.retain(|it| targets.is_only_in_leaves(it));
            messages.files.retain(|path, _| covered.contains(path));
        }
        let mut answer = Answer { files: messages.files, ..Answer::default() };
        if !status.success() && tree == self.top && !self.spec.is_a_linter {
            let mut skipped: Vec<_> = self.targets().await.roots(leaves).collect();
            skipped.retain(|path| !covered.contains(path) && !answer.files.contains_key(path));
            answer.gaps = skipped.into_iter().map(|path| (path, Gap::new(NOT_REACHED))).collect();
        }
        if leaves.is_some() || (!status.success() && self.narrowable_targets().await.is_some()) {
            let in_full = covered.iter().filter(|it| leaves.is_none() || !exports_a_macro(it));
            answer.covered =
                Covered::Only(Arc::new(in_full.chain(answer.files.keys()).cloned().collect()));
        }
        Ok(Outcome { answer, covered, succeeded: status.success() })
    }

    /// Also returns whether the unit tests were among what it checked.
    async fn run_for(
        &self,
        leaves: Option<&Leaves>,
        tree: &Path,
        target: &Path,
    ) -> Result<(Finished, bool), ServerError> {
        let Some((leaves, selector)) = leaves.zip(self.selector()) else {
            return Ok((self.run(tree, target, None).await?, true));
        };
        let [first, second] = self.targets().await.runs_for(leaves, selector);
        let first = self.run(tree, target, Some((selector, &first))).await?;
        // A failure may lie in a library, whose errors must then be listed in full.
        if !leaves.with_unit_tests && first.status.success() {
            return Ok((first, false));
        }
        Ok((first.followed_by(&self.run(tree, target, Some((selector, &second))).await?), true))
    }

    fn root_in(&self, tree: &Path) -> PathBuf {
        tree.join(self.root.strip_prefix(&self.top).unwrap_or(&self.root))
    }

    async fn run(
        &self,
        tree: &Path,
        target: &Path,
        only: Option<Replacement<'_>>,
    ) -> Result<Finished, ServerError> {
        let watch = |line: &[u8]| {
            if tree == self.top {
                self.progress.send_modify(|it| it.read(line, &self.top, Instant::now()));
            }
        };
        process::follow(process::spawn(self.command(tree, target, only).await)?, &watch).await
    }

    async fn command(&self, tree: &Path, target: &Path, only: Option<Replacement<'_>>) -> Command {
        // In a copy it runs there, since paths in its configuration are relative to where it runs.
        let root = &self.root_in(tree);
        let mut command = self.program.command(root);
        let mut words = self.words();
        if let Some((old, new)) = only
            && let Some(at) = words.iter().position(|word| *word == old)
        {
            words.splice(at..=at, new.iter().map(String::as_str));
        }
        let (own, for_the_compiler) =
            words.split_at(words.iter().position(|word| *word == "--").unwrap_or(words.len()));
        command.args(own);
        command.args(["--message-format=json", "--keep-going", "--offline", "--color=never"]);
        command.arg("--manifest-path").arg(root.join(MANIFEST));
        command.envs(self.spec.amendments.env.iter().flatten());
        if tree != self.top {
            // Such as an agent's variable for its project folder.
            let at_the_top = std::env::vars_os().filter(|(_, value)| Path::new(value) == self.top);
            command.envs(at_the_top.map(|(name, _)| (name, tree))).env("PWD", root);
            for file in self.outer_configuration(tree) {
                command.arg("--config").arg(file);
            }
            command.envs(self.toolchain().await.map(|path| ("RUSTUP_TOOLCHAIN", path)));
            // A build script that runs git must not find a repository above the copy.
            command.envs(tree.parent().map(|above| ("GIT_CEILING_DIRECTORIES", above)));
        }
        command.args(for_the_compiler);
        command.env("CARGO_TARGET_DIR", target).env("CARGO_BUILD_BUILD_DIR", target);
        command
    }

    /// The configuration files above the workspace that cargo would not find from `tree`.
    fn outer_configuration(&self, tree: &Path) -> Vec<PathBuf> {
        let home = self.program.env.get("CARGO_HOME").map(PathBuf::from);
        let home = home.or_else(|| Some(etcetera::home_dir().ok()?.join(".cargo")));
        let above = self.top.ancestors().skip(1).take_while(|folder| !tree.starts_with(folder));
        let folders = above.map(|it| it.join(".cargo")).filter(|it| Some(it) != home.as_ref());
        let mut files: Vec<_> =
            folders.map(|it| it.join("config.toml")).filter(|it| it.is_file()).collect();
        files.reverse();
        files
    }

    /// The toolchain that rustup picks for the saved files, which depends on where they lie.
    async fn toolchain(&self) -> Option<PathBuf> {
        let mut rustup = Command::new("rustup");
        rustup.args(["which", "cargo"]).current_dir(&self.root).env_remove("RUSTUP_TOOLCHAIN");
        rustup.envs(&self.program.env).env("RUSTUP_AUTO_INSTALL", "0");
        let cargo = String::from_utf8(stdout(rustup).await?).ok()?;
        Path::new(cargo.trim()).ancestors().nth(2).map(Path::to_owned)
    }

    async fn targets(&self) -> Arc<Targets> {
        if let Some(known) = &*self.targets.lock() {
            return Arc::clone(known);
        }
        let mut cargo = self.program.clone();
        if self.spec.is_a_linter {
            cargo.executable.set_file_name(format!("cargo{EXE_SUFFIX}"));
        }
        let mut command = cargo.command(&self.root);
        command.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
        let metadata = stdout(command).await.unwrap_or_default();
        let Ok(metadata) = serde_json::from_slice::<cargo_metadata::Metadata>(&metadata) else {
            return Arc::default();
        };
        Arc::clone(self.targets.lock().insert(Arc::new(Targets::new(&metadata))))
    }
}

async fn stdout(mut command: Command) -> Option<Vec<u8>> {
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await.ok()?;
    output.status.success().then_some(output.stdout)
}
