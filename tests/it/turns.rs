//! Late results, and the end of a turn.

use std::time::Duration;

use serde_json::json;

use crate::support::{AMPLE, Project, eventually, fake, pulling, told};

/// Long enough to refresh the files, and for nothing that is held back.
const SHORT_LIMIT: &str = "poll_after_edit_ms = 200\n";

#[tokio::test]
async fn at_the_limit_the_answer_says_so_and_the_result_follows() {
    let project = Project::new(&[("a.toy", "")]);
    let (wait, release) = project.gate();
    let agent = project.agent(&format!("{SHORT_LIMIT}{}", pulling())).await;
    let report = agent.write("a.toy", &format!("error x\n{wait}")).await;
    told(&report, "Incomplete");
    assert!(report.to_string().contains("its result will follow"));
    release();
    told(&agent.next_report().await, "EarlierEdit a.toy:1");
}

#[tokio::test]
async fn a_late_result_that_a_newer_edit_outdated_is_dropped() {
    let project = Project::new(&[("a.toy", "")]);
    let (wait, release) = project.gate();
    let agent = project.agent(&format!("{SHORT_LIMIT}{}", pulling())).await;
    told(&agent.write("a.toy", &format!("error gone\n{wait}\nerror stays")).await, "Incomplete");
    told(&agent.write("a.toy", &format!("{wait}\nerror stays")).await, "Incomplete");
    release();
    told(&agent.next_report().await, "EarlierEdit a.toy:2");
    told(&agent.session.end_turn().await, "EarlierEdit a.toy:2");
}

#[tokio::test]
async fn what_only_the_background_finds_comes_later_and_is_confirmed_first() {
    let project = Project::new(&[("a.toy", "def f():\n  plain\n"), ("b.toy", "max 0\n")]);
    let workspace = project.open(&pulling()).await;
    let agent = project.agent_in(&workspace);
    told(&agent.replace("a.toy", "plain", "item").await, "");
    eventually(async || (!workspace.store().paths().is_empty()).then_some(())).await;
    project.write("b.toy", "a person's line\nmax 0\n");
    told(&agent.next_report().await, "EarlierEdit b.toy:2");
}

#[tokio::test]
async fn the_background_stops_at_its_budget_and_leaves_the_rest_to_the_end_of_the_turn() {
    let project = Project::new(&[("a.toy", "def f():\n  plain\n")]);
    let (wait, release) = project.gate();
    project.write("b.toy", format!("max 0\n{wait}"));
    let server = fake(&json!({"channel": "pull", "log": project.log()}));
    let agent = project.agent(&format!("hang_limit_ms = 3600000\n{server}")).await;
    told(&agent.replace("a.toy", "plain", "item").await, "");
    eventually(async || (project.received("textDocument/diagnostic") == 2).then_some(())).await;
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(30)).await;
    tokio::time::resume();
    eventually(async || (project.received("$/cancelRequest") == 1).then_some(())).await;
    release();
    told(&agent.session.end_turn().await, "EarlierEdit b.toy:1");
}

#[tokio::test]
async fn the_end_of_a_turn_waits_for_a_slow_last_edit() {
    let project = Project::new(&[("a.toy", "")]);
    let (wait, release) = project.gate();
    let agent = project.agent(&format!("{SHORT_LIMIT}{}", pulling())).await;
    told(&agent.write("a.toy", &format!("error x\n{wait}")).await, "Incomplete");
    let (report, ()) = tokio::join!(agent.session.end_turn(), async { release() });
    told(&report, "EarlierEdit a.toy:1");
}

#[tokio::test]
async fn the_end_of_a_turn_covers_the_rest_of_the_project() {
    let project =
        Project::new(&[("a.toy", "def f():\n  plain\n"), ("b.toy", "max 0\nerror old\n")]);
    let agent = project.agent(&pulling()).await;
    told(&agent.replace("a.toy", "plain", "item").await, "");
    told(&agent.session.end_turn().await, "EarlierEdit b.toy:1");
}

