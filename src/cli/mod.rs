//! The command line. It holds no checking logic.

mod args;
mod check;
mod format;
mod hook;
mod install;
mod upkeep;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use self::args::{Args, Command};

/// How a command ended. The numbers are its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Success = 0,
    /// `check` found errors, or `install` could not get a server.
    Failure = 1,
    Usage = 2,
    /// `check` found no errors, but did not cover everything.
    Incomplete = 3,
    Interrupted = 130,
}

/// The whole of the `aftercheck` binary.
pub fn main() -> ExitCode {
    let command = match Args::try_parse() {
        Ok(args) => args.command,
        // Some agents take a hook's exit code as an order to block the edit.
        Err(error) if std::env::args_os().nth(1).is_some_and(|command| command == "hook") => {
            let _ = error.print();
            return ExitCode::SUCCESS;
        }
        Err(error) => error.exit(),
    };
    let exit = run(command).unwrap_or_else(|error| {
        complain(&error);
        Exit::Usage
    });
    ExitCode::from(exit as u8)
}

fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Check(args) => block_on(check::run(args)),
        Command::Hook { agent, event } => Ok(hook::run(&agent, event.as_deref())),
        Command::Install { names } => install::run(&names),
        Command::Status => block_on(upkeep::status()),
        Command::Stop => block_on(upkeep::stop()),
        Command::Daemon { root } => {
            block_on(crate::daemon::server::run(&root)).map(|()| Exit::Success)
        }
    }
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // Drops every task, and so kills every server, without waiting for a slow disk.
    runtime.shutdown_background();
    result
}

/// Prints a line. A reader that has left, such as `head`, is no failure.
fn say(text: impl std::fmt::Display) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn complain(error: &anyhow::Error) {
    let _ = writeln!(
        io::stderr(),
        "aftercheck: {}",
        crate::model::escape::one_line(&format!("{error:#}"))
    );
}
