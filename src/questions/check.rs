//! The current problems of files, folders or the whole project, as saved or under drafts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::time::error::Elapsed;
use tokio::time::{Instant, timeout_at};

use super::bounded::join_bounded;
use super::question::{Progress, Response};
use crate::blocking::{unblock, unblock_future};
use crate::checkers::configurations::BuildConfiguration;
use crate::checkers::discovery::roots::is_aside;
use crate::checkers::spec::Spec;
use crate::checkers::{Gap, Gaps, Overlays, gap_notes};
use crate::delta::{OtherBuilds, Scope, for_files, limit_notes, withhold_unresolved};
use crate::disk;
use crate::explain::{Finders, found_by};
use crate::model::count;
use crate::model::diagnostic::{Diagnostic, merge};
use crate::model::report::{Note, NoteKind, Verdict};
use crate::pool::{
    Assignment, Batch, Context, Lease, Results, Slot, assign, substitution_notes, take_previews,
};

/// Others get their turn between two batches.
const BATCH: usize = 8;

struct Plan {
    named: BTreeSet<PathBuf>,
    folders: Vec<PathBuf>,
    assigned: Vec<Assignment>,
    /// Notes on the files that no checker gets.
    notes: Vec<Note>,
}

/// What one checker has found so far.
#[derive(Default)]
struct Part {
    verdict: Verdict,
    files: BTreeMap<PathBuf, Vec<Diagnostic>>,
    gaps: Gaps,
    remarks: BTreeSet<String>,
    caveats: Vec<Note>,
    failure: Option<Note>,
    /// The other build configurations that compile some of the files.
    builds: BTreeMap<BuildConfiguration, Vec<PathBuf>>,
    unchecked: Vec<(PathBuf, Gap)>,
    finders: Finders,
}

pub(super) async fn check(
    cx: &Context,
    paths: Vec<PathBuf>,
    drafts: Arc<Overlays>,
    deadline: Instant,
    progress: Progress<'_>,
) -> Result<Response, Elapsed> {
    let (context, unsaved) = (cx.clone(), Arc::clone(&drafts));
    let plan = timeout_at(deadline, unblock(move || Plan::new(&context, &paths, &unsaved))).await?;
    let (done, total) = (AtomicUsize::new(0), plan.assigned.iter().map(|it| it.files.len()).sum());
    let advance = |by| progress(done.fetch_add(by, Ordering::Relaxed) + by, total);
    advance(0);
    let parts = plan
        .assigned
        .iter()
        .map(|it| (&*it.slot, check_in_each_build(cx, it, &plan, &drafts, deadline, &advance)));
    let parts = join_bounded(parts.collect()).await;
    let answered: BTreeSet<_> = parts.iter().flat_map(|part| part.files.keys().cloned()).collect();
    let mut all = Response::of_notes(plan.notes);
    for (Assignment { slot, files }, part) in plan.assigned.iter().zip(parts) {
        let is_dispensable = |note: &Note| {
            note.kind == NoteKind::Unavailable
                && slot.spec.optional
                && files.iter().all(|file| answered.contains(file) || !plan.named.contains(file))
        };
        let gaps =
            gap_notes(&slot.spec.name, &part.gaps, cx.setup.root()).into_iter().map(|it| it.1);
        // Most projects have code for other systems, which only whoever names its file expects to be checked.
        let (named, others): (Vec<_>, Vec<_>) = part
            .unchecked
            .iter()
            .map(|(path, gap)| (path, gap))
            .partition(|it| plan.named.contains(it.0));
        let notes =
            |gaps| gap_notes(&slot.spec.name, gaps, cx.setup.root()).into_iter().map(|it| it.1);
        let gaps = gaps
            .chain(notes(named))
            .chain(notes(others).map(|it| Note { kind: NoteKind::Info, ..it }));
        let failure = part.failure.filter(|note| !is_dispensable(note));
        let remarks =
            part.remarks.iter().filter(|&it| part.gaps.values().all(|gap| gap.reason != *it));
        let remarks = remarks.map(|it| Note::new(NoteKind::Info, it).about(&slot.spec.name));
        let mut response =
            Response::of_notes(gaps.chain(failure).chain(remarks).chain(part.caveats));
        response.checked.verdict.join(part.verdict);
        response.checked.diagnostics = part.files.into_values().flatten().collect();
        response.finders = part.finders;
        all.add(response);
    }
    Ok(all)
}

