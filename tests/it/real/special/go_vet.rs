use super::*;

pub(super) fn linted(adoption: (&str, &str)) -> Project {
    let text = "package main\n\nimport \"fmt\"\n\nfunc main() {\n\tfmt.Printf(\"%d\", \"old\")\n\tfmt.Printf(\"%d\", 1)\n}\n";
    with_servers(&[adoption, ("go.mod", "module sample\n\ngo 1.21\n"), ("main.go", text)])
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn only_new_findings_are_told() {
    lints(&linted(("Makefile", "vet:\n\tgo vet ./...\n")), "main.go", (", 1)", ", true)"), 7).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_compile_error_is_told_once_and_an_unused_import_waits() {
    let project = linted(("Makefile", "vet:\n\tgo vet ./...\n"));
    let agent = project.agent("").await;
    told(&agent.replace("main.go", ", 1)", ", nope)").await, "Edit main.go:7");
    told(&agent.replace("main.go", ", nope)", ", 1)").await, "fixed 1");
    told(&agent.replace("main.go", "import \"fmt\"", "import (\"fmt\"; \"os\")").await, "");
    told(&agent.replace("main.go", ", 1)", ", os.Getpid())").await, "");
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn where_only_go_test_runs_only_the_checks_that_fail_it_count() {
    let project = linted(("Makefile", "test:\n\tgo test -short=false ./...\n"));
    lints(&project, "main.go", (", 1)", ", true)"), 7).await;
    let agent = project.agent("").await;
    told(&agent.replace("main.go", "main() {", "main() { x := 1; x = x").await, "");
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_test_with_the_wrong_parameters_is_told() {
    let project = linted(("Makefile", "test:\n\tgo test ./...\n"));
    let test = "package main\n\nimport \"testing\"\n\nfunc BenchmarkIt(b *testing.B) {}\n";
    project.write("main_test.go", test);
    let report = project.agent("").await.replace("main_test.go", "(b ", "(n int, b ").await;
    told(&report, "Edit main_test.go:5");
}
