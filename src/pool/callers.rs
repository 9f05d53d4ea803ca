//! How many callers wait for an answer. Work in the background does not count, and gives way to them.

use tokio::sync::watch;

#[derive(Clone, Default)]
pub(crate) struct Callers(watch::Sender<usize>);

/// Counts as a caller until it is dropped.
pub(crate) struct Demand(Vec<Callers>);

impl Callers {
    pub(super) fn are_waiting(&self) -> bool {
        *self.0.borrow() > 0
    }

    pub(crate) async fn until_any(&self) {
        let _ = self.0.subscribe().wait_for(|&callers| callers > 0).await;
    }

    pub(crate) async fn until_none(&self) {
        let _ = self.0.subscribe().wait_for(|&callers| callers == 0).await;
    }

    /// Runs `work` when no caller waits, and starts it over whenever one does.
    pub(crate) async fn when_none<F: Future>(&self, work: impl Fn() -> F) -> F::Output {
        loop {
            self.until_none().await;
            tokio::select! {
                done = work() => return done,
                () = self.until_any() => {}
            }
        }
    }
}

impl Demand {
    pub(super) fn among(all: Vec<Callers>) -> Self {
        for Callers(count) in &all {
            count.send_modify(|callers| *callers += 1);
        }
        Self(all)
    }
}

impl Drop for Demand {
    fn drop(&mut self) {
        for Callers(count) in &self.0 {
            count.send_modify(|callers| *callers -= 1);
        }
    }
}
