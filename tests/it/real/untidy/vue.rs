//! Vue's components, which tsserver checks through Vue's plugin. The judge is `vue-tsc`.

use super::*;

const BOX: &str = "<script setup lang='ts'>\nimport { area } from '@/math';\nconst props = defineProps<{ size: number }>();\n\
    const total = area(props.size);\n</script>\n<template><p>{{ total.toFixed() }}</p></template>\n";
const APP: &str = "<script setup lang='ts'>\nimport Box from './Box.vue';\n</script>\n<template><Box :size='2' /></template>\n";
const OPTIONS: &str = r#"{"compilerOptions": {"strict": true, "noEmit": true, "module": "esnext", "moduleResolution": "bundler",
    "target": "es2022", "skipLibCheck": true, "types": [], "paths": {"@/*": ["./src/*"]}}, "include": ["src/**/*", "src/**/*.vue"]}"#;

/// As `create-vue` lays it out.
fn files(manifest: &str) -> [(&str, &str); 6] {
    [
        ("package.json", manifest),
        ("tsconfig.json", r#"{"files": [], "references": [{"path": "./tsconfig.app.json"}]}"#),
        ("tsconfig.app.json", OPTIONS),
        ("src/math.ts", AREA),
        ("src/Box.vue", BOX),
        ("src/App.vue", APP),
    ]
}
const MANIFEST: &str = r#"{"dependencies": {"vue": "3"}}"#;

mod typescript_language_server {
    use super::*;

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_change_crosses_between_scripts_and_components() {
        let project = with_packages("vue", &files(MANIFEST));
        let trial = Trial::of(&project, &npx("vue-tsc -p tsconfig.app.json")).await;
        let report = trial.breaks("src/math.ts", ANOTHER_PARAMETER, "src/Box.vue:4").await;
        holds(
            &report.to_string(),
            "see src/math.ts:1: export function area(side: number, other: number)",
        );
        assert_eq!(report.verdict, Verdict::Proven);
        trial.breaks("src/Box.vue", ANOTHER_PROP, "src/App.vue:4").await;
        trial.would_break("src/math.ts", ANOTHER_PARAMETER, &["src/Box.vue:4"]).await;
        trial.would_break("src/Box.vue", ANOTHER_PROP, &["src/App.vue:4"]).await;
        left_nothing(&project);
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn slow_templates_new_files_and_a_script_that_uses_a_component() {
        let project = with_packages("vue", &files(MANIFEST));
        let trial = Trial::of(&project, &npx("vue-tsc -p tsconfig.app.json")).await;
        let report = trial.breaks("src/Box.vue", ("toFixed", "toFixd"), "src/Box.vue:6").await;
        holds(&report.to_string(), "fix: at line 6 replace `toFixd` with `toFixed`");
        trial
            .breaks_by(
                "sed 's/:size/size/' src/App.vue > src/New.vue",
                "rm src/New.vue",
                "src/New.vue:4",
            )
            .await;
        trial.breaks_by("mv src/Box.vue ..", "mv ../Box.vue src", "src/App.vue:2").await;
        trial.accepts("src/App.vue", "<template><p /></template>\n").await;
        trial.accepts("src/a.ts", "import Box from './Box.vue';\nexport const props: InstanceType<typeof Box>['$props'] = { size: 1 };\n").await;
        trial.breaks("src/Box.vue", ANOTHER_PROP, "src/a.ts:2").await;
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn slow_on_typescript_7_the_components_go_to_a_typescript_that_has_plugins() {
        let project = with_servers(&files(
            r#"{"dependencies": {"vue": "3"}, "devDependencies": {"typescript": "7.1.2"}}"#,
        ));
        let packages = format!("{}/tools/vue/node_modules", home());
        project.shell(&format!(
        "mkdir node_modules; ln -s {packages}/vue {packages}/@vue {}/servers/typescript-native/node_modules/typescript node_modules", home()
    ));
        let trial =
            Trial::of(&project, &format!("{packages}/.bin/vue-tsc -p tsconfig.app.json")).await;
        trial.breaks("src/math.ts", ANOTHER_PARAMETER, "src/Box.vue:4").await;
        trial.breaks("src/Box.vue", ANOTHER_PROP, "src/App.vue:4").await;
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn without_its_packages_there_is_one_line_with_the_command() {
        let project = with_servers(&files(MANIFEST));
        let report =
            project.agent("").await.replace("src/Box.vue", "props.size", "props.size + 1").await;
        told(&report, "Incomplete");
        holds(&report.to_string(), "`vue` is not installed; run `npm install`");
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn a_library_for_a_framework_needs_no_generated_types() {
        let manifest = r#"{"devDependencies": {"nuxt": "4", "@sveltejs/kit": "3"}}"#;
        let project = with_servers(&[
            ("package.json", manifest),
            ("tsconfig.json", OPTIONS),
            ("src/math.ts", AREA),
        ]);
        let trial =
            Trial::of(&project, &format!("{}/tools/vue/node_modules/.bin/tsc", home())).await;
        trial.breaks("src/math.ts", ("side * side", "'a'"), "src/math.ts:2").await;
    }

    #[cfg(feature = "cli")]
    #[test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    fn doctor_proves_a_component_and_names_what_is_missing_for_one() {
        let binary = crate::support::binary::Binary::new(
            with_packages("vue", &files(MANIFEST)),
            "servers.vue-language-server.enabled = false",
        );
        let ran = binary.run("doctor");
        assert!(ran.code == 0 && ran.stdout.contains("src/App.vue, broken in memory"), "{ran:?}");
        binary.project.shell("rm -r node_modules");
        let ran = binary.run("doctor");
        assert!(
            ran.code == 1 && ran.stdout.contains("`vue` is not installed; run `npm install`"),
            "{ran:?}"
        );
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn the_deletion_of_a_component_that_is_imported_lazily_is_told() {
        let project = with_packages("vue", &files(MANIFEST));
        project.write(
            "src/routes.ts",
            "export const routes = [\n  {\n    component: () => import('./App.vue'),\n  },\n];\n",
        );
        let trial = Trial::of(&project, &npx("vue-tsc -p tsconfig.app.json")).await;
        trial.accepts("src/math.ts", &format!("{AREA}\n")).await;
        trial.breaks_by("mv src/App.vue ..", "mv ../App.vue src", "src/routes.ts:3").await;
    }

    #[tokio::test]
    #[ignore = "needs the real server: run `cargo xtask test`"]
    async fn slow_nuxt_imports_by_generated_types() {
        let (component, app) = (
            BOX.replace("import { area } from '@/math';", ""),
            APP.replace("import Box from './Box.vue';", ""),
        );
        let project = with_packages(
            "nuxt",
            &[
                ("package.json", r#"{"type": "module", "dependencies": {"nuxt": "4"}}"#),
                ("nuxt.config.ts", "export default defineNuxtConfig({});\n"),
                (
                    "tsconfig.json",
                    r#"{"files": [], "references": [{"path": "./.nuxt/tsconfig.app.json"}, {"path": "./.nuxt/tsconfig.node.json"}]}"#,
                ),
                ("app/utils/math.ts", AREA),
                ("app/components/Box.vue", &component),
                ("app/app.vue", &app),
            ],
        );
        let report = project.agent("").await.replace("app/app.vue", "2", "3").await;
        told(&report, "Incomplete");
        holds(&report.to_string(), "the types in .nuxt/ are not generated; run `npx nuxt prepare`");
        let trial = Trial::of(
            &project,
            &format!("{} && {}", npx("nuxt prepare"), npx("vue-tsc -p .nuxt/tsconfig.app.json")),
        )
        .await;
        trial.breaks("app/utils/math.ts", ANOTHER_PARAMETER, "app/components/Box.vue:4").await;
        trial.breaks("app/components/Box.vue", ANOTHER_PROP, "app/app.vue:4").await;
        trial.agent.write("app/utils/two.ts", "export const two = () => 2;\n").await;
        let report = trial
            .accepts("app/components/Box.vue", &component.replace("props.size", "two()"))
            .await;
        holds(&report.to_string(), "the types in .nuxt/ are out of date");
    }
}
