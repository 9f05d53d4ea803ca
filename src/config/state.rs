//! The folder for everything that aftercheck writes.

use std::env;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use super::housekeeping::{self, BuildLock};
use super::name_hash::NameHash;

/// The layout of the state folder. Nothing is created until it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StateDir(PathBuf);

impl StateDir {
    pub(crate) fn from_environment() -> Self {
        let named = env::var_os("AFTERCHECK_HOME").filter(|path| !path.is_empty());
        let platform =
            || etcetera::choose_base_strategy().map_or_else(|_| env::temp_dir(), |f| f.data_dir());
        Self::at(&named.map_or_else(|| platform().join("aftercheck"), PathBuf::from))
    }

    pub(crate) fn at(path: &Path) -> Self {
        Self(std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// Where one server is installed.
    pub(crate) fn server(&self, name: &str) -> PathBuf {
        self.0.join("servers").join(name)
    }

    /// Where checkers keep their output for the project at `root`.
    pub(crate) fn build(&self, root: &Path) -> PathBuf {
        self.0.join("build").join(folder_name(root))
    }

    /// The part of that folder for what one checker writes.
    pub(crate) fn checker_build(&self, root: &Path, checker: Option<&str>) -> PathBuf {
        self.build(root).join(format!("{:x}", NameHash::default().optional_text(checker).finish()))
    }

    /// Keeps the build folder of the project at `root` from being removed. `None` if that folder
    /// cannot be written, which its checker will report.
    pub(crate) fn claim_build(&self, root: &Path) -> Option<BuildLock> {
        BuildLock::take(&self.build(root))
    }

    /// Removes expired state and excess build folders: at most once an hour, on a detached thread.
    pub(crate) fn tidy_in_background(&self, build_budget_mb: u64) {
        housekeeping::tidy_in_background(&self.0, build_budget_mb);
    }

    /// The log and the session records of the workspace at `root`.
    #[cfg(feature = "cli")]
    pub(crate) fn workspace(&self, root: &Path) -> PathBuf {
        self.0.join("workspaces").join(folder_name(root))
    }
}

fn folder_name(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(24).collect();
    format!("{name}-{}", NameHash::default().path(root).hex())
}
