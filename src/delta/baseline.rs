//! Finds what a checker says of the earlier snapshot: from the cache, by asking, or not at all.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::classify::Baseline;
use super::deleted::Deleted;
use super::diff::{Diff, Evidence};
use crate::checkers::MAX_OVERLAYS;
use crate::files::Snapshot;
use crate::model::change_set::Content;
use crate::model::diagnostic::{Diagnostic, SeverityFilter};
use crate::model::impact::mentions;
use crate::model::line_diff::LineDiff;
use crate::model::matching::{marked_in, plainly_fixed};
use crate::model::position::{Encoding, LineIndex};
use crate::model::report::Note;
use crate::model::text::{Text, identifiers};
use crate::pool::{Batch, Cache, FileDiagnostics, Lease, Priority, Results, Slot};

pub(super) struct Search<'a> {
    pub(super) before: &'a Snapshot,
    pub(super) after: &'a Results,
    pub(super) diff: &'a Diff,
    pub(super) severity: SeverityFilter,
    pub(super) priority: Priority,
}

#[derive(Default)]
pub(super) struct Found {
    pub(super) files: BTreeMap<PathBuf, Baseline>,
    /// The earlier texts that there was no need to ask about yet.
    pub(super) deferred: Vec<(PathBuf, Text)>,
}

enum Source {
    Known(Baseline),
    Checker,
    Deferred(Text),
    NotNeeded,
}

