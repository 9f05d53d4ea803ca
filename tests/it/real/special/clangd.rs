use super::*;

/// Files are built side by side, so a mistake shows only in some rounds.
#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_draft_of_a_header_holds_for_every_file_that_is_checked_with_it() {
    let project = with_servers(&[("compile_flags.txt", "-xc\n")]);
    let texts = |name: &str| {
        let users =
            ["a.c", "b.c", "c.c"].map(|it| (it, format!("#include \"b.h\"\nchar a[{name}];\n")));
        users.into_iter().chain([("b.h", format!("#define {name} 3\n"))]).collect::<Vec<_>>()
    };
    for (file, text) in texts("TOP") {
        project.write(file, text);
    }
    let workspace = project.open("").await;
    for round in 0..40 {
        let drafts = texts(&format!("MOST{round}")).into_iter().map(|(file, it)| (file, Some(it)));
        let found = workspace.what_if(drafts, AMPLE).await;
        assert_eq!((found.introduced, found.verdict), (vec![], aftercheck::Verdict::Proven));
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn other_files() {
    breaks_the_user(
        &samples::clangd(),
        "shapes.h",
        &[("int area", "int size", &[3]), ("int side", "int side, int by", &[3])],
    )
    .await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_header_breaks_cpp_through_another_headers_macro() {
    let project = with_servers(&[
        ("inner.hpp", "struct Box {\n  int width() const;\n};\n"),
        ("outer.hpp", "#include \"inner.hpp\"\n#define WIDTH(box) (box).width()\n"),
        (
            "main.cpp",
            "#include \"outer.hpp\"\ntemplate <class T> T make();\nint x = WIDTH(make<struct Box>());\n",
        ),
    ]);
    broke(
        &project.agent("").await.replace("inner.hpp", "width", "breadth").await,
        &[("main.cpp", 3)],
    );
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn the_body_of_a_function_in_a_header_is_checked() {
    let project = with_servers(&[
        ("one.h", "static inline int one(void) {\n  return 1;\n}\n"),
        ("main.c", "#include \"one.h\"\nint main(void) { return one(); }\n"),
    ]);
    let agent = project.agent("").await;
    broke(&agent.replace("one.h", "1", "nope").await, &[("one.h", 2)]);
    mended(&agent.replace("one.h", "nope", "1").await);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_header_that_relies_on_its_includer_gets_only_true_errors() {
    let project = with_servers(&[
        ("box.h", "struct box {\n  length width;\n};\n#ifndef NOT_A_GUARD\n#endif\n"),
        ("main.c", "typedef int length;\n#include \"box.h\"\n"),
    ]);
    let workspace = project.open("").await;
    assert_eq!(workspace.check(["."], AMPLE).await.diagnostics, []);
    let agent = project.agent_in(&workspace);
    told(&agent.replace("box.h", "};", "  length height;\n};").await, "");
    broke(
        &agent.replace("box.h", "length height", "lenght height").await,
        &[("box.h", 3), ("main.c", 2)],
    );
    mended(&agent.replace("box.h", "lenght", "length").await);
    let report = agent.replace("main.c", "int length", "int size").await;
    assert!(report.to_string().contains("In box.h:2: unknown type name 'length'"), "{report}");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn new_compile_commands_take_effect_and_the_error_cap_is_admitted() {
    let project = with_servers(&[("a.c", "#ifdef STRICT\nint x = oops;\n#endif\n")]);
    let commands = |flag| {
        serde_json::json!([{"directory": project.root, "file": "a.c", "arguments": ["cc", flag, "a.c"]}]).to_string()
    };
    project.write("compile_commands.json", commands("-c"));
    let workspace = project.open("").await;
    let checked = workspace.check(["."], AMPLE).await;
    assert_eq!(checked.diagnostics, []);
    assert!(checked.notes.iter().any(|it| it.message.contains("needs `-DSTRICT`")), "{checked:?}");
    let agent = project.agent_in(&workspace);
    broke(&agent.write("compile_commands.json", &commands("-DSTRICT")).await, &[("a.c", 2)]);
    let report = agent
        .write(
            "a.c",
            &(0..30).map(|n| format!("int x{n} = oops{n};\n")).collect::<Vec<_>>().concat(),
        )
        .await;
    assert!(
        report.to_string().contains("incomplete: clangd: a.c: clang stopped at its limit"),
        "{report}"
    );
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_kept_preamble_hides_no_change_to_what_it_includes() {
    let project = with_servers(&[("compile_flags.txt", "-I../system\n"), ("part.c", "int b0;\n")]);
    let write_header = |round: usize| {
        let text = format!("#include <stdio.h>\nint a{round};{}\n", " ".repeat(round));
        project.write("../system/unwatched.h", text);
    };
    let main = |a, b, c| {
        format!(
            "#include <unwatched.h>\n#include \"part.c\"\nint f(void) {{\n  return a{a} + b{b} + {c};\n}}\n"
        )
    };
    write_header(0);
    let agent = project.agent("").await;
    broke(&agent.write("main.c", &main(0, 0, 0)).await, &[]);
    for round in 1..10 {
        write_header(round);
        broke(&agent.write("main.c", &main(round, round - 1, 0)).await, &[]);
        // Of the same size, and mostly within the same second.
        project.write("part.c", format!("int b{round};\n"));
        agent.write("main.c", &main(round, round, 0)).await;
        broke(&agent.write("main.c", &main(round, round - 1, 1)).await, &[("main.c", 4)]);
        mended(&agent.write("main.c", &main(round, round, 1)).await);
    }
}
