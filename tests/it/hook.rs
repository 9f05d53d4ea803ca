//! `aftercheck hook claude`.

use serde_json::{Value, json};

use crate::support::binary::{Binary, context};
use crate::support::{Project, pulling};

fn sample() -> Binary {
    Binary::new(Project::new(&[("a.toy", "error old\n")]), &pulling())
}

#[test]
fn an_edit_is_answered_in_the_agents_shape_even_with_no_earlier_hook() {
    let binary = sample();
    binary.project.write("a.toy", "error old\nerror new\n");
    let edit = json!({
        "tool_name": "Edit",
        "tool_input": {"file_path": binary.project.root.join("a.toy")},
        "tool_response": {"originalFile": "error old\n"},
    });
    let text = "The edit was applied. It introduced these problems:\n<diagnostics file=\"a.toy\">\n  ERROR [2:1] new (toy)\n</diagnostics>";
    assert_eq!(
        binary.fire("PostToolUse", &edit),
        json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": text}})
    );
    assert_eq!(binary.write("a.toy", "\nerror old\nerror new\n"), "");
    assert_eq!(binary.write("notes.txt", "error x"), "");
}

#[test]
fn failed_commands_and_unknown_tools_are_checked() {
    let binary = sample();
    for (tool, event) in [("Bash", "PostToolUseFailure"), ("mcp__files__write", "PostToolUse")] {
        let call = json!({"tool_name": tool, "tool_use_id": tool});
        binary.fire("PreToolUse", &call);
        binary.project.write(&format!("{tool}.toy"), "error x");
        let reply = binary.fire(event, &call);
        assert_eq!(reply["hookSpecificOutput"]["hookEventName"], event);
        assert!(context(&reply).starts_with(&format!("The command changed files and introduced these problems:\n<diagnostics file=\"{tool}.toy\">")));
    }
}

#[test]
fn a_batch_of_calls_gets_one_answer() {
    let binary = sample();
    let calls = ["b.toy", "c.toy"].map(|name| json!({"tool_name": "Write", "tool_use_id": name, "tool_input": {"file_path": name}}));
    for call in &calls {
        binary.fire("PreToolUse", call);
        binary.project.write(call["tool_use_id"].as_str().unwrap(), "error x");
    }
    assert_eq!(
        context(&binary.fire("PostToolBatch", &json!({"tool_calls": calls})))
            .matches("ERROR")
            .count(),
        2
    );
}

#[test]
fn two_edits_of_one_file_in_a_batch_count_from_the_first_ones_earlier_text() {
    let binary = sample();
    let edit = |original: &str| {
        let input = json!({"file_path": binary.project.root.join("a.toy")});
        json!({"tool_name": "Edit", "tool_input": input, "tool_response": {"originalFile": original}})
    };
    binary.project.write("a.toy", "error first\nerror second\n");
    let batch = json!({"tool_calls": [edit("error old\nplain\n"), edit("error first\nplain\n")]});
    assert_eq!(context(&binary.fire("PostToolBatch", &batch)).matches("ERROR").count(), 2);
}

#[test]
fn a_command_whose_start_was_missed_is_not_called_clean() {
    assert!(
        context(&sample().fire("PostToolUse", &json!({"tool_name": "Bash"})))
            .contains("incomplete: ")
    );
}

#[test]
fn stop_blocks_once_and_compaction_tells_again() {
    let binary = sample();
    binary.write("b.toy", "error x");
    assert_eq!(binary.fire("Stop", &json!({"session_id": "another"})), Value::Null);
    let reply = binary.fire("Stop", &json!({}));
    assert!(
        reply["decision"] == "block"
            && reply["reason"].as_str().unwrap().contains("file=\"b.toy\"")
    );
    assert_eq!(binary.fire("Stop", &json!({"stop_hook_active": true})), Value::Null);
    assert!(
        context(&binary.fire("SessionStart", &json!({"source": "compact"})))
            .contains("ERROR [1:1] x")
    );
    assert_eq!(binary.fire("UserPromptSubmit", &json!({})), Value::Null);
}

