//! Where a checker sees less of a text in memory than it would of the same text on disk.

use std::path::PathBuf;

use crate::checkers::language::comment_marker;
use crate::checkers::{Gap, Overlays};
use crate::files::Snapshot;
use crate::model::diagnostic::Diagnostic;
use crate::model::impact::imports::Module;
use crate::model::impact::{Impact, mentions};
use crate::model::matching::line_of;
use crate::model::report::{Note, NoteKind};
use crate::model::text::Text;
use crate::pool::{Context, Lease, Results, Slot};

/// Keeps back the errors that may come only of a server's not finding an unsaved file.
pub(crate) fn withhold_unresolved(lease: &Lease<'_>, snapshot: &Snapshot, results: &mut Results) {
    let mut unsaved = lease.overlays(snapshot);
    unsaved.retain(|path, text| text.is_some() && !path.exists() && !lease.honours_overlay(path));
    let modules: Vec<_> = unsaved.keys().map(|it| (it, Module::at(it).into_names())).collect();
    let files = results.files.iter_mut().filter(|(_, file)| !file.diagnostics.is_empty());
    for (path, file) in files.filter(|_| !modules.is_empty()) {
        let imports = Impact::import_lines(&file.text, comment_marker(path));
        for (module, names) in modules.iter().filter(|(module, _)| *module != path) {
            let is_doubtful = |found: &mut Diagnostic| {
                imports.get(line_of(found)) == Some(&true)
                    && names.iter().any(|name| mentions(&found.message, name))
            };
            if file.diagnostics.extract_if(.., is_doubtful).count() > 0 {
                let name = lease.cx.setup.name(module);
                let reason = format!("its import of {name} cannot be checked until that is saved");
                results.gaps.insert(path.clone(), Gap::new(reason));
            }
        }
    }
}

/// A note for each overlay that a checker cannot take as it would the disk.
pub(crate) fn limit_notes(cx: &Context, slot: &Slot, overlays: &Overlays) -> Vec<Note> {
    let (Some(checker), spec) = (slot.checker(), &slot.spec) else { return Vec::new() };
    let note = |(path, text): (&PathBuf, &Option<Text>)| {
        let (name, server, is_lsp) = (cx.setup.name(path), &spec.name, spec.can_look_up());
        Some(match text {
            _ if !cx.reads(spec, path) || (spec.per_file && spec.claims(path)) => return None,
            None if is_lsp => Note::incomplete(
                server,
                format!(
                    "{name} is still on disk, so it counts as empty, and a bare import of it is not reported"
                ),
            ),
            _ if checker.honours_overlay(path) => return None,
            Some(_) if is_lsp && spec.claims(path) => Note::new(
                NoteKind::Info,
                format!("{name} is not on disk, so {server} may not find it from other files"),
            ),
            _ => Note::incomplete(
                server,
                format!("it reads {name} only from disk, so the new text was not checked"),
            ),
        })
    };
    overlays.iter().filter_map(note).collect()
}
