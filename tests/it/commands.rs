//! Any command as a checker, and `[lsp.rules]`.

use serde_json::json;

use crate::support::binary::Binary;
use crate::support::{AMPLE, Project, gist, holds, pulling, told, write_executable};

/// Prints each line of its files that has `bad` or `odd`, and fails on the first kind.
const GNU: &str = r#"[ $# -gt 0 ] || set -- *.my
grep -Hn odd "$@" | sed 's/:odd/: warning: odd/'
found=$(grep -Hn bad "$@" | sed 's/:bad\(.*\)/:2: error: bad\1 [B1]/')
[ -z "$found" ] || { echo "$found"; echo "Found some."; exit 1; }"#;

fn linter(project: &Project, script: &str, rest: &str) -> String {
    let program = project.outside.join("lint");
    write_executable(&program, script);
    format!(
        "servers.lint = {{ extensions = ['my'], command = ['{}', {rest} }}\n",
        program.display()
    )
}

#[tokio::test]
async fn only_new_findings_are_told_with_or_without_file_names() {
    for rest in ["'{files}'], output = 'gnu'", "], output = 'gnu'"] {
        let project = Project::new(&[("a.my", "bad old\n"), ("b.my", "bad old\n")]);
        let workspace = project.open(&linter(&project, GNU, rest)).await;
        let what_if = workspace.what_if([("a.my", Some("bad new\n"))], AMPLE).await;
        assert_eq!((what_if.introduced.len(), what_if.fixed.len()), (1, 1), "{what_if:?}");
        let agent = project.agent_in(&workspace);
        let report = agent.write("a.my", "odd\nbad old\nbad new\n").await;
        holds(&report.to_string(), "ERROR [3:2] bad new (lint B1)");
        told(&report, "Edit a.my:3");
        told(&agent.session.end_turn().await, "EarlierEdit a.my:3");
        told(&agent.replace("a.my", "bad new", "").await, "fixed 1");
    }
}

#[tokio::test]
async fn a_finding_in_another_file_is_told_in_every_format() {
    let place = json!({"artifactLocation": {"uri": "b.my"}, "region": {"startLine": 1}});
    let result = json!({"level": "error", "message": {"text": "lost"}, "locations": [{"physicalLocation": place}]});
    let log = |results| json!({"runs": [{"results": results}]}).to_string();
    for (format, clean, broken) in [
        ("gnu", String::new(), "b.my:1: lost".to_owned()),
        ("github", String::new(), "::error file=b.my,line=1::lost".to_owned()),
        ("sarif", log(json!([])), log(json!([result]))),
    ] {
        let project = Project::new(&[("a.my", "name\n"), ("b.my", "name\n")]);
        let script =
            format!("grep -q name a.my && echo '{clean}' || {{ echo '{broken}'; exit 1; }}");
        let agent =
            project.agent(&linter(&project, &script, &format!("], output = '{format}'"))).await;
        told(&agent.write("a.my", "other\n").await, "Edit b.my:1");
    }
}

#[tokio::test]
async fn a_finding_is_an_error_only_if_it_makes_the_command_fail() {
    let project = Project::new(&[("a.my", "odd\n")]);
    let passing = linter(&project, &GNU.replace("exit 1", "exit 0"), "], output = 'gnu'");
    told(&project.agent(&passing).await.write("b.my", "bad\n").await, "");

    // That its warnings fail shows only once the error is gone, and does not make the old one new.
    let failing = linter(&project, &format!("{GNU}\n! grep -q odd *.my"), "], output = 'gnu'");
    let agent = project.agent(&failing).await;
    told(&agent.write("c.my", "\n").await, "");
    told(&agent.write("b.my", "\n").await, "");
    told(&agent.write("b.my", "odd\n").await, "Edit b.my:1");
    project.write("b.my", "");
    let agent = project.agent(&failing).await;
    told(&agent.write("b.my", "bad\n").await, "Edit b.my:1");
    told(&agent.write("b.my", "").await, "fixed 1");
}

#[tokio::test]
async fn a_crash_a_hang_or_unreadable_output_is_never_clean() {
    for (script, format, why) in [
        ("echo 'a.my:1: partial'; kill -s SEGV $$", "gnu", "signal"),
        ("echo 'no.such:1: file'; echo 'bad option' >&2; exit 2", "gnu", "bad option"),
        ("exit 1", "github", "without a finding"),
        ("echo fine", "sarif", "not JSON"),
        ("sleep 1000", "gnu", "no answer"),
    ] {
        let project = Project::new(&[("a.my", "")]);
        let config = linter(&project, script, &format!("], output = '{format}'"));
        let limit = if script.starts_with("sleep") { "hang_limit_ms = 100" } else { "" };
        let report = project.agent(&(config + limit)).await.write("a.my", "x").await;
        told(&report, "Incomplete");
        holds(&report.to_string(), why);
    }
}

#[tokio::test]
async fn file_names_are_arguments_and_nothing_more() {
    let project = Project::new(&[]);
    let agent = project.agent(&linter(&project, GNU, "'{files}'], output = 'gnu'")).await;
    for name in ["--help.my", "$(touch run) a;b.my"] {
        told(&agent.write(name, "bad\n").await, &format!("Edit {name}:1"));
    }
    assert!(!project.root.join("run").exists());
    let error =
        aftercheck::Config::from_toml("[lsp.servers.a]\ncommand = ['sh', '-c', 'a {files}']")
            .unwrap_err();
    holds(&error.to_string(), "an argument of its own");
}

