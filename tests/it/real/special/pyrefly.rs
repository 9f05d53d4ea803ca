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

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_old_missing_import_stays_old_in_a_project_that_is_installed_as_editable() {
    let project = with_servers(&[
        ("pyrefly.toml", ""),
        (".gitignore", ".venv\n"),
        ("old.py", "import missing\n"),
        ("a.py", "size = 1\n"),
    ]);
    project.shell(
        "python3 -m venv --without-pip .venv; pwd > $(echo .venv/lib/*/site-packages)/own.pth",
    );
    let report = project.agent("").await.write("a.py", "import jsn\n").await;
    broke(&report, &[("a.py", 1)]);
    let message = &report.findings[0].diagnostic.message;
    assert_eq!(message, "Cannot find module `jsn`\n  Did you mean `json`?");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn the_stand_in_checks_what_it_leaves_out_under_either_spelling_of_the_key() {
    for key in ["project-excludes", "project_excludes"] {
        let settings = format!("{key} = ['samples']");
        let project =
            with_servers(&[("pyrefly.toml", &settings), ("a.py", "\n"), ("samples/b.py", "\n")]);
        let report = project.agent("").await.write("samples/b.py", "print(nothing)\n").await;
        broke(&report, &[("samples/b.py", 1)]);
        assert_eq!(sources(&report), ["ty"], "{key}");
    }
}
