//! Whether the agents' hooks are in place.

use anyhow::Result;

use super::Sheet;
use crate::agents::Agent;
use crate::agents::journal::Entry;
use crate::agents::register::{Executable, Scope};
use crate::model::escape::visible_path;
use crate::workspace::Workspace;

pub(super) fn examine(workspace: &Workspace, sheet: &mut Sheet) -> Result<()> {
    let (root, journal) = (workspace.root(), Entry::all(workspace.root()));
    let mut has_any = false;
    for agent in Agent::all() {
        let mut has_hooks = false;
        for (scope, flag) in [(Scope::Project(root), ""), (Scope::User, " --user")] {
            let Ok(file) = agent.file(scope) else { continue };
            let programs = match agent.registered_programs(scope) {
                Ok(programs) if programs.is_empty() => continue,
                Ok(programs) => programs,
                Err(error) => {
                    let what = format!("{}: {}", visible_path(&file), error.root_cause());
                    sheet.problem(&what, None)?;
                    continue;
                }
            };
            has_hooks = true;
            let last = journal.iter().rfind(|entry| entry.agent == agent.name);
            let last = last
                .map_or("none has run yet".to_owned(), |it| format!("one last ran at {}", it.time));
            Sheet::line(
                "hooks",
                &format!("{}, in {}; {last}", agent.title, workspace.name(&file)),
            )?;
            let remedy = format!("run `aftercheck init {}{flag}`", agent.name);
            let current =
                agent.register(scope, &Executable::named(&programs[0]), workspace.config());
            if let Some(gone) = programs.iter().find(|program| which::which(program).is_err()) {
                sheet
                    .problem(&format!("they run `{gone}`, which cannot be found"), Some(&remedy))?;
            } else if !current.is_ok_and(|rewrite| !rewrite.is_needed()) {
                sheet.problem(
                    "some are missing, or differ from what `init` writes",
                    Some(&remedy),
                )?;
            }
        }
        // A person may well use an agent without aftercheck.
        if !has_hooks && agent.is_in_use(Some(root)) {
            let line = format!(
                "{} has none; to add them, run `aftercheck init {}`",
                agent.title, agent.name
            );
            Sheet::line("hooks", &line)?;
        }
        has_any |= has_hooks || agent.is_in_use(Some(root));
    }
    if has_any {
        Ok(())
    } else {
        Sheet::line("hooks", "none; to add them, run `aftercheck init AGENT`")
    }
}
