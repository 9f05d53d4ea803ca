use super::*;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn other_files() {
    breaks_the_user(
        &samples::rust_analyzer(),
        "src/shapes.rs",
        &[("fn area", "fn size", &[3]), ("side: u32", "side: u32, _: u32", &[3])],
    )
    .await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn it_previews_an_edit_only_while_cargo_is_late() {
    let project = with_servers(&samples::rust_analyzer().files());
    // This cargo waits for as long as a file says so.
    let cargo = project.outside.join("slow/cargo");
    write_executable(&cargo, "while [ -e ../hold ]; do sleep 0.1; done; exec cargo \"$@\"");
    let config =
        format!("poll_after_edit_ms = 15000\nservers.cargo-check.command = [{cargo:?}, 'check']");
    let workspace = project.open(&config).await;
    let agent = project.agent_in(&workspace);
    agent.replace("src/shapes.rs", "side * side", "side + side").await;
    let has_joined = || {
        workspace
            .store()
            .by_server(project.root.join("src/shapes.rs"))
            .contains_key("rust-analyzer")
    };
    eventually(async || has_joined().then_some(())).await;
    let sources = |report: &Report| {
        report
            .findings
            .iter()
            .filter_map(|finding| finding.diagnostic.source.clone())
            .collect::<Vec<_>>()
    };

    assert_eq!(
        sources(&agent.replace("src/shapes.rs", "side + side", "area(side, side)").await),
        ["rustc"]
    );
    told(&agent.replace("src/shapes.rs", "area(side, side)", "side + side").await, "fixed 1");

    project.write("../hold", "");
    let report = agent.replace("src/shapes.rs", "side + side", "String::new().len()").await;
    told(&report, "Edit src/shapes.rs:3, Incomplete");
    assert_eq!(sources(&report), ["rust-analyzer"]);
    project.shell("rm ../hold");
    assert_eq!(sources(&agent.session.end_turn().await), ["rustc"]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn alone_it_runs_the_compiler_on_saved_text_and_says_when_it_cannot() {
    let sample = samples::rust_analyzer();
    let moved = "pub fn f(name: String) {\n    drop((name, name));\n}\n";
    let project = with_servers(&[sample.others[0], ("src/lib.rs", moved)]);
    let (server, store) = (start(&project, &sample).await, aftercheck::Store::new());
    tokio::spawn(store.clone().follow(server.events()));
    server.open("src/lib.rs", "rust", moved).unwrap();
    let checked = server.diagnostics("src/lib.rs").await.unwrap();
    assert_eq!(
        (checked.verdict, checked.diagnostics[0].code.as_deref()),
        (aftercheck::Verdict::Proven, Some("E0382"))
    );
    let is_stored = || {
        store.by_server(project.root.join("src/lib.rs")).contains_key("rust-analyzer/cargo-check")
    };
    eventually(async || is_stored().then_some(())).await;
    server.update("src/lib.rs", "").unwrap();
    let checked = server.diagnostics("src/lib.rs").await.unwrap();
    assert!(
        checked.diagnostics.is_empty() && checked.notes[0].message.contains("only saved files"),
        "{checked:?}"
    );
}
