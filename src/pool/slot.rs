//! The place of one checker at one root, which outlives its processes.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use super::cache::Cache;
use super::callers::{Callers, Demand};
use super::equivalent_texts::EquivalentTexts;
use super::health::Health;
use crate::checkers::Checker;
use crate::checkers::discovery::locate::Candidates;
use crate::checkers::discovery::program::Program;
use crate::checkers::spec::Spec;
use crate::config::housekeeping::BuildLock;
use crate::config::rules::Rules;
use crate::files::Revision;
use crate::model::diagnostic::Diagnostic;

const EDITS_TIMED: usize = 3;
const ANSWERS_TIMED: usize = 5;
const START_POLL: Duration = Duration::from_millis(20);

pub(crate) struct Slot {
    pub(crate) spec: Arc<Spec>,
    pub(crate) root: PathBuf,
    pub(crate) candidates: Candidates,
    /// Locking this is taking the lease.
    pub(super) state: tokio::sync::Mutex<SlotState>,
    pub(super) running: Mutex<Option<Running>>,
    /// Stops the checker when it is idle. Each lease starts it anew.
    pub(super) idle_timer: Mutex<Option<AbortOnDropHandle<()>>>,
    pub(crate) equivalent_texts: Mutex<EquivalentTexts>,
    pub(crate) callers: Callers,
    /// Those of all slots of the workspace.
    all_callers: Callers,
    /// When a caller last began to wait for it.
    pub(super) last_demand: Mutex<Option<Instant>>,
    /// How long the edited files took in the last edits, once it was warm.
    edit_times: Mutex<Vec<Duration>>,
    /// How long its last answers took, the latest first.
    pub(crate) answer_times: Mutex<Vec<Duration>>,
    /// The same for the fixes that it has tried.
    trial_times: Mutex<Vec<Duration>>,
    answers: AtomicUsize,
    /// Whether its latest job was only to preview another checker.
    is_a_preview: AtomicBool,
}

/// What only the holder of the lease may touch.
#[derive(Default)]
pub(super) struct SlotState {
    /// How far the running checker has been told of changes.
    pub(super) revision: Revision,
    pub(super) health: Health,
    pub(super) cache: Cache,
    /// Those by which the cached results were graded.
    pub(super) rules: Rules,
}

#[derive(Clone)]
pub(super) struct Running {
    pub(super) checker: Arc<dyn Checker>,
    pub(super) program: Arc<Program>,
    /// The identity of its root, which may be deleted and made again under it.
    pub(super) folder: Option<(u64, Option<SystemTime>)>,
    pub(super) _build_folder: Option<Arc<BuildLock>>,
    /// `None` until its first answer, and while it is unhealthy.
    pub(super) last_answer: Option<Instant>,
    /// How long it has been waited for since its last answer.
    pub(super) silence: Duration,
    /// How long its first answer took, for which it had to load the project.
    pub(super) load_time: Option<Duration>,
    /// Whether the files have changed since it was asked a question that it has yet to answer.
    pub(super) has_an_outdated_question: bool,
}

impl Slot {
    pub(super) fn new(
        spec: Arc<Spec>,
        root: PathBuf,
        candidates: Candidates,
        all_callers: Callers,
    ) -> Self {
        Self {
            spec,
            root,
            candidates,
            state: tokio::sync::Mutex::default(),
            running: Mutex::default(),
            idle_timer: Mutex::default(),
            equivalent_texts: Mutex::default(),
            callers: Callers::default(),
            all_callers,
            last_demand: Mutex::default(),
            edit_times: Mutex::default(),
            answer_times: Mutex::default(),
            trial_times: Mutex::default(),
            answers: AtomicUsize::new(0),
            is_a_preview: AtomicBool::new(false),
        }
    }

    pub(crate) fn demand(&self) -> Demand {
        *self.last_demand.lock() = Some(Instant::now());
        Demand::among(vec![self.callers.clone(), self.all_callers.clone()])
    }

    pub(crate) fn set_is_a_preview(&self, is_a_preview: bool) {
        self.is_a_preview.store(is_a_preview, Ordering::Relaxed);
    }

    pub(super) fn is_a_preview(&self) -> bool {
        self.is_a_preview.load(Ordering::Relaxed)
    }

    /// Waits for the comparison that is under way, even if that has gone on in the background, and for a first
    /// load that has outlived its question.
    pub(crate) async fn until_answered(&self) {
        loop {
            self.callers.until_none().await;
            drop(self.state.lock().await);
            if self.is_warm() || !self.checker().is_some_and(|it| it.is_loading()) {
                return;
            }
            tokio::time::sleep(START_POLL).await;
        }
    }

    pub(super) fn running(&self) -> Option<Running> {
        self.running.lock().clone()
    }

    pub(crate) fn checker(&self) -> Option<Arc<dyn Checker>> {
        self.running().map(|running| running.checker)
    }

    /// Its checker, once a caller has started that. `None` if all have left without.
    pub(crate) async fn until_running(&self) -> Option<Arc<dyn Checker>> {
        while self.checker().is_none() && self.callers.are_waiting() {
            tokio::time::sleep(START_POLL).await;
        }
        self.checker()
    }

