//! Cargo checks unsaved and earlier texts in a private copy, which must act like the project and leave it alone.

use aftercheck::Verdict;
use serde_json::json;

use crate::embedded_cargo::{CARGO_ONLY, MANIFEST, sample};
use crate::support::binary::Binary;
use crate::support::{AMPLE, Project, ask, holds, told};

const USES_FIRST: &str = "mod generated;\npub use generated::first;\n";

fn generator(name: &str) -> String {
    format!(
        "fn main() {{\n    let text = \"pub fn {name}() {{}}\\n\";\n    \
         println!(\"cargo::rerun-if-changed=build.rs\");\n    \
         for top in [env!(\"CARGO_MANIFEST_DIR\"), env!(\"TOP\")] {{\n        \
         std::fs::write(format!(\"{{top}}/src/generated.rs\"), text).unwrap();\n    }}\n}}\n"
    )
}

/// Its build script writes a tracked file, by two routes.
fn generating_sample() -> Project {
    Project::new(&[
        ("Cargo.toml", MANIFEST),
        (".cargo/config.toml", "[env]\nTOP = { value = '', relative = true }\n"),
        ("build.rs", &generator("first")),
        ("src/generated.rs", "pub fn first() {}\n"),
        ("src/lib.rs", USES_FIRST),
    ])
    .committed()
}

#[tokio::test]
async fn a_build_script_in_a_what_if_writes_nothing_in_the_project() {
    let project = generating_sample();
    let tools = project.open(CARGO_ONLY).await.tools();
    for _ in 0..2 {
        let draft = json!({"files": {"build.rs": generator("second")}});
        holds(&ask(&tools, "try_edit", draft).await, "unresolved import `generated::first`");
        assert_eq!(project.read("src/generated.rs"), "pub fn first() {}\n");
    }
}

#[test]
fn no_inherited_variable_leads_a_drafts_build_script_into_the_project() {
    let mut binary = Binary::new(generating_sample(), CARGO_ONLY);
    let root = binary.project.root.display().to_string();
    binary.env.extend([("PWD", root.clone()), ("PROJECT_DIR", root)]);
    let draft =
        generator("second").replace("CARGO_MANIFEST_DIR", "PWD").replace("TOP", "PROJECT_DIR");
    let answer = binary.run_with_input("check --stdin build.rs", draft.as_bytes());
    holds(&answer.stdout, "unresolved import `generated::first`");
    assert_eq!(binary.project.read("src/generated.rs"), "pub fn first() {}\n");
}

#[tokio::test]
async fn what_only_the_copy_lacks_is_not_blamed_on_a_draft() {
    let script = "fn main() {\n    if std::path::Path::new(\".git\").exists() {\n        \
        println!(\"cargo::rustc-env=HASH=1\");\n    }\n}\n";
    let main = "fn main() {\n    print!(env!(\"HASH\"));\n}\n";
    let project = sample(&[("build.rs", script), ("src/main.rs", main)]).committed();
    let draft = [("src/main.rs", Some(format!("\n{main}")))];
    let found = project.open(CARGO_ONLY).await.what_if(draft, AMPLE).await;
    assert_eq!((found.verdict, found.introduced), (Verdict::Incomplete, vec![]));
    holds(&found.notes[0].message, "does not build in a copy");
}

#[tokio::test]
async fn an_old_error_that_names_an_absolute_path_stays_old() {
    let code =
        "pub const A: &str = include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/gone\"));\n";
    let project = sample(&[("src/lib.rs", code)]);
    let draft = [("src/lib.rs", Some(format!("\n{code}")))];
    let found = project.open(CARGO_ONLY).await.what_if(draft, AMPLE).await;
    assert_eq!((found.introduced, found.fixed), (vec![], vec![]));
    holds(&found.notes[0].message, "an old error at src/lib.rs:2");
}

