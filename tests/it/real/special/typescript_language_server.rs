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
async fn a_method_breaks_a_caller_that_never_imports_its_class() {
    let project = with_servers(&[
        ("tsconfig.json", "{}"),
        ("cache.ts", "export class Cache {\n  notify(event: string) {\n  }\n}\n"),
        ("client.ts", "import { Cache } from './cache';\nexport const get = () => new Cache();\n"),
        ("user.ts", "import { get } from './client';\nget().notify('');\n"),
    ]);
    (0..8).for_each(|n| project.write(&format!("other{n}.ts"), "export const notify = 1;\n"));
    broke(
        &project.agent("").await.replace("cache.ts", "string", "number").await,
        &[("user.ts", 2)],
    );
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_removed_re_export_breaks_javascript_too() {
    let project = with_servers(&[
        ("jsconfig.json", r#"{"compilerOptions": {"checkJs": true, "lib": ["es5"], "types": []}}"#),
        ("lib/area.js", "export const area = 1;\n"),
        ("lib/index.js", "export * from './area';\nexport const other = 1;\n"),
        ("main.js", "import { area } from './lib';\n"),
    ]);
    let agent = project.agent("").await;
    broke(&agent.replace("lib/area.js", "area", "size").await, &[("main.js", 1)]);
    mended(&agent.replace("lib/area.js", "size", "area").await);
    broke(&agent.replace("lib/index.js", "export * from './area';\n", "").await, &[("main.js", 1)]);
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

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_deletion() {
    a_deletion_is_blamed_for_what_follows_from_it("{}").await;
}

/// Only the emitted declarations tell these edits apart. `far.ts` names nothing of the edited file.
#[cfg(feature = "cli")]
#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn dependents_are_checked_only_if_an_inferred_type_has_changed() {
    let library = "export const size = () => {\n  return 1;\n};\nexport class Box {\n  private own() {\n    return 2;\n  }\n}\n";
    let project = with_servers(&[
        ("tsconfig.json", r#"{"compilerOptions": {"strict": true, "noEmit": true, "types": []}}"#),
        ("a.ts", library),
        (
            "near.ts",
            "import { size, Box } from './a';\nexport const all = [size()];\nexport const box = new Box();\n",
        ),
        ("far.ts", "import { all } from './near';\nexport const n: number = all[0];\n"),
        ("spy.ts", "import { box } from './near';\nexport const n: number = box['own']();\n"),
    ]);
    for n in 0..8 {
        project.write(
            &format!("user{n}.ts"),
            "import { all, box } from './near';\nconsole.log(all, box);\n",
        );
    }
    let mut binary = crate::support::binary::Binary::new(project, "");
    binary.env.push(("AFTERCHECK_LOG", "debug".to_owned()));
    let tsc = "node ../state/servers/typescript-language-server/node_modules/typescript/lib/tsc.js";
    for (from, to, broken, left) in [
        ("return 1", "return 3", None, "0 of 10"),
        ("return 1", "return ''", Some("far.ts"), "10 of 10"),
        ("return 2", "return ''", Some("spy.ts"), "1 of 10"),
    ] {
        binary.shell(
            "for log in ../state/workspaces/*/daemon.log; do [ ! -f $log ] || : > $log; done",
        );
        let told = binary.write("a.ts", &library.replace(from, to));
        let said = told + &binary.fire("Stop", &serde_json::json!({})).to_string();
        let rejected = binary.shell(&format!("{tsc} | cut -d'(' -f1"));
        assert_eq!(rejected.lines().next(), broken);
        assert!(broken.map_or(said == "null", |it| said.contains(it)), "{to}: {said}");
        let log = binary.shell("cat ../state/workspaces/*/daemon.log");
        crate::support::holds(&log, &format!("by the declarations, {left} files"));
        binary.write("a.ts", library);
        binary.fire("Stop", &serde_json::json!({}));
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_deletion_of_globals() {
    deleting_globals_is_blamed_for_their_uses("{}").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn it_is_not_restarted_while_it_loads_a_project() {
    use std::time::{Duration, Instant};

    use crate::support::eventually;

    let project = with_servers(&[
        ("package.json", "{}"),
        ("a/tsconfig.json", "{}"),
        ("b/tsconfig.json", "{}"),
        ("b/large.ts", "export {};\n"),
    ]);
    let outside = project.outside.display();
    let hold = "const fs = require('fs'), read = fs.readFileSync;
        fs.readFileSync = (file, ...rest) => {
          if (String(file).endsWith('large.ts')) {
            fs.appendFileSync(__dirname + '/loads', process.pid + '\\n');
            while (!fs.existsSync(__dirname + '/go')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
          }
          return read(file, ...rest);
        };";
    project.write("../hold.cjs", hold);
    let env =
        format!("servers.typescript-language-server.env.NODE_OPTIONS = '-r {outside}/hold.cjs'");
    let limits = "poll_after_edit_ms = 1000\nhang_limit_ms = 3600000";
    let (agent, began) = (project.agent(&format!("{limits}\n{env}")).await, Instant::now());
    let mut texts = (0..).map(|number| format!("export const a: string = {number};\n"));
    agent.write("a/a.ts", "export {};\n").await;
    eventually(async || agent.session.end_turn().await.verdict.is_complete().then_some(())).await;
    // A server that is stuck on an outdated text is given three times as long as its first answer took.
    let patience = 3 * began.elapsed().max(Duration::from_secs(1));
    agent.write("b/b.ts", &texts.next().unwrap()).await;
    eventually(async || project.outside.join("loads").exists().then_some(())).await;
    agent.write("b/b.ts", &texts.next().unwrap()).await;
    let _ = tokio::time::timeout(patience + Duration::from_secs(5), agent.session.end_turn()).await;
    project.write("../go", "");
    eventually(async || agent.session.end_turn().await.findings.pop()).await;
    let loads = project.read("../loads");
    assert!(loads.lines().all(|it| loads.starts_with(it)), "{loads}");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_old_error_that_depends_on_the_order_of_checking_is_not_blamed() {
    // The variance that it finds for types in a cycle depends on which of them it meets first.
    let types = "export type Box<T> = { item: T; send: Send<T> };
export type Send<T> = (to: Wrap<T[]>) => void;
export type Wrap<T> = { box: Box<T[]> };
export function size(): number { return 1; }
";
    let widens = |name| format!("export const f = (it: {name}<string>): {name}<unknown> => it;\n");
    let uses = "import { type Send, size } from './types';\nsize().toFixed();\n";
    let project = with_servers(&[
        ("tsconfig.json", r#"{"compilerOptions": {"strict": true}}"#),
        ("types.ts", types),
        ("a.ts", &format!("import type {{ Box }} from './types';\n{}", widens("Box"))),
        ("b.ts", &format!("{uses}{}", widens("Send"))),
    ]);
    let workspace = project.open("").await;
    assert_eq!(workspace.check(["a.ts", "b.ts"], AMPLE).await.diagnostics, []);
    let agent = project.agent_in(&workspace);
    broke(&agent.replace("types.ts", "size()", "size(by = 1)").await, &[]);
    broke(&agent.replace("types.ts", ": number", ": number | null").await, &[("b.ts", 2)]);
}
