//! The diagnostics that a session tracks from one comparison to the next: its own, and old ones
//! that an error has hidden and that must not look new when they return.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::entry::{Blame, Delivery, Entry};
use crate::checkers::suppression::silences;
use crate::delta::{Comparison, Evidence, FileDelta, Status};
use crate::files::Revision;
use crate::model::certainty::{Site, adds_a_definition};
use crate::model::change_set::ChangeSet;
use crate::model::diagnostic::Diagnostic;
use crate::model::kind::{Counts, Kind};
use crate::model::line_diff::{LineDiff, LineMapping};
use crate::model::matching::{line_of, pair, plainly_fixed};
use crate::model::report::Cause;
use crate::model::text::{Text, lines};
use crate::pool::FileDiagnostics;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tracked {
    files: BTreeMap<PathBuf, Vec<Group>>,
    /// The last edit that removed an old error which may have masked other old ones.
    unmasked_at: Option<u64>,
}

/// Entries whose positions refer to one text.
#[derive(Serialize, Deserialize)]
struct Group {
    text: Text,
    entries: Vec<Entry>,
}

/// The diagnostics that are no longer found.
pub(super) struct Gone {
    pub(super) fixed: Vec<Diagnostic>,
    pub(super) silenced: Vec<Diagnostic>,
}

/// An entry that a comparison no longer finds.
struct Missing<'a> {
    entry: Entry,
    text: Text,
    file: &'a FileDelta,
    /// Whether its own line was rewritten, which is how errors are usually fixed.
    was_rewritten: bool,
}

