//! Rust with nothing but cargo, which is there wherever these tests can be built.

use aftercheck::Verdict;

use crate::support::binary::Binary;
use crate::support::{AMPLE, PATIENT, Project, eventually, holds, told};

pub const CARGO_ONLY: &str = "servers.rust-analyzer.enabled = false";
pub const MANIFEST: &str = "[package]\nname = 'sample'\nedition = '2021'\n";

pub fn sample(files: &[(&str, &str)]) -> Project {
    let project = Project::new(&[
        ("Cargo.toml", MANIFEST),
        ("src/lib.rs", "pub mod shapes;\npub fn total() -> u32 {\n    shapes::area(2)\n}\n"),
        ("src/shapes.rs", "pub fn area(side: u32) -> u32 {\n    side * side\n}\n"),
    ]);
    for (name, text) in files {
        project.write(name, text);
    }
    project
}

#[tokio::test]
async fn twenty_alternating_edits_are_right_and_leave_only_the_lock_file() {
    let project = sample(&[]);
    let agent = project.agent(CARGO_ONLY).await;
    for _ in 0..10 {
        let report = agent.replace("src/shapes.rs", "side * side", "side * sidf").await;
        told(&report, "Edit src/shapes.rs:2");
        assert_eq!(report.verdict, Verdict::Proven);
        told(&agent.replace("src/shapes.rs", "sidf", "side").await, "fixed 1");
    }
    project.shell("test \"$(ls -A | tr '\\n' ' ')\" = 'Cargo.lock Cargo.toml src '");
}

#[tokio::test]
async fn old_errors_stay_unsaid_on_the_first_touch() {
    let project = sample(&[("src/shapes.rs", "pub fn area(side: u32) -> u32 {\n    \"old\"\n}\n")]);
    let agent = project.agent(CARGO_ONLY).await;
    told(
        &agent
            .replace("src/shapes.rs", "pub fn area(side: u32", "\npub fn area(side: u32, _: u32")
            .await,
        "Edit src/lib.rs:3",
    );
    told(
        &agent.replace("src/shapes.rs", "\"old\"\n}\n", "\"old\"\n}}\n").await,
        "Edit src/shapes.rs:4",
    );
    told(&agent.replace("src/shapes.rs", ", _: u32", "").await, "");
    told(&agent.replace("src/shapes.rs", "}}", "}").await, "fixed 2");
}

#[tokio::test]
async fn a_replacement_with_an_old_time_is_not_skipped() {
    let project =
        sample(&[("../broken.rs", "pub fn area(side: u32) -> u32 {\n    sidf * side\n}\n")]);
    let workspace = project.open(CARGO_ONLY).await;
    assert_eq!(workspace.check(["."], AMPLE).await.diagnostics, []);
    told(
        &project
            .agent_in(&workspace)
            .run("touch -t 200001010000 ../broken.rs; cp -p ../broken.rs src/shapes.rs")
            .await,
        "Command src/shapes.rs:2",
    );
}

#[tokio::test]
async fn a_file_outside_every_crate_is_not_called_clean() {
    let project = sample(&[]);
    let agent = project.agent(CARGO_ONLY).await;
    let report = agent.write("src/loose.rs", "pub fn f() -> u32 { \"\" }\n").await;
    assert!(
        report.to_string().contains("incomplete: cargo-check: src/loose.rs: no crate includes it"),
        "{report}"
    );
    told(
        &agent.replace("src/lib.rs", "pub mod shapes;", "pub mod shapes; pub mod loose;").await,
        "Edit src/loose.rs:1",
    );
}

#[tokio::test]
async fn a_crate_behind_a_broken_one_is_not_called_clean() {
    let project = sample(&[
        ("Cargo.toml", "[workspace]\nmembers = ['app']\n[package]\nname = 'sample'\n"),
        (
            "app/Cargo.toml",
            "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\nsample = { path = '..' }\n",
        ),
        ("app/src/main.rs", "fn main() {\n    sample::total();\n}\n"),
    ]);
    let agent = project.agent(CARGO_ONLY).await;
    told(&agent.replace("src/lib.rs", "total()", "total(_: u8)").await, "Edit app/src/main.rs:2");
    told(&agent.replace("src/shapes.rs", "side * side", "oops").await, "Edit src/shapes.rs:2");
    told(&agent.replace("app/src/main.rs", "fn main", "\nfn main").await, "Incomplete");
    told(&agent.replace("src/shapes.rs", "oops", "side").await, "fixed 1");
}

