//! Only what this edit did: new or old, and whose.

use aftercheck::{Outcome, ToolCall};
use serde_json::json;

use crate::support::{AMPLE, Project, fake, pulling, told};

#[tokio::test]
async fn old_errors_stay_unsaid_on_the_first_touch_and_when_they_move() {
    for in_git in [false, true] {
        let project =
            Project::new(&[("a.toy", "one\nerror old\ntwo\n"), ("b.toy", "error neighbour\n")]);
        let project = if in_git { project.committed() } else { project };
        let agent = project.agent(&pulling()).await;
        told(&agent.write("a.toy", "error new\none\nerror old\ntwo\n").await, "Edit a.toy:1");
        told(&agent.write("a.toy", "error new\none\ntwo\n\n    error old\r\n").await, "");
        told(
            &agent.write("a.toy", "error new\nerror old\none\ntwo\n\n    error old\r\n").await,
            "Edit a.toy:2",
        );
        told(&agent.write("a.toy", "one\ntwo\n").await, "fixed 3");
    }
}

#[tokio::test]
async fn a_never_opened_dependent_is_in_the_answer_without_its_old_errors() {
    for config in [pulling(), fake(&json!({}))] {
        let project = Project::new(&[("a.toy", "def area\n"), ("b.toy", "error old\nuse area\n")]);
        let agent = project.agent(&config).await;
        told(&agent.replace("a.toy", "area", "size").await, "Edit b.toy:2");
        told(&agent.replace("a.toy", "size", "area").await, "fixed 1");
    }
}

#[tokio::test]
async fn errors_hidden_for_a_step_are_neither_fixed_nor_new() {
    let project = Project::new(&[("a.toy", "error old\n")]);
    let agent = project.agent(&pulling()).await;
    told(&agent.write("a.toy", "error old\nerror mine\n").await, "Edit a.toy:2");
    told(
        &agent.write("a.toy", "syntax\nerror old\nerror mine\nerror unseen\n").await,
        "Edit a.toy:1",
    );
    told(&agent.write("a.toy", "syntax\nerror old\n\nerror unseen\n").await, "");
    told(&agent.write("a.toy", "error old\n\nerror unseen\n").await, "Edit a.toy:3, fixed 2");
    told(&agent.session.end_turn().await, "EarlierEdit a.toy:3");
}

#[tokio::test]
async fn what_an_old_error_was_hiding_may_predate_the_edit() {
    let project = Project::new(&[("a.toy", "syntax\nkeep\nerror old\n")]);
    let agent = project.agent(&pulling()).await;
    told(
        &agent.write("a.toy", "error new\nkeep\nerror old\n").await,
        "Edit a.toy:1, Unknown a.toy:3, fixed 1",
    );
    told(&agent.session.end_turn().await, "EarlierEdit a.toy:1");
}

#[tokio::test]
async fn a_shell_edit_counts_even_if_it_keeps_size_and_time() {
    let project = Project::new(&[("a.toy", "error x\n"), ("b.toy", "plain x\n")]).committed();
    let workspace = project.open(&pulling()).await;
    assert_eq!(workspace.check(["a.toy"], AMPLE).await.diagnostics.len(), 1);
    let agent = project.agent_in(&workspace);
    told(&agent.run("echo plain x > a.toy").await, "fixed 1");
    told(
        &agent.run("cp -p b.toy ../time; echo error x > b.toy; touch -r ../time b.toy").await,
        "Command b.toy:1",
    );
}

#[tokio::test]
async fn files_can_be_created_moved_and_deleted() {
    let project = Project::new(&[("a.toy", "def area\nerror old\n"), ("b.toy", "use area\n")]);
    let agent = project.agent(&pulling()).await;
    told(&agent.run("mkdir sub; mv a.toy sub/c.toy").await, "");
    told(&agent.run("rm -r sub").await, "Command b.toy:1");
    told(&agent.write("d.toy", "def area\nerror new\n").await, "Edit d.toy:2, fixed 1");
    told(&agent.run("mv d.toy e.toy").await, "");
    told(&agent.session.end_turn().await, "EarlierEdit e.toy:2");
    told(&agent.run("rm e.toy b.toy").await, "fixed 1");
}

