//! The imports of TypeScript and JavaScript. Those in comments count, since types in doc comments
//! can have them.

use std::path::{Path, PathBuf};

use super::import::{Import, Node};
use crate::model::text::lines;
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

pub(crate) fn node(path: &Path, text: &str) -> Node {
    let (folder, module) = (path.parent().unwrap_or(path), without_endings(path));
    let is_global = is_global(path, &module, text);
    let index = module.ends_with("index").then(|| folder.to_owned());
    let mut names: Vec<_> = index.into_iter().chain([module.clone()]).collect();
    let mut imports: Vec<_> = specifiers(text).map(|specifier| import(folder, specifier)).collect();
    // With project references, the server reads a source file in place of what was built from it. So
    // what may be built output gets an edge to the sources of its name: `a.js` to every `a.ts`.
    let stem = Path::new(module.file_name().unwrap_or_default());
    if is_declaration(path) {
        imports.push(Import::MaybeExternal(stem.to_owned()));
    } else if path.extension().is_some_and(|it| it.to_string_lossy().contains("js")) {
        imports.push(Import::MaybeExternal(stem.with_added_extension("ts")));
    } else {
        names.push(module.with_added_extension("ts"));
    }
    Node { names, imports, is_global }
}

fn is_declaration(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().contains(".d."))
}

fn is_global(path: &Path, module: &Path, text: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let has_module_syntax = lines(text).iter().any(|line| {
        ["import ", "import{", "export ", "export{"].iter().any(|word| line.starts_with(word))
    });
    let is_common_js = [".js", ".jsx", ".cjs"].iter().any(|ending| name.ends_with(ending))
        && ["require(", "module.exports"].iter().any(|code| text.contains(code));
    let ambient = ["declare global", "declare module", "export as namespace"];
    !(has_module_syntax || is_common_js)
        || is_declaration(path)
        || ambient.iter().any(|words| text.contains(words))
        // The compiler imports these into every file with JSX.
        || ["jsx-runtime", "jsx-dev-runtime"].iter().any(|it| module.iter().any(|part| part == *it))
}

fn specifiers(text: &str) -> impl Iterator<Item = &str> {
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
                let is_prose = specifier.contains(' ') && !specifier.contains('/');
                (!is_prose && !specifier.is_empty() && !specifier.contains('\n'))
                    .then_some(specifier)
            })
        },
    )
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

fn without_endings(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for endings in ENDINGS {
        if path.extension().is_some_and(|it| endings.iter().any(|ending| it == *ending)) {
            path.set_extension("");
        }
    }
    path
}
