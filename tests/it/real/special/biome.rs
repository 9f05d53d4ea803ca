use super::*;

const FILES: &[(&str, &str)] = &[
    ("biome.json", r#"{"files": {"includes": ["**", "!skipped.ts"]}}"#),
    ("tsconfig.json", r#"{"compilerOptions": {"lib": ["es5"], "types": []}}"#),
    ("a.ts", "export const a = 1;\n// here\n"),
];

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn twenty_alternating_edits_from_a_cold_start() {
    alternates(&with_servers(FILES), "a.ts", ("// here", "debugger;"), 2).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn it_runs_beside_the_type_checker_and_follows_its_configuration() {
    let project = with_servers(FILES);
    let agent = project.agent("").await;
    let text = "debugger;\nexport const a: string = 1;\n";
    assert_eq!(sources(&agent.write("a.ts", text).await), ["biome", "typescript"]);
    broke(&agent.write("skipped.ts", "debugger;\n").await, &[]);
    told(&agent.write("biome.json", r#"{"linter": {"enabled": false}}"#).await, "silenced 1");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_configuration_that_it_refuses_is_admitted() {
    let project = with_servers(FILES);
    project.write("biome.json", r#"{"linter": {"rulez": 1}}"#);
    let report = project.agent("").await.replace("a.ts", "1", "2").await;
    assert!(
        report.to_string().contains("incomplete: biome: its configuration does not load"),
        "{report}"
    );
}
