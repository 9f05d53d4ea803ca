//! `aftercheck trust`. It is never a daemon request or a tool, since an agent could make those.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Exit, open_workspace, say, workspace_root};
use crate::config::trust::{Pins, Privileges, Trust};
use crate::config::{Config, StateDir};
use crate::model::escape::{one_line, visible_path};

pub(super) async fn run(yes: bool) -> Result<Exit> {
    let (root, state) = (workspace_root()?, StateDir::from_environment());
    let privileges = privileges(&root).await?;
    if privileges.keys.is_empty() && privileges.files.is_empty() {
        return say("This project has no commands or servers of its own to trust.")
            .map(|()| Exit::Success);
    }
    let pins = Pins::from(&privileges);
    say(format!("{} asks to run these with your rights:", visible_path(&root)))?;
    list(&privileges, &root)?;
    if Trust::read(&state, &root).covers(&privileges) {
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
    Trust::grant(&state, &root, pins).context("cannot save the trust record")?;
    say("Trusted, until they change.").map(|()| Exit::Success)
}

pub(super) fn revoke() -> Result<Exit> {
    match std::fs::remove_file(Trust::path(&StateDir::from_environment(), &workspace_root()?)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
        _ => say("Nothing of this project is trusted.").map(|()| Exit::Success),
    }
}

/// All that would run if the project were trusted.
pub(super) async fn privileges(root: &Path) -> Result<Privileges> {
    let mut privileges = Privileges::default();
    let config = Config::load_if(root, |asked| {
        privileges = asked.clone();
        true
    })?;
    ensure!(!config.restricted, "`restricted` is set in your configuration, so nothing is trusted");
    for post in open_workspace(root, config)?.posts().await {
        let candidates = [&post.wanted.1, &post.slot.candidates];
        privileges.files.extend(candidates.into_iter().filter_map(|it| it.in_project.clone()));
    }
    Ok(privileges)
}

pub(super) fn list(privileges: &Privileges, root: &Path) -> Result<()> {
    let keys = privileges.keys.iter().map(|(key, value)| format!("{key} = {value}"));
    let files = privileges.files.iter().map(|it| visible_path(it.strip_prefix(root).unwrap_or(it)));
    keys.chain(files).try_for_each(|line| say(format!("  {}", one_line(&line))))
}

pub(super) fn confirm(question: &str) -> Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
