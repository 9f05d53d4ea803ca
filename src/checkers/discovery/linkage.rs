//! What one file imports and declares, in any language, and what a change does to that.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::node::split_specifier;
use crate::checkers::language::{self, Linking};
use crate::disk::{self, Memo};
use crate::model::change_set::{Change, Content};
use crate::model::import_graph::{
    Globals, Import, Names, Node, Takes, all, c, component, javascript, python,
};
use crate::model::interface::Interface;
use crate::model::notebook::{self, Script};
use crate::model::text::Text;

/// More than is ever checked, since one file with unknown imports makes each change concern all files.
const MAX_BYTES: u64 = 8 * disk::MAX_SOURCE_BYTES;

/// The names that a change alters in a file's interface.
#[derive(Clone)]
struct Difference {
    exports: Names,
    members: Names,
}

/// Whether a change is sure to make no difference to any other file. It reads no other.
pub(crate) fn is_contained(path: &Path, change: &Change, infers: bool) -> bool {
    let [Some(before), Some(after)] = nodes(path, change) else { return false };
    let Some(Difference { exports, members }) = difference(path, change, infers) else {
        return false;
    };
    exports.is_empty() && members.is_empty() && !drops_a_package(&before, &[after])
}

/// The changed members whose users [`Imports::dependents`](super::imports::Imports::dependents) leaves out where it does not infer.
pub(crate) fn changed_members(path: &Path, change: &Change) -> Names {
    difference(path, change, false).map(|it| it.members).unwrap_or_default()
}

/// Whether the declarations that a compiler emits could show a change to reach fewer files than its texts do.
pub(crate) fn may_be_narrowed(path: &Path, change: &Change) -> bool {
    let [Some(before), Some(after)] = nodes(path, change) else { return false };
    language::name(path) == "typescript"
        && !javascript::is_declaration(path)
        && [&before, &after].iter().all(|it| it.globals != Globals::All)
        && !drops_a_package(&before, &[after])
        && !changed_names(path, change, true).is_empty()
}

/// Before and after the change. They are kept, like its [`difference`].
pub(super) fn nodes(path: &Path, change: &Change) -> [Option<Arc<Node>>; 2] {
    static KNOWN: Memo<Arc<Node>> = Memo::new();
    [&change.before, &change.after].map(|content| {
        let text = content.text().map(|text| &**text);
        (*content != Content::Absent)
            .then(|| KNOWN.of(&(path, text), || Arc::new(node(path, text))))
    })
}

pub(super) fn changed_names(path: &Path, change: &Change, infers: bool) -> Names {
    difference(path, change, infers).map_or_else(all, |it| it.exports)
}

/// `None` if either side has no text. It is kept, since each checker needs it several times for an edit.
fn difference(path: &Path, change: &Change, infers: bool) -> Option<Difference> {
    static KNOWN: Memo<Option<Difference>> = Memo::new();
    let read = |content: &Content| match content {
        Content::Absent => Some(Interface::default()),
        content => Some(interface(path, content.text()?, infers)),
    };
    KNOWN.of(&(path, change.before.id(), change.after.id(), infers), || {
        let (old, new) = (read(&change.before)?, read(&change.after)?);
        Some(Difference { exports: old.changes(&new), members: old.changed_members(&new) })
    })
}

pub(super) fn interface(path: &Path, text: &str, infers: bool) -> Interface {
    match language::name(path) {
        "python" => Interface::of_python(text, infers),
        // What a script declares is seen without being exported.
        "typescript" if javascript::globals(path, text) == Globals::All => Interface::opaque(text),
        "typescript" if javascript::is_declaration(path) => {
            Interface::of_typescript_declarations(text)
        }
        "typescript" => Interface::of_typescript(text),
        // Nothing can import it.
        "notebook" => Interface::default(),
        "java" | "csharp" => Interface::of_classes(text),
        "php" if !infers => Interface::of_classes(text),
        _ => Interface::opaque(text),
    }
}

/// A package may bring global declarations, which go with its last import. Importing a module of
/// Node.js loads nothing.
pub(super) fn drops_a_package(before: &Node, others: &[Arc<Node>]) -> bool {
    let kept: HashSet<_> = others.iter().flat_map(|node| packages(node)).collect();
    packages(before).any(|it| !kept.contains(it) && !it.starts_with("node:"))
}

/// A binary file, such as a video that ends in `.ts`, imports nothing.
pub(super) fn saved_node(path: &Path) -> Node {
    let bytes = disk::read_at_most(path, MAX_BYTES).ok();
    node(path, bytes.map(|it| Text::decode(&it).unwrap_or_default()).as_deref())
}

/// Of a file whose text is not known, or of another language, nothing can be ruled out.
pub(super) fn node(path: &Path, text: Option<&str>) -> Node {
    match (language::linking(path), text) {
        (Some(Linking::Names), _) | (_, None) => {
            let imports = vec![(Import::Local(Vec::new()), Takes::Unknown)];
            Node { globals: Globals::All, imports, ..Node::default() }
        }
        (Some(Linking::Imports), Some(text)) if language::name(path) == "python" => {
            python::node(path, text)
        }
        (Some(Linking::Imports), Some(text)) if notebook::is_one(path) => {
            python::node(path, &Script::of(text).unwrap_or_default().text)
        }
        (Some(Linking::Imports), Some(text)) if language::is_a_component(path) => {
            component::node(path, text)
        }
        (Some(Linking::Imports), Some(text)) => javascript::node(path, text),
        (Some(Linking::Includes) | None, Some(text)) => c::node(path, text),
    }
}

pub(super) fn packages(node: &Node) -> impl Iterator<Item = &str> {
    node.imports.iter().filter_map(|(import, _)| match import {
        Import::Package(specifier) => Some(split_specifier(specifier).0),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::change_set::change_set;

    #[test]
    fn a_binary_or_oversized_source_has_only_the_imports_that_it_writes() {
        let folder = tempfile::tempdir().unwrap();
        let bundle = format!("import './a';\n{}", " ".repeat(9 << 20));
        for (bytes, imports) in [(&b"G@\0\x10\xff"[..], 0), (bundle.as_bytes(), 1)] {
            let path = folder.path().join("b.ts");
            std::fs::write(&path, bytes).unwrap();
            let node = saved_node(&path);
            assert_eq!((node.imports.len(), node.names.is_empty()), (imports, false));
        }
    }

    #[test]
    fn a_dropped_import_concerns_other_files_only_if_it_may_have_brought_globals() {
        for (module, expected) in [("vitest", false), ("node:test", true)] {
            let before = format!("import {{ it }} from '{module}';\nexport {{}};\n");
            let changes = change_set(&[("/a.ts", &before, "export {};\n")]);
            let (path, change) = changes.first_key_value().unwrap();
            assert_eq!(is_contained(path, change, true), expected, "{module}");
        }
    }
}