#[tokio::test]
async fn a_build_script_that_fails_only_in_the_copy_makes_no_old_error_new() {
    let package = |name| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    let project = Project::new(&[
        ("Cargo.toml", "[workspace]\nmembers = ['x', 'y']\nresolver = '2'\n"),
        ("x/Cargo.toml", &package("x")),
        ("x/src/lib.rs", "pub const X: u8 = \"old\";\n"),
        ("y/Cargo.toml", &package("y")),
        ("y/build.rs", "fn main() {\n    std::fs::metadata(\"../.git\").unwrap();\n}\n"),
        ("y/src/lib.rs", "pub const Y: u8 = \"old\";\n"),
    ])
    .committed();
    let agent = project.agent(CARGO_ONLY).await;
    agent.write("y/src/lib.rs", &(project.read("y/src/lib.rs") + "// note\n")).await;
    assert_eq!(agent.session.end_turn().await.findings, []);
}

#[tokio::test]
async fn a_build_script_in_a_baseline_writes_nothing_in_the_project() {
    let project = generating_sample();
    let agent = project.agent(CARGO_ONLY).await;
    // An earlier baseline leaves a copy of the script that need not run again by itself.
    told(&agent.replace("src/lib.rs", "first;", "fist;").await, "Edit src/lib.rs:2");
    told(&agent.write("src/lib.rs", USES_FIRST).await, "fixed 1");
    project.write("README.md", "With this, no baseline is remembered.");
    told(&agent.write("build.rs", &generator("second")).await, "Edit src/lib.rs:2");
    assert_eq!(project.read("src/generated.rs"), "pub fn second() {}\n");
    told(&agent.replace("src/lib.rs", "first", "second").await, "fixed 1");
    told(&agent.session.end_turn().await, "");
}

#[tokio::test]
async fn clippy_keeps_an_error_that_it_found_beside_a_baseline() {
    for (header, flags) in [("#![deny(clippy::all)]", ""), ("", ", '--', '-D', 'warnings'")] {
        let code = format!("{header}\npub fn one() -> u8 {{\n    1\n}}\n");
        let project = Project::new(&[("Cargo.toml", MANIFEST), ("src/lib.rs", &code)]);
        let command = format!("['cargo', 'clippy', '--workspace', '--all-targets'{flags}]");
        let config = format!("{CARGO_ONLY}\nservers.cargo-check.command = {command}");
        let agent = project.agent(&config).await;
        told(&agent.replace("src/lib.rs", "    1", "    return 1;").await, "Edit src/lib.rs:3");
        told(&agent.session.end_turn().await, "EarlierEdit src/lib.rs:3");
        let checked = project.open(&config).await.check(["."], AMPLE).await;
        let codes: Vec<_> = checked.diagnostics.iter().map(|it| it.code.as_deref()).collect();
        assert_eq!(codes, [Some("clippy::needless_return")]);
    }
}

#[tokio::test]
async fn a_what_if_sees_what_the_build_includes_from_packages() {
    let project = sample(&[
        ("node_modules/logo/logo.txt", "logo"),
        (
            "src/main.rs",
            "fn main() {\n    print!(include_str!(\"../node_modules/logo/logo.txt\"));\n}\n",
        ),
    ]);
    let draft =
        json!({"files": {"src/shapes.rs": "pub fn area(side: u32) -> u32 {\n    side\n}\n"}});
    let answer = ask(&project.open(CARGO_ONLY).await.tools(), "try_edit", draft).await;
    assert_eq!(answer, "Nothing was written. The change would introduce no errors or warnings.");
}

#[tokio::test]
async fn two_workspaces_take_turns_with_the_private_folder() {
    let project = sample(&[]);
    let try_name = async |name: &str| {
        let tools = project.open(CARGO_ONLY).await.tools();
        for _ in 0..3 {
            let text = format!("pub fn area(_: u32) -> u32 {{\n    {name}\n}}\n");
            let answer = ask(&tools, "try_edit", json!({"files": {"src/shapes.rs": text}})).await;
            holds(&answer, &format!("cannot find value `{name}`"));
        }
    };
    tokio::join!(try_name("one"), try_name("other"));
}