async fn check_in_each_build(
    cx: &Context,
    assignment: &Assignment,
    plan: &Plan,
    drafts: &Arc<Overlays>,
    deadline: Instant,
    advance: &(dyn Fn(usize) + Sync),
) -> Part {
    let mut all = check_part(cx, assignment, plan, drafts, deadline, advance).await;
    all.finders = found_by(&assignment.slot, all.files.values().flatten());
    for (build, files) in std::mem::take(&mut all.builds) {
        let (context, active) = (cx.clone(), Arc::clone(&assignment.slot));
        let slot = unblock(move || context.slot(&active.spec.in_build(&build), &active.root)).await;
        let other = Assignment { slot, files };
        let part = check_part(cx, &other, plan, drafts, deadline, &|_| ()).await;
        for (path, found) in part.files {
            merge_from(&other.slot.spec.build, all.files.entry(path).or_default(), found);
        }
        all.unchecked.extend(part.unchecked);
        all.failure = all.failure.or(part.failure);
    }
    all
}

/// Adds what only another build configuration has found, with its label.
pub(super) fn merge_from(
    build: &BuildConfiguration,
    known: &mut Vec<Diagnostic>,
    found: Vec<Diagnostic>,
) {
    let start = known.len();
    merge(known, found);
    let added = known.split_off(start);
    known.extend(added.into_iter().map(|it| build.labelled(it)));
}

async fn check_part(
    cx: &Context,
    Assignment { slot, files }: &Assignment,
    plan: &Plan,
    drafts: &Arc<Overlays>,
    deadline: Instant,
    advance: &(dyn Fn(usize) + Sync),
) -> Part {
    let (_demand, mut part) = (slot.demand(), Part::default());
    let mut batches = Scope::of_files(&slot.spec, files.clone()).into_batches();
    while part.failure.is_none()
        && let Some(batch) = batches.next(BATCH)
    {
        let asked = check_batch(
            cx.clone(),
            Arc::clone(slot),
            batch.clone(),
            plan.named.clone(),
            Arc::clone(drafts),
        );
        match timeout_at(deadline, unblock_future(asked)).await {
            Ok(Ok((mut results, caveats, other_builds))) => {
                for build in other_builds.configurations {
                    let named = batch.files.iter().filter(|it| plan.named.contains(*it));
                    part.builds.entry(build).or_default().extend(named.cloned());
                }
                part.unchecked.extend(other_builds.unchecked);
                for path in &batch.files {
                    let file = results.files.remove(path);
                    let deleted = || file.is_none().then(|| Gap::deliberate("it has been deleted"));
                    let blocked = || results.is_blocked.then(|| Gap::blocked(&slot.spec));
                    let gap = results
                        .gaps
                        .remove(path)
                        .or_else(deleted)
                        .or_else(|| blocked().filter(|_| slot.spec.is_a_linter));
                    let gap = gap.filter(|gap| !gap.is_deliberate || plan.named.contains(path));
                    part.gaps.extend(gap.map(|gap| (path.clone(), gap)));
                    part.files.insert(path.clone(), file.unwrap_or_default().diagnostics);
                }
                // It may find something in files that were not listed, such as ignored ones.
                let is_wanted = |path: &PathBuf| {
                    cx.setup.includes(path) && plan.folders.iter().any(|it| path.starts_with(it))
                };
                for (path, file) in results.files.into_iter().filter(|(path, _)| is_wanted(path)) {
                    part.files.entry(path).or_insert(file.diagnostics);
                }
                part.verdict.join(results.verdict);
                part.remarks.extend(results.remarks);
                part.caveats = caveats;
                advance(batch.files.len());
            }
            Ok(Err(note)) => part.failure = Some(note),
            Err(_) => {
                part.failure = Some(unfinished(slot, batch.files.len() + batches.files_left()));
            }
        }
    }
    part
}

