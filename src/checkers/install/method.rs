//! Runs one package manager to get one server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

use crate::checkers::discovery::program::Installation;

/// For where the user has no Node.js, or too old a one.
const NODE_PACKAGE: &str = "nodejs=26.10.0";

/// One entry of a server's `install` list.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct InstallMethod {
    via: Manager,
    pub(super) packages: Vec<String>,
    /// The folder of the executable, if not `bin`.
    bin: Option<PathBuf>,
    /// Variables that name folders of the installation.
    #[serde(default)]
    env: BTreeMap<String, PathBuf>,
    /// With npm: the oldest major version of Node.js that it supports, and the script to run.
    #[serde(default)]
    node: u32,
    #[serde(default)]
    script: PathBuf,
    /// With npm: helpers from conda-forge, which it can do without.
    #[serde(default)]
    tools: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Manager {
    Rustup,
    Npm,
    Pip,
    Go,
    Micromamba,
}

impl InstallMethod {
    pub(super) fn run(
        &self,
        executable: &str,
        folder: &Path,
        step: &dyn Fn(&str),
    ) -> Result<Installation> {
        let bin = folder.join(self.bin.as_deref().unwrap_or(Path::new("bin")));
        let mut command = match self.via {
            Manager::Npm => return self.run_npm(folder, step),
            Manager::Micromamba => micromamba(folder)?,
            Manager::Rustup => tool("rustup", &["component", "add"])?,
            Manager::Go => tool("go", &["install"])?,
            Manager::Pip => {
                let arguments = ["install", "--only-binary=:all:", "--target"];
                let mut pip = tool("pip3", &arguments).or_else(|_| tool("pip", &arguments))?;
                pip.arg(folder);
                pip
            }
        };
        run(command.env("GOBIN", &bin).args(&self.packages), &self.packages, step)?;
        let path = match self.via {
            // A component lives in its toolchain, whose version it must match.
            Manager::Rustup => output(tool("rustup", &["which", executable])?)?.into(),
            _ => which::which_in(
                executable,
                std::env::join_paths(executable_folders(folder).chain([bin.clone()])).ok(),
                folder,
            )
            .with_context(|| format!("no {executable} came with the package"))?,
        };
        let env = self
            .env
            .iter()
            .map(|(name, path)| (name.clone(), folder.join(path).to_string_lossy().into_owned()));
        Ok(Installation {
            command: vec![path],
            tools: Some(bin),
            env: env.collect(),
            ..Installation::default()
        })
    }

    fn run_npm(&self, folder: &Path, step: &dyn Fn(&str)) -> Result<Installation> {
        let own_node = folder.join("node");
        let mut path = std::env::var_os("PATH").unwrap_or_default();
        let version =
            tool("node", &["--print", "parseInt(process.versions.node)"]).and_then(output);
        let is_recent =
            version.is_ok_and(|major| major.parse().is_ok_and(|major: u32| major >= self.node));
        if !is_recent || which::which("npm").is_err() {
            let needed = || {
                format!(
                    "it needs npm and Node.js {} or later, or micromamba to get them",
                    self.node
                )
            };
            run(
                micromamba(&own_node).with_context(needed)?.arg(NODE_PACKAGE),
                &[NODE_PACKAGE.to_owned()],
                step,
            )?;
            path = std::env::join_paths(
                executable_folders(&own_node).chain(std::env::split_paths(&path)),
            )?;
        }
        let mut npm = Command::new(which::which_in("npm", Some(&path), folder)?);
        npm.env("PATH", &path).args([
            "install",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--prefix",
        ]);
        run(npm.arg(folder).args(&self.packages), &self.packages, step)?;
        let command = vec![
            which::which_in("node", Some(&path), folder)?,
            folder.join("node_modules").join(&self.script),
        ];
        anyhow::ensure!(command[1].exists(), "no {} came with the package", self.script.display());
        let tools = folder.join("tools");
        let has_tools = !self.tools.is_empty()
            && micromamba(&tools)
                .and_then(|mut it| run(it.args(&self.tools), &self.tools, step))
                .is_ok();
        Ok(Installation {
            command,
            tools: has_tools.then(|| tools.join("bin")),
            ..Installation::default()
        })
    }
}

/// Where a conda environment has its executables.
fn executable_folders(prefix: &Path) -> impl Iterator<Item = PathBuf> {
    let names: &[_] = if cfg!(windows) { &["", "Library/bin", "Scripts", "bin"] } else { &["bin"] };
    names.iter().map(|name| prefix.join(name))
}

fn tool(name: &str, arguments: &[&str]) -> Result<Command> {
    let mut command =
        Command::new(which::which(name).map_err(|_| anyhow!("{name} is not on PATH"))?);
    command.args(arguments);
    Ok(command)
}

fn micromamba(prefix: &Path) -> Result<Command> {
    let mut command = tool(
        "micromamba",
        &["create", "--yes", "--quiet", "--override-channels", "--channel=conda-forge", "--prefix"],
    )?;
    command.arg(prefix);
    Ok(command)
}

fn run(command: &mut Command, packages: &[String], step: &dyn Fn(&str)) -> Result<()> {
    let manager =
        Path::new(command.get_program()).file_stem().unwrap_or_default().display().to_string();
    step(&format!("{manager}: {}", packages.join(" ")));
    output(command).map(drop).with_context(|| format!("{manager} failed"))
}

/// What a command printed, or the end of its complaint.
fn output(mut command: impl std::borrow::BorrowMut<Command>) -> Result<String> {
    let output = command.borrow_mut().stdin(Stdio::null()).output()?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<_> = stderr.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    anyhow::ensure!(
        output.status.success(),
        "{} ({})",
        lines[lines.len().saturating_sub(3)..].join(" "),
        output.status
    );
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
