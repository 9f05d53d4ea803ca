use super::*;

/// Adopted, so that no import is excused as uncertain.
const BOTH: [&str; 2] = ["servers.pyright.enabled = true", "servers.ty.enabled = true"];

/// `app` uses `base` through `middle`, and declares that.
fn packages(checker: &str) -> Project {
    let manifest = |name, needs| {
        format!(
            "[project]\nname = '{name}'\nversion = '1'\ndependencies = [{needs}]\n[tool.{checker}]\n"
        )
    };
    with_servers(&[
        ("libs/base/pyproject.toml", &manifest("my-base", "")),
        ("libs/base/src/base/__init__.py", "def area(): ...\n"),
        ("libs/middle/pyproject.toml", &manifest("middle", "'My_Base>=1'")),
        ("libs/middle/middle/__init__.py", "from base import *\n"),
        ("app/pyproject.toml", &manifest("app", "'middle'")),
        ("app/main.py", "import middle\nmiddle.area()\nold: int = ''\n"),
    ])
}

const BASE: &str = "libs/base/src/base/__init__.py";

pub(super) async fn packages_that_are_only_declared(checker: &str) {
    breaks_its_siblings(&packages(checker), BASE, "area", &[("app/main.py", 2)]).await;
}

pub(super) async fn packages_installed_in_a_shared_environment(checker: &str) {
    let project = packages(checker);
    project.shell("python3 -m venv --without-pip .venv; printf '%s\\n' $PWD/libs/base/src $PWD/libs/middle > $(echo .venv/lib/*/site-packages)/editable.pth");
    breaks_its_siblings(&project, BASE, "area", &[("app/main.py", 2)]).await;
}

pub(super) async fn each_service_has_its_own_environment(checker: &str) {
    let project = with_servers(&[("pyproject.toml", &format!("[tool.{checker}]\n"))]);
    project.shell("python3 -m venv --without-pip a/.venv b/venv; cd a/.venv/lib/*/site-packages; touch only_a.py");
    let agent = project.agent("").await;
    broke(&agent.write("a/main.py", "import only_a\n").await, &[]);
    broke(&agent.write("b/main.py", "import only_a\n").await, &[("b/main.py", 1)]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn declared_packages() {
    packages_that_are_only_declared("pyright").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_shared_environment() {
    packages_installed_in_a_shared_environment("pyright").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn separate_environments() {
    each_service_has_its_own_environment("pyright").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn tests_find_a_package_under_src() {
    let project = with_servers(&[("pyproject.toml", ""), ("src/a/__init__.py", "x = 1\n")]);
    for (number, config) in BOTH.iter().enumerate() {
        let name = format!("tests/test_{number}.py");
        broke(&project.agent(config).await.write(&name, "from a import x\n").await, &[]);
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_module_named_setup_marks_no_root_and_pytests_path_counts() {
    let project = with_servers(&[
        ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['helpers']\n"),
        ("helpers/helper.py", ""),
        ("app/main.py", "from app.commands.run import area\n"),
        ("app/commands/__init__.py", ""),
        ("app/commands/setup.py", ""),
        ("app/commands/run.py", "area = 1\n"),
    ]);
    breaks_its_siblings(&project, "app/commands/run.py", "area", &[("app/main.py", 1)]).await;
    for (number, config) in BOTH.iter().enumerate() {
        let name = format!("tests/test_{number}.py");
        broke(&project.agent(config).await.write(&name, "import helper\n").await, &[]);
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn the_parts_of_a_namespace_package() {
    let project = with_servers(&[
        ("core/pyproject.toml", "[project]\nname = 'acme-core'\n"),
        ("core/src/acme/core/__init__.py", "area = 1\n"),
        ("api/pyproject.toml", "[project]\ndependencies = ['acme-core']\n"),
        ("api/src/acme/api/__init__.py", "from acme.core import area\n"),
    ]);
    breaks_its_siblings(
        &project,
        "core/src/acme/core/__init__.py",
        "area",
        &[("api/__init__.py", 1)],
    )
    .await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_error_follows_its_file_to_a_new_root() {
    let project = with_servers(&[]);
    let agent = project.agent("servers.pyright.enabled = true").await;
    broke(&agent.write("svc/a.py", "import dep\n").await, &[("svc/a.py", 1)]);
    agent
        .run("python3 -m venv --without-pip svc/env; cd svc/env/lib/*/site-packages; touch dep.py")
        .await;
    told(&agent.session.end_turn().await, "");
    broke(&agent.write("svc/a.py", "import dep\nx: int = ''\n").await, &[("svc/a.py", 2)]);
}
