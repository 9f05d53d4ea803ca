//! `aftercheck init`.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::args::InitArgs;
use super::{Exit, complain, open_workspace, say, spinner, trust, workspace_root};
use crate::agents::Agent;
use crate::agents::register::{Executable, Scope};
use crate::config::Config;
use crate::disk::is_too_broad;
use crate::model::escape::{one_line, visible_path};

pub(super) async fn run(args: InitArgs) -> Result<Exit> {
    let root = workspace_root()?;
    let project = Some(root.as_path()).filter(|root| !is_too_broad(root));
    let scope = match project {
        _ if args.user => Scope::User,
        Some(root) => Scope::Project(root),
        None => {
            anyhow::bail!("this is no project's folder; go to one, or add `--user` for all of them")
        }
    };
    let agents = chosen(&args, project.filter(|_| !args.user))?;
    // A broken configuration must not stand in the way of leaving.
    let config = if args.remove { Config::default() } else { Config::load(&root)? };
    let (mut exit, mut done) = (Exit::Success, Vec::new());
    for agent in agents {
        match set_up(agent, scope, &args, &config, &root) {
            Ok(has_hooks) => done.extend(has_hooks.then_some(agent)),
            Err(error) => {
                complain(&error.context(agent.title.clone()));
                exit = Exit::Usage;
            }
        }
    }
    if args.remove && done.is_empty() && exit == Exit::Success {
        say("There are no hooks of aftercheck to remove here.")?;
    }
    if args.remove || done.is_empty() {
        return Ok(exit);
    }
    if let Some(root) = project {
        if !args.user && !config.restricted {
            trust::offer(root, args.dry_run, !io::stdin().is_terminal()).await?;
        }
        languages(root).await?;
    }
    say("")?;
    for (agent, approval) in done.iter().filter_map(|agent| Some((agent, agent.approval.as_ref()?)))
    {
        say(format!("{}: {approval}", agent.title))?;
    }
    if !config.restricted {
        say(
            "Checking runs a project's build scripts, Python and TypeScript with your rights, as an editor does.\n\
            It is no sandbox; `restricted = true` in your configuration turns that off.",
        )?;
    }
    Ok(exit)
}

fn chosen(args: &InitArgs, project: Option<&Path>) -> Result<Vec<&'static Agent>> {
    let named: Vec<_> = args.agents.iter().map(|name| Agent::named(name)).collect::<Result<_>>()?;
    let is_chosen = |agent: &&Agent| match &named[..] {
        [] => args.remove || agent.is_in_use(project),
        named => named.iter().any(|named| named.name == agent.name),
    };
    let agents: Vec<_> = Agent::all().iter().filter(is_chosen).collect();
    ensure!(!agents.is_empty(), "no agent seems to be in use here; name yours: {}", Agent::names());
    Ok(agents)
}

/// Returns whether the agent has hooks of ours, or had until now.
fn set_up(
    agent: &Agent,
    scope: Scope<'_>,
    args: &InitArgs,
    config: &Config,
    root: &Path,
) -> Result<bool> {
    let had_ours = !agent.registered_programs(scope)?.is_empty();
    let (rewrite, deed) = match (args.remove, had_ours) {
        (true, false) => return Ok(false),
        (true, true) => (agent.unregister(scope)?, "removed from"),
        (false, _) => {
            let deed = if had_ours { "updated in" } else { "added to" };
            (agent.register(scope, &Executable::this_one()?, config)?, deed)
        }
    };
    let file = agent.file(scope)?;
    let name = visible_path(file.strip_prefix(root).ok().filter(|_| !args.user).unwrap_or(&file));
    if !rewrite.is_needed() {
        say(format!("{}: hooks are already in {name}", agent.title))?;
    } else if args.dry_run {
        say(format!("{}: hooks would be {deed} {name}\n{}", agent.title, rewrite.diff(&name)))?;
    } else {
        rewrite.apply(had_ours).with_context(|| format!("cannot write {name}"))?;
        say(format!("{}: hooks {deed} {name}", agent.title))?;
    }
    Ok(true)
}

/// Which languages are ready, and what the others need.
async fn languages(root: &Path) -> Result<()> {
    let progress = spinner("looking through the project".to_owned())?;
    let workspace = open_workspace(root, Config::load(root)?)?;
    let mut lines = BTreeSet::new();
    for post in workspace.posts().await {
        let (slot, (wanted, candidates)) = (&post.slot, &post.wanted);
        let is_ready = slot.candidates.first_working(&slot.spec, &slot.root).await.is_some();
        let languages = Vec::from_iter(post.languages()).join(", ");
        if is_ready && !slot.spec.supplement {
            lines.insert((0, format!("ready: {languages} ({})", slot.spec.name)));
        }
        let is_missed = if is_ready {
            post.is_asked_for && candidates.programs.is_empty()
        } else {
            post.is_asked_for || !slot.spec.optional
        };
        if is_missed {
            let remedy =
                candidates.remedy(wanted, workspace.site()).unwrap_or("unset `restricted`".into());
            lines.insert((1, format!("not ready: {languages} ({}); {remedy}", wanted.name)));
        }
    }
    drop(progress);
    say("")?;
    if lines.is_empty() {
        say("No language has been found here yet. Once there is code, run `aftercheck install`.")?;
    }
    lines.into_iter().try_for_each(|(_, line)| say(one_line(&line)))
}
