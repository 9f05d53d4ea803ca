//! Reads what cargo prints.

mod details;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::{Diagnostic as Rustc, DiagnosticLevel, DiagnosticSpan};
use cargo_metadata::{CompilerMessage, Message};

use super::links::SymbolicLinks;
use crate::model::citation::without_modules;
use crate::model::diagnostic::{Diagnostic, Severity, order_and_collapse};
use crate::model::position::Position;
use crate::model::uri::normalize;

pub(super) const STALE_LOCK_FILE: &str = "its Cargo.lock is out of date";
const NEEDS_NIGHTLY: &str = "E0554";

#[derive(Default)]
pub(super) struct Messages {
    pub(super) files: BTreeMap<PathBuf, Vec<Diagnostic>>,
    /// The outputs of the units that were checked, now or earlier.
    pub(super) artifacts: Vec<PathBuf>,
    /// Each file with an error, after the root file of the target in which that was found.
    pub(super) failures: BTreeSet<(PathBuf, PathBuf)>,
    /// The errors that may come only of our checking all targets.
    set_aside: Vec<Diagnostic>,
}

impl Messages {
    /// Reads the output of a run. `saved` gives the path in the workspace of a file that cargo names.
    pub(super) fn read(
        output: &str,
        saved: impl Fn(&Path) -> Option<PathBuf>,
        links: &SymbolicLinks,
    ) -> Self {
        let mut messages = Self::default();
        let place = |file: &Path| saved(file).map(|it| links.resolve(it));
        for message in Message::parse_stream(output.as_bytes()).flatten() {
            match message {
                Message::CompilerArtifact(unit) => {
                    messages.artifacts.extend(unit.filenames.into_iter().map(Into::into));
                }
                Message::CompilerMessage(found) if may_come_of_all_targets(&found) => {
                    messages.set_aside.extend(diagnostic(
                        &found.message,
                        found.target.src_path.as_ref(),
                        place,
                    ));
                }
                Message::CompilerMessage(found) => {
                    let target = found.target.src_path.as_ref();
                    if let Some(found) = diagnostic(&found.message, target, place) {
                        let target = saved(target).filter(|_| found.is_error());
                        messages.failures.extend(target.map(|it| (it, found.path.clone())));
                        messages.files.entry(found.path.clone()).or_default().push(found);
                    }
                }
                _ => {}
            }
        }
        messages.files.values_mut().for_each(collapse_across_units);
        messages
    }

    pub(super) fn has_errors(&self) -> bool {
        self.files.values().flatten().any(Diagnostic::is_error)
    }

    /// Whether nothing failed but benchmarks and unit tests, and those only with errors that were set aside. If
    /// nothing else explains the failure of another target, they count after all.
    pub(super) fn excuse_the_failure(&mut self, log: &str) -> bool {
        if self.set_aside.is_empty() || self.has_errors() {
            return false;
        }
        let mut failures = log.lines().filter(|line| line.starts_with("error"));
        let is_excused = failures.all(|it| it.contains("(bench ") || it.contains(" test)"));
        for error in self.set_aside.drain(..).filter(|it| !is_excused && !needs_nightly(it)) {
            self.files.entry(error.path.clone()).or_default().push(error);
        }
        self.files.values_mut().for_each(order_and_collapse);
        is_excused
    }
}

/// A library and its tests are compiled apart, and report the same problems, though not always in the same
/// words. The shorter message is kept.
fn collapse_across_units(found: &mut Vec<Diagnostic>) {
    found.sort_by_key(|it| it.message.len());
    let mut seen = HashSet::new();
    found.retain(|it| seen.insert((it.start(), without_modules(&it.message).into_owned())));
    order_and_collapse(found);
}

pub(super) fn needs_nightly(error: &Diagnostic) -> bool {
    error.code.as_deref() == Some(NEEDS_NIGHTLY)
}

/// Whether an error is no lint, so that the compiler never gets to clippy's. A target for a nightly compiler, such as
/// an example, stops no other.
pub(in crate::checkers) fn stops_clippy(error: &Diagnostic) -> bool {
    error.code.as_ref().is_none_or(|code| code.starts_with('E')) && !needs_nightly(error)
}

/// Some targets are never built by their project, and the compiler checks the rest of them all the same: a
/// benchmark that needs a nightly compiler, and the unit tests of a crate that does without the standard library.
pub(super) fn may_come_of_all_targets(found: &CompilerMessage) -> bool {
    match found.message.code.as_ref().map(|it| it.code.as_str()) {
        Some(NEEDS_NIGHTLY) => found.target.is_bench(),
        // It has a panic handler of its own, or its target has no test harness.
        Some("E0152") => true,
        Some("E0463") => found.message.message.ends_with("`test`"),
        _ => false,
    }
}

