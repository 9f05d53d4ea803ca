//! A workspace's sessions by id. Their records are saved, so that they outlive the daemon.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use parking_lot::Mutex;

use super::protocol::SessionId;
use crate::config::{remove_expired, write_atomically};
use crate::model::digest;
use crate::session::Session;
use crate::workspace::Workspace;

pub(super) struct Sessions {
    folder: PathBuf,
    /// Each with the digest of what was last saved of it.
    live: Mutex<HashMap<SessionId, (Session, u64)>>,
}

impl Sessions {
    pub(super) fn new(folder: PathBuf) -> Self {
        remove_expired(&folder);
        Self { folder, live: Mutex::default() }
    }

    /// The session with this id, seeing the workspace as this caller does.
    pub(super) fn get(&self, id: &SessionId, workspace: &Workspace) -> Session {
        let resume = || {
            let saved =
                fs::read(self.file(id)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
            let session = Session::resume(workspace, saved.unwrap_or_default());
            let digest = digest(&session.to_json());
            (session, digest)
        };
        self.live.lock().entry(id.clone()).or_insert_with(resume).0.in_view_of(workspace)
    }

    pub(super) fn len(&self) -> usize {
        self.live.lock().len()
    }

    /// Writes the records that have changed.
    pub(super) fn save(&self) {
        for (id, (session, saved)) in self.live.lock().iter_mut() {
            let json = session.to_json();
            if std::mem::replace(saved, digest(&json)) != *saved
                && let Err(error) = write_atomically(&self.file(id), &json)
            {
                tracing::warn!("cannot save a session in {}: {error}", self.folder.display());
            }
        }
    }

    /// Saves a session and ends its work and its open calls, and those of its subagents.
    pub(super) fn close(&self, id: &SessionId) {
        self.save();
        self.live
            .lock()
            .retain(|live, _| live.session != id.session || (id.subagent.is_some() && live != id));
    }

    pub(super) fn close_all(&self) {
        self.save();
        self.live.lock().clear();
    }

    fn file(&self, id: &SessionId) -> PathBuf {
        self.folder.join(format!("{:016x}.json", digest(id)))
    }
}
