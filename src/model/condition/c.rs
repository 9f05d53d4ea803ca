//! The branches of the preprocessor's conditionals.

use super::{Condition, Region};
use crate::model::comments::without_comments;

/// Each region lies between two directives.
pub(crate) fn regions(source: &str) -> Vec<Region> {
    // For each open conditional: where its current branch began, and the tests so far.
    let (mut regions, mut open) = (Vec::new(), Vec::<(usize, Vec<Condition>)>::new());
    for (index, line) in without_comments(source, "//").iter().enumerate() {
        let Some(directive) = line.trim_start().strip_prefix('#').map(str::trim_start) else {
            continue;
        };
        let (name, test) = directive
            .split_at(directive.find(|c: char| !c.is_alphabetic()).unwrap_or(directive.len()));
        let test = match name.trim_start_matches("el") {
            "if" | "ifdef" => Some(Condition::parse(test)),
            "ifndef" => Some(Condition::parse(test).negated()),
            "se" => Some(Condition::All(Vec::new())),
            "endif" => None,
            _ => continue,
        };
        let (start, mut tests) = if name.starts_with("if") {
            Default::default()
        } else {
            open.pop().unwrap_or_default()
        };
        if let Some((own, earlier)) = tests.split_last() {
            let all = earlier.iter().cloned().map(Condition::negated).chain([own.clone()]);
            regions.push(Region { lines: start..index, condition: Condition::All(all.collect()) });
        }
        if let Some(test) = test {
            tests.push(test);
            open.push((index + 1, tests));
        }
    }
    regions
}
