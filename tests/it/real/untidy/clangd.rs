use serde_json::json;

use super::*;

/// A project with compile commands for its first file.
fn compiled(command: &str, files: &[(&str, &str)]) -> Project {
    let (project, file) = (with_servers(files), files[0].0);
    let entry = json!([{"directory": project.root, "file": file, "command": format!("{command} -c {file}")}]);
    project.write("compile_commands.json", entry.to_string());
    project
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn code_behind_a_macro() {
    let source = "#include \"a.h\"\n#ifdef EXTRA\nint extra(void) { return area() + 1; }\n#endif\n#ifdef _WIN32\nint w = 2;\n#endif\n";
    let project = compiled("cc", &[("a.c", source), ("a.h", "enum { A };\n#define area() A\n")]);
    let trial = Trial::of(&project, "cc -fsyntax-only -DEXTRA -Werror=implicit a.c").await;
    let report = trial.breaks("a.c", ("+ 1", "+ nope"), "a.c:3").await;
    holds(&report.to_string(), "[with -DEXTRA]");
    trial.breaks("a.h", ("area", "size"), "a.c:3").await;
    trial
        .cannot_check(
            "a.c",
            ("w = 2", "w = 3"),
            "a.c:6: not checked, since that code needs `_WIN32`",
        )
        .await;
    told(
        &trial
            .accepts("b.c", "#ifdef USE_CUDA\n#include <no_cuda.h>\ncudaError_t e;\n#endif\n")
            .await,
        "Incomplete",
    );
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_error_that_a_macro_rewords_is_told_once() {
    let source = "#include \"a.h\"\nint width(struct box *it) { return it->width; }\n#ifdef PREFIX\nint height(struct box *it) { return it->width; }\n#endif\n";
    let header = "#ifdef PREFIX\n#define box z_box\n#endif\nstruct box { int width; };\n";
    let project = compiled("cc", &[("a.c", source), ("a.h", header)]);
    let workspace = project.open("").await;
    let agent = project.agent_in(&workspace);
    agent.replace("a.h", "width", "size").await;
    let findings = agent.session.end_turn().await.findings;
    assert_eq!(findings.iter().map(|it| it.diagnostic.line).collect::<Vec<_>>(), [2, 4]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_error_in_a_template_is_shown_where_that_is_used() {
    let source = "#include <algorithm>\n#include <vector>\n#include \"box.hpp\"\nvoid f(std::vector<int> &v) {\n  std::sort(v.begin(), v.end());\n  Box<Sized>().count();\n}\n";
    let header = "struct Sized { int size(); };\ntemplate <class T> struct Box { T held; int count() { return held.size(); } };\n";
    let project = compiled("c++", &[("a.cpp", source), ("box.hpp", header)]);
    let trial = Trial::of(&project, "c++ -fsyntax-only a.cpp").await;
    trial.breaks("a.cpp", ("vector<int>", "vector<Sized>"), "a.cpp:5").await;
    trial.breaks("a.cpp", ("Box<Sized>", "Box<int>"), "a.cpp:6").await;
    trial.breaks("box.hpp", ("int size()", "int length()"), "a.cpp:6").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn included_text() {
    let project = compiled(
        "cc",
        &[
            ("a.c", "enum {\n#include \"names.inc\"\n};\nint a = RED;\nint old = 0;\n"),
            ("names.inc", "RED, BLUE\n"),
        ],
    );
    let trial = Trial::of(&project, "cc -fsyntax-only a.c").await;
    trial.breaks("names.inc", ("RED", "PINK"), "a.c:4").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn flags_that_only_gcc_knows() {
    let project = compiled("gcc -fconserve-stack -Wlogical-op -Werror", &[("a.c", "int a;\n")]);
    let trial = Trial::of(&project, "gcc -fconserve-stack -fsyntax-only *.c").await;
    told(&trial.accepts("b.c", "int b = 1;\n").await, "");
    trial.breaks("b.c", ("1", "nope"), "b.c:1").await;
}

/// clangd/vscode-clangd#629
#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_header_of_a_c_project_is_c() {
    let project = with_servers(&[("main.c", "int main(void) { return 0; }\n")]);
    let trial = Trial::of(&project, "cc -fsyntax-only $(ls *.c *.h)").await;
    trial.accepts("s.h", "#include <stdlib.h>\nstatic inline int *make(void) { int *new = malloc(4); return new; }\n").await;
}

/// gradbench/gradbench#517
#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_header_that_the_flags_of_cpp_do_not_fit() {
    let flags = (".clangd", "CompileFlags:\n  Add: [--std=c++17]\n");
    let project = with_servers(&[flags, ("a.cpp", "#include \"a.h\"\n"), ("a.h", "")]);
    let trial = Trial::of(&project, "c++ -fsyntax-only a.cpp").await;
    told(
        &trial.accepts("a.h", "#pragma once\nnamespace n { inline int f() { return 1; } }\n").await,
        "",
    );
    trial.breaks("a.h", ("return 1", "return nope"), "a.h:2").await;
}
