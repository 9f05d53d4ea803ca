//! One problem in one file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::details::{Fix, Location, RelatedPlace, SharedDetails, Suggestion};
use super::kind::{Counts, Kind};
pub(crate) use super::merge::merge;
use super::position::Position;

/// How serious a problem is. The most serious sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The code is wrong. Also what a server means when it gives no severity.
    Error,
    /// The code is suspect.
    Warning,
    /// A remark.
    Information,
    /// Meant for an editor to display, such as an unused name.
    Hint,
}

impl Severity {
    pub(crate) const ALL: [Self; 4] = [Self::Error, Self::Warning, Self::Information, Self::Hint];

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Information => "remark",
            Self::Hint => "hint",
        }
    }

    pub(crate) fn count_in(self, diagnostics: &[Diagnostic]) -> usize {
        diagnostics.iter().filter(|found| found.severity == self).count()
    }
}

/// Which severities to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SeverityFilter {
    /// Errors only.
    #[default]
    Errors,
    /// Errors and warnings.
    Warnings,
    /// Everything.
    All,
}

impl SeverityFilter {
    /// Whether a problem of this severity is kept.
    pub fn allows(self, severity: Severity) -> bool {
        match self {
            Self::Errors => severity == Severity::Error,
            Self::Warnings => severity <= Severity::Warning,
            Self::All => true,
        }
    }
}

/// A problem that a checker found. Lines and columns are 1-based, and columns count code points.
///
/// Its [related places](Self::related), [fixes](Self::fixes), [notes](Self::notes),
/// [suggestions](Self::suggestions) and [data](Self::data) take no part in comparisons. The last three
/// are not serialized.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Diagnostic {
    /// The file, as an absolute path.
    pub path: PathBuf,
    /// The line where it starts.
    pub line: u32,
    /// The column where it starts.
    pub column: u32,
    /// The line where it ends.
    pub end_line: u32,
    /// The column just past its end.
    pub end_column: u32,
    /// How serious it is.
    pub severity: Severity,
    /// The checker's own words, which may span lines.
    pub message: String,
    /// The tool that found it, such as `rustc`.
    pub source: Option<String>,
    /// That tool's name for this kind of problem, such as `E0308`.
    pub code: Option<String>,
    /// The checker stops early at such a problem, so it may hide others.
    #[serde(skip)]
    pub(crate) masks: bool,
    /// It anticipates the compiler, in words and codes of its own.
    #[serde(skip)]
    pub(crate) anticipates: bool,
    #[serde(skip)]
    pub(crate) kind: Option<Kind>,
    #[serde(skip)]
    pub(crate) counts: Counts,
    #[serde(flatten)]
    pub(crate) details: SharedDetails,
}

impl Diagnostic {
    /// A problem at one point, with no source or code.
    pub fn new(
        path: impl Into<PathBuf>,
        at: Position,
        severity: Severity,
        message: impl Into<String>,
    ) -> Self {
        Self {
            path: path.into(),
            line: at.line,
            column: at.column,
            end_line: at.line,
            end_column: at.column,
            severity,
            message: message.into(),
            source: None,
            code: None,
            masks: false,
            anticipates: false,
            kind: None,
            counts: Counts::Always,
            details: SharedDetails::default(),
        }
    }

    /// The same problem with its paths relative to `root`, where they lie below it.
    #[must_use]
    pub fn relative_to(mut self, root: &Path) -> Self {
        if let Ok(relative) = self.path.strip_prefix(root) {
            self.path = relative.to_owned();
        }
        self.details.strip_root(root);
        self
    }

    /// Whether its severity is [`Severity::Error`].
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether a change can be blamed for it, when only `severity` is of interest.
    pub(crate) fn can_count(&self, severity: SeverityFilter) -> bool {
        severity.allows(self.severity) && self.counts != Counts::Never
    }

    /// Whether it counts without a closer look. Most of a stand-in's old errors have never had one.
    pub(crate) fn is_known_to_count(&self) -> bool {
        self.counts == Counts::Always || self.kind == Some(Kind::Name)
    }

    /// The other places that explain it.
    pub fn related(&self) -> &[RelatedPlace] {
        &self.details.related
    }

    /// The one verified fix, or else those of the checker's suggestions that were not found wrong.
    /// Only a [`Workspace`](crate::Workspace) and its sessions give any, and only for the first errors.
    pub fn fixes(&self) -> &[Fix] {
        &self.details.fixes
    }

