//! What `tsc --pretty false` prints: `FILE(LINE,COLUMN): error TS1234: MESSAGE`, with more on indented lines.

use std::sync::LazyLock;

use regex::Regex;

use super::finding::Finding;
use crate::model::position::Encoding;

pub(super) fn read(output: &str) -> Vec<Finding> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(.+)\((\d+),(\d+)\): error TS(\d+): (.*(?:\n .*)*)")
            .expect("the pattern is valid")
    });
    let finding = |found: regex::Captures<'_>| Finding {
        code: Some(found[4].to_owned()),
        encoding: Some(Encoding::Utf16),
        ..Finding::new(
            &found[1],
            [found[2].parse().ok(), found[3].parse().ok(), None, None],
            &found[5],
        )
    };
    ERROR.captures_iter(output).map(finding).collect()
}
