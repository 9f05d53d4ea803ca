//! One server for all who need it, and none once nobody does.

use serde_json::{Value, json};

use crate::support::binary::Binary;
use crate::support::{
    Project, ask, eventually, fake, holds, is_alive, pulling, told, write_executable,
    write_together,
};

/// A fake that ignores `shutdown` and has a child. Both note their ids in the server's root.
fn stubborn(project: &Project) -> String {
    let (server, wrapper) =
        (env!("CARGO_BIN_EXE_aftercheck-fake-server"), project.outside.join("сервер/toy-ls"));
    let script = json!({"channel": "pull", "refuses_to_exit": true});
    write_executable(
        &wrapper,
        &format!("sleep 600 & echo $! > child; echo $$ > server; '{server}' '{script}'; sleep 600"),
    );
    let wrapper = json!(wrapper);
    format!(
        "servers.toy = {{ command = [{wrapper}], extensions = ['toy'], root_markers = ['root'] }}"
    )
}

async fn both_end(project: &Project, folder: &str) {
    let ids = ["server", "child"].map(|name| project.read(&format!("{folder}/{name}")));
    eventually(async || ids.iter().all(|id| !is_alive(id)).then_some(())).await;
}

#[tokio::test]
async fn a_server_and_its_child_end_however_the_daemon_does() {
    for (ending, keys) in
        [("stop", ""), ("-TERM", ""), ("-KILL", ""), ("idling", "idle_exit_secs = 1")]
    {
        let binary = Binary::new(Project::new(&[("a.toy", "error x")]), "");
        binary.configure(&format!("{keys}\n{}", stubborn(&binary.project)));
        assert_eq!(binary.run("check a.toy").code, 1);
        assert!(ending == "idling" || is_alive(&binary.project.read("child")));
        match ending {
            "stop" => drop(binary.run("stop")),
            "idling" => {}
            signal => binary
                .project
                .shell(&format!("kill {signal} {}", binary.process_id("daemon").unwrap())),
        }
        both_end(&binary.project, ".").await;
    }
}

#[tokio::test]
async fn they_end_with_a_command_that_is_killed() {
    let binary = Binary::new(Project::new(&[("a.toy", "wait /never")]), "");
    binary.configure(&stubborn(&binary.project));
    let mut check = binary.spawn("", "check --no-daemon");
    let has_begun =
        || std::fs::metadata(binary.project.root.join("server")).is_ok_and(|it| it.len() > 0);
    eventually(async || has_begun().then_some(())).await;
    check.kill().and_then(|()| check.wait()).unwrap();
    both_end(&binary.project, ".").await;
}

#[tokio::test]
async fn idle_servers_stop_while_another_is_in_use_and_come_back() {
    let project = Project::new(&[]);
    project.shell("for n in 0 1 2 3 4 5; do mkdir $n; touch $n/root; done");
    let agent = project.agent(&format!("idle_exit_secs = 2\n{}", stubborn(&project))).await;
    for n in 0..6 {
        told(&agent.write(&format!("{n}/a.toy"), "error x").await, &format!("Edit {n}/a.toy:1"));
    }
    let idle = async {
        for n in 0..5 {
            both_end(&project, &n.to_string()).await;
        }
    };
    let mut round = 0..;
    let busy = eventually(async || {
        agent.write("5/b.toy", &format!("{:?}", round.next())).await.findings.pop()
    });
    tokio::select! {
        () = idle => {}
        found = busy => panic!("{found:?}"),
    }
    told(&agent.write("0/a.toy", "").await, "fixed 1");
}

#[tokio::test]
async fn twenty_callers_share_one_slow_start_and_one_leaving_disturbs_nobody() {
    let project = Project::new(&[]);
    let workspace = project
        .open(&fake(&json!({"channel": "pull", "initialize_ms": 2000, "log": project.log()})))
        .await;
    for round in 0..2 {
        let callers: Vec<_> =
            (0..10).map(|n| (project.agent_in(&workspace), format!("{round}-{n}.toy"))).collect();
        let edits: Vec<_> =
            callers.iter().map(|(agent, name)| (agent, &**name, "error x")).collect();
        for (report, (_, name)) in write_together(&edits).await.iter().zip(&callers) {
            told(report, &format!("Edit {name}:1"));
        }
    }
    assert_eq!(project.received("initialize"), 1);
}

#[tokio::test]
async fn a_project_that_was_only_looked_at_stays_out_of_the_answers() {
    let project = Project::new(&[("one/root", ""), ("two/root", ""), ("two/a.toy", "error old")]);
    let workspace = project.open(&stubborn(&project)).await;
    ask(&workspace.tools(), "hover", json!({"uri": "two/a.toy", "line": 1, "character": 1})).await;
    let agent = project.agent_in(&workspace);
    told(&agent.write("one/a.toy", "fine").await, "");
    told(&agent.session.end_turn().await, "");
}

#[test]
fn a_server_is_found_in_a_folder_of_any_name() {
    let mut binary = Binary::new(
        Project::new(&[]),
        "servers.toy = { command = ['toy-ls'], extensions = ['toy'] }",
    );
    stubborn(&binary.project);
    binary.env.push(("PATH", format!("{}/сервер:/usr/bin:/bin", binary.project.outside.display())));
    holds(&binary.write("a.toy", "error x"), "ERROR [1:1] x");
}

#[test]
fn twenty_thousand_ignored_folders_cost_no_file_handles() {
    let binary =
        Binary::new(Project::new(&[(".gitignore", "out\n"), ("web/src/a.toy", "")]), &pulling());
    binary.project.shell(
        "for top in node_modules out; do seq -f \"web/$top/%g\" 20000 | xargs mkdir -p; done",
    );
    binary.shell("ulimit -n 256; aftercheck check web/src");
    let daemon = binary.process_id("daemon").unwrap();
    holds(&binary.write("web/src/a.toy", "error x"), "ERROR [1:1] x");
    assert!(
        !cfg!(target_os = "linux")
            || std::fs::read_dir(format!("/proc/{daemon}/fd")).unwrap().count() < 40
    );
    assert_eq!(binary.fire("Stop", &Value::Null)["decision"], "block");
}
