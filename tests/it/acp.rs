//! `diagnostics/read` in the library.

use aftercheck::acp::{self, Capability, ReadRequest};
use aftercheck::{Severity, Store};
use serde_json::{Value, json};

use crate::support::{Project, pulling};

fn sample() -> Project {
    Project::new(&[
        ("a.toy", "warning odd\nerror one\nerror two\n"),
        ("b.toy", ""),
        ("notes.txt", ""),
    ])
}

#[tokio::test]
async fn a_file_gives_its_problems_and_no_file_a_summary_from_either_source() {
    let project = sample();
    let (workspace, path) = (project.open(&pulling()).await, project.root.join("a.toy"));
    let summary = json!(acp::read(&workspace, &ReadRequest::summary("s")).await.unwrap());
    let expected = json!({
        "diagnostics": [
            {"path": path, "severity": "error", "message": "2 errors"},
            {"path": path, "severity": "warning", "message": "1 warning"},
        ],
        "_meta": {"aftercheck": {
            "verdict": "settled", "notes": [],
            "counts": [{"path": path, "errors": 2, "warnings": 1, "information": 0, "hints": 0}],
        }},
    });
    assert_eq!(summary, expected);
    assert_eq!(
        json!(acp::read(workspace.store(), &ReadRequest::summary("s")).await.unwrap()),
        expected
    );

    let mut request = ReadRequest::file("s", &path);
    request.severity = Some(Severity::Error);
    let details = json!(acp::read(&workspace, &request).await.unwrap().diagnostics);
    let entry = |line, message| json!({"path": path, "line": line, "endLine": line, "severity": "error", "message": message, "source": "toy"});
    assert_eq!(details, json!([entry(2, "one"), entry(3, "two")]));
}

#[tokio::test]
async fn only_a_complete_check_gives_an_empty_list() {
    let project = sample();
    let workspace = project.open(&pulling()).await;
    let read = async |path| acp::read(&workspace, &ReadRequest::file("s", path)).await;
    assert_eq!(read(project.root.join("b.toy")).await.unwrap().diagnostics, []);
    assert_eq!(read("a.toy".into()).await.unwrap_err().code, -32602);
    for name in ["notes.txt", "gone.toy", "../outside.toy"] {
        let error = read(project.root.join(name)).await.unwrap_err();
        assert!(error.code == -32603 && error.data.unwrap()["aftercheck"]["verdict"] != "settled");
    }
}

#[tokio::test]
async fn an_agent_asks_a_client_that_can_answer_and_otherwise_checks_for_itself() {
    let (request, own) = (ReadRequest::summary("s"), Store::new());
    for (capabilities, method) in [
        (json!({"diagnostics": Capability::readable()}), Some("diagnostics/read")),
        (json!({"_meta": {"diagnostics": {"read": true}}}), Some("_diagnostics/read")),
        (json!({"diagnostics": Capability::default()}), None),
        (Value::Null, None),
    ] {
        let client = async |method: &str, params: Value| {
            assert_eq!(params, json!({"sessionId": "s"}));
            Ok(
                json!({"diagnostics": [{"path": "/a", "line": null, "severity": "hint", "message": method}]}),
            )
        };
        let response = acp::read_or_check(&capabilities, &request, client, &own).await.unwrap();
        assert_eq!(response.diagnostics.first().map(|entry| entry.message.as_str()), method);
    }
}

#[test]
fn the_schema_names_the_method_and_optional_fields_may_be_null() {
    let schema: Value = serde_json::from_str(acp::SCHEMA).unwrap();
    for name in ["ReadDiagnosticsRequest", "ReadDiagnosticsResponse"] {
        let message = &schema["$defs"][name];
        assert!(message["x-method"] == "diagnostics/read" && message["x-side"] == "client");
    }
    let fields = &schema["$defs"]["Diagnostic"]["properties"];
    assert!(fields["line"]["minimum"] == 1 && fields["endLine"]["minimum"] == 1);
    let nulls = json!({"sessionId": "s", "path": null, "severity": null, "_meta": null});
    assert_eq!(serde_json::from_value::<ReadRequest>(nulls).unwrap(), ReadRequest::summary("s"));
}
