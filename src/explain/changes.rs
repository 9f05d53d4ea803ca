//! What the recent changes say about an error: who wrote its line, and what became of a declaration.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use crate::checkers::language::comment_marker;
use crate::model::change_set::{Change, Content};
use crate::model::declaration::{declares, first_line};
use crate::model::line_diff::{Hunk, LineDiff};
use crate::model::subject::Subject;
use crate::model::text::{identifiers, indentation, mentions, places};

const MAX_CHANGES: usize = 64;
/// Each name costs a pass over the changed lines.
const MAX_NAMES: usize = 100;
/// How alike two lines must be for one to count as the other under a new name.
const LEAST_LIKENESS: f64 = 0.5;

/// The latest changes of single files, the latest first.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    all: VecDeque<(PathBuf, Change)>,
    /// How many of them the latest call made.
    written: usize,
}

impl Changes {
    pub(crate) fn add<'a>(&mut self, changes: impl IntoIterator<Item = (&'a PathBuf, &'a Change)>) {
        for (path, change) in changes.into_iter().take(MAX_CHANGES) {
            self.all.push_front((path.clone(), change.clone()));
            self.written += 1;
        }
        self.all.truncate(MAX_CHANGES);
    }

    /// What has been added so far is an earlier call's.
    pub(crate) fn end_call(&mut self) {
        self.written = 0;
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Declaration {
    pub(super) name: String,
    pub(super) fate: Fate,
    pub(super) path: PathBuf,
    /// The 0-based line that it had just after the change, and the text of that line.
    pub(super) line: (usize, String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Changed,
    Renamed(String),
    Moved,
    /// Its line is that of before the change.
    Removed,
}

/// The changes, line by line.
pub(super) struct Hunks<'a> {
    files: Vec<(&'a Path, LineDiff<'a>)>,
    written: usize,
    declarations: RefCell<HashMap<String, Option<Declaration>>>,
    just_changed: OnceCell<Vec<Declaration>>,
}

impl<'a> Hunks<'a> {
    pub(super) fn of(changes: &'a Changes) -> Self {
        let diff = |(path, change): &'a (PathBuf, Change)| {
            let text = |content: &'a Content| content.text().map_or("", |it| it);
            (&**path, LineDiff::new(text(&change.before), text(&change.after)))
        };
        let files: Vec<_> = changes.all.iter().map(diff).collect();
        Self {
            written: changes.written.min(files.len()),
            files,
            declarations: RefCell::default(),
            just_changed: OnceCell::new(),
        }
    }

    pub(super) fn has_written_to(&self, path: &Path) -> bool {
        self.files[..self.written].iter().any(|it| it.0 == path)
    }

    pub(super) fn wrote(&self, path: &Path, line: usize) -> bool {
        self.latest_of(path).is_some_and(|it| it.wrote(line)) && self.has_written_to(path)
    }

    pub(super) fn has_removed_an_include(&self) -> bool {
        self.files[..self.written].iter().any(|(_, diff)| {
            let mut removed = diff.hunks.iter().flat_map(|it| &diff.before[it.before.clone()]);
            removed.any(|it| it.starts_with("#include") && !diff.after.contains(it))
        })
    }

    pub(super) fn latest_of(&self, path: &Path) -> Option<&LineDiff<'a>> {
        self.files.iter().find(|it| it.0 == path).map(|it| &it.1)
    }

    pub(super) fn declaration_of(&self, subject: &Subject) -> Option<Declaration> {
        let mut known = self.declarations.borrow_mut();
        let mut find = |name: &String, is_missing: bool| {
            if known.len() < MAX_NAMES && !known.contains_key(name) {
                known.insert(name.clone(), self.find(name));
            }
            let is_meant = |it: &Declaration| {
                let owners = subject.owners.get(name).zip(self.impl_around(it));
                (it.fate != Fate::Changed) == is_missing
                    && owners.is_none_or(|(owner, header)| mentions(header, owner))
            };
            known.get(name)?.clone().filter(is_meant)
        };
        match &subject.missing {
            Some(word) => find(&word.text, true),
            None => subject.names().find_map(|it| find(it, false)),
        }
    }

    /// The first line of the Rust `impl` block that holds a declaration.
    fn impl_around(
        &self,
        Declaration { path, line: (line, code), .. }: &Declaration,
    ) -> Option<&str> {
        let above = self.latest_of(path)?.after.get(..*line)?;
        let header = above
            .iter()
            .rfind(|it| !it.trim().is_empty() && indentation(it) < indentation(code))?;
        (identifiers(header).next() == Some("impl")).then_some(*header)
    }

    /// A declaration that the latest call changed and that a message quotes, such as the method for
    /// want of which a type no longer fits an interface.
    pub(super) fn quoted_in(&self, message: &str) -> Option<Declaration> {
        let is_quoted = |name: &str| {
            places(message, name)
                .any(|at| message[at + name.len()..].starts_with(['(', '\'', '"', '`']))
        };
        self.just_changed().iter().find(|it| is_quoted(&it.name)).cloned()
    }

    /// The declaration that the latest call changed, if it changed nothing else.
    pub(super) fn only_change(&self) -> Option<&Declaration> {
        self.just_changed().first().filter(|_| self.hunks_written() == 1)
    }

    fn hunks_written(&self) -> usize {
        self.files[..self.written].iter().map(|it| it.1.hunks.len()).sum()
    }

    fn just_changed(&self) -> &[Declaration] {
        self.just_changed.get_or_init(|| {
            let declared = self.hunks().take(self.hunks_written().min(MAX_NAMES)).filter_map(
                |(path, diff, hunk)| {
                    let line = diff.after.get(first_line(
                        &diff.after,
                        hunk.after.start,
                        comment_marker(path),
                    ))?;
                    self.find(identifiers(line).take(8).find(|it| declares(line, it).is_some())?)
                },
            );
            declared.filter(|it| it.fate == Fate::Changed).collect()
        })
    }

    fn hunks(&self) -> impl Iterator<Item = (&'a Path, &LineDiff<'a>, &Hunk)> {
        self.files
            .iter()
            .flat_map(|(path, diff)| diff.hunks.iter().map(move |it| (*path, diff, it)))
    }

    fn find(&self, name: &str) -> Option<Declaration> {
        let at = |fate, path: &Path, line: usize, text: &str| Declaration {
            name: name.to_owned(),
            fate,
            path: path.to_owned(),
            line: (line, text.to_owned()),
        };
        let written_in = |diff: &LineDiff<'_>, hunk: &Hunk| {
            hunk.after.clone().find(|it| declares(diff.after[*it], name).is_some())
        };
        self.hunks().find_map(|(path, diff, hunk)| {
            let now = |fate, line: usize| Some(at(fate, path, line, diff.after.get(line)?));
            let old =
                diff.before[hunk.before.clone()].iter().find(|it| declares(it, name).is_some());
            let Some(old) = old else {
                // A parameter on a line of its own has changed.
                let first = first_line(&diff.after, hunk.after.start, comment_marker(path));
                declares(diff.after.get(first).filter(|_| first < hunk.after.start)?, name)?;
                return now(Fate::Changed, first);
            };
            if let Some(line) = written_in(diff, hunk) {
                return now(Fate::Changed, line);
            }
            let moved = self.hunks().find_map(|(home, other, hunk)| {
                let line =
                    written_in(other, hunk).filter(|it| other.after[*it].trim() == old.trim())?;
                // Another change of the same file has only put it back.
                let is_back = home == path && !std::ptr::eq(other, diff);
                let fate = if is_back { Fate::Changed } else { Fate::Moved };
                Some(at(fate, home, line, other.after[line]))
            });
            let renamed = || {
                let (line, new) = successor(diff, hunk, old, name)?;
                now(Fate::Renamed(new.to_owned()), line)
            };
            moved.or_else(renamed).or_else(|| Some(at(Fate::Removed, path, hunk.after.start, old)))
        })
    }
}

