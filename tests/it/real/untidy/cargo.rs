use super::*;

const CHECK: &str = "cargo check --offline --target-dir ../judge";

fn package(manifest: &str, library: &str) -> Project {
    let manifest = format!("[package]\nname = 'm'\nedition = '2021'\n{manifest}");
    Project::new(&[("Cargo.toml", &manifest), ("src/lib.rs", library)])
}

#[tokio::test]
async fn code_behind_a_feature() {
    let library = "pub fn area() -> u8 { 1 }\n#[cfg(feature = \"extra\")]\npub fn extra() -> u8 {\n    2\n}\n#[cfg(feature = \"extra\")]\nmod more;\n";
    let project = package("[features]\nextra = []\n", library);
    project.write("src/more.rs", "pub fn more() -> u8 { crate::area() + 3 }\n");
    let trial = Trial::of(&project, &format!("{CHECK} --all-features")).await;
    let report = trial.breaks("src/lib.rs", ("    2", "    \"\""), "src/lib.rs:4").await;
    holds(&report.to_string(), "[with -p m --features=extra]");
    trial.breaks("src/more.rs", ("3", "nope"), "src/more.rs:1").await;
    trial.breaks("src/lib.rs", ("area", "size"), "src/more.rs:1").await;
    told(&trial.accepts("src/more.rs", "pub fn more() {}\n").await, "");

    let (workspace, broken) = (project.open("").await, library.replace("    2", "    \"\""));
    assert_eq!(
        workspace
            .what_if([("src/lib.rs", Some(broken.clone()))], AMPLE)
            .await
            .introduced
            .iter()
            .filter(|it| it.is_error())
            .count(),
        1
    );
    project.write("src/lib.rs", broken);
    assert_eq!(
        workspace
            .check(["src/lib.rs"], AMPLE)
            .await
            .diagnostics
            .iter()
            .filter(|it| it.is_error())
            .count(),
        1
    );
}

#[tokio::test]
async fn a_feature_beside_another_flag_or_for_what_is_derived() {
    let library = "#[cfg(any(feature = \"x\", docsrs))]\npub const A: u8 = 1;\n#[cfg_attr(feature = \"x\", derive(Clone))]\npub struct S {\n    pub a: u16,\n}\n";
    let project = package("[features]\nx = []\n", library);
    let trial = Trial::of(&project, &format!("{CHECK} --all-features")).await;
    trial.breaks("src/lib.rs", ("= 1", "= 'a'"), "src/lib.rs:2").await;
    trial.breaks("src/lib.rs", ("u16", "std::fs::File"), "src/lib.rs:5").await;
}

#[tokio::test]
async fn an_example_that_needs_a_feature() {
    let project = package(
        "[features]\nx = []\n[[example]]\nname = 'e'\nrequired-features = ['x']\n",
        "pub fn area() {}\n",
    );
    project.write("examples/e.rs", "fn main() { m::area() }\n");
    let trial = Trial::of(&project, &format!("{CHECK} --all-features --examples")).await;
    trial.breaks("src/lib.rs", ("area", "size"), "examples/e.rs:1").await;
}

#[tokio::test]
async fn the_combination_that_ci_names_is_preferred() {
    let library = "#[cfg(feature = \"a\")]\npub fn a() -> u8 { b() + 1 }\n#[cfg(feature = \"b\")]\npub fn b() -> u8 { 2 }\n";
    let project = package("[features]\na = []\nb = []\n", library);
    project.write(".github/workflows/ci.yml", workflow("cargo test --features a,b"));
    let trial = Trial::of(&project, &format!("{CHECK} --features a,b")).await;
    trial.breaks("src/lib.rs", ("+ 1", "+ nope"), "src/lib.rs:2").await;
}

#[tokio::test]
async fn a_default_feature_that_ci_turns_off() {
    let library =
        "#[cfg(feature = \"std\")]\npub fn rich() -> u8 { 1 }\npub fn plain() -> u8 { 2 }\n";
    let project = package("[features]\ndefault = ['std']\nstd = []\n", library);
    project.write(".github/workflows/ci.yml", workflow("cargo check --no-default-features"));
    let trial = Trial::of(&project, &format!("{CHECK} --no-default-features")).await;
    trial.breaks("src/lib.rs", ("{ 2 }", "{ rich() }"), "src/lib.rs:3").await;
}

