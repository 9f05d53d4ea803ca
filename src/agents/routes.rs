//! Which workspaces an event concerns.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::payload::Hook;
use super::session_folder::SessionFolder;
use crate::daemon::protocol::Event;
use crate::daemon::root;
use crate::model::tool_call::ToolCall;

/// Each workspace with its part of the event.
pub(super) fn routes(hook: &Hook, here: &Path) -> BTreeMap<PathBuf, Event> {
    let folder = SessionFolder::of(&hook.session.session);
    // If the workspace was deleted, `here` is some folder above it and gets no event.
    let here = (hook.working_dir.exists() || here.join(".git").exists()).then(|| here.to_owned());
    let everywhere = || folder.roots().chain(here.clone()).collect::<Vec<_>>();
    let parts = |call: &ToolCall| {
        if !call.paths().is_empty() {
            return split(call, &hook.working_dir);
        }
        // A command may write in any of the session's workspaces. Its end goes to those that heard
        // of its start, since it may have changed the working directory.
        let roots = match hook.event {
            _ if !call.may_change_files() => None,
            Event::BeforeTool(_) => {
                Some(everywhere()).inspect(|roots| folder.note_start(call.id(), roots))
            }
            Event::ToolEnded(_) => folder.start(call.id()),
            _ => folder.start(call.id()).inspect(|_| folder.forget_start(call.id())),
        };
        let roots = roots.unwrap_or_else(|| Vec::from_iter(here.clone()));
        roots.into_iter().map(|root| (root, call.clone())).collect()
    };
    let each = |call, event: fn(ToolCall) -> Event| {
        parts(call).into_iter().map(|(root, part)| (root, event(part))).collect()
    };
    match &hook.event {
        Event::BeforeTool(call) => each(call, Event::BeforeTool),
        Event::ToolEnded(call) => each(call, Event::ToolEnded),
        Event::AfterTools(calls) => {
            let mut by_root: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for (call, outcome) in calls {
                for (root, part) in parts(call) {
                    by_root.entry(root).or_default().push((part, *outcome));
                }
            }
            by_root.into_iter().map(|(root, calls)| (root, Event::AfterTools(calls))).collect()
        }
        event => {
            let routes = everywhere().into_iter().map(|root| (root, event.clone())).collect();
            if *event == Event::End {
                folder.forget();
            }
            routes
        }
    }
}

/// Splits a call by workspace, since one patch may name files of several.
fn split(call: &ToolCall, working_dir: &Path) -> BTreeMap<PathBuf, ToolCall> {
    let mut by_root: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for path in call.paths() {
        by_root.entry(root::of(path, working_dir)).or_default().push(path.clone());
    }
    by_root.into_iter().map(|(root, paths)| (root, call.narrowed_to(paths))).collect()
}