/// The line of a hunk that declares a new name in the place of `name`, and that name.
fn successor<'a>(
    diff: &LineDiff<'a>,
    hunk: &Hunk,
    old: &str,
    name: &str,
) -> Option<(usize, &'a str)> {
    let at = declares(old, name).filter(|_| old.len() < 500)?;
    let likeness = |line: usize| {
        let text = diff.after[line];
        let rest = text.strip_prefix(&old[..at]).filter(|_| text.len() < 500)?;
        let new = identifiers(rest).next().filter(|it| declares(text, it) == Some(at))?;
        let is_old = diff.before[hunk.before.clone()].iter().any(|it| declares(it, new).is_some());
        let likeness =
            strsim::normalized_levenshtein(old.replacen(name, new, 1).trim(), text.trim());
        (!is_old && likeness >= LEAST_LIKENESS).then_some((likeness, line, new))
    };
    let all = hunk.after.clone().take(200).filter_map(likeness);
    all.max_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, line, new)| (line, new))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::change_set::change_set;
    use crate::model::diagnostic::{Diagnostic, Severity};
    use crate::model::position::{Encoding, LineIndex, Position};

    fn fate(rows: &[(&str, &str, &str)]) -> Option<(Fate, String)> {
        let mut changes = Changes::default();
        changes.add(&change_set(rows));
        let Declaration { fate, path, line, .. } = Hunks::of(&changes).find("f")?;
        Some((fate, format!("{}:{}", path.display(), line.0)))
    }

    #[test]
    fn what_became_of_a_declaration() {
        let renamed = Fate::Renamed("g".to_owned());
        for (before, after, expected) in [
            ("x\ndef f(a):", "x\ndef f(a, b):", Some((Fate::Changed, 1))),
            ("def f(\n  a,\n  b,\n):", "def f(\n  a,\n):", Some((Fate::Changed, 0))),
            ("def f(a):\n  f(1)", "def h():\n  pass\ndef g(a):\n  g(1)", Some((renamed, 2))),
            ("x\ndef f(a):", "x", Some((Fate::Removed, 1))),
            ("def f(a):\n  f(1)", "def f(a):\n  g(1)", None),
        ] {
            let expected = expected.map(|(fate, line)| (fate, format!("a.py:{line}")));
            assert_eq!(fate(&[("a.py", before, after)]), expected, "{after}");
        }
        let moved = fate(&[("a.py", "def f():", ""), ("b.py", "x", "x\ndef f():")]);
        assert_eq!(moved, Some((Fate::Moved, "b.py:1".to_owned())));
    }

    #[test]
    fn a_function_of_one_type_does_not_explain_a_call_of_anothers() {
        let mut changes = Changes::default();
        let [before, after] =
            ["", "a: u8"].map(|it| format!("impl A {{\n\n    fn new({it}) {{}}\n}}"));
        changes.add(&change_set(&[("a.rs", &before, &after)]));
        for (call, is_meant) in [("A::new", true), ("Self::new", true), ("B::new", false)] {
            let text = format!("{call}()");
            let error = Diagnostic::new("b.rs", Position::new(1, 1), Severity::Error, "1 argument");
            let subject = Subject::of(&error, &text, &LineIndex::new(&text, Encoding::Utf32));
            assert_eq!(Hunks::of(&changes).declaration_of(&subject).is_some(), is_meant, "{call}");
        }
    }

    #[test]
    fn a_declaration_that_was_put_back_has_not_moved() {
        let mut changes = Changes::default();
        changes.add(&change_set(&[("a.py", "def f():", "")]));
        changes.add(&change_set(&[("a.py", "", "def f():")]));
        assert_eq!(Hunks::of(&changes).find("f").unwrap().fate, Fate::Changed);
    }

    #[test]
    fn a_changed_declaration_is_known_by_a_quotation_or_as_the_only_change() {
        let mut changes = Changes::default();
        changes.add(&change_set(&[(
            "a.go",
            "func (s *T) value(a int) {",
            "func (s *T) value() {",
        )]));
        let hunks = Hunks::of(&changes);
        assert_eq!(hunks.only_change().unwrap().name, "value");
        assert!(hunks.quoted_in("*T does not implement I\n have value()").is_some());
        assert!(hunks.quoted_in("cannot use s as int value in return").is_none());
        changes.add(&change_set(&[("b.go", "", "x")]));
        assert!(Hunks::of(&changes).only_change().is_none());
    }
}