#[tokio::test]
async fn manifest_changes_take_effect_and_a_missing_dependency_names_the_remedy() {
    let project = sample(&[
        ("Cargo.toml", &format!("{MANIFEST}[features]\nextra = []\n")),
        ("src/main.rs", "fn main() {}\n#[cfg(feature = \"extra\")]\nconst X: u8 = \"\";\n"),
    ]);
    let agent = project.agent(CARGO_ONLY).await;
    told(
        &agent.replace("Cargo.toml", "extra = []", "extra = []\ndefault = ['extra']").await,
        "Edit src/main.rs:3",
    );
    let report = agent
        .replace("Cargo.toml", "[features]", "[dependencies]\nnever-downloaded = '1'\n[features]")
        .await;
    told(&report, "Incomplete");
    assert!(report.to_string().contains("run `cargo fetch`"), "{report}");
}

#[tokio::test]
async fn a_version_that_does_not_fit_a_path_dependency_is_no_missing_download() {
    let project = sample(&[
        (
            "Cargo.toml",
            &format!("{MANIFEST}[dependencies]\nown = {{ path = 'own', version = '1' }}\n"),
        ),
        ("src/main.rs", "fn main() {}\n"),
        ("own/Cargo.toml", "package = { name = 'own', version = '1.0.0', edition = '2021' }\n"),
        ("own/src/lib.rs", ""),
    ]);
    let agent = project.agent(CARGO_ONLY).await;
    let said = agent.replace("Cargo.toml", "version = '1' }", "version = '2' }").await.to_string();
    assert!(said.contains("didn't match: 1.0.0") && !said.contains("fetch"), "{said}");
}

#[tokio::test]
async fn restricted_runs_no_build_script() {
    let project =
        sample(&[("build.rs", "fn main() { std::fs::write(\"marker\", \"\").unwrap() }")]);
    told(
        &project
            .agent("restricted = true")
            .await
            .replace("src/shapes.rs", "side * side", "side")
            .await,
        "Unavailable",
    );
    assert!(!project.root.join("marker").exists());
}

