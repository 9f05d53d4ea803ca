//! The daemon's life.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::binary::{Binary, context};
use crate::support::relay::{garble_replies, misspell};
use crate::support::{Project, eventually, fake, holds, is_alive, pulling};

fn sample(keys: &str) -> Binary {
    Binary::new(Project::new(&[("a.toy", "error old\n")]), &format!("{keys}\n{}", pulling()))
}

#[test]
fn racing_commands_share_one_daemon_and_one_server() {
    let binary = sample("");
    binary.configure(&fake(&json!({"channel": "pull", "log": binary.project.log()})));
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(binary.run("check a.toy").code, 1));
        }
    });
    assert_eq!(binary.project.received("initialize"), 1);
}

#[tokio::test]
async fn stop_ends_the_daemon_and_its_servers() {
    let binary = sample("");
    assert_eq!(binary.run("stop").stdout, "No daemon is running for this workspace.\n");
    binary.run("check a.toy");
    let processes = ["daemon: running", "toy: ready"].map(|name| binary.process_id(name).unwrap());
    assert_eq!(binary.run("stop").stdout, "Stopped.\n");
    assert!(binary.run("status").stdout.contains("daemon: not running"));
    eventually(async || processes.iter().all(|id| !is_alive(id)).then_some(())).await;
}

#[tokio::test]
async fn it_exits_when_idle_but_not_while_a_call_is_open() {
    let binary = sample("idle_exit_secs = 0");
    let call = json!({"tool_name": "Bash", "tool_use_id": "1"});
    binary.fire("PreToolUse", &call);
    let daemon = binary.process_id("daemon").unwrap();
    assert_eq!(binary.process_id("daemon").unwrap(), daemon);
    binary.fire("PostToolUse", &call);
    eventually(async || (!is_alive(&daemon)).then_some(())).await;
}

#[test]
fn only_its_user_can_reach_the_socket_or_read_the_state() {
    let binary = sample("");
    binary.write("a.toy", "error new");
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let run = binary.project.state_dir().join("run");
    let socket = fs::read_dir(&run)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| path.extension().unwrap() == "sock");
    assert_eq!(
        [mode(&binary.project.state_dir()), mode(&run), mode(&socket.unwrap())],
        [0o700, 0o700, 0o600]
    );
}

#[tokio::test]
async fn a_killed_daemon_is_replaced_and_the_session_keeps_its_record() {
    let binary = sample("");
    assert!(binary.write("a.toy", "error old\nerror new\n").contains("ERROR [2:1] new"));
    // A later request is answered only once the records are saved.
    let daemon = binary.process_id("daemon").unwrap();
    binary.project.shell(&format!("kill -9 {daemon}"));
    eventually(async || (!is_alive(&daemon)).then_some(())).await;
    assert!(
        binary.fire("Stop", &json!({}))["reason"].as_str().unwrap().contains("ERROR [2:1] new")
    );
    assert!(binary.write("a.toy", "error old\n").contains("fixed: 1 error"));
}

#[test]
fn another_build_gets_its_own_daemon_and_stop_ends_both() {
    let binary = sample("");
    binary.run("check a.toy");
    let (state, config) = (binary.project.state_dir(), binary.project.outside.join("config.toml"));
    let other = format!(
        "AFTERCHECK_HOME={} AFTERCHECK_CONFIG={} ../other",
        state.display(),
        config.display()
    );
    binary.project.shell(&format!(
        "cp {} ../other; {other} status | grep -q 'not running'",
        env!("CARGO_BIN_EXE_aftercheck")
    ));
    binary.project.shell(&format!(
        "{other} check a.toy | grep -q old; {other} status | grep -q 'daemon: running'"
    ));
    binary.run("stop");
    binary.project.shell(&format!("{other} status | grep -q 'not running'"));
}

#[test]
fn a_state_folder_too_deep_for_a_socket_still_gets_a_daemon() {
    let mut binary = sample("");
    binary.env.push((
        "AFTERCHECK_HOME",
        binary.project.outside.join("deep/".repeat(30)).display().to_string(),
    ));
    assert_eq!(binary.run("check a.toy").code, 1);
    assert!(binary.process_id("daemon").is_some());
}

#[test]
fn without_a_state_folder_a_command_works_in_its_own_process() {
    let mut binary = sample("");
    binary.env.push(("AFTERCHECK_HOME", "/dev/null/state".to_owned()));
    assert_eq!(binary.run("check a.toy").code, 1);
    assert_eq!(binary.process_id("daemon"), None);
}

#[test]
fn a_changed_configuration_applies_without_a_restart() {
    let binary = sample("");
    assert_eq!(binary.write("b.toy", "warning one\n"), "");
    binary.project.write(".aftercheck.toml", "lsp.include_warnings = true");
    assert!(
        binary
            .write("b.toy", "warning one\nwarning two\n")
            .ends_with("\">\n  WARNING [2:1] two (toy)\n</diagnostics>")
    );
}

#[test]
fn a_command_does_not_believe_a_reply_with_a_misspelt_key() {
    for (key, command, answer) in [
        ("diagnostics", "check a.toy", "old"),
        ("source", "check a.toy --format json", r#""source":"toy""#),
        ("server", "hover a.toy:1:1 --format json", r#""server":"toy""#),
    ] {
        let binary = sample("");
        let expected = binary.run(command);
        holds(&expected.stdout, answer);
        garble_replies(&binary, misspell(key));
        let ran = binary.run(command);
        assert_eq!((ran.code, ran.stdout), (expected.code, expected.stdout), "{key}");
    }
    let binary = sample("");
    garble_replies(&binary, misspell("servers"));
    holds(&binary.run("status").stderr, "reply cannot be understood");
}

#[test]
fn a_hook_does_not_take_a_reply_with_a_misspelt_key_for_a_clean_one() {
    let binary = sample("");
    garble_replies(&binary, misspell("findings"));
    let read = binary.fire("PostToolUse", &json!({"tool_name": "Read"}));
    holds(&context(&read), "not checked: the daemon's reply cannot be understood");
    holds(&binary.write("a.toy", "error old\nerror new\n"), "ERROR [2:1] new");
}

#[test]
fn an_end_of_turn_whose_reply_is_lost_still_sends_the_agent_back() {
    let (binary, is_lost) = (sample(""), AtomicBool::new(false));
    garble_replies(&binary, move |reply| {
        let is_first_block =
            reply.contains("earlier-edit") && !is_lost.swap(true, Ordering::Relaxed);
        if is_first_block { "" } else { reply }.to_owned()
    });
    holds(&binary.write("a.toy", "error new\n"), "ERROR [1:1] new");
    holds(&binary.fire("Stop", &json!({})).to_string(), "ERROR [1:1] new");
    assert_eq!(binary.fire("Stop", &json!({})), json!(null));
}

#[test]
fn a_hook_does_not_take_a_reply_of_another_kind_for_a_clean_one() {
    let binary = sample("");
    garble_replies(&binary, |_| r#""Done""#.to_owned());
    holds(&binary.write("a.toy", "error new\n"), "it is not a report");
    holds(&binary.fire("Stop", &json!({})).to_string(), "it is not a report");
}
