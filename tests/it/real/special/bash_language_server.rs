use super::*;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn twenty_alternating_edits_from_a_cold_start() {
    let project = with_servers(&[("a.sh", "#!/bin/bash\necho one\n")]);
    alternates(&project, "a.sh", ("echo one", "local x=1"), 2).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn several_files_at_once_and_without_shellcheck_none_is_clean() {
    let broken = "#!/bin/bash\nlocal x=1\n";
    let project = with_servers(&[("a.sh", broken), ("b.sh", broken), ("c.sh", broken)]);
    let checked = project.open("").await.check(["."], AMPLE).await;
    let errors = checked.diagnostics.iter().filter(|found| found.code.as_deref() == Some("SC2168"));
    assert_eq!(errors.count(), 3);
    let without = "servers.bash-language-server.settings.bashIde.shellcheckPath = '/nowhere'";
    told(&project.agent(without).await.write("d.sh", broken).await, "Incomplete");
}