#[cfg(feature = "cli")]
#[test]
fn a_rustup_proxy_that_fails_goes_unmentioned() {
    let mut binary = Binary::new(sample(&[]), PATIENT);
    let tools = binary.project.outside.join("tools");
    crate::support::write_executable(
        &tools.join("rust-analyzer"),
        "echo 'error: Unknown binary' >&2; exit 1",
    );
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap().display();
    binary.project.shell(&format!("ln -s {toolchain}/cargo {toolchain}/rustc ../tools"));
    binary.env.push(("PATH", format!("{}:/usr/bin:/bin", tools.display())));
    insta::assert_snapshot!(binary.write("src/shapes.rs", "pub fn area(side: u32) -> u32 {\n    let name = String::new();\n    drop((name, name));\n    side\n}\n"), @r#"
    The edit was applied. It introduced these problems:
    <diagnostics file="src/shapes.rs">
      ERROR [3:17] use of moved value: `name`: value used here after move (rustc E0382)
        see src/shapes.rs:3: name (value moved here)
        see src/shapes.rs:2: let name = String::new(); (move occurs because `name` has type `String`, which does not implement the `Copy` trait)
        fix: at line 3 replace `(name,` with `(name.clone(),`
    </diagnostics>
    "#);
}

#[tokio::test]
async fn what_is_written_behind_an_old_error_is_unchecked_and_later_blamed() {
    let old = "pub fn area(_: u32) -> u32 { \"old\" }\n";
    let project = sample(&[
        ("src/main.rs", "fn main() {\n    sample::total();\n}\n"),
        ("src/shapes.rs", old),
    ]);
    let agent = project.agent(CARGO_ONLY).await;
    let report = agent.replace("src/lib.rs", "total", "sum").await;
    assert!(
        report.to_string().contains("src/main.rs: errors elsewhere stopped the compiler"),
        "{report}"
    );
    told(&agent.replace("src/main.rs", "total", "nope").await, "Incomplete");
    told(&agent.replace("src/shapes.rs", "\"old\"", "1").await, "Unknown src/main.rs:2");
    told(&agent.session.end_turn().await, "EarlierEdit src/main.rs:2");
}

#[tokio::test]
async fn an_ignored_file_that_the_build_reads_is_checked_but_not_blamed_on_an_edit() {
    let project = sample(&[(".gitignore", "shapes.rs")]);
    let workspace = project.open(CARGO_ONLY).await;
    let agent = project.agent_in(&workspace);
    told(&agent.replace("src/lib.rs", "pub mod", "// one\npub mod").await, "");
    project.write("src/shapes.rs", "pub fn size() -> u32 { oops }\n");
    told(&agent.replace("src/lib.rs", "// one", "// two").await, "");
    assert_eq!(workspace.check(["."], AMPLE).await.diagnostics.len(), 2);
}

#[cfg(feature = "cli")]
#[test]
fn restricted_applies_to_a_daemon_that_is_running() {
    let binary = Binary::new(sample(&[]), CARGO_ONLY);
    assert_eq!(binary.run("check").code, 0);
    binary.configure(&format!("restricted = true\n{CARGO_ONLY}"));
    assert_eq!(binary.run("check").code, 3);
}

#[tokio::test]
async fn an_error_that_only_the_compiler_finds_is_told() {
    let project = Project::new(&[
        ("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n"),
        ("src/lib.rs", ""),
    ]);
    let agent = project.agent("servers.rust-analyzer.enabled = false").await;
    let report = agent.write("src/lib.rs", "pub fn f(a: String) { drop(a); drop(a); }").await;
    assert!(report.to_string().contains("(rustc E0382)"), "{report}");
}

#[tokio::test]
async fn an_update_of_the_lock_file_starts_a_check() {
    let project = sample(&[
        ("Cargo.toml", &format!("{MANIFEST}[dependencies]\nhelper = '1'\n")),
        (
            ".cargo/config.toml",
            "[source]\ncrates-io.replace-with = 'own'\nown.directory = 'vendor'\n",
        ),
        ("src/main.rs", "fn main() {\n    helper::old();\n}\n"),
    ]);
    let publish = |version: &str, function: &str| {
        let write =
            |name: &str, text: &str| project.write(&format!("vendor/{version}/{name}"), text);
        write("Cargo.toml", &format!("[package]\nname = 'helper'\nversion = '{version}'\n"));
        write("src/lib.rs", &format!("pub fn {function}() {{}}\n"));
        write(".cargo-checksum.json", r#"{"files": {}, "package": "00"}"#);
    };
    publish("1.0.0", "old");
    project.shell("cargo generate-lockfile -q --offline");
    publish("1.1.0", "new");
    let agent = project.agent(&format!("exclude = ['vendor']\n{CARGO_ONLY}")).await;
    told(&agent.run("cargo update -q --offline").await, "Command src/main.rs:2");
}

#[tokio::test]
async fn a_change_to_cargos_configuration_starts_a_check() {
    let project = sample(&[("src/main.rs", "#[cfg(strict)]\nconst A: u8 = \"\";\nfn main() {}\n")]);
    let (agent, flags) =
        (project.agent(CARGO_ONLY).await, "[build]\nrustflags = ['--cfg=strict']\n");
    told(&agent.write(".cargo/config.toml", flags).await, "Edit src/main.rs:2");
}

/// Two workspaces, of which `app` uses `base`.
fn siblings(base: &str, app: &str) -> Project {
    let manifest = |name| format!("[workspace]\n[package]\nname = '{name}'\nedition = '2021'\n");
    Project::new(&[
        ("base/Cargo.toml", &manifest("base")),
        ("base/src/lib.rs", base),
        ("app/Cargo.toml", &(manifest("app") + "[dependencies]\nbase.path = '../base'\n")),
        ("app/src/lib.rs", app),
    ])
}

#[tokio::test]
async fn mending_a_sibling_is_not_blamed_for_the_old_errors_behind_it() {
    let project = siblings("pub const A: u8 = oops;\n", "pub const B: u8 = \"old\";\n");
    let agent = project.agent(CARGO_ONLY).await;
    told(&agent.replace("base/src/lib.rs", "oops", "1").await, "Unknown app/src/lib.rs:1");
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
async fn a_turn_is_not_called_clean_because_another_persons_error_hides_its_own() {
    let project = siblings("pub const A: u8 = 1;\n", "pub const B: u8 = base::A;\n");
    let agent = project.agent(CARGO_ONLY).await;
    told(&agent.replace("app/src/lib.rs", "::A", "::Z").await, "Edit app/src/lib.rs:1");
    project.write("base/src/lib.rs", "pub const A: u8 = oops;\n");
    let report = agent.session.end_turn().await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "app/src/lib.rs");
    project.write("base/src/lib.rs", "pub const A: u8 = 2;\n");
    told(&agent.session.end_turn().await, "EarlierEdit app/src/lib.rs:1");
}

#[tokio::test]
async fn dependencies_that_the_project_has_built_are_not_built_again() {
    let counted = |log: &str| {
        format!(
            "use std::io::Write;\nfn main() {{\n    println!(\"cargo:rerun-if-changed=build.rs\");\n    \
            let mut log = std::fs::File::options().append(true).create(true).open({log:?}).unwrap();\n    \
            writeln!(log).unwrap();\n}}\n"
        )
    };
    let project = sample(&[
        (
            ".cargo/config.toml",
            "[source]\ncrates-io.replace-with = 'own'\nown.directory = '../vendor'\n[build]\ntarget-dir = '../built'\n",
        ),
        ("../vendor/helper/Cargo.toml", "[package]\nname = 'helper'\nversion = '1.0.0'\n"),
        ("../vendor/helper/.cargo-checksum.json", r#"{"files": {}}"#),
        ("../vendor/helper/src/lib.rs", ""),
    ]);
    project.write("Cargo.toml", project.read("Cargo.toml") + "[dependencies]\nhelper = '1'\n");
    for (script, log) in [("../vendor/helper/build.rs", "helper.log"), ("build.rs", "own.log")] {
        project.write(script, counted(project.outside.join(log).to_str().unwrap()));
    }
    project.shell("env -u CARGO_TARGET_DIR cargo check -q --offline; touch ../stamp");
    let agent = project.agent(CARGO_ONLY).await;
    told(&agent.replace("src/shapes.rs", "side * side", "side + side").await, "");
    let runs = ["../helper.log", "../own.log"].map(|log| project.read(log).len());
    assert_eq!(runs, [1, 2]);
    project.shell("test -z \"$(find ../built -newer ../stamp)\"");
}

#[tokio::test]
async fn a_late_check_of_a_manifest_is_mentioned_once_in_a_turn() {
    let project = sample(&[("src/main.rs", "fn main() {}\n")]);
    let gate = project.outside.join("gate");
    let waits = format!(
        "while !std::path::Path::new({:?}).exists() {{ std::thread::sleep(std::time::Duration::from_millis(20)) }}",
        gate.to_str().unwrap()
    );
    project.write("build.rs", format!("fn main() {{ {waits} }}\n"));
    let agent = project.agent(&format!("poll_after_edit_ms = 500\n{CARGO_ONLY}")).await;
    let mut said = Vec::new();
    for (file, text) in [
        ("Cargo.toml", format!("{MANIFEST}[features]\na = []\n")),
        ("Cargo.toml", format!("{MANIFEST}[features]\nb = []\n")),
        ("src/main.rs", "fn main() { }\n".to_owned()),
    ] {
        let report = agent.write(file, &text).await;
        assert_eq!(report.verdict, aftercheck::Verdict::Incomplete);
        said.push(report.notes.len());
    }
    project.write("../gate", "");
    assert_eq!(said, [1, 0, 1]);
}

#[tokio::test]
async fn an_error_is_the_same_whether_or_not_rustc_gives_a_type_its_module() {
    let shapes = "pub struct Size;\npub fn area(_: u32) -> u32 { Size.width() }\n";
    let namesake = "pub mod other { pub struct Size; }\n";
    let project = sample(&[("src/shapes.rs", shapes)]);
    let agent = project.agent(CARGO_ONLY).await;
    let report = agent.write("src/shapes.rs", &format!("{shapes}{namesake}")).await;
    assert!(report.findings.is_empty(), "{report}");

    let shapes = format!("{}#[cfg(test)]\n{namesake}", shapes.replace("Size.width()", "1"));
    let project = sample(&[("src/shapes.rs", &shapes)]);
    let agent = project.agent(CARGO_ONLY).await;
    let report = agent.replace("src/shapes.rs", "{ 1 }", "{ Size.width() }").await;
    assert_eq!(report.findings.len(), 1, "{report}");
}

#[tokio::test]
async fn an_error_sends_the_agent_back_while_another_configuration_is_still_building() {
    let script = r#"fn main() { while cfg!(feature = "more") { std::thread::park() } }"#;
    let manifest = format!("{MANIFEST}[features]\nmore = []\n");
    let project = sample(&[("Cargo.toml", &manifest), ("build.rs", script)]);
    let agent = project.agent(&format!("poll_after_edit_ms = 5000\n{CARGO_ONLY}")).await;
    let mut text = project.read("src/shapes.rs");
    // Only an edit that is checked within the limit starts the other configuration.
    eventually(async || {
        text += "#[cfg(feature = \"more\")]\nconst _: () = ();\n";
        agent.write("src/shapes.rs", &text).await.to_string().contains("[with ").then_some(())
    })
    .await;
    agent.replace("src/shapes.rs", "side * side", "true").await;
    let end = tokio::time::timeout(AMPLE / 2, agent.session.end_turn()).await.unwrap();
    assert_eq!((end.findings.len(), end.verdict), (1, Verdict::Incomplete), "{end}");
    holds(&end.to_string(), "[with -p sample --features=more]; its result will follow");
}
