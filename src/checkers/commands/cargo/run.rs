//! One run of cargo, on the saved files or on a private copy of them.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::env::consts::EXE_SUFFIX;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use cargo_metadata::Metadata;
use parking_lot::Mutex;
use tokio::process::Command;
use tokio::sync::watch;

use super::implied_features::{self, Implied};
use super::manifest_errors::{self, Workspace};
use super::messages::{self, Messages};
use super::outcome::Outcome;
use super::progress::Progress;
use super::selection::{Selection, argument};
use super::selector::{self, ALL_TARGETS, Selector};
use super::targets::{self, Targets, paths_beyond};
use super::test_profile::{self, TEST_PROFILE};
use super::{seed, units};
use crate::checkers::commands::process::{self, Finished, unhealthy};
use crate::checkers::discovery::cargo::MANIFEST;
use crate::checkers::discovery::program::Program;
use crate::checkers::discovery::roots::is_aside;
use crate::checkers::spec::Spec;
use crate::disk;
use crate::lsp::ServerError;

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
    /// Whether it runs beside `cargo check` of the active configuration.
    pub(super) is_secondary: bool,
    /// Whether even a lock file that being offline makes no difference to must stay as it is.
    pub(super) must_not_write: AtomicBool,
    /// When a run last began or printed a line, and its process.
    pub(super) last_output: Mutex<(Instant, Option<u32>)>,
    /// Those with which the project runs it, or that select its configuration.
    pub(super) arguments: Vec<String>,
    /// Of the latest run on the saved files.
    pub(super) progress: watch::Sender<Progress>,
    /// `None` once they may have changed. If cargo could not list them, they are empty until the next run.
    pub(super) targets: Mutex<Option<Arc<Targets>>>,
    /// All that runs have shown since a manifest last changed.
    pub(super) implied_features: Mutex<Implied>,
}

impl Cargo {
    /// Checks the saved files, all targets or a `selection`. A leaf that holds the `subject` goes before
    /// whatever the last run left undone.
    pub(super) async fn check_saved(
        &self,
        subject: Option<PathBuf>,
        selection: Option<&Selection>,
    ) -> Result<Outcome, ServerError> {
        let is_behind = self.progress.borrow().is_behind() && !self.is_secondary;
        self.progress
            .send_modify(|it| it.begin(subject.clone(), selection.is_some(), Instant::now()));
        self.targets.lock().take_if(|it| it.all.is_empty());
        let targets = self.targets().await;
        if !self.target.exists() {
            // Without it, the run only takes longer.
            let _ = if self.is_secondary {
                seed::from_own(&self.compilers_target, &self.target)
            } else {
                let lock_file = self.root.join("Cargo.lock");
                seed::from_the_projects(&targets.build_folder, &lock_file, &self.target)
            };
        }
        if !self.is_secondary {
            self.progress.send_modify(|it| it.expect(targets.always_checked().map(targets::root)));
        }
        let own =
            subject.filter(|_| is_behind && selection.is_none()).map(|it| targets.holding(&it));
        if let Some([own]) = own.as_deref()
            && let Some(only) = argument(own).filter(|_| self.words().contains(&ALL_TARGETS))
        {
            self.run(&self.top, &self.target, Some(&[only]), None).await?;
        }
        let outcome = self.check(&self.top, &self.target, selection).await;
        let has_succeeded = outcome.as_ref().is_ok_and(|it| it.succeeded);
        self.progress.send_modify(|it| it.end(has_succeeded, Instant::now()));
        outcome
    }

    /// The workspace's targets, if a run can leave some of them out.
    pub(super) async fn selectable_targets(&self) -> Option<Arc<Targets>> {
        self.selector()?;
        Some(self.targets().await)
    }

