//! For how long a caller waits for each job. What it leaves goes on in the background.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::runner::Waiter;
use super::worker::Worker;

/// How often a checker is asked how long it will take.
const ESTIMATE_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub(super) struct Wait<'a> {
    pub(super) waiters: &'a [Waiter],
    pub(super) began: Instant,
    pub(super) deadline: Instant,
}

impl Wait<'_> {
    pub(super) async fn after_a_call(self) {
        self.for_all(|waiter| self.until_better_told_now(waiter)).await;
        for Waiter { worker, runner, .. } in self.waiters.iter().filter(|it| it.worker.fills_in) {
            let latest = self.began + worker.cx.setup.config.lint_limit();
            let _ = timeout_at(latest, worker.released.cancelled()).await;
            // Nothing else will name the other files that the edit has broken.
            if runner.state.lock().has_previews() {
                worker.released.cancelled().await;
            }
        }
    }

    pub(super) async fn at_the_end_of_a_turn(self) {
        self.for_all(|waiter| self.until_of_no_use(waiter)).await;
    }

    /// Whether the last answers of all checkers, or their silence since, show that waiting so long is in vain.
    pub(super) fn is_slower_than(self, time: Duration) -> bool {
        let mut slots = self.waiters.iter().map(|it| &it.worker.slot);
        slots.all(|it| it.usual_answer_time().max(it.silence()) > time)
    }

    /// Waits for each job until it is done, cannot be by the deadline, or `give_up` ends. One that lets
    /// another go first is not waited for when that other is late.
    async fn for_all<'a, F: Future<Output = ()>>(&'a self, give_up: impl Fn(&'a Waiter) -> F) {
        let wait = async |waiter: &'a Waiter| {
            tokio::select! {
                biased;
                () = waiter.worker.released.cancelled() => {}
                () = give_up(waiter) => {}
                () = self.until_too_late(waiter) => {}
            }
        };
        let required = self.waiters.iter().filter(|it| !it.worker.is_a_preview());
        let (first, next): (Vec<_>, Vec<_>) = required.partition(|it| it.worker.main.is_none());
        join_all(first.iter().map(|it| wait(it))).await;
        let is_held_up = |waiter: &&Waiter| {
            first
                .iter()
                .any(|main| is_main_of(main, waiter) && !main.worker.released.is_cancelled())
        };
        join_all(next.into_iter().filter(|it| !is_held_up(it)).map(wait)).await;
    }

    async fn until_too_late(&self, waiter: &Waiter) {
        // Until then, an estimate may be for the run that the edit has outdated.
        let interim =
            self.waiters.iter().find(|it| it.worker.previews_itself() && is_main_of(waiter, it));
        match interim {
            Some(interim) => interim.worker.has_examined.cancelled().await,
            None => sleep(ESTIMATE_INTERVAL).await,
        }
        let is_in_time = |needed: Duration| needed <= self.deadline - Instant::now();
        let least_time_left = || {
            let by_the_checker = waiter.worker.slot.least_time_left();
            by_the_checker.max(waiter.runner.state.lock().least_time_left(waiter.job))
        };
        while least_time_left().is_none_or(is_in_time) {
            sleep(ESTIMATE_INTERVAL).await;
        }
    }

    /// Ends when the answer at the end of a turn is unlikely to come, or to change what happens next.
    async fn until_of_no_use(&self, waiter: &Waiter) {
        let (Worker { cx, slot, .. }, state) = (&*waiter.worker, &waiter.runner.state);
        if slot.is_stalled(cx.setup.config.stop_limit() * 3 / 4)
            && slot.least_time_left().is_none()
            && !state.lock().expects_errors()
        {
            return;
        }
        let is_extra = |it: &Waiter| can_follow(it) || !it.worker.slot.spec.build.is_active();
        if !is_extra(waiter) {
            return pending().await;
        }
        let compilers = self.waiters.iter().filter(|it| !is_extra(it));
        join_all(compilers.map(|it| it.worker.released.cancelled())).await;
        // Another build configuration is given longer, as its errors are a compiler's.
        let config = &cx.setup.config;
        sleep(if can_follow(waiter) { config.lint_limit() } else { config.edit_limit() }).await;
        while !state.lock().can_do_without(waiter.job) {
            sleep(ESTIMATE_INTERVAL).await;
        }
    }

    /// Ends when the model is better served by what is known than by waiting on.
    async fn until_better_told_now<'a>(&'a self, waiter: &Waiter) {
        let Worker { cx, slot, lags, is_slow, earlier_answers, .. } = &*waiter.worker;
        let (config, limit) = (&cx.setup.config, cx.setup.config.edit_limit());
        if can_follow(waiter)
            && self.waiters.iter().any(|it| !can_follow(it) && !it.worker.is_a_preview())
        {
            // One that has let another go first begins only now.
            let needed = slot.last_edit_time().unwrap_or_default().max(slot.silence());
            if self.began.elapsed() + needed <= config.lint_limit() {
                sleep_until(self.began + config.lint_limit()).await;
            }
            return;
        }
        let previews =
            self.waiters.iter().filter(|it| it.worker.is_a_preview() && is_main_of(waiter, it));
        let others = previews.clone().filter(|it| !it.worker.previews_itself());
        // One wait in vain is a little shorter than the limit.
        let is_stalled = slot.is_stalled(limit * 3 / 4);
        // One that does nothing but preview is too slow to start.
        let is_ready =
            |it: &Waiter| it.worker.slot.spec.previews.is_none() || it.worker.slot.is_warm();
        if *is_slow || (is_stalled && others.clone().any(is_ready)) {
            join_all(others.map(|it| it.worker.released.cancelled())).await;
            return;
        }
        // A first answer is worth waiting for once, as nothing says yet that it will be late.
        let may_give_way = slot.is_warm() || is_stalled;
        let compilers =
            self.waiters.iter().filter(|it| !it.worker.is_a_preview() && !can_follow(it));
        let end =
            |it: &'a Waiter| it.worker.released.cancelled().map(|()| it.worker.is_a_preview());
        let mut ends: FuturesUnordered<_> = previews.chain(compilers).map(end).collect();
        while let Some(is_of_a_preview) = ends.next().await {
            let has_news = {
                let state = waiter.runner.state.lock();
                if is_of_a_preview { state.has_previews() } else { state.is_overtaken(waiter.job) }
            };
            if may_give_way && has_news {
                if !*lags && slot.spec.has_an_interim_answer() {
                    // More errors may be just behind. After those, only a baseline is left to wait for.
                    while slot.answers() == *earlier_answers {
                        sleep(ESTIMATE_INTERVAL).await;
                    }
                    return sleep(config.preview_limit()).await;
                }
                let least = if *lags { Duration::ZERO } else { config.preview_limit() };
                // The whole answer is often just behind.
                return sleep_until(self.began + least.max(self.began.elapsed() * 9 / 8)).await;
            }
        }
        pending::<()>().await;
    }
}

fn is_main_of(main: &Waiter, other: &Waiter) -> bool {
    other.worker.main.as_ref().is_some_and(|slot| Arc::ptr_eq(slot, &main.worker.slot))
}

/// A compiler's answer is not held back for a linter, or for examples that are a project of their own.
fn can_follow(Waiter { worker, .. }: &Waiter) -> bool {
    worker.slot.spec.is_a_linter || worker.comes_last
}
