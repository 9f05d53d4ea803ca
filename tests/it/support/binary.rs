//! The binary, run in a scratch project with a state folder of its own.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::{Project, with_ample_limits};

pub struct Binary {
    pub project: Project,
    pub env: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Binary {
    pub fn new(project: Project, config: &str) -> Self {
        let binary = Self { project, env: Vec::new() };
        binary.configure(config);
        binary
    }

    pub fn configure(&self, keys: &str) {
        std::fs::write(self.project.outside.join("config.toml"), with_ample_limits(keys)).unwrap();
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.run_with_input(arguments, b"")
    }

    pub fn run_in(&self, folder: &str, arguments: &str) -> Ran {
        self.execute(folder, arguments, b"")
    }

    pub fn run_with_input(&self, arguments: &str, input: &[u8]) -> Ran {
        self.execute("", arguments, input)
    }

    /// The project's path shows as `ROOT` in what it prints.
    fn execute(&self, folder: &str, arguments: &str, input: &[u8]) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_aftercheck"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.project.root.join(folder))
            .env_remove("AFTERCHECK_DISABLE");
        command
            .env("AFTERCHECK_HOME", self.project.state_dir())
            .env("AFTERCHECK_CONFIG", self.project.outside.join("config.toml"));
        let mut child = command
            .envs(self.env.clone())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // It may exit without reading.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let text = |bytes| {
            String::from_utf8(bytes).unwrap().replace(self.project.root.to_str().unwrap(), "ROOT")
        };
        Ran {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Fires one of Claude Code's events, and returns the reply, which is null if there is none.
    pub fn fire(&self, event: &str, fields: &Value) -> Value {
        let mut payload =
            json!({"session_id": "main", "cwd": self.project.root, "hook_event_name": event});
        payload.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap_or_default());
        let ran = self.run_with_input("hook claude", payload.to_string().as_bytes());
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
        if ran.stdout.is_empty() { Value::Null } else { serde_json::from_str(&ran.stdout).unwrap() }
    }

    /// Plays a `Write` with both its hooks, and returns the text for the model.
    pub fn write(&self, name: &str, text: &str) -> String {
        self.write_as(&json!({}), name, text)
    }

    pub fn write_as(&self, who: &Value, name: &str, text: &str) -> String {
        let mut call = who.clone();
        call["tool_name"] = "Write".into();
        call["tool_input"] = json!({"file_path": self.project.root.join(name), "content": text});
        assert_eq!(self.fire("PreToolUse", &call), Value::Null);
        self.project.write(name, text);
        context(&self.fire("PostToolUse", &call))
    }

    /// The process id on the line of `status` that starts with `name`.
    pub fn process_id(&self, name: &str) -> Option<String> {
        let status = self.run("status").stdout;
        let line = status.lines().find(|line| line.starts_with(name))?;
        Some(line.split_once("(pid ")?.1.split_once(')')?.0.to_owned())
    }
}

impl Drop for Binary {
    fn drop(&mut self) {
        self.run("stop");
    }
}

pub fn context(reply: &Value) -> String {
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}
