//! The work for a change is bounded by the change, not by the project.

use aftercheck::{Outcome, ToolCall};
use serde_json::json;

use crate::support::{AMPLE, Project, eventually, fake, fake_named, holds, pulling, told};

const PULL: &str = "textDocument/diagnostic";

/// The fake checks Python's files here, whose imports decide the scope.
fn python_fake(project: &Project) -> String {
    let toy = fake(&json!({"channel": "pull", "log": project.log()})).replace("['toy']", "['py']");
    format!("servers.python.enabled = false\n{toy}")
}

#[tokio::test]
async fn a_file_that_cannot_depend_on_a_change_is_never_checked_for_it() {
    let project = Project::new(&[
        ("alone.py", "def f():\n  plain\n"),
        ("base.py", "def g():\n  plain\n"),
        ("pkg/middle.py", "import base\n"),
        ("pkg/top.py", "from .middle import base\nmax 0\n"),
    ]);
    (0..2000).for_each(|n| {
        project.write(&format!("m{n}.py"), format!("import m{}\nwait /never\n", n / 2));
    });
    let agent = project.agent(&python_fake(&project)).await;
    told(&agent.replace("alone.py", "plain", "other").await, "");
    told(&agent.session.end_turn().await, "");
    assert_eq!(project.received(PULL), 1);
    told(&agent.replace("base.py", "plain", "item").await, "");
    told(&agent.session.end_turn().await, "EarlierEdit pkg/top.py:2");
}

