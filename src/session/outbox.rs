//! What waits to be told, and how it becomes a report.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::checker::{CheckerId, CheckerState};
use super::entry::{Delivery, Entry};
use crate::checkers::{Gap, Gaps, gap_notes};
use crate::model::diagnostic::{Diagnostic, merge};
use crate::model::ledger::{Ledger, Posting, Present};
use crate::model::report::{Cause, Finding, Note, NoteKind, Report, Verdict};

/// Holds all but the pending diagnostics, which are [tracked](super::tracked). Only `said` and
/// the ledger are saved.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Outbox {
    /// Notes that are said only once.
    said: BTreeSet<Note>,
    #[serde(default)]
    ledger: Ledger,
    #[serde(skip)]
    pub(super) next: NextReport,
    /// The previews that were told since the last edit.
    #[serde(skip)]
    pub(super) previewed: Vec<Diagnostic>,
    /// The tool that made each preview since the last edit.
    #[serde(skip)]
    pub(super) previewers: BTreeMap<Diagnostic, String>,
    #[serde(skip)]
    pub(super) said_in_this_turn: SaidInATurn,
    /// The workspace's root, from which notes name files.
    #[serde(skip)]
    pub(super) root: PathBuf,
    #[serde(skip)]
    pub(super) reports_all: bool,
    /// Whether there will be an end of the turn, for which what is not used yet can wait.
    #[serde(skip)]
    pub(super) defers_unused: bool,
}

/// What the model can do nothing about, and so hears once in a turn.
#[derive(Default)]
pub(super) struct SaidInATurn {
    /// That a result is late, or that errors have stopped a linter.
    pub(super) delay: bool,
    notes: BTreeSet<Note>,
    /// The reasons of the gaps that await an installation.
    gaps: BTreeSet<String>,
    /// The most that the end of the turn can claim, as some changed code cannot be checked.
    pub(super) verdict: Verdict,
}

#[derive(Default)]
pub(super) struct NextReport {
    pub(super) verdict: Verdict,
    notes: Vec<Note>,
    /// Each with whether any checker's errors explain it, rather than only its own checker's.
    notes_unless_in_error: Vec<(Note, bool)>,
    /// By checker. They become notes only in the report, so that each reason takes one line.
    gaps: BTreeMap<String, BTreeSet<(PathBuf, Gap)>>,
    pub(super) edited: Vec<PathBuf>,
    pub(super) fixed: Vec<Diagnostic>,
    pub(super) silenced: Vec<Diagnostic>,
    /// With `report = "all"`: the latest problems of the edited files, by checker.
    pub(super) all_problems: BTreeMap<(PathBuf, String), Vec<Finding>>,
    pub(super) previews: Vec<Finding>,
    /// The previews in code that the checker for which they stand may skip. They are told though it is in time.
    pub(super) skipped: BTreeSet<Diagnostic>,
    /// The checkers for which a preview has examined the edit.
    pub(super) stood_in_for: BTreeSet<String>,
    /// The files of the edit that a compiler or type checker has examined, each with their names.
    pub(super) examined: HashMap<PathBuf, Vec<String>>,
}

impl NextReport {
    /// Whether there are `files`, and each has been examined by another checker than `late`.
    pub(super) fn are_examined(&self, files: &[PathBuf], late: &str) -> bool {
        let is_examined = |file| self.examined.get(file).into_iter().flatten().any(|it| it != late);
        !files.is_empty() && files.iter().all(is_examined)
    }
}

impl Outbox {
    /// That a checker is unavailable is said once in a session.
    pub(super) fn note(&mut self, note: Note) {
        self.next.verdict.join(note.verdict());
        if note.kind != NoteKind::Unavailable
            || self.said.insert(Note { message: String::new(), ..note.clone() })
        {
            self.next.notes.push(note);
        }
    }

