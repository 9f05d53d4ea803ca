//! Shows a Python server each notebook as a script beside it, which is never saved, and takes its answers back.

use std::path::{Path, PathBuf};

use crate::checkers::{Answer, Gap, Overlays};
use crate::files::snapshot::text_under;
use crate::lsp::lookup::{Found, Lookup};
use crate::model::diagnostic::Diagnostic;
use crate::model::notebook::{self, Script};
use crate::model::text::Text;

/// Parts of the messages about what a script may not do, but a cell may.
const ONLY_IN_A_SCRIPT: [&str; 5] = [
    "outside of a function",
    "outside of an asynchronous",
    "only within async",
    "outside of async",
    "__future__",
];

/// The notebooks of one question.
pub(super) struct Notebooks(Vec<Notebook>);

struct Notebook {
    path: PathBuf,
    text: Text,
    script: Option<Script>,
}

fn script_path(path: &Path) -> PathBuf {
    if notebook::is_one(path) { path.with_added_extension("py") } else { path.to_owned() }
}

impl Notebooks {
    pub(super) fn among(files: &[PathBuf], overlays: &Overlays) -> Self {
        let read = |path: &PathBuf| {
            let text = text_under(overlays, path).unwrap_or_default();
            Notebook { path: path.clone(), script: Script::of(&text), text }
        };
        Self(files.iter().filter(|it| notebook::is_one(it)).map(read).collect())
    }

    /// The question as the server is asked it.
    pub(super) fn as_scripts(
        &self,
        files: &[PathBuf],
        overlays: &Overlays,
    ) -> (Vec<PathBuf>, Overlays) {
        let mut overlays = overlays.clone();
        for Notebook { path, script, .. } in &self.0 {
            let text = script.as_ref().map_or("", |it| &it.text);
            overlays.insert(script_path(path), Some(text.into()));
        }
        (files.iter().map(|it| script_path(it)).collect(), overlays)
    }

    pub(super) fn take_back(&self, answer: &mut Answer) {
        for notebook in &self.0 {
            let (path, shown) = (&notebook.path, script_path(&notebook.path));
            let found = answer.files.remove(&shown).unwrap_or_default();
            let unreadable =
                notebook.script.is_none().then(|| Gap::new("it is not a notebook's JSON"));
            let gap = answer.gaps.remove(&shown).or(unreadable);
            answer.gaps.extend(gap.map(|it| (path.clone(), it)));
            answer.files.insert(
                path.clone(),
                found.into_iter().filter_map(|it| notebook.own(it)).collect(),
            );
            // No project gives its checker this script, so only what is certain counts.
            answer.unbuilt.insert(path.clone());
        }
    }

    /// `None` for a lookup that cannot be made in a notebook.
    pub(super) fn lookup_in(&self, subject: &Path, lookup: &Lookup) -> Option<Lookup> {
        let Some(notebook) = self.0.iter().find(|it| it.path == subject) else {
            return Some(lookup.clone());
        };
        let find = |at| notebook.script.as_ref()?.find(at, &notebook.text);
        match lookup {
            Lookup::Definition(at) => Some(Lookup::Definition(find(*at)?)),
            Lookup::References(at) => Some(Lookup::References(find(*at)?)),
            Lookup::Hover(at) => Some(Lookup::Hover(find(*at)?)),
            Lookup::Completion(at, limit) => Some(Lookup::Completion(find(*at)?, *limit)),
            Lookup::Symbols | Lookup::Declarations(_) => Some(lookup.clone()),
            Lookup::Rename(..) => None,
        }
    }

    pub(super) fn with_own_places(&self, mut found: Found) -> Found {
        for Notebook { path, text, script } in &self.0 {
            let (shown, locate) =
                (script_path(path), |at| Some(script.as_ref()?.locate(at, text)?.0));
            for place in found.places.iter_mut().filter(|it| it.path == shown) {
                (place.path, place.at) = (path.clone(), locate(place.at).unwrap_or(place.at));
            }
            for edit in found.edits.iter_mut().filter(|it| it.path == shown) {
                let (start, end) = (locate(edit.start), locate(edit.end));
                (edit.path, edit.start, edit.end) =
                    (path.clone(), start.unwrap_or(edit.start), end.unwrap_or(edit.end));
            }
        }
        found
    }
}

impl Notebook {
    fn own(&self, mut found: Diagnostic) -> Option<Diagnostic> {
        (!ONLY_IN_A_SCRIPT.iter().any(|it| found.message.contains(it))).then_some(())?;
        let locate = |at| self.script.as_ref()?.locate(at, &self.text);
        let ((start, cell), (end, _)) = (locate(found.start())?, locate(found.end())?);
        let details = found.details.get_mut();
        details.related.retain(|place| place.path != found.path);
        details.suggestions.clear();
        details.cell = Some(cell);
        Some(
            Diagnostic { path: self.path.clone(), line: start.line, column: start.column, ..found }
                .ending_at(end),
        )
    }
}
