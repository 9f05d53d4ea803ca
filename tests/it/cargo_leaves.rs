//! In a Cargo workspace with many tests, only those that an edit can break are checked.

use aftercheck::Report;

use crate::support::{Agent, Project, told};

const LIBRARY: &str = "pub mod shapes;
pub struct Size { pub width: u8 }
pub fn twice() -> u8 { shapes::area() * 2 }
pub async fn outer() { shapes::inner().await }
#[cfg(test)]
mod tests { fn unit() { crate::shapes::side(); } }
";
const SHAPES: &str = "pub fn area() -> u8 { 1 }
pub fn side() -> u8 { 2 }
pub(crate) async fn inner() { std::future::ready(()).await; }
";
const ONLY_CARGO: &str = "servers.rust-analyzer.enabled = false";

fn workspace() -> Project {
    let project = Project::new(&[
        ("Cargo.toml", "[package]\nname = 'sample'\nedition = '2021'\n[workspace]\n"),
        ("src/lib.rs", LIBRARY),
        ("src/shapes.rs", SHAPES),
        ("tests/area.rs", "pub fn a() -> u8 { sample::shapes::area() }\n"),
        ("tests/send.rs", "pub fn a() -> impl Send { sample::outer() }\n"),
        ("tests/side/main.rs", "mod helper;\n"),
        ("tests/side/helper.rs", "pub fn a() -> u8 { sample::shapes::side() }\n"),
        ("tests/width.rs", "pub fn a(size: sample::Size) -> u8 { size.width }\n"),
    ]);
    (0..16).for_each(|n| project.write(&format!("tests/other{n}.rs"), ""));
    project
}

fn others_compiled(project: &Project) -> usize {
    compiled(project, "other")
}

/// How many units have been compiled, in any build folder, of the crates whose names begin so.
fn compiled(project: &Project, name: &str) -> usize {
    let files =
        ignore::WalkBuilder::new(project.state_dir()).standard_filters(false).build().flatten();
    files.filter(|it| it.file_name().to_string_lossy().starts_with(&format!("lib{name}"))).count()
}

async fn edit_shapes(agent: &Agent<'_>, from: &str, to: &str) -> Report {
    agent.replace("src/shapes.rs", from, to).await
}

#[tokio::test]
async fn a_body_concerns_no_test_and_a_function_those_that_name_it() {
    let project = workspace();
    let agent = project.agent(ONLY_CARGO).await;
    told(&edit_shapes(&agent, "{ 1 }", "{ 3 }").await, "");
    told(&edit_shapes(&agent, "{ 3 }", "{ true }").await, "Edit src/shapes.rs:1");
    told(&edit_shapes(&agent, "{ true }", "{ 1 }").await, "fixed 1");
    told(
        &edit_shapes(&agent, "side", "edge").await,
        "Edit src/lib.rs:6, Edit tests/side/helper.rs:1",
    );
    told(&edit_shapes(&agent, "edge", "side").await, "fixed 2");
    told(&agent.replace("tests/width.rs", ".width", ".wide").await, "Edit tests/width.rs:1");
    told(&edit_shapes(&agent, "{ 1 }", "{ 3 }").await, "");
    told(&agent.session.end_turn().await, "EarlierEdit tests/width.rs:1");
    assert_eq!(others_compiled(&project), 0);
}

#[tokio::test]
async fn any_other_change_concerns_all() {
    let not_send = "{ let _held = std::rc::Rc::new(()); std";
    for (file, from, to, expected) in [
        ("src/lib.rs", "width", "wide", "Edit tests/width.rs:1"),
        ("src/shapes.rs", "{ std", not_send, "Edit tests/send.rs:1"),
    ] {
        let project = workspace();
        told(&project.agent(ONLY_CARGO).await.replace(file, from, to).await, expected);
        assert!(others_compiled(&project) >= 16);
    }
}

#[tokio::test]
async fn a_body_that_runs_during_the_build_concerns_all() {
    let project = workspace();
    let uses = |name| format!("[dependencies]\n{name} = {{ path = '../{name}' }}\n");
    let package = |name| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    project.write("Cargo.toml", project.read("Cargo.toml") + &uses("macros").replace("../", ""));
    project.write(
        "macros/Cargo.toml",
        package("macros") + &uses("code") + "[lib]\nproc-macro = true\n",
    );
    project.write(
        "macros/src/lib.rs",
        "use proc_macro::TokenStream as T;\n#[proc_macro] pub fn one(_: T) -> T { code::text().parse().unwrap() }\n",
    );
    project.write("code/Cargo.toml", package("code"));
    project.write("code/src/lib.rs", "pub fn text() -> &'static str { \"1\" }\n");
    project.write("tests/with_macro.rs", "pub const A: u8 = macros::one!();\n");
    let report = project.agent(ONLY_CARGO).await.replace("code/src/lib.rs", "1", "true").await;
    told(&report, "Edit tests/with_macro.rs:1");
}