    fn selector(&self) -> Option<Selector<'_>> {
        Selector::of(&self.words()).filter(|_| !self.spec.has_chosen_command())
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
        selection: Option<&Selection>,
    ) -> Result<Outcome, ServerError> {
        let root = self.root_in(tree);
        if !root.join(MANIFEST).exists() {
            return Err(unhealthy("the file belongs to no crate; add a Cargo.toml"));
        }
        let began = units::forget_backdated(target, &root, tree).map_err(unhealthy)?;
        let selection = selection.cloned().map(Mutex::new);
        let Finished { status, stdout: mut output, stderr: log } =
            self.run_for(selection.as_ref(), tree, target).await?;
        let selection = selection.map(Mutex::into_inner);
        let has_implied_features = self.take_implied_features(&mut output, tree).await;

        // An error must read the same in both trees, or it would count as new.
        let as_saved = |text: &str| {
            text.replace(&*tree.to_string_lossy(), &self.top.to_string_lossy())
                .replace(&*target.to_string_lossy(), &self.target.to_string_lossy())
        };
        let mut messages = Messages::read(&output, &root, tree, &self.top);
        messages.files.values_mut().flatten().for_each(|it| it.message = as_saved(&it.message));
        let log = as_saved(&log);
        let has_passed = selection.as_ref().map_or(status.success(), |it| {
            !it.has_failed() && (it.is_through() || status.success())
        });
        let lacked_only_features =
            has_implied_features && !messages.has_errors() && !log.contains(BUILD_SCRIPT_FAILED);
        let succeeded = has_passed || lacked_only_features || messages.excuse_the_failure(&log);
        // A build script may fail only in the copy, and its package would then look clean there.
        let lacks_a_package = tree != self.top && log.contains(BUILD_SCRIPT_FAILED);
        let targets = self.targets().await;
        if !succeeded && (lacks_a_package || !messages.has_errors()) {
            return self.failure(&log, tree, &targets);
        }
        let can_be_narrowed = self.selector().is_some() && targets.can_be_narrowed();
        let is_narrow = selection.is_some();
        // After a failure, the next run may leave out what this one did not reach.
        let selection = selection.or_else(|| {
            let mut all = (can_be_narrowed && !succeeded).then(|| Selection::all(&targets))?;
            output.lines().for_each(|line| all.read(line.as_bytes(), tree, &self.top));
            Some(all)
        });
        let saved = |path: &PathBuf| Some(self.top.join(path.strip_prefix(tree).ok()?));
        let artifacts = std::mem::take(&mut messages.artifacts);
        let read = units::sources_read(target, &root, &artifacts, began);
        let read = read.map(|sources| -> (_, Vec<_>) {
            (sources.first().and_then(saved), sources.iter().filter_map(saved).collect())
        });
        let mut inputs = Vec::new();
        let read = read.inspect(|(root, sources)| {
            let others =
                sources.iter().filter(|it| !self.spec.reads(it) && !it.starts_with(target));
            inputs.extend(others.filter_map(|it| Some((it.clone(), root.clone()?))));
        });
        let mut outcome = match &selection {
            Some(selection) => Outcome::of_some(selection, is_narrow, messages, read, succeeded),
            None => Outcome::of_all(&targets, messages, read, succeeded),
        };
        outcome.answer.inputs = inputs;
        if tree != self.top || self.is_secondary {
            outcome.answer.gaps.clear();
        }
        Ok(outcome)
    }

    /// Takes the leaves with [implied features](implied_features) out of the output of a run in `tree`.
    /// Returns whether there were any.
    pub(super) async fn take_implied_features(&self, output: &mut String, tree: &Path) -> bool {
        let targets = self.targets().await;
        let applies = LazyCell::new(|| {
            self.spec.build.is_active()
                && !self.spec.has_chosen_command()
                && implied_features::are_always_named(&self.root, &self.top)
        });
        let can_require = |root: &Path, feature: &str| {
            let saved = self.top.join(root.strip_prefix(tree).ok()?);
            (targets.has_feature(&saved, feature) && *applies).then_some(saved)
        };
        let found = implied_features::take(output, can_require);
        let has_any = !found.is_empty();
        self.implied_features.lock().extend(found);
        has_any
    }

    /// What a run comes to that has failed with no error of the compiler's.
    fn failure(&self, log: &str, tree: &Path, targets: &Targets) -> Result<Outcome, ServerError> {
        let read =
            |path: &Path| disk::read_text(&tree.join(path.strip_prefix(&self.top).ok()?)).ok();
        let has_package = |name: &str| targets.members().any(|it| it == name);
        let workspace = Workspace { root: &self.root, has_package: &has_package, read: &read };
        let error = manifest_errors::read(log, &workspace).filter(|_| !self.is_only_a_user());
        error
            .map(Outcome::of_a_rejected_manifest)
            .ok_or_else(|| unhealthy(messages::explain_failure(log, &self.root_in(Path::new("")))))
    }

    async fn run_for(
        &self,
        selection: Option<&Mutex<Selection>>,
        tree: &Path,
        target: &Path,
    ) -> Result<Finished, ServerError> {
        let targets = self.targets().await;
        let by_name =
            selection.zip(self.selector()).filter(|(it, _)| it.lock().names_its_leaves(&targets));
        let Some((selected, selector)) = by_name else {
            return self.run(tree, target, None, selection).await;
        };
        let run = async |arguments: Option<Vec<String>>| match arguments {
            Some(it) => self.run(tree, target, Some(&it), selection).await,
            None => Ok(Finished::default()),
        };
        let first = selected.lock().first_arguments(&targets);
        let first = run(first).await?;
        let last = selected.lock().last_arguments(&targets, &selector);
        Ok(first.followed_by(&run(last).await?))
    }

    fn root_in(&self, tree: &Path) -> PathBuf {
        tree.join(self.root.strip_prefix(&self.top).unwrap_or(&self.root))
    }

    /// `only` has the arguments that select targets, in place of the command's own.
    async fn run(
        &self,
        tree: &Path,
        target: &Path,
        only: Option<&[String]>,
        selection: Option<&Mutex<Selection>>,
    ) -> Result<Finished, ServerError> {
        let watch = |line: &[u8]| {
            self.last_output.lock().0 = Instant::now();
            if tree == self.top {
                self.progress.send_modify(|it| it.read(line, &self.root, Instant::now()));
            }
            let Some(mut selection) = selection.map(Mutex::lock) else {
                return ControlFlow::Continue(());
            };
            selection.read(line, tree, &self.top);
            if selection.is_through() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let process = process::spawn(self.command(tree, target, only).await)?;
        *self.last_output.lock() = (Instant::now(), process.0.id());
        process::follow(process, &watch).await
    }

    /// Whether it is an example or the like, none of whose sources is asked about.
    pub(super) fn is_only_a_user(&self) -> bool {
        is_aside(&self.root, &self.top) && self.progress.borrow().subject.is_none()
    }

    async fn command(&self, tree: &Path, target: &Path, only: Option<&[String]>) -> Command {
        // In a copy it runs there, since paths in its configuration are relative to where it runs.
        let root = &self.root_in(tree);
        let mut command = self.program.command(root);
        let mut words = self.words();
        if let Some(only) = only {
            selector::replace(&mut words, only);
        }
        // Cargo refuses a name that a dependency has too, as when a test uses an earlier release.
        let targets = self.targets().await;
        if !self.spec.build.is_active()
            && let Some(at) = words.iter().position(|word| *word == "-p")
            && let Some(&package) = words.get(at + 1)
        {
            let others = targets.members().filter(|it| *it != package);
            let excluded = others.flat_map(|it| ["--exclude", it]);
            words.splice(at..=at + 1, ["--workspace"].into_iter().chain(excluded));
        }
        let (own, for_the_compiler) =
            words.split_at(words.iter().position(|word| *word == "--").unwrap_or(words.len()));
        command.args(own);
        if only.is_some() && own.contains(&TEST_PROFILE) {
            command.args(test_profile::like_dev(root, tree));
        }
        command.args(["--message-format=json", "--keep-going", "--offline", "--color=never"]);
        // An example's lock file is often stale. Any other is written only if being offline makes no difference.
        let keeps_the_lock_file = (self.is_only_a_user() && root.join("Cargo.lock").exists())
            || (tree == self.top
                && (self.must_not_write.load(Ordering::Relaxed) || targets.need_downloads));
        command.args(keeps_the_lock_file.then_some("--locked"));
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

    pub(super) async fn targets(&self) -> Arc<Targets> {
        if let Some(known) = &*self.targets.lock() {
            return Arc::clone(known);
        }
        let Some(own) = self.metadata(&self.root).await else {
            return Arc::clone(self.targets.lock().insert(Arc::default()));
        };
        let (mut outside, mut tried) = (Vec::new(), HashSet::new());
        loop {
            let paths = paths_beyond(&own.packages.iter().chain(&outside).collect::<Vec<_>>());
            let Some(path) = paths.into_iter().find(|it| tried.insert(it.clone())) else { break };
            outside.extend(self.metadata(&path).await.into_iter().flat_map(|it| it.packages));
        }
        Arc::clone(self.targets.lock().insert(Arc::new(Targets::new(&own, &outside))))
    }

    /// Of the workspace of the package in `folder`.
    pub(super) async fn metadata(&self, folder: &Path) -> Option<Metadata> {
        let mut cargo = self.program.clone();
        if self.spec.is_a_linter {
            cargo.executable.set_file_name(format!("cargo{EXE_SUFFIX}"));
        }
        let mut command = cargo.command(&self.root);
        command.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
        command.arg("--manifest-path").arg(folder.join(MANIFEST));
        serde_json::from_slice(&stdout(command).await?).ok()
    }
}

pub(super) async fn stdout(mut command: Command) -> Option<Vec<u8>> {
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await.ok()?;
    output.status.success().then_some(output.stdout)
}
