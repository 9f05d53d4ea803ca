use super::*;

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