#[tokio::test]
async fn tests_that_an_error_kept_from_the_compiler_are_checked_once_it_is_mended() {
    for ends_a_turn_between in [false, true] {
        let project = workspace();
        project.write("tests/area.rs", project.read("tests/area.rs") + "const OLD: u8 = true;\n");
        project.write("tests/old.rs", "const OLD: u8 = true; // size\n");
        let agent = project.agent(ONLY_CARGO).await;
        told(&edit_shapes(&agent, "area", "size").await, "Edit src/lib.rs:3");
        if ends_a_turn_between {
            told(&agent.session.end_turn().await, "EarlierEdit src/lib.rs:3");
            agent.session.begin_turn().await;
        }
        told(&agent.replace("src/lib.rs", "area", "size").await, "fixed 1");
        told(&agent.session.end_turn().await, "EarlierEdit tests/area.rs:1");
    }
}

#[tokio::test]
async fn an_old_error_that_was_out_of_reach_for_a_while_stays_old() {
    let project = workspace();
    project.write("tests/old.rs", "const OLD: u8 = true;\n");
    let agent = project.agent(ONLY_CARGO).await;
    told(&agent.replace("src/lib.rs", "width: u8", "width: oops").await, "Edit src/lib.rs:2");
    told(&agent.replace("src/lib.rs", "oops", "u16").await, "fixed 1");
    told(&agent.session.end_turn().await, "EarlierEdit tests/width.rs:1");
}

#[tokio::test]
async fn an_error_that_only_another_test_shows_is_found_and_kept() {
    let exported = "#[macro_export] macro_rules! one { () => { $crate::twice() } }\n";
    let by_path = "#[path = \"../src/more.rs\"] mod more;";
    for (file, text, user, (from, to), place) in [
        ("src/more.rs", exported, "fn a() { sample::one!(); }", ("twice", "nope"), "src/more.rs:1"),
        ("src/more.rs", "fn a() { }", by_path, ("{ }", "{ crate::twice(); }"), "src/more.rs:1"),
        (
            "tests/common.rs",
            "pub fn a() {}",
            "mod common; use common::a;",
            ("fn a", "fn b"),
            "tests/user.rs:1",
        ),
    ] {
        let project = workspace();
        project.write("src/lib.rs", format!("{LIBRARY}mod more;\n"));
        for (name, text) in [("src/more.rs", ""), (file, text), ("tests/user.rs", user)] {
            project.write(name, text);
        }
        let agent = project.agent(ONLY_CARGO).await;
        told(&agent.replace(file, from, to).await, &format!("Edit {place}"));
        told(&edit_shapes(&agent, "{ 1 }", "{ 3 }").await, "");
        told(&agent.session.end_turn().await, &format!("EarlierEdit {place}"));
    }
}

#[tokio::test]
async fn a_test_that_cargo_skips_is_never_selected() {
    let project = workspace();
    let skipped = "[features]\nx = []\n[[test]]\nname = 'a'\ntest = false\n[[test]]\nname = 'aa'\nrequired-features = ['x']\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + skipped);
    for name in ["tests/a.rs", "tests/aa.rs"] {
        project.write(name, "use sample::shapes::side;");
    }
    let agent = project.agent(ONLY_CARGO).await;
    told(&edit_shapes(&agent, "{ 1 }", "{ 3 }").await, "");
    told(
        &edit_shapes(&agent, "side", "edge").await,
        "Edit src/lib.rs:6, Edit tests/side/helper.rs:1",
    );
}

#[tokio::test]
async fn tests_behind_an_old_error_are_checked_once_a_later_turn_mends_it() {
    let project = workspace();
    project.write("src/shapes.rs", SHAPES.replace("{ 2 }", "{ true }"));
    let agent = project.agent(ONLY_CARGO).await;
    agent.replace("src/lib.rs", "width", "wide").await;
    told(&agent.session.end_turn().await, "Incomplete");
    agent.session.begin_turn().await;
    told(&edit_shapes(&agent, "{ true }", "{ 2 }").await, "fixed 1");
    assert!(agent.next_report().await.to_string().contains("tests/width.rs"));
}

