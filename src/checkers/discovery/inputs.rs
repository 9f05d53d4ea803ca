//! *Inputs* are the files that a compiler reads because a source names them, though they are none of the project's
//! sources: imported JSON, included text, generated code that git ignores, the declarations of packages.
//!
//! They are found in the sources' text, since an input can change before any checker has run. A build
//! that lists what it has read adds to them.

mod declarations;
mod references;

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use self::declarations::Declarations;
use self::references::{Reference, is_read_by_folder, names_of, references};
use super::node::is_in_node_modules;
use crate::checkers::{glob, language};
use crate::disk::ChangeKind;
use crate::files::{Revision, Tracker};

/// Reading more would hold up a call for seconds.
const MAX_SOURCES: usize = 20_000;
/// A package's file that names more only passes on what the package was published with.
const MAX_REFERENCES_IN_A_PACKAGE: usize = 8;

#[derive(Default)]
pub(crate) struct Inputs {
    /// Each input, with the sources and other inputs that name it. One that is gone stays, since its going is a change too.
    named_by: HashMap<PathBuf, BTreeSet<PathBuf>>,
    /// What each file names, as of `revision`.
    references: HashMap<PathBuf, Vec<Reference>>,
    revision: Option<Revision>,
    declarations: Declarations,
}

impl Inputs {
    /// The sources that read any of `paths`, directly or through other inputs.
    pub(crate) fn readers<'a, 'path>(
        &'a self,
        paths: impl IntoIterator<Item = &'path Path>,
    ) -> impl Iterator<Item = &'a PathBuf> {
        let mut pending: Vec<_> =
            paths.into_iter().filter_map(|it| self.named_by.get(it)).map(BTreeSet::iter).collect();
        let mut seen = HashSet::new();
        std::iter::from_fn(move || {
            loop {
                let Some(file) = pending.last_mut()?.find(|it| seen.insert(*it)) else {
                    pending.pop();
                    continue;
                };
                // A file that is read without being named counts as its own reader.
                match self.named_by.get(file).filter(|it| !it.contains(file)) {
                    Some(others) => pending.push(others.iter()),
                    None => return Some(file),
                }
            }
        })
    }

    /// Takes inputs, each with a source that reads it.
    pub(crate) fn add(&mut self, all: impl IntoIterator<Item = (PathBuf, PathBuf)>) {
        for (input, reader) in all {
            self.named_by.entry(input).or_default().insert(reader);
        }
    }

    /// Catches up with the tracker, and has that follow all inputs. `changed` files may be gone.
    pub(crate) fn update(&mut self, tracker: &mut Tracker, root: &Path, changed: &[PathBuf]) {
        let has_other_packages = self.declarations.are_outdated();
        if has_other_packages {
            self.declarations = Declarations::default();
        }
        if self.forget_what_changed(tracker) || has_other_packages {
            self.search(tracker, root, changed);
        }
        tracker.follow(self.named_by.keys().filter(|it| it.starts_with(root)));
    }

    /// Returns whether any name may now lead elsewhere.
    fn forget_what_changed(&mut self, tracker: &Tracker) -> bool {
        let earlier = self.revision.replace(tracker.revision());
        let Some(changes) = earlier.and_then(|it| tracker.changes_since(it)) else {
            self.references.clear();
            return true;
        };
        let mut is_outdated = false;
        for change in changes {
            if change.kind != ChangeKind::Modified {
                is_outdated = true;
                if language::name(&change.path) == "typescript"
                    && change.path.to_string_lossy().contains(".d.")
                {
                    self.declarations = Declarations::default();
                }
            }
            if let Some(known) = self.references.get_mut(&change.path) {
                is_outdated |= std::mem::replace(known, references(&change.path)) != *known;
            }
        }
        is_outdated
    }

    /// Follows the names in each source, and on through the inputs that they lead to.
    fn search(&mut self, tracker: &Tracker, root: &Path, changed: &[PathBuf]) {
        let (sources, data): (Vec<_>, Vec<_>) =
            tracker.files_under(root).partition(|it| language::is_code(it));
        let generated = || tracker.ignored_files().filter(|it| language::is_code(it));
        self.add(generated().filter(|it| is_read_by_folder(it)).map(|it| (it.clone(), it.clone())));
        if sources.is_empty() || sources.len() > MAX_SOURCES {
            return;
        }
        let gone = changed.iter().filter(|it| !language::is_code(it));
        let data: BTreeSet<_> = data.into_iter().chain(gone).collect();
        let targets = Names::of(data.iter().copied().chain(generated()));
        let own = std::cell::LazyCell::new(|| Names::of(sources.iter().copied()));
        let (mut reached, mut edges): (HashSet<_>, _) = (HashSet::new(), Vec::new());
        let is_a_source = |path: &PathBuf| sources.binary_search(&path).is_ok();
        let mut pending: VecDeque<_> = sources.iter().copied().cloned().collect();
        while let Some(file) = pending.pop_front() {
            let all = self.references.entry(file.clone()).or_insert_with_key(|it| references(it));
            let is_in_a_package = is_in_node_modules(&file);
            for reference in
                all.iter().filter(|_| !is_in_a_package || all.len() <= MAX_REFERENCES_IN_A_PACKAGE)
            {
                let mut found = match reference {
                    Reference::Pattern(pattern) => matching(&data, pattern),
                    Reference::Names(names) => targets.find(names),
                    Reference::Package(specifier) => self.declarations.of_package(&file, specifier),
                };
                if let Reference::Names(names) = reference {
                    // A build may leave a copy of a source, which nothing reads.
                    found.retain(|it| !language::is_code(it) || own.find(names).is_empty());
                    if found.is_empty() {
                        found.extend(self.declarations.unlisted(&file, names, is_in_a_package));
                    }
                }
                for input in found.into_iter().filter(|it| !is_a_source(it) && *it != file) {
                    let is_new = language::is_code(&input) && reached.insert(input.clone());
                    pending.extend(is_new.then(|| input.clone()));
                    edges.push((input, file.clone()));
                }
            }
        }
        self.named_by.retain(|input, _| !is_a_source(input));
        self.add(edges);
    }
}