#[tokio::test]
async fn only_the_default_feature_in_question_is_turned_off() {
    let project = package(
        "[features]\ndefault = ['std', 'colour']\nstd = []\ncolour = []\n",
        "#[cfg(not(feature = \"std\"))]\ncompile_error!(\"needs std\");\n\
         #[cfg(not(feature = \"colour\"))]\npub const A: u8 = 1;\n",
    );
    let trial = Trial::of(&project, &format!("{CHECK} --no-default-features -F std")).await;
    trial.breaks("src/lib.rs", ("= 1", "= '1'"), "src/lib.rs:4").await;
}

#[tokio::test]
async fn a_name_concerns_only_the_packages_that_depend_on_its_own() {
    let manifest = |name: &str, rest: &str| {
        format!("package = {{ name = '{name}', edition = '2021' }}\nfeatures.x = []\n{rest}")
    };
    let project = Project::new(&[
        ("Cargo.toml", "workspace = { members = ['a', 'user', 'other'], resolver = '2' }"),
        ("a/Cargo.toml", &manifest("a", "")),
        ("a/src/lib.rs", "pub fn area() {}\n"),
        ("user/Cargo.toml", &manifest("user", "dependencies.a.path = '../a'")),
        ("user/src/lib.rs", "#[cfg(feature = \"x\")]\npub use a::area;\n"),
        ("other/Cargo.toml", &manifest("other", "")),
        ("other/src/lib.rs", "#[cfg(target_os = \"haiku\")]\npub fn area() {}\n"),
    ]);
    let trial = Trial::of(&project, &format!("{CHECK} --all-features")).await;
    told(
        &trial.breaks("a/src/lib.rs", ("area", "size"), "user/src/lib.rs:2").await,
        "Edit user/src/lib.rs:2",
    );
}

#[tokio::test]
async fn a_configuration_that_never_compiled_is_nobodys_fault() {
    let library = "#[cfg(feature = \"old\")]\nmod old {\n    fn f() -> u8 { \"\" }\n    fn g() -> u8 { 1 }\n}\n";
    let project = package("[features]\nold = []\n", library);
    let trial = Trial::of(&project, CHECK).await;
    trial
        .cannot_check(
            "src/lib.rs",
            ("{ 1 }", "{ 'a' }"),
            "does not compile here with `-p m --features=old`",
        )
        .await;
}

#[tokio::test]
async fn a_configuration_that_an_earlier_edit_broke_is_checked_once_that_is_mended() {
    let library =
        "pub fn f() -> u8 { 1 }\n#[cfg(feature = \"extra\")]\npub fn g() -> u8 {\n    2\n}\n";
    for (gated, expected) in [("    3", ""), ("    'b'", "EarlierEdit src/lib.rs:4")] {
        let project = package("[features]\nextra = []\n", library);
        let trial = Trial::of(&project, &format!("{CHECK} --all-features")).await;
        told(&trial.agent.replace("src/lib.rs", "{ 1 }", "{ 'a' }").await, "Edit src/lib.rs:1");
        let report = trial.agent.replace("src/lib.rs", "    2", gated).await;
        assert_eq!((report.to_string().as_str(), report.verdict), ("", Verdict::Incomplete));
        trial.agent.replace("src/lib.rs", "{ 'a' }", "{ 1 }").await;
        trial.builds(expected.is_empty());
        told(&trial.agent.session.end_turn().await, expected);
    }
}

#[tokio::test]
async fn no_later_turn_waits_for_a_configuration_that_never_compiled() {
    let library = "#[cfg(feature = \"old\")]\nmod old {\n    fn f() -> u8 { \"\" }\n    fn g() -> u8 { 1 }\n}\n";
    let project = package("[features]\nold = []\n", library);
    let hold = project.outside.join("hold");
    project.write(
        "build.rs",
        format!(
            "fn main() {{\n    while cfg!(feature = \"old\") && std::path::Path::new({:?}).exists() {{ std::thread::sleep(std::time::Duration::from_millis(20)) }}\n}}\n",
            hold.to_str().unwrap()
        ),
    );
    let trial = Trial::of(&project, CHECK).await;
    trial.cannot_check("src/lib.rs", ("{ 1 }", "{ 2 }"), "does not compile here").await;
    project.write("../hold", "");
    trial.agent.session.begin_turn().await;
    let edit = trial.agent.replace("src/lib.rs", "{ 2 }", "{ 3 }").await;
    let end = trial.agent.session.end_turn().await;
    project.shell("rm ../hold");
    for report in [edit, end] {
        assert_eq!((report.to_string().as_str(), report.verdict), ("", Verdict::Incomplete));
    }
}

