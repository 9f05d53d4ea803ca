//! What of a TypeScript or JavaScript file others can use without importing it.

use std::path::Path;

use super::endings::{is_declaration, without_endings};
use crate::model::comments::without_comments;
use crate::model::impact::imports::bracket_balance;
use crate::model::import_graph::import::Globals;
use crate::model::text::lines;

const AMBIENT: [&str; 3] = ["declare global", "declare module", "export as namespace"];

pub(crate) fn globals(path: &Path, text: &str) -> Globals {
    let module = without_endings(path);
    let is_a_runtime = module.iter().any(|part| part == "jsx-runtime" || part == "jsx-dev-runtime");
    let brings_globals =
        || ["/// <reference", "import '", "import \""].iter().any(|it| text.contains(it));
    let is_a_namespace = || lines(text).iter().any(|it| it.starts_with("export as namespace"));
    // `a.d.css.ts` is imported as `a.css`, to which no edge leads.
    let stands_for_data = is_declaration(&module);
    if !is_a_module(path, text) || is_a_namespace() || stands_for_data {
        Globals::All
    } else if is_a_runtime {
        Globals::Jsx
    } else if has_an_ambient_block(text) || (is_declaration(path) && brings_globals()) {
        Globals::Blocks
    } else {
        Globals::None
    }
}

fn is_a_module(path: &Path, text: &str) -> bool {
    if is_declaration(path) {
        // Generated declarations may leave the exports of a global namespace unindented.
        let mut depth = 0;
        return without_comments(text, "//").iter().any(|code| {
            let is_outside = depth == 0;
            depth += bracket_balance(code);
            is_outside && is_module_syntax(code)
        });
    }
    let is_common_js = path.extension().is_some_and(|it| it == "js" || it == "jsx" || it == "cjs")
        && ["require(", "module.exports"].iter().any(|code| text.contains(code));
    is_common_js || lines(text).into_iter().any(is_module_syntax)
}

fn is_module_syntax(line: &str) -> bool {
    ["import ", "import{", "export ", "export{"].iter().any(|word| line.starts_with(word))
}

/// One that is indented in a comment or a string is only an example.
fn has_an_ambient_block(text: &str) -> bool {
    let begins_one = |(line, code): (&str, String)| {
        let mut statements = code.split(';').map(str::trim_start).chain([line]);
        statements.any(|it| AMBIENT.iter().any(|words| it.starts_with(words)))
    };
    AMBIENT.iter().any(|words| text.contains(words))
        && lines(text).into_iter().zip(without_comments(text, "//")).any(begins_one)
}
