//! The command line. It holds no checking logic.

mod args;
mod check;
mod doctor;
mod format;
mod hook;
mod init;
mod install;
mod log;
mod lookup;
mod trust;
mod upkeep;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use self::args::{Args, Command, Waiting};
use crate::checkers::discovery::site::Toolchain;
use crate::config::Config;
use crate::daemon::remote::Remote;
use crate::daemon::root;
use crate::disk::real_path;
use crate::lsp::lookup::Lookup;
use crate::workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Success,
    /// `check` found errors, `doctor` a problem, or `install` could not get a server.
    Failure,
    Usage,
    /// Nothing was found, but not everything was covered.
    Incomplete,
    Interrupted,
    AsTheAgent(u8),
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Success => 0,
            Exit::Failure => 1,
            Exit::Usage => 2,
            Exit::Incomplete => 3,
            Exit::Interrupted => 130,
            Exit::AsTheAgent(code) => code,
        })
    }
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

fn working_dir() -> Result<PathBuf> {
    Ok(real_path(&std::env::current_dir().context("the working directory is gone")?))
}

fn workspace_root() -> Result<PathBuf> {
    Ok(root::of(Path::new(""), &working_dir()?))
}

impl Waiting {
    fn workspace(&self, root: PathBuf) -> Remote {
        Remote { root, is_alone: self.no_daemon, limit: Some(self.timeout) }
    }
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

/// Prints a line, with its colours only on a terminal. A reader that has left, such as `head`, is no failure.
fn say(text: impl std::fmt::Display) -> Result<()> {
    match writeln!(anstream::stdout(), "{text}") {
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
