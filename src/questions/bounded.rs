//! Bounds how many projects of one checker are worked on, so that a hundred are not loaded at once.

use std::collections::HashMap;
use std::num::NonZero;

use futures_util::future::join_all;
use tokio::sync::Semaphore;

use crate::pool::Slot;

/// So many projects of one checker are worked on at once, or one for each core if that is more.
const LEAST_AT_ONCE: usize = 2;

/// Begins the parts in their order, and returns their results in it.
pub(super) async fn join_bounded<F: Future>(parts: Vec<(&Slot, F)>) -> Vec<F::Output> {
    let at_once = std::thread::available_parallelism().map_or(0, NonZero::get).max(LEAST_AT_ONCE);
    let permits: HashMap<_, _> =
        parts.iter().map(|(slot, _)| (slot.spec.name.clone(), Semaphore::new(at_once))).collect();
    let mut all = Vec::new();
    for (slot, part) in parts {
        let permit = permits[&slot.spec.name].acquire();
        all.push(async move {
            let _permit = permit.await;
            part.await
        });
    }
    join_all(all).await
}
