//! The folder for everything that aftercheck writes.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use etcetera::BaseStrategy;

use super::Config;
use crate::model::digest;

/// The layout of the state folder. Nothing is created until it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StateDir(PathBuf);

impl StateDir {
    pub(crate) fn of(config: &Config) -> Self {
        config.state_dir.as_deref().map_or_else(Self::from_environment, Self::at)
    }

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

    /// The log and the session records of the workspace at `root`.
    #[cfg(feature = "cli")]
    pub(crate) fn workspace(&self, root: &Path) -> PathBuf {
        self.0.join("workspaces").join(folder_name(root))
    }
}

fn folder_name(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(24).collect();
    format!("{name}-{:016x}", digest(root))
}

/// Creates a folder and its missing parents, for their user alone.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file for appending, and if need be makes it and its folder, for their user alone.
pub(crate) fn private_file(path: &Path) -> io::Result<fs::File> {
    create_private_dir(path.parent().unwrap_or(path))?;
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).read(true).append(true).open(path)
}

/// Replaces a file so that a reader sees the old bytes or the new, never a part.
#[cfg(feature = "cli")]
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    create_private_dir(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    io::Write::write_all(&mut file, bytes)?;
    file.persist(path)?;
    Ok(())
}
