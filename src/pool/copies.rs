//! Checkers in private copies of the workspace, for the snapshots that a slot's own cannot be shown exactly.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::slot::{Running, Slot};
use crate::checkers::discovery::site::Site;
use crate::checkers::language::is_imported_by_name;
use crate::checkers::spec::Spec;
use crate::checkers::{Checker, InACopy, MAX_OVERLAYS, Overlays, language};
use crate::files::{Fingerprint, Snapshot};
use crate::lsp::ServerError;
use crate::model::impact::Impact;
use crate::model::impact::imports::Module;
use crate::model::text::{Text, lines};

/// One for each side of a comparison.
const SNAPSHOTS_KEPT: usize = 2;

/// `None` where the slot's own checker will do.
type Choice = Option<Arc<dyn Checker>>;

/// Those of one checker, for one question. They end with it.
pub(crate) struct Copies {
    /// The files that the question is about.
    scope: Vec<PathBuf>,
    chosen: Mutex<VecDeque<(Fingerprint, Choice)>>,
}

impl Copies {
    pub(crate) fn for_scope(scope: Vec<PathBuf>) -> Self {
        Self { scope, chosen: Mutex::default() }
    }

    /// `overlays` are what the slot's own checker would be shown of the snapshot.
    pub(super) fn for_snapshot(
        &self,
        (slot, site): (&Slot, &Site),
        snapshot: &Snapshot,
        overlays: &Overlays,
    ) -> Result<Choice, ServerError> {
        let mut chosen = self.chosen.lock();
        if let Some((_, known)) = chosen.iter().find(|it| it.0 == snapshot.fingerprint) {
            return Ok(known.clone());
        }
        chosen.truncate(SNAPSHOTS_KEPT - 1);
        let is_needed = slot
            .checker()
            .is_some_and(|own| self.are_needed((&slot.spec, &*own), snapshot, overlays));
        let choice =
            if is_needed { start_in_a_copy((slot, site), snapshot, &slot.root)? } else { None };
        chosen.push_front((snapshot.fingerprint, choice.clone()));
        Ok(choice)
    }

    /// Whether `checker` might say something else of the scope under `overlays` than if `snapshot` were saved.
    fn are_needed(
        &self,
        (spec, checker): (&Spec, &dyn Checker),
        snapshot: &Snapshot,
        overlays: &Overlays,
    ) -> bool {
        if spec.reads_all_afresh() {
            return false;
        }
        let is_shown = |path: &Path, text: Option<&Text>| {
            (spec.per_file && spec.claims(path))
                || (checker.honours_overlay(path)
                    && (text.is_some() || !spec.sees_all_saved_files()))
        };
        let mut modules = Vec::new();
        for (path, text) in overlays.iter().filter(|it| !is_shown(it.0, it.1.as_ref())) {
            if text.is_some() || !spec.is_a_source(path) || spec.affects_all(path) {
                return true;
            }
            modules.extend(is_imported_by_name(path).then(|| Module::at(path)));
        }
        // A saved module that the snapshot lacks is shown as empty. Only a file that imports it can tell.
        let imports_one = |path: &PathBuf| {
            let imports = imports(path, &snapshot.text(path).unwrap_or_default());
            modules.iter().any(|it| it.is_named_in(&imports))
        };
        overlays.len() > MAX_OVERLAYS || (!modules.is_empty() && self.scope.iter().any(imports_one))
    }
}

/// Starts a slot's program a second time, at `root` in a private copy of `snapshot`. `None` if the slot's own
/// has stopped, so that its lease will not be confirmed.
pub(crate) fn start_in_a_copy(
    (slot, site): (&Slot, &Site),
    snapshot: &Snapshot,
    root: &Path,
) -> Result<Choice, ServerError> {
    let Some(Running { program, .. }) = slot.running() else { return Ok(None) };
    tracing::info!("starting {} in a copy of {}", slot.spec.name, root.display());
    let overlays = snapshot.replaced().map(|(path, it)| (path.clone(), it.text().cloned()));
    let copy = InACopy::start(&slot.spec, (*program).clone(), (root, site), overlays.collect())?;
    Ok(Some(Arc::new(copy)))
}

/// The lines that may name another file. Only Python's and JavaScript's can be told from other lines.
fn imports(path: &Path, text: &str) -> String {
    if !["python", "javascript", "typescript"].contains(&language::name(path)) {
        return text.to_owned();
    }
    let marks = Impact::import_lines(text, language::comment_marker(path));
    let is_one = |&(line, is_marked): &(&str, bool)| is_marked || line.contains("import");
    lines(text).into_iter().zip(marks).filter(is_one).flat_map(|it| [it.0, "\n"]).collect()
}
