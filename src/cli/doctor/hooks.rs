//! Whether the agents' hooks and tools are in place.

use std::path::Path;

use anyhow::{Context, Result};

use super::printer::Printer;
use crate::agents::journal::Entry;
use crate::agents::register::{Executable, Scope, Settings, has_working_hooks, is_harmless};
use crate::agents::{Agent, probe};
use crate::checkers::discovery::setup::Setup;

pub(super) async fn examine(setup: &Setup, printer: &mut Printer) -> Result<()> {
    let (root, journal) = (setup.root(), Entry::all(setup.root()));
    let mut has_any = false;
    for agent in Agent::with_own_files() {
        let mut has_hooks = false;
        for (scope, flag) in [(Scope::Project(root), ""), (Scope::User, " --user")] {
            let Ok(files) = Settings::of(agent, scope) else { continue };
            let (programs, name) = (files[0].programs(), setup.name(&files[0].path));
            if let Err(error) = &programs {
                printer.problem(&format!("{name}: {}", error.root_cause()), None)?;
            }
            let Some(program) = programs.unwrap_or_default().into_iter().next() else { continue };
            has_hooks = true;
            let last = journal.iter().rfind(|entry| entry.agent == agent.name);
            let last = last
                .map_or("none has run yet".to_owned(), |it| format!("one last ran at {}", it.time));
            Printer::line("hooks", &format!("{}, in {name}; {last}", agent.title))?;
            let remedy = format!("run `aftercheck init {}{flag}`", agent.name);
            let is_stale =
                |file: &&Settings| file.is_out_of_date(&Executable::named(&program), &setup.config);
            if let Some(obstacle) = files[0].obstacle() {
                printer.problem(&format!("{name}: {obstacle}"), None)?;
            } else if !Executable::named(&program).can_be_found() {
                printer.problem(
                    &format!("they run `{program}`, which cannot be found"),
                    Some(&remedy),
                )?;
            } else if let Some(file) = files.iter().find(is_stale) {
                let what = format!(
                    "of the {} in {}, some are missing or differ from what `init` writes",
                    file.contents(),
                    setup.name(&file.path)
                );
                printer.problem(&what, Some(&remedy))?;
            } else if let Err(error) = prove(agent, &files[0], root).await {
                // No entry can mend a shell that is missing.
                let remedy = (!error.root_cause().is::<std::io::Error>()).then_some(&*remedy);
                printer.problem(&format!("{name}: {error:#}"), remedy)?;
            }
        }
        // An agent without hooks is no problem: the user may not want aftercheck in it.
        let is_in_use = has_hooks || agent.is_in_use(Some(root));
        if is_in_use && !has_hooks {
            let line = format!(
                "{} has none; to add them, run `aftercheck init {}`",
                agent.title, agent.name
            );
            Printer::line("hooks", &line)?;
        }
        has_any |= is_in_use;
    }
    if has_any {
        Ok(())
    } else {
        Printer::line("hooks", "none; to add them, run `aftercheck init AGENT`")
    }
}

/// Runs the file's entries, as each agent that depends on them would.
async fn prove(agent: &'static Agent, file: &Settings, root: &Path) -> Result<()> {
    let commands = file.commands()?;
    // The file may have come with the project, so a command that could run its code is left alone.
    if !commands.iter().all(|command| is_harmless(command, agent, root)) {
        return Printer::line(
            "",
            "they were not tried, since they may run a program of the project",
        );
    }
    // The others run a command as the file's owner does.
    let depends_on_it = |other: &&'static Agent| {
        other.embeds_input && other.is_in_use(Some(root)) && !has_working_hooks(other, root)
    };
    for caller in [agent].into_iter().chain(agent.other_callers().filter(depends_on_it)) {
        for command in &commands {
            let failure = || format!("`{command}` does not work when {} runs it", caller.title);
            probe::run(caller, command, root).await.with_context(failure)?;
        }
    }
    Ok(())
}
