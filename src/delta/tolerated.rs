//! New findings like those that the project already has, and evidently allows.

use std::collections::HashSet;

use super::classify::{FileDelta, Status};
use crate::checkers::configurations::tsconfig::is_only_for_editors;
use crate::model::diagnostic::Diagnostic;
use crate::model::kind::{Counts, Kind};
use crate::pool::Lease;

/// Gives them [`Status::Uncertain`].
pub(super) fn mark_tolerated(lease: &Lease<'_>, files: &mut [FileDelta]) {
    let is_of_the_kind = |it: &Diagnostic| it.kind == Some(Kind::Tolerated);
    let with_one = files.iter().filter(|file| old_ones(file).any(is_of_the_kind));
    let folders: HashSet<_> = with_one.map(|it| it.path.with_file_name("")).collect();
    for file in files {
        if folders.contains(&file.path.with_file_name("")) {
            file.mark_uncertain(|(found, ..)| is_of_the_kind(found));
        }
        let old_errors = old_ones(file).filter(|it| it.is_error());
        let codes: HashSet<_> = old_errors.filter_map(|it| it.code.clone()).collect();
        // What is certain to fail does so whether or not it is compiled.
        let is_more_of_the_same = |it: &Diagnostic| {
            Counts::for_a_stand_in(it.kind) == Counts::Never
                && it.code.as_ref().is_some_and(|code| codes.contains(code))
        };
        if file.appeared().any(|(found, ..)| is_more_of_the_same(found))
            && is_only_for_editors(&lease.slot.spec, &file.path, lease.cx.setup.root())
        {
            file.mark_uncertain(|(found, ..)| is_more_of_the_same(found));
        }
    }
}

fn old_ones(file: &FileDelta) -> impl Iterator<Item = &Diagnostic> {
    file.classified().filter(|it| matches!(it.1, Status::Unchanged(_))).map(|it| it.0)
}
