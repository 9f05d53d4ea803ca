//! Workflow commands, which GitHub Actions shows as annotations.

use super::Output;
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::escape;
use crate::model::render::origin;
use crate::model::report::NoteKind;

impl Output<'_> {
    pub(super) fn github(&self) -> String {
        let notes = self.checked.notes.iter().map(|note| {
            let level = if note.kind == NoteKind::Info { "notice" } else { "warning" };
            format!("::{level} title=aftercheck::{}", data(&note.to_string()))
        });
        let problems = self.checked.diagnostics.iter().map(|found| self.annotation(found));
        problems.chain(notes).collect::<Vec<_>>().join("\n")
    }

    fn annotation(&self, found: &Diagnostic) -> String {
        let Diagnostic { line, column, end_line, end_column, .. } = found;
        let level = match found.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Information | Severity::Hint => "notice",
        };
        let file = escape::visible_path(found.path.strip_prefix(self.root).unwrap_or(&found.path));
        // GitHub takes columns only within one line.
        let columns = if line == end_line {
            format!(",col={column},endColumn={end_column}")
        } else {
            String::new()
        };
        let (file, title) = (property(&file), property(&origin(found)));
        format!(
            "::{level} file={file},line={line}{columns},endLine={end_line},title={title}::{}",
            data(&found.message)
        )
    }
}

fn data(text: &str) -> String {
    escape::many_lines(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
