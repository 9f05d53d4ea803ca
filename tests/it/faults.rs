//! A server that is missing, broken or slow costs one line, and never makes a file look clean.

use aftercheck::Verdict;
use serde_json::json;

use crate::support::{
    Project, eventually, fake, fake_named, holds, pulling, told, write_executable, write_together,
};

#[tokio::test]
async fn only_a_server_that_answers_can_call_a_file_clean() {
    let impatient = "first_wait_ms = 50, extensions";
    for (script, text, reason) in [
        (json!({"channel": "silent"}), "plain", "the server gave no result"),
        (json!({"channel": "refusing"}), "plain", "not today"),
        (json!({}), "crash", "crashing, as told"),
    ] {
        let project = Project::new(&[]);
        let config = if text == "crash" {
            fake(&script)
        } else {
            fake(&script).replace("extensions", impatient)
        };
        let report = project.agent(&config).await.write("a.toy", text).await;
        told(&report, "Incomplete");
        assert!(
            report.verdict == Verdict::Incomplete && report.to_string().contains(reason),
            "{report}"
        );
    }
    let project = Project::new(&[]);
    let report = project.agent(&pulling()).await.write("a.toy", "plain").await;
    assert!(report.is_empty() && report.verdict.is_complete());
}

#[tokio::test]
async fn an_answer_given_while_loading_is_not_believed() {
    for channel in ["push", "pull"] {
        let project = Project::new(&[]);
        let agent = project.agent(&fake(&json!({"channel": channel, "loading_ms": 1000}))).await;
        told(&agent.write("a.toy", "error x").await, "Edit a.toy:1");
    }
}

#[tokio::test]
async fn a_server_that_never_starts_or_stops_reading_costs_only_the_limit() {
    for script in [json!({"initialize_ms": 999_000}), json!({"channel": "deaf"})] {
        let project = Project::new(&[]);
        let agent = project.agent(&format!("poll_after_edit_ms = 200\n{}", fake(&script))).await;
        for round in 0..3 {
            told(
                &agent.write("a.toy", &format!("{round}{}", "x".repeat(2 << 20))).await,
                "Incomplete",
            );
        }
    }
}

#[tokio::test]
async fn a_missing_server_is_mentioned_once_and_never_called_clean() {
    let project = Project::new(&[]);
    let agent =
        project.agent("servers.toy = { command = ['no-such-server'], extensions = ['toy'] }").await;
    let report = agent.write("a.toy", "one").await;
    told(&report, "Unavailable");
    assert!(report.to_string().contains("toy is not installed, so .toy files are not checked"));
    for text in ["two", "three"] {
        let report = agent.write("a.toy", text).await;
        assert!(report.is_empty() && report.verdict == Verdict::Unavailable);
    }
}

#[tokio::test]
async fn a_crashed_server_is_started_again_and_the_record_kept() {
    let project = Project::new(&[("a.toy", "error old\n")]);
    let agent = project.agent(&pulling()).await;
    told(&agent.write("a.toy", "error old\nerror mine\n").await, "Edit a.toy:2");
    told(&agent.write("b.toy", "crash").await, "Incomplete");
    told(&agent.write("b.toy", "").await, "");
    told(&agent.write("a.toy", "error old\n").await, "fixed 1");
}

#[tokio::test]
async fn a_server_that_keeps_crashing_is_left_alone() {
    let project = Project::new(&[]);
    let agent = project.agent(&fake(&json!({"log": project.log()}))).await;
    for round in 0..5 {
        let report = agent.write("a.toy", &format!("crash\n{round}")).await;
        assert!(report.to_string().contains("crashing, as told"), "{report}");
    }
    assert_eq!(project.received("initialize"), 3);
}

#[tokio::test]
async fn one_bad_checker_does_not_hold_back_anothers_result() {
    let project = Project::new(&[]);
    let config = fake_named("bad", &json!({"channel": "refusing"})) + &pulling();
    told(&project.agent(&config).await.write("a.toy", "error x").await, "Edit a.toy:1, Incomplete");
}