fn diagnostic(
    found: &Rustc,
    crate_root: &Path,
    place: impl Fn(&Path) -> Option<PathBuf>,
) -> Option<Diagnostic> {
    let severity = match found.level {
        DiagnosticLevel::Error | DiagnosticLevel::Ice => Severity::Error,
        DiagnosticLevel::Warning => Severity::Warning,
        _ => return None,
    };
    let primary = primary_span(found);
    // An error inside a foreign macro belongs to the line that used it.
    let expansions =
        std::iter::successors(primary, |span| span.expansion.as_ref().map(|from| &from.span));
    let in_project = |span: &DiagnosticSpan| {
        place(Path::new(&span.file_name)).filter(|_| !span.file_name.starts_with('<'))
    };
    // The standard library's spans name a folder that exists only where it was built.
    let elsewhere = |span: &DiagnosticSpan| {
        Some(normalize(Path::new(&span.file_name))).filter(|it| it.is_absolute() && it.is_file())
    };
    let is_summary = severity != Severity::Error || found.message.starts_with("aborting due to");
    let whole_crate = || {
        let start = Position::new(1, 1);
        Some((place(crate_root).filter(|_| !is_summary)?, (start, start)))
    };
    // One in a dependency belongs to any line of the project that it names.
    let named = found.spans.iter().chain(found.children.iter().flat_map(|it| &it.spans));
    let located = expansions
        .chain(named.filter(|_| severity == Severity::Error))
        .find_map(|span| Some((in_project(span)?, details::range(span))));
    let (path, (start, end)) = located.or_else(whole_crate)?;
    let label = primary.and_then(|span| span.label.as_deref());
    let message = match label.filter(|it| !it.is_empty() && *it != found.message) {
        Some(label) => format!("{}: {label}", found.message),
        None => found.message.clone(),
    };
    Some(Diagnostic {
        source: Some("rustc".to_owned()),
        code: found.code.as_ref().map(|code| code.code.clone()),
        // Any error ends the run before its later passes and the crates that depend on it.
        masks: severity == Severity::Error,
        details: details::read(found, &in_project, &elsewhere),
        ..Diagnostic::new(path, start, severity, message).ending_at(end)
    })
}

/// Of several, as for a delimiter that is not closed, the one that cargo prints as the error's place.
fn primary_span(found: &Rustc) -> Option<&DiagnosticSpan> {
    let printed = found.rendered.as_deref().and_then(|it| it.split_once("--> ")?.1.lines().next());
    let is_printed = |it: &&DiagnosticSpan| {
        printed == Some(&format!("{}:{}:{}", it.file_name, it.line_start, it.column_start))
    };
    let mut spans = found.spans.iter().filter(|span| span.is_primary);
    spans.clone().find(is_printed).or(spans.next())
}

/// Whether a line of the log says that cargo looked for a package in a folder, and not in a registry.
pub(super) fn is_a_search_on_disk(line: &str) -> bool {
    line.strip_prefix("location searched: ").is_some_and(|it| Path::new(it).is_absolute())
}

/// Why cargo failed without a compiler error, from its log. `folder` is its place in the workspace.
pub(super) fn explain_failure(log: &str, folder: &Path) -> String {
    let place =
        if folder == Path::new("") { String::new() } else { format!(" in {}", folder.display()) };
    let start = log.lines().position(|line| line.starts_with("error"));
    let causes = log.lines().skip(start.unwrap_or(0)).map(str::trim).filter(|line| {
        !line.is_empty() && *line != "Caused by:" && !line.starts_with("As a reminder")
    });
    let summary = causes.take(8).collect::<Vec<_>>().join("; ");
    if log.contains("--locked") {
        return format!("{STALE_LOCK_FILE}; run `cargo fetch`{place}");
    }
    // It blames `--offline` even where a version does not fit a path dependency.
    if log.contains("offline") && !log.lines().any(is_a_search_on_disk) {
        return format!("a dependency is not downloaded; run `cargo fetch`{place} ({summary})");
    }
    format!("cargo failed{place}: {summary}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_explained_from_its_first_error() {
        let log = "   Compiling thiserror v2.0.0\nerror: linker `cc` not found\n";
        assert_eq!(
            explain_failure(log, Path::new("")),
            "cargo failed: error: linker `cc` not found"
        );
    }
}