impl Search<'_> {
    /// Asks about every file. `None` means: start over.
    pub(super) async fn all(&self, lease: &mut Lease<'_>) -> Result<Option<Found>, Note> {
        let paths = self.after.files.keys().collect::<Vec<_>>();
        // A project that is new has no settings either, and its checker would fail for want of them.
        if !self.had_sources(lease) {
            let empty = |path: &PathBuf| (path.clone(), exact(FileDiagnostics::default()));
            return Ok(Some(Found {
                files: paths.into_iter().map(empty).collect(),
                ..Found::default()
            }));
        }
        let files = self.ask(lease, &paths, !self.after.covered.is_all()).await?;
        Ok(files.map(|files| Found { files, deferred: Vec::new() }))
    }

    /// Like [`all`](Self::all), but the cache answers for the files in which it shows nothing to be new. So no
    /// error is blamed on its word, and a series of commits is not checked twice.
    pub(super) async fn all_with_the_cache(
        &self,
        lease: &mut Lease<'_>,
    ) -> Result<Option<Found>, Note> {
        let cache = lease.cache();
        let known = self.after.files.iter().filter_map(|(path, now)| {
            let old = cache.get_or_unaffected(self.before, self.diff.origin(path))?;
            let are_old = now.paired_with(&old).iter().all(Option::is_some);
            are_old.then(|| (path.clone(), exact(old)))
        });
        let mut files: BTreeMap<_, _> = known.collect();
        let is_needless =
            |path: &PathBuf| self.diff.earlier_content(path) == Some(&Content::Absent);
        let wanted: Vec<_> =
            self.after.files.keys().filter(|it| !files.contains_key(*it)).collect();
        // A run over a whole root also finds the files that had errors and are not listed.
        if files.is_empty() || (self.after.covers_root && !wanted.iter().copied().all(is_needless))
        {
            return self.all(lease).await;
        }
        if wanted.iter().copied().all(is_needless) {
            files.extend(
                wanted.into_iter().map(|it| (it.clone(), exact(FileDiagnostics::default()))),
            );
        } else {
            let Some(asked) = self.ask(lease, &wanted, false).await? else { return Ok(None) };
            files.extend(asked);
        }
        Ok(Some(Found { files, deferred: Vec::new() }))
    }

    fn had_sources(&self, lease: &Lease<'_>) -> bool {
        let (Slot { spec, root, .. }, tracker) = (lease.slot, lease.cx.tracker());
        let unsaved =
            self.before.replaced().map(|(path, _)| path).filter(|it| it.starts_with(root));
        let mut files = self.after.files.keys().chain(tracker.files_under(root)).chain(unsaved);
        files.any(|path| spec.claims(path) && self.before.exists(path))
    }

    /// Asks only where the answer could make a diagnostic old, or show that one was fixed.
    pub(super) async fn where_needed(&self, lease: &mut Lease<'_>) -> Found {
        let (mut found, mut wanted, can_ask) =
            (Found::default(), Vec::new(), can_ask(lease, self.diff));
        for (path, file) in &self.after.files {
            match self.source(path, file, lease.cache(), can_ask) {
                Source::Known(known) => _ = found.files.insert(path.clone(), known),
                Source::Checker => wanted.push(path),
                Source::Deferred(text) => found.deferred.push((path.clone(), text)),
                Source::NotNeeded => {}
            }
        }
        if !wanted.is_empty() {
            let asked = if can_ask { self.ask(lease, &wanted, true).await } else { Ok(None) };
            let asked =
                asked.inspect_err(|note| tracing::info!("no baseline: {note}")).ok().flatten();
            for (path, baseline) in asked.unwrap_or_else(|| self.last_seen(lease, &wanted)) {
                found.files.entry(path).or_insert(baseline);
            }
        }
        for (path, baseline) in &mut found.files {
            self.add_hidden(lease, path, baseline, can_ask).await;
        }
        found
    }

    fn source(&self, path: &Path, now: &FileDiagnostics, cache: &Cache, can_ask: bool) -> Source {
        let origin = self.diff.origin(path);
        let counts = |found: &&Diagnostic| found.can_count(self.severity);
        let has_any = |file: &FileDiagnostics| file.diagnostics.iter().any(|it| counts(&it));
        if self.diff.changes.is_empty() {
            return Source::Known(exact(now.clone()));
        }
        if self.diff.earlier_content(path) == Some(&Content::Absent) {
            return Source::Known(exact(FileDiagnostics::default()));
        }
        let cached = cache.get(self.before, origin);
        if let Some(old) =
            cached.filter(|old| !can_ask || !self.has_unexplained_error(path, old, now))
        {
            return Source::Known(exact(old));
        }
        // Asked again, it would stop at the same errors.
        if let Some(file) = cache.unreached(self.before, origin) {
            return Source::Known(Baseline { file, is_unreached: true, ..Baseline::default() });
        }
        // Old errors that the checker no longer reaches must be known when it reaches them again. With a
        // checker that can leave parts out, the backlog finds them later, so it is not asked about all now.
        let is_unreached = self.after.covers_root
            && self.after.covered.is_all()
            && self.after.gaps.contains_key(path);
        if is_unreached || cache.latest(origin).is_some_and(|(_, old)| has_any(old)) {
            return Source::Checker;
        }
        let earlier = self.diff.changes.get(path).and_then(|change| change.before.text());
        match earlier.filter(|_| !self.after.covers_root) {
            _ if !has_any(now) => Source::NotNeeded,
            Some(text)
                if are_about_new_names(now.diagnostics.iter().filter(counts), &now.text, text) =>
            {
                Source::Deferred(text.clone())
            }
            _ => Source::Checker,
        }
    }

    /// Whether an edit inside a function seems to cause an error that its text does not explain. The cached
    /// baseline may then be stale, through a file that is not tracked.
    fn has_unexplained_error(
        &self,
        path: &Path,
        old: &FileDiagnostics,
        now: &FileDiagnostics,
    ) -> bool {
        let is_new = is_unlike(old);
        let mut errors = now.diagnostics.iter().zip(self.diff.evidence(path, now));
        !self.diff.touches_declarations
            && errors.any(|(found, evidence)| {
                evidence == Evidence::None
                    && found.can_count(SeverityFilter::Errors)
                    && is_new(found)
            })
    }

    /// The baselines of `paths`, and of any other file in which the checker finds something.
    async fn ask(
        &self,
        lease: &mut Lease<'_>,
        paths: &[&PathBuf],
        is_narrow: bool,
    ) -> Result<Option<BTreeMap<PathBuf, Baseline>>, Note> {
        let files = paths.iter().map(|path| self.diff.origin(path).to_owned()).collect();
        let batch = Batch {
            files,
            covers_root: self.after.covers_root,
            is_narrow,
            priority: self.priority,
        };
        let Some(()) = lease.keep_early() else { return Ok(None) };
        let results = match lease.said_of_the_root(self.before) {
            None => lease.check(self.before, &batch).await?,
            known => known,
        };
        let Some(mut results) = results else { return Ok(None) };
        let misses_files =
            self.diff.changes.iter().any(|(path, change)| {
                change.after == Content::Absent && !lease.honours_overlay(path)
            });
        let deleted = misses_files.then(|| Deleted::by(self.diff));
        let mut baselines = BTreeMap::new();
        for &path in paths {
            let origin = self.diff.origin(path);
            let mut file = results.files.remove(origin).unwrap_or_default();
            if let Some(deleted) = deleted.as_ref().filter(|_| path == origin) {
                deleted.drop_their_errors(path, &mut file);
            }
            let is_exact = results.is_final(origin);
            let is_blocked = results.is_blocked && lease.slot.spec.is_a_linter;
            let is_unreached = !is_exact && !results.covered.has(origin);
            baselines.insert(
                path.clone(),
                Baseline { is_exact, is_blocked, is_unreached, ..exact(file) },
            );
        }
        if batch.covers_root && !results.is_blocked {
            let others = results.files.into_iter().filter(|(path, _)| self.after.covered.has(path));
            let others = others.map(|(path, file)| (path, exact(file)));
            baselines.extend(others.filter(|(path, _)| !self.diff.changes.contains_key(path)));
        }
        Ok(Some(baselines))
    }

    /// The last results from before the changes, in whatever state the other files then were.
    fn last_seen(&self, lease: &mut Lease<'_>, paths: &[&PathBuf]) -> BTreeMap<PathBuf, Baseline> {
        let changed_at =
            lease.cx.tracker().last_change(|path| self.diff.changes.contains_key(path));
        let cache = lease.cache();
        let baseline = |&path: &&PathBuf| {
            let (_, file) =
                cache.latest(self.diff.origin(path)).filter(|(at, _)| *at < changed_at)?;
            Some((path.clone(), Baseline { file: file.clone(), ..Baseline::default() }))
        };
        paths.iter().filter_map(baseline).collect()
    }

    /// A misspelt name can hide old errors. So when diagnostics appear in a file whose text from
    /// before such a name was deferred, it is time to ask about that text.
    async fn add_hidden(
        &self,
        lease: &mut Lease<'_>,
        path: &Path,
        baseline: &mut Baseline,
        can_ask: bool,
    ) {
        let Baseline { file: known, is_exact, hidden, .. } = baseline;
        let Some(text) = lease.cache().deferred.get(path).filter(|it| **it != known.text).cloned()
        else {
            return;
        };
        let is_new = is_unlike(known);
        if !self.after.files.get(path).is_some_and(|now| now.diagnostics.iter().any(&is_new)) {
            return;
        }
        let older = self.before.with(&[(path.to_owned(), Some(text))].into());
        let batch = Batch { files: vec![path.to_owned()], ..Batch::default() };
        let results = if can_ask { lease.check(&older, &batch).await.ok().flatten() } else { None };
        match results.filter(|it| it.is_final(path)).and_then(|mut it| it.files.remove(path)) {
            Some(FileDiagnostics { text, mut diagnostics }) => {
                let lines = LineDiff::new(&text, &known.text);
                let fixed =
                    plainly_fixed(&Vec::from_iter(&diagnostics), &lines, &known.diagnostics);
                let mut fixed = fixed.into_iter();
                diagnostics.retain(|old| fixed.next() == Some(false) && is_new(old));
                *hidden = FileDiagnostics { text, diagnostics };
            }
            None => *is_exact = false,
        }
    }
}

