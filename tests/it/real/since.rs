//! `check --since` and `--staged` with real checkers, judged by running each project's own on both sides.

use super::{home, with_servers};
use crate::support::binary::Binary;

/// A script that changes the committed project, `check`'s arguments, and what that finds.
type Case<'a> = (&'a str, &'a str, &'a str);

const SINCE: &str = "--since HEAD";
const STAGED: &str = "--staged";

/// `judge` prints one line with `error` for each. One daemon answers all cases, as it would for a person.
fn compares(files: &[(&str, &str)], judge: &str, cases: &[Case<'_>]) {
    let binary = Binary::new(with_servers(files).committed(), "");
    let path = format!(
        "PATH=$PATH:{0}/servers/gopls/bin:{0}/tools/typed/bin:{0}/tools/oldest/python/bin:{0}/tools/linted/node_modules/.bin:{0}/tools/older/node_modules/.bin",
        home()
    );
    let errors_in = |tree: &str| -> usize {
        let export = format!(
            "tree={tree}; rm -rf ../side; mkdir ../side; git archive $tree | tar -xmC ../side; cd ../side"
        );
        binary
            .shell(&format!("{path}; {export}; ({judge}) 2>&1 | grep -c error || true"))
            .trim()
            .parse()
            .unwrap()
    };
    let old = errors_in("HEAD");
    for &(script, arguments, expected) in cases {
        binary.project.shell(&format!("git reset -q --hard; git clean -qfd; {script}"));
        let status = binary.shell("git status --short --ignored");
        assert_eq!(binary.compared("", arguments), expected, "{script}");
        assert_eq!(binary.shell("git status --short --ignored"), status, "{script}");
        let add = if arguments == STAGED { "" } else { "git add -A;" };
        let fixed = expected
            .split(", ")
            .find_map(|it| it.strip_prefix("fixed "))
            .map_or(0, |it| it.parse().unwrap());
        let now = errors_in(&format!("$({add} git write-tree)"));
        assert_eq!(now + fixed, old + expected.matches(':').count(), "the judge differs: {script}");
    }
}

/// `lax` and `strict` are a file of settings under which an unannotated parameter passes, and fails.
fn python(settings: &str, [lax, strict]: [&str; 2], judge: &str) {
    let files = [
        (settings, lax),
        ("shapes.py", "def area(side: int) -> int:\n    return side\n"),
        ("report.py", "from shapes import area\narea(2)\n"),
        ("stale.py", "stale: int = 'old'\n"),
        ("loose.py", "import sys\nif sys.argv:\n    some = 1\nprint(some)\ndef f(a): ...\n"),
    ];
    let (tighten, line) =
        (format!("printf '{strict}' > {settings}"), if settings == "mypy.ini" { 5 } else { 4 });
    compares(
        &files,
        judge,
        &[
            ("sed -i 's/side: int/side: int, b: int/' shapes.py", SINCE, "report.py:2"),
            ("git mv stale.py moved.py", SINCE, ""),
            ("git rm -q shapes.py stale.py", SINCE, "report.py:1, fixed 1"),
            ("git mv shapes.py forms.py; sed -i s/shapes/forms/ report.py; git add -A", STAGED, ""),
            (
                "echo 'import forgotten' >> report.py; git add -A; touch forgotten.py",
                STAGED,
                "report.py:3",
            ),
            (&tighten, SINCE, &format!("loose.py:{line}")),
            (
                &format!(
                    "echo 'x = 1' >> loose.py; echo 'print(1)' > new.py; git add -A; {tighten}"
                ),
                STAGED,
                "",
            ),
            (
                &format!("{tighten}; git add -A; git show HEAD:{settings} > {settings}"),
                STAGED,
                &format!("loose.py:{line}"),
            ),
        ],
    );
}

fn typescript(version: &str) {
    let manifest = format!(r#"{{"devDependencies": {{"typescript": "{version}"}}}}"#);
    let files = [
        ("package.json", &*manifest),
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"strict": false, "noEmit": true, "lib": ["es5"], "types": []}}"#,
        ),
        ("src/shapes.ts", "export function area(side: number) {\n  return side;\n}\n"),
        (
            "src/report.ts",
            "import { area } from './shapes';\nexport const total: number = area(2);\n",
        ),
        ("src/stale.ts", "export const stale: number = 'old';\n"),
        ("src/loose.ts", "export function f(a) {}\n"),
        ("src/globals.ts", "declare const VERSION: string;\n"),
        ("src/about.ts", "export const about = VERSION;\n"),
    ];
    let tighten = "sed -i 's/false/true/' tsconfig.json";
    compares(
        &files,
        "tsc",
        &[
            ("sed -i 's/return side/return [side]/' src/shapes.ts", SINCE, "src/report.ts:2"),
            ("git mv src/stale.ts src/moved.ts", SINCE, ""),
            ("git rm -q src/shapes.ts", SINCE, "src/report.ts:1"),
            (
                "git rm -q src/shapes.ts; mkdir src/shapes.ts; echo 'export {}' > src/shapes.ts/a.ts",
                SINCE,
                "src/report.ts:1",
            ),
            ("git rm -q src/globals.ts", SINCE, "src/about.ts:1"),
            (tighten, SINCE, "src/loose.ts:1"),
            (
                &format!("echo 'export function g(b) {{}}' >> src/loose.ts; git add -A; {tighten}"),
                STAGED,
                "",
            ),
            (
                "echo \"export * from './forgotten';\" >> src/loose.ts; git add -A; echo 'export {}' > src/forgotten.ts",
                STAGED,
                "src/loose.ts:2",
            ),
        ],
    );
}

