//! New texts that a rename or some fixes have led to, and what a what-if says of them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use tokio::time::Instant;
use tokio::time::error::Elapsed;

use super::question::Response;
use super::what_if::what_if;
use crate::checkers::Overlays;
use crate::files::snapshot::{changed_drafts, overlays_of, text_under};
use crate::model::change_set::{Change, ChangeSet};
use crate::model::details::TextEdit;
use crate::model::diagnostic::Diagnostic;
use crate::model::edits::apply;
use crate::model::text::Text;
use crate::pool::Context;

#[derive(Clone)]
pub(super) struct Proposed {
    drafts: Arc<Overlays>,
    pub(super) changes: ChangeSet,
}

impl Proposed {
    pub(super) fn new(drafts: Arc<Overlays>) -> Self {
        Self { drafts, changes: ChangeSet::new() }
    }

    pub(super) fn text(&self, path: &Path) -> Option<Text> {
        let own = self.changes.get(path).map(|it| it.after.text().cloned());
        own.unwrap_or_else(|| text_under(&self.drafts, path))
    }

    /// The drafts, with the new texts in their place.
    pub(super) fn overlays(&self) -> Arc<Overlays> {
        Arc::new(changed_drafts(&self.drafts, &self.changes))
    }

    /// Fails with a file that its edits do not fit. It reads the files.
    pub(super) fn apply<'a>(&mut self, edits: &'a [TextEdit]) -> Result<(), &'a Path> {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for edit in edits {
            by_file.entry(&*edit.path).or_default().push(edit);
        }
        for (path, edits) in by_file {
            let text = self.text(path).ok_or(path)?;
            let after = Some(apply(&text, edits).ok_or(path)?).into();
            let before = self.changes.remove(path).map_or(Some(text).into(), |it| it.before);
            self.changes
                .extend((before != after).then(|| (path.to_owned(), Change { before, after })));
        }
        Ok(())
    }

    /// The errors that the new texts would add and fix.
    pub(super) async fn tried(&self, cx: &Context, deadline: Instant) -> Result<Response, Elapsed> {
        let mut response =
            what_if(cx, overlays_of(&self.changes), Arc::clone(&self.drafts), deadline).await?.0;
        response.checked.diagnostics.retain(Diagnostic::is_error);
        response.fixed.retain(Diagnostic::is_error);
        Ok(response)
    }

    /// A file that no longer holds the text from which its new one was made. It reads the files.
    pub(super) fn outdated_file(&self) -> Option<&Path> {
        let mut all = self.changes.iter();
        all.find(|(path, it)| text_under(&self.drafts, path).as_ref() != it.before.text())
            .map(|it| &**it.0)
    }
}
