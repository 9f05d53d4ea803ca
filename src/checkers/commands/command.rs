//! Any command that prints its findings, run once for each question.

use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::output::{self, Finding, Printed};
use super::process::{self, Finished, unhealthy};
use super::tool::{Tool, hung};
use crate::checkers::discovery::packages::Packages;
use crate::checkers::glob::is_regex_match;
use crate::checkers::spec::{FILE, Output, Spec};
use crate::checkers::{Answer, Checker, Gap, Overlays};
use crate::config::FILES;
use crate::disk::DiskChange;
use crate::files::private_folder::PrivateFolder;
use crate::lsp::ServerError;
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::escape::{one_line, shorten};

pub(crate) struct CommandChecker {
    tool: Tool,
    copy: Mutex<PrivateFolder>,
    packages: Mutex<Packages>,
    /// The mildest severity that has been seen to make the command fail.
    mildest_failing: Mutex<Severity>,
    is_older: OnceCell<bool>,
}

impl CommandChecker {
    pub(crate) fn new(tool: Tool) -> Self {
        let (copy, packages) = (tool.private_folder().into(), tool.packages().into());
        let (mildest_failing, is_older) = (Severity::Error.into(), OnceCell::new());
        Self { tool, copy, packages, mildest_failing, is_older }
    }

    /// The command that this release takes. Its version does not say, as some builds have none.
    async fn words(&self) -> &[String] {
        let Tool { spec, program, root, .. } = &self.tool;
        let is_older = self.is_older.get_or_init(async || {
            let words = spec.command.iter().skip(1).filter(|word| !word.starts_with('{'));
            let probe: Vec<_> = words.cloned().chain(["--help".to_owned()]).collect();
            !spec.older_command.is_empty() && program.output(&probe, root).await.is_none()
        });
        if *is_older.await { &spec.older_command } else { &spec.command }
    }

    async fn check(&self, files: &[PathBuf], overlays: &Overlays) -> Result<Answer, ServerError> {
        let spec = &self.tool.spec;
        if files.is_empty() && spec.takes_files() {
            return Ok(Answer::default());
        }
        let mut overlays = overlays.clone();
        overlays.retain(|path, _| self.honours_overlay(path));
        let tree = self.tree(&overlays)?;
        let size = if spec.command.iter().any(|it| it == FILE) { 1 } else { files.len() };
        let mut parts = files.chunks(size.max(1));
        let mut finished = self.run(&tree, parts.next().unwrap_or_default()).await?;
        for part in parts {
            finished = finished.followed_by(&self.run(&tree, part).await?);
        }
        let unreadable = |why: &str| unhealthy(format!("{why}; {}", finished.describe()));
        let printed = output::read(spec.output.unwrap_or(Output::Gnu), &spec.pattern, &finished);
        // PHP exits with 255 at a syntax error.
        let is_explained = spec.output == Some(Output::Pattern)
            && matches!(&printed, Ok(Printed::Findings(it)) if !it.is_empty());
        if finished.has_crashed() && !is_explained {
            return Err(ServerError::Down(finished.describe()));
        }
        let mut findings = match printed {
            Ok(Printed::Findings(mut findings)) => {
                self.place_at_the_settings(&mut findings)?;
                self.tool.locate(findings, &tree)?
            }
            Ok(Printed::DoesNotCompile) => {
                return Ok(Answer { is_blocked: true, ..Answer::default() });
            }
            Err(why) => return Err(unreadable(why)),
        };
        let labels = findings.values().flatten().map(|it| it.severity.unwrap_or(Severity::Error));
        let (gravest, has_failed) = (labels.min(), !finished.status.success());
        if has_failed && gravest.is_none() {
            return Err(unreadable("it failed without a finding that can be read"));
        }
        let is_ignored = |it: &Finding| {
            let mut texts = it.code.iter().chain([&it.message]);
            spec.ignores.as_ref().is_some_and(|words| texts.any(|text| is_regex_match(words, text)))
        };
        findings.retain(|_, found| {
            found.retain(|it| !is_ignored(it));
            !found.is_empty()
        });
        // What fails a built-in one is known from the project's command, which is not the one run here.
        if !spec.has_chosen_output() {
            let answer =
                self.tool.answer(findings, &overlays, |label| label.unwrap_or(Severity::Error));
            return Ok(with_gaps(answer, spec, files));
        }
        let mut mildest = self.mildest_failing.lock();
        let known = *mildest;
        *mildest = known.max(gravest.filter(|_| has_failed).unwrap_or(known));
        let answer = self
            .tool
            .answer(findings, &overlays, |label| weigh(label, has_failed.then_some(*mildest)));
        Ok(Answer { outdates_earlier_ones: *mildest != known, ..answer })
    }

