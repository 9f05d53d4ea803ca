//! From a tool call to the text in the queue.

use aftercheck::{Outcome, ToolCall, Verdict};
use serde_json::json;

use crate::support::{
    AMPLE, PATIENT, Project, eventually, fake, fake_named, holds, is_alive, pulling, told,
};

#[tokio::test]
async fn a_tool_call_ends_up_in_the_next_request() {
    let project =
        Project::new(&[("src/a.toy", "error old\ndef greet\n"), ("src/b.toy", "use greet\n")]);
    let session = project.open(&(pulling() + PATIENT)).await.session();
    let mut messages = vec![json!({"role": "user", "content": "Rename greet."})];

    let arguments =
        json!({"path": "src/a.toy", "old": "def greet", "new": "def hello\n  use Vec<T>"});
    project.write("src/a.toy", "error old\ndef hello\n  use Vec<T>\n");
    session.after_tool(&ToolCall::new("edit_file", &arguments), Outcome::Succeeded).await;
    messages.push(
        json!({"role": "assistant", "tool_calls": [{"name": "edit_file", "arguments": arguments}]}),
    );
    messages.push(json!({"role": "tool", "content": "ok"}));
    messages
        .extend(session.take_message().await.map(|text| json!({"role": "user", "content": text})));

    insta::assert_json_snapshot!(json!({"messages": messages}));
    assert_eq!(session.take_message().await, None);
}

#[tokio::test]
async fn both_forms_of_patch_name_their_files() {
    let project = Project::new(&[("a.toy", ""), ("b.toy", "")]);
    let agent = project.agent(&pulling()).await;
    let unified = "--- a/a.toy\n+++ b/a.toy\n@@ -0,0 +1 @@\n+error a\n";
    let envelope = "*** Begin Patch\n*** Update File: b.toy\n+error b\n*** Add File: c.toy\n+error c\n*** End Patch";
    let call = ToolCall::new("apply_patch", &json!({"patch": unified}));
    told(
        &agent.call(&call, Outcome::Succeeded, || project.write("a.toy", "error a")).await,
        "Edit a.toy:1",
    );
    let call = ToolCall::new("apply_patch", &json!(envelope));
    let report = agent
        .call(&call, Outcome::Succeeded, || {
            project.shell("echo error b > b.toy; echo error c > c.toy");
        })
        .await;
    told(&report, "Edit b.toy:1, Edit c.toy:1");
}

#[tokio::test]
async fn any_tool_can_be_given_its_paths_even_ignored_ones() {
    let project = Project::new(&[(".gitignore", "out"), ("out/a.toy", "error old\n")]);
    let call = ToolCall::new("my_tool", &json!({})).with_paths(["out/a.toy"]);
    let report = project
        .agent(&pulling())
        .await
        .call(&call, Outcome::Succeeded, || project.write("out/a.toy", "error old\nerror new"))
        .await;
    told(&report, "Edit out/a.toy:2");
}

#[tokio::test]
async fn whatever_a_failed_call_has_changed_is_checked() {
    let project = Project::new(&[("a.toy", "")]);
    let agent = project.agent(&pulling()).await;
    let edit = ToolCall::new("edit_file", &json!({"path": "a.toy"}));
    told(&agent.call(&edit, Outcome::Failed, || ()).await, "Unchecked");
    told(
        &agent.call(&edit, Outcome::Failed, || project.write("a.toy", "error one")).await,
        "Command a.toy:1",
    );
    told(
        &agent
            .call(&ToolCall::command(), Outcome::Failed, || project.write("b.toy", "error two"))
            .await,
        "Command b.toy:1",
    );
}

#[tokio::test]
async fn the_queue_holds_what_is_true_when_it_is_taken() {
    let project = Project::new(&[("a.toy", "")]);
    let session = project.open(&pulling()).await.session();
    for text in ["error one\nerror two\n", "moved\nmoved\nerror two\n"] {
        project.write("a.toy", text);
        session
            .after_tool(&ToolCall::new("write_file", &json!({"path": "a.toy"})), Outcome::Succeeded)
            .await;
    }
    told(&session.take_report().await, "Edit a.toy:3");
}

#[tokio::test]
async fn several_checkers_of_a_file_are_each_heard_once_and_kept_in_the_store() {
    let project = Project::new(&[("a.toy", "")]);
    let config =
        fake_named("pusher", &json!({})) + &fake_named("puller", &json!({"channel": "pull"}));
    let workspace = project.open(&config).await;
    let agent = project.agent_in(&workspace);
    let report = agent.write("a.toy", "error x").await;
    told(&report, "Edit a.toy:1");
    assert_eq!(report.verdict, Verdict::Settled);
    assert_eq!(
        workspace.store().by_server(project.root.join("a.toy")).into_keys().collect::<Vec<_>>(),
        ["puller", "pusher"]
    );
    told(&agent.write("a.toy", "").await, "fixed 1");
    assert!(workspace.store().paths().is_empty());
}

