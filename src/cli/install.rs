//! `aftercheck install`.

use std::path::PathBuf;

use anyhow::Result;

use super::context::{open_workspace, workspace_root};
use super::exit::Exit;
use super::inventory::{Choice, choices};
use super::terminal::{complain, say, spinner};
use crate::checkers::discovery::node::package_near;
use crate::checkers::discovery::program::Source;
use crate::checkers::discovery::release::is_too_old;
use crate::checkers::install::{Installable, Installed};
use crate::checkers::language::is_a_component;
use crate::config::{Config, StateDir};
use crate::pool::quicker_rival;

pub(super) async fn run(names: &[String]) -> Result<Exit> {
    let mut servers = match names {
        [] => needed().await?,
        names => names.iter().map(|name| Installable::named(name)).collect::<Result<_>>()?,
    };
    servers.sort_by_key(|server| server.name());
    servers.dedup_by_key(|server| server.name());
    let state = StateDir::from_environment();
    let mut exit = Exit::Success;
    for server in servers {
        let name = server.name();
        let progress = spinner(format!("installing {name}"))?;
        let result = server.install(&state, &|step| {
            progress.set_message(format!("installing {name} with {step}"));
        });
        drop(progress);
        match result {
            Ok(Installed::Now) => say(format!("{name}: installed"))?,
            Ok(Installed::Already) => say(format!("{name}: already installed"))?,
            Err(error) => {
                complain(&error.context(format!("cannot install {name}")));
                exit = Exit::Failure;
            }
        }
    }
    Ok(exit)
}

/// What this project needs and the user has not got otherwise. Says why it leaves the rest.
async fn needed() -> Result<Vec<Installable>> {
    let root = workspace_root()?;
    let workspace = open_workspace(&root, Config::load(&root)?)?;
    let (mut servers, mut left) = (Vec::new(), std::collections::BTreeSet::new());
    let all = choices(&workspace.cx);
    if all.is_empty() {
        say("No server claims any file here. Name a language, as in `aftercheck install python`.")?;
    }
    for Choice { wanted: (spec, candidates), slot, is_asked_for, files, .. } in all {
        let lacks_its_plugin = |file: &PathBuf| {
            is_a_component(file)
                && spec.plugin.as_ref().is_some_and(|it| package_near(file, it).is_none())
        };
        if let Some(server) = Installable::of(&spec).filter(|_| files.iter().any(lacks_its_plugin))
        {
            servers.push(server);
            continue;
        }
        let quicker = quicker_rival(&workspace.cx, &workspace.cx.tracker(), &slot);
        servers
            .extend(quicker.filter(|it| !it.can_start()).and_then(|it| Installable::of(&it.spec)));
        let mut working = candidates.first_working(&spec, &slot.root).await;
        if let Some(program) = working
            && is_too_old(program, &spec, &slot.root).await
        {
            working = None;
        }
        let remedy = candidates
            .remedy(&spec, &workspace.cx.setup.site)
            .unwrap_or("unset `restricted`".into());
        let why_not = match (working, Installable::of(&spec)) {
            (Some(program), _) if program.source != Source::Installed => {
                "already present".to_owned()
            }
            (None, _) if spec.optional && !is_asked_for => format!("optional; to use it, {remedy}"),
            (_, Some(server)) if candidates.refusal.is_none() => {
                servers.push(server);
                continue;
            }
            _ => format!("to use it, {remedy}"),
        };
        left.insert(format!("{}: {why_not}", spec.name));
    }
    left.into_iter().try_for_each(say)?;
    Ok(servers)
}
