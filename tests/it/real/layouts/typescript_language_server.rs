use serde_json::json;

use super::*;

const CORE: &str = "packages/core/src/shapes.ts";
const APP: (&str, u32) = ("packages/app/src/main.ts", 1);

/// `app` uses `core`, and is stricter. `version` picks the server, and is not installed.
fn packages(version: &str, range: &str) -> Project {
    let options = |strict| {
        json!({"compilerOptions": {"strict": strict, "lib": ["es2020"], "types": [], "module": "preserve"}}).to_string()
    };
    let project = with_servers(&[
        ("package.json", r#"{"workspaces": ["packages/*"]}"#),
        (
            "packages/core/package.json",
            r#"{"name": "@a/geometry", "version": "1.0.0", "types": "src/index.ts"}"#,
        ),
        ("packages/core/tsconfig.json", &options(false)),
        ("packages/core/src/index.ts", "export * from './shapes';\n"),
        (CORE, "export const area = 1;\n"),
        (
            "packages/app/package.json",
            &json!({"name": "app", "dependencies": {"@a/geometry": range}}).to_string(),
        ),
        ("packages/app/tsconfig.json", &options(true)),
        (APP.0, "import { area } from '@a/geometry';\nexport const old: string = 1;\n"),
    ]);
    project.write(
        "../later.json",
        json!({"workspaces": ["packages/*"], "devDependencies": {"typescript": version}})
            .to_string(),
    );
    project
}

pub(super) async fn an_npm_workspace(version: &str) {
    let project = packages(version, "*");
    project.shell("npm install --offline --no-audit --no-fund --no-package-lock --silent; mv ../later.json package.json");
    breaks_its_siblings(&project, CORE, "area", &[APP]).await;
    // Each file has the options of its own package, whichever was loaded first.
    let (agent, lax) = (project.agent("").await, "export function f(x) {}\n");
    broke(&agent.write("packages/app/src/f.ts", lax).await, &[("app/src/f.ts", 1)]);
    broke(&agent.write(CORE, &(project.read(CORE) + lax)).await, &[]);
}

pub(super) async fn a_pnpm_workspace(version: &str) {
    let project = packages(version, "workspace:*");
    project.write("pnpm-workspace.yaml", "packages: ['packages/*']\n");
    project.shell(&format!(
        "echo '{{}}' > package.json; HOME=$PWD/.. '{}/tools/node_modules/.bin/pnpm' install --offline --silent; mv ../later.json package.json",
        home()
    ));
    breaks_its_siblings(&project, CORE, "area", &[APP]).await;
}

pub(super) async fn references_with_old_built_declarations(version: &str) {
    let manifest = json!({"devDependencies": {"typescript": version}}).to_string();
    let project = with_servers(&[
        ("core/package.json", &manifest),
        (
            "core/tsconfig.json",
            r#"{"compilerOptions": {"composite": true, "rootDir": "src", "outDir": "dist"}, "include": ["src"]}"#,
        ),
        ("core/src/index.ts", "export const area = 1;\n"),
        ("core/dist/index.d.ts", "export declare const area = 1;\n"),
        ("app/package.json", &manifest),
        (
            "app/tsconfig.json",
            r#"{"compilerOptions": {"module": "preserve"}, "references": [{"path": "../core"}]}"#,
        ),
        ("app/main.ts", "import { area } from '../core/dist';\nexport const old: string = 1;\n"),
    ]);
    breaks_its_siblings(&project, "core/src/index.ts", "area", &[("app/main.ts", 1)]).await;
    let agent = project.agent("").await;
    broke(&agent.replace("core/src/index.ts", "1;", "1, added = 2;").await, &[]);
    broke(&agent.replace("app/main.ts", "area", "area, added").await, &[]);
}

pub(super) async fn a_file_outside_every_tsconfig(version: &str) {
    let project = with_servers(&[
        ("package.json", &json!({"devDependencies": {"typescript": version}}).to_string()),
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}, "include": ["src"]}"#,
        ),
        ("src/a.ts", "export const a = 1;\n"),
    ]);
    let (agent, text) = (project.agent("").await, "import { a } from '@/a';\nprocess.exit(a);\n");
    let report = agent.write("scripts/one.ts", text).await;
    told(&report, "Incomplete");
    assert!(report.to_string().contains("no tsconfig.json includes"), "{report}");
    told(
        &agent.write("scripts/two.ts", &format!("{text}const b: string = 1;\nnope();\n")).await,
        "Edit scripts/two.ts:4, Incomplete",
    );
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn npm_workspaces() {
    an_npm_workspace("^5.9.0").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn pnpm_workspaces() {
    a_pnpm_workspace("^5.9.0").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn project_references() {
    references_with_old_built_declarations("^5.9.0").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn outside_every_tsconfig() {
    a_file_outside_every_tsconfig("^5.9.0").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn each_project_is_checked_by_its_own_typescript() {
    // `satisfies` came with 4.9.
    let text = "export const a = 1 satisfies number;\n";
    let project = with_servers(&[
        ("package.json", r#"{"workspaces": ["*"]}"#),
        ("old/tsconfig.json", "{}"),
        ("new/tsconfig.json", "{}"),
    ]);
    project.shell(&format!(
        "mkdir old/node_modules; ln -s '{}/tools/node_modules/typescript' old/node_modules",
        home()
    ));
    let agent = project.agent("").await;
    broke(&agent.write("new/a.ts", text).await, &[]);
    broke(&agent.write("old/a.ts", text).await, &[("old/a.ts", 1)]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn projects_in_the_subfolders_of_a_bare_root() {
    let project = with_servers(&[
        ("api/Cargo.toml", "[package]\nname = 'api'\nedition = '2021'\n"),
        ("api/src/lib.rs", ""),
        ("ui/package.json", "{}"),
        ("ui/tsconfig.json", "{}"),
        ("ui/node_modules/own/index.d.ts", "export const own: number;\n"),
    ]);
    let script = "echo 'const A: u8 = oops;' > api/src/lib.rs; printf 'import { own } from \"own\";\\nown();' > ui/a.ts";
    broke(&project.agent("").await.run(script).await, &[("api/src/lib.rs", 1), ("ui/a.ts", 2)]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_package_that_is_used_through_its_built_output_says_so_once_and_its_rebuild_is_checked() {
    let project = packages("^5.9.0", "*");
    project.write(
        "packages/core/package.json",
        r#"{"name": "@a/geometry", "version": "1.0.0", "types": "./dist/index.d.ts"}"#,
    );
    project.write("packages/core/dist/index.d.ts", "export declare const area = 1;\n");
    project.shell("npm install --offline --no-audit --no-fund --silent");
    let agent = project.agent("").await;
    let report = agent.replace(CORE, "area", "size").await;
    assert!(report.to_string().contains("import @a/geometry from its built dist/"), "{report}");
    told(&agent.replace(CORE, "1", "2").await, "");
    broke(
        &agent.run("echo 'export declare const size = 2;' > packages/core/dist/index.d.ts").await,
        &[APP],
    );
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_relative_import_into_a_nested_project_and_a_component() {
    let project = with_servers(&[
        ("package-lock.json", "{}"),
        ("tsconfig.json", r#"{"files": ["main.ts"]}"#),
        ("main.ts", "import { area } from './functions/util';\n"),
        ("App.vue", ""),
        ("functions/package-lock.json", "{}"),
        ("functions/util.ts", "export const area = 1;\n"),
    ]);
    breaks_its_siblings(&project, "functions/util.ts", "area", &[("main.ts", 1)]).await;
    let text = "import A from './App.vue';\nimport B from './Gone.vue';\n";
    broke(&project.agent("").await.write("main.ts", text).await, &[("main.ts", 2)]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_shared_base_configuration_of_any_name() {
    let project = with_servers(&[
        ("package.json", r#"{"workspaces": ["*"]}"#),
        ("typescript-config/base.json", r#"{"compilerOptions": {"strict": false}}"#),
        ("a/tsconfig.json", r#"{"extends": "../typescript-config/base"}"#),
        ("a/a.ts", "export function f(x) {}\n"),
    ]);
    let workspace = project.open("").await;
    workspace.check(["."], AMPLE).await;
    let agent = project.agent_in(&workspace);
    broke(&agent.replace("typescript-config/base.json", "false", "true").await, &[("a/a.ts", 1)]);
    told(&agent.replace("a/tsconfig.json", "base", "gone.json").await, "Incomplete");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_package_whose_own_condition_exports_its_sources_is_not_said_to_be_built() {
    let project = packages("^5.9.0", "*");
    let exports = r#"{".": {"own": "./src/index.ts", "types": "./dist/index.d.ts"}}"#;
    let manifest =
        format!(r#"{{"name": "@a/geometry", "version": "1.0.0", "exports": {exports}}}"#);
    project.write("packages/core/package.json", manifest);
    let options = r#"{"module": "esnext", "moduleResolution": "bundler", "customConditions": ["own"], "types": []}"#;
    for package in ["core", "app"] {
        project.write(
            &format!("packages/{package}/tsconfig.json"),
            format!(r#"{{"compilerOptions": {options}}}"#),
        );
    }
    project.shell("npm install --offline --no-audit --no-fund --silent");
    let report = project.agent("").await.replace(CORE, "area", "size").await;
    broke(&report, &[APP]);
    assert_eq!(report.notes, []);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn the_globals_of_a_package_reach_those_that_list_it_in_their_types() {
    let project = packages("^5.9.0", "*");
    project.write(
        "packages/core/package.json",
        r#"{"name": "@a/geometry", "version": "1.0.0", "types": "src/all.d.ts"}"#,
    );
    project.write("packages/core/src/all.d.ts", "declare const area: number;\n");
    project
        .write("packages/app/tsconfig.json", r#"{"compilerOptions": {"types": ["@a/geometry"]}}"#);
    project.write(APP.0, "export const total = area;\n");
    project.shell("npm install --offline --no-audit --no-fund --silent");
    broke(
        &project.agent("").await.replace("packages/core/src/all.d.ts", "area", "size").await,
        &[APP],
    );
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn what_a_module_no_longer_passes_on_is_missed_at_once_under_its_alias() {
    let project = with_servers(&[
        ("tsconfig.json", r#"{"compilerOptions": {"paths": {"shapes": ["./lib/index.ts"]}}}"#),
        ("lib/index.ts", "export * from './area';\nexport {};\n"),
        ("lib/area.ts", "export const area = 1;\n"),
        ("app.ts", "import { area } from 'shapes';\nexport const total = area;\n"),
    ]);
    let agent = project.agent("").await;
    told(&agent.replace("lib/index.ts", "export * from './area';\n", "").await, "Edit app.ts:1");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn packages_under_one_tsconfig_share_its_paths_and_its_typescript() {
    let options = r#"{"paths": {"@a/*": ["./packages/*/src"]}, "module": "preserve", "types": []}"#;
    let project = with_servers(&[
        ("package.json", r#"{"workspaces": ["packages/*"]}"#),
        ("tsconfig.json", &format!(r#"{{"compilerOptions": {options}}}"#)),
        ("packages/core/package.json", r#"{"name": "@a/core", "types": "dist/index.d.ts"}"#),
        ("packages/core/src/index.ts", "export const area = 1;\n"),
        ("packages/app/package.json", r#"{"dependencies": {"@a/core": "*"}}"#),
        ("packages/app/src/main.ts", "import { area } from '@a/core';\n"),
        ("packages/app/node_modules/typescript/package.json", r#"{"version": "5.0.0"}"#),
    ]);
    let report =
        project.agent("").await.replace("packages/core/src/index.ts", "area", "size").await;
    told(&report, "Edit packages/app/src/main.ts:1");
}

/// Makes each tsserver keep its log in its root.
const LOGGING: &str = "[lsp.servers.typescript-language-server]\n\
    env = { TSS_LOG = '-level normal -file tsserver.log' }";

/// Two projects with a server each. `app` imports `core` by a link.
fn linked(app_settings: &str) -> Project {
    let exports = json!({".": {"own": "./src/index.ts", "types": "./dist/index.d.ts"}});
    let project = with_servers(&[
        (".gitignore", "node_modules\ndist\ntsserver.log\n"),
        ("core/package.json", &json!({"name": "core", "exports": exports}).to_string()),
        ("core/package-lock.json", "{}"),
        ("core/tsconfig.json", r#"{"include": ["src"]}"#),
        ("core/src/index.ts", "export const area = 1;\n"),
        ("core/dist/index.d.ts", "export declare const area = 1;\n"),
        ("app/package.json", r#"{"name": "app", "dependencies": {"core": "*"}}"#),
        ("app/package-lock.json", "{}"),
        ("app/tsconfig.json", app_settings),
        ("app/main.ts", "import { area } from 'core';\n"),
        (
            "app/node_modules/base/tsconfig.json",
            r#"{"compilerOptions": {"module": "preserve", "customConditions": ["own"]}}"#,
        ),
    ]);
    project.shell("ln -s ../../core app/node_modules/core");
    project
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_app_that_reads_only_built_output_is_loaded_for_a_rebuild_and_not_for_an_edit() {
    let project = linked(r#"{"compilerOptions": {"module": "preserve"}}"#);
    let agent = project.agent(LOGGING).await;
    broke(&agent.replace("core/src/index.ts", "area", "size").await, &[]);
    broke(&agent.session.end_turn().await, &[]);
    project.shell("test -f core/tsserver.log && test ! -f app/tsserver.log");
    let rebuild = "echo 'export declare const size = 1;' > core/dist/index.d.ts";
    broke(&agent.run(rebuild).await, &[("app/main.ts", 1)]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_app_that_reads_the_sources_is_checked_without_loading_their_project_again() {
    let project = linked(r#"{"extends": "base"}"#);
    let agent = project.agent(LOGGING).await;
    broke(&agent.replace("core/src/index.ts", "area", "size").await, &[("app/main.ts", 1)]);
    let log = project.read("app/tsserver.log");
    let is_loaded = |name| log.contains(&format!("{name}/tsconfig.json' (Configured)"));
    assert_eq!(["app", "core"].map(is_loaded), [true, false]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_type_is_followed_through_a_declaration_file_that_does_not_say_it_exports() {
    let project = with_servers(&[
        ("tsconfig.json", "{}"),
        ("shape.ts", "export type Side = number;\n"),
        ("square.d.ts", "type Edge = import('./shape').Side;\nexport declare const a: 1;\n"),
        ("main.ts", "import { Edge } from './square';\nexport const edge: Edge = 1;\n"),
    ]);
    let agent = project.agent("").await;
    agent.replace("shape.ts", "number", "string").await;
    told(&agent.session.end_turn().await, "EarlierEdit main.ts:2");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_package_that_reads_built_output_passes_an_edit_on_to_one_that_reads_all_sources() {
    let project = linked(r#"{"compilerOptions": {"module": "preserve"}}"#);
    let exports = json!({".": {"own": "./main.ts", "types": "./dist/main.d.ts"}});
    project.write("app/package.json", json!({"name": "app", "exports": exports}).to_string());
    project.write("app/main.ts", "export { area } from 'core';\n");
    project.write("site/package.json", r#"{"name": "site", "dependencies": {"app": "*"}}"#);
    project.write("site/package-lock.json", "{}");
    project.write("site/tsconfig.json", project.read("app/node_modules/base/tsconfig.json"));
    project.write("site/main.ts", "import { area } from 'app';\nexport const a: number = area;\n");
    project.shell("mkdir site/node_modules; ln -s ../../app site/node_modules/app");
    let agent = project.agent("").await;
    agent.replace("core/src/index.ts", "1", "'one'").await;
    told(&agent.session.end_turn().await, "EarlierEdit site/main.ts:2");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_reload_loads_only_the_project_that_is_asked_about() {
    let project = with_servers(&[
        (".gitignore", "tsserver.log\n"),
        ("package.json", r#"{"workspaces": ["*"]}"#),
        ("one/tsconfig.json", "{}"),
        ("one/a.ts", "export const a = 1;\n"),
        ("two/tsconfig.json", "{}"),
        ("two/b.ts", "export const b = 1;\n"),
    ]);
    let agent = project.agent(LOGGING).await;
    told(&agent.replace("two/b.ts", "1", "2").await, "");
    told(&agent.session.end_turn().await, "");
    // An error after a creation has the projects reloaded.
    broke(&agent.write("one/c.ts", "export const c: string = 1;\n").await, &[("one/c.ts", 1)]);
    let log = project.read("tsserver.log");
    let (_, since) = log.split_once("reload projects").unwrap();
    let is_loaded = |name: &str| {
        since.lines().any(|it| it.contains("Starting updateGraphWorker") && it.contains(name))
    };
    assert_eq!(["one/tsconfig.json", "two/tsconfig.json"].map(is_loaded), [true, false]);
    broke(&agent.replace("two/b.ts", " = 2", ": string = 2").await, &[("two/b.ts", 1)]);
}