#[tokio::test]
async fn code_for_a_target_that_is_not_installed() {
    let project = package("", "#[cfg(target_os = \"haiku\")]\npub fn f() -> u8 {\n    1\n}\n");
    let trial = Trial::of(&project, CHECK).await;
    trial
        .cannot_check(
            "src/lib.rs",
            ("    1", "    2"),
            "src/lib.rs:3: not checked, since that code needs `target_os=haiku`",
        )
        .await;
}

#[tokio::test]
#[ignore = "needs another target's standard library: run `cargo xtask test`"]
async fn code_for_a_target_that_is_installed() {
    let project = package("", "#[cfg(target_arch = \"wasm32\")]\npub fn f() -> u8 {\n    1\n}\n");
    let path = format!("{}/tools/oldest-compiled/bin:/usr/bin:/bin", home());
    let mut trial =
        Trial::of(&project, &format!("PATH={path} {CHECK} --target wasm32-unknown-unknown")).await;
    trial.agent = project.agent(&format!("servers.cargo-check.env.PATH = '{path}'")).await;
    trial.breaks("src/lib.rs", ("    1", "    \"\""), "src/lib.rs:3").await;
}

#[tokio::test]
async fn included_files_whether_or_not_git_ignores_them() {
    let library = "pub const A: &str = include_str!(\"../a.txt\");\npub const B: u8 = include!(\"b.in\");\nmod made;\npub use made::C;\n";
    let project = package("", library);
    project.shell("echo a > a.txt; echo 1 > src/b.in; echo 'pub struct C;' > src/made.rs; echo made.rs > .gitignore");
    let project = project.committed();
    let trial = Trial::of(&project, CHECK).await;
    trial.breaks_by("mv a.txt ..", "mv ../a.txt .", "src/lib.rs:1").await;
    trial.breaks("src/b.in", ("1", "'a'"), "src/b.in:1").await;
    trial.breaks_by("sed -i s/C/D/ src/made.rs", "sed -i s/D/C/ src/made.rs", "src/lib.rs:4").await;
    told(&trial.agent.write("notes.txt", "a").await, "Unchecked");
}

#[tokio::test]
async fn a_file_that_only_the_build_shows_to_be_read() {
    let library = "macro_rules! take { ($it:literal) => { include!($it) }; }\npub const A: u8 = take!(\"a.txt\") + 0;\n";
    let project = package("", library);
    project.write("src/a.txt", "1\n");
    let trial = Trial::of(&project, CHECK).await;
    trial.accepts("src/lib.rs", &format!("{library}\n")).await;
    trial.breaks("src/a.txt", ("1", "nope"), "src/a.txt:1").await;
}

#[tokio::test]
async fn a_new_binary_without_the_standard_library() {
    let project = package("[profile.dev]\npanic = 'abort'\n", "");
    let trial = Trial::of(&project, CHECK).await;
    let text = "#![no_std]\n#![no_main]\n#[panic_handler]\nfn panic(_: &core::panic::PanicInfo) -> ! { loop {} }\n";
    told(&trial.accepts("src/bin/bare.rs", text).await, "");
    trial.breaks("src/bin/bare.rs", ("loop {}", "nope"), "src/bin/bare.rs:4").await;
    trial.breaks("src/bin/bare.rs", ("#![no_std]", ""), "src/bin/bare.rs:4").await;
}

