//! The text that a model reads.

mod folds;
mod indented;
mod parts;

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use self::folds::Folds;
use self::indented::Indented;
use self::parts::{MAX_LINE_CHARACTERS, append_within, name};
use super::abridge::abridge;
use super::citation::without_excerpts;
use super::details::SharedDetails;
use super::diagnostic::{Diagnostic, Severity, SeverityFilter, order_and_collapse};
use super::report::Note;
use super::{count, escape};

const MAX_BYTES: usize = 8000;
const MAX_OTHER_FILES: usize = 5;
/// With fewer files than this, each one is named under `also broken`, even if `same as` lists it too.
const MANY_FILES: usize = 9;
const MAX_NOTES_BYTES: usize = 2400;
const MAX_NAMES_BYTES: usize = 1500;
/// Room for the status block's tags and labels, and for saying what a list left out.
const FRAME_BYTES: usize = 150;

/// `<diagnostics>` blocks for the problems that pass `filter`, at most `max_per_file` in each.
/// Empty when none passes. Paths appear as given: see [`Diagnostic::relative_to`].
pub fn format_for_model(
    diagnostics: &[Diagnostic],
    filter: SeverityFilter,
    max_per_file: usize,
) -> String {
    let kept = diagnostics.iter().filter(|d| filter.allows(d.severity)).cloned().collect();
    let page = Page {
        root: Path::new(""),
        first: &[],
        max_per_file,
        notes: &[],
        tallies: String::new(),
        style: Style::Tagged,
    };
    page.render(vec![(None, kept)])
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Tagged,
    /// Headings instead of tags, for a reader that escapes angle brackets.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Plain,
}

impl Style {
    /// What goes before and after a file's lines, or with no file the status lines.
    fn frame(self, file: Option<&str>) -> (String, &'static str) {
        match (self, file) {
            (Self::Tagged, Some(file)) => {
                (format!("<diagnostics file=\"{file}\">\n"), "</diagnostics>\n")
            }
            (Self::Tagged, None) => {
                ("<diagnostics-status>\n".to_owned(), "</diagnostics-status>\n")
            }
            // A name that began with spaces could pass for one of the lines.
            (Self::Plain, Some(file)) if file.starts_with(' ') => (format!("./{file}:\n"), ""),
            (Self::Plain, file) => (format!("{}:\n", file.unwrap_or("status")), ""),
        }
    }
}

/// The layout of one text.
pub(crate) struct Page<'a> {
    pub(crate) root: &'a Path,
    /// Files that come first and do not count as other files.
    pub(crate) first: &'a [PathBuf],
    pub(crate) max_per_file: usize,
    pub(crate) notes: &'a [Note],
    /// Status lines that count what went away.
    pub(crate) tallies: String,
    pub(crate) style: Style,
}

