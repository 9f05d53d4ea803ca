//! Patterns for checkers. The one dialect of globs is globset's, in which only `**` crosses a `/`.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};
use std::{fmt, fs, iter};

use globset::{Glob, GlobBuilder, GlobMatcher, GlobSet};
use parking_lot::Mutex;
use regex::Regex;
use serde::Deserialize;

/// Projects bring patterns of their own, and a daemon outlives many projects.
const MAX_CACHED: usize = 1000;

/// Globs for the last names of a path, such as `tsconfig*.json` or `.cargo/config.toml`.
#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct NameGlobs {
    patterns: Vec<String>,
    /// Compiled at first use and shared by clones, since every hook call loads the catalog.
    #[serde(skip)]
    compiled: Arc<OnceLock<GlobSet>>,
}

impl NameGlobs {
    pub(crate) fn is_match(&self, path: &Path) -> bool {
        self.compiled().is_match(path)
    }

    /// The first pattern that `path` matches.
    pub(crate) fn first_match(&self, path: &Path) -> Option<&str> {
        self.compiled().matches(path).into_iter().min().map(|index| &*self.patterns[index])
    }

    fn compiled(&self) -> &GlobSet {
        self.compiled.get_or_init(|| {
            let globs = self.patterns.iter().map(|pattern| parse(&format!("**/{pattern}")));
            let globs: Result<Vec<_>, _> = globs.collect();
            globs.and_then(GlobSet::new).expect("the globs of servers.toml are tested")
        })
    }
}

impl<'a> FromIterator<&'a Self> for NameGlobs {
    fn from_iter<I: IntoIterator<Item = &'a Self>>(all: I) -> Self {
        let patterns: BTreeSet<_> = all.into_iter().flat_map(|it| it.patterns.clone()).collect();
        Self { patterns: patterns.into_iter().collect(), ..Self::default() }
    }
}

/// Only the patterns, so that a spec's identity does not change when they are compiled.
impl fmt::Debug for NameGlobs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.patterns.fmt(f)
    }
}

fn parse(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

/// Whether the whole of `path` matches. A malformed pattern matches nothing.
pub(crate) fn is_match(pattern: &str, path: impl AsRef<Path>) -> bool {
    static CACHE: Cache<GlobMatcher> = LazyLock::new(Mutex::default);
    let compile = || parse(pattern).ok().map(|glob| glob.compile_matcher());
    with_compiled(&CACHE, pattern, compile, |matcher| matcher.is_match(path))
}

/// Whether a regular expression is found in `text`. One that is malformed matches nothing.
pub(crate) fn is_regex_match(pattern: &str, text: &str) -> bool {
    static CACHE: Cache<Regex> = LazyLock::new(Mutex::default);
    with_compiled(&CACHE, pattern, || Regex::new(pattern).ok(), |regex| regex.is_match(text))
}

type Cache<T> = LazyLock<Mutex<HashMap<String, Option<T>>>>;

fn with_compiled<T>(
    cache: &Cache<T>,
    pattern: &str,
    compile: impl FnOnce() -> Option<T>,
    matches: impl FnOnce(&T) -> bool,
) -> bool {
    let mut cache = cache.lock();
    if cache.len() >= MAX_CACHED {
        cache.clear();
    }
    cache.entry(pattern.to_owned()).or_insert_with(compile).as_ref().is_some_and(matches)
}

/// What exists below `folder` and matches `pattern`, each folder's entries in the order of their
/// names. Only the folders that the pattern leads through are read.
pub(crate) fn matching(folder: &Path, pattern: &str) -> Box<dyn Iterator<Item = PathBuf>> {
    if pattern.is_empty() {
        return Box::new(folder.symlink_metadata().ok().map(|_| folder.to_owned()).into_iter());
    }
    let (name, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
    if !name.contains(['*', '?', '[', '{']) {
        return matching(&folder.join(name), rest);
    }
    let entries = iter::once(folder.to_owned()).flat_map(|folder| {
        let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        entries
    });
    if name == "**" {
        // Links are not followed, since they can lead in a circle.
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let pattern = pattern.to_owned();
        let deeper = folders.flat_map(move |entry| matching(&entry.path(), &pattern));
        return Box::new(matching(folder, rest).chain(deeper));
    }
    let (name, rest) = (name.to_owned(), rest.to_owned());
    let matched = entries.filter(move |entry| is_match(&name, entry.file_name()));
    Box::new(matched.flat_map(move |entry| matching(&entry.path(), &rest)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_globs_match_the_end_of_a_path() {
        let patterns = serde_json::json!(["go.mod", "tsconfig*.json", "*config*/*.json", "*.sln"]);
        let globs: NameGlobs = serde_json::from_value(patterns).unwrap();
        let shown = format!("{globs:?}");
        for (path, expected) in [
            ("go.mod", Some("go.mod")),
            ("/p/[a]\n/go.mod", Some("go.mod")),
            ("/p/ago.mod", None),
            ("/p/go.mod/a", None),
            ("/p/config/tsconfig.base.json", Some("tsconfig*.json")),
            ("/p/tsconfigs/base.json", Some("*config*/*.json")),
            ("/p/tsconfigs/deeper/base.json", None),
            ("/p/a.b.sln", Some("*.sln")),
        ] {
            assert_eq!(globs.first_match(path.as_ref()), expected, "{path}");
            assert_eq!(globs.is_match(path.as_ref()), expected.is_some(), "{path}");
        }
        assert_eq!(format!("{globs:?}"), shown);
    }

    #[test]
    fn a_pattern_matches_a_whole_value_and_a_malformed_one_nothing() {
        assert!(is_match("[~^][7-9]*", "^7.1.0") && !is_match("[~^][7-9]*", "^5.7.0"));
        assert!(is_match("src/**/*.py", "src/a.py") && !is_match("*.py", "src/a.py"));
        assert!(!is_match("[", "["));
    }

    #[test]
    fn matching_finds_files_in_order_below_an_oddly_named_folder() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().join("[id] {a}");
        for file in ["b/x.json", "a/x.json", "a/deep/x.json", "c/y.json", "x.json"] {
            fs::create_dir_all(top.join(file).parent().unwrap()).unwrap();
            fs::write(top.join(file), "").unwrap();
        }
        for (pattern, expected) in [
            ("*/x.json", &["a/x.json", "b/x.json"][..]),
            ("**/x.*", &["x.json", "a/x.json", "a/deep/x.json", "b/x.json"]),
            ("a/deep", &["a/deep"]),
            ("missing/*", &[]),
        ] {
            let expected: Vec<_> = expected.iter().map(|file| top.join(file)).collect();
            assert_eq!(matching(&top, pattern).collect::<Vec<_>>(), expected, "{pattern}");
        }
    }
}