    /// An error without a file is either a fault in its configuration, or says why it could not run.
    fn place_at_the_settings(&self, findings: &mut [Finding]) -> Result<(), ServerError> {
        let Tool { spec, root, .. } = &self.tool;
        let Some(of_settings) = &spec.of_settings else { return Ok(()) };
        let is_unplaced =
            |it: &&mut Finding| it.file == Path::new("") && it.severity == Some(Severity::Error);
        for finding in findings.iter_mut().filter(is_unplaced) {
            let settings = spec.configured_by.as_ref().and_then(|it| it.find_in(root));
            let name = settings.as_ref().and_then(|it| it.file.file_name());
            let name = name.filter(|_| is_regex_match(of_settings, &finding.message));
            finding.file =
                name.ok_or_else(|| unhealthy(shorten(&one_line(&finding.message), 300)))?.into();
        }
        Ok(())
    }

    async fn run(&self, tree: &Path, files: &[PathBuf]) -> Result<Finished, ServerError> {
        let (mut command, build) = (self.tool.command(tree), self.tool.build(tree));
        for word in self.words().await.iter().skip(1) {
            match word.as_str() {
                FILES | FILE => command.args(files.iter().map(|file| self.tool.argument_for(file))),
                "{arguments}" => command.args(&self.tool.arguments),
                word => command.arg(word.replace("{build}", &build.to_string_lossy())),
            };
        }
        process::run(command).await
    }

    /// The folder that shows the workspace under `overlays`.
    fn tree(&self, overlays: &Overlays) -> Result<PathBuf, ServerError> {
        if overlays.is_empty() {
            return Ok(self.tool.site.workspace.clone());
        }
        let mut copy = self.copy.lock();
        copy.show(overlays, &[]).map_err(unhealthy)?;
        Ok(copy.path().to_owned())
    }
}

/// Adds what a built-in command is known to have left out of `files`.
fn with_gaps(mut answer: Answer, spec: &Spec, files: &[PathBuf]) -> Answer {
    let stops_it = |it: &Diagnostic| {
        spec.stops_at.as_ref().is_some_and(|words| is_regex_match(words, &it.message))
    };
    let mut has_stopped = false;
    for error in answer.files.values_mut().flatten().filter(|it| it.is_error() && stops_it(it)) {
        (error.masks, has_stopped) = (true, true);
    }
    for path in files {
        let has_errors =
            answer.files.get(path).is_some_and(|it| it.iter().any(Diagnostic::is_error));
        let stopped = (has_stopped && !has_errors).then(|| Gap {
            follows_errors: true,
            ..Gap::new("it stopped at an error in another file")
        });
        let gap = stopped.or(spec.leaves_out.as_deref().map(Gap::lasting));
        answer.gaps.extend(gap.map(|gap| (path.clone(), gap)));
    }
    answer
}

/// A finding is an error if it makes the command fail. `failing` is `None` if the command passed.
fn weigh(label: Option<Severity>, failing: Option<Severity>) -> Severity {
    let label = label.unwrap_or(Severity::Error);
    if Some(label) <= failing { Severity::Error } else { label.max(Severity::Warning) }
}

impl Checker for CommandChecker {
    fn notice(&self, _: Vec<DiskChange>) {
        *self.packages.lock() = self.tool.packages();
    }

    fn ask<'a>(
        &'a self,
        files: &'a [PathBuf],
        overlays: &'a Overlays,
    ) -> BoxFuture<'a, Result<Answer, ServerError>> {
        Box::pin(self.check(files, overlays))
    }

    fn honours_overlay(&self, path: &Path) -> bool {
        self.tool.honours_overlay(path)
    }

    fn has_new_packages(&self) -> bool {
        self.tool.packages() != *self.packages.lock()
    }

    fn activity(&self) -> String {
        "still running".to_owned()
    }

    fn give_up(&self, limit: Duration) -> Option<BoxFuture<'_, ServerError>> {
        Some(hung(limit))
    }
}
