//! The output of `check`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::args::Format;
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::render::{Page, Style, origin};
use crate::model::report::{Checked, Verdict};
use crate::model::{count, escape};

const NOUNS: [(Severity, &str); 4] = [
    (Severity::Error, "error"),
    (Severity::Warning, "warning"),
    (Severity::Information, "remark"),
    (Severity::Hint, "hint"),
];

pub(super) struct Output<'a> {
    pub(super) checked: &'a Checked,
    /// A model gets paths relative to this, and a person relative to `working_dir`.
    pub(super) root: &'a Path,
    pub(super) working_dir: &'a Path,
    pub(super) named: &'a [PathBuf],
    pub(super) max_per_file: usize,
}

impl Output<'_> {
    pub(super) fn render(&self, format: Format, summary: bool) -> String {
        match (format, summary) {
            (Format::Json, _) => self.json(summary),
            (Format::Agent, false) => self.agent(),
            (Format::Agent, true) => self.human(self.counts(self.root)),
            (Format::Human, true) => self.human(self.counts(self.working_dir)),
            (Format::Human, false) => {
                self.human(self.checked.diagnostics.iter().map(|found| self.line(found)).collect())
            }
        }
    }

    fn json(&self, summary: bool) -> String {
        let mut json = json!(self.checked);
        if let Some(fields) = json.as_object_mut().filter(|_| summary) {
            let counts = self.files().map(|file| {
                let [errors, warnings, information, hints] = NOUNS.map(|(severity, _)| number(file, severity));
                json!({"path": file[0].path, "errors": errors, "warnings": warnings, "information": information, "hints": hints})
            });
            fields.remove("diagnostics");
            fields.insert("files".to_owned(), counts.collect());
        }
        json.to_string()
    }

    fn agent(&self) -> String {
        let page = Page {
            root: self.root,
            first: self.named,
            max_per_file: self.max_per_file,
            notes: &self.checked.notes,
            fixed: None,
            style: Style::Tagged,
        };
        page.render(vec![(None, self.checked.diagnostics.clone())])
    }

    fn human(&self, mut lines: Vec<String>) -> String {
        let Checked { verdict, diagnostics, notes } = self.checked;
        lines.extend(notes.iter().map(|note| escape::one_line(&note.to_string())));
        let found = match self.files().count() {
            0 if verdict.is_complete() => "No errors".to_owned(),
            0 => "No errors found".to_owned(),
            files => format!("{} in {}", tally(diagnostics), count(files, "file")),
        };
        let trust = match verdict {
            Verdict::Proven => "proven",
            Verdict::Settled => "settled",
            Verdict::Incomplete | Verdict::Unavailable => "not everything was checked",
        };
        lines.push(format!("{found} ({trust})."));
        lines.join("\n")
    }

    fn line(&self, found: &Diagnostic) -> String {
        let label = NOUNS
            .iter()
            .find(|(severity, _)| *severity == found.severity)
            .map_or("error", |(_, noun)| noun);
        let origin = Some(origin(found))
            .filter(|origin| !origin.is_empty())
            .map(|origin| format!(" ({origin})"));
        let (name, message) =
            (name(&found.path, self.working_dir), escape::one_line(&found.message));
        format!(
            "{name}:{}:{}: {label}: {message}{}",
            found.line,
            found.column,
            origin.unwrap_or_default()
        )
    }

    fn counts(&self, base: &Path) -> Vec<String> {
        self.files().map(|file| format!("{}: {}", name(&file[0].path, base), tally(file))).collect()
    }

    fn files(&self) -> impl Iterator<Item = &[Diagnostic]> {
        self.checked.diagnostics.chunk_by(|a, b| a.path == b.path)
    }
}

fn name(path: &Path, base: &Path) -> String {
    escape::visible_path(path.strip_prefix(base).unwrap_or(path))
}

fn number(diagnostics: &[Diagnostic], severity: Severity) -> usize {
    diagnostics.iter().filter(|found| found.severity == severity).count()
}

/// `2 errors, 1 warning`.
fn tally(diagnostics: &[Diagnostic]) -> String {
    let counts = NOUNS.iter().map(|&(severity, noun)| (number(diagnostics, severity), noun));
    counts
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| count(number, noun))
        .collect::<Vec<_>>()
        .join(", ")
}
