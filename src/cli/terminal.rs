//! Writing to standard output and standard error.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A spinner, which draws only on a terminal and until it is dropped.
pub(super) fn spinner(message: String) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}")?;
    let spinner = ProgressBar::new_spinner().with_style(style).with_message(message);
    spinner.enable_steady_tick(Duration::from_millis(100));
    Ok(spinner.with_finish(ProgressFinish::AndClear))
}

/// Prints a line, with its colours only on a terminal. A closed pipe, as after `head`, is no
/// failure.
pub(super) fn say(text: impl std::fmt::Display) -> Result<()> {
    match writeln!(anstream::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Prints an error and its causes on one line of standard error.
pub(super) fn complain(error: &anyhow::Error) {
    let _ = writeln!(
        io::stderr(),
        "aftercheck: {}",
        crate::model::escape::one_line(&format!("{error:#}"))
    );
}

pub(super) fn confirm(question: &str) -> Result<bool> {
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
