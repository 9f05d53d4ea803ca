//! `doctor`, `status` and `install`, and a configuration that changes.

use serde_json::json;

use crate::support::binary::Binary;
use crate::support::{Project, eventually, fake, is_alive, pulling};

fn without_tools(files: &[(&str, &str)], config: &str) -> Binary {
    let mut binary = Binary::new(Project::new(files), config);
    binary.env.push(("PATH", "/nowhere".to_owned()));
    binary
}

const MIXED: &[(&str, &str)] = &[
    ("api/pyproject.toml", "[tool.ty]\n[tool.ruff]\n"),
    ("api/a.py", ""),
    ("data.json", "{}"),
    ("lib/a.swift", ""),
];

#[test]
fn doctor_gives_the_command_that_mends_each_problem() {
    let ran = without_tools(MIXED, "").run("doctor");
    assert_eq!(ran.code, 1);
    insta::assert_snapshot!(ran.stdout.split_once("\n\n").unwrap().1, @"
    python: ty, as api/pyproject.toml calls for it
      PROBLEM      ty is not installed
      to mend it   run `aftercheck install python`

    python: ruff, as api/pyproject.toml calls for it
      PROBLEM      ruff is not installed
      to mend it   run `aftercheck install ruff`

    json: vscode-json-language-server, as it is the default
      optional     vscode-json-language-server is not installed; to use it, run `aftercheck install json`

    toml: tombi, as it is the default
      optional     tombi is not installed; to use it, run `aftercheck install toml`

    swift: sourcekit-lsp, as it is the default
      PROBLEM      sourcekit-lsp is not installed
      to mend it   install the Swift toolchain

    3 problems.
    ");
}

#[test]
fn doctor_fails_a_server_that_finds_nothing() {
    let binary = without_tools(&[("a.toy", "")], &pulling());
    assert_eq!(binary.run("doctor").code, 0);
    binary.configure(&fake(&json!({"channel": "pull", "only": "never"})));
    let ran = binary.run("doctor");
    assert!(ran.code == 1 && ran.stdout.contains("found nothing wrong"), "{ran:?}");
}

#[test]
fn install_with_no_name_tries_only_what_the_project_needs() {
    let ran = without_tools(MIXED, "").run("install");
    let tried: Vec<_> = ran.stderr.lines().filter_map(|line| line.split(": ").nth(1)).collect();
    assert_eq!(tried, ["cannot install ruff", "cannot install ty"]);
    assert!(
        ran.stdout.contains("sourcekit-lsp: to use it, install the Swift toolchain"),
        "{ran:?}"
    );
}

#[test]
fn an_absent_optional_server_is_mentioned_only_for_a_file_that_is_named() {
    let binary = without_tools(&[("a.toy", ""), ("a.json", "{}")], &pulling());
    assert_eq!(binary.write("a.json", "{"), "");
    assert_eq!(binary.run("check").stdout, "No errors (settled).\n");
    let ran = binary.run("check a.json");
    assert!(ran.code == 3 && ran.stdout.contains("`aftercheck install json`"), "{ran:?}");
}

#[tokio::test]
async fn a_changed_configuration_applies_at_once_and_ends_the_old_server() {
    let binary = without_tools(&[("a.toy", "error one\nerror two\n")], &pulling());
    assert!(binary.run("check --summary").stdout.contains("2 errors"));
    let (daemon, old) = (binary.process_id("daemon"), binary.process_id("toy").unwrap());
    assert!(binary.run("status").stdout.contains("; last answers took "));

    binary.configure(&fake(&json!({"channel": "pull", "only": "two"})));
    assert!(binary.run("check --summary").stdout.contains("1 error"));
    assert_eq!(binary.process_id("daemon"), daemon);
    eventually(async || (!is_alive(&old)).then_some(())).await;

    binary.project.write(".aftercheck.toml", "[lsp.servers]\n\npyrigth.first_wait_ms = 1\n");
    let ran = binary.run("check");
    let is_named = ran.stderr.contains("ROOT/.aftercheck.toml:3: `pyrigth`");
    assert!(ran.code == 2 && is_named && ran.stderr.contains("nearest is `pyright`"), "{ran:?}");
}

#[test]
fn a_file_whose_server_is_turned_off_is_not_called_clean() {
    let ran = without_tools(&[("a.py", "")], "servers.pyright.enabled = false").run("check a.py");
    assert!(ran.code == 3 && ran.stdout.contains("its server is turned off"), "{ran:?}");
}

#[test]
fn a_languages_table_keeps_its_checker_and_a_misspelt_language_is_named_before_trust() {
    let binary = without_tools(
        &[
            ("a.py", ""),
            ("ty.toml", ""),
            (".aftercheck.toml", "lsp.servers.python.first_wait_ms = 1"),
        ],
        "",
    );
    assert!(binary.run("check a.py").stdout.contains("ty is not installed"));
    binary.configure("servers.python = ['mine']");
    assert!(binary.run("check a.py").stdout.contains("mine is not installed"));
    binary.project.write(".aftercheck.toml", "[lsp.servers]\npyhton = ['ty', 'server']");
    assert!(binary.run("check a.py").stderr.contains(".aftercheck.toml:2: `pyhton`"));
}