    /// Queues a note, unless one on the same `subject` has been said. Its verdict counts either way.
    pub(super) fn note_once(&mut self, subject: &str, note: Note) {
        self.next.verdict.join(note.verdict());
        if self.said.insert(Note::new(NoteKind::Info, subject)) {
            self.next.notes.push(note);
        }
    }

    /// Like [`note_once`](Self::note_once), and its verdict counts at the end of the turn too.
    pub(super) fn note_for_the_turn(&mut self, subject: &str, note: Note) {
        self.said_in_this_turn.verdict.join(note.verdict());
        self.note_once(subject, note);
    }

    pub(super) fn note_never_compiled(&mut self, checker: &CheckerId) {
        let why = checker.build.never_compiled();
        self.note_for_the_turn(&why, Note::incomplete(&checker.name, &why));
    }

    /// Says which lines no build configuration here compiles.
    pub(super) fn note_unchecked(&mut self, checker: &str, lines: &[(PathBuf, Gap)]) {
        for (gap, note) in
            gap_notes(checker, lines.iter().map(|(path, gap)| (path, gap)), &self.root)
        {
            self.note_for_the_turn(&gap.reason, note);
        }
    }

    /// Queues a note, unless it has been said in this turn. Its verdict counts either way.
    pub(super) fn note_once_in_a_turn(&mut self, note: Note) {
        self.next.verdict.join(note.verdict());
        if self.said_in_this_turn.notes.insert(note.clone()) {
            self.note(note);
        }
    }

    /// Whether another checker has failed in the same words since the last report.
    pub(super) fn has_queued(&self, note: &Note) -> bool {
        self.next.notes.iter().any(|it| (it.kind, &it.message) == (note.kind, &note.message))
    }

    /// Queues findings of a preview, but for those that another has made.
    pub(super) fn preview(&mut self, tool: &str, findings: impl Iterator<Item = Finding>) {
        let known = self.next.previews.clone();
        let is_fresh =
            |it: &Finding| !known.iter().any(|known| known.diagnostic.covers(&it.diagnostic));
        for finding in findings.filter(is_fresh) {
            self.previewers.insert(finding.diagnostic.clone(), tool.to_owned());
            self.next.previews.push(finding);
        }
    }

    pub(super) fn note_gaps(&mut self, checker: &str, gaps: &Gaps) {
        self.next.gaps.entry(checker.to_owned()).or_default().extend(gaps.clone());
    }

    /// Makes notes of the queued gaps, but for those that the model need not hear of again.
    pub(super) fn word_gaps(&mut self, ends_the_turn: bool) {
        for (checker, gaps) in std::mem::take(&mut self.next.gaps) {
            let gaps = gaps.iter().map(|(path, gap)| (path, gap));
            for (gap, note) in gap_notes(&checker, gaps, &self.root) {
                let is_a_repeat = gap.awaits_an_installation
                    && !self.said_in_this_turn.gaps.insert(gap.reason.clone());
                match gap {
                    Gap { follows_errors: true, .. } => {
                        self.next.notes_unless_in_error.push((note, true));
                    }
                    Gap { is_lasting: true, .. } => self.note_once(&gap.reason, note),
                    _ if is_a_repeat && !ends_the_turn => self.next.verdict.join(note.verdict()),
                    _ => self.note(note),
                }
            }
        }
    }

    /// These are dropped if the session has errors from this checker, which are then the likely cause.
    /// They cannot be that where something is not installed.
    pub(super) fn note_gaps_unless_in_error(&mut self, checker: &str, gaps: &Gaps) {
        let (uninstalled, others): (Gaps, Gaps) =
            gaps.clone().into_iter().partition(|(_, gap)| gap.awaits_an_installation);
        self.note_gaps(checker, &uninstalled);
        let notes = gap_notes(checker, &others, &self.root);
        self.next
            .notes_unless_in_error
            .extend(notes.into_iter().map(|(gap, note)| (note, gap.follows_errors)));
    }

