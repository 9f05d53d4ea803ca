use serde_json::json;

use super::*;

fn describe_build(project: &Project, folder: &str, sources: &str, flags: &[&str]) {
    let (directory, file) = (project.root.join(folder), project.root.join(sources));
    let flags = flags.iter().map(|flag| flag.replace("ROOT", project.root.to_str().unwrap()));
    let arguments: Vec<_> =
        ["cc".to_owned()].into_iter().chain(flags).chain([file.display().to_string()]).collect();
    let database = json!([{"directory": directory, "file": file, "arguments": arguments}]);
    project.write(&format!("{folder}/compile_commands.json"), database.to_string());
}

const MAIN: &str = "#include <api.h>\nint a = SIZE;\nint b = FLAG;\nint old = oops;\n";

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn compile_commands_in_a_build_folder() {
    for (folder, source, ignored) in [
        ("lib/build", "lib/src/main.c", "build"),
        ("lib/cmake-build-debug", "lib/src/main.cpp", ""),
        ("lib/build/linux/x64/debug", "lib/src/main.c", "build"),
        ("lib/out/build/x64", "lib/src/main.c", "out"),
    ] {
        let project = with_servers(&[
            (".gitignore", ignored),
            (source, MAIN),
            ("lib/headers/api.h", "enum { SIZE };\n"),
        ]);
        describe_build(&project, folder, source, &["-IROOT/lib/headers", "-DFLAG=1"]);
        breaks_its_siblings(&project, "lib/headers/api.h", "SIZE", &[(source, 2)]).await;
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_header_of_one_project_breaks_another() {
    let project =
        with_servers(&[("app/main.c", MAIN), ("lib/api.h", "enum { SIZE };\n"), ("lib/lib.c", "")]);
    describe_build(&project, "lib/build", "lib/lib.c", &[]);
    describe_build(&project, "app/build", "app/main.c", &["-IROOT/lib", "-DFLAG=1"]);
    breaks_its_siblings(&project, "lib/api.h", "SIZE", &[("app/main.c", 2)]).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn without_compile_commands_the_guess_is_said_once_instead_of_its_errors() {
    let project =
        with_servers(&[(".gitignore", "build"), ("headers/api.h", "typedef int size;\n")]);
    let workspace = project.open("").await;
    let agent = project.agent_in(&workspace);
    let wall = "#include \"api.h\"\nsize a;\nsize b;\n";
    let report = agent.write("src/a.c", wall).await;
    told(&report, "Incomplete");
    assert!(report.to_string().contains("compile_commands.json"), "{report}");
    let report = agent.write("src/b.c", wall).await;
    assert!(report.is_empty() && !report.verdict.is_complete(), "{report}");
    told(&agent.write("src/c.c", "int c = oops;\n").await, "Edit src/c.c:1");
    told(
        &agent.write("src/d.c", &wall.replace("api", "misspelt")).await,
        "Edit src/d.c:1, Incomplete",
    );

    describe_build(&project, "build", "src/a.c", &["-IROOT/headers"]);
    let checked = workspace.check(["src/a.c"], AMPLE).await;
    assert!(checked.verdict.is_complete() && checked.notes.is_empty(), "{checked:?}");
}
