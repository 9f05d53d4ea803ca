#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn declared_packages() {
    super::pyright::packages_that_are_only_declared("ty").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_shared_environment() {
    super::pyright::packages_installed_in_a_shared_environment("ty").await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn separate_environments() {
    super::pyright::each_service_has_its_own_environment("ty").await;
}
