//! How a run of cargo has ended. Its exit status alone does not say.

use super::build_scripts;
use super::messages::Messages;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Passed,
    /// The compiler has found errors.
    Rejected,
    /// A build script has failed, for this reason. The members that do without its package have been checked.
    Obstructed(String),
    /// It has no result.
    Failed,
}

/// What is known of a run, besides what it has printed.
#[derive(Clone, Copy, Default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub(super) struct Facts {
    /// Whether cargo says so, or was ended once all selected targets had passed.
    pub(super) has_passed: bool,
    /// Whether errors have been taken out that come of [implied features](super::implied_features).
    pub(super) has_implied_features: bool,
    pub(super) is_in_a_copy: bool,
    /// Whether it would be of use with one member left out.
    pub(super) can_spare_a_member: bool,
}

impl Ending {
    /// `log` is cargo's standard error. The `messages` regain those that were set aside, if nothing else
    /// explains a failure.
    pub(super) fn of(run: Facts, messages: &mut Messages, log: &str) -> Self {
        let mut scripts = build_scripts::failed(log).peekable();
        let lacked_only_features =
            run.has_implied_features && !messages.has_errors() && scripts.peek().is_none();
        if run.has_passed || lacked_only_features || messages.excuse_the_failure(log) {
            return Self::Passed;
        }
        // A build script may fail only in the copy, and its package would then look clean there.
        if run.is_in_a_copy && scripts.any(|it| it.is_local()) {
            return Self::Failed;
        }
        if messages.has_errors() {
            return Self::Rejected;
        }
        let script = build_scripts::as_the_only_failure(log).filter(|_| run.can_spare_a_member);
        script.map_or(Self::Failed, |it| Self::Obstructed(it.explanation()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_build_script_leaves_a_result_only_for_other_members() {
        let script = "error: failed to run custom build command for `sys v1.0.0 (/p/sys)`\n--- stderr\n  no libz\n";
        let among_others = Facts { can_spare_a_member: true, ..Facts::default() };
        let obstructed = Ending::Obstructed("the build script of sys fails: no libz".to_owned());
        for (facts, log, expected) in [
            (among_others, script, obstructed),
            (among_others, &format!("{script}error: disk full\n"), Ending::Failed),
            (Facts { is_in_a_copy: true, ..among_others }, script, Ending::Failed),
            (Facts::default(), script, Ending::Failed),
            (Facts { has_implied_features: true, ..Facts::default() }, script, Ending::Failed),
            (Facts { has_implied_features: true, ..Facts::default() }, "", Ending::Passed),
        ] {
            assert_eq!(Ending::of(facts, &mut Messages::default(), log), expected, "{log}");
        }
    }
}
