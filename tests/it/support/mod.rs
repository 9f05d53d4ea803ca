//! A scratch project, and an agent that works in it.

#[cfg(feature = "cli")]
pub mod binary;
#[cfg(feature = "cli")]
pub mod peer;
#[cfg(all(feature = "cli", unix))]
pub mod relay;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use aftercheck::{Config, Outcome, Report, Session, Tool, ToolCall, Workspace};
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::Barrier;

/// A limit that no test should reach, however busy the machine.
pub const AMPLE: Duration = Duration::from_mins(3);
/// For tests that read a fix or a declaration. The search for those gets as little as a thousandth of the limit.
pub const PATIENT: &str = "poll_after_edit_ms = 30_000_000";

pub struct Project {
    pub root: PathBuf,
    /// Beside the project, for everything else.
    pub outside: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::Builder::new().prefix("t").tempdir().unwrap();
        let outside = dunce::canonicalize(scratch.path()).unwrap();
        let project = Self { root: outside.join("project"), outside, _scratch: scratch };
        fs::create_dir(&project.root).unwrap();
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    pub fn committed(self) -> Self {
        self.shell("git init -q -b main && git add -A && git commit -qm start");
        self
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn shell(&self, script: &str) {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&self.root).env("GIT_CONFIG_GLOBAL", "/dev/null");
        for role in ["AUTHOR", "COMMITTER"] {
            shell
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@localhost");
        }
        assert!(shell.status().unwrap().success(), "{script}");
    }

    pub fn state_dir(&self) -> PathBuf {
        self.outside.join("state")
    }

    /// A `wait` statement of the fake's language, and what lets it go on.
    pub fn gate(&self) -> (String, impl Fn() + use<>) {
        let gate = self.outside.join("gate");
        (format!("wait {}", gate.display()), move || fs::write(&gate, "").unwrap())
    }

    /// How often the fake has received a method, if its script has [`log`](Self::log).
    pub fn received(&self, method: &str) -> usize {
        fs::read_to_string(self.log())
            .unwrap_or_default()
            .lines()
            .filter(|line| *line == method)
            .count()
    }

    /// The keys for a fake of which one question covers the project, as of the server that it is named after.
    pub fn whole_project_fake(&self, script: &Value) -> String {
        let (program, mut script) = (self.outside.join("gopls"), script.clone());
        self.shell(&format!("ln -sf {} ../gopls", env!("CARGO_BIN_EXE_aftercheck-fake-server")));
        script["channel"] = "whole-project".into();
        let command = json!([program, script.to_string()]);
        format!("servers.toy = {{ command = {command}, extensions = ['toy'] }}\n")
    }

    pub fn log(&self) -> PathBuf {
        self.outside.join("fake.log")
    }

    pub async fn open(&self, config: &str) -> Workspace {
        let mut config = Config::from_toml(&with_ample_limits(config)).unwrap();
        config.state_dir = Some(self.state_dir());
        Workspace::open(&self.root, config).await.unwrap()
    }

    pub async fn agent(&self, config: &str) -> Agent<'_> {
        self.agent_in(&self.open(config).await)
    }

    pub fn agent_in(&self, workspace: &Workspace) -> Agent<'_> {
        Agent { project: self, session: workspace.session() }
    }
}

/// The keys of `[lsp]` as a whole file, with ample limits unless it sets its own.
pub fn with_ample_limits(keys: &str) -> String {
    let limits = ["poll_after_edit_ms", "lint_wait_ms", "stop_wait_ms"]
        .into_iter()
        .filter(|key| !keys.contains(key));
    let limits: Vec<_> = limits.map(|key| format!("{key} = {}", AMPLE.as_millis())).collect();
    format!("[lsp]\n{}\n{keys}", limits.join("\n"))
}

/// The keys that make a fake with this script check `.toy` files.
pub fn fake(script: &Value) -> String {
    fake_named("toy", script)
}

pub fn fake_named(name: &str, script: &Value) -> String {
    let command = json!([env!("CARGO_BIN_EXE_aftercheck-fake-server"), script.to_string()]);
    format!("servers.{name} = {{ command = {command}, extensions = ['toy'] }}\n")
}

pub fn pulling() -> String {
    fake(&json!({"channel": "pull"}))
}

pub struct Agent<'a> {
    project: &'a Project,
    pub session: Session,
}

