use super::*;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn it_replaces_the_stand_in_and_tells_of_other_files() {
    let sample = samples::pyright();
    let project = with_servers(&[("pyrefly.toml", ""), sample.library, sample.user]);
    lints(&project, "shapes.py", ("side * side", "'side'"), 4).await;
    let report = project.agent("").await.replace("shapes.py", "def area", "def size").await;
    broke(&report, &[("report.py", 1)]);
    assert_eq!(sources(&report), ["pyrefly"]);
}