    /// Makes the agent hear again of what it was told.
    pub(super) fn retell(&mut self, checkers: &mut [CheckerState]) {
        self.said.clear();
        self.said_in_this_turn = SaidInATurn::default();
        let entries = checkers.iter_mut().flat_map(|checker| checker.tracked.own_mut());
        let told = entries.filter(|it| it.delivery == Delivery::Told && it.is_blamed_error());
        told.for_each(Entry::requeue);
    }

    /// Moves all but the findings into `report`. Returns instead the notes that errors have stopped a linter.
    pub(super) fn take_status(
        &mut self,
        checkers: &[CheckerState],
        report: &mut Report,
    ) -> Vec<Note> {
        let next = &mut self.next;
        let is_in_error = |(note, of_any): &(Note, bool)| {
            let own =
                checkers.iter().filter(|it| *of_any || note.server.as_ref() == Some(&it.id.name));
            own.flat_map(|it| it.tracked.own()).any(|entry| entry.diagnostic.is_error())
        };
        let unexplained = next.notes_unless_in_error.drain(..).filter(|it| !is_in_error(it));
        let is_of_a_linter = |note: &Note| {
            checkers.iter().any(|it| it.is_a_linter() && note.server.as_ref() == Some(&it.id.name))
        };
        let (stopped, others): (Vec<_>, Vec<_>) =
            unexplained.partition(|(note, follows_errors)| *follows_errors && is_of_a_linter(note));
        next.notes.extend(others.into_iter().map(|(note, _)| note));
        next.notes.drain(..).for_each(|note| report.note(note));
        report.verdict.join(std::mem::take(&mut next.verdict));
        report.edited = std::mem::take(&mut next.edited);
        report.fixed_errors = next.fixed.iter().filter(|fixed| fixed.is_error()).count();
        report.silenced_errors = std::mem::take(&mut next.silenced).len();
        report.fixed_warnings = std::mem::take(&mut next.fixed).len() - report.fixed_errors;
        stopped.into_iter().map(|(note, _)| note).collect()
    }

    /// What has become of the errors that were told. Call it once a report has taken its findings.
    pub(super) fn postings(
        &mut self,
        checkers: &[CheckerState],
        silenced: &[Diagnostic],
    ) -> Vec<Posting> {
        let tracked = checkers.iter().flat_map(|checker| {
            checker.tracked.unmended().map(|entry| Present {
                checker: checker.tool_name(),
                error: &entry.diagnostic,
                is_told: entry.delivery == Delivery::Told,
                is_a_preview: false,
            })
        });
        let mut present: Vec<_> = tracked.collect();
        let is_unconfirmed =
            |it: &&Diagnostic| it.is_error() && !present.iter().any(|known| it.covers(known.error));
        let previews = self.previewed.iter().filter(is_unconfirmed).filter_map(|error| {
            let checker = self.previewers.get(error)?;
            Some(Present { checker, error, is_told: true, is_a_preview: true })
        });
        let previews: Vec<_> = previews.collect();
        present.extend(previews);
        self.ledger.update(&present, silenced)
    }

