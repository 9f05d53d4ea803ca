use super::*;

fn modules(app_needs: &str) -> Project {
    with_servers(&[
        ("core/go.mod", "module example.test/core\n\ngo 1.21\n"),
        ("core/core.go", "package core\n\nfunc Area() {}\n"),
        ("app/go.mod", &format!("module example.test/app\n\ngo 1.21\n{app_needs}")),
        (
            "app/main.go",
            "package main\nimport \"example.test/core\"\nfunc main() { core.Area() }\nvar old int = \"\"\n",
        ),
        ("alone/go.mod", "module example.test/alone\n\ngo 1.21\n"),
        ("alone/a.go", "package alone\nvar Area int = \"\"\n"),
    ])
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn modules_in_a_go_work_file_and_one_outside_it() {
    let project = modules("");
    project.write("go.work", "go 1.21\n\nuse (\n\t./core\n\t./app\n)\n");
    breaks_its_siblings(&project, "core/core.go", "Area", &[("app/main.go", 3)]).await;
    let agent = project.agent("").await;
    broke(&agent.write("alone/b.go", "package alone\nvar B = oops\n").await, &[("alone/b.go", 2)]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn modules_joined_by_replace() {
    let project =
        modules("require example.test/core v0.0.0\nreplace example.test/core => ../core\n");
    breaks_its_siblings(&project, "core/core.go", "Area", &[("app/main.go", 3)]).await;
    let agent = project.agent("").await;
    told(&agent.replace("core/core.go", "{}", "{ oops() }").await, "Edit core/core.go:3");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_module_that_go_work_leaves_out_is_still_a_sibling() {
    let project =
        modules("require example.test/core v0.0.0\nreplace example.test/core => ../core\n");
    project.write("go.work", "go 1.21\nuse ./core // not ./app\n");
    breaks_its_siblings(&project, "core/core.go", "Area", &[("app/main.go", 3)]).await;
}