    /// The checker's remarks that have no place, such as `help: consider borrowing`.
    pub fn notes(&self) -> &[String] {
        &self.details.notes
    }

    /// The changes that the checker proposes. They are alternatives, and none has been tried.
    pub fn suggestions(&self) -> &[Suggestion] {
        &self.details.suggestions
    }

    /// The `data` field of LSP, which a server wants back in a request for code actions.
    pub fn data(&self) -> Option<&serde_json::Value> {
        self.details.data.as_ref()
    }

    pub(crate) fn start(&self) -> Position {
        Position::new(self.line, self.column)
    }

    pub(crate) fn location(&self) -> Location {
        Location { path: self.path.clone(), line: self.line, column: self.column }
    }

    pub(crate) fn end(&self) -> Position {
        Position::new(self.end_line, self.end_column)
    }

    #[must_use]
    pub(crate) fn ending_at(mut self, end: Position) -> Self {
        let end = end.max(self.start());
        (self.end_line, self.end_column) = (end.line, end.column);
        self
    }

    /// Whether `later` adds nothing to this: the same words at the same place, or from another tool
    /// the same code on an overlapping range, or the same kind on the same line. Tools place a syntax
    /// error differently, so there the same file is enough. An anticipation also stands for the
    /// compiler's error on its lines, and adds nothing to one anywhere in its file.
    pub(crate) fn covers(&self, later: &Self) -> bool {
        let same_words = (self.start(), &self.message) == (later.start(), &later.message)
            && self.severity <= later.severity;
        let same_code = self.code.is_some()
            && self.code == later.code
            && self.start() <= later.end()
            && later.start() <= self.end();
        let same_lines = self.line <= later.end_line && later.line <= self.end_line;
        let anticipated = self.severity == later.severity
            && (later.anticipates || (self.anticipates && same_lines));
        let same_kind = self.kind_and_line().is_some()
            && (self.severity, self.kind_and_line()) == (later.severity, later.kind_and_line());
        self.path == later.path
            && (same_words
                || (self.source != later.source && (same_code || same_kind || anticipated)))
    }

    /// Whether both have one code and one range. From two build configurations they are then one
    /// problem, though a macro may have changed a name in the message.
    pub(crate) fn coincides_with(&self, other: &Self) -> bool {
        let place = |it: &Self| (it.start(), it.end(), it.severity);
        self.code.is_some()
            && (&self.path, &self.code, place(self)) == (&other.path, &other.code, place(other))
    }

    /// The line is 0 for a syntax error.
    pub(super) fn kind_and_line(&self) -> Option<(Kind, u32)> {
        Some(match self.kind? {
            Kind::Syntax => (Kind::Syntax, 0),
            // Not every tool tells these apart.
            Kind::Member => (Kind::Attribute, self.line),
            Kind::SurplusArgument => (Kind::MissingArgument, self.line),
            // One line can have several of these that have nothing in common.
            Kind::Untyped => return None,
            kind => (kind, self.line),
        })
    }
}

/// `2 errors, 1 warning`.
pub(crate) fn tally(diagnostics: &[Diagnostic]) -> String {
    let counts = Severity::ALL.into_iter().map(|it| (it.count_in(diagnostics), it.noun()));
    let parts =
        counts.filter(|(number, _)| *number > 0).map(|(number, noun)| super::count(number, noun));
    parts.collect::<Vec<_>>().join(", ")
}

/// The numbers of one file's problems, for JSON.
pub(crate) fn counts(file: &[Diagnostic]) -> serde_json::Value {
    let [errors, warnings, information, hints] = Severity::ALL.map(|it| it.count_in(file));
    let path = file.first().map(|found| found.path.to_string_lossy());
    serde_json::json!({"path": path, "errors": errors, "warnings": warnings, "information": information, "hints": hints})
}

/// Orders by file, severity, line, column and message, keeping one of each position and message.
pub(crate) fn order_and_collapse(diagnostics: &mut Vec<Diagnostic>) {
    fn key(d: &Diagnostic) -> (&Path, Severity, Position, &str) {
        (&d.path, d.severity, d.start(), &d.message)
    }
    diagnostics.sort_by(|a, b| key(a).cmp(&key(b)));
    let mut seen = HashSet::new();
    diagnostics.retain(|d| seen.insert((d.path.clone(), d.start(), d.message.clone())));
}
