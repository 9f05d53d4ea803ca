//! The files that a project gives to a checker, by its commands and by the checker's configuration.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::checkers::discovery::marker::{Marker, upward};
use crate::checkers::discovery::tooling::{Invocation, UNKNOWN};
use crate::checkers::glob::{is_match, is_regex_match};
use crate::checkers::spec::Spec;
use crate::lsp::decode::items;
use crate::model::uri::normalize;

/// By default it has every file.
#[derive(Default)]
pub(crate) struct Coverage {
    /// One for each command. A file needs only one of them.
    selections: Vec<Selection>,
    /// What the configuration includes, which counts where a command names no paths.
    included: Vec<Pattern>,
    excluded: Vec<Pattern>,
}

/// The files that one command names.
pub(super) struct Selection {
    folder: PathBuf,
    paths: Vec<Pattern>,
    only: Vec<String>,
    except: Vec<Pattern>,
}

/// It applies to paths relative to its folder.
enum Pattern {
    /// A file, or a folder with all that is below it.
    Path(PathBuf),
    Glob(PathBuf, String),
    Regex(PathBuf, String),
}

impl Coverage {
    pub(super) fn new(
        spec: &Spec,
        selections: Vec<Selection>,
        root: &Path,
        workspace: &Path,
    ) -> Self {
        let adoption = &spec.adoption;
        // Only the nearest configuration counts, and it need not have these keys.
        let configured = spec.configured_by.as_ref();
        let nearest = upward(root, workspace).find_map(|it| configured?.find_in(it));
        let listed = |key: &Marker| {
            let found = key.find_in(&nearest.as_ref()?.folder)?;
            Some(strings(&found.value?).map(|it| (found.folder.clone(), it)).collect::<Vec<_>>())
        };
        let included = adoption.include.iter().filter_map(listed).flatten();
        let included = included.flat_map(|(folder, list)| {
            list.split([',', '\n'])
                .filter_map(|it| Pattern::named(&folder, it.trim()))
                .collect::<Vec<_>>()
        });
        let excluded = adoption.exclude.iter().filter_map(listed).flatten();
        let excluded =
            excluded.filter_map(|(folder, text)| Pattern::excluded(spec, &folder, &text));
        Self { selections, included: included.collect(), excluded: excluded.collect() }
    }

    pub(crate) fn has(&self, file: &Path) -> bool {
        let is_in = |patterns: &[Pattern]| patterns.iter().any(|it| it.matches(file));
        let is_included = self.included.is_empty() || is_in(&self.included);
        let is_selected = |it: &Selection| {
            let matches = |regex: &String| is_regex_match(regex, &relative(file, &it.folder));
            (if it.paths.is_empty() {
                is_included && file.starts_with(&it.folder)
            } else {
                is_in(&it.paths)
            }) && it.only.iter().all(matches)
                && !is_in(&it.except)
        };
        let by_commands = self.selections.iter().any(is_selected);
        (by_commands || (self.selections.is_empty() && is_included)) && !is_in(&self.excluded)
    }
}

impl Selection {
    /// `None` if the command is about another part of the workspace than `root`.
    pub(super) fn new(
        spec: &Spec,
        run: &Invocation,
        (operands, excluded): (&[String], &[String]),
        root: &Path,
    ) -> Option<Self> {
        let is_source = |it: &Pattern| !matches!(it, Pattern::Path(path) if path.is_file() && !spec.claims(path));
        // The value of an unknown option can look like a path, as that of a cache folder does.
        let is_hidden =
            |word: &&String| word.starts_with('.') && word[1..].starts_with(char::is_alphabetic);
        let named = operands
            .iter()
            .filter(|it| !is_hidden(it))
            .filter_map(|it| Pattern::named(&run.folder, it));
        let is_known = !operands.iter().any(|word| word.contains(UNKNOWN));
        let paths: Vec<_> = named.filter(|it| is_known && is_source(it)).collect();
        let overlaps = |path: &Path| path.starts_with(root) || root.starts_with(path);
        let is_marked = || spec.root_markers.iter().any(|it| it.find_in(&run.folder).is_some());
        let names_root =
            || run.words.iter().any(|word| word.contains(&relative(root, &run.folder)));
        let is_of_an_outer_root = spec.adoption.skips_inner_roots
            && !run.folder.starts_with(root)
            && is_marked()
            && !names_root();
        let is_about_root = overlaps(&run.folder)
            && !is_of_an_outer_root
            && (paths.is_empty()
                || paths.iter().any(|it| !matches!(it, Pattern::Path(it) if !overlaps(it))));
        let Invocation { folder, only, except, .. } = run.clone();
        let by_hook = except.into_iter().map(|regex| Pattern::Regex(folder.clone(), regex));
        let except = by_hook
            .chain(excluded.iter().filter_map(|it| Pattern::excluded(spec, &folder, it)))
            .collect();
        is_about_root.then_some(Self { folder, paths, only, except })
    }

    /// Whether it names nothing outside `folder`.
    pub(super) fn stays_in(&self, folder: &Path) -> bool {
        self.paths.iter().all(|it| matches!(it, Pattern::Path(path) if path.starts_with(folder)))
    }
}

impl Pattern {
    /// For a glob, a path, a Python module or a Go package pattern. `None` if it names nothing.
    fn named(folder: &Path, name: &str) -> Option<Self> {
        let name = name.trim_start_matches("$MYPY_CONFIG_FILE_DIR/").trim_end_matches("/...");
        if name.contains(['*', '{']) {
            let glob = name.trim_start_matches("./").trim_end_matches('/');
            return Some(Self::Glob(folder.to_owned(), glob.to_owned()));
        }
        let module = name.replace('.', "/");
        let as_module =
            ["", "src/"].into_iter().filter(|_| !name.starts_with('.') && !name.contains('/'));
        let as_module =
            as_module.flat_map(|top| ["", ".py"].map(|end| format!("{top}{module}{end}")));
        let mut paths =
            [name.to_owned()].into_iter().chain(as_module).map(|it| normalize(&folder.join(it)));
        paths.find(|path| !name.is_empty() && path.exists()).map(Self::Path)
    }

    fn excluded(spec: &Spec, folder: &Path, text: &str) -> Option<Self> {
        if spec.adoption.excludes_by_regex {
            return Some(Self::Regex(folder.to_owned(), text.trim().to_owned()));
        }
        Self::named(folder, text)
    }

    fn matches(&self, file: &Path) -> bool {
        match self {
            Self::Path(path) => file.starts_with(path),
            Self::Glob(folder, glob) => {
                Path::new(&relative(file, folder)).ancestors().any(|part| is_match(glob, part))
            }
            Self::Regex(folder, regex) => is_regex_match(regex, &relative(file, folder)),
        }
    }
}

fn relative(file: &Path, folder: &Path) -> String {
    let parts = file.strip_prefix(folder).unwrap_or(file).iter().map(|it| it.to_string_lossy());
    parts.collect::<Vec<_>>().join("/")
}

fn strings(value: &Value) -> impl Iterator<Item = String> {
    items(value).iter().chain([value]).filter_map(Value::as_str).map(str::to_owned)
}
