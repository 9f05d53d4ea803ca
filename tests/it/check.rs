//! `aftercheck check`, and `install` as far as it needs no download.

use serde_json::{Value, json};

use crate::support::binary::Binary;
use crate::support::{Project, pulling, write_executable};

fn sample() -> Binary {
    let files = [
        ("src/a.toy", "😀 error bad\nwarning odd\n"),
        ("src/b.toy", "use nothing\n"),
        ("clean.toy", ""),
        ("notes.txt", ""),
    ];
    Binary::new(Project::new(&files), &pulling())
}

#[test]
fn the_three_formats() {
    let binary = sample();
    insta::assert_snapshot!(binary.run("check src/a.toy --severity warning").stdout, @"
    src/a.toy:1:3: error: bad (toy)
    src/a.toy:2:1: warning: odd (toy)
    1 error, 1 warning in 1 file (settled).
    ");
    insta::assert_snapshot!(binary.run("check src/a.toy --format agent").stdout, @r#"
    <diagnostics file="src/a.toy">
      ERROR [1:3] bad (toy)
    </diagnostics>
    "#);
    let expected = json!({
        "verdict": "settled",
        "diagnostics": [{"path": "ROOT/src/a.toy", "line": 1, "column": 3, "endLine": 1, "endColumn": 12,
                         "severity": "error", "message": "bad", "source": "toy", "code": null}],
        "notes": [],
    });
    assert_eq!(
        serde_json::from_str::<Value>(&binary.run("check src/a.toy --format json").stdout).unwrap(),
        expected
    );
    assert_eq!(binary.run("check clean.toy --format agent").stdout, "");
}

#[test]
fn a_folder_or_no_path_covers_every_source_file() {
    let binary = sample();
    binary.project.write("node_modules/x.toy", "error foreign");
    let summary = "src/a.toy: 1 error\nsrc/b.toy: 1 error\n2 errors in 2 files (settled).\n";
    assert_eq!(binary.run("check --summary").stdout, summary);
    assert_eq!(binary.run("check src --summary").stdout, summary);
    let json: Value =
        serde_json::from_str(&binary.run("check --summary --format json --severity all").stdout)
            .unwrap();
    assert_eq!(
        (&json["files"][0]["errors"], &json["files"][0]["warnings"]),
        (&json!(1), &json!(1))
    );
}

#[test]
fn the_exit_code_tells_clean_from_broken_from_unchecked() {
    let binary = sample();
    binary.project.write("slow.toy", "wait /never");
    for (arguments, code, text) in [
        ("clean.toy", 0, "No errors (settled)."),
        ("src/b.toy notes.txt", 1, "is not declared"),
        ("gone.toy", 2, "gone.toy does not exist"),
        ("clean.toy --timeout soon", 2, "give a number of seconds"),
        ("notes.txt", 3, "no server claims this type of file"),
        ("slow.toy --timeout 500ms", 3, "with 1 file unchecked"),
    ] {
        let ran = binary.run(&format!("check {arguments}"));
        assert!(
            ran.code == code && (ran.stdout.contains(text) || ran.stderr.contains(text)),
            "{arguments}: {ran:?}"
        );
    }
}

#[test]
fn no_daemon_leaves_none() {
    let binary = sample();
    assert_eq!(binary.run("check src/a.toy --no-daemon").code, 1);
    assert_eq!(binary.process_id("daemon"), None);
}

#[test]
fn a_mistake_in_the_projects_file_is_named_with_its_line() {
    let binary = sample();
    binary.project.write(".aftercheck.toml", "[lsp]\nreport = 'some'\n");
    let ran = binary.run("check clean.toy");
    assert!(
        ran.code == 2 && ran.stderr.contains("ROOT/.aftercheck.toml:2: unknown variant `some`"),
        "{ran:?}"
    );
}

#[test]
fn install_says_which_package_manager_is_missing() {
    let mut binary = sample();
    assert_eq!(binary.run("install cobol").code, 2);
    binary.env.push(("PATH", "/nowhere".to_owned()));
    let ran = binary.run("install go");
    assert!(
        ran.code == 1 && ran.stderr.contains("go is not on PATH; micromamba is not on PATH"),
        "{ran:?}"
    );
}

#[test]
fn install_goes_on_to_the_next_way_and_keeps_nothing_of_a_failure() {
    let mut binary = sample();
    let tools = binary.project.outside.join("tools");
    write_executable(&tools.join("go"), "mkdir -p \"$GOBIN\"; echo 'no network' >&2; exit 1");
    write_executable(&tools.join("micromamba"), "echo 'no channel' >&2; exit 1");
    binary.env.push(("PATH", format!("{}:/usr/bin:/bin", tools.display())));
    let ran = binary.run("install gopls");
    assert!(
        ran.stderr.contains("go failed: no network")
            && ran.stderr.contains("micromamba failed: no channel"),
        "{ran:?}"
    );
    assert!(!binary.project.state_dir().join("servers/gopls").exists());
}
