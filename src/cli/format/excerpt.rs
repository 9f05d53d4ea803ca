//! One problem as rustc would show it: its line, the places that explain it, and its fix.

use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Patch, Renderer, Snippet, Title};

use crate::checkers::Overlays;
use crate::files::snapshot::text_under;
use crate::model::details::{Fix, RelatedPlace, TextEdit};
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::escape;
use crate::model::position::{Encoding, LineIndex};
use crate::model::render::{cell, origin};
use crate::model::text::{is_word_character, lines};

/// A fix is shown as a patch only in lines that are no longer than this.
const MAX_PATCHED_BYTES: usize = 1000;

/// The file of some problems.
pub(super) struct Source<'a> {
    pub(super) lines: Vec<&'a str>,
    /// What stands in for other files.
    pub(super) texts: &'a Overlays,
    /// The folder from which files are named.
    pub(super) base: &'a Path,
}

impl Source<'_> {
    pub(super) fn excerpt(&self, found: &Diagnostic) -> String {
        let level = match found.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            other => Level::INFO.with_name(other.noun()),
        };
        let origin = Some(origin(found)).filter(|it| !it.is_empty()).map(|it| format!(" ({it})"));
        let title = level.primary_title(
            cell(found) + &escape::one_line(&found.message) + &origin.unwrap_or_default(),
        );
        let end = if found.end_line > found.line { u32::MAX } else { found.end_column };
        let own =
            marked(title, name(&found.path, self.base), &self.lines, found.line, found.column..end);
        let help = found.details.help.iter().map(|it| Level::NOTE.message(escape::one_line(it)));
        let places = found.related().iter().filter_map(|it| self.place(it));
        let fixes = found.fixes().iter().map(|it| self.fix(it, &found.path));
        Renderer::styled().render(
            &[own.elements(help)].into_iter().chain(places).chain(fixes).collect::<Vec<_>>(),
        )
    }

    fn place(
        &self,
        RelatedPlace { path, line, column, message, text }: &RelatedPlace,
    ) -> Option<Group<'static>> {
        let (quoted, saved) = (text.as_ref()?, text_under(self.texts, path).unwrap_or_default());
        let title =
            Level::NOTE.secondary_title(escape::one_line(message.trim_start_matches("note: ")));
        let all = lines(&saved);
        let code = all.get((*line as usize).saturating_sub(1)).copied().unwrap_or_default();
        let word = code
            .chars()
            .skip((*column as usize).saturating_sub(1))
            .take_while(|c| is_word_character(*c));
        let end = column.saturating_add(word.count().try_into().unwrap_or(0));
        let group = marked(title, name(path, self.base), &all, *line, *column..end);
        // A wrapped signature has more than this line, and a removed one is no longer on it.
        let is_all_there = escape::one_line(code).contains(quoted.trim_matches('…'));
        Some(group.elements(
            (!is_all_there).then(|| Level::NOTE.no_name().message(escape::one_line(quoted))),
        ))
    }

    fn fix(&self, Fix { title, edits, verified }: &Fix, path: &Path) -> Group<'static> {
        let level = if *verified { Level::HELP.with_name("fix") } else { Level::HELP };
        let group = Group::with_title(level.secondary_title(escape::one_line(title)));
        group.elements(self.patched(edits).map(|it| it.path(name(path, self.base))))
    }

    fn patched(&self, edits: &[TextEdit]) -> Option<Snippet<'static, Patch<'static>>> {
        let (first, last) = (
            edits.iter().map(|it| it.start.line).min()?,
            edits.iter().map(|it| it.end.line).max()?,
        );
        let lines = self.lines.get((first as usize).checked_sub(1)?..last as usize)?;
        let code = lines.iter().map(|it| visible(it)).collect::<Vec<_>>().join("\n");
        let index = LineIndex::new(&code, Encoding::Utf32);
        let patch = |edit: &TextEdit| {
            let [start, end] = [edit.start, edit.end].map(|mut at| {
                at.line -= first - 1;
                index.byte(at)
            });
            Some(Patch::new(start?..end?, escape::many_lines(&edit.new_text)))
        };
        let patches: Vec<_> = edits.iter().map(patch).collect::<Option<_>>()?;
        let is_short = lines.iter().all(|it| it.len() <= MAX_PATCHED_BYTES);
        is_short.then(|| Snippet::source(code.clone()).line_start(first as usize).patches(patches))
    }
}

fn marked(
    title: Title<'static>,
    name: String,
    lines: &[&str],
    number: u32,
    columns: Range<u32>,
) -> Group<'static> {
    let number = number as usize;
    let Some(line) = number.checked_sub(1).and_then(|it| lines.get(it)).filter(|it| !it.is_empty())
    else {
        return title.element(Origin::path(name).line(number).char_column(columns.start as usize));
    };
    let line = visible(line);
    let offset = |column: u32| {
        line.char_indices().nth(column.saturating_sub(1) as usize).map_or(line.len(), |(at, _)| at)
    };
    let span =
        AnnotationKind::Primary.span(offset(columns.start)..offset(columns.end.max(columns.start)));
    title.element(Snippet::source(line).line_start(number).path(name).annotation(span))
}

/// Replaces control characters one for one, so that the columns stay.
fn visible(line: &str) -> String {
    line.chars().map(|c| if c != '\t' && escape::is_control(c) { '\u{fffd}' } else { c }).collect()
}

pub(super) fn name(path: &Path, base: &Path) -> String {
    let name = escape::visible_path(path.strip_prefix(base).unwrap_or(path));
    // GitHub Actions takes a line that begins so for a command.
    if name.trim_start().starts_with("::") { format!("./{name}") } else { name }
}
