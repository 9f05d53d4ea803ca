//! An error is not the changes' fault if it comes of a declared package that is absent here. CI has that package.

use std::cell::LazyCell;

use super::classify::{FileDelta, Status};
use crate::checkers::discovery::absent::{Absent, Importer, npm_packages, python_packages};
use crate::checkers::discovery::dependencies::package_name;
use crate::checkers::language;
use crate::model::change_set::{ChangeSet, Content};
use crate::model::diagnostic::Diagnostic;
use crate::model::kind::Kind;
use crate::pool::Lease;

/// Gives those errors [`Status::Uncertain`], and their files a gap that names the package.
pub(super) fn mark_due_to_absent_packages(
    lease: &Lease<'_>,
    changes: &ChangeSet,
    files: &mut [FileDelta],
) {
    let removed = LazyCell::new(|| removed_packages(changes).collect::<Vec<_>>());
    for file in files.iter_mut().filter(|it| it.appeared().any(|(it, _)| may_be_due(it))) {
        let mut absent = absent_packages(lease, file);
        absent.retain(|it| !removed.iter().any(|name| it.is_of(name)));
        for (error, (status, _)) in file.after.diagnostics.iter().zip(&mut file.statuses) {
            if matches!(status, Status::New | Status::Unknown)
                && let Some(package) = absent.iter().find(|it| is_due_to(error, it))
            {
                *status = Status::Uncertain;
                file.gap.get_or_insert_with(|| package.gap.clone());
            }
        }
    }
}

fn absent_packages(lease: &Lease<'_>, FileDelta { path, after, .. }: &FileDelta) -> Vec<Absent> {
    let unresolved = after.diagnostics.iter().filter(|it| may_be_due(it)).filter_map(quoted);
    let importer = Importer { path, text: &after.text, unresolved: unresolved.collect() };
    let site = &lease.cx.setup.site;
    match language::name(path) {
        "python" => python_packages(&importer, &lease.slot.root, site),
        _ if language::has_javascript(path) => npm_packages(&importer, site),
        _ => Vec::new(),
    }
}

/// The project's own packages whose absence is the changes' doing.
fn removed_packages(changes: &ChangeSet) -> impl Iterator<Item = String> {
    changes.iter().filter_map(|(path, change)| {
        let name = |content: &Content| package_name(path, content.text()?);
        name(&change.before).filter(|it| name(&change.after).as_ref() != Some(it))
    })
}

fn may_be_due(error: &Diagnostic) -> bool {
    matches!(error.kind, Some(Kind::Import | Kind::Untyped))
}

/// No checker says from which import a value without a type has come, so any may be the cause.
fn is_due_to(error: &Diagnostic, package: &Absent) -> bool {
    match error.kind {
        Some(Kind::Import) => quoted(error).is_some_and(|module| package.explains(module)),
        kind => kind == Some(Kind::Untyped),
    }
}

/// Every checker quotes the module first, in a message about an import.
fn quoted(error: &Diagnostic) -> Option<&str> {
    error.message.split(['"', '\'', '`']).nth(1)
}
