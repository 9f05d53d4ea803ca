//! Where, and for whom, checkers run.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::StateDir;
use crate::disk::{is_too_broad, real_path};

/// The variables that decide which tools run and what they see.
#[rustfmt::skip]
pub(crate) const TOOLCHAIN_VARIABLES: [&str; 31] = [
    "PATH", "NODE_PATH",
    "VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "PYTHONPATH", "PYENV_VERSION",
    "UV_PROJECT_ENVIRONMENT", "POETRY_CACHE_DIR", "POETRY_VIRTUALENVS_PATH",
    "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "RUSTFLAGS", "RUSTC_WRAPPER",
    "GOROOT", "GOPATH", "GOMODCACHE", "GOFLAGS", "GOOS", "GOARCH", "GOWORK", "CGO_ENABLED",
    "CC", "CXX", "CPATH", "SDKROOT",
    "JAVA_HOME", "GEM_HOME", "DOTNET_ROOT", "OPAM_SWITCH_PREFIX",
];

/// One caller's toolchain variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Toolchain(pub(crate) BTreeMap<String, String>);

impl Toolchain {
    pub(crate) fn of_this_process() -> Self {
        let value = |name: &&str| {
            Some(((*name).to_owned(), env::var_os(name)?.to_string_lossy().into_owned()))
        };
        Self(TOOLCHAIN_VARIABLES.iter().filter_map(value).collect())
    }

    pub(crate) fn path(&self, name: &str) -> Option<&Path> {
        self.0.get(name).filter(|value| !value.is_empty()).map(Path::new)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub(crate) workspace: PathBuf,
    pub(crate) state: StateDir,
    pub(crate) toolchain: Toolchain,
    pub(crate) is_restricted: bool,
    /// Whether what lies in the workspace runs only if trusted.
    pub(crate) needs_trust: bool,
}

impl Site {
    /// Whether an agent that may write the project decides what is at `path`.
    pub(crate) fn is_the_projects(&self, path: &Path) -> bool {
        self.test_for_the_projects()(path)
    }

    /// The same for many paths.
    pub(super) fn test_for_the_projects(&self) -> impl Fn(&Path) -> bool {
        // A worktree inside another is written by the same agent.
        let above = self.workspace.ancestors().take_while(|folder| !is_too_broad(folder));
        let tops = above.filter(|folder| *folder == self.workspace || folder.join(".git").exists());
        let (top, state) = (tops.last().filter(|_| self.needs_trust), real_path(self.state.path()));
        move |path| {
            let Some(top) = top else { return false };
            // A link may lead into the project, or out of it.
            let places =
                [path.to_owned(), real_path(path.parent().unwrap_or(path)), real_path(path)];
            places.iter().any(|place| place.starts_with(top) && !place.starts_with(&state))
        }
    }
}

/// The variables without which a process of ours would not share its caller's state and servers.
#[cfg(feature = "cli")]
pub(crate) fn variables_that_matter() -> impl Iterator<Item = &'static str> {
    let ours = [
        "AFTERCHECK_HOME",
        "AFTERCHECK_CONFIG",
        "AFTERCHECK_DISABLE",
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
    ];
    ours.into_iter().chain(TOOLCHAIN_VARIABLES)
}
