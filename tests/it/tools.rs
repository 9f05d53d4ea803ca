//! The tools in the library, against the fake. `real` has those that take a real server.

use aftercheck::testing::Script;
use aftercheck::{LanguageServer, ServerOptions, Tool};
use serde_json::json;

use crate::support::{Project, ask, fake, holds, pulling, told};

fn sample() -> Project {
    Project::new(&[
        ("a.toy", "def x\nerror old\nwarning odd\n"),
        ("b.toy", "use x\nuse y\n"),
        ("notes.txt", ""),
    ])
}

#[tokio::test]
async fn diagnostics_are_current_by_any_name_of_the_file() {
    let project = sample();
    let tools = project.open(&pulling()).await.tools();
    let path = project.root.join("a.toy").display().to_string();
    for uri in ["a.toy", "./a.toy", &path, &format!("file://{path}")] {
        let expected = "<diagnostics file=\"a.toy\">\n  ERROR [2:1] old (toy)\n    | error old\n  \
            WARNING [3:1] odd (toy)\n    | warning odd\n</diagnostics>";
        assert_eq!(ask(&tools, "diagnostics", json!({"uri": uri})).await, expected);
    }
    insta::assert_snapshot!(ask(&tools, "project_diagnostics", json!(null)).await, @"
    2 errors, 1 warning in all.
    a.toy: 1 error, 1 warning
    b.toy: 1 error
    ");
    project.write("a.toy", "warning odd\n");
    assert_eq!(
        ask(&tools, "diagnostics", json!({"uri": "a.toy", "severity": "error"})).await,
        "No errors in a.toy."
    );
}

#[tokio::test]
async fn a_result_is_an_error_only_if_the_tool_has_no_answer() {
    let project = sample();
    let diagnostics = project.open(&pulling()).await.tools().remove(0);
    for (uri, is_error, part) in
        [("a.toy", false, "ERROR [2:1] old"), ("gone.toy", true, "gone.toy")]
    {
        let result = diagnostics.result(&json!({"uri": uri})).await;
        assert_eq!(result.is_error, is_error, "{result:?}");
        holds(&result.text, part);
    }
}

#[tokio::test]
async fn what_was_not_checked_is_never_called_clean() {
    let project = sample();
    let tools = project.open(&fake(&json!({"channel": "refusing"}))).await.tools();
    for (name, arguments, line) in [
        ("diagnostics", json!({"uri": "notes.txt"}), "unavailable: "),
        ("diagnostics", json!({"uri": "a.toy"}), "incomplete: toy: "),
        ("project_diagnostics", json!({}), "incomplete: toy: "),
        ("try_edit", json!({"files": {"a.toy": ""}}), "incomplete: toy: "),
        ("hover", json!({"uri": "a.toy", "line": 1, "character": 1}), "refused: incomplete: toy: "),
    ] {
        let text = ask(&tools, name, arguments).await;
        assert!(
            text.contains(line) && !text.to_lowercase().contains("no errors"),
            "{name}: {text}"
        );
    }
}

#[tokio::test]
async fn code_is_one_clients_version_until_the_file_changes() {
    for script in [json!({}), json!({"channel": "pull"})] {
        let project = sample();
        let workspace = project.open(&fake(&script)).await;
        let (mine, theirs, b) = (workspace.tools(), workspace.tools(), json!({"uri": "b.toy"}));
        let agent = project.agent_in(&workspace);
        holds(
            &ask(&mine, "diagnostics", json!({"uri": "a.toy", "code": "def y\n"})).await,
            "No errors or warnings in a.toy.",
        );
        for _ in 0..2 {
            let text = ask(&mine, "diagnostics", b.clone()).await;
            holds(&text, "`x` is not declared");
            holds(&text, "rests on the code that you sent for a.toy");
            let text = ask(&theirs, "diagnostics", b.clone()).await;
            assert!(
                text.contains("`y` is not") && !text.contains("`x`") && !text.contains("rests on"),
                "{text}"
            );
        }
        ask(&mine, "diagnostics", b.clone()).await;
        assert_eq!(workspace.store().snapshot_for(project.root.join("b.toy"))[0].line, 2);
        told(&agent.write("c.toy", "use x\n").await, "");
        project.write("a.toy", "def x\ndef y\n");
        assert_eq!(ask(&mine, "diagnostics", b).await, "No errors or warnings in b.toy.");
    }
}

#[tokio::test]
async fn code_needs_no_file() {
    let project = sample();
    let tools = project.open(&pulling()).await.tools();
    holds(
        &ask(&tools, "diagnostics", json!({"uri": "new/c.toy", "code": "\u{feff}use x\r\nuse z"}))
            .await,
        "ERROR [2:1] `z`",
    );
    holds(&ask(&tools, "project_diagnostics", json!({})).await, "new/c.toy: 1 error");
    assert!(!project.root.join("new").exists());
}

#[tokio::test]
async fn try_edit_tells_what_would_break_and_be_fixed_in_every_file() {
    let project = sample();
    let tools = project.open(&pulling()).await.tools();
    let text = "\ndef y\nerror old\nwarning odd\n";
    for change in [
        json!({"files": [{"uri": "a.toy", "code": text}]}),
        json!({"files": {"a.toy": text}}),
        json!({"patch": "--- a/a.toy\n+++ b/a.toy\n@@ -1 +1,2 @@\n-def x\n+\n+def y\n"}),
        json!({"patch": "*** Begin Patch\n*** Update File: a.toy\n*** Move to: moved.toy\n@@\n-def x\n+def y\n*** End Patch\n"}),
    ] {
        let answer = ask(&tools, "try_edit", change).await;
        holds(&answer, "(toy)\n    | use x\n    see ");
        let answer =
            answer.lines().filter(|it| !it.starts_with("    ")).collect::<Vec<_>>().join("\n");
        let expected = "Nothing was written.\nThe change would introduce these problems:\n<diagnostics file=\"b.toy\">\n  \
            ERROR [1:1] `x` is not declared (toy)\n</diagnostics>\nIt would fix these:\n<diagnostics file=\"b.toy\">\n  \
            ERROR [2:1] `y` is not declared (toy)\n</diagnostics>";
        assert!(answer.starts_with(expected) && !answer.contains("old"), "{answer}");
    }
    assert!(project.read("a.toy").starts_with("def x") && !project.root.join("moved.toy").exists());
    holds(&ask(&tools, "diagnostics", json!({"uri": "b.toy"})).await, "`y` is not declared");
}

#[tokio::test]
async fn try_edit_reaches_files_that_name_nothing_of_it_and_counts_nothing_hidden_as_fixed() {
    let project = Project::new(&[("a.toy", "error old\n"), ("far.toy", "max 0\n")]);
    let tools = project.open(&pulling()).await.tools();
    holds(&ask(&tools, "try_edit", json!({"files": {"c.toy": "item\n"}})).await, "too many items");
    let text = ask(&tools, "try_edit", json!({"files": {"a.toy": "error old\nsyntax\n"}})).await;
    assert!(text.contains("syntax error") && !text.contains("would fix"), "{text}");
}

#[tokio::test]
async fn what_a_server_reads_only_from_disk_is_admitted() {
    let project = Project::new(&[("go.mod", "module a"), ("a.go", "")]);
    let config = pulling().replace("servers.toy", "servers.gopls").replace("'toy'", "'go'");
    let text = ask(
        &project.open(&config).await.tools(),
        "try_edit",
        json!({"files": {"go.mod": "module b"}}),
    )
    .await;
    assert!(
        text.contains("incomplete: gopls: it reads go.mod only from disk")
            && !text.contains("no errors"),
        "{text}"
    );
}

#[tokio::test]
async fn a_mistake_is_answered_with_what_to_send() {
    let project = sample();
    project.shell("echo > ../out.toy; ln -s ../out.toy link.toy; mkdir sub; mkfifo pipe.toy");
    let tools = project.open(&pulling()).await.tools();
    for (name, arguments, advice) in [
        ("diagnostics", json!({}), "`uri` is missing; send"),
        ("diagnostics", json!([1]), "as a JSON object"),
        ("diagnostics", json!({"uri": 7}), "send `uri` as a string"),
        ("diagnostics", json!({"uri": "../out.toy"}), "outside the workspace; send a path under"),
        ("diagnostics", json!({"uri": "link.toy"}), "outside the workspace"),
        ("diagnostics", json!({"uri": "no/../../x.toy", "code": ""}), "outside the workspace"),
        ("diagnostics", json!({"uri": "sub"}), "is a folder"),
        ("diagnostics", json!({"uri": "pipe.toy"}), "cannot be read"),
        ("diagnostics", json!({"uri": "gone.toy"}), "does not exist; correct `uri`"),
        ("diagnostics", json!({"uri": "a.toy", "severity": "bad"}), "one of: error, warning"),
        ("hover", json!({"uri": "a.toy"}), "`line` is missing"),
        ("hover", json!({"uri": "a.toy", "line": 0, "character": 1}), "counting from 1"),
        ("hover", json!({"uri": "a.toy", "line": 1}), "`character` is missing"),
        ("hover", json!({"uri": "a.toy", "line": 9, "character": 1}), "the file has 3 lines"),
        ("definition", json!({"uri": "a.toy", "line": 1, "character": 7}), "send 1 to 6"),
        ("references", json!({"uri": "a.toy", "line": 1, "symbol": "de"}), "which reads `def x`"),
        ("find_symbol", json!({"query": " "}), "`query` is missing"),
        ("try_edit", json!({}), "send either `patch`"),
        ("try_edit", json!({"patch": "-def x"}), "names no file"),
        ("try_edit", json!({"patch": "--- a.toy\n+++ a.toy\n@@\n-gone\n"}), "does not fit a.toy"),
        ("try_edit", json!({"files": {"../x.toy": ""}}), "outside the workspace"),
    ] {
        let text = ask(&tools, name, arguments).await;
        assert!(text.starts_with("refused: ") && text.contains(advice), "{advice}: {text}");
    }
}

#[tokio::test]
async fn one_server_has_four_tools_that_leave_its_documents_alone() {
    let ((reader, writer), project) = (Script::push().connect(), sample());
    let server =
        LanguageServer::attach(reader, writer, ServerOptions::new(&project.root)).await.unwrap();
    let tools = server.tools();
    assert!(tools.iter().map(Tool::name).eq([
        "lsp_diagnostics",
        "lsp_hover",
        "lsp_symbols",
        "lsp_completion"
    ]));
    server.open("a.toy", "toy", "error owner").unwrap();
    holds(&ask(&tools, "diagnostics", json!({"uri": "a.toy"})).await, "owner");
    holds(
        &ask(&tools, "diagnostics", json!({"uri": "a.toy", "code": "error client"})).await,
        "client",
    );
    assert_eq!(server.diagnostics("a.toy").await.unwrap().diagnostics[0].message, "owner");
    holds(
        &ask(&server.tools(), "diagnostics", json!({"uri": "b.toy"})).await,
        "`y` is not declared",
    );
}
