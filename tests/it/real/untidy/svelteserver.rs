//! The judge is `svelte-check`.

use serde_json::json;

use super::*;
use crate::support::binary::Binary;

const BOX: &str = "<script lang='ts'>\n  import { area } from './math';\n  let { size }: { size: number } = $props();\n  \
    const total = $derived(area(size));\n</script>\n<p>{total.toFixed()}</p>\n";
const APP: &str =
    "<script lang='ts'>\n  import Box from './Box.svelte';\n</script>\n<Box size={2} />\n";
const FILES: [(&str, &str); 5] = [
    ("package.json", r#"{"type": "module", "devDependencies": {"svelte": "5"}}"#),
    (
        "tsconfig.json",
        r#"{"compilerOptions": {"strict": true, "module": "esnext", "moduleResolution": "bundler", "target": "es2022", "skipLibCheck": true, "types": []}, "include": ["src"]}"#,
    ),
    ("src/math.ts", AREA),
    ("src/Box.svelte", BOX),
    ("src/App.svelte", APP),
];

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_change_crosses_between_scripts_and_components() {
    let project = with_packages("shapes", &FILES);
    let trial = Trial::of(&project, &npx("svelte-check")).await;
    assert_eq!(
        trial.breaks("src/math.ts", ANOTHER_PARAMETER, "src/Box.svelte:4").await.verdict,
        Verdict::Proven
    );
    trial.would_break("src/math.ts", ANOTHER_PARAMETER, &["src/Box.svelte:4"]).await;
    trial.would_break("src/Box.svelte", ANOTHER_PROP, &["src/App.svelte:4"]).await;
    left_nothing(&project);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_props_files_that_come_and_go_and_a_script_that_uses_a_component() {
    let project = with_packages("shapes", &FILES);
    let trial = Trial::of(&project, &npx("svelte-check")).await;
    trial.would_break("src/math.ts", ANOTHER_PARAMETER, &["src/Box.svelte:4"]).await;
    trial.breaks("src/Box.svelte", ANOTHER_PROP, "src/App.svelte:4").await;
    trial.breaks_by("mv src/Box.svelte ..", "mv ../Box.svelte src", "src/App.svelte:2").await;
    trial.breaks_by("mv src/math.ts ..", "mv ../math.ts src", "src/Box.svelte:2").await;
    trial.accepts("src/App.svelte", "<p>a</p>\n").await;
    trial.accepts("src/a.ts", "import Box from './Box.svelte';\nexport const props: import('svelte').ComponentProps<typeof Box> = { size: 1 };\n").await;
    trial.breaks("src/Box.svelte", ANOTHER_PROP, "src/a.ts:2").await;
    trial.would_break("src/Box.svelte", ANOTHER_PROP, &["src/a.ts:2"]).await;
}

#[test]
#[ignore = "needs the real server: run `cargo xtask test`"]
fn a_package_that_does_not_use_the_edited_one_starts_no_server() {
    let project = with_packages("shapes", &FILES[..2]);
    for (package, name, text) in [
        ("geometry", "math.ts", AREA),
        (
            "web",
            "App.svelte",
            "<script lang='ts'>\n  import * as made from './generated';\n</script>\n{made}\n",
        ),
    ] {
        project
            .write(&format!("src/{package}/package.json"), format!(r#"{{"name": "{package}"}}"#));
        project.write(&format!("src/{package}/{name}"), text);
    }
    project.write("pnpm-workspace.yaml", "packages: [src/*]\n");
    let binary = Binary::new(project, "");
    binary.write("src/geometry/math.ts", &AREA.replace(ANOTHER_PARAMETER.0, ANOTHER_PARAMETER.1));
    binary.fire("Stop", &json!({}));
    assert!(binary.process_id("typescript").is_some());
    assert_eq!(binary.process_id("svelteserver"), None);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn without_its_packages_there_is_one_line_with_the_command() {
    let project = with_servers(&FILES);
    project.write("pnpm-lock.yaml", "");
    let report =
        project.agent("").await.replace("src/Box.svelte", "area(size)", "area($state(size))").await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "`svelte` is not installed; run `pnpm install`");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_a_warning_counts_as_the_projects_command_says() {
    let project = with_packages("shapes", &FILES);
    let check = "svelte-check --tsconfig ./tsconfig.json --fail-on-warnings --compiler-warnings css_unused_selector:ignore";
    project.write(".github/workflows/ci.yml", workflow(check));
    let trial = Trial::of(&project, &npx(check)).await;
    trial.breaks("src/App.svelte", ("<Box", "<img src='a' /><Box"), "src/App.svelte:4").await;
    trial.accepts("src/App.svelte", &format!("{APP}<style>b {{ color: red }}</style>\n")).await;
}

/// `tool` has the packages, and `settings` are the files that differ between releases.
async fn sveltekit_types_a_page_by_what_its_route_loads(tool: &str, settings: &[(&str, &str)]) {
    let page =
        "<script lang='ts'>\n  let { data } = $props();\n</script>\n{data.count.toFixed()}\n";
    let load = "export function load({ url }) {\n  return { count: url.href.length };\n}\n";
    let project = with_packages(
        tool,
        &[
            (
                "package.json",
                r#"{"type": "module", "devDependencies": {"svelte": "5", "@sveltejs/kit": "*"}}"#,
            ),
            (
                "vite.config.js",
                "import { sveltekit } from '@sveltejs/kit/vite';\nexport default { plugins: [sveltekit()] };\n",
            ),
            (
                "src/app.html",
                "<html><head>%sveltekit.head%</head><body><div>%sveltekit.body%</div></body></html>",
            ),
            ("src/routes/+page.svelte", page),
            ("src/routes/+page.ts", load),
        ],
    );
    for (name, text) in settings {
        project.write(name, text);
    }
    let trial =
        Trial::of(&project, &format!("{} && {}", npx("svelte-kit sync"), npx("svelte-check")))
            .await;
    trial.breaks("src/routes/+page.ts", ("count", "total"), "src/routes/+page.svelte:4").await;
    let typed = "import type { PageLoad } from './$types';\nexport const load: PageLoad = ({ url }) => ({ url });\n";
    let report = trial.accepts("src/routes/new/+page.ts", typed).await;
    holds(
        &report.to_string(),
        "the types in .svelte-kit/ are out of date; run `npx svelte-kit sync`",
    );
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_sveltekit_3() {
    let settings =
        r#"{"extends": "$app/tsconfig", "compilerOptions": {"strict": true}, "include": ["src"]}"#;
    sveltekit_types_a_page_by_what_its_route_loads("sveltekit", &[("tsconfig.json", settings)])
        .await;
}

/// It writes its `tsconfig.json` again whenever the server starts.
#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_sveltekit_2() {
    let settings = r#"{"extends": "./.svelte-kit/tsconfig.json", "compilerOptions": {"strict": true, "skipLibCheck": true}}"#;
    let files = [("tsconfig.json", settings), ("svelte.config.js", "export default {};\n")];
    sveltekit_types_a_page_by_what_its_route_loads("sveltekit2", &files).await;
}