#[cfg(unix)]
#[tokio::test]
async fn whatever_the_import_statements_may_not_show_widens_the_scope() {
    const MODULE: &str = "export {};\n";
    let alias = |name| {
        format!(r#"echo '{{"compilerOptions": {{"paths": {{"{name}": []}}}}}}' > tsconfig.json"#)
    };
    let installed = "mkdir -p node_modules/react";
    let declared = |it| format!(r#"echo '{{"dependencies": {{"react": "{it}"}}}}' > package.json"#);
    let root_dirs = r#"echo '{"compilerOptions": {"rootDirs": [".", "b"]}}' > tsconfig.json"#;
    let package = |file| format!("mkdir -p p; touch p/__init__.py p/{file}");
    let includes = "echo '#include \"a.h\"' >";
    for (set_up, edited, user, is_in_scope) in [
        (String::new(), ("lib/a.py", ""), "from common.a import f", false),
        ("ln -s lib common".to_owned(), ("lib/a.py", ""), "from common.a import f", true),
        ("ln -s lib common".to_owned(), ("lib/a.py", ""), "from common import a", true),
        ("ln -s lib common".to_owned(), ("lib/a.py", ""), "from common import *", true),
        ("ln -s lib common".to_owned(), ("lib/__init__.py", ""), "import common", true),
        ("ln -s lib common".to_owned(), ("lib/b.py", ""), "from common.a import f", false),
        (
            "mkdir p; ln -s p common; ln -s ../lib p/q".to_owned(),
            ("lib/a.py", ""),
            "import common.q.a",
            true,
        ),
        (
            "ln -s lib common".to_owned(),
            ("lib/a.ts", MODULE),
            "import { added } from '@/common/a.js';",
            true,
        ),
        ("ln -s lib/a.py b.py".to_owned(), ("lib/a.py", ""), "import b", true),
        (package("_c.pyx"), ("p/a.py", ""), "from p._c import f", false),
        (package("_c.pyx"), ("stubs/_c.pyi", ""), "from p._c import f", true),
        (package("_c.pyx; mkdir p/_c"), ("p/a.py", ""), "from p._c import f", true),
        (String::new(), ("a.py", ""), "from ._version import f", false),
        (String::new(), ("a.ts", MODULE), "import { added } from './gone';", false),
        (String::new(), ("a.ts", MODULE), "import { added } from './dist';", true),
        (String::new(), ("a.ts", MODULE), "import { added } from './$types';", true),
        ("touch B.mac.ts".to_owned(), ("a.ts", MODULE), "import { added } from './b';", true),
        ("mkdir b".to_owned(), ("a.ts", MODULE), "import { added } from './b';", true),
        (root_dirs.to_owned(), ("a.ts", MODULE), "import { added } from './gone';", true),
        (String::new(), ("a.ts", MODULE), "import { added } from 'react';", true),
        (declared("^19"), ("a.ts", MODULE), "import { added } from 'react';", false),
        (declared("link:."), ("a.ts", MODULE), "import { added } from 'react';", true),
        (String::new(), ("a.ts", MODULE), "import { added } from 'bun:test';", false),
        (String::new(), ("a.ts", MODULE), "import * as all from 'virtual:all';", false),
        (String::new(), ("a.ts", MODULE), "import(`./${name}`);", false),
        (installed.to_owned(), ("a.ts", MODULE), "import { added } from 'react';", false),
        (installed.to_owned(), ("a.ts", "import 'react';\n"), MODULE, true),
        (
            format!("{installed}; {}", alias("react")),
            ("a.ts", MODULE),
            "import { added } from 'react';",
            true,
        ),
        (
            format!("touch b.ts; {}", alias("@/*")),
            ("a.ts", MODULE),
            "import { added } from '@/b';",
            false,
        ),
        (
            format!("touch b.ts; {}", alias("@/b")),
            ("a.ts", MODULE),
            "import { added } from '@/b';",
            true,
        ),
        (format!("{includes} b.c"), ("a.h", ""), "#include <Core>", false),
        (format!("{includes} b.c; {includes} Core"), ("a.h", ""), "#include <Core>", true),
        (format!("{includes} b.c; echo -include > compile_flags.txt"), ("a.h", ""), "", true),
        (String::new(), ("a.h", ""), "", true),
    ] {
        let extension = edited.0.rsplit('.').next().unwrap();
        let name = format!("user.{extension}").replace(".h", ".c");
        let project = Project::new(&[edited, (&name, &format!("{user}\nerror old\n"))]);
        project.shell(&set_up);
        let stand_in = |name| {
            fake_named(name, &json!({"channel": "pull"})).replace(", extensions = ['toy']", "")
        };
        let config = ["pyright", "typescript-language-server", "clangd"].map(stand_in).join("\n");
        let workspace = project.open(&config).await;
        let agent = project.agent_in(&workspace);
        told(&agent.write(edited.0, "export const added = 1;\n").await, "");
        told(&agent.session.end_turn().await, "");
        let was_checked = workspace.store().paths().contains(&project.root.join(name));
        assert_eq!(was_checked, is_in_scope, "{set_up}; {user}");
    }
}

#[tokio::test]
async fn an_alias_leads_no_further_than_its_paths_can() {
    let paths =
        |pattern: &str, path: &str| json!({"compilerOptions": {"paths": {pattern: [path]}}});
    let extending = |base: &str| {
        let mut settings = paths("ui-x", "other/dist/x.d.ts");
        settings["extends"] = base.into();
        settings
    };
    for (settings, edited, is_in_scope) in [
        (paths("ui-x", "lib/main.ts"), "lib/main.ts", true),
        (paths("ui-x", "lib/main.ts"), "lib/a.ts", false),
        (paths("ui-*", "lib/*"), "lib/x/index.ts", true),
        (paths("ui-*", "lib/*"), "lib/x/inner/index.ts", false),
        (paths("ui-x", "lib/dist/x.d.ts"), "lib/src/x.ts", true),
        (paths("ui-x", "lib/dist/x.d.ts"), "lib/a.ts", false),
        (paths("ui-x", "lib/dist/esm"), "lib/index.ts", true),
        (paths("*y", "lib/a.ts"), "lib/a.ts", false),
        (paths("ui", "lib/a.ts"), "lib/a.ts", false),
        (extending("./plain.json"), "lib/x.ts", false),
        (extending("./based.json"), "lib/other/x.ts", true),
        (extending("@company/settings"), "lib/x.ts", true),
        (json!({"extends": "./bases/tsconfig.plain.json"}), "lib/a.ts", false),
        (
            json!({"extends": "./bases/tsconfig.plain.json", "compilerOptions": {"baseUrl": "lib"}}),
            "lib/a.ts",
            true,
        ),
    ] {
        let project = Project::new(&[
            ("tsconfig.json", &settings.to_string()),
            ("package.json", r#"{"dependencies": {"ui-x": "1"}}"#),
            ("plain.json", "{}"),
            ("based.json", r#"{"compilerOptions": {"baseUrl": "lib"}}"#),
            // This one holds for every folder, and leads elsewhere.
            ("other/tsconfig.build.json", &paths("ui-x", "./x.ts").to_string()),
            ("other/x.ts", "export {};\n"),
            ("bases/tsconfig.plain.json", &paths("ui-x", "./a.ts").to_string()),
            ("bases/a.ts", "export {};\n"),
            ("lib/main.ts", "export {};\n"),
            ("lib/x/index.ts", "export {};\n"),
            (edited, "export {};\n"),
            ("user.ts", "import { added } from 'ui-x';\nerror old\n"),
        ]);
        let server = fake_named("typescript-language-server", &json!({"channel": "pull"}));
        let workspace = project.open(&server.replace(", extensions = ['toy']", "")).await;
        let agent = project.agent_in(&workspace);
        told(&agent.write(edited, "export const added = 1;\n").await, "");
        told(&agent.session.end_turn().await, "");
        let was_checked = workspace.store().paths().contains(&project.root.join("user.ts"));
        assert_eq!(was_checked, is_in_scope, "{settings}, {edited}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_package_of_the_workspace_reaches_only_the_files_that_can_find_it() {
    for (set_up, is_in_scope) in [
        ("mkdir node_modules", false),
        ("mkdir node_modules; ln -s ../lib node_modules/shapes", true),
        ("mkdir node_modules; touch .pnp.cjs", true),
        ("true", true),
    ] {
        let project = Project::new(&[
            ("root", ""),
            ("lib/package.json", r#"{"name": "shapes"}"#),
            ("lib/a.ts", "export {};\n"),
            ("demo/package.json", r#"{"name": "demo"}"#),
            ("demo/user.ts", "import { added } from 'shapes';\nerror old\n"),
        ]);
        project.shell(set_up);
        let config = fake_named("typescript-language-server", &json!({"channel": "pull"}))
            .replace("extensions = ['toy']", "root_markers = ['root']");
        let workspace = project.open(&config).await;
        let agent = project.agent_in(&workspace);
        told(&agent.write("lib/a.ts", "export const added = 1;\n").await, "");
        told(&agent.session.end_turn().await, "");
        let was_checked = workspace.store().paths().contains(&project.root.join("demo/user.ts"));
        assert_eq!(was_checked, is_in_scope, "{set_up}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn an_import_or_a_link_that_comes_between_two_edits_is_followed() {
    for (user, step) in [
        ("", "sed -i.old \"1s|^|import { a } from '../lib/a';|\" demo/user.ts; rm demo/*.old"),
        ("import { a } from 'shapes';", "ln -s ../lib node_modules/shapes"),
    ] {
        let project = Project::new(&[
            ("root", ""),
            (".gitignore", "node_modules"),
            ("node_modules/other/package.json", "{}"),
            ("lib/package.json", r#"{"name": "shapes"}"#),
            ("lib/a.ts", "export const a = 1;\n"),
            ("demo/package.json", r#"{"name": "demo"}"#),
            ("demo/user.ts", &format!("{user}\nexport {{}};\n")),
        ]);
        let config = fake_named(
            "typescript-language-server",
            &json!({"channel": "pull", "log": project.log()}),
        )
        .replace("extensions = ['toy']", "root_markers = ['root']");
        let agent = project.agent(&config).await;
        let pulls_for = async |from, to| {
            agent.session.end_turn().await;
            let earlier = project.received(PULL);
            agent.replace("lib/a.ts", from, to).await;
            agent.session.end_turn().await;
            project.received(PULL) - earlier
        };
        assert_eq!(pulls_for("1", "2").await, 1, "{step}");
        agent.run(step).await;
        assert_eq!(pulls_for("2", "3").await, 2, "{step}");
    }
}

#[tokio::test]
async fn only_the_users_of_what_changed_are_checked() {
    let library = "def f() -> int:\n  one\ndef g(a) -> int:\n  one\n";
    let project = Project::new(&[
        ("pkg/lib.py", library),
        ("pkg/__init__.py", "from .lib import f, g\n"),
        ("user.py", "from pkg import g\n"),
    ]);
    (0..50).for_each(|n| project.write(&format!("m{n}.py"), "from pkg import f\nwait /never\n"));
    let agent = project.agent(&python_fake(&project)).await;
    for (from, to, pulls) in [("one", "two", 1), ("g(a)", "g(a, b)", 4)] {
        told(&agent.replace("pkg/lib.py", from, to).await, "");
        told(&agent.session.end_turn().await, "");
        assert_eq!(project.received(PULL), pulls);
    }
}

#[tokio::test]
async fn finished_background_work_survives_the_next_edit() {
    let project = Project::new(&[("a.py", "def f():\n  one\n"), ("b.py", "def g():\n  one\n")]);
    let (wait, release) = project.gate();
    (0..10).for_each(|n| project.write(&format!("user{n}.py"), "import a\n"));
    project.write("user_slow.py", format!("import a\n{wait}\n"));
    let agent = project.agent(&python_fake(&project)).await;
    told(&agent.replace("a.py", "one", "two").await, "");
    eventually(async || (project.received(PULL) == 12).then_some(())).await;
    told(&agent.replace("b.py", "one", "two").await, "");
    release();
    told(&agent.session.end_turn().await, "");
    // The background may have begun the slow file once more.
    assert!((14..=15).contains(&project.received(PULL)), "{}", project.received(PULL));
}

#[tokio::test]
async fn the_end_of_a_turn_does_not_wait_for_what_cannot_finish() {
    let project = Project::new(&[("a.toy", "def f():\n  plain\n"), ("b.toy", "max 0\n")]);
    (0..3000).for_each(|n| project.write(&format!("m{n}.toy"), ""));
    let server = fake(&json!({"channel": "pull", "delay_ms": 100, "log": project.log()}));
    let agent = project.agent(&format!("stop_wait_ms = 15000\n{server}")).await;
    told(&agent.replace("a.toy", "plain", "item").await, "");
    let report = agent.session.end_turn().await;
    told(&report, "EarlierEdit b.toy:1, Incomplete");
    let left = report.notes[0].message.split(' ').find_map(|word| word.parse::<usize>().ok());
    assert!(left.is_some_and(|left| (2500..3000).contains(&left)), "{report}");
}

#[tokio::test]
async fn a_command_over_two_hundred_roots_starts_few_servers_at_once_and_loses_nothing() {
    let project = Project::new(&[]);
    let (wait, release) = project.gate();
    for n in 0..200 {
        project.write(&format!("p{n}/root"), "");
        project.write(&format!("p{n}/a.toy"), "");
    }
    let server = fake(&json!({"channel": "pull", "log": project.log()}));
    let server = server.replace("extensions", "root_markers = ['root'], extensions");
    let agent = project.agent(&format!("poll_after_edit_ms = 3000\n{server}")).await;
    let report =
        agent.run(&format!("for p in p*; do printf 'error x\\n{wait}\\n' > $p/a.toy; done")).await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "with 200 files to go");
    assert!(project.received("initialize") <= 4);
    release();
    let report = agent.session.end_turn().await;
    assert!(report.findings.len() == 200 && report.verdict.is_complete(), "{report}");
    assert!(project.received("initialize") - project.received("shutdown") <= 20);
}

#[tokio::test]
async fn a_check_of_many_roots_starts_each_server_once() {
    let project = Project::new(&[]);
    let roots = 40 + std::thread::available_parallelism().unwrap().get();
    for n in 0..roots * 20 {
        project.write(&format!("p{}/root", n % roots), "");
        project.write(&format!("p{}/{n}.toy", n % roots), "error x");
    }
    let server = fake(&json!({"channel": "pull", "log": project.log(), "delay_ms": 5}));
    let workspace =
        project.open(&server.replace("extensions", "root_markers = ['root'], extensions")).await;
    assert_eq!(workspace.check(["."], AMPLE).await.diagnostics.len(), roots * 20);
    assert_eq!(project.received("initialize"), roots);
}

#[tokio::test]
async fn thousands_of_files_can_be_edited_or_moved_at_once() {
    let project = Project::new(&[]);
    (0..2400).for_each(|n| project.write(&format!("other/{n}.toy"), ""));
    let agent = project.agent(&pulling()).await;
    let report = agent.run("for file in other/*; do echo error x > $file; done").await;
    assert_eq!((report.findings.len(), report.notes), (2400, vec![]));
    told(&agent.run("mv other moved").await, "");
}

#[tokio::test]
async fn a_line_of_megabytes_that_holds_an_error_can_be_replaced() {
    let line = |name: &str| {
        let words: Vec<_> = (0..700_000).map(|n| format!("{name}{n}")).collect();
        format!("x = {{{}}} error {name}\n", words.join(", "))
    };
    let project = Project::new(&[("a.toy", &line("a")), ("b.toy", "plain\n")]);
    let agent = project.agent(&pulling()).await;
    told(&agent.write("a.toy", &line("b")).await, "Edit a.toy:1, fixed 1");
    told(&agent.session.end_turn().await, "EarlierEdit a.toy:1");
}

#[tokio::test]
async fn a_call_ends_at_its_limit_while_git_hangs() {
    let project = Project::new(&[("a.toy", "")]).committed();
    project.write("a.toy", "error x\n");
    let agent = project.agent(&format!("poll_after_edit_ms = 200\n{}", pulling())).await;
    // The earlier text must come from git, which then waits to read its configuration.
    project.shell("mkfifo ../pipe; git config include.path ../../pipe");
    agent.session.after_tool(&ToolCall::edit(["a.toy"]), Outcome::Succeeded).await;
    told(&agent.session.take_report().await, "Incomplete");
    project.shell("printf '[core]\\n' > .git/config; exec 3<>../pipe; rm ../pipe");
    let follows = async || Some(agent.next_report().await).filter(|it| !it.findings.is_empty());
    assert_eq!(eventually(follows).await.findings[0].diagnostic.message, "x");
}

#[tokio::test]
async fn a_wildcard_alias_leads_to_one_package_and_an_ambient_block_only_counts_if_it_changes() {
    let paths = r#"{"compilerOptions": {"paths": {"@a/*": ["./packages/*/src"]}}}"#;
    let index = "import { size, kind } from './lib';\nexport { size };\ndeclare global { var a: typeof kind }\n";
    for (from, expected) in [("size = 1", [true, false]), ("kind = 1", [true, true])] {
        let project = Project::new(&[
            ("tsconfig.json", paths),
            ("packages/one/src/lib.ts", "export const size = 1;\nexport const kind = 1;\n"),
            ("packages/one/src/index.ts", index),
            ("packages/one/package.json", r#"{"name": "@a/one"}"#),
            ("packages/one/index.js", "module.exports = require('./dist/one.js');\n"),
            ("packages/two/src/index.ts", "export const size = 1;\n"),
            ("one.ts", "import { size } from '@a/one';\nerror old\n"),
            (
                "two.ts",
                "import { size } from '@a/two';\nimport { other } from '@a/one';\nerror old\n",
            ),
        ]);
        let server = fake_named("typescript-language-server", &json!({"channel": "pull"}));
        let workspace = project.open(&server.replace(", extensions = ['toy']", "")).await;
        let agent = project.agent_in(&workspace);
        told(&agent.replace("packages/one/src/lib.ts", from, &from.replace('1', "2")).await, "");
        told(&agent.session.end_turn().await, "");
        let was_checked = |name| workspace.store().paths().contains(&project.root.join(name));
        assert_eq!(["one.ts", "two.ts"].map(was_checked), expected, "{from}");
    }
}

/// Which of a workspace's files are checked for one replacement, by their first letters.
async fn checked_in_a_workspace(file: &str, from: &str, to: &str) -> String {
    let sources = [
        ("lib/own.ts", "import 'ms';\nimport '../shared/taken';\nexport const a = 1;\n"),
        ("app/user.ts", "import { a } from 'lib';\n"),
        ("demo/neighbour.ts", "import '../shared/imported';\n"),
        ("shared/imported.ts", "export {};\n"),
        ("site/loose.ts", "export {};\n"),
        ("shared/taken.ts", "export {};\n"),
        ("nameless/guess.ts", "import { a } from 'undeclared';\n"),
        (".yarn/releases/yarn.cjs", "require('anything');\n"),
    ];
    let project = Project::new(&[
        ("package.json", r#"{"name": "all", "workspaces": ["*"]}"#),
        ("lib/package.json", r#"{"name": "lib", "type": "module"}"#),
        ("lib/tsconfig.json", r#"{"include": ["."]}"#),
        ("app/package.json", r#"{"name": "app", "dependencies": {"lib": "workspace:*"}}"#),
        ("app/tsconfig.json", r#"{"extends": "../demo/tsconfig.base.json"}"#),
        ("demo/package.json", r#"{"name": "demo", "type": "module"}"#),
        ("demo/tsconfig.json", "{}"),
        ("nameless/package.json", r#"{"dependencies": {"react": "19"}}"#),
        ("demo/tsconfig.base.json", r#"{"compilerOptions": {"strict": true}}"#),
        ("demo/globals.d.ts", "declare const side: 1;\n"),
    ]);
    for (name, text) in sources {
        project.write(name, format!("{text}error old\n"));
    }
    let server = fake_named("typescript-language-server", &json!({"channel": "pull"}));
    let workspace = project.open(&server.replace(", extensions = ['toy']", "")).await;
    let agent = project.agent_in(&workspace);
    agent.replace(file, from, to).await;
    agent.session.end_turn().await;
    let checked =
        sources.iter().filter(|it| workspace.store().paths().contains(&project.root.join(it.0)));
    checked.filter_map(|it| it.0.split_once('/')?.1.chars().next()).collect()
}

#[tokio::test]
async fn the_settings_of_one_package_concern_it_and_its_users() {
    for (file, from, to, expected) in [
        ("lib/package.json", "module", "commonjs", "ou"),
        ("lib/tsconfig.json", ".", "*.ts", "out"),
        ("app/package.json", "workspace:*", "workspace:^", "u"),
        ("demo/tsconfig.base.json", "true", "false", "ouniltg"),
    ] {
        assert_eq!(checked_in_a_workspace(file, from, to).await, expected, "{file}");
    }
}

#[tokio::test]
async fn a_file_outside_all_projects_sees_the_globals_of_those_that_import_it() {
    assert_eq!(checked_in_a_workspace("demo/globals.d.ts", "1", "2").await, "uni");
    assert_eq!(checked_in_a_workspace("lib/own.ts", "import 'ms';", "").await, "out");
}

#[tokio::test]
async fn an_outer_project_sees_the_globals_of_an_inner_one_only_if_it_takes_them_in() {
    for (settings, import, is_in_scope) in [
        (json!({}), "", true),
        (json!({"include": ["src"]}), "", false),
        (json!({"exclude": ["test"]}), "", false),
        (json!({"include": ["src", "**/*.ts"]}), "", true),
        (json!({"include": ["src"]}), "import '../test/setup';", true),
        (json!({"include": ["src", "test/user.ts"]}), "", true),
        (json!({"include": ["src"], "compilerOptions": {"types": ["./test/setup"]}}), "", true),
        (json!({"include": ["src"], "compilerOptions": {"typeRoots": ["."]}}), "", true),
        (json!({"extends": "@company/settings"}), "", true),
    ] {
        let project = Project::new(&[
            ("package.json", "{}"),
            ("tsconfig.json", &settings.to_string()),
            ("src/a.ts", "export {};\nerror old\n"),
            ("src/b.ts", &format!("{import}\nexport {{}};\n")),
            ("test/tsconfig.json", "{}"),
            ("test/setup.ts", "export {};\ndeclare global { var side: 1 }\n"),
            ("test/user.ts", "import './setup';\n"),
        ]);
        let server = fake_named("typescript-language-server", &json!({"channel": "pull"}));
        let workspace = project.open(&server.replace(", extensions = ['toy']", "")).await;
        let agent = project.agent_in(&workspace);
        told(&agent.replace("test/setup.ts", "1", "2").await, "");
        told(&agent.session.end_turn().await, "");
        let was_checked = workspace.store().paths().contains(&project.root.join("src/a.ts"));
        assert_eq!(was_checked, is_in_scope, "{settings} {import}");
    }
}

#[cfg(feature = "cli")]
#[test]
fn a_session_that_begins_before_a_large_project_is_listed_misses_nothing() {
    let project = Project::new(&[("a.toy", "def area\nerror old\n"), ("b.toy", "use area\n")]);
    project.shell(&format!(
        "mkdir many; cd many; seq 4000 | sed 's/$/{}/' | xargs touch",
        "x".repeat(200)
    ));
    let binary =
        crate::support::binary::Binary::new(project.committed(), &crate::support::pulling());
    assert!(binary.project.root.join(".git/index").metadata().unwrap().len() > 1 << 20);
    for event in ["SessionStart", "UserPromptSubmit"] {
        assert!(binary.fire(event, &serde_json::json!({})).is_null());
    }
    let told = binary.write("a.toy", "error old\n");
    assert!(
        told.contains("b.toy") && !told.contains("old") && !told.contains("incomplete"),
        "{told}"
    );
}

#[cfg(feature = "cli")]
#[test]
fn a_comparison_covers_any_number_of_examples_unless_its_paths_leave_them_out() {
    let project = Project::new(&[("lib/root", ""), ("lib/shapes.py", "def area\n")]);
    for n in 0..9 {
        project.write(&format!("examples/{n}/root"), "");
        project.write(&format!("examples/{n}/a.py"), "import shapes\nuse area\ndef own\n");
    }
    let config = python_fake(&project).replace("extensions", "root_markers = ['root'], extensions");
    let binary = crate::support::binary::Binary::new(project.committed(), &config);
    binary.project.write("lib/shapes.py", "def size\n");
    assert_eq!(binary.compared("", "--since HEAD lib"), "");
    assert_eq!(binary.project.received("initialize"), 1);
    let all: Vec<_> = (0..9).map(|n| format!("examples/{n}/a.py:2")).collect();
    assert_eq!(binary.compared("", "--since HEAD"), all.join(", "));
}

#[cfg(feature = "cli")]
#[test]
fn what_one_commit_could_not_affect_is_not_asked_about_as_the_earlier_side_of_the_next() {
    let project = Project::new(&[
        ("a.py", "def area\n"),
        ("uses_a.py", "import a\nuse area\n"),
        ("b.py", "def size\n"),
        ("uses_b.py", "import b\nuse size\n"),
    ])
    .committed();
    let config = python_fake(&project);
    let binary = crate::support::binary::Binary::new(project, &config);
    let commit = |script: &str| {
        binary.project.shell(&format!("git commit -qam last --allow-empty; {script}"));
        let changes = binary.project.received("textDocument/didChange");
        let answer = binary.compared("", "--since HEAD");
        (answer, binary.project.received("textDocument/didChange") - changes)
    };
    binary.project.shell("echo def first >> a.py; echo def first >> b.py");
    assert_eq!(binary.compared("", "--since HEAD"), "");
    assert_eq!(commit("echo def second >> b.py").0, "");
    // The one change shows the server the new text.
    assert_eq!(commit("echo def second >> a.py").1, 1);
    assert_eq!(commit("sed -i s/size/length/ b.py").0, "uses_b.py:2");
    assert_eq!(commit("echo def third >> a.py").0, "");
    assert_eq!(commit("sed -i s/length/size/ b.py").0, "fixed 1");
}
