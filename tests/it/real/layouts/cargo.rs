use super::*;
use crate::support::binary::Binary;
use crate::support::holds;

fn crates(root: (&str, &str), members: &[&str]) -> Project {
    let project = Project::new(&[root]);
    let mut used = None;
    for name in members {
        let dependency =
            used.map(|used| format!("used = {{ package = '{used}', path = '../{used}' }}"));
        let manifest = format!("[package]\nname = '{name}'\nedition = '2021'\n[dependencies]\n");
        project.write(&format!("{name}/Cargo.toml"), manifest + &dependency.unwrap_or_default());
        let code = if used.is_some() { "pub use used::*;\n" } else { "pub fn area() {}\n" };
        project.write(&format!("{name}/src/lib.rs"), code);
        used = Some(name);
    }
    project
        .write("app/src/lib.rs", "pub fn total() {\n    used::area();\n}\nconst OLD: u8 = \"\";\n");
    project
}

#[tokio::test]
async fn the_members_of_a_workspace_share_one_checker_and_an_outsider_has_its_own() {
    let manifest = "[workspace]\nmembers = ['base', 'middle']\nexclude = ['app']\nresolver = '2'\n";
    let project = crates(("Cargo.toml", manifest), &["base", "middle", "app"]);
    breaks_its_siblings(&project, "base/src/lib.rs", "area", &[("app/src/lib.rs", 2)]).await;
    project.shell(
        "test $(find . -name Cargo.lock | wc -l) -eq 2; test -f Cargo.lock -a -f app/Cargo.lock",
    );
}

#[tokio::test]
async fn path_dependencies_under_a_bare_root() {
    let project = crates(("README.md", ""), &["base", "middle", "app"]);
    breaks_its_siblings(&project, "base/src/lib.rs", "area", &[("app/src/lib.rs", 2)]).await;
    an_error_at_the_bottom_only_hides_the_old_ones_above(&project).await;
}

#[tokio::test]
async fn old_errors_in_a_member_that_was_never_reached_stay_old() {
    let manifest = "[workspace]\nmembers = ['base', 'app']\nresolver = '2'\n";
    let project = crates(("Cargo.toml", manifest), &["base", "app"]);
    an_error_at_the_bottom_only_hides_the_old_ones_above(&project).await;
}

async fn an_error_at_the_bottom_only_hides_the_old_ones_above(project: &Project) {
    project.write("app/src/lib.rs", project.read("app/src/lib.rs") + "mod more;\n");
    project.write("app/src/more.rs", "const OLD: u8 = \"\";\n");
    let agent = project.agent("").await;
    told(&agent.replace("base/src/lib.rs", "{}", "{ oops }").await, "Edit base/src/lib.rs:1");
    told(&agent.replace("base/src/lib.rs", "{ oops }", "{}").await, "fixed 1");
}

fn with_a_fuzz_target_that_cannot_be_built() -> Project {
    let project = crates(("README.md", ""), &["base", "app"]);
    let manifest = project.read("app/Cargo.toml").replace("'../base'", "'..'");
    project
        .write("base/fuzz/Cargo.toml", manifest + "\nnot-downloaded-anywhere = '1'\n[workspace]\n");
    project.write("base/fuzz/src/lib.rs", "");
    project
}

#[test]
fn a_side_project_that_cannot_be_built_fails_only_a_commit_that_changes_it() {
    let project = with_a_fuzz_target_that_cannot_be_built();
    project.write("app/src/lib.rs", "pub use used::*;\n");
    let binary = Binary::new(project.committed(), "");
    binary.shell("echo 'pub struct A;' >> base/src/lib.rs");
    assert_eq!(binary.compared("", "--since HEAD"), "note");
    binary.shell("echo 'struct Own;' > base/fuzz/src/lib.rs");
    assert_eq!(binary.compared("", "--since HEAD"), "incomplete, exit 3");
}

