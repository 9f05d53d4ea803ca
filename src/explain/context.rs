//! What the texts show about an error: its line, the declarations that explain it, the checker's advice.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::candidates::advice;
use super::changes::{Declaration, Fate, Hunks};
use super::problem::Problem;
use crate::checkers::Overlays;
use crate::checkers::language::comment_marker;
use crate::files::snapshot::text_under;
use crate::model::declaration::{constructor, excerpt, first_line, signature};
use crate::model::details::RelatedPlace;
use crate::model::matching::line_of;
use crate::model::position::{Position, one_based};
use crate::model::text::{Text, indentation, lines};

const MAX_PROBLEMS: usize = 50;
const MAX_PLACES: usize = 3;
const MAX_NOTES: usize = 2;
/// Notes with these words are about the checker, not the code.
const BOILERPLATE: [&str; 6] = [
    "on by default",
    "for further information",
    "originates in",
    "#[allow(",
    "implied by",
    "full name for the type",
];

/// Quotes places, and reads each file once.
pub(super) struct Quoter<'a> {
    drafts: &'a Overlays,
    texts: HashMap<PathBuf, Text>,
}

pub(super) fn add(problems: &mut [Problem], hunks: &Hunks<'_>, drafts: &Overlays) {
    let mut quoter = Quoter::new(drafts);
    for problem in
        problems.iter_mut().filter(|it| it.error.details.same_as.is_none()).take(MAX_PROBLEMS)
    {
        let line = lines(&problem.text).get(line_of(&problem.error)).copied().unwrap_or_default();
        let source = Some(excerpt(line, problem.error.column)).filter(|it| !it.is_empty());
        let (related, fixes) =
            (quoter.related(problem, hunks), advice(problem, problem.error.suggestions()));
        let details = problem.error.details.get_mut();
        let notes =
            details.notes.iter().filter(|note| !BOILERPLATE.iter().any(|it| note.contains(it)));
        let notes = notes.map(|it| it.split_once(": ").map_or(&**it, |it| it.1).to_owned());
        details.help = notes.take(MAX_NOTES).collect();
        details.source_line = source.filter(|_| !problem.is_written);
        (details.related, details.fixes) = (related, fixes);
    }
}

impl<'a> Quoter<'a> {
    pub(super) fn new(drafts: &'a Overlays) -> Self {
        Self { drafts, texts: HashMap::new() }
    }

    fn text(&mut self, path: &Path) -> Text {
        let read = |path: &PathBuf| text_under(self.drafts, path).unwrap_or_default();
        self.texts.entry(path.to_owned()).or_insert_with_key(read).clone()
    }

    /// The checker's related places, after any declaration that was changed. The first few are quoted.
    fn related(&mut self, problem: &Problem, hunks: &Hunks<'_>) -> Vec<RelatedPlace> {
        let only_cause =
            || hunks.only_change().filter(|_| !problem.is_written && problem.subject.is_a_call);
        let changed = problem.declaration.as_ref().or_else(only_cause);
        let changed = changed.and_then(|it| self.declaration(it));
        let mut all: Vec<_> = changed.filter(|it| !is_own_line(it, problem)).into_iter().collect();
        for mut place in problem.error.related().iter().cloned() {
            let quoted = all.iter().filter(|it| it.text.is_some());
            if quoted.clone().count() < MAX_PLACES {
                let text = self.label(&place, problem);
                place.text =
                    text.filter(|text| quoted.clone().all(|it| it.text.as_ref() != Some(text)));
            }
            all.push(place);
        }
        all
    }

    fn label(&mut self, place: &RelatedPlace, problem: &Problem) -> Option<String> {
        let text = self.text(&place.path);
        let (all, line) = (lines(&text), (place.line as usize).checked_sub(1)?);
        if is_own_line(place, problem) {
            // The line is known, so the code at the place is enough.
            let rest = all.get(line)?.chars().skip((place.column as usize).saturating_sub(1));
            let code: String = rest.take(40).take_while(|c| !" ,;(){}".contains(*c)).collect();
            return Some(code)
                .filter(|it| !it.is_empty() && !place.message.starts_with("arguments to"));
        }
        let comment = comment_marker(&place.path);
        signature(&all, first_line(&all, line, comment), place.column, comment)
    }

    fn declaration(&mut self, declaration: &Declaration) -> Option<RelatedPlace> {
        let Declaration { name, fate, path, line: (line, code) } = declaration;
        let message = match fate {
            Fate::Changed => format!("`{name}` is declared here"),
            Fate::Renamed(_) => format!("in place of `{name}`"),
            Fate::Moved => "moved here".to_owned(),
            Fate::Removed => {
                let place =
                    RelatedPlace::new(path.clone(), Position::new(one_based(*line), 1), "removed");
                return Some(RelatedPlace {
                    text: signature(&[code], 0, 1, comment_marker(path)),
                    ..place
                });
            }
        };
        // Later changes may have moved it.
        let text = self.text(path);
        let same = lines(&text).into_iter().enumerate().filter(|it| it.1 == code).map(|it| it.0);
        let line = same.min_by_key(|it| it.abs_diff(*line))?;
        let column = indentation(code);
        self.place(path, Position::new(one_based(line), one_based(column)), &message, false)
    }

    /// The declaration at a position. If it is a class that `is_called`, its constructor.
    pub(super) fn place(
        &mut self,
        path: &Path,
        at: Position,
        message: &str,
        is_called: bool,
    ) -> Option<RelatedPlace> {
        let (text, comment) = (self.text(path), comment_marker(path));
        let (all, line) = (lines(&text), (at.line as usize).checked_sub(1)?);
        let (line, at) = match constructor(&all, line).filter(|_| is_called) {
            Some(line) => (line, Position::new(one_based(line), 1)),
            None => (first_line(&all, line, comment), at),
        };
        let text = Some(signature(&all, line, at.column, comment)?);
        Some(RelatedPlace { text, ..RelatedPlace::new(path.to_owned(), at, message) })
    }
}

pub(super) fn is_own_line(place: &RelatedPlace, Problem { error, .. }: &Problem) -> bool {
    (&place.path, place.line) == (&error.path, error.line)
}
