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
        let trial = Trial::of(&project, &build).await;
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
        told(&report, "Incomplete");
        holds(&report.to_string(), "written for Kotlin 2.2 or later");
    }
}
