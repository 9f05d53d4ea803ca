//! Claude Code.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Agent, Hook};
use crate::daemon::protocol::{Event, SessionId};
use crate::lsp::decode::items;
use crate::model::report::Report;
use crate::session::call::{Outcome, ToolCall};

const EDITING_TOOLS: [&str; 4] = ["Edit", "MultiEdit", "NotebookEdit", "Write"];
/// Tools that change no file. A subagent's own calls have their own hooks.
#[rustfmt::skip]
const HARMLESS_TOOLS: [&str; 13] = [
    "Agent", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "Glob", "Grep", "LS", "Read", "Task",
    "TodoWrite", "ToolSearch", "WebFetch", "WebSearch",
];

pub(super) struct Claude;

impl Agent for Claude {
    fn read(&self, payload: &Value, event_name: Option<&str>) -> Option<Hook> {
        let event_name = payload["hook_event_name"].as_str().or(event_name)?;
        let working_dir = std::env::current_dir()
            .unwrap_or_default()
            .join(payload["cwd"].as_str().unwrap_or_default());
        let finished = |fields, outcome| (tool_call(fields, &working_dir), outcome);
        let event = match event_name {
            "SessionStart" if payload["source"] == "compact" => Event::Compacted,
            "SessionStart" | "UserPromptSubmit" => Event::Prompt,
            "PreToolUse" => Event::BeforeTool(tool_call(payload, &working_dir)),
            "PostToolUse" => Event::AfterTools(vec![finished(payload, Outcome::Succeeded)]),
            "PostToolUseFailure" => Event::AfterTools(vec![finished(payload, Outcome::Failed)]),
            // It does not say which calls failed, but those have changed nothing.
            "PostToolBatch" => Event::AfterTools(
                items(&payload["tool_calls"])
                    .iter()
                    .map(|call| finished(call, Outcome::Succeeded))
                    .collect(),
            ),
            "Stop" | "SubagentStop" => Event::Stop,
            "SessionEnd" => Event::End,
            _ => return None,
        };
        let session = SessionId {
            session: payload["session_id"].as_str().unwrap_or_default().to_owned(),
            subagent: payload["agent_id"].as_str().map(str::to_owned),
        };
        Some(Hook { session, working_dir, event, event_name: event_name.to_owned() })
    }

    fn reply(&self, hook: &Hook, report: &Report) -> Value {
        let text = report.to_string();
        match hook.event {
            // What went unchecked is no reason to go on, so that goes to the user instead.
            Event::Stop if report.findings.is_empty() => json!({"systemMessage": text}),
            Event::Stop => json!({"decision": "block", "reason": text}),
            _ => {
                json!({"hookSpecificOutput": {"hookEventName": hook.event_name, "additionalContext": text}})
            }
        }
    }
}

fn tool_call(fields: &Value, working_dir: &Path) -> ToolCall {
    let (input, response) = (&fields["tool_input"], &fields["tool_response"]);
    let path: Option<PathBuf> = input["file_path"]
        .as_str()
        .or(input["notebook_path"].as_str())
        .map(|path| working_dir.join(path));
    let call = match fields["tool_name"].as_str().unwrap_or_default() {
        tool if HARMLESS_TOOLS.contains(&tool) => ToolCall::read(path),
        tool if EDITING_TOOLS.contains(&tool) => {
            match (ToolCall::command().with_paths(path), response["originalFile"].as_str()) {
                (call, None) if response["type"] != "create" => call,
                (call, original) => call.with_original(original),
            }
        }
        _ => ToolCall::command(),
    };
    call.with_id(fields["tool_use_id"].as_str().unwrap_or_default())
}
