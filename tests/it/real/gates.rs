//! The hook managers and the GitHub Action that run `check`, each as the manual sets it up. The checker is ty.

use serde_json::Value;

use super::{home, with_servers};
use crate::support::binary::Binary;
use crate::support::holds;

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
const BREAK: &str = "sed -i 's/side: int/side: int, other: int/' shapes.py";

fn sample() -> Binary {
    let project = with_servers(&[
        ("ty.toml", ""),
        ("shapes.py", "def area(side: int) -> int:\n    return side\nstale: int = 'old'\n"),
        ("report.py", "from shapes import area\narea(2)\n"),
    ]);
    let mut binary = Binary::new(project.committed(), "");
    let (own, tools) = (binary.program.parent().unwrap().display(), home() + "/tools");
    let path = std::env::var("PATH").unwrap();
    binary.env.push((
        "PATH",
        format!("{own}:{tools}/pre-commit/bin:{tools}/git-hooks/node_modules/.bin:{path}"),
    ));
    binary
}

/// The code block of the manual that begins with this comment.
fn from_the_manual(comment: &str) -> String {
    let manual = include_str!("../../../docs/commits.md");
    let block = manual.split("```").find(|it| it.lines().nth(1) == Some(comment)).unwrap();
    block.split_once('\n').unwrap().1.to_owned()
}

/// Commits pass and fail by what they break, in a file that they do not touch.
fn guards_commits(binary: &Binary) {
    let commit = |change: &str, not: &str| {
        binary.shell(&format!("{change}; {not} git commit -qam change >../said 2>&1 || {{ cat ../said; false; }}; cat ../said; git reset -q --hard"))
    };
    commit("echo '# A remark' >> shapes.py", "");
    holds(&commit(BREAK, "!"), "report.py:2");
    holds(&commit("git rm -q shapes.py", "!"), "report.py:1");
}

#[test]
#[ignore = "needs the real tools: run `cargo xtask test`"]
fn pre_commit() {
    let binary = sample();
    let revision = binary.shell(&format!(
        "git init -q ../hooks; cd ../hooks; cp '{REPOSITORY}/.pre-commit-hooks.yaml' .; git add -A; git commit -qm hooks; git rev-parse HEAD"
    ));
    let config = from_the_manual("# .pre-commit-config.yaml")
        .replace("URL", "../hooks")
        .replace("TAG", revision.trim());
    binary.project.write(".pre-commit-config.yaml", config);
    binary.shell("git add -A; git commit -qm set-up; pre-commit install");
    guards_commits(&binary);
}

#[test]
#[ignore = "needs the real tools: run `cargo xtask test`"]
fn lefthook() {
    let binary = sample();
    binary.project.write("lefthook.yml", from_the_manual("# lefthook.yml"));
    binary.shell("git add -A; git commit -qm set-up; lefthook install");
    guards_commits(&binary);
}

#[test]
#[ignore = "needs the real tools: run `cargo xtask test`"]
fn husky() {
    let binary = sample();
    binary.project.write(".husky/pre-commit", from_the_manual("# .husky/pre-commit"));
    binary.shell("git add -A; git commit -qm set-up; husky");
    guards_commits(&binary);
}

