//! Each module is named after the server that it needs.

use super::*;

mod vscode_json_language_server {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_file_that_has_comments_may_get_more_and_a_template_is_no_json() {
        let project = with_servers(&[
            ("lax/a.json", "{\n// a\n\"compilerOptions\": {}\n}\n"),
            ("lax/a.ts", ""),
            ("b.json", "{\n}\n"),
            ("c.json", "{}"),
        ]);
        let (home, render) = (
            home(),
            "import jinja2, json; json.loads(jinja2.Template(open('c.json').read()).render(a=1))",
        );
        let build = format!(
            "node {home}/tools/shapes/node_modules/typescript/bin/tsc --showConfig -p lax/a.json \
             && python3 -m json.tool b.json && {home}/tools/ipython/bin/python -c \"{render}\""
        );
        let trial = Trial::of(&project, &build).await;
        let lax = "{\n// a\n\"compilerOptions\": {},\n// b\n\"exclude\": [],\n}\n";
        told(&trial.accepts("lax/a.json", lax).await, "");
        trial.breaks("b.json", ("{", "{\n// b"), "b.json:2").await;
        let template = "{\n{% if a %}\n\"a\": {{ a }}\n{% endif %}\n}\n";
        told(&trial.accepts("c.json", template).await, "Incomplete");
        assert!(!trial.agent.write("b.json", "{{\n\"a\": 1}\n").await.findings.is_empty());
        trial.builds(false);
    }
}

mod bash_language_server {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_script_for_zsh() {
        let project = with_servers(&[("a.sh", "")]);
        let trial = Trial::of(&project, &format!("{}/tools/scripts/bin/zsh a.sh", home())).await;
        told(&trial.accepts("a.sh", "#!/bin/zsh\nfor a (1 2) print $a\n").await, "Incomplete");
    }
}

mod jdtls {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn what_lombok_generates_is_not_missed() {
        let project = with_servers(&[
            ("lombok.config", ""),
            ("A.java", "import lombok.Data;\n@Data class A { int size; }\n"),
        ]);
        let (home, out) = (home(), project.outside.display());
        let build = format!(
            "{home}/tools/oldest-jvm/bin/javac -cp {home}/tools/lombok/usr/share/java/lombok.jar -d {out}/classes *.java"
        );
        let trial = Trial::configured(&project, "servers.jdtls.enabled = true", &build).await;
        let report = trial.accepts("B.java", "class B { int b = new A().getSize(); }\n").await;
        told(&report, "Incomplete");
        holds(&report.to_string(), "written for Lombok");
    }
}

mod dart {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_file_that_stays_clean_gets_an_answer() {
        let project = with_servers(&[
            ("pubspec.yaml", "name: m\nenvironment:\n  sdk: ^3.0.0\n"),
            ("a.dart", "int f() => 1;\n"),
        ]);
        let (dart, outside) = (format!("{}/tools/dart/bin", home()), project.outside.display());
        let mut trial = Trial::of(
            &project,
            &format!("HOME={outside} {dart}/dart --suppress-analytics analyze"),
        )
        .await;
        trial.agent = project
            .agent(&format!(
                "servers.dart.env = {{ PATH = '{dart}:/usr/bin:/bin', HOME = '{outside}' }}"
            ))
            .await;
        for value in 2..5 {
            told(&trial.accepts("a.dart", &format!("int f() => {value};\n")).await, "");
        }
        trial.breaks("a.dart", ("4", "nope"), "a.dart:1").await;
    }
}

mod kotlin_language_server {
    use super::*;

