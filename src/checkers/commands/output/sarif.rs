//! SARIF 2.1.0. Section numbers are those of the standard.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::finding::{Finding, number, severity};
use crate::lsp::decode::items;
use crate::model::position::Encoding;
use crate::model::uri;

pub(super) fn read(output: &str) -> Result<Vec<Finding>, &'static str> {
    let log: Value = serde_json::from_str(output).map_err(|_| "its output is not JSON")?;
    let mut findings = Vec::new();
    for run in log["runs"].as_array().ok_or("its output is not a SARIF log")? {
        // A run without `results` did not get as far as to check anything (3.14.23).
        let results = run["results"].as_array().ok_or("its SARIF log has no results")?;
        let has_failed = |it: &Value| it["executionSuccessful"] == false;
        if results.is_empty() && items(&run["invocations"]).iter().any(has_failed) {
            return Err("its SARIF log says that it failed");
        }
        let is_in_force = |it: &Value| it["status"].is_null() || it["status"] == "accepted";
        let counts = |result: &&Value| {
            (result["kind"].is_null() || result["kind"] == "fail")
                && result["baselineState"] != "absent"
                && !items(&result["suppressions"]).iter().any(is_in_force)
        };
        findings.extend(results.iter().filter(counts).filter_map(|result| finding(result, run)));
    }
    Ok(findings)
}

fn finding(result: &Value, run: &Value) -> Option<Finding> {
    let place = &result["locations"][0]["physicalLocation"];
    let rules = items(&run["tool"]["driver"]["rules"]);
    let id = result["ruleId"].as_str().or(result["rule"]["id"].as_str());
    let by_index = number(&result["ruleIndex"]).and_then(|index| rules.get(index as usize));
    let rule = by_index
        .or_else(|| rules.iter().find(|it| it["id"].as_str() == id))
        .unwrap_or(&Value::Null);
    let level = result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str());
    let numbers =
        ["startLine", "startColumn", "endLine", "endColumn"].map(|it| number(&place["region"][it]));
    let counts_code_points = run["columnKind"] == "unicodeCodePoints";
    Some(Finding {
        encoding: Some(if counts_code_points { Encoding::Utf32 } else { Encoding::Utf16 }),
        severity: severity(level.unwrap_or("warning")).or(severity("note")),
        code: id.or(rule["id"].as_str()).map(str::to_owned),
        ..Finding::new(
            file(&place["artifactLocation"], run)?,
            numbers,
            &message(&result["message"], rule)?,
        )
    })
}

fn file(location: &Value, run: &Value) -> Option<PathBuf> {
    let listed =
        number(&location["index"]).map(|index| &run["artifacts"][index as usize]["location"]);
    let location = listed.filter(|_| location["uri"].is_null()).unwrap_or(location);
    let path = |uri: &str| {
        uri::to_path(uri).unwrap_or(percent_decode_str(uri).decode_utf8_lossy().into_owned().into())
    };
    let base =
        location["uriBaseId"].as_str().and_then(|id| run["originalUriBaseIds"][id]["uri"].as_str());
    Some(base.map(path).unwrap_or_default().join(path(location["uri"].as_str()?)))
}

/// A message may be one of its rule's, and may have placeholders (3.11.5).
fn message(message: &Value, rule: &Value) -> Option<String> {
    let of_rule = message["id"].as_str().map(|id| &rule["messageStrings"][id]);
    let mut texts = [Some(message), of_rule, Some(&rule["shortDescription"])].into_iter().flatten();
    let text = texts.find_map(|it| it["text"].as_str())?.to_owned();
    let arguments = items(&message["arguments"]).iter().filter_map(Value::as_str).enumerate();
    Some(arguments.fold(text, |text, (index, it)| text.replace(&format!("{{{index}}}"), it)))
}
