//! Decides what to ask about each error, the cheapest first: its declaration, and then its fix.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, timeout_at};

use super::candidates::{Candidate, MAX_CANDIDATES, advice, guess, near_names};
use super::context::{Quoter, is_own_line};
use super::problem::Problem;
use super::trial::{Inquiry, Trial};
use super::{c, python};
use crate::checkers::language;
use crate::files::snapshot::text_under;
use crate::lsp::lookup::Lookup;
use crate::model::declaration::declares;
use crate::model::details::{Fix, RelatedPlace, SharedDetails, Suggestion};
use crate::model::diagnostic::SeverityFilter;
use crate::model::kind::Kind;
use crate::model::position::{Position, one_based};
use crate::model::text::{Text, identifiers, lines, mentions};
use crate::pool::Slot;

/// How many files are read in search of an import.
const MAX_FILES_SEARCHED: usize = 5000;
const MAX_COMPLETIONS: usize = 5000;

/// An error's place in the caller's list, and its new details.
type Updates = UnboundedSender<(usize, SharedDetails)>;

pub(super) struct Asker {
    /// Each with the checker that found it.
    pub(super) problems: Vec<(Problem, Arc<Slot>)>,
    pub(super) wants_declarations: bool,
    pub(super) deadlines: Deadlines,
    pub(super) inquiry: Inquiry,
}

#[derive(Clone, Copy)]
pub(crate) struct Deadlines {
    pub(crate) fixes: Instant,
    pub(crate) declarations: Instant,
    /// The latest. The fix for a misspelt name or a missing import spares the model a search, and so is worth more waiting.
    pub(crate) unknown_names: Instant,
}

/// Where candidates come from. The first source with one that passes decides.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Changes,
    Checker,
    ProjectsImports,
    NamesInTheFile,
    NamesInScope,
}

/// The trials so far. One fix often mends several errors.
#[derive(Default)]
struct Trials(HashMap<(PathBuf, Text), (Trial, Option<Fix>)>);

impl Asker {
    pub(super) async fn run(mut self, updates: Updates) {
        let mut problems = std::mem::take(&mut self.problems);
        for (problem, finder) in problems.iter_mut().filter(|_| self.wants_declarations) {
            if let Ok(Some(place)) =
                timeout_at(self.deadlines.declarations, self.declaration(problem, finder)).await
            {
                problem.error.details.get_mut().related.insert(0, place);
                let _ = updates.send((problem.index, problem.error.details.clone()));
            }
        }
        let mut trials = Trials::default();
        problems.sort_by_key(|(problem, _)| is_an_unknown_name(problem));
        for (problem, finder) in &problems {
            let send = |fixes| {
                let mut details = problem.error.details.clone();
                details.get_mut().fixes = fixes;
                let _ = updates.send((problem.index, details));
            };
            let search = self.find_fix(problem, finder, &mut trials, send);
            if is_an_unknown_name(problem) {
                // Its last trial may outlast the caller.
                search.await;
            } else {
                let _ = timeout_at(self.deadlines.fixes, search).await;
            }
        }
    }

    /// The definition of the name or call at an error that has no other place to show.
    async fn declaration(&self, problem: &Problem, finder: &Slot) -> Option<RelatedPlace> {
        let Problem { error, subject, .. } = problem;
        let is_shown = |it: &RelatedPlace| it.text.is_some() && !is_own_line(it, problem);
        let word = subject.known.first().filter(|_| !error.related().iter().any(is_shown))?;
        let (path, at) =
            match self.inquiry.look_up(&error.path, Lookup::Definition(word.start)).await {
                Some(found) => found.places.into_iter().next().map(|it| (it.path, it.at))?,
                // A command has no server to ask, but its message may name the function.
                None if subject.is_a_call && mentions(&error.message, &word.text) => {
                    self.only_declaration(&word.text, finder)?
                }
                None => return None,
            };
        let message = format!("`{}` is declared here", word.text);
        Quoter::new(&self.inquiry.drafts)
            .place(&path, at, &message, subject.is_a_call)
            .filter(is_shown)
    }

    fn only_declaration(&self, name: &str, finder: &Slot) -> Option<(PathBuf, Position)> {
        let mut all = Vec::new();
        for (path, text) in self.files_that_mention(name, finder) {
            let columns = (1..)
                .zip(lines(&text))
                .filter_map(|(number, line)| Some((number, declares(line, name)?)));
            all.extend(
                columns
                    .map(|(line, column)| (path.clone(), Position::new(line, one_based(column)))),
            );
        }
        all.pop().filter(|_| all.is_empty())
    }

