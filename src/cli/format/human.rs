//! For a person: each problem with its source line.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use super::Output;
use crate::checkers::Overlays;
use crate::files::snapshot::text_under;
use crate::model::diagnostic::{Diagnostic, Severity, tally};
use crate::model::render::origin;
use crate::model::report::{Checked, Verdict};
use crate::model::text::lines;
use crate::model::{count, escape};

impl Output<'_> {
    pub(super) fn excerpts(&self) -> String {
        let (saved, mut parts) = (Overlays::new(), Vec::new());
        for file in self.files() {
            let text =
                text_under(self.what_if.map_or(&saved, |(changes, _)| changes), &file[0].path);
            let (lines, name) = (
                text.as_deref().map(lines).unwrap_or_default(),
                name(&file[0].path, self.working_dir),
            );
            parts.extend(file.iter().map(|found| excerpt(found, &name, &lines) + "\n"));
        }
        self.concluded(parts)
    }

    pub(super) fn summary(&self, base: &Path) -> String {
        self.concluded(
            self.files()
                .map(|file| format!("{}: {}", name(&file[0].path, base), tally(file)))
                .collect(),
        )
    }

    fn concluded(&self, mut parts: Vec<String>) -> String {
        let Checked { verdict, diagnostics, notes } = self.checked;
        parts.extend(notes.iter().map(|note| escape::one_line(&note.to_string())));
        let new = if self.what_if.is_some() { " new" } else { "" };
        let found = match self.files().count() {
            0 if verdict.is_complete() => format!("No{new} errors"),
            0 => format!("No{new} errors found"),
            files if new.is_empty() => {
                format!("{} in {}", tally(diagnostics), count(files, "file"))
            }
            files => format!("It would add {} in {}", tally(diagnostics), count(files, "file")),
        };
        let fixed = self.fixed().map(|fixed| format!("; it would fix {fixed}")).unwrap_or_default();
        let trust = match verdict {
            Verdict::Proven => "proven",
            Verdict::Settled => "settled",
            Verdict::Unchecked => "there was nothing to check",
            Verdict::Incomplete | Verdict::Unavailable => "not everything was checked",
        };
        parts.push(format!("{found}{fixed} ({trust})."));
        parts.join("\n")
    }
}

fn excerpt(found: &Diagnostic, name: &str, lines: &[&str]) -> String {
    let level = match found.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        other => Level::INFO.with_name(other.noun()),
    };
    let origin = Some(origin(found)).filter(|it| !it.is_empty()).map(|it| format!(" ({it})"));
    let title = level.primary_title(escape::one_line(&found.message) + &origin.unwrap_or_default());
    let (number, column) = (found.line as usize, found.column as usize);
    let group = match number
        .checked_sub(1)
        .and_then(|index| lines.get(index))
        .filter(|it| !it.is_empty())
    {
        None => title.element(Origin::path(name).line(number).char_column(column)),
        Some(line) => {
            // One for one, so that the columns stay.
            let line: String = line
                .chars()
                .map(|c| if c != '\t' && escape::is_control(c) { '\u{fffd}' } else { c })
                .collect();
            let offset = |column: usize| {
                line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(at, _)| at)
            };
            let end = if found.end_line > found.line {
                line.len()
            } else {
                offset(found.end_column as usize)
            };
            let span = AnnotationKind::Primary.span(offset(column)..end.max(offset(column)));
            title.element(Snippet::source(line).line_start(number).path(name).annotation(span))
        }
    };
    Renderer::styled().render(&[group])
}

fn name(path: &Path, base: &Path) -> String {
    let name = escape::visible_path(path.strip_prefix(base).unwrap_or(path));
    // GitHub Actions takes a line that begins so for a command.
    if name.trim_start().starts_with("::") { format!("./{name}") } else { name }
}
