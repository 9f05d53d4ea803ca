use super::*;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn other_files() {
    let edits: &[(_, _, &[u32])] =
        &[("def area", "def size", &[1]), ("side: int", "side: int, by: int", &[3])];
    breaks_the_user(&samples::basedpyright(), "shapes.py", edits).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn it_replaces_the_stand_in_where_configured_and_sees_new_folders_and_packages() {
    let project = with_servers(&[
        ("own/pyproject.toml", "[tool.basedpyright]\n"),
        ("usual/pyproject.toml", ""),
    ]);
    let agent = project.agent("").await;
    assert_eq!(sources(&agent.write("usual/a.py", "import later\n").await), ["ty"]);
    assert_eq!(
        sources(&agent.write("own/a.py", "import new.b\nimport later\n").await),
        ["basedpyright"]
    );
    mended(&agent.write("own/new/b.py", "").await);
    mended(&agent.run("cd own; python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages; touch later.py").await);
}
