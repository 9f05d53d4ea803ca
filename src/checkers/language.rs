//! What is known of a language, whichever server checks it.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;

pub(crate) use super::built_in::Linking;
use super::built_in::{BUILT_IN, Language};

pub(crate) fn extension(path: &Path) -> &str {
    path.extension().and_then(OsStr::to_str).unwrap_or_default()
}

fn with(extension: &str) -> Option<(&'static String, &'static Language)> {
    static ALL: LazyLock<HashMap<&str, (&String, &Language)>> = LazyLock::new(|| {
        // Of two languages with one extension, the first counts.
        let languages = BUILT_IN.languages.iter().rev();
        languages.flat_map(|it| it.1.extensions.keys().map(move |key| (&**key, it))).collect()
    });
    ALL.get(extension).copied()
}

/// The name of a file's language, or else its extension.
pub(crate) fn name(path: &Path) -> &str {
    with(extension(path)).map_or(extension(path), |(name, _)| name)
}

pub(crate) fn usual_id(extension: &str) -> String {
    with(extension).map_or(extension, |(_, language)| &language.extensions[extension]).to_owned()
}

/// How other files can depend on this one. `None` if they cannot, as for a C file that is no
/// header.
pub(crate) fn linking(path: &Path) -> Option<Linking> {
    let Some((_, language)) = with(extension(path)) else { return Some(Linking::Names) };
    let is_header = language.headers.iter().any(|header| header == extension(path));
    (language.linking != Linking::Includes || is_header).then_some(language.linking)
}

/// Whether files come to depend on this one by naming it.
pub(crate) fn is_imported_by_name(path: &Path) -> bool {
    linking(path) != Some(Linking::Names)
}

/// Whether it is of a programming language, rather than data or text.
pub(crate) fn is_code(path: &Path) -> bool {
    with(extension(path)).is_some_and(|(_, language)| !language.is_data)
}

/// What starts a line comment in this file.
pub(crate) fn comment_marker(path: &Path) -> &'static str {
    with(extension(path)).and_then(|(_, language)| language.comment.as_deref()).unwrap_or("//")
}

/// A line that is an error at the end of this file.
#[cfg(feature = "cli")]
pub(crate) fn broken_line(path: &Path) -> &'static str {
    let own = with(extension(path)).and_then(|(_, language)| language.broken.as_deref());
    own.unwrap_or(") ] } syntax error ( [ {")
}

/// Whether one built-in server reads both files, or they are of one kind.
pub(crate) fn are_related(one: &Path, other: &Path) -> bool {
    let mut servers = BUILT_IN.servers.iter();
    extension(one) == extension(other)
        || servers.any(|spec| {
            [one, other].iter().all(|path| {
                spec.is_project_file(path) || spec.languages.iter().any(|it| it == name(path))
            })
        })
}

/// Whether other files include this one.
pub(crate) fn is_header(path: &Path) -> bool {
    linking(path) == Some(Linking::Includes)
}

/// Whether it is JavaScript or TypeScript, or a component with a script in one of them.
pub(crate) fn has_javascript(path: &Path) -> bool {
    matches!(name(path), "javascript" | "typescript") || is_a_component(path)
}

/// Whether it is a module of a web framework, with markup around its script.
pub(crate) fn is_a_component(path: &Path) -> bool {
    with(extension(path)).is_some_and(|(_, language)| language.is_a_component)
}