impl Found {
    /// Records which texts are still deferred. Call it once the comparison is confirmed.
    pub(super) fn update_deferred(&self, cache: &mut Cache) {
        cache.deferred.retain(|path, text| {
            self.files.get(path).is_none_or(|it| it.file.text != *text && it.hidden.text != *text)
        });
        cache.deferred.extend(self.deferred.iter().cloned());
    }
}

/// Whether the checker can be shown the earlier snapshot.
pub(super) fn can_ask(lease: &Lease<'_>, diff: &Diff) -> bool {
    let spec = &lease.slot.spec;
    diff.changes.len() <= MAX_OVERLAYS
        && diff.changes.iter().all(|(path, change)| {
            !matches!(change.before, Content::Opaque(_))
                && ((spec.is_a_source(path) && !spec.is_project_file(path))
                    || lease.honours_overlay(path))
        })
}

fn exact(file: FileDiagnostics) -> Baseline {
    Baseline { file, is_exact: true, ..Baseline::default() }
}

/// Whether a diagnostic's message is none of this file's.
fn is_unlike(file: &FileDiagnostics) -> impl Fn(&Diagnostic) -> bool {
    let messages: HashSet<_> = file.diagnostics.iter().map(|found| &found.message).collect();
    move |found| !messages.contains(&found.message)
}

/// Whether each diagnostic is about a name that the earlier text did not hold. Such a one is new,
/// whatever a checker would say of that text.
fn are_about_new_names<'a>(
    mut all: impl Iterator<Item = &'a Diagnostic>,
    text: &str,
    earlier: &str,
) -> bool {
    let lines = LineIndex::new(text, Encoding::Utf32);
    let old_names: HashSet<_> = identifiers(earlier).collect();
    all.all(|found| {
        let name = marked_in(found, &lines);
        mentions(&found.message, name) && identifiers(name).eq([name]) && !old_names.contains(name)
    })
}
