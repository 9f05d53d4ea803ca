//! Whose word counts for a file. It is decided here and nowhere else.

use std::path::Path;
use std::sync::Arc;

use super::router::Router;
use crate::checkers::adoption::Dialect;
use crate::checkers::glob::is_regex_match;
use crate::checkers::language::{extension, is_code};
use crate::checkers::spec::Spec;
use crate::model::escape::relative_name;

/// How far into a file a pragma or a shebang is looked for.
const HEAD_BYTES: usize = 2000;

const SAMPLES: &str = "a template engine or a test that reads it";

/// What one checker is to one file.
#[derive(Clone, Copy)]
pub(crate) enum Standing<'a> {
    /// The project is judged by it, so all its errors count.
    Adopted,
    /// The project has adopted none, so only what is certain counts.
    StandIn,
    /// A stand-in that is asked only while this adopted checker is late.
    Preview(&'a Arc<Spec>),
    /// The file is in this dialect, which the checker does not model. Nothing counts.
    Foreign(&'a str),
    /// The project does not give the file to it.
    LeftOut,
}

impl Standing<'_> {
    /// Whether the checker is routinely asked about the file.
    pub(crate) fn is_asked(self) -> bool {
        !matches!(self, Self::Preview(_) | Self::LeftOut)
    }
}

/// Without the file's `text`, a dialect that only the text shows goes unseen.
pub(crate) fn standing<'a>(
    router: &mut Router<'a>,
    spec: &'a Spec,
    file: &Path,
    text: &str,
) -> Standing<'a> {
    let Some(route) = router.route(spec, file) else {
        let mut slower =
            router.specs().iter().filter(|it| it.previewed_by.as_ref() == Some(&spec.name));
        let main = slower.find(|it| {
            matches!(standing(router, it, file, text), Standing::Adopted | Standing::StandIn)
        });
        return main.map_or(Standing::LeftOut, Standing::Preview);
    };
    let folder = file.parent().unwrap_or(file);
    let build = spec.built_with.as_ref().map(|it| router.markers.nearest(it, folder));
    if let Some(dialect) = dialect_of(router, spec, file, text) {
        let mut own =
            router.specs().iter().filter(|it| dialect.checked_by.as_ref() == Some(&it.name));
        let has_its_own = own.any(|it| {
            it.claims(file) && router.route(it, file).is_some() && router.is_usable(it, folder)
        });
        return if has_its_own { Standing::LeftOut } else { Standing::Foreign(&dialect.name) };
    }
    let is_its = |dialect: &Dialect| dialect.checked_by.as_ref() == Some(&spec.name);
    let mut giving_way =
        router.specs().iter().filter(|it| it.foreign.iter().any(is_its)).peekable();
    if giving_way.peek().is_some()
        && !spec.is_imposed()
        && !giving_way.any(|it| dialect_of(router, it, file, text).is_some_and(is_its))
    {
        return Standing::LeftOut;
    }
    let stand_in = if is_a_sample(file, &route.root.folder) {
        Standing::Foreign(SAMPLES)
    } else {
        Standing::StandIn
    };
    let is_given = route.usage.coverage.has(file);
    if spec.stands_in && !(is_given && route.is_adopted) {
        let mut others =
            router.specs().iter().filter(|it| it.replaces_stand_ins && it.claims(file));
        let main = others.find(|other| {
            router.route(other, file).is_some_and(|it| it.usage.coverage.has(file))
                && router.is_usable(other, folder)
        });
        return main.map_or(stand_in, Standing::Preview);
    }
    match build {
        Some(None) if !spec.is_imposed() => stand_in,
        // Nothing builds a data file either.
        None if !is_code(file)
            && spec.can_look_up()
            && matches!(stand_in, Standing::Foreign(_)) =>
        {
            stand_in
        }
        _ if is_given || spec.adoption.follows_imports => Standing::Adopted,
        _ => Standing::LeftOut,
    }
}

fn dialect_of<'a>(
    router: &mut Router<'a>,
    spec: &'a Spec,
    file: &Path,
    text: &str,
) -> Option<&'a Dialect> {
    let (folder, head) =
        (file.parent().unwrap_or(file), &text[..text.floor_char_boundary(HEAD_BYTES)]);
    spec.foreign.iter().find(|dialect| {
        let marked = dialect.marker.as_ref().and_then(|it| router.markers.nearest(it, folder));
        // Build settings that are as near as the marker show that the checker is meant after all.
        let is_marked = marked.is_some_and(|marked| {
            let build = spec.built_with.as_ref().and_then(|it| router.markers.nearest(it, folder));
            build.is_none_or(|build| !build.folder.starts_with(&marked.folder))
        });
        (dialect.extensions.is_empty() || dialect.extensions.iter().any(|it| it == extension(file)))
            && (is_marked || dialect.head.as_ref().is_some_and(|it| is_regex_match(it, head)))
    })
}

/// Whether its path shows it to be a template, or input for the project's tests that need not be valid.
fn is_a_sample(file: &Path, root: &Path) -> bool {
    const MEANT_TO_FAIL: &str = r"\{\{|(^|/)(fixtures|testdata|test_?cases|tests?/data)/.*(error|invalid|broken|malformed|bad)";
    const DATA: &str = r"(^|/)(test_?data|tests?/data)/";
    let name = relative_name(file, root);
    // Code among data is read as text, as by a formatter's tests, unless it is in a Python package.
    is_regex_match(MEANT_TO_FAIL, &name)
        || (is_code(file)
            && is_regex_match(DATA, &name)
            && !file.with_file_name("__init__.py").exists())
}
