//! Prints labelled lines, and counts the problems among them.

use anyhow::Result;

use crate::cli::terminal::say;
use crate::model::escape::one_line;

#[derive(Default)]
pub(super) struct Printer {
    pub(super) problems: usize,
}

impl Printer {
    pub(super) fn line(label: &str, text: &str) -> Result<()> {
        say(format!("  {label:<12} {}", one_line(text)))
    }

    pub(super) fn problem(&mut self, what: &str, remedy: Option<&str>) -> Result<()> {
        self.problems += 1;
        Self::line("PROBLEM", what)?;
        remedy.map_or(Ok(()), |remedy| Self::line("to mend it", remedy))
    }
}
