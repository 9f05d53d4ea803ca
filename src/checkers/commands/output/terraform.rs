//! What `validate -json` prints, in Terraform and OpenTofu.

use serde_json::Value;

use super::finding::{Finding, number, severity};
use crate::lsp::decode::items;

const NOT_INITIALIZED: [&str; 4] = [
    "Module not installed",
    "Missing required provider",
    "Module source has changed",
    "there is no package for",
];

pub(super) fn read(output: &str) -> Result<Vec<Finding>, &'static str> {
    let report: Value = serde_json::from_str(output).map_err(|_| "its output is no JSON")?;
    let all = items(&report["diagnostics"]);
    let text = |it: &Value, key| it[key].as_str().unwrap_or_default().to_owned();
    if all.iter().any(|it| NOT_INITIALIZED.iter().any(|words| text(it, "summary").contains(words)))
    {
        return Err("a provider or module is not installed, so run its `init -backend=false`");
    }
    let finding = |it: &Value| {
        let (start, end) = (&it["range"]["start"], &it["range"]["end"]);
        let numbers = [&start["line"], &start["column"], &end["line"], &end["column"]].map(number);
        let message = format!("{}. {}", text(it, "summary"), text(it, "detail"));
        Some(Finding {
            severity: severity(&text(it, "severity")),
            ..Finding::new(it["range"]["filename"].as_str()?, numbers, &message)
        })
    };
    Ok(all.iter().filter_map(finding).collect())
}
