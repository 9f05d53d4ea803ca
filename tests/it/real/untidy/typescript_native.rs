use super::typescript_language_server::Release;

const SEVEN: Release = Release {
    server: "typescript-native",
    manifest: r#"{"devDependencies": {"typescript": "^7.1.0"}}"#,
};

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn checks_of_style() {
    SEVEN.checks_of_style().await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn imported_json() {
    SEVEN.imported_json().await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn generated_packages() {
    SEVEN.generated_packages().await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn several_configurations() {
    SEVEN.several_configurations().await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn an_inherited_alias_that_leads_elsewhere() {
    SEVEN.an_inherited_alias_that_leads_elsewhere().await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_source_that_the_tests_project_has_loaded_first() {
    SEVEN.a_source_that_the_tests_project_has_loaded_first().await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn declared_packages_that_are_absent() {
    SEVEN.declared_packages_that_are_absent().await;
}