#[tokio::test]
async fn an_executable_inside_the_project_is_not_run() {
    let project = Project::new(&[]);
    write_executable(&project.root.join("bin/server"), "touch marker");
    let report = project
        .agent("servers.toy = { command = ['./bin/server'], extensions = ['toy'] }")
        .await
        .write("a.toy", "x")
        .await;
    assert!(report.to_string().contains("is inside the project and is not run"), "{report}");
    assert!(!project.root.join("marker").exists());
}

#[tokio::test]
async fn a_file_that_is_not_text_is_not_called_clean() {
    let project = Project::new(&[]);
    let report = project.agent(&pulling()).await.write("a.toy", "\0\0").await;
    assert!(
        report.to_string().contains("incomplete: a.toy is not checked: it is a binary file"),
        "{report}"
    );
}

const FATAL: [(&str, &str); 6] = [
    ("exit", "it exited"),
    ("hang", "it gave no answer for 0.5 s"),
    ("garbled", "it sent a message that is not JSON"),
    ("huge", "the limit is 64 MB"),
    ("cut-off", "it exited"),
    ("flood", "it sent more than can be held"),
];

/// Only a server that hangs is to reach the limit for that.
fn faulty(script: &serde_json::Value) -> String {
    let limit = if script["fault"] == "hang" { 500 } else { 180_000 };
    format!("hang_limit_ms = {limit}\n{}", fake(script))
}

#[tokio::test]
async fn a_server_that_fails_once_is_restarted_once_for_all_and_every_record_kept() {
    for (fault, _) in FATAL {
        let project = Project::new(&[("a.toy", "error old\n")]);
        let marker = project.outside.join("once");
        let script =
            json!({"channel": "pull", "fault": fault, "only_once": marker, "log": project.log()});
        let workspace = project.open(&faulty(&script).replace("= 500", "= 3000")).await;
        let [one, other] = [(); 2].map(|()| project.agent_in(&workspace));
        told(&one.write("a.toy", "error old\nerror mine\n").await, "Edit a.toy:2");
        let edits = [(&one, "b.toy", "misbehave\nerror b"), (&other, "c.toy", "error c")];
        let reports = write_together(&edits).await;
        told(&reports[0], "Edit b.toy:2");
        told(&reports[1], "Edit c.toy:1");
        told(&one.write("a.toy", "error old\n").await, "fixed 1");
        assert_eq!(project.received("initialize"), 2, "{fault}");
    }
}

#[tokio::test]
async fn a_server_that_is_stuck_on_a_text_that_is_gone_is_restarted_before_the_hang_limit() {
    let project = Project::new(&[]);
    let script = json!({"channel": "pull", "fault": "hang", "log": project.log()});
    let limits = "hang_limit_ms = 3600000\npoll_after_edit_ms = 1000";
    let agent = project.agent(&format!("{limits}\n{}", fake(&script))).await;
    eventually(async || {
        agent.write("a.toy", "one").await;
        agent.write("a.toy", "two").await.verdict.is_complete().then_some(())
    })
    .await;
    told(&agent.write("a.toy", "misbehave").await, "Incomplete");
    agent.write("a.toy", "error mine").await;
    let is_told =
        async || Some(agent.session.end_turn().await).filter(|it| !it.findings.is_empty());
    told(&eventually(is_told).await, "EarlierEdit a.toy:1");
    assert_eq!(project.received("initialize"), 2);
}

#[tokio::test]
async fn one_that_keeps_failing_is_left_alone_and_its_last_words_are_passed_on() {
    for (fault, cause) in FATAL {
        let project = Project::new(&[]);
        let agent = project.agent(&faulty(&json!({"fault": fault, "log": project.log()}))).await;
        let mut text = String::new();
        for round in 0..if fault == "flood" { 1 } else { 4 } {
            let report = agent.write("a.toy", &format!("misbehave\n{round}")).await;
            told(&report, "Incomplete");
            text = report.to_string();
        }
        holds(&text, "after saying: misbehaving, as told");
        holds(&text, &cause.replace("0.5 s", "2 s"));
        assert!(
            fault == "flood"
                || (text.contains("is left alone") && project.received("initialize") == 3),
            "{text}"
        );
    }
}

