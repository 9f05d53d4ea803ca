//! The toy language's checker.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::disk;
use crate::model::position::{Encoding, LineIndex, Position, one_based};
use crate::model::text::{Text, identifiers, lines};

/// All files with the extension of `like`: the open ones, and the rest from disk.
pub(super) fn project(
    root: &Path,
    like: &Path,
    open: &HashMap<PathBuf, Text>,
) -> HashMap<PathBuf, Text> {
    let saved = ignore::Walk::new(root)
        .flatten()
        .map(ignore::DirEntry::into_path)
        .filter(|path| path.extension() == like.extension());
    let saved = saved.filter_map(|path| Some((path.clone(), disk::read_text(&path).ok()?)));
    saved
        .chain(open.clone().into_iter().filter(|(path, _)| path.extension() == like.extension()))
        .collect()
}

/// What follows `keyword` on each line that starts with it.
pub(super) fn arguments<'a>(text: &'a str, keyword: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = if text.contains(keyword) { lines(text) } else { Vec::new() };
    lines.into_iter().filter_map(move |line| argument(line, keyword))
}

fn argument<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let rest = line.trim().strip_prefix(keyword)?;
    (rest.is_empty() || rest.starts_with(' ')).then(|| rest.trim())
}

/// The LSP diagnostics of `text`, which is one of `project`.
pub(super) fn check(
    text: &str,
    project: &HashMap<PathBuf, Text>,
    encoding: Encoding,
) -> Vec<Value> {
    let all = |keyword| project.values().flat_map(move |text| arguments(text, keyword));
    let declared: HashSet<_> = all("def").filter_map(|rest| identifiers(rest).next()).collect();
    let has_bad_syntax = arguments(text, "syntax").next().is_some();
    let problem = |line: &str| {
        let indent = line.len() - line.trim_start().len();
        if has_bad_syntax {
            return argument(line, "syntax").map(|_| (indent, 1, "syntax error".to_owned()));
        }
        let used = argument(line, "use").and_then(|rest| rest.split(' ').next());
        if let Some(name) = used.filter(|name| !declared.contains(name)) {
            return Some((indent, 1, format!("`{name}` is not declared")));
        }
        if argument(line, "max")
            .and_then(|max| max.parse().ok())
            .is_some_and(|max: usize| all("item").count() > max)
        {
            return Some((indent, 1, "too many items".to_owned()));
        }
        let stated = |(word, severity): (&str, u8)| {
            line.find(word).map(|at| (at, severity, line[at + word.len()..].trim().to_owned()))
        };
        [("error ", 1), ("warning ", 2)].into_iter().find_map(stated)
    };
    let index = LineIndex::new(text, encoding);
    let diagnostic = |(number, line): (usize, &str)| {
        let (offset, severity, message) = problem(line)?;
        let at = |offset: usize| {
            let (line, character) = index.encode(Position::new(
                one_based(number),
                one_based(line[..offset].chars().count()),
            ))?;
            Some(json!({"line": line, "character": character}))
        };
        Some(
            json!({"range": {"start": at(offset)?, "end": at(line.len())?}, "severity": severity, "message": message, "source": "toy"}),
        )
    };
    lines(text).into_iter().enumerate().filter_map(diagnostic).collect()
}
