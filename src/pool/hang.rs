//! Waits for a checker's answer, ends one that stays silent, and records how it went.

use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::health::Health;
use super::slot::Slot;
use crate::checkers::Checker;
use crate::lsp::ServerError;
use crate::lsp::process::ticks_at_rest;

/// A checker of low priority that wants the processor may be silent for so many hang limits.
const BUSY_LIMITS: u32 = 5;

pub(super) async fn watch<T>(
    (slot, health): (&Slot, &mut Health),
    checker: &dyn Checker,
    limit: Duration,
    request: impl Future<Output = Result<T, ServerError>>,
) -> Result<T, ServerError> {
    let hang = async {
        let (step, mut idle_for) = (limit.min(Duration::from_secs(1)), None);
        let is_busy = || checker.process_id().is_some_and(|id| ticks_at_rest(id).is_none());
        let is_hung = || {
            slot.silence() >= limit
                && !(slot.spec.is_secondary() && slot.silence() < limit * BUSY_LIMITS && is_busy())
        };
        while idle_for.is_none() && !is_hung() {
            let _silence = Silence { slot, began: Instant::now() };
            sleep(step).await;
            idle_for = health.fails_its_trial(|| ticks_at_rest(checker.process_id()?), step, limit);
        }
        let ending = checker.give_up(idle_for.unwrap_or(limit));
        let Some(ending) = ending else { return std::future::pending().await };
        health.hangs += u32::from(idle_for.is_none());
        ending.await
    };
    let result = tokio::select! {
        result = request => result,
        error = hang => Err(error),
    };
    let is_healthy = result.as_ref().err().is_none_or(ServerError::is_unknown_method);
    if let Some(running) = &mut *slot.running.lock() {
        (running.last_answer, running.silence) = (is_healthy.then(Instant::now), Duration::ZERO);
    }
    match &result {
        Ok(_) => health.answered(),
        Err(error @ ServerError::Down(_)) => {
            tracing::warn!("{}: {error}", slot.spec.name);
            health.crashed(error.to_string());
        }
        Err(_) => {}
    }
    result
}

/// Adds to a checker's silence when dropped, so also if its caller leaves.
struct Silence<'a> {
    slot: &'a Slot,
    began: Instant,
}

impl Drop for Silence<'_> {
    fn drop(&mut self) {
        if let Some(running) = &mut *self.slot.running.lock() {
            running.silence += self.began.elapsed();
        }
    }
}
