//! The problems that a session knows of in one checker's files: which are its own, which it has
//! been told of, and which are out of sight behind another error.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::timeline::Revision;
use crate::model::diagnostic::Diagnostic;
use crate::model::line_diff::LineDiff;
use crate::model::matching::{is_plainly_fixed, pair};
use crate::model::report::Cause;
use crate::model::text::Text;
use crate::workspace::compare::{Compared, Comparison, Tie};

/// Counts a session's edits.
pub(super) type Step = u64;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    files: BTreeMap<PathBuf, Vec<Page>>,
    /// The last step that removed an old error which may have hidden other old ones.
    unmasked_at: Option<Step>,
}

/// Entries whose positions refer to one text.
#[derive(Clone, Serialize, Deserialize)]
struct Page {
    text: Text,
    entries: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) diagnostic: Diagnostic,
    /// `None` for a problem that is not this session's.
    pub(super) cause: Option<Cause>,
    pub(super) telling: Telling,
    /// Whether it has sent the agent back at the end of a turn.
    pub(super) has_blocked: bool,
    /// The revision at which it was last found. `None` once it has been saved and loaded.
    #[serde(skip)]
    pub(super) revision: Option<Revision>,
    is_hidden: bool,
    masks: bool,
    pub(super) since: Step,
    pub(super) last_seen: Step,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Telling {
    Pending,
    /// The agent knows of it, or could, so its end is news.
    Told,
    /// Neither it nor its end is mentioned.
    Silent,
}

/// Which changes a comparison took out.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    /// The steps that made them.
    pub(super) first: Step,
    pub(super) last: Step,
    /// The cause of what is new.
    pub(super) cause: Cause,
    /// Whether this is the first look at a single edit, rather than a sweep after some.
    pub(super) is_first_look: bool,
    /// Whether what was there without the changes predates the session's unchecked edits too. If
    /// not, the agent may never have heard of it, and its end is no news.
    pub(super) counts_old: bool,
}

/// An entry that a check no longer finds.
struct Missing {
    path: PathBuf,
    text: Text,
    entry: Entry,
    /// Whether its own line was rewritten, which is how problems are usually fixed.
    was_rewritten: bool,
    is_in_gap: bool,
}

impl Ledger {
    /// Takes in a comparison, and returns the problems that are now known to be fixed.
    pub(super) fn absorb(&mut self, comparison: &Comparison, scope: Scope) -> Vec<Entry> {
        let mut missing = Vec::new();
        let followed: Vec<_> =
            comparison.files.iter().map(|file| self.follow(file, scope, &mut missing)).collect();
        let unmasks = |gone: &Missing| {
            gone.entry.masks
                && gone.entry.cause.is_none()
                && !gone.entry.is_hidden
                && !gone.is_in_gap
        };
        if missing.iter().any(unmasks) {
            self.unmasked_at = self.unmasked_at.max(Some(scope.last));
        }
        for (file, known) in comparison.files.iter().zip(followed) {
            self.enter(file, known, scope, comparison.revision);
        }
        let mut fixed = Vec::new();
        for gone in missing {
            if gone.is_in_gap || self.may_hide(&gone) {
                self.push(gone.path, gone.text, Entry { is_hidden: true, ..gone.entry });
            } else {
                fixed.push(gone.entry);
            }
        }
        fixed
    }

    /// For each current problem of a file, the entry that it continues. The others go to `missing`.
    fn follow(
        &mut self,
        file: &Compared,
        scope: Scope,
        missing: &mut Vec<Missing>,
    ) -> Vec<Option<Entry>> {
        let mut pages = self.files.remove(&file.path).unwrap_or_default();
        if let Some(earlier) = &file.earlier {
            let old = reconcile(
                &mut pages,
                &earlier.sighting.text,
                &earlier.sighting.diagnostics,
                scope,
                earlier.is_exact,
            );
            // First, so that of two equal problems the one that remains is the old one.
            pages.insert(0, old);
            let hidden = earlier.hidden.diagnostics.iter().map(|old| Entry {
                is_hidden: true,
                last_seen: 0,
                ..Entry::old(old, scope)
            });
            pages.push(Page { text: earlier.hidden.text.clone(), entries: hidden.collect() });
        }
        let mut known = vec![None; file.now.diagnostics.len()];
        for page in pages.into_iter().filter(|page| !page.entries.is_empty()) {
            let diff = LineDiff::new(&page.text, &file.now.text);
            let open: Vec<_> = (0..known.len()).filter(|&index| known[index].is_none()).collect();
            let later: Vec<_> = open.iter().map(|&index| &file.now.diagnostics[index]).collect();
            let pairs = pair(&page.diagnostics(), &later, &diff);
            let mut entries: Vec<_> = page.entries.iter().cloned().map(Some).collect();
            for (index, paired) in open.into_iter().zip(pairs) {
                known[index] = paired.and_then(|paired| entries[paired].take());
            }
            let gone = entries.into_iter().flatten().map(|entry| Missing {
                path: file.path.clone(),
                text: page.text.clone(),
                // That one of its own has become another is news that cannot wait.
                was_rewritten: is_plainly_fixed(
                    &entry.diagnostic,
                    &diff,
                    if entry.cause.is_some() { &[] } else { &file.now.diagnostics },
                ),
                is_in_gap: file.gap.is_some(),
                entry,
            });
            // Such a gap may never close, and an error that is written again must be told again.
            let is_lasting = file.gap.as_ref().is_some_and(|gap| gap.is_lasting);
            missing.extend(gone.filter(|gone| !(is_lasting && gone.was_rewritten)));
        }
        known
    }

