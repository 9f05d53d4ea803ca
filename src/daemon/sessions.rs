//! A workspace's sessions by id. Their records are saved, so that they outlive the daemon.
//! Everything here blocks.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::protocol::SessionId;
use super::session_file;
use crate::config::write_without_flushing;
use crate::model::digest;
use crate::session::Session;
use crate::workspace::Workspace;

/// Not every agent says when a session ends. One that is put away comes back from its record.
const MAX_LIVE: usize = 64;

pub(super) struct Sessions {
    folder: PathBuf,
    live: Mutex<HashMap<SessionId, Live>>,
}

struct Live {
    session: Session,
    /// The digest of what was last saved of it.
    saved: u64,
    used: Instant,
}

impl Sessions {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, live: Mutex::default() }
    }

    /// The session with this id, seeing the workspace as this caller does.
    pub(super) fn get(&self, id: &SessionId, workspace: &Workspace, spent: Duration) -> Session {
        let resume = || {
            let session = workspace.session();
            let saved = session_file::from_json(&fs::read(self.file(id)).unwrap_or_default());
            *session.state().lock() = saved.unwrap_or_default();
            let json = session_file::to_json(&session.state().lock());
            Live { saved: digest(&json), session, used: Instant::now() }
        };
        let mut all = self.live.lock();
        let live = all.entry(id.clone()).or_insert_with(resume);
        live.used = Instant::now();
        let session = live.session.for_caller(&workspace.cx, spent);
        let oldest = all.iter().min_by_key(|(_, live)| live.used).map(|(id, _)| id.clone());
        let surplus = oldest.filter(|_| all.len() > MAX_LIVE);
        drop(all);
        self.put_away(|live| Some(live) == surplus.as_ref());
        session
    }

    pub(super) fn len(&self) -> usize {
        self.live.lock().len()
    }

    /// What goes on in the background is not saved as it happens, as it can be done again.
    pub(super) fn save(&self, id: &SessionId) {
        if let Some(live) = self.live.lock().get_mut(id) {
            self.write(id, live);
        }
    }

    /// Saves a session and ends its work and its open calls, and those of its subagents.
    pub(super) fn close(&self, id: &SessionId) {
        self.put_away(|live| live == id || (id.subagent.is_none() && live.session == id.session));
    }

    pub(super) fn close_all(&self) {
        self.put_away(|_| true);
    }

    fn put_away(&self, is_meant: impl Fn(&SessionId) -> bool) {
        for (id, mut live) in self.live.lock().extract_if(|id, _| is_meant(id)) {
            self.write(&id, &mut live);
        }
    }

    fn write(&self, id: &SessionId, live: &mut Live) {
        let json = session_file::to_json(&live.session.state().lock());
        if digest(&json) != live.saved {
            match write_without_flushing(&self.file(id), &json) {
                Ok(()) => live.saved = digest(&json),
                Err(error) => {
                    tracing::warn!("cannot save a session in {}: {error}", self.folder.display());
                }
            }
        }
    }

    fn file(&self, id: &SessionId) -> PathBuf {
        self.folder.join(id.file_name())
    }
}
