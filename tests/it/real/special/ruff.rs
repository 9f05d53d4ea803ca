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