#[tokio::test]
async fn a_lock_file_that_chooses_another_release() {
    let project = package("[dependencies]\nd = '1'", "pub use d::added;\n");
    let source = "source = { crates-io.replace-with = 'here', here.directory = '../vendor' }";
    project.write(".cargo/config.toml", source);
    for (version, text) in [("1.0.0", ""), ("1.1.0", "pub fn added() {}")] {
        let write = |name, text: &str| project.write(&format!("../vendor/{version}/{name}"), text);
        write("Cargo.toml", &format!("package = {{ name = 'd', version = '{version}' }}"));
        write("src/lib.rs", text);
        write(".cargo-checksum.json", r#"{"files": {}}"#);
    }
    let trial = Trial::of(&project, CHECK).await;
    told(&trial.accepts("src/lib.rs", "pub use d::added as a;\n").await, "");
    let choose = |version| format!("sed -i 's/1[.].[.]0/{version}/' Cargo.lock");
    trial.breaks_by(&choose("1.0.0"), &choose("1.1.0"), "src/lib.rs:1").await;
    let report = trial.agent.run("echo '<<<<<<< ours' >> Cargo.lock").await;
    trial.builds(false);
    told(&report, "Incomplete");
    holds(&report.to_string(), "failed to parse lock file");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn the_lock_file_gets_no_version_that_was_chosen_offline() {
    let project = package("[dependencies]\n", "");
    let trial = Trial::of(&project, CHECK).await;
    let lock_file = project.read("Cargo.lock");
    // This crate depends on it, so it is downloaded.
    told(
        &trial
            .agent
            .replace("Cargo.toml", "[dependencies]", "[dependencies]\nstrsim = '0.11'")
            .await,
        "",
    );
    told(
        &trial.agent.write("src/lib.rs", "pub use strsim::{jaro, nope};\n").await,
        "Edit src/lib.rs:1",
    );
    assert_eq!(project.read("Cargo.lock"), lock_file);
}

#[tokio::test]
async fn a_build_script_that_hangs_is_given_up_on() {
    let project = package("", "");
    project.write("build.rs", "fn main() { loop { std::thread::park() } }\n");
    let report = project.agent("hang_limit_ms = 3000").await.write("src/lib.rs", "\n").await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "a build script or a macro may hang");
}

#[tokio::test]
async fn a_member_that_cannot_be_built_here_spoils_no_other() {
    let project = package("[workspace]\nmembers = ['b', 'gui']\n", "pub struct Side(pub u8);\n");
    let manifest = |name: &str, more: &str| {
        format!("[package]\nname = '{name}'\nedition = '2021'\n[dependencies]\n{more}\n")
    };
    let system = project.outside.join("system");
    project.write("../system/Cargo.toml", manifest("system", ""));
    project.write("../system/src/lib.rs", "");
    project.write("../system/build.rs", "fn main() { panic!(\"gtk was not found\") }");
    project.shell(
        "cd ../system; git init -q; git add -A; git -c user.name=a -c user.email=a@b commit -qm a",
    );
    let from_git = format!("system.git = 'file://{}'", system.display());
    project.write("gui/Cargo.toml", manifest("gui", &format!("m.path = '..'\n{from_git}")));
    project.write("gui/src/lib.rs", "pub use m::Side;\n");
    project.write("b/Cargo.toml", manifest("b", "m.path = '..'"));
    project.write("b/src/lib.rs", "pub const SIDE: m::Side = m::Side(1);\n");
    project.shell("CARGO_HOME=$PWD/../cargo cargo fetch -q");
    let home =
        format!("servers.cargo-check.env.CARGO_HOME = '{}/cargo'", project.outside.display());
    let agent = project.agent(&home).await;

    told(&agent.replace("src/lib.rs", "u8", "bool").await, "Edit b/src/lib.rs:1");
    let report = agent.replace("src/lib.rs", "bool", "u16").await;
    told(&report, "fixed 1, Incomplete");
    holds(
        &report.to_string(),
        "gui/src/lib.rs: the build script of system fails: gtk was not found",
    );
    let report = agent.replace("src/lib.rs", "u16", "u32").await;
    assert!(report.is_empty() && report.verdict == Verdict::Incomplete, "{report}");
    for (from, to) in [("Side", "Side as A"), ("as A", "as B")] {
        let report = agent.replace("gui/src/lib.rs", from, to).await;
        holds(&report.to_string(), "the build script of system fails");
    }
    told(&agent.session.end_turn().await, "Incomplete");
}

#[tokio::test]
async fn unit_tests_that_a_build_script_has_stopped_are_not_called_clean() {
    let project = package("[workspace]\nmembers = ['b']\n[dev-dependencies]\nb.path = 'b'\n", "");
    project.write("b/Cargo.toml", "[package]\nname = 'b'\nedition = '2021'\n");
    project.write("b/src/lib.rs", "");
    project.write("b/build.rs", "fn main() { panic!(\"protoc was not found\") }");
    let agent = project.agent("").await;
    let report = agent.write("src/lib.rs", "#[test]\nfn a() { nowhere(); }\n").await;
    holds(&report.to_string(), "cargo-check: src/lib.rs: the build script of b fails: protoc");
}

#[tokio::test]
async fn a_named_target_and_the_newer_layout_of_the_build_folder() {
    let project = package("", "mod a;\n");
    project.write("src/a.rs", "const _: u8 = 1;\n");
    project.shell("mkdir .cargo; echo \"build.target = '$(rustc -vV | sed -n 's/host: //p')'\" > .cargo/config.toml");
    let layout = "servers.cargo-check.env = { RUSTC_BOOTSTRAP = '1', CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT = 'true' }";
    for config in ["", layout] {
        project.shell("rm -rf ../state");
        let agent = project.agent(config).await;
        told(&agent.replace("src/a.rs", "1", "1 + 1").await, "");
        told(&agent.write("src/b.rs", &format!("// {config}")).await, "Incomplete");
    }
}

#[tokio::test]
async fn a_delimiter_that_is_not_closed_is_told_where_cargo_prints_it() {
    let project = package("", "pub fn area() {\n    drop(1);\n\n    drop(2);\n}\n");
    let trial = Trial::of(&project, CHECK).await;
    trial.breaks("src/lib.rs", ("(1)", "(1"), "src/lib.rs:2").await;
}

fn two_members() -> Project {
    let project = package("[workspace]\nmembers = ['b']\n[features]\n[dependencies]\n", "");
    project.write("b/Cargo.toml", "[package]\nname = 'b'\nedition = '2021'\n[dependencies]\n");
    project.write("b/src/lib.rs", "");
    project
}

#[tokio::test]
async fn a_manifest_that_cargo_rejects_is_an_error() {
    let project = two_members();
    let trial = Trial::of(&project, &format!("{CHECK} --workspace --all-targets")).await;
    for (manifest, table, added, place) in [
        ("Cargo.toml", "[features]", "x = ['nope']", "Cargo.toml:7"),
        ("Cargo.toml", "[dependencies]", "b.path = 'c'", "Cargo.toml:8"),
        ("Cargo.toml", "[dependencies]", "b = { path = 'b', version = '2' }", "Cargo.toml:8"),
        ("Cargo.toml", "[dependencies]", "b = { path = 'b', features = ['z'] }", "Cargo.toml:8"),
        ("Cargo.toml", "[dependencies]", "[[test]]\nname = 't'\npath = 't.rs'", "Cargo.toml:9"),
        ("b/Cargo.toml", "[dependencies]", "x = 5", "b/Cargo.toml:5"),
        ("b/Cargo.toml", "[dependencies]", "x.workspace = true", "b/Cargo.toml:5"),
        ("b/Cargo.toml", "[dependencies]", "[lints]\nworkspace = true", "b/Cargo.toml:5"),
    ] {
        trial.breaks(manifest, (table, &format!("{table}\n{added}")), place).await;
    }
    trial.breaks("Cargo.toml", ("['b']", "['b', 'c']"), "Cargo.toml:1").await;
    trial.breaks_by("mv b/src/lib.rs ..", "mv ../lib.rs b/src", "b/Cargo.toml:1").await;
}

#[tokio::test]
async fn what_is_edited_while_a_manifest_is_rejected_is_checked_once_that_is_mended() {
    let project = two_members();
    project.write("b/src/lib.rs", "pub fn old() -> u8 { \"\" }\n");
    let agent = project.agent("").await;
    let (sound, broken) = ("[features]", "[features]\nx = ['nope']");
    told(&agent.replace("Cargo.toml", sound, broken).await, "Edit Cargo.toml:7");
    let report = agent.write("src/lib.rs", "pub use nowhere::*;\n").await;
    holds(&report.to_string(), "src/lib.rs: cargo rejects Cargo.toml: feature `x` includes `nope`");
    agent.replace("Cargo.toml", broken, sound).await;
    told(&agent.session.end_turn().await, "EarlierEdit src/lib.rs:1");
}

#[tokio::test]
async fn a_manifest_that_was_rejected_before_is_named_and_sends_nobody_back() {
    let project = two_members();
    project.write("Cargo.toml", project.read("Cargo.toml") + "x = 5\n");
    let agent = project.agent("").await;
    for report in [
        agent.replace("Cargo.toml", "[features]", "[features]\ny = []").await,
        agent.write("src/lib.rs", "pub struct A;\n").await,
        agent.session.end_turn().await,
    ] {
        told(&report, "Incomplete");
        holds(&report.to_string(), "cargo rejects Cargo.toml: invalid type");
    }
}

#[tokio::test]
async fn code_that_a_macro_of_the_crate_puts_under_a_condition() {
    let library = "#[macro_use]\nmod conditions;\ncfg_extra! {\n    pub mod more;\n    pub const A: u8 = 2;\n}\n\
        cfg_haiku! {\n    pub const B: u8 = 4;\n}\n";
    let project = package("[features]\nextra = []\n", library);
    let definition = |name, condition| {
        format!(
            "macro_rules! {name} {{\n($($item:item)*) => {{ $( #[cfg({condition})] $item )* }}\n}}\n"
        )
    };
    let haiku = definition("cfg_haiku", "any(docsrs, target_os = \"haiku\")");
    project.write("src/conditions.rs", definition("cfg_extra", "feature = \"extra\"") + &haiku);
    project.write("src/more.rs", "pub const C: u8 = 3;\n");
    let trial = Trial::of(&project, &format!("{CHECK} --all-features")).await;
    trial.breaks("src/lib.rs", ("= 2", "= \"\""), "src/lib.rs:5").await;
    trial.breaks("src/more.rs", ("3", "nope"), "src/more.rs:1").await;
    told(&trial.accepts("src/more.rs", "pub fn more() {}\n").await, "");
    let report = trial.agent.replace("src/lib.rs", "= 4", "= nope").await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "target_os=haiku");
}

