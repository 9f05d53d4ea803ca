//! Finds the errors that need not be told, since an earlier one has the same cause.

use std::collections::HashMap;
use std::path::Path;

use super::changes::{Declaration, Fate, Hunks};
use super::problem::Problem;
use crate::model::declaration::declares;
use crate::model::kind::Kind;
use crate::model::matching::line_of;
use crate::model::subject::Word;
use crate::model::text::{identifiers, lines};

/// Fewer places with one cause are each told in full, with their lines and fixes.
const LEAST_PLACES: usize = 4;
/// The errors that are looked at as the cause of others.
const MAX_ROOTS: usize = 16;

#[derive(PartialEq, Eq, Hash)]
enum Cause<'a> {
    /// A declaration that is gone, or that was changed and breaks lines which do not name it. The
    /// messages may differ.
    Declaration(&'a str),
    /// A name that is unknown or declared otherwise, and what the checker says of it.
    Name(&'a str, &'a str),
    /// A name that one file lacks. Each file needs an import of its own.
    Undefined(&'a Path, &'a str),
}

/// Sets `same_as` on each problem that follows from another, or repeats it.
pub(super) fn link(problems: &mut [Problem], hunks: &Hunks<'_>) {
    let mut firsts = vec![None; problems.len()];
    if hunks.has_removed_an_include() {
        // Without the types and macros of a header, a parser finds fault with anything.
        let is_due_to_it =
            |it: &Problem| it.error.is_error() && !it.is_written && it.declaration.is_none();
        let all: Vec<_> = (0..problems.len()).filter(|it| is_due_to_it(&problems[*it])).collect();
        all.iter().skip(1).for_each(|other| firsts[*other] = Some(all[0]));
    }
    let is_a_root = |it: &(usize, &Problem)| {
        it.1.error.is_error()
            && (it.1.subject.is_bad_syntax || it.1.error.kind == Some(Kind::Import))
    };
    let mut roots: Vec<_> = problems.iter().enumerate().filter(is_a_root).take(MAX_ROOTS).collect();
    roots.sort_by_key(|(_, it)| !it.is_written);
    for (rank, &(index, root)) in roots.iter().enumerate() {
        if firsts[index].is_some() {
            continue;
        }
        let line = lines(&root.text).get(line_of(&root.error)).copied().unwrap_or_default();
        let imported: Vec<_> = identifiers(line).take(100).collect();
        for (other, problem) in problems.iter().enumerate() {
            let is_ahead = roots[..=rank].iter().any(|it| it.0 == other);
            if !is_ahead && firsts[other].is_none() && follows(problem, root, &imported) {
                firsts[other] = Some(index);
            }
        }
    }
    let mut groups = HashMap::<_, Vec<_>>::new();
    for (index, problem) in problems.iter().enumerate().filter(|it| firsts[it.0].is_none()) {
        if let Some(cause) = cause(problem) {
            groups.entry((problem.error.severity, cause)).or_default().push(index);
        }
    }
    for group in groups.into_values().filter(|it| it.len() >= LEAST_PLACES) {
        group[1..].iter().for_each(|other| firsts[*other] = Some(group[0]));
    }
    for index in 0..problems.len() {
        // One that stands for others may itself have been folded since.
        let chain = std::iter::successors(firsts[index], |it| firsts[*it]).take(MAX_ROOTS);
        if let Some(first) = chain.last().map(|it| problems[it].error.location()) {
            problems[index].error.details.get_mut().same_as = Some(first);
        }
    }
}

fn cause(problem: &Problem) -> Option<Cause<'_>> {
    let Problem { error, subject, declaration, .. } = problem;
    match (declaration, &subject.missing) {
        (Some(Declaration { name, fate, .. }), _)
            if (*fate == Fate::Changed && subject.names().any(|it| it == name))
                || subject.is_a_member =>
        {
            Some(Cause::Name(name, &error.message))
        }
        (Some(Declaration { name, .. }), _) => Some(Cause::Declaration(name)),
        (None, Some(word)) if subject.is_a_member || error.kind == Some(Kind::Member) => {
            Some(Cause::Name(&word.text, &error.message))
        }
        (None, Some(word)) => Some(Cause::Undefined(&error.path, &word.text)),
        (None, None) => None,
    }
}

