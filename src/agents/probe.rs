//! Proves a hook entry by running it as its agent would, with a payload that checks nothing.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::agent::{Agent, Layout, Shell};
use super::payload;
use crate::model::json::parse_leniently;

/// No agent has an event of this name.
const EVENT: &str = "AftercheckProbe";
const LIMIT: Duration = Duration::from_secs(20);

/// The hook's reply, if `input` is a probe.
pub(crate) fn reply(input: &[u8]) -> Option<Value> {
    const LONGEST: usize = 100;
    (input.len() < LONGEST && payload::event_name(input)? == EVENT).then(|| json!({EVENT: true}))
}

/// Fails, with the cause, unless `command` hands its input to aftercheck when `agent` runs it.
pub(crate) async fn run(agent: &Agent, command: &str, folder: &Path) -> Result<()> {
    let payload = json!({"hook_event_name": EVENT}).to_string();
    let (mut shell, input) = match agent.embeds_input {
        true if cfg!(windows) => (powershell(&format!("@'\n{payload}\n'@ | & {command}")), ""),
        true => (sh(&format!("{command} <<'END'\n{payload}\nEND")), ""),
        false => (usual_shell(agent, command), payload.as_str()),
    };
    shell.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = shell.kill_on_drop(true).spawn().context("its shell cannot be started")?;
    if let Some(mut stdin) = child.stdin.take() {
        // A command that fails at once closes the pipe, and its own message says more.
        let _ = stdin.write_all(input.as_bytes()).await;
    }
    let output = tokio::time::timeout(LIMIT, child.wait_with_output()).await;
    let output = output.context("it does not end")??;
    let is_answered = parse_leniently(&output.stdout).ok() == reply(payload.as_bytes());
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        is_answered && output.status.success(),
        "{}",
        complaint.lines().next().unwrap_or("no answer comes, or it runs an older aftercheck")
    );
    Ok(())
}

fn usual_shell(agent: &Agent, command: &str) -> Command {
    match (cfg!(windows), agent.windows_shell, agent.layout) {
        (false, ..) | (_, Some(Shell::Sh), _) => sh(command),
        (_, Some(Shell::Powershell), _) | (.., Layout::ByShell) => powershell(command),
        _ => {
            let mut cmd = Command::new("cmd");
            #[cfg(windows)]
            cmd.raw_arg(format!("/d /s /c \"{command}\""));
            cmd.env("NoDefaultCurrentDirectoryInExePath", "1");
            cmd
        }
    }
}

fn sh(script: &str) -> Command {
    // Git for Windows puts only its `cmd` folder on `PATH`.
    let beside_git =
        || Some(which::which("git").ok()?.parent()?.with_file_name("bin").join("sh.exe"));
    let on_windows = || beside_git().filter(|it| it.exists()).unwrap_or_else(|| "sh".into());
    let mut sh = Command::new(if cfg!(windows) { on_windows() } else { "/bin/sh".into() });
    sh.args(["-c", script]);
    sh
}

fn powershell(script: &str) -> Command {
    let mut powershell = Command::new("powershell");
    powershell.args(["-NoProfile", "-Command", script]);
    powershell
}
