//! When a checker counts as hung, and when one that keeps failing is left alone.

use std::time::{Duration, Instant};

const CRASHES_BEFORE_PAUSE: u32 = 3;
/// It doubles with each further crash.
const FIRST_PAUSE: Duration = Duration::from_secs(30);
const MAX_DOUBLINGS: u32 = 4;

#[derive(Default)]
pub(super) struct Health {
    crashes_in_a_row: u32,
    last_crash: Option<(Instant, String)>,
    /// Never reset, since the checker may merely be slower than the limit.
    pub(super) hangs: u32,
}

impl Health {
    /// The silence after which it counts as hung, which doubles with each hang.
    pub(super) fn hang_limit(&self, configured: Duration) -> Duration {
        configured * 2u32.pow(self.hangs.min(MAX_DOUBLINGS))
    }

    pub(super) fn answered(&mut self) {
        self.crashes_in_a_row = 0;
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
