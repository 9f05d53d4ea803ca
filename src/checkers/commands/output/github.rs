//! The annotations of GitHub Actions: `::error file=FILE,line=LINE,title=CODE::MESSAGE`.

use std::collections::HashMap;

use super::finding::{Finding, severity};

pub(super) fn read(output: &str) -> Vec<Finding> {
    output.lines().filter_map(finding).collect()
}

fn finding(line: &str) -> Option<Finding> {
    let (command, message) = line.trim_start().strip_prefix("::")?.split_once("::")?;
    let (label, properties) = command.split_once(' ')?;
    let pairs = properties.split(',').filter_map(|it| it.trim().split_once('='));
    let unescape_property = |it: &str| unescape(&it.replace("%3A", ":").replace("%2C", ","));
    let properties: HashMap<_, _> = pairs.map(|(key, it)| (key, unescape_property(it))).collect();
    let numbers =
        ["line", "col", "endLine", "endColumn"].map(|key| properties.get(key)?.parse().ok());
    let (file, message) = (properties.get("file").map_or("", String::as_str), unescape(message));
    // PHPStan names the class for which it has checked a trait.
    let file = file.split(" (in context of ").next().unwrap_or(file);
    // Some tools repeat the place, for whoever reads the log.
    let place = message.split_once(": ").filter(|(place, _)| {
        let name = place.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
        name.len() < place.len() && file.ends_with(name)
    });
    // A title is a code, which may come after the tool's name. A longer one is a sentence.
    let code =
        properties.get("title").and_then(|title| match title.split(' ').collect::<Vec<_>>()[..] {
            [code] => Some(code),
            [_, code] => Some(code.trim_matches(['(', ')'])),
            _ => None,
        });
    let message = place.map_or(&*message, |(_, rest)| rest);
    let without_code = code.and_then(|it| message.strip_prefix(it)?.strip_prefix(": "));
    Some(Finding {
        severity: Some(severity(label)?),
        code: code.map(str::to_owned),
        ..Finding::new(file, numbers, without_code.unwrap_or(message))
    })
}

fn unescape(text: &str) -> String {
    text.replace("%0D", "\r").replace("%0A", "\n").replace("%25", "%")
}
