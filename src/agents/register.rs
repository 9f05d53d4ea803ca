//! Puts aftercheck's hooks into an agent's settings, and takes them out.

mod command;
mod file;
mod settings;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) use self::command::Executable;
pub(crate) use self::file::Rewrite;
use super::hook::FOR_GUESTS;
use super::{Agent, Moment};
use crate::config::Config;
use crate::model::escape::visible_path;

const PLUGIN: &str = include_str!("plugin.js");
/// Well above the default limits, so that an entry need not change when those do.
const LEAST_TIMEOUT_SECS: u64 = 60;

/// How a hook file lists the commands for one event.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Layout {
    /// `[{"hooks": [{"type": "command", "command": …}]}]`
    Grouped,
    /// `[{"command": …}]`
    Flat,
    /// `[{"type": "command", "bash": …, "powershell": …}]`
    ByShell,
    Plugin,
}

#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    Project(&'a Path),
    User,
}

impl Agent {
    pub(crate) fn file(&self, scope: Scope<'_>) -> Result<PathBuf> {
        Ok(match scope {
            Scope::Project(root) => root.join(&self.project_file),
            Scope::User => self.user_folder()?.join(&self.user_file),
        })
    }

    /// What it takes to have exactly our current hooks in its file.
    pub(crate) fn register(
        &self,
        scope: Scope<'_>,
        program: &Executable,
        config: &Config,
    ) -> Result<Rewrite> {
        let seconds = config.edit_limit().max(config.stop_limit()).as_secs() + 5;
        let seconds = seconds.max(LEAST_TIMEOUT_SECS);
        self.rewrite(scope, |old| {
            Ok(Some(match self.layout {
                Layout::Plugin => plugin(old, program, seconds)?,
                _ => settings::add(old.unwrap_or_default(), self, &self.entries(program, seconds))?,
            }))
        })
    }

    pub(crate) fn unregister(&self, scope: Scope<'_>) -> Result<Rewrite> {
        let rewrite = self.rewrite(scope, |old| match (old, self.layout) {
            (None, _) => Ok(None),
            (Some(old), Layout::Plugin) => Ok((!is_our_plugin(old)).then(|| old.to_owned())),
            (Some(old), _) => settings::remove(old, self),
        });
        rewrite.map(Rewrite::undoing)
    }

    /// The executables that our hooks in its file name. Empty if there are no such hooks.
    pub(crate) fn registered_programs(&self, scope: Scope<'_>) -> Result<Vec<String>> {
        let mut programs = Vec::new();
        self.rewrite(scope, |old| {
            programs = match (old, self.layout) {
                (None, _) => Vec::new(),
                (Some(old), Layout::Plugin) => Vec::from_iter(plugin_program(old)),
                (Some(old), _) => settings::programs(old, self)?,
            };
            Ok(None)
        })?;
        Ok(programs)
    }

    pub(super) fn is_registered(&self, root: &Path) -> bool {
        let is_there = |scope| self.registered_programs(scope).is_ok_and(|found| !found.is_empty());
        is_there(Scope::Project(root)) || is_there(Scope::User)
    }

    fn rewrite(
        &self,
        scope: Scope<'_>,
        change: impl FnOnce(Option<&str>) -> Result<Option<String>>,
    ) -> Result<Rewrite> {
        let path = self.file(scope)?;
        Rewrite::plan(&path, change)
            .with_context(|| format!("{} was left as it is", visible_path(&path)))
    }

    /// One for each event, in the order of a session.
    fn entries(&self, program: &Executable, seconds: u64) -> Vec<(&str, Value)> {
        let mut events = Vec::from_iter(&self.events);
        events.sort_by_key(|(_, moment)| **moment);
        events.retain(|(name, _)| !self.unregistered.contains(name) || !self.guests.is_empty());
        let entry = |event: &String, moment| {
            let mut arguments = vec!["hook", &self.name, event];
            // Its guests have no event for a batch.
            arguments.extend(self.unregistered.contains(event).then_some(FOR_GUESTS));
            let mut entry = match self.layout {
                Layout::ByShell => json!({
                    "type": "command",
                    "bash": program.in_sh(&arguments, moment == Moment::Before),
                    "powershell": program.in_powershell(&arguments),
                }),
                Layout::Flat => json!({"command": program.in_the_usual_shell(&arguments, false)}),
                _ => {
                    let must_succeed = moment == Moment::Before && !self.guests.is_empty();
                    json!({"type": "command", "command": program.in_the_usual_shell(&arguments, must_succeed)})
                }
            };
            // The agents give the end of a session a short limit of their own.
            if moment != Moment::End {
                let key = if self.layout == Layout::ByShell { "timeoutSec" } else { "timeout" };
                entry[key] = (seconds * if self.milliseconds { 1000 } else { 1 }).into();
            }
            entry
        };
        events.into_iter().map(|(event, &moment)| (event.as_str(), entry(event, moment))).collect()
    }
}

fn plugin(old: Option<&str>, program: &Executable, seconds: u64) -> Result<String> {
    ensure!(
        old.is_none_or(is_our_plugin),
        "aftercheck did not write it; move it away, and run this again"
    );
    let text = PLUGIN
        .replace("\r\n", "\n")
        .replace("PROGRAM = \"aftercheck\"", &format!("PROGRAM = {}", json!(program.name())))
        .replace("TIMEOUT_MS = 60000", &format!("TIMEOUT_MS = {}", seconds * 1000));
    Ok(if old.is_some_and(|old| old.contains("\r\n")) { text.replace('\n', "\r\n") } else { text })
}

fn is_our_plugin(text: &str) -> bool {
    text.lines().next() == PLUGIN.lines().next()
}

fn plugin_program(text: &str) -> Option<String> {
    let literal = text.lines().find_map(|line| line.strip_prefix("const PROGRAM = "))?;
    serde_json::from_str(literal.trim_end_matches(';')).ok().filter(|_| is_our_plugin(text))
}
