//! Whatever befalls the daemon or its state, the next call works and is truthful.

use std::fs;

use serde_json::{Value, json};

use crate::support::binary::{Binary, context};
use crate::support::{Project, eventually, fake, holds, is_alive, pulling};

fn sample() -> Binary {
    Binary::new(Project::new(&[("a.toy", "def x\n"), ("b.toy", "use x\n")]), &pulling())
}

async fn kill_daemon(binary: &Binary) {
    let daemon = binary.process_id("daemon").unwrap();
    binary.project.shell(&format!("kill -9 {daemon}"));
    eventually(async || (!is_alive(&daemon)).then_some(())).await;
}

#[tokio::test]
async fn a_call_whose_earlier_state_was_lost_is_incomplete() {
    let edit =
        json!({"tool_name": "Write", "tool_use_id": "1", "tool_input": {"file_path": "a.toy"}});
    for call in [edit, json!({"tool_name": "Bash", "tool_use_id": "1"})] {
        for is_restarted_by_a_read in [false, true] {
            let binary = sample();
            binary.fire("PreToolUse", &call);
            kill_daemon(&binary).await;
            binary.project.write("a.toy", "");
            if is_restarted_by_a_read {
                binary.run("check b.toy");
                binary.fire("PostToolUse", &json!({"tool_name": "Read"}));
            }
            holds(&context(&binary.fire("PostToolUse", &call)), "incomplete: ");
            assert!(!binary.write("c.toy", "error x").contains("incomplete"));
        }
    }
}

#[tokio::test]
async fn a_daemon_that_is_killed_during_a_check_is_replaced_within_the_call() {
    let binary = sample();
    binary.configure(&fake(&json!({"channel": "pull", "log": binary.project.log()})));
    let (wait, release) = binary.project.gate();
    let told = std::thread::scope(|scope| {
        let hook = scope.spawn(|| binary.write("a.toy", &wait));
        while binary.project.received("textDocument/diagnostic") == 0 && !hook.is_finished() {
            std::thread::yield_now();
        }
        binary.project.shell(&format!("kill -9 {}", binary.process_id("daemon").unwrap()));
        release();
        hook.join().unwrap()
    });
    holds(&told, "incomplete: aftercheck was restarted");
}

#[tokio::test]
async fn a_socket_or_a_state_folder_that_is_stale_junk_or_gone_is_made_anew() {
    for damage in [
        "rm run/*.sock",
        "rm -r run",
        "for s in run/*.sock; do rm $s; echo > $s; done",
        "rm -r ../state",
    ] {
        let binary = sample();
        holds(&binary.write("c.toy", "error x"), "ERROR");
        let first = binary.process_id("daemon").unwrap();
        if damage.contains("echo") {
            kill_daemon(&binary).await;
        }
        binary.project.shell(&format!("cd ../state; {damage}"));
        holds(&binary.write("a.toy", ""), "`x` is not declared");
        let second = binary.process_id("daemon").unwrap();
        binary.project.shell(&format!("kill {first} 2>/dev/null || true"));
        eventually(async || (!is_alive(&first)).then_some(())).await;
        assert_eq!(binary.process_id("daemon"), Some(second), "{damage}");
    }
}

#[tokio::test]
async fn a_damaged_record_costs_only_itself() {
    let binary = sample();
    binary.write("c.toy", "error x");
    kill_daemon(&binary).await;
    binary.project.shell("truncate -s 20 ../state/workspaces/*/sessions/*");
    holds(&binary.write("a.toy", ""), "`x` is not declared");
}

#[tokio::test]
async fn an_upgrade_replaces_the_daemon_and_keeps_the_records() {
    let mut binary = sample();
    let install =
        format!("cp {} ../new; mv ../new ../aftercheck", env!("CARGO_BIN_EXE_aftercheck"));
    binary.project.shell(&install);
    binary.program = binary.project.outside.join("aftercheck");
    holds(&binary.write("c.toy", "error x"), "ERROR");
    let old = ["daemon", "toy"].map(|name| binary.process_id(name).unwrap());
    binary.project.shell(&install);
    holds(&binary.write("c.toy", ""), "fixed: 1 error");
    eventually(async || old.iter().all(|id| !is_alive(id)).then_some(())).await;
}

#[test]
fn a_workspace_can_be_deleted_and_made_again() {
    let binary = sample();
    holds(&binary.write("c.toy", "error x"), "ERROR");
    let server = binary.process_id("toy");
    binary.project.shell("cd ..; rm -r project");
    assert_eq!(binary.fire("Stop", &Value::Null), Value::Null);
    assert_eq!(fs::read_dir(binary.project.state_dir().join("workspaces")).unwrap().count(), 1);
    binary.project.write("d.toy", "def y\n");
    binary.project.write("e.toy", "use y\nerror old\n");
    let told = binary.write("d.toy", "");
    assert!(
        told.contains("`y` is not declared")
            && !told.contains("old")
            && !told.contains("incomplete"),
        "{told}"
    );
    assert_ne!(binary.process_id("toy"), server);
}

#[test]
#[ignore = "needs unshare(1): run `cargo xtask test`"]
fn a_full_disk_stops_no_check_and_the_records_are_saved_once_there_is_room() {
    let binary = sample();
    let script = r#"
        mount -t tmpfs -o size=256k,mode=700 tmpfs ../state
        hook() { echo '{"tool_name": "Write", "tool_input": {"file_path": "'$2'"}}' | "$A" hook claude $1; }
        edit() { hook PreToolUse $1; echo "$2" > $1; hook PostToolUse $1; }
        cat /dev/zero > ../state/filler 2>/dev/null || true
        edit c.toy 'error while full'
        rm ../state/filler
        edit d.toy 'error with room'
        "$A" stop
        hook Stop
        "$A" stop"#;
    binary.project.write("../script", script);
    let program = binary.program.display();
    let said = binary.shell(&format!(
        "mkdir -p ../state; A='{program}' unshare --map-root-user --mount sh -e ../script"
    ));
    assert_eq!(
        (said.matches("] while full").count(), said.matches("] with room").count()),
        (2, 2),
        "{said}"
    );
}

#[cfg(unix)]
#[test]
fn logs_stay_small_and_all_state_is_private() {
    use std::os::unix::fs::PermissionsExt;

    let binary = sample();
    binary.configure(&fake(&json!({"channel": "pull", "fault": "chatter"})));
    binary.project.shell("mkdir -m 755 ../state");
    binary.write("c.toy", "misbehave\nerror x");
    let all = || ignore::Walk::new(binary.project.state_dir()).skip(1).flatten();
    let rotations = || {
        all()
            .find(|it| it.file_name() == "daemon.log.old")
            .and_then(|it| it.metadata().ok()?.modified().ok())
    };
    let mut seen = std::collections::BTreeSet::new();
    let began = std::time::Instant::now();
    while seen.len() < 3 {
        assert!(began.elapsed() < crate::support::AMPLE);
        seen.extend(rotations());
    }
    binary.run("stop");
    for entry in all() {
        let metadata = entry.metadata().unwrap();
        assert!(
            metadata.permissions().mode().trailing_zeros() >= 6 && metadata.len() < 1_200_000,
            "{entry:?}"
        );
    }
}
