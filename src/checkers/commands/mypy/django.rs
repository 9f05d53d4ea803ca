//! django-stubs' plugin imports the project's models and settings once, when the daemon first runs. It
//! would call every use of a later model or field an error, so such a change needs a new daemon.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::checkers::Overlays;
use crate::files::snapshot::text_under;
use crate::model::impact::Impact;
use crate::model::text::{Text, identifiers};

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
            Some(imported) => declare_other_models(imported, &saved),
            None => may_have_models(path, &saved),
        }
    }
}

/// mypy reads functions for itself. The plugin only copies those of a queryset to its managers, and runs those of a field.
fn declare_other_models(before: &str, after: &str) -> bool {
    let starts = || [before, after].into_iter().flat_map(str::lines).map(str::trim_start);
    let classes = [before, after].into_iter().flat_map(|text| text.split("class ").skip(1));
    let mut headers = classes.filter_map(|it| Some(it.split_once("):")?.0)).flat_map(identifiers);
    let uses_methods =
        headers.any(|it| it.to_lowercase().contains("queryset") || it.ends_with("Field"));
    let is_only_a_function = |name: &str| {
        let declarations = starts().filter_map(declared).filter(|(it, _)| *it == name);
        declarations.map(|(_, is_a_function)| is_a_function).min() == Some(true)
    };
    let names = Impact::of(before, after, "#").names;
    names.iter().any(|it| (uses_methods && it.owner.is_some()) || !is_only_a_function(&it.word))
}

/// The name that a line begins to declare or assign, and whether that is a function.
fn declared(line: &str) -> Option<(&str, bool)> {
    let mut words = identifiers(line).skip_while(|it| *it == "async");
    match words.next()? {
        keyword @ ("def" | "class") => Some((words.next()?, keyword == "def")),
        name => {
            line.strip_prefix(name)?.trim_start().starts_with(['=', ':']).then_some((name, false))
        }
    }
}

fn may_have_models(path: &Path, text: &str) -> bool {
    let is_a_migration = path.parent().is_some_and(|folder| folder.ends_with("migrations"));
    !is_a_migration && SIGNS.iter().any(|sign| text.contains(sign))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_is_no_part_of_a_model() {
        let jar = "class Jar(models.Model):\n    grams = models.IntegerField()\n";
        let jars = "class Jars(models.QuerySet[Jar]):\n    x = 1\n";
        for (before, added, expected) in [
            (jar, "    def weigh(self) -> int: ...\n", false),
            (jar, "    @property\n    def kilos(self) -> int:\n        return 1\n", false),
            (jar, "async def fill(\n    jar: Jar,\n) -> None: ...\n", false),
            (jar, "    label = models.TextField()\n", true),
            (jar, "    def grams(self) -> int: ...\n", true),
            (jar, "class Lid(models.Model): ...\n", true),
            (jars, "    def full(self) -> Self: ...\n", true),
            ("class JarQuerySet(Base):\n    x = 1\n", "    def full(self) -> Self: ...\n", true),
            (
                "class Jars(\n    QuerySet,\n):\n    x = 1\n",
                "    def full(self) -> Self: ...\n",
                true,
            ),
            (jars, "def fill() -> None: ...\n", false),
        ] {
            let after = format!("{before}{added}");
            assert_eq!(declare_other_models(before, &after), expected, "{added}");
            assert_eq!(declare_other_models(&after, before), expected, "without {added}");
        }
    }
}
