use super::*;
use crate::support::holds;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn other_files() {
    let edits: &[(_, _, &[u32])] =
        &[("def area", "def size", &[1]), ("side: int", "side: int, by: int", &[3])];
    breaks_the_user(&samples::ty(), "shapes.py", edits).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn it_is_the_default_and_sees_new_folders_and_packages() {
    let project =
        with_servers(&[("own/pyproject.toml", ""), ("other/pyproject.toml", "[tool.pyright]\n")]);
    let agent = project.agent("").await;
    assert_eq!(sources(&agent.write("other/a.py", "import later\n").await), ["Pyright"]);
    assert_eq!(sources(&agent.write("own/a.py", "import new.b\nimport later\n").await), ["ty"]);
    mended(&agent.write("own/new/b.py", "").await);
    mended(&agent.run("cd own; python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages; touch later.py").await);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_file_that_it_never_finishes_holds_up_no_other() {
    let import = "from shapes import area\n";
    // The pinned release goes round in this alias for ever.
    let endless = "from typing import Dict, List, Union\ndef f():\n    global Tree\n    \
        A = Dict[str, 'Tree']\n    B = List['Tree']\n    Tree = Union[A, B, int]\n";
    let project = with_servers(&[
        ("shapes.py", "def area(): pass\n"),
        ("a.py", &format!("{import}{endless}")),
        ("b.py", import),
    ]);
    let agent = project.agent("").await;
    let report = agent.replace("shapes.py", "area", "size").await;
    told(&report, "Edit b.py:1, Incomplete");
    holds(&report.to_string(), "a.py: given up");
    let report = agent.write("a.py", import).await;
    assert_eq!((report.findings.len(), report.notes.len()), (1, 0), "{report}");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_file_that_it_leaves_out_is_not_called_clean() {
    let project = with_servers(&[
        ("ty.toml", "[src]\ninclude = ['src']\nexclude = ['src/gen*', '!src/general.py']\n"),
        ("src/a.py", ""),
        ("src/general.py", ""),
        ("src/generated/b.py", "print(oops)\n"),
        ("tests/c.py", "print(oops)\n"),
    ]);
    let workspace = project.open("").await;
    for (path, is_complete) in [
        (".", true),
        ("src/general.py", true),
        ("src/generated/b.py", false),
        ("tests/c.py", false),
    ] {
        let checked = workspace.check([path], AMPLE).await;
        assert!(
            checked.verdict.is_complete() == is_complete && checked.diagnostics.is_empty(),
            "{path}: {checked:?}"
        );
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_rule_that_the_projects_command_ignores_does_not_count() {
    let (name, text) = workflow("ty check --ignore invalid-assignment");
    let project = with_servers(&[(name, &text)]);
    told(&project.agent("").await.write("a.py", "a: int = ''\nlen(1)\n").await, "Edit a.py:2");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_file_that_is_not_utf8_is_checked_all_the_same() {
    const LATIN_1: &str =
        r"printf '# coding: latin-1\n# caf\351\n' | cat - shapes.py > x; mv x shapes.py";
    for settings in ["unrelated", "ty.toml"] {
        let files = [
            (settings, ""),
            ("shapes.py", "def area(side):\n    return side\n"),
            ("report.py", "from shapes import area\narea(2)\n"),
        ];
        let project = with_servers(&files).committed();
        let agent = project.agent("").await;
        let report = agent.run(LATIN_1).await;
        assert!(report.findings.is_empty(), "{report}");
        holds(&report.to_string(), "shapes.py is not UTF-8, so `ty check` would fail on it");
        project.shell("git commit -qam latin");
        let report = project.agent("").await.run("sed -i 's/(side/(a, b/' shapes.py").await;
        told(&report, "Command report.py:2, Command shapes.py:4, Info");

        let report = agent.run("echo 'print(1)' | iconv -t UTF-16 > new.py").await;
        holds(&report.to_string(), "new.py: Python cannot read UTF-16; save it as UTF-8");
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn it_starts_anew_when_another_tools_settings_change_the_import_path() {
    let project = with_servers(&[
        ("pyproject.toml", "[project]\nname = 'p'\n"),
        ("support/deep/helpers.py", "def help_out(): ...\n"),
    ]);
    let agent = project.agent("").await;
    broke(&agent.write("tests/test_a.py", "import os\n").await, &[]);
    let settings =
        "[project]\nname = 'p'\n[tool.pytest.ini_options]\npythonpath = ['support/deep']\n";
    broke(&agent.write("pyproject.toml", settings).await, &[]);
    let text = "import helpers\nhelpers.help_out()\nhelpers.help_out(1)\n";
    broke(&agent.write("tests/test_a.py", text).await, &[("tests/test_a.py", 3)]);
}

#[cfg(feature = "cli")]
#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn an_old_error_stays_old_when_the_project_names_its_version_of_python() {
    for set_up in ["true", "python3 -m venv --without-pip .venv"] {
        let text = "import ctypes\nctypes.windll\n";
        let project = with_servers(&[("ty.toml", ""), (".gitignore", ".venv\n"), ("a.py", text)]);
        let binary = crate::support::binary::Binary::new(project.committed(), "");
        binary.project.shell(set_up);
        let settings = "project = { name = 'a', requires-python = '>=3.9' }\n";
        binary.project.write("pyproject.toml", settings);
        assert_eq!(binary.compared("", "--since HEAD"), "", "{set_up}");
        binary.project.shell("echo ctypes.oledll >> a.py");
        assert_eq!(binary.compared("", "--since HEAD"), "a.py:3", "{set_up}");
    }
}
