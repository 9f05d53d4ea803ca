//! The functions are for TypeScript 7's server too.

use super::*;
use crate::real::broke;

pub const FIVE: Release = Release { server: "typescript-language-server", manifest: "{}" };
const STRICT: &str = r#"{"compilerOptions": {"strict": true, "types": [], "target": "es2020", "skipLibCheck": true, "module": "preserve", "resolveJsonModule": true}, "include": ["src"]}"#;

pub struct Release {
    pub server: &'static str,
    pub manifest: &'static str,
}

impl Release {
    fn project(&self, files: &[(&str, &str)]) -> Project {
        with_servers(
            &[&[("package.json", self.manifest), ("tsconfig.json", STRICT)], files].concat(),
        )
    }

    fn tsc(&self, arguments: &str) -> String {
        format!(
            "node {}/servers/{}/node_modules/typescript/bin/tsc --noEmit {arguments}",
            home(),
            self.server
        )
    }

    pub async fn checks_of_style(&self) {
        let project = self.project(&[(
            "src/a.ts",
            "export function f(a: boolean) {\n  if (a) return 1;\n  return 2;\n}\n",
        )]);
        project.write(
            "tsconfig.json",
            STRICT.replace(
                "\"strict\"",
                "\"noImplicitReturns\": true, \"noUnusedLocals\": true, \"strict\"",
            ),
        );
        let trial = Trial::of(&project, &self.tsc("")).await;
        trial.breaks("src/a.ts", ("  return 2;\n", ""), "src/a.ts:1").await;
        trial.agent.replace("src/a.ts", "  if", "  const unused = 1;\n  if").await;
        trial.builds(false);
        told(&trial.agent.session.end_turn().await, "EarlierEdit src/a.ts:2");
    }

    pub async fn imported_json(&self) {
        let source = "import data from './data.json';\nexport const port: number = data.port;\n";
        let project = self.project(&[("src/a.ts", source), ("src/data.json", "{\"port\": 1}\n")]);
        let trial = Trial::of(&project, &self.tsc("")).await;
        trial.breaks("src/data.json", ("1", "\"1\""), "src/a.ts:2").await;
        trial.breaks("src/data.json", ("port", "gate"), "src/a.ts:2").await;
        trial.breaks_by("mv src/data.json ..", "mv ../data.json src", "src/a.ts:1").await;
    }

