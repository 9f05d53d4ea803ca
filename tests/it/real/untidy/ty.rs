use super::*;

const RUN: &str = "for it in *.py; do test ! -f $it || python3 -B $it || exit 1; done";

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_import_path_that_is_set_at_run_time() {
    let project = with_servers(&[("vendor/lib/helper.py", "")]);
    project.shell("mkdir ../sdk; touch ../sdk/outsider.py");
    let trial = Trial::of(&project, RUN).await;
    told(
        &trial
            .accepts("a.py", "import sys\nsys.path.insert(0, 'vendor/lib')\nimport helper\n")
            .await,
        "",
    );
    told(
        &trial.accepts("b.py", "import sys\nsys.path.append('../sdk')\nimport outsider\n").await,
        "",
    );
}

/// astral-sh/ty#4566 and microsoft/pyright#8902
#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn inline_metadata() {
    let project = with_servers(&[("pkg/__init__.py", ""), ("pkg/lib.py", "def helper(): ...\n")]);
    let trial = Trial::of(&project, RUN).await;
    trial
        .accepts(
            "a.py",
            "from pkg.lib import helper\nS = '''#!/usr/bin/env python3\n# /// script\n# ///\n'''\n",
        )
        .await;
    told(
        &trial
            .agent
            .write("run/s.py", "# /// script\n# dependencies = ['httpx<3']\n# ///\nimport httpx\n")
            .await,
        "",
    );
}

/// microsoft/pylance-release#575
#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn scripts_with_cells() {
    let project = with_servers(&[]);
    let agent = project.agent("").await;
    let report = agent.write("a.py", "# %%\n%ls\n# %%\n!ps\n").await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "written for IPython");
    told(&agent.write("b.py", "# %%\ndisplay(1)\nprint(nope)\n").await, "Edit b.py:3");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn files_that_it_passes_over_are_not_called_clean() {
    let project = with_servers(&[(".gitignore", "local\n")]).committed();
    let agent = project.agent("").await;
    told(&agent.write("dist/a.py", "print(nope)\n").await, "Incomplete");
    told(&agent.write("local/a.py", "print(nope)\n").await, "Edit local/a.py:1");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn templates_and_samples_of_bad_input() {
    let project = with_servers(&[]);
    let agent = project.agent("").await;
    told(&agent.write("tests/fixtures/syntax_error.py", "def (:\n").await, "Incomplete");
    told(
        &agent.write("{{cookiecutter.name}}/a.py", "import {{ cookiecutter.name }}\n").await,
        "Incomplete",
    );
    told(
        &agent.write("tests/fixtures/users.py", "print(nope)\n").await,
        "Edit tests/fixtures/users.py:1",
    );
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn only_the_markers_of_a_conflict_are_the_agents() {
    let text = |value: &str, last: &str| format!("value = {value}\n{}{last}\n", "\n".repeat(5));
    let project = with_servers(&[("a.py", &text("1", "pass"))]).committed();
    project.shell("git checkout -qb theirs; echo 'print(old)' > b.py");
    project.write("a.py", text("2", "print(older)"));
    project.shell("git add -A; git commit -qm theirs; git checkout -q main; sed -i s/1/3/ a.py; git commit -qam ours");
    let agent = project.agent("").await;
    let report = agent.run("! git merge theirs >/dev/null").await;
    told(&report, "Command a.py:1, Info");
    holds(&report.to_string(), "a merge conflict is not resolved, from here to line 5");
    told(&agent.session.end_turn().await, "EarlierEdit a.py:1");
    told(&agent.write("a.py", &text("5", "print(older)")).await, "fixed 1");
    told(&agent.run("git commit -qam merged").await, "Unchecked");
    told(&agent.session.end_turn().await, "");
}
