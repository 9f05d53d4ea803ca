use super::go_vet::linted;
use super::*;

const CONFIGURATION: (&str, &str) =
    (".golangci.yml", "version: '2'\nlinters: {default: none, enable: [govet, errcheck]}\n");

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn only_new_findings_are_told() {
    lints(&linted(CONFIGURATION), "main.go", (", 1)", ", true)"), 7).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn what_go_vet_finds_too_is_told_once() {
    let project = linted(CONFIGURATION);
    project.write("Makefile", "vet:\n\tgo vet ./...\n");
    let agent = project.agent("").await;
    told(&agent.replace("main.go", ", 1)", ", true)").await, "Edit main.go:7");
    told(&agent.replace("main.go", ", true)", ", nope)").await, "Edit main.go:7");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_configuration_that_it_rejects_is_named_once_in_a_turn_and_at_its_end() {
    let project = linted((".golangci.yml", "linters: {enable: [govet]}\n"));
    let agent = project.agent("").await;
    for _ in 0..2 {
        let first = agent.replace("main.go", ", 1)", ", 2)").await;
        assert!(first.to_string().contains("unsupported version of the configuration"), "{first}");
        let second = agent.replace("main.go", ", 2)", ", 1) ").await;
        assert!(second.notes.is_empty() && !second.verdict.is_complete(), "{second}");
        let end = agent.session.end_turn().await;
        assert!(end.to_string().contains("unsupported version of the configuration"), "{end}");
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn that_an_old_error_stops_it_is_said_once_in_a_turn_and_at_its_end() {
    let project = linted(CONFIGURATION);
    project.write("old.go", "package main\n\nvar old int = \"text\"\n");
    let agent = project.agent("").await;
    let mut reports = Vec::new();
    for (from, to) in [(", 1)", ", 2)"), (", 2)", ", 3)")] {
        reports.push(agent.replace("main.go", from, to).await);
    }
    reports.push(agent.session.end_turn().await);
    assert!(reports.iter().all(|it| !it.verdict.is_complete()), "{reports:?}");
    let said: Vec<_> = reports.iter().map(|it| it.to_string().contains("it gave up")).collect();
    assert_eq!(said, [true, false, true]);
}