#[tokio::test]
async fn a_branch_switch_gets_one_line_but_an_edit_that_is_committed_is_checked() {
    let project = Project::new(&[("a.toy", "")]).committed();
    project.shell("git checkout -qb other; echo error theirs > a.toy; git commit -qam theirs; git checkout -q main");
    let agent = project.agent(&pulling()).await;
    let report = agent.run("git checkout -q other").await;
    told(&report, "Info, Unchecked");
    assert!(report.to_string().contains("moving from main to other"));
    told(
        &agent.run("echo error mine >> a.toy; git checkout -qb mine; git commit -qam mine").await,
        "Command a.toy:2",
    );
    told(&agent.run("git checkout -q main; echo error too > b.toy").await, "Command b.toy:1, Info");
    told(&agent.session.end_turn().await, "EarlierEdit b.toy:1");
}

#[tokio::test]
async fn a_command_over_two_hundred_files_is_checked() {
    let project = Project::new(&[]);
    (0..200).for_each(|n| project.write(&format!("f{n}.toy"), "plain x\n"));
    let report = project
        .agent(&pulling())
        .await
        .run("for file in *.toy; do echo error x > $file; done")
        .await;
    assert_eq!((report.findings.len(), report.notes.len()), (200, 0));
}

#[tokio::test]
async fn a_persons_edit_between_two_calls_is_not_blamed() {
    let project = Project::new(&[("a.toy", "one\n")]);
    let agent = project.agent(&pulling()).await;
    told(&agent.write("a.toy", "two\n").await, "");
    project.shell("echo error theirs >> a.toy; echo error theirs > b.toy");
    told(&agent.run("true").await, "Unchecked");
    told(&agent.replace("a.toy", "two", "three").await, "");
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
async fn an_error_that_a_person_fixed_is_new_when_it_comes_back() {
    let project = Project::new(&[("a.toy", "")]);
    let agent = project.agent(&pulling()).await;
    told(&agent.write("a.toy", "error x").await, "Edit a.toy:1");
    project.write("a.toy", "");
    told(&agent.write("a.toy", "error x").await, "Edit a.toy:1");
}

#[tokio::test]
async fn overlapping_calls_of_two_sessions_are_told_apart() {
    let project = Project::new(&[("a.toy", ""), ("b.toy", "")]);
    let workspace = project.open(&pulling()).await;
    let (editor, runner) = (project.agent_in(&workspace), project.agent_in(&workspace));
    let (edit, command) =
        (ToolCall::new("edit_file", &json!({"path": "a.toy"})), ToolCall::command());
    editor.session.before_tool(&edit).await;
    told(
        &runner
            .call(&command, Outcome::Succeeded, || {
                project.shell("echo error a > a.toy; echo error b > b.toy");
            })
            .await,
        "Command b.toy:1",
    );
    editor.session.after_tool(&edit, Outcome::Succeeded).await;
    told(&editor.session.take_report().await, "Edit a.toy:1");
}

#[tokio::test]
async fn a_change_during_two_sessions_commands_sends_neither_back() {
    let project = Project::new(&[]);
    let workspace = project.open(&pulling()).await;
    let (one, other) = (project.agent_in(&workspace), project.agent_in(&workspace));
    other.session.before_tool(&ToolCall::command()).await;
    told(&one.run("echo error x > a.toy").await, "Unknown a.toy:1");
    told(&one.session.end_turn().await, "");
    told(&other.session.end_turn().await, "");
}

#[tokio::test]
async fn an_edit_that_failed_without_a_word_does_not_swallow_a_later_command() {
    let project = Project::new(&[("a.toy", "")]);
    let agent = project.agent(&pulling()).await;
    agent.session.before_tool(&ToolCall::new("edit_file", &json!({"path": "a.toy"}))).await;
    told(&agent.run("echo error x > a.toy").await, "Command a.toy:1");
}

#[tokio::test]
async fn an_edit_made_before_the_workspace_opened_is_compared_with_git() {
    let project = Project::new(&[("a.toy", "error old\n")]).committed();
    project.write("a.toy", "error old\nerror new\n");
    let session = project.open(&pulling()).await.session();
    session
        .after_tool(&ToolCall::new("edit_file", &json!({"path": "a.toy"})), Outcome::Succeeded)
        .await;
    told(&session.take_report().await, "Unknown a.toy:2");
}

#[tokio::test]
async fn a_project_behind_a_link_answers_to_both_spellings() {
    let project = Project::new(&[("a.toy", "")]);
    project.shell("ln -s project ../link");
    let agent = project.agent(&pulling()).await;
    told(&agent.write("../link/a.toy", "error x").await, "Edit a.toy:1");
    told(&agent.write("a.toy", "").await, "fixed 1");
}

#[tokio::test]
async fn what_a_person_later_does_to_a_name_is_not_blamed_on_the_agent_that_used_it() {
    let project = Project::new(&[("a.toy", "def area\n")]);
    let agent = project.agent(&pulling()).await;
    told(&agent.write("b.toy", "use area\n").await, "");
    told(&agent.write("c.toy", "plain\n").await, "");
    project.write("a.toy", "def size\n");
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
async fn the_open_calls_of_a_session_that_is_gone_own_nothing() {
    let project = Project::new(&[("a.toy", "")]);
    let workspace = project.open(&pulling()).await;
    let gone = workspace.session();
    gone.before_tool(&ToolCall::command()).await;
    gone.before_tool(&ToolCall::new("edit_file", &json!({"path": "a.toy"}))).await;
    drop(gone);
    told(&project.agent_in(&workspace).run("echo error x > a.toy").await, "Command a.toy:1");
}

#[tokio::test]
async fn a_command_is_told_what_it_did_while_a_later_one_was_open() {
    let project = Project::new(&[]);
    let session = project.open(&pulling()).await.session();
    let [first, never_ends] = ["1", "2"].map(|id| ToolCall::command().with_id(id));
    session.before_tool(&first).await;
    session.before_tool(&never_ends).await;
    project.write("a.toy", "error x");
    session.after_tool(&first, Outcome::Succeeded).await;
    told(&session.take_report().await, "Command a.toy:1");
}

#[tokio::test]
async fn what_comes_with_a_branch_or_a_stash_is_not_blamed() {
    let project = Project::new(&[("a.toy", "")]).committed();
    project.shell("git checkout -qb other; echo error theirs > a.toy; git commit -qam theirs; git checkout -q main");
    let agent = project.agent(&pulling()).await;
    told(&agent.run("git checkout -q other; echo error mine >> a.toy").await, "Command a.toy:2");
    told(&agent.run("git checkout -q a.toy").await, "fixed 1");
    project.shell("echo error the users >> a.toy");
    agent.run("git stash -q").await;
    told(&agent.run("git stash pop -q").await, "Unknown a.toy:2");
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
async fn a_doubtful_change_does_not_excuse_a_later_edit() {
    let project = Project::new(&[("a.toy", "def f():\n  plain\n"), ("b.toy", "max 0\n")]);
    let agent = project.agent(&pulling()).await;
    agent.session.before_tool(&ToolCall::command()).await;
    project.write("c.toy", "a person's file");
    agent.session.begin_turn().await;
    told(&agent.replace("a.toy", "plain", "item").await, "");
    told(&agent.session.end_turn().await, "EarlierEdit b.toy:1");
}

#[tokio::test]
async fn an_edit_behind_an_old_syntax_error_is_not_called_clean() {
    let project = Project::new(&[("a.toy", "syntax\n")]);
    let report = project.agent(&pulling()).await.write("a.toy", "syntax\nerror hidden\n").await;
    assert!(
        report.to_string().contains("a.toy: an old error on line 1 may hide others"),
        "{report}"
    );
}

#[tokio::test]
async fn undoing_a_copy_of_an_old_error_leaves_the_old_one() {
    let project = Project::new(&[("a.toy", "error x\n")]);
    let agent = project.agent(&pulling()).await;
    told(&agent.write("a.toy", "error x\nerror x\n").await, "Edit a.toy:2");
    told(&agent.write("a.toy", "error x\n").await, "fixed 1");
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
async fn an_error_that_was_fixed_beside_a_new_one_is_told_when_it_is_made_again() {
    let project = Project::new(&[("a.toy", ""), ("b.toy", "use x\n")]);
    let agent = project.agent(&pulling()).await;
    told(&agent.write("b.toy", "use x\n\n").await, "");
    told(&agent.write("a.toy", "def x\nerror y\n").await, "Edit a.toy:2");
    told(&agent.write("a.toy", "error y\n").await, "Edit b.toy:1");
}

#[tokio::test]
async fn a_result_from_after_the_edit_is_no_baseline_for_it() {
    let project = Project::new(&[("a.toy", "crash\n")]);
    let workspace = project.open(&pulling()).await;
    let agent = project.agent_in(&workspace);
    let call = ToolCall::new("write_file", &json!({"path": "a.toy"}));
    agent.session.before_tool(&call).await;
    project.write("a.toy", "error x\n");
    assert_eq!(workspace.check(["a.toy"], AMPLE).await.diagnostics.len(), 1);
    agent.session.after_tool(&call, Outcome::Succeeded).await;
    told(&agent.session.take_report().await, "Edit a.toy:1");
}

#[tokio::test]
async fn a_doubtful_error_that_cannot_be_told_yet_is_not_passed_over_in_silence() {
    let project = Project::new(&[("a.toy", "syntax\nkeep\nerror old\n"), ("b.toy", "")]);
    let agent = project.agent(&pulling()).await;
    let call = ToolCall::new("write_file", &json!({"path": "a.toy"}));
    agent.session.before_tool(&call).await;
    project.write("a.toy", "plain\nkeep\nerror old\n");
    agent.session.after_tool(&call, Outcome::Succeeded).await;
    project.write("b.toy", "by a person");
    told(&agent.session.take_report().await, "fixed 1, Incomplete");
    told(&agent.next_report().await, "Unknown a.toy:3");
}

#[tokio::test]
async fn a_write_that_had_no_event_is_not_blamed_on_the_next_edit() {
    let project = Project::new(&[("a.toy", "def area\n"), ("b.toy", "use area\n")]);
    project.shell("ln b.toy ../link");
    let workspace = project.open(&pulling()).await;
    workspace.check(["b.toy"], AMPLE).await;
    let agent = project.agent_in(&workspace);
    project.shell("echo error of a person >> ../link");
    told(&agent.replace("a.toy", "area", "size").await, "Edit b.toy:1");
}

#[tokio::test]
async fn two_open_calls_with_one_id_both_count() {
    for calls in
        [[ToolCall::command(), ToolCall::command()], [["a.toy"], ["b.toy"]].map(ToolCall::edit)]
    {
        let project = Project::new(&[]);
        let session = project.open(&pulling()).await.session();
        for (call, file) in calls.iter().zip(["a.toy", "b.toy"]) {
            session.before_tool(call).await;
            project.write(file, "error x");
        }
        for call in &calls {
            session.after_tool(call, Outcome::Succeeded).await;
        }
        assert_eq!(session.take_report().await.findings.len(), 2);
        told(&session.end_turn().await, "EarlierEdit a.toy:1, EarlierEdit b.toy:1");
    }
}
