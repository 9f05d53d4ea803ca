use super::*;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn twenty_alternating_edits_from_a_cold_start() {
    let project = with_servers(&[("ruff.toml", ""), ("a.py", "print(old)\nx = 1\nprint(x)\n")]);
    let agent = project.agent("servers.pyright.enabled = false").await;
    for _ in 0..10 {
        broke(&agent.replace("a.py", "(x)", "(y)").await, &[("a.py", 3)]);
        mended(&agent.replace("a.py", "(y)", "(x)").await);
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn it_runs_beside_the_type_checker_only_where_configured() {
    let project = with_servers(&[
        ("own/pyproject.toml", "[tool.ruff.lint]\nselect = ['F']\n"),
        ("usual/pyproject.toml", ""),
    ]);
    let agent = project.agent("include_warnings = true").await;
    let text = "import os\nx: int = ''\n";
    assert_eq!(sources(&agent.write("own/a.py", text).await), ["Pyright", "Ruff"]);
    assert_eq!(sources(&agent.write("usual/a.py", text).await), ["Pyright"]);
    assert_eq!(agent.replace("own/pyproject.toml", "'F'", "'E'").await.fixed_warnings, 1);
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
