//! What has broken and been fixed since a commit.

mod limits;
mod roots;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::time::error::Elapsed;
use tokio::time::{Instant, timeout_at};

use super::bounded::join_bounded;
use super::difference::{Difference, Origin};
use super::question::{Progress, Response};
use crate::blocking::unblock;
use crate::checkers::spec::Spec;
use crate::checkers::{Overlays, language};
use crate::disk;
use crate::files::git::Sides;
use crate::model::change_set::ChangeSet;
use crate::model::report::Note;
use crate::pool::{
    Context, Slot, add_users, assign_with_readers, substitution_notes, take_previews,
};

struct Plan {
    changes: ChangeSet,
    parts: Vec<(Arc<Slot>, Arc<Difference>)>,
    notes: Vec<Note>,
}

/// Covers the files and folders in `paths`. Also returns the changes between the sides.
pub(super) async fn since(
    cx: &Context,
    (sides, paths): (Sides, Vec<PathBuf>),
    deadline: Instant,
    progress: Progress<'_>,
) -> Result<(Response, ChangeSet), Elapsed> {
    let cx = cx.clone();
    let plan = timeout_at(deadline, unblock(move || plan(&cx, sides, &paths))).await?;
    let (done, total) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let add = |count: &AtomicUsize, more| count.fetch_add(more, Ordering::Relaxed) + more;
    let advance = |finished, found| progress(add(&done, finished), add(&total, found));
    let parts = plan.parts.iter().map(|(slot, it)| (&**slot, it.ask(slot, deadline, &advance)));
    let parts = join_bounded(parts.collect()).await;
    let mut response = Response::of_notes(plan.notes);
    for part in parts {
        response.add(part);
    }
    Ok((response, plan.changes))
}

fn plan(cx: &Context, mut sides: Sides, paths: &[PathBuf]) -> Plan {
    let mut tracker = cx.refresh(&[]);
    // Git also lists packages that nobody has told it to ignore, and both sides need those.
    for side in [&mut sides.before, &mut sides.after] {
        side.retain(|path, _| {
            path.starts_with(cx.setup.root())
                && (tracker.files_under(path).next().is_some() || !path.is_file())
        });
    }
    let disk = tracker.snapshot();
    let changes = disk.with(&sides.after).changes_since(&disk.with(&sides.before));
    let replaced: Vec<_> = sides.before.keys().chain(sides.after.keys()).cloned().collect();
    if !replaced.iter().all(|it| language::is_code(it)) && !changes.is_empty() {
        cx.find_inputs(&mut tracker, &replaced);
    }
    let further = roots::concerned(&cx.setup, &tracker, &changes);
    let concerns = |spec: &Spec, path: &Path| {
        let is_among_them = further.get(&spec.name).is_some_and(|files| files.contains(path));
        // Both sides have the same packages installed.
        is_among_them
            || changes.get(path).is_some_and(|it| spec.is_concerned_by_the_text(path, Some(it)))
    };
    let files = changes.keys().chain(further.values().flatten());
    let mut assigned = assign_with_readers(cx, files, changes.keys(), concerns);
    take_previews(&mut assigned);
    let mut users = add_users(cx, &tracker, &mut assigned);
    assigned.retain(|it| {
        let Slot { spec, root, .. } = &*it.slot;
        // A project file alone concerns no checker that has no sources.
        it.files.iter().chain(tracker.files_under(root)).any(|file| spec.claims(file))
            && paths.iter().any(|path| path.starts_with(root) || root.starts_with(path))
    });
    users.retain(|(user, _)| assigned.iter().any(|it| Arc::ptr_eq(user, &it.slot)));
    drop(tracker);
    let mut notes = substitution_notes(cx, &assigned);
    notes.extend(limits::notes(cx, &sides, &changes));

    let part = |slot: Arc<Slot>| {
        let sides = [&sides.before, &sides.after].map(|side| as_read_by(&slot.spec, side));
        let mut difference =
            Difference::new(cx, &disk, sides.into(), Origin::Commit(paths.to_vec()));
        let files = further.get(&slot.spec.name).into_iter().flatten();
        difference.further_files = cx.setup.files_of(&slot.spec, &slot.root, files);
        let used = users.iter().find(|(user, _)| Arc::ptr_eq(user, &slot));
        difference.owner = used.map(|(_, owner)| Arc::clone(owner));
        (slot, Arc::new(difference))
    };
    let asked = cx.shared.slots.all().into_iter().filter(|it| it.answers() > 0);
    asked.map(part).for_each(|(slot, difference)| difference.keep_unaffected(&slot, &disk));
    let slots = assigned.into_iter().map(|it| it.slot).filter(|it| it.is_expected());
    Plan { parts: slots.map(part).collect(), changes, notes }
}

/// A side without those of its project files that give the checker the same settings as the saved ones.
fn as_read_by(spec: &Spec, side: &Overlays) -> Overlays {
    let mut side = side.clone();
    side.retain(|path, text| {
        let saved = spec.is_project_file(path).then(|| disk::read_text(path).ok()).flatten();
        !text
            .as_ref()
            .zip(saved)
            .is_some_and(|(text, saved)| spec.has_same_settings(path, text, &saved))
    });
    side
}
