//! Finds the import that a Python name lacks, from the project's own imports and declarations.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::model::comments::without_comments;
use crate::model::declaration::declares;
use crate::model::details::TextEdit;
use crate::model::import_graph::python::statements;
use crate::model::position::{Position, one_based};
use crate::model::text::{Text, lines};

/// `import ITEM`, or `from MODULE import ITEM`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Import {
    /// Absolute.
    module: Option<String>,
    item: String,
}

/// The edits of `path` that would each import `name`. `others` are the project's files that mention it.
pub(super) fn imports(
    name: &str,
    (path, text): (&Path, &str),
    others: &[(PathBuf, Text)],
    is_a_package: &dyn Fn(&Path) -> bool,
) -> Vec<TextEdit> {
    let (mut used, mut declared) = (BTreeMap::<_, usize>::new(), Vec::new());
    for (other, text) in others.iter().filter(|it| it.0 != path) {
        let package = package_of(other, is_a_package);
        for import in statements(text).iter().filter_map(|it| binding(it, name, &package)) {
            *used.entry(import).or_default() += 1;
        }
        let is_declaration =
            |line: &String| !line.starts_with([' ', '\t']) && declares(line, name).is_some();
        if without_comments(text, "#").iter().any(is_declaration) {
            let stem = other.file_stem().map(|it| it.to_string_lossy().into_owned());
            let module = [package, Vec::from_iter(stem.filter(|it| it != "__init__"))].concat();
            declared.push(Import { module: Some(module.join(".")), item: name.to_owned() });
        }
    }
    // With one declaration, all its imports mean the same, and the project's habit decides.
    let habit =
        used.iter().max_by_key(|it| it.1).filter(|_| declared.len() == 1).map(|it| it.0.clone());
    let mut all = habit.map_or_else(|| used.into_keys().collect(), |it| vec![it]);
    if all.is_empty() {
        all = declared;
    }
    if all.is_empty() && text.contains(&format!("{name}.")) {
        all.push(Import { module: None, item: name.to_owned() });
    }
    let package = package_of(path, is_a_package);
    all.iter().map(|it| added(it, path, text, &package)).collect()
}

/// The names of the packages around a file, the outermost first.
fn package_of(path: &Path, is_a_package: &dyn Fn(&Path) -> bool) -> Vec<String> {
    let folders = path.ancestors().skip(1).take_while(|it| is_a_package(it));
    let mut names: Vec<_> =
        folders.filter_map(|it| Some(it.file_name()?.to_str()?.to_owned())).collect();
    names.reverse();
    names
}

/// The part of a statement in `package` that binds `name`.
fn binding(statement: &str, name: &str, package: &[String]) -> Option<Import> {
    let (module, list) = match statement.strip_prefix("from ") {
        Some(rest) => {
            rest.split_once(" import ").map(|(module, list)| (Some(module.trim()), list))?
        }
        None => (None, statement.strip_prefix("import ")?),
    };
    let mut items = list.split(',').map(|it| it.split_whitespace().collect::<Vec<_>>());
    let item = items.find(|words| words.last() == Some(&name))?.join(" ");
    let module = match module {
        Some(module) => Some(absolute(module, package)?),
        None => None,
    };
    Some(Import { module, item })
}

fn absolute(module: &str, package: &[String]) -> Option<String> {
    let rest = module.trim_start_matches('.');
    let Some(up) = (module.len() - rest.len()).checked_sub(1) else {
        return Some(module.to_owned());
    };
    let base = package.get(..package.len().checked_sub(up)?).filter(|it| !it.is_empty())?;
    Some(format!("{}.{rest}", base.join(".")).trim_end_matches('.').to_owned())
}

/// Adds to a line that imports from the same module, or else after the imports with which the file begins.
fn added(
    Import { module, item }: &Import,
    path: &Path,
    text: &str,
    package: &[String],
) -> TextEdit {
    let (all, code) = (lines(text), without_comments(text, "#"));
    let insert = |line, column, text: String| {
        let at = Position::new(one_based(line), one_based(column));
        TextEdit::new(path, at, at, text)
    };
    let (mut end, mut is_open, mut is_relative) = (None, false, false);
    for (index, line) in code.iter().enumerate().filter(|it| !it.1.trim().is_empty()) {
        if !is_open && !line.starts_with("import ") && !line.starts_with("from ") {
            end = end.or(Some(index));
            break;
        }
        is_open = (is_open || line.contains('(')) && !line.contains(')');
        (end, is_relative) = (Some(index + 1), is_relative || line.starts_with("from ."));
        let source = line.strip_prefix("from ").and_then(|it| it.split_once(" import "));
        let is_plain = all[index].starts_with(line) && !line.contains(['(', '*', '\\', ';']);
        if let Some((source, list)) = source.filter(|_| is_plain && module.is_some())
            && absolute(source, package) == *module
        {
            let later = list.split(", ").find(|it| *it > item.as_str());
            let column =
                |rest: &str| line[..rest.as_ptr().addr() - line.as_ptr().addr()].chars().count();
            return match later {
                Some(later) => insert(index, column(later), format!("{item}, ")),
                None => insert(index, line.trim_end().chars().count(), format!(", {item}")),
            };
        }
    }
    let statement = match module {
        Some(module) => {
            let own = module
                .strip_prefix(&package.join("."))
                .filter(|it| is_relative && it.starts_with('.'));
            format!("from {} import {item}", own.unwrap_or(module))
        }
        None => format!("import {item}"),
    };
    insert(end.unwrap_or(0), 0, statement + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::edits::apply;

    fn imported(text: &str, others: &[(&str, &str)]) -> Vec<String> {
        let others: Vec<_> =
            others.iter().map(|&(path, text)| (path.into(), text.into())).collect();
        let edits = imports("f", ("/p/a.py".as_ref(), text), &others, &|it| it.starts_with("/p"));
        edits.iter().map(|it| apply(text, [it]).unwrap().into()).collect()
    }

    #[test]
    fn an_import_follows_the_projects_habit_and_joins_its_modules_line() {
        let (declared, passed_on) =
            (("/p/q/b.py", "def f(): ..."), ("/p/q/c.py", "from . import (\n  f)"));
        assert_eq!(
            imported("'''Doc.'''\nf()", &[declared]),
            ["'''Doc.'''\nfrom p.q.b import f\nf()"]
        );
        assert_eq!(
            imported("from . import x\nf()", &[declared, passed_on]),
            ["from . import x\nfrom .q import f\nf()"]
        );
        assert_eq!(
            imported("from .q.b import e, g\nf()", &[declared]),
            ["from .q.b import e, f, g\nf()"]
        );
        assert_eq!(imported("f.x", &[("/t.py", "import far as f, os")]), ["import far as f\nf.x"]);
        assert_eq!(imported("f.x", &[]), ["import f\nf.x"]);
        assert_eq!(imported("f()", &[declared, ("/p/d.py", "f = 1")]).len(), 2);
    }
}
