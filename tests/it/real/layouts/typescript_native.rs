use super::typescript_language_server as layouts;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn npm_workspaces() {
    layouts::an_npm_workspace("^7.1.0").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn pnpm_workspaces() {
    layouts::a_pnpm_workspace("^7.1.0").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn project_references() {
    layouts::references_with_old_built_declarations("^7.1.0").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn outside_every_tsconfig() {
    layouts::a_file_outside_every_tsconfig("^7.1.0").await;
}
