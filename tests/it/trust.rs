//! What a project may run.

use crate::support::binary::Binary;
use crate::support::{Project, write_executable};

/// A server that leaves a marker beside the project when it runs.
fn plant(binary: &Binary, path: &str, marker: &str) {
    let fake = env!("CARGO_BIN_EXE_aftercheck-fake-server");
    let marker = binary.project.outside.join(marker);
    let script = format!("touch {}; exec {fake} '{{\"channel\": \"pull\"}}'", marker.display());
    write_executable(&binary.project.root.join(path), &script);
}

fn has_run(binary: &Binary, marker: &str) -> bool {
    binary.project.outside.join(marker).exists()
}

fn with_a_command() -> Binary {
    let file = "[lsp.servers.toy]\ncommand = ['sh', 'tools/server']\nextensions = ['toy']\n";
    let binary = Binary::new(Project::new(&[(".aftercheck.toml", file), ("a.toy", "")]), "");
    plant(&binary, "tools/server", "first");
    binary
}

#[test]
fn a_projects_command_runs_only_while_its_content_is_trusted() {
    let binary = with_a_command();
    assert!(binary.write("a.toy", "error one").contains("`aftercheck trust`"));
    assert_eq!(binary.write("a.toy", "error two"), "");
    let refused = binary.run("trust");
    assert!(refused.code == 2 && refused.stderr.contains("--yes"), "{refused:?}");
    assert!(binary.run("check a.toy").code == 3 && !has_run(&binary, "first"));

    insta::assert_snapshot!(binary.run("trust --yes").stdout, @r#"
    ROOT asks to run these with your rights:
      servers.toy.command = ["sh","tools/server"]
      tools/server
    Trusted, until they change.
    "#);
    assert!(binary.write("a.toy", "error three").contains("ERROR [1:1] three"));
    let file = binary.project.read(".aftercheck.toml");
    binary.project.write(
        ".aftercheck.toml",
        format!("\u{feff}# Harmless.\n{file}first_wait_ms = 1\n").replace('\n', "\r\n"),
    );
    assert_eq!(binary.run("check a.toy").code, 1);

    binary.project.write(".aftercheck.toml", format!("{file}env.A = 'b'\n"));
    assert_eq!(binary.run("check a.toy").code, 3);
    binary.project.write(".aftercheck.toml", file);
    plant(&binary, "tools/server", "second");
    assert!(binary.run("check a.toy --no-daemon").code == 3 && !has_run(&binary, "second"));
}

#[test]
fn trust_can_be_taken_back_and_restricted_overrides_it() {
    let binary = with_a_command();
    binary.run("trust --yes");
    binary.configure("restricted = true");
    assert_eq!((binary.run("check a.toy").code, binary.run("trust --yes").code), (3, 2));
    binary.configure("");
    binary.run("trust --revoke");
    assert!(binary.run("check a.toy").code == 3 && !has_run(&binary, "first"));
}

#[test]
fn until_a_projects_executable_is_trusted_the_one_on_path_runs() {
    let config = "servers.toy = { command = ['toy-server'], extensions = ['toy'] }";
    let mut binary = Binary::new(Project::new(&[("a.toy", "")]), config);
    plant(&binary, "../bin/toy-server", "usual");
    plant(&binary, "node_modules/.bin/toy-server", "own");
    // The server's own helpers are not the project's to choose either.
    write_executable(&binary.project.root.join("tools/touch"), "exit 0");
    let (root, outside) = (binary.project.root.display(), binary.project.outside.display());
    binary.env.push(("PATH", format!("{root}/tools:{outside}/bin:/usr/bin:/bin")));

    let told = binary.write("a.toy", "error one");
    assert!(
        told.contains("ERROR") && told.contains("node_modules/.bin/toy-server is inside"),
        "{told}"
    );
    assert!(has_run(&binary, "usual") && !has_run(&binary, "own"));
    binary.project.shell("rm tools/touch");
    binary.run("trust --yes");
    assert!(binary.write("a.toy", "error two").contains("two") && has_run(&binary, "own"));

    plant(&binary, "node_modules/.bin/toy-server", "changed");
    assert!(binary.write("a.toy", "error three").contains("three") && !has_run(&binary, "changed"));
}

#[test]
fn a_link_out_of_the_project_needs_trust_too() {
    let config = "servers.toy = { command = ['toy-server'], extensions = ['toy'] }";
    let binary = Binary::new(Project::new(&[("a.toy", "")]), config);
    plant(&binary, "../elsewhere/.bin/toy-server", "linked");
    binary.project.shell("ln -s ../elsewhere node_modules");
    assert!(binary.run("check a.toy").code == 3 && !has_run(&binary, "linked"));
}

#[test]
fn a_nested_worktree_and_the_temporary_folder_get_no_more_trust() {
    let config = "servers.toy = { command = ['toy-server'], extensions = ['toy'] }";
    let mut binary = Binary::new(Project::new(&[("a.toy", "")]).committed(), config);
    binary.project.shell("git worktree add -q nested; mkdir ../scratch; touch ../scratch/a.toy");
    plant(&binary, "bin/toy-server", "outer");
    plant(&binary, "../scratch/node_modules/.bin/toy-server", "beside");
    binary.env.push(("PATH", format!("{}/bin:/usr/bin:/bin", binary.project.root.display())));
    assert!(binary.run("check --no-daemon nested/a.toy").code == 3 && !has_run(&binary, "outer"));
    binary.env.push(("TMPDIR", binary.project.outside.join("scratch").display().to_string()));
    binary.env.push(("PATH", "/usr/bin:/bin".to_owned()));
    assert!(
        binary.run("check --no-daemon ../scratch/a.toy").code == 3 && !has_run(&binary, "beside")
    );
}

#[test]
fn the_script_that_was_pinned_is_the_one_that_runs_at_any_root() {
    let binary = with_a_command();
    binary.run("trust --yes");
    let file = binary.project.read(".aftercheck.toml") + "root_markers = ['b.toy']\n";
    binary.project.write(".aftercheck.toml", file);
    binary.project.write("sub/b.toy", "");
    plant(&binary, "sub/tools/server", "other");
    assert!(binary.run("check sub/b.toy").code == 0 && !has_run(&binary, "other"));
}