#[tokio::test]
async fn one_that_never_initializes_or_reads_is_ended_and_then_left_alone() {
    for script in [json!({"initialize_ms": 999_000}), json!({"channel": "deaf"})] {
        let project = Project::new(&[]);
        let agent = project.agent(&format!("hang_limit_ms = 100\n{}", fake(&script))).await;
        for round in 0..3 {
            holds(
                &agent.write("a.toy", &round.to_string()).await.to_string(),
                "it gave no answer for",
            );
        }
        holds(&agent.write("a.toy", "").await.to_string(), "is left alone");
    }
}

#[tokio::test]
async fn junk_and_chatter_cost_nothing() {
    for fault in ["junk", "chatter"] {
        let project = Project::new(&[]);
        let agent = project
            .agent(&fake(&json!({"channel": "pull", "fault": fault, "log": project.log()})))
            .await;
        told(&agent.write("a.toy", "misbehave\nerror x").await, "Edit a.toy:2");
        told(&agent.write("a.toy", "misbehave\n").await, "fixed 1");
        assert_eq!(project.received("initialize"), 1);
    }
}

#[tokio::test]
async fn a_server_that_has_long_been_silent_is_no_longer_waited_for() {
    let project = Project::new(&[]);
    let config = fake_named("bad", &json!({"initialize_ms": 999_000})) + &pulling();
    let agent = project.agent(&format!("poll_after_edit_ms = 1000\n{config}")).await;
    // A call that does not wait for the bad one ends before a timer as long as the limit.
    let mut round = 0;
    crate::support::eventually(async || {
        round += 1;
        let text = format!("error x{round}");
        let report = tokio::time::timeout(
            std::time::Duration::from_millis(990),
            agent.write("a.toy", &text),
        )
        .await
        .ok()?;
        holds(&report.to_string(), "incomplete: bad: still starting");
        holds(&report.to_string(), &format!("x{round} (toy)"));
        Some(())
    })
    .await;
}

#[tokio::test]
async fn a_server_that_takes_only_ranges_gets_them() {
    let project = Project::new(&[]);
    let agent = project.agent(&fake(&json!({"channel": "pull", "needs_ranges": true}))).await;
    told(&agent.write("a.toy", "a\n😀").await, "");
    told(&agent.write("a.toy", "a\nerror x\n").await, "Edit a.toy:2");
    told(&agent.write("a.toy", "").await, "fixed 1");
}

#[tokio::test]
async fn the_silence_of_a_server_that_has_only_put_up_an_error_is_not_clean() {
    let script = json!({"channel": "silent", "error_prompt": "No server fits GHC 9.0"});
    let project = Project::new(&[]);
    let (fake, folder) =
        (env!("CARGO_BIN_EXE_aftercheck-fake-server"), project.outside.join("bin"));
    let launcher = folder.join("haskell-language-server-wrapper");
    crate::support::write_executable(&launcher, &format!("exec '{fake}' '{script}'"));
    let config = format!(
        "servers.haskell-language-server = {{ env.PATH = '{}', first_wait_ms = 50 }}",
        folder.display()
    );
    let report = project.agent(&config).await.write("A.hs", "main = oops\n").await;
    assert!(!report.verdict.is_complete());
    holds(&report.to_string(), "No server fits GHC 9.0");
}

#[tokio::test]
async fn a_pull_never_overtakes_a_change_and_needs_no_answer_to_an_unknown_request() {
    for quirk in ["lags", "ignores_unknown_requests"] {
        let project = Project::new(&[("a.toy", "")]);
        let agent = project.agent(&fake(&json!({"channel": "pull", quirk: true}))).await;
        for _ in 0..2 {
            told(&agent.write("a.toy", "error x\n").await, "Edit a.toy:1");
            told(&agent.write("a.toy", "a\n").await, "fixed 1");
        }
    }
}

#[tokio::test]
#[ignore = "needs Node.js: run `cargo xtask test`"]
async fn of_a_crash_of_node_the_error_is_quoted() {
    let project = Project::new(&[]);
    for (script, expected) in
        [("null.a", "TypeError: Cannot read"), ("require('./nope')", "Error: Cannot find module")]
    {
        project.write("../crash.js", script);
        let command = json!(["node", project.outside.join("crash.js")]);
        let agent = project
            .agent(&format!("servers.toy = {{ command = {command}, extensions = ['toy'] }}"))
            .await;
        holds(
            &agent.write("a.toy", script).await.to_string(),
            &format!("after saying: {expected}"),
        );
    }
}
