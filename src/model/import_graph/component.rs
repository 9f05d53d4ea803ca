//! The imports of a Vue, Svelte or Astro file.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::import::{Globals, Node, Takes};
use super::javascript;

pub(crate) fn node(path: &Path, text: &str) -> Node {
    static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"<script\b[^>]*\ssrc\s*=\s*["']([^"']+)"#).expect("the pattern is valid")
    });
    let mut node = javascript::node(path, text);
    let scripts = SCRIPT.captures_iter(text).filter_map(|it| it.get(1)).map(|it| it.as_str());
    let folder = path.parent().unwrap_or(path);
    let implied = scripts.chain(is_of_a_route(path).then_some("./$types"));
    node.imports.extend(implied.map(|it| (javascript::import(folder, it), Takes::Unknown)));
    // It is a module even if it imports and exports nothing.
    let is_ambient = ["declare global", "declare module"].iter().any(|it| text.contains(it));
    Node { globals: if is_ambient { Globals::Blocks } else { Globals::None }, ..node }
}

/// SvelteKit gives a route's component the types of what the route's scripts load.
pub(crate) fn is_of_a_route(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('+'))
}
