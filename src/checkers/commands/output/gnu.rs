//! `FILE:LINE[:COLUMN]: [SEVERITY:] MESSAGE`, which compilers and most linters can print.

use std::sync::LazyLock;

use regex::Regex;

use super::finding::{Finding, severity};
use crate::model::escape::without_colours;

static LINE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) ^ (?<file>.+?) : (?<line>\d+) (?: [:.] (?<column>\d+) )?
        (?: : (?<end_line>\d+) : (?<end_column>\d+) | - [\d.:]+ )? : \s*
        (?: (?<severity> (?i) (?:fatal\x20)?error | fatal | warn(?:ing)? | note | info(?:rmation)? | style | hint )
            (?: \[ (?<code>[^\]]+) \] :? | \x20 (?<number>[A-Z]+\d+) : | : ) \s* )?
        (?: (?<leading>[A-Z]{1,4}\d{3,4}) :? \x20 )?
        (?<message>\S.*?) (?: \x20+ \[ (?<trailing>[\w./:@=-]+) \] )? \s* $";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Lines of another form, such as a summary, are skipped.
pub(crate) fn read(output: &str) -> Vec<Finding> {
    let finding = |line| {
        let found = LINE.captures(line)?;
        let part = |name| found.name(name).map(|it| it.as_str());
        let numbers = ["line", "column", "end_line", "end_column"].map(|it| part(it)?.parse().ok());
        Some(Finding {
            severity: part("severity").and_then(severity),
            code: ["code", "number", "leading", "trailing"]
                .into_iter()
                .find_map(part)
                .map(str::to_owned),
            ..Finding::new(&found["file"], numbers, &found["message"])
        })
    };
    let output = without_colours(output);
    output.lines().filter_map(finding).collect()
}