impl Tracked {
    /// Takes in a comparison, and returns the diagnostics whose going is to be told.
    pub(super) fn update(&mut self, comparison: &Comparison, blame: &Blame) -> Gone {
        let mut missing = Vec::new();
        let files = comparison.files.iter();
        let continued: Vec<_> =
            files.map(|file| self.match_entries(file, blame, &mut missing)).collect();
        let unmasks = |Missing { entry, file, .. }: &Missing<'_>| {
            entry.masks
                && entry.cause.is_none()
                && !entry.is_hidden
                && file.gap.is_none()
                && !file.is_deleted
        };
        if missing.iter().any(unmasks) {
            self.unmasked_at = self.unmasked_at.max(Some(*blame.edits.end()));
        }
        for (file, entries) in comparison.files.iter().zip(continued) {
            self.record(file, entries, blame, comparison.revision);
        }
        let may_be_hidden = self.hiding_rule();
        let (hidden, fixed): (Vec<_>, Vec<_>) = missing.into_iter().partition(|gone| {
            gone.entry.may_return
                || (!gone.file.is_deleted && (gone.file.gap.is_some() || may_be_hidden(gone)))
        });
        for Missing { mut entry, text, file, .. } in hidden {
            if entry.may_return {
                entry.requeue();
            }
            self.push(&file.path, &text, Entry { is_hidden: true, ..entry });
        }
        let told = fixed.into_iter().filter(|gone| gone.entry.delivery == Delivery::Told);
        let (silenced, fixed): (Vec<_>, Vec<_>) =
            told.partition(|Missing { entry, text, file, .. }| {
                let lines = LineDiff::new(text, &file.after.text);
                entry.diagnostic.is_error()
                    && silences(&lines, &comparison.changed_settings, &entry.diagnostic)
            });
        let diagnostics =
            |all: Vec<Missing<'_>>| all.into_iter().map(|it| it.entry.diagnostic).collect();
        // That an old error was suppressed is neither a fix nor the session's concern.
        let silenced = silenced.into_iter().filter(|it| it.entry.cause.is_some()).collect();
        Gone { fixed: diagnostics(fixed), silenced: diagnostics(silenced) }
    }

    /// For each current diagnostic of a file, the entry that it continues. The others go to `missing`.
    fn match_entries<'a>(
        &mut self,
        file: &'a FileDelta,
        blame: &Blame,
        missing: &mut Vec<Missing<'a>>,
    ) -> Vec<Option<Entry>> {
        let mut groups = self.files.remove(&file.path).unwrap_or_default();
        let mut continued = vec![None; file.statuses.len()];
        if let Some(baseline) = &file.baseline {
            let mut before = vec![None; baseline.file.diagnostics.len()];
            for group in &mut groups {
                group.move_into(&mut before, &baseline.file, Option::is_none);
                // The baseline lacks these, so someone else has fixed them. If they are there now,
                // they are there anew.
                let is_obsolete =
                    |it: &Entry| !it.is_hidden && !it.may_return && it.since < *blame.edits.start();
                group
                    .entries
                    .retain(|it| !(baseline.is_exact && blame.is_first_check && is_obsolete(it)));
            }
            for (cell, found) in before.iter_mut().zip(&baseline.file.diagnostics) {
                let is_known =
                    blame.earlier_edits_were_checked && (baseline.is_exact || cell.is_some());
                let entry = cell.get_or_insert_with(|| Entry::old(found, blame));
                entry.diagnostic = found.clone();
                if is_known && found.is_known_to_count() && entry.cause.is_none() {
                    entry.delivery = Delivery::Told;
                }
            }
            for (cell, (status, _)) in continued.iter_mut().zip(&file.statuses) {
                if let Status::Unchanged(index) = status {
                    *cell = before[*index].take();
                }
            }
            let (old, own) = before.into_iter().flatten().partition(|it| it.cause.is_none());
            let mut vanished = Group { text: baseline.file.text.clone(), entries: old };
            // Of two equal errors, the one that remains is the old one.
            vanished.move_into(&mut continued, &file.after, |it| {
                it.as_ref().is_some_and(|it| it.cause.is_some())
            });
            vanished.entries.extend(own);
            let hidden = baseline.hidden.diagnostics.iter();
            let hidden =
                hidden.map(|old| Entry { is_hidden: true, last_seen: 0, ..Entry::old(old, blame) });
            groups.extend([
                Group { text: baseline.hidden.text.clone(), entries: hidden.collect() },
                vanished,
            ]);
        }
        for mut group in groups {
            group.move_into(&mut continued, &file.after, Option::is_none);
            if group.entries.is_empty() {
                continue;
            }
            let lines = LineDiff::new(&group.text, &file.after.text);
            let fixed = plainly_fixed(&group.diagnostics(), &lines, &file.after.diagnostics);
            for (entry, is_plainly_fixed) in group.entries.into_iter().zip(fixed) {
                // When one of the session's errors turns into another, the first is fixed at once.
                let is_replaced = || {
                    matches!(lines.map_line(line_of(&entry.diagnostic)), LineMapping::Replaced(_))
                };
                let was_rewritten = is_plainly_fixed || (entry.cause.is_some() && is_replaced());
                // A file with a lasting gap never shows a fix. So a rewritten error is forgotten, and
                // is told again if it comes back.
                if !(was_rewritten && file.gap.as_ref().is_some_and(|gap| gap.is_lasting)) {
                    missing.push(Missing { entry, text: group.text.clone(), file, was_rewritten });
                }
            }
        }
        continued
    }

    /// Writes down those of a file's current diagnostics that are to be tracked.
    fn record(
        &mut self,
        file: &FileDelta,
        continued: Vec<Option<Entry>>,
        blame: &Blame,
        revision: Revision,
    ) {
        let (first, last) = blame.edits.clone().into_inner();
        let is_exact = file.baseline.as_ref().is_some_and(|baseline| baseline.is_exact);
        // The backlog still has the edit that stopped the checker, and will take that out too.
        let is_compared_later = blame.is_first_check
            && !blame.earlier_edits_were_checked
            && file.baseline.as_ref().is_some_and(|baseline| baseline.is_unreached);
        let may_be_unmasked = self.unmasked_at.is_some_and(|edit| edit >= first);
        for ((found, status, evidence), entry) in file.classified().zip(continued) {
            // What was thought hidden had been fixed, if this very edit took away what it names.
            let is_made_again =
                is_exact && blame.is_first_check && evidence == Evidence::MentionsARemovedName;
            let has_evidence = evidence != Evidence::None && status != Status::Uncertain;
            let mut entry = match entry
                .filter(|it| !(it.is_hidden && is_made_again && status == Status::New))
            {
                // A later check takes out earlier edits too, whose lines the first knew nothing of.
                Some(own @ Entry { cause: Some(Cause::Unknown), .. })
                    if has_evidence && !blame.is_first_check =>
                {
                    Entry { cause: Some(blame.cause), ..own }
                }
                Some(own @ Entry { cause: Some(_), .. }) => own,
                // An old error that has been hidden may be so in a later baseline too.
                Some(old) if old.is_hidden || old.has_come_back() => {
                    Entry { delivery: Delivery::Silent, since: last, ..old }
                }
                Some(_) => continue,
                None if status == Status::Uncertain => continue,
                None if status == Status::Unknown && is_compared_later => continue,
                None => {
                    let is_certain = status == Status::New && (has_evidence || !may_be_unmasked);
                    let cause = Some(if is_certain { blame.cause } else { Cause::Unknown });
                    Entry {
                        cause,
                        delivery: Delivery::Pending,
                        since: last,
                        missing_attribute: missing_attribute(found, &file.after.text),
                        ..Entry::old(found, blame)
                    }
                }
            };
            (entry.diagnostic, entry.revision) = (found.clone(), Some(revision));
            (entry.is_hidden, entry.may_return) = (false, false);
            entry.last_seen = entry.last_seen.max(last);
            self.push(&file.path, &file.after.text, entry);
        }
    }

    /// Whether one of the session's errors has come since an entry was last seen, and could be hiding
    /// it. Any error can, by leaving a type unknown. But that doubt is too slight to hold back the
    /// fix of one of the session's errors in another file.
    fn hiding_rule(&self) -> impl Fn(&Missing<'_>) -> bool + use<> {
        let (mut masking, mut any, mut by_file) = (0, 0, HashMap::<PathBuf, u64>::new());
        for error in self.own().filter(|entry| entry.diagnostic.is_error()) {
            let in_file = by_file.entry(error.diagnostic.path.clone()).or_default();
            (*in_file, any) = (error.since.max(*in_file), error.since.max(any));
            masking = masking.max(if error.masks { error.since } else { 0 });
        }
        move |Missing { entry, file, was_rewritten, .. }| {
            let near = if entry.cause.is_none() {
                any
            } else {
                by_file.get(&file.path).map_or(0, |it| *it)
            };
            masking > entry.last_seen || (!was_rewritten && near > entry.last_seen)
        }
    }

    fn push(&mut self, path: &Path, text: &Text, entry: Entry) {
        let groups = self.files.entry(path.to_owned()).or_default();
        match groups.iter_mut().find(|group| group.text == *text) {
            Some(group) => group.entries.push(entry),
            None => groups.push(Group { text: text.clone(), entries: vec![entry] }),
        }
    }

    /// The session's diagnostics, as far as they are not hidden.
    pub(super) fn own(&self) -> impl Iterator<Item = &Entry> {
        self.files.values().flatten().flat_map(|group| &group.entries).filter(|it| it.is_own())
    }

    /// The session's errors, also those that another hides, or that lie in a stash or on another branch.
    pub(super) fn unmended(&self) -> impl Iterator<Item = &Entry> {
        let all = self.files.values().flatten().flat_map(|group| &group.entries);
        all.filter(|it| it.is_blamed_error())
    }

    pub(super) fn own_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.entries_mut().filter(|it| it.is_own())
    }

    /// Whether a file had one of the session's errors that is now out of the checker's sight.
    pub(super) fn has_hidden_error(&self, path: &Path) -> bool {
        let mut entries = self.files.get(path).into_iter().flatten().flat_map(|it| &it.entries);
        entries.any(|entry| entry.is_hidden && !entry.may_return && entry.is_blamed_error())
    }

    fn entries_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        self.files.values_mut().flatten().flat_map(|group| &mut group.entries)
    }

    /// The files whose diagnostics an edit may fix or uncover.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        self.files_with(|entry| entry.is_own() || (entry.is_hidden && !entry.may_return))
    }

    /// The files to check again after an edit that changed no declaration.
    pub(super) fn files_after_a_body_edit(&self) -> Vec<PathBuf> {
        self.files_with(|entry| match (entry.is_hidden, entry.may_return) {
            // An error that was found late probably came of such an edit, so another can fix it.
            (false, false) => {
                entry.delivery == Delivery::Pending || entry.cause == Some(Cause::EarlierEdit)
            }
            // This edit may uncover it, or it has not been looked for since git swapped files.
            (true, false) | (false, true) => true,
            // Git took it away, and only git brings it back.
            (true, true) => false,
        })
    }

    fn files_with(&self, is_wanted: impl Fn(&Entry) -> bool) -> Vec<PathBuf> {
        let has_one = |groups: &[Group]| groups.iter().flat_map(|it| &it.entries).any(&is_wanted);
        self.files
            .iter()
            .filter(|(_, groups)| has_one(groups))
            .map(|(path, _)| path.clone())
            .collect()
    }

    /// Git has swapped files, so each of the session's errors must be looked for again, and so must
    /// those that it took away earlier. What was old in the `replaced` files is forgotten.
    pub(super) fn git_swapped_files(&mut self, replaced: impl Fn(&Path) -> bool) {
        for group in self.files.iter_mut().filter(|(path, _)| replaced(path)).flat_map(|it| it.1) {
            group.entries.retain(|it| it.cause.is_some());
        }
        for entry in self.entries_mut().filter(|entry| entry.cause.is_some()) {
            (entry.may_return, entry.is_hidden, entry.revision) = (true, false, None);
        }
    }

    /// A stand-in's error about an attribute is no longer certain once `changes` define that, as when
    /// a subclass is written after its base.
    pub(super) fn doubt_what_is_defined(&mut self, changes: &ChangeSet) {
        let is_defined = |name: &String| adds_a_definition(changes, name);
        for entry in
            self.own_mut().filter(|it| it.missing_attribute.as_ref().is_some_and(is_defined))
        {
            entry.cause = Some(Cause::Unknown);
        }
    }

    /// Takes out the session's errors for which `is_off` holds, and returns those that were told.
    pub(super) fn remove_errors(
        &mut self,
        is_off: impl Fn(&Diagnostic) -> bool,
    ) -> Vec<Diagnostic> {
        let is_off =
            |it: &mut Entry| it.is_own() && it.diagnostic.is_error() && is_off(&it.diagnostic);
        let removed =
            self.files.values_mut().flatten().flat_map(|it| it.entries.extract_if(.., &is_off));
        removed.filter(|it| it.delivery == Delivery::Told).map(|it| it.diagnostic).collect()
    }

    /// Takes out a file's entries, which must then be found again.
    pub(super) fn split_off(&mut self, path: &Path) -> Self {
        let mut taken =
            Self { files: self.files.remove_entry(path).into_iter().collect(), unmasked_at: None };
        taken.entries_mut().for_each(|entry| entry.revision = None);
        taken
    }

    pub(super) fn append(&mut self, mut other: Self) {
        self.files.append(&mut other.files);
    }

    pub(super) fn rename(&mut self, from: &Path, to: &Path) {
        if let Some(groups) = self.files.remove(from) {
            self.files.insert(to.to_owned(), groups);
        }
    }

    /// Takes over another session's errors, as yet untold.
    pub(super) fn inherit(&mut self, other: Self) {
        for (path, groups) in other.files {
            for Group { text, entries } in groups {
                for mut entry in entries.into_iter().filter(|entry| entry.cause.is_some()) {
                    entry.requeue();
                    (entry.has_blocked, entry.since, entry.last_seen) = (false, 0, 0);
                    self.push(&path, &text, entry);
                }
            }
        }
    }
}

