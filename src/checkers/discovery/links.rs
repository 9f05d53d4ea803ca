//! Which projects of a workspace use which others, read loosely from their text. A link too many
//! costs time, never a result.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use super::node::{is_in_node_modules, split_specifier};
use super::project_file;
use crate::checkers::language;
use crate::checkers::spec::Spec;
use crate::disk;
use crate::model::impact::imports::Imports;
use crate::model::uri::normalize;

#[derive(Default)]
pub(crate) struct Links {
    /// The folders and files that a project's manifests and relative imports point at.
    pub(crate) paths: HashSet<PathBuf>,
    /// The packages and headers that the project imports from elsewhere.
    pub(crate) takes: HashSet<String>,
    /// The names under which other projects can import its files.
    pub(crate) offers: HashSet<String>,
}

impl Links {
    pub(crate) fn of(spec: &Spec, root: &Path, files: &[PathBuf]) -> Self {
        let (mut links, mut owns) = (Self::default(), HashSet::new());
        for file in files {
            let name = offered_name(root, file);
            // Several projects may each have a part of a Python namespace package.
            let is_whole = |name: &String| {
                let folder = file.parent().filter(|_| file.ends_with("__init__.py"));
                language::name(file) != "python"
                    || folder.unwrap_or(file).file_stem() == Some(name.as_ref())
            };
            owns.extend(name.clone().filter(is_whole));
            links.offers.extend(name);
            let has_imports =
                spec.claims(file) && language::linking(file) != Some(language::Linking::Names);
            if has_imports {
                links.read_source(file);
            } else if spec.is_project_file(file) {
                links.read_project_file(spec, file);
            }
        }
        links.takes.retain(|name| !owns.contains(name));
        links
    }

    /// Every format writes a path as one word, so none needs parsing.
    fn read_project_file(&mut self, spec: &Spec, file: &Path) {
        let text = disk::read_text(file).unwrap_or_default();
        let words = text.split(|c: char| c.is_whitespace() || "\"',[]{}()=*".contains(c));
        let quoted = text.lines().flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2));
        let bare = words.chain(quoted).map(|word| {
            ["file:", "link:", "-I"].iter().fold(word, |word, mark| word.trim_start_matches(mark))
        });
        let words: HashSet<_> = bare.filter(|word| !word.is_empty()).collect();
        let paths = words.into_iter().map(|word| beside(file, word)).filter(|path| {
            !is_in_node_modules(path) && (path.is_dir() || (spec.reads(path) && path.is_file()))
        });
        self.paths.extend(paths);
    }

    fn read_source(&mut self, file: &Path) {
        let text = disk::read_text(file).unwrap_or_default();
        for source in Imports::of(&text).sources() {
            match split_specifier(&source).0 {
                "." | ".." => self.paths.insert(beside(file, &source)),
                name => self.takes.insert(name.to_owned()),
            };
        }
        let includes = text.lines().filter_map(|line| {
            line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")
        });
        let headers = includes.filter_map(|rest| rest.split(['"', '<', '>']).nth(1));
        self.takes.extend(headers.filter_map(|path| path.rsplit('/').next()).map(str::to_owned));
    }
}

/// The name by which another project would import this file.
pub(crate) fn offered_name(root: &Path, file: &Path) -> Option<String> {
    let name = match language::name(file) {
        _ if file.ends_with("package.json") => {
            return project_file::read(file)["name"].as_str().map(str::to_owned);
        }
        "python" => {
            let mut parts = file.strip_prefix(root).ok()?.components().map(Component::as_os_str);
            Path::new(parts.find(|part| *part != "src" && *part != "lib")?).file_stem()?
        }
        _ if language::linking(file) == Some(language::Linking::Includes) => file.file_name()?,
        _ => return None,
    };
    name.to_str().map(str::to_owned)
}

fn beside(file: &Path, relative: &str) -> PathBuf {
    normalize(&file.parent().unwrap_or(file).join(relative))
}
