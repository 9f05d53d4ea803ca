//! The servers that have only this one test of their own.

use aftercheck::Verdict;

use super::*;

/// The last file is broken by a replacement, and mended again.
async fn breaks_and_mends(
    server: &str,
    files: &[(&str, &str)],
    (from, to): (&str, &str),
    verdict: Verdict,
) {
    let project = with_servers(files);
    let (agent, (file, _)) = (
        project.agent(&format!("servers.{}.enabled = true", server.replace('_', "-"))).await,
        files[files.len() - 1],
    );
    for _ in 0..2 {
        let report = agent.replace(file, from, to).await;
        let is_blamed = |found: &aftercheck::Finding| found.cause == aftercheck::Cause::Edit;
        assert!(report.findings.iter().any(is_blamed) && report.verdict == verdict, "{report:?}");
        let report = agent.replace(file, to, from).await;
        assert!(report.findings.is_empty() && report.verdict == verdict, "{report}");
        assert!(report.fixed_errors > 0, "{report}");
    }
    project.shell(&format!("test $(find . -type f | wc -l) -eq {}", files.len()));
}

macro_rules! others {
    ($($server:ident: $files:expr, $edit:expr, $verdict:ident;)*) => {$(
        mod $server {
            #[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
            async fn an_edit_is_told_and_nothing_is_left_in_the_project() {
                super::breaks_and_mends(stringify!($server), &$files, $edit, super::Verdict::$verdict).await;
            }
        }
    )*};
}

others! {
    jdtls: [("A.java", "class A {\n  int a = 1;\n}\n")], ("= 1;", "= ;"), Settled;
    kotlin_language_server: [("a.kt", "val a: Int = 1\n")], ("= 1", "= b"), Settled;
    vscode_css_language_server: [("a.css", "a {\n  color: red;\n}\n")], ("red;", ";"), Proven;
    vue_language_server: [("A.vue", "<template><p>a</p></template>\n")], ("a</p>", "<b>a</p>"), Incomplete;
}
