//! Spares a checker the changes that it never reads, such as those to tests which it is not given.

use std::path::Path;

use crate::checkers::discovery::usage::Usage;
use crate::model::change_set::ChangeSet;
use crate::pool::{Lease, Slot};

/// Whether the checker is given neither the changed files nor any that imports them, directly or not.
pub(super) fn are_never_read(lease: &Lease<'_>, changes: &ChangeSet) -> bool {
    let (cx, Slot { spec, root, .. }) = (lease.cx, lease.slot);
    if !lease.slot.checker().is_some_and(|it| it.reads_only_what_is_imported())
        || changes.is_empty()
        || !changes.keys().all(|path| spec.claims(path))
    {
        return false;
    }
    let coverage = Usage::of(spec, root, &cx.setup.site.workspace).coverage;
    // A package is loaded with each of its modules, though no statement imports it.
    let is_read = |path: &Path| coverage.has(path) || path.file_stem() == Some("__init__".as_ref());
    !changes.keys().any(|it| is_read(it))
        && cx.with_imports(spec, |imports| {
            imports.importers(changes).is_some_and(|all| !all.into_iter().any(is_read))
        })
}