    pub async fn generated_packages(&self) {
        let project = self.project(&[
            (".gitignore", "node_modules\ndist\n"),
            ("src/a.ts", "import { user } from 'db/client';\nimport { area } from 'lib';\nexport const a = [user, area];\n"),
            ("node_modules/db/client/index.d.ts", "export * from '.made/client';\n"),
            ("node_modules/.made/client/index.d.ts", "export const user: 1;\n"),
            ("lib/package.json", r#"{"name": "lib", "types": "dist/index.d.ts"}"#),
            ("lib/dist/index.d.ts", "export * from './area';\n"),
            ("lib/dist/area.d.ts", "export const area: 1;\n"),
        ]);
        project.shell("ln -s ../lib node_modules/lib");
        let project = project.committed();
        let trial = Trial::of(&project, &self.tsc("")).await;
        let rewrite = |file: &str, name: &str| format!("echo 'export const {name}: 1;' > {file}");
        for (file, name, line) in
            [("node_modules/.made/client/index.d.ts", "user", 1), ("lib/dist/area.d.ts", "area", 2)]
        {
            trial
                .breaks_by(
                    &rewrite(file, "other"),
                    &rewrite(file, name),
                    &format!("src/a.ts:{line}"),
                )
                .await;
        }
        // The generator runs after the edit that needs it.
        told(
            &trial.agent.write("src/b.ts", "export { post } from 'db/client';\n").await,
            "Edit src/b.ts:1",
        );
        trial
            .is_mended(
                &trial
                    .agent
                    .run("echo 'export const post: 1;' >> node_modules/db/client/index.d.ts")
                    .await,
            )
            .await;
        told(&trial.agent.run("mkdir dist; echo 'nope(' > dist/bundle.js").await, "Unchecked");
    }

    pub async fn several_configurations(&self) {
        let project = self.project(&[
            ("src/a.ts", "export const a = (b: number) => b + 1;\n"),
            ("test/a.ts", "import { a } from '../src/a';\nexport const b: number = a(1);\n"),
            (
                "tsconfig.node.json",
                r#"{"extends": "./tsconfig.json", "compilerOptions": {"lib": ["es2020"]}}"#,
            ),
            ("tsconfig.test.json", r#"{"extends": "./tsconfig.json", "include": ["test"]}"#),
            (
                ".github/workflows/ci.yml",
                &workflow(
                    "npx tsc && npx tsc -p tsconfig.node.json && npx tsc -p tsconfig.test.json",
                ),
            ),
        ]);
        let build = ["", "-p tsconfig.node.json", "-p tsconfig.test.json"]
            .map(|it| self.tsc(it))
            .join(" && ");
        let trial = Trial::of(&project, &build).await;
        let report = trial.breaks("src/a.ts", ("+ 1", "+ window.length"), "src/a.ts:1").await;
        holds(&report.to_string(), "[with -p tsconfig.node.json]");
        trial.breaks("test/a.ts", ("b: number", "b: string"), "test/a.ts:2").await;
        trial.breaks("src/a.ts", ("(b: number)", "(b: 2)"), "test/a.ts:2").await;
        project.shell("test -z \"$(find . -name '*buildinfo')\"");
    }

    pub async fn an_inherited_alias_that_leads_elsewhere(&self) {
        let base = STRICT
            .replace("\"strict\"", r#""paths": {"own/*": ["${configDir}/src/*"]}, "strict""#)
            .replace("[\"src\"]", r#"["${configDir}/src"]"#);
        let project = self.project(&[
            ("settings/tsconfig.base.json", &base),
            ("app/tsconfig.json", r#"{"extends": "../settings/tsconfig.base.json"}"#),
            ("app/src/a.ts", "export const a = (b: number) => b + 1;\n"),
            ("app/src/user.ts", "import { a } from 'own/a';\na(1);\n"),
            ("node_modules/own/package.json", "{}"),
        ]);
        let trial = Trial::of(&project, &self.tsc("-p app")).await;
        trial.breaks("app/src/a.ts", ("(b: number)", "(b: 2)"), "app/src/user.ts:2").await;
    }

    pub async fn a_source_that_the_tests_project_has_loaded_first(&self) {
        let strict = STRICT.replace("\"strict\"", "\"noImplicitReturns\": true, \"strict\"");
        let project = self.project(&[
            ("src/a.ts", "export function a(b: boolean) {\n  if (b) return 1;\n  return 2;\n}\n"),
            ("test/a.ts", "import { a } from '../src/a';\na(true);\n"),
            ("tsconfig.build.json", &strict),
            ("tsconfig.test.json", &STRICT.replace("[\"src\"]", "[\"src\", \"test\"]")),
        ]);
        let references = r#"[{"path": "tsconfig.build.json"}, {"path": "tsconfig.test.json"}]"#;
        project.write("tsconfig.json", format!(r#"{{"files": [], "references": {references}}}"#));
        let trial = Trial::of(&project, &self.tsc("-p tsconfig.build.json")).await;
        trial.accepts("test/a.ts", "import { a } from '../src/a';\na(false);\n").await;
        trial.breaks("src/a.ts", ("  return 2;\n", ""), "src/a.ts:1").await;
    }

    pub async fn declared_packages_that_are_absent(&self) {
        let project = self.project(&[
            (".gitignore", "node_modules\ndist\n"),
            ("src/a.ts", "export {};\n"),
            (
                "lib/package.json",
                r#"{"name": "lib", "exports": {".": {"types": "./dist/a.d.ts"}}}"#,
            ),
        ]);
        let declared = r#"{"dependencies": {"@a/b": "1", "lib": "workspace:*"},"#;
        let manifest = self.manifest.replacen('{', declared, 1).replace(",}", "}");
        project.write("package.json", manifest);
        project.shell("mkdir node_modules; ln -s ../lib node_modules/lib");
        let agent = project.agent("").await;
        let tests_a_type = "type Holds<T extends true> = T;
declare function typeOf<T>(it: T): { is<U extends (0 extends 1 & T ? never : T)>(): U };
each((it) => typeOf(it).is<1>());
each((it): [Holds<0 extends 1 & typeof it ? false : true>, 1][1] => it);
";
        let uses = |name| format!("import {{ each }} from '{name}';\n{tests_a_type}");
        for (file, name, words) in [
            ("src/b.ts", "@a/b/each", "@a/b is declared but not installed"),
            ("src/c.ts", "lib", "lib is not built"),
        ] {
            let report = agent.write(file, &uses(name)).await;
            told(&report, "Incomplete");
            holds(&report.to_string(), words);
        }
        assert_eq!(agent.session.end_turn().await.findings, []);
        for (file, name) in [("src/d.ts", "@a/c"), ("src/e.ts", "lib/none")] {
            told(
                &agent.write(file, &format!("export * from '{name}';\n")).await,
                &format!("Edit {file}:1"),
            );
        }
        // The project's own compiler accepts the first two, once CI's steps have run.
        project.shell(&format!(
            "rm src/[de].ts; mkdir -p lib/dist node_modules/@a/b
             echo 'export function each(f: (it: 1) => 1): void;' | tee lib/dist/a.d.ts > node_modules/@a/b/each.d.ts
             {}",
            self.tsc("")
        ));
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn checks_of_style() {
    FIVE.checks_of_style().await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn imported_json() {
    FIVE.imported_json().await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn generated_packages() {
    FIVE.generated_packages().await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn several_configurations() {
    FIVE.several_configurations().await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_inherited_alias_that_leads_elsewhere() {
    FIVE.an_inherited_alias_that_leads_elsewhere().await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_tracked_file_that_a_rule_ignores() {
    let project = FIVE
        .project(&[
            ("src/a.ts", "export const a = 1;\n"),
            ("src/gen/b.ts", "export { a } from '../a';\n"),
            ("src/c.ts", "export const c = 2;\n"),
        ])
        .committed();
    project.shell("echo gen > .gitignore; echo c.ts > .ignore");
    let trial = Trial::of(&project, &FIVE.tsc("")).await;
    trial.breaks("src/a.ts", ("const a", "const z"), "src/gen/b.ts:1").await;
    trial.breaks_by("sed -i s/2/nope/ src/c.ts", "sed -i s/nope/2/ src/c.ts", "src/c.ts:1").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_dependency_counts_once_it_is_installed() {
    let project = FIVE.project(&[
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"dependencies": {"@types/p": "1"}}"#),
        ("node_modules/@types/p/index.d.ts", "declare const level: number;\n"),
        ("src/a.ts", "/// <reference types='p' />\nexport const a: number = level;\n"),
        ("src/old.ts", "export const old: number = '';\n"),
    ]);
    let agent = project.agent("").await;
    told(&agent.replace("src/a.ts", "const a", "const b").await, "");
    told(&agent.replace("package.json", r#""1""#, r#""1", "q": "1""#).await, "");
    told(&agent.session.end_turn().await, "");
    let install = "sed -i s/1/2/ package.json; cd node_modules; echo {} > .package-lock.json; sed -i s/number/string/ @types/p/index.d.ts";
    holds(&agent.run(install).await.to_string(), "src/a.ts");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_manifest_that_a_source_imports_concerns_only_that_source() {
    let project = FIVE.project(&[
        ("package.json", r#"{"version": "1", "dependencies": {}}"#),
        ("src/a.ts", "import { version } from '../package.json';\nexport const a = version;\n"),
        ("src/other.ts", "export const other: number = '';\n"),
    ]);
    let workspace = project.open("").await;
    let agent = project.agent_in(&workspace);
    let has_checked_all = || workspace.store().paths().contains(&project.root.join("src/other.ts"));
    told(&agent.replace("package.json", r#""1""#, r#""2""#).await, "");
    told(&agent.replace("package.json", "{}", r#"{"q": "1"}"#).await, "");
    told(&agent.session.end_turn().await, "");
    broke(&agent.replace("package.json", "version", "edition").await, &[("src/a.ts", 1)]);
    assert!(!has_checked_all());
    agent.replace("package.json", r#""edition""#, r#""type": "module", "version""#).await;
    assert!(has_checked_all());
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn plug_and_play() {
    let project = FIVE.project(&[("src/a.ts", "export {};\n"), ("yarn.lock", "")]);
    project.write("package.json", r#"{"dependencies": {"typescript": "5.9.3", "mitt": "3.0.1"}}"#);
    let yarn = format!(
        "YARN_ENABLE_IMMUTABLE_INSTALLS=0 YARN_ENABLE_TELEMETRY=0 YARN_GLOBAL_FOLDER={0}/tools/shapes/cache {0}/tools/shapes/node_modules/.bin/yarn",
        home()
    );
    project.shell(&format!(
        "YARN_NPM_REGISTRY_SERVER=$(npm config get registry) {yarn} >../yarn.log || cat ../yarn.log"
    ));
    let trial = Trial::of(&project, &format!("{yarn} tsc --noEmit")).await;
    told(&trial.accepts("src/a.ts", "import mitt from 'mitt';\nmitt().emit('a');\n").await, "");
    trial.breaks("src/a.ts", ("emit", "emmit"), "src/a.ts:2").await;
    let report = project
        .agent("restricted = true")
        .await
        .write("src/b.ts", "export { default } from 'mitt';\n")
        .await;
    told(&report, "Incomplete");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_named_export_of_a_svelte_component() {
    let component = "<script module lang=\"ts\">\nexport const size = 1;\n</script>\n";
    let project =
        FIVE.project(&[("src/A.svelte", component), ("src/env.d.ts", "import 'svelte';\n")]);
    project.shell(&format!("ln -s {}/tools/shapes/node_modules .", home()));
    let trial = Trial::of(
        &project,
        "node node_modules/svelte-check/bin/svelte-check --tsconfig tsconfig.json",
    )
    .await;
    trial.accepts("src/a.ts", "export { size } from './A.svelte';\n").await;
}

/// microsoft/TypeScript#55125 and knex/knex#4138
#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn tests_that_the_configuration_leaves_out() {
    let project = FIVE.project(&[
        ("src/a.ts", "export function a(b: number) {}\n"),
        ("src/env.d.ts", "declare const VERSION: string;\n"),
    ]);
    let trial = Trial::of(&project, &FIVE.tsc("")).await;
    trial
        .accepts(
            "a.test.ts",
            "beforeEach(() => { jest.fn(); });\ntest('a', () => { expect(VERSION).toBe(''); });\n",
        )
        .await;
    trial
        .accepts(
            "a.test-d.ts",
            "import { expectError } from 'tsd';\nimport { a } from './src/a';\nexpectError(a());\n",
        )
        .await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn types_for_flow() {
    let project = with_servers(&[("a.js", "")]);
    let run = format!("{}/tools/flow/node_modules/.bin/flow-remove-types a.js | node", home());
    let trial = Trial::of(&project, &run).await;
    told(&trial.accepts("a.js", "// @flow\nconst a: ?number = 1;\n").await, "Incomplete");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_source_that_the_tests_project_has_loaded_first() {
    FIVE.a_source_that_the_tests_project_has_loaded_first().await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn declared_packages_that_are_absent() {
    FIVE.declared_packages_that_are_absent().await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn what_a_base_or_types_that_are_not_installed_would_declare_is_not_blamed() {
    for (package, settings) in [
        ("expo", r#"{"extends": "expo/base"}"#),
        ("@types/jest", r#"{"compilerOptions": {"types": ["jest"]}}"#),
    ] {
        let manifest = format!(r#"{{"devDependencies": {{"{package}": "1"}}}}"#);
        let project = with_servers(&[
            ("package.json", &manifest),
            ("tsconfig.json", "{}"),
            ("a.css", ""),
            ("b.ts", ""),
        ]);
        let agent = project.agent("").await;
        assert_eq!(agent.write("tsconfig.json", settings).await.findings, []);
        agent.session.begin_turn().await;
        let source = "import style from './a.css';\nbeforeEach(jest.fn(style));\ndescribe();\n";
        let report = agent.write("a.ts", source).await;
        assert_eq!(report.findings, [], "{report}");
        let expected = format!("{package} is declared but not installed");
        assert!(report.to_string().contains(&expected), "{report}");
        let report = agent.replace("a.ts", "describe()", "misspelt()").await;
        assert_eq!(report.findings.len(), 1, "{report}");
    }
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn more_of_an_old_error_counts_unless_no_command_compiles_its_file() {
    let old = "let a: number;\nexport const b = a;\n";
    for (script, added, expected) in [
        ("tsc", "export const c = a;\n", ""),
        ("tsc", "export const c: string = 1;\n", "Edit tests/a.ts:3"),
        ("tsc && tsc -p tests", "export const c = a;\n", "Edit tests/a.ts:3"),
        ("jest", "export const c = a;\n", "Edit tests/a.ts:3"),
    ] {
        let project = FIVE.project(&[
            ("src/a.ts", "export {};\n"),
            ("tests/tsconfig.json", r#"{"extends": "../tsconfig.json", "include": ["."]}"#),
            ("tests/a.ts", old),
        ]);
        project.write("package.json", format!(r#"{{"scripts": {{"test": "{script}"}}}}"#));
        let agent = project.agent("").await;
        told(&agent.write("tests/a.ts", &format!("{old}{added}")).await, expected);
        told(&agent.session.end_turn().await, &expected.replace("Edit", "EarlierEdit"));
    }
}
