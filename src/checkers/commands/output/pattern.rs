//! A format of one tool's own, which its entry in `servers.toml` describes by a regular expression.

use regex::Regex;

use super::finding::{Finding, severity};

pub(super) fn read(pattern: &str, output: &str) -> Result<Vec<Finding>, &'static str> {
    let pattern = Regex::new(pattern).map_err(|_| "its pattern is not valid")?;
    let finding = |found: regex::Captures<'_>| {
        let part = |name| found.name(name).map(|it| it.as_str());
        let [line, column, cell] = ["line", "column", "cell"].map(|it| part(it)?.parse().ok());
        Some(Finding {
            severity: part("severity").and_then(severity),
            code: part("code").map(str::to_owned),
            cell,
            ..Finding::new(part("file")?, [line, column, None, None], part("message")?)
        })
    };
    Ok(pattern.captures_iter(output).filter_map(finding).collect())
}
