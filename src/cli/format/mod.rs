//! The output of `check`.

mod excerpt;
mod github;
mod human;
mod sarif;

use std::path::{Path, PathBuf};

use serde_json::json;

use super::args::Format;
use crate::checkers::Overlays;
use crate::model::diagnostic::{Diagnostic, counts, tally};
use crate::model::render::{Page, Style};
use crate::model::report::Checked;

pub(super) struct Output<'a> {
    pub(super) checked: &'a Checked,
    /// The changes, and what they would fix, if the problems are those that they would add.
    pub(super) what_if: Option<(&'a Overlays, &'a [Diagnostic])>,
    /// A program gets paths relative to this, and a person relative to `working_dir`.
    pub(super) root: &'a Path,
    pub(super) working_dir: &'a Path,
    pub(super) named: &'a [PathBuf],
    pub(super) max_per_file: usize,
}

impl Output<'_> {
    pub(super) fn render(&self, format: Format, summary: bool) -> String {
        match (format, summary) {
            (Format::Json, _) => self.json(summary),
            (Format::Sarif, _) => format!("{:#}", self.sarif()),
            (Format::Github, _) => self.github(),
            (Format::Agent, false) => self.agent(),
            (Format::Agent, true) => self.summary(self.root),
            (Format::Human, true) => self.summary(self.working_dir),
            (Format::Human, false) => self.excerpts(),
        }
    }

    fn json(&self, summary: bool) -> String {
        let mut json = json!(self.checked);
        if let Some(fields) = json.as_object_mut().filter(|_| summary) {
            fields.remove("diagnostics");
            fields.insert("files".to_owned(), self.files().map(counts).collect());
        }
        if let Some((_, fixed)) = self.what_if {
            json["fixed"] = json!(fixed);
        }
        json.to_string()
    }

    fn agent(&self) -> String {
        let page = Page {
            root: self.root,
            first: self.named,
            max_per_file: self.max_per_file,
            notes: &self.checked.notes,
            tallies: self.fixed().map(|fixed| format!("  fixed: {fixed}\n")).unwrap_or_default(),
            style: Style::Tagged,
        };
        let lead = self.what_if.map(|_| "The change would introduce these problems:");
        page.render(vec![(lead, self.checked.diagnostics.clone())])
    }

    fn fixed(&self) -> Option<String> {
        self.what_if.map(|(_, fixed)| tally(fixed)).filter(|fixed| !fixed.is_empty())
    }

    fn files(&self) -> impl Iterator<Item = &[Diagnostic]> {
        self.checked.diagnostics.chunk_by(|a, b| a.path == b.path)
    }
}
