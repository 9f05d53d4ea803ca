//! In a Cargo workspace with many packages, only those that an edit can break are waited for.

use crate::support::{AMPLE, Agent, Project, eventually, holds, told};

const ONLY_CARGO: &str = "servers.rust-analyzer.enabled = false";
const IS_IN_THE_COPY: &str = r#"env!("CARGO_MANIFEST_DIR").ends_with("sources")"#;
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
    project.write(
        "crates/slow/build.rs",
        waiting_while(&format!("!std::path::Path::new(r\"{}\").exists()", gate.display())),
    );
    (project, move || std::fs::write(&gate, "").unwrap())
}

fn package(name: &str) -> String {
    format!("[package]\nname = '{name}'\nedition = '2021'\n")
}

fn waiting_while(condition: &str) -> String {
    let pause = "std::thread::sleep(std::time::Duration::from_millis(50))";
    format!("fn main() {{ while {condition} {{ {pause} }} }}")
}

async fn edit(agent: &Agent<'_>, name: &str, (from, to): (&str, &str), expected: &str) {
    told(&agent.replace(&format!("crates/{name}/src/lib.rs"), from, to).await, expected);
}

async fn agent_after_a_check_of_old(project: &Project) -> Agent<'_> {
    let workspace = project.open(ONLY_CARGO).await;
    assert_eq!(workspace.check(["crates/old/src/lib.rs"], AMPLE).await.diagnostics.len(), 1);
    project.agent_in(&workspace)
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
    let agent = agent_after_a_check_of_old(&project).await;
    edit(&agent, "base", ("{ 1 }", "{ 3 }"), "").await;
    edit(&agent, "idle", ("{ 1 }", "{ 3 }"), "").await;
    edit(&agent, "old", ("{ 1 }", "{ () }"), "Edit crates/old/src/lib.rs:2").await;
    assert!(!baselines_built(&project));
}

/// Its build never ends in the copy in which baselines are built.
fn slow_to_compare() -> Project {
    Project::new(&[
        ("Cargo.toml", &(package("one") + "[workspace]\n")),
        ("build.rs", &waiting_while(IS_IN_THE_COPY)),
        ("src/lib.rs", "pub fn a() -> u8 { 1 }\npub fn b() -> u8 { 2 }\n"),
        ("tests/a.rs", "fn a() { one::a(); }\n"),
    ])
}

#[tokio::test]
async fn an_answer_whose_baseline_was_cut_short_is_the_baseline_of_the_next_edit() {
    let project = slow_to_compare();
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
        let never = waiting_while("true");
        project.write("app/build.rs", build.unwrap_or(&never));
        let agent = project.agent(ONLY_CARGO).await;
        told(&agent.replace("base/src/lib.rs", "{ 1 }", "{ 3 }").await, expected);
        told(&agent.session.end_turn().await, "");
    }
}

#[tokio::test]
async fn an_error_in_a_later_crate_is_told_though_its_baseline_is_late() {
    let project = slow_to_compare();
    let agent = project.agent(&format!("poll_after_edit_ms = 10000\n{ONLY_CARGO}")).await;
    agent.replace("src/lib.rs", "{ 1 }", "{ 3 }").await;
    told(&agent.session.end_turn().await, "");
    // Nothing is known of the state after this.
    project.write("src/lib.rs", project.read("src/lib.rs") + "// a person's\n");
    let report = agent.replace("src/lib.rs", "fn a", "fn area").await;
    told(&report, "Edit tests/a.rs:1, Incomplete");
}

#[tokio::test]
async fn a_benchmark_for_a_nightly_compiler_is_checked_and_is_no_error() {
    let project = Project::new(&[
        ("Cargo.toml", &(package("one") + "[workspace]\n")),
        ("src/lib.rs", "pub fn a() -> u8 { 1 }\n"),
        ("benches/a.rs", "#![feature(test)]\npub fn a() -> u8 { one::a() }\n"),
    ]);
    let agent = project.agent(ONLY_CARGO).await;
    told(&agent.replace("src/lib.rs", "{ 1 }", "{ 3 }").await, "");
    assert!(!baselines_built(&project));
    told(&agent.replace("src/lib.rs", "u8", "u16").await, "Edit benches/a.rs:2");
}

/// A package, and one in a workspace of its own that uses it.
fn with_an_example() -> Project {
    let uses = "[workspace]\n[dependencies]\nbase.path = '../..'\n";
    Project::new(&[
        ("Cargo.toml", &(package("base") + "[workspace]\n")),
        ("src/lib.rs", BASE),
        ("examples/app/Cargo.toml", &(package("app") + uses)),
        ("examples/app/src/lib.rs", ""),
    ])
}