impl Page<'_> {
    /// Renders lists of problems, each under its lead line.
    pub(crate) fn render(&self, mut sections: Vec<(Option<&str>, Vec<Diagnostic>)>) -> String {
        for (_, diagnostics) in &mut sections {
            order_and_collapse(diagnostics);
        }
        let (status, folds) = (self.status_lines(), Folds::of(&sections, self.root));
        let reserved = status.len() + folds.bytes() + FRAME_BYTES + MAX_NAMES_BYTES;
        let (mut text, mut indented) = (String::new(), Indented::new(self.root));
        let (mut other_files, mut only_named, mut shown) = (0, Vec::new(), Vec::new());
        // In reverse, so that a repeated path keeps its first rank.
        let ranks: HashMap<_, _> =
            self.first.iter().enumerate().rev().map(|(rank, path)| (path, rank)).collect();
        let rank = |path: &PathBuf| ranks.get(path).copied().unwrap_or(self.first.len());
        for (lead, diagnostics) in &sections {
            let mut lead = lead.map(|lead| format!("{lead}\n")).unwrap_or_default();
            let mut files: Vec<_> = diagnostics.chunk_by(|a, b| a.path == b.path).collect();
            files.sort_by_cached_key(|file| (rank(&file[0].path), file[0].severity));
            for file in files {
                let is_other = rank(&file[0].path) == self.first.len();
                let room = MAX_BYTES.saturating_sub(reserved + text.len() + lead.len());
                let own: Vec<_> = file.iter().filter(|it| !folds.has(it)).collect();
                let block = (!is_other || other_files < MAX_OTHER_FILES)
                    .then(|| self.block(&own, room, &mut indented));
                if let Some((block, count)) = block.flatten() {
                    other_files += usize::from(is_other);
                    text.extend([std::mem::take(&mut lead), block]);
                    shown.extend(own[..count].iter().map(|it| it.location()));
                } else {
                    only_named.push(file);
                }
            }
        }
        let is_listed = |file: &&[Diagnostic]| file.iter().all(|it| folds.lists(it, &shown));
        let listed: Vec<_> = only_named.iter().map(is_listed).collect();
        let status = folds.lines_for(&shown) + &status;
        let spare = || self.bytes_unexplained(&sections).saturating_sub(text.len() + status.len());
        let status = self.also_broken(&only_named, &listed, spare) + &status;
        if !status.is_empty() {
            let (opening, closing) = self.style.frame(None);
            text.extend([&opening, &status, closing]);
        }
        text.pop();
        text
    }

    /// How long the text would be if no problem had any explanation.
    fn bytes_unexplained(&self, sections: &[(Option<&str>, Vec<Diagnostic>)]) -> usize {
        let bare = |it: &Diagnostic| Diagnostic { details: SharedDetails::default(), ..it.clone() };
        let sections = sections.iter().map(|(lead, all)| (*lead, all.iter().map(bare).collect()));
        self.render(sections.collect()).len()
    }

    /// The line for the files that have no block. Of many, one that is `listed` under `same as`
    /// is named again only within the `spare` bytes, so that folding does not lengthen the text.
    fn also_broken(
        &self,
        files: &[&[Diagnostic]],
        listed: &[bool],
        spare: impl Fn() -> usize,
    ) -> String {
        /// The line's own words, and the tags around it.
        const LABEL_BYTES: usize = 85;
        let entry =
            |file: &[Diagnostic]| format!("{} ({}), ", name(&file[0].path, self.root), file.len());
        let (mut needed, mut repeated) = (Vec::new(), Vec::new());
        for (file, &is_listed) in files.iter().zip(listed) {
            let is_optional = is_listed && files.len() >= MANY_FILES;
            if is_optional { &mut repeated } else { &mut needed }.push(entry(file));
        }
        let mut names = String::new();
        let mut shown = append_within(&mut names, needed, MAX_NAMES_BYTES);
        if !repeated.is_empty() {
            let room = spare().saturating_sub(LABEL_BYTES).min(MAX_NAMES_BYTES);
            shown += append_within(&mut names, repeated, room);
        }
        match files.len() - shown {
            _ if shown == 0 => String::new(),
            0 => format!("  also broken: {}\n", names.trim_end_matches(", ")),
            rest => format!("  also broken: {names}… and {}\n", count(rest, "more file")),
        }
    }

    /// One file's block and how many problems it shows, or `None` if not even the first fits in `room` bytes.
    fn block(
        &self,
        file: &[&Diagnostic],
        room: usize,
        indented: &mut Indented<'_>,
    ) -> Option<(String, usize)> {
        const CLOSING_BYTES: usize = 50;
        let (mut block, closing) = self.style.frame(Some(&name(&file.first()?.path, self.root)));
        let (room, mut shown) = (room.saturating_sub(CLOSING_BYTES), 0);
        for found in file.iter().take(self.max_per_file) {
            if append_within(&mut block, [line(found)], room) == 0 {
                break;
            }
            append_within(&mut block, indented.under(found), room);
            shown += 1;
        }
        if shown < file.len() {
            let _ = writeln!(block, "  … and {} more", file.len() - shown);
        }
        (shown > 0).then(|| (block + closing, shown))
    }

    fn status_lines(&self) -> String {
        let mut status = self.tallies.clone();
        let mut notes = Vec::from_iter(self.notes);
        notes.sort_by_key(|note| note.kind);
        let lines = notes.iter().map(|note| {
            let line = format!("  {}", escape::message(&note.to_string()));
            escape::shorten(&line, MAX_LINE_CHARACTERS) + "\n"
        });
        let shown = append_within(&mut status, lines, MAX_NOTES_BYTES);
        if shown < notes.len() {
            let _ = writeln!(status, "  … and {} more", notes.len() - shown);
        }
        status
    }
}

fn line(diagnostic: &Diagnostic) -> String {
    let label = match diagnostic.severity {
        Severity::Error => "ERROR",
        Severity::Warning => "WARNING",
        Severity::Information => "INFO",
        Severity::Hint => "HINT",
    };
    let origin = match origin(diagnostic) {
        origin if origin.is_empty() => origin,
        origin => format!(" ({})", escape::shorten(&escape::message(&origin), 100)),
    };
    let place =
        format!("  {label} [{}:{}] {}", diagnostic.line, diagnostic.column, cell(diagnostic));
    let room = MAX_LINE_CHARACTERS - place.len() - origin.chars().count();
    let message = escape::message(&abridge(&without_excerpts(&diagnostic.message), room));
    format!("{place}{}{origin}\n", escape::shorten(&message, room))
}

/// What comes before the message of a problem in a notebook.
pub(crate) fn cell(diagnostic: &Diagnostic) -> String {
    let cell = diagnostic.details.cell;
    cell.map(|it| format!("cell {}, line {}: ", it.number, it.line)).unwrap_or_default()
}

/// The source and code, as in `rustc E0308`.
pub(crate) fn origin(diagnostic: &Diagnostic) -> String {
    let parts = [diagnostic.source.as_deref(), diagnostic.code.as_deref()];
    escape::one_line(&parts.map(Option::unwrap_or_default).join(" "))
}

#[cfg(test)]
mod tests;
