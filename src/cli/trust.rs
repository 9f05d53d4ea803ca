//! `aftercheck trust`. It is never a daemon request or a tool, since an agent could make those.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::context::{open_workspace, workspace_root};
use super::exit::Exit;
use super::inventory::choices;
use super::terminal::{confirm, say};
use crate::config::trust::{HashedPrivileges, Privileges, Trust};
use crate::config::{Config, StateDir};
use crate::model::escape::{one_line, visible_path};

pub(super) fn run(yes: bool) -> Result<Exit> {
    let root = workspace_root()?;
    let privileges = privileges(&root)?;
    if privileges.is_empty() {
        say("This project has no commands or servers of its own to trust.")?;
        return Ok(Exit::Success);
    }
    grant(&root, &privileges, yes)
}

/// The trust step of `init`. It prints nothing if there is nothing new to trust.
pub(super) fn offer(root: &Path, is_dry_run: bool, yes: bool) -> Result<()> {
    let privileges = privileges(root)?;
    if privileges.is_empty() || Trust::read(&StateDir::from_environment(), root).covers(&privileges)
    {
        return Ok(());
    }
    say("")?;
    if is_dry_run { list(&privileges, root) } else { grant(root, &privileges, yes).map(drop) }
}

fn grant(root: &Path, privileges: &Privileges, yes: bool) -> Result<Exit> {
    let (state, hashed) = (StateDir::from_environment(), HashedPrivileges::from(privileges));
    list(privileges, root)?;
    if Trust::read(&state, root).covers(privileges) {
        return say("They are trusted already.").map(|()| Exit::Success);
    }
    if !yes {
        ensure!(
            io::stdin().is_terminal(),
            "there is no terminal to ask on; to trust them, add `--yes`"
        );
        if !confirm("Trust them until they change?")? {
            return say("Nothing was trusted.").map(|()| Exit::Failure);
        }
    }
    Trust::grant(&state, root, hashed).context("cannot save the trust record")?;
    say("Trusted, until they change.").map(|()| Exit::Success)
}

pub(super) fn revoke() -> Result<Exit> {
    match std::fs::remove_file(Trust::path(&StateDir::from_environment(), &workspace_root()?)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
        _ => say("Nothing of this project is trusted.").map(|()| Exit::Success),
    }
}

/// All that would run if the project were trusted.
fn privileges(root: &Path) -> Result<Privileges> {
    let mut privileges = Privileges::default();
    let config = Config::load_if(root, |asked| {
        privileges = asked.clone();
        true
    })?;
    ensure!(!config.restricted, "`restricted` is set in your configuration, so nothing is trusted");
    for choice in choices(&open_workspace(root, config)?.cx) {
        let candidates = [&choice.wanted.1, &choice.slot.candidates];
        privileges.files.extend(candidates.into_iter().filter_map(|it| it.in_project.clone()));
    }
    Ok(privileges)
}

fn list(privileges: &Privileges, root: &Path) -> Result<()> {
    say(format!("{} asks to run these with your rights:", visible_path(root)))?;
    let keys = privileges.keys.iter().map(|(key, value)| format!("{key} = {value}"));
    let files = privileges.files.iter().map(|it| visible_path(it.strip_prefix(root).unwrap_or(it)));
    keys.chain(files).try_for_each(|line| say(format!("  {}", one_line(&line))))
}
