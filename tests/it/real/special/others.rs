//! The servers that have no recipe, but can be installed.

use aftercheck::Verdict;

use super::*;

/// The last file is broken by a replacement, and mended again.
async fn breaks_and_mends(files: &[(&str, &str)], (from, to): (&str, &str), verdict: Verdict) {
    let project = with_servers(files);
    let (agent, (file, _)) = (project.agent("").await, files[files.len() - 1]);
    for _ in 0..2 {
        let report = agent.replace(file, from, to).await;
        let is_blamed = |found: &aftercheck::Finding| found.cause == aftercheck::Cause::Edit;
        assert!(report.findings.iter().any(is_blamed) && report.verdict == verdict, "{report:?}");
        let report = agent.replace(file, to, from).await;
        assert!(report.findings.is_empty() && report.verdict == verdict, "{report}");
        assert_eq!(report.fixed_errors > 0, verdict.is_complete());
    }
    project.shell(&format!("test $(find . -type f | wc -l) -eq {}", files.len()));
}

macro_rules! others {
    ($($server:ident: $files:expr, $edit:expr, $verdict:ident;)*) => {$(
        mod $server {
            #[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
            async fn an_edit_is_told_and_nothing_is_left_in_the_project() {
                super::breaks_and_mends(&$files, $edit, super::Verdict::$verdict).await;
            }
        }
    )*};
}

others! {
    intelephense: [("a.php", "<?php\nfunction f(int $a) {}\nf(1);\n")], ("f(1)", "g(1)"), Settled;
    jdtls: [("A.java", "class A {\n  int a = 1;\n}\n")], ("= 1;", "= ;"), Settled;
    kotlin_language_server: [("a.kt", "val a: Int = 1\n")], ("= 1", "= b"), Settled;
    svelteserver: [("A.svelte", "<script lang='ts'>let a: number = 1;</script>{a}\n")], ("= 1", "= 'x'"), Settled;
    vue_language_server: [("A.vue", "<template><p>a</p></template>\n")], ("a</p>", "<b>a</p>"), Incomplete;
}
