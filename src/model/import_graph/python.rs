//! Python's imports, wherever in a file they stand.

use std::path::{Path, PathBuf};

use super::import::{Import, Node};
use crate::model::text::lines;

/// Stands for every module of a package, any of which `from package import *` may load.
const ANY_MODULE: &str = "*";
/// A name is copied for each of its parents and submodules, so its length must be bounded.
const MAX_NAME_BYTES: usize = 256;

pub(crate) fn node(path: &Path, text: &str) -> Node {
    let folder = path.parent().unwrap_or(path);
    let stem = path.file_stem().unwrap_or_default();
    let module = if stem == "__init__" { folder.to_owned() } else { folder.join(stem) };
    // The stubs of a package `a` may lie in `a-stubs`.
    let module = module.iter().map(|part| part.to_string_lossy());
    let module: PathBuf = module.map(|part| part.trim_end_matches("-stubs").to_owned()).collect();
    Node {
        names: vec![module.with_file_name(ANY_MODULE), module],
        imports: statements(text).iter().flat_map(|it| imports(folder, it)).collect(),
        is_global: stem == "builtins" || stem == "__builtins__",
    }
}

/// The import statements, each on one line and without its brackets.
fn statements(text: &str) -> Vec<String> {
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

fn imports(folder: &Path, statement: &str) -> Vec<Import> {
    let names = |list: &str| -> Vec<String> {
        let names = list.split(',').filter_map(|it| it.split_whitespace().next());
        names.filter(|name| name.len() <= MAX_NAME_BYTES).map(str::to_owned).collect()
    };
    let as_path = |dotted: &str| dotted.split('.').filter(|it| !it.is_empty()).collect::<PathBuf>();
    if let Some(list) = statement.strip_prefix("import ") {
        // `import a.b` binds `a` too.
        let with_parents = |module: PathBuf| {
            let parents = module.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty());
            let parents: Vec<_> = parents.map(|it| Import::MaybeExternal(it.to_owned())).collect();
            parents.into_iter().chain([Import::Dotted(vec![module])])
        };
        return names(list).iter().map(|it| as_path(it)).flat_map(with_parents).collect();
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
    let mut all: Vec<_> = names(list).iter().map(|name| module.join(name)).collect();
    all.insert(0, module);
    vec![if dots > 0 { Import::Local(all) } else { Import::Dotted(all) }]
}
