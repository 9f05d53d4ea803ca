use super::*;

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn twenty_alternating_edits_from_a_cold_start() {
    let project = with_servers(&[("a.yaml", "a: 1\nb: 2\n")]);
    alternates(&project, "a.yaml", ("b: 2", "a: 2"), 2).await;
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn tags_and_templates_are_no_errors() {
    let project = with_servers(&[]);
    let agent = project.agent("").await;
    told(&agent.write("stack.yml", "a: !Ref b\nc: ${{ d }}\n").await, "");
    told(&agent.write("chart.yml", "{{- if .on }}\na: 1\n{{- end }}\n").await, "Incomplete");
}

#[tokio::test]
#[ignore = "needs the real server: run `cargo xtask test`"]
async fn a_schema_on_disk_is_applied_and_one_on_the_network_is_not_fetched() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let project = with_servers(&[("schema.json", r#"{"properties": {"a": {"type": "string"}}}"#)]);
    let agent = project.agent("include_warnings = true").await;
    let naming = |schema: &str| format!("# yaml-language-server: $schema={schema}\na: 1\n");
    let url = format!("http://{}/schema.json", listener.local_addr().unwrap());
    told(&agent.write("remote.yaml", &naming(&url)).await, "");
    assert!(listener.accept().is_err());
    broke(&agent.write("local.yaml", &naming("./schema.json")).await, &[("local.yaml", 2)]);
}
