use super::*;

fn linted(script: &str) -> Project {
    let manifest = format!(r#"{{"scripts": {{"lint": "{script}"}}}}"#);
    with_servers(&[
        ("package.json", &manifest),
        ("a.js", "debugger;\nexport const é = 1; // here\n"),
    ])
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn only_new_findings_are_told() {
    lints(&linted("oxlint --deny-warnings"), "a.js", ("// here", "debugger; // new"), 2).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_warning_counts_only_if_the_projects_command_denies_it() {
    for (script, expected) in [("oxlint", ""), ("oxlint -D no-debugger", "Edit a.js:2")] {
        let project = linted(script);
        let report = project.agent("").await.replace("a.js", "// here", "debugger;").await;
        told(&report, expected);
        assert!(report.findings.iter().all(|it| it.diagnostic.column == 21), "{report}");
    }
}