#[tokio::test]
async fn the_end_of_a_turn_says_how_many_files_went_unchecked() {
    let project = Project::new(&[("a.toy", ""), ("b.toy", "wait /never")]);
    let agent = project.agent(&format!("stop_wait_ms = 200\n{}", pulling())).await;
    told(&agent.write("a.toy", "plain").await, "");
    let report = agent.session.end_turn().await;
    told(&report, "Incomplete");
    assert!(report.to_string().contains("with 1 file to go"), "{report}");
}

#[tokio::test]
async fn remaining_errors_send_the_agent_back_once() {
    let project = Project::new(&[]);
    let agent = project.agent(&pulling()).await;
    told(&agent.write("a.toy", "error x").await, "Edit a.toy:1");
    told(&agent.write("b.toy", "one").await, "");
    told(&agent.write("a.toy", "two\nerror x").await, "");
    told(&agent.session.end_turn().await, "EarlierEdit a.toy:2");
    told(&agent.session.end_turn().await, "");
    told(&agent.write("b.toy", "error y").await, "Edit b.toy:1");
    told(&agent.session.end_turn().await, "EarlierEdit a.toy:2, EarlierEdit b.toy:1");
}

#[tokio::test]
async fn an_error_that_someone_else_fixed_sends_nobody_back() {
    let project = Project::new(&[]);
    let agent = project.agent(&pulling()).await;
    told(&agent.write("a.toy", "error x").await, "Edit a.toy:1");
    project.write("a.toy", "");
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
async fn an_error_is_remembered_through_unrelated_edits() {
    let project = Project::new(&[]);
    let agent = project.agent(&pulling()).await;
    told(&agent.write("a.toy", "error x").await, "Edit a.toy:1");
    for name in ["b.toy", "c.toy"] {
        told(&agent.write(name, "fine").await, "");
    }
    told(&agent.session.end_turn().await, "EarlierEdit a.toy:1");
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
async fn blocking_can_be_turned_off() {
    let project = Project::new(&[]);
    let agent = project.agent(&format!("block_on_stop = false\n{}", pulling())).await;
    told(&agent.write("a.toy", "error x").await, "Edit a.toy:1");
    told(&agent.session.end_turn().await, "Unchecked");
}

#[tokio::test]
async fn after_compaction_remaining_errors_are_told_once_more() {
    let project = Project::new(&[("a.toy", "error old\n")]);
    let agent = project.agent(&pulling()).await;
    told(&agent.write("a.toy", "error old\nerror mine").await, "Edit a.toy:2");
    agent.session.context_compacted().await;
    told(&agent.session.take_report().await, "EarlierEdit a.toy:2");
    told(&agent.run("true").await, "Unchecked");
}

#[tokio::test]
async fn a_check_that_is_always_too_slow_is_not_waited_for() {
    let project = Project::new(&[("a.toy", "")]);
    let (wait, release) = project.gate();
    let workspace = project.open(&format!("poll_after_edit_ms = 5000\n{}", pulling())).await;
    workspace.check(["a.toy"], crate::support::AMPLE).await;
    let agent = project.agent_in(&workspace);
    // On a paused clock, a wait is either the whole limit or nothing.
    tokio::time::pause();
    let mut waits = Vec::new();
    for round in 0..5 {
        let began = tokio::time::Instant::now();
        told(&agent.write("a.toy", &format!("error x\n{round}\n{wait}")).await, "Incomplete");
        waits.push(began.elapsed().as_secs());
        tokio::time::advance(Duration::from_millis(100)).await;
    }
    assert_eq!(waits, [5, 5, 5, 5, 0]);
    tokio::time::resume();
    release();
    told(&agent.session.end_turn().await, "EarlierEdit a.toy:1");
}

#[tokio::test]
async fn a_save_during_the_end_of_a_turn_does_not_lose_known_errors() {
    let project = Project::new(&[]);
    let (wait, release) = project.gate();
    project.write("slow.toy", &wait);
    let agent = project.agent(&fake(&json!({"channel": "pull", "log": project.log()}))).await;
    told(&agent.write("a.toy", "error x").await, "Edit a.toy:1");
    let asked = project.received("textDocument/diagnostic");
    let meddle = async {
        eventually(async || {
            (project.received("textDocument/diagnostic") >= asked + 2).then_some(())
        })
        .await;
        project.write("other.toy", "plain");
        release();
    };
    told(&tokio::join!(agent.session.end_turn(), meddle).0, "EarlierEdit a.toy:1");
}

#[tokio::test]
async fn one_sessions_stuck_check_holds_up_no_other() {
    let project = Project::new(&[]);
    let workspace = project.open(&format!("{SHORT_LIMIT}{}", pulling())).await;
    let stuck = project.agent_in(&workspace);
    told(&stuck.write("a.toy", "wait /never").await, "Incomplete");
    project.write("b.toy", "error x");
    assert_eq!(workspace.check(["b.toy"], crate::support::AMPLE).await.diagnostics.len(), 1);
}

#[tokio::test]
async fn a_distant_error_that_is_mended_and_made_again_is_told_again() {
    for again in ["def f():\n  item\n", "def f():\n  item\n  item\n"] {
        let project = Project::new(&[("a.toy", "def f():\n  plain\n"), ("b.toy", "max 0\n")]);
        let agent = project.agent(&pulling()).await;
        told(&agent.replace("a.toy", "plain", "item").await, "");
        told(&agent.session.end_turn().await, "EarlierEdit b.toy:1");
        told(&agent.replace("a.toy", "item", "plain").await, "fixed 1");
        told(&agent.write("a.toy", again).await, "");
        told(&agent.session.end_turn().await, "EarlierEdit b.toy:1");
    }
}

#[tokio::test]
async fn a_late_linter_costs_one_line_in_a_turn_and_each_answer_is_incomplete() {
    let project = Project::new(&[]);
    let linter =
        "servers.lint = { command = ['sleep', '1000'], output = 'gnu', extensions = ['toy'] }";
    let agent = project.agent(&format!("lint_wait_ms = 1\n{linter}\n{}", pulling())).await;
    for turn in 0..2 {
        agent.session.begin_turn().await;
        let mut lines = Vec::new();
        for round in 0..3 {
            let report = agent.write("a.toy", &format!("{turn} {round}")).await;
            assert_eq!(report.verdict, aftercheck::Verdict::Incomplete);
            lines.push(report.notes.len());
        }
        assert_eq!(lines, [1, 0, 0]);
    }
}

#[tokio::test]
async fn an_agent_that_is_sent_back_anyway_does_not_wait_for_a_linter() {
    let project = Project::new(&[]);
    let linter =
        "servers.lint = { command = ['sleep', '1000'], output = 'gnu', extensions = ['toy'] }";
    let limits = "lint_wait_ms = 1\nstop_wait_ms = 3600000\nhang_limit_ms = 3600000";
    let agent = project.agent(&format!("{limits}\n{linter}\n{}", pulling())).await;
    told(&agent.write("a.toy", "error x").await, "Edit a.toy:1, Incomplete");
    let report = tokio::time::timeout(AMPLE, agent.session.end_turn()).await.unwrap();
    told(&report, "EarlierEdit a.toy:1, Incomplete");
}

#[tokio::test]
async fn what_an_earlier_turn_left_over_gives_way_to_any_other_checker() {
    let project = Project::new(&[("a.toy", ""), ("b.toy", "wait /never")]);
    let linter = "servers.lint = { command = ['true'], output = 'gnu', extensions = ['my'] }";
    let server = fake(&json!({"channel": "pull", "log": project.log()}));
    let agent = project.agent(&format!("stop_wait_ms = 200\n{linter}\n{server}")).await;
    let questions = || project.received("textDocument/diagnostic");
    // One question was about `a.toy`.
    let is_at_b = || questions() == project.received("$/cancelRequest") + 2;
    told(&agent.write("a.toy", "plain").await, "");
    told(&agent.session.end_turn().await, "Incomplete");
    let asked = eventually(async || is_at_b().then(questions)).await;
    agent.session.begin_turn().await;
    agent.session.end_turn().await;
    let asked = eventually(async || Some(questions()).filter(|it| *it > asked && is_at_b())).await;
    told(&agent.write("a.my", "").await, "");
    eventually(async || (questions() > asked).then_some(())).await;
}
