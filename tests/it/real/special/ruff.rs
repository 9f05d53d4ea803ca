use super::*;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn twenty_alternating_edits_from_a_cold_start() {
    let project = with_servers(&[("ruff.toml", ""), ("a.py", "print(old)\nx = 1\nprint(x)\n")]);
    let agent = project.agent("").await;
    for _ in 0..10 {
        broke(&agent.replace("a.py", "(x)", "(y)").await, &[("a.py", 3)]);
        mended(&agent.replace("a.py", "(y)", "(x)").await);
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn its_findings_count_as_the_projects_command_says() {
    let text = "import os\nx = os == None\nprint(nope)\n";
    for (config, command, expected) in [
        ("", "pytest", "Edit a.py:3"),
        ("[tool.ruff.lint]\nselect = ['E711', 'F']", "pytest", "Edit a.py:2, Edit a.py:3"),
        ("[tool.ruff.lint]\nselect = ['E711']", "ruff check --exit-zero", "Edit a.py:3"),
        ("[tool.ruff.lint]\nselect = ['E711']", "ruff format --check", "Edit a.py:3"),
        ("", "ruff check --select E711 .", "Edit a.py:2, Edit a.py:3"),
    ] {
        let (name, workflow) = workflow(command);
        let project = with_servers(&[("pyproject.toml", config), (name, &workflow)]);
        told(&project.agent("").await.write("a.py", text).await, expected);
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_import_that_is_not_used_yet_waits_for_the_end_of_the_turn() {
    let project = with_servers(&[("ruff.toml", "lint.select = ['F']")]);
    let agent = project.agent("").await;
    told(&agent.write("a.py", "import os\nimport sys\n").await, "");
    told(&agent.replace("a.py", "sys\n", "sys\nprint(os)\n").await, "");
    told(&agent.session.end_turn().await, "EarlierEdit a.py:2");
    told(&agent.replace("a.py", "sys\n", "sys  # noqa: F401\n").await, "silenced 1");
    let without_an_end = project.agent("block_on_stop = false").await;
    told(&without_an_end.write("b.py", "import os\n").await, "Edit b.py:1");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_configuration_that_it_refuses_is_admitted() {
    let project = with_servers(&[("ruff.toml", "selct = 1\n")]);
    let report = project.agent("").await.write("a.py", "x = 1\n").await;
    assert!(
        report.to_string().contains("incomplete: ruff: its configuration does not load"),
        "{report}"
    );
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn the_default_rules_are_those_of_the_release_that_pre_commit_runs() {
    // Line 1 breaks E711, which only the old defaults have, line 2 the new B006, and line 3 T201.
    let text = "x = id == None\ndef f(a=[]): ...\nprint(x)\n";
    for (release, config, expected) in [
        ("v0.15.20", "", "Edit a.py:1"),
        ("v0.15.20", "lint.extend-select = ['T201']", "Edit a.py:1, Edit a.py:3"),
        ("v0.15.20", "lint.select = ['T201']", "Edit a.py:3"),
        ("v0.15.20", "lint.ignore = ['E711']", ""),
        ("v0.16.0", "", "Edit a.py:2"),
    ] {
        let hooks = format!(
            "repos:\n- repo: https://github.com/astral-sh/ruff-pre-commit\n  rev: {release}\n  hooks: [{{id: ruff-check}}]\n"
        );
        let project = with_servers(&[("ruff.toml", config), (".pre-commit-config.yaml", &hooks)]);
        told(&project.agent("").await.write("a.py", text).await, expected);
    }
}
