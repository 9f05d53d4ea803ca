//! The built binary in a scratch project, called as an agent calls it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{procfs, server_home};

pub struct Hooked {
    pub root: PathBuf,
    program: PathBuf,
    /// Holds the project, the configuration and the state.
    pub scratch: PathBuf,
    pub env: Vec<(&'static str, &'static str)>,
    _cleanup: tempfile::TempDir,
}

/// What a hook told the model, and how long its whole process took.
pub struct Told {
    pub text: String,
    pub sends_back: bool,
    pub time: Duration,
}

impl Hooked {
    /// `keys` are those of `[lsp]`.
    pub fn new(binaries: &Path, keys: &str) -> Result<Self> {
        let cleanup = tempfile::tempdir()?;
        let scratch = cleanup.path().canonicalize()?;
        for folder in ["project", "state"] {
            fs::create_dir(scratch.join(folder))?;
        }
        let servers = server_home().join("servers");
        fs::create_dir_all(&servers)?;
        std::os::unix::fs::symlink(servers, scratch.join("state/servers"))?;
        let (root, program) = (scratch.join("project"), binaries.join("aftercheck"));
        let hooked = Self { root, program, scratch, env: Vec::new(), _cleanup: cleanup };
        hooked.configure(keys)?;
        Ok(hooked)
    }

    pub fn configure(&self, keys: &str) -> Result<()> {
        Ok(fs::write(self.scratch.join("config.toml"), format!("[lsp]\n{keys}"))?)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        Ok(fs::write(path, text)?)
    }

    pub fn run(&self, arguments: &[&str], input: &str) -> Result<String> {
        let output = self.output(arguments, input)?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`aftercheck {}` failed: {said}", arguments.join(" "));
        Ok(String::from_utf8(output.stdout)?)
    }

    /// With any exit code.
    pub fn output(&self, arguments: &[&str], input: &str) -> Result<Output> {
        let mut command = Command::new(&self.program);
        command
            .args(arguments)
            .current_dir(&self.root)
            .env("AFTERCHECK_HOME", self.scratch.join("state"));
        command.env("AFTERCHECK_CONFIG", self.scratch.join("config.toml"));
        command.env("AFTERCHECK_LOG", "debug").envs(self.env.clone());
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        child.stdin.take().context("no pipe")?.write_all(input.as_bytes())?;
        Ok(child.wait_with_output()?)
    }

    /// One of Claude Code's events.
    pub fn fire(&self, event: &str, session: &str, tool: &str, file: &Path) -> Result<Told> {
        let payload =
            json!({"session_id": session, "tool_name": tool, "tool_input": {"file_path": file}});
        let began = Instant::now();
        let reply = self.run(&["hook", "claude", event], &payload.to_string())?;
        let time = began.elapsed();
        let sends_back =
            serde_json::from_str::<Value>(&reply).is_ok_and(|it| it["decision"] == "block");
        Ok(Told { text: text_of(&reply)?, sends_back, time })
    }

    /// The daemon's log.
    pub fn log(&self) -> String {
        let folders = fs::read_dir(self.scratch.join("state/workspaces")).into_iter().flatten();
        folders.flatten().flat_map(|it| fs::read_to_string(it.path().join("daemon.log"))).collect()
    }

    pub fn daemon(&self) -> Option<u32> {
        let mut processes = procfs::started_in(&self.scratch).into_iter();
        processes.find(|(_, command)| command.contains("/aftercheck daemon ")).map(|(id, _)| id)
    }
}

impl Drop for Hooked {
    fn drop(&mut self) {
        let _ = self.run(&["stop"], "");
    }
}

/// The text in a hook's reply. Only an empty reply means that there was nothing to tell.
fn text_of(reply: &str) -> Result<String> {
    if reply.is_empty() {
        return Ok(String::new());
    }
    let unknown = || format!("a hook's reply has no text: {reply}");
    let fields: Value = serde_json::from_str(reply).with_context(unknown)?;
    let places = ["/hookSpecificOutput/additionalContext", "/reason", "/systemMessage"];
    let text: String = places.iter().filter_map(|place| fields.pointer(place)?.as_str()).collect();
    Some(text).filter(|text| !text.is_empty()).with_context(unknown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_that_is_not_understood_is_not_a_clean_one() {
        assert_eq!(text_of("").unwrap(), "");
        assert_eq!(text_of(r#"{"decision": "block", "reason": "why"}"#).unwrap(), "why");
        for reply in ["{", r#"{"decision": "block", "raeson": "why"}"#] {
            assert!(text_of(reply).is_err(), "{reply}");
        }
    }
}