    /// Calls `send` whenever it knows better what to offer.
    async fn find_fix(
        &self,
        problem: &Problem,
        finder: &Arc<Slot>,
        trials: &mut Trials,
        send: impl Fn(Vec<Fix>),
    ) -> Option<()> {
        let Problem { error, text, .. } = problem;
        if let Some(fix) =
            trials.0.values().filter(|it| it.0.mends(error)).find_map(|it| it.1.clone())
        {
            send(vec![fix]);
            return Some(());
        }
        let Deadlines { fixes, unknown_names, .. } = self.deadlines;
        let deadline = if is_an_unknown_name(problem) { unknown_names } else { fixes };
        // A trial that the deadline overtakes is a wait for nothing, so each is reckoned at more than its usual time.
        let has_time_for = |trials: usize| {
            let needed = (finder.usual_answer_time() * 5 / 4)
                .saturating_mul(trials.try_into().unwrap_or(u32::MAX));
            finder.is_warm() && needed < deadline - Instant::now()
        };
        let mut is_ambiguous = false;
        for source in sources(problem) {
            // Among several, only the project's own habit can choose.
            (!is_ambiguous || source == Source::ProjectsImports).then_some(())?;
            has_time_for(1).then_some(())?;
            let suggestions = self.suggestions(source, problem, finder).await?;
            if source == Source::Checker {
                send(advice(problem, &suggestions));
            }
            let mut all = Candidate::all(problem, &suggestions);
            if all.len() > MAX_CANDIDATES {
                is_ambiguous |= matches!(source, Source::Checker | Source::ProjectsImports);
                continue;
            }
            has_time_for(all.len()).then_some(())?;
            let key = |it: &Candidate| (error.path.clone(), it.text.clone());
            for candidate in &all {
                if let Entry::Vacant(untried) = trials.0.entry(key(candidate)) {
                    let trial =
                        self.inquiry.try_text(finder, &error.path, text, &candidate.text).await?;
                    untried.insert((trial, None));
                }
            }
            all.retain(|it| trials.0[&key(it)].0.mends(error));
            if let [only] = &all[..] {
                let fix = only.fix(text, true);
                trials.0.get_mut(&key(only))?.1 = Some(fix.clone());
                send(vec![fix]);
                break;
            }
            if source == Source::Checker {
                send(all.iter().map(|it| it.fix(text, false)).collect());
            }
            is_ambiguous |= !all.is_empty();
        }
        Some(())
    }

    async fn suggestions(
        &self,
        source: Source,
        problem: &Problem,
        finder: &Arc<Slot>,
    ) -> Option<Vec<Suggestion>> {
        let Problem { error, text, subject, .. } = problem;
        Some(match source {
            Source::Changes => problem.from_changes.clone(),
            Source::Checker if !error.suggestions().is_empty() => error.suggestions().to_vec(),
            Source::Checker => self.inquiry.suggestions(finder, error).await?,
            Source::ProjectsImports => {
                let (name, file) = (&subject.missing.as_ref()?.text, (&*error.path, &**text));
                let others = || self.files_that_mention(name, finder);
                let is_a_package = |folder: &Path| folder.join("__init__.py").exists();
                let edits = match language::name(&error.path) {
                    "python" => python::imports(name, file, &others(), &is_a_package),
                    "c" | "cpp" => c::includes(name, file, &others(), &language::is_header),
                    _ => Vec::new(),
                };
                edits.into_iter().map(|it| guess(vec![it])).collect()
            }
            Source::NamesInTheFile => near_names(problem, identifiers(text)),
            Source::NamesInScope => {
                // Before any letter, some servers list only the first of all names.
                let Position { line, column } = subject.missing.as_ref()?.start;
                let lookup = Lookup::Completion(Position::new(line, column + 1), MAX_COMPLETIONS);
                let labels = self.inquiry.look_up(&error.path, lookup).await?.labels;
                near_names(problem, labels.iter().filter_map(|it| identifiers(it).next()))
            }
        })
    }

    fn files_that_mention(&self, name: &str, finder: &Slot) -> Vec<(PathBuf, Text)> {
        let tracker = self.inquiry.cx.tracker();
        let files = tracker.files_under(&finder.root).filter(|it| finder.spec.claims(it));
        let files: Vec<_> = files.take(MAX_FILES_SEARCHED).cloned().collect();
        drop(tracker);
        let with_text =
            |path: PathBuf| Some((path.clone(), text_under(&self.inquiry.drafts, &path)?));
        files.into_iter().filter_map(with_text).filter(|it| mentions(&it.1, name)).collect()
    }
}

/// It is not one that the changes renamed or removed, of which the model knows.
fn is_an_unknown_name(problem: &Problem) -> bool {
    problem.declaration.is_none()
        && (problem.subject.missing.is_some() || !problem.from_changes.is_empty())
}

fn sources(problem: &Problem) -> Vec<Source> {
    let Problem { error, subject, declaration, .. } = problem;
    match (&subject.missing, declaration) {
        _ if !error.can_count(SeverityFilter::Errors) => Vec::new(),
        // For a module that is not found, servers offer only to install it, and may load it to see.
        _ if error.kind == Some(Kind::Import) => Vec::new(),
        // Only the author knows what a changed function should be given, or what replaces a removed one.
        (None, Some(_)) if error.suggestions().is_empty() => Vec::new(),
        (None, _) | (Some(_), Some(_)) => vec![Source::Changes, Source::Checker],
        // The edit has changed the type of its object, and has not misspelt it.
        (Some(_), None) if subject.is_a_member && problem.is_beside_the_edit => {
            vec![Source::Changes]
        }
        (Some(_), None) => {
            let imports = (error.kind == Some(Kind::Name)).then_some(Source::ProjectsImports);
            let names = [Source::NamesInTheFile, Source::NamesInScope];
            [Source::Changes, Source::Checker].into_iter().chain(imports).chain(names).collect()
        }
    }
}
