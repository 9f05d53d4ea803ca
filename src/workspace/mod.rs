//! A project's files and the checkers that look at them.

pub(crate) mod authors;
mod baselines;
pub(crate) mod check;
pub(crate) mod compare;
#[cfg(feature = "cli")]
pub(crate) mod examine;
mod health;
pub(crate) mod lease;
mod lookup;
pub(crate) mod pool;
pub(crate) mod question;
pub(crate) mod rings;
pub(crate) mod routes;
mod siblings;
pub(crate) mod tree;
mod upkeep;
mod what_if;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::Gitignore;
use parking_lot::Mutex;

use self::pool::Pool;
use self::tree::Tree;
pub(crate) use crate::blocking::unblock;
use crate::checkers::catalog::Catalog;
use crate::checkers::discovery::site::{Site, Toolchain};
use crate::config::{Config, ConfigError, StateDir};
use crate::disk;
use crate::store::Store;

/// Why a workspace could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WorkspaceError {
    /// The root does not exist, or is a file.
    #[error("{} is not a folder", .0.display())]
    NotAFolder(PathBuf),
    /// The configuration cannot be used.
    #[error(transparent)]
    Config(#[from] ConfigError),
}

/// A project folder with its language servers, each started when first needed.
///
/// Clones and [sessions](Self::session) share the servers, which end when the last is dropped.
#[derive(Clone)]
pub struct Workspace {
    shared: Arc<Shared>,
    caller: Arc<Caller>,
}

struct Shared {
    root: PathBuf,
    /// `None` until the first look.
    tree: Mutex<Option<Tree>>,
    pool: Pool,
    store: Store,
}

/// What can differ between two users of one workspace.
struct Caller {
    config: Config,
    catalog: Catalog,
    exclusions: Gitignore,
    site: Site,
}

impl Workspace {
    /// Takes stock of the files under `root`, so that later edits can be told from what was there.
    /// Starts no server.
    pub async fn open(root: impl AsRef<Path>, config: Config) -> Result<Self, WorkspaceError> {
        let workspace = Self::unscanned(root.as_ref(), config, Toolchain::of_this_process())?;
        if workspace.config().enabled {
            workspace.look(Vec::new(), |_, _| ()).await;
        }
        Ok(workspace)
    }

    pub(crate) fn unscanned(
        root: &Path,
        config: Config,
        toolchain: Toolchain,
    ) -> Result<Self, WorkspaceError> {
        let real = dunce::canonicalize(root).ok().filter(|root| root.is_dir());
        let root = real.ok_or_else(|| WorkspaceError::NotAFolder(root.to_owned()))?;
        let caller = Arc::new(Caller::new(&root, config, toolchain)?);
        let shared =
            Shared { root, tree: Mutex::new(None), pool: Pool::default(), store: Store::new() };
        Ok(Self { shared: Arc::new(shared), caller })
    }

    /// The same workspace, as seen by a caller with another configuration or toolchain.
    #[cfg(feature = "cli")]
    pub(crate) fn for_caller(
        &self,
        config: Config,
        toolchain: Toolchain,
    ) -> Result<Self, ConfigError> {
        let caller = Arc::new(Caller::new(self.root(), config, toolchain)?);
        Ok(Self { shared: Arc::clone(&self.shared), caller })
    }

    /// The root, with links resolved.
    pub fn root(&self) -> &Path {
        &self.shared.root
    }

    /// The latest results for the saved files. They outlive the servers that found them.
    pub fn store(&self) -> &Store {
        &self.shared.store
    }

    /// Stops the servers politely and waits for that. A later check starts them again.
    pub async fn shut_down(&self) {
        self.shared.pool.shut_down().await;
    }

    pub(crate) fn config(&self) -> &Config {
        &self.caller.config
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        &self.caller.catalog
    }

    pub(crate) fn site(&self) -> &Site {
        &self.caller.site
    }

    /// The one name of a path that is absolute or relative to the root.
    pub(crate) fn resolve(&self, path: &Path) -> PathBuf {
        disk::real_path(&self.root().join(path))
    }

    /// Whether a file lies under the root and is not excluded.
    pub(crate) fn includes(&self, path: &Path) -> bool {
        let is_excluded = |relative| {
            self.caller.exclusions.matched_path_or_any_parents(relative, false).is_ignore()
        };
        path.strip_prefix(self.root()).is_ok_and(|relative| !is_excluded(relative))
    }

    /// Whether any checker reads this file.
    pub(crate) fn is_source(&self, path: &Path) -> bool {
        self.catalog().specs().iter().any(|spec| spec.reads(path))
    }

    /// Whether any checker checks this file.
    pub(crate) fn is_claimed(&self, path: &Path) -> bool {
        self.catalog().specs().iter().any(|spec| spec.claims(path))
    }

    /// Whether it is worth saying that this file cannot be checked, as it is not for a data file.
    pub(crate) fn is_essential(&self, path: &Path) -> bool {
        self.catalog().specs().iter().any(|spec| spec.claims(path) && !spec.optional)
    }

    /// A path as the model and the user know it.
    pub(crate) fn name(&self, path: &Path) -> String {
        crate::model::escape::visible_path(path.strip_prefix(self.root()).unwrap_or(path))
    }
}

impl Caller {
    fn new(root: &Path, config: Config, toolchain: Toolchain) -> Result<Self, ConfigError> {
        Ok(Self {
            catalog: Catalog::new(&config)?,
            exclusions: config.exclusions(root)?,
            site: Site {
                workspace: root.to_owned(),
                state: StateDir::of(&config),
                toolchain,
                is_restricted: config.restricted,
                needs_trust: true,
            },
            config,
        })
    }
}

impl std::fmt::Debug for Workspace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Workspace").field("root", &self.root()).finish_non_exhaustive()
    }
}
