//! The command line. It holds no checking logic.

mod args;
mod change;
mod check;
mod context;
mod doctor;
mod exit;
mod format;
mod hook;
mod init;
mod install;
mod inventory;
mod log;
mod lookup;
mod status;
mod terminal;
mod trust;
mod warm_up;
mod write;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use self::args::{Args, Command};
use self::context::{block_on, working_dir};
use self::exit::Exit;
use self::terminal::{complain, say};
use crate::daemon::root;
use crate::lsp::lookup::Lookup;

/// The whole of the `aftercheck` binary.
pub fn main() -> ExitCode {
    let words: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    // `hook` bypasses clap: another release may have written its arguments, and some agents take
    // clap's exit code 2 as an order to block the edit.
    if let [command, arguments @ ..] = &words[..]
        && command == "hook"
        && !arguments.iter().any(|word| word == "--help" || word == "-h")
    {
        return hook::run(arguments).into();
    }
    let command = Args::parse().command;
    let exit = run(command).unwrap_or_else(|error| {
        complain(&error);
        Exit::Usage
    });
    exit.into()
}

fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Check(args) => block_on(check::run(args)),
        Command::Rename { place, name, change } => block_on(change::rename(&place, &name, &change)),
        Command::Fix { paths, change } => block_on(change::fix(&paths, &change)),
        Command::Hook { agent, event } => Ok(hook::run(&[agent, event.unwrap_or_default()])),
        Command::Init(args) => block_on(init::run(args)),
        Command::Hover(args) => block_on(lookup::at(args, &Lookup::Hover)),
        Command::Definition(args) => block_on(lookup::at(args, &Lookup::Definition)),
        Command::References(args) => block_on(lookup::at(args, &Lookup::References)),
        Command::Complete { place, limit } => {
            block_on(lookup::at(place, &|at| Lookup::Completion(at, limit)))
        }
        Command::Symbols { file, query, options } => {
            block_on(lookup::symbols(file, query, options))
        }
        Command::Mcp { folder } => {
            let root = root::of(Path::new(""), &working_dir()?.join(folder.unwrap_or_default()));
            block_on(crate::mcp::serve(root)).map(|()| Exit::Success)
        }
        Command::Acp { agent } => {
            let status = block_on(crate::proxy::run(&agent[0], &agent[1..]))?;
            Ok(Exit::AsTheAgent(status.code().map_or(1, |code| code.try_into().unwrap_or(1))))
        }
        Command::Log(args) => log::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "aftercheck", &mut script);
            say(String::from_utf8_lossy(&script).trim_end()).map(|()| Exit::Success)
        }
        Command::Install { names } => block_on(install::run(&names)),
        Command::Doctor => block_on(doctor::run()),
        Command::Trust { revoke: true, .. } => trust::revoke(),
        Command::Trust { yes, .. } => trust::run(yes),
        Command::Status => block_on(status::status()),
        Command::Stop => block_on(status::stop()),
        Command::Daemon { root } => {
            block_on(crate::daemon::server::run(&root)).map(|()| Exit::Success)
        }
    }
}
