//! The judge is `astro check`.

use super::*;

fn project() -> Project {
    with_packages(
        "astro",
        &[
            ("package.json", r#"{"type": "module", "dependencies": {"astro": "7"}}"#),
            (
                "tsconfig.json",
                r#"{"extends": "astro/tsconfigs/strict", "include": [".astro/types.d.ts", "src"]}"#,
            ),
            ("src/math.ts", AREA),
            (
                "src/Box.astro",
                "---\nimport { area } from './math';\ninterface Props { size: number }\nconst total = area(Astro.props.size);\n---\n<p>{total.toFixed()}</p>\n",
            ),
            (
                "src/pages/index.astro",
                "---\nimport Box from '../Box.astro';\n---\n<Box size={2} />\n",
            ),
        ],
    )
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_change_crosses_between_scripts_and_components() {
    let project = project();
    let trial = Trial::of(&project, &npx("astro check")).await;
    assert_eq!(
        trial.breaks("src/math.ts", ANOTHER_PARAMETER, "src/Box.astro:4").await.verdict,
        Verdict::Proven
    );
    trial.would_break("src/math.ts", ANOTHER_PARAMETER, &["src/Box.astro:4"]).await;
    trial.would_break("src/Box.astro", ANOTHER_PROP, &["src/pages/index.astro:4"]).await;
    left_nothing(&project);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn slow_props_files_that_come_and_go_and_a_script_that_uses_a_component() {
    let project = project();
    let trial = Trial::of(&project, &npx("astro check")).await;
    trial.breaks("src/Box.astro", ANOTHER_PROP, "src/pages/index.astro:4").await;
    trial.breaks_by("mv src/Box.astro ..", "mv ../Box.astro src", "src/pages/index.astro:2").await;
    // With no result to remember, the server is shown the deleted file for the baseline.
    let fresh = Trial::of(&project, &npx("astro check")).await;
    fresh.breaks_by("mv src/Box.astro ..", "mv ../Box.astro src", "src/pages/index.astro:2").await;
    trial.accepts("src/pages/index.astro", "<p>a</p>\n").await;
    trial.accepts("src/a.ts", "import type Box from './Box.astro';\nexport const props: Parameters<typeof Box>[0] = { size: 1 };\n").await;
    trial.breaks("src/Box.astro", ANOTHER_PROP, "src/a.ts:2").await;
}
