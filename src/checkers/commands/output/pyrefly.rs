//! pyrefly's JSON, the one format that all its releases print.

use serde_json::Value;

use super::finding::{Finding, number, severity};

pub(super) fn read(stdout: &str) -> Result<Vec<Finding>, &'static str> {
    let report: Value = serde_json::from_str(stdout).map_err(|_| "its output is not JSON")?;
    let finding = |error: &Value| {
        let numbers = ["line", "column", "stop_line", "stop_column"].map(|key| number(&error[key]));
        let message = without_search_path(error["description"].as_str()?);
        Some(Finding {
            severity: error["severity"].as_str().and_then(severity),
            code: error["name"].as_str().map(str::to_owned),
            ..Finding::new(error["path"].as_str()?, numbers, message)
        })
    };
    let errors = report["errors"].as_array().ok_or("its output has no list of errors")?;
    Ok(errors.iter().filter_map(finding).collect())
}

/// The message for a missing module ends with every folder that was searched. That list is longer in a
/// copy of the project, so an old error would read as a new one.
fn without_search_path(message: &str) -> &str {
    let headings = ["\n  Looked in these locations", ", looked in these locations"];
    headings.iter().find_map(|it| message.split_once(it)).map_or(message, |(lead, _)| lead)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_path_is_cut_off_in_old_and_new_wording() {
        let path = " (from config in `/p/pyrefly.toml`):\n  Import root: \"/p\"";
        for (lead, heading) in [
            ("Could not find import of `a`", ", looked in these locations"),
            ("Cannot find module `jsn`\n  Did you mean `json`?", "\n  Looked in these locations"),
        ] {
            assert_eq!(without_search_path(&format!("{lead}{heading}{path}")), lead);
        }
    }
}