#[tokio::test]
async fn the_stale_lock_file_of_an_example_is_left_alone() {
    let project = with_an_example();
    project.write("examples/app/Cargo.lock", "version = 3\n");
    let report = project.agent(ONLY_CARGO).await.replace("src/lib.rs", "width", "wide").await;
    told(&report, "Info");
    holds(&report.to_string(), "out of date; run `cargo fetch` in examples/app");
    assert_eq!(project.read("examples/app/Cargo.lock"), "version = 3\n");
}

#[tokio::test]
async fn an_example_that_is_late_is_named() {
    let project = with_an_example();
    project.write("examples/app/build.rs", "fn main() { loop { std::thread::park() } }\n");
    let agent = project.agent(&format!("lint_wait_ms = 100\n{ONLY_CARGO}")).await;
    let report = agent.replace("src/lib.rs", "width", "wide").await;
    told(&report, "Incomplete");
    holds(&report.to_string(), " in examples/app; its result will follow");
}

#[tokio::test]
async fn an_error_in_a_file_that_the_compiler_does_not_list_is_told() {
    let (project, release) = workspace();
    release();
    let exported = "#[macro_export] macro_rules! size { ($it:expr) => { $it.len() } }\n";
    project.write("crates/base/src/lib.rs", format!("{BASE}{exported}"));
    let agent = project.agent(ONLY_CARGO).await;
    edit(&agent, "idle", ("{ 1 }", "{ base::size!(1_u8) }"), "Edit crates/base/src/lib.rs:5").await;
    edit(&agent, "idle", ("base::size!(1_u8)", "1"), "fixed 1").await;
    edit(&agent, "reader", ("size.width", "let 1 2"), "Edit crates/reader/src/lib.rs:1").await;
    edit(&agent, "reader", ("let 1 2", "size.width"), "fixed 1").await;
}

#[tokio::test]
async fn unit_tests_behind_a_broken_dependency_are_checked_once_that_is_mended() {
    let (project, release) = workspace();
    release();
    project.write(
        "crates/base/Cargo.toml",
        package("base") + "[dev-dependencies]\nreader.path = '../reader'\n",
    );
    project.write(
        "crates/base/src/lib.rs",
        BASE.replace("{ 2 }", "{ crate::new().width }") + "pub fn new() -> Size { loop {} }\n",
    );
    project.write("crates/old/src/lib.rs", "");
    let agent = project.agent(ONLY_CARGO).await;
    edit(&agent, "base", ("pub width", "pub wide"), "Edit crates/reader/src/lib.rs:1, Incomplete")
        .await;
    edit(&agent, "reader", ("width", "wide"), "fixed 1").await;
    told(&agent.session.end_turn().await, "EarlierEdit crates/base/src/lib.rs:4");
}

#[tokio::test]
async fn files_outside_the_usual_layout_are_checked_with_their_crates() {
    let (project, _) = workspace();
    project.write("shared/util.rs", "fn a() -> u8 { base::area() }\n");
    project.write(
        "crates/idle/src/lib.rs",
        "#[path = \"../../../shared/util.rs\"] mod util;\nmod tools;\n",
    );
    let binary = "[[bin]]\nname = 'gen'\npath = 'src/tools/gen.rs'\n";
    project.write("crates/idle/Cargo.toml", project.read("crates/idle/Cargo.toml") + binary);
    project.write("crates/idle/src/tools/gen.rs", "fn main() {}\n");
    project.write("crates/idle/src/tools/mod.rs", "fn a() -> u8 { 1 }\n");
    let agent = project.agent(ONLY_CARGO).await;
    told(&agent.replace("crates/idle/src/tools/mod.rs", "1", "2").await, "");
    let both = "Edit crates/caller/src/lib.rs:1, Edit shared/util.rs:1";
    edit(&agent, "base", ("area", "size"), both).await;
}

#[tokio::test]
async fn another_workspace_that_an_error_kept_from_a_change_is_checked_once_that_is_mended() {
    let project = Project::new(&[
        ("base/Cargo.toml", &(package("base") + "[workspace]\n")),
        ("base/src/lib.rs", "pub struct A;\npub fn new() { let _ = A; }\n"),
        (
            "app/Cargo.toml",
            &(package("app") + "[workspace]\n[dependencies]\nbase.path = '../base'\n"),
        ),
        ("app/src/lib.rs", "pub use base::A;\n"),
    ]);
    project.shell("cd app && cargo generate-lockfile --quiet --offline");
    let agent = project.agent(ONLY_CARGO).await;
    told(&agent.replace("base/src/lib.rs", "struct A", "struct B").await, "Edit base/src/lib.rs:2");
    told(&agent.session.end_turn().await, "EarlierEdit base/src/lib.rs:2");
    told(&agent.replace("base/src/lib.rs", "= A", "= B").await, "fixed 1");
    told(&agent.session.end_turn().await, "EarlierEdit app/src/lib.rs:1");
}

