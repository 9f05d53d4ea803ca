use serde_json::json;

use super::*;

fn shown(findings: &[Finding]) -> String {
    let show = |Finding { file, start, severity, message, code, .. }: &Finding| {
        let severity = severity.map_or("-", |it| it.noun());
        let code = code.as_deref().unwrap_or("-");
        format!("{}|{}|{}|{severity}|{code}|{message}", file.display(), start.line, start.column)
    };
    findings.iter().map(show).collect::<Vec<_>>().join("\n")
}

#[test]
fn gnu_lines_as_tools_print_them() {
    for (line, expected) in [
        ("a.my:3: too long", "a.my|3|1|-|-|too long"),
        (
            "C:\\my dir\\a.c:3:7: fatal error: no a.h:1: here\r",
            "C:\\my dir\\a.c|3|7|error|-|no a.h:1: here",
        ),
        ("a.py:1:2:1:9: error: Bad list[int]  [arg-type]", "a.py|1|2|error|arg-type|Bad list[int]"),
        ("a.py:1:2: F401 'os' is unused", "a.py|1|2|-|F401|'os' is unused"),
        ("a.py:1:2: warning[some-rule] Odd", "a.py|1|2|warning|some-rule|Odd"),
        ("\x1b[1ma.sh:4.2-9:\x1b[0m Note: quote it [SC2086]", "a.sh|4|2|remark|SC2086|quote it"),
        ("a.go:1:1: error strings end badly", "a.go|1|1|-|-|error strings end badly"),
        ("a.my:99999999999: far", "a.my|1|1|-|-|far"),
        ("Found 2 errors in 1 file", ""),
    ] {
        assert_eq!(shown(&gnu::read(line)), expected, "{line}");
    }
}

#[test]
fn github_annotations_are_unescaped() {
    for (line, expected) in [
        (
            "::error file=a%2Cb.my,line=2,col=3::one%0Atwo::%250A",
            "a,b.my|2|3|error|-|one\ntwo::%0A",
        ),
        (
            "::warning title=Ruff (F401),file=/p/a.py,line=1::a.py:1:8: unused",
            "/p/a.py|1|1|warning|F401|unused",
        ),
        ("::notice file=a.js,title=This is a sentence::note: x", "a.js|1|1|remark|-|note: x"),
        ("::group::files", ""),
        ("::error::no file", ""),
    ] {
        assert_eq!(shown(&github::read(line)), expected, "{line}");
    }
}

#[test]
fn sarif_takes_what_a_result_leaves_out_from_its_run() {
    let at = |location| json!([{"physicalLocation": {"artifactLocation": location, "region": {"startLine": 2}}}]);
    let log = json!({"runs": [{
        "tool": {"driver": {"rules": [
            {"id": "R1", "defaultConfiguration": {"level": "error"}, "messageStrings": {"m": {"text": "{0} is bad"}}},
        ]}},
        "originalUriBaseIds": {"SRC": {"uri": if cfg!(windows) { "file:///C:/p/src/" } else { "file:///p/src/" }}},
        "artifacts": [{"location": {"uri": "b.my"}}],
        "results": [
            {"ruleIndex": 0, "message": {"id": "m", "arguments": ["x"]}, "locations": at(json!({"uri": "a%20b.my", "uriBaseId": "SRC"}))},
            {"ruleId": "R2", "message": {"text": "odd"}, "locations": at(json!({"index": 0}))},
            {"message": {"text": "waived"}, "suppressions": [{"kind": "inSource"}], "locations": at(json!({"index": 0}))},
            {"kind": "pass", "message": {"text": "fine"}, "locations": at(json!({"index": 0}))},
        ],
    }]});
    let folder = if cfg!(windows) { r"C:\p\src\" } else { "/p/src/" };
    let expected = format!("{folder}a b.my|2|1|error|R1|x is bad\nb.my|2|1|warning|R2|odd");
    assert_eq!(shown(&sarif::read(&log.to_string()).unwrap()), expected);
    let failed = r#"{"runs": [{"results": [], "invocations": [{"executionSuccessful": false}]}]}"#;
    for log in ["", "{}", r#"{"runs": [{}]}"#, failed] {
        assert!(sarif::read(log).is_err(), "{log}");
    }
}
