//! The one comparison: what a checker says of one snapshot, beside what it says of another.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::absent::mark_due_to_absent_packages;
use super::baseline::Search;
use super::certainty::mark_uncertain;
use super::classify::{FileDelta, classify};
use super::committed::mark_committed;
use super::configurations::{self, OtherBuilds};
use super::diff::{Diff, Evidence};
use super::moved::baselines_from_other_roots;
use super::order::mark_due_to_order;
use super::scope::are_contained;
use super::tolerated::mark_tolerated;
use super::unimported::are_never_read;
use super::unsaved::withhold_unresolved;
use crate::blocking::unblock_future;
use crate::checkers::suppression::changed_settings;
use crate::checkers::{Affected, Gap, Gaps};
use crate::files::{Revision, Snapshot};
use crate::model::change_set::ChangeSet;
use crate::model::diagnostic::{Diagnostic, SeverityFilter};
use crate::model::report::{Note, Verdict};
use crate::pool::{Batch, Context, FileDiagnostics, Lease, Priority, Results, Slot};

/// For which files the checker is asked about the earlier snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Baselines {
    /// This finds all that is new, but not all that was fixed.
    WhereNeeded,
    All,
    /// The same, of a commit. All that it lacks is new, even if git has brought that from another one.
    OfACommit,
}

#[derive(Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub(crate) struct Comparison {
    /// The revision of the last change to what the checker reads. The result holds until the next.
    pub(crate) revision: Revision,
    pub(crate) verdict: Verdict,
    pub(crate) files: Vec<FileDelta>,
    pub(crate) covers_root: bool,
    /// Whether errors kept the checker from parts of its root, which a later comparison may leave out.
    pub(crate) is_cut_short: bool,
    /// Whether only the likeliest parts of the root were checked.
    pub(crate) is_partial: bool,
    /// Whether the changes concern no part of the root, so that the checker was not asked.
    pub(crate) was_needless: bool,
    pub(crate) remarks: BTreeSet<String>,
    /// Files whose diagnostics are all new, but may hide old ones that only a baseline would show.
    pub(crate) deferred: Vec<PathBuf>,
    /// The changed lines that may have turned a rule off.
    pub(crate) changed_settings: String,
    /// Whether the checker finds fault with a project file, and so may misread the sources.
    pub(crate) rejects_settings: bool,
    /// Whether the changes take away a name or a module that other files may use.
    pub(crate) removes_a_name: bool,
    /// Whether it is a preview for a checker that may skip functions without annotations.
    pub(crate) fills_in: bool,
    pub(crate) other_builds: OtherBuilds,
}

/// Compares the files of `batch` in two snapshots. `snapshots` makes the earlier and the later one
/// from the disk, and is called again if the disk changes meanwhile.
pub(crate) async fn compare(
    cx: &Context,
    slot: &Arc<Slot>,
    batch: Batch,
    baselines: Baselines,
    severity: SeverityFilter,
    snapshots: impl Fn(Snapshot) -> (Snapshot, Snapshot) + Send + Sync + 'static,
) -> Result<Comparison, Note> {
    let (cx, slot) = (cx.clone(), Arc::clone(slot));
    unblock_future(async move {
        let mut lease = Lease::take(&cx, &slot).await;
        loop {
            let (before, after) = snapshots(lease.snapshot(&batch.files).await?);
            let attempt = attempt(&mut lease, (&before, &after), &batch, baselines, severity);
            if let Some(comparison) = attempt.await? {
                return Ok(comparison);
            }
        }
    })
    .await
}