#[cfg(unix)]
#[tokio::test]
async fn a_file_that_crates_share_by_links_is_checked_in_all_under_its_real_name() {
    use std::os::unix::fs::symlink;

    // Whether the crate that holds it uses it too, and whether the link is to its folder.
    for (is_used_at_home, is_a_folder) in [(true, false), (false, false), (true, true)] {
        let (project, _) = workspace();
        let own = if is_used_at_home { "mod shared;\n" } else { "" };
        project.write("crates/base/src/lib.rs", format!("{BASE}{own}"));
        project.write("crates/base/src/shared/mod.rs", "fn a() { }\n");
        project.write("crates/idle/src/lib.rs", "mod shared;\n");
        let (to, link) = if is_a_folder { ("", "") } else { ("/mod.rs", ".rs") };
        let link = project.root.join(format!("crates/idle/src/shared{link}"));
        symlink(format!("../../base/src/shared{to}"), link).unwrap();
        let (agent, file) = (project.agent(ONLY_CARGO).await, "crates/base/src/shared/mod.rs");
        told(&agent.replace(file, "{ }", "{ crate::area(); }").await, &format!("Edit {file}:1"));
        told(&agent.replace(file, "crate::area();", "").await, "fixed 1");
    }
}

#[tokio::test]
async fn a_crate_that_was_just_out_of_reach_is_not_asked_about_again() {
    let (project, release) = workspace();
    release();
    let agent = agent_after_a_check_of_old(&project).await;
    edit(&agent, "base", ("{ 1 }", "{ true }"), "Edit crates/base/src/lib.rs:2").await;
    for change in [("{ 1 }", "{ 2 }"), ("{ 2 }", "{ 3 }"), ("{ 3 }", "{ 4 }")] {
        edit(&agent, "old", change, "Incomplete").await;
    }
    edit(&agent, "base", ("{ true }", "{ 1 }"), "fixed 1").await;
    assert!(!baselines_built(&project));
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
async fn a_build_of_dependencies_counts_the_crates_that_it_has_left() {
    let sources = "source.crates-io.replace-with = 'own'\nsource.own.directory = 'vendor'\n";
    let project = Project::new(&[(".cargo/config.toml", sources), ("src/lib.rs", "")]);
    // Cargo draws no bar in its first half second.
    let second = "fn main() { std::thread::sleep(std::time::Duration::from_secs(1)) }".to_owned();
    for (name, uses, script) in
        [("first", "", second), ("stuck", "first = '0'", waiting_while("true"))]
    {
        let manifest = format!("{}[build-dependencies]\n{uses}", package(name));
        project.write(&format!("vendor/{name}/Cargo.toml"), manifest);
        project.write(&format!("vendor/{name}/.cargo-checksum.json"), r#"{"files": {}}"#);
        project.write(&format!("vendor/{name}/build.rs"), script);
        project.write(&format!("vendor/{name}/src/lib.rs"), "");
    }
    project.write("Cargo.toml", package("app") + "[dependencies]\nstuck = '0'\n");
    let agent = project.agent(&format!("{ONLY_CARGO}\npoll_after_edit_ms = 500")).await;
    let mut text = String::new();
    eventually(async || {
        text += "//\n";
        let report = agent.write("src/lib.rs", &text).await;
        report.notes.iter().any(|it| it.message.contains("crates to go")).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_fix_is_not_waited_for_after_two_late_trials_until_one_has_been_quick() {
    let project = slow_to_compare();
    let gate = project.outside.join("gate");
    let is_shut = format!("!std::path::Path::new(r\"{}\").exists()", gate.display());
    project.write("build.rs", waiting_while(&format!("{IS_IN_THE_COPY} && {is_shut}")));
    let agent = project.agent(&format!("poll_after_edit_ms = 25000\n{ONLY_CARGO}")).await;
    told(&agent.replace("src/lib.rs", "{ 2 }", "{ 2u8.count_ones() as u8 }").await, "");
    let has_a_fix = async || {
        let report = agent.replace("src/lib.rs", "count_ones", "count_onez").await;
        told(&report, "Edit src/lib.rs:2");
        report.findings[0].diagnostic.fixes().iter().any(|it| it.verified)
    };
    let mend = async || told(&agent.replace("src/lib.rs", "onez", "ones").await, "fixed 1");
    for _ in 0..2 {
        assert!(!has_a_fix().await);
        mend().await;
    }
    std::fs::write(gate, "").unwrap();
    assert!(!has_a_fix().await);
    eventually(async || {
        mend().await;
        let is_back = has_a_fix().await;
        // The model thinks, and meanwhile the trial ends.
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        is_back.then_some(())
    })
    .await;
}
