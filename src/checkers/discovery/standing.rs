//! Whose word counts for a file. It is decided here and nowhere else.

use std::path::Path;
use std::sync::Arc;

use super::router::Router;
use crate::checkers::adoption::Dialect;
use crate::checkers::glob::is_regex_match;
use crate::checkers::language::extension;
use crate::checkers::spec::Spec;

/// How far into a file a pragma or a shebang is looked for.
const HEAD_BYTES: usize = 2000;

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
    let head = &text[..text.floor_char_boundary(HEAD_BYTES)];
    let is_in = |dialect: &&'a Dialect| {
        let marked = dialect.marker.as_ref().and_then(|it| router.markers.nearest(it, folder));
        // Build settings that are as near as the marker show that the checker is meant after all.
        let is_marked = marked.is_some_and(|marked| {
            build.iter().flatten().all(|build| !build.folder.starts_with(&marked.folder))
        });
        (dialect.extensions.is_empty() || dialect.extensions.iter().any(|it| it == extension(file)))
            && (is_marked || dialect.head.as_ref().is_some_and(|it| is_regex_match(it, head)))
    };
    if let Some(dialect) = spec.foreign.iter().find(is_in) {
        return Standing::Foreign(&dialect.name);
    }
    let is_given = route.usage.coverage.has(file);
    if spec.stands_in && !(is_given && route.is_adopted) {
        let mut others =
            router.specs().iter().filter(|it| it.replaces_stand_ins && it.claims(file));
        let main = others.find(|other| {
            router.route(other, file).is_some_and(|it| it.usage.coverage.has(file))
                && router.is_usable(other, folder)
        });
        return main.map_or(Standing::StandIn, Standing::Preview);
    }
    match build {
        Some(None) if !spec.is_imposed() => Standing::StandIn,
        _ if is_given || spec.adoption.follows_imports => Standing::Adopted,
        _ => Standing::LeftOut,
    }
}