/// `None` if the disk changed or the checker died meanwhile.
async fn attempt(
    lease: &mut Lease<'_>,
    (before, after): (&Snapshot, &Snapshot),
    batch: &Batch,
    baselines: Baselines,
    severity: SeverityFilter,
) -> Result<Option<Comparison>, Note> {
    let mut changes = after.changes_since(before);
    changes.retain(|path, _| lease.reads(path));
    let (asked, is_a_guess) = narrowed(lease, batch, &changes).await;
    if asked.is_narrow && asked.files.is_empty() && !changes.is_empty() && !is_a_guess {
        lease.cache().carry_over(before, after);
        let needless =
            Comparison { covers_root: true, was_needless: true, ..Comparison::default() };
        return Ok(lease.confirm(after).map(|revision| Comparison { revision, ..needless }));
    }
    if baselines == Baselines::OfACommit && is_behind(lease, (before, after), &asked) {
        // If this fails, so will the same question below, if that is needed at all.
        let _ = lease.check(before, &asked).await;
    }
    let Some(mut results) = lease.check(after, &asked).await? else { return Ok(None) };
    let left_out_only_the_unaffected =
        asked.is_narrow && !is_a_guess && results.gaps.is_empty() && !results.is_blocked;
    if left_out_only_the_unaffected
        || leaves_baselines_valid(lease, (before, after), &asked, &changes)
    {
        lease.carry_over(before);
    }
    withhold_unresolved(lease, after, &mut results);
    let other_builds = configurations::for_changes(lease, after, &changes, &mut results).await;
    let diff = Diff::new(changes);
    let rejects_settings = results.files.iter().any(|(path, file)| {
        lease.slot.spec.is_project_file(path) && file.diagnostics.iter().any(Diagnostic::is_error)
    });
    let deleted = select_files(lease, (before, after), batch, &diff, &mut results);
    if baselines != Baselines::WhereNeeded {
        results.files.extend(deleted.iter().map(|path| (path.clone(), FileDiagnostics::default())));
    }

    let search =
        Search { before, after: &results, diff: &diff, severity, priority: batch.priority };
    let found = match baselines {
        Baselines::All if !diff.changes.is_empty() => search.all(lease).await?,
        Baselines::OfACommit if !diff.changes.is_empty() => {
            lease.cache().pin([before, after]);
            search.all_with_the_cache(lease).await?
        }
        _ => Some(search.where_needed(lease).await),
    };
    let Some(mut found) = found else { return Ok(None) };
    if baselines == Baselines::OfACommit {
        found.files.extend(baselines_from_other_roots(lease, (before, &diff), &results).await?);
    }
    for path in found.files.keys().chain(&deleted).filter(|path| lease.cx.setup.includes(path)) {
        results.files.entry(path.clone()).or_insert_with(|| clean(after, path));
    }
    let Results { verdict, files, mut gaps, remarks, covers_root, covered, is_blocked, .. } =
        results;
    let is_cut_short = (is_blocked && lease.slot.spec.can_leave_parts_out())
        || (!covered.is_all()
            && gaps.values().any(|it| !it.is_lasting && !it.awaits_an_installation));
    let blocked = is_blocked.then(|| Gap::blocked(&lease.slot.spec));
    let delta = |(path, mut file): (PathBuf, FileDiagnostics)| {
        let mut baseline = found.files.get(&path).cloned();
        for it in
            baseline.iter_mut().flat_map(|it| [&mut it.file, &mut it.hidden]).chain([&mut file])
        {
            it.diagnostics.retain(|found| found.can_count(severity));
        }
        let (is_deleted, gap) = (deleted.contains(&path), gaps.remove(&path).or(blocked.clone()));
        let gap = gap.filter(|_| !is_deleted);
        FileDelta { gap, is_deleted, ..classify(path, baseline, file, &diff) }
    };
    let mut files: Vec<_> = files.into_iter().map(delta).collect();
    mark_tolerated(lease, &mut files);
    if mark_due_to_order(lease, (before, after), (&diff, &asked), &mut files).await?.is_none()
        || mark_uncertain(lease, (before, after), &diff, &mut files).await.is_none()
        || (baselines != Baselines::OfACommit
            && mark_committed(lease, (after, &diff), &asked, &mut files).await?.is_none())
    {
        return Ok(None);
    }
    mark_due_to_absent_packages(lease, &diff.changes, &mut files);
    let Some(revision) = lease.confirm(after) else { return Ok(None) };
    // What was put off for the saved files is still to do after a trial in memory.
    if after.is_disk() {
        found.update_deferred(lease.cache());
    }
    let deferred = found.deferred.into_iter().map(|(path, _)| path).collect();
    let settings =
        |(path, it): (&PathBuf, _)| changed_settings(it, lease.slot.spec.affects_all(path));
    let changed_settings = diff.changes.iter().map(settings).collect();
    Ok(Some(Comparison {
        revision,
        verdict,
        files,
        covers_root,
        is_cut_short,
        is_partial: is_a_guess && !covered.is_all(),
        was_needless: false,
        remarks,
        deferred,
        changed_settings,
        rejects_settings,
        removes_a_name: diff.removes_a_name(),
        fills_in: false,
        other_builds,
    }))
}

/// Whether what was said of other files, as when the agent read them, still holds after the changes.
fn leaves_baselines_valid(
    lease: &mut Lease<'_>,
    (before, after): (&Snapshot, &Snapshot),
    batch: &Batch,
    changes: &ChangeSet,
) -> bool {
    !batch.covers_root
        && !lease.cache().has(after)
        && lease.cache().files(before).any(|it| !changes.contains_key(it))
        && are_contained(lease.cx, &lease.slot.spec, changes)
}

/// Whether a checker that keeps its whole root in memory has yet to see the changes. It then answers about
/// the earlier snapshot at little cost, so that goes first.
fn is_behind(
    lease: &mut Lease<'_>,
    (before, after): (&Snapshot, &Snapshot),
    batch: &Batch,
) -> bool {
    let keeps_its_root = batch.covers_root && !lease.slot.spec.reads_all_afresh();
    keeps_its_root
        && lease.slot.is_warm()
        && !lease.cache().has(before)
        && !lease.cache().has(after)
}

