use super::*;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn twenty_alternating_edits_from_a_cold_start() {
    let project = with_servers(&[("a.json", "{\n\"a\": 1\n}\n")]);
    alternates(&project, "a.json", ("1", "1,"), 2).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn comments_are_errors_only_where_no_reader_allows_them() {
    let project = with_servers(&[]);
    let (agent, text) = (project.agent("").await, "// why\n{\"a\": 1,}\n");
    for lax in ["tsconfig.base.json", ".vscode/settings.json", "a.jsonc"] {
        told(&agent.write(lax, text).await, "");
    }
    broke(&agent.write("a.json", text).await, &[("a.json", 1), ("a.json", 2)]);
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_schema_on_disk_is_applied_and_one_on_the_network_is_not_fetched() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let project = with_servers(&[("schema.json", r#"{"properties": {"a": {"type": "string"}}}"#)]);
    let agent = project.agent("include_warnings = true").await;
    let naming = |schema: &str| format!("{{\"$schema\": \"{schema}\",\n\"a\": 1}}");
    let url = format!("http://{}/schema.json", listener.local_addr().unwrap());
    told(&agent.write("remote.json", &naming(&url)).await, "");
    assert!(listener.accept().is_err());
    broke(&agent.write("local.json", &naming("./schema.json")).await, &[("local.json", 2)]);
}