    fn kotlinc() -> String {
        format!(
            "JAVA_HOME={0}/servers/kotlin-language-server/lib/jvm {0}/tools/kotlin/libexec/kotlin/bin/kotlinc -d ../classes *.kt",
            home()
        )
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_file_is_compiled_again_when_another_has_changed() {
        let project = with_servers(&[
            ("a.kt", "fun area(side: Int) = side\n"),
            ("b.kt", "val total = area(2)\n"),
        ]);
        let trial = Trial::of(&project, &kotlinc()).await;
        trial.accepts("b.kt", "val total = area(3)\nval all: List<Int> = listOf(total)\n").await;
        // The second time, b.kt has the very text with which it was last compiled.
        for _ in 0..2 {
            trial.breaks("a.kt", ("side: Int", "side: Int, other: Int"), "b.kt:1").await;
        }
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn without_a_standard_library_only_syntax_is_judged() {
        let project = with_servers(&[("a.kt", "val a: Int = 1\n")]);
        // Neither `kotlinc` nor the folders of Maven and Gradle are found.
        let env = format!(
            "{{ PATH = '/usr/bin:/bin', JAVA_OPTS = '-Duser.home={}' }}",
            project.outside.display()
        );
        let agent = project.agent(&format!("servers.kotlin-language-server.env = {env}")).await;
        let report = agent.write("a.kt", "val a: Int = 1\nval b = listOf(a)\n").await;
        told(&report, "Info, Incomplete");
        holds(&report.to_string(), "finds no standard library");
        holds(&agent.replace("a.kt", "(a)", "(a").await.to_string(), "Expecting ')'");
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_syntax_error_is_told_but_not_what_only_the_formatter_refuses() {
        let project = with_servers(&[("a.kt", "val a = maxOf(1, 2)\n")]);
        let trial = Trial::of(&project, &kotlinc()).await;
        trial.breaks("a.kt", ("2)", "2"), "a.kt:1").await;
        let imports = "import kotlin.math.abs\n/** Kept apart. */\nimport kotlin.math.max\n";
        trial.accepts("a.kt", &format!("{imports}val a = max(abs(1), 2) // \u{3}\n")).await;
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn syntax_that_is_newer_than_its_compiler_is_no_error() {
        let project =
            with_servers(&[("gradle/libs.versions.toml", "[versions]\nkotlin = \"2.3.0\"\n")]);
        let text = "class A {\n    val names: List<String>\n        field = mutableListOf()\n}\n";
        let (home, out) = (home(), project.outside.display());
        let build = format!(
            "test ! -f A.kt || JAVA_HOME={home}/servers/kotlin-language-server/lib/jvm {home}/tools/kotlin/libexec/kotlin/bin/kotlinc -Xexplicit-backing-fields -d {out}/classes A.kt"
        );
        let report = Trial::of(&project, &build).await.accepts("A.kt", text).await;
        told(&report, "Info, Incomplete");
        holds(&report.to_string(), "It runs Maven or Gradle");
        holds(&report.to_string(), "written for Kotlin 2.2 or later");
    }
}

mod php_lint {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn what_only_the_compiler_rejects_is_told_in_each_file() {
        let project =
            with_servers(&[("a.php", "<?php\nfunction a() {}\n"), ("b c.php", "<?php\necho 1;\n")]);
        let build = format!("{}/servers/php-lint/bin/php -l *.php", home());
        let trial =
            Trial::configured(&project, "servers.intelephense.enabled = false", &build).await;
        trial.breaks("a.php", ("{}", "{ break; }"), "a.php:2").await;
        let report = trial.agent.run("sed -i '2s/$/ (/' *.php").await;
        assert_eq!(findings(&report), ["Command a.php:3", "Command b c.php:3"]);
    }
}

mod mago {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn slow_an_adopted_analyzer_replaces_the_stand_in() {
        let project = with_servers(&[
            ("mago.toml", "php-version = '8.4.0'\n[source]\npaths = ['src']\n[analyzer]\n"),
            ("src/a.php", "<?php\nfunction area(int $side): int { return $side; }\n"),
            ("src/b.php", "<?php\necho area(2);\n"),
        ]);
        let folder = format!("{}/tools/mago/bin", home());
        let config = format!("servers.mago.env.PATH = '{folder}'");
        let trial = Trial::configured(&project, &config, &format!("{folder}/mago analyze")).await;
        trial.breaks("src/b.php", ("2", "[]"), "src/b.php:2").await;
        trial
            .would_break(
                "src/a.php",
                ("(int $side): int", "(array $side): string"),
                &["src/a.php:2", "src/b.php:2"],
            )
            .await;
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn slow_a_draft_sees_all_of_a_large_vendor_folder() {
        let project = with_servers(&[
            (
                "mago.toml",
                "php-version = '8.4.0'\n[source]\npaths = ['src']\nincludes = ['vendor']\n[analyzer]\n",
            ),
            (".gitignore", "vendor\n"),
            ("src/a.php", "<?php\necho 1;\n"),
            ("vendor/a/b/c/d/deep.php", "<?php\nfunction deep(int $a): int { return $a; }\n"),
        ]);
        project.shell("cd vendor/a; seq 2500 | xargs touch");
        let (project, folder) = (project.committed(), format!("{}/tools/mago/bin", home()));
        let config = format!("servers.mago.env.PATH = '{folder}'");
        let trial = Trial::configured(&project, &config, &format!("{folder}/mago analyze")).await;
        trial.would_break("src/a.php", ("1", "deep(1)"), &[]).await;
        trial.would_break("src/a.php", ("1", "deep()"), &["src/a.php:2"]).await;
    }
}

mod ruby_syntax {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn bad_syntax_is_told() {
        let project = with_servers(&[("a.rb", "def a\n  puts 'é', 1\nend\n")]);
        let trial =
            Trial::of(&project, &format!("{}/servers/ruby-syntax/bin/ruby -c a.rb", home())).await;
        assert_eq!(trial.breaks("a.rb", ("1", "1)"), "a.rb:2").await.verdict, Verdict::Proven);
        told(&trial.accepts("a.rb", "abort 'it must not be run'\nunused = 1\n").await, "");
    }
}

mod zig_ast_check {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn slow_a_name_is_told_and_types_are_said_to_be_unchecked() {
        let project = with_servers(&[("a.zig", "const a = 1;\npub const b = a;\n")]);
        let folder = format!("{}/tools/zig/bin", home());
        let config = format!("servers.zig-ast-check.env.PATH = '{folder}:/usr/bin:/bin'");
        let trial =
            Trial::configured(&project, &config, &format!("{folder}/zig ast-check a.zig")).await;
        let report = trial.agent.replace("a.zig", "= a", "= c").await;
        trial.is_broken(&report, "Edit a.zig:2").await;
        holds(&report.to_string(), "types are not checked; `zig build` does that");
        trial.is_accepted(&trial.agent.replace("a.zig", "= c", "= a").await).await;
    }
}

mod mix_compile {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn slow_errors_and_the_warnings_that_fail_the_build_are_told() {
        let project = with_servers(&[
            ("mix.exs", "defmodule M do\n  use Mix.Project\n  def project, do: [app: :m, version: \"1.0.0\"]\nend\n"),
            ("lib/a.ex", "defmodule A do\n  def area(side), do: side\nend\n"),
            ("lib/b.ex", "defmodule B do\n  def total, do: A.area(2)\nend\n"),
            (".github/workflows/ci.yml", &workflow("mix compile --warnings-as-errors")),
        ])
        .committed();
        let path = format!("{}/tools/elixir/bin:/usr/bin:/bin", home());
        let build =
            format!("PATH={path} MIX_BUILD_ROOT=../build mix compile --force --warnings-as-errors");
        let trial = Trial::configured(
            &project,
            &format!("servers.mix-compile.env.PATH = '{path}'"),
            &build,
        )
        .await;
        trial.breaks("lib/a.ex", ("def area", "def surface"), "lib/b.ex:2").await;
        trial.breaks("lib/b.ex", ("(2)", "(size)"), "lib/b.ex:2").await;
        trial.breaks("lib/b.ex", ("(2)", "(2"), "lib/b.ex:3").await;
        trial.breaks("lib/b.ex", ("def total", "raise \"a\"; def total"), "lib/b.ex:2").await;
        left_nothing(&project);
    }
}

mod terraform_validate {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_use_in_another_file_is_told_and_a_missing_provider_is_one_line() {
        let project = with_servers(&[
            ("a.tf", "variable \"size\" {}\n"),
            ("b.tf", "output \"b\" {\n  value = var.size\n}\n"),
        ])
        .committed();
        let trial = Trial::of(
            &project,
            &format!("{}/servers/terraform-validate/bin/tofu validate", home()),
        )
        .await;
        assert_eq!(
            trial.breaks("a.tf", ("size", "width"), "b.tf:2").await.verdict,
            Verdict::Proven
        );
        left_nothing(&project);
        let report = trial.agent.write("c.tf", "resource \"aws_vpc\" \"c\" {}\n").await;
        told(&report, "Incomplete");
        holds(&report.to_string(), "run its `init -backend=false`");
    }
}

mod tombi {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn bad_syntax_and_a_repeated_key_are_told() {
        let project = with_servers(&[("a.toml", "a = 1\nb = 2\n")]);
        let trial = Trial::of(
            &project,
            "python3 -c 'import tomllib; tomllib.load(open(\"a.toml\", \"rb\"))'",
        )
        .await;
        trial.breaks("a.toml", ("2", "?"), "a.toml:2").await;
        trial.breaks("a.toml", ("b", "a"), "a.toml:2").await;
        told(&trial.agent.write("b.toml", "a = {\n  b = 1,\n}\n").await, "");
        told(&trial.agent.write("pyproject.toml", "[project]\nof-next-year = 1\n").await, "");
    }
}

mod ruff_notebooks {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_finding_is_placed_by_its_cell() {
        let text = super::super::notebooks::notebook(&[
            "%precision 3\nsize = 1\nsize",
            "import os\n\nprint(os, size is None)",
        ]);
        let project = with_servers(&[("ruff.toml", "lint.select = ['E']\n"), ("a.ipynb", &text)]);
        let trial =
            Trial::of(&project, &format!("{}/servers/ruff/bin/ruff check --no-cache", home()))
                .await;
        let line = text.lines().position(|it| it.contains("is None")).unwrap() + 1;
        let report =
            trial.breaks("a.ipynb", ("is None", "== None"), &format!("a.ipynb:{line}")).await;
        holds(&report.to_string(), "cell 2, line 3: Comparison to `None`");
    }
}
