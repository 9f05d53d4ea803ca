//! Chores: `cargo xtask test`, `package`, `soak`, `bench` and `picture`.

mod bench;
mod hooks;
mod package;
mod picture;
mod procfs;
mod soak;
mod test;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Parser;

#[derive(Parser)]
enum Task {
    /// Install the real servers and agents, then run the tests
    Test(test::Args),
    /// Build the packages into target/dist, and try each outside the checkout
    Package(package::Args),
    /// Have eight sessions edit while servers and the daemon are killed at random. Linux only
    Soak(soak::Args),
    /// Judge and time aftercheck and three yardsticks, on seeded edits to published projects
    Bench(Box<bench::Args>),
    /// Redraw the README's picture from a real run
    Picture,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test(args) => test::run(&args),
        Task::Package(args) => package::run(&args),
        Task::Soak(args) => soak::run(&args),
        Task::Bench(args) => bench::run(&args),
        Task::Picture => picture::run(),
    }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the repository")
}

/// The state folder into which the servers are installed, apart from the user's own.
fn server_home() -> PathBuf {
    repository().join("target/xtask/home")
}

fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments).current_dir(repository()).env("AFTERCHECK_HOME", server_home());
    cargo
}

/// Builds the binary and the fake server, and returns their folder.
fn build(is_optimised: bool) -> Result<PathBuf> {
    let (profile, folder) = if is_optimised { ("release", "release") } else { ("dev", "debug") };
    let flags = ["build", "--quiet", "--features=testing", "--profile", profile];
    ensure!(cargo(&flags).status()?.success(), "the build failed");
    Ok(repository().join("target").join(folder))
}

/// Returns whether `aftercheck install` got the server. If not, it has said why.
fn install(binaries: &Path, server: &str) -> Result<bool> {
    let mut aftercheck = Command::new(binaries.join("aftercheck"));
    aftercheck.args(["install", server]).current_dir(repository());
    Ok(aftercheck.env("AFTERCHECK_HOME", server_home()).status()?.success())
}