macro_rules! tests {
    ($($server:ident: $test:expr;)*) => {$(
        mod $server {
            use super::*;

            #[test]
            #[ignore = "needs the real server: run `cargo xtask test`"]
            fn agrees_with_a_run_on_both_sides() {
                $test;
            }
        }
    )*};
}

tests! {
    mypy: python("mypy.ini", ["[mypy]\n", "[mypy]\\ndisallow_untyped_defs = True\\n"], "mypy --no-error-summary .");
    pyright: python("pyrightconfig.json", [r#"{"reportPossiblyUnbound": false, "reportPossiblyUnboundVariable": false}"#, "{}"], "pyright | grep ' - '");
    ty: python("ty.toml", ["", "rules.possibly-unresolved-reference = \"error\""], "ty check --output-format concise");
    typescript_language_server: typescript("5.9.3");
    typescript_native: typescript("7.0.0");
    gopls: compares(
        &[
            ("go.mod", "module m\n\ngo 1.22\n"),
            ("sub/s.go", "package sub\n"),
            ("user.go", "package m\n\nimport _ \"m/sub\"\n"),
            ("a.go", "package m\n\nfunc area() int { return 1 }\n"),
            ("b.go", "package m\n\nfunc Total() {\n\tfor range 2 {\n\t\tarea()\n\t}\n}\n"),
        ],
        "go build ./... 2>&1 | sed 's/^[./a-z]*\\.go:/error /'",
        &[
            ("git rm -q a.go", SINCE, "b.go:5"),
            ("git mv a.go c.go", STAGED, ""),
            ("git rm -q --cached a.go", STAGED, "b.go:5"),
            ("sed -i s/1.22/1.21/ go.mod", SINCE, "b.go:4"),
            ("printf 'package m\\n\\nimport _ \"embed\"\\n\\n//go:embed n.txt\\nvar N string\\n' > e.go; git add -A; echo x > n.txt", STAGED, "e.go:5"),
            ("printf 'module m/sub\\n\\ngo 1.22\\n' > sub/go.mod", SINCE, "user.go:3"),
        ],
    );
    cargo_check: compares(
        &[
            ("Cargo.toml", "[package]\nname = 'm'\nedition = '2021'\n"),
            (".gitignore", "Cargo.lock\n"),
            ("src/lib.rs", "pub mod shapes;\npub fn total() -> u32 { shapes::area(2) }\npub fn gen() {}\n"),
            ("src/shapes.rs", "pub fn area(side: u32) -> u32 { side }\n"),
        ],
        "cargo check -q --message-format short 2>&1 | grep ^src",
        &[
            ("sed -i 's/side: u32/side: u32, _: u8/' src/shapes.rs", SINCE, "src/lib.rs:2"),
            ("echo 'mod forgotten;' >> src/lib.rs; git add -A; touch src/forgotten.rs", STAGED, "src/lib.rs:4"),
            ("git mv src/shapes.rs src/forms.rs; sed -i s/shapes/forms/g src/lib.rs", SINCE, ""),
            ("sed -i s/2021/2024/ Cargo.toml", SINCE, "src/lib.rs:3"),
        ],
    );
}

mod clangd {
    use super::*;

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_deleted_header_is_found_on_the_earlier_side_by_the_saved_compile_commands() {
        let files = [
            ("include/a.h", "int area(int);\n"),
            ("b.c", "#include <a.h>\nint stale = old;\n"),
            (".gitignore", "build\n"),
        ];
        let project = with_servers(&files).committed();
        let root = project.root.display();
        let command = format!("cc -I{root}/include -c {root}/b.c");
        let entry = serde_json::json!([{"directory": format!("{root}/build"), "file": format!("{root}/b.c"), "command": command}]);
        project.write("build/compile_commands.json", entry.to_string());
        project.shell(&format!("git rm -q include/a.h; {command} 2>&1 | grep -q 'b.c:1:.*a.h'"));
        assert_eq!(Binary::new(project, "").compared("", SINCE), "b.c:1");
    }
}

mod editable {
    use super::*;

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn the_earlier_side_has_the_environment_and_its_own_sources() {
        for (settings, text) in [
            ("pyrightconfig.json", r#"{"venvPath": ".", "venv": ".venv"}"#),
            ("ty.toml", "environment.python = '.venv'"),
            ("mypy.ini", "[mypy]"),
            ("pyrefly.toml", ""),
        ] {
            let project = with_servers(&[
                (settings, text),
                (".gitignore", ".venv\n"),
                ("lib/own/__init__.py", "size: int = 1\n"),
                ("old.py", "import missing\n"),
                (
                    "use.py",
                    "import own\nfrom installed import limit\na: int = own.size\nb: str = limit\n",
                ),
            ]);
            let project = project.committed();
            project.shell(&format!(
                "python3 -m venv --without-pip .venv; packages=$(echo .venv/lib/*/site-packages); echo \"$PWD/lib\" > $packages/own.pth; \
                 mkdir $packages/installed; touch $packages/installed/py.typed; echo 'limit: int = 1' > $packages/installed/__init__.py; \
                 echo >> {settings}; echo \"size: str = ''\" > lib/own/__init__.py"
            ));
            assert_eq!(Binary::new(project, "").compared("", SINCE), "use.py:3", "{settings}");
        }
    }
}

mod monorepo {
    use super::*;

    /// The packages `one` and `two`, each with settings of its own. `one` has an old error.
    fn moves([settings, text]: [&str; 2], [file, old]: [&str; 2], judge: &str, more: &[Case<'_>]) {
        let extension = file.rsplit('.').next().unwrap();
        let names = [
            format!("one/{settings}"),
            format!("two/{settings}"),
            format!("one/{file}"),
            format!("two/other.{extension}"),
            format!("one/kept.{extension}"),
        ];
        let texts = [text, text, old, "\n", "\n\n"];
        let files: Vec<_> = names.iter().map(String::as_str).zip(texts).collect();
        let judge =
            format!("for it in $(find . -name {settings}); do (cd ${{it%/*}}; {judge}); done");
        let to_the_other = format!("git mv one/{file} two");
        let cases = [
            ("git mv one three", SINCE, ""),
            ("mkdir deep; git mv one deep", STAGED, ""),
            (&*to_the_other, SINCE, ""),
        ];
        compares(&files, &judge, &[&cases, more].concat());
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_user_is_loaded_only_if_an_inferred_type_has_changed() {
        let settings = r#"{"compilerOptions": {"noEmit": true, "strict": true, "types": []}}"#;
        let project = with_servers(&[
            ("a/package.json", "{}"),
            ("a/index.ts", "export function area() {\n  return 1;\n}\n"),
            ("a/tsconfig.json", settings),
            ("b/package.json", "{}"),
            ("b/index.ts", "import { area } from '../a';\nexport const n: number = area();\n"),
            ("b/tsconfig.json", settings),
        ]);
        let binary = Binary::new(project.committed(), "");
        let tsc = format!("{}/tools/linted/node_modules/.bin/tsc -p b >/dev/null", home());
        for (value, judge, expected, servers) in
            [("2", "", "", 1), ("true", "!", "b/index.ts:2", 2)]
        {
            binary
                .shell(&format!("sed -i 's/return .*/return {value};/' a/index.ts; {judge} {tsc}"));
            assert_eq!(binary.compared("", SINCE), expected);
            assert_eq!(binary.run("status").stdout.matches("(pid ").count(), 1 + servers);
        }
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_package_that_goes_breaks_its_users() {
        let settings = r#"{"compilerOptions": {"noEmit": true, "lib": ["es5"], "types": [], "module": "preserve"}}"#;
        let project = with_servers(&[
            (".gitignore", "node_modules\n"),
            ("package.json", r#"{"workspaces": ["packages/*"]}"#),
            ("packages/a/package.json", r#"{"name": "@x/a", "types": "index.ts"}"#),
            ("packages/a/index.ts", "export const area = 1;\n"),
            ("packages/a/tsconfig.json", settings),
            ("packages/b/package.json", r#"{"name": "@x/b", "dependencies": {"@x/a": "*"}}"#),
            ("packages/b/index.ts", "export { area } from '@x/a';\n"),
            ("packages/b/tsconfig.json", settings),
        ]);
        let binary = Binary::new(project.committed(), "");
        let tsc = format!("{}/tools/linted/node_modules/.bin/tsc -p packages/b >/dev/null", home());
        binary.shell(&format!(
            "mkdir -p node_modules/@x; ln -s ../../packages/a node_modules/@x/a; {tsc}"
        ));
        for (script, expected) in [
            (format!("git mv packages/a packages/z; ! {tsc}"), "packages/b/index.ts:1"),
            (format!("ln -sfn ../../packages/z node_modules/@x/a; {tsc}"), ""),
            (
                format!("git rm -rqf packages/z; rm node_modules/@x/a; ! {tsc}"),
                "packages/b/index.ts:1",
            ),
        ] {
            binary.shell(&script);
            assert_eq!(binary.compared("", STAGED), expected, "{script}");
        }
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_crate_comes_and_moves_under_a_pattern_and_no_lock_file_is_written() {
        let files = [
            ("Cargo.toml", "workspace = { members = ['crates/*'], resolver = '2' }\n"),
            ("crates/a/Cargo.toml", "package = { name = 'a', edition = '2021' }\n"),
            ("crates/a/src/lib.rs", "pub fn area() {}\n"),
        ];
        let add = "cp -r crates/a crates/n; sed -i s/\\'a/\\'n/ crates/n/Cargo.toml; echo 'fn f() { g() }' >> crates/n/src/lib.rs";
        compares(
            &files,
            "cargo check -q --message-format short 2>&1 | grep ^crates",
            &[
                (add, SINCE, "crates/n/src/lib.rs:2"),
                ("git mv crates/a crates/b", STAGED, ""),
                (&format!("echo >> crates/a/src/lib.rs; git add -A; {add}"), STAGED, ""),
            ],
        );
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_package_or_a_file_that_moves_keeps_its_old_errors() {
        let strict = ["mypy.ini", "[mypy]\nstrict = True\n"];
        moves(strict, ["a.py", "def f(a): ...\n"], "mypy --no-error-summary .", &[]);
        moves(["pyrightconfig.json", "{}"], ["a.py", "a: int = ''\n"], "pyright | grep ' - '", &[]);
        moves(
            [
                "tsconfig.json",
                r#"{"compilerOptions": {"strict": true, "noEmit": true, "lib": ["es5"], "types": []}}"#,
            ],
            ["a.ts", "export function f(a) {}\nexport {};\n"],
            "tsc",
            &[("git mv one three; echo 'f();' >> three/a.ts", SINCE, "three/a.ts:3")],
        );
    }
}
