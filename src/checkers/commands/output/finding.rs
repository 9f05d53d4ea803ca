//! What every format is read into.

use std::path::PathBuf;

use serde_json::Value;

use crate::model::diagnostic::Severity;
use crate::model::position::{Encoding, Position};

pub(crate) enum Printed {
    Findings(Vec<Finding>),
    /// A linter gave up, at errors that the compiler reports.
    DoesNotCompile,
}

/// A finding as the command printed it.
pub(crate) struct Finding {
    /// Empty if it names none.
    pub(crate) file: PathBuf,
    pub(crate) start: Position,
    pub(crate) end: Position,
    /// The unit of its columns, if the format says.
    pub(crate) encoding: Option<Encoding>,
    pub(crate) severity: Option<Severity>,
    pub(crate) message: String,
    pub(crate) code: Option<String>,
    /// In a notebook, the cell within which its positions count.
    pub(crate) cell: Option<u32>,
}

impl Finding {
    /// `numbers` are the line and column of its start, and then of its end.
    pub(super) fn new(file: impl Into<PathBuf>, numbers: [Option<u32>; 4], message: &str) -> Self {
        let [line, column, end_line, end_column] = numbers;
        let start = Position::new(line.unwrap_or(1), column.unwrap_or(1));
        let end = Position::new(end_line.unwrap_or(start.line), end_column.unwrap_or(start.column));
        let (encoding, severity, code, cell) = Default::default();
        Self {
            file: file.into(),
            start,
            end,
            encoding,
            severity,
            message: message.trim().to_owned(),
            code,
            cell,
        }
    }

    /// For a tool that gives the column of the last character, rather than the one after it.
    pub(crate) fn include_last_character(&mut self) {
        self.end.column = self.end.column.saturating_add(1);
    }
}

pub(super) fn severity(label: &str) -> Option<Severity> {
    match label.to_lowercase().as_str() {
        "error" | "fatal error" | "fatal" => Some(Severity::Error),
        "warning" | "warn" => Some(Severity::Warning),
        "note" | "notice" | "info" | "information" | "style" => Some(Severity::Information),
        "hint" | "help" => Some(Severity::Hint),
        _ => None,
    }
}

pub(super) fn number(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}
