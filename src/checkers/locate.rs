//! Finds a checker's executable, for one caller's toolchain.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::process::Command;

use super::catalog::Spec;
use crate::config::StateDir;
use crate::disk::real_path;
use crate::lsp::process::ProcessGroup;

/// The variables that decide which tools run and what they see.
#[rustfmt::skip]
const TOOLCHAIN_VARIABLES: [&str; 22] = [
    "PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "NODE_PATH",
    "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUSTFLAGS", "RUSTC_WRAPPER",
    "GOROOT", "GOPATH", "GOMODCACHE", "GOFLAGS", "GOOS", "GOARCH", "GOWORK", "CGO_ENABLED",
    "CC", "CXX", "CPATH", "SDKROOT",
];
const PROBE_LIMIT: Duration = Duration::from_secs(10);

/// One caller's toolchain variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Toolchain(BTreeMap<String, String>);

impl Toolchain {
    pub(crate) fn of_this_process() -> Self {
        let value = |name: &&str| {
            Some(((*name).to_owned(), env::var_os(name)?.to_string_lossy().into_owned()))
        };
        Self(TOOLCHAIN_VARIABLES.iter().filter_map(value).collect())
    }
}

/// What `install` leaves in a server's folder once it works.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Receipt {
    /// The executable, or an interpreter and its script.
    pub(super) command: Vec<PathBuf>,
    /// Tools that came with it, for where the user has none of their own.
    pub(super) tools: Option<PathBuf>,
    pub(super) env: BTreeMap<String, String>,
    /// The versions that were asked for.
    pub(super) pins: String,
}

impl Receipt {
    pub(super) fn path(state: &StateDir, name: &str) -> PathBuf {
        state.server(name).join("receipt.json")
    }

    pub(super) fn read(state: &StateDir, name: &str) -> Option<Self> {
        let receipt: Self =
            serde_json::from_slice(&std::fs::read(Self::path(state, name)).ok()?).ok()?;
        (!receipt.command.is_empty() && receipt.command.iter().all(|part| part.exists()))
            .then_some(receipt)
    }

    pub(super) fn into_program(mut self, toolchain: &Toolchain) -> Program {
        let mut env = toolchain.0.clone();
        env.append(&mut self.env);
        let path = env::split_paths(env.get("PATH").map_or("", String::as_str)).chain(self.tools);
        if let Ok(path) = env::join_paths(path.filter(|folder| folder.is_absolute())) {
            env.insert("PATH".to_owned(), path.to_string_lossy().into_owned());
        }
        Program { executable: self.command.remove(0), leading_arguments: self.command, env }
    }
}

/// An executable, with the environment in which it runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Program {
    pub(crate) executable: PathBuf,
    leading_arguments: Vec<PathBuf>,
    pub(super) env: BTreeMap<String, String>,
}

impl Program {
    pub(super) fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.executable);
        for name in TOOLCHAIN_VARIABLES {
            command.env_remove(name);
        }
        // A proxy would download the toolchain that a project asks for.
        command.env("RUSTUP_AUTO_INSTALL", "0");
        command.args(&self.leading_arguments).envs(&self.env).current_dir(folder);
        command
    }

    /// Whether it passes the probe of its spec, if that has one.
    pub(crate) async fn works(&self, spec: &Spec, folder: &Path) -> bool {
        let Some(arguments) = &spec.probe else { return true };
        let mut command = self.command(folder);
        command.args(arguments);
        let Ok((mut process, _pipes)) = ProcessGroup::spawn(command) else { return false };
        matches!(tokio::time::timeout(PROBE_LIMIT, process.wait()).await, Ok(Ok(status)) if status.success())
    }
}

/// The programs that could serve as a checker.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Candidates {
    /// The best first: the user's own, then the one that `install` got.
    pub(crate) programs: Vec<Program>,
    /// One that was passed over because the agent can write it.
    pub(crate) in_project: Option<PathBuf>,
}

impl Candidates {
    /// Nothing inside `project` is a candidate, unless it is in the state folder.
    pub(crate) fn find(
        spec: &Spec,
        toolchain: &Toolchain,
        state: &StateDir,
        folder: &Path,
        project: Option<&Path>,
    ) -> Self {
        let mut candidates = Self::default();
        let Some(name) = spec.command.first() else { return candidates };
        let path = spec
            .amendments
            .env
            .as_ref()
            .and_then(|env| env.get("PATH"))
            .or(toolchain.0.get("PATH"));
        for executable in which::which_in_all(name, path, folder).into_iter().flatten() {
            let places = [real_path(executable.parent().unwrap_or(folder)), real_path(&executable)];
            let is_writable = |place: &PathBuf| {
                project.is_some_and(|project| place.starts_with(project))
                    && !place.starts_with(real_path(state.path()))
            };
            if places.iter().any(is_writable) {
                candidates.in_project.get_or_insert(executable);
            } else {
                candidates.programs.push(
                    Receipt { command: vec![executable], ..Receipt::default() }
                        .into_program(toolchain),
                );
            }
        }
        let installed = spec.built_in().filter(|known| known.command[0] == *name);
        let receipt = installed.and_then(|known| Receipt::read(state, &known.name));
        candidates.programs.extend(receipt.map(|receipt| receipt.into_program(toolchain)));
        candidates
    }

    pub(crate) async fn first_working(&self, spec: &Spec, folder: &Path) -> Option<&Program> {
        for program in &self.programs {
            if program.works(spec, folder).await {
                return Some(program);
            }
        }
        None
    }

    /// Why files like `file` go unchecked, and what to do about it.
    pub(crate) fn explain_absence(&self, spec: &Spec, file: &Path) -> String {
        let files = match spec.language_id(file).and(file.extension()) {
            Some(extension) => format!(".{} files", extension.display()),
            None => "its files".to_owned(),
        };
        let known = spec
            .built_in()
            .filter(|known| !known.install.is_empty() && known.command[0] == spec.command[0]);
        let remedy = match known.and_then(|known| known.languages.first()) {
            Some(language) => format!("run `aftercheck install {language}`"),
            None => format!("install `{}` or correct its command", spec.command[0]),
        };
        let cause = match &self.in_project {
            Some(path) => format!("{} is inside the project and is not run", path.display()),
            None => format!("{} is not installed", spec.name),
        };
        format!("{cause}, so {files} are not checked; ask the user to {remedy}")
    }
}
