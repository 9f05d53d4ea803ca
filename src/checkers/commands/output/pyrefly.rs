//! pyrefly's JSON, the one format that all its releases print.

use serde_json::Value;

use super::finding::{Finding, number, severity};

pub(super) fn read(stdout: &str) -> Result<Vec<Finding>, &'static str> {
    let report: Value = serde_json::from_str(stdout).map_err(|_| "its output is not JSON")?;
    let finding = |error: &Value| {
        let numbers = ["line", "column", "stop_line", "stop_column"].map(|key| number(&error[key]));
        Some(Finding {
            severity: error["severity"].as_str().and_then(severity),
            code: error["name"].as_str().map(str::to_owned),
            ..Finding::new(error["path"].as_str()?, numbers, error["description"].as_str()?)
        })
    };
    let errors = report["errors"].as_array().ok_or("its output has no list of errors")?;
    Ok(errors.iter().filter_map(finding).collect())
}
