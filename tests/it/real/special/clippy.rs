use super::*;

fn linted(manifest: &str, command: &str) -> Project {
    let (name, text) = workflow(command);
    with_servers(&[
        (name, &text),
        ("Cargo.toml", &format!("[package]\nname = 'sample'\nedition = '2021'\n{manifest}")),
        ("src/lib.rs", "pub fn old() -> u8 { return 0; }\npub fn one() -> u8 { 1 }\n"),
    ])
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn only_new_findings_are_told() {
    lints(&linted("", "cargo clippy -- -D warnings"), "src/lib.rs", ("{ 1 }", "{ return 1; }"), 2)
        .await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn the_lint_levels_are_those_of_the_project() {
    for (manifest, command, expected) in [
        ("", "cargo test", ""),
        ("", "cargo clippy", ""),
        ("", "RUSTFLAGS=-Dwarnings cargo clippy", "Edit src/lib.rs:2"),
        ("", "cargo clippy -- -Dwarnings -A clippy::needless_return", ""),
        ("[lints.clippy]\nall = 'deny'", "cargo test", "Edit src/lib.rs:2"),
    ] {
        let project = linted(manifest, command);
        let agent = project.agent("servers.rust-analyzer.enabled = false").await;
        told(&agent.replace("src/lib.rs", "{ 1 }", "{ return 1; }").await, expected);
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_compile_error_is_told_once_and_an_unused_import_waits() {
    let project = linted("", "cargo clippy -- -D warnings");
    let agent = project.agent("servers.rust-analyzer.enabled = false").await;
    told(&agent.replace("src/lib.rs", "{ 1 }", "{ true }").await, "Edit src/lib.rs:2");
    told(&agent.replace("src/lib.rs", "{ true }", "{ 1 }\nuse std::fmt;").await, "fixed 1");
    told(&agent.session.end_turn().await, "EarlierEdit src/lib.rs:3");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn without_it_the_compilers_warnings_count_where_ci_denies_them() {
    for (command, expected) in
        [("cargo test", ""), ("RUSTFLAGS=-Dwarnings cargo test", "Edit src/lib.rs:2")]
    {
        let project = linted("", command);
        let agent = project.agent("servers.rust-analyzer.enabled = false").await;
        told(&agent.replace("src/lib.rs", "fn one", "fn One").await, expected);
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_benchmark_that_needs_nightly_does_not_stop_it() {
    let project = linted("", "cargo clippy --tests --benches -- -Dclippy::all");
    project.write("src/lib.rs", "pub fn one() -> u8 { 1 }\n");
    project.write("benches/speed.rs", "#![feature(test)]\n");
    let agent = project.agent("servers.rust-analyzer.enabled = false").await;
    told(&agent.replace("src/lib.rs", "{ 1 }", "{ 2 }").await, "");
    let report = agent.replace("src/lib.rs", "{ 2 }", "{ return 2; }").await;
    assert_eq!(report.findings[0].diagnostic.code.as_deref(), Some("clippy::needless_return"));
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn it_is_not_run_into_a_new_compile_error_and_catches_up_once_that_is_mended() {
    let project = linted("", "cargo clippy -- -D warnings");
    let mark = project.state_dir().join("linted");
    let leave_a_mark = format!("std::fs::write(r\"{}\", \"\").unwrap()", mark.display());
    project.write("build.rs", format!("fn main() {{ if cfg!(clippy) {{ {leave_a_mark} }} }}"));
    let agent = project.agent("servers.rust-analyzer.enabled = false").await;
    let both = "{ return 1; }\npub fn two() -> u8 { true }";
    told(&agent.replace("src/lib.rs", "{ 1 }", both).await, "Edit src/lib.rs:3");
    told(&agent.session.end_turn().await, "EarlierEdit src/lib.rs:3");
    assert!(!mark.exists());
    agent.replace("src/lib.rs", "true", "2").await;
    told(&agent.session.end_turn().await, "EarlierEdit src/lib.rs:2");
    assert!(mark.exists());
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn it_builds_nothing_beside_the_compilers_first_build() {
    use crate::support::eventually;

    let project = linted("", "cargo clippy -- -D warnings");
    let outside = project.outside.display();
    let script = format!(
        "until test -f {outside}/go; do test -n \"$told\" || echo early >> {outside}/builds; told=1; sleep 0.1; done"
    );
    let build = format!("std::process::Command::new(\"sh\").args([\"-c\", {script:?}]).status()");
    project.write("build.rs", format!("fn main() {{ {build}.unwrap(); }}\n"));
    let limits = "poll_after_edit_ms = 500\nstop_wait_ms = 1000\nlint_wait_ms = 500";
    let agent = project.agent(&format!("{limits}\nservers.rust-analyzer.enabled = false")).await;
    agent.replace("src/lib.rs", "{ 1 }", "{ return 1; }").await;
    eventually(async || project.outside.join("builds").exists().then_some(())).await;
    for number in 1..6 {
        agent.replace("src/lib.rs", &format!("{number};"), &format!("{};", number + 1)).await;
        agent.session.end_turn().await;
    }
    project.write("../go", "");
    eventually(async || agent.session.end_turn().await.findings.pop()).await;
    assert_eq!(project.read("../builds"), "early\n");
}