#[tokio::test]
async fn an_earlier_text_never_enters_the_store() {
    let project = Project::new(&[("a.toy", "error old")]);
    let workspace = project.open(&pulling()).await;
    told(&project.agent_in(&workspace).write("a.toy", "error new").await, "Edit a.toy:1, fixed 1");
    assert_eq!(
        (
            workspace.store().version(),
            workspace.store().snapshot_for(project.root.join("a.toy"))[0].message.as_str()
        ),
        (1, "new")
    );
    assert_eq!(workspace.check(["a.toy"], AMPLE).await.diagnostics[0].message, "new");
}

#[tokio::test]
async fn warnings_all_problems_caps_and_exclusions_are_configurable() {
    let project = Project::new(&[("a.toy", "error old\n")]);
    let text = "error old\nwarning new\n";
    let run = async |keys: &str, name: &str| {
        project.write(name, "error old\n");
        project.agent(&format!("{keys}\n{}", pulling())).await.write(name, text).await
    };
    told(&run("", "a.toy").await, "");
    told(&run("include_warnings = true", "a.toy").await, "Edit a.toy:2");
    told(&run("report = 'all'", "a.toy").await, "Unknown a.toy:1");
    told(&run("include_warnings = true\nexclude = ['gen/**']", "gen/x/a.toy").await, "Unchecked");
    let capped = project
        .agent(&format!("max_diagnostics_per_file = 1\n{}", pulling()))
        .await
        .write("b.toy", "error a\nerror b")
        .await;
    assert!(capped.to_string().contains("  … and 1 more\n"));
}

#[tokio::test]
async fn a_server_starts_on_the_first_edit_of_its_language_and_only_once() {
    let project = Project::new(&[("a.toy", "")]);
    let workspace = project
        .open(&fake(&json!({"channel": "pull", "initialize_ms": 300, "log": project.log()})))
        .await;
    let agent = project.agent_in(&workspace);
    told(&agent.write("notes.txt", "error x").await, "Unchecked");
    told(&agent.call(&ToolCall::read(["a.toy"]), Outcome::Succeeded, || ()).await, "Unchecked");
    assert_eq!(project.received("initialize"), 0);
    let checks =
        futures_util::future::join_all((0..10).map(|_| workspace.check(["a.toy"], AMPLE))).await;
    assert!(checks.iter().all(|checked| checked.verdict.is_complete()));
    told(&agent.write("a.toy", "error x").await, "Edit a.toy:1");
    assert_eq!(project.received("initialize"), 1);
}

#[tokio::test]
async fn start_on_read_starts_it_earlier() {
    let project = Project::new(&[("a.toy", "")]);
    let agent = project
        .agent(&format!("start_on_read = true\n{}", fake(&json!({"log": project.log()}))))
        .await;
    told(
        &agent
            .call(&ToolCall::new("read_file", &json!({"path": "a.toy"})), Outcome::Succeeded, || ())
            .await,
        "Unchecked",
    );
    eventually(async || (project.received("initialize") == 1).then_some(())).await;
}

#[tokio::test]
async fn when_disabled_nothing_starts_and_nothing_is_said() {
    let project = Project::new(&[]);
    let agent =
        project.agent(&format!("enabled = false\n{}", fake(&json!({"log": project.log()})))).await;
    told(&agent.write("a.toy", "error x").await, "Unchecked");
    told(&agent.session.end_turn().await, "Unchecked");
    assert!(!project.log().exists() && !project.state_dir().exists());
}

fn fake_that_notes_its_id(name: &str, extension: &str) -> String {
    let wrapper = format!("echo $$ > ../{name}.pid; exec \"$0\" '{{\"channel\": \"pull\"}}'");
    let command = json!(["sh", "-c", wrapper, env!("CARGO_BIN_EXE_aftercheck-fake-server")]);
    format!("servers.{name} = {{ command = {command}, extensions = ['{extension}'] }}\n")
}