    /// Writes down a file's current problems.
    fn enter(
        &mut self,
        file: &Compared,
        known: Vec<Option<Entry>>,
        scope: Scope,
        revision: Revision,
    ) {
        let is_exact = file.earlier.as_ref().is_some_and(|earlier| earlier.is_exact);
        let is_certain = is_exact && self.unmasked_at.is_none_or(|step| step < scope.first);
        for ((found, known), &tie) in file.now.diagnostics.iter().zip(known).zip(&file.ties) {
            // What was thought hidden had been fixed, if this very edit took away what it names.
            let is_back = is_exact && scope.is_first_look && tie == Tie::NamesALoss;
            let is_explained = tie != Tie::None;
            let entry = match known.filter(|entry| !(entry.is_hidden && is_back)) {
                // A sweep takes in earlier edits, whose lines the first look knew nothing of.
                Some(own @ Entry { cause: Some(Cause::Unknown), .. })
                    if is_explained && !scope.is_first_look =>
                {
                    Entry { cause: Some(scope.cause), ..own }
                }
                Some(own @ Entry { cause: Some(_), .. }) => own,
                // An old problem that has been hidden may be so in a later baseline too.
                Some(old) if old.is_hidden || old.since > 0 => {
                    Entry { telling: Telling::Silent, since: scope.last, ..old }
                }
                Some(_) => continue,
                None => {
                    let cause =
                        if is_certain || is_explained { scope.cause } else { Cause::Unknown };
                    Entry {
                        cause: Some(cause),
                        telling: Telling::Pending,
                        since: scope.last,
                        ..Entry::old(found, scope)
                    }
                }
            };
            let last_seen = entry.last_seen.max(scope.last);
            let seen = Entry {
                diagnostic: found.clone(),
                revision: Some(revision),
                is_hidden: false,
                last_seen,
                ..entry
            };
            self.push(file.path.clone(), file.now.text.clone(), seen);
        }
    }

    /// Whether an error has come since this problem was last seen that could be hiding it. Any
    /// error can, by leaving a type unknown; but that is too thin a doubt to keep back the news
    /// that one of the session's own errors, in another file, is fixed.
    fn may_hide(&self, gone: &Missing) -> bool {
        let is_near =
            |other: &Entry| gone.entry.cause.is_none() || other.diagnostic.path == gone.path;
        let mut newer = self
            .own()
            .filter(|other| other.diagnostic.is_error() && other.since > gone.entry.last_seen);
        newer.any(|other| other.masks || (!gone.was_rewritten && is_near(other)))
    }

    fn push(&mut self, path: PathBuf, text: Text, entry: Entry) {
        let pages = self.files.entry(path).or_default();
        match pages.iter_mut().find(|page| page.text == text) {
            Some(page) => page.entries.push(entry),
            None => pages.push(Page { text, entries: vec![entry] }),
        }
    }

    /// This session's problems, as far as they are in sight.
    pub(super) fn own(&self) -> impl Iterator<Item = &Entry> {
        self.files.values().flatten().flat_map(|page| &page.entries).filter(|entry| entry.is_own())
    }