#[tokio::test]
async fn a_profile_for_tests_changes_nothing_in_a_run_for_some_targets() {
    let project = workspace();
    let profile = "[profile.test]\nopt-level = 1\ndebug-assertions = false\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + profile);
    project.write(
        "src/shapes.rs",
        format!("#[cfg(debug_assertions)]\npub fn debug() -> u8 {{ 7 }}\n{SHAPES}"),
    );
    project.write("src/lib.rs", LIBRARY.replace("side()", "debug()"));
    let agent = project.agent(ONLY_CARGO).await;
    told(&edit_shapes(&agent, "{ 7 }", "{ 8 }").await, "");
    told(&agent.replace("src/lib.rs", "pub width", "pub depth: u8, pub width").await, "");
    assert_eq!(compiled(&project, "sample"), 2, "the library and its unit tests");
    told(&edit_shapes(&agent, "{ 8 }", "{ true }").await, "Edit src/shapes.rs:2");
}

#[tokio::test]
async fn clippy_leaves_out_the_same() {
    for targets in ["--workspace --tests", "--all --examples --tests --benches"] {
        clippy_checks_only_what_is_concerned(targets).await;
    }
}

async fn clippy_checks_only_what_is_concerned(targets: &str) {
    let project = workspace();
    project.write(
        "Makefile",
        format!("lint:\n\tcargo clippy {targets} -- -D clippy::needless_return\n"),
    );
    let agent = project.agent(&format!("lint_wait_ms = 600000\n{ONLY_CARGO}")).await;
    told(&edit_shapes(&agent, "{ 1 }", "{ return 1; }").await, "Edit src/shapes.rs:1");
    told(&edit_shapes(&agent, "{ return 1; }", "{ 1 }").await, "fixed 1");
    told(
        &agent.replace("tests/width.rs", "size.width", "return size.width;").await,
        "Edit tests/width.rs:1",
    );
    told(&agent.session.end_turn().await, "EarlierEdit tests/width.rs:1");
    assert_eq!(others_compiled(&project), 0);
}

#[tokio::test]
async fn among_many_tests_those_that_name_a_type_are_answered_first_and_the_others_follow() {
    let project = workspace();
    (16..48).for_each(|n| project.write(&format!("tests/other{n}.rs"), ""));
    project.write("tests/sized.rs", "const _: [u8; 1] = [0; size_of::<sample::Alias>()];\n");
    project.write("src/lib.rs", format!("{LIBRARY}pub type Alias = Size;\n"));
    let agent = project.agent(ONLY_CARGO).await;
    told(&agent.replace("src/lib.rs", "width: u8", "width: u16").await, "Edit tests/width.rs:1");
    told(
        &agent.session.end_turn().await,
        "EarlierEdit tests/sized.rs:1, EarlierEdit tests/width.rs:1",
    );
    assert!(others_compiled(&project) >= 48);
}

#[tokio::test]
async fn an_edit_of_a_test_leaves_out_the_unit_tests_and_their_old_errors_stay_old() {
    let project = workspace();
    project.write("src/lib.rs", LIBRARY.replace("side();", "side(); old();"));
    let agent = project.agent(ONLY_CARGO).await;
    told(&agent.replace("tests/area.rs", "fn a", "fn b").await, "");
    project.shell("! grep -rq 'cannot find function' ../state");
    told(&agent.replace("src/lib.rs", "* 2", "* 3").await, "");
    project.shell("grep -rq 'cannot find function' ../state");
}

#[tokio::test]
async fn unit_tests_that_take_in_a_tests_module_are_checked_with_it() {
    let project = workspace();
    let unit = "#[cfg(test)] #[path = \"../tests/side/main.rs\"] mod side;\n#[cfg(test)] use side::data::a;\n";
    project.write("src/lib.rs", format!("{unit}{LIBRARY}"));
    project.write("tests/side/main.rs", "pub mod data;\n");
    project.write("tests/side/data.rs", "pub fn a() {}\n");
    let agent = project.agent(ONLY_CARGO).await;
    told(&agent.replace("tests/side/data.rs", "fn a", "fn b").await, "Edit src/lib.rs:2");
}

#[tokio::test]
async fn unit_tests_that_are_turned_off_are_not_checked() {
    let project = workspace();
    project.write(
        "Cargo.toml",
        project.read("Cargo.toml") + "[[bin]]\nname = 'tool'\ntest = false\nbench = false\n",
    );
    project.write(
        "src/bin/tool.rs",
        "fn main() { sample::shapes::side(); }\n#[cfg(test)] const A: u8 = true;\n",
    );
    let agent = project.agent(ONLY_CARGO).await;
    told(&edit_shapes(&agent, "{ 1 }", "{ 3 }").await, "");
    assert_eq!(others_compiled(&project), 0);
    let all = "Edit src/bin/tool.rs:1, Edit src/lib.rs:6, Edit tests/side/helper.rs:1";
    told(&edit_shapes(&agent, "side", "edge").await, all);
}