async fn check_batch(
    cx: Context,
    slot: Arc<Slot>,
    batch: Batch,
    named: BTreeSet<PathBuf>,
    drafts: Arc<Overlays>,
) -> Result<(Results, Vec<Note>, OtherBuilds), Note> {
    let mut lease = Lease::take(&cx, &slot).await;
    loop {
        let snapshot = lease.snapshot(&batch.files).await?.with(&drafts);
        if let Some(mut results) = lease.check(&snapshot, &batch).await?
            && lease.confirm(&snapshot).is_some()
        {
            withhold_unresolved(&lease, &snapshot, &mut results);
            let other_builds = for_files(&lease, &batch.files, &named, &mut results).await;
            return Ok((results, limit_notes(&cx, &slot, &drafts), other_builds));
        }
    }
}

/// What to say of a checker whose time ran out.
pub(super) fn unfinished(slot: &Slot, files_left: usize) -> Note {
    let (activity, left) = (slot.activity(), count(files_left, "file"));
    Note::incomplete(&slot.spec.name, format!("{activity}, with {left} unchecked"))
}

impl Plan {
    fn new(cx: &Context, paths: &[PathBuf], drafts: &Overlays) -> Self {
        let setup = &cx.setup;
        let (folders, named): (Vec<_>, Vec<_>) =
            paths.iter().map(|path| setup.resolve(path)).partition(|path| path.is_dir());
        let unavailable = |name: &str, why: &str| {
            Note::new(NoteKind::Unavailable, format!("{name} is not checked: {why}"))
        };
        let unreadable = |path: &Path| {
            disk::read_text(path)
                .err()
                .filter(|_| !drafts.contains_key(path))
                .map(|it| it.to_string())
        };
        let tracker = cx.refresh(&named);
        let listed = |folder: &PathBuf| {
            let unsaved = drafts.keys().filter(|path| path.starts_with(folder));
            tracker.files_under(folder).chain(unsaved).cloned().collect::<Vec<_>>()
        };
        let listings: Vec<_> = folders.iter().map(listed).collect();
        drop(tracker);

        let (mut notes, mut checkable) = (Vec::new(), BTreeSet::new());
        for path in &named {
            let why = match path {
                _ if !path.starts_with(setup.root()) => Some("it is outside the workspace".into()),
                _ if !setup.includes(path) => Some("`exclude` matches it".into()),
                _ if !setup.is_claimed(path) => {
                    Some("no server claims this type of file; add one under [lsp.servers]".into())
                }
                _ => unreadable(path),
            };
            match why {
                Some(why) => notes.push(unavailable(&setup.name(path), &why)),
                None => _ = checkable.insert(path.clone()),
            }
        }
        let mut files = checkable.clone();
        for (folder, listing) in folders.iter().zip(listings) {
            let expected =
                assign(cx, &listing, Spec::claims).into_iter().filter(|it| it.slot.is_expected());
            let inside: BTreeSet<_> = expected.flat_map(|it| it.files).collect();
            if inside.is_empty() {
                let why = if disk::is_too_broad(setup.root()) {
                    "it is too broad; name a project"
                } else {
                    "it holds no source file that a server claims and that is not ignored"
                };
                notes.push(unavailable(&folder.display().to_string(), why));
            }
            for path in inside {
                match unreadable(&path) {
                    None => _ = files.insert(path),
                    Some(why) if setup.is_essential(&path) => {
                        notes.push(unavailable(&setup.name(&path), &why));
                    }
                    Some(_) => {}
                }
            }
        }
        let mut assigned = assign(cx, &files, Spec::claims);
        assigned.iter().flat_map(|it| &it.files).for_each(|path| _ = checkable.remove(path));
        notes.extend(
            checkable.iter().map(|it| unavailable(&setup.name(it), "its server is turned off")),
        );
        take_previews(&mut assigned);
        for Assignment { slot, files } in &mut assigned {
            *files = setup.files_of(&slot.spec, &slot.root, &*files);
        }
        assigned.retain(|it| !it.files.is_empty());
        // If time runs out, it should do so on the examples.
        assigned.sort_by_key(|it| is_aside(&it.slot.root, setup.root()));
        notes.extend(substitution_notes(cx, &assigned));
        Self { named: named.into_iter().collect(), folders, assigned, notes }
    }
}