#[tokio::test]
async fn a_module_of_tests_that_require_a_feature() {
    let test = "[[test]]\nname = 'a'\nrequired-features = ['extra']\n";
    let project = package(&format!("[features]\nextra = []\n{test}"), "");
    project.write("tests/a.rs", "pub mod support;\n");
    project.write("tests/b.rs", "");
    project.write("tests/support/mod.rs", "pub const A: u8 = 1;\n");
    let trial = Trial::of(&project, &format!("{CHECK} --all-features --all-targets")).await;
    trial.breaks("tests/support/mod.rs", ("1", "nope"), "tests/support/mod.rs:1").await;
    told(&trial.accepts("tests/support/mod.rs", "pub const A: u8 = 2;\n").await, "");
}

#[tokio::test]
async fn a_module_with_a_path_of_its_own_in_a_binary_that_requires_a_feature() {
    let binary = "[[bin]]\nname = 'a'\nrequired-features = ['extra']\n";
    let project = package(&format!("[features]\nextra = []\n{binary}"), "");
    project.write("src/bin/a/main.rs", "#[path = \"parts/one.rs\"]\npub mod two;\nfn main() {}\n");
    project.write("src/bin/a/parts/one.rs", "pub const A: u8 = 1;\n");
    let trial = Trial::of(&project, &format!("{CHECK} --all-features")).await;
    trial.breaks("src/bin/a/parts/one.rs", ("1", "nope"), "src/bin/a/parts/one.rs:1").await;
}

