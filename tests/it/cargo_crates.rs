//! In a Cargo workspace with many packages, only those that an edit can break are waited for.

use std::path::Path;

use crate::support::{AMPLE, Agent, Project, eventually, told};

const ONLY_CARGO: &str = "servers.rust-analyzer.enabled = false";
const BASE: &str = "pub struct Size { pub width: u8 }
pub fn area() -> u8 { 1 }
#[cfg(test)]
mod tests { fn unit() -> u8 { 2 } }
";

/// Five packages use `base`. The build of `slow` goes on until the returned function is called.
fn workspace() -> (Project, impl Fn()) {
    let project = Project::new(&[
        ("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['crates/*']\n"),
        (".cargo/config.toml", "build.jobs = 4\n"),
    ]);
    for (name, text) in [
        ("base", BASE),
        ("caller", "pub fn a() -> u8 { base::area() }\n"),
        ("idle", "pub fn a() -> u8 { 1 }\n"),
        ("old", "pub fn a() -> u8 { true }\npub fn b() -> u8 { 1 }\n"),
        ("reader", "pub fn a(size: base::Size) -> u8 { size.width }\n"),
        ("slow", ""),
    ] {
        let uses = if name == "base" { "" } else { "[dependencies]\nbase.path = '../base'\n" };
        project.write(&format!("crates/{name}/Cargo.toml"), package(name) + uses);
        project.write(&format!("crates/{name}/src/lib.rs"), text);
    }
    let gate = project.outside.join("gate");
    project.write("crates/slow/build.rs", waiting_for(&gate));
    (project, move || std::fs::write(&gate, "").unwrap())
}

fn package(name: &str) -> String {
    format!("[package]\nname = '{name}'\nedition = '2021'\n")
}

fn waiting_for(gate: &Path) -> String {
    let is_open = format!("std::path::Path::new(r\"{}\").exists()", gate.display());
    format!(
        "fn main() {{ while !{is_open} {{ std::thread::sleep(std::time::Duration::from_millis(50)) }} }}"
    )
}

async fn edit(agent: &Agent<'_>, name: &str, (from, to): (&str, &str), expected: &str) {
    told(&agent.replace(&format!("crates/{name}/src/lib.rs"), from, to).await, expected);
}

fn baselines_built(project: &Project) -> bool {
    let all = ignore::WalkBuilder::new(project.state_dir()).standard_filters(false).build();
    all.flatten().any(|it| it.path().ends_with("private/target"))
}

#[tokio::test]
async fn a_body_concerns_its_own_crate_and_a_function_those_that_name_it() {
    let (project, _) = workspace();
    let agent = project.agent(ONLY_CARGO).await;
    edit(&agent, "base", ("{ 1 }", "{ 3 }"), "").await;
    edit(&agent, "base", ("{ 3 }", "{ true }"), "Edit crates/base/src/lib.rs:2").await;
    edit(&agent, "base", ("{ true }", "{ 1 }"), "fixed 1").await;
    edit(&agent, "base", ("{ 2 }", "{ true }"), "Edit crates/base/src/lib.rs:4").await;
    edit(&agent, "base", ("{ true }", "{ 2 }"), "fixed 1").await;
    edit(&agent, "base", ("area", "size"), "Edit crates/caller/src/lib.rs:1").await;
    edit(&agent, "caller", ("area", "size"), "fixed 1").await;
    edit(&agent, "base", ("pub struct", "use std::cmp::max;\npub struct"), "").await;
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
async fn a_type_concerns_all_crates() {
    let (project, release) = workspace();
    release();
    let agent = project.agent(ONLY_CARGO).await;
    edit(&agent, "base", ("width", "wide"), "Edit crates/reader/src/lib.rs:1").await;
}

#[tokio::test]
async fn a_crate_behind_an_old_error_is_not_called_clean() {
    let (project, release) = workspace();
    release();
    project.write("crates/base/src/lib.rs", BASE.replace("{ 1 }", "{ true }"));
    let agent = project.agent(ONLY_CARGO).await;
    edit(&agent, "idle", ("{ 1 }", "{ oops }"), "Incomplete").await;
}

#[tokio::test]
async fn a_crate_that_takes_in_the_edited_file_is_checked_with_it() {
    let (project, _) = workspace();
    project.write("crates/base/src/lib.rs", format!("{BASE}mod shared;\n"));
    project.write("crates/base/src/shared.rs", "fn a() { }\n");
    project.write("crates/idle/src/lib.rs", "#[path = \"../../base/src/shared.rs\"] mod shared;\n");
    let agent = project.agent(ONLY_CARGO).await;
    let report = agent.replace("crates/base/src/shared.rs", "{ }", "{ crate::area(); }").await;
    told(&report, "Edit crates/base/src/shared.rs:1");
}

#[tokio::test]
async fn what_is_known_of_a_crate_outlasts_the_edits_that_cannot_break_it() {
    let (project, release) = workspace();
    release();
    let workspace = project.open(ONLY_CARGO).await;
    assert_eq!(workspace.check(["crates/old/src/lib.rs"], AMPLE).await.diagnostics.len(), 1);
    let agent = project.agent_in(&workspace);
    edit(&agent, "base", ("{ 1 }", "{ 3 }"), "").await;
    edit(&agent, "idle", ("{ 1 }", "{ 3 }"), "").await;
    edit(&agent, "old", ("{ 1 }", "{ () }"), "Edit crates/old/src/lib.rs:2").await;
    assert!(!baselines_built(&project));
}

#[tokio::test]
async fn an_answer_whose_baseline_was_cut_short_is_the_baseline_of_the_next_edit() {
    let project = Project::new(&[
        ("Cargo.toml", &(package("one") + "[workspace]\n")),
        ("src/lib.rs", "pub fn a() -> u8 { 1 }\npub fn b() -> u8 { 2 }\n"),
    ]);
    // Only the copy in which baselines are built lacks the file.
    project.write("target/gate", "");
    project.write("build.rs", waiting_for("target/gate".as_ref()));
    let agent = project.agent(ONLY_CARGO).await;
    let is_at_the_baseline = eventually(async || baselines_built(&project).then_some(()));
    tokio::select! {
        report = agent.replace("src/lib.rs", "{ 1 }", "{ true }") => panic!("{report}"),
        () = is_at_the_baseline => {}
    }
    told(&agent.replace("src/lib.rs", "{ 2 }", "{ () }").await, "Edit src/lib.rs:2");
}

#[tokio::test]
async fn another_workspace_is_not_built_for_a_body_unless_its_build_runs_that() {
    let generator = "fn main() { assert_eq!(base::area(), 1); }";
    for (section, build, expected) in [("", None, ""), ("build-", Some(generator), "Info")] {
        let project = Project::new(&[
            ("base/Cargo.toml", &(package("base") + "[workspace]\n")),
            ("base/src/lib.rs", BASE),
            ("app/src/lib.rs", ""),
        ]);
        let uses = format!("[workspace]\n[{section}dependencies]\nbase.path = '../base'\n");
        project.write("app/Cargo.toml", package("app") + &uses);
        let never = waiting_for(&project.outside.join("gate"));
        project.write("app/build.rs", build.unwrap_or(&never));
        let agent = project.agent(ONLY_CARGO).await;
        told(&agent.replace("base/src/lib.rs", "{ 1 }", "{ 3 }").await, expected);
        told(&agent.session.end_turn().await, "");
    }
}
