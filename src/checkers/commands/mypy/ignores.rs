//! Findings about `type: ignore` comments. After its first run, mypy's daemon has those only for the
//! last module whose text changed. So they are remembered, and where they matter a module is made to change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::checkers::{Answer, Overlays};
use crate::files::snapshot::text_under;
use crate::model::diagnostic::{Diagnostic, order_and_collapse};
use crate::model::matching::line_of;
use crate::model::position::one_based;
use crate::model::text::lines;

const CODES: [&str; 2] = ["unused-ignore", "ignore-without-code"];
/// Each costs a run of the daemon.
const MAX_REREAD: usize = 4;

#[derive(Default)]
pub(super) struct Ignores {
    /// Each finding with the text of its line, by which it is found again after an edit.
    known: BTreeMap<PathBuf, Vec<(String, Diagnostic)>>,
    /// The files that have changed since the last answer.
    changed: BTreeSet<PathBuf>,
    /// Those that have ever changed or been read again, the latest last.
    watched: Vec<PathBuf>,
    /// Those of the last question.
    overlays: Overlays,
}

impl Ignores {
    pub(super) fn notice(&mut self, path: PathBuf) {
        self.watch(&path);
        self.changed.insert(path);
    }

    /// From now on, the file's findings are confirmed after each change.
    pub(super) fn watch(&mut self, path: &Path) {
        self.watched.retain(|it| it != path);
        self.watched.push(path.to_owned());
    }

    /// Notices how a question's texts differ from the last one's.
    pub(super) fn notice_overlays(&mut self, overlays: &Overlays) {
        let last = std::mem::replace(&mut self.overlays, overlays.clone());
        let all = last.keys().chain(overlays.keys());
        all.filter(|it| last.get(*it) != overlays.get(*it)).for_each(|it| self.notice(it.clone()));
    }

    pub(super) fn changed(&self) -> &BTreeSet<PathBuf> {
        &self.changed
    }

    /// The watched files for which the lack of such findings in `answer` proves nothing.
    pub(super) fn in_doubt(&self, answer: &Answer) -> Vec<PathBuf> {
        let may_have_one = |path: &PathBuf| {
            self.known.contains_key(path)
                || (self.changed.len() > 1
                    && self.changed.contains(path)
                    && text_under(&self.overlays, path)
                        .is_some_and(|it| it.contains("type: ignore")))
        };
        let lacking = self.watched.iter().rev().filter(|it| !has_some(answer, it));
        lacking.filter(|it| may_have_one(it)).take(MAX_REREAD).cloned().collect()
    }

    /// Takes what `answer` has for the file to be all that there is.
    pub(super) fn record(&mut self, path: &Path, answer: &Answer) {
        let text = text_under(&self.overlays, path).unwrap_or_default();
        let lines = lines(&text);
        let with_line = |it: &Diagnostic| Some(((*lines.get(line_of(it))?).to_owned(), it.clone()));
        self.known.insert(path.to_owned(), found_in(answer, path).filter_map(with_line).collect());
        self.known.retain(|_, found| !found.is_empty());
    }

    pub(super) fn remember(&mut self, answer: &Answer) {
        for path in answer.files.keys().filter(|path| has_some(answer, path)) {
            self.record(path, answer);
        }
    }

    /// Remembers those in `answer`, and adds to it those that the daemon has forgotten.
    pub(super) fn complete(&mut self, answer: &mut Answer) {
        self.changed.clear();
        self.remember(answer);
        for (path, known) in &self.known {
            let text = text_under(&self.overlays, path).filter(|_| !has_some(answer, path));
            let text = text.unwrap_or_default();
            let lines = lines(&text);
            let moved = known.iter().filter_map(|(wanted, found)| {
                let same = (0..lines.len()).filter(|&index| lines[index] == wanted);
                let line = one_based(same.min_by_key(|index| index.abs_diff(line_of(found)))?);
                Some(Diagnostic { line, end_line: line, ..found.clone() })
            });
            for found in moved {
                answer.files.entry(path.clone()).or_default().push(found);
            }
        }
        answer.files.values_mut().for_each(order_and_collapse);
    }
}

fn has_some(answer: &Answer, path: &Path) -> bool {
    found_in(answer, path).next().is_some()
}

fn found_in<'a>(answer: &'a Answer, path: &Path) -> impl Iterator<Item = &'a Diagnostic> + use<'a> {
    let all = answer.files.get(path).into_iter().flatten();
    all.filter(|it| it.code.as_deref().is_some_and(|code| CODES.contains(&code)))
}
