//! Python's imports, wherever in a file they stand.

use std::path::{Path, PathBuf};

use super::import::{ALL, Globals, Import, Node, Takes};
use crate::model::text::lines;

/// Stands for every module of a package, any of which `from package import *` may load.
const ANY_MODULE: &str = "*";
/// Stands for a submodule, which a package has as an attribute once it imports from it.
pub(crate) const SUBMODULE: &str = ".";
/// A name is copied for each of its parents and submodules, so its length must be bounded.
const MAX_NAME_BYTES: usize = 256;

pub(crate) fn node(path: &Path, text: &str) -> Node {
    let folder = path.parent().unwrap_or(path);
    let stem = path.file_stem().unwrap_or_default();
    let module = if stem == "__init__" { folder.to_owned() } else { folder.join(stem) };
    // The stubs of a package `a` may lie in `a-stubs`.
    let module = module.iter().map(|part| part.to_string_lossy());
    let module: PathBuf = module.map(|part| part.trim_end_matches("-stubs").to_owned()).collect();
    let mut imports: Vec<_> = statements(text).iter().flat_map(|it| imports(folder, it)).collect();
    if stem == "__init__" {
        let modules = imports.iter().map(|(import, _)| (import.clone(), Takes::module(SUBMODULE)));
        imports.extend(modules.collect::<Vec<_>>());
    }
    Node {
        names: vec![module.with_file_name(ANY_MODULE), module],
        imports,
        globals: if stem == "builtins" || stem == "__builtins__" {
            Globals::All
        } else {
            Globals::None
        },
    }
}

/// The imports in some code, with relative ones taken from no particular folder.
pub(crate) fn imports_in(code: &str) -> Vec<(Import, Takes)> {
    let folder = Path::new("/a/b/c/d/e/f/g/h");
    statements(code).iter().flat_map(|it| imports(folder, it)).collect()
}

/// The import statements, each on one line and without its brackets.
pub(crate) fn statements(text: &str) -> Vec<String> {
    let mut lines = lines(text).into_iter().map(|line| line.split('#').next().unwrap_or(line));
    let is_import =
        |it: &&str| ["import ", "from ", "from."].iter().any(|word| it.starts_with(word));
    let mut statements = Vec::new();
    while let Some(line) = lines.next() {
        for first in line.split([';', ':']).map(str::trim).filter(is_import) {
            let mut statement = first.to_owned();
            // Prose in a docstring can start alike, and must not swallow the lines after it.
            let mut is_open = first.replace(' ', "").contains("import(") && !first.contains(')');
            while (is_open || statement.ends_with('\\'))
                && let Some(next) = lines.next()
            {
                statement.extend([" ", next.trim_end()]);
                is_open &= !next.contains(')');
            }
            statements.push(statement.replace(['(', ')', '\\'], " ").replace('*', " * "));
        }
    }
    statements
}

fn imports(folder: &Path, statement: &str) -> Vec<(Import, Takes)> {
    // Each name, and what it is called here.
    let names = |list: &str| -> Vec<(String, String)> {
        let name = |item: &str| {
            let mut words = item.split_whitespace();
            let name = words.next().filter(|name| name.len() <= MAX_NAME_BYTES)?;
            Some((name.to_owned(), words.nth(1).or(name.split('.').next())?.to_owned()))
        };
        list.split(',').filter_map(name).collect()
    };
    let as_path = |dotted: &str| dotted.split('.').filter(|it| !it.is_empty()).collect::<PathBuf>();
    if let Some(list) = statement.strip_prefix("import ") {
        // `import a.b` binds `a` too.
        let with_parents = |(name, own): (String, String)| {
            let module = as_path(&name);
            let parents = module.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
            let parents: Vec<_> = parents.map(|it| Import::MaybeExternal(it.to_owned())).collect();
            let all = parents.into_iter().chain([Import::Dotted(vec![module])]);
            all.map(move |import| (import, Takes::module(&own)))
        };
        return names(list).into_iter().flat_map(with_parents).collect();
    }
    let rest = statement["from".len()..].replace(".import ", ". import ");
    let Some((source, list)) = rest.split_once(" import ") else { return Vec::new() };
    let source = source.trim();
    if source.len() > MAX_NAME_BYTES || (source.contains(' ') && !source.starts_with('.')) {
        return Vec::new();
    }
    let source = source.replace(' ', "");
    let dots = source.len() - source.trim_start_matches('.').len();
    let base = dots.checked_sub(1).and_then(|up| folder.ancestors().nth(up));
    let module: PathBuf = base.into_iter().flatten().chain(&as_path(&source)).collect();
    // Each name may be a submodule.
    let names = names(list);
    let submodule = |(name, own): &(String, String)| {
        (Import::MaybeExternal(module.join(name)), Takes::module(own))
    };
    let submodules: Vec<_> = names.iter().map(submodule).collect();
    let mut all: Vec<_> = names.iter().map(|(name, _)| module.join(name)).collect();
    all.insert(0, module);
    let is_wildcard = names.iter().any(|(name, _)| name == ALL);
    let takes = if is_wildcard { Takes::Wildcard } else { Takes::Names(names) };
    let import = if dots > 0 { Import::Local(all) } else { Import::Dotted(all) };
    [(import, takes)].into_iter().chain(submodules).collect()
}
