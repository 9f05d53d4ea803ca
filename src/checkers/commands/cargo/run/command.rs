//! The command lines by which cargo is run.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::Ordering;

use cargo_metadata::Metadata;
use tokio::process::Command;

use super::{Cargo, Place};
use crate::checkers::commands::cargo::test_profile::{self, TEST_PROFILE};
use crate::checkers::commands::cargo::{bar, selector};
use crate::checkers::discovery::cargo::{LOCK_FILE, MANIFEST};

impl Cargo {
    /// `only` has the arguments that select targets, in place of the command's own.
    pub(super) async fn command(
        &self,
        Place { tree, target, .. }: Place<'_>,
        only: Option<&[String]>,
    ) -> Command {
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
        command.args(bar::ARGUMENTS);
        // An example's lock file is often stale. Any other is written only if being offline makes no difference.
        let keeps_the_lock_file = (self.is_only_a_user() && root.join(LOCK_FILE).exists())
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

    /// Of the workspace of the package in `folder`.
    pub(crate) async fn metadata(&self, folder: &Path) -> Option<Metadata> {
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

pub(crate) async fn stdout(mut command: Command) -> Option<Vec<u8>> {
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await.ok()?;
    output.status.success().then_some(output.stdout)
}
