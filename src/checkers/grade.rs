//! Gives a checker's findings the weight that they have in this project.

use std::path::Path;
use std::rc::Rc;

use super::discovery::router::Router;
use super::discovery::setup::Setup;
use super::discovery::standing::{Standing, standing};
use super::gap::Gap;
use super::kinds::kind_of;
use super::spec::Spec;
use crate::config::RuleLevel;
use crate::config::rules::{self, Rules};
use crate::model::conflict::{Conflict, conflicts};
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::kind::{Counts, Kind};
use crate::model::matching::line_of;
use crate::model::position::{Position, one_based};

pub(crate) struct Grader<'a> {
    spec: &'a Spec,
    rules: &'a Rules,
    router: Router<'a>,
}

impl<'a> Grader<'a> {
    pub(crate) fn new(setup: &'a Setup, spec: &'a Spec) -> Self {
        Self { spec, rules: &setup.config.rules, router: setup.router() }
    }

    /// Grades one file's findings, and returns its gap if it is foreign to the checker. `is_unbuilt`
    /// says that the checker has found the file to lie outside the project's build settings.
    pub(crate) fn grade(
        &mut self,
        path: &Path,
        text: &str,
        is_unbuilt: bool,
        found: &mut Vec<Diagnostic>,
    ) -> Option<Gap> {
        let spec = self.spec;
        if found.is_empty() && spec.foreign.is_empty() {
            return None;
        }
        reduce_to_conflicts(text, found);
        let standing = match standing(&mut self.router, spec, path, text) {
            _ if !spec.claims(path) => Standing::Adopted,
            Standing::Adopted if is_unbuilt && !spec.is_imposed() => Standing::StandIn,
            standing => standing,
        };
        let usage =
            self.router.route(spec, path).map(|it| Rc::clone(&it.usage)).unwrap_or_default();
        let warnings_fail = usage.warnings_fail && !usage.is_waived && spec.build.is_active();
        found.retain_mut(|found| {
            let is_ignored = found.code.as_ref().is_some_and(|it| usage.ignored_codes.contains(it));
            let level = rules::level(self.rules, spec.tool_name(), found.code.as_deref())
                .or(is_ignored.then_some(RuleLevel::Warning));
            grade(found, standing, warnings_fail, level);
            level != Some(RuleLevel::Off)
        });
        let Standing::Foreign(dialect) = standing else { return None };
        Some(Gap::deliberate(&format!(
            "it is written for {dialect}, which this checker does not model"
        )))
    }
}

/// If a checker stumbles over conflict markers, its other findings in that file mean nothing.
fn reduce_to_conflicts(text: &str, found: &mut Vec<Diagnostic>) {
    let all = if found.is_empty() { Vec::new() } else { conflicts(text) };
    let is_at_a_marker = |line| all.iter().any(|it| [it.start, it.divider, it.end].contains(&line));
    let Some(first) = found.iter().find(|it| it.is_error() && is_at_a_marker(line_of(it))).cloned()
    else {
        return;
    };
    let error = |Conflict { start, end, .. }: &Conflict| {
        let message = format!("a merge conflict is not resolved, from here to line {}", end + 1);
        let at = Position::new(one_based(*start), 1);
        let source = first.source.clone();
        Diagnostic {
            source,
            masks: true,
            ..Diagnostic::new(&first.path, at, Severity::Error, message)
        }
    };
    *found = all.iter().map(error).collect();
}

fn grade(
    found: &mut Diagnostic,
    standing: Standing<'_>,
    warnings_fail: bool,
    level: Option<RuleLevel>,
) {
    found.kind = kind_of(found);
    found.masks |= found.kind == Some(Kind::Syntax);
    let is_failing = warnings_fail && found.severity == Severity::Warning && found.code.is_some();
    found.severity = match (level, standing) {
        (Some(RuleLevel::Error), _) => Severity::Error,
        (Some(_), _) => Severity::Warning,
        (None, Standing::Adopted) if is_failing => Severity::Error,
        (None, _) => found.severity,
    };
    found.counts = match standing {
        Standing::Foreign(_) => Counts::Never,
        Standing::StandIn | Standing::Preview(_) if level.is_none() => {
            Counts::for_a_stand_in(found.kind)
        }
        _ => Counts::Always,
    };
}
