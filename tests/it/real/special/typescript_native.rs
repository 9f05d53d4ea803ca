use super::*;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn other_files() {
    let edits: &[(_, _, &[u32])] = &[
        ("function area", "function size", &[1]),
        ("side: number", "side: number, by: number", &[3]),
    ];
    breaks_the_user(&samples::typescript_native(), "src/shapes.ts", edits).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn it_is_chosen_for_an_installed_typescript_7_and_sees_new_packages_and_options() {
    let project = with_servers(&[
        ("node_modules/typescript/package.json", r#"{"version": "7.1.2"}"#),
        ("tsconfig.json", r#"{"compilerOptions": {"strict": false}}"#),
        ("b.ts", "export function f(x) {}\n"),
    ]);
    let workspace = project.open("").await;
    let agent = project.agent_in(&workspace);
    assert_eq!(sources(&agent.write("a.ts", "import { y } from 'fresh';\n").await), ["ts"]);
    mended(&agent.run("mkdir node_modules/fresh; echo 'export const y: 1;' > node_modules/fresh/index.d.ts").await);
    let checked = workspace.check(["."], AMPLE).await;
    assert!(checked.diagnostics.iter().all(|found| found.severity == aftercheck::Severity::Hint));
    broke(&agent.replace("tsconfig.json", "false", "true").await, &[("b.ts", 1)]);
    told(&agent.replace("tsconfig.json", "true", "false").await, "silenced 1");
    broke(
        &agent.replace("tsconfig.json", "false", "false, \"strictt\": 1").await,
        &[("tsconfig.json", 1)],
    );
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_deletion() {
    a_deletion_is_blamed_for_what_follows_from_it(
        r#"{"devDependencies": {"typescript": "^7.1.0"}}"#,
    )
    .await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_deletion_of_globals() {
    deleting_globals_is_blamed_for_their_uses(r#"{"devDependencies": {"typescript": "^7.1.0"}}"#)
        .await;
}
