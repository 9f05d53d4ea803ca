//! When a checker counts as hung, and when one that keeps failing is left alone.

use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::pool::Slot;
use crate::checkers::Checker;
use crate::config::bounded;
use crate::lsp::ServerError;

const CRASHES_BEFORE_PAUSE: u32 = 3;
/// It doubles with each further crash.
const FIRST_PAUSE: Duration = Duration::from_secs(30);
const MAX_DOUBLINGS: u32 = 4;

#[derive(Default)]
pub(super) struct Health {
    crashes_in_a_row: u32,
    last_crash: Option<(Instant, String)>,
    /// Never reset, since it may merely be slower than the limit.
    hangs: u32,
}

impl Health {
    /// Waits for an answer, and ends a checker whose silence, over all its questions, has reached
    /// the limit.
    pub(super) async fn watch<T>(
        &mut self,
        slot: &Slot,
        checker: &dyn Checker,
        limit: Duration,
        question: impl Future<Output = Result<T, ServerError>>,
    ) -> Result<T, ServerError> {
        let limit = bounded(limit) * 2u32.pow(self.hangs.min(MAX_DOUBLINGS));
        let hang = async {
            while slot.running().is_none_or(|running| running.silence < limit) {
                let _wait = Wait { slot, began: Instant::now() };
                sleep(limit.min(Duration::from_secs(1))).await;
            }
            let Some(ending) = checker.give_up(limit) else { return std::future::pending().await };
            self.hangs += 1;
            ending.await
        };
        let result = tokio::select! {
            result = question => result,
            error = hang => Err(error),
        };
        let is_healthy = result.as_ref().err().is_none_or(ServerError::is_unknown_method);
        if let Some(running) = &mut *slot.running.lock() {
            (running.last_answer, running.silence) =
                (is_healthy.then(Instant::now), Duration::ZERO);
        }
        match &result {
            Ok(_) => self.crashes_in_a_row = 0,
            Err(error @ ServerError::Down(_)) => {
                tracing::warn!("{}: {error}", slot.spec.name);
                self.crashes_in_a_row += 1;
                self.last_crash = Some((Instant::now(), error.to_string()));
            }
            Err(_) => {}
        }
        result
    }

    /// Why it is not to be started now.
    pub(super) fn objection(&self) -> Option<String> {
        let (at, why) = self.last_crash.as_ref()?;
        let doublings = self.crashes_in_a_row.checked_sub(CRASHES_BEFORE_PAUSE)?.min(MAX_DOUBLINGS);
        let left = (FIRST_PAUSE * 2u32.pow(doublings)).checked_sub(at.elapsed())?;
        Some(format!("it keeps failing, and is left alone for {} s; {why}", left.as_secs() + 1))
    }
}

/// Adds to a checker's silence, even if its asker leaves.
struct Wait<'a> {
    slot: &'a Slot,
    began: Instant,
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        if let Some(running) = &mut *self.slot.running.lock() {
            running.silence += self.began.elapsed();
        }
    }
}
