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
    let script = "# /// script\n# dependencies = ['six<2']\n# ///\nimport six\n";
    let run =
        format!("test ! -f run/s.py || {}/tools/conda/with-six/bin/python -B run/s.py", home());
    told(&Trial::of(&project, &run).await.accepts("run/s.py", script).await, "");
}

/// microsoft/pylance-release#575
#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn scripts_with_cells() {
    let project = with_servers(&[]);
    let run = format!(
        "for it in *.py; do test ! -f $it || {{ cp $it ../cells.ipy; IPYTHONDIR=../ipython {}/tools/ipython/bin/ipython ../cells.ipy; }} || exit 1; done",
        home()
    );
    let trial = Trial::of(&project, &run).await;
    let report = trial.accepts("a.py", "# %%\n%ls\n# %%\n!ps\n").await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "written for IPython");
    told(&trial.accepts("b.py", "# %%\ndisplay(1)\nprint(2)\n").await, "");
    trial.breaks("b.py", ("2", "nope"), "b.py:3").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn files_that_it_passes_over_are_not_called_clean() {
    let files = [(".gitignore", "local\n"), ("local/a.py", "print(1)\n"), ("dist/a.py", "")];
    let project = with_servers(&files).committed();
    let trial = Trial::of(&project, "python3 -B local/a.py && python3 -B dist/a.py").await;
    trial.breaks("local/a.py", ("1", "nope"), "local/a.py:1").await;
    told(&trial.agent.write("dist/a.py", "print(nope)\n").await, "Incomplete");
    trial.builds(false);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn templates_and_samples_of_bad_input() {
    let project = with_servers(&[
        ("cookiecutter.json", r#"{"name": "os"}"#),
        ("{{cookiecutter.name}}/a.py", ""),
        ("tests/fixtures/users.py", "print(1)\n"),
        ("tests/data/__init__.py", "print(1)\n"),
    ]);
    let build = format!(
        "HOME=$PWD/.. {}/tools/ipython/bin/cookiecutter --no-input -f -o ../made . \
         && python3 -B ../made/os/a.py && python3 -B tests/fixtures/users.py \
         && python3 -B tests/data/__init__.py",
        home()
    );
    let trial = Trial::of(&project, &build).await;
    trial.breaks("tests/fixtures/users.py", ("1", "nope"), "tests/fixtures/users.py:1").await;
    told(&trial.accepts("tests/fixtures/syntax_error.py", "def (:\n").await, "Incomplete");
    trial.breaks("tests/data/__init__.py", ("1", "nope"), "tests/data/__init__.py:1").await;
    let to_format = trial.accepts("tests/data/cases/calls.py", "foo(bar,)\n").await;
    assert!(to_format.findings.is_empty() && !to_format.verdict.is_complete(), "{to_format}");
    let template = "import {{ cookiecutter.name }}\n";
    told(&trial.accepts("{{cookiecutter.name}}/a.py", template).await, "Incomplete");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn only_the_markers_of_a_conflict_are_the_agents() {
    let text = |value: &str, last: &str| format!("value = {value}\n{}{last}\n", "\n".repeat(5));
    let project = with_servers(&[("a.py", &text("1", "pass"))]).committed();
    project.shell("git checkout -qb theirs; echo 'print(old)' > b.py");
    project.write("a.py", text("2", "print(older)"));
    project.shell("git add -A; git commit -qm theirs; git checkout -q main; sed -i s/1/3/ a.py; git commit -qam ours");
    let parse = "python3 -c \"compile(open('a.py').read(), 'a.py', 'exec')\"";
    let trial = Trial::of(&project, parse).await;
    let agent = &trial.agent;
    let report = agent.run("! git merge theirs >/dev/null").await;
    trial.builds(false);
    told(&report, "Command a.py:1, Info");
    holds(&report.to_string(), "a merge conflict is not resolved, from here to line 5");
    told(&agent.session.end_turn().await, "EarlierEdit a.py:1");
    told(&agent.write("a.py", &text("5", "print(older)")).await, "fixed 1");
    trial.builds(true);
    told(&agent.run("git commit -qam merged").await, "Unchecked");
    told(&agent.session.end_turn().await, "");
}
