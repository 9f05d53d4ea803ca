//! What rustc gives with a problem: labelled spans, notes, help and suggestions.

use std::collections::HashSet;
use std::path::PathBuf;

use cargo_metadata::diagnostic::{
    Applicability, Diagnostic as Rustc, DiagnosticLevel, DiagnosticSpan,
};

use crate::model::details::{Details, RelatedPlace, SharedDetails, Suggestion, TextEdit};
use crate::model::position::{Position, one_based};

/// The file of a span, by the name that we give it.
type FileOf<'a> = &'a dyn Fn(&DiagnosticSpan) -> Option<PathBuf>;

/// `in_project` names the files that a suggestion may edit, and `elsewhere` any others on disk.
pub(super) fn read(found: &Rustc, in_project: FileOf<'_>, elsewhere: FileOf<'_>) -> SharedDetails {
    let place = |span: &DiagnosticSpan, message: &str| {
        let path = in_project(span).or_else(|| elsewhere(span))?;
        Some(RelatedPlace::new(path, range(span).0, message))
    };
    let labelled =
        |span: &DiagnosticSpan| place(span, span.label.as_deref().filter(|it| !it.is_empty())?);
    // The first primary span is the problem's own place, and its label part of the message.
    let own = found.spans.iter().position(|span| span.is_primary);
    let others = found.spans.iter().enumerate().filter(|(index, _)| Some(*index) != own);
    let related = others.filter_map(|(_, span)| labelled(span)).collect();
    let mut details = Details { related, ..Details::default() };
    for child in &found.children {
        let suggested = suggestions(child, in_project);
        if !suggested.is_empty() {
            details.suggestions.extend(suggested);
            continue;
        }
        let level = if child.level == DiagnosticLevel::Help { "help" } else { "note" };
        let message = format!("{level}: {}", child.message);
        match child
            .spans
            .iter()
            .filter(|span| span.is_primary)
            .find_map(|span| place(span, &message))
        {
            Some(place) => details.related.push(place),
            None => details.notes.push(message),
        }
        details.related.extend(child.spans.iter().filter_map(labelled));
    }
    SharedDetails::bounded(details)
}

/// rustc's lines and columns are 1-based and count code points, like ours.
pub(super) fn range(span: &DiagnosticSpan) -> (Position, Position) {
    let at = |line: usize, column: usize| {
        Position::new(one_based(line.saturating_sub(1)), one_based(column.saturating_sub(1)))
    };
    (at(span.line_start, span.column_start), at(span.line_end, span.column_end))
}

/// rustc lists the parts of all alternatives as one list of spans. The parts of one alternative do
/// not overlap, so a span that starts where an earlier one did begins the next.
fn suggestions(child: &Rustc, in_project: FileOf<'_>) -> Vec<Suggestion> {
    let mut alternatives: Vec<Vec<&DiagnosticSpan>> = Vec::new();
    let mut starts = HashSet::new();
    for span in child.spans.iter().filter(|span| span.suggested_replacement.is_some()) {
        let start = (&span.file_name, span.byte_start);
        match alternatives.last_mut() {
            Some(parts) if starts.insert(start) => parts.push(span),
            _ => {
                starts = HashSet::from([start]);
                alternatives.push(vec![span]);
            }
        }
    }
    let edit = |span: &&DiagnosticSpan| {
        let (start, end) = range(span);
        Some(TextEdit::new(in_project(span)?, start, end, span.suggested_replacement.as_ref()?))
    };
    let is_safe = |span: &&DiagnosticSpan| {
        span.suggestion_applicability == Some(Applicability::MachineApplicable)
    };
    let suggestion = |parts: &Vec<&DiagnosticSpan>| {
        Some(Suggestion {
            title: child.message.clone(),
            edits: parts.iter().map(edit).collect::<Option<_>>()?,
            is_safe: parts.iter().all(is_safe),
        })
    };
    alternatives.iter().filter_map(suggestion).collect()
}
