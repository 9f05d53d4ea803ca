//! A restart of the daemon, for this package's own tests. It is no part of the API.

use crate::daemon::session_file::{from_json, to_json};
use crate::session::Session;
use crate::workspace::Workspace;

/// The session that a new daemon for `workspace` would load, had `session` just been saved.
pub fn saved_and_loaded(session: &Session, workspace: &Workspace) -> Option<Session> {
    let loaded = workspace.session();
    *loaded.state().lock() = from_json(&to_json(&session.state().lock()))?;
    Some(loaded)
}