    pub(crate) async fn stop(&self) {
        let running = self.running.lock().take();
        if let Some(running) = running {
            running.checker.shut_down().await;
        }
    }

    /// If its checker may have made up one of `errors`, and a new one can answer well within `time`, stops
    /// it and forgets what it has said. Returns whether it did, so that the caller is to ask again.
    pub(crate) async fn stop_if_in_doubt(&self, errors: &[Diagnostic], time: Duration) -> bool {
        let needed = self.checker().and_then(|it| it.time_to_confirm(errors));
        if needed.is_none_or(|needed| needed * 3 / 2 > time) {
            return false;
        }
        let mut state = self.state.lock().await;
        tracing::info!("stopping {} to have its errors confirmed", self.spec.name);
        state.cache = Cache::default();
        self.stop().await;
        true
    }

    /// `None` while it is leased.
    pub(crate) fn with_cache<T>(&self, work: impl FnOnce(&mut Cache) -> T) -> Option<T> {
        Some(work(&mut self.state.try_lock().ok()?.cache))
    }

    pub(super) fn is_leased(&self) -> bool {
        self.state.try_lock().is_err()
    }

    pub(super) async fn stop_unless_leased(&self, because: &str) -> bool {
        let Ok(_lease) = self.state.try_lock() else { return false };
        tracing::info!("stopping {} because {because}", self.spec.name);
        self.stop().await;
        true
    }

    pub(crate) fn can_start(&self) -> bool {
        !self.candidates.programs.is_empty()
    }

    /// Whether it is to be asked, so that its absence is worth a note.
    pub(crate) fn is_expected(&self) -> bool {
        !self.spec.optional || self.can_start()
    }

    pub(crate) fn is_warm(&self) -> bool {
        self.running()
            .is_some_and(|running| running.last_answer.is_some() || running.checker.has_loaded())
    }

    /// Why there is no answer yet.
    pub(crate) fn activity(&self) -> String {
        let activity = self.checker().map(|checker| checker.activity());
        activity.unwrap_or_else(|| "still starting".to_owned()) + &self.spec.build.label()
    }

    pub(crate) fn record_edit_time(&self, time: Duration) {
        keep_latest(&mut self.edit_times.lock(), time, EDITS_TIMED);
    }

    pub(super) fn record_answer_time(&self, time: Duration) {
        self.answers.fetch_add(1, Ordering::Relaxed);
        keep_latest(&mut self.answer_times.lock(), time, ANSWERS_TIMED);
    }

    pub(crate) fn usual_answer_time(&self) -> Duration {
        usual(&self.answer_times.lock())
    }

    pub(crate) fn record_trial_time(&self, time: Duration) {
        keep_latest(&mut self.trial_times.lock(), time, ANSWERS_TIMED);
    }

    /// How long it takes to try a fix. That is far longer than an answer if it must build a copy of the project.
    pub(crate) fn usual_trial_time(&self) -> Duration {
        usual(&self.trial_times.lock())
    }

    pub(crate) fn last_edit_time(&self) -> Option<Duration> {
        self.edit_times.lock().first().copied()
    }

    /// How many whole answers it has given.
    pub(crate) fn answers(&self) -> usize {
        self.answers.load(Ordering::Relaxed)
    }

    /// How long it has been waited for since its last answer.
    pub(crate) fn silence(&self) -> Duration {
        self.running().map_or(Duration::ZERO, |running| running.silence)
    }

    /// Whether it has been silent for longer than `limit`, and so will likely stay so for as long again.
    /// That does not follow for one that begins anew with each edit.
    pub(crate) fn is_stalled(&self, limit: Duration) -> bool {
        self.silence() > limit && !(self.spec.has_an_interim_answer() && self.is_warm())
    }

    /// Whether its last edits, a silence as long as they, or what it has left to load show that waiting
    /// `limit` is in vain.
    pub(crate) fn is_slower_than(&self, limit: Duration) -> bool {
        let times = self.edit_times.lock().clone();
        (times.len() == EDITS_TIMED && times.iter().all(|&time| time > limit))
            || self.is_stalled(3 * limit.max(Duration::from_secs(1)))
            || self
                .checker()
                .is_some_and(|it| it.is_loading() && it.least_time_left() > Some(limit))
    }

    pub(super) fn note_changed_files(&self) {
        if let Some(running) = &mut *self.running.lock() {
            running.has_an_outdated_question |= !running.silence.is_zero();
        }
    }

    /// If it is a server or a daemon that may be stuck on texts that are gone: how long a new one would take to answer.
    pub(super) fn load_time_if_outdated(&self) -> Option<Duration> {
        self.running()
            .filter(|it| it.has_an_outdated_question && !self.spec.reads_all_afresh())
            .filter(|it| !it.checker.is_loading())?
            .load_time
    }

    pub(crate) fn least_time_left(&self) -> Option<Duration> {
        self.checker()?.least_time_left()
    }
}

/// The shorter of the last two, since one may have been the first.
fn usual(times: &[Duration]) -> Duration {
    times.first().min(times.get(1)).copied().unwrap_or_default()
}

fn keep_latest(times: &mut Vec<Duration>, time: Duration, count: usize) {
    times.insert(0, time);
    times.truncate(count);
}
