use super::*;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn other_files() {
    breaks_the_user(
        &samples::lua_language_server(),
        "shapes.lua",
        &[("function Area", "function Size", &[3])],
    )
    .await;
}