#[tokio::test]
async fn a_slow_linter_follows_the_compilers_answer() {
    let project = Project::new(&[("a.toy", "")]);
    let gate = project.outside.join("gate");
    let script = format!("until [ -e {} ]; do sleep 0.05; done\n{GNU}", gate.display());
    let config = linter(&project, &script, "'{files}'], output = 'gnu'").replace("'my'", "'toy'");
    let agent = project.agent(&format!("lint_wait_ms = 1\n{config}{}", pulling())).await;
    told(&agent.write("a.toy", "error one\nbad two\n").await, "Edit a.toy:1, Incomplete");
    std::fs::write(gate, "").unwrap();
    assert_eq!(gist(&agent.next_report().await), "EarlierEdit a.toy:2");
}

#[test]
fn a_projects_command_needs_trust_and_no_draft_replaces_its_script() {
    let config =
        "[lsp.servers.lint]\ncommand = ['sh', 'lint.my']\noutput = 'gnu'\nextensions = ['my']\n";
    let project = Project::new(&[
        (".aftercheck.toml", config),
        ("lint.my", &GNU.replace("*.my", "a.my")),
        ("a.my", ""),
    ]);
    let binary = Binary::new(project, "");
    holds(&binary.write("a.my", "bad one\n"), "`aftercheck trust`");
    binary.run("trust --yes");
    holds(&binary.write("a.my", "bad one\nbad two\n"), "ERROR [2:2] bad two");
    let marker = binary.project.outside.join("run");
    let draft = format!("touch {}", marker.display());
    holds(
        &binary.run_with_input("check --stdin lint.my", draft.as_bytes()).stdout,
        "only from disk",
    );
    assert!(!marker.exists());
    holds(&binary.run("doctor").stdout, "it ran, and its output could be read");
}

#[test]
fn a_rule_that_the_project_turns_off_silences_and_is_announced() {
    let project = Project::new(&[("a.my", "")]);
    let config = linter(&project, GNU, "], output = 'gnu'");
    let binary = Binary::new(project, &config);
    holds(&binary.write("a.my", "bad\n"), "ERROR");
    let told = binary.write(".aftercheck.toml", "[lsp.rules]\n'lint/B*' = 'off'\n");
    assert!(told.contains("silenced: 1 error") && !told.contains("fixed"), "{told}");
    assert_eq!(binary.write("a.my", "bad\nbad too\n"), "");
    assert_eq!(binary.run("check a.my").code, 0);
    holds(&binary.run("doctor").stdout, r#""lint/B*" = "off""#);
    binary.project.write(".aftercheck.toml", "[lsp.rules]\n'lnit/B1' = 'off'\n");
    holds(
        &binary.run("check a.my").stderr,
        ".aftercheck.toml:2: `lnit` is no checker; the nearest is `lint`",
    );
    binary.project.write(".aftercheck.toml", "lsp.servers.mypy.enabled = false");
    holds(&binary.run("log").stdout, r#"turns rules off or down: "lint/B*" = "off", all of mypy"#);
}

#[test]
fn doctor_names_what_is_adopted_and_not_run() {
    let hooks = "repos:\n- hooks:\n  - id: pylint\n";
    let project = Project::new(&[
        ("a.toy", ""),
        ("tox.ini", "[flake8]\nmax-line-length = 99\n"),
        (".pre-commit-config.yaml", hooks),
    ]);
    let flake8 = "servers.style = { command = ['flake8'], output = 'gnu', extensions = ['toy'] }";
    let binary = Binary::new(project, &pulling());
    let doctor = binary.run("doctor").stdout;
    holds(&doctor, "flake8: adopted, as tox.ini shows");
    holds(&doctor, "pylint: adopted, as .pre-commit-config.yaml shows");
    binary.configure(&(pulling() + flake8));
    assert!(!binary.run("doctor").stdout.contains("flake8: adopted"));
}

/// The script prints what PHPStan 2.1 does.
#[tokio::test]
async fn an_error_without_a_file_is_of_the_settings_or_a_failure() {
    let project =
        Project::new(&[("phpstan.neon", "parameters:\n\ttmpDir: var\n"), ("a.php", "<?php\n")]);
    let script =
        "echo '::error file=a.php,line=1,col=0::Old.'; sed -n 's/^# /::error ::/p' a.php; exit 1";
    write_executable(&project.outside.join("bin/phpstan"), script);
    let config = format!(
        "servers.intelephense.enabled = false\nservers.php-lint.enabled = false\nservers.phpstan.env.PATH = '{}/bin:/usr/bin:/bin'",
        project.outside.display()
    );
    let agent = project.agent(&config).await;
    let report = agent
        .write("a.php", "<?php\n# Ignored error pattern #a# was not matched in reported errors.\n")
        .await;
    told(&report, "Edit phpstan.neon:1, Info");
    holds(&report.to_string(), "It writes its cache in the `tmpDir`");
    let report = agent
        .write("a.php", "<?php\n# Child process error: it has reached its memory limit\n")
        .await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "it has reached its memory limit");
}
