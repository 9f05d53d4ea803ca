//! When a checker counts as hung, and when one that keeps failing is left alone.

use std::time::{Duration, Instant};

use crate::checkers::discovery::program::Program;

const CRASHES_BEFORE_PAUSE: u32 = 3;
/// It doubles with each further crash.
const FIRST_PAUSE: Duration = Duration::from_secs(30);
const MAX_DOUBLINGS: u32 = 4;
/// The share of the hang limit for which one that has never answered may do nothing.
const IDLE_SHARE: u32 = 6;
/// A timer that wakes a process now and then takes up to so many clock ticks in a second.
const IDLE_TICKS: u64 = 1;

#[derive(Default)]
pub(super) struct Health {
    crashes_in_a_row: u32,
    last_crash: Option<(Instant, String)>,
    /// Never reset, since the checker may merely be slower than the limit.
    pub(super) hangs: u32,
    /// The running program, as long as none has ever answered.
    trial: Option<Trial>,
    has_answered: bool,
    /// The programs that started and then did nothing. They are not tried again.
    pub(super) never_ready: Vec<Program>,
}

struct Trial {
    program: Program,
    ticks: u64,
    idle_for: Duration,
}

impl Health {
    /// The silence after which it counts as hung, which doubles with each hang.
    pub(super) fn hang_limit(&self, configured: Duration) -> Duration {
        configured * 2u32.pow(self.hangs.min(MAX_DOUBLINGS))
    }

    pub(super) fn answered(&mut self) {
        (self.crashes_in_a_row, self.has_answered, self.trial) = (0, true, None);
    }

    pub(super) fn put_on_trial(&mut self, program: &Program) {
        let trial = Trial { program: program.clone(), ticks: 0, idle_for: Duration::ZERO };
        self.trial = (!self.has_answered).then_some(trial);
    }

    /// Takes in the processor time of one that has been waited for a further `step`. Returns for how long
    /// it has done nothing, once that shows it never to become ready.
    pub(super) fn fails_its_trial(
        &mut self,
        ticks: impl FnOnce() -> Option<u64>,
        step: Duration,
        hang_limit: Duration,
    ) -> Option<Duration> {
        let (trial, ticks) = (self.trial.as_mut()?, ticks());
        let is_idle = ticks
            .is_some_and(|it| std::mem::replace(&mut trial.ticks, it).abs_diff(it) <= IDLE_TICKS);
        trial.idle_for = if is_idle { trial.idle_for + step } else { Duration::ZERO };
        let failed = self.trial.take_if(|it| it.idle_for >= hang_limit / IDLE_SHARE)?;
        self.never_ready.push(failed.program);
        Some(failed.idle_for)
    }

    pub(super) fn crashed(&mut self, why: String) {
        self.crashes_in_a_row += 1;
        self.last_crash = Some((Instant::now(), why));
    }

    /// Why it is not to be started now.
    pub(super) fn reason_to_pause(&self) -> Option<String> {
        let (at, why) = self.last_crash.as_ref()?;
        let doublings = self.crashes_in_a_row.checked_sub(CRASHES_BEFORE_PAUSE)?.min(MAX_DOUBLINGS);
        let left = (FIRST_PAUSE * 2u32.pow(doublings)).checked_sub(at.elapsed())?;
        Some(format!("it keeps failing, and is left alone for {} s; {why}", left.as_secs() + 1))
    }
}
