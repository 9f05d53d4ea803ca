//! Finds the header of the project that a name in C or C++ lacks.

use std::path::{Path, PathBuf};

use crate::model::declaration::declares;
use crate::model::details::TextEdit;
use crate::model::position::{Position, one_based};
use crate::model::text::{Text, lines};

/// The edits of `path` that would each include a header which declares `name`. `others` are the project's files
/// that mention it. A header is spelt as one of them spells it, or else by its path from this file.
pub(super) fn includes(
    name: &str,
    (path, text): (&Path, &str),
    others: &[(PathBuf, Text)],
    is_a_header: &dyn Fn(&Path) -> bool,
) -> Vec<TextEdit> {
    let declares_it = |(header, text): &&(PathBuf, Text)| {
        header != path && is_a_header(header) && text.lines().any(|it| declares(it, name).is_some())
    };
    let directive = |header: &Path| {
        let mut all = others.iter().flat_map(|it| it.1.lines());
        let usual = all.find(|it| included(it).is_some_and(|spelt| header.ends_with(spelt)));
        let beside = || {
            Some(format!("#include \"{}\"", header.strip_prefix(path.parent()?).ok()?.display()))
        };
        usual.map(|it| it.trim().to_owned()).or_else(beside)
    };
    let all = lines(text);
    // An include further down may be conditional.
    let first = all.iter().position(|it| included(it).is_some()).unwrap_or(0);
    let line = first + all[first..].iter().take_while(|it| included(it).is_some()).count();
    let at = Position::new(one_based(line), 1);
    let directives = others.iter().filter(declares_it).filter_map(|it| directive(&it.0));
    directives.map(|it| TextEdit::new(path, at, at, it + "\n")).collect()
}

fn included(line: &str) -> Option<&str> {
    line.trim().strip_prefix("#include")?.split(['"', '<', '>']).nth(1)
}
