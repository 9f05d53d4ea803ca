//! A fresh clone of a Rust library often has no `Cargo.lock`. It is then checked in a copy.

use crate::support::{Project, told};

const ONLY_CARGO: &str = "servers.rust-analyzer.enabled = false";
const NEVER_ENDING: &str = "fn main() { loop { std::thread::park() } }\n";

/// `app` uses `base`, and that a package from a registry.
fn workspace() -> Project {
    let package = |name| {
        format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n[dependencies]\n")
    };
    let project = Project::new(&[
        ("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['app', 'base']\n"),
        ("app/Cargo.toml", &(package("app") + "base.path = '../base'\n")),
        ("app/src/lib.rs", "pub fn a() -> u8 { 1 }\n"),
        ("base/Cargo.toml", &(package("base") + "helper = '1'\n")),
        ("base/src/lib.rs", "pub fn a() -> u8 { 1 }\n"),
        ("../vendor/helper/Cargo.toml", &package("helper")),
        ("../vendor/helper/.cargo-checksum.json", r#"{"files": {}}"#),
        ("../vendor/helper/src/lib.rs", ""),
    ]);
    let vendor = project.outside.join("vendor");
    project.write(
        ".cargo/config.toml",
        format!(
            "build.jobs = 4\n[source]\ncrates-io.replace-with = 'own'\nown.directory = '{}'\n",
            vendor.display()
        ),
    );
    project
}

/// Gives a package a build script, and returns a function that says how often it has run.
fn count_builds<'a>(project: &'a Project, package: &str) -> impl Fn() -> usize + use<'a> {
    let log = project.outside.join("builds");
    let open =
        format!("std::fs::File::options().append(true).create(true).open(r\"{}\")", log.display());
    let script =
        format!("use std::io::Write;\nfn main() {{ writeln!({open}.unwrap()).unwrap(); }}\n");
    project.write(&format!("{package}/build.rs"), script);
    || project.read("../builds").len()
}

#[tokio::test]
async fn an_edit_leaves_the_other_packages_built() {
    for lock_file in [None, Some("version = 4\n")] {
        let project = workspace();
        lock_file.inspect(|it| project.write("Cargo.lock", it));
        let builds = count_builds(&project, "base");
        let agent = project.agent(ONLY_CARGO).await;
        told(&agent.replace("app/src/lib.rs", "1", "2").await, "");
        told(&agent.replace("app/src/lib.rs", "2", "true").await, "Edit app/src/lib.rs:1");
        told(&agent.replace("app/src/lib.rs", "true", "3").await, "fixed 1");
        assert_eq!(builds(), 1);
        let found = std::fs::read_to_string(project.root.join("Cargo.lock"));
        assert_eq!(found.ok().as_deref(), lock_file);
    }
}

#[tokio::test]
async fn a_dependency_is_built_once_for_clippy_too_and_kept_when_the_lock_file_comes() {
    let project = workspace();
    project.write("Makefile", "lint:\n\tcargo clippy --workspace --all-targets -- -D warnings\n");
    let builds = count_builds(&project, "../vendor/helper");
    let agent = project.agent(ONLY_CARGO).await;
    told(&agent.replace("app/src/lib.rs", "1", "return 2;").await, "Edit app/src/lib.rs:1");
    told(&agent.run("cargo generate-lockfile --quiet --offline").await, "");
    told(&agent.replace("app/src/lib.rs", "return 2;", "3").await, "fixed 1");
    assert_eq!(builds(), 1);
}

#[tokio::test]
async fn an_error_is_told_before_the_other_packages_are_through() {
    let project = workspace();
    project.write("app/build.rs", NEVER_ENDING);
    let agent = project.agent(&format!("poll_after_edit_ms = 15000\n{ONLY_CARGO}")).await;
    told(
        &agent.replace("base/src/lib.rs", "1", "true").await,
        "Edit base/src/lib.rs:1, Incomplete",
    );
}

#[tokio::test]
async fn each_edit_that_the_compiler_has_not_reached_is_called_incomplete() {
    let project = workspace();
    project.write("base/build.rs", NEVER_ENDING);
    let agent = project.agent(&format!("poll_after_edit_ms = 2000\n{ONLY_CARGO}")).await;
    for (from, to) in [("1", "2"), ("2", "true")] {
        told(&agent.replace("app/src/lib.rs", from, to).await, "Incomplete");
    }
}