#[tokio::test]
async fn a_side_project_that_cannot_be_built_is_named_once_and_spoils_nothing() {
    let project = with_a_fuzz_target_that_cannot_be_built();
    let agent = project.agent("").await;
    let report = agent.replace("base/src/lib.rs", "{}", "{} pub struct A;").await;
    told(&report, "Info");
    assert!(report.to_string().contains("base/fuzz"), "{report}");
    told(&agent.replace("base/src/lib.rs", "struct A", "struct B").await, "");
    told(&agent.replace("base/Cargo.toml", "[package]", "[package]\nversion = '0.2.0'").await, "");
    told(&agent.session.end_turn().await, "");

    let report = agent.write("base/fuzz/src/lib.rs", "struct Own;").await;
    assert!(report.to_string().contains("run `cargo fetch` in base/fuzz"), "{report}");
    told(&agent.session.end_turn().await, "Incomplete");
    agent.session.begin_turn().await;
    told(&agent.replace("base/src/lib.rs", "struct B", "struct C").await, "");
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
async fn a_crowd_of_examples_is_counted_and_not_started() {
    let project = crates(("README.md", ""), &["base", "app"]);
    for n in 0..9 {
        let manifest = project.read("app/Cargo.toml").replace("../base", "../../base");
        project.write(&format!("examples/e{n}/Cargo.toml"), manifest);
        project.write(&format!("examples/e{n}/src/lib.rs"), "pub use used::area;\n");
    }
    let report = project.agent("").await.replace("base/src/lib.rs", "area", "size").await;
    told(&report, "Edit app/src/lib.rs:2, Info");
    assert!(report.to_string().contains("9 files in 9 projects"), "{report}");
}

#[tokio::test]
async fn the_edited_crates_errors_are_told_while_the_workspace_is_still_being_checked() {
    let manifest = "[workspace]\nmembers = ['base', 'app']\nresolver = '2'\n";
    let project = crates(("Cargo.toml", manifest), &["base", "app"]);
    let gate = project.outside.join("gate");
    let script = format!(
        "fn main() {{ while !std::path::Path::new({gate:?}).exists() {{ std::thread::sleep(std::time::Duration::from_millis(20)) }} }}"
    );
    project.write("app/build.rs", script);
    let config = "poll_after_edit_ms = 20000\nservers.rust-analyzer.enabled = false\n\
        servers.cargo-check.env.CARGO_BUILD_JOBS = '4'";
    let agent = project.agent(config).await;
    let report = agent.replace("base/src/lib.rs", "{}", "{ oops }").await;
    told(&report, "Edit base/src/lib.rs:1, Incomplete");
    std::fs::write(gate, "").unwrap();
    told(&agent.session.end_turn().await, "EarlierEdit base/src/lib.rs:1");
}

#[tokio::test]
async fn a_user_whose_manifest_was_rejected_before_spoils_nothing() {
    let project = crates(("README.md", ""), &["base", "app"]);
    project.write("app/Cargo.toml", project.read("app/Cargo.toml") + "\nx = 5\n");
    let agent = project.agent("").await;
    let report = agent.replace("base/src/lib.rs", "{}", "{} pub struct A;").await;
    told(&report, "Info");
    holds(&report.to_string(), "cargo rejects app/Cargo.toml");
    told(&agent.replace("base/src/lib.rs", "struct A", "struct B").await, "");
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
async fn a_user_that_has_never_built_spoils_no_later_turn_for_having_been_edited() {
    let project = crates(("README.md", ""), &["base", "app"]);
    let manifest = project.read("app/Cargo.toml") + "\nnot-downloaded = '1'\n";
    project.write("app/Cargo.toml", &manifest);
    let agent = project.agent("").await;
    let report = agent.write("app/Cargo.toml", &format!("{manifest}x = 5\n")).await;
    holds(&report.to_string(), "app/Cargo.toml");
    agent.write("app/Cargo.toml", &format!("{manifest}# mended\n")).await;
    told(&agent.session.end_turn().await, "Incomplete");
    agent.session.begin_turn().await;
    told(&agent.replace("base/src/lib.rs", "{}", "{} pub struct A;").await, "Info");
    told(&agent.session.end_turn().await, "");
}
