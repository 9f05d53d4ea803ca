//! The shared tests for each checker, and the cases that are its own.

use super::*;

macro_rules! tests {
    ($language:ident) => {
        tests!($language:
            a_call_is_shown_with_its_whole_declaration,
            names_and_imports_get_a_fix,
            the_fix_command_mends_a_project,
            a_rename_is_one_cause_and_the_command_reaches_every_use
        );
    };
    ($language:ident: $($test:ident),*) => {$(
        #[test]
        #[ignore = "needs the real server: run `cargo xtask test`"]
        fn $test() {
            super::$test(&super::$language);
        }
    )*};
}

mod pyright {
    use super::*;

    tests!(PYRIGHT);

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_fix_is_offered_only_if_it_alone_passes() {
        let binary = PYRIGHT.project(1);
        let declarations = "def site(a: int): ...\ndef side(a: int): ...\ndef sire(a: str): ...\n";
        for (call, fix) in
            [("sixe(1)", None), ("sixe(1.5)", None), ("sixe('')", Some("`sixe` with `sire`"))]
        {
            binary.write("a.py", declarations);
            let told = binary.write("a.py", &format!("{declarations}{call}\n"));
            holds(&told, "ERROR [4:1]");
            let offered =
                told.lines().find_map(|it| it.strip_prefix("    fix: at line 4 replace "));
            assert_eq!(offered, fix, "{told}");
        }
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_member_is_not_respelt_because_its_object_has_another_type() {
        let binary = PYRIGHT.project(0);
        binary.project.write("a.py", "kind = int\nprint(kind.__name__)\n");
        let told = binary.write("a.py", "kind = (int,)\nprint(kind.__name__)\n");
        assert!(told.contains("ERROR [2:") && !told.contains("fix:"), "{told}");
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_new_name_that_is_taken_is_refused_only_if_the_two_would_clash() {
        let binary = PYRIGHT.project(0);
        binary.project.write(
            "a.py",
            "limit = 3\ncount = 1\ndef f(n: int):\n    total = n\n    return total + limit\n",
        );
        let ran = binary.run("rename a.py:5:total limit --write");
        assert_eq!((ran.code, &*ran.stdout), (3, ""), "{ran:?}");
        holds(&ran.stderr, "`limit` already means something else in a.py");
        assert_eq!(binary.run("rename a.py:5:total count").code, 0);
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn what_follows_from_bad_syntax_is_folded() {
        let (binary, text) = (PYRIGHT.project(1), "def f(a: int):\n    b = a\n    return b\n");
        binary.write("a.py", text);
        let told = binary.write("a.py", &text.replace("def f", "def f +"));
        assert_eq!(told.matches("  ERROR ").count(), 1, "{told}");
        holds(&told, "  same as a.py:1 at: ");
    }
}

mod ty {
    use super::*;

    tests!(TY);

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn writing_keeps_each_file_as_it_was_saved_or_changes_none() {
        let binary = TY.project(0);
        let files = |name: &str| {
            let text = format!("from shapes import {name}\r\n# caf\u{e9}\r\n{name}(2)");
            let latin_1 = text.chars().map(|c| u8::try_from(c).unwrap()).collect();
            [("a b.py", format!("\u{feff}{text}").into_bytes()), ("b.py", latin_1)]
        };
        let holds_all = |name| {
            files(name).iter().all(|(file, bytes)| {
                std::fs::read(binary.project.root.join(file)).unwrap() == *bytes
            })
        };
        for (file, bytes) in files("area") {
            binary.project.write(file, bytes);
        }
        binary.project.shell("chmod 444 shapes.py");
        let refused =
            binary.shell("aftercheck rename shapes.py:3:area size --write 2>&1 || echo $?");
        holds(
            &refused,
            "nothing was written, since shapes.py cannot be written: it is read-only\n2\n",
        );
        assert!(holds_all("area"));
        binary.shell("chmod 644 shapes.py; aftercheck rename shapes.py:3:area size > ../diff; git apply ../diff");
        assert!(holds_all("size"));
        binary.shell("chmod 751 b.py; aftercheck rename shapes.py:3:size area --write > /dev/null; test $(stat -c %a b.py) = 751; ! ls -A | grep aftercheck");
        assert!(holds_all("area"));
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_rename_says_what_it_breaks_leaves_or_cannot_do() {
        let binary = TY.project(1);
        binary.project.write(
            "a.py",
            "import os\nfrom shapes import area\n\n\nprint('area', area(1), os.getcwd())\n",
        );
        let broken = binary.run("rename shapes.py:3:area class --write");
        assert_eq!(broken.code, 1, "{broken:?}");
        for part in
            ["--> a.py:5:", "`area` still stands on 1 line", " errors. Nothing was written."]
        {
            holds(&broken.stderr, part);
        }
        for (arguments, code, words) in [
            ("a.py:5:getcwd here", 3, "not one of the project's sources"),
            ("a.py:5:3 a-b", 2, "`a-b` is not a name"),
            ("a.py:3:1 b", 2, "no name stands at line 3"),
        ] {
            let ran = binary.run(&format!("rename {arguments} --write"));
            assert_eq!((ran.code, &*ran.stdout), (code, ""), "{ran:?}");
            holds(&ran.stderr, words);
        }
        binary.project.shell("git diff --exit-code");
    }
}

mod typescript_language_server {
    use super::*;

    tests!(TYPESCRIPT);

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_rename_goes_through_exports_and_keeps_a_shorthand_property() {
        let binary = TYPESCRIPT.project(1);
        binary.project.write("inner.ts", "export { area } from './shapes';\n");
        binary.project.write("outer.ts", "export { area } from './inner';\n");
        binary.project.write("a.ts", "import { area } from './outer';\n({ area }).area(1);\n");
        let ran = binary.run("rename a.ts:1:area size --write");
        assert_eq!(binary.project.read("outer.ts"), "export { size } from './inner';\n", "{ran:?}");
        assert_eq!(
            binary.project.read("a.ts"),
            "import { size } from './outer';\n({ area: size }).area(1);\n"
        );
        TYPESCRIPT.builds(&binary, true);
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_call_under_another_name_is_shown_with_the_changed_declaration() {
        let text = "function f(a: number) {}\nconst g = f;\n\ng(1);\n";
        let binary = TYPESCRIPT.project(0);
        binary.write("a.ts", text);
        let told = binary.write("a.ts", &text.replace("(a:", "(b: string, a:"));
        holds(&told, "\n    see a.ts:1: function f(b: string, a: number)");
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_long_overload_error_keeps_its_reasons() {
        let fields: Vec<_> = (0..12).map(|it| format!("field{it}?: string")).collect();
        let overload = |it| {
            format!(
                "declare function f(a: {{ size: {it}; {0} }}, b?: {{ {0} }}): void;\n",
                fields.join("; ")
            )
        };
        let text =
            ["number", "boolean"].map(overload).concat() + "const a = { size: '' };\nf(a);\n";
        let told = TYPESCRIPT.project(0).write("a.ts", &text);
        holds(&told, "Type 'string' is not assignable to type 'boolean'. (typescript 2769)");
    }
}

mod typescript_native {
    tests!(NATIVE);
}

mod gopls {
    use super::*;

    tests!(GO);

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_member_of_another_type_is_another_cause_and_a_result_is_not_thrown_away() {
        let (binary, text) = (GO.project(0), "package m\ntype A struct {\n\tName string\n}\n");
        binary.project.write("b.go", format!("package m\n{}", "var _ = A{}.Name\n".repeat(4)));
        binary.write("a.go", text);
        let told = binary.write(
            "a.go",
            &(text.replace("Name", "Title") + "type B struct{}\nvar _ = B{}.Name\n"),
        );
        holds(&told, "type B has no field or method Name) (compiler MissingFieldOrMethod)\n</");
        holds(&told, "  same as b.go:2 at: b.go:3, b.go:4, b.go:5\n");
        binary
            .project
            .write("a.go", format!("{text}func f() error {{\n\terr := f()\n\treturn nil\n}}\n"));
        let ran = binary.run("fix");
        assert_eq!((ran.code, &*ran.stdout), (1, ""), "{ran:?}");
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_method_that_no_longer_fits_its_interface_is_one_cause() {
        let (binary, text) = (GO.project(0), "package m\ntype A struct{}\nfunc (A) Size() {}\n");
        let uses = "var a A\nvar _ I = A{}\nvar _ I = a\nvar _ = []I{a}\nfunc f() I { return a }\n";
        binary.project.write("b.go", format!("package m\ntype I interface{{ Size() }}\n{uses}"));
        binary.write("a.go", text);
        let told = binary.write("a.go", &text.replace("Size()", "Size(top int)"));
        GO.builds(&binary, false);
        holds(&told, "\n    see a.go:3: func (A) Size(top int)");
        holds(&told, "  same as b.go:4 at: b.go:5, b.go:6, b.go:7\n");
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_rename_reaches_the_files_of_another_system() {
        let binary = GO.project(1);
        binary.project.write("x_windows.go", GO.user(9).1);
        assert_eq!(binary.run("rename shapes/a.go:3:Area Size --write").code, 0);
        Language { build: "PATH=$S/gopls/bin:$PATH GOOS=windows go build ./...", ..GO }
            .builds(&binary, true);
    }
}

mod clangd {
    use super::*;

    tests!(C);

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_macro_is_renamed_outside_strings() {
        let binary = C.project(1);
        binary.project.write("a.h", "#define TOP 3\n");
        binary.project.write("a.c", "#include \"a.h\"\nchar a[TOP + 1] = \"TOP\";\n");
        let ran = binary.run("rename a.c:2:8 MOST --write");
        assert_eq!(
            binary.project.read("a.c"),
            "#include \"a.h\"\nchar a[MOST + 1] = \"TOP\";\n",
            "{ran:?}"
        );
        C.builds(&binary, true);
    }

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_removed_include_is_one_cause_however_much_it_breaks() {
        let binary = C.project(1);
        let uses: Vec<_> = (0..40).map(|it| format!("FAR int *a{it}(Size s);\n")).collect();
        binary.project.write("a.h", "#define FAR\ntypedef int Size;\n");
        binary.write("a.c", &format!("#include \"a.h\"\n{}", uses.concat()));
        let told = binary.write("a.c", &uses.concat());
        assert_eq!(told.matches("  ERROR ").count(), 1, "{told}");
        holds(&told, "\n    fix: at line 1 add `#include \"a.h\"`\n");
    }
}

mod rust_analyzer {
    use super::*;

    tests!(RUST);

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn rustc_says_where_a_value_was_moved() {
        let (binary, text) = (RUST.project(0), "pub fn f(a: String) {\n    let _b = a;\n}\n");
        binary.write("src/shapes.rs", text);
        let told = binary.write("src/shapes.rs", &text.replace('}', "    drop(a);\n}"));
        holds(&told, "\n    see src/shapes.rs:2: let _b = a; (value moved here)\n");
        holds(&told, "\n    fix: at line 2 replace `a` with `a.clone()`\n");
        let human = binary.run("check").stdout;
        for part in [
            "note: value moved here",
            "2 |     let _b = a;",
            "fix: at line 2",
            "2 |     let _b = a.clone();",
        ] {
            holds(&human, part);
        }
    }
}

mod mypy {
    use super::*;

    const MYPY: Language = Language {
        settings: &[("mypy.ini", "[mypy]\ncache_dir = /dev/null\n")],
        build: "PYTHONPATH=$S/mypy python3 -m mypy .",
        ..PYRIGHT
    };

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn a_command_gets_declarations_and_fixes_without_a_server() {
        let binary = MYPY.project(0);
        binary.project.write("a.py", "import shapes\nshapes.area(1, 2)\narea(1)\n");
        let told = binary.run("check --format agent").stdout;
        holds(&told, "\n    see shapes.py:3: def area(side: int) -> int\n");
        holds(&told, "\n    fix: at line 2 add `from shapes import area`\n");
    }
}

mod eslint {
    use super::*;

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn its_own_fix_is_tried() {
        let binary = Binary::new(
            with_servers(&[
                ("package.json", r#"{"type": "module", "scripts": {"lint": "eslint"}}"#),
                ("eslint.config.js", "export default [{ rules: { 'prefer-const': 'error' } }];\n"),
            ]),
            PATIENT,
        );
        let told = binary.write("a.js", "// é😀\n/* 😀 */ let a = 1;\nexport { a };\n");
        holds(&told, "\n    fix: at line 2 replace `let` with `const`\n");
    }
}

mod ruff {
    use super::*;

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn its_own_fix_is_tried_and_no_suppression() {
        let binary = Binary::new(
            with_servers(&[
                ("ruff.toml", ""),
                ("a.py", "import os\nimport sys\n\nprint(os, nope)\n"),
            ]),
            PATIENT,
        );
        let ran = binary.run("fix --write");
        assert_eq!(
            (ran.code, &*binary.project.read("a.py")),
            (1, "import os\n\nprint(os, nope)\n"),
            "{ran:?}"
        );
    }
}

macro_rules! renames {
    ($($server:ident: $language:ident),*) => {$(
        mod $server {
            tests!($language: a_rename_builds_and_one_to_a_keyword_is_not_written);
        }
    )*};
}

renames!(
    dart: DART,
    deno: DENO,
    javac: JAVA,
    jdtls: UNDER_JDTLS,
    roslyn: CSHARP,
    vue: VUE,
    kotlin_language_server: KOTLIN,
    lua_language_server: LUA,
    svelteserver: SVELTE
);

mod intelephense {
    use super::*;

    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn without_a_licence_key_it_cannot_rename() {
        let binary =
            Binary::new(with_servers(&[("a.php", "<?php\nfunction area() {}\n")]), PATIENT);
        let ran = binary.run("rename a.php:2:area size");
        assert_eq!((ran.code, &*ran.stdout), (3, ""), "{ran:?}");
        holds(&ran.stderr, "intelephense: it offers no renames");
    }
}