/// Runs the action's steps as a runner does. `given` has variables, and values for expressions in `${{ }}`.
/// Returns what they print, and the exit code of the last that ran.
fn run_the_action(binary: &Binary, given: &[(&str, &str)]) -> String {
    let action: Value = serde_saphyr::from_str(
        &std::fs::read_to_string(format!("{REPOSITORY}/action.yml")).unwrap(),
    )
    .unwrap();
    let evaluate = |text: &Value| {
        let expression = text.as_str().unwrap().trim_matches(['$', '{', '}', ' ']);
        let value = |name: &str| {
            let default = || match name {
                "github.action_path" => Some(REPOSITORY),
                _ => action["inputs"][name.strip_prefix("inputs.")?]["default"].as_str(),
            };
            given.iter().find(|it| it.0 == name).map(|it| it.1).or_else(default)
        };
        expression.split(" || ").find_map(value).unwrap_or_default().to_owned()
    };
    let mut script = "export RUNNER_TEMP=$PWD/.. GITHUB_STEP_SUMMARY=$PWD/../summary.md GITHUB_PATH=$PWD/../path GITHUB_BASE_REF=; \
        rm -f $GITHUB_STEP_SUMMARY; : > $GITHUB_PATH; "
        .to_owned();
    script.extend(
        given
            .iter()
            .filter(|it| !it.0.contains('.'))
            .map(|(name, value)| format!("export {name}={value}; ")),
    );
    for (number, step) in action["runs"]["steps"].as_array().unwrap().iter().enumerate() {
        assert_eq!(step["shell"], "bash");
        binary.project.write(&format!("../step{number}"), step["run"].as_str().unwrap());
        let folder = evaluate(&step["working-directory"]);
        script.extend([format!("(cd '{folder}'; PATH=$(tr '\\n' : < $GITHUB_PATH)$PATH ")]);
        let variables = step["env"].as_object().into_iter().flatten();
        script.extend(variables.map(|(name, value)| format!("{name}='{}' ", evaluate(value))));
        script.extend([format!(
            "bash --noprofile --norc -eo pipefail $RUNNER_TEMP/step{number} 2>&1) && "
        )]);
    }
    binary.shell(&format!("{script} echo exit 0 || echo exit $?"))
}

#[test]
#[ignore = "needs the real tools: run `cargo xtask test`"]
fn the_action() {
    let binary = sample();
    let base = binary.shell(&format!(
        "git rev-parse HEAD; git checkout -qb mine; {BREAK}; git commit -qam mine; mv .git ../origin; rm *; \
         git clone -q --depth 1 --no-single-branch \"file://$PWD/../origin\" ."
    ));
    let pull_request = [("GITHUB_BASE_REF", "main")];
    holds(
        &run_the_action(&binary, &pull_request),
        "Give actions/checkout 'fetch-depth: 0'.\nexit 2",
    );

    binary.shell("git fetch -q --unshallow");
    let (main, zeros) = (("github.event.repository.default_branch", "main"), "0".repeat(40));
    for event in [
        &pull_request[..],
        &[("github.event.before", base.trim())],
        &[("github.event.merge_group.base_sha", base.trim())],
        &[("github.event.before", &zeros), ("GITHUB_REF_NAME", "mine"), main],
    ] {
        let printed = run_the_action(&binary, event);
        holds(&printed, "::error file=report.py,line=2,");
        assert!(
            printed.matches("::error").count() == 1 && printed.ends_with("exit 1\n"),
            "{printed}"
        );
        holds(&binary.project.read("../summary.md"), "| ` report.py:2 ` |");
    }
    holds(&run_the_action(&binary, &[("inputs.since", "HEAD")]), "exit 0");

    let late = [("inputs.timeout", "0"), pull_request[0], ("inputs.allow-incomplete", "true")];
    holds(&run_the_action(&binary, &late[..2]), "exit 3");
    let printed = run_the_action(&binary, &late);
    assert!(printed.contains("::warning") && printed.ends_with("exit 0\n"), "{printed}");
}

#[test]
#[ignore = "needs the real tools: run `cargo xtask test`"]
fn slow_the_action_builds_aftercheck_whatever_toolchain_the_project_pins() {
    let mut binary = sample();
    binary.project.write("rust-toolchain.toml", "[toolchain]\npath = '/absent'\n");
    binary.shell(BREAK);
    binary.env.retain(|(name, _)| *name != "PATH");
    let target = format!("{}/action", home());
    let printed = run_the_action(
        &binary,
        &[
            ("inputs.since", "HEAD"),
            ("RUSTUP_TOOLCHAIN", ""),
            ("CARGO_TARGET_DIR", &target),
            ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"),
            ("CARGO_PROFILE_RELEASE_LTO", "off"),
        ],
    );
    assert!(binary.project.outside.join("aftercheck/bin/aftercheck").exists(), "{printed}");
    holds(&printed, "::error file=report.py,line=2,");
    assert!(printed.ends_with("exit 1\n"), "{printed}");
}
