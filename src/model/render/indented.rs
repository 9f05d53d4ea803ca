//! The lines under a problem: its source line, the places that explain it, and how to mend it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::parts::{MAX_LINE_CHARACTERS, name};
use crate::model::details::{Fix, RelatedPlace};
use crate::model::diagnostic::Diagnostic;
use crate::model::escape;

/// Only so many problems of one text get such lines.
const MAX_PROBLEMS: usize = 8;
const MAX_BYTES: usize = 3000;

pub(super) struct Indented<'a> {
    root: &'a Path,
    /// Each line that has been given, with the file within which it is not repeated.
    given: HashSet<(PathBuf, String)>,
    problems: usize,
    bytes: usize,
}

impl<'a> Indented<'a> {
    pub(super) fn new(root: &'a Path) -> Self {
        Self { root, given: HashSet::new(), problems: 0, bytes: 0 }
    }

    pub(super) fn under(&mut self, found: &Diagnostic) -> Vec<String> {
        let (details, anywhere) = (&found.details, PathBuf::new);
        let this_line = || found.path.join(found.line.to_string());
        let source = details.source_line.iter().map(|it| (this_line(), format!("| {it}")));
        let places = details.related.iter().filter_map(|it| see(it, self.root));
        let fixes = details.fixes.iter().filter_map(fix).map(|it| (found.path.clone(), it));
        let help = details.help.iter().map(|it| (anywhere(), format!("help: {it}")));
        let all = source.chain(places.map(|it| (anywhere(), it))).chain(fixes).chain(help);
        let all: Vec<_> = all.take_while(|_| self.problems < MAX_PROBLEMS).collect();
        let mut lines = Vec::new();
        for (scope, line) in all {
            let line = format!("    {}", escape::message(&line));
            let line = escape::shorten(&line, MAX_LINE_CHARACTERS) + "\n";
            if self.bytes + line.len() <= MAX_BYTES && self.given.insert((scope, line.clone())) {
                self.bytes += line.len();
                lines.push(line);
            }
        }
        self.problems += usize::from(!lines.is_empty());
        lines
    }
}

fn see(
    RelatedPlace { path, line, message, text, .. }: &RelatedPlace,
    root: &Path,
) -> Option<String> {
    let text = text.as_ref()?;
    // Of a declaration, the reader sees that for itself.
    let is_needless = ["defined here", "declared here", "signature here", "was not provided"]
        .iter()
        .any(|ending| message.trim_end_matches('.').ends_with(ending));
    let label = message.trim_start_matches("note: ");
    let label = if is_needless || label.is_empty() { String::new() } else { format!(" ({label})") };
    Some(format!("see {}:{line}: {text}{label}", name(path, root)))
}

/// `None` if it is too long, since a part of a fix would be wrong.
fn fix(Fix { title, verified, .. }: &Fix) -> Option<String> {
    let line = format!("{}: {title}", if *verified { "fix" } else { "help" });
    (escape::message(&line).chars().count() < MAX_LINE_CHARACTERS - 4).then_some(line)
}
