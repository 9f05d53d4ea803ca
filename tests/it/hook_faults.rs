//! What a hook does with bad input or a silent daemon, and the log that shows what it told.

use serde_json::{Value, json};

use crate::agent_protocols::{fire, sample, snake};
use crate::support::{fake, pulling};

#[test]
fn an_edit_that_goes_unchecked_for_bad_input_costs_one_line() {
    let binary = sample(&pulling());
    let huge =
        format!(r#"{{"hook_event_name": "PostToolUse", "text": "{}"}}"#, "x".repeat(65 << 20));
    for (arguments, input, cause) in [
        ("hook claude", r#"{"hook_event_name" : "PostToolUse", "tool_na"#, "is not JSON"),
        ("hook copilot postToolUse", "", "is not JSON"),
        ("hook gemini AfterTool", "[1]", "is not a JSON object"),
        ("hook qwen", huge.as_str(), "is larger than 64 MB"),
    ] {
        let ran = binary.run_with_input(arguments, input.as_bytes());
        let line = format!("incomplete: the changes were not checked: the hook's input {cause}");
        assert!(ran.code == 0 && ran.stdout.contains(&line), "{arguments}: {ran:?}");
    }
    let ran = binary.run_with_input("hook copilot preToolUse", b"{");
    assert_eq!((ran.code, ran.stdout.as_str()), (0, ""));
}

#[test]
fn an_unknown_flag_and_a_pipe_left_open_cost_nothing() {
    use std::io::Write;
    let binary = sample(&pulling());
    let payload = |event| snake(event, "Write", &json!({"file_path": "a.toy"}));
    fire(&binary, "claude", &payload("PreToolUse"));
    binary.project.write("a.toy", "error x\n");
    let mut hook = binary.spawn("", "hook claude --from-another-release");
    let mut open = hook.stdin.take().unwrap();
    open.write_all(payload("PostToolUse").to_string().as_bytes()).unwrap();
    let output = hook.wait_with_output().unwrap();
    assert!(output.status.success() && String::from_utf8(output.stdout).unwrap().contains("ERROR"));
}

#[test]
fn a_daemon_that_does_not_answer_costs_one_line() {
    let binary =
        sample(&format!("poll_after_edit_ms = 200\n{}", fake(&json!({"channel": "pull"}))));
    binary.run("check old.toy");
    let daemon = binary.process_id("daemon").unwrap();
    binary.project.shell(&format!("kill -STOP {daemon}"));
    let told = binary.write("a.toy", "error x\n");
    binary.project.shell(&format!("kill -CONT {daemon}"));
    assert!(
        told.contains("not checked: no answer came in time") && told.lines().count() == 3,
        "{told}"
    );
}

#[test]
fn log_shows_what_was_told_and_how_long_it_took() {
    let binary = sample(&pulling());
    assert!(binary.run("log").stdout.starts_with("No hook has checked"));
    binary.write("b.toy", "");
    let told = binary.write_as(&json!({"session_id": "other\u{1b}[2J"}), "a.toy", "error x\n");
    let text = binary.run("log").stdout;
    assert!(
        text.contains(" claude main PostToolUse b.toy (settled, waited ")
            && !text.contains('\u{1b}'),
        "{text}"
    );
    assert!(
        text.contains("(nothing to tell)") && text.contains(&told.replace('\n', "\n    ")),
        "{text}"
    );
    for filter in ["-n 1", "--session oth"] {
        let entries: Value =
            serde_json::from_str(&binary.run(&format!("log --format json {filter}")).stdout)
                .unwrap();
        assert!(
            entries[0]["told"] == told && entries[0]["waitedMs"].is_u64() && entries[1].is_null()
        );
    }
}
