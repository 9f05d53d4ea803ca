//! The tools against each real server.

use serde_json::json;

use super::samples::Sample;
use super::with_servers;
use crate::support::{ask, holds};

pub(super) async fn every_tool_from_a_cold_start(sample: &Sample) {
    let project = with_servers(&sample.files());
    let workspace = project.open(sample.config).await;
    let tools = workspace.tools();
    let ((library, text), (user, _)) = (sample.library, sample.user);
    let name = if text.contains("Area") { "Area" } else { "area" };
    let (declared, body) = (sample.line_of("rea("), sample.line_of(sample.typo.0));
    let (declaration, usage) = (
        json!({"uri": library, "line": declared, "symbol": name}),
        json!({"uri": user, "line": 3, "symbol": name}),
    );

    let references = ask(&tools, "references", declaration.clone()).await;
    assert!(
        references
            .lines()
            .any(|line| line.starts_with(&format!("{user}:3:")) && line.contains("rea(2)")),
        "{references}"
    );
    holds(&ask(&tools, "definition", usage.clone()).await, &format!("{library}:{declared}:"));
    holds(&ask(&tools, "hover", usage).await, "side");
    holds(&ask(&tools, "symbols", json!({"uri": library})).await, &format!("function {name}"));
    holds(
        &ask(&tools, "find_symbol", json!({"query": "AREA"})).await,
        &format!("{library}:{declared}:"),
    );
    let labels = ask(
        &tools,
        "completion",
        json!({"uri": library, "line": body, "symbol": "sid", "limit": 5}),
    )
    .await;
    assert!(labels.lines().any(|label| label == "side"), "{labels}");
    let summary = ask(&tools, "project_diagnostics", json!({"severity": "error"})).await;
    assert!(
        [library, user].iter().all(|file| summary.contains(&format!("{file}: 1 error"))),
        "{summary}"
    );

    let broken = text.replace(sample.typo.0, sample.typo.1);
    let tried =
        ask(&tools, "try_edit", json!({"files": {library: broken}, "severity": "error"})).await;
    assert!(
        tried.contains(&format!("ERROR [{body}:")) && tried.matches("ERROR").count() == 1,
        "{tried}"
    );
    assert!(!tried.contains("incomplete") && !tried.contains("would fix"), "{tried}");
    let saved = ask(&tools, "diagnostics", json!({"uri": library, "severity": "error"})).await;
    assert_eq!(saved.matches("ERROR").count(), 1, "{saved}");
    let drafted =
        ask(&tools, "diagnostics", json!({"uri": library, "code": format!("\n\n{broken}")})).await;
    holds(&drafted, &format!("ERROR [{}:", body + 2));
    holds(&ask(&tools, "symbols", json!({"uri": library})).await, &format!("\n{}:", declared + 2));

    let theirs = workspace.tools();
    ask(&tools, "diagnostics", json!({"uri": library, "code": text.replace(name, "Private")}))
        .await;
    holds(&ask(&theirs, "find_symbol", json!({"query": "private"})).await, "No declaration");
    let ghost = library.replace("shapes.", "ghost.");
    ask(&tools, "diagnostics", json!({"uri": ghost, "code": text.replace(name, "AreaGhost")}))
        .await;
    let found = ask(&theirs, "find_symbol", json!({"query": "area"})).await;
    assert!(found.contains(library) && !found.contains("ghost"), "{found}");
}

mod ty {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn an_import_of_a_file_that_is_yet_to_be_saved_is_not_called_an_error() {
        let project = with_servers(&[("ty.toml", ""), ("a.py", "")]);
        let files = json!({"a.py": "from fresh import x\nimport gone\n", "fresh.py": "x = 1\n"});
        let text = ask(&project.open("").await.tools(), "try_edit", json!({"files": files})).await;
        assert!(text.contains("ERROR [2:") && !text.contains("ERROR [1:"), "{text}");
        holds(&text, "incomplete: ty: a.py: its import of fresh.py");
    }
}

mod rust_analyzer {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn cargo_checks_texts_in_memory() {
        let project = with_servers(&[
            ("Cargo.toml", "[package]\nname = 'sample'\nedition = '2021'\n"),
            ("src/lib.rs", ""),
        ]);
        let tools = project.open("").await.tools();
        let moved = "pub fn f(a: String) { drop(a); drop(a); }\n";
        for (name, arguments) in [
            ("try_edit", json!({"files": {"src/lib.rs": moved}})),
            ("diagnostics", json!({"uri": "src/lib.rs", "code": moved})),
        ] {
            let text = ask(&tools, name, arguments).await;
            holds(&text, "(rustc E0382)");
        }
        let text = ask(&tools, "try_edit", json!({"files": {"Cargo.toml": "[package]"}})).await;
        holds(&text, "missing field `package.name`");
        assert!(!text.to_lowercase().contains("no errors"), "{text}");
        assert_eq!(project.read("src/lib.rs"), "");
    }
}
