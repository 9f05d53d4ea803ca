use super::*;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn other_files() {
    breaks_the_user(
        &samples::gopls(),
        "shapes/shapes.go",
        &[("func Area", "func Size", &[3]), ("side int", "side, by int", &[3])],
    )
    .await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_package_that_is_made_after_its_start() {
    let project = with_servers(&samples::gopls().files());
    let agent = project.agent("").await;
    broke(&agent.write("empty/a.go", "package empty\n").await, &[]);
    for folder in ["one", "two", "three"] {
        let (file, text) = (format!("{folder}/a.go"), "package p\n\nvar A = nope\n");
        broke(&agent.write(&file, text).await, &[(&file, 3)]);
        mended(&agent.replace(&file, "nope", "1").await);
    }
    let many = "for n in $(seq 20); do mkdir p$n; echo package p > p$n/a.go; done; echo 'var A = nope' >> p9/a.go";
    broke(&agent.run(many).await, &[("p9/a.go", 2)]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_module_that_is_deleted_takes_its_errors_along() {
    let project =
        with_servers(&[("inner/go.mod", "module inner\n\ngo 1.21\n"), ("b.go", "package m\n")]);
    project.write("go.mod", "module m\n\ngo 1.21\n");
    let agent = project.agent("").await;
    broke(&agent.write("inner/a.go", "package inner\n\nvar A = nope\n").await, &[("a.go", 3)]);
    broke(&agent.run("mv inner ..").await, &[]);
    told(&agent.session.end_turn().await, "");
    agent.run("mv ../inner .").await;
    told(&agent.session.end_turn().await, "EarlierEdit inner/a.go:3");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_change_that_keeps_inode_and_time_is_seen() {
    let project = with_servers(&samples::gopls().files());
    project.shell("touch -t 200001010000 shapes/shapes.go");
    let workspace = project.open("").await;
    workspace.check(["main.go"], AMPLE).await;
    let script = "text=$(sed 's/\\* side/* sidf/' shapes/shapes.go); echo \"$text\" > shapes/shapes.go; touch -t 200001010000 shapes/shapes.go";
    broke(&project.agent_in(&workspace).run(script).await, &[("shapes.go", 6)]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn what_it_cannot_see_is_incomplete() {
    let project = with_servers(&samples::gopls().files());
    let agent = project.agent("").await;
    broke(
        &agent.write("extra.go", "package main\nimport _ \"example.invalid/misspelt\"\n").await,
        &[("extra.go", 2)],
    );
    told(
        &agent.write("tagged.go", "//go:build special\n\npackage main\nvar x int = \"\"\n").await,
        "Incomplete",
    );
    told(
        &agent.write("go.mod", "module sample\n\ngo 1.21\nrequire nonsense\n").await,
        "Incomplete",
    );
    project.write(
        "go.sum",
        "example.invalid/absent v1.0.0 h1:AAAA\nexample.invalid/absent v1.0.0/go.mod h1:AAAA\n",
    );
    project.write("extra.go", "package main\nimport _ \"example.invalid/absent\"\n");
    let report = agent
        .write("go.mod", "module sample\n\ngo 1.21\nrequire example.invalid/absent v1.0.0\n")
        .await;
    assert!(report.to_string().contains("run `go mod download`"), "{report}");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_document_in_a_folder_that_does_not_exist_is_checked() {
    let project = with_servers(&samples::gopls().files());
    let server = start(&project, &samples::gopls()).await;
    server.open("nowhere/a.go", "go", "package nowhere\nvar X int = \"\"\n").unwrap();
    assert_eq!(server.diagnostics("nowhere/a.go").await.unwrap().diagnostics[0].line, 2);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_constraint_that_empties_a_package_breaks_its_importer_until_it_is_lifted() {
    let main = "package main\n\nimport \"m/lib\"\n\nvar _ = lib.X\n\nfunc main() {}\n";
    let project = with_servers(&[
        ("go.mod", "module m\n\ngo 1.21\n"),
        ("main.go", main),
        ("lib/l.go", "package lib\n\nvar X int\n"),
    ]);
    let agent = project.agent("").await;
    let report = agent.replace("lib/l.go", "package", "//go:build ignore\n\npackage").await;
    assert!(report.findings.iter().any(|it| it.diagnostic.path.ends_with("main.go")), "{report}");
    mended(&agent.replace("lib/l.go", "//go:build ignore\n\n", "").await);
}
