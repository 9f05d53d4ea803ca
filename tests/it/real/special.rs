//! What differs by language: other files, project files, packages, and each server's own traps.

use aftercheck::Report;

use super::samples::{self, Sample};
use super::{broke, mended, start, with_servers};
use crate::support::{AMPLE, eventually, told, write_executable};

/// Each replacement in `file` breaks only the given line of the sample's user, which nobody opens.
async fn breaks_the_user(sample: &Sample, file: &str, edits: &[(&str, &str, &[u32])]) {
    let project = with_servers(&sample.files()).committed();
    let agent = project.agent("").await;
    for (from, to, lines) in edits {
        let places: Vec<_> = lines.iter().map(|&line| (sample.user.0, line)).collect();
        broke(&agent.replace(file, from, to).await, &places);
        mended(&agent.replace(file, to, from).await);
    }
    let report = agent.run(&format!("rm {file}")).await;
    assert!(
        !report.findings.is_empty()
            && report.findings.iter().all(|finding| finding.diagnostic.line < 4),
        "{report}"
    );
    mended(&agent.run(&format!("git show HEAD:{file} | grep -v old > {file}")).await);
}

mod pyright {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn other_files() {
        breaks_the_user(
            &samples::pyright(),
            "shapes.py",
            &[("def area", "def size", &[1]), ("side: int", "side: int, by: int", &[3])],
        )
        .await;
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn generated_code_that_git_ignores_is_seen_and_a_broken_configuration_admitted() {
        let project = with_servers(&[(".gitignore", "gen"), ("a.py", "")]);
        let agent = project.agent("").await;
        broke(&agent.write("a.py", "x = 1\n").await, &[]);
        broke(&agent.run("mkdir gen; echo 'f = 1' > gen/g.py").await, &[]);
        broke(&agent.write("a.py", "from gen.g import f\n").await, &[]);
        told(&agent.write("pyrightconfig.json", "{bad").await, "Incomplete");
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_moved_file_keeps_its_old_errors_and_breaks_its_importers() {
        let project = with_servers(&samples::pyright().files());
        let agent = project.agent("").await;
        broke(
            &agent.run("mkdir geometry; mv shapes.py geometry/flat.py").await,
            &[("report.py", 1)],
        );
        mended(&agent.replace("report.py", "from shapes", "from geometry.flat").await);
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn an_inferred_return_type_is_found_by_the_sweep_and_hints_are_not_told() {
        let project = with_servers(&[
            ("a.py", "def get(unused):\n    return 1\n"),
            ("b.py", "from a import get\nx: int = get(0)\n"),
        ]);
        let agent = project.agent("").await;
        broke(&agent.replace("a.py", "return 1", "return ''").await, &[]);
        told(&agent.next_news().await, "EarlierEdit b.py:2");
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn settings_and_new_packages_take_effect_before_the_answer() {
        let project = with_servers(&[
            ("pyproject.toml", ""),
            ("a.py", ""),
            ("b.py", "def f(x):\n    pass\n"),
        ]);
        let workspace = project.open("").await;
        let agent = project.agent_in(&workspace);
        project.write("old.py", "x: int = 'old'\n");
        told(&agent.write("pyproject.toml", "[project]\nversion = '2'\n").await, "");
        project.shell("rm old.py");
        broke(
            &agent.write("a.py", "import fresh\nimport later\n").await,
            &[("a.py", 1), ("a.py", 2)],
        );
        mended(&agent.run("python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages; touch later.py").await);
        mended(
            &agent.run("cd .venv/lib/*/site-packages; mkdir fresh; touch fresh/__init__.py").await,
        );
        assert_eq!(workspace.check(["b.py"], AMPLE).await.verdict, aftercheck::Verdict::Proven);
        broke(
            &agent
                .write("pyproject.toml", "[tool.pyright]\nreportMissingParameterType = 'error'\n")
                .await,
            &[("b.py", 1)],
        );
    }
}

mod typescript_language_server {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn other_files() {
        let edits: &[(_, _, &[u32])] = &[
            ("function area", "function size", &[1]),
            ("side: number", "side: number, by: number", &[3]),
        ];
        breaks_the_user(&samples::typescript_language_server(), "src/shapes.ts", edits).await;
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_file_that_was_missing_from_the_start_can_come_back() {
        let project = with_servers(&[
            ("tsconfig.json", "{}"),
            ("a.ts", "export const a = 1;\n"),
            ("b.ts", "import { a } from './a';\n"),
        ])
        .committed();
        let agent = project.agent("").await;
        for _ in 0..3 {
            broke(&agent.run("rm a.ts").await, &[("b.ts", 1)]);
            mended(&agent.run("git checkout -q a.ts").await);
        }
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn ignored_generated_code_and_a_wrong_option_are_seen() {
        let project = with_servers(&[
            (".gitignore", "gen"),
            ("tsconfig.json", "{}"),
            ("gen/g.ts", "export const f = 1;\n"),
            ("a.ts", "import { f } from './gen/g';\n"),
        ]);
        let workspace = project.open("").await;
        let agent = project.agent_in(&workspace);
        broke(
            &agent.write("tsconfig.json", r#"{"compilerOptions": {"strictt": true}}"#).await,
            &[("tsconfig.json", 1)],
        );
        mended(&agent.write("tsconfig.json", "{}").await);
        project.write("gen/g.ts", "export const h = 1;\n");
        assert_eq!(workspace.check(["."], AMPLE).await.diagnostics.len(), 1);
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_removed_re_export_breaks_javascript_too() {
        let project = with_servers(&[
            (
                "jsconfig.json",
                r#"{"compilerOptions": {"checkJs": true, "lib": ["es5"], "types": []}}"#,
            ),
            ("lib/area.js", "export const area = 1;\n"),
            ("lib/index.js", "export * from './area';\nexport const other = 1;\n"),
            ("main.js", "import { area } from './lib';\n"),
        ]);
        let agent = project.agent("").await;
        broke(&agent.replace("lib/area.js", "area", "size").await, &[("main.js", 1)]);
        mended(&agent.replace("lib/area.js", "size", "area").await);
        broke(
            &agent.replace("lib/index.js", "export * from './area';\n", "").await,
            &[("main.js", 1)],
        );
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn settings_new_files_and_new_packages_take_effect_before_the_answer() {
        let sample = samples::typescript_language_server();
        let project = with_servers(&[
            sample.others[0],
            ("src/a.ts", "export {};\n"),
            ("src/b.ts", "export function f(x) {}\n"),
        ]);
        let workspace = project.open("").await;
        let agent = project.agent_in(&workspace);
        broke(
            &agent
                .write("src/a.ts", "import { x } from './new/c';\nimport { y } from 'fresh';\n")
                .await,
            &[("a.ts", 1), ("a.ts", 2)],
        );
        mended(&agent.write("src/new/c.ts", "export const x = 1;\n").await);
        mended(&agent.run("mkdir -p node_modules/fresh; echo 'export const y: 1;' > node_modules/fresh/index.d.ts").await);
        assert_eq!(workspace.check(["."], AMPLE).await.diagnostics, []);
        broke(&agent.replace("tsconfig.json", "\"noEmit\"", "\"strict\"").await, &[("b.ts", 1)]);
    }
}

mod gopls {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn other_files() {
        breaks_the_user(
            &samples::gopls(),
            "shapes/shapes.go",
            &[("func Area", "func Size", &[3]), ("side int", "side, by int", &[3])],
        )
        .await;
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_change_that_keeps_inode_and_time_is_seen() {
        let project = with_servers(&samples::gopls().files());
        project.shell("touch -t 200001010000 shapes/shapes.go");
        let workspace = project.open("").await;
        workspace.check(["main.go"], AMPLE).await;
        let script = "text=$(sed 's/\\* side/* sidf/' shapes/shapes.go); echo \"$text\" > shapes/shapes.go; touch -t 200001010000 shapes/shapes.go";
        broke(&project.agent_in(&workspace).run(script).await, &[("shapes.go", 6)]);
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn what_it_cannot_see_is_incomplete() {
        let project = with_servers(&samples::gopls().files());
        let agent = project.agent("").await;
        broke(
            &agent.write("extra.go", "package main\nimport _ \"example.invalid/misspelt\"\n").await,
            &[("extra.go", 2)],
        );
        told(
            &agent
                .write("tagged.go", "//go:build special\n\npackage main\nvar x int = \"\"\n")
                .await,
            "Incomplete",
        );
        told(
            &agent.write("go.mod", "module sample\n\ngo 1.21\nrequire nonsense\n").await,
            "Incomplete",
        );
        project.write(
            "go.sum",
            "example.invalid/absent v1.0.0 h1:AAAA\nexample.invalid/absent v1.0.0/go.mod h1:AAAA\n",
        );
        project.write("extra.go", "package main\nimport _ \"example.invalid/absent\"\n");
        let report = agent
            .write("go.mod", "module sample\n\ngo 1.21\nrequire example.invalid/absent v1.0.0\n")
            .await;
        assert!(report.to_string().contains("run `go mod download`"), "{report}");
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_document_in_a_folder_that_does_not_exist_is_checked() {
        let project = with_servers(&samples::gopls().files());
        let server = start(&project, &samples::gopls()).await;
        server.open("nowhere/a.go", "go", "package nowhere\nvar X int = \"\"\n").unwrap();
        assert_eq!(server.diagnostics("nowhere/a.go").await.unwrap().diagnostics[0].line, 2);
    }
}

mod clangd {
    use super::*;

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
        assert_eq!(workspace.check(["."], AMPLE).await.diagnostics, []);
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
}

mod lua_language_server {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn other_files() {
        breaks_the_user(
            &samples::lua_language_server(),
            "shapes.lua",
            &[("function Area", "function Size", &[3])],
        )
        .await;
    }
}

mod rust_analyzer {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn other_files() {
        breaks_the_user(
            &samples::rust_analyzer(),
            "src/shapes.rs",
            &[("fn area", "fn size", &[3]), ("side: u32", "side: u32, _: u32", &[3])],
        )
        .await;
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn it_previews_an_edit_only_while_cargo_is_late() {
        let project = with_servers(&samples::rust_analyzer().files());
        // This cargo waits for as long as a file says so.
        let cargo = project.outside.join("slow/cargo");
        write_executable(&cargo, "while [ -e ../hold ]; do sleep 0.1; done; exec cargo \"$@\"");
        let config = format!(
            "poll_after_edit_ms = 15000\nservers.cargo-check.command = [{cargo:?}, 'check']"
        );
        let workspace = project.open(&config).await;
        let agent = project.agent_in(&workspace);
        agent.replace("src/shapes.rs", "side * side", "side + side").await;
        let has_joined = || {
            workspace
                .store()
                .by_server(project.root.join("src/shapes.rs"))
                .contains_key("rust-analyzer")
        };
        eventually(async || has_joined().then_some(())).await;
        let sources = |report: &Report| {
            report
                .findings
                .iter()
                .filter_map(|finding| finding.diagnostic.source.clone())
                .collect::<Vec<_>>()
        };

        assert_eq!(
            sources(&agent.replace("src/shapes.rs", "side + side", "area(side, side)").await),
            ["rustc"]
        );
        told(&agent.replace("src/shapes.rs", "area(side, side)", "side + side").await, "fixed 1");

        project.write("../hold", "");
        let report = agent.replace("src/shapes.rs", "side + side", "String::new().len()").await;
        told(&report, "Edit src/shapes.rs:3, Incomplete");
        assert_eq!(sources(&report), ["rust-analyzer"]);
        project.shell("rm ../hold");
        assert_eq!(sources(&agent.session.end_turn().await), ["rustc"]);
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn alone_it_runs_the_compiler_on_saved_text_and_says_when_it_cannot() {
        let sample = samples::rust_analyzer();
        let moved = "pub fn f(name: String) {\n    drop((name, name));\n}\n";
        let project = with_servers(&[sample.others[0], ("src/lib.rs", moved)]);
        let (server, store) = (start(&project, &sample).await, aftercheck::Store::new());
        tokio::spawn(store.clone().follow(server.events()));
        server.open("src/lib.rs", "rust", moved).unwrap();
        let checked = server.diagnostics("src/lib.rs").await.unwrap();
        assert_eq!(
            (checked.verdict, checked.diagnostics[0].code.as_deref()),
            (aftercheck::Verdict::Proven, Some("E0382"))
        );
        let is_stored = || {
            store
                .by_server(project.root.join("src/lib.rs"))
                .contains_key("rust-analyzer/cargo-check")
        };
        eventually(async || is_stored().then_some(())).await;
        server.update("src/lib.rs", "").unwrap();
        let checked = server.diagnostics("src/lib.rs").await.unwrap();
        assert!(
            checked.diagnostics.is_empty() && checked.notes[0].message.contains("only saved files"),
            "{checked:?}"
        );
    }
}