    pub(super) fn own_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.files
            .values_mut()
            .flatten()
            .flat_map(|page| &mut page.entries)
            .filter(|entry| entry.is_own())
    }

    /// The files whose problems an edit may mend or uncover.
    pub(super) fn watched_files(&self) -> Vec<PathBuf> {
        self.files_with(|entry| entry.cause.is_some() || entry.is_hidden)
    }

    /// Those that matter after an edit inside a function: with a problem that is untold, out of
    /// sight, or was found late, as what such an edit breaks elsewhere is.
    pub(super) fn unsettled_files(&self) -> Vec<PathBuf> {
        self.files_with(|entry| {
            entry.telling == Telling::Pending
                || entry.is_hidden
                || entry.cause == Some(Cause::EarlierEdit)
        })
    }

    fn files_with(&self, is_wanted: impl Fn(&Entry) -> bool) -> Vec<PathBuf> {
        let has_one = |pages: &[Page]| pages.iter().flat_map(|page| &page.entries).any(&is_wanted);
        self.files
            .iter()
            .filter(|(_, pages)| has_one(pages))
            .map(|(path, _)| path.clone())
            .collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Forgets a file, and returns the problems in it that the agent had been told of.
    pub(super) fn remove(&mut self, path: &Path) -> Vec<Diagnostic> {
        let entries = self.files.remove(path).into_iter().flatten().flat_map(|page| page.entries);
        entries
            .filter(|entry| entry.cause.is_some() && entry.telling == Telling::Told)
            .map(|entry| entry.diagnostic)
            .collect()
    }

    /// Takes out a file's problems, which must then be found again.
    pub(super) fn hand_over(&mut self, path: &Path) -> Self {
        let mut pages = self.files.remove(path).unwrap_or_default();
        pages.iter_mut().flat_map(|page| &mut page.entries).for_each(|entry| entry.revision = None);
        Self { files: [(path.to_owned(), pages)].into(), unmasked_at: None }
    }

    pub(super) fn receive(&mut self, mut other: Self) {
        self.files.append(&mut other.files);
    }

    pub(super) fn rename(&mut self, from: &Path, to: &Path) {
        if let Some(pages) = self.files.remove(from) {
            self.files.insert(to.to_owned(), pages);
        }
    }

    /// Takes over another session's problems, as yet untold.
    pub(super) fn inherit(&mut self, other: Self) {
        for (path, pages) in other.files {
            for Page { text, entries } in pages {
                for entry in entries.into_iter().filter(|entry| entry.cause.is_some()) {
                    let untold = Entry {
                        cause: entry.cause.map(Cause::belated),
                        telling: Telling::Pending,
                        has_blocked: false,
                        since: 0,
                        last_seen: 0,
                        ..entry
                    };
                    self.push(path.clone(), text.clone(), untold);
                }
            }
        }
    }
}

/// Squares `pages` with what the file held without the changes, and returns the old problems that
/// they did not know of.
fn reconcile(
    pages: &mut [Page],
    text: &Text,
    earlier: &[Diagnostic],
    scope: Scope,
    is_exact: bool,
) -> Page {
    let mut unknown: Vec<_> = earlier.iter().collect();
    for page in pages {
        let pairs = pair(&page.diagnostics(), &unknown, &LineDiff::new(&page.text, text));
        let mut index = 0..;
        page.entries.retain_mut(|entry| {
            let was_there = pairs.contains(&index.next());
            if was_there && entry.cause.is_none() && scope.counts_old {
                entry.telling = Telling::Told;
            }
            // Someone else has fixed it, so if it is there now, it is there anew.
            let is_obsolete =
                is_exact && scope.is_first_look && !entry.is_hidden && entry.since < scope.first;
            was_there || !is_obsolete
        });
        unknown = unknown
            .into_iter()
            .zip(pairs)
            .filter(|(_, known)| known.is_none())
            .map(|(old, _)| old)
            .collect();
    }
    let telling = if scope.counts_old && is_exact { Telling::Told } else { Telling::Silent };
    Page {
        text: text.clone(),
        entries: unknown
            .into_iter()
            .map(|old| Entry { telling, ..Entry::old(old, scope) })
            .collect(),
    }
}

impl Page {
    fn diagnostics(&self) -> Vec<&Diagnostic> {
        self.entries.iter().map(|entry| &entry.diagnostic).collect()
    }
}

impl Entry {
    fn old(diagnostic: &Diagnostic, scope: Scope) -> Self {
        Self {
            diagnostic: diagnostic.clone(),
            cause: None,
            telling: Telling::Silent,
            has_blocked: false,
            revision: None,
            is_hidden: false,
            masks: diagnostic.masks,
            since: 0,
            last_seen: scope.first.saturating_sub(1),
        }
    }

    fn is_own(&self) -> bool {
        self.cause.is_some() && !self.is_hidden
    }

    /// Whether it may send the agent back.
    pub(super) fn is_blamed_error(&self) -> bool {
        self.diagnostic.is_error() && self.cause.is_some_and(|cause| cause != Cause::Unknown)
    }
}
