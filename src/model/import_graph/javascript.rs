//! The imports of TypeScript and JavaScript. Those in comments count, since types in doc comments
//! can have them, except on a line that begins as a comment in TypeScript.

mod clause;
mod endings;
mod globals;

use std::path::Path;

pub(crate) use self::clause::takes;
pub(crate) use self::endings::{is_declaration, without_endings};
pub(crate) use self::globals::globals;
use super::import::{Globals, Import, Node, Takes};
use crate::model::comments::template_lines;
use crate::model::text::lines;
use crate::model::uri::normalize;

/// By convention, the project's own source folder.
pub(crate) const ALIASES: [&str; 2] = ["@/", "~/"];
const COMMENTS: [(&str, &str); 2] = [("/*", "*/"), ("//", "\n")];
const MAX_SPECIFIER_BYTES: usize = 1000;

pub(crate) fn node(path: &Path, text: &str) -> Node {
    let (folder, module) = (path.parent().unwrap_or(path), without_endings(path));
    let index = module.ends_with("index").then(|| folder.to_owned());
    let mut names: Vec<_> = index.into_iter().chain([module.clone()]).collect();
    let is_typescript = path.extension().is_some_and(|it| it.to_string_lossy().contains("ts"));
    let code = without_examples(text, is_typescript);
    let imports = specifiers(&code, is_typescript);
    let globals = globals(path, text);
    // In a script, such a block declares a module instead.
    let imports =
        imports.chain(clause::augmented(if globals == Globals::All { "" } else { &code }));
    let imports = imports.map(|(specifier, takes)| (import(folder, specifier), takes));
    let mut imports: Vec<_> = imports.collect();
    // With project references, the server reads a source file in place of what was built from it. So
    // what may be built output gets an edge to the sources of its name: `a.js` to an `a.ts` of its package.
    let stem = Path::new(module.file_name().unwrap_or_default());
    if is_declaration(path) {
        imports.push((Import::Source(stem.to_owned()), Takes::Reexport));
    } else if path.extension().is_some_and(|it| it.to_string_lossy().contains("js")) {
        imports.push((Import::Source(stem.with_added_extension("ts")), Takes::Reexport));
    } else {
        names.push(module.with_added_extension("ts"));
    }
    Node { names, imports, globals }
}

/// Leaves out the lines of comments that can import nothing, and those of template strings, in which tests and
/// generators keep other programs.
fn without_examples(text: &str, is_typescript: bool) -> String {
    let after_a_backtick = text.split_once('`').map_or("", |it| it.1);
    let may_have_some = ["import", "require"].iter().any(|it| after_a_backtick.contains(it));
    let in_templates = if may_have_some { template_lines(text) } else { Vec::new() };
    let is_code = |&(index, line): &(usize, &str)| {
        in_templates.get(index) != Some(&true)
            && !(is_a_comment(line) && (is_typescript || is_an_example(line)))
    };
    lines(text)
        .into_iter()
        .enumerate()
        .filter(is_code)
        .map(|it| it.1)
        .collect::<Vec<_>>()
        .join("\n")
}

/// A type in a doc comment is imported by `import(` or `@import`, never by a whole statement.
fn is_an_example(comment: &str) -> bool {
    comment.trim_start().trim_start_matches(['/', '*', ' ']).starts_with("import ")
}

fn is_a_comment(line: &str) -> bool {
    let line = line.trim_start();
    let goes_on_with_one =
        line.starts_with("* ") && !line.starts_with("* as ") && !line.contains("*/");
    line.starts_with("// ") || goes_on_with_one
}

fn specifiers(text: &str, is_typescript: bool) -> impl Iterator<Item = (&str, Takes)> {
    ["from", "import", "require", "<reference path=", "<reference types="].into_iter().flat_map(
        move |word| {
            text.match_indices(word).filter_map(move |(at, _)| {
                let rest = &text[at + word.len()..];
                let mut rest = rest[..rest.floor_char_boundary(MAX_SPECIFIER_BYTES)].trim_start();
                if let Some(arguments) = rest.strip_prefix('(').filter(|_| word != "from") {
                    rest = arguments.trim_start();
                }
                while let Some((_, end)) = COMMENTS.iter().find(|it| rest.starts_with(it.0)) {
                    rest = rest[2..].split_once(end)?.1.trim_start();
                }
                let quote = rest.chars().next().filter(|it| ['"', '\'', '`'].contains(it))?;
                let (specifier, after) = rest[1..].split_once(quote)?;
                // Words in a string or a comment can look like an import.
                let is_prose = (specifier.contains(' ') && !specifier.contains('/'))
                    || (word, quote) == ("from", '`');
                // A module whose name is computed has no type.
                let is_import = !is_prose
                    && !specifier.is_empty()
                    && !specifier.contains('\n')
                    && !specifier.contains("${");
                let is_a_call = text[at + word.len()..].trim_start().starts_with('(');
                let takes = || match word {
                    "from" => clause::imported(&text[..at]),
                    "require" => clause::required(&text[..at], rest, is_typescript),
                    // What it brings is global, and a change to that reaches its users by itself.
                    "import" if !is_a_call => Takes::nothing(),
                    "import" => clause::selected(after),
                    _ => Takes::Unknown,
                };
                is_import.then(|| (specifier, takes()))
            })
        },
    )
}

pub(super) fn import(folder: &Path, specifier: &str) -> Import {
    let specifier = specifier.split('?').next().unwrap_or(specifier);
    if specifier.starts_with('.') {
        let path = normalize(&folder.join(specifier));
        let mut names = vec![without_endings(&path), path];
        names.dedup();
        return Import::Local(names);
    }
    match ALIASES.iter().find_map(|alias| specifier.strip_prefix(alias)) {
        Some(suffix) => Import::Local(vec![without_endings(suffix.as_ref())]),
        None => Import::Package(specifier.to_owned()),
    }
}
