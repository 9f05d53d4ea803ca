//! The command line. It holds no checking logic.

mod args;
mod check;
mod doctor;
mod format;
mod hook;
mod init;
mod install;
mod log;
mod trust;
mod upkeep;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use self::args::{Args, Command};
use crate::checkers::site::Toolchain;
use crate::config::Config;
use crate::workspace::Workspace;

/// How a command ended. The numbers are its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Success = 0,
    /// `check` found errors, `doctor` a problem, or `install` could not get a server.
    Failure = 1,
    Usage = 2,
    /// `check` found no errors, but did not cover everything.
    Incomplete = 3,
    Interrupted = 130,
}

/// The whole of the `aftercheck` binary.
pub fn main() -> ExitCode {
    let words: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    // A hook's arguments were written long ago, and no mistake in them may cost an edit its check.
    if let [command, arguments @ ..] = &words[..]
        && command == "hook"
        && !arguments.iter().any(|word| word == "--help" || word == "-h")
    {
        return ExitCode::from(hook::run(arguments) as u8);
    }
    let command = Args::parse().command;
    let exit = run(command).unwrap_or_else(|error| {
        complain(&error);
        Exit::Usage
    });
    ExitCode::from(exit as u8)
}

fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Check(args) => block_on(check::run(args)),
        Command::Hook { agent, event } => Ok(hook::run(&[agent, event.unwrap_or_default()])),
        Command::Init(args) => block_on(init::run(args)),
        Command::Log(args) => log::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "aftercheck", &mut script);
            say(String::from_utf8_lossy(&script).trim_end()).map(|()| Exit::Success)
        }
        Command::Install { names } => block_on(install::run(&names)),
        Command::Doctor => block_on(doctor::run()),
        Command::Trust { revoke: true, .. } => trust::revoke(),
        Command::Trust { yes, .. } => block_on(trust::run(yes)),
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

fn workspace_root() -> Result<PathBuf> {
    let working_dir = std::env::current_dir().context("the working directory is gone")?;
    Ok(crate::daemon::root::of(Path::new(""), &working_dir))
}

/// In this process, with no daemon.
fn open_workspace(root: &Path, config: Config) -> Result<Workspace> {
    Ok(Workspace::unscanned(root, config, Toolchain::of_this_process())?)
}

/// Draws only on a terminal, and until it is dropped.
fn spinner(message: String) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}")?;
    let spinner = ProgressBar::new_spinner().with_style(style).with_message(message);
    spinner.enable_steady_tick(Duration::from_millis(100));
    Ok(spinner.with_finish(ProgressFinish::AndClear))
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
