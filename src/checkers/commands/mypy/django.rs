//! django-stubs' plugin imports the project's models and settings once, when the daemon first runs. It
//! would call every use of a later model or field an error, so such a change needs a new daemon.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::checkers::Overlays;
use crate::files::snapshot::text_under;
use crate::model::impact::Impact;
use crate::model::text::Text;

pub(super) const PLUGIN: &str = "mypy_django_plugin";
#[rustfmt::skip]
const SIGNS: [&str; 7] = [
    "models.Model", "models.Manager", "models.QuerySet", "Model)", "Field(", "ForeignKey(", "INSTALLED_APPS",
];

/// The texts that the plugin has imported.
pub(super) struct Models(BTreeMap<PathBuf, Text>);

impl Models {
    pub(super) fn among<'a>(files: impl Iterator<Item = &'a PathBuf>, overlays: &Overlays) -> Self {
        let texts = files.filter_map(|path| Some((path.clone(), text_under(overlays, path)?)));
        Self(texts.filter(|(path, text)| may_have_models(path, text)).collect())
    }

    /// Whether the saved file declares other models than were imported from it.
    pub(super) fn differ_in(&self, path: &Path) -> bool {
        let saved = text_under(&Overlays::new(), path).unwrap_or_default();
        match self.0.get(path) {
            Some(imported) => !Impact::of(imported, &saved, "#").names.is_empty(),
            None => may_have_models(path, &saved),
        }
    }
}

fn may_have_models(path: &Path, text: &str) -> bool {
    let is_a_migration = path.parent().is_some_and(|folder| folder.ends_with("migrations"));
    !is_a_migration && SIGNS.iter().any(|sign| text.contains(sign))
}
