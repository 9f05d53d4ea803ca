//! Waits for a checker's answer, ends one that stays silent, and records how it went.

use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::health::Health;
use super::slot::Slot;
use crate::checkers::Checker;
use crate::config::{Config, bounded};
use crate::lsp::ServerError;
use crate::lsp::process::ticks_at_rest;

/// A checker of low priority that wants the processor may be silent for so many hang limits.
const BUSY_LIMITS: u32 = 5;

/// The silence after which a checker is ended, before any doubling. A half-made change can keep a server
/// busy for minutes, and few can be told to drop that work. So once it is outdated, a restart is soon quicker.
pub(super) fn limit(slot: &Slot, config: &Config) -> Duration {
    let usual = bounded(Duration::from_millis(config.hang_limit_ms));
    let worth_a_restart =
        |load_time: Duration| 3 * load_time.max(config.edit_limit()).max(Duration::from_secs(1));
    slot.load_time_if_outdated().map_or(usual, |it| usual.min(worth_a_restart(it)))
}

pub(super) async fn watch<T>(
    (slot, health): (&Slot, &mut Health),
    checker: &dyn Checker,
    limit: Duration,
    request: impl Future<Output = Result<T, ServerError>>,
) -> Result<T, ServerError> {
    let (earlier_silence, began) = (slot.silence(), Instant::now());
    let hang = async {
        let (step, mut idle_for) = (limit.min(Duration::from_secs(1)), None);
        // A busy process also sleeps now and then, so it takes two looks to show that it rests.
        let mut ticks = None;
        let mut is_busy = || {
            let Some(id) = checker.process_id() else { return false };
            let earlier = std::mem::replace(&mut ticks, ticks_at_rest(id));
            ticks.is_none() || ticks != earlier
        };
        let mut is_hung = || {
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
        running.has_an_outdated_question = false;
        running.load_time.get_or_insert(earlier_silence + began.elapsed());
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