impl Group {
    fn diagnostics(&self) -> Vec<&Diagnostic> {
        self.entries.iter().map(|entry| &entry.diagnostic).collect()
    }

    /// `cells` has one cell for each diagnostic of `file`. Swaps each entry into that of the diagnostic
    /// which it continues, if that cell is open.
    fn move_into(
        &mut self,
        cells: &mut [Option<Entry>],
        file: &FileDiagnostics,
        is_open: impl Fn(&Option<Entry>) -> bool,
    ) {
        let open: Vec<_> = (0..cells.len()).filter(|&index| is_open(&cells[index])).collect();
        if open.is_empty() || self.entries.is_empty() {
            return;
        }
        let later: Vec<_> = open.iter().map(|&index| &file.diagnostics[index]).collect();
        let pairs = pair(&self.diagnostics(), &later, &LineDiff::new(&self.text, &file.text));
        let mut entries: Vec<_> = self.entries.drain(..).map(Some).collect();
        for (cell, entry) in open.into_iter().zip(pairs).filter_map(|(cell, it)| Some((cell, it?)))
        {
            std::mem::swap(&mut cells[cell], &mut entries[entry]);
        }
        self.entries.extend(entries.into_iter().flatten());
    }
}

fn missing_attribute(error: &Diagnostic, text: &str) -> Option<String> {
    let is_inferred = (error.counts, error.kind) == (Counts::IfCertain, Some(Kind::Attribute));
    is_inferred.then(|| Some(Site { lines: &lines(text), error }.last_word()?.text.to_owned()))?
}