#[tokio::test(flavor = "multi_thread")]
async fn dropping_the_last_handle_ends_the_servers() {
    let project = Project::new(&[("b.toy", "")]);
    let agent = project.agent(&fake_that_notes_its_id("toy", "toy")).await;
    told(&agent.write("a.toy", "error x").await, "Edit a.toy:1");
    assert!(is_alive(&project.read("../toy.pid")));
    drop(agent);
    eventually(async || (!is_alive(&project.read("../toy.pid"))).then_some(())).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn past_the_memory_budget_the_least_recently_used_server_stops() {
    let project = Project::new(&[]);
    let servers = fake_that_notes_its_id("first", "one") + &fake_that_notes_its_id("second", "two");
    let agent = project.agent(&format!("memory_budget_mb = 0\n{servers}")).await;
    told(&agent.write("a.one", "error x").await, "Edit a.one:1");
    told(&agent.write("a.two", "error x").await, "Edit a.two:1");
    eventually(async || (!is_alive(&project.read("../first.pid"))).then_some(())).await;
    assert!(is_alive(&project.read("../second.pid")));
    told(&agent.write("a.one", "").await, "fixed 1");
}

#[tokio::test]
async fn a_pushing_and_a_pulling_checker_each_add_their_own_finding() {
    let project = Project::new(&[]);
    let config = fake_named("types", &json!({"only": "type"}))
        + &fake_named("lint", &json!({"channel": "pull", "only": "style"}));
    told(
        &project.agent(&config).await.write("a.toy", "error type\nerror style").await,
        "Edit a.toy:1, Edit a.toy:2",
    );
}

#[tokio::test]
async fn one_checkers_error_does_not_wait_for_a_slower_one_whose_delay_is_said_once() {
    let project = Project::new(&[]);
    let config = fake_named("quick", &json!({"channel": "pull", "only": "type"}))
        + &fake_named("slow", &json!({"channel": "pull", "only": "rare", "delay_ms": 7000}));
    let agent = project.agent(&format!("poll_after_edit_ms = 15000\n{config}")).await;
    // Until it has answered once, nothing says that it is slow.
    eventually(async || {
        agent.write("a.toy", "").await;
        (agent.session.end_turn().await.verdict == Verdict::Settled).then_some(())
    })
    .await;
    told(&agent.write("a.toy", "error type\nerror rare").await, "Edit a.toy:1, Incomplete");
    let report = agent.write("b.toy", "error type").await;
    assert!(report.notes.is_empty() && report.findings.len() == 1, "{report}");
    holds(&agent.session.end_turn().await.to_string(), "rare");
}

#[tokio::test]
async fn twenty_alternating_edits_are_right_with_a_late_unversioned_server() {
    let project = Project::new(&[("a.toy", "plain")]);
    let agent = project.agent(&fake(&json!({"unversioned": true, "delay_ms": 350}))).await;
    for _ in 0..10 {
        told(&agent.write("a.toy", "error x").await, "Edit a.toy:1");
        told(&agent.write("a.toy", "plain").await, "fixed 1");
    }
}

#[tokio::test]
async fn a_file_that_was_read_needs_one_question_when_it_is_edited() {
    let project = Project::new(&[("a.toy", ""), ("b.toy", "error old\n")]);
    let workspace = project.open(&fake(&json!({"channel": "pull", "log": project.log()}))).await;
    let agent = project.agent_in(&workspace);
    workspace.check(["a.toy"], crate::support::AMPLE).await;
    agent.call(&ToolCall::read(["b.toy"]), Outcome::Succeeded, || ()).await;
    eventually(async || workspace.store().snapshot_for(project.root.join("b.toy")).pop()).await;
    let asked = project.received("textDocument/diagnostic");
    told(&agent.write("b.toy", "error old\nerror new\n").await, "Edit b.toy:2");
    assert_eq!(project.received("textDocument/diagnostic"), asked + 1);
}

#[tokio::test]
async fn what_was_said_of_a_file_outlasts_only_the_edits_that_it_cannot_notice() {
    let class = |name: &str, body: &str| {
        format!("class A {{\n  void a() {{\n    {body};\n  }}\n}}\ndef {name}\n")
    };
    let project = Project::new(&[("a.java", &class("f", "one")), ("b.java", "error old\nuse f\n")]);
    let config = fake(&json!({"channel": "pull", "log": project.log()}));
    let workspace = project.open(&config.replace(".toy", ".java").replace("'toy'", "'java'")).await;
    let agent = project.agent_in(&workspace);
    workspace.check(["b.java"], AMPLE).await;
    told(&agent.write("a.java", &class("f", "two")).await, "");
    let asked = project.received("textDocument/diagnostic");
    told(&agent.write("b.java", "error old\nuse f\nplain\n").await, "");
    assert_eq!(project.received("textDocument/diagnostic"), asked + 1);

    // The error that somebody else's rename causes must not be blamed on the next edit.
    project.write("a.java", class("g", "two"));
    told(&agent.write("b.java", "error old\nuse f\n").await, "");
}