/// Lets a checker leave out the parts of its root that `changes` cannot break, and for an urgent batch
/// those that they are unlikely to. Also returns whether it left out any of the latter.
async fn narrowed(lease: &Lease<'_>, batch: &Batch, changes: &ChangeSet) -> (Batch, bool) {
    if batch.files.iter().all(|it| changes.contains_key(it)) && are_never_read(lease, changes) {
        return (Batch { files: Vec::new(), is_narrow: true, ..*batch }, false);
    }
    if let Some(checker) = lease.slot.checker()
        && let Some(Affected { mut files, are_all }) = checker.affected_by(changes).await
        && (are_all || batch.priority == Priority::High)
    {
        files.retain(|path| !batch.files.contains(path));
        let files = [batch.files.clone(), files].concat();
        return (Batch { files, is_narrow: true, ..*batch }, !are_all);
    }
    (batch.clone(), false)
}

/// Leaves in `results` the files to compare, and returns those of the batch that have been deleted.
fn select_files(
    lease: &mut Lease<'_>,
    (before, after): (&Snapshot, &Snapshot),
    batch: &Batch,
    diff: &Diff,
    results: &mut Results,
) -> BTreeSet<PathBuf> {
    let (setup, slot) = (&lease.cx.setup, lease.slot);
    let mut paths: BTreeSet<_> = batch.files.iter().cloned().collect();
    if results.covers_root {
        let earlier =
            lease.cache().files_with_diagnostics(before).filter(|it| results.covered.has(it));
        let unasked = results.files.keys().chain(results.gaps.keys()).chain(earlier);
        let (sources, others): (Vec<_>, Vec<_>) = unasked.partition(|path| slot.spec.claims(path));
        paths.extend(setup.files_of(&slot.spec, &slot.root, sources));
        paths.extend(others.into_iter().filter(|path| setup.includes(path)).cloned());
    }
    // A checker may find fault with a project file, though it cannot be asked about one.
    results.files.retain(|path, _| {
        paths.contains(path) || (!slot.spec.claims(path) && diff.changes.contains_key(path))
    });
    // A moved file is compared under its new name.
    diff.origins.values().for_each(|origin| _ = paths.remove(origin));
    paths.retain(|path| !results.files.contains_key(path));
    let (present, deleted): (BTreeSet<_>, _) =
        paths.into_iter().partition(|path| after.exists(path));
    if results.covers_root {
        results.files.extend(present.iter().map(|path| (path.clone(), clean(after, path))));
    }
    deleted
}

fn clean(snapshot: &Snapshot, path: &Path) -> FileDiagnostics {
    FileDiagnostics { text: snapshot.text(path).unwrap_or_default(), diagnostics: Vec::new() }
}

impl Comparison {
    /// The files whose list may be short, and why.
    pub(crate) fn gaps(&self) -> Gaps {
        self.files.iter().filter_map(|file| Some((file.path.clone(), file.gap.clone()?))).collect()
    }

    /// Why the checker could not begin, if that is an error which a project file had before.
    pub(crate) fn old_obstacle(&self) -> Option<&Gap> {
        let is_old = self.could_not_begin() && self.introduced().count() == 0;
        self.files.iter().find_map(|it| it.gap.as_ref()).filter(|_| is_old)
    }

    /// Whether an error in a project file has kept the checker from the sources.
    pub(crate) fn could_not_begin(&self) -> bool {
        self.rejects_settings && self.is_cut_short
    }

    /// Whether the checker has errors in both snapshots.
    pub(crate) fn fails_either_way(&self) -> bool {
        let has_one = |file: &FileDiagnostics| file.diagnostics.iter().any(Diagnostic::is_error);
        self.files.iter().any(|it| has_one(&it.after))
            && self.files.iter().filter_map(|it| it.baseline.as_ref()).any(|it| has_one(&it.file))
    }

    /// The same, with nothing blamed on the changes.
    pub(crate) fn without_blame(&self) -> Self {
        let mut blameless = self.clone();
        blameless.files.iter_mut().for_each(|file| file.mark_uncertain(|_| true));
        blameless
    }

    /// The diagnostics that the earlier snapshot is not known to have.
    pub(crate) fn introduced(&self) -> impl Iterator<Item = &Diagnostic> {
        self.files.iter().flat_map(FileDelta::appeared).map(|(found, _)| found)
    }

    /// An error that is gone, and that may have hidden some of those that look introduced.
    pub(crate) fn unmasking_fix(&self) -> Option<&Diagnostic> {
        let may_be_old = |file: &FileDelta| file.appeared().any(|(_, it)| it == Evidence::None);
        let anywhere = self.covers_root && self.files.iter().any(may_be_old);
        let files = self.files.iter().filter(|file| anywhere || may_be_old(file));
        files.flat_map(FileDelta::vanished).find(|old| old.masks)
    }

    /// The diagnostics that are gone, and not merely hidden by a new error or a gap.
    pub(crate) fn fixed(&self) -> impl Iterator<Item = &Diagnostic> {
        let is_masked = |file: &FileDelta| file.appeared().any(|(found, _)| found.masks);
        let all_are_masked = self.covers_root && self.files.iter().any(is_masked);
        let visible =
            move |file: &&FileDelta| !all_are_masked && file.gap.is_none() && !is_masked(file);
        self.files.iter().filter(visible).flat_map(FileDelta::vanished)
    }
}
