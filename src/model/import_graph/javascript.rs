//! The imports of TypeScript and JavaScript. Those in comments count, since types in doc comments
//! can have them, except on a line that begins as a comment in TypeScript.

use std::path::{Path, PathBuf};

use super::import::{ALL, Globals, Import, Node, Takes};
use crate::model::comments::without_comments;
use crate::model::text::{is_word_character, lines};
use crate::model::uri::normalize;

/// What an import may leave out or spell otherwise, in the order in which it ends a file's name.
const ENDINGS: [&[&str]; 3] = [
    &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"],
    &["d"],
    &["ios", "android", "native", "web"],
];
/// By convention, the project's own source folder.
pub(crate) const ALIASES: [&str; 2] = ["@/", "~/"];
const COMMENTS: [(&str, &str); 2] = [("/*", "*/"), ("//", "\n")];
const MAX_SPECIFIER_BYTES: usize = 1000;
/// How far before its `from` the beginning of an import is looked for.
const MAX_CLAUSE_BYTES: usize = 8000;

pub(crate) fn node(path: &Path, text: &str) -> Node {
    let (folder, module) = (path.parent().unwrap_or(path), without_endings(path));
    let index = module.ends_with("index").then(|| folder.to_owned());
    let mut names: Vec<_> = index.into_iter().chain([module.clone()]).collect();
    let is_typescript = path.extension().is_some_and(|it| it.to_string_lossy().contains("ts"));
    let code = lines(text).into_iter().filter(|line| !(is_typescript && is_a_comment(line)));
    let code = code.collect::<Vec<_>>().join("\n");
    let imports = specifiers(&code).map(|(specifier, takes)| (import(folder, specifier), takes));
    let mut imports: Vec<_> = imports.collect();
    // With project references, the server reads a source file in place of what was built from it. So
    // what may be built output gets an edge to the sources of its name: `a.js` to every `a.ts` of its package.
    let stem = Path::new(module.file_name().unwrap_or_default());
    if is_declaration(path) {
        imports.push((Import::Source(stem.to_owned()), Takes::Unknown));
    } else if path.extension().is_some_and(|it| it.to_string_lossy().contains("js")) {
        imports.push((Import::Source(stem.with_added_extension("ts")), Takes::Unknown));
    } else {
        names.push(module.with_added_extension("ts"));
    }
    Node { names, imports, globals: globals(path, text) }
}

fn is_a_comment(line: &str) -> bool {
    let line = line.trim_start();
    let goes_on_with_one =
        line.starts_with("* ") && !line.starts_with("* as ") && !line.contains("*/");
    line.starts_with("// ") || goes_on_with_one
}

fn is_declaration(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().contains(".d."))
}

pub(crate) fn globals(path: &Path, text: &str) -> Globals {
    let module = without_endings(path);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let has_module_syntax = lines(text).iter().any(|line| {
        ["import ", "import{", "export ", "export{"].iter().any(|word| line.starts_with(word))
    });
    let is_common_js = [".js", ".jsx", ".cjs"].iter().any(|ending| name.ends_with(ending))
        && ["require(", "module.exports"].iter().any(|code| text.contains(code));
    // The compiler imports these into every file with JSX.
    let is_a_runtime = module.iter().any(|part| part == "jsx-runtime" || part == "jsx-dev-runtime");
    let ambient = ["declare global", "declare module", "export as namespace"];
    let is_ambient = |code: &str| ambient.iter().any(|words| code.contains(words));
    // One that is indented in a comment or a string is only an example.
    let has_a_block = || {
        let mut all = lines(text).into_iter().zip(without_comments(text, "//"));
        all.any(|(line, code)| {
            let mut statements = code.split(';').map(str::trim_start).chain([line]);
            statements.any(|it| ambient.iter().any(|words| it.starts_with(words)))
        })
    };
    if !(has_module_syntax || is_common_js) || is_declaration(path) || is_a_runtime {
        Globals::All
    } else if is_ambient(text) && has_a_block() {
        Globals::Blocks
    } else {
        Globals::None
    }
}

fn specifiers(text: &str) -> impl Iterator<Item = (&str, Takes)> {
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
                let (specifier, _) = rest[1..].split_once(quote)?;
                // Words in a string or a comment can look like an import.
                let is_prose = (specifier.contains(' ') && !specifier.contains('/'))
                    || (word, quote) == ("from", '`');
                let is_import = !is_prose && !specifier.is_empty() && !specifier.contains('\n');
                let clause = || (word == "from").then(|| clause_before(&text[..at]))?;
                is_import.then(|| (specifier, clause().map_or(Takes::Unknown, takes)))
            })
        },
    )
}

/// What follows the last `import` or `export` in `text`.
fn clause_before(text: &str) -> Option<&str> {
    let text = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_CLAUSE_BYTES))..];
    let (at, _) = text.rmatch_indices("port").find(|&(at, word)| {
        let before = text[..at].strip_suffix("im").or(text[..at].strip_suffix("ex"));
        before.is_some_and(|it| !it.ends_with(is_word_character))
            && !text[at + word.len()..].starts_with(is_word_character)
    })?;
    Some(&text[at + "port".len()..])
}

/// What a clause such as `a, { b as c }` or `* as d` takes.
pub(crate) fn takes(clause: &str) -> Takes {
    if !clause.chars().all(|c| is_word_character(c) || c.is_whitespace() || "{},*$".contains(c)) {
        return Takes::Unknown;
    }
    let (outside, inside) = clause.split_once('{').unwrap_or((clause, ""));
    let outside = outside.split(',').map(|item| (item, Some("default")));
    let mut names = Vec::new();
    for (item, default) in outside.chain(inside.split([',', '}']).map(|item| (item, None))) {
        let item = item.replace('*', " * ");
        let (name, own) = match item.split_whitespace().collect::<Vec<_>>()[..] {
            [] => continue,
            ["type"] if default.is_some() && !inside.is_empty() => continue,
            [ALL] | ["type", ALL] => return Takes::Wildcard,
            [own] | ["type", own] => (default.unwrap_or(own), own),
            [name, "as", own] | ["type", name, "as", own] => (name, own),
            _ => return Takes::Unknown,
        };
        names.push((name.to_owned(), own.to_owned()));
    }
    if names.is_empty() { Takes::Unknown } else { Takes::Names(names) }
}

fn import(folder: &Path, specifier: &str) -> Import {
    let specifier = specifier.split('?').next().unwrap_or(specifier);
    if specifier.starts_with('.') {
        let path = normalize(&folder.join(specifier));
        return Import::Local(vec![without_endings(&path), path]);
    }
    match ALIASES.iter().find_map(|alias| specifier.strip_prefix(alias)) {
        Some(suffix) => Import::Local(vec![without_endings(suffix.as_ref())]),
        None => Import::Package(specifier.to_owned()),
    }
}

pub(crate) fn without_endings(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for endings in ENDINGS {
        if path.extension().is_some_and(|it| endings.iter().any(|ending| it == *ending)) {
            path.set_extension("");
        }
    }
    path
}
