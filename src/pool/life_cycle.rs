//! Starts a slot's checker, and stops it once it is idle.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::context::Context;
use super::health::Health;
use super::slot::{Running, Slot};
use crate::blocking::unblock_future;
use crate::model::report::{Note, NoteKind};
use crate::{checkers, disk};

/// The memory budget is enforced this long after a lease, since one piece of work takes several in a row.
const BUDGET_DELAY: Duration = Duration::from_secs(1);

/// Starts the slot's checker anew. `files` are those that it is needed for.
pub(super) async fn start(
    cx: &Context,
    slot: &Slot,
    health: &mut Health,
    files: &[PathBuf],
) -> Result<(), Note> {
    let (Slot { spec, root, candidates, .. }, site) = (slot, &cx.setup.site);
    let incomplete = |why: String| Note::incomplete(&spec.name, why);
    slot.stop().await;
    if !root.is_dir() {
        return Err(incomplete(format!("its folder {} is gone", root.display())));
    }
    if let Some(reason) = health.reason_to_pause() {
        return Err(incomplete(reason));
    }
    let unavailable = |why: String| Note::new(NoteKind::Unavailable, why).about(&spec.name);
    let mut candidates = candidates.clone();
    candidates.programs.retain(|it| !health.never_ready.contains(it));
    let Some(program) = candidates.first_working(spec, root).await else {
        let kind = files.first().filter(|file| spec.claims(file)).and_then(|it| it.extension());
        let kind = kind.map_or_else(|| "its".to_owned(), |it| format!(".{}", it.display()));
        let consequence = format!("{kind} files are not checked");
        let why = match never_ready(cx, health) {
            Some(cause) => {
                format!("{cause}, so {consequence}; ask the user to install another version")
            }
            None => candidates.explain_absence(spec, site, &consequence),
        };
        tracing::warn!("{why}");
        // The absence of an optional checker is not mentioned, but its failure is.
        let has_failed = spec.optional && never_ready(cx, health).is_some();
        return Err(if has_failed { incomplete(why) } else { unavailable(why) });
    };
    cx.shared.slots.make_room_for(spec).await;
    let (name, executable) = (&spec.name, program.executable.display());
    tracing::info!("starting {name} ({executable}) in {}{}", root.display(), spec.build.label());
    let build_folder = site.state.claim_build(root).map(Arc::new);
    let shared_files: Vec<_> =
        cx.tracker().files_under(cx.setup.root()).filter(|it| spec.shares(it)).cloned().collect();
    let checker = checkers::start(spec, program.clone(), root, site, &shared_files)
        .map_err(|error| unavailable(format!("{}: {error}", spec.name)))?;
    // A command of the user's may hand its work to a process elsewhere, as `docker` does. A preview may
    // be waiting for the build folder of the checker that it previews.
    if !spec.has_chosen_command() && spec.previews.is_none() {
        health.put_on_trial(program);
    }
    let (folder, silence) = (disk::identity(root), Duration::ZERO);
    *slot.running.lock() = Some(Running {
        checker,
        program: Arc::new(program.clone()),
        folder,
        _build_folder: build_folder,
        last_answer: None,
        silence,
        load_time: None,
        has_an_outdated_question: false,
    });
    Ok(())
}

/// Why a program that was found is passed over.
pub(super) fn never_ready(cx: &Context, health: &Health) -> Option<String> {
    let program = health.never_ready.first()?;
    Some(format!("{} starts and never answers", cx.setup.name(program.file())))
}

/// Once the lease is over, enforces the memory budget, and later stops the checker if it is still
/// idle. The task keeps neither the workspace nor the slot alive.
pub(super) fn restart_idle_timer(cx: &Context, slot: &Arc<Slot>) {
    let (shared, this) = (Arc::downgrade(&cx.shared), Arc::downgrade(slot));
    let (idle, budget_mb) = (cx.setup.config.idle_limit(), cx.setup.config.memory_budget_mb);
    let top = cx.setup.root().to_owned();
    let timer = async move {
        drop(this.upgrade()?.state.lock().await);
        sleep(BUDGET_DELAY).await;
        let shared = shared.upgrade()?;
        unblock_future(async move { shared.slots.keep_to_budget(budget_mb, &top).await }).await;
        sleep(idle.saturating_sub(BUDGET_DELAY)).await;
        Some(this.upgrade()?.stop_unless_leased("it is idle").await)
    };
    let task = tokio::spawn(async { _ = timer.await });
    *slot.idle_timer.lock() = Some(AbortOnDropHandle::new(task));
}