impl Agent<'_> {
    pub async fn call(&self, call: &ToolCall, outcome: Outcome, work: impl FnOnce()) -> Report {
        self.session.before_tool(call).await;
        work();
        self.session.after_tool(call, outcome).await;
        self.session.take_report().await
    }

    pub async fn write(&self, name: &str, text: &str) -> Report {
        let call = ToolCall::new("write_file", &json!({"path": name}));
        self.call(&call, Outcome::Succeeded, || self.project.write(name, text)).await
    }

    pub async fn replace(&self, name: &str, from: &str, to: &str) -> Report {
        let text = self.project.read(name);
        assert!(text.contains(from), "{name} has no `{from}`");
        self.write(name, &text.replace(from, to)).await
    }

    pub async fn run(&self, script: &str) -> Report {
        self.call(&ToolCall::command(), Outcome::Succeeded, || self.project.shell(script)).await
    }

    /// Makes harmless calls until there is something to tell.
    pub async fn next_report(&self) -> Report {
        eventually(async || {
            Some(self.call(&ToolCall::read([""; 0]), Outcome::Succeeded, || ()).await)
                .filter(|report| !report.is_empty())
        })
        .await
    }
}

/// Edits that are checked side by side. All are on disk first, or one could outdate another's
/// answer just before it is taken.
pub async fn write_together(edits: &[(&Agent<'_>, &str, &str)]) -> Vec<Report> {
    let all_written = Barrier::new(edits.len());
    let write = async |&(agent, name, text): &(&Agent<'_>, &str, &str)| {
        let call = ToolCall::new("write_file", &json!({"path": name}));
        agent.session.before_tool(&call).await;
        agent.project.write(name, text);
        all_written.wait().await;
        agent.session.after_tool(&call, Outcome::Succeeded).await;
        agent.session.take_report().await
    };
    join_all(edits.iter().map(write)).await
}

/// A tool's text, or `refused: ` and its error.
pub async fn ask(tools: &[Tool], name: &str, arguments: Value) -> String {
    let tool = tools.iter().find(|tool| tool.name() == format!("lsp_{name}")).unwrap();
    tool.call(&arguments).await.unwrap_or_else(|error| format!("refused: {error}"))
}

#[track_caller]
pub fn holds(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

/// A report in short: `Cause file:line` for each finding, then `fixed N` and `silenced N`, then the kinds of its
/// notes, then its verdict unless that is complete or one of those kinds. So an empty gist means that
/// a checker answered.
pub fn gist(report: &Report) -> String {
    let place = |found: &aftercheck::Finding| {
        let inside: PathBuf =
            found.diagnostic.path.iter().skip_while(|part| *part != "project").skip(1).collect();
        format!("{:?} {}:{}", found.cause, inside.display(), found.diagnostic.line)
    };
    let mut parts: Vec<_> = report.findings.iter().map(place).collect();
    parts.sort();
    parts.extend((report.fixed_errors > 0).then(|| format!("fixed {}", report.fixed_errors)));
    parts.extend(
        (report.silenced_errors > 0).then(|| format!("silenced {}", report.silenced_errors)),
    );
    parts.extend(report.notes.iter().map(|note| format!("{:?}", note.kind)));
    let verdict = format!("{:?}", report.verdict);
    if !report.verdict.is_complete() && !parts.contains(&verdict) {
        parts.push(verdict);
    }
    parts.join(", ")
}

/// Asserts the [`gist`] of a report, and shows all of it if that is wrong.
#[track_caller]
pub fn told(report: &Report, expected: &str) {
    assert_eq!(gist(report), expected, "\n{report}");
}

pub async fn eventually<T>(mut condition: impl AsyncFnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(value) = condition().await {
            return value;
        }
        assert!(began.elapsed() < AMPLE, "the condition never held");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

pub fn is_alive(process_id: &str) -> bool {
    let state =
        Command::new("ps").args(["-o", "stat=", "-p", process_id.trim()]).output().unwrap().stdout;
    !state.is_empty() && !state.trim_ascii().starts_with(b"Z")
}

pub fn write_executable(path: &Path, script: &str) {
    // Through a child, or a fork in another test could still hold the file open for writing.
    let write = "mkdir -p \"$(dirname \"$1\")\"; printf '#!/bin/sh\\n%s\\n' \"$2\" > \"$1\"; chmod +x \"$1\"";
    assert!(
        Command::new("sh")
            .args(["-ec", write, "sh"])
            .arg(path)
            .arg(script)
            .status()
            .unwrap()
            .success()
    );
}
