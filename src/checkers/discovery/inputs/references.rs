//! How a file of each language names others, and by which names it is known.

use std::path::{Component, Path, PathBuf};

use crate::checkers::discovery::linkage::node;
use crate::checkers::language;
use crate::checkers::language::is_imported_by_name;
use crate::disk;
use crate::model::embedded::{self, Embedded};
use crate::model::import_graph::Import;
use crate::model::uri::normalize;

#[derive(PartialEq, Eq)]
pub(super) enum Reference {
    /// Each file with a name that ends in one of these.
    Names(Vec<PathBuf>),
    /// See [`Embedded::Pattern`].
    Pattern(PathBuf),
    Package(String),
}

pub(super) fn references(path: &Path) -> Vec<Reference> {
    let text = || disk::read_text(path).unwrap_or_default();
    let of_embedded = |embedded| match embedded {
        Embedded::Pattern(pattern) => Reference::Pattern(pattern),
        Embedded::Name(name) => {
            let end = name.components().filter(|it| matches!(it, Component::Normal(_)));
            Reference::Names(vec![normalize(&path.with_file_name(&name)), end.collect()])
        }
    };
    match language::name(path) {
        "rust" => embedded::in_rust(path, &text()).into_iter().map(of_embedded).collect(),
        "go" => embedded::in_go(path, &text()).into_iter().map(of_embedded).collect(),
        _ if is_imported_by_name(path) => {
            let imports = node(path, Some(&text())).imports.into_iter();
            imports.flat_map(|(import, _)| of_import(path, import)).collect()
        }
        _ => Vec::new(),
    }
}

fn of_import(path: &Path, import: Import) -> Vec<Reference> {
    // A bundler may take styles and images, but a type checker reads only JSON.
    let is_asset = |name: &PathBuf| {
        !matches!(language::name(path), "c" | "cpp" | "python")
            && name.is_absolute()
            && !matches!(language::name(name), "json" | "typescript" | "javascript")
            && name.is_file()
    };
    match import {
        Import::Source(_) => Vec::new(),
        Import::Local(names) if names.iter().any(is_asset) => Vec::new(),
        Import::Package(specifier) => {
            // It may begin with an alias for a folder.
            let rest = specifier
                .split_once('/')
                .map(|(_, it)| PathBuf::from(it))
                .filter(|it| it.iter().count() > 1);
            rest.map(|it| Reference::Names(vec![it]))
                .into_iter()
                .chain([Reference::Package(specifier)])
                .collect()
        }
        import => vec![Reference::Names(import.names().into_iter().map(Path::to_owned).collect())],
    }
}

pub(super) fn names_of(path: &Path) -> Vec<PathBuf> {
    let mut names = if is_imported_by_name(path) { node(path, Some("")).names } else { Vec::new() };
    names.retain(|it| !it.ends_with("*"));
    if names.is_empty() { vec![path.to_owned()] } else { names }
}

/// Whether its compiler may read it without any source naming it by its path.
pub(super) fn is_read_by_folder(path: &Path) -> bool {
    matches!(language::name(path), "rust" | "go")
}