#[test]
fn a_subagent_hears_of_its_own_errors_and_then_its_parent_does() {
    let binary = sample();
    let (subagent, delegation) = (json!({"agent_id": "helper"}), json!({"tool_name": "Agent"}));
    binary.fire("PreToolUse", &delegation);
    assert!(binary.write_as(&subagent, "b.toy", "error x").contains("ERROR"));
    assert_eq!(binary.write("c.toy", "plain"), "");
    assert_eq!(binary.fire("SubagentStop", &subagent)["decision"], "block");
    assert_eq!(binary.fire("SubagentStop", &subagent), Value::Null);
    assert!(
        context(&binary.fire("PostToolUse", &delegation)).starts_with("An earlier edit introduced")
    );
}

#[test]
fn the_end_of_a_turn_reaches_every_repository_that_was_edited() {
    let binary = sample();
    binary.project.shell("git init -q nested");
    assert!(binary.write("nested/b.toy", "error x").contains("ERROR"));
    let reply = binary.fire("Stop", &json!({}));
    let stop = format!(
        "cd nested; AFTERCHECK_HOME={} {} stop >/dev/null",
        binary.project.state_dir().display(),
        env!("CARGO_BIN_EXE_aftercheck")
    );
    binary.project.shell(&stop);
    assert_eq!(reply["decision"], "block");
}

