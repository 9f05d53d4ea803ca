//! The includes of C and C++, by file name alone and whatever condition they stand under.

use std::path::{Path, PathBuf};

use super::import::{Import, Node, Takes};
use crate::model::text::lines;

pub(crate) fn node(path: &Path, text: &str) -> Node {
    let includes = lines(text).into_iter().filter_map(include);
    let imports = includes.map(|it| (it, Takes::Unknown)).collect();
    Node { names: vec![path.to_owned()], imports, ..Node::default() }
}

fn include(line: &str) -> Option<Import> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    let words = ["include_next", "include", "import"];
    let operand = words.iter().find_map(|word| directive.strip_prefix(word))?.trim_start();
    let name = operand.split(['"', '<', '>']).nth(1).and_then(|it| it.rsplit(['/', '\\']).next());
    Some(match name.map(PathBuf::from) {
        Some(name) if operand.starts_with('<') => Import::MaybeExternal(name),
        // Without a name it is a macro, which may stand for any file.
        name => Import::Local(Vec::from_iter(name)),
    })
}
