//! Past a limit there is a clear refusal, and below one the output stays small.

use aftercheck::testing::Script;
use aftercheck::{LanguageServer, ServerError, ServerOptions};
use serde_json::json;

use crate::support::{AMPLE, Project, ask, fake, holds, pulling, told};

#[tokio::test]
async fn what_is_no_source_file_is_never_read() {
    let project = Project::new(&[]);
    project.shell("mkfifo pipe.toy; ln -s /dev/zero device.toy; truncate -s 9M large.toy; printf '\\0' > binary.toy");
    let workspace = project.open(&fake(&json!({"channel": "pull", "log": project.log()}))).await;
    for (name, why) in [
        ("pipe", "not a regular file"),
        ("device", "outside the workspace"),
        ("large", "larger than 8 MB"),
        ("binary", "a binary file"),
    ] {
        let checked = workspace.check([format!("{name}.toy")], AMPLE).await;
        assert!(
            !checked.verdict.is_complete() && checked.notes[0].message.contains(why),
            "{checked:?}"
        );
    }
    let agent = project.agent_in(&workspace);
    holds(
        &agent.run("echo >> large.toy").await.to_string(),
        "incomplete: large.toy is not checked: it is larger",
    );
    assert_eq!(project.received("textDocument/didOpen"), 0);
}

#[tokio::test]
async fn too_many_changed_files_are_refused_and_the_next_edit_is_checked() {
    let project = Project::new(&[]);
    let agent = project.agent(&pulling()).await;
    let report = agent.run("for n in $(seq 5001); do echo error old > $n.toy; done").await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "5001 source files changed at once and the limit is 5000");
    told(&agent.write("1.toy", "error old\nerror new\n").await, "Edit 1.toy:2");
}

#[tokio::test]
async fn too_many_or_too_large_texts_in_memory_are_refused() {
    let (project, large) = (Project::new(&[]), "x".repeat((8 << 20) + 1));
    let tools = project.open(&pulling()).await.tools();
    let files: serde_json::Map<_, _> =
        (0..=1000).map(|n| (format!("{n}.toy"), json!(""))).collect();
    holds(&ask(&tools, "try_edit", json!({"files": files})).await, "the limit is 1000");
    holds(
        &ask(&tools, "diagnostics", json!({"uri": "a.toy", "code": large})).await,
        "more than 8 MB",
    );

    let (reader, writer) = Script::pull().connect();
    let server =
        LanguageServer::attach(reader, writer, ServerOptions::new(&project.root)).await.unwrap();
    assert!(matches!(server.open("a.toy", "toy", &large), Err(ServerError::OverLimit(_))));
    let opened = (0..=1000).map(|n| server.open(format!("{n}.toy"), "toy", ""));
    assert!(matches!(
        opened.enumerate().find(|(_, it)| it.is_err()),
        Some((1000, Err(ServerError::OverLimit(_))))
    ));
    server.update("0.toy", "still possible").unwrap();
}

#[tokio::test]
async fn thousands_of_errors_make_a_short_text_and_weigh_on_no_later_edit() {
    let project = Project::new(&[("z.toy", "def x\n")]);
    for n in 0..400 {
        project.write(&format!("{n}.toy"), "use x\n".repeat(13));
    }
    let workspace = project.open(&pulling()).await;
    let report = project
        .agent_in(&workspace)
        .write("z.toy", &format!("error {}", "long".repeat(1 << 18)))
        .await;
    let text = report.to_string();
    assert!(
        report.findings.len() == 5201
            && report.findings.iter().all(|it| it.diagnostic.message.len() < 5000)
    );
    assert!(
        text.len() <= 8000 && text.lines().nth(1) == Some("<diagnostics file=\"z.toy\">"),
        "{text}"
    );
    holds(&text, "more");
    let newcomer = project.agent_in(&workspace);
    for round in 0..100 {
        let report = newcomer.write("harmless.toy", &round.to_string()).await;
        assert!(report.is_empty() && format!("{report:?}").len() < 500, "{report:?}");
    }
}
