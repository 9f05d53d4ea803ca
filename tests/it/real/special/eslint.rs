use super::*;

const RULES: &str = "export default [{ ignores: ['gen'] }, { rules: { eqeqeq: 'error', 'no-debugger': 'warn', 'no-unused-vars': 'error' } }];\n";

fn linted(script: &str) -> Project {
    let manifest = format!(r#"{{"type": "module", "scripts": {{"lint": "{script}"}}}}"#);
    let text = "export const old = 1 == 2;\nexport const same = 'é😀' === 'b';\n";
    with_servers(&[("package.json", &manifest), ("eslint.config.js", RULES), ("src/a.js", text)])
}

/// `option` is the one of typescript-eslint's that loads the types.
#[cfg(feature = "cli")]
fn typed(option: &str) -> Project {
    let config = "import ts from 'typescript-eslint';\n\
        export default [ts.configs.base, { files: ['**/*.ts'], languageOptions: { parserOptions: { OPTION: true } }, \
        rules: { '@typescript-eslint/no-floating-promises': 'error' } }];\n";
    let project = with_servers(&[
        (".gitignore", "node_modules"),
        ("package.json", r#"{"type": "module"}"#),
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"strict": true, "target": "es2022", "module": "preserve", "types": []}}"#,
        ),
        ("eslint.config.js", &config.replace("OPTION", option)),
        ("save.ts", "export function save() {}\n"),
        ("main.ts", "import { save } from './save';\nsave();\nPromise.resolve('old');\n"),
    ]);
    project.shell(&format!("ln -s '{}/tools/linted/node_modules' .", crate::real::home()));
    project
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn only_new_findings_are_told() {
    lints(&linted("eslint"), "src/a.js", ("=== 'b'", "== 'b'"), 2).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn what_counts_is_what_fails_the_projects_command() {
    for (script, file, expected) in [
        ("eslint .", "src/b.js", ""),
        ("eslint --max-warnings 0 src", "src/b.js", "Edit src/b.js:1"),
        ("eslint --max-warnings 0 src", "b.js", ""),
        ("eslint --max-warnings=0", "gen/b.js", ""),
    ] {
        let project = linted(script);
        told(&project.agent("").await.write(file, "debugger;\n").await, expected);
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_version_that_cannot_read_the_configuration_says_what_to_do() {
    let project = with_servers(&[("package.json", "{}"), (".eslintrc.json", "{}")]);
    let report = project.agent("").await.write("a.js", "debugger;\n").await.to_string();
    assert!(report.contains("needs an eslint.config.js"), "{report}");
    assert!(report.contains("ask the user to install the project's own ESLint"), "{report}");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn bad_syntax_is_told_once_and_a_rule_that_is_turned_off_is_no_fix() {
    let project = linted("eslint");
    let agent = project.agent("").await;
    told(&agent.write("src/b.js", "export const a = ;\n").await, "Edit src/b.js:1");
    told(&agent.write("src/b.js", "export const a = 1 == 1;\n").await, "Edit src/b.js:1, fixed 1");
    told(
        &agent.replace("eslint.config.js", "eqeqeq: 'error'", "eqeqeq: 'off'").await,
        "silenced 1",
    );
    let report = agent.write("eslint.config.js", "throw new Error('no rules');\n").await;
    assert!(report.to_string().contains("incomplete: eslint: Error: no rules"), "{report}");
}

#[cfg(feature = "cli")]
#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn a_finding_whose_message_shows_numbered_lines_stays_old_when_they_move() {
    use crate::support::binary::Binary;
    use crate::support::holds;

    let config = "import hooks from 'eslint-plugin-react-hooks';\nexport default [hooks.configs.flat.recommended];\n";
    let hook = |name: &str| {
        format!(
            "export function {name}(props) {{\n  const [count] = useState(0);\n  props.count = count;\n  return count;\n}}\n"
        )
    };
    let (import, old) = ("import { useState } from 'react';\n", hook("useOld"));
    let project = with_servers(&[
        (".gitignore", "node_modules"),
        ("package.json", r#"{"type": "module"}"#),
        ("eslint.config.js", config),
        ("a.js", &format!("{import}{old}")),
    ]);
    project.shell(&format!("ln -s '{}/tools/react/node_modules' .", crate::real::home()));
    let binary = Binary::new(project.committed(), "lint_wait_ms = 120000");
    binary.run("trust --yes");
    holds(&binary.run("check a.js --format json").stdout, "> 4 |   props.count = count;");

    let moved = format!("// One.\n{import}{}", old.replace("return count", "return count + 1"));
    assert_eq!(binary.write("a.js", &moved), "");
    let told = binary.write("a.js", &(moved + &hook("useNew")));
    holds(&told, "ERROR [10:3] Error: This value cannot be modified");
    assert!(told.matches("ERROR").count() == 1 && !told.contains('^'), "{told}");
}

#[cfg(feature = "cli")]
#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn the_projects_own_sees_types_change_in_other_files_once_it_is_trusted() {
    use crate::support::binary::Binary;
    use crate::support::holds;

    let project = typed("projectService");
    let config = std::fs::read_to_string(project.root.join("eslint.config.js")).unwrap();
    let trace = "import fs from 'node:fs';\nfs.writeFileSync('../loaded', '');\n";
    project.write("eslint.config.js", format!("{trace}{config}"));
    let mut binary = Binary::new(project.committed(), "");
    binary.env.push(("CI", "true".to_owned()));
    holds(&binary.write("save.ts", "export function save() { }\n"), "run `aftercheck trust`");
    assert_eq!(binary.run("check save.ts").code, 3);
    assert!(!binary.project.outside.join("loaded").exists());
    binary.run("trust --yes");
    for _ in 0..3 {
        let told = binary.write("save.ts", "export async function save() {}\n");
        assert!(told.contains("main.ts\">\n  ERROR [2:1]") && !told.contains("[3:"), "{told}");
        holds(&binary.write("save.ts", "export function save() {}\n"), "fixed: 1 error");
    }
    assert_eq!(binary.write("later.ts", "export async function later() {}\n"), "");
    holds(
        &binary.write("new.ts", "import { later } from './later';\nlater();\n"),
        "no-floating-promises",
    );
}

#[cfg(feature = "cli")]
#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn its_types_follow_files_that_come_and_go_with_no_new_start() {
    use crate::support::binary::Binary;

    for option in ["projectService", "project"] {
        let project = typed(option);
        project.write("user.ts", "import { later } from './lib/later';\nlater();\nambient();\n");
        let keys = "servers.typescript-language-server.enabled = false";
        let binary = Binary::new(project.committed(), keys);
        binary.run("trust --yes");
        let findings_after = |script: &str, files: &str| {
            binary.project.shell(script);
            let found = binary.run(&format!("check {files}")).stdout;
            (found.matches("no-floating-promises").count(), binary.process_id("eslint").unwrap())
        };
        let (_, process) = findings_after("true", "user.ts");
        for (script, files, expected) in [
            ("mkdir lib; echo 'export async function later() {}' > lib/later.ts", "user.ts", 1),
            ("echo 'declare function ambient(): Promise<void>' > lib/all.d.ts", "user.ts", 2),
            ("echo 'ambient()' > lib/new.ts", "lib", 1),
            ("echo 'export function later() {}' > lib/later.ts", "user.ts", 1),
            ("mv lib ..", "user.ts", 0),
            ("mv ../lib .", "user.ts lib/new.ts", 2),
        ] {
            assert_eq!(
                findings_after(script, files),
                (expected, process.clone()),
                "{option}: {script}"
            );
        }
    }
}

#[cfg(feature = "cli")]
#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn it_starts_anew_only_for_its_own_part_of_a_manifest_or_an_install() {
    use crate::support::binary::Binary;

    let project = linted("eslint");
    project.shell("echo node_modules > .gitignore; mkdir node_modules");
    project.write("package.json", r#"{"type": "module", "dependencies": {"a": "1"}}"#);
    project.write("src/package.json", r#"{"type": "module", "engines": {"pnpm": "9"}}"#);
    let binary = Binary::new(project.committed(), "");
    binary.run("trust --yes");
    let process_after = |script: &str| {
        binary.project.shell(script);
        assert_eq!(binary.run("check src/a.js").code, 1, "{script}");
        binary.process_id("eslint").unwrap()
    };
    let first = process_after("true");
    assert_eq!(process_after(r#"sed -i 's/"type"/"version": "3", &/' package.json"#), first);
    assert_eq!(process_after("sed -i s/1/2/ package.json"), first);
    assert_eq!(process_after("sed -i s/9/10/ src/package.json"), first);
    binary.run("stop");
    let ran = binary.run("check --since HEAD");
    assert!(ran.stdout.contains("different packages") && ran.code == 0, "{}", ran.stdout);
    assert_eq!(
        binary.process_id("eslint"),
        None,
        "other versions alone give it nothing to compare"
    );
    let mut last = process_after("true");
    for script in [
        "mkdir node_modules/a",
        "sed -i s/pnpm/node/ src/package.json",
        r#"sed -i 's/"a"/"b"/' package.json"#,
    ] {
        assert_ne!(std::mem::replace(&mut last, process_after(script)), last, "{script}");
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_component_is_linted_if_the_configuration_takes_it_in() {
    let project = linted("eslint");
    let agent = project.agent("servers.vue-language-server.enabled = false\nservers.typescript-language-server.extensions = ['ts', 'js']").await;
    told(&agent.write("src/b.vue", "1 == 2;\n").await, "");
    project.write("eslint.config.js", RULES.replace("{ rules", "{ files: ['**/*.vue'], rules"));
    told(&agent.write("src/c.vue", "1 == 2;\n").await, "Edit src/c.vue:1");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn without_types_it_leaves_out_the_files_that_only_a_type_can_reach() {
    let typed = "[{ files: ['app/*'], languageOptions: { parserOptions: { project: true } } }, ";
    let flat = |start| ("eslint.config.js", RULES.replacen('[', start, 1));
    let older = |overrides| {
        let rest = "extends: 'eslint:recommended', env: { es2020: true }, parserOptions: { sourceType: 'module' }";
        (
            ".eslintrc.cjs",
            format!(
                "module.exports = {{ overrides: [{overrides}], {rest}, rules: {{ eqeqeq: 2 }} }}"
            ),
        )
    };
    for ((file, config), (from, to), is_linted) in [
        (flat("["), ("1", "2"), false),
        (flat("["), ("export ", "export default "), true),
        (flat(typed), ("1", "2"), true),
        (older(""), ("1", "2"), false),
        (older("{ files: ['app/*'], parserOptions: { project: true } }"), ("1", "2"), true),
    ] {
        let project = linted("eslint");
        project.shell("rm eslint.config.js");
        project.write(file, config);
        project.write("src/a.js", "export function one() {\n  return 1;\n}\n");
        project.write("src/b.js", "import { one } from './a.js';\nexport const copy = one;\n");
        project
            .write("src/c.js", "import { copy } from './b.js';\nexport const old = copy == 1;\n");
        // Version 9 reads both kinds of configuration.
        let eslint = format!("{}/tools/linted/node_modules/.bin/eslint", crate::real::home());
        let keys = "servers.typescript-language-server.enabled = false";
        let workspace =
            project.open(&format!("{keys}\nservers.eslint.command = ['{eslint}']")).await;
        let agent = project.agent_in(&workspace);
        told(&agent.replace("src/a.js", from, to).await, "");
        told(&agent.session.end_turn().await, "");
        assert_eq!(workspace.store().paths().contains(&project.root.join("src/c.js")), is_linted);
    }
}

#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn a_request_that_was_given_up_on_holds_up_no_later_one() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::{Command, Stdio};

    use serde_json::json;

    use crate::real::home;

    let project = linted("eslint");
    let mut host = Command::new(format!("{}/tools/node/bin/node", home()))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/src/checkers/servers/hosts/eslint.cjs"))
        .arg(format!("{}/servers/eslint/node_modules/eslint", home()))
        .current_dir(&project.root)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let file = json!({"uri": format!("file://{}/src/a.js", project.root.display())});
    let lint = |id: u32| json!({"id": id, "method": "eslint/lint", "params": file});
    let messages = [lint(1), json!({"method": "$/cancelRequest", "params": {"id": 1}}), lint(2)];
    let framed = messages.map(|it| format!("Content-Length: {}\r\n\r\n{it}", it.to_string().len()));
    host.stdin.as_mut().unwrap().write_all(framed.concat().as_bytes()).unwrap();
    let parts = BufReader::new(host.stdout.take().unwrap()).split(b'}');
    let mut parts = parts.map(|it| String::from_utf8_lossy(&it.unwrap()).into_owned());
    assert!(parts.next().unwrap().contains(r#""id":1,"error":{"code":-32800"#));
    assert!(parts.any(|it| it.contains(r#""id":2,"result":{"messages":[{"ruleId":"eqeqeq""#)));
    host.wait().unwrap();
}
