//! The build scripts that have failed in a run, as one does where a system library is missing.

use crate::model::escape::shorten;

const FAILED: &str = "error: failed to run custom build command for `";
const MAX_REASON: usize = 200;

pub(super) struct FailedScript<'a> {
    /// Its name and version, and then its folder or repository in brackets unless it is from a registry.
    package: &'a str,
    /// What cargo printed below that.
    report: &'a str,
}

pub(super) fn failed(log: &str) -> impl Iterator<Item = FailedScript<'_>> {
    let reports = log.split(FAILED).skip(1).filter_map(|it| it.split_once("`\n"));
    reports.map(|(package, report)| FailedScript { package, report })
}

/// The first that has failed, if nothing else has.
pub(super) fn as_the_only_failure(log: &str) -> Option<FailedScript<'_>> {
    let mut errors = log.lines().filter(|line| line.starts_with("error"));
    failed(log).next().filter(|_| errors.all(|line| line.starts_with(FAILED)))
}

impl FailedScript<'_> {
    /// Whether it belongs to a package in a folder, and so runs from a copy of that.
    pub(super) fn is_local(&self) -> bool {
        self.package.ends_with(')') && !self.package.contains("://")
    }

    pub(super) fn explanation(&self) -> String {
        let stderr = self.report.split_once("--- stderr").map_or("", |(_, it)| it);
        let lines = stderr.lines().take_while(|it| it.is_empty() || it.starts_with("  "));
        let is_noise = |it: &str| it.is_empty() || it.starts_with("thread '");
        let said = lines.map(str::trim).find(|it| !is_noise(it));
        let said = said.map(|it| format!(": {}", shorten(it, MAX_REASON))).unwrap_or_default();
        let name = self.package.split(' ').next().unwrap_or_default();
        format!("the build script of {name} fails{said}")
    }
}