/// Files by the last part of each of their names.
struct Names<'a>(HashMap<OsString, Vec<(PathBuf, &'a PathBuf)>>);

impl<'a> Names<'a> {
    fn of(files: impl Iterator<Item = &'a PathBuf>) -> Self {
        let mut all = HashMap::<_, Vec<_>>::new();
        for (name, file) in
            files.flat_map(|file| names_of(file).into_iter().map(move |it| (it, file)))
        {
            all.entry(name.file_name().unwrap_or_default().to_owned())
                .or_default()
                .push((name, file));
        }
        Self(all)
    }

    /// Those with a name that ends in one of these.
    fn find(&self, names: &[PathBuf]) -> Vec<PathBuf> {
        let with = |name: &PathBuf| {
            let alike = name.file_name().and_then(|it| self.0.get(it)).into_iter().flatten();
            alike
                .filter(|(full, _)| full.ends_with(name))
                .map(|(_, file)| (*file).clone())
                .collect::<Vec<_>>()
        };
        names.iter().flat_map(with).collect()
    }
}

fn matching(files: &BTreeSet<&PathBuf>, pattern: &Path) -> Vec<PathBuf> {
    let is_plain = |it: &&Path| !it.to_string_lossy().contains(['*', '?']);
    let folder = pattern.ancestors().find(is_plain).unwrap_or(pattern).to_owned();
    let rest = pattern.strip_prefix(&folder).unwrap_or(pattern).to_string_lossy();
    let fits = |file: &&&PathBuf| {
        let inside = file.strip_prefix(&folder).unwrap_or(file);
        rest.is_empty() || inside.ancestors().any(|it| glob::is_match(&rest, it))
    };
    let below = files.range::<&PathBuf, _>(&folder..).take_while(|it| it.starts_with(&folder));
    below.filter(fits).map(|it| (*it).clone()).collect()
}
