//! Each agent's payloads and replies. Cursor and VS Code cannot be run, so their payloads are only here.

use serde_json::{Value, json};

use crate::support::binary::Binary;
use crate::support::{Project, eventually, holds, pulling};

const TAGGED: &str = "<diagnostics file=\"a.toy\">\n  ERROR [1:1] x (toy)\n</diagnostics>";
const PLAIN: &str = "a.toy:\n  ERROR [1:1] x (toy)";
const PATCH: &str = "*** Begin Patch\n*** Add File: a.toy\n+error x\n*** End Patch\n";

struct Dialect {
    agent: &'static str,
    /// Before a tool, after it, after a failed command, and the end of a turn.
    events: [&'static str; 4],
    payload: fn(&str, &str, &Value) -> Value,
    edits: Vec<(&'static str, Value)>,
    read: (&'static str, Value),
    /// Where the text stands in a reply after a tool, and in one at the end of a turn.
    places: [&'static str; 2],
    blocks: [&'static str; 2],
}

pub fn snake(event: &str, tool: &str, input: &Value) -> Value {
    json!({"session_id": "s", "hook_event_name": event, "tool_name": tool, "tool_input": input, "permission_mode": "default"})
}

fn dialects() -> Vec<Dialect> {
    let nested = |agent, events, edits, read: &'static str, blocks| Dialect {
        agent,
        events,
        payload: snake,
        edits,
        read: (read, json!({"file_path": "old.toy"})),
        places: ["/hookSpecificOutput/additionalContext", "/reason"],
        blocks,
    };
    let usual = ["PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"];
    let file = || json!({"file_path": "a.toy"});
    vec![
        nested("claude", usual, vec![("Write", file()), ("Edit", file())], "Read", [TAGGED; 2]),
        nested(
            "codex",
            ["PreToolUse", "PostToolUse", "PostToolUse", "Stop"],
            vec![("apply_patch", json!({"command": PATCH}))],
            "view_image",
            [TAGGED, PLAIN],
        ),
        nested(
            "gemini",
            ["BeforeTool", "AfterTool", "AfterTool", "AfterAgent"],
            vec![("write_file", file()), ("replace", file())],
            "read_file",
            [PLAIN, TAGGED],
        ),
        nested(
            "qwen",
            usual,
            vec![("write_file", file()), ("edit", file())],
            "read_file",
            [PLAIN, TAGGED],
        ),
        Dialect {
            agent: "copilot",
            events: ["preToolUse", "postToolUse", "postToolUse", "agentStop"],
            payload: |_, tool, input| json!({"sessionId": "s", "toolName": tool, "toolArgs": input}),
            edits: vec![
                ("create", json!({"path": "a.toy"})),
                ("edit", json!(r#"{"path": "a.toy"}"#)),
                ("apply_patch", json!(PATCH)),
            ],
            read: ("view", json!({"path": "old.toy"})),
            places: ["/additionalContext", "/reason"],
            blocks: [TAGGED; 2],
        },
        Dialect {
            agent: "opencode",
            events: [
                "tool.execute.before",
                "tool.execute.after",
                "tool.execute.after",
                "session.idle",
            ],
            payload: |_, tool, args| json!({"input": {"sessionID": "s", "tool": tool, "callID": "1", "args": args}}),
            edits: vec![
                ("write", json!({"filePath": "a.toy"})),
                ("apply_patch", json!({"patchText": PATCH})),
            ],
            read: ("read", json!({"filePath": "old.toy"})),
            places: ["/additionalContext", "/reason"],
            blocks: [TAGGED; 2],
        },
        Dialect {
            agent: "cursor",
            events: ["preToolUse", "postToolUse", "postToolUse", "stop"],
            payload: cursor,
            edits: vec![("Write", file())],
            read: ("Read", json!({"file_path": "old.toy"})),
            places: ["/additional_context", "/followup_message"],
            blocks: [TAGGED; 2],
        },
    ]
}

fn cursor(event: &str, tool: &str, input: &Value) -> Value {
    json!({
        "conversation_id": "s", "generation_id": event, "hook_event_name": event, "cursor_version": "3.0.0",
        "cwd": "", "workspace_roots": ["."], "tool_name": tool, "tool_input": input, "tool_output": "",
    })
}

pub fn fire(binary: &Binary, arguments: &str, payload: &Value) -> Value {
    let ran = binary.run_with_input(&format!("hook {arguments}"), payload.to_string().as_bytes());
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{arguments}");
    serde_json::from_str(&ran.stdout).unwrap_or_default()
}

impl Dialect {
    fn fire(&self, binary: &Binary, event: usize, (tool, input): (&str, &Value)) -> String {
        let name = self.events[event];
        let reply =
            fire(binary, &format!("{} {name}", self.agent), &(self.payload)(name, tool, input));
        let text = reply.pointer(self.places[event / 3]).and_then(Value::as_str);
        let keys = reply.as_object().map_or(0, serde_json::Map::len);
        assert_eq!(
            keys,
            usize::from(text.is_some()) + usize::from(reply["decision"] == "block"),
            "{reply}"
        );
        text.unwrap_or_default().to_owned()
    }

    /// Plays a call that writes `text` to `a.toy`, and ends with the event `after`.
    fn call(&self, binary: &Binary, after: usize, call: (&str, &Value), text: &str) -> String {
        assert_eq!(self.fire(binary, 0, call), "");
        binary.project.write("a.toy", text);
        self.fire(binary, after, call)
    }
}

pub fn sample(config: &str) -> Binary {
    Binary::new(Project::new(&[("old.toy", "error old\n")]), config)
}

#[test]
fn edits_patches_commands_and_unknown_tools_are_told_in_each_agents_shape() {
    for dialect in dialects() {
        let (binary, command) = (sample(&pulling()), json!({"command": "x"}));
        let edits = dialect
            .edits
            .iter()
            .map(|(tool, input)| ((*tool, input), 1, "The edit was applied. It"));
        let commands = [(("shell", &command), 2), (("mcp_write", &command), 1)];
        for (call, after, lead) in edits
            .chain(commands.map(|(call, after)| (call, after, "The command changed files and")))
        {
            let expected = format!("{lead} introduced these problems:\n{}", dialect.blocks[0]);
            assert_eq!(
                dialect.call(&binary, after, call, "error x\n"),
                expected,
                "{}",
                dialect.agent
            );
            assert!(dialect.call(&binary, after, call, "").contains("\n  fixed: 1 error"));
        }
    }
}

#[test]
fn a_turn_is_sent_back_once_and_never_twice_running() {
    for dialect in dialects() {
        let (binary, call) = (sample(&pulling()), (dialect.edits[0].0, &dialect.edits[0].1));
        dialect.call(&binary, 1, call, "error x\n");
        let block = dialect.blocks[1].replace(" (toy)", " (toy)\n    | error x");
        let expected = format!("An earlier edit introduced these problems:\n{block}");
        assert_eq!(dialect.fire(&binary, 3, ("", &Value::Null)), expected, "{}", dialect.agent);
        dialect.call(&binary, 1, call, "error another\n");
        let mut again = (dialect.payload)(dialect.events[3], "", &Value::Null);
        let (key, value) = if dialect.agent == "cursor" {
            ("loop_count", json!(1))
        } else {
            ("stop_hook_active", json!(true))
        };
        again[key] = value;
        assert_eq!(
            fire(&binary, &format!("{} {}", dialect.agent, dialect.events[3]), &again),
            Value::Null
        );
    }
}

#[tokio::test]
async fn a_late_result_comes_with_a_read() {
    for dialect in dialects() {
        let binary = sample(&format!("poll_after_edit_ms = 1\n{}", pulling()));
        let ((wait, release), call) =
            (binary.project.gate(), (dialect.edits[0].0, &dialect.edits[0].1));
        assert!(
            dialect.call(&binary, 1, call, &format!("error x\n{wait}\n")).contains("incomplete: ")
        );
        release();
        let read = || dialect.fire(&binary, 1, (dialect.read.0, &dialect.read.1));
        let told = eventually(async || Some(read()).filter(|text| text.contains("ERROR"))).await;
        assert!(told.starts_with("An earlier edit") && !told.contains("old"), "{told}");
    }
}

#[test]
fn what_an_event_cannot_carry_waits_for_one_that_can() {
    let binary = sample(&pulling());
    let event = |name: &str, tool: &str, response: Value| {
        let payload = json!({
            "session_id": "s", "hook_event_name": name, "tool_name": tool,
            "tool_input": {"file_path": "a.toy"}, "tool_response": response,
        });
        fire(&binary, "gemini", &payload)
    };
    event("BeforeTool", "write_file", Value::Null);
    binary.project.write("a.toy", "error x\n");
    assert_eq!(
        event("AfterTool", "write_file", json!({"error": {"message": "cut short"}})),
        Value::Null
    );
    let reply = event("BeforeAgent", "", Value::Null);
    holds(reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap(), "x (toy)");
}

#[test]
fn cursor_is_told_after_a_failed_command() {
    let (binary, command) = (sample(&pulling()), json!({"command": "false"}));
    fire(&binary, "cursor", &cursor("preToolUse", "Shell", &command));
    binary.project.write("a.toy", "error x\n");
    let reply = fire(&binary, "cursor", &cursor("postToolUseFailure", "Shell", &command));
    holds(reply["additional_context"].as_str().unwrap(), TAGGED);
}

#[test]
fn cursor_running_claudes_file_is_answered_in_its_own_shape_and_once() {
    let (binary, input) = (sample(&pulling()), json!({"file_path": "a.toy"}));
    let edit = |text, after: &Value| {
        fire(&binary, "claude PreToolUse", &cursor("preToolUse", "Write", &input));
        binary.project.write("a.toy", text);
        fire(&binary, "claude PostToolUse --batched", after)
    };
    let after = cursor("postToolUse", "Write", &input);
    assert!(edit("error x\n", &after)["additional_context"].as_str().unwrap().ends_with(TAGGED));
    assert_eq!(edit("error y\n", &snake("PostToolUse", "Write", &input)), Value::Null);
    binary.run("init cursor");
    assert_eq!(edit("error z\n", &after), Value::Null);
}

#[test]
fn a_subagent_of_cursor_is_heard_apart_even_behind_two_byte_order_marks() {
    let binary = sample(&pulling());
    let call = |event| {
        let mut payload = cursor(event, "Write", &json!({"file_path": "a.toy"}));
        (payload["parent_conversation_id"], payload["subagent_id"]) = ("top".into(), "sub".into());
        binary.run_with_input("hook cursor", format!("\u{feff}\u{feff}{payload}").as_bytes()).stdout
    };
    call("preToolUse");
    binary.project.write("a.toy", "error x\n");
    assert!(call("postToolUse").contains("The edit was applied"));
    let log = binary.run("log").stdout;
    assert!(log.contains(" cursor top") && log.contains("sub"), "{log}");
}

#[test]
fn vs_code_is_answered_in_its_own_shape_from_either_file_and_once() {
    let binary = sample(&pulling());
    let call = |entry, event| {
        let input = json!({"filePath": binary.project.root.join("a.toy")});
        let payload = json!({
            "timestamp": "2027-01-01T00:00:00Z", "session_id": "s", "hook_event_name": event,
            "tool_name": "create_file", "tool_input": input, "tool_use_id": "1",
        });
        fire(&binary, entry, &payload)["hookSpecificOutput"].clone()
    };
    let edit = |[before, after]: [&'static str; 2], text| {
        call(before, "PreToolUse");
        binary.project.write("a.toy", text);
        call(after, "PostToolUse")["additionalContext"].as_str().unwrap_or_default().to_owned()
    };
    let of_claude = ["claude PreToolUse", "claude PostToolUse --batched"];
    let of_copilot = ["copilot preToolUse", "copilot postToolUse"];
    assert!(edit(of_claude, "error x\n").ends_with(TAGGED));
    binary.run("init vscode");
    assert!(edit(of_copilot, "error y\n").starts_with("The edit was applied"));
    let stop = call("copilot agentStop", "Stop");
    assert!(stop["decision"] == "block" && stop["reason"].to_string().contains(" y "), "{stop}");
    assert_eq!(edit(of_claude, "error z\n"), "");
}

#[test]
fn the_plugin_leaves_an_edit_to_the_hooks_of_init_only_if_those_run() {
    let mut binary = sample(&pulling());
    let is_told = |binary: &Binary, text| {
        let payload = |event| snake(event, "Write", &json!({"file_path": "a.toy"}));
        fire(binary, "claude --plugin", &payload("PreToolUse"));
        binary.project.write("a.toy", text);
        !fire(binary, "claude --plugin", &payload("PostToolUse")).is_null()
    };
    assert!(is_told(&binary, "error x\n"));
    binary.run("init claude");
    assert!(!is_told(&binary, "error y\n"));
    // Started in a subfolder, Claude Code does not read the project's settings.
    binary.env.push(("CLAUDE_PROJECT_DIR", binary.project.root.join("api").display().to_string()));
    assert!(is_told(&binary, "error z\n"));
}

#[tokio::test]
async fn an_agent_that_gives_up_on_hooks_is_answered_before_the_configured_limit() {
    let binary = sample(&pulling());
    let call = |event: &str, tool| {
        let payload =
            json!({"session_id": "s", "tool_name": tool, "tool_input": {"path": "a.toy"}});
        fire(&binary, &format!("cline {event}"), &payload).to_string()
    };
    let (wait, release) = binary.project.gate();
    call("beforeTool", "editor");
    binary.project.write("a.toy", format!("error x\n{wait}\n"));
    let told = call("afterTool", "editor");
    assert!(told.contains("incomplete: ") && !told.contains("no answer came"), "{told}");
    release();
    eventually(async || call("afterTool", "read_files").contains("ERROR").then_some(())).await;
}

#[test]
fn what_a_failed_command_of_droid_broke_comes_with_the_next_prompt() {
    let binary = sample(&pulling());
    let call = |event| fire(&binary, "droid", &snake(event, "Execute", &json!({"command": "x"})));
    call("PreToolUse");
    binary.project.write("a.toy", "error x\n");
    // The command may as well have been refused, and the change be a person's.
    assert!(call("Stop")["decision"].is_null());
    let told = call("UserPromptSubmit").to_string();
    assert!(told.contains("[1:1] x"), "{told}");
}

#[test]
fn a_patch_inside_a_shell_command_leaves_no_call_open() {
    let binary = sample(&pulling());
    let call = |event, tool, key: &str| {
        let mut payload = snake(event, tool, &json!({"command": PATCH}));
        payload[key] = "outer".into();
        fire(&binary, "codex", &payload)
    };
    call("PreToolUse", "Bash", "tool_use_id");
    call("PreToolUse", "apply_patch", "parent_tool_use_id");
    binary.project.write("a.toy", "error x\n");
    assert!(
        call("PostToolUse", "apply_patch", "parent_tool_use_id")
            .to_string()
            .contains("The edit was applied")
    );
    binary.project.write("person.toy", "error theirs\n");
    assert_eq!(fire(&binary, "codex", &snake("UserPromptSubmit", "", &Value::Null)), Value::Null);
}

#[test]
fn a_patch_and_a_command_are_checked_in_every_workspace_that_they_touch() {
    let binary = sample(&pulling());
    binary.project.shell("git init -q; git init -q ../other");
    let call = |tool, command: &str, files: &[&str]| {
        let payload = |event| snake(event, tool, &json!({"command": command}));
        fire(&binary, "codex", &payload("PreToolUse"));
        for file in files {
            binary.project.write(file, "error x\n");
        }
        fire(&binary, "codex", &payload("PostToolUse")).to_string()
    };
    let patch = PATCH.replace("*** Add", "*** Add File: ../other/b.toy\n+error x\n*** Add");
    let told = call("apply_patch", &patch, &["../other/b.toy", "a.toy"]);
    assert!(told.contains("a.toy") && told.contains("b.toy"), "{told}");
    let told = call("Bash", "anything", &["../other/c.toy"]);
    assert!(told.contains("The command changed") && told.contains("c.toy"), "{told}");
}

#[test]
fn a_command_that_waits_for_its_batch_shares_no_blame_with_a_subagent() {
    let binary = sample(&pulling());
    let run = |who: Value, file| {
        let mut call = snake("PreToolUse", "Bash", &json!({"command": file}));
        call["agent_id"] = who;
        fire(&binary, "claude", &call);
        binary.project.write(file, "error x\n");
        call["hook_event_name"] = "PostToolUse".into();
        assert_eq!(fire(&binary, "claude --batched", &call), Value::Null);
        call["tool_calls"] = json!([call]);
        call["hook_event_name"] = "PostToolBatch".into();
        call
    };
    let (parent, child) = (run(Value::Null, "a.toy"), run("child".into(), "b.toy"));
    for (batch, own) in [(child, "b.toy"), (parent, "a.toy")] {
        let told = fire(&binary, "claude", &batch).to_string();
        assert!(
            told.contains("The command changed") && told.matches(".toy").eq([".toy"]),
            "{told}"
        );
        assert!(told.contains(own), "{told}");
    }
}

#[test]
fn through_anothers_hook_file_a_subagent_hands_its_errors_to_its_parent() {
    let mut binary = sample(&pulling());
    binary.env.push(("COPILOT_CLI", "1".to_owned()));
    let child = json!({"session_id": "child", "agent_id": "child", "parent_agent_id": "main"});
    binary.write_as(&child, "a.toy", "error x\n");
    let mut leaving = child;
    leaving["stop_hook_active"] = true.into();
    binary.fire("Stop", &leaving);
    assert!(
        binary.fire("Stop", &Value::Null)["reason"]
            .as_str()
            .unwrap()
            .contains(&TAGGED.replace(" (toy)", " (toy)\n    | error x"))
    );
}

#[test]
fn beside_anothers_hook_file_an_agents_own_hooks_count_only_if_they_can_run() {
    let (binary, input) = (sample(&pulling()), json!({"file_path": "a.toy"}));
    let stale = json!({"hooks": {"stop": [{"command": "/gone/aftercheck hook cursor stop"}]}});
    binary.project.write(".cursor/hooks.json", stale.to_string());
    fire(&binary, "claude", &cursor("preToolUse", "Write", &input));
    binary.project.write("a.toy", "error x\n");
    assert!(fire(&binary, "claude", &cursor("postToolUse", "Write", &input)).is_object());
}

#[test]
fn an_agent_that_may_have_no_batches_hears_of_each_error_once_either_way() {
    let binary = sample(&pulling());
    let step = |file: &str, has_a_batch: bool| {
        let mut call = snake("PreToolUse", "write_file", &json!({"file_path": file}));
        fire(&binary, "qwen", &call);
        binary.project.write(file, "error x\n");
        call["hook_event_name"] = "PostToolUse".into();
        call["tool_response"] =
            json!({"returnDisplay": {"originalContent": "", "newContent": "error x\n"}});
        let batch =
            json!({"session_id": "s", "hook_event_name": "PostToolBatch", "tool_calls": [call]});
        let is_told_alone = fire(&binary, "qwen --batched", &call).is_object();
        (is_told_alone, has_a_batch && fire(&binary, "qwen", &batch).is_object())
    };
    assert_eq!(step("a.toy", false), (true, false));
    assert_eq!(step("b.toy", true), (true, false));
    assert_eq!(step("c.toy", true), (false, true));
}
