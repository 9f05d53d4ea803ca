//! What the hook processes of one session share, in a folder below `visits/` in the state folder.
//!
//! Its files name the workspaces that the session has changed, which must all hear of the start and
//! end of its turns. `starts/` lists the workspaces that heard of each open command, and `marks/`
//! holds flags as empty files.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::name_hash::NameHash;
use crate::config::{StateDir, write_atomically};

pub(super) struct SessionFolder(PathBuf);

impl SessionFolder {
    pub(super) fn of(session: &str) -> Self {
        Self(StateDir::from_environment().path().join("visits").join(file_name(session)))
    }

    pub(super) fn add_root(&self, root: &Path) {
        let file = self.0.join(NameHash::default().path(root).hex());
        if !file.exists() {
            // Without a state folder there is no daemon to tell either.
            let _ = write_atomically(&file, root.to_string_lossy().as_bytes());
        }
    }

    /// Remembers which workspaces heard of a command's start.
    pub(super) fn note_start(&self, call: &str, roots: &[PathBuf]) {
        let _ = write_atomically(
            &self.start_file(call),
            &serde_json::to_vec(roots).unwrap_or_default(),
        );
    }

    pub(super) fn start(&self, call: &str) -> Option<Vec<PathBuf>> {
        let mut roots: Vec<PathBuf> =
            serde_json::from_slice(&fs::read(self.start_file(call)).ok()?).ok()?;
        roots.retain(|root| root.is_dir());
        Some(roots).filter(|roots| !roots.is_empty())
    }

    pub(super) fn forget_start(&self, call: &str) {
        let _ = fs::remove_file(self.start_file(call));
    }

    pub(super) fn mark(&self, name: &str) {
        let _ = write_atomically(&self.mark_file(name), b"");
    }

    pub(super) fn has_mark(&self, name: &str) -> bool {
        self.mark_file(name).exists()
    }

    pub(super) fn take_mark(&self, name: &str) -> bool {
        fs::remove_file(self.mark_file(name)).is_ok()
    }

    fn mark_file(&self, name: &str) -> PathBuf {
        self.0.join("marks").join(file_name(name))
    }

    fn start_file(&self, call: &str) -> PathBuf {
        self.0.join("starts").join(file_name(call))
    }

    pub(super) fn roots(&self) -> impl Iterator<Item = PathBuf> {
        let files = fs::read_dir(&self.0).into_iter().flatten().flatten();
        files
            .filter_map(|file| fs::read_to_string(file.path()).ok())
            .map(PathBuf::from)
            .filter(|root| root.is_dir())
    }

    pub(super) fn forget(&self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// An agent's ids may hold any character, so a hash stands for them.
fn file_name(id: &str) -> String {
    NameHash::default().text(id).hex()
}