/// Whether `problem` merely follows from a syntax error or an unresolved import. `imported` has the
/// words on that one's line.
fn follows(problem: &Problem, root: &Problem, imported: &[&str]) -> bool {
    let error = &problem.error;
    if !error.is_error() || error.kind == Some(Kind::Import) {
        return false;
    }
    if error.path != root.error.path {
        let is_still_there =
            |name: &Word| root.text.lines().any(|it| declares(it, &name.text).is_some());
        return root.subject.is_bad_syntax
            && root.is_written
            && !problem.is_written
            && problem.subject.missing.as_ref().is_some_and(is_still_there);
    }
    let is_on_its_line = error.line == root.error.line;
    let mut names = problem.subject.missing.iter().chain(&problem.subject.known);
    if root.error.kind == Some(Kind::Import) && names.any(|it| imported.contains(&&*it.text)) {
        return true;
    }
    // After a mistake on a line just written, the checker misreads the lines that were right before.
    let is_misread = root.is_written && !problem.is_written && problem.declaration.is_none();
    root.error.masks && (is_on_its_line || (is_misread && error.line > root.error.line))
}

#[cfg(test)]
mod tests {
    use super::super::changes::Changes;
    use super::*;
    use crate::model::change_set::change_set;
    use crate::model::diagnostic::{Diagnostic, Severity};
    use crate::model::position::Position;

    /// For each error, the line of the one that it is folded under, or 0. The edit is to `a`.
    fn firsts(before: &str, texts: [&str; 2], errors: &[(&str, u32, Kind, &str)]) -> Vec<u32> {
        let error = |&(path, line, kind, message): &(&str, u32, Kind, &str)| Diagnostic {
            kind: Some(kind),
            masks: kind == Kind::Syntax,
            ..Diagnostic::new(path, Position::new(line, 1), Severity::Error, message)
        };
        let (errors, mut changes): (Vec<_>, _) =
            (errors.iter().map(error).collect(), Changes::default());
        changes.add(&change_set(&[("a", before, texts[0])]));
        let drafts =
            ["a", "b"].into_iter().zip(texts).map(|(path, text)| (path.into(), Some(text.into())));
        let mut problems = Problem::all(&errors, &drafts.collect(), &Hunks::of(&changes));
        link(&mut problems, &Hunks::of(&changes));
        problems
            .iter()
            .map(|it| it.error.details.same_as.as_ref().map_or(0, |it| it.line))
            .collect()
    }

    #[test]
    fn bad_syntax_explains_what_was_right_before_but_not_another_new_mistake() {
        let errors = [
            ("a", 1, Kind::Syntax, "`(` was not closed"),
            ("a", 2, Kind::Syntax, "expected a name"),
            ("a", 3, Kind::Name, "`y` is not defined"),
            ("b", 1, Kind::Member, "no member `f`"),
            ("b", 2, Kind::Name, "`z` is not defined"),
        ];
        assert_eq!(firsts("x\ndef f():\nx", ["x(\ndef f():\ny", "f\nz"], &errors), [0, 1, 0, 1, 0]);
    }

    #[test]
    fn an_unresolved_import_explains_the_uses_of_its_names() {
        let errors = [
            ("a", 1, Kind::Import, "no module"),
            ("a", 2, Kind::Name, "no `m`"),
            ("a", 3, Kind::Name, "no `n`"),
        ];
        assert_eq!(firsts("", ["import m\nm\nn", ""], &errors), [0, 1, 0]);
    }

    #[test]
    fn a_removed_include_explains_all_on_the_old_lines() {
        let errors = [
            ("a", 1, Kind::Name, "no `t`"),
            ("a", 3, Kind::Name, "no `z`"),
            ("b", 1, Kind::Syntax, "expected `;`"),
        ];
        assert_eq!(firsts("#include <t.h>\nt\nu\n", ["t\nu\nz", "x"], &errors), [0, 0, 1]);
    }

    #[test]
    fn equal_words_alone_are_no_common_cause() {
        for (kind, expected) in [(Kind::Type, [0, 0, 0, 0]), (Kind::Name, [0, 1, 1, 1])] {
            let errors = [1, 2, 3, 4].map(|line| ("b", line, kind, "bad `x`"));
            assert_eq!(firsts("", ["", "x\nx\nx\nx"], &errors), expected);
        }
    }
}