#[test]
fn it_exits_zero_and_says_nothing_whatever_it_is_given() {
    let binary = sample();
    for (arguments, input) in [
        ("hook", "{}"),
        ("hook nobody", "{}"),
        ("hook claude --no-such-flag", "{}"),
        ("hook claude", ""),
        ("hook claude", "not json"),
        ("hook claude", "[1]"),
        ("hook claude", r#"{"hook_event_name": "Unheard"}"#),
        (
            "hook claude",
            r#"{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": 7, "cwd": "no/such/folder\u0000"}"#,
        ),
    ] {
        let ran = binary.run_with_input(arguments, input.as_bytes());
        assert_eq!((ran.code, ran.stdout.as_str()), (0, ""), "{arguments} < {input}");
    }
}

#[test]
fn a_broken_configuration_costs_one_line() {
    let binary = sample();
    binary.project.write(".aftercheck.toml", "[lsp");
    let text = binary.write("a.toy", "error new");
    assert!(
        text.contains("incomplete: the changes were not checked: ROOT/.aftercheck.toml:1")
            && text.lines().count() == 3,
        "{text}"
    );
}

#[test]
fn the_projects_file_cannot_set_a_command_and_that_is_said_once() {
    let binary = sample();
    binary.project.write(".aftercheck.toml", "lsp.servers.toy.command = ['touch', 'marker']");
    let text = binary.write("b.toy", "error x");
    assert!(
        text.contains("ERROR [1:1] x")
            && text.contains("`servers.toy.command` in .aftercheck.toml is not trusted"),
        "{text}"
    );
    assert_eq!(binary.write("c.toy", "plain"), "");
    assert!(!binary.project.root.join("marker").exists());
}

#[test]
fn when_disabled_it_starts_nothing() {
    let mut binary = sample();
    binary.project.write(".aftercheck.toml", "lsp.enabled = false");
    assert_eq!(binary.write("a.toy", "error new"), "");
    binary.project.write(".aftercheck.toml", "");
    binary.env.push(("AFTERCHECK_DISABLE", "1".to_owned()));
    assert_eq!(binary.write("a.toy", "error newer"), "");
    assert!(!binary.project.state_dir().exists());
}

#[test]
fn a_missing_server_names_the_command_that_installs_it_and_is_logged() {
    let mut binary = sample();
    binary.env.push(("PATH", "/nowhere".to_owned()));
    let line = "gopls is not installed, so .go files are not checked; ask the user to run `aftercheck install go`";
    assert_eq!(
        binary.write("main.go", "x"),
        format!("<diagnostics-status>\n  unavailable: {line}\n</diagnostics-status>")
    );
    let status = binary.run("status").stdout;
    let log = status.lines().find_map(|line| line.strip_prefix("log: ")).unwrap();
    assert!(std::fs::read_to_string(log).unwrap().contains(line));
}

#[test]
fn a_command_is_checked_where_it_began() {
    let binary = sample();
    binary.project.shell("git init -q nested");
    let mut call = json!({"tool_name": "Bash", "tool_use_id": "1"});
    binary.fire("PreToolUse", &call);
    binary.project.write("b.toy", "error x");
    call["cwd"] = json!(binary.project.root.join("nested"));
    assert!(context(&binary.fire("PostToolUse", &call)).contains("file=\"b.toy\""));
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_unicode_costs_only_its_own_file() {
    let binary = sample();
    let call = json!({"tool_name": "Bash"});
    binary.fire("PreToolUse", &call);
    binary.project.shell("echo error x > b.toy; echo error x > \"$(printf 'caf\\351.toy')\"");
    let text = context(&binary.fire("PostToolUse", &call));
    assert!(text.contains("file=\"b.toy\"") && text.contains("its name is not Unicode"), "{text}");
}

#[test]
fn where_nothing_was_checked_the_log_says_so() {
    let binary = Binary::new(Project::new(&[]), &pulling());
    for name in ["a.toy", "notes.rst"] {
        assert_eq!(binary.write(name, "plain"), "");
    }
    let log = binary.run("log").stdout;
    let verdicts: Vec<_> =
        log.lines().step_by(2).filter_map(|line| line.split(['(', ',']).nth(1)).collect();
    assert_eq!(verdicts, ["settled", "unchecked"], "{log}");
}

#[test]
fn a_result_of_any_size_and_depth_leaves_the_edit_checked() {
    let binary = sample();
    let (deep, long) = (
        format!("{}{}", "[".repeat(130), "]".repeat(130)),
        format!("[{}0]", "0,".repeat(10 << 20)),
    );
    for (name, response) in [("b.toy", deep), ("c.toy", long)] {
        let call = json!({"session_id": "s", "cwd": binary.project.root, "hook_event_name": "PostToolUse", "tool_name": "Write",
            "tool_input": {"file_path": name}, "tool_response": {"type": "create", "more": "HERE"}});
        binary.project.write(name, "error x\n");
        binary.project.write("../payload", call.to_string().replace("\"HERE\"", &response));
        let reply = binary.shell("aftercheck check a.toy >/dev/null || true; ulimit -d 400000; aftercheck hook claude < ../payload");
        assert!(reply.contains("ERROR [1:1] x"), "{reply}");
    }
}

#[test]
fn an_edit_in_a_submodule_is_checked_against_its_superproject() {
    let project = Project::new(&[("b.toy", "use area\n")]).committed();
    project.shell(
        "git init -q ../lib; echo def area > ../lib/a.toy; git -C ../lib add -A; git -C ../lib commit -qm a; \
         git -c protocol.file.allow=always submodule -q add ../lib lib",
    );
    let text = Binary::new(project, &pulling()).write("lib/a.toy", "def size\n");
    assert!(text.contains("file=\"b.toy\""), "{text}");
}

#[test]
fn a_file_of_another_worktree_is_not_named_like_one_of_this() {
    let binary = Binary::new(Project::new(&[("a.toy", "")]).committed(), &pulling());
    binary.project.shell("git worktree add -q ../second");
    let text = binary.write("../second/a.toy", "error x\n");
    binary.run_in("../second", "stop");
    assert!(
        text.contains(&format!("file=\"{}/second/a.toy\"", binary.project.outside.display())),
        "{text}"
    );
}
