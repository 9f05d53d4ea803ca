//! The JSON of `go vet` and of golangci-lint.

use serde_json::Value;

use super::finding::{Finding, Printed, number};
use super::gnu;
use crate::lsp::decode::items;

/// One object for each package, with the findings by analyzer. Before Go 1.26 they are on standard
/// error, among comments. What does not compile is reported there as text.
pub(super) fn read_vet(stdout: &str, stderr: &str) -> Result<Printed, &'static str> {
    let is_json = |line: &&str| line.starts_with(['{', '}', '\t']);
    let (json, text): (Vec<_>, Vec<_>) = stdout.lines().chain(stderr.lines()).partition(is_json);
    let mut findings = gnu::read(&text.join("\n"));
    // The compiler accepts a test with the wrong parameters, and only the loading of tests does not.
    if findings.iter().any(|it| !it.message.starts_with("wrong signature for ")) {
        return Ok(Printed::DoesNotCompile);
    }
    for packages in serde_json::Deserializer::from_str(&json.join("\n")).into_iter::<Value>() {
        let packages = packages.map_err(|_| "its output is not JSON")?;
        for (analyzer, list) in entries(&packages).flat_map(|(_, analyzers)| entries(analyzers)) {
            let lines = items(list)
                .iter()
                .filter_map(|it| Some((it["posn"].as_str()?, it["message"].as_str()?)));
            for (place, message) in lines {
                let at = gnu::read(&format!("{place}: _")).into_iter();
                findings.extend(at.map(|at| Finding {
                    message: message.to_owned(),
                    code: Some(analyzer.clone()),
                    ..at
                }));
            }
        }
    }
    Ok(Printed::Findings(findings))
}

pub(super) fn read_golangci_lint(stdout: &str) -> Result<Printed, &'static str> {
    let report: Value = serde_json::from_str(stdout).map_err(|_| "its output is not JSON")?;
    let issues = items(&report["Issues"]);
    if issues.iter().any(|issue| issue["FromLinter"] == "typecheck") {
        return Ok(Printed::DoesNotCompile);
    }
    let finding = |issue: &Value| {
        let (place, linter, text) =
            (&issue["Pos"], issue["FromLinter"].as_str()?, issue["Text"].as_str()?);
        // Without its analyzer's name, a finding of `go vet` reads as it does there, and is told once.
        let message = text.split_once(": ").filter(|_| linter == "govet").map_or(text, |it| it.1);
        let numbers = [number(&place["Line"]), number(&place["Column"]), None, None];
        Some(Finding {
            code: Some(linter.to_owned()),
            ..Finding::new(place["Filename"].as_str()?, numbers, message)
        })
    };
    Ok(Printed::Findings(issues.iter().filter_map(finding).collect()))
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}
