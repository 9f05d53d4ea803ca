//! Answers, and how far each can be trusted.

pub(crate) mod text;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::diagnostic::Diagnostic;
use super::ledger::Posting;

/// How far an answer can be trusted. The weakest sorts last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// The checker confirmed that it has processed this text.
    Proven,
    /// A server with no recipe answered a pull, or published and then stayed quiet. A heuristic.
    Settled,
    /// Time ran out, or the checker is loading, unhealthy, down, silent or does not cover the file.
    Incomplete,
    /// No checker could be started.
    Unavailable,
    /// There was nothing to check, as after an edit of a file that no checker reads.
    #[default]
    Unchecked,
}

impl Verdict {
    /// Whether an empty list means that the code is clean.
    pub fn is_complete(self) -> bool {
        self <= Self::Settled
    }

    /// Whether something that should have been checked was not.
    pub(crate) fn has_gaps(self) -> bool {
        matches!(self, Self::Incomplete | Self::Unavailable)
    }

    /// Takes in another part of the same answer. A part with nothing to check changes nothing.
    pub(crate) fn join(&mut self, other: Self) {
        *self = match (*self, other) {
            (Self::Unchecked, only) | (only, Self::Unchecked) => only,
            (one, other) => one.max(other),
        };
    }
}

/// What a [`Note`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NoteKind {
    /// Something was not checked, or not yet.
    Incomplete,
    /// A checker could not be started.
    Unavailable,
    /// Worth knowing, and no gap in the answer.
    #[serde(rename = "note")]
    Info,
}

/// A remark on an answer, such as why it is incomplete.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Note {
    /// What it is about.
    pub kind: NoteKind,
    /// The checker concerned, if any.
    pub server: Option<String>,
    /// The cause and, where there is one, the next step.
    pub message: String,
}

impl Note {
    pub(crate) fn new(kind: NoteKind, message: impl Into<String>) -> Self {
        Self { kind, server: None, message: message.into() }
    }

    pub(crate) fn incomplete(server: &str, message: impl Into<String>) -> Self {
        Self::new(NoteKind::Incomplete, message).about(server)
    }

    /// What a failure becomes in a project that only uses the edited one, and must not spoil the answer for the rest.
    pub(crate) fn for_a_mere_user(self, root: &str) -> Self {
        let why = self.message;
        Self::new(
            NoteKind::Info,
            format!("the project in {root} uses the edited files, and is not checked: {why}"),
        )
    }

    #[must_use]
    pub(crate) fn about(mut self, server: &str) -> Self {
        self.server = Some(server.to_owned());
        self
    }

    /// The best verdict that an answer with this note can have.
    pub(crate) fn verdict(&self) -> Verdict {
        match self.kind {
            NoteKind::Incomplete => Verdict::Incomplete,
            NoteKind::Unavailable => Verdict::Unavailable,
            NoteKind::Info => Verdict::Unchecked,
        }
    }
}

impl std::fmt::Display for Note {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let message = &self.message;
        match (self.kind, &self.server) {
            (NoteKind::Incomplete, Some(server)) => write!(f, "incomplete: {server}: {message}"),
            (NoteKind::Incomplete, None) => write!(f, "incomplete: {message}"),
            (NoteKind::Unavailable, _) => write!(f, "unavailable: {message}"),
            (NoteKind::Info, _) => write!(f, "note: {message}"),
        }
    }
}

/// The current problems of some files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Checked {
    /// The weakest verdict among the checkers asked.
    pub verdict: Verdict,
    /// The problems, of every severity.
    pub diagnostics: Vec<Diagnostic>,
    /// What the list does not cover, and why.
    pub notes: Vec<Note>,
}

impl Checked {
    pub(crate) fn note(&mut self, note: Note) {
        add_note(&mut self.verdict, &mut self.notes, note);
    }
}

/// What some changes would do if they were made, or what those since a commit have done.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WhatIf {
    /// The weakest verdict among the checkers asked.
    pub verdict: Verdict,
    /// The problems that they add, of every severity.
    pub introduced: Vec<Diagnostic>,
    /// The problems that they remove, at their places before the changes.
    pub fixed: Vec<Diagnostic>,
    /// What the lists do not cover, and why.
    pub notes: Vec<Note>,
}

/// What brought a problem about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// The edit just made.
    Edit,
    /// The command just run.
    Command,
    /// An earlier call of this session.
    EarlierEdit,
    /// Not known: it may predate the edit.
    Unknown,
}

impl Cause {
    /// The same cause, once its call is no longer the latest.
    pub(crate) fn belated(self) -> Self {
        if self == Self::Unknown { self } else { Self::EarlierEdit }
    }
}

/// A problem and its cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// What brought it about.
    pub cause: Cause,
    /// The problem.
    pub diagnostic: Diagnostic,
}

impl Finding {
    pub(crate) fn new(cause: Cause, diagnostic: &Diagnostic) -> Self {
        Self { cause, diagnostic: diagnostic.clone() }
    }
}

/// What an agent should be told. `to_string()` gives the text for the model, empty if there is
/// none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The weakest verdict among the checkers asked.
    pub verdict: Verdict,
    /// Problems that the agent has not been told of.
    pub findings: Vec<Finding>,
    /// How many errors a complete check no longer finds.
    pub fixed_errors: usize,
    /// The same for warnings, if the configuration includes them.
    pub fixed_warnings: usize,
    /// How many of the session's errors went away only because they were suppressed.
    #[serde(default)]
    pub silenced_errors: usize,
    /// What was not checked, and why.
    pub notes: Vec<Note>,
    /// The files that the call changed.
    pub edited: Vec<PathBuf>,
    pub(crate) root: PathBuf,
    pub(crate) max_per_file: usize,
    /// What has become of the session's errors since the last report, for the journal.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) postings: Vec<Posting>,
}

impl Report {
    pub(crate) fn new(root: PathBuf, max_per_file: usize) -> Self {
        Self {
            verdict: Verdict::Unchecked,
            findings: Vec::new(),
            fixed_errors: 0,
            fixed_warnings: 0,
            silenced_errors: 0,
            notes: Vec::new(),
            edited: Vec::new(),
            root,
            max_per_file,
            postings: Vec::new(),
        }
    }

    /// Whether there is nothing to tell.
    pub fn is_empty(&self) -> bool {
        self.findings.is_empty()
            && self.notes.is_empty()
            && self.fixed_errors + self.fixed_warnings + self.silenced_errors == 0
    }

    pub(crate) fn note(&mut self, note: Note) {
        add_note(&mut self.verdict, &mut self.notes, note);
    }

    /// One report for two workspaces. Paths outside the first stay absolute.
    #[cfg(feature = "cli")]
    pub(crate) fn joined(mut self, other: Self) -> Self {
        self.verdict.join(other.verdict);
        self.findings.extend(other.findings);
        self.edited.extend(other.edited);
        self.fixed_errors += other.fixed_errors;
        self.fixed_warnings += other.fixed_warnings;
        self.silenced_errors += other.silenced_errors;
        self.max_per_file = self.max_per_file.max(other.max_per_file);
        other.notes.into_iter().for_each(|note| self.note(note));
        self
    }
}

fn add_note(verdict: &mut Verdict, notes: &mut Vec<Note>, note: Note) {
    verdict.join(note.verdict());
    if !notes.contains(&note) {
        notes.push(note);
    }
}
