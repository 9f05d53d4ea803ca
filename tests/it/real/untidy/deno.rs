use super::*;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn its_own_server_checks_its_files_and_no_others() {
    let project = with_servers(&[
        ("deno.json", "{}"),
        ("b.ts", "export const body = '';\n"),
        ("web/package.json", "{}"),
        ("web/tsconfig.json", r#"{"compilerOptions": {"types": []}}"#),
    ]);
    let trial = Trial::of(
        &project,
        &format!(
            "DENO_DIR=../deno DENO_NO_UPDATE_CHECK=1 {}/servers/deno/bin/deno check *.ts",
            home()
        ),
    )
    .await;
    told(
        &trial
            .accepts(
                "a.ts",
                "import { body } from './b.ts';\nDeno.serve(() => new Response(body));\n",
            )
            .await,
        "",
    );
    for _ in 0..3 {
        trial.breaks("a.ts", ("serve", "srve"), "a.ts:2").await;
        trial.breaks("b.ts", ("body", "text"), "a.ts:1").await;
    }
    trial.breaks_by("mv b.ts ..", "mv ../b.ts .", "a.ts:1").await;
    told(&trial.accepts("web/a.ts", "export const title = document.title;\n").await, "");
    let report = trial.agent.write("c.ts", "export * from 'jsr:@std/path';\n").await;
    told(&report, "Incomplete");
    holds(&report.to_string(), "run `deno install`");
}
