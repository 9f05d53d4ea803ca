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