#[tokio::test]
async fn a_test_needs_no_required_features_if_the_project_always_names_them() {
    let library = "#[cfg(feature = \"extra\")]\npub fn extra() -> u8 { 1 }\n";
    let test = "#[test]\nfn a() {\n    assert_eq!(m::extra(), 1);\n}\n";
    let with_the_command = |command: &str| {
        let project = package("[features]\nextra = []\n", library);
        project.write("Makefile", format!("test:\n\tcargo test --all-features\n\t{command}\n"));
        project
    };
    let project = with_the_command("cargo check");
    let trial = Trial::of(&project, &format!("{CHECK} --all-features --all-targets")).await;
    told(&trial.accepts("tests/a.rs", test).await, "");
    trial.breaks("tests/a.rs", ("extra()", "extra(2)"), "tests/a.rs:3").await;
    trial.breaks("src/lib.rs", ("fn extra", "fn more"), "tests/a.rs:3").await;

    let project = with_the_command("cargo test");
    let trial = Trial::of(&project, &format!("{CHECK} --all-targets")).await;
    trial.is_broken(&trial.agent.write("tests/a.rs", test).await, "Edit tests/a.rs:3").await;
}

#[tokio::test]
async fn a_feature_of_a_package_that_uses_another_release_of_itself() {
    let manifest =
        "[features]\nextra = []\n[dev-dependencies]\nold = { package = 'm', version = '0' }";
    let project = package(manifest, "#[cfg(feature = \"extra\")]\npub const A: u8 = 1;\n");
    let source = "source = { crates-io.replace-with = 'here', here.directory = '../vendor' }";
    project.write(".cargo/config.toml", source);
    project.write("../vendor/m/Cargo.toml", "package = { name = 'm', version = '0.0.0' }");
    project.write("../vendor/m/src/lib.rs", "");
    project.write("../vendor/m/.cargo-checksum.json", r#"{"files": {}}"#);
    let trial = Trial::of(&project, &format!("{CHECK} --all-features")).await;
    trial.breaks("src/lib.rs", ("1", "nope"), "src/lib.rs:2").await;
}