    /// Moves the pending diagnostics into `report`. One whose file may have changed since it was found
    /// stays pending.
    pub(super) fn take_findings(
        &mut self,
        checkers: &mut [CheckerState],
        last_edit: u64,
        report: &mut Report,
    ) {
        // What another checker has said is not said again in other words.
        let mut told: HashMap<PathBuf, HashMap<CheckerId, Vec<Diagnostic>>> = HashMap::new();
        let add =
            |told: &mut HashMap<_, HashMap<_, Vec<_>>>, id: &CheckerId, found: &Diagnostic| {
                told.entry(found.path.clone())
                    .or_default()
                    .entry(id.clone())
                    .or_default()
                    .push(found.clone());
            };
        for checker in &*checkers {
            let entries = checker.tracked.own().filter(|it| it.delivery == Delivery::Told);
            entries.for_each(|entry| add(&mut told, &checker.id, &entry.diagnostic));
        }
        for checker in checkers.iter_mut().filter(|checker| checker.spec.is_some()) {
            let (id, revision) = (&checker.id, Some(checker.revision));
            for entry in checker.tracked.own_mut().filter(|it| it.delivery == Delivery::Pending) {
                let (cause, found) = (entry.cause.unwrap_or(Cause::Unknown), &entry.diagnostic);
                let others =
                    told.get(&found.path).into_iter().flatten().filter(|(it, _)| *it != id);
                let says_it =
                    |other: &Diagnostic| other.covers(found) || other.coincides_with(found);
                if entry.revision < revision {
                    if !report.edited.is_empty() && entry.last_seen == last_edit {
                        let why = "the files changed again; its result will follow";
                        report.note(Note::incomplete(&id.name, why));
                    }
                    entry.cause = Some(cause.belated());
                } else if others.flat_map(|(_, all)| all).any(says_it) {
                    entry.delivery = Delivery::Silent;
                } else {
                    entry.delivery = Delivery::Told;
                    add(&mut told, id, found);
                    report.verdict.join(checker.verdict);
                    let is_untold = !self.previewed.iter().any(|preview| preview.covers(found));
                    report.findings.extend(
                        is_untold.then(|| Finding {
                            cause,
                            diagnostic: id.build.labelled(found.clone()),
                        }),
                    );
                }
            }
        }
        for preview in self.next.previews.drain(..) {
            let found = &preview.diagnostic;
            let mut others = told.get(&found.path).into_iter().flatten().flat_map(|(_, all)| all);
            if !others.any(|other| other.covers(found)) {
                self.previewed.push(found.clone());
                report.findings.push(preview);
            }
        }
        for problem in std::mem::take(&mut self.next.all_problems).into_values().flatten() {
            if !report.findings.iter().any(|it| it.diagnostic.covers(&problem.diagnostic)) {
                report.findings.push(problem);
            }
        }
    }
}

/// Puts in `report` the errors that the session leaves behind, if any has not yet sent it back.
pub(super) fn take_remaining_errors(checkers: &mut [CheckerState], report: &mut Report) {
    (report.fixed_errors, report.fixed_warnings, report.silenced_errors) = (0, 0, 0);
    let (mut remaining, mut have_blocked, mut others) = (Vec::new(), Vec::new(), Vec::new());
    // The build configuration of each of the remaining errors.
    let mut builds = Vec::new();
    for checker in checkers.iter_mut().filter(|checker| checker.spec.is_some()) {
        if !report.verdict.has_gaps() && checker.unconfirmed().any(Entry::would_block) {
            let why = "the files keep changing, so known errors could not be confirmed";
            report.note(Note::incomplete(&checker.id.name, why));
        }
        let (revision, mut errors) = (Some(checker.revision), Vec::new());
        for entry in checker.tracked.own_mut().filter(|it| it.revision >= revision) {
            if entry.is_blamed_error() {
                let list = if entry.has_blocked { &mut have_blocked } else { &mut others };
                list.push(entry.diagnostic.clone());
                errors.push(entry.diagnostic.clone());
                entry.has_blocked = true;
                if entry.delivery != Delivery::Silent {
                    entry.delivery = Delivery::Told;
                }
            } else if entry.delivery == Delivery::Deferred {
                // It cannot send the agent back, so it goes out with the next report.
                entry.requeue();
                entry.has_blocked = true;
            }
        }
        if !checker.id.build.is_active() {
            errors.retain(|error| !remaining.iter().any(|known| error.coincides_with(known)));
        }
        merge(&mut remaining, errors);
        builds.resize(remaining.len(), checker.id.build.clone());
        report.verdict.join(checker.verdict);
    }
    // A problem that has sent the agent back does not do so again in another checker's words.
    let known = have_blocked.len();
    merge(&mut have_blocked, others);
    let labelled = builds.iter().zip(remaining).map(|(build, error)| build.labelled(error));
    let finding = |diagnostic| Finding { cause: Cause::EarlierEdit, diagnostic };
    report.findings = labelled.filter(|_| have_blocked.len() > known).map(finding).collect();
}
